"""Ticks where a zone's wall clock matches any of several crons.

A cron that covers all 24 hours fires at every real instant that matches. Any other fires once for
each matching wall time: at its first occurrence if it is repeated, and at the first instant after
the gap if it is skipped. Next, previous and count all take that rule from the same two methods.
"""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from dag_parser.timetables import zone_offsets
from dag_parser.timetables.base import Timetable
from dag_parser.timetables.cron_matching import WallTimes
from dag_parser.timetables.cron_parsing import CronPattern
from dag_parser.timetables.microseconds import (
    LAST_SECOND,
    MICROS_PER_SECOND,
    from_micros,
    to_micros,
)
from dag_parser.timetables.zone_offsets import OffsetSpan


class CronTimetable(Timetable):
    """Ticks where the zone's wall clock matches any of the patterns."""

    def __init__(self, patterns: Sequence[CronPattern], zone: tzinfo) -> None:
        self._zone = zone
        self._all = WallTimes(patterns)
        self._every_hour = WallTimes([pattern for pattern in patterns if pattern.every_hour])
        self._set_hours = WallTimes([pattern for pattern in patterns if not pattern.every_hour])

    def next_after(self, t: datetime) -> datetime | None:
        first = max(to_micros(t) // MICROS_PER_SECOND + 1, 0)
        for span in zone_offsets.forwards(self._zone, first, LAST_SECOND):
            start, offset = max(first, span.start), span.offset
            if start == span.start and self._fires_after_gap(span):
                return _instant(start)
            wall = self._times_in(span).first(start + offset, span.end + offset)
            if wall is not None:
                return _instant(wall - offset)
        return None

    def previous_before(self, t: datetime) -> datetime | None:
        last = min((to_micros(t) - 1) // MICROS_PER_SECOND, LAST_SECOND)
        for span in zone_offsets.backwards(self._zone, last):
            end, offset = min(last + 1, span.end), span.offset
            wall = self._times_in(span).last(span.start + offset, end + offset)
            if wall is not None:
                return _instant(wall - offset)
            if self._fires_after_gap(span):
                return _instant(span.start)
        return None

    def count_between(self, after: datetime, through: datetime) -> int:
        first = to_micros(after) // MICROS_PER_SECOND + 1
        last = to_micros(through) // MICROS_PER_SECOND
        count = 0
        for span in zone_offsets.forwards(self._zone, first, last):
            start, end = max(first, span.start), min(last + 1, span.end)
            if start == span.start and self._fires_after_gap(span):
                # That instant may match in its own right too, and is still one tick.
                count += 1
                start += 1
            count += self._times_in(span).count(start + span.offset, end + span.offset)
        return count

    def _times_in(self, span: OffsetSpan) -> WallTimes:
        return self._every_hour if span.repeated else self._all

    def _fires_after_gap(self, span: OffsetSpan) -> bool:
        if not span.skipped:
            return False
        gap_end = span.start + span.offset
        return self._set_hours.first(gap_end - span.skipped, gap_end) is not None


def _instant(second: int) -> datetime | None:
    return from_micros(second * MICROS_PER_SECOND)
