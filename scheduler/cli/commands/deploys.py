"""`dagbeat deploys`: listing deploys, and undoing one."""

import shlex
from datetime import UTC
from typing import TYPE_CHECKING

import click

from scheduler.cli import options, output
from scheduler.cli.options import Group
from scheduler.rules.reasons import counted, short_list

if TYPE_CHECKING:
    from scheduler.actions.ingest.deploys import ListedDeploy, UndoneDeploy

_source = click.option("--source", metavar="NAME", help="Only the deploys of this source.")


@click.group(cls=Group)
def deploys() -> None:
    """List deploys, and undo one."""


@deploys.command("list")
@_source
@options.limit
@options.as_json
def list_deploys(source: str | None, limit: int | None, as_json: bool) -> None:
    """List the ingests that changed something or had a label, oldest first."""
    from scheduler.actions.ingest import deploys as action

    with options.open_installation() as installation:
        rows = action.listing(installation, source, output.rows_wanted(limit, as_json))
    if as_json:
        return output.show_json(rows)
    headers = "Id", "Source", "Label", "Stored", "Change"
    columns = (lambda row: f"#{row['id']}"), "source", "label", "at", _change
    output.show_records(headers, columns, rows, "Nothing has been ingested.")
    return output.note_if_cut(rows, limit)


def _change(row: "ListedDeploy") -> str | None:
    parts = [f"undoes #{row['undoes']}"] if row["undoes"] else []
    parts += [f"undone by #{row['undone_by']}"] if row["undone_by"] else []
    for kind in ("added", "changed", "retired", "files"):
        parts += [f"{kind}: {short_list(row[kind])}"] if row[kind] else []
    return "; ".join(parts) or None


@deploys.command()
@click.argument("label")
@_source
@click.option("--dry-run", is_flag=True, help="Say what it would do, and change nothing.")
@options.as_json
def undo(label: str, source: str | None, dry_run: bool, as_json: bool) -> None:
    """Put back all that the deploy with this LABEL, or this '#ID', changed."""
    from scheduler.actions.ingest import deploys as action

    with options.open_installation() as installation:
        done = action.undo(installation, label, source, dry_run=dry_run)
    if as_json:
        return output.show_json(done)
    title = f"#{done['deploy']}" + (f" ({done['label']})" if done["label"] else "")
    click.echo(f"{'Would undo' if dry_run else 'Undid'} deploy {title} of {done['source']}:")
    for dag in done["dags"]:
        version = f", as version {dag['to_number']} was" if dag["to_number"] else ""
        click.echo(f"{dag['action']:<6} {dag['dag_id']}{version}")
        for change in dag["changes"]:
            click.echo(f"       {change['kind']}: {change['detail']}")
        if old_id := dag["id_in_code"]:
            click.echo(f"       It keeps its id. To call it {old_id} again, ingest the old file.")
    if done["files"]:
        click.echo(f"Files: {short_list(done['files'], output.TABLE_ROWS)}")
    return _show_consequences(done)


def _show_consequences(done: "UndoneDeploy") -> None:
    retired = {dag["dag_id"] for dag in done["dags"] if dag["action"] == "retire"}
    runs = done["runs"][: output.TABLE_ROWS]
    used = "used" if all(run["certain"] for run in done["runs"]) else "used, or may have used,"
    click.echo(f"\n{counted(done['run_count'], 'run')} {used} the code that is undone.")
    for run in runs:
        which = shlex.join([run["dag_id"], run["run_id"]])
        steps = [f"dagbeat runs cancel {which}"] if run["state"] == "running" else []
        if run["dag_id"] not in retired:
            steps.append(f"dagbeat runs clear {which}")
        doubt = "" if run["certain"] else ", if it read one of the files"
        todo = " && ".join(steps) or f"dagbeat runs show {which}"
        click.echo(f"  {todo}  # {run['state']}{doubt}")
    if done["run_count"] > len(runs):
        output.remark(f"These are the newest {len(runs)}. --json gives up to 1,000.")
    lost = [(dag["dag_id"], gap) for dag in done["dags"] for gap in dag["lost_ticks"]]
    if lost:
        click.echo(f"{counted(sum(gap['count'] for _, gap in lost), 'tick')} got no run.")
    for dag_id, gap in lost[: output.TABLE_ROWS]:
        first, last = (at.astimezone(UTC).isoformat() for at in (gap["from"], gap["to"]))
        name = shlex.quote(dag_id)
        click.echo(f"  dagbeat backfill {name} --from {first} --to {last}  # {gap['count']:,}")
    if len(lost) > output.TABLE_ROWS:
        output.remark(f"These are the first {output.TABLE_ROWS} ranges. --json gives them all.")
