"""Choosing runs across DAGs and editing them together, by command and through the API."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import timedelta
from functools import partial

import click
import pytest
from fastapi.testclient import TestClient

from scheduler.actions import leader, run_edits
from scheduler.actions.run_filter import TypedFilter
from scheduler.cli import options
from scheduler.errors import UserError
from scheduler.loop import budget
from scheduler.rules.requests import Cancel, Clear, Mark, StartRun
from scheduler.web.app import application
from tests.support.api import Site
from tests.support.commands import Dagbeat, until
from tests.support.live import one_database

DAGS = """
    with DAG("d", schedule=None, tags=["Finance"], max_active_runs=1): op("a") >> op("b")
    with DAG("e", schedule="@daily", start_date="2026-01-01"): op("a") >> op("b")
"""


@pytest.fixture
def dagbeat(rig, tmp_path, monkeypatch):
    """Commands, which the rig answers at the time that it is set to."""
    monkeypatch.setattr(leader, "ask_all", lambda _, requests: rig.ask_all(requests))
    monkeypatch.setattr(options, "open_installation", lambda: nullcontext(rig.installation))
    return Dagbeat(tmp_path)


@pytest.fixture
def night(rig):
    """At noon: `d` failed at 00:00 and, having begun then, at 06:00. `e` failed at 00:00."""
    rig.define(DAGS)
    rig.trigger(logical_date="2025-12-01")
    rig.end(task_id="a")
    rig.end(task_id="b", state="failed")
    rig.trigger(logical_date="2025-11-01")
    rig.end(task_id="a")
    rig.jump("2026-01-01 06:00")
    rig.end(task_id="b", state="failed")
    rig.step("2026-01-01 12:00")


def test_filters_choose_runs_and_a_finished_run_counts_by_its_end(rig, night, dagbeat):
    rig.trigger(logical_date="2025-10-01")

    def listed(*words):
        return [run["logical_date"][5:7] for run in dagbeat.json("runs", "list", *words)]

    assert listed() == ["10", "11", "12", "01"]
    assert listed("--since", "7h") == listed("--since", "2026-01-01 05:00") == ["10", "11"]
    assert listed("--since", "7h", "--state", "FAILED") == ["11"]
    assert listed("--tag", " finance ", "--limit", 2) == ["11", "12"]
    assert listed("--type", "scheduled") == ["01"]
    assert listed("e", "--tag", "Finance") == []
    rig.jump(timedelta(hours=2))
    assert listed("--since", "1h") == []
    for words, message in [
        (["--tag", "finanse"], "No DAG has the tag 'finanse'. Did you mean 'Finance'?"),
        (["--since", "tuesday-ish"], "neither a length of time"),
        (["--since", "12"], "neither a length of time"),
        (["--since", "0h"], "longer than zero"),
    ]:
        assert message in dagbeat.call("runs", "list", *words, status=1).err


def test_a_clear_of_many_prints_its_plan_and_asks(rig, night, dagbeat):
    clear = partial(dagbeat.call, "runs", "clear", "--state", "failed", "--since", "7h", "--failed")
    before = rig.tables()
    plan = clear("--dry-run").out
    assert plan.splitlines()[1:] == ["  To run: b", "  The run is queued again."]
    for answer in ("n\n", ""):
        declined = clear(stdin=answer, status=1)
        assert declined.out.startswith(plan)
        assert "Clear 1 run?" in declined.err
        assert "Nothing was changed" in declined.err
    one = dagbeat.json("runs", "clear", "d", "latest", "--dry-run")["runs"][0]
    assert [(each["effect"], each["tasks"]) for each in one["changes"]] == [
        ("run", ["b"]),
        ("repeat", ["a"]),
    ]
    assert rig.tables() == before
    assert "Cleared 1 run." in clear(stdin="y\n").err
    assert rig.states() == ["running", "failed"]
    assert [each.task_id for each in rig.live().values()] == ["b"]
    assert "No run matches." in clear().err
    assert dagbeat.json("runs", "cancel", "d", "2025-11-01", "--yes")["state"] == "cancelled"

    report = dagbeat.json("runs", "mark", "d", "failed", "--type", "manual", "--yes")
    assert [run["outcome"] for run in report["runs"]] == ["done", "left_alone"]
    dagbeat.call("runs", "mark", "success", "--state", "failed", "--note", "by hand", "-y")
    assert [*rig.states(), *rig.states("e")] == ["success"] * 3
    assert rig.show(dag_id="e")["marks"][0]["note"] == "by hand"
    assert "Missing argument 'RUN'" in dagbeat.call("runs", "clear", "d", status=2).err
    both = dagbeat.call("runs", "clear", "d", "latest", "--state", "failed", status=2)
    assert "in place of RUN" in both.err


@one_database
def test_a_run_that_changes_while_the_command_asks_is_refused(rig, night, dagbeat, monkeypatch):
    monkeypatch.setattr(click, "confirm", lambda *_, **__: not rig.edit(Mark, state="success"))
    done = dagbeat.call("runs", "clear", "--state", "failed", "--json", status=1)
    assert [run["outcome"] for run in done.json["runs"]] == ["done", "refused", "done"]
    assert "has changed since the preview" in done.json["runs"][1]["reason"]
    assert rig.states() == ["running", "success"]


@one_database
def test_many_runs_go_in_lots_and_no_cancelled_run_starts(rig, monkeypatch):
    rig.define(DAGS)
    rig.finish()
    for _ in range(7):
        rig.trigger()
    lots, typed = [], TypedFilter("d")

    def ask_all(_, requests):
        lots.append(len(requests))
        return rig.ask_all(requests)

    def edit(kind):
        rows = run_edits.matching(rig.installation, typed)
        proposal = run_edits.propose(rig.installation, rows, kind)
        report = run_edits.apply(rig.installation, proposal, for_api=False)
        return [run["outcome"] for run in report["runs"]]

    monkeypatch.setattr(leader, "ask_all", ask_all)
    monkeypatch.setattr(run_edits, "RUNS_AT_ONCE", 3)
    rig.executor.started.clear()
    assert edit(Cancel) == ["done"] * 7
    assert (lots, rig.executor.started) == ([3, 3, 1], [])
    monkeypatch.setattr(budget, "TASKS", 4)
    assert edit(Clear) == ["done"] * 7
    assert lots[3:] == [2, 2, 2, 1]
    for limit, message in ("MAX_TASKS", "more than 6 tasks"), ("MAX_RUNS", "More than 6 runs"):
        monkeypatch.setattr(run_edits, limit, 6)
        with pytest.raises(UserError, match=message):
            edit(Cancel)


@one_database
def test_another_change_gets_a_turn_between_the_lots_of_an_edit(rig, night, dagbeat, monkeypatch):
    app, asked, others = application(rig.installation), [], []

    def ask_all(_, requests):
        asked.extend(type(request) for request in requests)
        if len(asked) == 1:
            others.append(pool.submit(call, "POST", "/dags/e/runs", status=201))
            until(lambda: "waiters" in repr(app.state.turn))
        return rig.ask_all(requests)

    monkeypatch.setattr(leader, "ask_all", ask_all)
    monkeypatch.setattr(run_edits, "RUNS_AT_ONCE", 1)
    with TestClient(app, "http://127.0.0.1") as client, ThreadPoolExecutor() as pool:
        call = Site(dagbeat, rig.installation, client).key("admin")
        call("POST", "/runs/clear", {"where": {"dag_id": "d"}})
        others[0].result()
    assert asked == [Clear, StartRun, Clear]


@one_database
def test_the_api_edits_what_it_previewed_and_only_what_the_caller_may(rig, night, dagbeat):
    with TestClient(application(rig.installation), "http://127.0.0.1") as client:
        site = Site(dagbeat, rig.installation, client)
        call, admin = site.key("operate"), site.key("admin")
        found = call("GET", "/runs", since="7h", tag="Finance", type="manual", state="failed")
        assert len(found["items"]) == 1
        body = {"where": {"state": ["failed"]}, "failed": True}
        shown = call("POST", "/runs/clear/preview", body)
        assert len(shown["runs"]) == 3
        admin("PUT", "/secrets/crm", {"value": "hunter2"})  # which an administrator's runs can read
        call("POST", "/runs/clear", body | {"fingerprint": shown["fingerprint"]}, status=409)
        assert rig.states("e") == ["failed"]
        report = call("POST", "/runs/clear", body)["runs"]
        assert [(run["dag_id"], run["outcome"]) for run in report] == [
            ("e", "done"),
            ("d", "left_alone"),
            ("d", "left_alone"),
        ]
        assert "needs an admin key" in report[1]["reason"]

        one = "/dags/d/runs/latest/clear"
        stale = {"fingerprint": admin("POST", f"{one}/preview")["fingerprint"]}
        rig.define(DAGS.replace('op("b")', 'op("b") >> op("c")'))
        admin("POST", one, stale, status=409)
        assert rig.states() == ["failed", "failed"]
        for wrong, message in [
            ({}, "either `where` or `runs`"),
            (body | {"runs": []}, "either `where` or `runs`"),
            ({"where": {}}, "at least one filter"),
            ({"where": {"since": "soon"}}, "`since`"),
            ({"runs": [{"dag_id": "d", "run_id": "gone"}]}, "no run 'gone'"),
            (body | {"map_index": 1}, "needs `task_ids`"),
        ]:
            assert message in call("POST", "/runs/clear", wrong, status=400)["detail"]
