"""The lanes of a repair, and what it does about each run at its turn."""

import pytest

from scheduler.rules.backfills import RepairOptions, TickAction
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.intervals.repair_plan import Interval, RepairPlan
from scheduler.rules.intervals.repair_steps import as_backfill, decide_rerun
from scheduler.rules.intervals.staleness import Assessment, NewInput
from scheduler.rules.schedules.schedule import MICROSECOND, RunDates, Tick
from tests.scheduler.rules.intervals.hours import Stored, consumer, hour, run, spans

LEAVE, RESUME, REPROCESS = TickAction.LEAVE, TickAction.RESUME, TickAction.REPROCESS


@pytest.mark.parametrize(
    ("state", "readers", "unattended", "expected"),
    [
        ("success", [], False, (LEAVE, ())),
        ("success", [("x",)], False, (RESUME, ("x",))),
        ("success", [("x", "y"), ("y", "z")], True, (RESUME, ("x", "y", "z"))),
        ("success", [("x",), None], False, (REPROCESS, ())),
        ("running", [("x",)], False, (LEAVE, ())),
        ("failed", [], False, (RESUME, ())),
        ("cancelled", [("x",)], False, (RESUME, ("x",))),
        ("failed", [None], False, (REPROCESS, ())),
        ("failed", [("x",)], True, (LEAVE, ())),
    ],
)
def test_what_runs_again(state, readers, unattended, expected):
    own, inputs = run(1, spans((0, 1)), state), [NewInput(None, each) for each in readers]
    assert decide_rerun(own, bool(inputs), inputs, unattended=unattended) == expected


def test_each_dag_has_a_lane_that_waits_only_for_producers_in_the_plan():
    heads = [consumer("a", "x"), consumer("fresh", "x"), consumer("c", "b")]
    heads += [consumer("b", ["a", "c", "fresh"], lookbacks=(("a", 3600),))]
    tick = Tick(hour(4), RunDates(hour(3), hour(3), hour(4)))
    first = [Interval("a", "stale", run(1, spans((0, 1)))), Interval("a", "missing", tick)]
    cycle = [Interval(name, "stale", run(n, spans((0, 2)))) for n, name in enumerate("bc", 2)]
    plan = as_backfill(
        RepairPlan([first, cycle], []),
        Assessment(DataGraph(heads), Stored()),
        RepairOptions(()),
        dict.fromkeys("abc", (1, "snapshot")),
        lambda _: "schedule",
        hour(9),
    )
    assert [(each.dag_id, each.group, each.producers, each.lookbacks) for each in plan.lanes] == [
        ("a", 0, (), ()),
        ("b", 1, ("a", "c"), (3600, 0)),
        ("c", 1, ("b",), (0,)),
    ]
    assert [(step.at, step.run, step.tick) for lane in plan.lanes for step in lane.steps] == [
        (hour(1), 1, None),
        (hour(4), None, tick),
        (hour(2), 2, None),
        (hour(2) + MICROSECOND, 3, None),  # steps of one group never share a position
    ]
    assert (plan.options.first, plan.options.last) == (hour(0), hour(4))
