"""The Jinja filters that format times, durations and text."""

import json
import re
import unicodedata
from collections.abc import Callable
from datetime import datetime, timedelta, tzinfo
from typing import Any

from markupsafe import Markup

from dag_parser.spec.sizes import format_size
from dag_parser.timetables import in_zone
from scheduler.actions.results import masked
from scheduler.rules.reasons import counted, short_list

# Every state has a sign of its own, so that colour is never all that tells it.
GLYPHS = {
    "success": "✓",
    "failed": "✕",
    "running": "▸",
    "queued": "…",
    "pending": "·",
    "retrying": "↻",
    "waiting": "◔",
    "skipped": "»",
    "upstream_failed": "↑",
    "cancelled": "⊘",
    "interrupted": "!",
    "missed": "∅",
    "overdue": "!",
    "planned": "○",
    "started": "✓",
    "folded": "+",
    "refused": "⊘",
    "late": "!",
    "set_aside": "!",
    "fresh": "✓",
    "stale": "≠",
    "missing": "∅",
    "written": "+",
}

# A name, and the text that code gives it: `a="x"`, `a: str = "x"`, `"a": "x"` or `"a": Param("x")`.
_GIVEN_TEXT = re.compile(
    r"""(?<![\w-])(([\w-]++)["']?\]? *+(?::[\w |]++=|[:=])\s*+"""
    r"(?:Param\(\s*+(?:default=)?)?[bfru]?)"
    r"""("(?:[^"\\\n]|\\.)++"|'(?:[^'\\\n]|\\.)++')"""
)
_UNITS = (("d", 86_400), ("h", 3_600), ("m", 60), ("s", 1))


def when(at: datetime | None, zone: tzinfo, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    """Format an instant in a zone, or None as a dash. An hour that is repeated names its zone."""
    if at is None:
        return "\N{EN DASH}"
    local = in_zone(at, zone)
    is_repeated = local.replace(fold=0).utcoffset() != local.replace(fold=1).utcoffset()
    return local.strftime(f"{form} %Z" if is_repeated and form.endswith(("%M", "%S")) else form)


def typed(at: datetime, zone: tzinfo) -> str:
    """Format an instant for a form. Its offset tells apart the hours that a zone repeats."""
    local = in_zone(at, zone)
    return local.isoformat(timespec="auto" if local.second or local.microsecond else "minutes")


def length(span: timedelta) -> str:
    """Format a duration by its two largest units, as in `3h 5m`."""
    seconds = max(span.total_seconds(), 0)
    if seconds < 10:
        return f"{seconds:.1f}s" if seconds >= 1 else f"{seconds * 1000:.0f}ms"
    rest, parts = round(seconds), list[str]()
    for unit, size in _UNITS:
        amount, rest = divmod(rest, size)
        if amount or parts:
            parts.append(f"{amount}{unit}" if amount else "")
    return " ".join(parts[:2]).strip()


def ago(at: datetime, now: datetime) -> str:
    """Format an instant relative to the present, as in `5m ago` or `in 2h`."""
    seconds = abs((now - at).total_seconds())
    if seconds < 60:
        return "just now" if at <= now else "in under 1m"
    span = length(timedelta(minutes=seconds // 60))
    return f"{span} ago" if at <= now else f"in {span}"


def freshness(at: datetime, now: datetime) -> str:
    """Format how fresh data is. While a window is open, the data is current until it closes."""
    return ago(at, now) if at <= now else f"current for {ago(at, now).removeprefix('in ')}"


def took(timed: Any, now: datetime) -> str:
    """Format the duration of anything that has `started_at` and `ended_at`."""
    return length((timed.ended_at or now) - timed.started_at) if timed.started_at else "\N{EN DASH}"


def pretty(text: str, name: str = "") -> str:
    """Format stored JSON, masked as the API would mask it for this caller."""
    value = masked(json.loads(text), name)
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= 100 else json.dumps(value, ensure_ascii=False, indent=2)


def masked_source(code: str) -> str:
    """Mask the texts that source code gives to names like `password`, as the API masks values."""

    def shown(given: re.Match[str]) -> str:
        quote, text = given[3][0], given[3][1:-1]
        return f"{given[1]}{quote}{masked(text, given[2])}{quote}"

    return _GIVEN_TEXT.sub(shown, code)


def prose(text: str) -> Markup:
    """Mark up as code the commands that a message has between backticks."""
    parts = text.split("`") if text.count("`") % 2 == 0 else [text]
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))


def text_width(text: str) -> int:
    """Return how many columns text takes, where an East Asian character takes two."""
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def fitted(text: str, columns: int) -> str:
    """Shorten text that cannot wrap by cutting out its middle, since ids differ at their ends."""
    if text_width(text) <= columns:
        return text
    half = (columns - 1) // 2
    while text_width(shortened := f"{text[:half]}…{text[-half:]}") > columns:
        half -= 1
    return shortened


FILTERS: dict[str, Callable[..., Any]] = {
    "when": when,
    "typed": typed,
    "length_of": length,
    "ago": ago,
    "freshness": freshness,
    "took": took,
    "size": format_size,
    "pretty": pretty,
    "fitted": fitted,
    "masked": masked,
    "masked_source": masked_source,
    "prose": prose,
    "some": short_list,
    "counted": counted,
    "number": "{:,}".format,
    "words": lambda state: state.replace("_", " "),
}
