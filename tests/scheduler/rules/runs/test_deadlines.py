"""Whether a DAG has met `SucceededBy("07:00")` or `NeverOlderThan("2h")`."""

import pytest

from dag_parser.spec.dag import DagSettings, DeadlineSpec
from scheduler.rules.runs.deadlines import SuccessfulRun, check_by_age, check_by_time
from tests.scheduler.rules.literals import at, clock, schedule

BY_SEVEN = DeadlineSpec("by 07:00", clock("0 7 * * *").timetable)
WEEKDAYS = schedule("0 5 * * 1-5", start="02-01")


@pytest.mark.parametrize(
    ("its_schedule", "tick", "ended_at", "now", "missed"),
    [
        (WEEKDAYS, "05:00", "06:59", "07:00", False),
        (WEEKDAYS, "05:00", "07:01", "07:05", True),
        (WEEKDAYS, "02-27 05:00", "06:00", "07:00", True),
        (WEEKDAYS, "02-27 05:00", "02-27 06:00", "03-01 07:00", False),  # a Sunday
        (None, None, "00:30", "07:00", False),
        (None, None, "03-01 23:30", "07:00", True),
    ],
)
def test_succeeded_by(its_schedule, tick, ended_at, now, missed):
    runs = [SuccessfulRun(at(ended_at), at(tick or ended_at), at(tick))]
    check = check_by_time(BY_SEVEN, DagSettings("d"), its_schedule, runs, at("02-28"), at(now))
    assert (check.miss is not None) is missed


@pytest.mark.parametrize(
    ("end_date", "checked_at", "miss"),
    [(None, "06:00", "05:00"), (None, "07:00", None), ("06:00", "06:00", None)],
)
def test_a_miss_is_told_once_and_only_within_the_dags_dates(end_date, checked_at, miss):
    head = DagSettings("d", end_date=at(end_date))
    check = check_by_time(BY_SEVEN, head, WEEKDAYS, [], at(checked_at), at("08:00"))
    assert (check.miss, check.next_at) == (at(miss), at("03-03 07:00"))


@pytest.mark.parametrize(
    ("freshness", "dates", "now", "miss", "next_at"),
    [  # The scheduler first saw the deadline at 05:00.
        ("08:00", {}, "09:59", None, "10:00"),
        ("08:00", {}, "10:00", "10:00", None),
        ("08:00", {}, "15:00", "10:00", None),
        (None, {}, "06:00", None, "07:00"),
        (None, {}, "08:00", "07:00", None),
        (None, {"start_date": at("12:00")}, "08:00", None, "14:00"),
        ("08:00", {"end_date": at("09:00")}, "15:00", None, None),
    ],
)
def test_never_older_than(freshness, dates, now, miss, next_at):
    spec, head = DeadlineSpec("2h", max_age=7200), DagSettings("d", **dates)
    check = check_by_age(spec, head, at(freshness), at("05:00"), at(now))
    assert (check.miss, check.next_at) == (at(miss), at(next_at))
