"""`dagbeat db`: upgrading, pruning and rewinding the database."""

from datetime import timedelta

import click

from scheduler.cli import options, output
from scheduler.cli.options import Group
from scheduler.rules.reasons import counted

_NOUNS = {
    "runs": "run",
    "events": "dataset event",
    "history": "history line",
    "calls": "webhook call",
    "backfills": "backfill",
    "log_pieces": "worker log piece",
    "audit": "audit line",
    "versions": "DAG version",
}


@click.group(cls=Group)
def db() -> None:
    """Look after the database."""


@db.command()
@options.as_json
def upgrade(as_json: bool) -> None:
    """Bring the schema up to this version of dagbeat."""
    from scheduler.actions import installation

    before, after = installation.upgrade(options.settings())
    said = "Nothing to upgrade." if before == after else f"The schema is now at {after}."
    output.show_done({"before": before, "after": after}, said, as_json)


@db.command()
@click.option(
    "--older-than",
    required=True,
    type=options.Seconds(),
    help="Such as 90d. A bare number is seconds.",
)
@click.option("--dry-run", is_flag=True, help="Only count the runs that are old enough.")
@options.as_json
def prune(older_than: float, dry_run: bool, as_json: bool) -> None:
    """Delete the runs that ended long ago, with their logs, history, events and unused code.

    Their ticks still count as done. It works in batches, beside a running scheduler.
    """
    from scheduler.actions.operations import maintenance

    with options.open_installation() as installation:
        counts = maintenance.prune(installation, timedelta(seconds=older_than), dry_run=dry_run)
    listed = ", ".join(counted(n, _NOUNS[key]) for key, n in counts.items() if n or key == "runs")
    output.show_done(counts, f"{'Old enough' if dry_run else 'Deleted'}: {listed}.", as_json)


@db.command()
@click.option(
    "--rerun",
    is_flag=True,
    help="Also delete the finished runs of ticks that are still to come, so that those run again.",
)
@click.option("--dry-run", is_flag=True, help="Only list the DAGs that need it.")
@options.as_json
def rewind(rerun: bool, dry_run: bool, as_json: bool) -> None:
    """Bring schedules, retries and waits back to now, after a clock that was ahead.

    Correct the clock first. It works beside a running scheduler.
    """
    from scheduler.actions.operations import maintenance

    with options.open_installation() as installation:
        dags = maintenance.rewind(installation, rerun=rerun, dry_run=dry_run)
    if as_json:
        output.show_json([dag._asdict() for dag in dags])
        return
    was = "would be" if dry_run else "is"
    for name, until, early in dags:
        if until:
            click.echo(f"{name} {was} brought back from {until:%Y-%m-%d %H:%M:%S} UTC.")
        if early:
            fate = "deleted" if rerun else "kept, and not run again without --rerun"
            click.echo(f"{name}: what ran early ({counted(early, 'run')}) {was} {fate}.")
    if not dags:
        click.echo("Nothing lies ahead of the clock.")


@db.command("rotate-key")
@options.as_json
def rotate_key(as_json: bool) -> None:
    """Encrypt the stored credentials with a new key.

    If the key is in the state folder, this makes the new one. With DAGBEAT_KEY, first set that to
    NEW,OLD on every host. It works beside a running scheduler. If it is cut short, run it again.
    """
    from scheduler.actions.access import key_rotation

    with options.open_installation() as installation:
        done = key_rotation.rotate(installation)
    if as_json:
        output.show_json(done)
        return
    moved = counted(done["credentials"], "credential"), counted(done["deferrals"], "deferral")
    click.echo(f"Moved {moved[0]} and {moved[1]} to the key {done['key']}.")
    for what in done["unreadable"]:
        output.remark(f"warning: No key here opens {what}, so it is left as it was.")
    where = f"Keep only the first key in {done['source']}"
    if done["old_files"]:
        where = f"Back up {done['source']}, and take away {', '.join(done['old_files'])}"
    if done["old_keys"]:
        click.echo(f"The old key opens nothing in the database now. {where}.")
    click.echo("Backups from before now need the old key: throw it away with the last of them.")
