"""Airflow 3's `RuntimeTaskInstance` queries about any DAG's runs and tasks, in its state names."""

from collections.abc import Collection, Iterable
from datetime import datetime

from dag_parser.sdk.sensors import other_runs
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import RunView, TaskView

Names = Collection[str] | None
Dates = Collection[datetime] | None


def get_task_states(
    dag_id: str,
    map_index: int | None = None,
    task_ids: Names = None,
    task_group_id: str | None = None,
    logical_dates: Dates = None,
    run_ids: Names = None,
) -> dict[str, dict[str, str | None]]:
    """Return states by run, and then by task. A mapped task's instance is named `TASK_INDEX`."""
    found: dict[str, dict[str, str | None]] = {}
    for run in other_runs.find(dag_id, run_ids, logical_dates, with_tasks=True):
        for task in _tasks(run, map_index, task_ids, task_group_id):
            name = task.task_id if task.map_index < 0 else f"{task.task_id}_{task.map_index}"
            found.setdefault(run.run_id, {})[name] = other_runs.airflow_state(task.state)
    return found


def get_ti_count(
    dag_id: str,
    map_index: int | None = None,
    task_ids: Names = None,
    task_group_id: str | None = None,
    logical_dates: Dates = None,
    run_ids: Names = None,
    states: Names = None,
) -> int:
    """Count the task instances that match all the given filters."""
    runs = other_runs.find(dag_id, run_ids, logical_dates, with_tasks=True)
    return _count((t for r in runs for t in _tasks(r, map_index, task_ids, task_group_id)), states)


def get_dr_count(
    dag_id: str, logical_dates: Dates = None, run_ids: Names = None, states: Names = None
) -> int:
    """Count the runs that match all the given filters."""
    return _count(other_runs.find(dag_id, run_ids, logical_dates), states)


def get_dagrun_state(dag_id: str, run_id: str) -> str | None:
    """Return a run's state. Raise `DefinitionError` if there is no such run."""
    for run in other_runs.find(dag_id, [run_id], None):
        return other_runs.airflow_state(run.state)
    raise DefinitionError(f"DAG {dag_id!r} has no run {run_id!r}.")


def _tasks(run: RunView, index: int | None, task_ids: Names, group: str | None) -> list[TaskView]:
    return [t for t in other_runs.tasks_of(run, task_ids, group) if index in (None, t.map_index)]


def _count(found: Iterable[RunView | TaskView], states: Names) -> int:
    wanted = other_runs.states("states", states, other_runs.TASK_STATES)
    return sum(not wanted or other_runs.is_among(each.state, wanted) for each in found)
