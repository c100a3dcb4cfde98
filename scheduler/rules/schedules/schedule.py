"""Works out which ticks a clock has, and the dates of each tick's run."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

from dag_parser import timetables
from dag_parser.spec.dag import DagSettings
from dag_parser.spec.schedule import ClockSpec
from dag_parser.timetables.business_days import covered_interval
from dag_parser.timetables.partitions import around, period_starts, shifted
from dag_parser.timetables.precomputed import unpack
from scheduler.rules.spans import Span, Spans, overlap

SCHEDULE = "schedule"  # the name of a DAG's own clock, in keys and in history
BY_DATASETS = "backfill"  # the clock of a run that borrows its producers' ticks
MICROSECOND = timedelta(microseconds=1)
_MONTHS = timedelta(days=62)  # how far a tick can be from a month that it `covers`


class RunDates(NamedTuple):
    """A run's logical date and data interval."""

    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime

    @property
    def spans(self) -> Spans:
        """The data interval as a list of spans, which is empty if it has no length."""
        return [self[1:]] if self.data_interval_start < self.data_interval_end else []


class Tick(NamedTuple):
    """An instant at which a clock asks for a run, with that run's dates."""

    at: datetime
    dates: RunDates
    previous: datetime | None = None  # the tick before it, if its data interval has no length

    @property
    def spans(self) -> Spans:
        """The time whose data its run reads and writes."""
        return [(self.previous, self.at)] if self.previous else self.dates.spans


class Schedule:
    """Those ticks of a clock whose logical dates lie from `start` through `end`."""

    def __init__(
        self,
        clock: ClockSpec,
        zone: str,
        anchor: datetime,
        start: datetime,
        end: datetime | None,
        dag_id: str = "",
    ) -> None:
        self.clock, self.zone, self.anchor = clock, zone, anchor
        self.timetable = timetables.build(clock.timetable, zone, anchor)
        self._dated_by_start = clock.date_by == "interval_start" and clock.timetable.kind != "once"
        self._dag_id = dag_id
        expansion = clock.timetable.expansion
        self.expanded = unpack(expansion) if expansion else None
        self.runs_out_at = expansion.runs_out_at if expansion else None
        self._first = self._tick_bound(start, is_start=True)
        self.closes = end and (self._tick_bound(end, is_start=False) or end)

    @classmethod
    def of(cls, head: DagSettings, first_ingested_at: datetime) -> "Schedule | None":
        """Return the schedule of a DAG's own clock, or None if it has no clock."""
        if head.clock is None:
            return None
        start = anchor_of(head, first_ingested_at)
        return cls(head.clock, head.timezone, start, start, head.end_date, head.dag_id)

    def _tick_bound(self, date: datetime, *, is_start: bool) -> datetime | None:
        """Turn a bound on logical dates into a bound on ticks."""
        if (own := self.expanded) and own.has_intervals:
            if is_start:
                return own.first_dated_from(date)
            # Ticks that are not stored yet may be dated earlier still.
            if self.runs_out_at and not own.first_dated_from(date + MICROSECOND):
                return max(date, self.runs_out_at)
            return own.last_dated_through(date)
        # As in Airflow, an interval of a set length may begin before the start date.
        if not self._dated_by_start or self.clock.interval_seconds is not None:
            return date
        opening = self.timetable.next_after(date - MICROSECOND) if is_start else date
        return opening and self.timetable.next_after(opening)

    def ticks_dated(self, first: datetime, last: datetime) -> tuple[datetime, datetime]:
        """Return the bounds of the ticks whose logical dates lie from `first` through `last`."""
        if self.clock.partitions:
            opening = self.timetable.next_after(first - MICROSECOND) or first
            return self._tick_for(opening), self._tick_for(around(self.timetable, last)[0])
        if self._dated_by_start and (seconds := self.clock.interval_seconds):
            return first + timedelta(seconds=seconds), last + timedelta(seconds=seconds)
        low, high = self._tick_bound(first, is_start=True), self._tick_bound(last, is_start=False)
        return (low, high or max(low, last)) if low else (last + MICROSECOND, last)

    def _tick_for(self, date: datetime) -> datetime:
        """Return the tick that runs for the partition with this date."""
        assert self.clock.partitions
        return shifted(self.timetable, date, -self.clock.partitions.offset)

    def date_of(self, tick: datetime) -> datetime:
        """Return the logical date of a tick's run, which need not be the tick's own time."""
        return self._dates(tick, None).logical_date

    def next_after(self, after: datetime | None) -> datetime | None:
        """Return the first tick later than `after`; with None, the first of all."""
        if self._first is None:
            return None
        floor = self._first - MICROSECOND
        tick = self.timetable.next_after(max(after, floor) if after else floor)
        return None if tick and self.closes and tick > self.closes else tick

    def latest(self, through: datetime) -> datetime | None:
        """Return the last tick that is not later than `through`."""
        tick = self.timetable.previous_before(min(through, self.closes or through) + MICROSECOND)
        return tick if tick and self._first and tick >= self._first else None

    def count(self, first: datetime, last: datetime) -> int:
        """Count the timetable's ticks from `first` through `last`, both included."""
        return self.timetable.count_between(first - MICROSECOND, last)

    def tick(self, at: datetime, carry: datetime | None = None) -> Tick:
        """Return a tick with its dates. After an edit, `carry` is where its interval begins."""
        dates = self._dates(at, carry)
        if dates.spans or dates.data_interval_end != at:
            return Tick(at, dates)
        return Tick(
            at, dates, carry if carry and carry < at else self.timetable.previous_before(at)
        )

    def _dates(self, at: datetime, carry: datetime | None) -> RunDates:
        if interval := self.expanded and self.expanded.interval(at):
            return RunDates(interval[0], *interval)
        if own := self.clock.partitions:
            date, bounds = shifted(self.timetable, at, own.offset), self.timetable
            if own.period:
                bounds = timetables.build(period_starts(own.period), self.zone, date)
            return RunDates(date, *around(bounds, date))
        if covers := self.clock.timetable.covers:
            return RunDates(at, *covered_interval(covers, at, timetables.zone_named(self.zone)))
        if self.clock.interval_seconds is not None:
            start = at - timedelta(seconds=self.clock.interval_seconds)
        elif carry and carry < at:
            start = carry
        else:
            start = self.timetable.previous_before(at) or at
        return RunDates(start if self._dated_by_start else at, start, at)

    def ticks_over(self, span: Span) -> Iterator[Tick]:
        """Yield the ticks whose spans overlap this one, in order."""
        after = span[0] - _MONTHS if self.clock.timetable.covers else span[0]
        if self.clock.partitions:
            after = self._tick_for(around(self.timetable, after)[0]) - MICROSECOND
        at = self.next_after(after)
        while at:
            tick = self.tick(at)
            if (tick.spans[0][0] if tick.spans else at) >= span[1]:
                return
            if overlap(tick.spans, [span]):
                yield tick
            at = self.next_after(at)

    def spans_by(self, at: datetime) -> Spans:
        """Return the spans of the last tick at or before `at`, even one outside the DAG's dates."""
        last = self.timetable.previous_before(at + MICROSECOND)
        return self.tick(last).spans if last else []

    def starts_at(self, tick: datetime) -> datetime:
        """Return the tick plus its jitter, which stops short of the next, so runs keep order."""
        if not self.clock.jitter:
            return tick
        longest = timedelta(seconds=self.clock.jitter)
        longest = min(longest, (self.timetable.next_after(tick) or tick + longest) - tick)
        digest = sha256(f"{self._dag_id} {tick.isoformat()}".encode()).digest()
        return tick + longest * int.from_bytes(digest[:2]) // 2**16

    def decided_by(self, tick: datetime) -> datetime:
        """Return when a tick stops waiting for data: at the next tick, too, unless all run."""
        if self.clock.wait is None:
            return self.starts_at(tick)
        until = self.starts_at(tick) + timedelta(seconds=self.clock.wait.timeout)
        following = self.next_after(tick) if self.clock.catchup != "all" else None
        return min(until, self.starts_at(following)) if following else until

    def started_through(self, now: datetime) -> datetime:
        """Return the instant through which all ticks have waited out their jitter."""
        return self._through(now, now, self.starts_at) if self.clock.jitter else now

    def decided_through(self, now: datetime) -> datetime:
        """Return the instant through which all ticks have ended their jitter and data waits."""
        if (wait := self.clock.wait) is None:
            return self.started_through(now)
        bound = now - timedelta(seconds=wait.timeout) if self.clock.catchup == "all" else now
        return self._through(bound, now, self.decided_by)

    def _through(
        self, bound: datetime, now: datetime, moment: Callable[[datetime], datetime]
    ) -> datetime:
        while (tick := self.latest(bound)) and moment(tick) > now:
            bound = tick - MICROSECOND
        return bound

    def upcoming(self, after: datetime, count: int, carry: datetime | None = None) -> list[Tick]:
        """Return up to `count` ticks later than `after`. `carry` is for the first: see `tick`."""
        ticks: list[Tick] = []
        while len(ticks) < count and (at := self.next_after(after)):
            ticks.append(self.tick(at, None if ticks else carry))
            after = at
        return ticks


def anchor_of(head: DagSettings, first_ingested_at: datetime) -> datetime:
    """Return where a DAG's schedule starts: its start date, or else its first ingest."""
    return head.start_date or first_ingested_at.replace(microsecond=0)


def manual_dates(schedule: Schedule | None, logical_date: datetime) -> RunDates:
    """Return the dates of a manual run, which covers the last interval complete at its date."""
    at = schedule.timetable.previous_before(logical_date + MICROSECOND) if schedule else None
    if schedule is None or at is None or not schedule.clock.has_intervals:
        return RunDates(logical_date, logical_date, logical_date)
    return schedule.tick(at).dates._replace(logical_date=logical_date)
