"""Handles Go's date layouts, such as `2006-01-02`, and its durations, such as `-1h30m`."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from dag_parser.timetables.durations import parse_duration

# A layout spells out one reference time: Monday, January 2, 2006, at 15:04:05 in the zone -0700.
_DIRECTIVES = {
    "January": "%B",
    "Monday": "%A",
    "Jan": "%b",
    "Mon": "%a",
    "2006": "%Y",
    "002": "%j",
    "01": "%m",
    "02": "%d",
    "03": "%I",
    "04": "%M",
    "05": "%S",
    "06": "%y",
    "15": "%H",
    "PM": "%p",
}
# Elements that `strftime` cannot portably write: the directive that reads each, and its writer.
_OTHERS: dict[str, tuple[str, Callable[[datetime], object]]] = {
    "MST": ("%Z", lambda t: t.strftime("%z") if t.utcoffset() else "UTC"),
    "__2": ("%j", lambda t: f"{t.timetuple().tm_yday:3}"),
    "_2": ("%d", lambda t: f"{t.day:2}"),
    "1": ("%m", lambda t: t.month),
    "2": ("%d", lambda t: t.day),
    "3": ("%I", lambda t: t.hour % 12 or 12),
    "4": ("%M", lambda t: t.minute),
    "5": ("%S", lambda t: t.second),
    "pm": ("%p", lambda t: t.strftime("%p").lower()),
}
_ELEMENT = re.compile(
    r"(?P<offset>[-Z]07(?::00:00|:00|0000|00)?)|(?P<fraction>[.,](?:0++|9++)(?!\d))"
    r"|January|Monday|(?:Jan|Mon)(?![a-z])|MST|PM|pm|2006|002|0[1-6]|15|__2|_2(?!006)|[1-5]"
)


def format_time(moment: datetime, layout: str) -> str:
    """Format a time in a Go layout. A time without a zone is taken as UTC."""
    return _ELEMENT.sub(partial(_element, moment.replace(tzinfo=moment.tzinfo or UTC)), layout)


def _element(moment: datetime, match: re.Match[str]) -> str:
    element = match[0]
    if match["offset"]:
        if element[0] == "Z" and not moment.utcoffset():
            return "Z"
        sign, *digits = list(moment.strftime("%z").ljust(7, "0"))
        return sign + "".join(mark if mark == ":" else digits.pop(0) for mark in element[1:])
    if match["fraction"]:
        fraction = f"{element[0]}{moment.microsecond:06}000"[: len(element)]
        return fraction if element[1] == "0" else fraction.rstrip("0").rstrip(".,")
    if element in _DIRECTIVES:
        return moment.strftime(_DIRECTIVES[element])
    return str(_OTHERS[element][1](moment))


def parse_time(text: str, layout: str) -> datetime:
    """Parse a time that is written in a Go layout."""

    def directive(match: re.Match[str]) -> str:
        if match["offset"] or match["fraction"]:
            return "%z" if match["offset"] else f"{match[0][0]}%f"
        return _DIRECTIVES.get(match[0]) or _OTHERS[match[0]][0]

    return datetime.strptime(text, _ELEMENT.sub(directive, layout))


def duration(text: str) -> timedelta:
    """Parse a Go duration, which may have a sign, `ns` and `µs` beyond `parse_duration`'s forms."""
    text = re.sub("[\u00b5\u03bc]s", "us", text.strip())
    text = re.sub(r"(\d+(?:\.\d+)?)ns", lambda found: f"{float(found[1]) / 1000:f}us", text)
    return -parse_duration(text[1:]) if text[:1] == "-" else parse_duration(text.removeprefix("+"))
