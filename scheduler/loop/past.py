"""`depends_on_past`: which tasks a run's forerunner holds back."""

from collections.abc import Collection

from sqlalchemy import Connection

from scheduler.loop.passes import Pass
from scheduler.loop.state import Work
from scheduler.rules.progress import Progress, Task
from scheduler.rules.states import TASK_PASSED
from scheduler.store import runs
from scheduler.store.runs import RunRow


def holds(p: Pass, work: Work) -> bool:
    """Whether the previous run holds back a task that is about to start."""
    run, task = work.run, work.task
    free = p.dag_of(run.row).free_of_past
    if not run.progress.minds_past(task) or task.task_id in free.get(run.row.id, ()):
        return False
    p.flush()
    if held_back(p.conn, run.row, run.progress, [task]):
        return True
    free.setdefault(run.row.id, set()).add(task.task_id)
    return False


def held_back(
    conn: Connection, run: RunRow, progress: Progress, tasks: Collection[Task]
) -> dict[Task, list[str]]:
    """Those of these tasks that must wait, each with the earlier tasks that it waits for."""
    previous = runs.previous(conn, run) if tasks else None
    if previous is None:
        return {}
    graph, held = progress.graph, {}
    passed: dict[str, bool] = {}
    for task in runs.load_tasks(conn, [previous.id])[previous.id]:
        if not task.dormant:
            passed[task.task_id] = passed.get(task.task_id, True) and task.state in TASK_PASSED
    for task in tasks:
        name = task.task_id
        also = graph.downstream[name] if graph.tasks[name].wait_for_downstream else ()
        # A task that a finished run has no row for was not in the DAG then.
        if open_ := [n for n in (name, *also) if not passed.get(n, previous.ended_at is not None)]:
            held[task] = open_
    return held
