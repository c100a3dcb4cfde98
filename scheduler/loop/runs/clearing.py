"""Makes tasks of a run begin again, or end in a chosen state. Clears, marks and cancels use it."""

from collections.abc import Sequence
from itertools import islice

import msgspec

from dag_parser.spec.code import Pin
from scheduler.loop import budget
from scheduler.loop.datasets import publishing
from scheduler.loop.passes import Pass
from scheduler.loop.state import Run, TaskInstance
from scheduler.loop.tasks import attempts
from scheduler.rules.requests import Clear
from scheduler.rules.states import TaskState
from scheduler.rules.tasks import clear_and_mark, nested_mapping, teardowns
from scheduler.rules.tasks.clear_and_mark import Clearing, ForcedEnd, can_end_later
from scheduler.rules.tasks.progress import Task
from scheduler.store.tasks import task_instances


def reset_tasks(p: Pass, run: Run, request: Clear, pin: Pin) -> list[Task]:
    """Move the run to this code, and reset and return the tasks that the request covers.

    If the request covers none, nothing changes. The caller saves the run's row and its tasks.
    """
    graph, code = p.version(pin)
    row, reason = run.row, f"cleared by {request.by}"
    progress, clearing, gone = clear_and_mark.to_clear_on(graph, run.progress, request)
    if request.failed and not any(clearing):
        return []
    force(p, run, gone, TaskState.CANCELLED, reason)
    p.save_tasks(run)
    run.progress, run.code = progress, code
    if row.first_version_id is None and (row.version_id, row.snapshot) != pin:
        row.first_version_id, row.first_snapshot = row.version_id, row.snapshot
    row.version_id, row.snapshot = pin
    return reset(p, run, clearing, reason)


def reset(p: Pass, run: Run, clearing: Clearing, reason: str) -> list[Task]:
    """Make these tasks pending, without their attempts and XComs, and return them."""
    progress = run.progress
    cleared = clearing.tasks(progress)
    teardowns.keep_due(progress, cleared)
    # A teardown that is due may need what its setup pushed, until that has run again.
    due = {task.task_id for task in progress if task.teardown_due}
    setups = {name for name, below in progress.graph.teardowns.items() if due.intersection(below)}
    for task in cleared:
        attempts.abandon(p, TaskInstance(run, task), reason)
    for task in clearing.instances:
        progress.reset(task, p.now)
    nested_mapping.drop_elements(progress, clearing.to_expand, p.now)
    for task_id in clearing.whole:
        progress.collapse(task_id, p.now)
    p.delete_xcoms(run.row.id, [task for task in cleared if task.task_id not in setups])
    return cleared


def force(p: Pass, run: Run, tasks: Sequence[Task], state: TaskState, reason: str) -> None:
    """Put tasks in a final state. One that had begun, and is failed, gets its failure callback."""
    teardowns.keep_due(run.progress, tasks)
    ends = {}
    if between_tries := {task.task_id for task in tasks if _is_between_tries(task)}:
        p.flush()
        ends = task_instances.ends_of_tries(p.conn, run.row.id, between_tries)
    for task in tasks:
        had_begun, ended_at = task.has_begun, task.ended_at
        if _is_between_tries(task):
            ended_at = ends.get((task.task_id, task.map_index, task.try_number))
        attempts.abandon(p, TaskInstance(run, task), reason)
        run.progress.force(task, state, ended_at or p.now)
        task.error = reason
        if had_begun and state == TaskState.FAILED:
            p.callbacks.after_task(p, TaskInstance(run, task))


def _is_between_tries(task: Task) -> bool:
    return task.has_begun and task.state != TaskState.RUNNING and not task.wait


def stop(p: Pass, run: Run, tasks: Sequence[Task], how: ForcedEnd) -> None:
    """End the tasks of a run that is being stopped. If very many, the idle ones end later."""
    if len(tasks) > budget.TASKS:
        run.row.remainder = msgspec.json.encode(how).decode()
        tasks = [task for task in tasks if not can_end_later(run.progress, task)]
    end(p, run, tasks, how)


def go_on_stopping(p: Pass, run: Run, most: int | None = None) -> int:
    """End up to `most` of the tasks that `stop` has left for later, and return how many."""
    if run.row.remainder is None:
        return 0
    tasks = list(islice((t for t in run.progress if can_end_later(run.progress, t)), most))
    end(p, run, tasks, msgspec.json.decode(run.row.remainder, type=ForcedEnd))
    p.save_tasks(run)
    if len(tasks) != most:
        run.row.remainder = None
        p.save_run(run.row)
    return len(tasks)


def catch_up(p: Pass, run: Run) -> None:
    """Finish an expansion or a stop that was split over passes, so that an edit sees all tasks."""
    run.progress.go_on_expanding(p.now)
    p.save_tasks(run)
    go_on_stopping(p, run)


def end(p: Pass, run: Run, tasks: Sequence[Task], how: ForcedEnd) -> None:
    """Put tasks in a final state at once, and emit their outlets if `how` says so."""
    for task in tasks if how.state == TaskState.SUCCESS else ():
        if task.started_at is None:
            task.last_write = p.state.last_write
    force(p, run, tasks, how.state, how.reason)
    for task in tasks if how.emits else ():
        publishing.task_succeeded(p, TaskInstance(run, task))
