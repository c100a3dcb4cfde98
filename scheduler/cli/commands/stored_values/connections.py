"""`dagbeat connections`: the addresses and credentials of other systems."""

from collections.abc import Callable
from typing import Any

import click

from scheduler.cli import options, output
from scheduler.cli.commands.stored_values import shared
from scheduler.cli.options import F, Group


@click.group(cls=Group)
def connections() -> None:
    """Keep the addresses and credentials of other systems."""


def _field(name: str, metavar: str, text: str) -> Callable[[F], F]:
    """Declare the option for a field, under dagbeat's name and under Airflow's."""
    parameter = "conn_type" if name == "type" else name
    return click.option(f"--{name}", f"--conn-{name}", parameter, metavar=metavar, help=text)


@connections.command("add")
@shared.named("conn_id")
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
    from scheduler.actions import stored_values

    fields = {name: value for name, value in given.items() if value is not None}
    if password_stdin and fields.setdefault("password", shared.STDIN) != shared.STDIN:
        raise click.UsageError("Give --password or --password-stdin, not both.")
    piped = [name for name in ("uri", "password", "extra") if fields.get(name) == shared.STDIN]
    if len(piped) > 1:
        raise click.UsageError(f"Standard input cannot give both --{piped[0]} and --{piped[1]}.")
    if not fields.keys() - {"description"}:
        raise click.UsageError("Give --uri, or fields such as --type and --host.")
    with options.open_installation() as installation:
        fields |= {name: shared.from_stdin(f"The {name}") for name in piped}
        if "uri" in fields:
            fields = structs.asdict(from_text(fields.pop("uri"), "--uri")) | fields
        stored_values.set_connections(
            installation, {conn_id: from_fields(fields, f"The connection {conn_id!r}")}
        )
    output.show_done({"conn_id": conn_id}, f"Set the connection {conn_id}.", as_json)


@connections.command("show")
@shared.named("conn_id")
@shared.reveal
@options.as_json
def show_connection(conn_id: str, reveal: bool, as_json: bool) -> None:
    """Show a connection's fields."""
    from scheduler.actions import stored_values

    with options.open_installation() as installation:
        shown = stored_values.connection(installation, conn_id, reveal=reveal)
    return output.show_json(shown) if as_json else output.show_fields(shown)


@connections.command("list")
@options.as_json
def list_connections(as_json: bool) -> None:
    """List connections, with those of this environment."""
    from scheduler.actions import stored_values

    with options.open_installation() as installation:
        rows = stored_values.list_connections(installation)
    if as_json:
        return output.show_json(rows)
    fields = "conn_id", "conn_type", "host", "port", "schema", "login", "source", "description"
    headers = "Connection", "Type", "Host", "Port", "Schema", "Login", "Source", "Description"
    empty = "No connections. `dagbeat connections add ID --uri URI` stores one."
    return output.show_records(headers, fields, rows, empty)


shared.add_common_commands(connections, "connection", "conn_id", "Remove a stored connection.")
