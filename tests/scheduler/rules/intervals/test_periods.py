"""The bounds of periods, against the zone's own calendar, and whether datasets cover one."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from dag_parser.spec.dag import DagSettings
from scheduler.rules.intervals import periods
from scheduler.rules.intervals.data_graph import DataGraph
from tests.scheduler.rules.intervals.hours import Stored, consumer, hour, pairs, run, spans

STEP = timedelta(minutes=30)
NAMES = {"hour": "%F %H %z", "day": "%F", "week": "%G %V", "month": "%Y %m"}


@pytest.mark.parametrize("period", NAMES)
@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("UTC", "2028-02-29"),
        ("Asia/Kolkata", "2026-12-31"),
        ("Europe/Paris", "2026-03-29"),
        ("America/New_York", "2026-11-01"),
        ("America/Santiago", "2026-09-06"),  # it has no midnight
        ("America/Havana", "2026-11-01"),  # it has two
    ],
)
def test_periods_are_those_of_the_zones_calendar(zone, day, period):
    middle, reach = datetime.fromisoformat(day).replace(tzinfo=UTC), 48 * 2
    reach *= {"week": 5, "month": 18}.get(period, 1)
    instants = [middle + n * STEP for n in range(-reach, reach)]
    named = [(at, at.astimezone(ZoneInfo(zone)).strftime(NAMES[period])) for at in instants]
    expected = list(pairwise(at for (_, one), (at, other) in pairwise(named) if one != other))
    schedule = periods.schedule_of(consumer("d", "a", period, timezone=zone))
    ticks = list(schedule.ticks_over((expected[0][0], expected[-1][1])))
    assert [tuple(tick.dates) for tick in ticks] == [(start, start, end) for start, end in expected]
    for start, end in expected:
        for span in [(start, end), (start, start + STEP), (end - STEP, end)]:
            assert periods.widened(schedule, span) == (start, end)


@pytest.mark.parametrize("group_by", [None, "event", "interval"])
def test_other_ways_to_group_have_no_periods(group_by):
    assert periods.schedule_of(consumer("d", "a", group_by)) is None


def test_start_and_end_dates_bound_the_starts_of_periods():
    schedule = periods.schedule_of(consumer("d", "a", "day", start_date=hour(1), end_date=hour(48)))
    ticks = schedule.ticks_over((hour(-99), hour(999)))
    assert pairs(tick.spans[0] for tick in ticks) == [(24, 48), (48, 72)]


@pytest.mark.parametrize(
    ("date", "now", "expected"),
    [
        (5, 99, (5, 0, 24)),
        (24, 99, (24, 24, 48)),
        (None, 47, (47, 0, 24)),
        (None, 48, (48, 24, 48)),
    ],
)
def test_a_manual_run_has_the_period_of_its_date_or_the_last_whole_one(date, now, expected):
    dates = periods.requested_dates(consumer("d", "a", "day"), None, date and hour(date), hour(now))
    assert pairs([dates]) == [expected]


@pytest.mark.parametrize(
    ("needs", "written", "state", "gaps"),
    [
        ("all", [(0, 24)], "success", {"b": [(0, 24)]}),
        ("any", [(0, 24)], "failed", {}),
        ("any", [(-5, 5), (6, 30)], "success", {}),
        ("any", [(-5, 5), (6, 30)], "failed", {"a": [(5, 6)], "b": [(0, 24)]}),
        ("any", [(6, 23)], "running", {"a": [(0, 6), (23, 24)], "b": [(0, 24)]}),
    ],
)
def test_writes_and_successful_runs_of_producers_cover(needs, written, state, gaps):
    head, day = consumer("d", "ab", "day", needs), spans((0, 24))
    stored = Stored({"up": [run(1, spans((5, 6)), state)]}, {"a": spans(*written)})
    coverage = periods.Coverage(DataGraph([DagSettings("up", outlets=("a",))]), stored, day[0])
    found = coverage.gaps(head.datasets.condition, day)
    assert {uri: pairs(own) for uri, own in found.items()} == gaps
    coverage.expect("ab", day)
    assert coverage.gaps(head.datasets.condition, day) == {}
