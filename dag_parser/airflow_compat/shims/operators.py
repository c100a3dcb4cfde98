"""Shims for the base classes from which providers build operators and `@task` decorators."""

import ast
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from dag_parser.sdk.context import Context
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.definition.collector import warn
from dag_parser.sdk.graph.task_groups import TaskGroup, enclosing_group
from dag_parser.sdk.task_decorators import TaskDecorator
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.tasks.default_args import replaced_tasks


def get_unique_task_id(
    task_id: str, dag: DAG | None = None, task_group: TaskGroup | None = None
) -> str:
    """Return the id, or else the first of `id__1`, `id__2` and so on that is free."""
    group = None if replaced_tasks else enclosing_group(dag, task_group)
    return group.free_name(task_id) if group else task_id


def task_decorator_factory(
    python_callable: Callable[..., Any] | None = None,
    *,
    decorated_operator_class: type[BaseOperator],
    **arguments: Any,
) -> Any:
    """Decorate the function so that calling it makes that operator, or return such a decorator."""
    decorate = TaskDecorator(decorated_operator_class)(**arguments)
    return decorate if python_callable is None else decorate(python_callable)


def determine_kwargs(
    func: Callable[..., Any], args: Collection[Any], kwargs: Mapping[str, Any]
) -> Mapping[str, Any]:
    """Return those of `kwargs` that the function takes, besides the positional `args`."""
    parameters = list(inspect.signature(func).parameters.values())
    filled = {p.name for p in parameters[: len(args)] if p.kind <= p.POSITIONAL_OR_KEYWORD}
    takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters)
    names = kwargs if takes_all else [p.name for p in parameters if p.name in kwargs]
    return {name: kwargs[name] for name in names if name not in filled}


def make_kwargs_callable(func: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap the function so that it ignores keywords that it does not take."""
    return lambda *args, **kwargs: func(*args, **determine_kwargs(func, args, kwargs))


class KeywordParameters:
    """Holds the result of `determine_kwargs`."""

    def __init__(self, kwargs: Mapping[str, Any]) -> None:
        self._kwargs = kwargs

    @classmethod
    def determine(
        cls, func: Callable[..., Any], args: Collection[Any], kwargs: Mapping[str, Any]
    ) -> "KeywordParameters":
        """Choose those of `kwargs` that the function takes, besides the positional `args`."""
        return cls(determine_kwargs(func, args, kwargs))

    def unpacking(self) -> Mapping[str, Any]:
        """Return the chosen arguments, to be passed with `**`."""
        return self._kwargs


class DecoratedOperator(BaseOperator):
    """Holds a decorated function and its arguments. The next base class of a subclass runs it."""

    template_fields: Sequence[str] = ("op_args", "op_kwargs")

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        task_id: str,
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        kwargs_to_upstream: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self.python_callable = python_callable
        self.op_args, self.op_kwargs = op_args or [], op_kwargs or {}
        kwargs["task_id"] = get_unique_task_id(task_id, kwargs.get("dag"), kwargs.get("task_group"))
        super().__init__(**kwargs_to_upstream or {}, **kwargs)

    def determine_kwargs(self, context: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return the context's entries that the function takes, and `op_args` does not fill."""
        return determine_kwargs(self.python_callable, self.op_args, context)

    def get_python_source(self) -> str:
        """Return the function's source, without the decorators that made it a task."""
        # Under an `if`, an indented function parses with its multi-line strings as they are.
        source = inspect.getsource(self.python_callable)
        tree: Any = ast.parse(f"if 1:\n{source}" if source[0].isspace() else source).body[0]
        function: Any = tree.body[0] if isinstance(tree, ast.If) else tree
        makers = {"task", "setup", "teardown", self.operator_name.lstrip("@")}
        function.decorator_list = [
            decorator
            for decorator in function.decorator_list
            if makers.isdisjoint(ast.unparse(decorator).partition("(")[0].split("."))
        ]
        return ast.unparse(function) + "\n"


class BaseAsyncOperator(BaseOperator):
    """An operator whose subclasses define `async def aexecute(self, context)`."""

    async def aexecute(self, context: Context) -> Any:
        """Override this to do the task's work. `execute` runs it in a new event loop."""
        raise NotImplementedError(f"{type(self).__name__} must define aexecute(self, context).")

    def execute(self, context: Context) -> Any:
        import asyncio

        return asyncio.run(self.aexecute(context))


class ResumableJobMixin:
    """Submits a job and waits for it. No job's id is kept, so each try submits the job anew."""

    external_id_key = "remote_job_id"

    def __init__(self, *, durable: bool | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.durable = False
        if durable:
            warn("durable=True has no effect: a try that follows a crash submits its job again.")

    def execute_resumable(self: Any, context: Context) -> Any:
        """Submit the job, wait for it and return its result, by the subclass's own methods."""
        job = self.submit_job(context)
        self.poll_until_complete(job, context)
        return self.get_job_result(job, context)


class BaseOperatorLink:
    """A link from a task to an outside page. Subclass it with a `name` and `get_link`."""

    operators: Sequence[type] = ()

    @property
    def xcom_key(self) -> str:
        """The key of the XCom in which a provider keeps this link's address."""
        return f"_link_{type(self).__name__}"
