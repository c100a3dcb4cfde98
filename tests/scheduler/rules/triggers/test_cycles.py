"""DAGs that would start each other for ever."""

import pytest

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.datasets import DatasetConditionSpec, DatasetScheduleSpec
from dag_parser.spec.demand import DemandSpec, StandingDemand
from dag_parser.spec.triggers import OnDagSpec
from scheduler.rules.triggers.cycles import dags_closing_cycles, dataset_loop


def dag(name, follows="", reads="", wave=False, scheduled_on="", needs="all"):
    """It writes the dataset of its own name."""
    on_data = DatasetScheduleSpec(DatasetConditionSpec(needs, tuple(scheduled_on.split())))
    return DagSettings(
        name,
        triggers=tuple(OnDagSpec(overlap="wait", upstream=each) for each in follows.split()),
        inlets=tuple(reads.split()),
        outlets=(name,),
        demand=DemandSpec(StandingDemand("wave")) if wave else None,
        datasets=on_data if scheduled_on else None,
    )


def by_id(*dags):
    return {each.dag_id: each for each in dags}


@pytest.mark.parametrize(
    ("other", "edited", "added", "expected"),
    [
        (dag("a", follows="b"), dag("b"), {}, []),
        (dag("a", follows="b"), dag("b", follows="a"), {}, ["b"]),
        (dag("a"), dag("b", follows="b"), {}, ["b"]),
        (dag("a"), dag("b", follows="a"), {"a": ["b"]}, ["b"]),
        (dag("a", reads="b"), dag("b", reads="a"), {}, []),
        (dag("a", reads="b", wave=True), dag("b", reads="a"), {}, ["b"]),
        (dag("a", reads="b"), dag("b", reads="a", wave=True), {}, ["b"]),
    ],
)
def test_the_edit_that_closes_a_cycle_is_blamed(other, edited, added, expected):
    before, after = by_id(other, dag("b")), by_id(other, edited)
    assert list(dags_closing_cycles(before, after, added)) == expected


@pytest.mark.parametrize(
    ("scheduled_on", "needs", "expected"),
    [("x", "all", ""), ("a", "all", "a b"), ("a x", "all", ""), ("a x", "any", "a b")],
)
def test_a_loop_of_datasets_needs_nothing_from_outside(scheduled_on, needs, expected):
    dags = by_id(dag("a", scheduled_on="b"), dag("b", scheduled_on=scheduled_on, needs=needs))
    assert sorted(dataset_loop(dags) or []) == expected.split()
