"""Another timetable's ticks, less those on closed days."""

from datetime import date, datetime, timedelta, tzinfo

from dag_parser.timetables.base import Timetable
from dag_parser.timetables.calendars import Calendar
from dag_parser.timetables.instants import parse_instant
from dag_parser.timetables.timeline import MICROSECOND

_DAY = timedelta(days=1)


class OpenDaysTimetable(Timetable):
    """It steps over a closed day whole, so its cost goes by closed days and never by ticks."""

    def __init__(self, ticks: Timetable, calendar: Calendar, zone: tzinfo) -> None:
        self._ticks, self._calendar, self._zone = ticks, calendar, zone

    def next_after(self, t: datetime) -> datetime | None:
        while (tick := self._ticks.next_after(t)) and (day := self._closed_day(tick)):
            t = self._span(self._last_closed(day, _DAY))[1]
        return tick

    def previous_before(self, t: datetime) -> datetime | None:
        while (tick := self._ticks.previous_before(t)) and (day := self._closed_day(tick)):
            t = self._span(self._last_closed(day, -_DAY))[0]
        return tick

    def count_between(self, after: datetime, through: datetime) -> int:
        count = self._ticks.count_between(after, through)
        for year in range(max(after.year - 1, 2), min(through.year + 2, date.max.year)):
            for first, last in map(self._span, self._calendar.closed_in(year)):
                if first <= through and last > after:
                    since = max(after, first - MICROSECOND)
                    count -= self._ticks.count_between(since, min(through, last))
        return count

    def _last_closed(self, day: date, step: timedelta) -> date:
        """The far end of the closed days in a row that begin with this one."""
        while (beyond := day + step) in self._calendar.closed_in(beyond.year):
            day = beyond
        return day

    def _span(self, day: date) -> tuple[datetime, datetime]:
        return parse_instant(day, self._zone), parse_instant(day, self._zone, end_of_day=True)

    def _closed_day(self, tick: datetime) -> date | None:
        if not date.min.year < tick.year < date.max.year:
            return None
        day = tick.astimezone(self._zone).date()
        if tick > self._span(day)[1]:  # the clocks went back across midnight
            day += _DAY
        return day if day in self._calendar.closed_in(day.year) else None
