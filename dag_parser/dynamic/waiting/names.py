"""What the SDK exports of this package."""

from dag_parser.dynamic.waiting.approvals import (
    ApprovalOperator,
    HITLBranchOperator,
    HITLEntryOperator,
    HITLOperator,
)
from dag_parser.dynamic.waiting.bash_sensor import BashSensor
from dag_parser.dynamic.waiting.deferral import TaskDeferred
from dag_parser.dynamic.waiting.external_task import ExternalTaskMarker, ExternalTaskSensor
from dag_parser.dynamic.waiting.files import (
    DirectoryFileDeleteTrigger,
    FileDeleteTrigger,
    FileSensor,
    FileTrigger,
)
from dag_parser.dynamic.waiting.http_trigger import HttpTrigger
from dag_parser.dynamic.waiting.pauses import (
    PiFlowReschedule,
    SensorTimeout,
    TaskDeferralError,
    TaskDeferralTimeout,
)
from dag_parser.dynamic.waiting.python_sensor import PythonSensor
from dag_parser.dynamic.waiting.run_triggers import DagStateTrigger, WorkflowTrigger
from dag_parser.dynamic.waiting.sensor import (
    BaseSensorOperator,
    PokeReturnValue,
    SensorArguments,
    poke_mode_only,
)
from dag_parser.dynamic.waiting.time_sensors import (
    DateTimeSensor,
    DateTimeSensorAsync,
    DayOfWeekSensor,
    TimeDeltaSensor,
    TimeDeltaSensorAsync,
    TimeSensor,
    TimeSensorAsync,
    WaitSensor,
    WeekDay,
)
from dag_parser.dynamic.waiting.trigger import (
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
from dag_parser.dynamic.waiting.trigger_dag_run import TriggerDagRunOperator
from dag_parser.dynamic.waiting.watchers import AssetWatcher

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
