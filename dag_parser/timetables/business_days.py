"""One tick a month, on its nth business day. Months are numbered from January of year 0."""

from datetime import date, datetime, time, tzinfo

from dag_parser.spec.schedule import Covers
from dag_parser.timetables.base import Timetable
from dag_parser.timetables.calendars import Calendar
from dag_parser.timetables.instants import parse_instant

_FIRST, _END = 12 * 2, 12 * date.max.year
# A search gives up after this many months, which is more than `exclude_dates` can close.
_SEARCHED = 12 * 40


class BusinessDayTimetable(Timetable):
    """Ticks on each month's nth business day. A month with too few has no tick."""

    def __init__(self, nth: int, at: time, calendar: Calendar, zone: tzinfo) -> None:
        self._nth, self._at, self._calendar, self._zone = nth, at, calendar, zone
        self._by_month: dict[int, datetime | None] = {}

    def next_after(self, t: datetime) -> datetime | None:
        ticks = map(self._tick_in, range(max(_month_of(t) - 1, _FIRST), _END)[:_SEARCHED])
        return next((tick for tick in ticks if tick and tick > t), None)

    def previous_before(self, t: datetime) -> datetime | None:
        months = range(_FIRST, min(_month_of(t) + 2, _END))[-_SEARCHED:]
        ticks = map(self._tick_in, reversed(months))
        return next((tick for tick in ticks if tick and tick < t), None)

    def count_between(self, after: datetime, through: datetime) -> int:
        months = range(max(_month_of(after) - 1, _FIRST), min(_month_of(through) + 2, _END))
        return sum(after < tick <= through for tick in map(self._tick_in, months) if tick)

    def _tick_in(self, month: int) -> datetime | None:
        if month not in self._by_month:
            ordinals = range(_first_day(month).toordinal(), _first_day(month + 1).toordinal())
            days = list(filter(self._calendar.is_business_day, map(date.fromordinal, ordinals)))
            tick = None
            if abs(self._nth) <= len(days):
                day = days[self._nth - 1 if self._nth > 0 else self._nth]
                tick = parse_instant(datetime.combine(day, self._at), self._zone)
            self._by_month[month] = tick
        return self._by_month[month]


def covered_interval(covers: Covers, tick: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
    """Return the data interval of a tick that covers a month."""
    month = _month_of(tick.astimezone(zone)) - (covers == "previous_month")
    start, end = (parse_instant(_first_day(each), zone) for each in (month, month + 1))
    return start, tick if covers == "month_to_date" else end


def _month_of(t: datetime) -> int:
    return 12 * t.year + t.month - 1


def _first_day(month: int) -> date:
    return date(month // 12, month % 12 + 1, 1)
