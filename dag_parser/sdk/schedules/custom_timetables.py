"""Timetables that users write. Ingest computes their ticks, so the scheduler never calls one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, tzinfo
from typing import Any, NamedTuple, Self, TypeVar

from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.collector import warn
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.spec.schedule import TimetableSpec
from dag_parser.timetables import NAMED_TIMETABLES, parse_instant
from dag_parser.timetables.microseconds import MICROSECOND
from dag_parser.timetables.precomputed import MAX_TICKS, Entry, precompute

T = TypeVar("T")


class DataInterval(NamedTuple):
    """The span of time that a run covers."""

    start: datetime
    end: datetime

    @classmethod
    def exact(cls, at: datetime) -> Self:
        """Return an interval of no length."""
        return cls(at, at)


class TimeRestriction(NamedTuple):
    """The DAG's dates, for a `Timetable`. `catchup` is always true: the DAG's own applies later."""

    earliest: datetime | None
    latest: datetime | None
    catchup: bool


class DagRunInfo(NamedTuple):
    """What a `Timetable` returns: when a run starts, and the interval that it covers."""

    run_after: datetime
    data_interval: DataInterval | None

    @classmethod
    def exact(cls, at: datetime) -> Self:
        """Return a run that starts at `at`, with an interval of no length."""
        return cls(at, DataInterval.exact(at))

    @classmethod
    def interval(cls, start: datetime, end: datetime) -> Self:
        """Return a run that covers the interval, and starts at its end."""
        return cls(end, DataInterval(start, end))

    @property
    def logical_date(self) -> datetime | None:
        """The start of the run's interval, or None if it has no interval."""
        return self.data_interval.start if self.data_interval else None


class Timetable:
    """The base class of custom timetables, as in Airflow. Give an instance as a DAG's `schedule`.

        class TenDays(Timetable):
            def next_dagrun_info(self, *, last_automated_data_interval, restriction):
                last = last_automated_data_interval
                start = last.end if last else restriction.earliest
                return DagRunInfo.interval(start, start.add(days=10))

    The DAG needs a fixed `start_date`, from which ingest follows the timetable.
    """

    description: str = ""

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        """Return the run after the last interval (None at first), or None if there is no more."""
        raise DefinitionError(f"The timetable {type(self).__name__} needs a next_dagrun_info.")

    def validate(self) -> None:
        """Raise if the timetable's arguments are wrong."""

    def serialize(self) -> dict[str, Any]:
        """Return the arguments that Airflow would store. dagbeat stores ticks, and ignores this."""
        return {}

    @property
    def summary(self) -> str:
        """The short description that Airflow would show, which is the class's name by default."""
        return type(self).__name__


class CustomTimetable(NamedTuple):
    """A user's `Timetable` or function, with the name that its ticks are stored under."""

    name: str
    source: Any  # has `next_dagrun_info`, or is a function from an instant to the next tick

    def reference(self) -> TimetableSpec:
        """Return a spec that names the timetable, without its ticks."""
        return TimetableSpec("own", self.name)

    def expanded(self, zone: tzinfo, start: datetime, end: datetime | None) -> TimetableSpec:
        """Call the timetable from `start` onwards, and return a spec that holds its ticks."""
        entries = self._in_order(zone, start, end)
        expansion = precompute(entries, datetime.now(UTC))
        if expansion.count == MAX_TICKS and expansion.runs_out_at:
            warn(
                f"The timetable {self.name!r} stops at {expansion.runs_out_at:%Y-%m-%d %H:%M} UTC, "
                f"as only {MAX_TICKS:,} ticks from start_date are kept. Move start_date forward."
            )
        return TimetableSpec("own", self.name, expansion=expansion)

    def _in_order(self, zone: tzinfo, start: datetime, end: datetime | None) -> Iterator[Entry]:
        walk = self._runs if is_airflow_style(self.source) else self._ticks
        last_tick = last_date = None
        for entry in walk(zone, start, end):
            dated = entry.interval[0] if entry.interval else entry.tick
            if last_tick and last_date and (entry.tick <= last_tick or dated < last_date):
                raise DefinitionError(
                    f"The timetable {self.name!r} gave a run at {entry.tick.isoformat()} after one "
                    f"at {last_tick.isoformat()}. Each must be later than the last, and its "
                    "interval must not begin earlier."
                )
            if end and dated > end:
                return
            last_tick, last_date = entry.tick, dated
            yield entry

    def _ticks(self, zone: tzinfo, start: datetime, end: datetime | None) -> Iterator[Entry]:
        after = start - MICROSECOND
        while (tick := self.source(after.astimezone(zone))) is not None:
            after = self._instant(tick, zone)
            yield Entry(after, None)

    def _runs(self, zone: tzinfo, start: datetime, end: datetime | None) -> Iterator[Entry]:
        import pendulum

        def as_pendulum(instant: datetime) -> datetime:
            return pendulum.instance(instant.replace(tzinfo=None), tz=pendulum.UTC)

        if hasattr(self.source, "validate"):
            self.source.validate()
        if hasattr(self.source, "generate_run_id"):
            warn(f"The generate_run_id of {self.name!r} has no effect: a run is named by its tick.")
        restriction = TimeRestriction(as_pendulum(start), end and as_pendulum(end), True)
        last = None
        while info := self.source.next_dagrun_info(
            last_automated_data_interval=last, restriction=restriction
        ):
            if not isinstance(info, DagRunInfo):
                raise checks.wrong(f"What {self.name!r} returns", info, "a DagRunInfo or None")
            tick = self._instant(info.run_after, zone)
            first, final = (
                self._instant(each, zone) for each in info.data_interval or (tick, tick)
            )
            if final < first:
                raise DefinitionError(
                    f"The timetable {self.name!r} gave an interval that ends before its start, "
                    f"{first.isoformat()}. Correct its next_dagrun_info."
                )
            last = DataInterval(as_pendulum(first), as_pendulum(final))
            yield Entry(tick, (first, final))

    def _instant(self, given: object, zone: tzinfo) -> datetime:
        if not isinstance(given, date):
            raise checks.wrong(f"Each time that {self.name!r} gives", given, "a datetime or a date")
        return parse_instant(given, zone)


_registered: dict[str, CustomTimetable] = {}


def register_timetable(name: str) -> Callable[[T], T]:
    """Name a timetable, for `DAG(timetable=name)` or `Cron(timetable=name)`.

        @register_timetable("every_ten_days")
        def next_tick(after):  # the first tick later than `after`, or None
            return after + timedelta(days=10)

    It decorates such a function, or a `Timetable` class. Register it above the DAG.
    """
    key = _key(checks.identifier("A timetable's name", name))
    if key in NAMED_TIMETABLES:
        raise DefinitionError(f"The timetable {key!r} is built in. Choose another name.")

    def register(given: T) -> T:
        source = given() if isinstance(given, type) else given
        if not (is_airflow_style(source) or callable(source)):
            raise checks.wrong(f"The timetable {key!r}", given, "a function or a Timetable")
        if key in _registered and _origin(_registered[key].source) != _origin(source):
            raise DefinitionError(f"There is already a timetable {key!r}. Choose another name.")
        _registered[key] = CustomTimetable(key, source)
        return given

    return register


def is_airflow_style(given: object) -> bool:
    """Return whether the timetable has `next_dagrun_info`, as opposed to being a function."""
    return callable(getattr(given, "next_dagrun_info", None))


def as_custom_timetable(given: Any) -> CustomTimetable | None:
    """Return a schedule as a `CustomTimetable`, or None if it is of another kind."""
    if not is_airflow_style(given):
        return given if isinstance(given, CustomTimetable) else None
    if isinstance(given, type):
        raise DefinitionError(f"Give an instance of the timetable: {given.__name__}().")
    named = (each for each in _registered.values() if each.source is given)
    return next(named, CustomTimetable(_key(type(given).__name__), given))


def timetable_named(name: str) -> CustomTimetable | str:
    """Return the registered timetable of that name or, for a built-in one, its preset."""
    key, known = _key(name), [*NAMED_TIMETABLES, *_registered]
    if key not in known:
        raise DefinitionError(f"There is no timetable named {name!r}.{did_you_mean(key, known)}")
    return _registered.get(key) or f"@{key}"


def timetable_reference(name: str) -> CustomTimetable | str:
    """Like `timetable_named`, for a command, which uses the DAG's stored ticks and no file."""
    key = _key(name)
    return f"@{key}" if key in NAMED_TIMETABLES else CustomTimetable(key, None)


def _key(name: str) -> str:
    return name.strip().lower().removeprefix("@")


def _origin(source: object) -> str:
    """Return what identifies a timetable when its file is loaded again and registers it again."""
    return str(getattr(source, "__qualname__", type(source).__qualname__))
