"""Ticks without runs, counted by day."""

from collections import Counter
from datetime import timedelta

import pytest

from dag_parser.sdk.triggers import Cron
from dag_parser.spec.dag import DagSettings
from scheduler.rules.schedules import tick_days
from scheduler.rules.schedules.tick_ranges import TickRange
from scheduler.rules.triggers import cron_ticks
from tests.support.rig import at

START = at("2026-01-01")
MIDNIGHTS = [START + timedelta(days=n) for n in range(5)]


def schedule(cron, **options):
    return cron_ticks.schedule_of(Cron(cron, **options).spec, DagSettings("d"), START)


def listed(counts):
    return [counts[day] for day in range(4)]


@pytest.mark.parametrize(
    ("first", "last", "ticks", "crons", "days"),
    [
        ("01-01 23:00", "01-03 22:00", 4, ["0 22,23 * * *"], [1, 2, 1, 0]),
        ("01-01 23:00", "01-03 22:00", 4, ["0 6 * * *", "0 22,23 * * *"], [1, 2, 1, 0]),
        ("01-02 22:00", "01-02 23:00", 2, ["0 22,23 * * *"], [0, 2, 0, 0]),
        ("01-09 06:00", "01-09 06:00", 1, ["0 6 * * *"], [0, 0, 0, 0]),
        # No schedule fits, so they are spread evenly.
        ("01-02 00:00", "01-06 00:00", 5, ["0 6 * * *"], [0, 1, 1, 1]),
        ("01-01 12:00", "01-03 00:00", 37, [], [12, 24, 1, 0]),
        ("01-02 12:00", "01-04 12:00", 1, [], [0, 1, 0, 0]),
    ],
)
def test_lost_ticks_are_placed_by_the_schedule_that_had_them(first, last, ticks, crons, days):
    lost = TickRange(at(f"2026-{first}"), at(f"2026-{last}"), ticks)
    assert listed(tick_days.lost_by_day(lost, map(schedule, crons), MIDNIGHTS)) == days


@pytest.mark.parametrize(
    ("now", "paused", "catchup", "fates"),
    [
        ("01-03 07:00", None, False, {"overdue": [0, 1, 1, 0], "planned": [0, 0, 0, 1]}),
        ("01-02 06:00:30", None, False, {"planned": [0, 1, 1, 1]}),
        ("01-03 07:00", "01-02 12:00", False, {"overdue": [0, 1, 0, 0], "skipped": [0, 0, 1, 0]}),
        ("01-03 07:00", "01-02 12:00", True, {"overdue": [0, 1, 1, 0]}),
    ],
)
def test_undecided_ticks(now, paused, catchup, fates):
    clock = tick_days.LiveClock(schedule("0 6 * * *", catchup=catchup), at("2026-01-01 06:00"))
    found = tick_days.undecided(
        clock, MIDNIGHTS, at(f"2026-{now}"), paused and at(f"2026-{paused}")
    )
    assert {fate: listed(days) for fate, days in found if days} == fates


def test_backfilled_ticks_are_taken_from_the_missed_last():
    assert tick_days.without_backfilled(Counter(missed=2, skipped=1), 2) == {"missed": 1}
