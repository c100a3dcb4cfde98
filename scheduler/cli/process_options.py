"""The settings for the processes that load DAG files and run tasks.

Their values reach a command as `options.settings().processes`.
"""

from collections.abc import Callable
from typing import Any

import click

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.sizes import format_size, size_limit
from dag_parser.spec.task import LEAST_MEMORY
from scheduler.cli.options import F, Seconds, setting
from scheduler.settings import LEAST_LOG_SIZE, ProcessSettings

NAMES = ProcessSettings.__struct_fields__
_DEFAULTS = ProcessSettings()


class SizeLimit(click.ParamType[int]):
    """A size such as 2GiB, or 0 for no limit."""

    name = "size"

    def __init__(self, least: int) -> None:
        self._least = least

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return size_limit("It", value, self._least)
        except DefinitionError as error:
            self.fail(str(error), param, ctx)


def _keep(ctx: click.Context, option: click.Parameter, value: object) -> object:
    if value is not None:
        ctx.meta.setdefault("processes", {})[option.name] = value
    return value


def _kept(flags: str, name: str, default: object, **more: Any) -> Callable[[F], F]:
    return setting(flags, name, default, callback=_keep, expose_value=False, **more)


def parse_timeout(text: str, *, expose_value: bool) -> Callable[[F], F]:
    """Return the option `--parse-timeout`, with this help text."""
    more = {"type": Seconds(), "callback": _keep, "expose_value": expose_value, "help": text}
    return setting("--parse-timeout", "parse_timeout", "30s", **more)


def for_forks(command: F) -> F:
    """Add the options `--fresh-interpreters` and `--share-libraries` to a command."""
    command = _kept(
        "--share-libraries/--no-share-libraries",
        "share_libraries",
        _DEFAULTS.share_libraries,
        type=bool,
        help="Import the libraries with which files begin only once. On by default.",
    )(command)
    return _kept(
        "--fresh-interpreters/--no-fresh-interpreters",
        "fresh_interpreters",
        _DEFAULTS.fresh_interpreters,
        type=bool,
        help="Start a new interpreter in place of each fork. Slower; the default on macOS.",
    )(command)


def for_tasks(command: F) -> F:
    """Add all these options but `--parse-timeout`, which a command that ingests has already."""
    command = _kept(
        "--max-log-size",
        "max_log_size",
        format_size(_DEFAULTS.max_log_size).replace(" ", ""),
        type=SizeLimit(LEAST_LOG_SIZE),
        help="Of a longer log, keep the start and the end. 0 keeps all.",
    )(for_forks(command))
    return _kept(
        "--max-memory",
        "max_memory",
        None,
        type=SizeLimit(LEAST_MEMORY),
        help="The limit for a task that sets none, such as 2GiB. Default: no limit.",
    )(command)


def for_tasks_without_ingest(command: F) -> F:
    """Add all these options to a command."""
    text = "Time for a task's file to load, if it needs more than 30s."
    return for_tasks(parse_timeout(text, expose_value=False)(command))
