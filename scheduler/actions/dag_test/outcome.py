"""The result of a test run, as plain values that outlive its database."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from dag_parser.spec.errors import DefinitionError, did_you_mean
from scheduler.rules.reasons import instance_label
from scheduler.rules.tasks.progress import UNMAPPED


@dataclass(frozen=True)
class TaskOutcome:
    """How one task instance ended, with its XComs by key."""

    task_id: str
    map_index: int
    state: str
    try_number: int
    error: str | None
    xcoms: dict[str, Any]


@dataclass(frozen=True)
class RunOutcome:
    """What `DAG.test()` returns: how the run and each of its tasks ended."""

    dag_id: str
    run_id: str
    state: str
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime
    started_at: datetime | None
    ended_at: datetime | None
    conf: dict[str, Any]
    error: str | None
    tasks: list[TaskOutcome]

    @property
    def states(self) -> dict[str, str]:
        """Each task's state, by id. A mapped task's instances are `id[0]`, `id[1]` and so on."""
        return {instance_label(task.task_id, task.map_index): task.state for task in self.tasks}

    def get_task_instances(self) -> list[TaskOutcome]:
        """Return `tasks`, under the name that tests written for Airflow's `DagRun` use."""
        return self.tasks

    def get_task_instance(self, task_id: str, map_index: int = UNMAPPED) -> TaskOutcome | None:
        """Return one instance, or None if there is no such index. An unknown task is an error."""
        return next((t for t in self._instances(task_id) if t.map_index == map_index), None)

    def xcom_pull(self, task_id: str, key: str = "return_value") -> Any:
        """Return a task's XCom, or None. For a mapped task, return a list of those there are."""
        instances = self._instances(task_id)
        if instances[0].map_index == UNMAPPED:
            return instances[0].xcoms.get(key)
        return [task.xcoms[key] for task in instances if key in task.xcoms]

    def _instances(self, task_id: str) -> list[TaskOutcome]:
        if instances := [task for task in self.tasks if task.task_id == task_id]:
            return instances
        hint = did_you_mean(task_id, {task.task_id for task in self.tasks})
        raise DefinitionError(f"DAG {self.dag_id!r} has no task {task_id!r}.{hint}")
