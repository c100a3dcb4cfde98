"""The `keys` and `web` commands."""

import os
import re
from collections.abc import Callable

import click
from click.core import ParameterSource

from scheduler import log_formatters
from scheduler.cli import options, output, sign_in_options
from scheduler.cli.options import Command, F, Group, setting
from scheduler.errors import UserError
from scheduler.rules.access.callers import LEVELS, Level
from scheduler.rules.reasons import counted


def listener_options(command: F) -> F:
    """Add the HTTP listener's options to a command."""
    declared: list[Callable[[F], F]] = [
        setting(
            "--port", "port", 8787, type=click.IntRange(0, 65535), help="To listen on; 0 picks one."
        ),
        setting("--host", "host", "127.0.0.1", metavar="ADDRESS", help="The address to listen on."),
        setting(
            "--allowed-hosts",
            "allowed_hosts",
            None,
            metavar="NAME,...",
            help="Further names that the pages and the API answer to, as behind a proxy.",
        ),
        options.base_url,
        sign_in_options.declare,
        options.log_format,
    ]
    for option in reversed(declared):
        command = option(command)
    return command


def set_up_listener(host: str, allowed_hosts: str | None, log_format: str) -> None:
    """Put the listener's settings into the environment, which its process inherits."""
    # A list in dagbeat.toml arrives as its own text, with brackets and quotes.
    names = [
        name for name in re.split(r"""^\[(?=['"]|]$)|['"]]$|[\s,'"]""", allowed_hosts or "") if name
    ]
    if any("*" in name for name in names):
        raise UserError(
            "--allowed-hosts takes whole names, such as dagbeat.example.com, with no *."
        )
    os.environ["DAGBEAT_ALLOWED_HOSTS"] = " ".join([host, *names])
    os.environ["DAGBEAT_LOG_FORMAT"] = log_format
    output.REMARKS.setFormatter(log_formatters.formatter(log_format))


_acts_as = click.option(
    "--acts-as", multiple=True, metavar="PRINCIPAL", help="It may run as this. Repeatable."
)


@click.command(cls=Command)
@listener_options
@click.option("--link", is_flag=True, help="Only print a fresh sign-in link for what is running.")
@click.option("--as", "name", metavar="NAME", help="The person whom the link signs in.")
@click.option(
    "--level",
    type=click.Choice(LEVELS, case_sensitive=False),
    help="Of the link. Default: read with --as, and otherwise admin.",
)
@_acts_as
def web(
    port: int,
    host: str,
    allowed_hosts: str | None,
    base_url: str | None,
    log_format: str,
    link: bool,
    name: str | None,
    level: Level | None,
    acts_as: tuple[str, ...],
) -> None:
    """Serve the pages and the API, with no scheduler."""
    from scheduler.actions.access import key_rotation, sessions
    from scheduler.rules.access.single_sign_on import SignInSettings
    from scheduler.server import listener, page_addresses

    with options.open_installation() as installation:
        if not link:
            options.refuse_without_effect("without --link", "name", "level", "acts_as")
            set_up_listener(host, allowed_hosts, log_format)
            sign_in = SignInSettings(base_url, sign_in_options.single_sign_on())
            key_rotation.announce_keys(installation, "web")
            listener.serve_without_scheduler(installation, host, port, sign_in)
            return
        unused = "allowed_hosts", "log_format", *sign_in_options.NAMES
        options.refuse_without_effect("with --link", *unused)
        source = click.get_current_context().get_parameter_source
        url = listener.address(host, port)
        if ParameterSource.COMMANDLINE in (source("host"), source("port")):
            options.refuse_without_effect("with --link and --host or --port", "base_url")
        else:
            url = base_url or page_addresses.running(installation) or url
        level = level or ("admin" if name is None else "read")
        click.echo(sessions.new_link(installation, url, name, level, acts_as))
    if name is not None:
        output.remark(f"It signs one browser in at the level {level}, if it is used within a day.")


@click.group(cls=Group)
def keys() -> None:
    """Keep the keys that programs use for the HTTP API."""


@keys.command()
@click.argument("name")
@click.option(
    "--level",
    type=click.Choice(LEVELS, case_sensitive=False),
    default="read",
    show_default=True,
    help="Each includes those before it.",
)
@_acts_as
@options.as_json
def add(name: str, level: Level, acts_as: tuple[str, ...], as_json: bool) -> None:
    """Make a key, and print it this once."""
    from scheduler.actions.access import keys as actions

    with options.open_installation() as installation:
        key = actions.add(installation, name, level, acts_as)
    output.show_done(key, key["token"], as_json)
    output.remark(
        f"Keep this {level} key: only its hash is stored. Send it as `Authorization: Bearer`."
    )


@keys.command("list")
@options.as_json
def list_(as_json: bool) -> None:
    """List keys, with their levels."""
    from scheduler.actions.access import keys as actions

    with options.open_installation() as installation:
        rows = actions.listing(installation)
    if as_json:
        return output.show_json(rows)
    columns = "name", "level", "acts_as", "created_at", "created_by"
    headers = "Key", "Level", "Acts as", "Made", "By"
    return output.show_records(
        headers, columns, rows, "No keys. `dagbeat keys add NAME` makes one."
    )


@keys.command()
@click.argument("name")
@options.as_json
def remove(name: str, as_json: bool) -> None:
    """Remove a key. It stops working at once, and its sessions end."""
    from scheduler.actions.access import keys as actions

    with options.open_installation() as installation:
        name = actions.remove(installation, name)
    output.show_done({"name": name}, f"Removed the key {name}.", as_json)


@keys.command("sign-out")
@options.as_json
def sign_out(as_json: bool) -> None:
    """Sign every browser out, and void unused sign-in links."""
    from scheduler.actions.access import sessions

    with options.open_installation() as installation:
        count = sum(each["kind"] != "unused link" for each in sessions.end_all(installation))
    output.show_done({"browsers": count}, f"Signed out {counted(count, 'browser')}.", as_json)
