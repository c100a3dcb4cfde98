"""Sensors that wait for a time. The scheduler wakes them at it, so they poke only twice."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.deferral import clock
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.schedules.weekdays import WeekDay, week_days
from dag_parser.sdk.sensors.base import BaseSensorOperator, SensorArguments
from dag_parser.sdk.templates.fields import is_resolved_later
from dag_parser.timetables import parse_instant

_NEVER = datetime(9999, 1, 1, tzinfo=UTC)


class TimeSensorArguments(SensorArguments, total=False):
    """The keywords of the sensors that wait for a time."""

    start_from_trigger: bool
    end_from_trigger: bool
    trigger_kwargs: dict[str, Any] | None


class _BaseTimeSensor(BaseSensorOperator):
    """Waits for `_target_`. The `*_from_trigger` options only save Airflow a process."""

    _always_deferrable_ = False

    def __init__(
        self,
        *,
        start_from_trigger: bool = False,
        end_from_trigger: bool = False,
        trigger_kwargs: dict[str, Any] | None = None,
        **kwargs: Unpack[SensorArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.deferrable |= self._always_deferrable_
        self.start_from_trigger, self.end_from_trigger = start_from_trigger, end_from_trigger
        self.trigger_kwargs = trigger_kwargs

    def _target_(self, context: Context) -> datetime:
        raise NotImplementedError

    def _check_early_(self, value: object, check: Callable[[], object]) -> None:
        """Run the check as the file loads, unless the value is only known in a run."""
        if not (is_resolved_later(value) or (isinstance(value, str) and "{" in value)):
            check()

    def poke(self, context: Context) -> bool:
        self._wake_at_ = self._wake_at_ or self._target_(context).astimezone(UTC)
        if self._wake_at_ != _NEVER:
            self._waiting_for_ = self._wake_at_.isoformat(timespec="seconds")
        return clock.now() >= self._wake_at_

    def _deadline_(self, started_at: datetime) -> datetime:
        # Like any deferral, a deferrable sensor has no timeout unless it is given one.
        return (
            _NEVER if self.deferrable and self._timeout_ is None else super()._deadline_(started_at)
        )


class DateTimeSensor(_BaseTimeSensor):
    """Waits until `target_time`, such as `"{{ ds }}T18:00"`."""

    keeps_state = False
    template_fields: Sequence[str] = ("target_time",)

    def __init__(
        self, *, target_time: datetime | date | str, **kwargs: Unpack[TimeSensorArguments]
    ) -> None:
        super().__init__(**kwargs)
        self.target_time = target_time
        self._check_early_(target_time, lambda: self._target_({}))

    def _target_(self, context: Context) -> datetime:
        return parse_instant(self.target_time, clock.context_zone(self))


class TimeSensor(_BaseTimeSensor):
    """Waits until `target_time`, such as `"06:30"`, in the DAG's zone on the day that it starts."""

    keeps_state = False
    template_fields: Sequence[str] = ("target_time",)

    def __init__(self, *, target_time: time | str, **kwargs: Unpack[TimeSensorArguments]) -> None:
        super().__init__(**kwargs)
        self.target_time = target_time
        self._check_early_(target_time, self._time_of_day_)

    def _time_of_day_(self) -> time:
        if isinstance(given := self.target_time, time):
            return given
        wanted = "a time of day, such as '06:30' or '18:00:15'"
        return checks.time_text("target_time", given, wanted)

    def _target_(self, context: Context) -> datetime:
        wanted = self._time_of_day_()
        zone = wanted.tzinfo or clock.dag_zone(self)
        today = clock.now().astimezone(zone).date()
        return parse_instant(datetime.combine(today, wanted.replace(tzinfo=None)), zone)


class TimeDeltaSensor(_BaseTimeSensor):
    """Waits until `delta`, such as `"2h"`, after the end of the run's data interval."""

    keeps_state = False
    template_fields: Sequence[str] = ("delta",)

    def __init__(self, *, delta: Duration, **kwargs: Unpack[TimeSensorArguments]) -> None:
        super().__init__(**kwargs)
        self.delta = delta
        self._check_early_(delta, self._length_)

    def _length_(self) -> timedelta:
        delta = self.delta
        return delta if isinstance(delta, timedelta) else checks.duration("delta", delta)

    def _target_(self, context: Context) -> datetime:
        return parse_instant(context["data_interval_end"], UTC) + self._length_()


class WaitSensor(_BaseTimeSensor):
    """Waits for `time_to_wait`: a timedelta, or a number of minutes."""

    keeps_state = False
    _always_deferrable_ = True
    template_fields: Sequence[str] = ("time_to_wait",)

    def __init__(
        self, time_to_wait: timedelta | float | str, **kwargs: Unpack[TimeSensorArguments]
    ) -> None:
        super().__init__(**kwargs)
        self.time_to_wait = time_to_wait
        self._check_early_(time_to_wait, self._length_)

    def _length_(self) -> timedelta:
        given = self.time_to_wait
        if isinstance(given, str) and given.strip().isdecimal():
            given = int(given)
        return checks.duration(
            "time_to_wait", given * 60 if isinstance(given, int | float) else given
        )

    def _target_(self, context: Context) -> datetime:
        own = clock.own_assignment(self)
        return ((own and own.now) or clock.now()) + self._length_()


class DayOfWeekSensor(_BaseTimeSensor):
    """Waits until it is `week_day`, such as `"Monday"`, or one of several days.

    With `use_task_logical_date` it looks at the run's date, and times out if that is another day.
    """

    keeps_state = False
    _waiting_for_ = "a day that the run's date is not"

    def __init__(
        self,
        *,
        week_day: str | WeekDay | Iterable[str | WeekDay],
        use_task_logical_date: bool = False,
        use_task_execution_day: bool = False,
        **kwargs: Unpack[SensorArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.week_day = week_days(week_day)
        by_date = use_task_logical_date or use_task_execution_day
        self.use_task_logical_date = checks.flag("use_task_logical_date", by_date)

    def _target_(self, context: Context) -> datetime:
        if self.use_task_logical_date:
            return clock.now() if context["logical_date"].isoweekday() in self.week_day else _NEVER
        zone = clock.context_zone(self)
        today = clock.now().astimezone(zone).date()
        ahead = min((day - today.isoweekday()) % 7 for day in self.week_day)
        return parse_instant(today + timedelta(days=ahead), zone)


class DateTimeSensorAsync(DateTimeSensor):
    """A `DateTimeSensor` with `deferrable=True`, which has no timeout unless given one."""

    _always_deferrable_ = True


class TimeSensorAsync(TimeSensor):
    """A `TimeSensor` with `deferrable=True`, which has no timeout unless given one."""

    _always_deferrable_ = True


class TimeDeltaSensorAsync(TimeDeltaSensor):
    """A `TimeDeltaSensor` with `deferrable=True`, which has no timeout unless given one."""

    _always_deferrable_ = True
