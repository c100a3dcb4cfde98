"""Points in time as people type them."""

import re
from datetime import UTC, date, datetime, time, tzinfo

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import FIRST_DAY, LAST_DAY
from dag_parser.timetables import zone_offsets
from dag_parser.timetables.microseconds import (
    LAST_MICRO,
    MICROS_PER_SECOND,
    MICROSECOND,
    ORIGIN,
    SECONDS_PER_DAY,
    to_micros,
)
from dag_parser.timetables.zones import zone_named

EARLIEST, LATEST = (datetime.combine(day, time(), UTC) for day in (FIRST_DAY, LAST_DAY))

_FORM = "Write the year first, as in 2026-03-01, 2026-03-01 06:00 or 2026-03-01T06:00:00+01:00."
_INSTANT = r"""
    (?: (?P<year>\d{4}) [-/.] (?P<month>\d\d?) [-/.] (?P<day>\d\d?)
      | (?P<iso_date> \d{8} | \d{4}-?W\d\d-?\d ) )
    (?: (?: \s*T\s* | \s+ )
        (?: (?P<hour>\d\d?) (?P<rest> (?: :\d\d ){0,2} ) | (?P<compact> \d{4} | \d{6} ) )
        (?P<fraction> (?: (?<=:\d\d:\d\d) | (?<=\d{6}) ) [.,]\d+ )?
        \s* (?P<offset> Z | UTC | [+-]\d\d? (?: :?\d\d )? )? )?
"""


def parse_instant(
    value: str | date | datetime, zone: tzinfo, *, end_of_day: bool = False
) -> datetime:
    """Return the instant in UTC. A value without an offset is a wall-clock time in `zone`.

    With `end_of_day`, a date without a time means that day's last microsecond.
    """
    parsed = read_date_or_time(value) if isinstance(value, str) else value
    if isinstance(parsed, datetime):
        if parsed.utcoffset() is None:
            wall = datetime.combine(parsed.date(), parsed.time(), UTC)
            micros = _first_reached(to_micros(wall), zone)
        else:
            micros = to_micros(parsed)
    elif isinstance(parsed, date):
        # The day ends where the next begins: its own 23:59:59 may be repeated or skipped.
        days = parsed.toordinal() if end_of_day else parsed.toordinal() - 1
        midnight = _first_reached(days * SECONDS_PER_DAY * MICROS_PER_SECOND, zone)
        micros = midnight - 1 if end_of_day else midnight
    else:
        raise DefinitionError(f"{value!r} is not a date, a datetime or a string. {_FORM}")
    # `date.max` is a way to write "never", and has to work west of Greenwich too.
    return ORIGIN + min(max(micros, 0), LAST_MICRO) * MICROSECOND


def bounded(at: datetime) -> datetime:
    """Return the instant, or the nearest one that leaves room for any zone, period or delay."""
    return min(max(at, EARLIEST), LATEST)


def in_zone(at: datetime, zone: tzinfo) -> datetime:
    """Return an instant in a zone, for showing. One that would overflow stays as it is."""
    try:
        return at.astimezone(zone)
    except OverflowError:
        return at


def _first_reached(wall: int, zone: tzinfo) -> int:
    """Return the first microsecond at which the zone's clocks show `wall` or later."""
    second = wall // MICROS_PER_SECOND
    nearby = zone_offsets.forwards(zone, second - SECONDS_PER_DAY, second + SECONDS_PER_DAY)
    span = next(span for span in nearby if second < span.end + span.offset)
    return max(wall - span.offset * MICROS_PER_SECOND, span.start * MICROS_PER_SECOND)


def read_date_or_time(text: str) -> date | datetime:
    """Parse a date or a time that has its year first.

    `pendulum.parse` would not do: it refuses `2026-3-1 6:05` and `06:00 UTC`, takes `2026` and
    `2026-060` for dates, and is slow to import.
    """
    # `datetime.fromisoformat` alone would read the offset in "2026-03-01+05:00" as a time of day.
    match = re.fullmatch(_INSTANT, " ".join(text.upper().split()), re.VERBOSE | re.ASCII)
    if not match:
        ambiguous = re.match(r"\s*\d\d?[-/.]\d\d?[-/.]\d\d", text)
        problem = "does not show which is day, month and year" if ambiguous else "is not a date"
        raise DefinitionError(f"{text!r} {problem}. {_FORM}")
    try:
        if match["iso_date"]:
            day = date.fromisoformat(match["iso_date"])
        else:
            day = date(int(match["year"]), int(match["month"]), int(match["day"]))
        if not (match["hour"] or match["compact"]):
            return day
        clock = match["compact"] or match["hour"].zfill(2) + match["rest"]
        offset = zone_named(match["offset"]) if match["offset"] else None
        return datetime.combine(day, time.fromisoformat(clock + (match["fraction"] or "")), offset)
    except ValueError as error:
        reason = "its offset is out of range" if isinstance(error, DefinitionError) else error
        raise DefinitionError(f"{text!r} is not a real date or time: {reason}. {_FORM}") from None
