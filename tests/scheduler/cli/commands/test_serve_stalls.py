"""A leader whose pass does not end."""

import os
import signal
import sqlite3
import sys
import time
from contextlib import closing, contextmanager

import httpx
import psutil
import psycopg
import pytest

from scheduler.rules.reasons import Code
from scheduler.store.db.database import Database, parse_url
from scheduler.store.ingest import former_ids
from tests.support.commands import Dagbeat
from tests.support.postgres import Cluster, free_port

BEAT = """\
from dag_parser.dynamic.dag_context import *
with DAG("beat", schedule="@every 1s"): EmptyOperator(task_id="t")
"""
# A scheduler whose passes do what the file `fault` says, for as long as it exists.
FAULTY = """\
import ctypes, logging, os
from scheduler.cli import main
from scheduler.loop.schedules import dag_schedule

def fire(*args, usual=dag_schedule.fire):
    if os.path.exists("fault") and open("fault").read() == "native":
        ctypes.PyDLL(None).read(os.open("gate", os.O_RDWR), ctypes.create_string_buffer(1), 1)
    if os.path.exists("fault") and open("fault").read() == "log":
        os.dup2(os.pipe()[1], 2)
        logging.getLogger("dagbeat").error("x" * 2**21)
    while os.path.exists("fault"):
        os.sched_yield()
    return usual(*args)

dag_schedule.fire = fire
main()
"""


class Served:
    def __init__(self, dagbeat):
        self.dagbeat, self._port = dagbeat, free_port()
        dagbeat.write({"beat.py": BEAT})
        usual, dagbeat.program = dagbeat.program, [sys.executable, "-P", "-c", FAULTY]
        flags = "--no-watch", "--web", "--stall-timeout", "1s", "--port", str(self._port)
        self.leader = dagbeat.serve(*flags).says("Sign in at")
        dagbeat.program = usual
        self.turns(200)

    def health(self):
        return httpx.get(f"http://127.0.0.1:{self._port}/healthz", trust_env=False, timeout=60)

    def turns(self, status):
        self.dagbeat.until(lambda: self.health().status_code == status)

    def reason(self):
        return self.dagbeat.json("why", "beat")["reasons"][0]

    def misses_no_tick(self):
        count = len(self.dagbeat.states("beat"))
        self.dagbeat.until(lambda: len(self.dagbeat.states("beat")) > count)
        runs = self.dagbeat.json("runs", "list", "beat", "--limit", "1000")
        assert [run["data_interval_start"] for run in runs[1:]] == [
            run["data_interval_end"] for run in runs[:-1]
        ]


@contextmanager
def served(tmp_path, url):
    with Dagbeat(tmp_path, url) as dagbeat:
        yield Served(dagbeat)


@contextmanager
def locked(url):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"), timeout=60)) as conn:
            conn.execute("BEGIN IMMEDIATE")
            yield "at the statement 'BEGIN IMMEDIATE'"
    else:
        with psycopg.connect(url) as conn:
            conn.execute("LOCK runs IN EXCLUSIVE MODE")
            yield f"behind a lock of Postgres process {conn.info.backend_pid}"


def test_a_lone_leader_behind_a_lock_says_so_and_then_goes_on(tmp_path, database_url):
    with served(tmp_path, database_url) as site:
        with locked(database_url) as cause:
            site.leader.says(cause)
            site.turns(503)
            assert site.reason()["code"] == Code.STALLED
            assert cause in site.reason()["message"]
        site.leader.says("no longer stalled")
        site.turns(200)
        site.misses_no_tick()
        assert "taken the lead" not in site.leader.output.err
        site.leader.signal(signal.SIGTERM).wait()
    assert not list(tmp_path.rglob("*status-*"))


@pytest.mark.parametrize("engine_name", ["postgres"], indirect=True)
def test_a_long_rename_is_no_stall_unless_it_hangs(tmp_path, database_url):
    with served(tmp_path, database_url) as site, closing(Database(parse_url(database_url))) as db:
        with db.write() as conn:
            former_ids.hold_passes(conn)
            said = len(site.leader.output.err)
            while "is renaming a DAG" not in (log := site.leader.output.err[said:]):
                assert "has stalled" not in log
                conn.exec_driver_sql("SELECT pg_sleep(0.1)")
            assert site.health().status_code == 200
            site.leader.says("behind a lock of Postgres process")
        site.misses_no_tick()


@pytest.mark.parametrize("engine_name", ["postgres"], indirect=True)
def test_a_standby_replaces_a_leader_in_a_loop(tmp_path, database_url):
    with served(tmp_path, database_url) as site:
        standby = site.dagbeat.start("serve", "--no-watch").says("Standing by")
        (tmp_path / "fault").write_text("loop")
        site.leader.says("has stalled for").says("(beat: its schedule trigger)").says("in fire")
        standby.says("Scheduling from")
        site.misses_no_tick()
        assert site.health().status_code == 503
        assert site.reason()["code"] != Code.STALLED
        site.leader.signal(signal.SIGTERM)
        time.sleep(0.2)  # or the two signals would arrive as one
        site.leader.signal(signal.SIGTERM).wait(1)


@pytest.mark.parametrize("engine_name", ["postgres"], indirect=True)
def test_a_standby_replaces_a_leader_whose_log_nobody_reads(tmp_path, database_url):
    with served(tmp_path, database_url) as site:
        standby = site.dagbeat.start("serve", "--no-watch").says("Standing by")
        (tmp_path / "draft").write_text("log")
        (tmp_path / "draft").rename(tmp_path / "fault")
        standby.says("Scheduling from")
        assert site.health().status_code == 503


def test_native_code_that_holds_the_interpreter_is_a_stall(tmp_path):
    os.mkfifo(tmp_path / "gate")
    with served(tmp_path, None) as site:
        (tmp_path / "fault").write_text("native")
        site.leader.says("in fire")
        site.turns(503)
        command = site.dagbeat.start("dags", "trigger", "beat").says("has stalled")
        (tmp_path / "fault").unlink()
        (tmp_path / "gate").write_text("!")
        command.wait()
        site.turns(200)


def test_a_database_that_does_not_answer_is_no_stall(tmp_path):
    with Cluster() as cluster, served(tmp_path, cluster.url()) as site:
        server = psutil.Process(int((cluster.data / "postmaster.pid").read_text().split()[0]))
        said = len(site.leader.output.err)
        server.suspend()
        frozen = server.children()
        try:
            for process in frozen:
                process.suspend()
            time.sleep(5)  # a tick, the timeout and the wait for an answer
            assert "has stalled" not in site.leader.output.err[said:]
        finally:
            for process in (*frozen, server):
                process.resume()
        site.misses_no_tick()
