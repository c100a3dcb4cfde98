"""Counting the ticks of an hourly schedule that have no run, and those still to come."""

import pytest

from scheduler.rules.schedules.tick_ranges import backlog, gaps, merge_ranges, upcoming
from scheduler.rules.schedules.ticks import Cursor
from tests.scheduler.rules.literals import at, schedule, times


def ranges(text):
    return [tuple(map(at, word.split("/"))) for word in text.split()]


@pytest.mark.parametrize(
    ("done", "expected", "counts"),
    [
        ("", "01:00/06:00", [6]),
        ("01:00/06:00", "", []),
        ("03:00/03:00", "01:00/02:00 04:00/06:00", [2, 3]),
        ("00:00/02:00 05:00/09:00", "03:00/04:00", [2]),
        ("03:30/03:30", "01:00/06:00", [6]),  # a run of an earlier schedule
    ],
)
def test_gaps(done, expected, counts):
    found = gaps(schedule(), at("00:00"), at("06:00"), ranges(done))
    assert [(gap.first, gap.last) for gap in found] == ranges(expected)
    assert [gap.ticks for gap in found] == counts


@pytest.mark.parametrize(
    ("pruned", "expected"),
    [
        ("02:00/02:00 01:00/01:00", "01:00/02:00"),
        ("01:00/01:00 03:00/03:00", "01:00/01:00 03:00/03:00"),
        ("01:00/05:00 02:00/03:00 06:00/07:00", "01:00/07:00"),
    ],
)
def test_ranges_are_joined_unless_a_tick_lies_between(pruned, expected):
    assert merge_ranges(ranges(pruned), schedule().next_after) == ranges(expected)


@pytest.mark.parametrize(
    ("catchup", "settled", "expected"),
    [("all", None, 10), ("all", "06:00", 3), ("all", "09:00", 0), ("once", "06:00", 0)],
)
def test_the_backlog(catchup, settled, expected):
    assert backlog(schedule(catchup=catchup), Cursor(at(settled)), at("09:30")) == expected


@pytest.mark.parametrize(
    ("settled", "crons", "expected"),
    [
        ("09:00", [], "10:00, 11:00, 12:00"),
        ("11:00", [], "12:00, 13:00, 14:00"),
        ("09:00", [schedule("45 * * * *")], "09:45, 10:00, 10:45"),
    ],
)
def test_upcoming_ticks(settled, crons, expected):
    ticks = upcoming(schedule(), Cursor(at(settled)), crons, at("09:30"), 3)
    assert [tick.at for tick in ticks] == times(expected)
