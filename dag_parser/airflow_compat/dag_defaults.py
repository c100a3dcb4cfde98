"""Applies the Airflow settings that change the defaults of DAGs and tasks."""

from collections.abc import Callable
from typing import Any

from msgspec import structs

from dag_parser.airflow_compat import settings
from dag_parser.sdk.definition import checks
from dag_parser.sdk.tasks import arguments
from dag_parser.spec.dialects import DIALECTS, Dialect, DialectName
from dag_parser.timetables.zones import canonical_zone

_Read = Callable[[str, str], Any]


def _flag(name: str, text: str) -> bool:
    word = text.partition("#")[0]  # Airflow allows a comment after a truth value
    return checks.choice(name, word, ("true", "t", "1", "false", "f", "0"))[0] in "t1"


def _zone(name: str, text: str) -> str:
    if text.lower() == "system":
        import pendulum

        text = str(pendulum.now().timezone_name)
    return canonical_zone(text)


# {setting: (the field of `Dialect`, how its text is read)}
_APPLIED: dict[tuple[str, str], tuple[str, _Read]] = {
    ("scheduler", "catchup_by_default"): ("catchup", lambda *a: "all" if _flag(*a) else "once"),
    ("scheduler", "create_cron_data_intervals"): ("cron_has_interval", _flag),
    ("core", "default_timezone"): ("default_zone", _zone),
    ("core", "dags_are_paused_at_creation"): ("starts_paused", _flag),
    ("core", "max_active_runs_per_dag"): ("max_active_runs", checks.positive_count),
    ("core", "max_active_tasks_per_dag"): ("max_active_tasks", checks.positive_count),
    ("core", "default_task_retries"): ("retries", checks.count),
    ("core", "default_task_retry_delay"): ("retry_delay_seconds", checks.seconds),
    ("core", "default_task_execution_timeout"): ("task_timeout", checks.seconds),
    ("core", "default_task_weight_rule"): ("weight_rule", arguments.weight_rule),
    ("sensors", "default_timeout"): ("sensor_timeout_seconds", checks.seconds),
}
# {setting: (the values that agree with what dagbeat does, what to do about any other)}
_NOT_APPLIED: dict[tuple[str, str], tuple[tuple[str, ...], str]] = {
    ("core", "dag_run_conf_overrides_params"): (("true",), "A run's conf always overrides params."),
    ("core", "enable_xcom_pickling"): (("false",), "XComs are JSON, or an XCom back end's."),
    ("core", "default_impersonation"): ((), "Tasks run as the scheduler's or worker's user."),
    ("core", "sensitive_var_conn_names"): ((), "Call mask_secret on those values."),
    ("operators", "default_queue"): (("default",), "Put queue in default_args."),
    ("smtp", "smtp_host"): (("localhost",), "Mail goes through the connection smtp_default."),
    ("email", "email_backend"): (
        ("airflow.utils.email.send_email_smtp",),
        "Mail goes through the connection smtp_default.",
    ),
}


class ConfiguredDialects(dict[DialectName, Dialect]):
    """The dialects with Airflow's settings applied. Each is computed when it is first used."""

    def __missing__(self, name: DialectName) -> Dialect:
        changes = {
            field: read("The Airflow setting [{}] {}".format(*setting), text)
            for setting, (field, read) in (_APPLIED.items() if name != "dagbeat" else ())
            if (text := (settings.option(*setting) or "").strip())
        }
        if "cron_has_interval" in changes:
            changes["date_by"] = "interval_start" if changes["cron_has_interval"] else "tick"
        self[name] = structs.replace(DIALECTS[name], **changes)
        return self[name]


def ignored_settings() -> list[str]:
    """Return a warning for each given setting that matters to tasks in Airflow and not here."""
    return [
        f"The Airflow setting [{section}] {key} has no effect here. {hint}"
        for (section, key), (agreeing, hint) in _NOT_APPLIED.items()
        if (settings.option(section, key) or "").strip().lower() not in ("", *agreeing)
    ]
