"""Closed days, business days and users' timetables, against answers worked out one by one."""

import random
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from zoneinfo import ZoneInfo

import holidays
import pytest

from dag_parser import dynamic as sdk
from dag_parser.sdk.definition.source_locations import LocatedError
from dag_parser.spec.errors import DefinitionError
from dag_parser.timetables import build, precomputed
from scheduler.rules.schedules.schedule import Schedule

START = datetime(2025, 1, 1, tzinfo=UTC)
DAY, MICRO = timedelta(days=1), timedelta(microseconds=1)
ZONES = ["UTC", "America/New_York", "Pacific/Auckland", "America/Havana", "Asia/Kolkata"]
CALENDARS = {
    "NYSE": holidays.financial_holidays("NYSE"),
    " de-by": holidays.country_holidays("DE", subdiv="BY"),
    "Saudi Arabia": holidays.country_holidays("SA"),
}


def head(dag_id="d", **arguments):
    return sdk.DAG(dag_id, **{"start_date": "2025-01-01"} | arguments).spec().head


def timetable(**arguments):
    made = head(**arguments)
    return build(made.clock.timetable, made.timezone, made.start_date)


def agrees(actual, ticks, rng):
    for _ in range(40):
        nudges = [0 * DAY, MICRO, -MICRO, rng.uniform(-3, 3) * DAY]
        low, high = sorted(rng.choice(ticks[2:-2]) + rng.choice(nudges) for _ in range(2))
        if ticks[0] < low < ticks[-1]:
            assert actual.next_after(low) == min(t for t in ticks if t > low)
            assert actual.previous_before(low) == max(t for t in ticks if t < low)
            assert actual.count_between(low, min(high, ticks[-1])) == sum(
                low < t <= high for t in ticks
            )


@pytest.mark.parametrize("seed", range(15))
def test_closed_days_remove_exactly_their_ticks(seed):
    rng = random.Random(seed)
    zone, name = rng.choice(ZONES), rng.choice(list(CALENDARS))
    schedule = rng.choice(["0 0 * * *", "30 0,23 * * *", "0 9 * * 1-5", "@every 7h"])
    excluded = {date(2025, 1, 1) + rng.randrange(400) * DAY for _ in range(60)}
    excluded |= {date(2025, 3, 9), date(2025, 11, 2)}
    plain, at, ticks = timetable(schedule=schedule, timezone=zone), START, []
    while (at := plain.next_after(at)) < START + 400 * DAY:
        day = at.astimezone(ZoneInfo(zone)).date()
        if day not in excluded and day not in CALENDARS[name]:
            ticks.append(at)
    options = {"timezone": zone, "calendar": name, "exclude_dates": iter(excluded)}
    agrees(timetable(schedule=schedule, **options), ticks, rng)


@pytest.mark.parametrize("seed", range(12))
def test_business_days(seed):
    rng = random.Random(seed)
    zone, name = rng.choice(ZONES), rng.choice(list(CALENDARS))
    n = rng.choice([1, 3, 21, -1, -4])
    months = {}
    for day in (date(2025, 1, 1) + i * DAY for i in range(3 * 365)):
        if CALENDARS[name].is_working_day(day):
            months.setdefault((day.year, day.month), []).append(day)
    days = [each[n - (n > 0)] for each in months.values() if len(each) >= abs(n)]
    ticks = [datetime.combine(day, time(6), ZoneInfo(zone)).astimezone(UTC) for day in days]
    schedule = sdk.BusinessDayOfMonth(n, at="6:00", calendar=name)
    agrees(timetable(schedule=schedule, timezone=zone), ticks, rng)


def test_a_decade_of_seconds_is_counted_without_visiting_them():
    ticks, end = timetable(schedule="@every 1s", calendar="NYSE"), START.replace(year=2035)
    open_days = (end - START).days - len(holidays.NYSE(years=range(2025, 2035)))
    assert ticks.count_between(START - MICRO, end - MICRO) == open_days * 86_400


@pytest.mark.parametrize("seed", range(5))
def test_jitter_is_bounded_keeps_order_and_differs_by_dag(seed):
    rng = random.Random(seed)
    jitter = timedelta(minutes=rng.choice([1, 50, 500]))
    one, other = (
        Schedule.of(head(name, schedule="0 1,2,9 * * *", jitter=jitter), START) for name in "ab"
    )
    ticks = [tick.at for tick in one.upcoming(START, 50)]
    starts = [one.starts_at(tick) for tick in ticks]
    assert starts == sorted(starts) != [other.starts_at(tick) for tick in ticks]
    assert all(tick <= start < tick + jitter for tick, start in zip(ticks, starts, strict=True))
    for now in (START + rng.uniform(0, 15) * DAY for _ in range(50)):
        through = one.started_through(now)
        assert [tick <= through for tick in ticks] == [start <= now for start in starts]


@pytest.mark.parametrize("step", [DAY, DAY / 288])
def test_stored_ticks_reach_ahead_and_rarely_change(step):
    def at(now):
        return precomputed.precompute(
            (precomputed.Entry(START + i * step, None) for i in count()), now
        )

    first, later = at(START + DAY), at(START + 370 * DAY if step == DAY else START + 20 * DAY)
    assert first == at(START + 9 * DAY)
    assert START + 18 * DAY < first.runs_out_at < later.runs_out_at
    assert precomputed.unpack(later).continues(precomputed.unpack(first))


class Stuck(sdk.Timetable):
    def next_dagrun_info(self, *, last_automated_data_interval, restriction):
        return sdk.DagRunInfo.exact(restriction.earliest)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"calendar": "NYSEE"}, "Did you mean 'NYSE'"),
        ({"calendar": "US-ZZ"}, "no subdivision 'ZZ'"),
        ({"schedule": "0 0 25 12 *", "calendar": "US"}, "never fires"),
        ({"schedule": None, "jitter": 5}, "it has none"),
        ({"exclude_dates": "2026-02-01..2026-01-01"}, "ends before"),
        ({"exclude_dates": "2026-02-01..9026-01-01"}, "10,000 days"),
        ({"exclude_dates": ["2026-02-01 09:00"]}, "a whole day"),
        ({"wait_for": "a"}, "needs a wait_timeout"),
        ({"on_timeout": "run"}, "need datasets"),
        ({"schedule": Stuck()}, "later than the last"),
        ({"schedule": Stuck(), "start_date": None}, "needs a fixed"),
        ({"schedule": Stuck}, "an instance"),
        ({"timetables": ["lunar"]}, "no timetable named"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises((DefinitionError, LocatedError), match=message):
        head(**{"schedule": "@daily"} | arguments)
