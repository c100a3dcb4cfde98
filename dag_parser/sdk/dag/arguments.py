"""The arguments that a DAG takes, and the check on each."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta, tzinfo
from typing import Any

from dag_parser.sdk.deadlines import Deadline, deadline_list
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.collector import warn
from dag_parser.sdk.definition.keywords import refuse
from dag_parser.sdk.params import ParamsDict
from dag_parser.sdk.schedules.calendars import ClockArguments
from dag_parser.sdk.schedules.partitions import Partition, partition_list
from dag_parser.sdk.schedules.timing import Instant, Schedule, Timetable
from dag_parser.sdk.triggers import Tide, Trigger, Wave, Window, trigger_list
from dag_parser.spec.access import principal_name
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.schedule import Catchup, DateBy

Callbacks = Callable[..., Any] | Sequence[Callable[..., Any]]
Folder = str | os.PathLike[str]


class DagArguments(ClockArguments, total=False):
    """The keyword arguments of `DAG`, `@dag` and `@asset`. See docs/reference/authoring.md."""

    tags: Iterable[str] | None
    previous_ids: str | Iterable[str] | None
    schedule: Schedule | None
    schedule_interval: Schedule | None
    timetable: Timetable | None
    timetables: str | Iterable[str] | None
    start_date: Instant | None
    end_date: Instant | None
    timezone: str | tzinfo | None
    catchup: bool | Catchup
    date_by: DateBy
    triggers: Trigger | Iterable[Trigger] | None
    deadlines: Deadline | Sequence[Deadline] | None
    runs_as: str | None
    secrets: Iterable[str] | None
    writeback: bool
    acknowledged: bool
    requires_grant: str | None
    demand: Tide | Wave | None
    windows: Window | Sequence[Window]
    min_pull_interval: timedelta | float | str
    partitions: Partition | Sequence[Partition] | None
    repair_within: timedelta | float | str | None

    max_active_runs: int | None
    max_active_tasks: int | None
    concurrency: int | None
    max_consecutive_failed_dag_runs: int
    fail_fast: bool
    fail_stop: bool
    dagrun_timeout: timedelta | float | str | None
    dagrun_timeout_seconds: timedelta | float | str | None
    expected_duration_seconds: timedelta | float | str | None
    is_paused_upon_creation: bool | None
    auto_register: bool
    rerun_with_latest_version: bool | None

    default_args: Mapping[str, Any] | None
    params: Mapping[str, Any] | None
    on_success_callback: Callbacks | None
    on_failure_callback: Callbacks | None
    on_sla_miss_callback: Callbacks | None
    sla_miss_callback: Callbacks | None

    user_defined_macros: Mapping[str, Any] | None
    user_defined_filters: Mapping[str, Callable[..., Any]] | None
    render_template_as_native_obj: bool
    template_searchpath: Folder | Iterable[Folder] | None
    template_undefined: type | str | None
    jinja_environment_kwargs: Mapping[str, Any] | None

    # For people to read
    access_control: Mapping[str, Any] | None
    dag_display_name: str | None
    doc_md: str | None
    owner_links: Mapping[str, str] | None
    default_view: str | None
    orientation: str | None
    full_filepath: str | None


DAG_KEYWORDS = ("dag_id", "description", *DagArguments.__annotations__)
DAG_ALIASES = {
    "schedule_interval": "schedule",
    "concurrency": "max_active_tasks",
    "fail_stop": "fail_fast",
    "dagrun_timeout_seconds": "dagrun_timeout",
}
_UNDEFINED = {
    "strict": "StrictUndefined",
    "lenient": "Undefined",
    "debug": "DebugUndefined",
    "chainable": "ChainableUndefined",
}
_JINJA_OPTIONS = (
    *(
        f"{part}_{end}_string"
        for part in ("block", "variable", "comment")
        for end in ("start", "end")
    ),
    "line_statement_prefix",
    "line_comment_prefix",
    "trim_blocks",
    "lstrip_blocks",
    "newline_sequence",
    "keep_trailing_newline",
    "extensions",
    "optimized",
    "undefined",
    "finalize",
    "autoescape",
    "loader",
    "cache_size",
    "auto_reload",
)


def resolve_dag_aliases(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments under their main names. Raise if two names of one argument disagree."""
    given = dict(arguments)
    for other, name in DAG_ALIASES.items():
        if other in given and (value := given.pop(other)) != given.get(name, ...):
            if given.get(name) is None:
                given[name] = value
            elif value is not None:
                raise DefinitionError(f"{name} and {other} are one argument. Keep one.")
    return given


def _folders(name: str, value: object) -> list[str]:
    listed = checks.one_or_many(name, value, str | os.PathLike, "a folder, or a list of folders")
    return [checks.text(name, os.fspath(f) if isinstance(f, os.PathLike) else f) for f in listed]


def _undefined(name: str, value: object) -> type | str:
    """Accept one of Jinja's `Undefined` classes, or its name, which needs no import."""
    if isinstance(value, type) and hasattr(value, "_fail_with_undefined_error"):
        return value
    if isinstance(value, str) and value in _UNDEFINED.values():
        return value
    return _UNDEFINED[checks.choice(name, value or "strict", tuple(_UNDEFINED))]


def _jinja_options(name: str, value: object) -> dict[str, Any]:
    options = checks.named_values(name, value)
    for option in options:
        checks.choice(f"Each key of {name}", option, _JINJA_OPTIONS)
    return options


def _reruns_latest(name: str, value: object) -> object:
    refuse(f"{name}=False", value is False, "Remove it, and clear runs with --same-code.")
    return value


def _roles(name: str, value: object) -> object:
    if value:
        warn(f"{name} has no effect: there are no roles, and a key's level holds for every DAG.")
    return value


# The check and the default of each argument outside `TimingArguments`. A dialect's default wins.
SETTINGS: dict[str, tuple[checks.Check[Any], object]] = {
    "description": (checks.optional(checks.text), None),
    "tags": (lambda name, value: list(checks.names(name, value)), None),
    "previous_ids": (lambda name, value: list(checks.names(name, value)), None),
    "partitions": (partition_list, None),
    "repair_within": (checks.optional(checks.duration), None),
    "triggers": (trigger_list, None),
    "timetables": (checks.names, None),
    "deadlines": (deadline_list, None),
    "runs_as": (checks.optional(principal_name), None),
    "secrets": (lambda name, value: list(checks.names(name, value)), None),
    "writeback": (checks.flag, False),
    "acknowledged": (checks.flag, False),
    "requires_grant": (
        checks.optional(lambda name, value: checks.identifier(name, value).strip()),
        None,
    ),
    "demand": (checks.anything, None),
    "windows": (checks.anything, ()),
    "min_pull_interval": (checks.anything, 1),
    "max_active_runs": (
        lambda name, value: checks.positive_count(name, 16 if value is None else value),
        None,
    ),
    "max_active_tasks": (checks.optional(checks.positive_count), None),
    "max_consecutive_failed_dag_runs": (checks.count, 0),
    "fail_fast": (lambda name, value: checks.flag(name, value or False), False),
    "dagrun_timeout": (checks.time_limit, None),
    "expected_duration_seconds": (checks.time_limit, None),
    "is_paused_upon_creation": (checks.optional(checks.flag), None),
    "auto_register": (checks.flag, True),
    "rerun_with_latest_version": (_reruns_latest, None),
    "default_args": (checks.named_values, None),
    "params": (lambda name, value: ParamsDict(value), None),
    "on_success_callback": (checks.anything, None),
    "on_failure_callback": (checks.anything, None),
    "on_sla_miss_callback": (checks.anything, None),
    "sla_miss_callback": (checks.anything, None),
    "user_defined_macros": (checks.named_values, None),
    "user_defined_filters": (checks.named_values, None),
    "render_template_as_native_obj": (checks.flag, False),
    "template_searchpath": (_folders, None),
    "template_undefined": (_undefined, None),
    "jinja_environment_kwargs": (_jinja_options, None),
    "access_control": (_roles, None),
    "dag_display_name": (checks.anything, None),
    "doc_md": (checks.anything, None),
    "owner_links": (checks.named_values, None),
    "default_view": (checks.anything, None),
    "orientation": (checks.anything, None),
    "full_filepath": (checks.anything, None),
}
