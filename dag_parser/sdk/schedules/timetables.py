"""Airflow's timetable classes. Each only makes a `ClockSpec`, which the scheduler then follows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from dag_parser.sdk.datasets import DatasetTerm
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.collector import warn
from dag_parser.sdk.definition.keywords import unsupported
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.schedule import Catchup, ClockSpec, TimetableSpec
from dag_parser.timetables import build, canonical_zone, parse_instant, parse_schedule


class RelativeDelta(Protocol):
    """dateutil's `relativedelta`."""

    years: int
    months: int


Delta = timedelta | RelativeDelta

_ELAPSED = ("days", "hours", "minutes", "seconds", "microseconds")
_ON_A_CALENDAR = ("leapdays", "year", "month", "day", "weekday", "hour", "minute", "second")
# An interval that rounds to no length. Exactly 0 would put a manual run's at the run's own date.
_AT_THE_LATEST_TICK = 1e-9


class DagSchedule(NamedTuple):
    """What a timetable needs to know of its DAG."""

    catchup: Catchup
    zone: tzinfo
    start: datetime | None

    @property
    def local_start(self) -> datetime | None:
        """The DAG's `start_date` in the DAG's zone, or None if it has none."""
        return self.start and self.start.astimezone(self.zone)


class BuiltInTimetable(ABC):
    """The base class of the timetables that map directly to a `ClockSpec`."""

    @abstractmethod
    def clock(self, setup: DagSchedule) -> ClockSpec:
        """Return the ticks, catchup and dating of runs that the scheduler is to follow."""

    def implied_start(self, clock: ClockSpec) -> datetime | None:
        """Return the start of a DAG with no `start_date`, or None for its first ingest."""
        return None


class MultipleCronTriggerTimetable(BuiltInTimetable):
    """A `CronTriggerTimetable` that runs at the ticks of any of several crons."""

    def __init__(
        self,
        *crons: str,
        timezone: str | tzinfo,
        interval: Delta = timedelta(),
        run_immediately: bool | timedelta = False,
    ) -> None:
        self._timetable = _crons(crons, timezone)
        self._interval = _interval(interval)
        self._lateness = (
            timedelta.max
            if run_immediately is True
            else checks.duration("run_immediately", run_immediately or 0)
        )

    def clock(self, setup: DagSchedule) -> ClockSpec:
        return _trigger_clock(self._timetable, setup, self._interval)

    def implied_start(self, clock: ClockSpec) -> datetime | None:
        if not self._lateness:
            return None
        now = datetime.now(UTC)
        last = build(clock.timetable, "UTC", now).previous_before(now)
        return last if last and now - last <= self._lateness else now


class CronTriggerTimetable(MultipleCronTriggerTimetable):
    """Runs at each tick of a cron: `CronTriggerTimetable("0 9 * * *", timezone="UTC")`.

    Args:
        cron, timezone: The ticks, and the zone that they are read in.
        interval: The length of the data interval, which ends at the tick.
        run_immediately: With no `start_date`, begin at the tick before the first ingest. Given a
            `timedelta`, do so only if that tick is at most so old.
    """

    def __init__(
        self,
        cron: str,
        *,
        timezone: str | tzinfo,
        interval: Delta = timedelta(),
        run_immediately: bool | timedelta = False,
    ) -> None:
        super().__init__(
            cron, timezone=timezone, interval=interval, run_immediately=run_immediately
        )


class CronDataIntervalTimetable(BuiltInTimetable):
    """Runs at the end of each interval between a cron's ticks, and dates the run by its start."""

    def __init__(self, cron: str, timezone: str | tzinfo) -> None:
        self._timetable = _crons([cron], timezone)

    def clock(self, setup: DagSchedule) -> ClockSpec:
        return ClockSpec(self._timetable, setup.catchup, "interval_start")


class ContinuousTimetable(BuiltInTimetable):
    """Starts each run as soon as the last one has ended, as `schedule="@continuous"` does."""

    def clock(self, setup: DagSchedule) -> ClockSpec:
        return ClockSpec(TimetableSpec("continuous", "@continuous"), "once", "interval_start")


class DeltaTriggerTimetable(BuiltInTimetable):
    """Runs every `delta` from `start_date`, for the `interval` that ends at the tick."""

    def __init__(self, delta: Delta, *, interval: Delta = timedelta()) -> None:
        self._delta = delta
        self._interval = _interval(interval)

    def clock(self, setup: DagSchedule) -> ClockSpec:
        return _trigger_clock(ticks_of(self._delta, setup.local_start), setup, self._interval)


class DeltaDataIntervalTimetable(BuiltInTimetable):
    """Runs at the end of each `delta` from `start_date`, and dates the run by its start."""

    def __init__(self, delta: Delta) -> None:
        self._delta = delta

    def clock(self, setup: DagSchedule) -> ClockSpec:
        return ClockSpec(ticks_of(self._delta, setup.local_start), setup.catchup, "interval_start")


class EventsTimetable(BuiltInTimetable):
    """Runs at the listed instants. Without catchup, it runs none that has passed.

    Args:
        event_dates: The instants. They are always sorted, so `presorted` changes nothing.
        restrict_to_events: Give a manual run the interval of the latest event.
        description: How the schedule is shown.
    """

    def __init__(
        self,
        event_dates: Iterable[datetime | date | str],
        restrict_to_events: bool = False,
        presorted: bool = False,
        description: str | None = None,
    ) -> None:
        if isinstance(event_dates, str) or not isinstance(event_dates, Iterable):
            raise checks.wrong("event_dates", event_dates, "a list of datetimes")
        self.event_dates = list(event_dates)
        self.restrict_to_events = checks.flag("restrict_to_events", restrict_to_events)
        self.description = checks.optional(checks.text)("description", description)

    def clock(self, setup: DagSchedule) -> ClockSpec:
        dates = tuple(sorted({parse_instant(event, setup.zone) for event in self.event_dates}))
        timetable = TimetableSpec("dates", self.description or f"{len(dates)} events", dates=dates)
        # Without catchup, Airflow runs no event that has passed, not even the latest.
        catchup: Catchup = "all" if setup.catchup == "all" else "off"
        length = _AT_THE_LATEST_TICK if self.restrict_to_events else 0
        return ClockSpec(timetable, catchup, "tick", length)

    def implied_start(self, clock: ClockSpec) -> datetime | None:
        return min(clock.timetable.dates, default=None)


class AssetOrTimeSchedule:
    """A schedule that runs at the ticks of `timetable`, and also when `assets` have new events."""

    def __init__(
        self, *, timetable: BuiltInTimetable, assets: DatasetTerm | Sequence[DatasetTerm]
    ) -> None:
        self.timetable = timetable
        self.assets = assets


class DatasetOrTimeSchedule(AssetOrTimeSchedule):
    """Airflow 2's name for `AssetOrTimeSchedule`, with `datasets` in place of `assets`."""

    def __init__(
        self, *, timetable: BuiltInTimetable, datasets: DatasetTerm | Sequence[DatasetTerm]
    ) -> None:
        super().__init__(timetable=timetable, assets=datasets)


def days_ago(
    n: int, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0
) -> datetime:
    """Return that time of day in UTC, `n` days before today."""
    today = datetime.now(UTC).replace(
        hour=hour, minute=minute, second=second, microsecond=microsecond
    )
    return today - timedelta(days=n)


def ticks_of(schedule: Any, start: datetime | None = None) -> TimetableSpec:
    """Return the spec of a cron, a preset or a delta, and warn of what is doubtful in it."""
    if _is_relative(schedule):
        if (elapsed := _elapsed(schedule)) is None:
            return _monthly(schedule, start)
        schedule = elapsed
    timetable, warnings = parse_schedule(schedule)
    for warning in warnings:
        warn(warning)
    return timetable


def zone_name(zone: object) -> str:
    """Return the name of a zone from any library. The name is not yet canonical."""
    if not isinstance(zone, str | tzinfo):
        raise checks.wrong("timezone", zone, "a name such as 'Europe/Paris'")
    if isinstance(zone, tzinfo) and (offset := zone.utcoffset(None)) is not None:
        return f"{datetime.min.replace(tzinfo=zone):%z}"[:5] if offset else "UTC"
    if file := getattr(zone, "_filename", None):  # dateutil's
        return str(file).rpartition("zoneinfo/")[2]
    return str(getattr(zone, "name", zone))


def _trigger_clock(timetable: TimetableSpec, setup: DagSchedule, interval: float) -> ClockSpec:
    # In Airflow a run's logical date is always the start of its interval.
    return ClockSpec(timetable, setup.catchup, "interval_start" if interval else "tick", interval)


def _crons(crons: Sequence[str], timezone: str | tzinfo) -> TimetableSpec:
    timetable, zone = ticks_of(crons), canonical_zone(zone_name(timezone))
    return replace(timetable, zone=zone, label=f"{timetable.label} ({zone})")


def _interval(interval: object) -> float:
    length = _elapsed(interval) if _is_relative(interval) else interval
    if length is None:
        raise DefinitionError(
            f"interval={interval!r} is not supported by this version of dagbeat, as it has no "
            "fixed length. Use a timedelta, or CronDataIntervalTimetable."
        )
    return checks.seconds("interval", length)


def _is_relative(value: object) -> bool:
    return hasattr(value, "leapdays")


def _on_a_calendar(delta: Any) -> bool:
    return bool(delta.leapdays) or any(getattr(delta, n) is not None for n in _ON_A_CALENDAR[1:])


def _elapsed(delta: Any) -> timedelta | None:
    if delta.years or delta.months or _on_a_calendar(delta):
        return None
    return timedelta(**{unit: getattr(delta, unit) for unit in _ELAPSED})


def _monthly(delta: Any, start: datetime | None) -> TimetableSpec:
    """Return a cron for whole months from a day that every month has. `start` is in the DAG's zone.

    The cron is in UTC, where Airflow adds months, unless the start is past the 28th only in UTC.
    """
    months = 12 * delta.years + delta.months
    whole = not _on_a_calendar(delta) and not any(getattr(delta, unit) for unit in _ELAPSED)
    is_local = bool(start and start.day <= 28 and start.astimezone(UTC).day > 28)
    if start and not is_local:
        start = start.astimezone(UTC)
    if not (whole and months in (1, 2, 3, 4, 6, 12) and start and start.day <= 28):
        raise unsupported(
            f"The schedule {delta!r}",
            "A relativedelta must be elapsed time, or 1, 2, 3, 4, 6 or 12 months from a start_date "
            "on day 1 to 28. Write it as a cron.",
        )
    listed = ",".join(str(m) for m in range(1, 13) if (m - start.month) % months == 0)
    timetable = ticks_of(f"{start.minute} {start.hour} {start.day} {listed} *")
    return replace(timetable, zone=None if is_local else "UTC", label=repr(delta))
