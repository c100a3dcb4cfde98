"""Making tasks of a run begin again, or end in a state that someone has chosen."""

from collections.abc import Sequence
from datetime import datetime

from scheduler.loop import attempts, callbacks
from scheduler.loop.library import Pin
from scheduler.loop.passes import Pass
from scheduler.loop.state import Run, Work
from scheduler.rules import edits, inner_mapping, teardowns
from scheduler.rules.edits import Clearing
from scheduler.rules.graph import Graph
from scheduler.rules.progress import UNMAPPED, Progress, Task
from scheduler.rules.requests import Clear
from scheduler.rules.states import TASK_FINISHED, TaskState
from scheduler.store import runs


def reset_tasks(p: Pass, run: Run, request: Clear, pin: Pin) -> list[Task]:
    """Move the run to this code, and reset the tasks that the request covers. Returns those.

    If it covers none, nothing changes. The caller saves the run's row and its tasks.
    """
    graph, code = p.library.pinned(p.conn, [pin])[pin]
    row, reason = run.row, f"cleared by {request.by}"
    progress = Progress(graph, [*run.progress, *run.progress.dormant.values()])
    clearing = edits.to_clear(progress, request)
    if request.failed and not any(clearing):
        return []
    if reshaped := _reshaped(run.progress, graph):
        clearing = clearing._replace(whole=[*dict.fromkeys([*clearing.whole, *reshaped])])
    gone = [
        t for t in run.progress if t.task_id not in graph.tasks and t.state not in TASK_FINISHED
    ]
    force(p, run, gone, TaskState.CANCELLED, reason)
    p.save_tasks(run)
    run.progress, run.code = progress, code
    if row.first_version_id is None and (row.version_id, row.snapshot) != pin:
        row.first_version_id, row.first_snapshot = row.version_id, row.snapshot
    row.version_id, row.snapshot = pin
    return reset(p, run, clearing, reason)


def _reshaped(progress: Progress, new: Graph) -> list[str]:
    """The tasks under way that the new code maps differently, and which so must begin again."""

    def shape(graph: Graph, task_id: str) -> object:
        return graph.tasks[task_id].mapped, graph.levels.get(task_id)

    return [
        task.task_id
        for task in (progress if progress.graph is not new else ())
        if task.state not in TASK_FINISHED
        and (task.state != TaskState.PENDING or task.map_index != UNMAPPED)
        and task.task_id in new.tasks
        and shape(progress.graph, task.task_id) != shape(new, task.task_id)
    ]


def reset(p: Pass, run: Run, clearing: Clearing, reason: str) -> list[Task]:
    progress = run.progress
    cleared = clearing.tasks(progress)
    teardowns.keep_due(progress, cleared)
    # A teardown that is due may need what its setup pushed, until that has run again.
    due = {task.task_id for task in progress if task.teardown_due}
    setups = {name for name, below in progress.graph.teardowns.items() if due.intersection(below)}
    for task in cleared:
        attempts.overrule(p, Work(run, task), reason)
    for task in clearing.instances:
        progress.reset(task, p.now)
    inner_mapping.drop_elements(progress, clearing.to_expand, p.now)
    for task_id in clearing.whole:
        progress.collapse(task_id, p.now)
    p.flush()
    runs.forget_xcoms(p.conn, run.row.id, [t for t in cleared if t.task_id not in setups])
    return cleared


def force(p: Pass, run: Run, tasks: Sequence[Task], state: TaskState, reason: str) -> None:
    """A task that had begun, and is made to fail, gets its failure callback."""
    teardowns.keep_due(run.progress, tasks)
    for task in tasks:
        had_begun, ended_at = task.has_begun, _end_of_last_try(p, run, task)
        attempts.overrule(p, Work(run, task), reason)
        run.progress.force(task, state, ended_at or p.now)
        task.error = reason
        if had_begun and state == TaskState.FAILED:
            callbacks.after_task(p, Work(run, task))


def _end_of_last_try(p: Pass, run: Run, task: Task) -> datetime | None:
    """None if the task has yet to start, or is still in its try."""
    if task.state in TASK_FINISHED:
        return task.ended_at
    if task.started_at is None or task.state == TaskState.RUNNING or task.wait:
        return None
    p.flush()
    tries = runs.attempts_of(p.conn, run.row.id, task.task_id, task.map_index)
    return tries[task.try_number].ended_at if task.try_number in tries else None
