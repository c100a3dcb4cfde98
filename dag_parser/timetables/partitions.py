"""The dates, data intervals and keys of partitions of time."""

from datetime import datetime

from dag_parser.spec.datasets import Period
from dag_parser.spec.partitioning import Partitioning
from dag_parser.spec.schedule import TimetableSpec
from dag_parser.timetables.base import Timetable
from dag_parser.timetables.building import build
from dag_parser.timetables.microseconds import MICROSECOND
from dag_parser.timetables.zones import zone_named

_CRONS = {"hour": "0 * * * *", "day": "0 0 * * *", "week": "0 0 * * 1", "month": "0 0 1 * *"}


def period_starts(period: str) -> TimetableSpec:
    """Return a timetable that ticks at the start of each hour, day, week or month."""
    return TimetableSpec("cron", period, (_CRONS[period],))


def period_of(cron: str) -> Period | None:
    """Return the period between a cron's ticks, such as "day", or None if it is under an hour."""
    minute, hour, day, _, weekday, *seconds = cron.split()
    if not all(map(str.isdigit, (minute, *seconds))):
        return None
    if not hour.isdigit():
        return "hour"
    if day == "*" and weekday.isalnum():
        return "week"
    return "month" if day.isalnum() and weekday == "*" else "day"


def shifted(ticks: Timetable, tick: datetime, count: int) -> datetime:
    """Return the tick that is `count` ticks later, or earlier if `count` is negative."""
    step = ticks.next_after if count > 0 else ticks.previous_before
    for _ in range(abs(count)):
        tick = step(tick) or tick
    return tick


def around(ticks: Timetable, instant: datetime) -> tuple[datetime, datetime]:
    """Return the last tick that is not later than the instant, and the tick after it."""
    start = ticks.previous_before(instant + MICROSECOND)
    return start or instant, ticks.next_after(instant) or instant


def partition_at(
    own: Partitioning | None, start: datetime, end: datetime
) -> tuple[str, datetime] | None:
    """Return the key and the date of the partition that has this data interval.

    An interval with no length, as a manual run may have, gets the last partition dated by then.
    """
    if not (own and own.key_format):
        return None
    if start == end:
        dates = own.ticks or period_starts(own.period or "hour")
        start = around(build(dates, own.zone, start), start)[0]
    elif own.ticks:
        start = build(own.ticks, own.zone, start).next_after(start - MICROSECOND) or start
    return start.astimezone(zone_named(own.zone)).strftime(own.key_format), start
