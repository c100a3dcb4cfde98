"""The SDK that DAG files import. `dag_context` and `operators` both export these names."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from dag_parser.dynamic import flow, shaping, stored
from dag_parser.dynamic.dag import DAG
from dag_parser.dynamic.flow import *  # noqa: F403
from dag_parser.dynamic.shaping import *  # noqa: F403
from dag_parser.dynamic.stored import *  # noqa: F403
from dag_parser.sdk import LATE_MODULES
from dag_parser.sdk.context import Context
from dag_parser.sdk.dag.asset_decorator import asset

# From here on `dynamic.dag` is the decorator. `from dag_parser.dynamic.dag import` still works.
from dag_parser.sdk.dag.dag_decorator import dag
from dag_parser.sdk.datasets import Asset, AssetAlias, AssetAll, AssetAny, Dataset, Metadata
from dag_parser.sdk.exceptions import PiFlowError, PiFlowFail, PiFlowSkip
from dag_parser.sdk.graph.edges import Label, chain, cross_downstream
from dag_parser.sdk.operators.bash import BashOperator
from dag_parser.sdk.operators.empty import EmptyOperator
from dag_parser.sdk.operators.python import PythonOperator
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.triggers import (
    Change,
    Condition,
    Cron,
    FileWatch,
    GitChange,
    NeverOlderThan,
    OnDag,
    SucceededBy,
    Threshold,
    Tide,
    Wave,
    Webhook,
    Window,
)

__all__ = [
    "DAG",
    "Asset",
    "AssetAlias",
    "AssetAll",
    "AssetAny",
    "BaseOperator",
    "BashOperator",
    "Change",
    "Condition",
    "Context",
    "Cron",
    "Dataset",
    "EmptyOperator",
    "FileWatch",
    "GitChange",
    "Label",
    "Metadata",
    "NeverOlderThan",
    "OnDag",
    "PiFlowError",
    "PiFlowFail",
    "PiFlowSkip",
    "PythonOperator",
    "SucceededBy",
    "TaskArguments",
    "Threshold",
    "Tide",
    "Wave",
    "Webhook",
    "Window",
    "asset",
    "chain",
    "cross_downstream",
    "dag",
]

if TYPE_CHECKING:
    from dag_parser.sdk.integrations.exports import *  # noqa: F403
    from dag_parser.sdk.operators.date_branching import *  # noqa: F403
    from dag_parser.sdk.sensors.exports import *  # noqa: F403
else:
    _LOADED = [*__all__, *flow.__all__, *shaping.__all__, *stored.__all__]
    del __all__

    def __getattr__(name: str) -> Any:
        is_ours = name == "__all__" or not (name[0] == "_" or find_spec(f"{__name__}.{name}"))
        if is_ours and "__all__" not in globals():
            late = [import_module(part) for part in LATE_MODULES]
            names = {each: getattr(module, each) for module in late for each in module.__all__}
            globals().update(names, __all__=[*_LOADED, *names])
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]
