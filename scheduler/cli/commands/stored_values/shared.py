"""The arguments and commands that variables, connections and pools share."""

import codecs
import sys
from collections.abc import Callable
from copy import copy
from typing import IO, TYPE_CHECKING

import click

from dag_parser.spec.limits import MAX_ID_LENGTH, MAX_VALUE_BYTES
from scheduler.actions import user_input
from scheduler.cli import options, output
from scheduler.cli.options import F
from scheduler.errors import UserError
from scheduler.rules.reasons import counted

if TYPE_CHECKING:
    from scheduler.actions.stored_values import Kind
STDIN = "-"

description = click.option("--description", metavar="TEXT", help="What it is for.")
reveal = click.option("--reveal", is_flag=True, help="Show secrets, which are otherwise ***.")


def named(argument: str) -> Callable[[F], F]:
    """Give a command an argument that is a value's name, checked and stripped."""
    return click.argument(
        argument,
        callback=lambda _ctx, _param, text: user_input.name(text, "The name", MAX_ID_LENGTH),
    )


def from_stdin(what: str) -> str:
    """Read a value from standard input, which keeps it out of the shell's history and `ps`."""
    if sys.stdin.isatty():
        answer: str = click.prompt(what, hide_input=True, err=True)
        return answer
    if len(data := sys.stdin.buffer.read(MAX_VALUE_BYTES + 6)) > MAX_VALUE_BYTES + 5:
        raise UserError(f"{what} is larger than the limit of {MAX_VALUE_BYTES:,} bytes.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{what} on standard input is not UTF-8. Give text, or base64.") from None
    if not (text := text.removesuffix("\n").removesuffix("\r")):
        raise UserError(f"{what} was to come from standard input, which is empty.")
    return text


def add_common_commands(group: click.Group, kind: "Kind", argument: str, remove_help: str) -> None:
    """Add `remove` and `import` to the group of a kind of value, and synonyms for its verbs."""
    source = f"JSON as `airflow {kind}s export` writes it"

    @group.command(help=remove_help)
    @named(argument)
    @options.as_json
    def remove(as_json: bool, **given: str) -> None:
        from scheduler.actions import stored_values

        with options.open_installation() as installation:
            stored_values.remove(installation, kind, given[argument])
        output.show_done(given, f"Removed the {kind} {given[argument]}.", as_json)

    @group.command("import", help=f"Store all that FILE holds, or none: {source}.")
    @click.argument("file", type=click.File("rb"))
    @options.as_json
    def import_(file: IO[bytes], as_json: bool) -> None:
        from scheduler.actions.airflow import import_json_files

        with options.open_installation() as installation:
            names = sorted(import_json_files.store(installation, kind, file))
        sentence = f"Imported {counted(len(names), kind)}."
        output.show_done({"imported": names}, sentence, as_json)

    # Each verb has a hidden second spelling, as Airflow's commands differ among themselves.
    for pair in (("set", "add"), ("get", "show"), ("remove", "delete")):
        listed, other = pair if pair[0] in group.commands else reversed(pair)
        synonym = copy(group.commands[listed])
        synonym.hidden = True
        group.add_command(synonym, other)
