"""`depends_on_past`: which tasks a run's forerunner holds back."""

from sqlalchemy import Connection

from scheduler.rules.progress import Progress, Task
from scheduler.rules.states import TASK_PASSED
from scheduler.store import runs
from scheduler.store.runs import RunRow


def held_back(conn: Connection, run: RunRow, progress: Progress) -> dict[Task, list[str]]:
    """Of the tasks that await the past, those that still must, and for which earlier tasks."""
    previous = runs.previous(conn, run) if progress.awaiting_past else None
    if previous is None:
        return {}
    graph, held = progress.graph, {}
    passed: dict[str, bool] = {}
    for task in runs.load_tasks(conn, [previous.id])[previous.id]:
        if not task.dormant:
            passed[task.task_id] = passed.get(task.task_id, True) and task.state in TASK_PASSED
    for task in progress.awaiting_past:
        name = task.task_id
        also = graph.downstream[name] if graph.tasks[name].wait_for_downstream else ()
        # A task that a finished run has no row for was not in the DAG then.
        if open_ := [n for n in (name, *also) if not passed.get(n, previous.ended_at is not None)]:
            held[task] = open_
    return held
