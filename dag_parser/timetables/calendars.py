"""Closed days: the holidays of countries and markets, and dates that an author excludes."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import TYPE_CHECKING

from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.timetables.base import Timetable
from dag_parser.timetables.instants import parse_instant
from dag_parser.timetables.microseconds import MICROSECOND

if TYPE_CHECKING:
    from holidays import HolidayBase


LAST_KNOWN_YEAR = 2100  # the `holidays` library has none after it
_SATURDAY = 5

_DAY = timedelta(days=1)


class Calendar:
    """The days that are closed by any of some named calendars, or that are excluded."""

    def __init__(self, names: Sequence[str], excluded: Sequence[date]) -> None:
        self._names, self._excluded = names, frozenset(excluded)
        self._by_year: dict[int, frozenset[date]] = {}

    def closed_in(self, year: int) -> frozenset[date]:
        """Return a year's holidays and excluded days. Weekends are not among them."""
        if year not in self._by_year:
            holidays = (day for name in self._names for day in _holidays(name, year))
            days = (*holidays, *self._excluded)
            self._by_year[year] = frozenset(day for day in days if day.year == year)
        return self._by_year[year]

    def is_business_day(self, day: date) -> bool:
        """Return whether a day is open and not a weekend, which each named calendar defines."""
        if day in self._excluded:
            return False
        if not self._names:
            return day.weekday() < _SATURDAY
        return all(_holidays(name, day.year).is_working_day(day) for name in self._names)


@lru_cache(maxsize=1024)
def _holidays(name: str, year: int) -> "HolidayBase":
    import holidays

    entity, subdivision = _entity(name)
    found: HolidayBase = getattr(holidays, entity)(years=year, subdiv=subdivision)
    return found


@lru_cache(maxsize=256)
def _entity(name: str) -> tuple[str, str | None]:
    """Return the `holidays` library's names for `NYSE`, `Germany` or `DE-BY`."""
    import holidays
    from holidays.registry import COUNTRIES, FINANCIAL

    known = {alias.upper(): alias for names in (COUNTRIES | FINANCIAL).values() for alias in names}
    whole, _, part = (piece.strip() for piece in name.upper().partition("-"))
    if (entity := known.get(re.sub("[ _]", "", whole))) is None:
        raise DefinitionError(
            f"There is no calendar named {name!r}.{did_you_mean(whole, known)} Use a country "
            "such as 'US', a part of one such as 'DE-BY', or a market such as 'NYSE'."
        )
    if not part:
        return entity, None
    days = getattr(holidays, entity)()
    parts = {each.upper(): each for each in (*days.subdivisions, *days.subdivisions_aliases)}
    if part not in parts:
        choices = f"Use one of {', '.join(days.subdivisions)}" if parts else f"Use {whole!r}"
        raise DefinitionError(f"The calendar {whole!r} has no subdivision {part!r}. {choices}.")
    return entity, parts[part]


def check_calendar(name: str) -> None:
    """Raise `DefinitionError` if there is no calendar of this name."""
    _entity(name)


class OpenDaysTimetable(Timetable):
    """Another timetable's ticks, less those on closed days. It steps over such a day whole."""

    def __init__(self, ticks: Timetable, calendar: Calendar, zone: tzinfo) -> None:
        self._ticks, self._calendar, self._zone = ticks, calendar, zone

    def next_after(self, t: datetime) -> datetime | None:
        while (tick := self._ticks.next_after(t)) and (day := self._closed_day(tick)):
            t = self._span(self._last_closed(day, _DAY))[1]
        return tick

    def previous_before(self, t: datetime) -> datetime | None:
        while (tick := self._ticks.previous_before(t)) and (day := self._closed_day(tick)):
            t = self._span(self._last_closed(day, -_DAY))[0]
        return tick

    def count_between(self, after: datetime, through: datetime) -> int:
        count = self._ticks.count_between(after, through)
        for year in range(max(after.year - 1, 2), min(through.year + 2, date.max.year)):
            for first, last in map(self._span, self._calendar.closed_in(year)):
                if first <= through and last > after:
                    since = max(after, first - MICROSECOND)
                    count -= self._ticks.count_between(since, min(through, last))
        return count

    def _last_closed(self, day: date, step: timedelta) -> date:
        """Return the far end of the closed days in a row that begin with this one."""
        while (beyond := day + step) in self._calendar.closed_in(beyond.year):
            day = beyond
        return day

    def _span(self, day: date) -> tuple[datetime, datetime]:
        return parse_instant(day, self._zone), parse_instant(day, self._zone, end_of_day=True)

    def _closed_day(self, tick: datetime) -> date | None:
        if not date.min.year < tick.year < date.max.year:
            return None
        day = tick.astimezone(self._zone).date()
        if tick > self._span(day)[1]:  # the clocks went back across midnight
            day += _DAY
        return day if day in self._calendar.closed_in(day.year) else None
