"""Tasks outlive their scheduler: hand-overs, kills and stalls, with real processes."""

import os
import shutil
import socket
import sys
import time
from signal import SIGCONT, SIGINT, SIGKILL, SIGSTOP, SIGTERM

import psutil
import pytest
from sqlalchemy import text

from tests.support.commands import PATIENCE, Dagbeat, is_alive
from tests.support.folders import dag_file
from tests.support.postgres import free_port

on_postgres = pytest.mark.parametrize("engine_name", ["postgres"], indirect=True)
on_sqlite = pytest.mark.parametrize("engine_name", ["sqlite"], indirect=True)

OTHER = """\
import pathlib, time
from dag_parser.dynamic.dag_context import DAG, PythonOperator

def hang_once(try_number):
    pathlib.Path({here!r}, "other began").touch()
    time.sleep(600 if try_number == 1 else 0)

with DAG("other"):
    PythonOperator(task_id="t", python_callable=hang_once)
"""
IMPATIENT = """\
from scheduler.cli import run
from scheduler.executors import local
local.STUCK_SECONDS = 3
run()
"""
AWAY_FROM_PASSES = """\
import os
from sqlalchemy.exc import OperationalError
from scheduler.cli import run
from scheduler.store.leadership.election import FileLock

def fence(self, conn, real=FileLock.fence):
    if not os.path.exists("back"):
        raise OperationalError("", None, OSError("disk I/O error"))
    return real(self, conn)

FileLock.fence = fence
run()
"""


def kill(serve):
    serve.signal(SIGKILL).wait(-SIGKILL)


def supervisor_of(serve):
    children = psutil.Process(serve.popen.pid).children()
    return next(
        child for child in children if "scheduler.executors.local.server" in child.cmdline()
    )


@pytest.mark.parametrize(
    ("engine_name", "host"), [("sqlite", None), ("postgres", None), ("postgres", "far")]
)
def test_a_draining_scheduler_yields_the_lead_and_stays_for_its_task(site, host):
    old, _ = site.begin()
    new = site.serve("--slots", "2", host=host).says("Standing by")
    old.signal(SIGTERM)
    new.says("Scheduling from")
    assert site.dagbeat.json("dags", "trigger", "short", "--wait")["state"] == "success"
    site.answers("hello")
    assert old.popen.poll() is None
    site.succeeds()
    old.wait()


@on_sqlite
def test_an_adopted_task_counts_against_the_slots(site):
    old, _ = site.begin()
    old.signal(SIGTERM).says("Waiting for 1 running task")
    site.serve("--slots", "1").says("Adopted 1 running task")
    site.dagbeat.call("dags", "trigger", "short")
    site.answers("later")
    assert site.tasks("short") == {"t": ("queued", 0)}
    site.succeeds()
    site.dagbeat.until(lambda: site.dagbeat.states("short") == ["success"])


@on_sqlite
def test_the_old_scheduler_only_drains_if_its_successor_dies(site):
    old, _ = site.begin("--watch")
    old.signal(SIGTERM)
    new = site.serve().says("Adopted")
    site.dagbeat.write({"stale.py": dag_file("stale")})
    kill(new)
    site.answers("again")
    assert not any("ingest" in each.cmdline() for each in psutil.Process(old.popen.pid).children())
    assert "stale" not in site.dagbeat.call("dags", "list").out
    site.tell("finish")
    old.wait()
    assert site.tasks() == {"hold": ("success", 1), "after": ("queued", 0)}


@on_sqlite
def test_a_second_signal_ends_the_tasks_that_were_handed_over(site):
    old, pid = site.begin()
    old.signal(SIGTERM)
    site.serve().says("Adopted")
    old.signal(SIGTERM).wait(1)
    assert not is_alive(pid)
    site.succeeds(try_number=2)


def test_the_next_scheduler_adopts_a_killed_ones_task_and_answers_its_request(site):
    old, _ = site.begin()
    kill(old)
    site.tell("ask")
    site.wait_for("asking")
    site.serve().says("Adopted 1 running task")
    site.wait_for("answer none")
    site.succeeds()
    assert site.dagbeat.json("history", "--problems") == []


@on_sqlite
def test_a_container_that_mounts_the_database_at_another_path_adopts_too(site, database):
    old, _ = site.begin()
    with database.write() as conn:
        conn.execute(text("UPDATE supervisors SET socket = '/mounted/elsewhere' || socket"))
    old.signal(SIGTERM)
    site.serve(host="other container").says("Adopted 1 running task")
    site.succeeds()
    old.wait()


@on_sqlite
def test_a_result_from_between_two_schedulers_is_recorded(site):
    old, pid = site.begin()
    supervisor = supervisor_of(old)
    kill(old)
    site.tell("finish")
    site.dagbeat.until(lambda: not is_alive(pid))
    site.dagbeat.run("serve", "--until-idle")
    site.succeeds()
    site.dagbeat.until(lambda: not is_alive(supervisor.pid))


@on_sqlite
@pytest.mark.parametrize("grace", ["0", "300ms"])
def test_after_the_grace_the_task_is_killed_and_runs_again(site, grace):
    old, pid = site.begin("--task-grace", grace)
    kill(old)
    site.dagbeat.until(lambda: not is_alive(pid))
    site.serve()
    site.pid(try_number=2)
    site.succeeds(try_number=2)


@on_sqlite
def test_the_grace_stops_as_the_next_scheduler_starts_and_not_after_its_ingest(site):
    old, _ = site.begin("--task-grace", "2s")
    os.mkfifo(pipe := site.folder / "pipe")
    site.dagbeat.write({"slow.py": dag_file("slow", before=f"open({str(pipe)!r}).read()")})
    new = site.start("serve")
    with pipe.open("w"):  # which the ingest is reading
        kill(old)
        past_grace = time.monotonic() + 2.5
        site.dagbeat.until(lambda: time.monotonic() > past_grace)
    new.says("Adopted 1 running task")
    site.succeeds()


@on_sqlite
def test_a_supervisor_that_is_killed_is_replaced(site):
    serve, pid = site.begin()
    supervisor_of(serve).kill()
    site.pid(try_number=2)
    assert not is_alive(pid)
    site.succeeds(try_number=2)


def test_a_command_leaves_a_task_running_and_can_cancel_it(site):
    old, pid = site.begin()
    kill(old)
    site.dagbeat.call("datasets", "emit", "s3://anything")
    assert site.dagbeat.run("dags", "trigger", "short", "--wait")
    assert is_alive(pid) and site.tasks()["hold"] == ("running", 1)
    site.dagbeat.call("runs", "cancel", "long", "latest")
    site.dagbeat.until(lambda: not is_alive(pid))


@on_sqlite
def test_ctrl_c_in_a_command_neither_waits_for_nor_ends_a_task_that_it_adopted(site):
    old, pid = site.begin()
    kill(old)
    command = site.start("dags", "trigger", "short", "--wait", "--slots", "1").says("Adopted")
    assert "Stopped waiting" in command.signal(SIGINT).wait(1).err
    assert is_alive(pid)
    site.serve().says("Adopted")
    site.succeeds()


@on_sqlite
def test_a_command_that_has_yielded_the_lead_says_what_it_stays_for(site):
    site.dagbeat.call("ingest", "dags")
    command = site.start("dags", "trigger", "long", "--wait")
    site.pid()
    site.serve().says("Adopted")
    command.signal(SIGINT).says("Signal again to abort")
    kill(command)
    site.answers("alone")
    site.succeeds()


@on_postgres
def test_a_command_gives_up_only_its_own_tasks_on_a_host_that_has_gone(site):
    old, _ = site.begin("--task-grace", "0")
    site.dagbeat.write({"other.py": OTHER.format(here=str(site.folder))})
    site.dagbeat.call("ingest", "dags")
    command = site.start("dags", "trigger", "other", "--wait", "--local", host="far")
    site.wait_for("other began")
    kill(old)
    command.wait()
    assert site.tasks("other") == {"t": ("success", 2)}
    assert site.tasks()["hold"] == ("running", 1)


@on_sqlite
def test_a_second_signal_ends_a_scheduler_whose_supervisor_is_frozen(site):
    serve, pid = site.begin()
    supervisor_of(serve).suspend()
    serve.signal(SIGTERM).says("Signal again").signal(SIGTERM).wait(1)
    site.dagbeat.until(lambda: not is_alive(pid))


@on_sqlite
def test_new_tasks_pass_a_frozen_supervisor_whose_own_task_goes_on(site):
    site.dagbeat.program = [sys.executable, "-P", "-c", IMPATIENT]
    serve, _ = site.begin()
    (frozen := supervisor_of(serve)).suspend()
    site.dagbeat.call("dags", "trigger", "short")
    serve.says(f"kill -9 {frozen.pid}")
    site.dagbeat.until(lambda: site.dagbeat.states("short") == ["success"])
    frozen.resume()
    site.succeeds()


@on_sqlite
def test_one_signal_ends_no_task_when_the_first_pass_of_a_term_meets_an_outage(site):
    old, pid = site.begin()
    kill(old)
    site.dagbeat.program = [sys.executable, "-P", "-c", AWAY_FROM_PASSES]
    new = site.serve().says("Running tasks go on")
    new.signal(SIGTERM).says("Waiting for 1 running task")
    site.tell("back")
    new.says("The database is back")
    assert is_alive(pid)
    site.tell("finish")
    new.wait()
    assert site.tasks()["hold"] == ("success", 1)


@on_sqlite
def test_a_call_that_waits_on_the_port_is_answered_by_the_next_scheduler(site):
    port = free_port()
    old = site.serve("--web", "--port", str(port)).says("Sign in at")
    site.serve("--web", "--port", str(port)).says("Standing by")
    children = psutil.Process(old.popen.pid).children()
    next(child for child in children if "scheduler.web" in child.cmdline()).suspend()
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as call:
        call.sendall(b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
        old.signal(SIGTERM)
        assert call.recv(12) == b"HTTP/1.1 200"


@on_postgres
@pytest.mark.parametrize("host", [None, "far"])
def test_a_command_that_takes_the_lead_from_a_stalled_scheduler_interrupts_nothing(site, host):
    serve, _ = site.begin("--task-grace", "0")
    serve.popen.send_signal(SIGSTOP)
    site.start("datasets", "emit", "s3://anything", host=host).wait()
    serve.popen.send_signal(SIGCONT)
    site.answers("awake")
    site.succeeds()


@on_postgres
def test_a_leader_on_another_host_waits_out_the_grace(site):
    old, pid = site.begin("--task-grace", "4s")
    far = site.serve(host="far").says("Standing by")
    kill(old)
    far.says("Waiting up to 4 s for 1 task")
    site.pid(try_number=2)  # which could not have taken the task's lock beside the first
    assert not is_alive(pid)
    site.succeeds(try_number=2)


@on_postgres
def test_a_standby_on_the_tasks_host_passes_it_on_to_a_leader_elsewhere(site):
    old, pid = site.begin()
    far = site.serve(host="far").says("Standing by")
    kill(old)
    far.says("Scheduling from")
    site.serve().says("Standing by")
    site.answers("from afar")
    site.dagbeat.call("runs", "clear", "long", "latest")
    site.pid(try_number=2)
    assert not is_alive(pid)
    site.succeeds(try_number=2)


@on_postgres
def test_a_scheduler_that_starts_within_the_grace_renews_it_for_a_leader_elsewhere(site, database):
    def deadline():
        with database.read() as conn:
            return conn.scalar(text("SELECT max(expires_at) FROM supervisors WHERE host != 'far'"))

    old, _ = site.begin()
    kill(old)
    site.serve(host="far").says("Waiting up to")
    first = site.dagbeat.until(deadline)
    os.mkfifo(pipe := site.folder / "pipe")
    site.dagbeat.write({"slow.py": dag_file("slow", before=f"open({str(pipe)!r}).read()")})
    site.start("serve")
    with pipe.open("w"):  # which the ingest is reading
        assert deadline() > first


@on_sqlite
def test_a_copy_of_the_database_leaves_the_originals_tasks_alone(site, database, tmp_path):
    _, pid = site.begin()
    (tmp_path / "copy").mkdir()
    shutil.copytree(site.folder / "dags", tmp_path / "copy" / "dags")
    with database.read() as conn:
        conn.execute(text("VACUUM INTO :path"), {"path": str(tmp_path / "copy.db")})
    with Dagbeat(tmp_path / "copy", f"sqlite:///{tmp_path / 'copy.db'}") as copy:
        copy.call("runs", "cancel", "long", "latest")
    assert is_alive(pid)
    site.answers("still here")
    site.succeeds()


def test_the_schema_is_not_upgraded_under_a_scheduler(site, database):
    site.serve().says("Scheduling from")
    with database.write() as conn:
        conn.execute(text("UPDATE dagbeat_version SET version_num = '0003'"))
    assert "let the leader drain" in site.dagbeat.call("db", "upgrade", status=1).err
