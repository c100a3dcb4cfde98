"""Prepares each new subclass of `BaseOperator`: its defaults, its keywords and its constructor."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from inspect import CO_VARKEYWORDS, unwrap
from types import CodeType
from typing import TYPE_CHECKING, Any

from dag_parser.sdk.tasks.default_args import defaults_for, group_for, replaced_tasks
from dag_parser.sdk.tasks.settings import SETTINGS, Setting

if TYPE_CHECKING:
    from dag_parser.sdk.tasks.base_operator import BaseOperator


def prepare_subclass(cls: type[BaseOperator], root: type[BaseOperator]) -> None:
    """Adapt a new subclass of `root`, which is `BaseOperator`.

    A setting whose name the subclass uses for a purpose of its own becomes a plain attribute.
    """
    for name, setting in SETTINGS.items():
        # `retries = 3` in a subclass changes the default, and keeps the check.
        if not isinstance(default := vars(cls).get(name, setting), Setting | property):
            own = setting.with_default(default)
            setattr(cls, name, own)
            setattr(cls, own.name, own)
    mixins = [base for base in cls.__mro__ if not issubclass(base, root)]
    inits = [init for each in (cls, *mixins) if (init := _init_code(each))]
    declared = frozenset().union(*map(_parameter_names, inits))
    cls._keywords_ = declared.union(*(getattr(b, "_keywords_", ()) for b in cls.__bases__))
    if "retry_policy" in declared:  # such as that of a Pub/Sub subscription
        cls.retry_policy = None  # type: ignore[assignment]
    if "max_memory" in declared or any("max_memory" in init.co_names for init in inits):
        cls.max_memory, cls._redefines_max_memory_ = None, True  # type: ignore[assignment]
    assigned = "airflow" in sys.modules and any("env" in init.co_names for init in inits)
    if ("env" in declared or assigned) and _may_redefine_env(cls, root):
        cls.env = cls.append_env = None  # type: ignore[assignment]
    if _init_code(cls):
        cls.__init__ = _init_with_default_args(cls)  # type: ignore[method-assign]


def _may_redefine_env(operator: type, root: type) -> bool:
    """Return False for a subclass of a built-in operator, to which it may pass `env` on."""
    return operator.__module__.startswith("airflow.providers.") or all(
        base in root.__mro__ or base.__module__.startswith("dag_parser.airflow_compat")
        for base in filter(_is_dagbeat_class, operator.__mro__)
    )


def _init_with_default_args(operator: type[BaseOperator]) -> Callable[..., None]:
    """Wrap a subclass's `__init__`, so that `default_args` fill its own parameters too."""
    init, code = operator.__init__, _init_code(operator)
    assert code
    names, by_position = _parameter_names(code), code.co_argcount - 1
    may_read_kwargs = code.co_flags & CO_VARKEYWORDS and not _is_dagbeat_class(operator)
    is_from_provider = operator.__module__.startswith("airflow.providers.")

    @functools.wraps(init)
    def __init__(self: BaseOperator, *args: Any, **kwargs: Any) -> None:
        defaults = defaults_for(kwargs)
        filled = {name: defaults[name] for name in names if name in defaults}
        if is_from_provider and (provider_name := operator._connection_argument_):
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


def _init_code(kind: type) -> CodeType | None:
    """Return the code of the class's own `__init__`, below any decorators."""
    return getattr(unwrap(vars(kind).get("__init__", len)), "__code__", None)


def _parameter_names(init: CodeType) -> tuple[str, ...]:
    """Return the names of a constructor's parameters, without `self`, `*args` and `**kwargs`."""
    return init.co_varnames[1 : init.co_argcount + init.co_kwonlyargcount]


def _is_dagbeat_class(kind: type) -> bool:
    """Return whether dagbeat defines the class, as opposed to a user or a provider."""
    return kind.__module__.startswith("dag_parser.")
