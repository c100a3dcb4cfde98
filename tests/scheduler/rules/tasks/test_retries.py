"""What follows an attempt."""

import pytest

from dag_parser.spec.attempt import Result
from scheduler.rules.tasks.progress import Task
from scheduler.rules.tasks.retries import after_attempt, retry_delay
from tests.scheduler.rules.literals import task


@pytest.mark.parametrize(
    ("options", "before", "result", "expected"),
    [  # `before` is failures and interruptions; `expected` is a state and the same two
        ({}, (0, 0), Result("success"), ("success", 0, 0)),
        ({"retries": 2}, (1, 0), Result("skipped"), ("skipped", 1, 0)),
        ({}, (0, 0), Result("waiting"), ("waiting", 0, 0)),
        ({}, (0, 0), Result("failed"), ("failed", 1, 0)),
        ({"retries": 2}, (1, 0), Result("failed"), ("retrying", 2, 0)),
        ({"retries": 2}, (2, 0), Result("failed"), ("failed", 3, 0)),
        ({"retries": 2}, (0, 0), Result("failed", retryable=False), ("failed", 1, 0)),
        ({}, (0, 2), Result("interrupted"), ("queued", 0, 3)),
        ({}, (0, 3), Result("interrupted"), ("failed", 1, 4)),
        ({"retries": 1}, (0, 3), Result("interrupted"), ("retrying", 1, 4)),
        ({"rerun_if_interrupted": False}, (0, 0), Result("interrupted"), ("failed", 1, 1)),
    ],
)
def test_the_next_state(options, before, result, expected):
    instance = Task("a", failures=before[0], interruptions=before[1])
    assert after_attempt(task("a", **options), instance, result)[:3] == expected


@pytest.mark.parametrize(
    ("delay", "backoff", "longest", "earlier_failures", "seconds"),
    [
        (10, 1, None, 5, 10),
        (10, 2, None, 0, 10),
        (10, 2, None, 3, 80),
        (10, 2, 60, 3, 60),
        (10, 2, None, 20, 86_400),
        (10, 2, None, 5_000, 86_400),
        (200_000, 2, None, 1, 200_000),
        (0, 2, None, 5, 0),
        (0, 2, None, 5_000, 0),
    ],
)
def test_the_delay(delay, backoff, longest, earlier_failures, seconds):
    spec = task("a", retry_delay=delay, retry_backoff=backoff, max_retry_delay=longest)
    assert retry_delay(spec, earlier_failures).total_seconds() == seconds
