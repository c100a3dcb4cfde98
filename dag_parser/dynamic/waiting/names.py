"""What the SDK exports of this package."""

from dag_parser.dynamic.waiting.bash_sensor import BashSensor
from dag_parser.dynamic.waiting.deferral import TaskDeferred
from dag_parser.dynamic.waiting.external_task import ExternalTaskMarker, ExternalTaskSensor
from dag_parser.dynamic.waiting.files import FileSensor, FileTrigger
from dag_parser.dynamic.waiting.http_trigger import HttpTrigger
from dag_parser.dynamic.waiting.pauses import (
    PiFlowReschedule,
    SensorTimeout,
    TaskDeferralError,
    TaskDeferralTimeout,
)
from dag_parser.dynamic.waiting.python_sensor import PythonSensor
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
    BaseTrigger,
    DateTimeTrigger,
    TimeDeltaTrigger,
    TriggerEvent,
)
from dag_parser.dynamic.waiting.trigger_dag_run import TriggerDagRunOperator

__all__ = [
    "BaseSensorOperator",
    "BaseTrigger",
    "BashSensor",
    "DateTimeSensor",
    "DateTimeSensorAsync",
    "DateTimeTrigger",
    "DayOfWeekSensor",
    "ExternalTaskMarker",
    "ExternalTaskSensor",
    "FileSensor",
    "FileTrigger",
    "HttpTrigger",
    "PiFlowReschedule",
    "PokeReturnValue",
    "PythonSensor",
    "SensorArguments",
    "SensorTimeout",
    "TaskDeferralError",
    "TaskDeferralTimeout",
    "TaskDeferred",
    "TimeDeltaSensor",
    "TimeDeltaSensorAsync",
    "TimeDeltaTrigger",
    "TimeSensor",
    "TimeSensorAsync",
    "TriggerDagRunOperator",
    "TriggerEvent",
    "WaitSensor",
    "WeekDay",
    "poke_mode_only",
]
