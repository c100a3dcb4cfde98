"""Which tasks a clear or a mark touches."""

from typing import NamedTuple

from scheduler.rules.progress import Progress, Task
from scheduler.rules.requests import Clear, Mark
from scheduler.rules.states import TASK_FAILED, TASK_FINISHED, TaskState


class Clearing(NamedTuple):
    whole: list[str]  # tasks that begin again, mapped ones from their expansion
    instances: list[Task]  # failed instances that run again with the arguments that they had


def to_clear(progress: Progress, request: Clear) -> Clearing:
    graph, chosen = progress.graph, _named(progress, request.task_ids)
    if request.failed:
        chosen = [task for task in chosen if task.state in TASK_FAILED or task.was_stopped]
    whole = {
        task.task_id
        for task in chosen
        if not (request.failed and task.item is not None and graph.tasks[task.task_id].mapped)
    }
    if not request.only:
        named = {task.task_id for task in chosen}
        whole.update(graph.with_downstream(c for name in named for c in graph.downstream[name]))
        whole |= graph.fixtures(whole | named)
    return Clearing(sorted(whole), [task for task in chosen if task.task_id not in whole])


def to_mark(progress: Progress, request: Mark) -> list[Task]:
    """Marking a whole run leaves the tasks that already agree with the mark as they are."""
    chosen = _named(progress, request.task_ids)
    if request.task_ids:
        return [task for task in chosen if task.state != request.state]
    kept = TASK_FINISHED if request.state == "failed" else TASK_FINISHED - TASK_FAILED
    return [task for task in chosen if task.state not in kept]


def released_by(progress: Progress, marked: list[Task]) -> list[Task]:
    """The tasks below that never ran because of how the marked ones had ended."""
    never_ran = (TaskState.UPSTREAM_FAILED, TaskState.SKIPPED, TaskState.CANCELLED)
    marked_ids = {task.task_id for task in marked}
    return [
        task
        for task_id in progress.graph.with_downstream(marked_ids)
        if task_id not in marked_ids
        for task in progress.tasks[task_id].values()
        if task.state in never_ran and task.started_at is None
    ]


def _named(progress: Progress, task_ids: tuple[str, ...]) -> list[Task]:
    progress.graph.require(task_ids)
    names = dict.fromkeys(task_ids or progress.tasks)
    return [task for task_id in names for task in progress.tasks[task_id].values()]
