"""Builds a timetable from its stored description."""

from datetime import datetime, time
from functools import lru_cache

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import FIRST_DAY, LAST_DAY
from dag_parser.spec.schedule import TimetableSpec
from dag_parser.timetables.base import DatesTimetable, EveryTimetable, Timetable
from dag_parser.timetables.business_days import BusinessDayTimetable
from dag_parser.timetables.calendars import (
    LAST_KNOWN_YEAR,
    Calendar,
    OpenDaysTimetable,
    check_calendar,
)
from dag_parser.timetables.cron import CronTimetable
from dag_parser.timetables.cron_parsing import parse_cron
from dag_parser.timetables.instants import parse_instant
from dag_parser.timetables.microseconds import MICROSECOND
from dag_parser.timetables.precomputed import unpack
from dag_parser.timetables.zones import zone_named


def build(spec: TimetableSpec, zone: str, anchor: datetime) -> Timetable:
    """Return the timetable. `anchor`, the start date, places "every" and "once" but is no bound."""
    zone = spec.zone or zone
    ticks = _all_ticks(spec, zone, anchor)
    if spec.kind == "business_day" or not (spec.calendars or spec.excluded):
        return ticks
    calendar = _shared_calendar(spec.calendars, spec.excluded)
    return OpenDaysTimetable(ticks, calendar, zone_named(zone))


def check_days(spec: TimetableSpec, zone: str, anchor: datetime) -> None:
    """Raise if the dates or calendars are unusable. `build` does not, as holidays load slowly."""
    for each in spec.dates:
        if not FIRST_DAY.year <= each.year < LAST_DAY.year:
            years = f"{FIRST_DAY.year} to {LAST_DAY.year - 1}"
            raise DefinitionError(f"The schedule lists {each}. Use the years {years}.")
    for name in spec.calendars:
        check_calendar(name)
    if spec.calendars or spec.excluded:
        after = anchor - MICROSECOND
        first = _all_ticks(spec, spec.zone or zone, anchor).next_after(after)
        kept = build(spec, zone, anchor).next_after(after)
        # A list of dates may well have only closed ones left, and that is no mistake.
        repeats = spec.kind not in ("dates", "own")
        has_days = first or spec.kind == "business_day"  # whose ticks are all on open days
        if repeats and has_days and (not kept or anchor.year <= LAST_KNOWN_YEAR < kept.year):
            raise DefinitionError(
                f"The schedule '{spec}' never fires, as each of its days is closed. "
                "Choose other days, or another calendar."
            )


def _all_ticks(spec: TimetableSpec, zone: str, anchor: datetime) -> Timetable:
    match spec.kind:
        case "cron":
            return _shared_cron(spec.crons, zone)
        case "every":
            return EveryTimetable(spec.seconds, anchor)
        case "once":
            return DatesTimetable([anchor])
        case "dates":
            return DatesTimetable(parse_instant(each, zone_named(zone)) for each in spec.dates)
        case "business_day":
            calendar = _shared_calendar(spec.calendars, spec.excluded)
            return BusinessDayTimetable(spec.nth, spec.at or time(), calendar, zone_named(zone))
        case "continuous":  # its runs follow each other, and no clock
            return DatesTimetable([])
        case "own":
            return unpack(spec.expansion) if spec.expansion else DatesTimetable([])


_shared_calendar = lru_cache(maxsize=256)(Calendar)


@lru_cache(maxsize=4096)
def _shared_cron(crons: tuple[str, ...], zone: str) -> CronTimetable:
    return CronTimetable([parse_cron(cron) for cron in crons], zone_named(zone))
