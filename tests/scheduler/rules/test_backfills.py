"""Which ticks a backfill covers, and what it does about each."""

import pytest

from scheduler.errors import UserError
from scheduler.rules.backfills import (
    ExistingRun,
    Options,
    Plan,
    TickSeries,
    TickSource,
    decide_tick,
)
from scheduler.rules.states import RunState
from tests.scheduler.rules.literals import DAILY, HOURLY, at, clock, times


def existing(state):
    if state == "pruned":
        return ExistingRun(None, None, RunState.SUCCESS, None)
    return None if state == "never" else ExistingRun(1, "run", RunState(state), None)


def decide(own, producers="", new_input=False, **options):
    asked = Options("d", at("00:00"), at("09:00"), **options)
    above = [existing(state) for state in producers.split()]
    return decide_tick(asked, existing(own), above, new_input).name.lower()


def series(first, last, *clocks, now="12:30", reverse=False):
    sources = tuple(TickSource(each, "UTC", at("00:00")) for each in clocks)
    return TickSeries(Plan(Options("d", first, at(last), reverse), at(now), sources, (), "ann"))


@pytest.mark.parametrize(
    ("reprocess", "expected"),
    [  #                 never failed    cancelled success   pruned running
        ("none",        "start leave     leave     leave     leave  leave"),
        ("failed-only", "leave reprocess leave     leave     leave  leave"),
        ("failed",      "start reprocess reprocess leave     leave  leave"),
        ("all",         "start reprocess reprocess reprocess start  leave"),
    ],
)  # fmt: skip
def test_reprocessing(reprocess, expected):
    states = ["never", "failed", "cancelled", "success", "pruned", "running"]
    assert [decide(state, reprocess=reprocess) for state in states] == expected.split()


@pytest.mark.parametrize(
    ("own", "producers", "new_input", "expected"),
    [
        ("never", "success success", False, "start"),
        ("never", "success running", False, "wait"),
        ("never", "failed queued", False, "wait"),
        ("never", "success failed", False, "blocked"),
        ("never", "never", False, "blocked"),
        ("never", "pruned", False, "start"),
        ("success", "failed", False, "leave"),
        ("success", "success", True, "reprocess"),
        ("running", "success", True, "wait"),
        ("failed", "success", False, "resume"),
        ("failed", "success", True, "reprocess"),
    ],
)
def test_a_consumer_follows_its_producers(own, producers, new_input, expected):
    assert decide(own, producers, new_input, reprocess="failed", resume=True) == expected


@pytest.mark.parametrize(
    ("first", "last", "clocks", "expected"),
    [
        ("09:00", "11:00", [clock()], "09:00, 10:00, 11:00"),
        ("09:01", "10:59", [clock()], "10:00"),
        ("11:00", "23:00", [clock()], "11:00, 12:00"),
        ("09:10", "09:50", [clock()], ""),
        ("02-27", "02-28", [clock(DAILY)], "02-27, 02-28"),
        ("02-27", "02-28", [clock(DAILY, date_by="interval_start")], "02-28, 03-01"),
        ("09:00", "10:00", [clock(HOURLY), clock("*/30 * * * *")], "09:00, 09:30, 10:00"),
    ],
)
@pytest.mark.parametrize("reverse", [False, True])
def test_it_covers_the_past_ticks_dated_in_its_range(first, last, clocks, expected, reverse):
    ticks = series(at(first), last, *clocks, reverse=reverse)
    assert [tick.at for tick in ticks.after(None)] == sorted(times(expected), reverse=reverse)
    assert ticks.count() == len(times(expected))


def test_too_many_ticks_are_refused():
    ticks = series(at("00:00").replace(year=2010), "09:00", clock("* * * * *"))
    with pytest.raises(UserError, match="may have 5,000,000"):
        ticks.count()
