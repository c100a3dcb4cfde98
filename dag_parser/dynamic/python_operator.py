"""A task that calls a function."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Unpack

from dag_parser.dynamic import checks
from dag_parser.dynamic.base_operator import BaseOperator
from dag_parser.dynamic.binding import Binding
from dag_parser.dynamic.task_arguments import Context, TaskArguments
from dag_parser.spec.errors import DefinitionError


class PythonOperator(BaseOperator):
    """Calls `python_callable`. Parameters that `op_args` and `op_kwargs` leave unfilled are taken
    from the context by name, so `provide_context` is never needed."""

    template_fields: Sequence[str] = ("op_args", "op_kwargs", "templates_dict")

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Iterable[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        templates_dict: Mapping[str, Any] | None = None,
        provide_context: bool = True,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.python_callable = python_callable
        if isinstance(op_args, str | bytes | Mapping) or not isinstance(op_args, Iterable | None):
            raise checks.wrong("op_args", op_args, "a list of arguments")
        self.op_args = [] if op_args is None else list(op_args)
        self.op_kwargs = checks.named_values("op_kwargs", op_kwargs)
        self.templates_dict = checks.optional(checks.named_values)("templates_dict", templates_dict)

    @property
    def python_callable(self) -> Callable[..., Any]:
        return self._binding.function

    @python_callable.setter
    def python_callable(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            problem = checks.wrong("python_callable", function, "a function")
            raise DefinitionError(
                f"{problem} Pass the function itself, without quotes or parentheses: "
                "python_callable=load."
            )
        self._binding = Binding(function)

    def execute(self, context: Context) -> Any:
        context["templates_dict"] = self.templates_dict
        return self._binding.call(self.op_args, self.op_kwargs, context)
