"""Deadlines, which report a DAG that is late even if it has made no run."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import time
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.schedules.timetables import ticks_of
from dag_parser.spec.dag import DeadlineSpec
from dag_parser.spec.errors import DefinitionError
from dag_parser.timetables import format_duration

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG

Notify = Callable[..., Any] | Sequence[Callable[..., Any]] | None
_FORM = "a time of day from '00:00' to '23:59', or a cron"


class Deadline:
    """The base class of what `DAG(deadlines=[...])` takes."""

    def __init__(self, spec: DeadlineSpec, notify: Notify) -> None:
        self.spec = spec
        self._notify = list(notify) if isinstance(notify, Sequence) else [notify] if notify else []
        if not all(map(callable, self._notify)):
            raise checks.wrong("notify", notify, "a function, a notifier or a list of them")

    def callbacks(self, dag: DAG) -> list[Callable[..., Any]]:
        """Return what to call at a miss: `notify`, or else the DAG's `on_sla_miss_callback`."""
        from dag_parser.sdk.callbacks.lookup import callbacks_for

        return self._notify or callbacks_for(dag, "sla_miss")


class SucceededBy(Deadline):
    """A deadline by which the DAG must have succeeded: `deadlines=[SucceededBy("07:00")]`.

    Args:
        at: A time of day or a cron, in the DAG's zone.
        notify: Functions or notifiers to call at a miss, in place of `on_sla_miss_callback`.
    """

    def __init__(self, at: str | time, *, notify: Notify = None) -> None:
        if isinstance(at, time) and (at.tzinfo or at.second or at.microsecond):
            raise checks.wrong("at", at, "hours and minutes alone: the zone is the DAG's")
        text = f"{at:%H:%M}" if isinstance(at, time) else checks.text("at", at).strip()
        daily = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", text)
        if not daily and text[:1].isdigit() and len(text.split()) < 5:
            raise checks.wrong("at", at, _FORM)
        ticks = ticks_of(f"{int(daily[2])} {int(daily[1])} * * *" if daily else text)
        if ticks.kind != "cron":
            raise checks.wrong("at", at, _FORM)
        super().__init__(DeadlineSpec(f"succeeded by {text}", ticks), notify)


class NeverOlderThan(Deadline):
    """A deadline on the age of the DAG's latest success: `deadlines=[NeverOlderThan("2h")]`.

    Args:
        limit: The oldest that the freshness of its latest successful run may be.
        notify: Functions or notifiers to call at a miss, in place of `on_sla_miss_callback`.
    """

    def __init__(self, limit: Duration, *, notify: Notify = None) -> None:
        if (age := checks.duration("limit", limit)).total_seconds() < 1:
            raise checks.wrong("limit", limit, "a second or more")
        name = f"never older than {format_duration(age)}"
        super().__init__(DeadlineSpec(name, max_age=age.total_seconds()), notify)


def deadline_list(name: str, given: object) -> list[Deadline]:
    """Check the `deadlines` argument, and return it as a list."""
    listed: list[Any] = list(given if isinstance(given, Iterable) else filter(None, [given]))
    if not all(isinstance(each, Deadline) for each in listed):
        raise checks.wrong(name, given, "a list of SucceededBy(...) and NeverOlderThan(...)")
    if len({each.spec.name for each in listed}) < len(listed):
        raise DefinitionError("A deadline is listed twice. Give it once, with notify=[...].")
    return listed


def deadline_specs(dag: DAG) -> tuple[DeadlineSpec, ...]:
    """Return the specs of a finished DAG's deadlines."""
    listed = deadline_list("deadlines", dag.deadlines)
    return tuple(replace(each.spec, notifies=bool(each.callbacks(dag))) for each in listed)
