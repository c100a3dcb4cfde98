"""A sensor whose poke is a function."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.operators.python import PythonOperator
from dag_parser.sdk.sensors.base import BaseSensorOperator, PokeReturnValue, SensorArguments


class PythonSensor(BaseSensorOperator, PythonOperator):
    """Calls `python_callable` until it returns a true value or a true `PokeReturnValue`.

    The other arguments are those of `PythonOperator` and of `BaseSensorOperator`.
    """

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Iterable[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        templates_dict: Mapping[str, Any] | None = None,
        **kwargs: Unpack[SensorArguments],
    ) -> None:
        calling: dict[str, Any] = {
            "python_callable": python_callable,
            "op_args": op_args,
            "op_kwargs": op_kwargs,
            "templates_dict": templates_dict,
        }
        super().__init__(**calling, **kwargs)

    def poke(self, context: Context) -> bool | PokeReturnValue:
        found = PythonOperator.execute(self, context)
        return found if isinstance(found, PokeReturnValue) else bool(found)
