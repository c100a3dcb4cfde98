"""`dagbeat pools`: limits on how many tasks use something at once."""

import click

from dag_parser.spec.limits import MAX_POOL_SLOTS
from scheduler.cli import options, output
from scheduler.cli.commands.stored_values import shared
from scheduler.cli.options import Group
from scheduler.rules.reasons import counted


@click.group(cls=Group)
def pools() -> None:
    """Limit how many tasks use something at once."""


@pools.command("set")
@shared.named("name")
@click.argument("slots", type=click.IntRange(0, MAX_POOL_SLOTS))
@click.argument("words", metavar="[DESCRIPTION]", required=False)
@shared.description
@options.as_json
def set_pool(
    name: str, slots: int, words: str | None, description: str | None, as_json: bool
) -> None:
    """Make or resize a pool. With 0 slots, its tasks wait."""
    from scheduler.actions import stored_values

    if words is not None and description is not None:
        raise click.UsageError("Give the description once.")
    with options.open_installation() as installation:
        stored_values.set_pools(
            installation, {name: stored_values.Described(slots, words or description)}
        )
        shown = stored_values.pool(installation, name)
    output.show_done(shown, f"The pool {name} has {counted(slots, 'slot')}.", as_json)


@pools.command("show")
@shared.named("name")
@options.as_json
def show_pool(name: str, as_json: bool) -> None:
    """Show a pool and its use."""
    from scheduler.actions import stored_values

    with options.open_installation() as installation:
        shown = stored_values.pool(installation, name)
    return output.show_json(shown) if as_json else output.show_fields(shown)


@pools.command("list")
@options.as_json
def list_pools(as_json: bool) -> None:
    """List pools, with the slots that running tasks hold and queued ones want."""
    from scheduler.actions import stored_values

    with options.open_installation() as installation:
        rows = stored_values.list_pools(installation)
    if as_json:
        return output.show_json(rows)
    headers = "Pool", "Slots", "Running", "Queued", "Free", "Description"
    empty = "No pools. `dagbeat pools set NAME SLOTS` makes one."
    return output.show_table(headers, ([*row.values()] for row in rows), empty)


_REMOVE_HELP = "Remove a pool. Tasks that name it fail from then on."
shared.add_common_commands(pools, "pool", "name", _REMOVE_HELP)
