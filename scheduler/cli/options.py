"""Options that commands share. A flag beats the environment, which beats dagbeat.toml."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

import click
from click.core import ParameterSource

from dag_parser.spec.errors import DefinitionError, did_you_mean
from scheduler.actions import user_input
from scheduler.cli.airflow_commands import INSTEAD
from scheduler.clock import Clock
from scheduler.errors import UserError
from scheduler.settings import ProcessSettings, Settings

if TYPE_CHECKING:
    from scheduler.actions.installation import Installation

F = TypeVar("F", bound=Callable[..., Any])

FILE = Path("dagbeat.toml")
MAX_COUNT = 1_000_000
MAX_SLOTS = 4096

# These may stand before or after the name of any command.
_SHARED = {
    "database_url": ("--db", "URL", "postgresql://... Default: SQLite in the state folder."),
    "home": ("--home", "FOLDER", "The state folder. Default: .dagbeat"),
    "now": ("--now", "TIME", "Start this process's clock at that instant, to rehearse."),
}
_SETTING_NAMES = {*_SHARED, "executor", "broker_url", "oidc_client_secret"}


def _env_name(name: str) -> str:
    return f"DAGBEAT_{name.upper()}"


def _file_settings() -> dict[str, Any]:
    meta = click.get_current_context().meta
    if "file" not in meta:
        try:
            values = tomllib.loads(FILE.read_text("utf-8-sig")) if FILE.exists() else {}
        except ValueError as error:
            raise UserError(f"{FILE} cannot be read: {error}") from None
        meta["file"] = {key.lower().replace("-", "_"): value for key, value in values.items()}
        if meta["file"].keys() - _SETTING_NAMES:  # the modules of other commands may declare them
            list(cast(Group, click.get_current_context().find_root().command).commands.values())
        for key in meta["file"].keys() - _SETTING_NAMES:
            known = sorted(_SETTING_NAMES)
            hint = did_you_mean(key, known) or f" The settings are {', '.join(known)}."
            raise UserError(f"{FILE} has an unknown setting, {key!r}.{hint}")
        for key, value in meta["file"].items():
            user_input.storable(str(value), f"{key} in {FILE}")
    settings: dict[str, Any] = meta["file"]
    return settings


def _from_file(name: str, default: object) -> Callable[[], str | None]:
    """Return a default that reads the file's value as text, so that it is checked like a flag."""
    _SETTING_NAMES.add(name)

    def as_typed() -> str | None:
        value = _file_settings().get(name, default)
        if isinstance(value, list):
            return ",".join(map(str, value))
        if isinstance(value, dict):
            return json.dumps(value, default=str)
        return None if value is None else str(value)

    return as_typed


class _Setting(click.Option):
    def get_error_hint(self, ctx: click.Context | None) -> str:
        """Name the environment and the file too, since the bad value may have come from either."""
        return f"{super().get_error_hint(ctx)} (or {self.envvar}, or {self.name} in {FILE})"


def setting(flags: str, name: str, default: object, **more: Any) -> Callable[[F], F]:
    """Declare an option that the environment or dagbeat.toml can set as well."""
    shown = str(default) if default is not None and "/" not in flags else False
    more |= {"envvar": _env_name(name), "default": _from_file(name, default)}
    return click.option(flags, name, cls=_Setting, show_default=shown, **more)


class Command(click.Command):
    """A command that also takes the options which all commands share."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        unexposed: dict[str, Any] = {"expose_value": False, "callback": keep_in_meta}
        for name, (flag, metavar, text) in _SHARED.items():
            self.params.append(click.Option([flag, name], metavar=metavar, help=text, **unexposed))


def keep_in_meta(ctx: click.Context, option: click.Parameter, value: str | None) -> None:
    """Keep an option's value in the context, for code that is not given the command's arguments."""
    if value is not None:
        ctx.meta[str(option.name)] = value


class Group(Command, click.Group):
    """A group that takes the shared options, and names dagbeat's command for one of Airflow's."""

    command_class = Command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Find the command that was typed, or fail with the equivalent of one of Airflow's."""
        typed_name = " ".join([*([str(self.name)] if ctx.parent else []), args[0]])
        if not ctx.resilient_parsing and (ours := INSTEAD.get(typed_name)):
            ctx.fail(f"No such command {args[0]!r}. For what Airflow's does, use {ours}.")
        return super().resolve_command(ctx, args)


def value_of(name: str) -> str | None:
    """Return the value of a setting that no command declares as an option of its own."""
    meta = click.get_current_context().meta
    given = meta.get(name) or os.environ.get(_env_name(name)) or _file_settings().get(name)
    return user_input.storable(str(given).strip(), _env_name(name)) if given else None


def _executor() -> Literal["local", "celery"]:
    name = value_of("executor") or "local"
    if name.lower() not in ("local", "celery"):
        raise UserError(f"There is no executor {name!r}. Choose 'local' or 'celery'.")
    return "celery" if name.lower() == "celery" else "local"


def settings() -> Settings:
    """Return the settings that the flags, the environment and dagbeat.toml give."""
    _file_settings()  # a misspelt setting is reported even when flags leave nothing to look up
    start = (
        user_input.instant(now, "--now or DAGBEAT_NOW", UTC) if (now := value_of("now")) else None
    )
    home = Path(os.path.expanduser(value_of("home") or ".dagbeat"))
    processes = ProcessSettings(**click.get_current_context().meta.get("processes", {}))
    database_url, broker_url = value_of("database_url"), value_of("broker_url")
    return Settings(home, database_url, Clock(start), _executor(), broker_url, processes)


def open_installation(to_ingest: Path | None = None) -> AbstractContextManager["Installation"]:
    """Connect to the installation. Only with a folder `to_ingest` is a missing one set up."""
    from scheduler.actions.installation import connect

    if (chosen := settings()).executor == "celery":
        from scheduler.actions.operations.executors import connect_for_celery

        return connect_for_celery(chosen, to_ingest=to_ingest)
    return connect(chosen, to_ingest=to_ingest)


def refuse_without_effect(reason: str, *names: str) -> None:
    """Refuse these options if they were typed. The environment and the file serve all commands."""
    ctx = click.get_current_context()
    for option in (option for option in ctx.command.params if option.name in names):
        if ctx.get_parameter_source(str(option.name)) == ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[0]} has no effect {reason}.")


class Folder(click.Path):
    """A path with `~` expanded, since no shell has done that for a value from dagbeat.toml."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        return Path(os.fsdecode(super().convert(os.path.expanduser(value), param, ctx)))


class Seconds(click.ParamType[float]):
    """A duration such as `90d`, converted to seconds."""

    name = "duration"

    def __init__(self, *, or_zero: bool = False) -> None:
        self._or_zero = or_zero

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        from dag_parser.timetables import parse_duration

        try:
            seconds = parse_duration(str(value)).total_seconds()
        except DefinitionError as error:
            self.fail(str(error), param, ctx)
        if seconds < 0 or not (seconds or self._or_zero):
            least = "zero or longer" if self._or_zero else "longer than zero"
            self.fail(f"It must be {least}.", param, ctx)
        return seconds


def between(least: str, most: str) -> Callable[[click.Context, click.Parameter, float], float]:
    """Return a callback that keeps an option in `Seconds` within bounds."""

    def check(ctx: click.Context, option: click.Parameter, seconds: float) -> float:
        low, high = (Seconds().convert(text, option, ctx) for text in (least, most))
        if not low <= seconds <= high:
            raise click.BadParameter(f"It must be between {least} and {most}.")
        return seconds

    return check


def _interpreter(ctx: click.Context, option: click.Parameter, given: str | None) -> str | None:
    """Make the path absolute but keep its links, since a virtual environment's `python` is one."""
    if given is None:
        return None
    import shutil

    from dag_parser.interpreter import DEFAULT

    text = os.path.expanduser(given.strip())
    if text.lower() == DEFAULT:
        return DEFAULT
    if not (text and text.isprintable()):
        raise click.BadParameter(f"Give the path of an interpreter, or {DEFAULT}.")
    if os.path.isdir(text):
        return os.path.abspath(os.path.join(text, "bin", "python"))
    return os.path.abspath(text if os.sep in text else shutil.which(text) or text)


def python(text: str) -> Callable[[F], F]:
    """Declare `--python`, with `text` as its help."""
    return setting("--python", "python", None, callback=_interpreter, metavar="PATH", help=text)


def _base_url(ctx: click.Context, option: click.Parameter, given: str | None) -> str | None:
    if given is None:
        return None
    if not re.fullmatch(r"https?://[^\s/?#]+[^\s?#]*", url := given.strip(), re.IGNORECASE):
        raise click.BadParameter("Give an address such as https://dagbeat.example.com.")
    return url.rstrip("/")


COUNT = click.IntRange(1, MAX_COUNT)
SLOTS = click.IntRange(1, MAX_SLOTS)

dag = click.argument("dag_id", metavar="DAG")
dag_filter = click.argument("dag_id", metavar="[DAG]", required=False)
map_index = click.option("--map-index", type=click.IntRange(-1, MAX_COUNT), default=-1, metavar="N")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, with nothing cut off.")
no_teardown = click.option(
    "--no-teardown", is_flag=True, help="Do not run the teardowns of what has been set up."
)
limit = click.option(
    "--limit", type=COUNT, metavar="N", help="Only the newest N. A table shows 50 by default."
)
slots = setting(
    "--slots",
    "slots",
    None,
    type=SLOTS,
    callback=lambda ctx, option, given: given or (MAX_SLOTS if _executor() == "celery" else 16),
    metavar="N",
    help="Tasks at once. Default: 16, or with Celery all that the workers take.",
)
log_format = setting(
    "--log-format",
    "log_format",
    "text",
    type=click.Choice(["text", "json"], case_sensitive=False),
    help="Of this process's own log.",
)
base_url = setting(
    "--base-url",
    "base_url",
    None,
    callback=_base_url,
    metavar="URL",
    help="Where people reach the pages, for sign-in and the links that tasks make.",
)
local = click.option(
    "--local", is_flag=True, help="Execute here even if the last scheduler ran on another host."
)
folder = click.argument(
    "folder", type=Folder(), envvar=_env_name("folder"), default=_from_file("folder", "dags")
)
