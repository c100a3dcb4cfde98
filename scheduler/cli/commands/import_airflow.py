"""The `import` command."""

from typing import TYPE_CHECKING

import click

from scheduler.cli import options, output
from scheduler.cli.options import Group
from scheduler.rules.reasons import counted

if TYPE_CHECKING:
    from scheduler.actions.airflow.import_database import ImportReport

NAMED = 10


@click.group("import", cls=Group)
def import_() -> None:
    """Take over from another scheduler."""


@import_.command()
@click.option(
    "--from-db",
    "url",
    required=True,
    metavar="URL",
    envvar="AIRFLOW__DATABASE__SQL_ALCHEMY_CONN",
    show_envvar=True,
    help="Airflow's metadata database, which is only read.",
)
@click.option(
    "--fernet-key",
    metavar="KEY",
    envvar="AIRFLOW__CORE__FERNET_KEY",
    show_envvar=True,
    help="Airflow's key to its variables and connections. Several are separated by commas.",
)
@click.option("--skip-encrypted", is_flag=True, help="Leave out what no given key opens.")
@click.option("--dry-run", is_flag=True, help="Report what would be imported, and store nothing.")
@options.as_json
def airflow(
    url: str, fernet_key: str | None, skip_encrypted: bool, dry_run: bool, as_json: bool
) -> None:
    """Copy Airflow's runs, pauses, variables, connections and pools. Ingest the DAGs first."""
    from dataclasses import asdict

    from scheduler.actions.airflow.import_database import import_airflow

    with options.open_installation() as installation:
        report = import_airflow(
            installation, url, fernet_key, skip_encrypted=skip_encrypted, dry_run=dry_run
        )
    if as_json:
        output.show_json(asdict(report))
    else:
        _show(report)
    for warning in report.warnings:
        output.remark(f"Warning: {warning}")
    if missing := report.not_ingested:
        names = ", ".join(missing[:NAMED]) + (", ..." if len(missing) > NAMED else "")
        output.remark(
            f"Warning: left out {counted(len(missing), 'DAG')} not ingested here ({names}). "
            "To keep one's history, ingest it and import again before it is scheduled."
        )


def _show(report: "ImportReport") -> None:
    headers = "DAG", "Status", "Runs added", "Updated", "Here already", "Gaps", "Next tick"
    cells = (
        (
            dag.dag_id,
            "paused" if dag.paused else "active",
            *(f"{count:,}" for count in (dag.added, dag.updated, dag.kept, dag.gaps)),
            output.format_time(dag.next_tick),
        )
        for dag in report.dags
    )
    output.show_table(headers, cells, "None of Airflow's DAGs is ingested here.")
    for kind, imported in report.stored.items():
        added, kept = len(imported.added), len(imported.kept)
        click.echo(f"{kind.capitalize()}: {added:,} added, {kept:,} here already.")
    done = "A dry run: nothing was stored." if report.dry_run else "Imported."
    click.echo(f"Read a database of Airflow {report.airflow}. {done}")
