"""The triggers that `DAG(triggers=[...])` takes. Each checks its arguments and builds a spec.

`dag_parser.dynamic.triggers` exports `__all__`, which also offers deadlines, demand and timetables.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta, tzinfo
from typing import Any, Literal, TypedDict, Unpack, get_args

from dag_parser.sdk.datasets import Dataset, datasets_in, uris_of
from dag_parser.sdk.datasets import dataset_list as as_datasets
from dag_parser.sdk.deadlines import NeverOlderThan, SucceededBy
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.schedules.calendars import (
    BusinessDayOfMonth,
    CalendarTimetable,
    ClockArguments,
    ClockOptions,
    OnDates,
)
from dag_parser.sdk.schedules.custom_timetables import (
    CustomTimetable,
    DagRunInfo,
    DataInterval,
    TimeRestriction,
    Timetable,
    as_custom_timetable,
    register_timetable,
    timetable_named,
)
from dag_parser.sdk.schedules.demand import Tide, Wave, Window
from dag_parser.sdk.schedules.timetables import zone_name
from dag_parser.sdk.schedules.timing import timetable_of
from dag_parser.spec import triggers as specs
from dag_parser.spec.access import principal_name
from dag_parser.spec.datasets import Expression
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.spec.json_values import to_json
from dag_parser.spec.limits import MAX_CONF_BYTES, MAX_TRIGGERS_PER_DAG
from dag_parser.spec.schedule import Catchup, ClockSpec
from dag_parser.spec.trigger_base import Overlap, TriggerSpec
from dag_parser.spec.triggers import AnyTrigger, FileChange
from dag_parser.timetables import canonical_zone

__all__ = [
    "BusinessDayOfMonth",
    "Change",
    "Condition",
    "Cron",
    "DagRunInfo",
    "DataInterval",
    "FileWatch",
    "GitChange",
    "NeverOlderThan",
    "OnDag",
    "OnDates",
    "SucceededBy",
    "Threshold",
    "Tide",
    "TimeRestriction",
    "Timetable",
    "Wave",
    "Webhook",
    "Window",
    "register_timetable",
]

_MOST_WAITING = 100_000
_DAY = 86_400
_CHANGES: tuple[FileChange, ...] = get_args(FileChange)


class TriggerArguments(TypedDict, total=False):
    """The arguments that every trigger takes.

    `overlap` says what a firing does while the DAG is running, and `max_waiting` how many of the
    trigger's runs may wait. `inputs` is the conf of its runs, and `runs_as` their principal.
    `acknowledged` lets it deliver a writeback unattended. `label` is a name for people.
    """

    overlap: Overlap
    max_waiting: int
    enabled: bool
    label: str | None
    inputs: Mapping[str, Any] | None
    runs_as: str | None
    acknowledged: bool


class CronArguments(TriggerArguments, ClockArguments, total=False):
    """The further arguments of `Cron`: those of every trigger, and those of every clock."""


class Trigger:
    """The base of the triggers. A subclass annotates `spec` with its own kind's class."""

    spec: AnyTrigger
    awaited: Sequence[Dataset] = ()  # as the author gave them, with their watchers

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.spec.subject}>"

    def _common(self, given: TriggerArguments, overlap: Overlap) -> dict[str, Any]:
        known = [*TriggerArguments.__annotations__, *type(self).__init__.__annotations__]
        known += ClockOptions._fields if isinstance(self, Cron) else ()
        for name in given.keys() - TriggerArguments.__annotations__.keys():
            raise DefinitionError(
                f"{type(self).__name__} has no argument {name!r}.{did_you_mean(name, known)}"
            )
        inputs = checks.named_values("inputs", given.get("inputs"))
        return {
            "overlap": checks.choice("overlap", given.get("overlap", overlap), get_args(Overlap)),
            "max_waiting": _count("max_waiting", given.get("max_waiting", 10_000), _MOST_WAITING),
            "enabled": checks.flag("enabled", given.get("enabled", True)),
            "label": checks.optional(checks.identifier)("label", given.get("label")),
            "runs_as": checks.optional(principal_name)("runs_as", given.get("runs_as")),
            "acknowledged": checks.flag("acknowledged", given.get("acknowledged", False)),
            "inputs": to_json(dict(sorted(inputs.items())), "inputs", MAX_CONF_BYTES),
        }


class Cron(Trigger):
    """Fires on a clock of its own: `Cron("0 9 * * MON", timezone="Europe/Paris")`.

    `expression` is anything that `schedule=` takes, or else `timetable` names a timetable.
    `catchup` says which missed ticks run: "off", "once" or "all", up to `max_catchup_runs`. It also
    takes `calendar`, `exclude_dates`, `jitter` and `wait_for`, as a DAG does.
    """

    spec: specs.CronSpec

    def __init__(
        self,
        expression: str
        | Sequence[str | date]
        | timedelta
        | CalendarTimetable
        | Timetable
        | CustomTimetable
        | None = None,
        *,
        timetable: str | CalendarTimetable | Timetable | None = None,
        timezone: str | tzinfo | None = None,
        catchup: bool | Catchup = "off",
        max_catchup_runs: int = 100,
        **common: Unpack[CronArguments],
    ) -> None:
        if (expression is None) == (timetable is None):
            raise DefinitionError("A Cron needs either an expression or timetable=.")
        ticks = (
            timetable_named(timetable) if isinstance(timetable, str) else timetable or expression
        )
        self.own = as_custom_timetable(ticks)
        rest: Any = dict(common)
        options = ClockOptions(*(rest.pop(name, None) for name in ClockOptions._fields))
        self.awaited = tuple(datasets_in([options.wait_for]))
        spellings: dict[Any, Any] = {True: "all", False: "off", "none": "off", "one": "once"}
        chosen = checks.choice("catchup", catchup, (*get_args(Catchup), *spellings))
        described = self.own.reference() if self.own else timetable_of(ticks)
        self.spec = specs.CronSpec(
            clock=options.applied_to(ClockSpec(described, spellings.get(chosen, chosen))),
            timezone=None if timezone is None else canonical_zone(zone_name(timezone)),
            max_catchup_runs=_count("max_catchup_runs", max_catchup_runs, 10_000),
            **self._common(rest, "skip"),
        )


class FileWatch(Trigger):
    """Fires when a file, or the files in a folder, change: `FileWatch("inbox", "*.csv")`.

    A relative `path` starts from the DAG file's folder. `glob` (or `pattern`) and `ignore` choose
    files as in .gitignore, and `events` the kinds of change. It fires once changes have paused for
    `debounce`, or have gone on for `max_wait`. `include_content` puts each file's text in its
    event. `poll_interval` matters only where the system reports no changes.
    """

    spec: specs.FileWatchSpec

    def __init__(
        self,
        path: str | os.PathLike[str],
        glob: str | None = None,
        *,
        pattern: str | None = None,
        recursive: bool = True,
        ignore: str | Iterable[str] = (),
        events: FileChange | Iterable[FileChange] = _CHANGES,
        debounce: Duration = 1,
        max_wait: Duration | None = None,
        include_content: bool = False,
        poll_interval: Duration = 60,
        **common: Unpack[TriggerArguments],
    ) -> None:
        if glob and pattern:
            raise DefinitionError("glob and pattern are one argument. Keep one.")
        quiet = _seconds("debounce", debounce, 0.1, 3_600)
        kinds = {checks.choice("events", e, _CHANGES) for e in _list("events", events)}
        if not kinds:
            raise checks.wrong("events", events, "at least one kind of change")
        longest = specs.default_max_wait(quiet) if max_wait is None else max_wait
        self.spec = specs.FileWatchSpec(
            path=_path("path", path),
            glob=checks.one_line("glob", glob or pattern or "*").strip(),
            recursive=checks.flag("recursive", recursive),
            ignore=tuple(sorted(_path("ignore", name) for name in _list("ignore", ignore))),
            events=tuple(sorted(kinds)),
            debounce=quiet,
            max_wait=_seconds("max_wait", longest, quiet, _DAY),
            include_content=checks.flag("include_content", include_content),
            poll_interval=_poll_interval(poll_interval),
            **self._common(common, "queue"),
        )


class Webhook(Trigger):
    """Fires on an HTTP call, up to `rate_limit` a minute: `Webhook(secret_env="HOOK_SECRET")`.

    A call must be signed with the value of the scheduler's variable `secret_env`, for which
    `secret="${env:NAME}"` is another spelling. Without that, a call must present a token.
    """

    spec: specs.WebhookSpec

    def __init__(
        self,
        *,
        secret_env: str | None = None,
        secret: str | None = None,
        rate_limit: int = 10_000,
        **common: Unpack[TriggerArguments],
    ) -> None:
        if secret is not None:
            named = re.fullmatch(r"\$\{env:(\w+)\}", str(secret).strip())
            if not named or secret_env:  # and the error must not repeat a real secret
                raise DefinitionError(
                    "A webhook's secret stays out of the DAG file and the database. Put it in the "
                    "scheduler's environment, and pass only its name: secret_env='WEBHOOK_SECRET'."
                )
            secret_env = named[1]
        if secret_env is not None and not re.fullmatch(r"[A-Za-z_]\w*", str(secret_env).strip()):
            raise DefinitionError("secret_env must be the name of an environment variable.")
        self.spec = specs.WebhookSpec(
            secret_env=secret_env and secret_env.strip(),
            rate_limit=_count("rate_limit", rate_limit, 1_000_000),
            **self._common(common, "wait"),
        )


class OnDag(Trigger):
    """Fires when a run of the DAG `dag_id` ends: `OnDag("extract", status="failed")`.

    `status` says how it must have ended. `pass_outputs` puts what its tasks returned in the event.
    The runs of backfills count only with `backfills`.
    """

    spec: specs.OnDagSpec

    def __init__(
        self,
        dag_id: str,
        *,
        status: Literal["completed", "success", "failed", "any"] = "completed",
        pass_outputs: bool = True,
        backfills: bool = False,
        **common: Unpack[TriggerArguments],
    ) -> None:
        ending: Any = checks.choice("status", status, ("completed", "success", "failed", "any"))
        self.spec = specs.OnDagSpec(
            upstream=checks.identifier("dag_id", dag_id).strip(),
            status="completed" if ending == "success" else ending,
            pass_outputs=checks.flag("pass_outputs", pass_outputs),
            backfills=checks.flag("backfills", backfills),
            **self._common(common, "wait"),
        )


class Condition(Trigger):
    """Fires when a test becomes true: `Condition("test -f /data/ready", poll_interval="5m")`.

    The test is a shell `command`, a `python_callable` or an `r_expr`, and may take up to `timeout`.
    With `every_true`, it fires on each poll at which the test is true.
    """

    spec: specs.ConditionSpec

    def __init__(
        self,
        command: str | Callable[[], object] | None = None,
        *,
        python_callable: Callable[[], object] | str | None = None,
        r_expr: str | None = None,
        poll_interval: Duration = 60,
        timeout: Duration = 60,
        every_true: bool = False,
        **common: Unpack[TriggerArguments],
    ) -> None:
        if [command, python_callable, r_expr].count(None) != 2:
            raise DefinitionError("A Condition needs one of command, python_callable and r_expr.")
        test = command or python_callable or r_expr
        self.function = test if callable(test) and r_expr is None else None
        if self.function:
            test = getattr(self.function, "__qualname__", type(self.function).__name__)
        elif python_callable and not re.fullmatch(r"[\w.]+:[\w.]+", str(test).strip()):
            raise checks.wrong("python_callable", test, "a function, or 'module:function'")
        if not (text := checks.text("The condition", test or "").strip()):
            raise DefinitionError("The condition is empty.")
        self.spec = specs.ConditionSpec(
            language="r" if r_expr else "python" if self.function or python_callable else "shell",
            test=text,
            poll_interval=_poll_interval(poll_interval),
            timeout=_seconds("timeout", timeout, 0.1, _DAY),
            every_true=checks.flag("every_true", every_true),
            **self._common(common, "skip"),
        )


class GitChange(Trigger):
    """Fires when `branch` of the local repository `repo` moves: `GitChange(".", "main")`.

    A relative `repo` starts from the DAG file's folder. It is checked every `poll_interval`.
    """

    spec: specs.GitSpec

    def __init__(
        self,
        repo: str | os.PathLike[str] = ".",
        branch: str = "main",
        *,
        poll_interval: Duration = 30,
        **common: Unpack[TriggerArguments],
    ) -> None:
        self.spec = specs.GitSpec(
            repo=_path("repo", repo),
            branch=checks.identifier("branch", branch).strip(),
            poll_interval=_poll_interval(poll_interval),
            **self._common(common, "queue"),
        )


class Change(Trigger):
    """Fires on an event of one of `datasets`, by default the DAG's inlets: `Change("s3://lake/a")`.

    Only events for which `predicate` holds count. With `debounce`, it gathers events until they
    have paused for that long.
    """

    spec: specs.ChangeSpec

    def __init__(
        self,
        datasets: Dataset | str | Iterable[Dataset | str] | None = None,
        *,
        debounce: Duration = 0,
        predicate: str | None = None,
        **common: Unpack[TriggerArguments],
    ) -> None:
        self.awaited = as_datasets("datasets", datasets)
        self.spec = specs.ChangeSpec(
            datasets=uris_of(self.awaited),
            predicate=None if predicate is None else _predicate(predicate),
            debounce=_seconds("debounce", debounce, 0, _DAY),
            **self._common(common, "queue"),
        )


class Threshold(Trigger):
    """Fires a writeback when `predicate` holds over the statistics of an event of `datasets`.

    On a producer, `fires` names the writeback, and `datasets` is by default the producer's outlets.
    `cooldown` is the least time between firings. `input_mappings` gives keys of the run's conf,
    each with an expression over the event.

    Example: `Threshold("artifact.row_count = 0", fires="alert", acknowledged=True)`
    """

    spec: specs.ThresholdSpec

    def __init__(
        self,
        predicate: str,
        *,
        fires: str | None = None,
        datasets: Dataset | str | Iterable[Dataset | str] | None = None,
        cooldown: Duration = 0,
        input_mappings: Mapping[str, str] | None = None,
        **common: Unpack[TriggerArguments],
    ) -> None:
        from dag_parser.sdk.trigger_expressions import mapping

        mapped = checks.named_values("input_mappings", input_mappings)
        self.awaited = as_datasets("datasets", datasets)
        self.spec = specs.ThresholdSpec(
            datasets=uris_of(self.awaited),
            predicate=_predicate(predicate),
            fires=fires and checks.identifier("fires", fires).strip(),
            cooldown=_seconds("cooldown", cooldown, 0, 366 * _DAY),
            input_mappings=tuple((name, mapping(name, mapped[name])) for name in sorted(mapped)),
            **self._common(common, "wait"),
        )


def _predicate(text: str) -> Expression:
    from dag_parser.sdk.trigger_expressions import predicate

    return predicate(text)


def class_of(spec: type[TriggerSpec]) -> type[Trigger]:
    """Return the class that builds a kind of spec: the one that annotates its `spec` with it."""
    return next(c for c in Trigger.__subclasses__() if c.__annotations__.get("spec") is spec)


def trigger_list(name: str, given: object) -> list[Trigger]:
    """Check a DAG's `triggers` argument, and return it as a list."""
    found: dict[str, Trigger] = {}
    for trigger in given if isinstance(given, Iterable) else filter(None, [given]):
        if isinstance(trigger, Tide | Wave | Window):
            raise DefinitionError("Give a Tide or a Wave as demand=, and a Window in windows=.")
        if not isinstance(trigger, Trigger):
            kinds = ", ".join(kind.__name__ for kind in Trigger.__subclasses__())
            raise checks.wrong(f"Each of {name}", trigger, f"one of {kinds}")
        if found.setdefault(trigger.spec.declared_id(""), trigger) is not trigger:
            raise DefinitionError(
                f"{trigger!r} is listed twice. Remove one, or tell them apart with label=."
            )
        if len(found) > MAX_TRIGGERS_PER_DAG:
            raise DefinitionError(f"A DAG may have {MAX_TRIGGERS_PER_DAG} triggers. Remove some.")
    return list(found.values())


def _list(name: str, value: object) -> list[Any]:
    if not isinstance(value, Iterable):
        raise checks.wrong(name, value, "a list")
    return [value] if isinstance(value, str) else list(value)


def _path(name: str, value: object) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    return checks.one_line(name, text).strip()


def _count(name: str, value: object, most: int) -> int:
    if (number := checks.count(name, value, least=1)) > most:
        raise checks.wrong(name, value, f"from 1 to {most:,}")
    return number


def _poll_interval(value: object) -> float:
    return _seconds("poll_interval", value, 0.1, 31 * _DAY)


def _seconds(name: str, value: object, least: float, most: float) -> float:
    if not least <= (seconds := checks.seconds(name, value)) <= most:
        raise checks.wrong(name, value, f"from {least:g} to {most:,} seconds")
    return seconds
