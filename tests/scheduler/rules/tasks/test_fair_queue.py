"""Whose task gets the next free slot. A task is named by its DAG and its rank, as in "a1"."""

import pytest

from scheduler.rules.tasks.fair_queue import FairQueue


@pytest.mark.parametrize(
    ("queued", "held", "expected"),
    [
        ("a3 a1 a2", {}, "a1 a2 a3"),
        ("a1 a2 a3 b1 b2", {}, "a1 b1 a2 b2 a3"),
        ("a1 a2 b1 b2 b3", {"a": 2}, "b1 b2 a1 b3 a2"),
        ("a1 b1 c1", {"a": 2, "b": 1}, "c1 b1 a1"),
    ],
)
def test_the_dag_with_fewest_slots_goes_first_then_the_longest_unserved(queued, held, expected):
    queue, order = FairQueue(), []
    for dag_id, slots in held.items():
        queue.hold(dag_id, slots)
    for name in queued.split():
        queue.put(name[0], (int(name[1]),), name)
    while queue:
        order.append(name := queue.pop())
        queue.hold(name[0], +1)
    assert order == expected.split()
