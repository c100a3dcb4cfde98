"""The SDK that DAG files import. `dag_context` and `operators` both export these names."""

from dag_parser.dynamic import flow, services, shaping, stored, waiting
from dag_parser.dynamic.base_operator import BaseOperator
from dag_parser.dynamic.bash_operator import BashOperator
from dag_parser.dynamic.dag import DAG
from dag_parser.dynamic.dataset import Asset, AssetAlias, AssetAll, AssetAny, Dataset, Metadata
from dag_parser.dynamic.edges import Label, chain, cross_downstream
from dag_parser.dynamic.empty_operator import EmptyOperator
from dag_parser.dynamic.exceptions import PiFlowError, PiFlowFail, PiFlowSkip
from dag_parser.dynamic.flow import *  # noqa: F403
from dag_parser.dynamic.python_operator import PythonOperator
from dag_parser.dynamic.services import *  # noqa: F403
from dag_parser.dynamic.shaping import *  # noqa: F403
from dag_parser.dynamic.shaping.asset_decorator import asset

# From here on `dynamic.dag` is the decorator. `from dag_parser.dynamic.dag import` still works.
from dag_parser.dynamic.shaping.decorators import dag
from dag_parser.dynamic.stored import *  # noqa: F403
from dag_parser.dynamic.task_arguments import Context, TaskArguments
from dag_parser.dynamic.triggers import (
    Condition,
    Cron,
    FileWatch,
    GitChange,
    OnDag,
    Tide,
    Wave,
    Webhook,
    Window,
)
from dag_parser.dynamic.waiting import *  # noqa: F403

__all__ = [
    "DAG",
    "Asset",
    "AssetAlias",
    "AssetAll",
    "AssetAny",
    "BaseOperator",
    "BashOperator",
    "Condition",
    "Context",
    "Cron",
    "Dataset",
    "EmptyOperator",
    "FileWatch",
    "GitChange",
    "Label",
    "Metadata",
    "OnDag",
    "PiFlowError",
    "PiFlowFail",
    "PiFlowSkip",
    "PythonOperator",
    "TaskArguments",
    "Tide",
    "Wave",
    "Webhook",
    "Window",
    "asset",
    "chain",
    "cross_downstream",
    "dag",
]
__all__ += flow.__all__
__all__ += services.__all__
__all__ += shaping.__all__
__all__ += stored.__all__
__all__ += waiting.__all__
