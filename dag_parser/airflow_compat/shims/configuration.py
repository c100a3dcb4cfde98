"""Shims for `airflow.configuration`, `airflow.settings` and `airflow.version`."""

import json
import os
from collections.abc import Callable
from typing import Any

from dag_parser.airflow_compat import installed, search_path, settings
from dag_parser.airflow_compat.shims.exceptions import AirflowConfigException
from dag_parser.airflow_compat.shims.utils import import_string
from dag_parser.sdk import current
from dag_parser.sdk.definition.source_locations import is_installed, user_frames
from dag_parser.spec.dialects import DIALECTS
from dag_parser.spec.masking import redacted

_REQUIRED: Any = object()

# {section: {key: default}}. Providers declare the defaults of their own sections.
_DEFAULTS: dict[str, dict[str, object]] = {
    "core": {
        "dag_concurrency": 16,
        "dag_discovery_safe_mode": True,
        "dag_run_conf_overrides_params": True,
        "dagbag_import_timeout": 30,
        "dags_are_paused_at_creation": True,
        "default_impersonation": "",
        "default_pool_task_slot_count": 128,
        "default_task_execution_timeout": "",
        "default_task_retries": 0,
        "default_task_retry_delay": 300,
        "default_task_weight_rule": "downstream",
        "default_timezone": "utc",
        "enable_xcom_pickling": False,
        "executor": "LocalExecutor",
        "hide_sensitive_var_conn_fields": True,
        "load_examples": False,
        "max_active_runs_per_dag": 16,
        "max_active_tasks_per_dag": 16,
        "max_consecutive_failed_dag_runs_per_dag": 0,
        "max_map_length": 100_000,
        "max_templated_field_length": 4096,
        "multi_team": False,
        "parallelism": 32,
        "security": "",
        "sensitive_var_conn_names": "",
        "test_connection": "Disabled",
        "unit_test_mode": False,
        "xcom_backend": "airflow.models.xcom.BaseXCom",
    },
    "email": {
        "default_email_on_failure": True,
        "default_email_on_retry": True,
        "email_backend": "airflow.utils.email.send_email_smtp",
        "email_conn_id": "smtp_default",
        "ssl_context": "default",
    },
    "kubernetes": {"namespace": "default"},  # Airflow 2.4's name for kubernetes_executor
    "logging": {
        "colored_console_log": False,
        "encrypt_s3_logs": False,
        "google_key_path": "",
        "log_format": "[%(asctime)s] {%(filename)s:%(lineno)d} %(levelname)s - %(message)s",
        "logging_level": "INFO",
        "remote_base_log_folder": "",
        "remote_log_conn_id": "",
        "remote_logging": False,
        "simple_log_format": "%(asctime)s %(levelname)s - %(message)s",
    },
    "metrics": {"otel_on": False, "statsd_on": False},
    "operators": {
        "default_deferrable": False,
        "default_owner": "airflow",
        "default_queue": "default",
    },
    "secrets": {"backend": "", "backend_kwargs": "", "use_cache": False},
    "sensors": {"default_timeout": 604_800},
    "smtp": {
        "smtp_host": "localhost",
        "smtp_mail_from": "airflow@example.com",
        "smtp_port": 25,
        "smtp_retry_limit": 5,
        "smtp_ssl": False,
        "smtp_starttls": True,
        "smtp_timeout": 30,
    },
    "webserver": {"dag_default_view": "grid", "dag_orientation": "LR"},
}


def _defaults(section: str | None = None) -> dict[tuple[str, str], str]:
    """Return the defaults of that section at least. Only the scheduler's depend on the dialect."""
    home = settings.home()
    # DAGs mostly read this to delete old files, so it must not name a folder that is in use.
    logs = os.path.join(home, "logs" if "AIRFLOW_HOME" in os.environ else "airflow-logs")
    computed = {
        ("api", "base_url"): settings.base_url(),
        ("core", "airflow_home"): home,
        ("core", "dags_folder"): search_path.dag_folder or f"{home}/dags",
        ("core", "plugins_folder"): f"{home}/plugins",
        ("logging", "base_log_folder"): logs,
        ("logging", "dag_processor_child_process_log_directory"): f"{logs}/dag_processor",
        ("webserver", "base_url"): settings.base_url(),
    }
    if section in (None, "scheduler"):
        is_newest = _file_version() == installed.NEWEST
        dialect = DIALECTS["airflow3" if is_newest else "airflow2"]
        computed["scheduler", "catchup_by_default"] = str(dialect.catchup == "all")
        computed["scheduler", "create_cron_data_intervals"] = str(dialect.cron_has_interval)
        if not is_newest:
            computed["scheduler", "child_process_log_directory"] = f"{logs}/scheduler"
    fixed = {(s, key): str(value) for s, keys in _DEFAULTS.items() for key, value in keys.items()}
    return fixed | computed


def _text_of(section: str, key: str) -> str | None:
    if (text := settings.option(section, key)) is not None:
        return text
    section, key = section.lower(), key.lower()
    if key in _DEFAULTS.get(section, ()):
        return str(_DEFAULTS[section][key])
    if (text := _defaults(section).get((section, key))) is not None or section in _DEFAULTS:
        return text
    from dag_parser.airflow_compat.providers.registry import declared_settings

    return declared_settings().get((section, key))


def _boolean(text: str) -> bool:
    word = text.partition("#")[0].strip().lower()
    return ["false", "true", "f", "t", "0", "1"].index(word) % 2 == 1


def _getter(convert: Callable[[str], Any], kind: str) -> Callable[..., Any]:
    def get(
        self: object,
        section: str,
        key: str,
        fallback: Any = _REQUIRED,
        *,
        suppress_warnings: bool = False,  # about renamed keys, of which dagbeat never warns
        team_name: None = None,  # there are no teams, so providers pass None
    ) -> Any:
        variable, text = settings.variable_for(section, key), _text_of(section, key)
        if text is None and fallback is _REQUIRED:
            raise AirflowConfigException(
                f"The Airflow setting [{section}] {key} has no value. "
                f"Set {variable} in the environment, or pass fallback=."
            )
        try:
            return fallback if text is None else convert(text)
        except (ValueError, ImportError) as error:
            why = f": {error}" if isinstance(error, ImportError) else "."
            raise AirflowConfigException(f"{variable} must be {kind}{why}") from None

    return get


class Configuration:
    """The class of `conf`, which gives the user's Airflow settings, or else their defaults."""

    get = get_mandatory_value = _getter(str, "text")
    getint = _getter(int, "a whole number")
    getfloat = _getter(float, "a number")
    getboolean = _getter(_boolean, "true or false")
    getlist = _getter(lambda text: [item.strip() for item in text.split(",")], "a list")
    _json = _getter(lambda text: json.loads(text) if text else None, "JSON")
    _import = _getter(lambda text: import_string(text) if text else None, "an importable name")

    def getjson(self, section: str, key: str, fallback: Any = None, **options: Any) -> Any:
        """Return a setting parsed as JSON, or `fallback` if it is missing, empty or `null`."""
        value = self._json(section, key, None, **options)
        return fallback if value is None else value

    def getimport(self, section: str, key: str, fallback: Any = _REQUIRED) -> Any:
        """Import and return the object that a setting names by its dotted path."""
        value = self._import(section, key, fallback)
        return import_string(value) if isinstance(value, str) and value else value

    def set(self, section: str, option: str, value: str) -> None:
        """Change a setting for this process and its children."""
        os.environ[settings.variable_for(section, option)] = value

    def has_option(self, section: str, option: str) -> bool:
        """Return whether the user has given the setting, or it has a default."""
        return _text_of(section, option) is not None

    def has_section(self, section: str) -> bool:
        """Return whether any setting of the section is given or has a default."""
        return self.getsection(section) is not None

    def getsection(self, section: str) -> dict[str, str] | None:
        """Return a section's settings as text, defaults included, or None if it has none."""
        return self.as_dict().get(section.lower())

    def __getitem__(self, section: str) -> dict[str, str]:
        return self.as_dict()[section.lower()]

    def as_dict(self, display_sensitive: bool = True) -> dict[str, dict[str, str]]:
        """Return all settings by section and key. Without `display_sensitive`, mask secrets."""
        from dag_parser.airflow_compat.providers.registry import declared_settings

        sections: dict[str, dict[str, str]] = {}
        for (section, key), text in (declared_settings() | _defaults() | settings.given()).items():
            shown = text if display_sensitive else redacted(text, key)
            sections.setdefault(section, {})[key] = shown
        return sections


conf = Configuration()
get, getboolean, getint, has_option = conf.get, conf.getboolean, conf.getint, conf.has_option
getfloat, getsection = conf.getfloat, conf.getsection
get_airflow_home = settings.home


def _file_version() -> str:
    """Return the Airflow release of the file's dialect, so that the file's version tests agree."""
    return installed.NEWEST if current.dialect_of("") == "airflow3" else "2.11.0"


def _version() -> str:
    """Return the caller's version. Libraries see the same one, whichever file imports them."""
    files = (frame.f_code.co_filename for frame in user_frames())
    importer = next((file for file in files if not file.startswith("<frozen")), "")
    is_library = is_installed(importer) or "/airflow/providers/" in importer
    return installed.airflow_version() if is_library else _file_version()


def __getattr__(name: str) -> Any:
    """Compute the names whose values depend on the file that is loading."""
    match name.split("_"):
        case ["version"]:
            return _version()
        case ["AIRFLOW", "HOME"]:
            return settings.home()
        case ["DAGS" | "PLUGINS", "FOLDER"]:
            return conf.get("core", name)
        case [*_, "LOG", "FORMAT"] | ["LOGGING", "LEVEL"]:
            return conf.get("logging", name)
        case ["AIRFLOW", "V", *numbers, "PLUS"]:
            return [*map(int, _version().split(".")[:2])] >= [*map(int, numbers)]
    raise AttributeError(name)
