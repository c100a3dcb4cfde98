"""Decides whether a task is retried after an attempt, and after what delay."""

from datetime import timedelta
from typing import NamedTuple

from dag_parser.spec.attempt import Result
from dag_parser.spec.task import TaskSpec
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.progress import Task

MAX_INTERRUPTIONS = 3
LONGEST_BACKOFF = timedelta(days=1).total_seconds()


class AfterAttempt(NamedTuple):
    """A task's new state and counts, and the delay before its retry if it has one."""

    state: TaskState
    failures: int
    interruptions: int
    delay: timedelta | None = None


def after_attempt(spec: TaskSpec, task: Task, result: Result) -> AfterAttempt:
    """Decide what follows a result. A task's first few interruptions use none of its retries."""
    failures, interruptions = task.failures, task.interruptions
    if result.state == "interrupted":
        interruptions += 1
        if spec.rerun_if_interrupted and interruptions <= MAX_INTERRUPTIONS:
            return AfterAttempt(TaskState.QUEUED, failures, interruptions)
    elif result.state != "failed":
        return AfterAttempt(TaskState(result.state), failures, interruptions)
    if not result.retryable or failures >= spec.retries:
        return AfterAttempt(TaskState.FAILED, failures + 1, interruptions)
    delay = retry_delay(spec, failures)
    return AfterAttempt(TaskState.RETRYING, failures + 1, interruptions, delay)


def earlier_tries(spec: TaskSpec, task: Task) -> int:
    """Count the tries since the task was last cleared. Some interruptions count as failures."""
    forgiven = MAX_INTERRUPTIONS if spec.rerun_if_interrupted else 0
    return task.failures + min(task.interruptions, forgiven)


def retry_delay(spec: TaskSpec, earlier_failures: int) -> timedelta:
    """Return the delay before a retry, with its exponential backoff and its limit applied."""
    ceiling = spec.max_retry_delay
    if ceiling is None:
        ceiling = max(spec.retry_delay, LONGEST_BACKOFF)
    try:
        seconds = spec.retry_delay * float(spec.retry_backoff) ** earlier_failures
    except OverflowError:
        seconds = ceiling if spec.retry_delay else 0
    return timedelta(seconds=min(seconds, ceiling))
