"""Counts the ticks that have no run by the day of their logical date, for a calendar."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from scheduler.rules.schedules.schedule import MICROSECOND, Schedule
from scheduler.rules.schedules.tick_ranges import TickRange, ticks_between
from scheduler.rules.schedules.ticks import GRACE

# Days are given by their midnights, with one more to end the last, and are numbered from 0.
Midnights = Sequence[datetime]


class LiveClock(NamedTuple):
    """A DAG's schedule or a `Cron` trigger, whose ticks through `settled` are decided."""

    schedule: Schedule
    settled: datetime | None
    is_set_aside: bool = False


def by_day(
    schedule: Schedule, midnights: Midnights, first: datetime, last: datetime | None = None
) -> Counter[int]:
    """Count the ticks from `first` through `last`, or without end, that are dated on each day."""
    counts: Counter[int] = Counter()
    if last and last < first:
        return counts
    for day, (begins, ends) in enumerate(pairwise(midnights)):
        low, high = schedule.ticks_dated(begins, ends - MICROSECOND)
        low, high = max(low, first), min(high, last or high)
        if low <= high and (found := ticks_between(schedule, low - MICROSECOND, high)):
            counts[day] = found.ticks
    return counts


def undecided(
    clock: LiveClock, midnights: Midnights, now: datetime, paused_at: datetime | None
) -> Iterator[tuple[str, Counter[int]]]:
    """Yield how many of a clock's undecided ticks are `overdue`, `skipped` and `planned`."""
    schedule = clock.schedule
    if (first := schedule.next_after(clock.settled)) is None:
        return
    overdue_through = schedule.decided_through(now - GRACE)
    if paused_at and schedule.clock.catchup != "all":  # as `ticks.advance` will record it
        overdue_through = schedule.decided_through(paused_at)
        since = max(first, overdue_through + MICROSECOND)
        yield "skipped", by_day(schedule, midnights, since, schedule.decided_through(now))
    yield "overdue", by_day(schedule, midnights, first, overdue_through)
    if not (paused_at or clock.is_set_aside):
        yield "planned", by_day(schedule, midnights, max(first, overdue_through + MICROSECOND))


def lost_by_day(
    lost: TickRange, schedules: Iterable[Schedule], midnights: Midnights
) -> Counter[int]:
    """Count a recorded range of ticks by day, using the first schedule that has just those ticks.

    If none has, as after its trigger was removed, the ticks are taken to be evenly spaced.
    """
    for schedule in schedules:
        if ticks_between(schedule, lost.first - MICROSECOND, lost.last) == lost:
            ends = {bisect_right(midnights, schedule.date_of(at)) - 1 for at in lost[:2]}
            if len(ends) > 1:
                return by_day(schedule, midnights, lost.first, lost.last)
            return Counter({day: lost.ticks for day in ends if 0 <= day < len(midnights) - 1})
    before = [_evenly_before(lost, midnight) for midnight in midnights]
    return +Counter({day: b - a for day, (a, b) in enumerate(pairwise(before))})


def _evenly_before(lost: TickRange, at: datetime) -> int:
    if at <= lost.first:
        return 0
    if at > lost.last:
        return lost.ticks
    return max(1, -((lost.first - at) * (lost.ticks - 1) // (lost.last - lost.first)))


def without_backfilled(counts: Counter[str], runs: int) -> Counter[str]:
    """Take the ticks that backfills have run out of a day's counts of ticks without a run."""
    left = counts.copy()
    for name in ("skipped", "overdue", "missed"):  # so that what is left is never too hopeful
        filled = min(runs, left[name])
        left[name], runs = left[name] - filled, runs - filled
    return +left
