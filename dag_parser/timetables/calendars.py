"""Closed days: the holidays of countries and markets, and dates that an author excludes."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING

from dag_parser.spec.errors import DefinitionError, did_you_mean

if TYPE_CHECKING:
    from holidays import HolidayBase

LAST_KNOWN_YEAR = 2100  # the `holidays` library has none after it
_SATURDAY = 5


class Calendar:
    def __init__(self, names: Sequence[str], excluded: Sequence[date]) -> None:
        self._names, self._excluded = names, frozenset(excluded)
        self._by_year: dict[int, frozenset[date]] = {}

    def closed_in(self, year: int) -> frozenset[date]:
        """Weekends are not among them."""
        if year not in self._by_year:
            holidays = (day for name in self._names for day in _holidays(name, year))
            days = (*holidays, *self._excluded)
            self._by_year[year] = frozenset(day for day in days if day.year == year)
        return self._by_year[year]

    def is_business_day(self, day: date) -> bool:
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
    """The library's names for `NYSE`, `Germany` or `DE-BY`."""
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
    _entity(name)
