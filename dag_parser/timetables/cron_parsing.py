"""Parses and checks a five-field cron expression."""

import re
from functools import lru_cache
from typing import NamedTuple

from dag_parser.spec.errors import DefinitionError

LAST = -1  # `L`: the last day of the month, or its last such weekday
EACH = 0  # a weekday without `#` or `L`

_FIVE_FIELDS = "Write five: minute, hour, day of month, month, weekday, as in '0 9 * * *'."


class Field(NamedTuple):
    """One of a cron's five fields, with the values that it allows."""

    position: int
    name: str
    values: range
    hint: str
    names: tuple[str, ...] = ()


_MONTHS = "january february march april may june july august september october november december"
_MOST_DAYS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday"

MINUTE = Field(0, "minute", range(60), "0 to 59")
HOUR = Field(1, "hour", range(24), "0 to 23")
DAY = Field(2, "day of month", range(1, 32), "1 to 31, or L for the last")
MONTH = Field(3, "month", range(1, 13), "1 to 12, or JAN to DEC", tuple(_MONTHS.split()))
WEEKDAY = Field(
    4,
    "weekday",
    range(7),
    "0 to 7, SUN to SAT, FRI#2 for a month's second Friday, or 5L for its last",
    tuple(_WEEKDAYS.split()),
)

_NUMBER = re.compile(r"[0-9]{1,4}")
_RANGE = re.compile(r"(?:\*|(?P<low>[0-9]+)(?:-(?P<high>[0-9]+|l))?)(?:/[0-9]+)?")
_RANDOM = re.compile(r"[rh](\(.*\))?(/.*)?")
_LAST_WEEKDAY = re.compile(r"l(?P<after>[0-7])|(?P<before>[0-7]|[a-z]{3})#?l")
_NTH_WEEKDAY = re.compile(r"(?P<days>[^#*]+)#(?P<nth>[1-5])")


def expand(field: Field, text: str) -> frozenset[int]:
    """Return the values of a lower-case minute, hour, day-of-month or month field."""
    return frozenset(value for term in text.split(",") for value in _expand_term(field, term))


def expand_weekdays(text: str) -> frozenset[tuple[int, int]]:
    """Return pairs of a weekday (Sunday is 0) and which in the month: EACH, LAST or 1 to 5."""
    pairs: set[tuple[int, int]] = set()
    for term in text.split(","):
        days, which = term, EACH
        if match := _LAST_WEEKDAY.fullmatch(term):
            days, which = match["after"] or match["before"], LAST
        elif match := _NTH_WEEKDAY.fullmatch(term):
            days, which = match["days"], int(match["nth"])
        pairs.update((day, which) for day in _expand_term(WEEKDAY, days))
    return frozenset(pairs)


@lru_cache(maxsize=4096)
def _expand_term(field: Field, term: str) -> tuple[int, ...]:
    if term in ("*", "?"):
        return tuple(field.values)
    if field is DAY and term == "l":
        return (LAST,)
    if _RANDOM.fullmatch(term):
        raise DefinitionError(
            f"{term.upper()!r} asks for a random or hashed {field.name}, but ticks must be the "
            f"same at every parse. Choose a value: {field.hint}."
        )
    numeric = re.sub("[a-z]{3,}", lambda word: _number_for(field, word[0]), term)
    values = _expand_numeric(field, numeric)
    if not values:
        raise DefinitionError(
            f"{term!r} is not a valid {field.name}. Use {field.hint}; "
            "a list (1,5), a range (1-5) or a step (*/5) also works."
        )
    return values


def _number_for(field: Field, word: str) -> str:
    for number, name in enumerate(field.names, field.values.start):
        if name.startswith(word):
            return str(number)
    return word


def _expand_numeric(field: Field, term: str) -> tuple[int, ...]:
    """Return the term's values, or none if it is not valid."""
    if _NUMBER.fullmatch(term):
        value = 0 if field is WEEKDAY and int(term) == 7 else int(term)
        return (value,) if value in field.values else ()
    match = _RANGE.fullmatch(term)
    if not match:
        return ()

    # Importing croniter takes longer than importing the SDK, and most crons never get this far.
    from croniter import croniter

    fields = ["*"] * 5
    fields[field.position] = term
    try:
        expanded = croniter.expand(" ".join(fields))[0][field.position]
    except ValueError:  # `CroniterError`, which older versions do not export
        return ()
    # croniter reads a range with equal ends as the whole field, which is right only for `0-7`.
    if match["high"] and match["high"] != "l":
        low, high = int(match["low"]), int(match["high"])
        if low == high or (field is WEEKDAY and (low, high) == (7, 0)):
            return _expand_numeric(field, str(low))
    return tuple(field.values) if "*" in expanded else tuple(map(int, expanded))


class CronPattern(NamedTuple):
    """The minutes and days that a cron matches."""

    minutes_of_day: int  # bit n is set if the cron matches n minutes after midnight
    every_hour: bool
    months: frozenset[int]
    # A day matches if either set has it, so the set of a field that was left open is empty.
    days: frozenset[int]
    weekdays: frozenset[tuple[int, int]]

    def matches_day(self, month: int, day: int, weekday: int, month_length: int) -> bool:
        """Return whether the cron fires on a date. `weekday` counts from 0 for Sunday."""
        return month in self.months and (
            day in self.days
            or (day == month_length and LAST in self.days)
            or (weekday, EACH) in self.weekdays
            or (weekday, (day + 6) // 7) in self.weekdays
            or (day + 7 > month_length and (weekday, LAST) in self.weekdays)
        )


def tidy_cron(expression: str) -> str:
    """Return the expression in lower case, with one space between fields and none inside them."""
    return re.sub(r" ?([,/#-]) ?", r"\1", " ".join(expression.lower().split()))


@lru_cache(maxsize=4096)
def parse_cron(expression: str) -> CronPattern:
    """Return the pattern of a cron, or raise `DefinitionError`."""
    try:
        return _parse(tidy_cron(expression).split())
    except DefinitionError as error:
        raise DefinitionError(f"The cron {expression!r} cannot be used: {error}") from None


def cron_warnings(expression: str) -> list[str]:
    """Return the ways in which a valid cron may not mean what its author thinks."""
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
    if not by_weekday and min(pattern.days) > max(_MOST_DAYS[n - 1] for n in pattern.months):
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
