"""The arguments and answers that the commands for stored values share."""

import codecs
import sys
from collections.abc import Callable, Collection
from copy import copy

import click

from dag_parser.spec.limits import MAX_ID_LENGTH, MAX_VALUE_BYTES
from scheduler.actions import user_input
from scheduler.cli import output
from scheduler.cli.options import F
from scheduler.errors import UserError

STDIN = "-"

description = click.option("--description", metavar="TEXT", help="What it is for.")
reveal = click.option("--reveal", is_flag=True, help="Show secrets, which are otherwise ***.")
export = click.argument("file", type=click.File("rb"))


def named(argument: str) -> Callable[[F], F]:
    return click.argument(
        argument,
        callback=lambda _ctx, _param, text: user_input.name(text, "The name", MAX_ID_LENGTH),
    )


def from_stdin(what: str) -> str:
    """Keeps a secret out of the shell's history and the list of processes."""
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


def add_synonyms(group: click.Group) -> None:
    """Give each verb a hidden second spelling, as Airflow's commands differ among themselves."""
    for pair in (("set", "add"), ("get", "show"), ("remove", "delete")):
        listed, other = pair if pair[0] in group.commands else reversed(pair)
        synonym = copy(group.commands[listed])
        synonym.hidden = True
        group.add_command(synonym, other)


def show_imported(kind: str, names: Collection[str], as_json: bool) -> None:
    sentence = f"Imported {output.plural(len(names), kind)}."
    output.show_done({"imported": sorted(names)}, sentence, as_json)
