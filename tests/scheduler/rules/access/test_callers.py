"""What a caller over HTTP may do, and how often."""

import pytest

from scheduler.rules.access.callers import LEVELS, Caller
from scheduler.rules.access.rate_limit import RateLimiter


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("read", "read"),
        ("demand", "read demand"),
        ("operate", "read demand operate"),
        ("admin", "read demand operate admin"),
    ],
)
def test_each_level_includes_those_before_it(level, expected):
    assert list(filter(Caller("key:ci", level).reaches, LEVELS)) == expected.split()


@pytest.mark.parametrize(
    ("calls_at", "waits"),
    [
        ([0, 0, 0, 0], [0, 0, 30, 30]),
        ([0, 0, 15, 30, 30], [0, 0, 15, 0, 30]),
        ([0, 600, 600, 600], [0, 0, 0, 30]),
    ],
)
def test_two_calls_a_minute(calls_at, waits):
    limiter = RateLimiter()
    assert [limiter.take(2, now) for now in calls_at] == waits
