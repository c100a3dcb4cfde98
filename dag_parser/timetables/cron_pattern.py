"""One five-field cron expression, checked and parsed."""

import re
from functools import lru_cache
from typing import NamedTuple

from dag_parser.spec.errors import DefinitionError
from dag_parser.timetables.cron_fields import (
    DAY,
    EACH,
    HOUR,
    LAST,
    MINUTE,
    MONTH,
    expand,
    expand_weekdays,
)

_FIVE_FIELDS = "Write five: minute, hour, day of month, month, weekday, as in '0 9 * * *'."


class CronPattern(NamedTuple):
    minutes_of_day: int  # bit n is set if the cron matches n minutes after midnight
    every_hour: bool
    months: frozenset[int]
    # A day matches if either set has it, so the set of a field that was left open is empty.
    days: frozenset[int]
    weekdays: frozenset[tuple[int, int]]

    def matches_day(self, month: int, day: int, weekday: int, month_length: int) -> bool:
        return month in self.months and (
            day in self.days
            or (day == month_length and LAST in self.days)
            or (weekday, EACH) in self.weekdays
            or (weekday, (day + 6) // 7) in self.weekdays
            or (day + 7 > month_length and (weekday, LAST) in self.weekdays)
        )


def tidy_cron(expression: str) -> str:
    """The expression in lower case, with one space between fields and none inside them."""
    return re.sub(r" ?([,/#-]) ?", r"\1", " ".join(expression.lower().split()))


@lru_cache(maxsize=4096)
def parse_cron(expression: str) -> CronPattern:
    try:
        return _parse(tidy_cron(expression).split())
    except DefinitionError as error:
        raise DefinitionError(f"The cron {expression!r} cannot be used: {error}") from None


def cron_warnings(expression: str) -> list[str]:
    """The ways in which a valid cron may not mean what its author thinks."""
    pattern = parse_cron(expression)
    warnings = []
    if pattern.days and pattern.weekdays:
        warnings.append(
            f"The cron {expression!r} gives both a day of month and a weekday, so it fires on days "
            "that match either. Set one to *; for a month's first Monday, write MON#1."
        )
    for field, text in zip((MINUTE, HOUR, DAY, MONTH), tidy_cron(expression).split(), strict=False):
        if any(int(step) > len(field.values) for step in re.findall("/([0-9]+)", text)):
            warnings.append(
                f"In the cron {expression!r}, the step in {text!r} is longer than the {field.name} "
                "field, so only its first value matches. For a fixed period, write a schedule "
                "such as '@every 90m'."
            )
    return warnings


def _parse(fields: list[str]) -> CronPattern:
    _check_shape(fields)
    minute, hour, day, month, weekday = fields
    minutes_of_hour = sum(1 << value for value in expand(MINUTE, minute))
    hours = expand(HOUR, hour)
    by_weekday = weekday not in ("*", "?")
    by_day = day not in ("*", "?") or not by_weekday
    pattern = CronPattern(
        minutes_of_day=sum(minutes_of_hour << (60 * value) for value in hours),
        every_hour=len(hours) == 24,
        months=expand(MONTH, month),
        days=expand(DAY, day) if by_day else frozenset(),
        weekdays=expand_weekdays(weekday) if by_weekday else frozenset(),
    )
    # Any weekday comes round in the end, even a fifth one in February.
    if not by_weekday and min(pattern.days) > max(map(_most_days_in, pattern.months)):
        raise DefinitionError(
            f"it never fires, as none of its months has a day {min(pattern.days)}. "
            "Choose an earlier day, or L for the last day of the month."
        )
    return pattern


def _check_shape(fields: list[str]) -> None:
    if fields and fields[0].startswith(("tz=", "cron_tz=")):
        raise DefinitionError("it begins with a zone. Give that as timezone= instead.")
    if len(fields) < 5:
        raise DefinitionError(f"it has only {len(fields)} of the fields. {_FIVE_FIELDS}")
    if len(fields) > 5:
        raise DefinitionError(
            f"it has {len(fields)} fields, and there is none for seconds or years. {_FIVE_FIELDS} "
            "For a period in seconds, write a schedule such as '@every 30s'."
        )


def _most_days_in(month: int) -> int:
    return (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)[month - 1]
