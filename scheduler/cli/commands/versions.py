"""`dags versions` and `dags rollback`."""

import shlex
import sys
from datetime import tzinfo
from typing import TYPE_CHECKING

import click

from scheduler.cli import options, output
from scheduler.cli.options import Command
from scheduler.cli.output import format_time
from scheduler.rules.reasons import counted

if TYPE_CHECKING:
    from scheduler.actions.ingest.rollback import RolledBack, Version


def _changes(record: "Version | RolledBack") -> list[str]:
    return [f"{change['kind']}: {change['detail']}" for change in record["changes"]]


@click.command(cls=Command)
@options.dag
@options.as_json
def versions(dag_id: str, as_json: bool) -> None:
    """List a DAG's versions, oldest first."""
    from scheduler.actions import dags
    from scheduler.actions.ingest import rollback

    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        rows = rollback.listing(installation, dag)
    if as_json:
        return output.show_json(rows)
    numbers = {row["version"]: row["number"] for row in rows}
    cells = (
        (
            f"{row['number']}{' (current)' * row['current']}",
            row["version"],
            row["label"],
            format_time(row["created_at"], dags.zone_of(dag)),
            [f"{count:,} {state}" for state, count in sorted(row["runs"].items())],
            f"rollback to {numbers.get(row['restores'], 'a pruned version')}"
            if row["restores"]
            else "; ".join(_changes(row)) or (None if row is rows[0] else "a file that it reads"),
        )
        for row in rows
    )
    return output.show_table(("Version", "Id", "Label", "Stored", "Runs", "Change"), cells, "")


@click.command("rollback", cls=Command)
@options.dag
@click.option(
    "--to",
    metavar="VERSION|LABEL",
    help="A label, a number ('#2') or an id (id:2). Default: the version before this one.",
)
@click.option("--dry-run", is_flag=True, help="Say what it would do, and change nothing.")
@options.as_json
def roll_back(dag_id: str, to: str | None, dry_run: bool, as_json: bool) -> None:
    """Return to an earlier version until the DAG's file next changes."""
    from scheduler.actions import dags
    from scheduler.actions.ingest import rollback

    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        is_typed = sys.stdin.isatty() and sys.stdout.isatty() and not as_json
        done = rollback.roll_back(installation, dag, to, dry_run=dry_run, is_typed=is_typed)
    if as_json:
        return output.show_json(done)
    label = f" ({done['label']})" if done["label"] else ""
    went = (
        f"{done['dag_id']} {'would go' if dry_run else 'went'} from version {done['from_number']}"
    )
    until = "until its file, or one that it uses, changes."
    ending = until if done["rolled_back"] else "which its file defines."
    click.echo(f"{went} to {done['to_number']}{label}, {ending}")
    for change in _changes(done):
        click.echo(f"  {change}")
    if done["next_tick"]:
        click.echo(f"Next tick: {format_time(done['next_tick'], dags.zone_of(dag))}")
    return _show_rollback(done, dags.zone_of(dag))


def _show_rollback(done: "RolledBack", zone: tzinfo) -> None:
    name, runs, lost = shlex.quote(done["dag_id"]), done["runs"], done["lost_ticks"]
    click.echo(f"\n{counted(len(runs), 'run')} used the code that is undone.")
    for run in runs[-output.TABLE_ROWS :]:
        which = f"{name} {shlex.quote(run['run_id'])}"
        stop = f"dagbeat runs cancel {which} && " if run["state"] == "running" else ""
        click.echo(f"  {stop}dagbeat runs clear {which}  # {run['state']}")
    click.echo(f"{counted(sum(gap['count'] for gap in lost), 'tick')} got no run.")
    for gap in lost[-output.TABLE_ROWS :]:
        first, last = (at.astimezone(zone).isoformat() for at in (gap["from"], gap["to"]))
        click.echo(f"  dagbeat backfill {name} --from {first} --to {last}  # {gap['count']:,}")
    if max(len(runs), len(lost)) > output.TABLE_ROWS:
        output.remark(f"These are the newest {output.TABLE_ROWS}. --json gives them all.")
