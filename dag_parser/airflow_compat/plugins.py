"""Loads Airflow plugins, and applies their macros, operator links and listeners.

They come from the `plugins` folder, and from the entry point `airflow.plugins`.
"""

import inspect
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from dag_parser.airflow_compat import installed, search_path
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.definition.collector import FileWarning

# A plugin that mentions none of these only adds pages to Airflow, and is not imported.
_USEFUL = re.compile(rb"macros|listeners|extra_links")
_CALLED = frozenset(
    {f"on_task_instance_{event}" for event in ("running", "success", "failed", "skipped")}
    | {"on_dag_run_success", "on_dag_run_failed"}
)

log = logging.getLogger("dagbeat")


class AirflowPlugin:
    """A plugin. Subclass it to offer macros, operator links or listeners to every DAG."""

    name: str | None = None
    macros: ClassVar[Sequence[Any]] = ()
    listeners: ClassVar[Sequence[Any]] = ()
    operator_extra_links: ClassVar[Sequence[Any]] = ()
    global_operator_extra_links: ClassVar[Sequence[Any]] = ()

    @classmethod
    def on_load(cls, *args: Any, **kwargs: Any) -> None:
        """Override this to run code once in each process that loads the plugin."""


def hookimpl(function: Any = None, **options: Any) -> Any:
    """Return a listener's or a policy's function unchanged, since those are found by name."""
    return function or (lambda function: function)


@cache
def _loaded() -> tuple[list[Any], list[FileWarning]]:
    """Return the plugins, and warnings. As in Airflow, one that fails stops nothing else."""
    plugins: dict[object, Any] = {}
    problems = []
    sources = [(str(path), partial(_plugins_in, path)) for path in _plugin_files()]
    sources += [
        (point.value, lambda point=point: [point.load()])  # type: ignore[misc]
        for point in installed.entry_points("airflow.plugins")
    ]
    for where, load in sources:
        try:
            for plugin in load():
                if plugins.setdefault(plugin.name, plugin) is plugin:
                    plugin.on_load()
        except Exception as error:
            message = f"This plugin cannot be loaded, so it has no effect: {error!r}"
            problems.append(FileWarning(where, None, message))
    return list(plugins.values()), problems


def _plugin_files() -> Iterator[Path]:
    """Yield the plugins' files. Those pinned with the DAG's version hide those on disk."""
    pinned = [
        Path(os.path.normpath(f"{search_path.dag_folder}/{file}"))
        for file, source in search_path.version_files.items()
        if file.startswith("../plugins/") and file.endswith(".py") and _is_plugin(source)
    ]
    for folder in search_path.plugin_folders():
        if own := sorted(path for path in pinned if path.is_relative_to(folder)):
            yield from own
        elif os.path.isdir(folder):
            found = sorted(Path(folder).rglob("*.py"))
            yield from (path for path in found if _is_plugin(path.read_bytes()))


def _is_plugin(source: bytes) -> bool:
    return b"AirflowPlugin" in source and bool(_USEFUL.search(source))


def _plugins_in(path: Path) -> list[type[AirflowPlugin]]:
    folder = next(each for each in search_path.plugin_folders() if path.is_relative_to(each))
    name = ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")
    module: ModuleType | None = None
    if name != "__init__":
        module = import_module(name)
    if not (module and module.__file__ and Path(module.__file__).resolve() == path.resolve()):
        # Another module has the plugin's name, so load it from its path.
        spec = spec_from_file_location(f"airflow_plugin_{path.stem}", path)
        assert spec and spec.loader
        spec.loader.exec_module(module := module_from_spec(spec))
    classes = (each for each in vars(module).values() if isinstance(each, type))
    return [each for each in classes if issubclass(each, AirflowPlugin) and each.name]


def activate(dags: Iterable[DAG]) -> list[FileWarning]:
    """Load the plugins, and give their listeners to the DAGs. Return warnings."""
    _loaded.cache_clear()
    plugins, problems = _loaded()
    has_links = any(p.operator_extra_links or p.global_operator_extra_links for p in plugins)
    for dag in dags:
        dag._has_plugin_links = has_links
        dag._listeners = [listener for plugin in plugins for listener in plugin.listeners]
        dag._listener_callbacks = _dag_run_callbacks(dag._listeners)
    return problems + [
        FileWarning(
            inspect.getfile(plugin),
            None,
            f"The listener's {name} is never called. Only these are: {', '.join(sorted(_CALLED))}.",
        )
        for plugin in plugins
        for listener in plugin.listeners
        for name in dir(listener)
        if name.startswith(("on_", "before_")) and name not in _CALLED
    ]


def macros_of(plugin_name: str) -> ModuleType | None:
    """Return the module that templates call `macros.PLUGIN` and files `airflow.macros.PLUGIN`."""
    for plugin in _loaded()[0]:
        if plugin.name == plugin_name and plugin.macros:
            module = ModuleType(f"airflow.macros.{plugin_name}")
            vars(module).update((macro.__name__, macro) for macro in plugin.macros)
            return module
    return None


def links_for(task: object) -> list[Any]:
    """Return the operator links that plugins offer for the task."""
    plugins = _loaded()[0]
    for_all = [link for plugin in plugins for link in plugin.global_operator_extra_links]
    for_some = [link for plugin in plugins for link in plugin.operator_extra_links]
    return for_all + [link for link in for_some if type(task) in link.operators]


def hooks_named(owners: Iterable[object], name: str) -> list[Callable[..., Any]]:
    """Return the function of that name from each listener or policy module that has one."""
    return [getattr(each, name) for each in owners if hasattr(each, name)]


def _call(function: Callable[..., Any], **offered: Any) -> None:
    """Call the function with those of the arguments that it names."""
    wanted = inspect.signature(function).parameters
    function(**{name: value for name, value in offered.items() if name in wanted})


def call_task_listeners(state: str, ti: Any, error: BaseException | None) -> None:
    """Tell the listeners of the task's new state. Their failures are only logged."""
    state = "failed" if state == "interrupted" else state
    previous = "queued" if state == "running" else "running"
    ti.state = "up_for_retry" if state == "failed" and ti.is_eligible_to_retry() else state
    for function in hooks_named(ti.task.dag._listeners, f"on_task_instance_{state}"):
        try:
            _call(function, previous_state=previous, task_instance=ti, error=error, session=None)
        except Exception:
            log.exception("A listener failed.")


def _dag_run_callbacks(listeners: Sequence[object]) -> dict[str, list[Callable[[Any], None]]]:
    """Return the listeners to a run's end as callbacks of its DAG, by type of callback."""

    def callback(function: Callable[..., Any]) -> Callable[[Any], None]:
        def listener(context: Any) -> None:
            _call(function, dag_run=context["dag_run"], msg=context["reason"])

        return listener

    events = {"success": "on_dag_run_success", "failure": "on_dag_run_failed"}
    return {when: [*map(callback, hooks_named(listeners, name))] for when, name in events.items()}
