"""A pulse's preview, against what the leader then does."""

from datetime import timedelta

import pytest

from scheduler.actions import demand
from scheduler.rules.requests import ChangeDemand

CHAIN = """
with DAG("source", {source}): op(outlets=[a])
with DAG("middle"): op(inlets=[a], outlets=[b])
with DAG("d"): op(inlets=[b])
with DAG("aside"): op(inlets=[a])
"""


def outcomes(rig):
    steps = demand.preview_pulse(rig.installation, rig.dag())["steps"]
    return [(step["dag_id"], step["outcome"]) for step in steps]


def pulse(rig):
    rig.ask(ChangeDemand("d", "pulse"))
    rig.finish()
    return [len(rig.runs(name)) for name in ("source", "middle", "d", "aside")]


def test_it_lists_what_then_runs(rig):
    rig.define(CHAIN.format(source=""))
    assert outcomes(rig) == [("source", "runs"), ("middle", "runs"), ("d", "runs")]
    assert pulse(rig) == [1, 1, 1, 0]
    assert outcomes(rig) == []
    rig.jump(timedelta(minutes=1))
    assert outcomes(rig) == [("source", "runs"), ("middle", "may_run"), ("d", "may_run")]


@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        ("is_paused_upon_creation=True", "waits"),
        ("start_date='2027-01-01'", "waits"),
        ("runs_as='nobody'", "refused"),
    ],
)
def test_a_source_that_cannot_run_holds_the_rest(rig, source, outcome):
    rig.define(CHAIN.format(source=source))
    assert outcomes(rig) == [("source", outcome), ("middle", "waits"), ("d", "waits")]
    assert pulse(rig) == [0, 0, 0, 0]
