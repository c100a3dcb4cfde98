"""Tasks outlive their scheduler: hand-overs, kills and stalls, with real processes."""

import os
import shutil
import time
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

import psutil
import pytest
from sqlalchemy import text

from tests.support.commands import Dagbeat, is_alive
from tests.support.folders import dag_file

on_postgres = pytest.mark.parametrize("engine_name", ["postgres"], indirect=True)
on_sqlite = pytest.mark.parametrize("engine_name", ["sqlite"], indirect=True)


def kill(serve):
    serve.signal(SIGKILL).wait(-SIGKILL)


def supervisor_of(serve):
    children = psutil.Process(serve.popen.pid).children()
    return next(child for child in children if "detached" in " ".join(child.cmdline()))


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
def test_the_old_scheduler_drains_as_before_if_its_successor_dies(site):
    old, _ = site.begin()
    old.signal(SIGTERM)
    kill(site.serve().says("Adopted"))
    site.answers("again")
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
