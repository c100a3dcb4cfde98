"""Schedules that cron cannot express: holidays, business days, listed dates and waits for data."""

from collections.abc import Iterable
from datetime import date, datetime, time
from typing import Any, NamedTuple, TypedDict, get_args

from msgspec.structs import replace

from dag_parser.sdk.datasets import Dataset, DatasetTerm, condition_spec
from dag_parser.sdk.definition import checks
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.schedule import ClockSpec, Covers, DataWait, OnTimeout, TimetableSpec
from dag_parser.timetables.instants import read_date_or_time

MAX_CALENDARS = 20
MAX_DATES = 10_000
_MOST_BUSINESS_DAYS = 23

Day = date | str


class ClockArguments(TypedDict, total=False):
    """The options of a clock, which a DAG and a `Cron` both take."""

    calendar: str | Iterable[str] | None
    exclude_dates: Day | Iterable[Day] | None
    jitter: checks.Duration | None
    wait_for: DatasetTerm | str | Iterable[DatasetTerm | str] | None
    wait_timeout: checks.Duration | None
    on_timeout: OnTimeout | None


class CalendarTimetable:
    """The base class of schedules that are read in the zone of their DAG or `Cron`."""

    timetable: TimetableSpec

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.timetable}>"


class BusinessDayOfMonth(CalendarTimetable):
    """A schedule on one business day of each month: `BusinessDayOfMonth(3, at="06:00")`.

    Args:
        n: Which business day. A negative number counts from the month's end.
        at: The time of day.
        calendar: Countries or markets, such as "NYSE", whose working days count. The default is
            Monday to Friday.
        exclude_dates: More days that do not count, such as "2026-12-24..2026-12-31".
        covers: The data interval: "previous_month", "current_month" or "month_to_date". By
            default it begins at the previous tick.
    """

    def __init__(
        self,
        n: int,
        *,
        at: time | str = "00:00",
        calendar: str | Iterable[str] | None = None,
        exclude_dates: Day | Iterable[Day] | None = None,
        covers: Covers | None = None,
    ) -> None:
        if isinstance(n, bool) or not isinstance(n, int) or not 0 < abs(n) <= _MOST_BUSINESS_DAYS:
            raise checks.wrong("The business day", n, "from 1 to 23, or from -1 (the last) to -23")
        when = _time_of_day(at)
        spelled = when.isoformat("seconds" if when.second else "minutes")
        timetable = TimetableSpec(
            "business_day",
            f"business day {n} of the month at {spelled}",
            nth=n,
            at=when,
            covers=checks.choice("covers", covers, (*get_args(Covers), None)),
        )
        self.timetable = _with_closed_days(timetable, calendar, exclude_dates)


class OnDates(CalendarTimetable):
    """A schedule of listed dates and times: `OnDates(["2026-03-31", "2026-06-30"], at="09:00")`.

    `at` is the time of day for the dates that have none.
    """

    def __init__(
        self, dates: Iterable[datetime | Day] | datetime | Day, *, at: time | str = "00:00"
    ) -> None:
        when, listed = _time_of_day(at), _listed("dates", dates)
        if not 0 < len(listed) <= MAX_DATES:
            raise DefinitionError(f"Give from 1 to {MAX_DATES:,} dates, not {len(listed):,}.")
        texts = sorted({_moment(each, when).isoformat() for each in listed})
        label = f"{texts[0]}" if len(texts) == 1 else f"{len(texts)} dates from {texts[0][:10]}"
        moments = tuple(map(datetime.fromisoformat, texts))
        self.timetable = TimetableSpec("dates", label, dates=moments)


class ClockOptions(NamedTuple):
    """The values given for `ClockArguments`, not yet checked."""

    calendar: Any = None
    exclude_dates: Any = None
    jitter: Any = None
    wait_for: Any = None
    wait_timeout: Any = None
    on_timeout: Any = None

    def applied_to(self, clock: ClockSpec) -> ClockSpec:
        """Check the options, and return the clock with them applied."""
        return replace(
            clock,
            timetable=_with_closed_days(clock.timetable, self.calendar, self.exclude_dates),
            jitter=checks.seconds("jitter", self.jitter or 0),
            wait=self._wait(),
        )

    def _wait(self) -> DataWait | None:
        if not self.wait_for:
            if self.wait_timeout is not None or self.on_timeout is not None:
                raise DefinitionError("wait_timeout and on_timeout need datasets in wait_for.")
            return None
        if self.wait_timeout is None:
            raise DefinitionError("wait_for needs a wait_timeout, such as '2h'.")
        terms = [
            Dataset(t) if isinstance(t, str) else t for t in _listed("wait_for", self.wait_for)
        ]
        return DataWait(
            condition_spec("all", terms),
            checks.seconds("wait_timeout", self.wait_timeout),
            checks.choice("on_timeout", self.on_timeout or "skip", get_args(OnTimeout)),
        )


def _with_closed_days(
    timetable: TimetableSpec, calendar: object, excluded: object
) -> TimetableSpec:
    """Return the timetable with these holiday calendars and excluded dates added."""
    names = {" ".join(name.upper().split()) for name in checks.names("calendar", calendar)}
    days = set(timetable.excluded)
    for given in _listed("exclude_dates", excluded):
        first, last = _day_range(given)
        if len(days) + (last - first).days >= MAX_DATES:
            raise DefinitionError(f"exclude_dates may hold {MAX_DATES:,} days. Remove some.")
        days.update(map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1)))
    calendars = tuple(sorted(names.union(timetable.calendars)))
    if len(calendars) > MAX_CALENDARS:
        raise DefinitionError(f"A clock may have {MAX_CALENDARS} calendars. Remove some.")
    return replace(timetable, calendars=calendars, excluded=tuple(sorted(days)))


def _listed(name: str, given: object) -> list[Any]:
    return checks.one_or_many(name, given, str | date | DatasetTerm, "a list")


def _day_range(given: object) -> tuple[date, date]:
    first, dots, last = given.partition("..") if isinstance(given, str) else (given, "", "")
    days = _day(first), _day(last if dots else first)
    if days[1] < days[0]:
        raise DefinitionError(f"The excluded range {given!r} ends before it begins. Turn it round.")
    return days


def _day(given: object) -> date:
    day = read_date_or_time(given) if isinstance(given, str) else given
    if not isinstance(day, date) or (isinstance(day, datetime) and day.time() != time()):
        raise checks.wrong("Each of exclude_dates", given, "a whole day, such as '2026-12-24'")
    return date(day.year, day.month, day.day)


def _moment(given: object, at: time) -> datetime:
    moment = read_date_or_time(given) if isinstance(given, str) else given
    if not isinstance(moment, date):
        raise checks.wrong("Each of dates", given, "a date, a datetime or a string")
    return moment if isinstance(moment, datetime) else datetime.combine(moment, at)


def _time_of_day(at: object) -> time:
    if isinstance(at, time) and at.tzinfo is None:
        return at
    return checks.time_text("at", at, "a time of day with no zone, such as '06:00'")
