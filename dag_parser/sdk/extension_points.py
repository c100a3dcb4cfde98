"""The only places where the SDK calls code that is built on top of it.

Providers, plugins and secrets back ends subclass the SDK's classes, and `DAG.test` runs the
scheduler, so the SDK cannot import any of them. They must also work in a plain script, where
nothing has been set up. So each is loaded by name on first use.
What only a running task can do goes through `context.BaseTaskContext` instead.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from dag_parser.sdk.stored_values.connections import Connection


class AirflowExtensions(Protocol):
    """What the installed providers and the project's Airflow plugins and settings add."""

    def hook_for(self, connection: Connection, hook_params: Mapping[str, Any]) -> Any:
        """Return the hook for the connection's type: a provider's, or else a built-in one."""

    def import_provider(self, module: str) -> ModuleType:
        """Import a module under `airflow.providers`, or say which provider to install."""

    def task_decorator_named(self, name: str, built_in: Iterable[str]) -> Callable[..., Any]:
        """Return a provider's `@task.NAME`, or raise `AttributeError`."""

    def filesystem_factory(self, scheme: str) -> Callable[..., Any] | None:
        """Return a provider's function that makes a file system from a connection's id."""

    def plugin_macros(self, plugin_name: str) -> ModuleType | None:
        """Return what a template reads as `macros.PLUGIN`."""

    def plugin_links(self, task: object) -> list[Any]:
        """Return the links to outside pages that plugins offer for the task."""

    def from_secrets_backend(self, method: str, key: str) -> Any:
        """Call a method of the secrets back end. Return None if none is configured."""


def airflow() -> AirflowExtensions:
    """Return the implementation of `AirflowExtensions`."""
    if TYPE_CHECKING:
        from dag_parser.airflow_compat import sdk_extensions

        return sdk_extensions
    return import_module("dag_parser.airflow_compat.sdk_extensions")


def dag_tester() -> Callable[..., Any]:
    """Return the scheduler's function that does the work of `DAG.test`."""
    test_dag: Callable[..., Any] = import_module("scheduler.actions.dag_test").test_dag
    return test_dag
