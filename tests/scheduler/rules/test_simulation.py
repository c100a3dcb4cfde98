"""What a simulation makes of DAGs and runs."""

import pytest

from dag_parser.spec.dag import DagSettings, DagSpec
from dag_parser.spec.datasets import DatasetConditionSpec, DatasetScheduleSpec
from scheduler.rules import simulation
from scheduler.rules.states import RunState
from scheduler.rules.tasks.graph import Graph
from tests.scheduler.rules.literals import at, run, task, times

SPEC = DagSpec(
    DagSettings("d"),
    (task("a", outlets=("x",), depends_on_past=True), task("b", "a", outlets=("y",))),
)


@pytest.mark.parametrize(
    ("state", "tasks", "stand_in", "outlets"),
    [
        ("queued", "", "pending", ("x", "y")),
        ("running", "a=success b=running", "queued", ("y",)),
        ("failed", "a=failed b=upstream_failed", "failed", ()),
        ("failed", "a=success b=failed", "success", ()),
    ],
)
def test_one_task_stands_in_for_a_run(state, tasks, stand_in, outlets):
    stored = list(run(Graph(SPEC), tasks))
    assert simulation.stand_in_state(SPEC, RunState(state), stored) == stand_in
    assert simulation.outlets_left(SPEC, stored) == outlets


@pytest.mark.parametrize(
    ("chosen", "backfills", "expected"),
    [
        ("consumer", [], "consumer producer"),
        ("producer", [], "producer"),
        ("source", [], "reader source"),
        ("alone", [], "alone"),
        ("alone", [["alone", "producer"]], "alone producer"),
    ],
)
def test_it_takes_in_the_dags_that_bear_on_the_chosen(chosen, backfills, expected):
    heads = [
        DagSettings("producer", outlets=("x",)),
        DagSettings("consumer", datasets=DatasetScheduleSpec(DatasetConditionSpec("all", ("x",)))),
        DagSettings("source", outlets=("y",)),
        DagSettings("reader", inlets=("y",)),
        DagSettings("alone"),
    ]
    related = simulation.with_related_dags([chosen], {h.dag_id: h for h in heads}, [], backfills)
    assert sorted(related) == expected.split()


@pytest.mark.parametrize(
    ("runs", "most", "first_at"),
    [
        ([], 0, None),
        (["09:00, 10:00", "10:00, 11:00"], 1, "09:00"),
        (["09:00, 11:00", "10:00, 12:00", "11:30, 13:00"], 2, "10:00"),
        (["09:00, 09:00"], 1, "09:00"),
    ],
)
def test_peak_concurrency(runs, most, first_at):
    assert simulation.peak_concurrency(map(times, runs)) == (most, at(first_at))
