import signal

import pytest

from scheduler.store.db import schema
from tests.faults.blocking import backends, disconnect, writes_blocked
from tests.faults.conftest import TWO_TASKS

on_postgres = pytest.mark.parametrize("engine_name", ["postgres"])


def leader_and_standby(stage):
    leader = stage.scheduler()
    stage.await_task(leader)
    return leader, stage.scheduler().says(f"Standing by: process {leader.popen.pid}")


def test_a_standby_runs_nothing_until_the_leader_dies(stage):
    leader, standby = leader_and_standby(stage)
    assert stage.seat()["pid"] == leader.popen.pid
    assert stage.turns() == 1

    leader.signal(signal.SIGKILL)
    standby.says("Adopted 1 running task")
    assert stage.finish() == "success"
    assert stage.column(schema.attempts, "state") == ["success"]
    assert stage.seat()["pid"] == standby.popen.pid


def everything(stage):
    tables = {table.name: stage.rows(table) for table in schema.metadata.sorted_tables}
    del tables["leader"][0]["expires_at"]
    return tables


@on_postgres
@pytest.mark.parametrize("moment", ["asleep", "inside a transaction", "awaiting its commit"])
def test_a_frozen_leader_is_replaced_and_writes_nothing_when_it_wakes(stage, moment):
    # With an event to store, the pass takes several statements, and so a transaction.
    outlets = ", outlets=['x'])" if moment == "inside a transaction" else ")"
    stage.define(TWO_TASKS.replace(")", outlets, 1))
    leader, standby = leader_and_standby(stage)
    # Either way it wakes holding a success, and would start the second task again if it could.
    if moment == "asleep":
        leader.signal(signal.SIGSTOP)
        stage.allow(1)
    else:
        with writes_blocked(stage, "attempts") as blocked:
            stage.allow(1)
            backend = blocked()
            leader.signal(signal.SIGSTOP)
        stage.until(lambda: backends(stage, f"pid = {backend} AND wait_event = 'ClientRead'"))
        is_open = bool(backends(stage, f"pid = {backend} AND xact_start IS NOT NULL"))
        assert is_open == (moment == "inside a transaction")
    stage.await_task(standby)
    before = everything(stage)

    leader.signal(signal.SIGCONT).says(f"Standing by: process {standby.popen.pid}")
    assert everything(stage) == before
    assert stage.finish() == "success"
    never_begun = ["interrupted"] if moment == "awaiting its commit" else []
    assert stage.column(schema.attempts, "state") == ["success", *never_begun, "success"]
    assert stage.turns() == 2
    leader.signal(signal.SIGTERM).wait()


@on_postgres
def test_an_outage_just_after_taking_the_lead_is_sat_out(stage):
    leader, standby = leader_and_standby(stage)
    with writes_blocked(stage, "facts") as blocked:
        leader.signal(signal.SIGKILL)
        disconnect(stage, blocked())
        standby.says("Trying again")
    assert stage.finish() == "success"
