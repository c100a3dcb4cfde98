"""The clock was ahead, and has been set back to 09:30."""

import pytest

from scheduler.rules.demand.graph import DemandState, Freshness
from scheduler.rules.schedules.rewind import rewind_cursor, rewind_demand
from tests.scheduler.rules.literals import at, schedule, times


@pytest.mark.parametrize(
    ("first_lost", "skipped_through", "next_tick"),
    [
        (None, None, "10:00"),
        ("08:00", None, "08:00"),
        ("12:00", None, "10:00"),
        ("08:00", "11:00", "12:00"),
    ],
)
def test_lost_ticks_are_decided_again_but_a_skip_stands(first_lost, skipped_through, next_tick):
    cursor = rewind_cursor(schedule(), at("09:30"), at(first_lost), at(skipped_through))
    assert schedule().next_after(cursor.settled) == at(next_tick)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"succeeded": Freshness(at("12:00"))}, {"succeeded": Freshness(at("09:30"))}),
        ({"succeeded": Freshness(at("08:00"))}, {"succeeded": Freshness(at("08:00"))}),
        ({"started": Freshness(at("10:00"), 3600)}, {"started": Freshness(at("10:00"), 3600)}),
        ({"targets": times("09:00, 11:00, 12:00")}, {"targets": times("09:00, 09:30")}),
        ({"retry_at": at("09:40")}, {"retry_at": at("09:40")}),
        ({"retry_at": at("12:00")}, {"retry_at": at("09:30")}),
    ],
)
def test_demand_comes_back_from_the_future(before, after):
    state = DemandState(**before)
    rewind_demand(state, at("09:30"))
    assert state == DemandState(**after)
