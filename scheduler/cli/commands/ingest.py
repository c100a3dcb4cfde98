"""The `ingest` command, and the options that `serve` and `dags test` share with it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from scheduler.cli import options, output, process_options
from scheduler.cli.options import Command, setting

if TYPE_CHECKING:
    from scheduler.actions.ingest.plan import IngestPlan

source = setting(
    "--source", "source", None, metavar="NAME", help="The folder's name in the database."
)
parse_timeout = process_options.parse_timeout("Time for one file to load.", expose_value=True)
dialect = setting(
    "--dialect",
    "dialect",
    None,
    type=click.Choice(["airflow2", "airflow3"], case_sensitive=False),
    help="Read all files that import airflow as that version's, whatever was chosen before.",
)
python = options.python(
    "The interpreter that loads and runs this source from now on; `default` for dagbeat's own."
)

Airflow = Literal["airflow2", "airflow3"]


@click.command(cls=Command)
@options.folder
@source
@click.option("--force", is_flag=True, help="Parse every file, and retire DAGs even if all go.")
@click.option("--dry-run", is_flag=True, help="Show the plan, and store nothing.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--atomic", is_flag=True, help="Store nothing unless every file passes.")
@click.option("--label", metavar="TEXT", help="Recorded on the versions made, such as a commit.")
@setting(
    "--max-catchup",
    "max_catchup",
    1000,
    type=click.IntRange(0),
    metavar="N",
    help="In a plan, warn of a DAG that would catch up on more runs.",
)
@click.option(
    "--external",
    multiple=True,
    metavar="NAME",
    help="In a plan, a dataset or DAG that is provided elsewhere. Repeatable.",
)
@click.option(
    "--reparse",
    type=click.Choice(["changed", "failed", "all"], case_sensitive=False),
    default="failed",
    help="Parse changed files, also those that failed or lack a package (the default), or all.",
)
@parse_timeout
@dialect
@python
@process_options.for_forks
@options.as_json
def ingest(
    folder: Path,
    dry_run: bool,
    strict: bool,
    atomic: bool,
    label: str | None,
    max_catchup: int,
    external: tuple[str, ...],
    parse_timeout: float,
    as_json: bool,
    **for_parsing: Any,
) -> None:
    """Parse the DAG files in FOLDER and store them."""
    import msgspec

    from scheduler.actions.ingest import pipeline
    from scheduler.actions.ingest.parse_folder import ParseOptions
    from scheduler.actions.ingest.report_text import file_by_file, summary
    from scheduler.actions.installation import connect_if_exists

    settings = options.settings()
    chosen = ParseOptions(timeout=parse_timeout, **for_parsing).forking_as(settings.processes)
    if chosen.force:
        options.refuse_without_effect("with --force, which parses every file", "reparse")
    if dry_run:
        from scheduler.actions.ingest.plan import plan

        options.refuse_without_effect("with --dry-run, which stores nothing", "atomic", "label")
        with connect_if_exists(settings) as installation:
            given = installation.database if installation else None, settings.clock.now(), folder
            planned = plan(*given, chosen, max_catchup=max_catchup, external=external)
        report: pipeline.IngestReport = planned
    else:
        options.refuse_without_effect("without --dry-run", "max_catchup", "external")
        with options.open_installation(to_ingest=folder) as installation:
            where = installation.database, installation.clock, folder
            report = pipeline.ingest(*where, chosen, atomic=atomic, label=label, strict=strict)
    if as_json:
        output.show_json(msgspec.to_builtins(report))
    elif dry_run:
        lines = file_by_file(report, planned.notes, _steps(planned))
        click.echo("\n".join([*lines, summary(report)]))
    else:
        for kind, problems in (("error", report.errors), ("warning", report.warnings)):
            for problem in problems:
                output.remark(f"{kind}: {problem}")
        click.echo(summary(report))
    if report.errors or (strict and report.warnings):
        raise SystemExit(1)


def _steps(plan: "IngestPlan") -> list[str]:
    from dag_parser.timetables import zone_named
    from scheduler.actions.ingest.report_text import listed

    lines, moved = [], []
    for step in plan.steps:
        if step.action == "change" and [change.kind for change in step.changes] == ["location"]:
            moved.append(step.dag_id)
            continue
        was = f"{step.renamed_from} to " if step.renamed_from else ""
        lines.append(f"{step.action:<6} {was}{step.dag_id}")
        for change in step.changes:
            kind = "code only" if change.kind == "code" else change.kind
            lines.append(f"       {kind}: {change.detail}")
        ticks = {"next ticks": step.ticks_after}
        if step.action != "add" and step.ticks_before != step.ticks_after:
            ticks = {"ticks before": step.ticks_before, "ticks after ": step.ticks_after}
        for name, times in ticks.items() if step.ticks_before or step.ticks_after else ():
            shown = (str(output.format_time(at, zone_named(step.timezone))) for at in times)
            lines.append(f"       {name}: {', '.join(shown) or 'none'}")
    for name, names in (("Only their location changes", moved), ("Templates", plan.templates)):
        lines += [f"{name}: {listed(names)}"] if names else []
    against = plan.against or "nothing, as there is no database"
    return ["", f"Plan, against {against}:", *(lines or ["No change."]), ""]
