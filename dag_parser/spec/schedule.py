"""When a DAG runs by the clock."""

from datetime import date, datetime, time
from typing import Literal

from msgspec import Struct

from dag_parser.spec.datasets import DatasetConditionSpec, Period

Catchup = Literal["all", "once", "off"]
DateBy = Literal["tick", "interval_start"]
Covers = Literal["previous_month", "current_month", "month_to_date"]
OnTimeout = Literal["skip", "run"]


class PrecomputedTicks(Struct, frozen=True, omit_defaults=True):
    """The ticks of a custom timetable, as far ahead as ingest has worked them out."""

    packed: bytes
    count: int
    runs_out_at: datetime | None = None  # the first tick left out; None if there is no more


class TimetableSpec(Struct, frozen=True, omit_defaults=True):
    """The stored description of when a clock ticks. `timetables.build` makes it usable."""

    kind: Literal["cron", "every", "once", "dates", "business_day", "own", "continuous"]
    label: str  # as the author wrote it
    crons: tuple[str, ...] = ()
    seconds: float = 0
    dates: tuple[datetime, ...] = ()  # naive ones are in the clock's zone
    zone: str | None = None  # of its crons, where that is not the DAG's
    nth: int = 0  # business day of the month
    at: time | None = None
    covers: Covers | None = None
    expansion: PrecomputedTicks | None = None  # a trigger's is in its DAG's settings, by label
    calendars: tuple[str, ...] = ()
    excluded: tuple[date, ...] = ()

    def __str__(self) -> str:
        closed = [f"{name} holidays" for name in self.calendars]
        if count := len(self.excluded):
            closed.append(str(self.excluded[0]) if count == 1 else f"{count:,} dates")
        return f"{self.label} except {' and '.join(closed)}" if closed else self.label


class DataWait(Struct, frozen=True):
    """The dataset events that each tick waits for, and what it does if they come too late."""

    condition: DatasetConditionSpec
    timeout: float
    on_timeout: OnTimeout


class PartitionTicks(Struct, frozen=True):
    """Says that each tick runs for a partition, whose date is `offset` ticks later."""

    offset: int
    period: Period | None  # the length of a partition. None: until the next tick


class ClockSpec(Struct, frozen=True, omit_defaults=True):
    """A timetable, with how its ticks are dated, delayed and caught up."""

    timetable: TimetableSpec
    catchup: Catchup = "all"
    date_by: DateBy = "tick"
    # How far back from its tick a data interval reaches. None: to the previous tick.
    interval_seconds: float | None = None
    jitter: float = 0  # the longest delay of a run's start
    wait: DataWait | None = None
    partitions: PartitionTicks | None = None  # which then give its runs their dates

    @property
    def has_intervals(self) -> bool:
        """Whether its runs' data intervals have a length, and are not single instants."""
        return self.interval_seconds != 0 or self.partitions is not None

    @property
    def awaited_datasets(self) -> tuple[str, ...]:
        """The URIs of the datasets whose events each tick waits for, if any."""
        return tuple(self.wait.condition.uris()) if self.wait else ()

    def __str__(self) -> str:
        waiting = f", waiting for {self.wait.condition}" if self.wait else ""
        return f"{self.timetable}{waiting}"
