import signal
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from scheduler.store.db import schema
from tests.faults.blocking import backends, disconnect, writes_blocked
from tests.faults.conftest import TWO_TASKS

pytestmark = pytest.mark.parametrize("engine_name", ["postgres"])

AWAY = "Running tasks go on"


def assert_each_ran_once(stage, tasks=1):
    assert stage.finish() == "success"
    assert stage.column(schema.attempts, "state") == ["success"] * tasks
    assert len(stage.stamps("start")) == tasks


def test_a_result_that_arrives_while_the_database_is_away_is_kept(stage, stoppable):
    stage.define("BashOperator(task_id='a', bash_command=AS_SCRIPT)")
    serve = stage.scheduler()
    stage.await_task(serve)
    stoppable.stop("immediate")
    serve.says(AWAY)
    stage.allow()
    stage.until(lambda: stage.stamps("end"))
    stoppable.start()
    assert_each_ran_once(stage)
    assert "output for the log" in stage.column(schema.xcoms, "value")[0]


def test_a_result_is_kept_when_the_pass_that_records_it_is_cut_off(stage):
    serve = stage.scheduler()
    stage.await_task(serve)
    with writes_blocked(stage, "attempts") as blocked:
        stage.allow()
        disconnect(stage, blocked())
        serve.says(AWAY)
    assert_each_ran_once(stage)


def test_one_signal_waits_for_a_kept_result_to_be_recorded(stage):
    serve = stage.scheduler()
    stage.await_task(serve)
    with writes_blocked(stage, "attempts") as blocked:
        stage.allow()
        backend = blocked()
        serve.signal(signal.SIGTERM)
        disconnect(stage, backend)
    serve.wait()
    assert_each_ran_once(stage)


@contextmanager
def commits_unanswered(stage):
    """Each commit takes effect, and then waits for a replica that does not exist."""

    def administer(statement):
        with stage.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as conn:
            conn.exec_driver_sql(f"ALTER SYSTEM {statement}")
            conn.exec_driver_sql("SELECT pg_reload_conf()")

    administer("SET synchronous_standby_names = 'absent'")
    try:
        yield
    finally:
        administer("RESET synchronous_standby_names")


def test_a_commit_whose_reply_is_lost_neither_loses_nor_doubles_a_task(stage):
    stage.define(TWO_TASKS)
    serve = stage.scheduler()
    stage.await_task(serve)
    waiting = "wait_event = 'SyncRep' AND query "
    committing = waiting + "~ '^(COMMIT|WITH guard)'"
    with commits_unanswered(stage):
        stage.until(lambda: backends(stage, waiting + "LIKE 'UPDATE leader%'"))
        stage.allow()
        # Every pass is cut off, through the one that begins the second attempt.
        while len(stage.rows(schema.attempts)) < 2:
            disconnect(stage, stage.until(lambda: backends(stage, committing))[0])
    assert_each_ran_once(stage, tasks=2)


def test_a_database_that_comes_back_read_only_is_still_away(stage, cluster):
    def refusals():
        return (cluster.folder / "log").read_text().count("FOR KEY SHARE in a read-only")

    serve = stage.scheduler()
    stage.await_task(serve)
    with stage.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as conn:
        alter = f"ALTER DATABASE {stage.engine.url.database}"
        conn.exec_driver_sql(f"{alter} SET default_transaction_read_only = on")
        before = refusals()
        for backend in backends(stage, "true"):
            disconnect(stage, backend)
        stage.allow()
        stage.until(lambda: refusals() > before + 1 or serve.popen.poll())
        conn.exec_driver_sql(f"{alter} RESET default_transaction_read_only")
    assert serve.popen.poll() is None, serve.output.err
    assert_each_ran_once(stage)


def test_the_incumbent_keeps_the_lead_though_its_lease_ran_out_in_the_outage(stage, stoppable):
    leader = stage.scheduler()
    stage.await_task(leader)
    standby = stage.scheduler().says("Standing by")
    before = stage.seat()
    stoppable.stop()
    standby.says("Trying again")
    stage.until(lambda: datetime.now(UTC) > before["expires_at"] + timedelta(seconds=1))
    # The standby is back first, and finds the lease over.
    leader.signal(signal.SIGSTOP)
    stoppable.start()
    stage.until(lambda: backends(stage, "query_start > backend_start + interval '0.5 s'"))
    leader.signal(signal.SIGCONT)
    assert_each_ran_once(stage)
    assert stage.seat()["epoch"] == before["epoch"]
