"""Finds ranges of a schedule's ticks: upcoming ones, those without a run, and pruned ones."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

from scheduler.rules.schedules.schedule import MICROSECOND, Schedule, Tick
from scheduler.rules.schedules.ticks import Cursor

Range = tuple[datetime, datetime]


def merge_ranges(
    ranges: Iterable[Range], next_after: Callable[[datetime], datetime | None]
) -> list[Range]:
    """Join the pruned ranges that no tick lies between, so a tick that never ran stays open."""
    merged: list[Range] = []
    for first, last in sorted(ranges):
        if merged and (first <= merged[-1][1] or first == next_after(merged[-1][1])):
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return merged


class TickRange(NamedTuple):
    """Consecutive ticks, from `first` through `last`, and how many they are."""

    first: datetime
    last: datetime
    ticks: int


def upcoming(
    schedule: Schedule | None, cursor: Cursor, crons: Iterable[Schedule], now: datetime, count: int
) -> list[Tick]:
    """Return the next `count` ticks of a DAG's own clock and its `Cron` triggers together."""
    ticks = [tick for cron in crons for tick in cron.upcoming(now, count)]
    if schedule:
        first = cursor.carry and schedule.next_after(cursor.settled)
        carry = cursor.carry if first and first > now else None
        ticks += schedule.upcoming(max(now, cursor.settled or now), count, carry)
    return sorted(ticks)[:count]


def ticks_between(
    schedule: Schedule, after: datetime | None, through: datetime
) -> TickRange | None:
    """Return the ticks later than `after` and no later than `through`, if there are any."""
    first, last = schedule.next_after(after), schedule.latest(through)
    if first and last and first <= last:
        return TickRange(first, last, schedule.count(first, last))
    return None


def backlog(schedule: Schedule | None, cursor: Cursor, now: datetime) -> int:
    """Count the past ticks that a DAG with `catchup="all"` has yet to run."""
    catches_up = schedule is not None and schedule.clock.catchup == "all"
    gap = ticks_between(schedule, cursor.settled, now) if schedule and catches_up else None
    return gap.ticks if gap else 0


def gaps(
    schedule: Schedule, after: datetime, through: datetime, done: list[Range]
) -> list[TickRange]:
    """Return the ticks of a span that lie in none of the ranges in `done`, which is sorted."""
    found: list[TickRange] = []
    joins = False
    for first, last in [*done, (through + MICROSECOND, through)]:
        if gap := ticks_between(schedule, after, min(first - MICROSECOND, through)):
            if joins:
                before = found.pop()
                gap = TickRange(before.first, gap.last, before.ticks + gap.ticks)
            found.append(gap)
            joins = True
        # A run of another schedule, between two of these ticks, does not split the gap.
        joins = joins and ticks_between(schedule, first - MICROSECOND, last) is None
        after = max(after, last)
    return found
