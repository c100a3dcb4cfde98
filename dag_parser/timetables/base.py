"""What every timetable can answer, and the two simplest: a fixed period, and listed instants."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from datetime import datetime

from dag_parser.timetables.microseconds import MICROS_PER_SECOND, from_micros, to_micros


class Timetable(ABC):
    """A set of instants, called its ticks. It takes aware datetimes, and returns them in UTC."""

    @abstractmethod
    def next_after(self, t: datetime) -> datetime | None:
        """Return the first tick strictly after `t`, if there is one that a datetime can hold."""

    @abstractmethod
    def previous_before(self, t: datetime) -> datetime | None:
        """Return the last tick strictly before `t`, if there is one that a datetime can hold."""

    @abstractmethod
    def count_between(self, after: datetime, through: datetime) -> int:
        """Return how many ticks lie in `(after, through]`, without visiting each."""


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
