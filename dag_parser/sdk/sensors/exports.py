"""The SDK's public names for tasks that wait. `dag_parser.dynamic` loads them on first use."""

from dag_parser.sdk.deferral.asset_watchers import AssetWatcher
from dag_parser.sdk.deferral.base_trigger import (
    BaseEventTrigger,
    BaseTrigger,
    DateTimeTrigger,
    StartTriggerArgs,
    TaskFailedEvent,
    TaskSkippedEvent,
    TaskSuccessEvent,
    TimeDeltaTrigger,
    TriggerEvent,
)
from dag_parser.sdk.deferral.exceptions import (
    PiFlowReschedule,
    SensorTimeout,
    TaskDeferralError,
    TaskDeferralTimeout,
)
from dag_parser.sdk.deferral.task_deferred import TaskDeferred
from dag_parser.sdk.integrations.http.trigger import HttpTrigger
from dag_parser.sdk.operators.approvals import (
    ApprovalOperator,
    HITLBranchOperator,
    HITLEntryOperator,
    HITLOperator,
)
from dag_parser.sdk.operators.trigger_dag_run import TriggerDagRunOperator
from dag_parser.sdk.schedules.weekdays import WeekDay
from dag_parser.sdk.sensors.base import (
    BaseSensorOperator,
    PokeReturnValue,
    SensorArguments,
    poke_mode_only,
)
from dag_parser.sdk.sensors.bash import BashSensor
from dag_parser.sdk.sensors.date_time import (
    DateTimeSensor,
    DateTimeSensorAsync,
    DayOfWeekSensor,
    TimeDeltaSensor,
    TimeDeltaSensorAsync,
    TimeSensor,
    TimeSensorAsync,
    WaitSensor,
)
from dag_parser.sdk.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor
from dag_parser.sdk.sensors.external_task_triggers import DagStateTrigger, WorkflowTrigger
from dag_parser.sdk.sensors.filesystem import (
    DirectoryFileDeleteTrigger,
    FileDeleteTrigger,
    FileSensor,
    FileTrigger,
)
from dag_parser.sdk.sensors.python import PythonSensor

__all__ = [
    "ApprovalOperator",
    "AssetWatcher",
    "BaseEventTrigger",
    "BaseSensorOperator",
    "BaseTrigger",
    "BashSensor",
    "DagStateTrigger",
    "DateTimeSensor",
    "DateTimeSensorAsync",
    "DateTimeTrigger",
    "DayOfWeekSensor",
    "DirectoryFileDeleteTrigger",
    "ExternalTaskMarker",
    "ExternalTaskSensor",
    "FileDeleteTrigger",
    "FileSensor",
    "FileTrigger",
    "HITLBranchOperator",
    "HITLEntryOperator",
    "HITLOperator",
    "HttpTrigger",
    "PiFlowReschedule",
    "PokeReturnValue",
    "PythonSensor",
    "SensorArguments",
    "SensorTimeout",
    "StartTriggerArgs",
    "TaskDeferralError",
    "TaskDeferralTimeout",
    "TaskDeferred",
    "TaskFailedEvent",
    "TaskSkippedEvent",
    "TaskSuccessEvent",
    "TimeDeltaSensor",
    "TimeDeltaSensorAsync",
    "TimeDeltaTrigger",
    "TimeSensor",
    "TimeSensorAsync",
    "TriggerDagRunOperator",
    "TriggerEvent",
    "WaitSensor",
    "WeekDay",
    "WorkflowTrigger",
    "poke_mode_only",
]
