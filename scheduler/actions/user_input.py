"""Checking and parsing what people type. In each function, `what` names the value in errors."""

import json
import math
import re
from datetime import datetime, timedelta, tzinfo

from dag_parser.spec.errors import Argument, DefinitionError
from dag_parser.spec.json_values import to_json
from dag_parser.spec.limits import MAX_JSON_DEPTH
from scheduler.errors import UserError

# Far enough inside what a datetime holds that no interval or zone can step outside it.
YEARS = range(1900, 9000)

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # Python reads undecodable bytes as surrogates
_SINCE = Argument("--since")
_LONGEST_AGE = timedelta(days=36_500)


def storable(text: str, what: str) -> str:
    """Refuse text that a database cannot store, without repeating it: it may hold a password."""
    if _NOT_TEXT.search(text):
        raise UserError(f"{what} holds a NUL, or bytes that are not UTF-8. Give it as plain text.")
    return text


def instant(text: str, what: str | Argument, zone: tzinfo, *, end_of_day: bool = False) -> datetime:
    """Parse a date or time in a zone. With `end_of_day`, a bare date means the end of that day."""
    from dag_parser.timetables import parse_instant

    try:
        at = parse_instant(text, zone, end_of_day=end_of_day)
    except DefinitionError as error:
        raise UserError(what, f": {error}") from None
    if at.year not in YEARS:
        raise UserError(
            what, f": {text!r} is out of range. Use a year from {YEARS[0]} to {YEARS[-1]}."
        )
    return at


def since(text: str, zone: tzinfo, now: datetime) -> datetime:
    """Parse `--since`: an age with its unit, such as `12h`, or else a time."""
    from dag_parser.timetables import parse_duration

    try:
        # Read as seconds, `7` would find nothing, and the date `20260301` would reach months back.
        age = parse_duration(text) if text.strip()[-1:].isalpha() else None
    except DefinitionError:
        age = None
    if age is None:
        try:
            return instant(text, _SINCE, zone)
        except UserError:
            wanted = "a length of time, such as 12h or 7d, nor a time, such as 2026-03-01T18:00."
            raise UserError(_SINCE, f": {text!r} is neither {wanted}") from None
    if age <= timedelta():
        raise UserError(_SINCE, " must be longer than zero.")
    return now - min(age, _LONGEST_AGE)


def json_object(text: str | bytes | None, what: str, limit: int) -> str:
    """Check a JSON object, and return it in the form that is stored. None is an empty object."""
    example = """Write an object, such as '{"region": "eu"}'."""
    value = {} if text is None else json_value(text, what, example)
    if not isinstance(value, dict):
        raise UserError(f"{what} is not a JSON object. {example}")
    return to_json(value, what, limit)


def json_value(text: str | bytes, what: str, example: str) -> object:
    """Parse JSON that has only finite numbers. `example` ends the error's message."""

    def finite(spelling: str) -> float:
        if not math.isfinite(number := float(spelling)):
            raise ValueError(f"{spelling} is not a finite number")
        return number

    try:
        data = text.encode() if isinstance(text, str) else text  # as bytes, a BOM is understood
        return json.loads(data, parse_float=finite, parse_constant=finite)
    except ValueError as error:
        raise UserError(f"{what} is not JSON: {error}. {example}") from None
    except RecursionError:
        raise UserError(f"{what} is nested more than {MAX_JSON_DEPTH} deep. Flatten it.") from None


def name(text: str, what: str, limit: int) -> str:
    """Strip a name, and refuse one that is empty, unprintable or longer than `limit` bytes."""
    text = text.strip()
    if not (text and text.isprintable() and len(text.encode()) <= limit):
        raise UserError(f"{what} must be printable text of 1 to {limit:,} bytes.")
    return text
