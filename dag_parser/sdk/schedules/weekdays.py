"""Days of the week, for the sensor and the branch that test one."""

from collections.abc import Iterable
from enum import IntEnum

from dag_parser.sdk.definition import checks
from dag_parser.spec.errors import DefinitionError


class WeekDay(IntEnum):
    """A day of the week, numbered as by `date.isoweekday`: `week_day=WeekDay.MONDAY`."""

    MONDAY = 1
    TUESDAY = 2
    WEDNESDAY = 3
    THURSDAY = 4
    FRIDAY = 5
    SATURDAY = 6
    SUNDAY = 7


def week_days(days: str | WeekDay | Iterable[str | WeekDay]) -> set[WeekDay]:
    """Check the argument `week_day`, which is one day or several, each perhaps by its name."""
    listed = [days] if isinstance(days, str) or not isinstance(days, Iterable) else list(days)
    if not listed:
        raise DefinitionError("week_day is empty. Name a day, such as 'Monday'.")
    names = tuple(day.name.lower() for day in WeekDay)
    given = (getattr(day, "name", day) for day in listed)
    return {WeekDay[checks.choice("week_day", name, names).upper()] for name in given}
