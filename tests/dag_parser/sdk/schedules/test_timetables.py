"""Airflow's timetable classes, from the DAG to the dates of its runs."""

from datetime import UTC, datetime, timedelta

import pytest
from dateutil.relativedelta import relativedelta

from dag_parser import dynamic as sdk
from dag_parser.spec.errors import DefinitionError
from scheduler.rules.schedules.schedule import Schedule, manual_dates

START, HOUR = datetime(2026, 1, 5, tzinfo=UTC), timedelta(hours=1)
EVENTS = [START + 30 * HOUR, START + HOUR]


def schedule_of(timetable, start_date=START):
    return Schedule.of(sdk.DAG("d", schedule=timetable, start_date=start_date).spec().head, START)


@pytest.mark.parametrize(
    ("timetable", "first_two"),  # each run's logical date, and the start and end of its interval
    [
        (sdk.CronTriggerTimetable("0 12 * * *", timezone="Asia/Tokyo"), [(3, 3, 3), (27, 27, 27)]),
        (
            sdk.CronTriggerTimetable("0 12 * * *", timezone="UTC", interval=14 * HOUR),
            [(-2, -2, 12), (22, 22, 36)],
        ),
        (sdk.CronDataIntervalTimetable("@daily", "Asia/Tokyo"), [(15, 15, 39), (39, 39, 63)]),
        (
            sdk.MultipleCronTriggerTimetable("0 5 * * *", "0 2 * * *", timezone=UTC),
            [(2, 2, 2), (5, 5, 5)],
        ),
        (sdk.DeltaTriggerTimetable(relativedelta(hours=5)), [(0, 0, 0), (5, 5, 5)]),
        (sdk.DeltaDataIntervalTimetable(5 * HOUR), [(0, 0, 5), (5, 5, 10)]),
        (
            sdk.DeltaDataIntervalTimetable(relativedelta(months=1)),
            [(0, 0, 31 * 24), (31 * 24, 31 * 24, 59 * 24)],
        ),
        (sdk.EventsTimetable(EVENTS), [(1, 1, 1), (30, 30, 30)]),
    ],
)
def test_dates(timetable, first_two):
    ticks = schedule_of(timetable).upcoming(START - HOUR, 2)
    assert [tuple((date - START) / HOUR for date in tick.dates) for tick in ticks] == first_two


def test_a_manual_run_can_be_held_to_the_latest_event():
    at = START + 9 * HOUR
    for restrict, end in (True, START + HOUR), (False, at):
        schedule = schedule_of(sdk.EventsTimetable(EVENTS, restrict_to_events=restrict))
        assert manual_dates(schedule, at) == (at, end, end)


def test_run_immediately_starts_at_the_tick_before_the_present():
    timetable = sdk.CronTriggerTimetable("@yearly", timezone="UTC", run_immediately=True)
    first = schedule_of(timetable, start_date=None).next_after(None)
    assert first == datetime(datetime.now(UTC).year, 1, 1, tzinfo=UTC)


def test_a_relativedelta_that_is_no_cron_is_refused():
    with pytest.raises(DefinitionError, match=r"months=\+5.*Write it as a cron"):
        schedule_of(relativedelta(months=5))
