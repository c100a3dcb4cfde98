"""The `sessions` commands."""

import click

from scheduler.cli import options, output
from scheduler.cli.options import Group
from scheduler.rules.reasons import counted


@click.group(cls=Group)
def sessions() -> None:
    """See who is signed in to the pages, and sign them out."""


@sessions.command("list")
@options.as_json
def list_(as_json: bool) -> None:
    """List signed-in browsers and unused sign-in links."""
    from scheduler.actions.access import sessions as actions

    with options.open_installation() as installation:
        rows = actions.listing(installation)
    if as_json:
        return output.show_json(rows)
    columns = "id", "name", "level", "acts_as", "kind", "created_at", "expires_at"
    headers = "Session", "Who", "Level", "Acts as", "By", "Since", "Expires"
    empty = "Nobody is signed in. `dagbeat web --link` makes a sign-in link."
    return output.show_records(headers, columns, rows, empty)


@sessions.command()
@click.argument("which", metavar="ID|NAME")
@options.as_json
def end(which: str, as_json: bool) -> None:
    """End one session, or all of a person's sessions and unused links."""
    from scheduler.actions.access import sessions as actions

    with options.open_installation() as installation:
        ended = actions.end(installation, which)
    message = f"Ended {counted(len(ended), 'session')} of {ended[0]['name']}."
    output.show_done({"ended": ended}, message, as_json)
