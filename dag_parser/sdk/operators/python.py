"""A task that calls a function."""

import inspect
import sys
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import Any, ClassVar, Unpack

from dag_parser.sdk.binding import Binding, run_if_async
from dag_parser.sdk.context import Context
from dag_parser.sdk.datasets import run_generator
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.source_locations import LocatedError
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.xcom.xcom_arg import or_resolved_later
from dag_parser.spec.errors import did_you_mean


class PythonOperator(BaseOperator):
    """A task that calls a function: `PythonOperator(task_id="load", python_callable=load)`.

    The function's result is the task's XCom. Parameters that `op_args` and `op_kwargs` leave open,
    such as `ds` or `ti`, come from the context. It also takes the arguments of `BaseOperator`.

    Args:
        python_callable: The function, which may be `async`, or the name of a top-level one.
        op_args, op_kwargs: Its arguments. Templates and `XComArg`s in them are resolved.
        templates_dict: Templates to render, which it gets as the parameter `templates_dict`.
        templates_exts: The endings that make a templated value the name of a template file.
        show_return_value_in_logs: Whether the result is printed to the log.
        provide_context: Airflow 1's switch. The context is provided whatever it says.
    """

    template_fields: Sequence[str] = ("op_args", "op_kwargs", "templates_dict")
    # Consecutive tasks often share a function, whose signature is slow to read.
    _last_binding_: ClassVar[Binding | None] = None
    _find_function_: Callable[[], Callable[..., Any]] | None = None  # while only its name is known

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any] | str,
        op_args: Iterable[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        templates_dict: Mapping[str, Any] | None = None,
        templates_exts: Sequence[str] | None = None,
        show_return_value_in_logs: bool = False,
        provide_context: bool = True,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.python_callable = python_callable
        self.op_args = or_resolved_later(_arguments)("op_args", op_args)
        self.op_kwargs = or_resolved_later(checks.named_values)("op_kwargs", op_kwargs)
        self.templates_dict = or_resolved_later(checks.optional(checks.named_values))(
            "templates_dict", templates_dict
        )
        if templates_exts:
            self.template_ext = templates_exts
        self.show_return_value_in_logs = checks.flag(
            "show_return_value_in_logs", show_return_value_in_logs
        )

    @property
    def python_callable(self) -> Callable[..., Any]:
        """The function to call. One that was given by its name is looked up on first use."""
        if self._find_function_:
            self.python_callable = self._find_function_()
        return self._binding_.function

    @python_callable.setter
    def python_callable(self, function: Callable[..., Any] | str) -> None:
        if isinstance(function, str) and self.dag and self.dag.dialect_name == "dagbeat":
            self._find_function_ = function_finder(self, function)
            return
        vars(self).pop("_find_function_", None)
        if not (last := PythonOperator._last_binding_) or last.function is not function:
            last = Binding(checks.function("python_callable", function))
        self._binding_ = PythonOperator._last_binding_ = last

    def execute(self, context: Context) -> Any:
        context["templates_dict"] = self.templates_dict
        if self._find_function_:
            self.python_callable = self._find_function_()
        value = run_generator(self._binding_.call(self.op_args, self.op_kwargs, context), context)
        value = run_if_async(value)
        if self.show_return_value_in_logs:
            print(f"Returned {value!r}")
        return value

    def _positional_names_(self) -> Sequence[str]:
        return (
            Binding(self.python_callable) if self._find_function_ else self._binding_
        ).positional

    def _function_globals_(self) -> Mapping[str, Any]:
        function = self.python_callable
        function = inspect.unwrap(function.func if isinstance(function, partial) else function)
        return getattr(function, "__globals__", {})


def function_finder(task: BaseOperator, name: str) -> Callable[[], Callable[..., Any]]:
    """Return a function that looks up a top-level function in the task's file, or else its DAG's.

    The function may be defined further down, and its name may later be reused for the task.
    """
    files = task._location_.file, task.dag.fileloc if task.dag else ""
    modules = [vars(m) for m in list(sys.modules.values()) if type(m) is ModuleType]
    names = ChainMap(*(m for file in files for m in modules[::-1] if m.get("__file__") == file))
    early = names.get(name)

    def find() -> Callable[..., Any]:
        found: object = early if callable(early) else names.get(name)
        if not callable(found):
            hint = did_you_mean(name, [key for key, value in names.items() if callable(value)])
            raise LocatedError(
                f"The python_callable of task {task.task_id!r} is {name!r}, but its file has no "
                f"top-level function of that name.{hint} Define one, or pass the function itself, "
                "without quotes.",
                *task._location_,
            )
        return found

    return find


def _arguments(name: str, value: object) -> list[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable | None):
        raise checks.wrong(name, value, "a list of arguments")
    return [] if value is None else list(value)
