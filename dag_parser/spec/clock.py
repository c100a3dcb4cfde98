"""When a DAG runs by the clock."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Catchup = Literal["all", "once", "off"]
DateBy = Literal["tick", "interval_start"]


class TimetableSpec(Struct, frozen=True, omit_defaults=True):
    kind: Literal["cron", "every", "once", "dates"]
    label: str  # as the author wrote it
    crons: tuple[str, ...] = ()
    seconds: float = 0
    dates: tuple[datetime, ...] = ()
    zone: str | None = None  # of its crons, where that is not the DAG's


class ClockSpec(Struct, frozen=True, omit_defaults=True):
    timetable: TimetableSpec
    catchup: Catchup = "all"
    date_by: DateBy = "tick"
    # How far back from its tick a data interval reaches. None: to the previous tick.
    interval_seconds: float | None = None
