"""The attributes that every task has, each with its check and its default."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from dag_parser.sdk.definition import checks, keywords
from dag_parser.sdk.tasks import arguments

T = TypeVar("T")

_UNSET = object()
_MUTABLE = (list, dict)


class Setting(Generic[T]):
    """An attribute that is checked when it is set, by an argument or by `task.retries = 3`."""

    def __init__(
        self,
        check: checks.Check[T],
        default: object = None,
        *,
        by_task: Callable[[Any], object] | None = None,  # a default that depends on the task
    ) -> None:
        self._check = check
        self.default = default
        self._by_task = by_task
        self._last: tuple[object, Any] = _UNSET, None  # what `by_task` last gave, and that checked

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = keywords.TASK_ALIASES.get(name, name)
        self._checked_default: Any = None if self._by_task else self._check(self.name, self.default)
        self._is_fixed = not (self._by_task or isinstance(self._checked_default, _MUTABLE))

    def with_default(self, default: object) -> Setting[T]:
        """Return a copy with the same name and check, for a subclass that sets another default."""
        setting = Setting(self._check, default)
        setting.__set_name__(object, self.name)
        return setting

    def __set__(self, task: object, value: object) -> None:
        task.__dict__[self.name] = self._check(self.name, value)

    def __get__(self, task: object, owner: type) -> T:
        if task is None:
            return self  # type: ignore[return-value]
        if self._is_fixed or self.name in task.__dict__:
            value: T = task.__dict__.get(self.name, self._checked_default)
        elif self._by_task:
            given, value = self._last
            if (default := self._by_task(task)) is not given:
                value = self._check(self.name, default)
                self._last = default, value
        else:  # `task.outlets.append(...)` must not change the default
            value = task.__dict__[self.name] = self._checked_default.copy()
        return value


class TaskSettings:
    """The part of `BaseOperator` that holds the arguments in `TaskArguments`."""

    retries = Setting(arguments.retries, by_task=lambda t: t._dialect_.retries)
    retry_delay = Setting(checks.duration, by_task=lambda t: t._dialect_.retry_delay_seconds)
    retry_delay_seconds = retry_delay
    retry_exponential_backoff = Setting(arguments.backoff, False)
    max_retry_delay = max_retry_delay_seconds = Setting(checks.optional(checks.duration))
    execution_timeout = Setting(checks.time_limit, by_task=lambda t: t._dialect_.task_timeout)
    max_memory = Setting(checks.optional(arguments.memory))
    rerun_if_interrupted = Setting(checks.flag, by_task=lambda t: t._dialect_.rerun_if_interrupted)
    sla = Setting(checks.optional(checks.duration))

    trigger_rule = Setting(
        arguments.trigger_rule,
        by_task=lambda t: "all_done_setup_success" if t.is_teardown else "all_success",
    )
    depends_on_past = Setting(checks.flag, False)
    wait_for_downstream = Setting(checks.flag, False)
    wait_for_past_depends_before_skipping = Setting(checks.optional(checks.flag), False)
    is_setup = Setting(checks.flag, False)
    is_teardown = Setting(checks.flag, False)
    on_failure_fail_dagrun = Setting(checks.flag, False)
    start_date = Setting(checks.anything, by_task=lambda t: t.dag and t.dag.start_date)
    end_date = Setting(checks.anything, by_task=lambda t: t.dag and t.dag.end_date)

    priority_weight = Setting(arguments.weight, 1)
    weight_rule = Setting(arguments.weight_rule, by_task=lambda t: t._dialect_.weight_rule)
    pool = Setting(arguments.pool)
    pool_slots = Setting(checks.positive_count, 1)
    max_active_tis_per_dag = task_concurrency = Setting(checks.optional(checks.positive_count))
    max_active_tis_per_dagrun = Setting(checks.optional(checks.positive_count))

    outlets = Setting(arguments.lineage)
    inlets = Setting(arguments.lineage)
    do_xcom_push = Setting(checks.flag, True)
    multiple_outputs = Setting(checks.flag, False)
    params = Setting(checks.named_values)
    env = Setting(checks.optional(arguments.environment))
    append_env = Setting(checks.flag, False)
    map_index_template = Setting(checks.optional(checks.text))
    render_template_as_native_obj = Setting(checks.optional(checks.flag))
    logger_name = Setting(checks.optional(checks.text))
    _pre_execute_ = Setting(checks.optional(checks.function))
    _post_execute_ = Setting(checks.optional(checks.function))

    # `callbacks.lookup` checks these as the spec is made.
    on_execute_callback = Setting(checks.anything)
    on_success_callback = Setting(checks.anything)
    on_failure_callback = Setting(checks.anything)
    on_retry_callback = Setting(checks.anything)
    on_skipped_callback = Setting(checks.anything)
    email = Setting(checks.anything)
    email_on_failure = Setting(checks.flag, True)
    email_on_retry = Setting(checks.flag, True)

    retry_policy = Setting(keywords.refuse_task_argument)
    run_as_user = Setting(keywords.refuse_task_argument)
    ignore_first_depends_on_past = Setting(checks.flag, True)

    queue = Setting(checks.optional(checks.queue))

    # These have no effect. Ingest warns of the first three.
    executor = Setting(checks.anything)
    executor_config = Setting(checks.anything)
    resources = Setting(checks.anything)
    owner = Setting(checks.anything, "airflow")
    doc = Setting(checks.anything)
    doc_md = Setting(checks.anything)
    doc_json = Setting(checks.anything)
    doc_yaml = Setting(checks.anything)
    doc_rst = Setting(checks.anything)
    task_display_name = Setting(checks.anything, by_task=lambda t: t.task_id)
    ui_color = Setting(checks.anything, "#fff")
    ui_fgcolor = Setting(checks.anything, "#000")
    allow_nested_operators = Setting(checks.anything, True)


SETTINGS = {name: item for name, item in vars(TaskSettings).items() if isinstance(item, Setting)}
