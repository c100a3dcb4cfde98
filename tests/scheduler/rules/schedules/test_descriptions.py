"""Schedules in words."""

import pytest

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.datasets import DatasetConditionSpec, DatasetScheduleSpec
from dag_parser.spec.schedule import ClockSpec, TimetableSpec
from scheduler.rules.schedules.descriptions import schedule_in_words
from tests.scheduler.rules.literals import clock

ON_DATA = DatasetScheduleSpec(DatasetConditionSpec("all", ("a", "b")))


@pytest.mark.parametrize(
    ("its_clock", "datasets", "expected"),
    [
        (None, None, None),
        (clock("* * * * *"), None, "every minute"),
        (clock("5 9 * * *"), None, "every day at 09:05"),
        (clock("0 9 * * 1-5"), None, "at 09:00, Monday through Friday"),
        (
            clock("0 9 1 * 1"),
            None,
            "at 09:00, on day 1 of the month; or at 09:00, only on Monday",
        ),
        (ClockSpec(TimetableSpec("every", "300", seconds=300)), None, "every 5m"),
        (ClockSpec(TimetableSpec("once", "@once")), None, "once"),
        (clock("0 * * * *"), ON_DATA, "every hour; or on an update of a & b"),
    ],
)
def test_words(its_clock, datasets, expected):
    assert schedule_in_words(DagSettings("d", clock=its_clock, datasets=datasets)) == expected
