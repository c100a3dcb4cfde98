"""Merges the `default_args` of a DAG, its groups and a task, and passes them to constructors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from inspect import CO_VARKEYWORDS, unwrap
from types import CodeType
from typing import TYPE_CHECKING, Any

from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.keywords import resolve_task_aliases
from dag_parser.sdk.graph.task_groups import TaskGroup, enclosing_group

if TYPE_CHECKING:
    from dag_parser.sdk.tasks.base_operator import BaseOperator

DATE_LIMITS = ("start_date", "end_date")

# Holds a task while an operator is made to run in its place, as for one instance of a mapped task.
# The new operator shares that task's DAG and group, and is not added to them.
replaced_tasks: list[BaseOperator] = []


def group_for(arguments: Mapping[str, Any]) -> TaskGroup | None:
    """Return the group that a task with these arguments belongs to, or None if it has no DAG."""
    if replaced_tasks:
        return replaced_tasks[-1].task_group
    return enclosing_group(arguments.get("dag"), arguments.get("task_group"))


class _MergedDefaults(dict[str, Any]):
    """The `default_args` of a DAG, its groups and a task, in one dict."""

    of_task: Mapping[str, Any]


def defaults_for(arguments: Mapping[str, Any]) -> _MergedDefaults:
    """Return the `default_args` for a task with these arguments. The innermost value wins."""
    if isinstance(given := arguments.get("default_args"), _MergedDefaults):
        return given
    merged = _MergedDefaults()
    own = resolve_task_aliases(checks.named_values("default_args", given))
    if (group := group_for(arguments)) is not None:
        # The dates in a DAG's `default_args` are the DAG's own.
        of_dag = {name: v for name, v in group.dag.default_args.items() if name not in DATE_LIMITS}
        merged.update(resolve_task_aliases(of_dag) | group.default_args)
    merged.update(own)
    merged.of_task = own
    return merged


def init_with_default_args(operator: type[BaseOperator]) -> Callable[..., None]:
    """Wrap a subclass's `__init__`, so that `default_args` fill its own parameters too."""
    init, code = operator.__init__, init_code(operator)
    assert code
    names, by_position = parameter_names(code), code.co_argcount - 1
    may_read_kwargs = code.co_flags & CO_VARKEYWORDS and not is_dagbeat_class(operator)
    is_providers = operator.__module__.startswith("airflow.providers.")

    @functools.wraps(init)
    def __init__(self: BaseOperator, *args: Any, **kwargs: Any) -> None:
        defaults = defaults_for(kwargs)
        filled = {name: defaults[name] for name in names if name in defaults}
        if is_providers and (provider_name := operator._connection_argument_):
            if "connection_id" in kwargs:
                kwargs[provider_name] = kwargs.pop("connection_id")
            elif "connection_id" in defaults and provider_name not in defaults:
                filled[provider_name] = defaults["connection_id"]
        group = group_for(kwargs) if may_read_kwargs else None
        if group and group.dag.dialect_name != "dagbeat":
            # Airflow passes these to every constructor, and operators look for them in `kwargs`.
            kwargs |= {"dag": group.dag, "task_group": group, "default_args": defaults}
        for name in names[: min(len(args), by_position)]:
            filled.pop(name, None)
        init(self, *args, **filled | kwargs)
        if type(self).__init__ is __init__ and not replaced_tasks:
            self._link_arguments_()

    return __init__


def init_code(kind: type) -> CodeType | None:
    """Return the code of the class's own `__init__`, below any decorators."""
    return getattr(unwrap(vars(kind).get("__init__", len)), "__code__", None)


def parameter_names(init: CodeType) -> tuple[str, ...]:
    """Return the names of a constructor's parameters, without `self`, `*args` and `**kwargs`."""
    return init.co_varnames[1 : init.co_argcount + init.co_kwonlyargcount]


def is_dagbeat_class(kind: type) -> bool:
    """Return whether dagbeat defines the class, as opposed to a user or a provider."""
    return kind.__module__.startswith("dag_parser.")
