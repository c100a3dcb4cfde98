"""The key of a task instance, and the other members that every view of one has."""

from typing import Any, NamedTuple

from dag_parser.airflow_compat import settings


class TaskInstanceKey(NamedTuple):
    """Identifies one try of one task instance, as Airflow's class of this name does."""

    dag_id: str
    task_id: str
    run_id: str
    try_number: int = 1
    map_index: int = -1


class BaseTaskInstance:
    """The members that the running `TaskInstance` shares with the `TaskRecord` of any other."""

    __slots__ = ()

    @property
    def key(self: Any) -> TaskInstanceKey:
        """The DAG, task, run, try number and map index that together identify this try."""
        return TaskInstanceKey(
            self.dag_id, self.task_id, self.run_id, self.try_number, self.map_index
        )

    @property
    def log_url(self: Any) -> str:
        """The address of the task's page, which shows its log."""
        from urllib.parse import quote, urlencode

        query: dict[str, object] = {"dag": self.dag_id, "run": self.run_id, "task": self.task_id}
        query |= {"index": self.map_index} if self.map_index >= 0 else {}
        query |= {"attempt": self.try_number} if self.try_number else {}
        return f"{settings.base_url()}/task?{urlencode(query, quote_via=quote)}"

    @property
    def duration(self: Any) -> float | None:
        """The seconds from its start to its end, or None until it has both."""
        start, end = self.start_date, self.end_date
        return (end - start).total_seconds() if start and end else None

    def current_state(self: Any) -> Any:
        """Return `state`. Unlike Airflow's method, this does not look it up again."""
        return self.state
