"""The ticks that lie ahead of a DAG, and those behind it that have no run."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from scheduler.rules.pruning import Range
from scheduler.rules.schedule import INSTANT, Schedule, Tick
from scheduler.rules.ticks import Cursor


class Gap(NamedTuple):
    first: datetime
    last: datetime
    ticks: int


def upcoming(
    schedule: Schedule | None, cursor: Cursor, crons: Iterable[Schedule], now: datetime, count: int
) -> list[Tick]:
    """Of a DAG's own clock and its `Cron` triggers together."""
    ticks = [tick for cron in crons for tick in cron.upcoming(now, count)]
    if schedule:
        first = cursor.carry and schedule.next_after(cursor.settled)
        carry = cursor.carry if first and first > now else None
        ticks += schedule.upcoming(max(now, cursor.settled or now), count, carry)
    return sorted(ticks)[:count]


def between(schedule: Schedule, after: datetime | None, through: datetime) -> Gap | None:
    first, last = schedule.next_after(after), schedule.latest(through)
    return (
        Gap(first, last, schedule.count(first, last)) if first and last and first <= last else None
    )


def backlog(schedule: Schedule | None, cursor: Cursor, now: datetime) -> int:
    """How many runs it takes to catch up on every past tick, for a DAG that does so."""
    catches_up = schedule is not None and schedule.clock.catchup == "all"
    gap = between(schedule, cursor.settled, now) if schedule and catches_up else None
    return gap.ticks if gap else 0


def gaps(schedule: Schedule, after: datetime, through: datetime, done: list[Range]) -> list[Gap]:
    """The ticks in a span that lie in none of the ranges, which are in order."""
    found: list[Gap] = []
    joins = False
    for first, last in [*done, (through + INSTANT, through)]:
        if gap := between(schedule, after, min(first - INSTANT, through)):
            if joins:
                before = found.pop()
                gap = Gap(before.first, gap.last, before.ticks + gap.ticks)
            found.append(gap)
            joins = True
        # A run of another schedule, between two of these ticks, does not part them.
        joins = joins and between(schedule, first - INSTANT, last) is None
        after = max(after, last)
    return found
