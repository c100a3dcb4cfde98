"""What shapes a DAG's runs: params, partitions and timetables, and the forms that make a DAG.

`DAG` imports this package, so `@dag` and `@asset`, which import `DAG`, are not exported here.
"""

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

__all__ = [
    "AssetOrTimeSchedule",
    "BusinessDayOfMonth",
    "ContinuousTimetable",
    "CronDataIntervalTimetable",
    "CronTriggerTimetable",
    "DagParam",
    "DagRunInfo",
    "DailyPartition",
    "DataInterval",
    "DatasetOrTimeSchedule",
    "DeltaDataIntervalTimetable",
    "DeltaTriggerTimetable",
    "EventsTimetable",
    "HourlyPartition",
    "MonthlyPartition",
    "MultipleCronTriggerTimetable",
    "OnDates",
    "Param",
    "ParamsDict",
    "StaticPartition",
    "TimeRestriction",
    "Timetable",
    "WeeklyPartition",
    "days_ago",
    "register_timetable",
]
