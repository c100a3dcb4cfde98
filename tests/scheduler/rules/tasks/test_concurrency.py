"""Pools and concurrency limits."""

from collections import deque

import pytest

from dag_parser.spec.dag import DagSettings
from scheduler.rules.tasks.concurrency import Capacity, Claim, claims, pool_problem, pool_resource
from tests.scheduler.rules.literals import task


def test_equals_woken_by_different_limits_do_not_yield_to_each_other_for_ever():
    capacity, queue = Capacity(), deque()
    pool, dag = Claim(pool_resource("p"), 1, 1), Claim(("dag", "d"), 1, 1)

    def admit(item):
        taken, woken = capacity.admit(item, (0, 0), [pool, dag], slots=9)
        queue.extend(woken)
        return taken

    capacity.take([dag])
    assert not admit("a")
    capacity.take([pool])
    assert not any([admit("b"), admit("c")])
    queue.extend(capacity.give_back([pool, dag]))
    started = []
    for _ in range(50):
        if queue and admit(item := queue.popleft()):
            started.append(item)
            queue.extend(capacity.give_back([pool, dag]))
    assert sorted(started) == ["a", "b", "c"]


def test_a_small_task_takes_the_room_that_is_too_little_for_the_one_ahead():
    capacity, pool = Capacity(), pool_resource("p")
    large, small = Claim(pool, 2, 2), Claim(pool, 1, 2)
    capacity.take([large])
    assert capacity.admit("large", (0, 0), [large], slots=9) == (False, [])
    assert capacity.admit("small", (0, 1), [small], slots=9) == (False, [])
    assert capacity.give_back([small]) == ["large"]
    assert capacity.admit("large", (0, 0), [large], slots=9) == (False, ["small"])
    assert capacity.admit("small", (0, 1), [small], slots=9) == (True, ["large"])
    assert capacity.admit("large", (0, 0), [large], slots=9) == (False, [])


@pytest.mark.parametrize(
    ("options", "pools", "dag_limit", "expected"),
    [
        ({}, {}, None, 5),
        ({}, {"default_pool": 2}, None, 2),
        ({"pool": "default"}, {"default_pool": 2}, None, 2),
        ({"pool": "default"}, {"default_pool": 2, "default": 3}, None, 3),
        ({"pool": "p", "pool_slots": 2}, {"p": 5}, None, 2),
        ({"pool": "p"}, {"p": 0}, None, 0),
        ({"pool": "p"}, {"p": 4}, 3, 3),
        ({"max_active": 1}, {}, 3, 1),
        ({"max_active_in_run": 1}, {}, None, 2),
    ],
)
def test_how_many_of_five_instances_in_two_runs_start(options, pools, dag_limit, expected):
    capacity, head = Capacity(), DagSettings("d", max_active_tasks=dag_limit)
    wanted = [claims(head, n % 2, task("a", **options), pools) for n in range(5)]
    assert sum(capacity.admit(n, (0, n), own, 9)[0] for n, own in enumerate(wanted)) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, None),
        ({"pool": "closed"}, None),
        ({"pool": "p", "pool_slots": 2}, None),
        ({"pool": "p", "pool_slots": 3}, "It needs 3 slots of 'p', which has 2"),
        ({"pool": "q"}, "There is no pool 'q'"),
    ],
)
def test_a_task_that_would_wait_for_its_pool_for_ever(options, expected):
    problem = pool_problem(task("a", **options), {"p": 2, "closed": 0})
    assert (problem and problem.split(".")[0]) == expected
