"""`dagbeat variables`: named values for DAG files and tasks."""

import click

from scheduler.cli import options, output
from scheduler.cli.commands.stored_values import shared
from scheduler.cli.options import Group

_WIDEST_VALUE = 60


@click.group(cls=Group)
def variables() -> None:
    """Keep named values for DAG files and tasks to read."""


@variables.command("set")
@shared.named("key")
@click.argument("value", default=shared.STDIN)
@shared.description
@options.as_json
def set_variable(key: str, value: str, description: str | None, as_json: bool) -> None:
    """Store a variable. With no VALUE, or -, it is read from standard input."""
    from scheduler.actions import stored_values

    with options.open_installation() as installation:
        text = shared.from_stdin("The value") if value == shared.STDIN else value
        stored_values.set_variables(installation, {key: stored_values.Described(text, description)})
    output.show_done({"key": key}, f"Set the variable {key}.", as_json)


@variables.command("get")
@shared.named("key")
@shared.reveal
@options.as_json
def get_variable(key: str, reveal: bool, as_json: bool) -> None:
    """Print a variable's value."""
    from scheduler.actions import stored_values

    with options.open_installation() as installation:
        shown = stored_values.variable(installation, key, reveal=reveal)
    if as_json:
        return output.show_json(shown)
    click.echo((shown["value"] or "").encode(errors="surrogateescape"))
    return output.remark("Secrets are masked. --reveal shows them.") if shown["masked"] else None


@variables.command("list")
@options.as_json
def list_variables(as_json: bool) -> None:
    """List variables, with those of this environment."""
    from scheduler.actions import stored_values

    def short(value: str | None) -> str | None:
        return f"{value[: _WIDEST_VALUE - 3]}..." if value and len(value) > _WIDEST_VALUE else value

    with options.open_installation() as installation:
        rows = stored_values.list_variables(installation)
    if as_json:
        return output.show_json(rows)
    cells = ((row["key"], short(row["value"]), row["source"], row["description"]) for row in rows)
    empty = "No variables. `dagbeat variables set KEY VALUE` stores one."
    return output.show_table(("Key", "Value", "Source", "Description"), cells, empty)


shared.add_common_commands(variables, "variable", "key", "Remove a stored variable.")
