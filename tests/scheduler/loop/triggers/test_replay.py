"""A trigger that is retried gets what it missed while it was set aside: once, and in order."""

import json

import pytest

from scheduler.loop import budget
from scheduler.rules import requests
from scheduler.rules.containment import Owner
from scheduler.store.containment import set_aside
from scheduler.store.leadership import inbox
from tests.scheduler.loop.containment.test_containment import SECOND, aside, sql

HEADER = "from dag_parser.dynamic.triggers import *\n"
WATCHING = HEADER + 'with DAG("d", triggers=Change([a, b], overlap="parallel")): op()\n'
PRODUCER = 'with DAG("p", schedule="@daily", start_date="2025-12-01", end_date="2025-12-02", '
PRODUCER += "catchup=False): op(outlets=[a])\n"


def put_aside(rig, kind):
    name = rig.table("triggers")[0].id if kind == "trigger" else ""
    rig.jump(SECOND)
    with rig.database.write() as conn:
        set_aside.add(conn, {Owner(kind, "d", name): "It has failed"}, rig.clock.now())
    rig.restart()
    rig.step()


def heard(rig, field="id"):
    rows = sorted(rig.table("trigger_events"), key=lambda row: (row.run, row.number))
    return [json.loads(row.body)[field] for row in rows]


def live_events(rig):
    return sorted(row.id for row in rig.table("events") if row.dag_id is None)


def post(rig, *asked):
    with rig.database.write() as conn:
        for request in asked:
            inbox.post(rig.database, conn, request, rig.clock.now())


@pytest.mark.parametrize("kind", ["trigger", "dag", "definition"])
def test_a_watching_trigger_hears_each_event_but_a_backfills(rig, kind, monkeypatch):
    monkeypatch.setattr(budget, "EVENTS", 2)
    rig.define(WATCHING + PRODUCER)
    rig.emit("a")
    rig.finish()
    before = heard(rig)
    put_aside(rig, kind)
    rig.emit("a", "b", "c", "a", "b", "b")
    rig.backfill("2025-12-01", "2025-12-01", "p")
    rig.finish()
    assert heard(rig) == before

    # Another arrives and the leader is replaced while it catches up.
    post(rig, requests.RetrySetAside("d"), requests.EmitEvent("a", "{}", None))
    rig.engine.run_pass(rig.conn)
    assert len(heard(rig)) == len(before) + 2
    rig.restart()
    rig.emit("b")
    wanted = [r.id for r in rig.table("events") if r.uri != "c" and r.dag_id is None]
    assert heard(rig)[len(before) :] == sorted(set(wanted) - set(before))
    assert len(heard(rig)) == len(before) + 7 and not rig.table("trigger_positions")


def test_events_that_waited_to_be_heard_are_neither_lost_nor_doubled(rig, monkeypatch):
    monkeypatch.setattr(budget, "EVENTS", 1)
    rig.define(WATCHING)
    rig.step()
    post(rig, *[requests.EmitEvent("a", "{}", None)] * 6)
    rig.engine.run_pass(rig.conn)
    post(rig, requests.EmitEvent("b", "{}", None))
    rig.engine.run_pass(rig.conn)
    assert rig.table("unheard_events") and live_events(rig)[-1] in heard(rig)
    put_aside(rig, "dag")
    post(rig, *[requests.EmitEvent("a", "{}", None)] * 12)
    rig.engine.run_pass(rig.conn)
    rig.ask(requests.RetrySetAside("d"))
    assert sorted(heard(rig)) == live_events(rig)


def test_on_dag_hears_the_runs_that_ended_meanwhile(rig, monkeypatch):
    monkeypatch.setattr(budget, "RUNS_OF_ONE_DAG", 2)
    follower = 'with DAG("d", triggers=OnDag("p", overlap="parallel")): op()\n'
    rig.define(HEADER + follower + 'with DAG("p"): op()')
    for number, state in enumerate(["success", "success", "failed", "success", "success"]):
        if number == 1:
            rig.finish()
            put_aside(rig, "trigger")
        rig.trigger("p")
        rig.end("p", state=state)
    assert len(heard(rig, "run_id")) == 1
    rig.ask(requests.RetrySetAside("d"))
    succeeded = [row for row in rig.table("runs") if (row.dag_id, row.state) == ("p", "success")]
    assert heard(rig, "run_id") == [row.run_id for row in sorted(succeeded, key=lambda r: r.id)]


def test_a_dag_whose_settings_could_not_be_read_gets_its_dataset_events(rig):
    rig.define('with DAG("d", schedule=[a, b]): op()')
    rig.emit("a")
    [stored] = rig.table("dags")
    sql(rig, "UPDATE dags SET head = '{'")
    rig.restart()
    rig.emit("b")
    rig.ask(requests.RetrySetAside("d"))  # too soon
    assert aside(rig) == {("d", "definition", "")}
    sql(rig, f"UPDATE dags SET head = '{stored.head}'")
    rig.ask(requests.RetrySetAside("d"))
    assert sorted(row.event_id for row in rig.table("consumed_events")) == live_events(rig)
    assert rig.states() == ["running"] and not rig.table("trigger_positions")


def test_a_tick_that_waits_for_data_finds_what_came_meanwhile(rig):
    clock = 'Cron("0 5 * * *", wait_for=a, wait_timeout="2h")'
    rig.define(HEADER + f'with DAG("d", triggers={clock}): op()')
    rig.step()
    put_aside(rig, "trigger")
    rig.emit("a")
    rig.ask(requests.RetrySetAside("d"))
    rig.step("2026-01-01 05:00")
    assert rig.states() == ["running"]


def test_a_reset_discards_what_was_missed(rig):
    rig.define(WATCHING)
    rig.step()
    put_aside(rig, "trigger")
    rig.emit("a")
    rig.ask(requests.RetrySetAside("d", reset=True))
    rig.emit("a")
    assert heard(rig) == live_events(rig)[1:]
