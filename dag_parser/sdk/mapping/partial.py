"""Implements `partial()` and `expand()`, and gives each instance its arguments."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from dag_parser.sdk import current
from dag_parser.sdk.binding import Binding
from dag_parser.sdk.context import BaseTaskContext, Context
from dag_parser.sdk.definition import keywords
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.mapping.expansion import (
    EXPAND_KWARGS,
    Expansion,
    map_leaves,
    protect_from_rendering,
)
from dag_parser.sdk.mapping.nesting import item_at
from dag_parser.sdk.templates import fields
from dag_parser.sdk.xcom.xcom_arg import XComArg
from dag_parser.spec.errors import DefinitionError, did_you_mean

if TYPE_CHECKING:
    from dag_parser.sdk.tasks.base_operator import BaseOperator

# The scheduler reads all other arguments of `BaseOperator`, once for all instances.
_PER_INSTANCE = frozenset({"env", "append_env", "params", "do_xcom_push", "multiple_outputs"})
_MERGED = frozenset({"op_kwargs", "params"})  # an instance's own are laid over the shared ones


class Partial:
    """The shared arguments that `partial()` returns. Expanding this makes the task."""

    def __init__(self, target: type[BaseOperator] | BaseOperator, shared: dict[str, Any]) -> None:
        self._target, self._shared = target, shared

    def partial(self, **shared: Any) -> Partial:
        """Return a copy with more shared arguments."""
        return Partial(self._target, self._shared | shared)

    def expand(self, **mapped: Any) -> BaseOperator:
        """Make a task with an instance for each element, or each combination of several lists."""
        if both := sorted(mapped.keys() & self._shared.keys() - _MERGED):
            raise DefinitionError(f"{both[0]} is given to both partial() and expand(). Keep one.")
        return self.over(Expansion(mapped))

    def expand_kwargs(
        self, kwargs: Sequence[Mapping[str, Any] | XComArg] | XComArg, *, strict: bool = True
    ) -> BaseOperator:
        """Make a task with an instance for each dict. `strict` forbids repeating a shared key."""
        return self.over(Expansion({EXPAND_KWARGS: kwargs}), self._shared if strict else ())

    def over(self, expansion: Expansion, fixed: Collection[str] = ()) -> BaseOperator:
        """Map the task over `expansion`. No instance may give an argument that `fixed` names."""
        task = self._target
        if isinstance(task, type):
            chosen = task._class_for_([*self._shared, *expansion.sources])
            task = chosen._mapped_(self._shared)
        route_arguments(
            task, dict.fromkeys(expansion.sources.keys() - {EXPAND_KWARGS}), mapped=True
        )
        if task._expansion_ is not None:
            raise DefinitionError(
                f"Task {task.task_id!r} is mapped already. Expand it once, over all of the keys."
            )
        task._expansion_, task._shared_keywords_ = expansion, frozenset(fixed) - _MERGED
        task._link_arguments_()
        return task


class GroupArgument:
    """Stands for an argument of a mapped group's function, which differs for each instance."""

    def __init__(
        self, expansion: Expansion, depth: int, name: str, defaults: Mapping[str, Any]
    ) -> None:
        self._expansion, self._name, self._defaults = expansion, name, defaults
        self._depth = depth  # how many mapped groups are around its own

    def resolve(self, context: Context) -> Any:
        """Return the argument's value in the group's instance that the running task is part of."""
        if (item := item_at(context["ti"].item, self._depth)) is None:
            return None  # in the callback of an instance that had nothing to map over
        values = {**self._defaults, **self._expansion.arguments(item, _task_context(context))[0]}
        if self._name not in values:
            raise TaskFailure(
                f"This instance's arguments lack {self._name!r}. Add it to each dict."
            )
        return values[self._name]

    def _identity_(self) -> Sequence[object]:
        return self._depth, self._name

    def __bool__(self) -> bool:
        raise DefinitionError(
            f"{self._name} has no value until the group's tasks run. Pass it to a task, "
            "and decide there."
        )


def _task_context(context: Context) -> BaseTaskContext:
    """Return the attempt's own context, even if an operator has passed a changed copy of it."""
    return cast(BaseTaskContext, context if hasattr(context, "assignment") else current.context)


def route_arguments(
    task: BaseOperator, values: Mapping[str, Any], mapped: bool = False
) -> dict[str, Any]:
    """Check the keys, and move the parameters of the task's function into `op_kwargs`."""
    function = task._function_()
    binding, known = Binding(function) if callable(function) else None, task._accepted_keywords_()
    only_parameters = mapped and getattr(task, "keys_are_parameters", False)
    routed: dict[str, Any] = {}
    parameters: dict[str, Any] = {}
    for key, value in values.items():
        # A function that names `params` is given the task's, with the instance's merged in.
        by_name = mapped and not (key == "params" and isinstance(value, Mapping))
        if binding and (only_parameters or key not in known or (by_name and key in binding.named)):
            if not binding.accepts(key):
                hint = did_you_mean(key, binding.named)
                raise DefinitionError(
                    f"The function of task {task.task_id!r} has no parameter {key!r}.{hint}"
                )
            parameters[key] = value
        elif key not in known:
            raise DefinitionError(keywords.no_such_argument(key, task.task_type, known))
        elif mapped and key in task._common_keywords_() - _PER_INSTANCE:
            raise DefinitionError(
                f"{key} is the same for all instances of a task. Pass it to partial()."
            )
        else:
            routed[key] = value
    if parameters:
        routed["op_kwargs"] = (routed.get("op_kwargs") or {}) | parameters
    return routed


def assign_arguments(task: BaseOperator, values: Mapping[str, Any]) -> None:
    """Set arguments on a task that already exists."""
    for key, value in route_arguments(task, values).items():
        if not hasattr(task, key):
            raise DefinitionError(
                f"{key} cannot be set on a task that exists. "
                f"Write {task.task_type}.partial(...).expand(...)."
            )
        setattr(task, key, getattr(task, key) | value if key in _MERGED else value)


def set_shared_arguments(task: BaseOperator, /, **shared: Any) -> BaseOperator:
    """Implement `partial` on a task. It changes the task, since files often drop the result."""
    assign_arguments(task, shared)
    task._shared_keywords_ |= frozenset(shared)
    return task


def instance_of(task: BaseOperator, item: str, context: BaseTaskContext) -> BaseOperator:
    """Return the operator to run for an item. A task mapped only by its group stays as it is."""
    if task._expansion_ is None or (own := item_at(item, -1)) is None:
        return task
    values, data = task._expansion_.arguments(own, context)
    if both := sorted(task._shared_keywords_ & values.keys()):
        raise TaskFailure(
            f"{both[0]} is given to both partial() and expand_kwargs(). "
            "Keep one, or pass strict=False."
        )
    task = task._instance_(route_arguments(task, values, mapped=True))
    if data:
        protect = protect_from_rendering(data)
        for name in vars(task).keys() & fields.field_names(task):
            vars(task)[name] = map_leaves(vars(task)[name], protect)
    return task
