"""Decides which teardowns must still run when a run's tasks are stopped, cleared or marked.

A teardown that is `teardown_due` runs once the tasks above it have finished, however they ended.
"""

from collections.abc import Iterable
from datetime import datetime

from scheduler.rules.states import TASK_FINISHED, TASK_PASSED, TaskState
from scheduler.rules.tasks.progress import RunProgress, Task


def keep_due(progress: RunProgress, tasks: Iterable[Task]) -> None:
    """Make the teardowns of the started setups among `tasks` due. Call it before editing those."""
    graph = progress.graph
    scopes = {
        progress.scope_of(task, teardown)
        for task in tasks
        for teardown in graph.teardowns.get(task.task_id, ())
        if (task.state == TaskState.SUCCESS or task.has_begun) and not progress.expands(task)
    }
    for scope in scopes:
        for teardown in progress.within(*scope):
            if teardown.state not in TASK_PASSED:
                progress.set_due(teardown)


def any_due(progress: RunProgress, setup: Task) -> bool:
    """Return whether any teardown of this setup is due."""
    names = progress.graph.teardowns.get(setup.task_id, ())
    return any(task.teardown_due for name in names for task in progress.related(setup, name))


def to_stop(progress: RunProgress, now: datetime, *, spare_teardowns: bool) -> list[Task]:
    """Return the tasks that end when their run is stopped, and make the other teardowns due."""
    if spare_teardowns:
        keep_due(progress, progress)
        has_started = any(task.started_at for task in progress)
        for task in [task for task in progress if task.state not in TASK_FINISHED]:
            spec = progress.graph.tasks[task.task_id]
            if not spec.is_teardown or task.teardown_due:
                continue
            if task.has_begun or (has_started and not progress.graph.parent_setups(spec)):
                progress.set_due(task)
            else:
                progress.restore_due(task, now)
    unfinished = (task for task in progress if task.state not in TASK_FINISHED)
    return [task for task in unfinished if not (spare_teardowns and task.teardown_due)]
