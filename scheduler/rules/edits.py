"""Which tasks a clear or a mark touches."""

from scheduler.rules.progress import Progress, Task
from scheduler.rules.requests import Clear, Mark
from scheduler.rules.states import TASK_FAILED, TASK_FINISHED, TaskState


def to_clear(progress: Progress, request: Clear) -> list[Task]:
    chosen = _named(progress, request.task_ids)
    if request.failed:
        chosen = [task for task in chosen if task.state in TASK_FAILED]
    if request.only:
        return chosen
    children = (child for task in chosen for child in progress.graph.downstream[task.task_id])
    below = progress.graph.with_downstream(children)
    return list(
        dict.fromkeys([*chosen, *(t for id_ in below for t in progress.tasks[id_].values())])
    )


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
