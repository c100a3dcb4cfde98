"""The arguments of Airflow 2's `sla_miss_callback`."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple


class SlaMiss(NamedTuple):
    dag_id: str
    task_id: str
    execution_date: datetime
    timestamp: datetime
    description: str


def with_five_arguments(function: Callable[..., Any]) -> Callable[[Mapping[str, Any]], Any]:
    """Calls `function(dag, task_list, blocking_task_list, slas, blocking_tis)`."""

    def call(context: Mapping[str, Any]) -> Any:
        dag, task_id, date = context["dag"], context["task_id"], context["logical_date"]
        miss = SlaMiss(dag.dag_id, task_id, date, datetime.now(date.tzinfo), context["reason"])
        blocking = [context["ti"]] if task_id else []
        listing = f"{task_id or dag.dag_id} on {date.isoformat()}"
        return function(dag, listing, listing if blocking else "", [miss], blocking)

    call.__name__ = getattr(function, "__name__", "sla_miss_callback")
    return call
