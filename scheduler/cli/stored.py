"""The commands for variables, connections and pools."""

import codecs
import sys
from collections.abc import Callable, Collection
from copy import copy
from typing import IO, Any

import click

from dag_parser.spec.limits import MAX_ID_LENGTH, MAX_POOL_SLOTS, MAX_VALUE_BYTES
from scheduler.actions import typed
from scheduler.cli import options, output
from scheduler.cli.options import F, Group
from scheduler.errors import Refusal

STDIN = "-"
_WIDEST_VALUE = 60

description = click.option("--description", metavar="TEXT", help="What it is for.")
reveal = click.option("--reveal", is_flag=True, help="Show secrets, which are otherwise ***.")
export = click.argument("file", type=click.File("rb"))


def _named(argument: str) -> Callable[[F], F]:
    return click.argument(
        argument, callback=lambda _ctx, _param, text: typed.name(text, "The name", MAX_ID_LENGTH)
    )


def from_stdin(what: str) -> str:
    """Keeps a secret out of the shell's history and the list of processes."""
    if sys.stdin.isatty():
        answer: str = click.prompt(what, hide_input=True, err=True)
        return answer
    if len(data := sys.stdin.buffer.read(MAX_VALUE_BYTES + 6)) > MAX_VALUE_BYTES + 5:
        raise Refusal(f"{what} is larger than the limit of {MAX_VALUE_BYTES:,} bytes.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal(f"{what} on standard input is not UTF-8. Give text, or base64.") from None
    if not (text := text.removesuffix("\n").removesuffix("\r")):
        raise Refusal(f"{what} was to come from standard input, which is empty.")
    return text


def _show_imported(kind: str, names: Collection[str], as_json: bool) -> None:
    sentence = f"Imported {output.plural(len(names), kind)}."
    output.show_done({"imported": sorted(names)}, sentence, as_json)


@click.group(cls=Group)
def variables() -> None:
    """Keep named values for DAG files and tasks to read."""


@variables.command("set")
@_named("key")
@click.argument("value", default=STDIN)
@description
@options.as_json
def set_variable(key: str, value: str, description: str | None, as_json: bool) -> None:
    """Store a variable. With no VALUE, or -, it is read from standard input."""
    from scheduler.actions import stored

    with options.installation() as found:
        text = from_stdin("The value") if value == STDIN else value
        stored.set_variables(found, {key: stored.Described(text, description)})
    output.show_done({"key": key}, f"Set the variable {key}.", as_json)


@variables.command("get")
@_named("key")
@reveal
@options.as_json
def get_variable(key: str, reveal: bool, as_json: bool) -> None:
    """Print a variable's value."""
    from scheduler.actions import stored

    with options.installation() as found:
        shown = stored.variable(found, key, reveal=reveal)
    if as_json:
        return output.show_json(shown)
    click.echo(shown["value"].encode(errors="surrogateescape"))
    return output.say("Secrets are masked. --reveal shows them.") if shown["masked"] else None


@variables.command("list")
@options.as_json
def list_variables(as_json: bool) -> None:
    """List variables, with those of this environment."""
    from scheduler.actions import stored

    def short(value: str | None) -> str | None:
        return f"{value[: _WIDEST_VALUE - 3]}..." if value and len(value) > _WIDEST_VALUE else value

    with options.installation() as found:
        rows = stored.list_variables(found)
    if as_json:
        return output.show_json(rows)
    cells = ((row["key"], short(row["value"]), row["source"], row["description"]) for row in rows)
    empty = "No variables. `dagbeat variables set KEY VALUE` stores one."
    return output.show_table(("Key", "Value", "Source", "Description"), cells, empty)


@variables.command("remove")
@_named("key")
@options.as_json
def remove_variable(key: str, as_json: bool) -> None:
    """Remove a stored variable."""
    from scheduler.actions import stored

    with options.installation() as found:
        stored.remove_variable(found, key)
    output.show_done({"key": key}, f"Removed the variable {key}.", as_json)


@variables.command("import")
@export
@options.as_json
def import_variables(file: IO[bytes], as_json: bool) -> None:
    """Store all that FILE holds, or none: JSON as `airflow variables export` writes it."""
    from scheduler.actions import exports, stored

    with options.installation() as found:
        stored.set_variables(found, given := exports.variables(file))
    _show_imported("variable", given, as_json)


@click.group(cls=Group)
def connections() -> None:
    """Keep the addresses and credentials of other systems."""


def _field(name: str, metavar: str, text: str) -> Callable[[F], F]:
    """Under Airflow's name for it too."""
    parameter = "conn_type" if name == "type" else name
    return click.option(f"--{name}", f"--conn-{name}", parameter, metavar=metavar, help=text)


@connections.command("add")
@_named("conn_id")
@_field("uri", "URI", "TYPE://LOGIN:PASSWORD@HOST:PORT/SCHEMA?KEY=VALUE, or JSON. - reads stdin.")
@_field("type", "TYPE", "Such as postgres, http or smtp.")
@_field("host", "HOST", "A name, an address or a URL.")
@_field("port", "PORT", "A number.")
@_field("schema", "NAME", "The database, for most types.")
@_field("login", "NAME", "The user.")
@_field("password", "TEXT", "- reads it from standard input.")
@click.option("--password-secret", metavar="NAME", help="Take the password from this secret.")
@click.option("--password-stdin", is_flag=True, help="The same as --password -.")
@_field("extra", "JSON", "An object of further settings. - reads it from standard input.")
@_field("description", "TEXT", "What it is for.")
@options.as_json
def add_connection(conn_id: str, password_stdin: bool, as_json: bool, **given: Any) -> None:
    """Store a connection, in place of any of that id. Fields override the URI's parts."""
    from msgspec import structs

    from dag_parser.spec.connections import from_fields, from_text
    from scheduler.actions import stored

    fields = {name: value for name, value in given.items() if value is not None}
    if password_stdin and fields.setdefault("password", STDIN) != STDIN:
        raise click.UsageError("Give --password or --password-stdin, not both.")
    piped = [name for name in ("uri", "password", "extra") if fields.get(name) == STDIN]
    if len(piped) > 1:
        raise click.UsageError(f"Standard input cannot give both --{piped[0]} and --{piped[1]}.")
    if not fields.keys() - {"description"}:
        raise click.UsageError("Give --uri, or fields such as --type and --host.")
    with options.installation() as found:
        fields |= {name: from_stdin(f"The {name}") for name in piped}
        if "uri" in fields:
            fields = structs.asdict(from_text(fields.pop("uri"), "--uri")) | fields
        stored.set_connections(found, {conn_id: from_fields(fields, f"The connection {conn_id!r}")})
    output.show_done({"conn_id": conn_id}, f"Set the connection {conn_id}.", as_json)


@connections.command("show")
@_named("conn_id")
@reveal
@options.as_json
def show_connection(conn_id: str, reveal: bool, as_json: bool) -> None:
    """Show a connection's fields."""
    from scheduler.actions import stored

    with options.installation() as found:
        shown = stored.connection(found, conn_id, reveal=reveal)
    return output.show_json(shown) if as_json else output.show_fields(shown)


@connections.command("list")
@options.as_json
def list_connections(as_json: bool) -> None:
    """List connections, with those of this environment."""
    from scheduler.actions import stored

    with options.installation() as found:
        rows = stored.list_connections(found)
    if as_json:
        return output.show_json(rows)
    fields = "conn_id", "conn_type", "host", "port", "schema", "login", "source", "description"
    headers = "Connection", "Type", "Host", "Port", "Schema", "Login", "Source", "Description"
    empty = "No connections. `dagbeat connections add ID --uri URI` stores one."
    return output.show_table(headers, ([row[field] for field in fields] for row in rows), empty)


@connections.command("remove")
@_named("conn_id")
@options.as_json
def remove_connection(conn_id: str, as_json: bool) -> None:
    """Remove a stored connection."""
    from scheduler.actions import stored

    with options.installation() as found:
        stored.remove_connection(found, conn_id)
    output.show_done({"conn_id": conn_id}, f"Removed the connection {conn_id}.", as_json)


@connections.command("import")
@export
@options.as_json
def import_connections(file: IO[bytes], as_json: bool) -> None:
    """Store all that FILE holds, or none: JSON as `airflow connections export` writes it."""
    from scheduler.actions import exports, stored

    with options.installation() as found:
        stored.set_connections(found, given := exports.connections(file))
    _show_imported("connection", given, as_json)


@click.group(cls=Group)
def pools() -> None:
    """Limit how many tasks use something at once."""


@pools.command("set")
@_named("name")
@click.argument("slots", type=click.IntRange(0, MAX_POOL_SLOTS))
@click.argument("words", metavar="[DESCRIPTION]", required=False)
@description
@options.as_json
def set_pool(
    name: str, slots: int, words: str | None, description: str | None, as_json: bool
) -> None:
    """Make or resize a pool. With 0 slots, its tasks wait."""
    from scheduler.actions import stored

    if words is not None and description is not None:
        raise click.UsageError("Give the description once.")
    with options.installation() as found:
        stored.set_pools(found, {name: stored.Described(slots, words or description)})
        shown = stored.pool(found, name)
    output.show_done(shown, f"The pool {name} has {output.plural(slots, 'slot')}.", as_json)


@pools.command("show")
@_named("name")
@options.as_json
def show_pool(name: str, as_json: bool) -> None:
    """Show a pool and its use."""
    from scheduler.actions import stored

    with options.installation() as found:
        shown = stored.pool(found, name)
    return output.show_json(shown) if as_json else output.show_fields(shown)


@pools.command("list")
@options.as_json
def list_pools(as_json: bool) -> None:
    """List pools, with the slots that running tasks hold and queued ones want."""
    from scheduler.actions import stored

    with options.installation() as found:
        rows = stored.list_pools(found)
    if as_json:
        return output.show_json(rows)
    headers = "Pool", "Slots", "Running", "Queued", "Free", "Description"
    empty = "No pools. `dagbeat pools set NAME SLOTS` makes one."
    return output.show_table(headers, ([*row.values()] for row in rows), empty)


@pools.command("remove")
@_named("name")
@options.as_json
def remove_pool(name: str, as_json: bool) -> None:
    """Remove a pool. Tasks that name it fail from then on."""
    from scheduler.actions import stored

    with options.installation() as found:
        stored.remove_pool(found, name)
    output.show_done({"name": name}, f"Removed the pool {name}.", as_json)


@pools.command("import")
@export
@options.as_json
def import_pools(file: IO[bytes], as_json: bool) -> None:
    """Store all that FILE holds, or none: JSON as `airflow pools export` writes it."""
    from scheduler.actions import exports, stored

    with options.installation() as found:
        stored.set_pools(found, given := exports.pools(file))
    _show_imported("pool", given, as_json)


def _with_synonyms(group: click.Group) -> click.Group:
    """Each verb has a second spelling, as Airflow's own commands differ among themselves."""
    for pair in (("set", "add"), ("get", "show"), ("remove", "delete")):
        listed, other = pair if pair[0] in group.commands else reversed(pair)
        synonym = copy(group.commands[listed])
        synonym.hidden = True
        group.add_command(synonym, other)
    return group


COMMANDS = [_with_synonyms(group) for group in (variables, connections, pools)]
