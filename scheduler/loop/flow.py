"""Moving runs forward: releasing the tasks that may run, and ending the runs that are done."""

from collections.abc import Iterable

from dag_parser.spec.attempt import Emission
from scheduler.loop import datasets, lifecycle
from scheduler.loop.passes import Pass
from scheduler.loop.state import Dag, Run, Work
from scheduler.rules.states import TASK_PASSED, TaskState
from scheduler.store import runs


def ring_timers(p: Pass) -> None:
    for subject in p.state.timers.due(p.now):
        if isinstance(subject, Dag):
            if subject.wake_at and subject.wake_at <= p.now:
                subject.wake_at = None
                p.revisit(subject)
        elif p.state.is_running(subject.run) and (due := subject.task.due_at) and due <= p.now:
            subject.run.progress.move(subject.task, TaskState.QUEUED, p.now)
            lifecycle.enqueue(p, subject)
            p.touch(subject.run)


def advance_runs(p: Pass) -> None:
    settle_runs(p)
    datasets.publish(p)


def settle_runs(p: Pass) -> None:
    dirty = p.state.dirty_runs
    while dirty:
        for run in list(dirty):
            if run in dirty:
                del dirty[run]
                advance(p, run)


def advance(p: Pass, run: Run) -> None:
    """Also right for a run that holds no place, which is queued if it has more to do."""
    progress, dag = run.progress, p.dag_of(run.row)
    while True:
        for task in progress.release(p.now):
            _queued(p, Work(run, task))
        if not (progress.awaiting_past and _release_from_past(p, run)):
            break
    if any(progress.graph.tasks[task.task_id].depends_on_past for task in progress.changed):
        lifecycle.wake_successor(p, run.row)
    p.save_tasks(run)
    if state := progress.result():
        lifecycle.end(p, run, state)
    elif progress.blocked_only_by_past():
        lifecycle.requeue(p, run, dag.parked)
    elif not p.state.is_running(run):
        lifecycle.requeue(p, run, dag.waiting)


def succeed(p: Pass, work: Work, emissions: Iterable[Emission] | None = None) -> None:
    """Emit a task's events. Without an attempt to say which, those are all of its outlets."""
    datasets.emit(p, work, map(Emission, work.spec.outlets) if emissions is None else emissions)


def _queued(p: Pass, work: Work) -> None:
    if not work.spec.empty:
        lifecycle.enqueue(p, work)
        return
    work.run.progress.move(work.task, TaskState.SUCCESS, p.now)
    work.task.started_at = p.now
    succeed(p, work)


def _release_from_past(p: Pass, run: Run) -> bool:
    """Queue the tasks whose namesakes in the previous run have passed. Says whether any were."""
    p.flush()
    freed = list(run.progress.awaiting_past)
    if previous := runs.previous(p.conn, run.row):
        states: dict[str, bool] = {}
        for task in runs.load_tasks(p.conn, [previous.id])[previous.id]:
            states[task.task_id] = states.get(task.task_id, True) and task.state in TASK_PASSED
        # A task that a finished run has no row for was not in the DAG then.
        freed = [t for t in freed if states.get(t.task_id, previous.ended_at is not None)]
    for task in freed:
        run.progress.move(task, TaskState.QUEUED, p.now)
        _queued(p, Work(run, task))
    return bool(freed)
