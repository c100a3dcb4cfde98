"""Waiting for several limits at once."""

from collections import deque

from scheduler.rules.tasks.concurrency import Capacity, Claim, pool_resource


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
