"""Who executes a backfill: the command itself, or a scheduler."""

from signal import SIGINT
from textwrap import dedent

import psutil

from scheduler.store.db import stored_settings
from scheduler.store.db.stored_settings import StoredSetting
from tests.support.folders import dag_file

BACKFILL = "backfill", "held", "--from", "2025-12-01", "--to", "2025-12-02"
ONE_AT_A_TIME = *BACKFILL, "--max-active-runs", "1", "--json"


def runs_under(process, pid):
    return process.popen.pid in [parent.pid for parent in psutil.Process(pid).parents()]


def test_it_leads_for_its_own_runs_only_and_resumes_after_ctrl_c(dagbeat, held):
    dagbeat.write({"due.py": dag_file("due", "schedule='@daily', start_date='2026-01-01'")})
    dagbeat.call("ingest")
    first = dagbeat.start(*ONE_AT_A_TIME)
    held.pid()
    first.signal(SIGINT).says("Signal again")
    held.release()
    assert "Backfill 1 is stored" in first.wait(1).err
    assert dagbeat.states("held") == ["running"]

    again = dagbeat.run(*ONE_AT_A_TIME)
    assert "Resuming backfill 1" in again.err and "2/2" in again.err
    assert (again.json["state"], again.json["succeeded"]) == ("success", 2)
    assert held.tasks("2025-12-01") == {"hold": ("success", 1), "after": ("success", 1)}
    assert dagbeat.states("due") == []

    preview = dagbeat.call(*BACKFILL, "--dry-run", "--json")
    assert preview.json == [] and "2 left alone" in preview.err
    redone = dagbeat.json(*BACKFILL, "--dry-run", "--reprocess", "all", "--reverse")
    assert [run["logical_date"][:10] for run in redone] == ["2025-12-02", "2025-12-01"]


def test_it_hands_over_to_a_scheduler_and_then_only_watches(dagbeat, held):
    dagbeat.call("ingest")
    backfill = dagbeat.start(*ONE_AT_A_TIME)
    assert runs_under(backfill, held.pid())
    serve = dagbeat.start("serve", "--no-watch").says("Adopted 1 running task")
    backfill.says("A scheduler has started")
    held.release()
    assert backfill.wait().json["succeeded"] == 2
    serve.says("held scheduled__2025-12-02T00:00:00+00:00: success")
    assert held.tasks("2025-12-01")["hold"] == ("success", 1)

    assert dagbeat.json("backfill", "held", "--from", "2025-11-01", "--to", "2025-11-01")["total"]
    serve.says("held scheduled__2025-11-01T00:00:00+00:00: success")


def test_after_a_scheduler_on_another_host_it_needs_local(dagbeat, database, held):
    dagbeat.call("ingest")
    with database.write() as conn:
        stored_settings.write(conn, StoredSetting.SERVING_HOST, "production")
    for command in (BACKFILL, ("dags", "trigger", "held", "--wait")):
        refusal = dagbeat.call(*command, status=1).err
        assert "production" in refusal and "--local" in refusal
    assert dagbeat.json("backfills", "list") == dagbeat.states("held") == []

    assert "No scheduler is running" in dagbeat.call(*BACKFILL, "--no-wait").err
    assert dagbeat.json("backfills", "cancel", 1)["state"] == "cancelled"

    held.release()
    dagbeat.run(*BACKFILL, "--local")
    assert dagbeat.states("held") == ["success"] * 2
    assert "cancelled" in dagbeat.call("backfills", "list", "held").out


def test_the_plan_says_what_runs_again(dagbeat):
    source = """
        from dag_parser.dynamic.dag_context import *

        with DAG("d", schedule="@daily", start_date="2027-01-01"):
            send = BashOperator(task_id="send", bash_command="echo sent >> sent.txt")
            send >> BashOperator(task_id="archive", bash_command="test -e mended")
    """
    dagbeat.write({"d.py": dedent(source)})
    dagbeat.call("ingest")
    days = "backfill", "d", "--from", "2025-12-01", "--to"
    dagbeat.run(*days, "2025-12-01", status=1)
    days += "2025-12-03", "--reprocess"
    plan = dagbeat.call(*days, "failed", "--dry-run", "--json")
    assert [run["repeats"] for run in plan.json] == [["send"], [], []]
    assert "includes 2 ticks that never ran" in plan.err
    assert "In 1 run, tasks that had succeeded will run again: send. --resume goes" in plan.err
    assert "will run again: send" in dagbeat.call(*days, "failed-only", "--no-wait").err
    assert dagbeat.json("backfills", "cancel", 2, "--no-teardown")["state"] == "cancelled"

    (dagbeat.folder / "mended").touch()
    done = dagbeat.run(*days, "failed-only", "--resume")
    assert "success. 1 succeeded, 2 left alone." in done.out and "run again" not in done.err
    assert (dagbeat.folder / "sent.txt").read_text() == "sent\n"
