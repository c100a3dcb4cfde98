"""The context, for code that is not handed one."""

from __future__ import annotations

from collections.abc import MutableMapping
from typing import TYPE_CHECKING, Any, NamedTuple

from dag_parser.sdk import current
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    pass

Context = MutableMapping[str, Any]


def get_current_context() -> Context:
    if current.context is None:
        raise DefinitionError(
            "get_current_context() was called outside a running task. "
            "Call it inside the task's function."
        )
    return current.context


def run_variables(context: Context) -> dict[str, str]:
    """The environment variables by which Airflow tells a task's programs about their run."""
    ti, date = context["ti"], context["ts"]
    email = ti.task.email
    values = {
        "DAG_ID": ti.dag_id,
        "TASK_ID": ti.task_id,
        "DAG_RUN_ID": ti.run_id,
        "TRY_NUMBER": ti.try_number,
        "EXECUTION_DATE": date,
        "LOGICAL_DATE": date,
        "DAG_OWNER": ti.task.owner,
        "DAG_EMAIL": ",".join(map(str, email)) if isinstance(email, list | tuple) else email,
    }
    return {f"AIRFLOW_CTX_{name}": str(value) for name, value in values.items() if value}


class ParsingContext(NamedTuple):
    dag_id: str | None = None
    task_id: str | None = None


def get_parsing_context() -> ParsingContext:
    """Names no DAG and no task, since one import of a file serves all of its tasks."""
    return ParsingContext()
