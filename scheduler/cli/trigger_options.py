"""Makes the flags of `triggers add` and `triggers update` from the options that specs declare."""

import os
from typing import Any, get_args

import click

from dag_parser.spec.trigger_base import Option
from scheduler.actions import user_input
from scheduler.cli.options import Seconds
from scheduler.errors import UserError


def _absolute(ctx: click.Context, option: click.Parameter, path: str | None) -> str | None:
    return path and path.strip() and os.path.abspath(os.path.expanduser(path.strip()))


def _inputs(ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> object:
    inputs = {}
    for name, equals, text in (pair.partition("=") for pair in pairs):
        if not (name.strip() and equals):
            raise UserError(f"--input takes NAME=JSON, such as limit=10, not {name + equals!r}.")
        example = f"""Text needs quotes: --input '{name.strip()}="eu"'."""
        inputs[name.strip()] = user_input.json_value(text, f"The input {name.strip()!r}", example)
    return inputs or None


def _mappings(ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> object:
    if not all("=" in pair for pair in pairs):
        raise UserError("--map takes NAME=EXPRESSION, such as rows=artifact.row_count.")
    return {name.strip(): text for name, text in (pair.split("=", 1) for pair in pairs)} or None


_PARSING: dict[str, dict[str, Any]] = {
    "text": {},
    "texts": {"multiple": True},
    "code": {},
    "switch": {},
    "number": {"type": int, "metavar": "N"},
    "duration": {"type": Seconds()},
    "delay": {"metavar": "DURATION"},
    "path": {"callback": _absolute, "metavar": "PATH"},
    "inputs": {"multiple": True, "callback": _inputs, "metavar": "NAME=JSON"},
    "expressions": {"multiple": True, "callback": _mappings, "metavar": "NAME=EXPRESSION"},
}


def _choices(takes: object) -> list[str]:
    return [takes] if isinstance(takes, str) else [w for t in get_args(takes) for w in _choices(t)]


def flag(option: Option) -> click.Option:
    """Return the command's flag for an option."""
    parsing = _PARSING.get(option.takes)
    if parsing is None:
        parsing = {"type": click.Choice(_choices(option.takes), case_sensitive=False)}
    settings: dict[str, Any] = {"multiple": option.many, "metavar": option.metavar} | parsing
    names = [*option.flags.split(), option.name]
    return click.Option(names, help=option.help, default=None, **settings)


def flag_of_add(option: Option) -> click.Option:
    """Return the flag for `triggers add`, whose help says whether it is required."""
    note = "  [required]" if option.required else ""
    return flag(option._replace(help=option.help + note))


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Return the values of the flags that were given."""
    return {name: value for name, value in values.items() if value not in (None, ())}
