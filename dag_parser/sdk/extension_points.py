"""The only places where the SDK calls code that is built on top of it.

Providers, plugins and secrets back ends subclass the SDK's classes, and `DAG.test` runs the
scheduler, so the SDK cannot import any of them. They must also work in a plain script, where
nothing has been set up. So each is loaded by name on first use, and described where it
is defined. What only a running task can do goes through `context.BaseTaskContext` instead.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

_COMPAT = "dag_parser.airflow_compat"


def _loaded_on_call(module: str, name: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: getattr(import_module(module), name)(*args, **kwargs)


from_provider = _loaded_on_call(_COMPAT, "from_provider")
from_secrets_backend = _loaded_on_call(_COMPAT, "from_secrets_backend")
hook_for = _loaded_on_call(f"{_COMPAT}.providers.connection_hooks", "hook_for")
task_decorator_named = _loaded_on_call(f"{_COMPAT}.providers.registry", "task_decorator_named")
filesystem_factory = _loaded_on_call(f"{_COMPAT}.providers.registry", "filesystem_factory")
plugin_macros = _loaded_on_call(f"{_COMPAT}.plugins", "macros_of")
plugin_links = _loaded_on_call(f"{_COMPAT}.plugins", "links_for")
run_dag_test = _loaded_on_call("scheduler.actions.dag_test", "test_dag")
