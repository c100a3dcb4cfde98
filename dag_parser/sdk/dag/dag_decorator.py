"""The `@dag` decorator."""

import functools
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, ParamSpec, Unpack, get_type_hints, overload

from dag_parser.sdk.dag.arguments import DagArguments
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.definition import collector
from dag_parser.sdk.definition.source_locations import user_location
from dag_parser.spec.errors import DefinitionError

P = ParamSpec("P")


@overload
def dag(dag_id: Callable[P, object], /) -> Callable[P, DAG]: ...
@overload
def dag(
    dag_id: str | None = None, description: str | None = None, **arguments: Unpack[DagArguments]
) -> Callable[[Callable[P, object]], Callable[P, DAG]]: ...
def dag(dag_id: Any = None, description: str | None = None, **arguments: Any) -> Any:
    """Turn a function into one that makes a DAG, whose tasks the function's body defines.

        @dag(schedule="@daily", start_date="2026-01-01")
        def sample(rows=Param(100, type="integer")):
            BashOperator(task_id="count", bash_command=f"seq {rows}")

        sample()

    It takes the arguments of `DAG`, and `dag_id` defaults to the function's name. The function's
    parameters become the DAG's params. In the body, each stands for its value in a run.
    """
    if callable(dag_id):
        return dag(None, description, **arguments)(dag_id)
    location = user_location()

    def decorate(function: Callable[P, object]) -> Callable[P, DAG]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def make(*args: P.args, **kwargs: P.kwargs) -> DAG:
            collector.record_dag_function_call(make)
            try:
                bound = signature.bind(*args, **kwargs)
            except TypeError as error:
                raise DefinitionError(
                    f"{function.__name__}(): {error}. Each parameter of a @dag function needs a "
                    "default, or a value in the call."
                ) from None
            bound.apply_defaults()
            made = DAG._defined_at(location, dag_id or function.__name__, description, arguments)
            made.doc_md = made.doc_md or inspect.getdoc(function)
            made._param_annotations = {
                name: _annotation(function, each) for name, each in signature.parameters.items()
            }
            for name, value in bound.arguments.items():
                parameter = signature.parameters[name]
                if parameter.kind is parameter.VAR_KEYWORD:
                    bound.arguments[name] = {key: made.param(key, v) for key, v in value.items()}
                elif parameter.kind is not parameter.VAR_POSITIONAL:
                    bound.arguments[name] = made.param(name, value)
            with made:
                function(*bound.args, **bound.kwargs)
            return made

        collector.record_dag_function(make, function.__name__)
        return make

    return decorate


def _annotation(function: Callable[..., object], parameter: inspect.Parameter) -> object:
    """Return a parameter's annotation, evaluated if it is text, or None if that fails."""
    holder = SimpleNamespace(__annotations__={"value": parameter.annotation})
    try:
        return get_type_hints(holder, getattr(function, "__globals__", {}))["value"]
    except Exception:  # such as a name that is imported only for type checkers
        return None
