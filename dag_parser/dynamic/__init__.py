"""The SDK that DAG files import. `dag_context` and `operators` both export these names."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from dag_parser.dynamic import flow, shaping, stored
from dag_parser.dynamic.base_operator import BaseOperator
from dag_parser.dynamic.bash_operator import BashOperator
from dag_parser.dynamic.dag import DAG
from dag_parser.dynamic.dataset import Asset, AssetAlias, AssetAll, AssetAny, Dataset, Metadata
from dag_parser.dynamic.edges import Label, chain, cross_downstream
from dag_parser.dynamic.empty_operator import EmptyOperator
from dag_parser.dynamic.exceptions import PiFlowError, PiFlowFail, PiFlowSkip
from dag_parser.dynamic.flow import *  # noqa: F403
from dag_parser.dynamic.python_operator import PythonOperator
from dag_parser.dynamic.shaping import *  # noqa: F403
from dag_parser.dynamic.shaping.asset_decorator import asset

# From here on `dynamic.dag` is the decorator. `from dag_parser.dynamic.dag import` still works.
from dag_parser.dynamic.shaping.decorators import dag
from dag_parser.dynamic.stored import *  # noqa: F403
from dag_parser.dynamic.task_arguments import Context, TaskArguments
from dag_parser.dynamic.triggers import (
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
    from dag_parser.dynamic.flow.calendar_branches import *  # noqa: F403
    from dag_parser.dynamic.services.names import *  # noqa: F403
    from dag_parser.dynamic.waiting.names import *  # noqa: F403
else:
    # Most files use no sensor, outside system or branch by the calendar, so those load late.
    _LATE = "services.names", "waiting.names", "flow.calendar_branches"
    _LOADED = [*__all__, *flow.__all__, *shaping.__all__, *stored.__all__]
    del __all__

    def __getattr__(name: str) -> Any:
        is_ours = name == "__all__" or not (name[0] == "_" or find_spec(f"{__name__}.{name}"))
        if is_ours and "__all__" not in globals():
            late = [import_module(f"{__name__}.{part}") for part in _LATE]
            names = {each: getattr(module, each) for module in late for each in module.__all__}
            globals().update(names, __all__=[*_LOADED, *names])
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]
