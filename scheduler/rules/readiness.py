"""Whether a task may run, given the states of its upstream tasks."""

from collections import Counter

from scheduler.rules.states import TaskState


def verdict(upstream: Counter[TaskState], total: int) -> TaskState:
    """The state that a pending task moves to; `PENDING` while that cannot be told."""
    if upstream[TaskState.FAILED] or upstream[TaskState.UPSTREAM_FAILED]:
        return TaskState.UPSTREAM_FAILED
    if upstream[TaskState.CANCELLED]:
        return TaskState.UPSTREAM_FAILED
    if upstream[TaskState.SUCCESS] == total:
        return TaskState.QUEUED
    # Waiting for the rest makes the result the same whichever parent finishes first.
    if upstream[TaskState.SUCCESS] + upstream[TaskState.SKIPPED] == total:
        return TaskState.SKIPPED
    return TaskState.PENDING
