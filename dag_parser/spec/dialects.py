"""Where a file written for Airflow means something other than one written for dagbeat.

Each such difference is a field of `Dialect`, and each DAG's settings name its dialect.
"""

from typing import Literal

from msgspec import Struct, structs

from dag_parser.spec.schedule import Catchup, DateBy

DialectName = Literal["dagbeat", "airflow2", "airflow3"]


class Dialect(Struct, frozen=True, kw_only=True):
    """The defaults and meanings of one dialect. The values given here are dagbeat's."""

    # A DAG's defaults
    zone_from_start_date: bool = False
    catchup: Catchup = "all"
    date_by: DateBy = "tick"
    cron_has_interval: bool = True  # or else a cron string's data interval has no length
    delta_has_interval: bool = False  # a timedelta is dated by its start, whatever crons are
    default_zone: str = "UTC"  # of a DAG whose start_date has none
    default_schedule_seconds: float | None = None  # when the DAG is given no schedule at all
    starts_paused: bool = False
    max_active_runs: int = 16
    max_active_tasks: int | None = None
    params_need_values: bool = False  # of a Param with no default and no `required`

    # A task's defaults
    retries: int = 0
    task_timeout: float | None = None
    retry_delay_seconds: float = 0
    rerun_if_interrupted: bool = True
    weight_rule: Literal["absolute", "downstream", "upstream"] = "absolute"
    sensor_timeout_seconds: float = 3_600

    # What `all_done_setup_success` gives when no setup succeeded and some failed.
    after_failed_setup: Literal["skipped", "upstream_failed"] = "skipped"
    lone_teardown: Literal["last", "at_once"] = "last"  # when a teardown with no edges runs
    # How a teardown with `on_failure_fail_dagrun` decides its run's state, unless it is expanded.
    counted_teardown: Literal["beside_work", "instead_of_work"] = "beside_work"
    # What one instance of an expanded branch or short circuit skips of the tasks that it names:
    # all of each, or only the instance with its own index, of those right after it.
    instance_skips: Literal["whole_tasks", "same_index"] = "whole_tasks"
    # What a task's `sla` counts from. Only clock runs have one that counts from the interval.
    sla_from: Literal["run_start", "interval_end"] = "run_start"
    context_zone: Literal["dag", "utc"] = "dag"  # of `ds`, `ts` and the context's dates
    keep_trailing_newline: bool = True  # of a templated field
    bash_xcom: Literal["output", "last_line"] = "output"
    bash_skip_status: int | None = None
    bash_folder: Literal["inherited", "temporary"] = "inherited"  # when it is given no `cwd`
    run_variables: bool = False  # whether tasks get AIRFLOW_CTX_DAG_ID and the like
    xcom_pull_order: tuple[str, ...] = ("key",)  # of the positional arguments after `task_ids`
    # For several task ids: one entry for each, or one for each instance, or each that has a value.
    xcom_pull_list: Literal["by_task", "flat", "found"] = "by_task"
    external_task_run: Literal["latest", "same_date"] = "latest"
    absent_external_group: Literal["waits", "fails"] = "waits"


_AIRFLOW_2 = Dialect(
    zone_from_start_date=True,
    date_by="interval_start",
    delta_has_interval=True,
    default_schedule_seconds=86_400,
    starts_paused=True,
    max_active_tasks=16,
    params_need_values=True,
    retry_delay_seconds=300,
    rerun_if_interrupted=False,
    weight_rule="downstream",
    sensor_timeout_seconds=7 * 86_400,
    after_failed_setup="upstream_failed",
    lone_teardown="at_once",
    counted_teardown="instead_of_work",
    instance_skips="same_index",
    sla_from="interval_end",
    context_zone="utc",
    keep_trailing_newline=False,
    bash_xcom="last_line",
    bash_skip_status=99,
    bash_folder="temporary",
    run_variables=True,
    xcom_pull_order=("dag_id", "key", "include_prior_dates"),
    xcom_pull_list="found",
    external_task_run="same_date",
    absent_external_group="fails",
)

DIALECTS: dict[DialectName, Dialect] = {
    "dagbeat": Dialect(),
    "airflow2": _AIRFLOW_2,
    "airflow3": structs.replace(
        _AIRFLOW_2,
        catchup="once",
        date_by="tick",
        cron_has_interval=False,
        delta_has_interval=False,
        default_schedule_seconds=None,
        xcom_pull_list="flat",
    ),
}
