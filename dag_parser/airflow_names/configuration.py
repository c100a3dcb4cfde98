"""`airflow.configuration`, `airflow.settings` and `airflow.version`, where an answer is true."""

import json
import os
from collections.abc import Callable
from typing import Any

from dag_parser.airflow_names import beside
from dag_parser.airflow_names.exceptions import AirflowConfigException
from dag_parser.dynamic import current

_REQUIRED: Any = object()


def _home() -> str:
    """The project's folder, since files use this to find what lies beside their DAGs."""
    if beside.dag_folder and "AIRFLOW_HOME" not in os.environ:
        return os.path.dirname(beside.dag_folder)
    return os.path.expanduser(os.environ.get("AIRFLOW_HOME", "~/airflow"))


def _options() -> dict[tuple[str, str], str]:
    """Those that hold for dagbeat, and any that the environment gives in Airflow's way."""
    options = {
        ("core", "airflow_home"): _home(),
        ("core", "dags_folder"): beside.dag_folder or f"{_home()}/dags",
        ("core", "plugins_folder"): f"{_home()}/plugins",
        ("core", "default_timezone"): "utc",
        ("core", "executor"): "LocalExecutor",
        ("core", "load_examples"): "False",
        ("core", "unit_test_mode"): "False",
        ("core", "default_task_retries"): "0",
        ("operators", "default_deferrable"): "False",
        ("operators", "default_owner"): "airflow",
    }
    for name, value in os.environ.items():
        match name.lower().split("__", 2):
            case ["airflow", section, key]:
                options[section, key] = value
    return options


def _truth(text: str) -> bool:
    return ["false", "true", "f", "t", "0", "1"].index(text.strip().lower()) % 2 == 1


def _getter(convert: Callable[[str], Any], kind: str) -> Callable[..., Any]:
    def get(self: object, section: str, key: str, fallback: Any = _REQUIRED) -> Any:
        variable = f"AIRFLOW__{section}__{key}".upper()
        text = _options().get((section.lower(), key.lower()))
        if text is None and fallback is _REQUIRED:
            raise AirflowConfigException(
                f"dagbeat reads no airflow.cfg, so [{section}] {key} has no value. "
                f"Set {variable} in the environment, or pass fallback=."
            )
        try:
            return fallback if text is None else convert(text)
        except ValueError:
            raise AirflowConfigException(f"{variable} must be {kind}.") from None

    return get


class Configuration:
    get = get_mandatory_value = _getter(str, "text")
    getint = _getter(int, "a whole number")
    getfloat = _getter(float, "a number")
    getboolean = _getter(_truth, "true or false")
    getjson = _getter(json.loads, "JSON")
    getlist = _getter(lambda text: [item.strip() for item in text.split(",")], "a list")

    def has_option(self, section: str, option: str) -> bool:
        return (section.lower(), option.lower()) in _options()

    def has_section(self, section: str) -> bool:
        return self.getsection(section) is not None

    def getsection(self, section: str) -> dict[str, str] | None:
        return self.as_dict().get(section.lower())

    def __getitem__(self, section: str) -> dict[str, str]:
        return self.as_dict()[section.lower()]

    def as_dict(self) -> dict[str, dict[str, str]]:
        sections: dict[str, dict[str, str]] = {}
        for (section, key), value in _options().items():
            sections.setdefault(section, {})[key] = value
        return sections


conf = Configuration()
get, getboolean, getint, has_option = conf.get, conf.getboolean, conf.getint, conf.has_option
get_airflow_home = _home


def _version() -> str:
    """The release whose meaning the file is given, so that its own tests of it choose rightly."""
    return "3.3.2" if current.dialect_of("") == "airflow3" else "2.11.0"


def __getattr__(name: str) -> Any:
    """These depend on the file that is loading."""
    match name.split("_"):
        case ["version"]:
            return _version()
        case ["AIRFLOW", "HOME"]:
            return _home()
        case ["DAGS" | "PLUGINS", "FOLDER"]:
            return conf.get("core", name)
        case ["AIRFLOW", "V", *numbers, "PLUS"]:
            return [*map(int, _version().split("."))] >= [*map(int, numbers)]
    raise AttributeError(name)
