"""The TaskFlow decorators: `@task` and its variants, `@setup`, `@teardown` and `@task_group`."""

from __future__ import annotations

import copy
import functools
import inspect
import re
from collections.abc import Callable, Mapping
from types import MethodType
from typing import TYPE_CHECKING, Any, Self, get_origin, is_typeddict, overload

from dag_parser.sdk import extension_points
from dag_parser.sdk.binding import Binding
from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import PiFlowSkip
from dag_parser.sdk.graph.edges import link
from dag_parser.sdk.graph.task_groups import TaskGroup, enclosing_group
from dag_parser.sdk.mapping.expansion import EXPAND_KWARGS, Expansion
from dag_parser.sdk.mapping.nesting import group_levels
from dag_parser.sdk.mapping.partial import GroupArgument, Partial
from dag_parser.sdk.operators.bash import BashFunctionOperator
from dag_parser.sdk.operators.branching import (
    BranchExternalPythonOperator,
    BranchPythonOperator,
    BranchPythonVirtualenvOperator,
    ShortCircuitOperator,
)
from dag_parser.sdk.operators.external_python.operators import (
    ExternalPythonOperator,
    PythonVirtualenvOperator,
)
from dag_parser.sdk.operators.python import PythonOperator
from dag_parser.sdk.sensors.python import PythonSensor
from dag_parser.sdk.tasks.base_operator import BaseOperator, MappedOperator
from dag_parser.sdk.templates.fields import leaves_of
from dag_parser.sdk.xcom.xcom_arg import XComArg
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG

_DICT_ANNOTATION = re.compile(r"(\w+\.)*(dict|Dict|Mapping|MutableMapping)(\[.*\])?")
Condition = Callable[[Context], Any]


class _Decorated:
    """What a `@task` function and a `@task_group` function have in common."""

    def __init__(self, function: Callable[..., Any], arguments: dict[str, Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function, self.kwargs = function, arguments
        self._name: str = getattr(function, "__name__", type(function).__name__)
        self._shared: dict[str, Any] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def override(self, **arguments: Any) -> Self:
        """Return a copy with other arguments for the task or group, such as another `task_id`."""
        other = copy.copy(self)
        other.kwargs = self.kwargs | arguments
        return other

    def partial(self, **shared: Any) -> Self:
        """Return a copy whose function gets these arguments in every mapped instance."""
        other = copy.copy(self)
        other._shared = self._shared | shared
        return other

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        if instance is None:
            return self
        other = copy.copy(self)
        other.function = MethodType(self.function, instance)
        return other

    def _check_call(self, *args: Any, **kwargs: Any) -> None:
        try:
            inspect.signature(self.function).bind_partial(*args, **kwargs)
        except TypeError as error:
            raise DefinitionError(f"{self._name}() cannot be called so: {error}.") from None

    def _check_keys(self, mapped: Mapping[str, Any]) -> None:
        self._check_call(**self._shared | dict(mapped))
        if both := sorted(mapped.keys() & self._shared.keys()):
            raise DefinitionError(f"{both[0]} is given to both partial() and expand(). Keep one.")


class TaskFunction(_Decorated):
    """A function under `@task`. Each call makes a task, and returns an `XComArg` for its result."""

    operator_class: type[BaseOperator]

    def __call__(self, *args: Any, **kwargs: Any) -> XComArg:
        """Make a task that will call the function with these arguments. Nothing runs yet."""
        kwargs = self._shared | kwargs
        self._check_call(*args, **kwargs)
        arguments = self._arguments(kwargs)
        arguments["op_args"] = args or arguments.get("op_args")
        return self.operator_class(**arguments).output

    def expand(self, **mapped: Any) -> XComArg:
        """Make a task that calls the function for each element, or each combination of lists."""
        self._check_keys(mapped)
        return self._mapped(Expansion(mapped), strict=False)

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> XComArg:
        """Make a task that calls the function for each dict of arguments."""
        return self._mapped(Expansion({EXPAND_KWARGS: kwargs}), strict)

    def _mapped(self, expansion: Expansion, strict: bool) -> XComArg:
        made = MappedOperator(self.operator_class, self._arguments(self._shared))
        made.keys_are_parameters = True
        return Partial(made, {}).over(expansion, self._shared if strict else ()).output

    def _arguments(self, op_kwargs: dict[str, Any]) -> dict[str, Any]:
        given = self.kwargs
        name = given.get("task_id") or self._name
        group = enclosing_group(given.get("dag"), given.get("task_group"))
        arguments = {"doc_md": inspect.getdoc(self.function)} | given
        if given.get("multiple_outputs") is None:
            arguments.pop("multiple_outputs", None)
            if _returns_a_dict(self.function):
                arguments["multiple_outputs"] = True
        return arguments | {
            "task_id": group.free_name(name) if group and isinstance(name, str) else name,
            "python_callable": self.function,
            "op_kwargs": (given.get("op_kwargs") or {}) | op_kwargs,
        }


def _returns_a_dict(function: Callable[..., Any]) -> bool:
    annotation = getattr(function, "__annotations__", {}).get("return")
    if isinstance(annotation, str):
        if _DICT_ANNOTATION.fullmatch(annotation):
            return True
        annotation = getattr(inspect.unwrap(function), "__globals__", {}).get(annotation)
    kind = get_origin(annotation) or annotation
    return is_typeddict(kind) or (isinstance(kind, type) and issubclass(kind, Mapping))


class TaskDecorator:
    """A decorator such as `@task`. It is used bare, or called with the operator's arguments."""

    def __init__(self, operator_class: type[BaseOperator]) -> None:
        self._operator_class = operator_class

    @overload
    def __call__(self, python_callable: Callable[..., Any], **arguments: Any) -> TaskFunction: ...
    @overload
    def __call__(self, **arguments: Any) -> Callable[[Callable[..., Any]], TaskFunction]: ...
    def __call__(self, python_callable: Callable[..., Any] | None = None, **arguments: Any) -> Any:
        """Wrap the function or, given only the operator's arguments, return a decorator."""
        if python_callable is None:
            return functools.partial(self, **arguments)
        if not callable(python_callable):
            raise DefinitionError("@task takes arguments by name, as in @task(task_id='load').")
        if isinstance(python_callable, TaskFunction):  # made by @setup or the like
            arguments = python_callable.kwargs | arguments
            python_callable = python_callable.function
        made = TaskFunction(python_callable, arguments)
        made.operator_class = self._operator_class
        return made


def task_decorator(operator_class: type[BaseOperator]) -> TaskDecorator:
    """Return a `@task` for your own operator, which takes the arguments of `PythonOperator`."""
    return TaskDecorator(operator_class)


class _Tasks(TaskDecorator):
    """Turns a function into one that makes a task. Passing its result to another makes an edge.

        @task(retries=2)
        def load(rows, ds):
            print(ds, sum(rows))

        with DAG("totals"):
            load(extract())

    It takes the arguments of `PythonOperator`, and `task_id` defaults to the function's name.
    Parameters that a call leaves open, such as `ds`, come from the context. `@task.bash`,
    `@task.branch`, `@task.sensor` and the other variants make tasks of other operators.
    """

    python = TaskDecorator(PythonOperator)
    bash = TaskDecorator(BashFunctionOperator)
    branch = TaskDecorator(BranchPythonOperator)
    short_circuit = TaskDecorator(ShortCircuitOperator)
    sensor = TaskDecorator(PythonSensor)
    virtualenv = TaskDecorator(PythonVirtualenvOperator)
    external_python = TaskDecorator(ExternalPythonOperator)
    branch_virtualenv = TaskDecorator(BranchPythonVirtualenvOperator)
    branch_external_python = TaskDecorator(BranchExternalPythonOperator)

    def run_if(
        self, condition: Condition, skip_message: str | None = None
    ) -> Callable[[TaskFunction], TaskFunction]:
        """Skip the task unless `condition(context)` is true. Write this above `@task`."""
        return _skipping(condition, False, skip_message or "its run_if condition is false.")

    def skip_if(
        self, condition: Condition, skip_message: str | None = None
    ) -> Callable[[TaskFunction], TaskFunction]:
        """Skip the task if `condition(context)` is true. Write this above `@task`."""
        return _skipping(condition, True, skip_message or "its skip_if condition is true.")

    def __getattr__(self, name: str) -> Any:
        """Look among the installed providers for any other variant, such as `@task.docker`."""
        if name.startswith("_"):
            raise AttributeError(name)
        built_in = [kind for kind in vars(_Tasks) if kind[0] != "_"]
        return extension_points.task_decorator_named(name, built_in)


task = _Tasks(PythonOperator)


def _skipping(
    condition: Condition, when: bool, message: str
) -> Callable[[TaskFunction], TaskFunction]:
    checks.function("condition", condition)

    def decorate(function: TaskFunction) -> TaskFunction:
        if not isinstance(function, TaskFunction):
            raise DefinitionError("Write @task.run_if and @task.skip_if above @task.")
        earlier = function.kwargs.get("pre_execute")

        def pre_execute(context: Context) -> None:
            if bool(condition(context)) == when:
                raise PiFlowSkip(message)
            if earlier:
                earlier(context)

        return function.override(pre_execute=pre_execute)

    return decorate


def _as_task(function: Callable[..., Any]) -> TaskFunction:
    if isinstance(function, GroupFunction):
        raise DefinitionError("A group cannot be a setup or a teardown. Mark its tasks.")
    return function if isinstance(function, TaskFunction) else task(function)


def setup(function: Callable[..., Any]) -> TaskFunction:
    """Like `@task`, for a setup: the tasks between it and its teardown need it to succeed."""
    return _as_task(function).override(is_setup=True)


def teardown(
    function: Callable[..., Any] | None = None, *, on_failure_fail_dagrun: bool = False
) -> Any:
    """Like `@task`, for a teardown: it runs after the tasks that use its setup, however they end.

    Its own failure fails the run only with `on_failure_fail_dagrun=True`.
    """
    if function is None:
        return functools.partial(teardown, on_failure_fail_dagrun=on_failure_fail_dagrun)
    return _as_task(function).override(
        is_teardown=True,
        trigger_rule="all_done_setup_success",
        on_failure_fail_dagrun=on_failure_fail_dagrun,
    )


class GroupFunction(_Decorated):
    """A function under `@task_group`. A call makes a group, and returns the result or the group."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Make a group, and call the function at once to define the tasks in it."""
        return self._fill(self._group(), args, self._shared | kwargs)

    def expand(self, **mapped: Any) -> Any:
        """Make a group that runs once for each element. No instance waits for another."""
        self._check_keys(mapped)
        return self._mapped(Expansion(mapped), list(mapped))

    def expand_kwargs(self, kwargs: Any) -> Any:
        """Make a group that runs once for each dict of arguments."""
        names = [name for name in Binding(self.function).named if name not in self._shared]
        return self._mapped(Expansion({EXPAND_KWARGS: kwargs}), names)

    def _mapped(self, expansion: Expansion, names: list[str]) -> Any:
        group = self._group()
        depth = len(group_levels(group))
        group.mapped_group, group.expansion = group, expansion
        known = inspect.signature(self.function).parameters
        defaults = {name: p.default for name, p in known.items() if p.default is not p.empty}
        arguments = {name: GroupArgument(expansion, depth, name, defaults) for name in names}
        result = self._fill(group, (), self._shared | arguments)
        link([leaf for leaf in leaves_of(expansion.sources) if isinstance(leaf, XComArg)], group)
        return result

    def _group(self) -> TaskGroup:
        defaults: dict[str, Any] = {"group_id": self._name, "tooltip": self.function.__doc__ or ""}
        given: dict[str, Any] = {k: v for k, v in self.kwargs.items() if v is not None}
        given["add_suffix_on_collision"] = True
        return TaskGroup(**defaults | given)

    def _fill(self, group: TaskGroup, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with group:
            result = self.function(*args, **kwargs)
        return group if result is None else result


@overload
def task_group(python_callable: Callable[..., Any], /, **arguments: Any) -> GroupFunction: ...
@overload
def task_group(
    group_id: str | None = None, **arguments: Any
) -> Callable[[Callable[..., Any]], GroupFunction]: ...
def task_group(first: Any = None, /, **arguments: Any) -> Any:
    """Turn a function into one that makes a `TaskGroup`, whose tasks the function's body defines.

        @task_group
        def per_region(region):
            report(load(region))

        per_region.expand(region=["eu", "us"])

    It takes the arguments of `TaskGroup`, and `group_id` defaults to the function's name.
    """
    if callable(function := arguments.pop("python_callable", first)):
        return GroupFunction(function, arguments)
    if first is not None and "group_id" in arguments:
        raise DefinitionError("@task_group is given two ids. Keep one.")
    return lambda function: GroupFunction(function, {"group_id": first} | arguments)


class BoundTasks:
    """`dag.task`: `task`, or a variant such as `task.branch`, with `dag=` already given."""

    def __init__(self, dag: DAG, decorator: Any = None) -> None:
        self._dag = dag
        self._decorator = decorator or task

    def __call__(self, *function: Any, **arguments: Any) -> Any:
        """Do as the decorator does, with this DAG as the default for `dag=`."""
        decorate = self._decorator(**{"dag": self._dag, **arguments})
        return decorate(*function) if function else decorate

    def __getattr__(self, form: str) -> BoundTasks:
        return BoundTasks(self._dag, getattr(self._decorator, form))
