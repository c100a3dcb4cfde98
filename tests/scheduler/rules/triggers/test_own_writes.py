"""Telling a DAG that writes into its watched folder from a folder that is busy."""

import pytest

from scheduler.rules.triggers.own_writes import all_during, hold_back_until
from tests.scheduler.rules.literals import at, times


@pytest.mark.parametrize(
    ("changes", "expected"),
    [("09:05, 10:05", True), ("09:10:00.05", True), ("09:05, 09:30", False), ("08:59", False)],
)
def test_changes_during_runs(changes, expected):
    assert all_during(times(changes), [times("09:00, 09:10"), times("10:00, 10:10")]) is expected


@pytest.mark.parametrize(
    ("run", "expected"),
    [("09:00, 09:00", "09:00:01"), ("09:00, 09:10", "09:30"), ("09:00, 12:00", "13:00")],
)
def test_it_holds_back_for_two_runs_from_a_second_to_an_hour(run, expected):
    assert hold_back_until([times(run)]) == at(expected)
