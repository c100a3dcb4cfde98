"""The timetable of a list of dates."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from datetime import datetime

from dag_parser.timetables.base import Timetable
from dag_parser.timetables.microseconds import from_micros, to_micros


class DatesTimetable(Timetable):
    """Ticks at the listed instants."""

    def __init__(self, dates: Iterable[datetime]) -> None:
        self._ticks = sorted({to_micros(instant) for instant in dates})

    def next_after(self, t: datetime) -> datetime | None:
        index = bisect_right(self._ticks, to_micros(t))
        return from_micros(self._ticks[index]) if index < len(self._ticks) else None

    def previous_before(self, t: datetime) -> datetime | None:
        index = bisect_left(self._ticks, to_micros(t))
        return from_micros(self._ticks[index - 1]) if index else None

    def count_between(self, after: datetime, through: datetime) -> int:
        end = bisect_right(self._ticks, to_micros(through))
        return max(0, end - bisect_right(self._ticks, to_micros(after)))
