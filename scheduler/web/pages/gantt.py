"""Works out the bars of a run's Gantt chart, and its critical path."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from dag_parser.spec.task import TaskSpec, TriggerRule
from scheduler.rules.states import TASK_FAILED, TaskState
from scheduler.rules.tasks import phases
from scheduler.rules.tasks.progress import Task
from scheduler.rules.tasks.retries import earlier_tries
from scheduler.store.tasks.task_instances import AttemptRow

_WAITS = {
    "deferred": "deferred",
    "rescheduled": "rescheduled",
    "approval": "waiting for approval",
    "run": "waiting for another run",
}
_RELEASED_BY_FIRST: dict[TriggerRule, frozenset[str]] = {
    TriggerRule.ONE_SUCCESS: frozenset({TaskState.SUCCESS}),
    TriggerRule.ONE_FAILED: TASK_FAILED,
    TriggerRule.ONE_DONE: TASK_FAILED | {TaskState.SUCCESS},
}


class Bar(NamedTuple):
    """A span of time in which a task ran or waited."""

    state: str
    start: datetime
    end: datetime
    label: str
    is_wait: bool = False


class Timed(Protocol):
    """How a task stands in a run."""

    started_at: datetime | None
    ended_at: datetime | None

    @property
    def state(self) -> str:
        """The state of the task."""


def bars(spec: TaskSpec, task: Task, attempts: Sequence[AttemptRow], now: datetime) -> list[Bar]:
    """Return what a task instance has done, in order, from its row and its latest attempts."""
    queued = "queued for a slot" + (f" and the pool {spec.pool}" if spec.pool else "")
    # A try that ended before the task was last cleared was not followed by a retry.
    has_failed = bool(attempts) and attempts[-1].state in (TaskState.FAILED, "interrupted")
    first_retried = task.try_number - earlier_tries(spec, task) + has_failed
    is_between_tries = has_failed and task.state in (TaskState.RETRYING, TaskState.QUEUED)
    until = task.queued_at or task.ended_at or now
    tries = [list(_of_try(attempt, until, queued)) for attempt in attempts]
    next_starts = [each[0].start for each in tries[1:]] + [until if is_between_tries else None]
    found: list[Bar] = []
    for attempt, own, next_start in zip(attempts, tries, next_starts, strict=False):
        found += own
        if next_start and attempt.try_number >= first_retried:
            found.append(Bar(TaskState.RETRYING, own[-1].end, next_start, "waiting to retry", True))
    if task.started_at and not attempts:  # as in a run that was imported from Airflow
        found.append(Bar(task.state, task.started_at, until, task.state.replace("_", " ")))
    if task.state == TaskState.QUEUED and task.queued_at:
        found.append(Bar(TaskState.QUEUED, task.queued_at, now, queued, True))
    return [bar for bar in found if bar.end > bar.start or not bar.is_wait]


def _of_try(attempt: AttemptRow, until: datetime, queued: str) -> Iterator[Bar]:
    parts = phases.of_try(attempt.phases, attempt.queued_at, attempt.started_at)
    ends = [*(part.since for part in parts[1:]), attempt.ended_at or until]
    for part, end in zip(parts, ends, strict=True):
        if part.kind == "running":
            state = attempt.state if part is parts[-1] else TaskState.RUNNING
            outcome = state if part is parts[-1] else "ran"
            yield Bar(state, part.since, end, f"try {attempt.try_number}, {outcome}")
        elif part.kind == "queued":
            yield Bar(TaskState.QUEUED, part.since, end, queued, True)
        else:
            yield Bar(TaskState.WAITING, part.since, end, _WAITS[part.kind], True)


def critical_path(
    tasks: Mapping[str, TaskSpec], timed: Mapping[str, Timed], now: datetime
) -> list[str]:
    """Return the chain of tasks that decided how long a run took, or has taken so far.

    It ends at the task that was the last to be at work. Each task before that is the one whose end
    released the next. `tasks` has each task after its upstream tasks.
    """
    at_work = [
        task_id
        for task_id in tasks
        if timed[task_id].state == TaskState.QUEUED
        or (timed[task_id].started_at and timed[task_id].state != TaskState.PENDING)
    ]

    def lateness(task_id: str) -> tuple[datetime, bool]:
        end = timed[task_id].ended_at
        return end or now, end is None

    path = [max(reversed(at_work), key=lateness)] if at_work else []
    while path and (before := _released_by(tasks[path[-1]], timed, lateness(path[-1])[0])):
        path.append(before)
    return path[::-1]


def _released_by(task: TaskSpec, timed: Mapping[str, Timed], end: datetime) -> str | None:
    """Return the upstream task that a task waited for longest. One that ran again later is not."""
    ends = {
        name: at
        for name in (*task.upstream, *task.outlasts)
        if (at := timed[name].ended_at)
        if at <= end
    }
    if task.trigger_rule == TriggerRule.ALWAYS:
        return None
    if states := _RELEASED_BY_FIRST.get(task.trigger_rule):
        enough = (name for name in ends if timed[name].state in states)
        return min(enough, key=ends.__getitem__, default=None)
    # Of two that ended together, one that ran comes before one that was only passed over.
    return max(ends, key=lambda name: (ends[name], bool(timed[name].started_at)), default=None)
