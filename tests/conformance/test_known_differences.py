"""The comparison of generated DAGs lets through only the differences that it names."""

from copy import deepcopy

import pytest

from tests.conformance import known_differences as known
from tests.support.generated_dags import Dag, Group, Result, Task

NODES = [
    Group("g", expand={"x": ["p", "q"]}),
    Task("g.check", "g", kind="short_circuit", choices={0: False, 1: True}),
    Task("g.work", "g", after=["g.check"]),
    Task("last", arguments={"a": Result("g.work")}, trigger_rule="all_done"),
]


@pytest.mark.parametrize(
    ("task_id", "index", "state", "value", "rule"),
    [
        ("g.work", 0, "success", "w", known.branch_in_mapped_group.__doc__),
        ("g.work", 1, "skipped", None, known.UNEXPLAINED),
        ("g.work", 1, "success", "another element", known.UNEXPLAINED),
        ("g.work", 2, "success", "w", known.UNEXPLAINED),
        ("last", -1, "success", "last(a=w)", known.short_list_from_group.__doc__),
        ("last", -1, "success", "last(a=None)", known.UNEXPLAINED),
        ("last", -1, "upstream_failed", None, known.UNEXPLAINED),
    ],
)
def test_a_difference_needs_its_rule(task_id, index, state, value, rule):
    dag = Dag("d", {node.id: node for node in NODES})
    ours = known.Run("success", {"g.check": [], "g.work": ["g.check"], "last": ["g.work"]})
    for key in [("g.check", 0), ("g.check", 1), ("g.work", 1), ("last", -1)]:
        ours.add(*key, "success")
    ours.add("g.work", 0, "skipped")
    ours.xcoms["g.work"][1]["return_value"] = "w"
    ours.xcoms["last"][-1]["return_value"] = "last(a=[w])"
    theirs = deepcopy(ours)
    assert known.differences(dag, theirs, ours) == []
    theirs.add(task_id, index, state)
    theirs.xcoms[task_id][index] = {"return_value": value} if value else {}
    assert [found.rule for found in known.differences(dag, theirs, ours)] == [rule]
