"""The public import paths of the SDK, whose code is in `dag_parser.sdk`.

This package, `dag_context` and `operators` each export every name. `params` and `triggers` export
those of their subjects.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

# This loads the module `dynamic.dag` first, so that it cannot later replace the decorator `dag`.
from dag_parser.dynamic.dag import DAG
from dag_parser.sdk import LATE_MODULES
from dag_parser.sdk.context import Context, get_current_context, get_parsing_context
from dag_parser.sdk.dag.asset_decorator import asset
from dag_parser.sdk.dag.dag_decorator import dag
from dag_parser.sdk.datasets import Asset, AssetAlias, AssetAll, AssetAny, Dataset, Metadata
from dag_parser.sdk.exceptions import PiFlowError, PiFlowFail, PiFlowSkip
from dag_parser.sdk.graph.edges import Label, chain, chain_linear, cross_downstream
from dag_parser.sdk.graph.setup_teardown import SetupTeardownScope as context_wrapper
from dag_parser.sdk.graph.task_groups import TaskGroup
from dag_parser.sdk.operators.bash import BashOperator
from dag_parser.sdk.operators.branching import (
    BaseBranchOperator,
    BranchExternalPythonOperator,
    BranchMixIn,
    BranchPythonOperator,
    BranchPythonVirtualenvOperator,
    ShortCircuitOperator,
    SkipMixin,
)
from dag_parser.sdk.operators.empty import EmptyOperator
from dag_parser.sdk.operators.empty import EmptyOperator as DummyOperator
from dag_parser.sdk.operators.python import PythonOperator
from dag_parser.sdk.params import DagParam, Param, ParamsDict
from dag_parser.sdk.schedules.calendars import BusinessDayOfMonth, OnDates
from dag_parser.sdk.schedules.custom_timetables import (
    DagRunInfo,
    DataInterval,
    TimeRestriction,
    Timetable,
    register_timetable,
)
from dag_parser.sdk.schedules.partitions import (
    DailyPartition,
    HourlyPartition,
    MonthlyPartition,
    StaticPartition,
    WeeklyPartition,
)
from dag_parser.sdk.schedules.timetables import (
    AssetOrTimeSchedule,
    ContinuousTimetable,
    CronDataIntervalTimetable,
    CronTriggerTimetable,
    DatasetOrTimeSchedule,
    DeltaDataIntervalTimetable,
    DeltaTriggerTimetable,
    EventsTimetable,
    MultipleCronTriggerTimetable,
    days_ago,
)
from dag_parser.sdk.states import DagRunState, DagRunType, State, TaskInstanceState, WeightRule
from dag_parser.sdk.stored_values.connections import BaseHook, Connection
from dag_parser.sdk.stored_values.lookup import NotFound
from dag_parser.sdk.stored_values.secrets import Secret
from dag_parser.sdk.stored_values.variables import Variable
from dag_parser.sdk.task_decorators import setup, task, task_decorator, task_group, teardown
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator, MappedOperator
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
from dag_parser.sdk.xcom.xcom_arg import XComArg
from dag_parser.spec.masking import mask_secret
from dag_parser.spec.task import TriggerRule

__all__ = [
    "DAG",
    "Asset",
    "AssetAlias",
    "AssetAll",
    "AssetAny",
    "AssetOrTimeSchedule",
    "BaseBranchOperator",
    "BaseHook",
    "BaseOperator",
    "BashOperator",
    "BranchExternalPythonOperator",
    "BranchMixIn",
    "BranchPythonOperator",
    "BranchPythonVirtualenvOperator",
    "BusinessDayOfMonth",
    "Change",
    "Condition",
    "Connection",
    "Context",
    "ContinuousTimetable",
    "Cron",
    "CronDataIntervalTimetable",
    "CronTriggerTimetable",
    "DagParam",
    "DagRunInfo",
    "DagRunState",
    "DagRunType",
    "DailyPartition",
    "DataInterval",
    "Dataset",
    "DatasetOrTimeSchedule",
    "DeltaDataIntervalTimetable",
    "DeltaTriggerTimetable",
    "DummyOperator",
    "EmptyOperator",
    "EventsTimetable",
    "FileWatch",
    "GitChange",
    "HourlyPartition",
    "Label",
    "MappedOperator",
    "Metadata",
    "MonthlyPartition",
    "MultipleCronTriggerTimetable",
    "NeverOlderThan",
    "NotFound",
    "OnDag",
    "OnDates",
    "Param",
    "ParamsDict",
    "PiFlowError",
    "PiFlowFail",
    "PiFlowSkip",
    "PythonOperator",
    "Secret",
    "ShortCircuitOperator",
    "SkipMixin",
    "State",
    "StaticPartition",
    "SucceededBy",
    "TaskArguments",
    "TaskGroup",
    "TaskInstanceState",
    "Threshold",
    "Tide",
    "TimeRestriction",
    "Timetable",
    "TriggerRule",
    "Variable",
    "Wave",
    "Webhook",
    "WeeklyPartition",
    "WeightRule",
    "Window",
    "XComArg",
    "asset",
    "chain",
    "chain_linear",
    "context_wrapper",
    "cross_downstream",
    "dag",
    "days_ago",
    "get_current_context",
    "get_parsing_context",
    "mask_secret",
    "register_timetable",
    "setup",
    "task",
    "task_decorator",
    "task_group",
    "teardown",
]

if TYPE_CHECKING:
    from dag_parser.sdk.integrations.exports import *  # noqa: F403
    from dag_parser.sdk.operators.date_branching import *  # noqa: F403
    from dag_parser.sdk.sensors.exports import *  # noqa: F403
else:
    # The names in `LATE_MODULES` are imported, and `__all__` completed, when one is first wanted.
    _LOADED = __all__
    del __all__

    def __getattr__(name: str) -> Any:
        may_be_late = name == "__all__" or not (name[0] == "_" or find_spec(f"{__name__}.{name}"))
        if may_be_late and "__all__" not in globals():
            late = [import_module(part) for part in LATE_MODULES]
            names = {each: getattr(module, each) for module in late for each in module.__all__}
            globals().update(names, __all__=[*_LOADED, *names])
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]
