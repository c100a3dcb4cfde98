"""Who may take a lead that is free."""

import time
from dataclasses import asdict

from sqlalchemy import update

from scheduler.store.db.schema import leader
from scheduler.store.leadership.election import Holder, leadership


def candidates(database, *names, dead=False):
    return [leadership(database, Holder(n, "serve", "here", 1, 0), lambda _: dead) for n in names]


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


def test_it_leaves_the_lead_of_a_killed_leader_to_others_too(database):
    draining, standby = candidates(database, "draining", "standby", dead=True)
    with database.write() as conn:
        conn.execute(update(leader).values(asdict(Holder("killed", "serve", "here", 2, 0))))
    assert not draining.acquire(courtesy=60)
    assert standby.acquire()
    standby.release()
