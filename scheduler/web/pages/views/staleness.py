"""Finds the stale runs among those that a page shows, and says why they are stale."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from scheduler.actions.intervals import run_id_of
from scheduler.actions.operations.metrics import WINDOW
from scheduler.explain.intervals import Intervals
from scheduler.rules.intervals.repair_plan import Interval
from scheduler.rules.intervals.staleness import IntervalState
from scheduler.rules.schedules.schedule import MICROSECOND
from scheduler.rules.spans import BEGINNING, END, Span, hull
from scheduler.rules.states import RunState
from scheduler.store.runs.dag_runs import RunRow


class ShownInterval(NamedTuple):
    """A data interval, as a page names it."""

    state: str
    span: Span
    run_id: str | None
    why: str | None  # the cause, if it is stale

    @classmethod
    def of(cls, intervals: Intervals, interval: Interval) -> "ShownInterval":
        """Describe an interval that `intervals` has examined."""
        why = intervals.why_stale(interval)
        return cls(interval.state, hull(interval.spans), run_id_of(interval), why)


class Stale(NamedTuple):
    """Some stale intervals of a DAG."""

    total: int
    span: Span  # of them all
    newest: ShownInterval


def stale_in(intervals: Intervals, windows: Mapping[str, Span]) -> list[Interval]:
    """Return the stale intervals in these windows of DAGs."""
    possible = _can_be_stale(intervals, windows)
    found = intervals.unfresh({name: windows[name] for name in possible}) if possible else []
    return [each for each in found if each.state == IntervalState.STALE]


def _can_be_stale(intervals: Intervals, dag_ids: Collection[str]) -> list[str]:
    assessment = intervals.assessment
    assessment.records.task_specs(dag_ids)  # in one read
    return [n for n in dag_ids if assessment.graph.reads(n) or assessment.is_sequential(n)]


def of_dag(intervals: Intervals, dag_id: str) -> Stale | None:
    """Sum up the stale intervals among the DAG's newest runs, which are those that `why` takes."""
    return summary(intervals, stale_in(intervals, {dag_id: intervals.recent(dag_id)}))


def summary(intervals: Intervals, examined: Iterable[Interval]) -> Stale | None:
    """Sum up the stale ones among some intervals of a DAG, or return None if none is stale."""
    if not (found := [each for each in examined if each.state == IntervalState.STALE]):
        return None
    span, newest = hull(s for i in found for s in i.spans), max(found, key=lambda i: i.spans[-1][1])
    return Stale(len(found), span, ShownInterval.of(intervals, newest))


def recent_run_ids(
    intervals: Intervals, dag_ids: Collection[str], runs: int, now: datetime
) -> dict[str, set[object]]:
    """Return, by DAG, the ids of the stale runs among its newest `runs` and in `WINDOW`."""
    windows = {
        # An interval with no length covers the time before its start.
        name: (
            max(BEGINNING, min(intervals.recent(name, runs)[0] - MICROSECOND, now - WINDOW)),
            END,
        )
        for name in _can_be_stale(intervals, dag_ids)
    }
    found: dict[str, set[object]] = {name: set() for name in dag_ids}
    for each in stale_in(intervals, windows):
        found[each.dag_id].add(each.key)
    return found


def of_runs(intervals: Intervals, runs: Iterable[RunRow]) -> dict[int, ShownInterval]:
    """Return, by id, the intervals of those runs that succeeded and are stale."""
    succeeded = [run for run in runs if run.state == RunState.SUCCESS]
    possible = _can_be_stale(intervals, {run.dag_id for run in succeeded})
    found = intervals.of_runs(run for run in succeeded if run.dag_id in possible)
    stale = {id_: each for id_, each in found.items() if each.state == IntervalState.STALE}
    return {id_: ShownInterval.of(intervals, each) for id_, each in stale.items()}
