"""Passes on Postgres that check the lead in their last statement."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

import pytest
from psycopg import pq
from sqlalchemy import event, select, update
from sqlalchemy.exc import OperationalError

from dag_parser.spec.attempt import Result
from dag_parser.spec.task_requests import PullXComs
from scheduler.executors.supervisor.protocol import Requested
from scheduler.rules import requests
from scheduler.store.db import schema
from scheduler.store.leadership import election, inbox
from scheduler.store.leadership.election import LeadershipLost
from scheduler.store.leadership.late_fence import late_fence

pytestmark = pytest.mark.parametrize("engine_name", ["postgres"])

CHAIN = """
with DAG("d"):
    a, b = (PythonOperator(task_id=name, python_callable=print) for name in "ab")
    a >> b
"""


@pytest.fixture
def late(rig):
    """The run's first task is running."""
    rig.define(CHAIN)
    rig.trigger()
    return late_fence(rig.lead, rig.conn)


@pytest.fixture(autouse=True)
def no_reply_is_slow(monkeypatch):
    monkeypatch.setattr(election, "_PROMPT_REPLY_SECONDS", math.inf)


def succeed(rig, **result):
    (token,) = rig.live()
    rig.executor.end(token, Result("success", **result))
    rig.engine.poll()


def states(rig):
    with rig.database.read() as conn:
        return dict(conn.execute(select(*schema.tasks.c["task_id", "state"])).all())


@contextmanager
def round_trips(rig, tmp_path):
    """Yields a list that gets the server's replies, as libpq has traced them."""
    libpq, replies = rig.conn.connection.driver_connection.pgconn, []
    with (tmp_path / "trace").open("w") as trace:
        libpq.trace(trace.fileno())
        libpq.set_trace_flags(pq.Trace.SUPPRESS_TIMESTAMPS)
        yield replies
        libpq.untrace()
    replies += [line for line in (tmp_path / "trace").open() if "ReadyForQuery" in line]


def test_a_hop_takes_one_round_trip_and_an_xcom_two_more(rig, late, tmp_path):
    answers = []
    rig.executor.answer = lambda ticket, value: answers.append(value)
    succeed(rig, xcoms={"return_value": "7"})
    with round_trips(rig, tmp_path) as hop:
        rig.engine.run_pass(rig.conn, late)
    assert states(rig) == {"a": "success", "b": "running"}

    (token,) = rig.live()
    pull = PullXComs("return_value", ("a",), None)
    rig.executor.reports.append(Requested(1, token, rig.executor.codes[token], pull))
    rig.engine.poll()
    with round_trips(rig, tmp_path) as asked:
        rig.engine.run_pass(rig.conn, late)
    assert [[each.value for each in answer] for answer in answers] == [["7"]]
    assert (len(hop), len(asked)) == (1, 2)


@pytest.mark.parametrize("xcoms", [{}, {"large": f'"{"x" * 5_000_000}"'}], ids=["alone", "several"])
def test_a_deposed_leader_writes_nothing_and_starts_nothing(rig, late, xcoms):
    before = states(rig)
    succeed(rig, xcoms=xcoms)
    with rig.database.write() as conn:
        conn.execute(update(schema.leader).values(epoch=schema.leader.c.epoch + 1))
    with pytest.raises(LeadershipLost):
        rig.engine.run_pass(rig.conn, late)
    assert states(rig) == before
    assert not rig.live()


@pytest.mark.parametrize("is_deposed", [False, True])
def test_after_a_slow_reply_to_its_commit_only_a_leader_starts_attempts(
    rig, late, monkeypatch, is_deposed
):
    def meanwhile(_):
        with rig.database.write() as conn:
            conn.execute(update(schema.leader).values(epoch=rig.lead.epoch + is_deposed))

    succeed(rig)
    monkeypatch.setattr(election, "_PROMPT_REPLY_SECONDS", 0)
    event.listen(rig.conn, "commit", meanwhile, once=True)  # the statement has committed by then
    with pytest.raises(LeadershipLost) if is_deposed else nullcontext():
        rig.engine.run_pass(rig.conn, late)
    assert states(rig) == {"a": "success", "b": "running"}
    assert len(rig.live()) == (not is_deposed)


def test_a_pass_of_several_statements_is_still_one_transaction(rig, late):
    before = states(rig)
    succeed(rig, xcoms={"large": f'"{"x" * 5_000_000}"'})
    rig.conn.exec_driver_sql("SET lock_timeout = 1")
    rig.conn.commit()
    with rig.database.write() as conn:
        conn.exec_driver_sql("LOCK TABLE tasks IN SHARE MODE")
        with pytest.raises(OperationalError):
            rig.engine.run_pass(rig.conn, late)
        assert conn.scalars(select(schema.xcoms.c.key)).all() == []
    assert states(rig) == before


def test_a_request_that_woke_nobody_is_answered_by_the_next_pass(rig, late):
    with rig.database.write() as conn:
        number = rig.installation.post(conn, requests.SetPaused("d", True), awaited=True)
    rig.engine.run_pass(rig.conn, late)
    assert rig.engine.seconds_to_next_pass() == 0
    rig.engine.run_pass(rig.conn, late)
    with rig.database.read() as conn:
        assert inbox.answer_to(conn, number) is not None


def test_on_a_new_session_a_pass_checks_the_lead_first(rig, late):
    succeed(rig)
    rig.conn.invalidate()
    rig.engine.run_pass(rig.conn, late)
    assert states(rig) == {"a": "success", "b": "running"}


def test_a_write_that_waits_on_a_lost_connection_never_commits(rig, late):
    before = states(rig)
    succeed(rig)
    waiting = "SELECT count(*) FROM pg_locks WHERE relation = 'tasks'::regclass AND NOT granted"
    with ThreadPoolExecutor() as threads, rig.database.write() as conn:
        conn.exec_driver_sql("LOCK TABLE tasks IN SHARE MODE")
        stuck = threads.submit(rig.engine.run_pass, rig.conn, late)
        while not (conn.exec_driver_sql(waiting).scalar() or stuck.done()):
            pass
        with rig.database.engine.connect() as new:
            late_fence(rig.lead, new)
        conn.rollback()
        assert isinstance(stuck.exception(), OperationalError)
    assert states(rig) == before
