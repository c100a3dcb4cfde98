"""Moves runs forward: queues the tasks that may run, and ends the runs that are done."""

from functools import partial

from scheduler.loop.datasets import publishing
from scheduler.loop.passes import Pass
from scheduler.loop.runs import clearing, depends_on_past, lifecycle
from scheduler.loop.state import Run, TaskInstance
from scheduler.loop.tasks import attempts
from scheduler.rules.states import RunState, TaskState
from scheduler.rules.tasks import teardowns
from scheduler.rules.tasks.clear_and_mark import ForcedEnd


def advance_and_publish(p: Pass) -> None:
    """Advance the dirty runs, and deliver the dataset events emitted so far in this pass."""
    advance_dirty_runs(p)
    p.emitted.publish(p, partial(publishing.deliver, p))


def advance_dirty_runs(p: Pass) -> None:
    """Advance each dirty run, until none is left."""
    dirty = p.state.dirty_runs
    while dirty:
        for run in list(dirty):
            if run in dirty:
                del dirty[run]
                p.step("advancing it", run, partial(advance_run, p, run), partial(fail_run, p, run))


def advance_run(p: Pass, run: Run) -> None:
    """Advance one run. A run that holds no run slot is queued if it has more to do."""
    progress = run.progress
    if run.row.remainder:
        p.budget.tasks -= clearing.go_on_stopping(p, run, p.budget.tasks_for_run())
    if run.row.remainder:
        p.unfinished_runs[run] = None
        return
    if failed := p.failing_fast.pop(run, None):
        attempts.fail_fast(p, failed)
    while True:
        for task in progress.release(p.now, p.budget.tasks_for_run()):
            if task.state == TaskState.QUEUED:
                _queue_task(p, TaskInstance(run, task))
        p.budget.tasks -= progress.examined
        if not (progress.is_released and progress.awaiting_past and _release_from_past(p, run)):
            break
    if progress.graph.looks_at_past and progress.changed:
        lifecycle.wake_successor(p, run.row)
    p.save_tasks(run)
    if (state := progress.result()) and run.row.is_tearing_down:
        # Only a teardown with `on_failure_fail_dagrun` can change the state that it was given.
        is_final = run.row.state != RunState.SUCCESS
        lifecycle.end(p, run, run.row.state if is_final else state, run.row.error)
    elif state:
        lifecycle.end(p, run, state)
        lifecycle.after_own_end(p, run)
    elif progress.is_released and progress.blocked_only_by_past():
        starts, since = [t.started_at for t in progress if t.started_at], run.row.timed_from
        if not starts:
            run.row.started_at = None
        if since and not any(start >= since for start in starts):
            run.row.timed_from = None  # its timeout and its SLAs have not begun
        lifecycle.requeue(p, run, blocked=True)
    elif not p.state.is_running(run):
        lifecycle.requeue(p, run)
    elif not progress.is_released:
        p.unfinished_runs[run] = None


def fail_run(p: Pass, run: Run, reason: str) -> None:
    """Stop a run as failed. Its teardowns still run, unless they are all that was left."""
    clearing.catch_up(p, run)
    was_stopped = run.row.is_tearing_down
    stopped = teardowns.to_stop(run.progress, p.now, spare_teardowns=not was_stopped)
    clearing.force(p, run, [t for t in stopped if t.started_at], TaskState.FAILED, reason)
    unstarted = [task for task in stopped if not task.started_at]
    clearing.stop(p, run, unstarted, ForcedEnd(TaskState.CANCELLED, reason))
    lifecycle.stop(p, run, RunState.FAILED, reason)
    if not was_stopped:
        lifecycle.after_own_end(p, run)


def _queue_task(p: Pass, ti: TaskInstance) -> None:
    """Queue a task that is ready. An empty task needs no process, and succeeds at once."""
    if not ti.spec.empty:
        p.queue.put(ti)
        return
    ti.run.progress.move(ti.task, TaskState.SUCCESS, p.now)
    ti.task.started_at, ti.task.last_write = p.now, p.state.last_write
    ti.run.row.started_at = ti.run.row.started_at or p.now  # it may have no run slot yet
    publishing.task_succeeded(p, ti)
    p.callbacks.after_task(p, ti)


def _release_from_past(p: Pass, run: Run) -> bool:
    """Release the tasks that the previous run no longer blocks, and return whether any were."""
    blocked = depends_on_past.blocked_task_ids(p, p.state, run, run.progress.awaiting_past)
    freed = [task for task in run.progress.awaiting_past if task.task_id not in blocked]
    for task, state in [(t, run.progress.verdict(t.task_id, t.map_index)) for t in freed]:
        run.progress.move(task, state, p.now)
        if task.state == TaskState.QUEUED:
            _queue_task(p, TaskInstance(run, task))
    return bool(freed)
