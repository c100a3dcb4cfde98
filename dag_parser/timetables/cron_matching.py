"""The wall-clock times that any of several crons match, on a calendar that knows no zone.

Times are seconds since 0001-01-01 00:00, and ranges leave out their end. A day is one integer with
a bit for each minute, so a union is an `or`, and a count is a count of bits.
"""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from dag_parser.timetables.cron_parsing import CronPattern

_MINUTES_PER_DAY = 1440
# Dates and weekdays repeat after 400 years, which lets wall time run past the ends of `date`.
_DAYS_PER_CYCLE = 146_097


class _Shape(NamedTuple):
    """All that a cron can tell about a month. There are 91 of them."""

    month: int
    length: int
    first_weekday: int


class _Matches(NamedTuple):
    days: tuple[int, ...]
    total: int


class WallTimes:
    """Finds the first, the last and the number of the matching wall times in a range."""

    def __init__(self, patterns: Sequence[CronPattern]) -> None:
        self._patterns = patterns
        self._by_shape: dict[_Shape, _Matches] = {}

    def first(self, start: int, end: int) -> int | None:
        """Return the earliest matching time in `[start, end)`, or None."""
        low, high = _minute_from(start), _minute_from(end)
        day, minute = divmod(low, _MINUTES_PER_DAY)
        while day * _MINUTES_PER_DAY < high:
            first_day, matches = self._month_of(day)
            for index in range(day - first_day, len(matches.days) if matches.total else 0):
                if bits := matches.days[index] >> minute:
                    minute += (bits & -bits).bit_length() - 1
                    found = (first_day + index) * _MINUTES_PER_DAY + minute
                    return found * 60 if found < high else None
                minute = 0
            day, minute = first_day + len(matches.days), 0
        return None

    def last(self, start: int, end: int) -> int | None:
        """Return the latest matching time in `[start, end)`, or None."""
        low, high = _minute_from(start), _minute_from(end)
        day, minute = divmod(high, _MINUTES_PER_DAY)
        allowed = (1 << minute) - 1
        while (day + 1) * _MINUTES_PER_DAY > low:
            first_day, matches = self._month_of(day)
            for index in range(day - first_day if matches.total else -1, -1, -1):
                if bits := matches.days[index] & allowed:
                    found = (first_day + index) * _MINUTES_PER_DAY + bits.bit_length() - 1
                    return found * 60 if found >= low else None
                allowed = -1
            day, allowed = first_day - 1, -1
        return None

    def count(self, start: int, end: int) -> int:
        """Return how many times in `[start, end)` match, without visiting each."""
        if start >= end:
            return 0
        low, high = _minute_from(start), _minute_from(end)
        whole_months = sum(self._month_totals(low // _MINUTES_PER_DAY, high // _MINUTES_PER_DAY))
        return whole_months - self._earlier_in_month(low) + self._earlier_in_month(high)

    def _month_totals(self, day: int, last_day: int) -> Iterator[int]:
        """Yield each month's count, from that of `day` up to, but not with, that of `last_day`."""
        while True:
            first_day, matches = self._month_of(day)
            day = first_day + len(matches.days)
            if day > last_day:
                return
            yield matches.total

    def _earlier_in_month(self, minute: int) -> int:
        day, minute = divmod(minute, _MINUTES_PER_DAY)
        first_day, matches = self._month_of(day)
        today = matches.days[day - first_day] & ((1 << minute) - 1)
        return sum(map(int.bit_count, matches.days[: day - first_day])) + today.bit_count()

    def _month_of(self, day: int) -> tuple[int, _Matches]:
        first_day, shape = _locate(day)
        matches = self._by_shape.get(shape)
        if matches is None:
            days = tuple(self._minutes_on(shape, index) for index in range(shape.length))
            matches = self._by_shape[shape] = _Matches(days, sum(map(int.bit_count, days)))
        return first_day, matches

    def _minutes_on(self, shape: _Shape, index: int) -> int:
        weekday = (shape.first_weekday + index) % 7
        bits = 0
        for pattern in self._patterns:
            if pattern.matches_day(shape.month, index + 1, weekday, shape.length):
                # Share the pattern's own integer where possible, rather than copy it for each day.
                bits = bits | pattern.minutes_of_day if bits else pattern.minutes_of_day
        return bits


def _minute_from(second: int) -> int:
    return -(-second // 60)


@lru_cache(maxsize=4096)
def _locate(day: int) -> tuple[int, _Shape]:
    """Return the first day, and the shape, of the month that holds `day`."""
    today = date.fromordinal(day % _DAYS_PER_CYCLE + 1)
    first = today.replace(day=1)
    following = date(first.year + first.month // 12, first.month % 12 + 1, 1)
    return day - today.day + 1, _Shape(
        first.month, (following - first).days, first.isoweekday() % 7
    )
