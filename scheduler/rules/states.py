"""The states of runs and tasks, and the moves between them, which docs/architecture.md draws."""

from enum import StrEnum


class RunType(StrEnum):
    """What started a run."""

    SCHEDULED = "scheduled"
    DATASET = "dataset"
    BACKFILL = "backfill"
    MANUAL = "manual"
    TRIGGERED = "triggered"
    DEMAND = "demand"


class RunState(StrEnum):
    """The state of a run. A stopped run has its final state while its teardowns still run."""

    QUEUED = "queued"
    RUNNING = "running"
    SUCCESS = "success"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def finished(self) -> bool:
        """Whether this is a final state. The run may still have teardowns to run."""
        return self not in (RunState.QUEUED, RunState.RUNNING)


class TaskState(StrEnum):
    """The state of a task instance."""

    PENDING = "pending"
    QUEUED = "queued"
    RUNNING = "running"
    RETRYING = "retrying"
    WAITING = "waiting"
    SUCCESS = "success"
    FAILED = "failed"
    SKIPPED = "skipped"
    UPSTREAM_FAILED = "upstream_failed"
    CANCELLED = "cancelled"


class Outcome(StrEnum):
    """What became of a firing, as the history records it."""

    STARTED = "started"
    QUEUED = "queued"
    FOLDED = "folded"
    SKIPPED = "skipped"
    MISSED = "missed"
    REFUSED = "refused"
    INTERRUPTED = "interrupted"
    LATE = "late"  # a run, or a task of it, missed its SLA
    FAILED = "failed"  # a firing, a task or a run has made a step of a pass fail
    SET_ASIDE = "set_aside"


PROBLEMS = tuple(sorted({*Outcome} - {Outcome.STARTED, Outcome.QUEUED, Outcome.FOLDED}))

_T = TaskState
TASK_PASSED = frozenset({_T.SUCCESS, _T.SKIPPED})
TASK_FAILED = frozenset({_T.FAILED, _T.UPSTREAM_FAILED, _T.CANCELLED})
TASK_FINISHED = TASK_PASSED | TASK_FAILED

# What the scheduler may do by itself. A person's clear, mark or cancel may move a task anywhere.
TASK_MOVES: dict[TaskState, set[TaskState]] = {
    _T.PENDING: {_T.QUEUED, _T.SKIPPED, _T.UPSTREAM_FAILED},
    _T.QUEUED: {_T.RUNNING, _T.SUCCESS, _T.FAILED, _T.PENDING},
    _T.RUNNING: {_T.SUCCESS, _T.FAILED, _T.SKIPPED, _T.RETRYING, _T.WAITING, _T.QUEUED},
    _T.RETRYING: {_T.QUEUED},
    _T.WAITING: {_T.QUEUED},
}
