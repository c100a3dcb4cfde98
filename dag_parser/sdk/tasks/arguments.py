"""The arguments that every operator takes, and the checks that only these arguments use."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, Required, TypedDict

from dag_parser.sdk.context import Context
from dag_parser.sdk.datasets import Dataset, dataset_list
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.definition.collector import warn
from dag_parser.sdk.templates.fields import is_reference, is_resolved_later
from dag_parser.spec.sizes import size_limit
from dag_parser.spec.task import LEAST_MEMORY, TriggerRule

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG
    from dag_parser.sdk.graph.task_groups import TaskGroup


Callbacks = Callable[..., object] | Sequence[Callable[..., object]] | None


class TaskArguments(TypedDict, total=False):
    """The arguments of `BaseOperator`. In a subclass, write `**kwargs: Unpack[TaskArguments]`."""

    task_id: Required[str]
    dag: DAG | None
    default_args: Mapping[str, Any] | None
    task_group: TaskGroup | None
    retries: int | None
    retry_delay: Duration
    retry_delay_seconds: Duration
    retry_exponential_backoff: bool | float
    max_retry_delay: Duration | None
    max_retry_delay_seconds: Duration | None
    execution_timeout: Duration | None
    max_memory: int | str | None
    rerun_if_interrupted: bool
    depends_on_past: bool
    outlets: Iterable[Dataset | str] | Dataset | None
    inlets: Iterable[Dataset | str] | Dataset | None
    do_xcom_push: bool
    params: Mapping[str, Any] | None
    env: Mapping[str, str | float | os.PathLike[str] | Any] | None
    append_env: bool
    multiple_outputs: bool
    trigger_rule: TriggerRule | str
    wait_for_downstream: bool
    wait_for_past_depends_before_skipping: bool
    ignore_first_depends_on_past: bool
    start_date: date | str | None
    end_date: date | str | None
    sla: Duration | None
    is_setup: bool
    is_teardown: bool
    on_failure_fail_dagrun: bool
    priority_weight: int
    weight_rule: str
    pool: str | None
    pool_slots: int
    task_concurrency: int | None
    max_active_tis_per_dag: int | None
    max_active_tis_per_dagrun: int | None
    map_index_template: str | None
    pre_execute: Callable[[Context], object] | None
    post_execute: Callable[[Context, Any], object] | None
    on_execute_callback: Callbacks
    on_success_callback: Callbacks
    on_failure_callback: Callbacks
    on_retry_callback: Callbacks
    on_skipped_callback: Callbacks
    email: str | Iterable[str] | None
    email_on_failure: bool
    email_on_retry: bool
    render_template_as_native_obj: bool | None
    logger_name: str | None
    executor: str | None
    executor_config: Mapping[str, Any] | None
    queue: str | None
    resources: Mapping[str, Any] | None
    owner: str
    doc: str | None
    doc_md: str | None
    doc_json: str | None
    doc_yaml: str | None
    doc_rst: str | None
    task_display_name: str | None
    ui_color: str
    ui_fgcolor: str
    allow_nested_operators: bool


TASK_KEYWORDS = frozenset(TaskArguments.__annotations__)


def backoff(name: str, value: object) -> float:
    """Return the factor by which each retry's delay grows. True means 2."""
    if isinstance(value, bool) or not value:
        return 2.0 if value else 1.0
    if not isinstance(value, int | float) or not 1 <= value <= 1000:
        raise checks.wrong(name, value, "True, False or a factor from 1 to 1,000")
    return float(value)


def memory(name: str, value: object) -> int:
    """Return a memory limit, such as "2GiB", in bytes."""
    return size_limit(name, value, LEAST_MEMORY)


def environment(name: str, value: Any) -> Any:
    """Return environment variables as text, except for values that are resolved at run time."""
    if is_resolved_later(value):
        return value
    # None, as `os.getenv` gives, leaves the variable unset.
    variables = {k: v for k, v in checks.named_values(name, value).items() if v is not None}
    for key, item in variables.items():
        if "=" in checks.one_line(f"A name in {name}", key):
            raise checks.wrong(f"A name in {name}", key, "free of '='")
        if not isinstance(item, str | int | float | os.PathLike) and not is_reference(item):
            raise checks.wrong(f"{name}[{key!r}]", item, "a string, a number or a path")
    return {key: item if is_reference(item) else str(item) for key, item in variables.items()}


def lineage(name: str, value: Any) -> list[Dataset]:
    """Return inlets or outlets as datasets, and warn of Airflow's lineage entities among them."""

    def is_only_described(item: object) -> bool:
        return type(item).__name__ == "LineageEntity" or "entities" in type(item).__module__

    items = [value] if is_only_described(value) else value
    if isinstance(items, list | tuple) and any(map(is_only_described, items)):
        warn(f"Lineage entities in {name} have no effect. Only a Dataset or an Asset has.")
        value = [item for item in items if not is_only_described(item)]
    return dataset_list(name, value)


def retries(name: str, value: object) -> int:
    """Return the number of retries. None means 0."""
    return 0 if value is None else checks.count(name, value)


def weight(name: str, value: object) -> int:
    """Return a priority weight, which may be negative. None means 1."""
    return 1 if value is None else checks.count(name, value, least=-(2**31))


def weight_rule(name: str, value: object) -> str:
    """Return the name of a `WeightRule`."""
    return checks.choice(name, value, ("absolute", "downstream", "upstream"))


def trigger_rule(name: str, value: object) -> TriggerRule:
    """Return the `TriggerRule` of that name."""
    rules = TriggerRule.__members__
    if isinstance(value, str) and (rule := rules.get(value.strip().upper())):
        return rule
    raise checks.wrong(name, value, "one of " + ", ".join(TriggerRule))


def pool(name: str, value: object) -> str | None:
    """Return a pool's name, or None for `default_pool`, which is the executor's own slots."""
    return None if value in (None, "", "default_pool") else checks.identifier(name, value)
