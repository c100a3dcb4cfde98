"""Imports of libraries that the environment of a task may lack."""

from importlib import import_module
from typing import Any

from dag_parser.sdk.exceptions import TaskFailure


def library(name: str, use: str) -> Any:
    """The module, whose package has the same name. `use` says what needs it."""
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        raise TaskFailure(f"{use} needs {name}. Install it: pip install {name}") from None


def from_provider(module: str, name: str) -> Any:
    """A name from a module under `airflow.providers`. If that is absent, the error says so."""
    from dag_parser import airflow_compat

    airflow_compat.install()
    return getattr(import_module(f"airflow.providers.{module}"), name)


def is_on(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1", "yes", "on")
