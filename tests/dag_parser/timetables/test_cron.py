from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pendulum
import pytest

from dag_parser.timetables import build, parse_schedule

MIN, MAX = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
TINY = timedelta(microseconds=1)


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def cron(schedule, zone="UTC"):
    return build(parse_schedule(schedule)[0], zone, at("2000-01-01"))


def assert_consecutive(timetable, ticks):
    for earlier, later in pairwise(ticks):
        assert timetable.next_after(earlier) == timetable.next_after(later - TINY) == later
        assert timetable.previous_before(later) == earlier
        assert timetable.previous_before(earlier + TINY) == earlier
        assert timetable.count_between(earlier, later - TINY) == 0
    assert timetable.count_between(ticks[0], ticks[-1]) == len(ticks) - 1
    assert timetable.count_between(ticks[0] - TINY, ticks[-1]) == len(ticks)
    assert timetable.count_between(ticks[-1], ticks[0]) == 0


@pytest.mark.parametrize(
    ("zone", "schedule", "year", "ticks"),
    [
        ("America/Chicago", "30 2 * * *", 2024, "03-09T08:30 03-10T08:00 03-11T07:30"),
        ("America/Chicago", "30 1 * * *", 2024, "11-02T06:30 11-03T06:30 11-04T07:30"),
        ("America/Toronto", "0 */2 * * *", 2023, "03-12T05 03-12T07 03-12T08 03-12T10"),
        ("America/Los_Angeles", "20 */4 * * *", 2023, "03-12T08:20 03-12T11:20"),
        ("Europe/London", "0 9 * * *", 2022, "10-29T08 10-30T09 10-31T09"),
        ("Europe/Helsinki", "30 * * * *", 2017, "10-29T00:30 10-29T01:30 10-29T02:30"),
        ("Europe/Helsinki", "30 0-23 * * *", 2017, "10-29T00:30 10-29T01:30 10-29T02:30"),
        # Skipped times merge with each other, and with the time that ends the gap.
        ("America/Chicago", "0,30 2,3 * * *", 2024, "03-09T09:30 03-10T08:00 03-10T08:30"),
        # In a list, each cron keeps its own rule.
        (
            "America/Chicago",
            ["0 * * * *", "30 1 * * *"],
            2024,
            "11-03T06:00 11-03T06:30 11-03T07:00 11-03T08:00",
        ),
        ("America/Sao_Paulo", "@daily", 2018, "11-03T03 11-04T03 11-05T02"),
        ("Pacific/Apia", "0 12 * * *", 2011, "12-29T22 12-30T10 12-30T22"),
        ("Africa/Monrovia", "@daily", 1972, "01-06T00:44:30 01-07T00:44:30 01-08T00:00"),
        ("+05:30", "@hourly", 2026, "01-01T00:30 01-01T01:30"),
    ],
)
def test_ticks_in_a_zone(zone, schedule, year, ticks):
    assert_consecutive(cron(schedule, zone), [at(f"{year}-{tick}") for tick in ticks.split()])


@pytest.mark.parametrize(
    ("schedule", "ticks"),
    [
        ("0 0 29 * *", "2023-01-29 2023-03-29"),
        ("0 0 29 2 *", "2096-02-29 2104-02-29"),
        ("0 0 * feb mon#5", "2016-02-29 2044-02-29"),
        ("0 0 15,L * *", "2024-01-31 2024-02-15 2024-02-29"),
        ("0 0 30-L * *", "2024-01-30 2024-01-31 2024-03-30"),
        ("0 0 ? * FRI#2", "2026-01-09 2026-02-13"),
        ("0 0 * * 1#1,fri", "2026-01-02 2026-01-05 2026-01-09 2026-01-16"),
        ("0 0 * * 5L", "2026-01-30 2026-02-27"),
        ("0 0 * * L5", "2026-01-30 2026-02-27"),
        ("0 0 * * FRI#L", "2026-01-30 2026-02-27"),
        ("0 0 * * 7", "2026-01-04 2026-01-11"),
        ("0 0 * * sun-sun", "2026-01-04 2026-01-11"),
        ("0 0 * * 7-0", "2026-01-04 2026-01-11"),
        ("0 0 * * 0-7", "2026-01-03 2026-01-04 2026-01-05"),
        ("0 0 * * 6-7", "2026-01-03 2026-01-04 2026-01-10"),
        ("0 0 * * Saturday-Monday", "2026-01-03 2026-01-04 2026-01-05 2026-01-10"),
        ("0 0 13 * fri", "2026-01-09 2026-01-13 2026-01-16"),
        ("0 0 30 2 mon", "2026-02-23 2027-02-01"),
        ("0 0 1 DEC-jan *", "2025-12-01 2026-01-01 2026-12-01"),
        ("5-5 * * * *", "2026-01-01T00:05 2026-01-01T01:05"),
        ("10/25 * * * *", "2026-01-01T00:10 2026-01-01T00:35 2026-01-01T01:10"),
        ("@weekly", "2026-01-04 2026-01-11"),
        ("@monthly", "2026-01-01 2026-02-01"),
        ("@quarterly", "2025-10-01 2026-01-01 2026-04-01 2026-07-01 2026-10-01"),
        ("@yearly", "2026-01-01 2027-01-01"),
        ("business_days", "2026-01-01 2026-01-02 2026-01-05"),
        ("@last_day_of_month", "2024-01-31 2024-02-29 2024-03-31 2024-04-30"),
        (["@daily", "0 */12 * * *"], "2026-01-01T00 2026-01-01T12 2026-01-02T00"),
    ],
)
def test_ticks_in_utc(schedule, ticks):
    assert_consecutive(cron(schedule), [at(tick) for tick in ticks.split()])


@pytest.mark.parametrize(
    ("zone", "schedule", "now", "previous", "following"),
    [
        ("US/Pacific", "20 */4 * * *", "2023-03-12T10:30", "2023-03-12T08:20", "2023-03-12T11:20"),
        ("UTC", "0 0 29 * *", "2024-03-15", "2024-02-29", "2024-03-29"),
        ("UTC", "10 9 * * *", "2026-05-04T15:00", "2026-05-04T09:10", "2026-05-05T09:10"),
        ("UTC", "@daily", "2026-05-04T01:00", "2026-05-04", "2026-05-05"),
        ("UTC", "45 20 * * 5", "2026-01-05", "2026-01-02T20:45", "2026-01-09T20:45"),
    ],
)
def test_ticks_around_an_instant(zone, schedule, now, previous, following):
    timetable = cron(schedule, zone)
    for instant in at(now), pendulum.instance(at(now)).in_timezone("Asia/Tokyo"):
        assert timetable.previous_before(instant) == at(previous)
        assert timetable.next_after(instant) == at(following)
        assert timetable.next_after(instant).tzinfo is UTC


@pytest.mark.parametrize(
    ("schedule", "count"),
    [
        ("* * * * *", 18_263 * 1440),
        (["*/2 * * * *", "*/3 * * * *", "30 2 * * *"], 18_263 * 960),
        ("30 2 * * *", 18_263),
        ("30 1 * * *", 18_263),
        ("0 0 29 2 *", 13),
    ],
)
def test_counts_fifty_years(schedule, count):
    assert (
        cron(schedule, "America/Chicago").count_between(at("2000-01-01"), at("2050-01-01")) == count
    )


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Kiritimati", "America/Adak", "-23:59"])
@pytest.mark.parametrize("schedule", ["* * * * *", "0 0 29 2 *"])
def test_ticks_stop_at_the_ends_of_time(zone, schedule):
    timetable = cron(schedule, zone)
    last, first = timetable.previous_before(MAX), timetable.next_after(MIN)
    assert timetable.next_after(last) is timetable.next_after(MAX) is None
    assert timetable.previous_before(MIN) is None
    assert timetable.previous_before(first) in (None, MIN)
    assert timetable.count_between(last - TINY, MAX) == timetable.count_between(MIN, first) == 1


def test_dags_with_one_schedule_and_zone_share_a_timetable():
    assert cron("@daily", "Europe/Paris") is cron("0 0 * * *", "Europe/Paris")
