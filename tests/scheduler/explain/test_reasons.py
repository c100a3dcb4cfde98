"""Every reason code, from states that the real engine has reached."""

import re
from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest

from dag_parser.sdk.schedules.demand import Wave
from dag_parser.spec.attempt import ApprovalPrompt, Result, Wait
from scheduler import explain as scheduler_explain
from scheduler.actions.ingest.pipeline import ingest
from scheduler.actions.why import explain
from scheduler.executors.celery.executor import RemoteExecutor
from scheduler.explain import Code, explainer
from scheduler.loop.engine import Engine
from scheduler.rules import requests
from scheduler.rules.requests import ChangeDemand
from scheduler.store import triggers
from scheduler.store.db import schema, stored_settings
from scheduler.store.executors import workers
from scheduler.store.tasks import pools
from tests.support.rig import at

DAILY = "schedule='0 6 * * *', start_date='2026-01-01'"


def define(rig, *lines, now=None):
    rig.define("\n".join(["from dag_parser.dynamic.triggers import *", *lines]), now)
    rig.step()


def says(rig, code, text="", dag="d", **question):
    reasons = explain(rig.installation, dag, **question)["reasons"]
    found = [f"{r['message']} {r['remedy']}" for r in reasons if r["code"] == code]
    assert any(text in each for each in found), reasons


def task(rig, name, code, text="", run="latest"):
    says(rig, code, text, run=run, task=name)


def test_every_code_is_tested_and_documented():
    here = Path(__file__)
    elsewhere = ("loop/schedules/test_rewind.py", "cli/commands/test_serve_stalls.py")
    files = (here, *(here.parents[1] / name for name in elsewhere))
    tests = "".join(file.read_text() for file in files)
    assert set(re.findall(r"Code\.([A-Z][A-Z_]+)", tests)) == set(Code.__members__)
    page = (here.parents[3] / "docs/reference/why.md").read_text()
    assert [code for code in Code if f"`{code}`" not in page] == []


def test_a_clock_and_what_holds_it(rig):
    define(rig, f"with DAG('d', {DAILY}, end_date='2026-01-03', max_active_runs=1): op()")
    says(rig, Code.NEXT_TICK, "2026-01-01 06:00:00 UTC")
    with rig.database.read() as conn:
        assert explainer(conn, at("2026-01-01"), served=False)("d")[0].code == Code.NO_SCHEDULER
    rig.jump("2026-01-01 06:00")
    says(rig, Code.STARTING)
    rig.step("2026-01-03 07:00")
    says(rig, Code.AT_LIMIT, "held by scheduled__2026-01-01")
    says(rig, Code.TICK_WAITING, "1 more behind")
    says(rig, Code.TICK_WAITING, at="2026-01-02")
    rig.pause()
    says(rig, Code.PAUSED, "dagbeat dags unpause d")
    rig.end(state="failed", error="boom")
    says(rig, Code.FAILED, "failed in t")
    rig.pause(False)
    rig.finish("2026-01-05")
    says(rig, Code.FAILED_INTERVALS, "d has 1 failed interval within 2025-12-31 06:00:00 UTC to")
    says(rig, Code.AFTER_END)
    says(rig, Code.NO_MORE_TICKS)
    rig.backfill("2025-12-01", "2025-12-05")
    says(rig, Code.BACKFILL, "backfills cancel 1")


def test_only_a_tick_that_would_run_is_said_to_wait(rig):
    paused = f"{DAILY}, is_paused_upon_creation=True"
    modes = {"d": "once", "off": "off", "all": "all"}
    lines = (f"with DAG({dag!r}, {paused}, catchup={mode!r}): op()" for dag, mode in modes.items())
    define(rig, *lines, now="2026-01-10 12:00")
    says(rig, Code.TICK_WAITING, "at 2026-01-10 06:00:00 UTC is due, and waits.")
    says(rig, Code.TICK_WAITING, at="2026-01-10")
    says(rig, Code.MISSED, "dagbeat backfill d --from 2026-01-05", at="2026-01-05")
    says(rig, Code.NEXT_TICK, "2026-01-11 06:00", "off")
    says(rig, Code.MISSED, "will be recorded as missed", "off", at="2026-01-10")
    says(rig, Code.TICK_WAITING, "9 more behind", "all")
    says(rig, Code.TICK_WAITING, dag="all", at="2026-01-05")
    rig.pause(False)
    says(rig, Code.RAN, at="2026-01-10")
    says(rig, Code.MISSED, "was missed", at="2026-01-05")
    rig.pause()
    rig.jump("2026-01-12 12:00")  # with no pass
    says(rig, Code.SKIPPED, "will be recorded as skipped", at="2026-01-11")


def test_a_cron_trigger_s_ticks_that_will_not_run_are_not_said_to_wait(rig):
    crons = {"d": "catchup='all', max_catchup_runs=2", "off": "enabled=False"}
    lines = (f"with DAG({d!r}, triggers=[Cron('0 6 * * *', {o})]): op()" for d, o in crons.items())
    define(rig, *lines, now="2026-01-01 12:00")
    rig.jump("2026-01-10 12:00")  # with no pass
    says(rig, Code.MISSED, "beyond max_catchup_runs", at="2026-01-08")
    says(rig, Code.TICK_WAITING, at="2026-01-09")
    says(rig, Code.NO_RECORD, "not in force", "off", at="2026-01-08")
    rig.step()
    says(rig, Code.MISSED, "was missed", at="2026-01-08")
    says(rig, Code.RAN, at="2026-01-09")


def test_files(rig):
    define(rig, "with DAG('d'): op()", "with DAG('e', start_date='2030-01-01'): op()")
    says(rig, Code.NO_SCHEDULE, "dags trigger d")
    says(rig, Code.BEFORE_START, "2030-01-01", "e")
    define(rig, "with DAG('d'): op()")
    says(rig, Code.RETIRED, dag="e")
    (rig.folder / "dags.py").write_text("with DAG('new'")
    ingest(rig.database, rig.clock, rig.folder)
    says(rig, Code.LOAD_ERROR, "last good version")
    says(rig, Code.LOAD_ERROR, "dags.py:1", "new")


def test_datasets_are_followed_to_the_root(rig, monkeypatch):
    define(
        rig,
        "with DAG('d', schedule=[b, c]): op()",
        "with DAG('mid', schedule=[a]): op(outlets=[b])",
        f"with DAG('root', {DAILY}): op(outlets=[a])",
    )
    rig.pause(dag_id="root")
    says(rig, Code.NO_PRODUCER, "datasets emit c")
    rig.emit("c")
    says(rig, Code.WAITING_FOR_DATASETS, "waits for b. It has c.")
    says(rig, Code.PAUSED, "unpause root")
    says(rig, Code.NO_FIRING, "no event of b since", at="2026-01-01")
    monkeypatch.setattr(scheduler_explain.dag_now, "MAX_FOLLOWED", 2)
    says(rig, Code.MORE_UPSTREAM, "why root")
    rig.emit("b", "b")
    says(rig, Code.EVENTS_WAITING, "next run")


def test_a_tick_that_waits_for_data(rig):
    define(rig, f"with DAG('d', {DAILY}, wait_for=[a], wait_timeout='2h'): op()")
    rig.step("2026-01-01 06:30")
    says(rig, Code.WAITING_FOR_DATA, "waits for a, until 2026-01-01 08:00")


def test_triggers(rig, monkeypatch):
    listed = "Webhook(), OnDag('e'), Condition(command='true'), Cron('0 1 * * *', enabled=False)"
    define(
        rig,
        f"with DAG('d', triggers=[{listed}]): op()",
        "with DAG('e'): op()",
        "with DAG('f', triggers=[Cron('@hourly', overlap='queue')]): op()",
        now="2026-01-01 00:30",
    )
    rig.end("d", state="failed", error="no shell")
    says(rig, Code.POLL_FAILING, "no shell")
    says(rig, Code.NO_TOKEN, "rotate-token webhook-")
    says(rig, Code.TRIGGER_WAITING, "a run of e")
    says(rig, Code.TRIGGER_OFF, "enabled=False")
    with rig.database.write() as conn:
        (hook,) = triggers.load(conn, kinds=["webhook"])
        stored_settings.write(
            conn, stored_settings.StoredSetting.LISTENER, '{"problem": "The port is taken."}'
        )
    rig.ask(requests.SetToken("d", hook.id, "hash"))
    says(rig, Code.NO_LISTENER, "The port is taken")
    with monkeypatch.context() as patch:  # as a new kind that is not polled is, by default
        patch.setattr(type(hook.spec), "takes_calls", False)
        says(rig, Code.TRIGGER_WAITING, "waits to fire")
    for hour in "123":
        rig.step(f"2026-01-01 0{hour}:00")
    says(rig, Code.FIRINGS_WAITING, "1 firing waiting", "f")
    says(rig, Code.FOLDED, dag="f", at="2026-01-01 03:00")


def test_demand(rig):
    define(
        rig,
        "with DAG('d', demand=Tide('1d')): op()",
        "with DAG('w', windows=[Window('n', every='1d', start='02:00', duration='1h')]): op(outlets=[a])",  # noqa: E501
        "with DAG('below', demand=Wave()): op(inlets=[a])",
        "with DAG('quick', demand=Wave()): op()",
    )
    rig.finish()
    rig.step(timedelta(seconds=0.5))
    says(rig, Code.FRESH, "2026-01-02 00:00")
    says(rig, Code.WINDOW, "02:00:00", "below")
    says(rig, Code.INTERVAL, "00:00:01", "quick")
    rig.ask(ChangeDemand("w", "sleep"))
    says(rig, Code.NO_DEMAND, "demand wake below", "below")
    rig.ask(ChangeDemand("below", "wake"))
    says(rig, Code.WINDOW, dag="below")
    rig.ask(ChangeDemand("d", "sleep"))
    says(rig, Code.ASLEEP, "demand wake d")
    ring = "with DAG('d'): op(inlets=[b], outlets=[c])"
    define(rig, ring)
    rig.ask(ChangeDemand("d", "stand", Wave.spec))
    define(rig, ring, "with DAG('y'): op(inlets=[c], outlets=[b])")
    says(rig, Code.CYCLE, "d -> y -> d")
    says(rig, Code.REFUSED, "cycle", at="2026-01-01")


def test_the_past(rig):
    define(
        rig, f"with DAG('d', {DAILY}, catchup=False): op()", "with DAG('e'): op()", now="2026-01-04"
    )
    rig.finish()
    rig.pause()
    rig.step("2026-01-05")
    says(rig, Code.RAN, "(success)", at="2026-01-03 06:00")
    says(rig, Code.MISSED, "backfill d --from 2026-01-02T06:00", at="2026-01-02")
    says(rig, Code.SKIPPED, "paused", at="2026-01-04 06:00")
    says(rig, Code.NO_TICK, "01-01 06:00:00 UTC and 2026-01-02 06:00", at="2026-01-01 12:00")
    says(rig, Code.BEFORE_INGEST, dag="e", at="2026-01-02")
    rig.ask(requests.Prune((rig.run_row().id,), rig.clock.now()))
    with rig.database.write() as conn:
        conn.execute(schema.history.delete())
    says(rig, Code.PRUNED, at="2026-01-03")
    says(rig, Code.NO_RECORD, at="2026-01-04")


def test_tasks_in_their_graph(rig):
    define(rig, "with DAG('d', max_active_runs=1):", " s = op('s', retries=1, retry_delay=60)",
           " s >> op('l') >> op('ll')", " s >> op('r') >> op('rr')")  # fmt: skip
    rig.trigger()
    task(rig, "ll", Code.UPSTREAM, "all_success, over l (pending)")
    task(rig, "ll", Code.RUNNING, "Task s")
    rig.end(state="failed", error="boom")
    task(rig, "s", Code.RETRY_DELAY, "00:01:00")
    rig.step(timedelta(minutes=1))
    rig.end(skips=("l",))
    task(rig, "s", Code.SUCCEEDED)
    task(rig, "ll", Code.TRIGGER_RULE, "l (skipped)")
    task(rig, "ll", Code.BRANCH, "s ruled it out")
    rig.end(state="waiting", wait=Wait(until=at("2026-01-02"), reason="a file"))
    task(rig, "r", Code.SENSOR, "a file")
    rig.step("2026-01-02")
    rig.end(
        state="waiting", wait=Wait(at("2026-01-02 00:01"), prompt=ApprovalPrompt("Go?", ("y", "n")))
    )
    task(
        rig, "r", Code.APPROVAL, "among y, n, until 2026-01-02 00:01:00 UTC: Go? dagbeat approvals"
    )
    rig.step("2026-01-02 00:01")
    rig.executor.end(*rig.live(), Result("failed", "gone"))
    rig.step()
    task(rig, "rr", Code.UPSTREAM_FAILED)
    task(rig, "rr", Code.FAILED, "gone")
    rig.trigger(), rig.trigger()
    says(rig, Code.RUN_QUEUED, "limit", run="latest")
    rig.edit(requests.Cancel)
    says(rig, Code.CANCELLED, "ann", run="latest")


@pytest.mark.parametrize(
    ("of_dag", "of_task", "slots", "code"),
    [
        ("", "pool='db'", 9, Code.POOL),
        ("max_active_tasks=1", "", 9, Code.DAG_CONCURRENCY),
        ("", "max_active_tis_per_dag=1", 9, Code.TASK_CONCURRENCY),
        ("", "", 1, Code.SLOTS),
    ],
)
def test_limits_on_tasks(rig, of_dag, of_task, slots, code):
    with rig.database.write() as conn:
        pools.put(conn, "db", 1)
    rig.restart(slots)
    define(rig, f"with DAG('d', {of_dag}): op({of_task})")
    rig.trigger(), rig.trigger()
    task(rig, "t", code)


def test_more_slots_are_advised_only_when_tasks_hold_them_all(rig):
    rig.restart(1)
    define(rig, "with DAG('d'): op()")
    rig.trigger(), rig.trigger()
    for slots, text in (("1", "serve --slots 2"), ("8", "only 1 of the 8 slots")):
        with rig.database.write() as conn:
            stored_settings.write(conn, stored_settings.StoredSetting.SLOTS, slots)
        task(rig, "t", Code.SLOTS, text)


def test_the_past_of_a_task(rig):
    define(rig, f"with DAG('d', {DAILY}): op(depends_on_past=True)", now="2026-01-03")
    rig.end(state="failed")
    says(rig, Code.PARKED, "runs clear d scheduled__2026-01-01")
    task(rig, "t", Code.DEPENDS_ON_PAST, "(failed)")


def test_a_writeback_that_is_held_and_lacks_its_principal(rig):
    define(
        rig,
        "with DAG('d', writeback=True, runs_as='bot', triggers=Change(a, acknowledged=True)):",
        "    HttpWriteback(task_id='t', url='http://127.0.0.1:9', payload=1)",
    )
    says(rig, Code.HELD, "dagbeat writebacks arm d")
    says(rig, Code.NOT_PERMITTED, "dagbeat principals add bot")
    says(rig, Code.TRIGGER_WAITING, "triggers dry-run")


@pytest.mark.parametrize("engine_name", ["postgres"])
def test_a_task_waits_for_a_worker(rig):
    rig.engine = Engine(rig.lead, rig.clock, RemoteExecutor(sender=Mock()), 4)
    define(rig, "with DAG('d'): op(queue='gpu')")
    rig.trigger()
    task(rig, "t", Code.WORKER, "none is running. dagbeat worker --queues gpu")
    with rig.database.write() as conn:
        workers.heartbeat(conn, workers.WorkerRow("w", "far", 1, "gpu", 2), 600)
    task(rig, "t", Code.WORKER, "check the broker")


def test_a_run_dated_by_its_interval_is_named_with_its_date(rig):
    define(rig, f"with DAG('d', {DAILY}, date_by='interval_start'): op()", now="2026-01-02 07:00")
    rig.end(state="failed", error="Did you mean 'x'?")
    says(rig, Code.FAILED, "(dated 2026-01-01 06:00:00 UTC) failed in t", run="2026-01-01")
    says(rig, Code.FAILED, "Did you mean 'x'? dagbeat", run="2026-01-01")
    says(rig, Code.RAN, "dated 2026-01-01 06:00:00 UTC, which", at="2026-01-01")


def test_a_task_that_has_gone_is_not_blamed(rig):
    define(rig, "with DAG('d'): op('old')")
    rig.trigger()
    rig.end(state="failed")
    define(rig, "with DAG('d'): op('new')")
    rig.edit(requests.Clear)
    rig.end(state="failed")
    says(rig, Code.FAILED, "failed in new.", run="latest")


def test_a_retired_dag_s_queued_runs_and_one_created_paused(rig):
    hourly = "triggers=[Cron('@hourly', overlap='wait')], is_paused_upon_creation=True"
    define(rig, f"with DAG('d', {hourly}): op()", now="2026-01-01 00:30")
    says(rig, Code.PAUSED, "d was created paused")
    rig.pause(False)
    rig.step("2026-01-01 01:00")
    rig.step("2026-01-01 02:00")
    define(rig, "with DAG('renamed'): op()")
    rig.end()
    cancel = f"dagbeat runs cancel d {rig.run_row().run_id}"
    says(rig, Code.RUN_QUEUED, cancel)
    says(rig, Code.RUN_QUEUED, cancel, run="latest")


def test_the_time_before_the_first_ingest_is_judged_by_the_first_schedule(rig):
    define(rig, f"with DAG('d', {DAILY}): op()", now="2026-01-04")
    rig.finish()
    define(rig, "with DAG('d', schedule='@hourly', start_date='2026-01-01'): op()")
    rig.finish("2026-01-04 01:00")
    assert [r["code"] for r in explain(rig.installation, "d", at="2026-01-02")["reasons"]] == [
        Code.RAN
    ]


def test_ticks_with_the_same_fate_share_an_answer(rig):
    define(rig, "with DAG('d', schedule='@hourly', start_date='2026-01-01'): op()")
    rig.finish("2026-01-02")
    ids = tuple(rig.run_row(run["run_id"]).id for run in rig.runs())
    rig.ask(requests.Prune(ids, at("2026-01-03")))
    (reason,) = explain(rig.installation, "d", at="2026-01-01")["reasons"]
    assert "pruned. The same goes for 23 more, through 2026-01-01 23:00" in reason["message"]


def test_what_a_dag_gets_from_others_comes_just_before_them(rig):
    define(
        rig,
        "with DAG('d', schedule=[a], demand=Tide('1h')): op()",
        f"with DAG('root', {DAILY}): op(outlets=[a])",
    )
    rig.finish()
    codes = [reason["code"] for reason in explain(rig.installation, "d")["reasons"]]
    assert codes[-3:] == [Code.FRESH, Code.UPSTREAM, Code.NEXT_TICK]


def test_a_day_with_too_many_ticks_says_that_it_is_cut_short(rig):
    often = "schedule='@every 10s', start_date='2026-01-01', catchup='off'"
    define(rig, f"with DAG('d', {often}): op()", now="2026-01-03")
    with rig.database.write() as conn:
        conn.execute(schema.history.delete())
    says(rig, Code.BEFORE_INGEST, "Name a time of day", at="2026-01-01")


def test_a_dag_that_is_set_aside_says_how_to_retry_and_remove_it(rig):
    rig.define('with DAG("d", schedule="@daily", start_date="2027-01-01"): op()')
    with rig.database.write() as conn:
        conn.exec_driver_sql("UPDATE cursors SET head = 'x'")
    rig.step()
    [reason] = [
        each for each in explain(rig.installation, "d")["reasons"] if "retry" in each["remedy"]
    ]
    assert (reason["code"], reason["remedy"]) == (Code.SET_ASIDE, "dagbeat dags retry d")
    assert "`dagbeat dags delete d` removes it" in reason["message"]


def test_periods_and_stale_intervals(rig):
    define(
        rig,
        "with DAG('up', schedule='@daily', start_date='2027-01-01', date_by='interval_start'):",
        "    op(outlets=[a])",
        "with DAG('d', schedule={'datasets': [a], 'group_by': 'day'}): op()",
        now="2026-01-10 12:00",
    )
    says(rig, Code.WAITING_FOR_DATASETS, "The day of d from 2026-01-10 00:00:00 UTC waits for")
    rig.backfill("2026-01-02", "2026-01-02", "up")
    rig.finish()
    says(rig, Code.MISSING, "dagbeat repair d --from 2026-01-02T00:00:00+00:00 --to 2026-01-03")
    rig.write("a", "2026-01-02 10:00", "2026-01-02 11:00")
    rig.finish()
    rig.backfill("2026-01-02", "2026-01-02", "up", reprocess="all")
    rig.finish()
    says(rig, Code.STALE, "was written by task t in run scheduled__2026-01-03")
