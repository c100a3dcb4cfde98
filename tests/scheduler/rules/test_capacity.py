"""Waiting for several limits at once."""

from collections import deque

from scheduler.rules.capacity import Capacity, Claim, pool_resource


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
