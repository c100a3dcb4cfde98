"""Listing the data intervals of a DAG, with their states."""

from collections.abc import Collection
from datetime import datetime, tzinfo
from typing import Annotated, NamedTuple

from dag_parser.spec.errors import Argument
from dag_parser.spec.limits import MAX_RANGE_DAYS
from dag_parser.timetables import zone_named
from scheduler.actions import user_input
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Masked, Result
from scheduler.errors import UserError
from scheduler.explain import StoredState
from scheduler.explain.intervals import Intervals
from scheduler.rules.intervals import repair_plan
from scheduler.rules.intervals.records import RunRecord
from scheduler.rules.intervals.staleness import IntervalState
from scheduler.rules.schedules.schedule import MICROSECOND
from scheduler.rules.spans import Span, hull
from scheduler.store.ingest.dags import StoredDag

MAX_MISSING = 10_000  # that one listing shows

_FROM, _TO, _SINCE = Argument("--from"), Argument("--to"), Argument("--since")


class IntervalDates(Result):
    """Which data interval of which DAG. If it has several spans, the bounds contain them all."""

    dag_id: str
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime


class Interval(IntervalDates):
    """A data interval, with its state."""

    state: IntervalState
    run_id: Annotated[str | None, Doc("Of the run that decides its state. Null if it is missing.")]
    why_stale: Masked[str | None]


class TypedRange(NamedTuple):
    """A range of time as a person gave it: a start or an age, and perhaps an end."""

    first: str | None = None
    last: str | None = None
    since: str | None = None

    def parse(self, zone: tzinfo, now: datetime) -> Span:
        """Return the range, which by default ends now. A date as its end means all that day."""
        end = now if self.last is None else _exclusive_end(self.last, zone)
        if (self.first is None) == (self.since is None):
            raise UserError("Give either ", _FROM, " or ", _SINCE, ".")
        if self.first is None:
            start = user_input.since(self.since or "", zone, now)
        else:
            start = user_input.instant(self.first, _FROM, zone)
        if start >= end:
            begins = (_SINCE, f" ({self.since})") if self.since else (_FROM, f" ({self.first})")
            ends = ("the present",) if self.last is None else (_TO, f" ({self.last})")
            raise UserError("The range is empty: ", *begins, " is not before ", *ends, ".")
        if (end - start).days > MAX_RANGE_DAYS:
            raise UserError(
                f"The range is too long: the limit is {MAX_RANGE_DAYS:,} days. Narrow it."
            )
        return start, end


def _exclusive_end(text: str, zone: tzinfo) -> datetime:
    exact = user_input.instant(text, _TO, zone)
    end_of_day = user_input.instant(text, _TO, zone, end_of_day=True)
    return exact if exact == end_of_day else end_of_day + MICROSECOND


def run_id_of(interval: repair_plan.Interval) -> str | None:
    """Return the id of the interval's run, or None if it is missing."""
    return interval.source.run_id if isinstance(interval.source, RunRecord) else None


def dates_of(interval: repair_plan.Interval) -> IntervalDates:
    """Describe which interval this is."""
    start, end = hull(interval.spans)
    return {
        "dag_id": interval.dag_id,
        "logical_date": interval.logical_date,
        "data_interval_start": start,
        "data_interval_end": end,
    }


def of_dag(
    installation: Installation, dag: StoredDag, typed: TypedRange, states: Collection[str] = ()
) -> list[Interval]:
    """Return the DAG's intervals in a range, or those of its newest runs, oldest first.

    No `states` means any state.
    """
    name, now = dag.head.dag_id, installation.clock.now()
    with installation.database.read() as conn:
        intervals = Intervals(StoredState(conn, now))
        is_given = any(part is not None for part in typed)
        window = (
            typed.parse(zone_named(dag.head.timezone), now) if is_given else intervals.recent(name)
        )
        found = intervals.between(name, window, MAX_MISSING + 1)
        if sum(each.state == IntervalState.MISSING for each in found) > MAX_MISSING:
            raise UserError(
                f"More than {MAX_MISSING:,} intervals are missing. Give a narrower ",
                _FROM,
                " and ",
                _TO,
                ".",
            )
        return [
            {
                **dates_of(each),
                "state": each.state,
                "run_id": run_id_of(each),
                "why_stale": intervals.why_stale(each),
            }
            for each in found
            if not states or each.state in states
        ]
