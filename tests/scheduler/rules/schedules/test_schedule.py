"""Which ticks a schedule has, and the dates of their runs."""

from datetime import timedelta

import pytest

from scheduler.rules.schedules.schedule import manual_dates
from tests.scheduler.rules.literals import DAILY, at, schedule, times


@pytest.mark.parametrize(
    ("options", "expected"),
    [  # the logical date, and the start and end of the data interval
        ({}, "03-02, 03-01, 03-02"),
        ({"date_by": "interval_start"}, "03-01, 03-01, 03-02"),
        ({"interval_seconds": 0}, "03-02, 03-02, 03-02"),
        ({"interval_seconds": 7200}, "03-02, 03-01 22:00, 03-02"),
    ],
)
def test_the_dates_of_the_tick_of_march_2(options, expected):
    assert [*schedule(DAILY, "02-01", **options).tick(at("03-02")).dates] == times(expected)


@pytest.mark.parametrize(
    ("start", "end", "date_by", "expected"),
    [
        ("03-01", "03-03", "tick", "03-01, 03-02, 03-03"),
        ("03-01 00:01", "03-02 23:59", "tick", "03-02"),
        ("03-01", "03-03", "interval_start", "03-02, 03-03, 03-04"),
        ("03-01 01:00", "03-01 23:00", "tick", ""),
    ],
)
def test_start_and_end_bound_logical_dates_and_are_inclusive(start, end, date_by, expected):
    ticks = schedule(DAILY, start, end, date_by=date_by).upcoming(at("01-01"), 9)
    assert [tick.at for tick in ticks] == times(expected)


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [  # In Paris, 01:00 UTC is 03:00 in place of 02:00 on March 29, and the reverse on October 25.
        ("30 2 * * *", "03-28", "03-28 01:30, 03-29 01:00, 03-30 00:30"),
        ("30 * * * *", "03-29", "03-29 00:30, 03-29 01:30, 03-29 02:30"),
        ("30 2 * * *", "10-24", "10-24 00:30, 10-25 00:30, 10-26 01:30"),
        ("30 * * * *", "10-25", "10-25 00:30, 10-25 01:30, 10-25 02:30"),
    ],
)
def test_daylight_saving(cron, after, expected):
    ticks = schedule(cron, zone="Europe/Paris").upcoming(at(after), 3)
    assert [tick.at for tick in ticks] == times(expected)


@pytest.mark.parametrize(
    ("its_schedule", "expected"),
    [
        (schedule(), "09:30, 08:00, 09:00"),
        (schedule(start="12:00"), "09:30, 08:00, 09:00"),
        (schedule("30 9 * * *"), "09:30, 03-01 09:30, 09:30"),
        (schedule(interval_seconds=0), "09:30, 09:30, 09:30"),
        (None, "09:30, 09:30, 09:30"),
    ],
)
def test_a_manual_run_covers_the_last_complete_interval(its_schedule, expected):
    assert [*manual_dates(its_schedule, at("09:30"))] == times(expected)


@pytest.mark.parametrize(("jitter", "minutes"), [(600, 10), (86_400, 60)])
def test_jitter_ends_before_its_limit_and_before_the_next_tick(jitter, minutes):
    hourly = schedule(jitter=jitter)
    delays = {hourly.starts_at(tick.at) - tick.at for tick in hourly.upcoming(at("00:00"), 50)}
    assert len(delays) > 1
    assert timedelta(0) <= min(delays) <= max(delays) < timedelta(minutes=minutes)
