from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from dag_parser.spec.schedule import TimetableSpec
from dag_parser.timetables import build, parse_schedule
from dag_parser.timetables.base import EveryTimetable

ANCHOR = datetime(2024, 3, 9, 12, 0, 0, 7, tzinfo=UTC)
TINY, DAY = timedelta(microseconds=1), timedelta(days=1)


@pytest.mark.parametrize("period", [timedelta(milliseconds=100), DAY / 7, DAY])
@pytest.mark.parametrize("k", [-600_000, -1, 0, 1, 2_000_000])
def test_every_is_exact_elapsed_time_on_both_sides_of_the_anchor(period, k):
    timetable = build(parse_schedule(period)[0], "America/Chicago", ANCHOR)
    tick = ANCHOR + k * period
    assert timetable.next_after(tick - TINY) == timetable.previous_before(tick + TINY) == tick
    assert timetable.next_after(tick) == tick + period
    assert timetable.previous_before(tick) == tick - period
    assert timetable.count_between(ANCHOR, tick) == max(k, 0)
    assert timetable.count_between(tick, ANCHOR) == max(-k, 0)


def test_every_stops_at_the_ends_of_time():
    timetable = EveryTimetable(timedelta.max.total_seconds(), ANCHOR)
    assert timetable.next_after(ANCHOR) is timetable.previous_before(ANCHOR) is None


def test_once_ticks_at_the_anchor_only():
    timetable = build(parse_schedule("@once")[0], "UTC", ANCHOR)
    assert timetable.next_after(ANCHOR - TINY) == timetable.previous_before(ANCHOR + DAY) == ANCHOR
    assert timetable.next_after(ANCHOR) is timetable.previous_before(ANCHOR) is None
    assert timetable.count_between(ANCHOR - TINY, ANCHOR) == 1
    assert timetable.count_between(ANCHOR, ANCHOR + DAY) == 0


def test_dates_are_sorted_and_told_apart_by_instant():
    wall = datetime(2024, 11, 3, 1, 30, tzinfo=ZoneInfo("America/Chicago"))
    first, second = (datetime(2024, 11, 3, hour, 30, tzinfo=UTC) for hour in (6, 7))
    spec = TimetableSpec(kind="dates", label="dates", dates=(wall.replace(fold=1), wall, first))
    timetable = build(spec, "UTC", ANCHOR)
    assert timetable.next_after(ANCHOR) == timetable.previous_before(second) == first
    assert timetable.next_after(first) == second
    assert timetable.count_between(ANCHOR, second) == 2
    assert timetable.count_between(second, ANCHOR) == 0
