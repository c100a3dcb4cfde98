"""One start with the clock a year ahead, and the way back."""

from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from dag_parser.spec.attempt import Wait, WaitMemo, json_text
from scheduler.actions import why
from scheduler.actions.access import keys
from scheduler.actions.operations import maintenance
from scheduler.errors import UserError
from scheduler.rules import requests
from scheduler.rules.reasons import Code
from scheduler.store import rewind
from scheduler.web.app import application
from tests.support.commands import Dagbeat
from tests.support.rig import at

AHEAD = "2027-01-01 00:00:30"
DAILY = """from dag_parser.dynamic.dag_context import *
with DAG("d", schedule="@daily", start_date="2026-01-01", catchup="once"):
    EmptyOperator(task_id="t")
"""


@pytest.fixture
def mend(rig, monkeypatch):
    monkeypatch.setattr(maintenance.leader, "ask", lambda _, request: rig.ask(request))

    def run(rerun=False):
        done = maintenance.rewind(rig.installation, rerun=rerun, dry_run=False)
        with rig.database.read() as conn:
            assert rewind.future_times(conn, rig.clock.now()) == {}
        return {dag.dag_id: dag.early_runs for dag in done}

    return run


def codes(rig, dag_id="d", **about):
    return [reason["code"] for reason in why.explain(rig.installation, dag_id, **about)["reasons"]]


def back_to(rig, now):
    rig.restart()
    rig.step(now)


@pytest.mark.parametrize("restarted", [True, False])
def test_schedules_go_on_and_the_ticks_between_are_decided_again(rig, mend, caplog, restarted):
    rig.define("""
        common = dict(start_date="2026-01-01")
        with DAG("d", schedule="@daily", catchup="once", **common): op()
        with DAG("beat", schedule="@every 1s", catchup=False, **common): EmptyOperator(task_id="t")
        with DAG("cron", triggers=[Cron("@daily", catchup="all", max_catchup_runs=2)], **common):
            op()
    """)
    rig.finish()
    rig.finish(AHEAD)
    if restarted:
        rig.restart()
    rig.step("2026-01-03 12:00")
    assert "beat, cron, d had been scheduled up to 2027-01-01 00:00:30 UTC" in caplog.text
    assert all(Code.CLOCK_WAS_AHEAD in codes(rig, name) for name in ("d", "beat", "cron"))
    headers = {
        "authorization": f"Bearer {keys.add(rig.installation, 'reader', 'read', ())['token']}"
    }
    client = TestClient(application(rig.installation), "http://127.0.0.1", headers=headers)
    assert all("dagbeat db rewind" in client.get(path).text for path in ("/", "/dag?dag=d"))

    assert mend() == {"beat": 1, "cron": 2, "d": 1}
    before = len(rig.runs("beat"))
    for second in (1, 2, 3):
        rig.finish(f"2026-01-03 12:00:0{second}")
    assert len(rig.runs("beat")) == before + 3
    rig.finish("2026-01-04")
    assert rig.dates() == ["01-01 00:00", "01-03 00:00", "01-04 00:00", "01-01 00:00"]
    assert rig.losses() == [("missed", 1, "01-02 00:00", "01-02 00:00")]
    assert [date[:5] for date in rig.dates("cron")[:4]] == ["01-01", "01-02", "01-03", "01-04"]
    assert rig.losses("cron") == []
    assert Code.CLOCK_WAS_AHEAD not in codes(rig)
    assert Code.RAN_EARLY in codes(rig, "cron")
    assert "dagbeat db rewind" not in client.get("/").text


@pytest.mark.parametrize(("rerun", "executions"), [(False, 4), (True, 6)])
def test_a_tick_that_ran_early_runs_again_only_if_asked(rig, mend, rerun, executions):
    rig.define('with DAG("d", schedule="@daily", start_date="2026-01-01"): op()')
    rig.finish("2026-01-03 12:00")
    rig.step("2026-01-01 12:00")
    assert Code.RAN_EARLY in codes(rig)
    assert mend(rerun) == {"d": 2}
    assert (Code.RAN_EARLY in codes(rig)) != rerun
    rig.finish("2026-01-04")
    assert rig.dates() == [f"01-0{day} 00:00" for day in (1, 2, 3, 4)]
    assert len(rig.executor.started) == executions


def test_dags_first_seen_by_the_wrong_clock_begin_now_and_once_stays_once(rig, mend):
    rig.define(
        """
        with DAG("d", schedule="@daily"): op()
        with DAG("once", schedule="@once"): op()
        with DAG("busy", schedule="@continuous", max_active_runs=1): op()
        with DAG("cron", triggers=[Cron("@daily")]): op()
        """,
        AHEAD,
    )
    rig.step()
    rig.end()
    back_to(rig, "2026-01-01 12:00")
    mend()
    rig.step("2026-01-02")
    assert sorted(a.run.dag_id for a in rig.live().values()) == ["busy", "cron", "d"]
    assert len(rig.runs("once")) == 1


def test_a_pause_and_a_skip_hold_and_are_no_sign_of_a_wrong_clock(rig, mend):
    rig.define("""
        for name in "ds":
            with DAG(name, schedule="@daily", start_date="2026-01-01", catchup=False): op()
    """)
    rig.finish()
    rig.pause()
    rig.ask(requests.SkipThrough("s", at("2026-01-05"), "ann"))
    rig.step("2026-01-02 12:00")
    assert mend() == {}
    rig.finish(AHEAD)
    back_to(rig, "2026-01-03 12:00")
    mend()
    assert rig.losses() == [("skipped", 2, "01-02 00:00", "01-03 00:00")]
    rig.pause(False)
    for day in (4, 5, 6):
        rig.finish(f"2026-01-0{day}")
    assert [date[:5] for date in rig.dates()] == ["01-01", "01-04", "01-05", "01-06"]
    assert [date[:5] for date in rig.dates("s")] == ["01-01", "01-06", "01-01"]


@pytest.mark.parametrize("began", ["2026-01-01", AHEAD])
@pytest.mark.parametrize("state", ["failed", "waiting"])
def test_a_retry_or_a_wait_ends_after_its_own_delay(rig, mend, began, state):
    rig.define('with DAG("d"): op(retries=1, retry_delay=600), op("fixed")', began)
    rig.trigger()
    rig.step(AHEAD)
    wait = Wait(memo=json_text(WaitMemo(delay=600))) if state == "waiting" else None
    rig.end("d", "t", state=state, wait=wait)
    fixed = Wait(at("2028-01-01"), memo=json_text(WaitMemo(method="go_on")))
    rig.end("d", "fixed", state="waiting", wait=fixed)
    back_to(rig, "2026-01-01 12:00")
    assert Code.CLOCK_WAS_AHEAD in codes(rig, run="latest")
    mend()
    rig.step("2026-01-01 12:09")
    assert not rig.live()
    rig.step("2026-01-01 12:10")
    assert [each.task_id for each in rig.live().values()] == ["t"]


def test_timeouts_debounces_deadlines_and_demand_count_from_now(rig, mend):
    rig.define("""
        with DAG("d", dagrun_timeout=600): op()
        with DAG("tide", demand=Tide("1h")): op()
        with DAG("quiet", triggers=[Change(a, debounce=30)]): op()
        with DAG("due", deadlines=[SucceededBy("13:00")]): op()
    """)
    rig.finish(AHEAD)
    rig.trigger()
    rig.emit("a")
    rig.step("2026-01-01 12:00")
    assert sorted(mend()) == ["d", "due", "quiet", "tide"]
    assert len(rig.runs("quiet")) == 1
    rig.step("2026-01-01 13:00")
    assert rig.states() == ["failed"]
    assert rig.live("tide")
    assert rig.history("due")[-1]["at"] == at("2026-01-01 13:00")


def test_a_scheduler_whose_clock_is_still_wrong_refuses(rig, monkeypatch):
    rig.define('with DAG("d"): op()', AHEAD)
    step = rig.step
    monkeypatch.setattr(rig, "step", lambda: step(timedelta(days=365)))
    with pytest.raises(UserError, match="Correct the clock that is wrong"):
        rig.ask(requests.Rewind("d", rerun=True))


def test_the_command_mends_what_serve_warns_of(tmp_path):
    with Dagbeat(tmp_path, now=AHEAD) as dagbeat:
        dagbeat.write({"d.py": DAILY})
        dagbeat.run("serve", "--until-idle")
        dagbeat.environment["DAGBEAT_NOW"] = "2026-01-02 12:00"
        assert "run `dagbeat db rewind`" in dagbeat.run("serve", "--until-idle").err
        assert "d would be brought back from 2027" in dagbeat.call("db", "rewind", "--dry-run").out
        assert "$ dagbeat db rewind\n" in dagbeat.call("why", "d").out
        assert [dag["early_runs"] for dag in dagbeat.json("db", "rewind", "--rerun")] == [1]
        assert "Nothing lies ahead" in dagbeat.call("db", "rewind").out
        assert "rewind" not in dagbeat.run("serve", "--until-idle").err
        assert [r["logical_date"][:10] for r in dagbeat.json("runs", "list", "d")] == ["2026-01-02"]
