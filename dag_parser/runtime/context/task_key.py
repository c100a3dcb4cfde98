from typing import Any, NamedTuple

from dag_parser.airflow_compat import settings


class TaskInstanceKey(NamedTuple):
    dag_id: str
    task_id: str
    run_id: str
    try_number: int = 1
    map_index: int = -1


def key_of(ti: Any) -> TaskInstanceKey:
    return TaskInstanceKey(ti.dag_id, ti.task_id, ti.run_id, ti.try_number, ti.map_index)


def log_url_of(ti: Any) -> str:
    """The address of the task's page, which shows its log."""
    from urllib.parse import quote, urlencode

    query: dict[str, object] = {"dag": ti.dag_id, "run": ti.run_id, "task": ti.task_id}
    query |= {"index": ti.map_index} if ti.map_index >= 0 else {}
    query |= {"attempt": ti.try_number} if ti.try_number else {}
    return f"{settings.base_url()}/task?{urlencode(query, quote_via=quote)}"
