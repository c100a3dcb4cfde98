"""A shim for `airflow.utils.timezone`. Naive times are in `[core] default_timezone`, or UTC."""

import datetime as dt
from typing import Any

import pendulum

from dag_parser.sdk import current

__all__ = [
    "coerce_datetime",
    "convert_to_utc",
    "datetime",
    "from_timestamp",
    "is_localized",
    "is_naive",
    "local_timezone",
    "make_aware",
    "make_naive",
    "parse",
    "parse_timezone",
    "utc",
    "utc_epoch",
    "utcnow",
]

utc = pendulum.UTC
from_timestamp = pendulum.from_timestamp
local_timezone = pendulum.local_timezone
parse_timezone = pendulum.timezone


def _default() -> Any:
    return pendulum.timezone(current.dialects["airflow2"].default_zone)


def __getattr__(name: str) -> Any:
    if name == "TIMEZONE":
        return _default()
    raise AttributeError(name)


def is_localized(value: dt.datetime) -> bool:
    """Return whether the datetime has a zone."""
    return value.utcoffset() is not None


def is_naive(value: dt.datetime) -> bool:
    """Return whether the datetime has no zone."""
    return not is_localized(value)


def utcnow() -> dt.datetime:
    """Return the current time in UTC."""
    return dt.datetime.now(utc)


def utc_epoch() -> dt.datetime:
    """Return the start of 1970 in UTC."""
    return dt.datetime(1970, 1, 1, tzinfo=utc)


def datetime(*args: Any, **kwargs: Any) -> dt.datetime:
    """Build a datetime, in the default zone unless `tzinfo` is given."""
    return dt.datetime(*args, **{"tzinfo": _default(), **kwargs})


def parse(string: str, timezone: Any = None, *, strict: bool = False) -> Any:
    """Parse a date and time. One without a zone is in `timezone`, or else the default zone."""
    return pendulum.parse(string, tz=timezone or _default(), strict=strict)


def make_aware(value: dt.datetime | None, timezone: dt.tzinfo | None = None) -> dt.datetime | None:
    """Give a naive datetime a zone. A wall-clock time that occurs twice means the later one."""
    if value is None:
        return None
    if is_localized(value):
        raise ValueError(f"make_aware takes a naive datetime, and {value} has a zone.")
    if localize := getattr(timezone, "localize", None):  # pytz's zones are wrong without it
        aware: dt.datetime = localize(value)
        return aware
    return value.replace(tzinfo=timezone or _default(), fold=1)


def make_naive(value: dt.datetime, timezone: dt.tzinfo | None = None) -> dt.datetime:
    """Return the wall-clock time in `timezone`, without a zone."""
    if is_naive(value):
        raise ValueError(f"make_naive takes a datetime with a zone, and {value} has none.")
    there = value.astimezone(timezone or _default())
    return dt.datetime(*there.timetuple()[:6], there.microsecond)


def coerce_datetime(v: dt.datetime | None, tz: dt.tzinfo | None = None) -> dt.datetime | None:
    """Return the value as a pendulum datetime with a zone."""
    aware = make_aware(v, tz) if v is not None and is_naive(v) else v
    return None if aware is None else pendulum.instance(aware)


def convert_to_utc(value: dt.datetime | None) -> dt.datetime | None:
    """Return the same instant in UTC."""
    aware = coerce_datetime(value)
    return None if aware is None else aware.astimezone(utc)
