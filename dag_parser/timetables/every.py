"""Ticks a fixed elapsed time apart."""

from datetime import datetime

from dag_parser.timetables.base import Timetable
from dag_parser.timetables.microseconds import MICROS_PER_SECOND, from_micros, to_micros


class EveryTimetable(Timetable):
    """Ticks at `anchor + k * seconds` for every integer k, whatever the wall clock does."""

    def __init__(self, seconds: float, anchor: datetime) -> None:
        self._period = round(seconds * MICROS_PER_SECOND)
        self._anchor = to_micros(anchor)

    def next_after(self, t: datetime) -> datetime | None:
        return self._tick(self._index_through(to_micros(t)) + 1)

    def previous_before(self, t: datetime) -> datetime | None:
        return self._tick(self._index_through(to_micros(t) - 1))

    def count_between(self, after: datetime, through: datetime) -> int:
        last = self._index_through(to_micros(through))
        return max(0, last - self._index_through(to_micros(after)))

    def _index_through(self, micros: int) -> int:
        return (micros - self._anchor) // self._period

    def _tick(self, index: int) -> datetime | None:
        return from_micros(self._anchor + index * self._period)
