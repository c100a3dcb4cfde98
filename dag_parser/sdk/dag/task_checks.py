"""Checks at ingest for tasks that would always fail: bad templates, and unfilled parameters.

Only a certain failure is an error. Anything else is a warning.
"""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any

from dag_parser.sdk.callbacks.lookup import callbacks_for
from dag_parser.sdk.context import CONTEXT_KEYS
from dag_parser.sdk.definition.collector import warn
from dag_parser.sdk.definition.source_locations import LocatedError, SourceLocation
from dag_parser.sdk.operators.python import function_finder
from dag_parser.sdk.templates.fields import (
    FieldTemplate,
    field_names,
    has_markers,
    search_folders,
    suffixes_of,
    texts_in,
)
from dag_parser.sdk.templates.templater import Templater
from dag_parser.spec.errors import did_you_mean

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG
    from dag_parser.sdk.tasks.base_operator import BaseOperator
    from dag_parser.spec.dag import DagSettings
    from dag_parser.spec.task import TaskSpec


_CALLBACK_NAMES = frozenset({"event", "exception", "reason"})


def check_dag(dag: DAG, settings: DagSettings, specs: Sequence[TaskSpec]) -> None:
    """Warn, or raise `LocatedError`. Jinja is imported only if the DAG has a template."""
    for folder in dag.template_searchpath:
        if not any(map(os.path.isdir, search_folders(dag, folder))):
            warn(
                f"There is no folder {folder!r}, which template_searchpath names.",
                dag.source_location,
            )
    templates: list[FieldTemplate] = []
    for task in dag.task_dict.values():
        _check_parameters(task)
        # A `MappedOperator` holds its operator's class and arguments until it is expanded.
        operator = getattr(task, "operator_class", task)
        shared = getattr(task, "partial_kwargs", {})
        for field in field_names(operator):
            if (value := shared.get(field, vars(task).get(field))) is not None:
                templates += [
                    FieldTemplate(operator, field, text, f"task {task.task_id!r}", task._location_)
                    for text in texts_in(value)
                    if has_markers(text, dag) or text.endswith(suffixes_of(operator, field))
                ]
    templates += _callback_templates(dag, settings, specs)
    if templates:
        from dag_parser.sdk.templates.template_checks import check_templates

        check_templates(dag, templates)


def _callback_templates(
    dag: DAG, settings: DagSettings, specs: Sequence[TaskSpec]
) -> Iterator[FieldTemplate]:
    for kind in settings.callbacks:
        name = f"the on_{kind} callback of DAG {dag.dag_id!r}"
        yield from _notifier_templates(dag, callbacks_for(dag, kind), name, dag.source_location)
    for deadline in dag.deadlines:
        name = f"a notifier of the deadline {deadline.spec.name!r}"
        yield from _notifier_templates(dag, deadline._notify, name, dag.source_location)
    for spec in specs:
        task = dag.task_dict[spec.task_id]
        may_execute = task.on_execute_callback or "_callbacks" in task.params
        kinds: tuple[Any, ...] = (*spec.callbacks, "execute") if may_execute else spec.callbacks
        for kind in kinds:
            name = f"the on_{kind} callback of task {task.task_id!r}"
            callbacks = callbacks_for(task, kind)
            yield from _notifier_templates(
                dag, callbacks, name, task._location_, _given_names(task)
            )


def _given_names(task: BaseOperator) -> tuple[str, ...]:
    """Return the names that a Python task adds to the context of its callbacks."""
    given = vars(task).get("op_kwargs")
    return (*given, "templates_dict") if isinstance(given, dict) else ()


def _notifier_templates(
    dag: DAG,
    callbacks: Sequence[object],
    name: str,
    location: SourceLocation,
    given: Sequence[str] = (),
) -> Iterator[FieldTemplate]:
    """Yield the notifiers' templates. A mistake in one only loses an alert, so it only warns."""
    for callback in callbacks:
        fields = field_names(callback) if isinstance(callback, Templater) else ()
        for field in fields:
            for text in texts_in(vars(callback).get(field)):
                if has_markers(text, dag) or text.endswith(suffixes_of(callback, field)):
                    names = _CALLBACK_NAMES.union(fields, given)
                    yield FieldTemplate(
                        callback, field, text, name, location, names, only_warns=True
                    )


def _check_parameters(task: BaseOperator) -> None:
    name = getattr(task, "partial_kwargs", {}).get("python_callable")
    if isinstance(name, str) and vars(task)["operator_class"].__module__.startswith("dag_parser."):
        function_finder(task, name)()
    function = getattr(task, "python_callable", None)
    args, kwargs = getattr(task, "op_args", None), getattr(task, "op_kwargs", None)
    if not (callable(function) and isinstance(args, list | tuple) and isinstance(kwargs, dict)):
        return
    unfilled = _unfilled(function, len(args), kwargs)
    if not unfilled or task.expansion is not None:
        return
    for name in unfilled:
        if name not in CONTEXT_KEYS and name not in ("context", "templates_dict"):
            message = (
                f"The function of task {task.task_id!r} needs {name!r}, which is neither among "
                f"its arguments nor in the context.{did_you_mean(name, [*kwargs, *CONTEXT_KEYS])} "
                "Pass it, as with op_kwargs, or give it a default."
            )
            # Airflow loads such a DAG, and an error would fail every other DAG of its file.
            if _runs_users_code_first(task) or (task.dag and task.dag.dialect_name != "dagbeat"):
                warn(message, task._location_)
            else:
                raise LocatedError(message, *task._location_)


def _unfilled(function: Callable[..., Any], args: int, kwargs: dict[str, Any]) -> list[str]:
    """Return the function's unfilled required parameters, or none if the context fills them."""
    code = function.__code__ if isinstance(function, FunctionType) else None
    if code and not code.co_kwonlyargcount:
        rest = code.co_varnames[args : code.co_argcount]
        if all(name in kwargs or name in CONTEXT_KEYS for name in rest):
            return []
    try:
        # A decorator may supply arguments, so what counts is its own signature.
        signature = inspect.signature(function, follow_wrapped=False)
    except ValueError:  # some built-in functions have none
        return []
    return [
        p.name
        for position, p in enumerate(signature.parameters.values())
        if p.default is p.empty and p.name not in kwargs
        if p.kind is p.KEYWORD_ONLY or (p.kind <= p.POSITIONAL_OR_KEYWORD and position >= args)
    ]


def _runs_users_code_first(task: BaseOperator) -> bool:
    """Return whether the user's code runs before the function, and so could add to the context."""
    is_ours = type(task).__module__.startswith("dag_parser.")
    return not is_ours or bool(task._pre_execute_ or task.on_execute_callback)
