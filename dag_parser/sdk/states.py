"""Airflow's names for states and rules. Each equals its string, so either may be written."""

from enum import StrEnum, auto


class WeightRule(StrEnum):
    """Which tasks' weights add to a task's priority: those below it, those above it, or none."""

    DOWNSTREAM = auto()
    UPSTREAM = auto()
    ABSOLUTE = auto()


class DagRunState(StrEnum):
    """The states of a run, as `dag_run.state` gives them."""

    QUEUED = auto()
    RUNNING = auto()
    SUCCESS = auto()
    FAILED = auto()


class DagRunType(StrEnum):
    """What started a run, as `dag_run.run_type` gives it."""

    SCHEDULED = auto()
    MANUAL = auto()
    BACKFILL_JOB = "backfill"
    OPERATOR_TRIGGERED = auto()
    DATASET_TRIGGERED = auto()
    ASSET_TRIGGERED = auto()


class TaskInstanceState(StrEnum):
    """The states of a task instance, as `ti.state` gives them."""

    REMOVED = auto()
    SCHEDULED = auto()
    QUEUED = auto()
    RUNNING = auto()
    SUCCESS = auto()
    RESTARTING = auto()
    FAILED = auto()
    UP_FOR_RETRY = auto()
    UP_FOR_RESCHEDULE = auto()
    UPSTREAM_FAILED = auto()
    SKIPPED = auto()
    DEFERRED = auto()


_T = TaskInstanceState


class State:
    """The states of tasks and of runs together, and the usual sets of them."""

    NONE = None
    REMOVED, SCHEDULED, QUEUED, RUNNING = _T.REMOVED, _T.SCHEDULED, _T.QUEUED, _T.RUNNING
    SUCCESS, FAILED, SKIPPED = _T.SUCCESS, _T.FAILED, _T.SKIPPED
    UPSTREAM_FAILED, RESTARTING, DEFERRED = _T.UPSTREAM_FAILED, _T.RESTARTING, _T.DEFERRED
    UP_FOR_RETRY, UP_FOR_RESCHEDULE = _T.UP_FOR_RETRY, _T.UP_FOR_RESCHEDULE

    task_states = (None, *_T)
    dag_states = tuple(DagRunState)
    success_states = frozenset({SUCCESS, SKIPPED})
    failed_states = frozenset({FAILED, UPSTREAM_FAILED})
    finished = success_states | failed_states | {REMOVED}
    unfinished = frozenset(task_states) - finished
    finished_dr_states = frozenset({DagRunState.SUCCESS, DagRunState.FAILED})
    unfinished_dr_states = frozenset(dag_states) - finished_dr_states
