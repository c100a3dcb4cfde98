"""The `@asset` decorator."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.dag.arguments import DagArguments
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.datasets import Asset, AssetAll, Dataset, dataset_list
from dag_parser.sdk.definition.source_locations import SourceLocation, user_location
from dag_parser.sdk.operators.python import PythonOperator

Function = Callable[..., Any]

_NOT_INLETS = ("self", "context", "outlet_events")
_defined: dict[str, Dataset] = {}  # by name


class AssetOperator(PythonOperator):
    """The task of an `@asset`. Its function's parameters name its inlets, and `self` its outlet."""

    def execute(self, context: Context) -> Any:
        """Call the function. An inlet defined elsewhere is given as its latest event's asset."""
        for inlet in self.inlets:
            events = () if inlet.name in _defined else context["inlet_events"][inlet]
            self.op_kwargs[inlet.name] = events[-1].asset if events else self.op_kwargs[inlet.name]
        return super().execute(context)


class _AssetDecorator:
    """Turns a function into an `Asset`, and makes a DAG whose one task calls the function.

        @asset(schedule="@daily", uri="s3://bucket/orders")
        def orders(): ...

        @asset(schedule=orders)
        def totals(orders): ...

    It takes the arguments of `Asset` and of `DAG`. `name` and `dag_id` default to the function's
    name. A parameter of the function is `self`, `context`, `outlet_events` or an inlet's name.
    """

    def __call__(
        self,
        *,
        name: str | None = None,
        uri: str | os.PathLike[str] | None = None,
        group: str = "asset",
        extra: Mapping[str, Any] | None = None,
        watchers: Iterable[object] | None = None,
        dag_id: str | None = None,
        description: str | None = None,
        **arguments: Unpack[DagArguments],
    ) -> Callable[[Function], Asset]:
        location = user_location()

        def decorate(function: Function) -> Asset:
            own = name or function.__name__
            _defined[own] = made = Asset(own, uri, group=group, extra=extra, watchers=watchers)
            _produce(function, [made], location, dag_id or own, description, arguments)
            return made

        return decorate

    def multi(
        self,
        *,
        outlets: Iterable[Dataset],
        dag_id: str | None = None,
        description: str | None = None,
        **arguments: Unpack[DagArguments],
    ) -> Callable[[Function], AssetAll]:
        """Like `@asset`, for a function that produces all the datasets in `outlets`."""
        location, made = user_location(), dataset_list("outlets", outlets)

        def decorate(function: Function) -> AssetAll:
            _produce(function, made, location, dag_id or function.__name__, description, arguments)
            return AssetAll(*made)

        return decorate


def _produce(
    function: Any,
    outlets: Sequence[Dataset],
    location: SourceLocation,
    dag_id: str,
    description: str | None,
    arguments: Mapping[str, Any],
) -> None:
    with DAG._defined_at(location, dag_id, description, {"catchup": False, **arguments}):
        if hasattr(function, "override"):  # it is a `@task`
            function.override(outlets=outlets)()
            return
        parameters = inspect.signature(function).parameters
        inlets = {
            name: _defined.get(name) or Asset(name)
            for name, p in parameters.items()
            if p.default is p.empty and name not in _NOT_INLETS
            if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
        }
        AssetOperator(
            task_id=function.__name__,
            python_callable=function,
            op_kwargs=inlets | ({"self": outlets[0]} if "self" in parameters else {}),
            inlets=inlets.values(),
            outlets=outlets,
        )


asset = _AssetDecorator()
