"""`db`."""

import click

from scheduler.cli import options, output
from scheduler.cli.options import Group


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


COMMANDS = [db]
