"""Lengths of time as people type and read them."""

import re
from datetime import timedelta

from dag_parser.spec.errors import DefinitionError
from dag_parser.timetables.microseconds import MICROSECOND

_SPELLINGS = {
    604_800_000_000: ("w", "wk", "wks", "week", "weeks"),
    86_400_000_000: ("d", "day", "days"),
    3_600_000_000: ("h", "hr", "hrs", "hour", "hours"),
    60_000_000: ("m", "min", "mins", "minute", "minutes"),
    1_000_000: ("s", "sec", "secs", "second", "seconds"),
    1_000: ("ms", "millisecond", "milliseconds"),
    1: ("us", "microsecond", "microseconds"),
}
_MICROS_IN = {unit: micros for micros, units in _SPELLINGS.items() for unit in units}
_NUMBER = r"(?:[0-9]{1,30}(?:\.[0-9]{1,30})?|\.[0-9]{1,30})"
_PART = re.compile(rf"({_NUMBER})\s*([a-z]+)\s*")


def parse_duration(text: str) -> timedelta:
    """Read `500ms`, `1h30m` or `1.5d`. A bare number is seconds."""
    tidied = text.strip().lower()
    if re.fullmatch(_NUMBER, tidied):
        tidied += "s"
    parts = _PART.findall(tidied)
    if not parts or _PART.sub("", tidied) or any(unit not in _MICROS_IN for _, unit in parts):
        problem = "is negative" if tidied.startswith("-") else "is not a duration"
        raise DefinitionError(
            f"{text!r} {problem}. Write seconds, or numbers with the units ms, s, m, h, d and w: "
            "90, 500ms, 5m, 1h30m, 1d."
        )
    try:
        return MICROSECOND * sum(_micros(number, unit) for number, unit in parts)
    except OverflowError:
        raise DefinitionError(
            f"The duration {text!r} is too long. Use at most {timedelta.max.days}d."
        ) from None


def format_duration(duration: timedelta) -> str:
    """Return the exact length in the form that `parse_duration` reads, with a sign if negative."""
    # Not `//`: pendulum's durations override it, and fail on a plain timedelta.
    micros = timedelta.__floordiv__(duration, MICROSECOND)
    text, rest = "-" if micros < 0 else "", abs(micros)
    for unit in ("d", "h", "m", "s", "ms", "us"):
        amount, rest = divmod(rest, _MICROS_IN[unit])
        if amount:
            text += f"{amount}{unit}"
    return text or "0s"


def _micros(number: str, unit: str) -> int:
    whole, _, fraction = number.partition(".")
    scale: int = 10 ** len(fraction)
    return (int(whole + fraction) * _MICROS_IN[unit] + scale // 2) // scale
