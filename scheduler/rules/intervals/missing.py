"""Finds the past ticks and periods of a DAG that have no run."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from dag_parser.spec.dag import DagSettings
from scheduler.rules.datasets.lineage import scheduled_on
from scheduler.rules.intervals import periods
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.intervals.periods import Coverage
from scheduler.rules.intervals.records import Records
from scheduler.rules.reachability import reachable
from scheduler.rules.schedules.schedule import BY_DATASETS, SCHEDULE, Schedule, Tick
from scheduler.rules.spans import END, Span, merged, overlap, within, without


class Grain(NamedTuple):
    """The ticks that divide a DAG's data into intervals, and the `clock` of their runs."""

    schedule: Schedule
    clock: str


def own_grain(head: DagSettings, schedule: Schedule | None) -> Grain | None:
    """Return the ticks of a DAG's own clock, or its periods."""
    if schedule:
        return Grain(schedule, SCHEDULE)
    own = periods.schedule_of(head)
    return Grain(own, head.period) if own and head.period else None


def coarsest(schedules: list[Schedule], at: datetime) -> Schedule:
    """Return the first of the schedules whose last interval before an instant is longest."""
    return max(schedules, key=lambda each: [end - start for start, end in each.spans_by(at)])


def grain_of(
    graph: DataGraph, dag_id: str, own: Callable[[str], Grain | None], now: datetime
) -> Grain | None:
    """Return a DAG's own grain. One that events start borrows the coarsest of those above it."""
    if grain := own(dag_id):
        return grain

    def above(name: str) -> list[str]:
        uris = () if name not in graph.heads or own(name) else scheduled_on(graph.heads[name])
        return [writer for uri in uris for writer in graph.writers(uri)]

    found = [grain.schedule for name in reachable([dag_id], above) if (grain := own(name))]
    return Grain(coarsest(found, now), BY_DATASETS) if found else None


def missing_ticks(
    graph: DataGraph,
    records: Records,
    head: DagSettings,
    grain: Grain,
    window: Span,
    *,
    since: datetime,
    now: datetime,
) -> Iterator[Tick]:
    """Yield the past ticks that overlap the window, and whose spans neither ran nor were pruned.

    A DAG on datasets with no start date has ticks after `since`, and wherever it has input.
    """
    name, (schedule, clock) = head.dag_id, grain
    if (first := next(schedule.ticks_over(window), None)) is None:
        return
    last = schedule.timetable.next_after(window[1]) or window[1]
    around = min(first.spans[0][0], window[0]), last
    kept = (span for run in records.runs(name, around) for span in run.spans)
    covered = merged([*kept, *records.pruned_runs(name, around)])
    pruned = sorted(records.pruned_ticks(name, clock, around), reverse=True)
    inputs, before = Coverage(graph, records, around), None

    def is_expected(tick: Tick) -> bool:
        date, start, end = tick.dates.logical_date, head.start_date, head.end_date
        if clock == SCHEDULE or (start and date < start) or (end and date > end):
            return clock == SCHEDULE
        has_data = (overlap(tick.spans, inputs.of(uri)) for uri in scheduled_on(head))
        return bool(start) or tick.at > since or any(has_data)

    gaps = without([(window[0], min(window[1], now))], covered)
    if gaps and clock != SCHEDULE and not head.start_date and first.at <= since:
        # Periods go back for ever, so pass over those before the first that could be expected.
        fed = (data[0][0] for uri in scheduled_on(head) if (data := inputs.of(uri)))
        gaps = within(gaps, (_first_start(schedule, fed, since), END))
    for gap in gaps:
        for tick in schedule.ticks_over(gap):
            if tick.at > now:
                return
            while pruned and pruned[-1][1] < tick.at:
                pruned.pop()
            if tick != before and not (pruned and pruned[-1][0] <= tick.at) and is_expected(tick):
                yield (before := tick)


def _first_start(schedule: Schedule, inputs: Iterable[datetime], since: datetime) -> datetime:
    """Return the start of the first tick that comes after `since`, or ends after any input."""
    ticks = [next(schedule.ticks_over((at, END)), None) for at in inputs]
    if at := schedule.next_after(since):
        ticks.append(schedule.tick(at))
    return min((t.spans[0][0] if t.spans else t.at for t in ticks if t), default=END)
