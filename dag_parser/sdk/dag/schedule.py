"""The part of a DAG that holds its schedule and dates, and works out its ticks."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import Any

from msgspec.structs import replace

from dag_parser.sdk.definition.collector import warn
from dag_parser.sdk.definition.source_locations import SourceLocation, location_of, user_frames
from dag_parser.sdk.graph.task_container import TaskContainer
from dag_parser.sdk.params import UNSET
from dag_parser.sdk.schedules.custom_timetables import CustomTimetable
from dag_parser.sdk.schedules.moving_start_date import reads_the_present
from dag_parser.sdk.schedules.timing import TimingArguments, read_timing
from dag_parser.spec.dialects import Dialect
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.schedule import Catchup, ClockSpec, TimetableSpec
from dag_parser.timetables import Timetable, build, parse_instant, zone_named
from dag_parser.timetables.partitions import shifted
from dag_parser.timetables.precomputed import unpack


class ScheduledContainer(TaskContainer):
    """The base class of `DAG` that reads the arguments in `TimingArguments`."""

    dialect: Dialect
    default_args: dict[str, Any]

    # Worked out again whenever one of `TimingArguments` is assigned.
    timezone: tzinfo
    start_date: datetime | None
    end_date: datetime | None
    catchup: bool | Catchup
    schedule: Any
    schedule_interval: Any

    def following_schedule(self, instant: datetime) -> datetime | None:
        """Return the first tick after the instant, in UTC, or None if there is none."""
        instant = parse_instant(instant, self.timezone)
        return ticks.next_after(instant) if (ticks := self._ticks(instant)) else None

    def previous_schedule(self, instant: datetime) -> datetime | None:
        """Return the last tick before the instant, in UTC, or None if there is none."""
        instant = parse_instant(instant, self.timezone)
        return ticks.previous_before(instant) if (ticks := self._ticks(instant)) else None

    def _set_timing(self, given: TimingArguments) -> None:
        # These are read again at each assignment, and an iterator can be read only once.
        read: list[Any] = [list(each) if isinstance(each, Iterator) else each for each in given]
        given = TimingArguments(*read)
        self._given = given
        unset = (name for name in ("start_date", "end_date") if getattr(given, name) is None)
        given = given._replace(**{name: self.default_args.get(name) for name in unset})
        self._timing = timing = read_timing(given, self.dialect)
        schedule = None if given.schedule is UNSET else given.schedule
        vars(self).update(
            timezone=zone_named(timing.zone),
            start_date=timing.start,
            end_date=timing.end,
            catchup={"all": True, "once": False}.get(timing.catchup, timing.catchup),
            date_by=timing.clock and timing.clock.date_by,
            schedule=schedule,
            schedule_interval=schedule,
            timetable=given.timetable or schedule,
        )

    def _check_moving_start(self, keys: tuple[str, ...], location: SourceLocation) -> None:
        """Warn if `start_date` is computed from the present. `keys` say how it was passed."""
        start = None if self._timing.start_is_implied else self._timing.start
        self._start_moves = start is not None and _moves(start, keys, location)
        if self._start_moves:
            warn(
                f"The start_date of DAG {self.dag_id!r} is computed from the present, so the "
                "first value seen is kept. Write a fixed date, such as datetime(2026, 1, 1).",
                location,
            )

    def _check_date_order(self) -> None:
        start, end = self.start_date, self.end_date
        # A moving start passes a fixed end in time, but the start that ingest kept does not.
        moves = self._start_moves or self._timing.start_is_implied
        if start and end and end < start and not moves:
            raise DefinitionError(
                f"end_date {end.astimezone(self.timezone):%Y-%m-%d %H:%M} is before start_date "
                f"{start.astimezone(self.timezone):%Y-%m-%d %H:%M}, so the DAG could never run. "
                "Correct one of them."
            )

    def _tick_of(self, logical_date: datetime, interval_end: datetime) -> datetime:
        """Return the tick that a scheduled run with these dates belongs to."""
        clock = self._clock()
        if clock and clock.partitions and (own := self._ticks(logical_date)):
            return shifted(own, logical_date, -clock.partitions.offset)
        if clock and clock.timetable.covers:
            return logical_date
        if clock and clock.timetable.expansion:
            ticks = unpack(clock.timetable.expansion)
            tick = ticks.first_dated_from(logical_date)
            return tick if tick and ticks.interval(tick) else interval_end
        return interval_end

    def _ticks(self, instant: datetime) -> Timetable | None:
        clock, zone = self._clock(), self._timing.zone
        # Only ingest knows where a moving start was fixed. A run's own date is a tick too.
        anchor = instant if self._start_moves else self.start_date or instant
        return build(clock.timetable, zone, anchor) if clock else None

    def _clock(self) -> ClockSpec | None:
        """Return the DAG's clock, with the ticks of a custom timetable computed."""
        clock, custom = self._timing.clock, self._timing.custom
        if clock and custom:
            expansion = self._expanded(custom).expansion
            return replace(clock, timetable=replace(clock.timetable, expansion=expansion))
        return clock

    def _expanded(self, custom: CustomTimetable) -> TimetableSpec:
        if self.start_date is None or self._start_moves:
            raise DefinitionError(
                f"The timetable {custom.name!r} is followed from start_date, so the DAG needs a "
                "fixed one. Add start_date=datetime(2026, 1, 1), or whichever day is its first."
            )
        return custom.expanded(self.timezone, self.start_date, self.end_date)


def _moves(start: datetime, keys: tuple[str, ...], location: SourceLocation) -> bool:
    """Return whether the start date is computed from the present."""
    if start.microsecond:
        return True
    calls: list[SourceLocation] = []
    for frame in user_frames():
        calls.append(location_of(frame))
        if frame.f_code.co_name == "<module>":
            break
    return reads_the_present(calls if location in calls else [location, *calls[1:]], keys)
