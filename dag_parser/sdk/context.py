"""The task's context as the SDK sees it. `runtime.context` makes the real one."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import MutableMapping
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from dag_parser.sdk import current
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG
    from dag_parser.sdk.tasks.base_operator import BaseOperator
    from dag_parser.spec.attempt import Assignment, RunInfo
    from dag_parser.spec.task_requests import Supervisor

Context = MutableMapping[str, Any]
"""What a task knows of its run, by keys such as `ds`, `params`, `ti` and `dag_run`."""

# Every key that a template or a function's parameter may name. Ingest checks names against these.
CONTEXT_KEYS = frozenset(
    """
    dag task dag_id task_id run_id try_number map_index dag_run ti task_instance conf params
    ds ds_nodash ts ts_nodash ts_nodash_with_tz logical_date execution_date data_interval_start
    data_interval_end partition_key macros var conn trigger_events inlets outlets outlet_events
    inlet_events triggering_dataset_events triggering_asset_events task_instance_key_str test_mode
    task_reschedule_count map_index_template expanded_ti_count asset_state_store task_state_store
    prev_data_interval_start_success prev_data_interval_end_success prev_start_date_success
    prev_end_date_success prev_execution_date_success prev_execution_date next_execution_date
    prev_ds prev_ds_nodash next_ds next_ds_nodash yesterday_ds yesterday_ds_nodash tomorrow_ds
    tomorrow_ds_nodash partition_date
    """.split()  # noqa: SIM905
)


class BaseTaskContext(MutableMapping[str, Any]):
    """What the SDK needs of a running task's context, besides its keys."""

    dag: DAG
    task: BaseOperator
    assignment: Assignment
    run: RunInfo
    supervisor: Supervisor
    zone: tzinfo  # of the dates that the task is given
    xcoms: dict[str, str]  # those that the attempt has pushed: JSON by key

    @property
    @abstractmethod
    def digest_key(self) -> bytes:
        """The key with which the digests of mapped elements are signed."""

    @abstractmethod
    def find_run(self, dag_id: str, run_id: str | None, logical_date: Any) -> Any:
        """Return the earliest `DagRun` that matches, or None."""

    @abstractmethod
    def last_run(self, dag_id: str, include_externally_triggered: bool) -> Any:
        """Return the `DagRun` with the latest logical date, or None."""


def running_context(caller: str) -> BaseTaskContext:
    """Return the running task's or callback's context, or raise an error that names `caller`."""
    if current.context is None:
        raise DefinitionError(f"{caller} can be called only inside a task or a callback.")
    return cast(BaseTaskContext, current.context)


def get_current_context() -> Context:
    """Return the running task's context, for code that is not handed it. Raise outside a task."""
    if current.context is None:
        raise DefinitionError(
            "get_current_context() was called outside a running task. "
            "Call it inside the task's function."
        )
    return current.context


def run_variables(context: Context) -> dict[str, str]:
    """Return the `AIRFLOW_CTX_*` variables, which tell a task's programs about their run."""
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
    """In Airflow, the DAG and task for which a file is being imported."""

    dag_id: str | None = None
    task_id: str | None = None


def get_parsing_context() -> ParsingContext:
    """Return a context that names no DAG or task, since one import serves all of a file's tasks."""
    return ParsingContext()
