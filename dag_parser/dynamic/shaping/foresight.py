"""Finds at ingest what would fail each time that a task runs. Only what is certain is an error."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any

from dag_parser.dynamic.harvest import warn
from dag_parser.dynamic.places import PlacedError
from dag_parser.dynamic.shaping.fields import (
    field_names,
    has_markers,
    search_folders,
    suffixes_of,
    texts_in,
)
from dag_parser.spec.errors import did_you_mean

if TYPE_CHECKING:
    from dag_parser.dynamic.base_operator import BaseOperator
    from dag_parser.dynamic.dag import DAG


def check_dag(dag: DAG) -> None:
    """Raises `PlacedError`. Jinja and the context are imported only if there is a use for them."""
    for folder in dag.template_searchpath:
        if not any(map(os.path.isdir, search_folders(dag, folder))):
            warn(f"There is no folder {folder!r}, which template_searchpath names.", dag.place)
    templates: list[tuple[BaseOperator, str, str]] = []
    for task in dag.task_dict.values():
        _check_parameters(task)
        # A task that is mapped by its class holds its arguments until it is expanded.
        operator, held = getattr(task, "operator_class", task), getattr(task, "partial_kwargs", {})
        for field in field_names(operator):
            if (value := held.get(field, vars(task).get(field))) is not None:
                templates += [
                    (task, field, text)
                    for text in texts_in(value)
                    if has_markers(text, dag) or text.endswith(suffixes_of(operator, field))
                ]
    if templates:
        from dag_parser.running.checking import check_templates

        check_templates(dag, templates)


def _check_parameters(task: BaseOperator) -> None:
    function = getattr(task, "python_callable", None)
    args, kwargs = getattr(task, "op_args", None), getattr(task, "op_kwargs", None)
    if not (callable(function) and isinstance(args, list | tuple) and isinstance(kwargs, dict)):
        return
    unfilled = _unfilled(function, len(args), kwargs)
    if not unfilled or task.expansion is not None:
        return
    from dag_parser.running.context import CONTEXT_KEYS

    for name in unfilled:
        if name not in CONTEXT_KEYS and name not in ("context", "templates_dict"):
            message = (
                f"The function of task {task.task_id!r} needs {name!r}, which is neither among "
                f"its arguments nor in the context.{did_you_mean(name, [*kwargs, *CONTEXT_KEYS])} "
                "Pass it, as with op_kwargs, or give it a default."
            )
            # Airflow loads such a DAG, and a loader's file may make many others besides.
            if _runs_authors_code_first(task) or (task.dag and task.dag.dialect_name != "dagbeat"):
                warn(message, task._place_)
            else:
                raise PlacedError(message, *task._place_)


def _unfilled(function: Callable[..., Any], args: int, kwargs: dict[str, Any]) -> list[str]:
    code = function.__code__ if isinstance(function, FunctionType) else None
    if code and code.co_argcount <= args and not code.co_kwonlyargcount:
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


def _runs_authors_code_first(task: BaseOperator) -> bool:
    """Such code could add to the context."""
    is_ours = type(task).__module__.startswith("dag_parser.")
    return not is_ours or bool(task._pre_execute_ or task.on_execute_callback)
