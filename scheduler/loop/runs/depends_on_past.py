"""Finds the tasks that the previous run blocks, by `depends_on_past` or `wait_for_downstream`."""

from collections.abc import Callable, Collection

from sqlalchemy import Connection

from scheduler.loop.state import Run, State
from scheduler.loop.transaction import Transaction
from scheduler.rules.states import TASK_PASSED
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.progress import RunProgress, Task
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances

_HasPassed = Callable[[str], bool]  # whether the task with this id has passed in the previous run


def blocked_task_ids(tx: Transaction, state: State, run: Run, tasks: Collection[Task]) -> set[str]:
    """Return the ids of those of these tasks that must wait, as the leader sees it."""
    known = state.dag_of(run.row).previous_runs
    if (has_passed := known.get(run.row.id)) is None:
        tx.flush()
        previous = dag_runs.previous(tx.conn, run.row)
        if live := previous and state.runs.get(previous.id):
            has_passed = known[run.row.id] = lambda task_id: live.progress.has_passed(task_id)
        else:
            has_passed = known[run.row.id] = _as_stored(tx.conn, run.row)
    names = {task.task_id for task in tasks}
    return {name for name in names if _waits_for(run.progress.graph, name, has_passed)}


def blocked_tasks(
    conn: Connection, run: RunRow, progress: RunProgress, tasks: Collection[Task]
) -> dict[Task, list[str]]:
    """Return the tasks that must wait, each with those it waits for, from the database alone."""
    if not tasks:
        return {}
    has_passed = _as_stored(conn, run)
    waits = {task: _waits_for(progress.graph, task.task_id, has_passed) for task in tasks}
    return {task: earlier for task, earlier in waits.items() if earlier}


def _waits_for(graph: Graph, task_id: str, has_passed: _HasPassed) -> list[str]:
    also = graph.downstream[task_id] if graph.tasks[task_id].wait_for_downstream else ()
    return [name for name in (task_id, *also) if not has_passed(name)]


def _as_stored(conn: Connection, run: RunRow) -> _HasPassed:
    if (previous := dag_runs.previous(conn, run)) is None:
        return lambda task_id: True
    passed: dict[str, bool] = {}
    for task in task_instances.load_tasks(conn, [previous.id])[previous.id]:
        if not task.dormant:
            passed[task.task_id] = passed.get(task.task_id, True) and task.state in TASK_PASSED
    # A task that a finished run has no row for was not in the DAG then.
    return lambda task_id: passed.get(task_id, previous.ended_at is not None)
