"""Maps Airflow's runs of a DAG to dagbeat's ticks, and finds where the schedule goes on."""

from datetime import datetime
from typing import NamedTuple

from scheduler.rules.runs.gate import tick_run_id
from scheduler.rules.schedules.schedule import MICROSECOND, SCHEDULE, RunDates, Schedule
from scheduler.rules.schedules.tick_ranges import ticks_between
from scheduler.rules.schedules.ticks import Cursor
from scheduler.rules.states import RunState, RunType, TaskState

_RUN_TYPES = {
    "scheduled": RunType.SCHEDULED,
    "backfill": RunType.BACKFILL,
    "dataset_triggered": RunType.DATASET,
    "asset_triggered": RunType.DATASET,
    "operator_triggered": RunType.TRIGGERED,
}
_TASK_ENDS = (TaskState.SUCCESS, TaskState.FAILED, TaskState.SKIPPED, TaskState.UPSTREAM_FAILED)


class AirflowRun(NamedTuple):
    """A row of Airflow's `dag_run` table."""

    id: int
    run_id: str
    run_type: str
    state: str | None
    logical_date: datetime  # when it was asked for, if Airflow 3 gave it none
    data_interval_start: datetime | None  # runs from before Airflow 2.2 have no interval
    data_interval_end: datetime | None
    queued_at: datetime | None
    start_date: datetime | None
    end_date: datetime | None
    conf: object


class RunIdentity(NamedTuple):
    """The id, type, tick and dates that an imported run gets."""

    run_id: str
    run_type: RunType
    tick: datetime | None
    dates: RunDates


def run_state(theirs: str | None, *, paused: bool) -> RunState:
    """Map a run's state. An unfinished run of a paused DAG is cancelled, or it would go on."""
    if theirs in (RunState.SUCCESS, RunState.FAILED):
        return RunState(theirs)
    return RunState.CANCELLED if paused else RunState.QUEUED


def task_state(theirs: str | None, run: RunState) -> TaskState | None:
    """Map a task's state, or return None for a task that was no part of the run."""
    if theirs in _TASK_ENDS:
        return TaskState(theirs)
    if theirs == "removed" or run == RunState.SUCCESS:
        return None
    return TaskState.CANCELLED if run.finished else TaskState.PENDING


class HistoryImport:
    """Follows one DAG's runs in order of logical date, without keeping them in memory."""

    def __init__(
        self, schedule: Schedule | None, last_scheduled: datetime | None, *, has_every_run: bool
    ) -> None:
        """Unless Airflow `has_every_run`, ticks before its oldest scheduled run may have run."""
        self._counts_gaps = has_every_run
        self._schedule, self._last_scheduled = schedule, last_scheduled
        self._previous: datetime | None = None
        self._backfilled = 0  # ticks of this schedule, before the first scheduled run
        self._newest: datetime | None = None  # the last tick that Airflow's scheduler reached
        self.unbroken: datetime | None = None  # no tick through this one lacks a run
        self.gaps = 0  # ticks between imported runs that have none
        self.before_history = 0  # ticks with no run before the first scheduled one
        self.dated_otherwise = False  # Airflow dated its newest tick's run as this DAG would not

    def identify(self, run: AirflowRun) -> RunIdentity:
        """Decide which tick the next run stands for, if any, and count the gaps before it."""
        kind, logical = _RUN_TYPES.get(run.run_type, RunType.MANUAL), run.logical_date
        start, end = run.data_interval_start or logical, run.data_interval_end
        tick = None
        if schedule := self._schedule:
            if kind in (RunType.SCHEDULED, RunType.BACKFILL):
                # In both Airflow 2 and 3, a run is due when its interval ends.
                tick = end = end or schedule.timetable.next_after(logical) or logical
            elif self._last_scheduled and logical < self._last_scheduled:
                tick = _tick_dated(schedule, logical)
        dates = RunDates(logical, start, end or logical)
        # A move from Airflow 2's dating to 3's can give one tick two runs.
        if schedule and tick and not (self._previous and tick <= self._previous):
            self._follow(schedule, tick, dates, kind)
            # Airflow 2 names a run by its interval's start, which here names the tick before.
            return RunIdentity(tick_run_id(SCHEDULE, tick), kind, tick, dates)
        clashes = run.run_id.startswith("scheduled__")
        return RunIdentity(f"airflow__{run.run_id}" if clashes else run.run_id, kind, None, dates)

    def _follow(self, schedule: Schedule, tick: datetime, dates: RunDates, kind: RunType) -> None:
        previous, self._previous = self._previous, tick
        own = schedule.tick(tick).dates if schedule.next_after(tick - MICROSECOND) == tick else None
        if kind == RunType.SCHEDULED:
            is_first, self._counts_gaps, self._newest = not self._counts_gaps, True, tick
            self.dated_otherwise = own is not None and own.logical_date != dates.logical_date
            if is_first:
                self.before_history = _count_between(schedule, None, tick) - self._backfilled
            # The ticks before a run that belongs to an earlier schedule are not caught up.
            longer = (
                own and own.data_interval_end > own.data_interval_start > dates.data_interval_start
            )
            if is_first or own is None or longer:
                self.unbroken, self.gaps = tick, 0
                return
        if not self._counts_gaps:
            self._backfilled += own is not None
            return
        self.gaps += _count_between(schedule, previous, tick)
        if own and not self.gaps:
            self.unbroken = tick

    @property
    def catches_up(self) -> bool:
        """Whether the DAG's schedule runs every past tick, and so would fill gaps in the import."""
        return self._schedule is not None and self._schedule.clock.catchup == "all"

    def cursor(self, present: Cursor) -> Cursor:
        """Return the new cursor, never behind `present`. Later ticks with runs get no second."""
        at = self.unbroken if self.catches_up else self._newest
        if at is None or (present.settled and present.settled >= at):
            return present
        assert self._schedule
        on_schedule = self._schedule.latest(at) == at
        return Cursor(at, at, carry=None if on_schedule else at)


def _tick_dated(schedule: Schedule, logical_date: datetime) -> datetime | None:
    """Find the tick with this logical date, which Airflow passed over if a manual run had it."""
    for after in (logical_date - MICROSECOND, logical_date):
        tick = schedule.next_after(after)
        if tick and schedule.tick(tick).dates.logical_date == logical_date:
            return tick
    return None


def _count_between(schedule: Schedule, after: datetime | None, before: datetime) -> int:
    between = ticks_between(schedule, after, before - MICROSECOND)
    return between.ticks if between else 0
