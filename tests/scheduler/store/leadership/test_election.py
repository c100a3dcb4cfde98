"""Who may take a lead that has been released."""

import time

from scheduler.store.leadership.election import Holder, leadership


def candidates(database, *names):
    return [leadership(database, Holder(n, "serve", "here", 1, 0), lambda _: False) for n in names]


def test_a_courteous_candidate_leaves_each_released_lead_to_others_for_a_while(database):
    draining, second, third = candidates(database, "draining", "second", "third")
    for successor in (second, third):
        assert not draining.acquire(courtesy=0.2)
        assert successor.acquire()
        time.sleep(0.2)
        assert not draining.acquire(courtesy=0.2)
        successor.release()

    assert not draining.acquire(courtesy=0.2)
    time.sleep(0.2)
    assert draining.acquire(courtesy=0.2)
    draining.release()
