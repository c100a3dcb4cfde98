"""The periods of a DAG that groups its datasets' events by hour, day, week or month."""

from collections.abc import Iterable
from datetime import UTC, datetime, time

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.datasets import DatasetConditionSpec
from dag_parser.spec.limits import FIRST_DAY
from dag_parser.spec.schedule import ClockSpec
from dag_parser.timetables.partitions import period_starts
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.intervals.records import Records
from scheduler.rules.schedules.schedule import MICROSECOND, RunDates, Schedule, manual_dates
from scheduler.rules.spans import Span, Spans, merged, within, without

_FIRST = datetime.combine(FIRST_DAY, time(), UTC)


def schedule_of(head: DagSettings) -> Schedule | None:
    """Return a schedule that ticks at the end of each of the DAG's periods, if it has periods."""
    if not (period := head.period):
        return None
    clock = ClockSpec(period_starts(period), date_by="interval_start")
    return Schedule(clock, head.timezone, _FIRST, head.start_date or _FIRST, head.end_date)


def widened(schedule: Schedule, span: Span) -> Span:
    """Return the span of all the periods that this one overlaps."""
    start = schedule.timetable.previous_before(span[0] + MICROSECOND)
    return start or span[0], schedule.timetable.next_after(span[1] - MICROSECOND) or span[1]


def requested_dates(
    head: DagSettings, clock: Schedule | None, logical_date: datetime | None, now: datetime
) -> RunDates:
    """Return the dates of a run that a person, a task, a trigger or demand has asked for.

    With periods, it covers the one with its logical date, or else the last whole one.
    """
    at = logical_date or now
    if not (schedule := schedule_of(head)):
        return manual_dates(clock, at)
    start, end = widened(schedule, (at, at + MICROSECOND))
    return schedule.tick(end if logical_date else start).dates._replace(logical_date=at)


def needed_coverage(head: DagSettings) -> DatasetConditionSpec | None:
    """Return what must be covered before a DAG's missing tick can run, if anything must."""
    return head.datasets.condition if head.datasets and not head.clock else None


class Coverage:
    """Which times each dataset has data for within a window, read on first use.

    A write covers its interval, and so does a producer's successful run, even if it wrote nothing.
    """

    def __init__(self, graph: DataGraph, records: Records, window: Span) -> None:
        self._graph, self._records, self._window = graph, records, window
        self._covered: dict[str, list[Span]] = {}

    def of(self, uri: str) -> Spans:
        """Return the times in the window that the dataset has data for, as a merged list."""
        if uri not in self._covered:
            covered = merged(self._records.written(uri, self._window))
            for name in self._graph.writers(uri):
                # Through an alias, a run covers only the datasets that it chooses.
                is_declared = uri in self._graph.heads[name].outlets
                if is_declared and (gaps := without([self._window], covered)):
                    runs = self._records.runs(name, (gaps[0][0], gaps[-1][1]))
                    own = (span for run in runs if run.has_succeeded for span in run.spans)
                    covered = merged([*covered, *own])
            self._covered[uri] = within(covered, self._window)
        return self._covered[uri]

    def expect(self, uris: Iterable[str], spans: Spans) -> None:
        """Count these spans as covered too, since a plan is going to write them."""
        for uri in uris:
            self._covered[uri] = merged([*self.of(uri), *spans])

    def gaps(self, condition: DatasetConditionSpec, spans: Spans) -> dict[str, list[Span]]:
        """Return, by dataset, what the condition still needs of these spans. Empty if it is met."""
        gaps = {uri: without(spans, self.of(uri)) for uri in condition.uris()}
        whole = {uri for uri, own in gaps.items() if not own}
        return {uri: gaps[uri] for uri in condition.missing(whole)}
