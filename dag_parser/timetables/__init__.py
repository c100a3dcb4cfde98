"""Time arithmetic: timetables, zones, and times as people type them. Nothing reads a clock.

Start with `base`, which says what a timetable answers, and `building`, which makes one.
"""

from dag_parser.timetables.base import Timetable
from dag_parser.timetables.building import build
from dag_parser.timetables.durations import format_duration, parse_duration
from dag_parser.timetables.instants import bounded, in_zone, parse_instant
from dag_parser.timetables.schedule_parsing import NAMED_TIMETABLES, parse_schedule
from dag_parser.timetables.zones import canonical_zone, zone_named

__all__ = [
    "NAMED_TIMETABLES",
    "Timetable",
    "bounded",
    "build",
    "canonical_zone",
    "format_duration",
    "in_zone",
    "parse_duration",
    "parse_instant",
    "parse_schedule",
    "zone_named",
]
