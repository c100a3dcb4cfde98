"""From a stored description of a timetable to one that answers questions."""

from datetime import datetime
from functools import lru_cache

from dag_parser.spec.clock import TimetableSpec
from dag_parser.timetables.base import Timetable
from dag_parser.timetables.cron import CronTimetable
from dag_parser.timetables.cron_pattern import parse_cron
from dag_parser.timetables.dates import DatesTimetable
from dag_parser.timetables.every import EveryTimetable
from dag_parser.timetables.zones import zone_named


def build(spec: TimetableSpec, zone: str, anchor: datetime) -> Timetable:
    """`anchor` is the start date. It places "every" and "once", but bounds no timetable."""
    match spec.kind:
        case "cron":
            return _shared_cron(spec.crons, spec.zone or zone)
        case "every":
            return EveryTimetable(spec.seconds, anchor)
        case "once":
            return DatesTimetable([anchor])
        case "dates":
            return DatesTimetable(spec.dates)


@lru_cache(maxsize=4096)
def _shared_cron(crons: tuple[str, ...], zone: str) -> CronTimetable:
    return CronTimetable([parse_cron(cron) for cron in crons], zone_named(zone))
