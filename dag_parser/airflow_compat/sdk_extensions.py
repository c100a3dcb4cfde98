"""Implements `sdk.extension_points.AirflowExtensions`.

Each function imports what it needs when it is called, since most processes use few or none of them.
"""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

from dag_parser.airflow_compat import install, settings
from dag_parser.sdk.stored_values.connections import Connection


def hook_for(connection: Connection, hook_params: Mapping[str, Any]) -> Any:
    """Return the hook for the connection's type."""
    from dag_parser.airflow_compat.providers import connection_hooks

    return connection_hooks.hook_for(connection, hook_params)


def import_provider(module: str) -> ModuleType:
    """Import a module under `airflow.providers`."""
    install()
    return import_module(f"airflow.providers.{module}")


def task_decorator_named(name: str, built_in: Iterable[str]) -> Callable[..., Any]:
    """Return a provider's `@task.NAME`."""
    from dag_parser.airflow_compat.providers import registry

    return registry.task_decorator_named(name, built_in)


def filesystem_factory(scheme: str) -> Callable[..., Any] | None:
    """Return a provider's function that makes a file system for the scheme."""
    from dag_parser.airflow_compat.providers import registry

    return registry.filesystem_factory(scheme)


def plugin_macros(plugin_name: str) -> ModuleType | None:
    """Return the plugin's macros as a module."""
    from dag_parser.airflow_compat import plugins

    return plugins.macros_of(plugin_name)


def plugin_links(task: object) -> list[Any]:
    """Return the links that plugins offer for the task."""
    from dag_parser.airflow_compat import plugins

    return plugins.links_for(task)


def from_secrets_backend(method: str, key: str) -> Any:
    """Call a method of the secrets back end, if Airflow's settings name one."""
    if not (settings.option("secrets", "backend") or settings.option("workers", "secrets_backend")):
        return None
    install()
    return settings.ask_backend(method, key)
