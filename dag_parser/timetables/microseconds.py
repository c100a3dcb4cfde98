"""Instants as integers, counted from 0001-01-01 UTC.

Integers are exact and cannot overflow, and two of them never differ only in `fold`.
"""

from datetime import UTC, datetime, timedelta

ORIGIN = datetime.min.replace(tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
MICROS_PER_SECOND = 1_000_000
SECONDS_PER_DAY = 86_400
LAST_MICRO = (datetime.max - datetime.min) // MICROSECOND
LAST_SECOND = LAST_MICRO // MICROS_PER_SECOND


def to_micros(instant: datetime) -> int:
    """Return an aware datetime as microseconds since `ORIGIN`."""
    # Not `instant - ORIGIN`: pendulum overrides subtraction, and rounds it through a float.
    return datetime.__sub__(instant, ORIGIN) // MICROSECOND


def from_micros(micros: int) -> datetime | None:
    """Return the instant in UTC, or None if it lies outside the years 1 to 9999."""
    return ORIGIN + micros * MICROSECOND if 0 <= micros <= LAST_MICRO else None
