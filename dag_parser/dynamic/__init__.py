"""The public import paths of the SDK, whose code is in `dag_parser.sdk`.

This package, `dag_context` and `operators` each export every name. `params` and `triggers` export
those of their subjects.
"""

import gc
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

# These imports leave little garbage, and would set off dozens of collections.
_collects = gc.isenabled()
gc.disable()
try:
    # The module `dynamic.dag` comes first, so that it cannot later replace the decorator `dag`.
    from dag_parser.dynamic.dag import DAG
    from dag_parser.sdk import LATE_MODULES
    from dag_parser.sdk.context import Context, get_current_context, get_parsing_context
    from dag_parser.sdk.dag.dag_decorator import dag
    from dag_parser.sdk.datasets import Asset, AssetAlias, AssetAll, AssetAny, Dataset, Metadata
    from dag_parser.sdk.exceptions import PiFlowError, PiFlowFail, PiFlowSkip
    from dag_parser.sdk.graph.edges import Label, chain, chain_linear, cross_downstream
    from dag_parser.sdk.graph.setup_teardown import SetupTeardownScope as context_wrapper
    from dag_parser.sdk.graph.task_groups import TaskGroup
    from dag_parser.sdk.operators.bash import BashOperator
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
finally:
    if _collects:
        gc.enable()

__all__ = [
    "DAG",
    "Asset",
    "AssetAlias",
    "AssetAll",
    "AssetAny",
    "AssetOrTimeSchedule",
    "BaseOperator",
    "BashOperator",
    "BusinessDayOfMonth",
    "Change",
    "Condition",
    "Context",
    "ContinuousTimetable",
    "Cron",
    "CronDataIntervalTimetable",
    "CronTriggerTimetable",
    "DagParam",
    "DagRunInfo",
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
    "OnDag",
    "OnDates",
    "Param",
    "ParamsDict",
    "PiFlowError",
    "PiFlowFail",
    "PiFlowSkip",
    "PythonOperator",
    "StaticPartition",
    "SucceededBy",
    "TaskArguments",
    "TaskGroup",
    "Threshold",
    "Tide",
    "TimeRestriction",
    "Timetable",
    "TriggerRule",
    "Wave",
    "Webhook",
    "WeeklyPartition",
    "Window",
    "XComArg",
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
]

if TYPE_CHECKING:
    from dag_parser.sdk.exports import *  # noqa: F403
    from dag_parser.sdk.integrations.exports import *  # noqa: F403
    from dag_parser.sdk.operators.date_branching import *  # noqa: F403
    from dag_parser.sdk.sensors.exports import *  # noqa: F403
else:
    # The names in `LATE_MODULES` are imported, and `__all__` completed, when they are wanted.
    _LOADED = __all__
    del __all__

    def _exported(name: str) -> Any:
        """Return a public name or `__all__`, importing no more late modules than that takes."""
        if name == "__all__":
            return [*_LOADED, *(n for part in LATE_MODULES for n in import_module(part).__all__)]
        if name in _LOADED:
            return globals()[name]
        for module in map(import_module, () if name.startswith("_") else LATE_MODULES):
            if name in module.__all__:
                return getattr(module, name)
        raise AttributeError(f"The SDK has no {name!r}.")

    def __getattr__(name: str) -> Any:
        if not name.startswith("_") and find_spec(f"{__name__}.{name}"):
            raise AttributeError(f"The module {__name__}.{name} has not been imported.")
        globals()[name] = value = _exported(name)
        return value

    def __dir__() -> list[str]:
        return list({*globals(), *_exported("__all__")})
