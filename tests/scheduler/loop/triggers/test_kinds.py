import json
from datetime import timedelta

import pytest

from dag_parser.sdk.triggers import FileWatch
from dag_parser.spec.attempt import Result
from dag_parser.spec.triggers import PollResult
from scheduler.actions.ingest.pipeline import ingest
from scheduler.actions.triggers import manage
from scheduler.errors import UserError
from scheduler.rules import requests
from tests.support.rig import HEADER

IMPORTS = "from dag_parser.dynamic import Param\nfrom dag_parser.dynamic.triggers import *\n"


def define(rig, declared, more="", now=None):
    rig.define(f"{IMPORTS}with DAG('d', triggers=[{declared}], {more}): op()", now)
    rig.step()


def only(rig, dag_id="d"):
    (trigger,) = manage.listing(rig.installation, dag_id)
    return trigger


def call(rig, payload, key=None):
    return rig.ask(requests.WebhookCalled("d", only(rig)["id"], json.dumps(payload), key))[0]


def handed(rig, field="payload", dag_id="d"):
    shown = (rig.show(run["run_id"], dag_id) for run in rig.runs(dag_id))
    return [[event[field] for event in run["trigger_events"]] for run in shown]


def tasks_running(rig):
    return sum(not assignment.poll for assignment in rig.live().values())


def polled(rig, **finding):
    ((token, assignment),) = [(t, a) for t, a in rig.live().items() if a.poll]
    rig.executor.end(token, Result("success", finding=PollResult(**finding)))
    rig.step()
    return assignment.poll


@pytest.mark.parametrize(
    ("overlap", "outcomes", "payloads", "at_once"),
    [
        ("skip", ["skipped"] * 3, [[]], 1),
        ("queue", ["queued", "folded", "folded"], [[], [1, 2, 3]], 1),
        ("wait", ["queued"] * 3, [[], [1], [2], [3]], 1),
        ("parallel", ["started", "started", "queued"], [[], [1], [2], [3]], 3),
    ],
)
def test_a_policy_counts_a_manual_run_and_survives_restarts(
    rig, overlap, outcomes, payloads, at_once
):
    define(rig, f"Webhook(overlap={overlap!r})", "max_active_runs=3")
    rig.trigger()
    seen = []
    for payload in (1, 2, 3):
        seen.append(call(rig, payload))
        rig.restart()
        rig.step()
    assert seen == outcomes
    assert len(rig.live()) == at_once
    while rig.live():
        assert len(rig.live()) <= at_once
        rig.end(count=1)
    assert handed(rig) == payloads
    assert set(rig.states()) == {"success"}


@pytest.mark.parametrize("restart", [False, True])
def test_cancel_starts_only_once_the_old_processes_have_gone(rig, restart):
    define(rig, "Webhook(overlap='cancel')")
    assert call(rig, 1) == "started"
    (old,) = rig.live()
    assert [call(rig, 2), call(rig, 3)] == ["queued", "folded"]
    assert rig.executor.stopped == [old]
    assert rig.states() == ["cancelled", "queued"]
    if restart:
        rig.restart()
        rig.step()
    else:
        rig.end(state="interrupted")
    assert rig.states() == ["cancelled", "running"]
    assert handed(rig) == [[1], [2, 3]]


def test_a_full_line_refuses_and_a_key_is_used_once(rig):
    define(rig, "Webhook(max_waiting=1)")
    assert [call(rig, 1, "a"), call(rig, 2, "b"), call(rig, 3, "c")] == [
        "started",
        "queued",
        "refused",
    ]
    rig.restart()
    rig.finish()
    assert [call(rig, 1, "a"), call(rig, 3, "c")] == ["started", "started"]
    assert handed(rig) == [[1], [2], [3]]


def test_calls_wait_through_a_pause_and_an_edit(rig):
    define(rig, "Webhook()")
    first = only(rig)["id"]
    rig.ask(requests.SetToken("d", first, "hash"))
    rig.pause()
    assert call(rig, 1) == "queued"
    define(rig, "Webhook(enabled=False)")
    assert (only(rig)["id"], call(rig, 2)) == (first, "refused")
    define(rig, "Webhook(rate_limit=5)")
    assert only(rig)["id"] != first
    assert manage.require(rig.installation, only(rig)["id"]).state.token_hash == "hash"
    assert not rig.live()
    rig.pause(False)
    rig.finish()
    assert (handed(rig), rig.states()) == ([[1]], ["success"])


def test_webhooks_that_are_edited_together_keep_their_own_tokens(rig):
    define(rig, "Webhook(label='a'), Webhook(label='b')")
    for each in manage.listing(rig.installation, "d"):
        rig.ask(requests.SetToken("d", each["id"], each["label"]))
    define(rig, "*[Webhook(label=name, rate_limit=5) for name in 'cab']")
    rows = [
        manage.require(rig.installation, each["id"])
        for each in manage.listing(rig.installation, "d")
    ]
    assert {row.spec.label: row.state.token_hash for row in rows} == {"a": "a", "b": "b", "c": None}


def test_a_cron_has_its_own_zone_beside_the_schedule(rig):
    define(rig, "Cron('0 9 * * *', timezone='Asia/Tokyo', inputs={'n': 1})", "schedule='0 5 * * *'")
    rig.finish()
    rig.finish("2026-01-01 05:00")
    rig.finish("2026-01-02 00:00")
    assert rig.dates() == ["01-01 00:00", "01-01 05:00", "01-02 00:00"]
    assert [run["conf"] for run in rig.runs()] == [{"n": 1}, {}, {"n": 1}]


@pytest.mark.parametrize(
    ("catchup", "hours", "missed"),
    [("off", [], 10), ("once", [10], 9), ("all", [8, 9, 10], 7)],
)
def test_a_cron_after_downtime(rig, catchup, hours, missed):
    cron = f"Cron('@hourly', catchup={catchup!r}, max_catchup_runs=3)"
    define(rig, cron, "start_date='2025-01-01'", "2026-01-01 00:30")
    rig.restart()
    rig.step("2026-01-01 10:30")
    while rig.live():
        assert len(rig.live()) == 1
        rig.end()
    assert rig.dates() == [f"01-01 {hour:02}:00" for hour in hours]
    assert sum(count for _, count, *_ in rig.losses()) == missed


def test_ticks_that_a_long_run_skips_are_one_row(rig):
    define(rig, "Cron('@every 1s')")
    for _ in range(5):
        assert rig.engine.seconds_to_next_pass() == 1
        rig.step(timedelta(seconds=1))
    assert len(rig.runs()) == 1
    assert [(row["outcome"], row["count"]) for row in rig.history()] == [
        ("started", 1),
        ("skipped", 5),
    ]


def test_a_cron_does_not_catch_up_the_time_that_it_was_off(rig):
    define(rig, "Cron('@hourly', catchup='all')", now="2026-01-01 00:30")
    id_ = only(rig)["id"]
    rig.ask(requests.SwitchTrigger("d", id_, "by ann"))
    rig.step("2026-01-01 05:30")
    rig.ask(requests.SwitchTrigger("d", id_, None))
    rig.finish("2026-01-01 06:00")
    assert rig.dates() == ["01-01 06:00"]


def test_on_dag_hears_each_kind_of_end_and_backfills_on_request(rig):
    rig.define(
        f"""{IMPORTS}
with DAG("up", schedule="@daily", start_date="2027-01-01"): op()
DAG("good", triggers=[OnDag("up")])
DAG("bad", triggers=[OnDag("up", status="failed", pass_outputs=False)])
DAG("all", triggers=[OnDag("up", status="any", backfills=True)])"""
    )
    rig.trigger("up", "2025-06-01")
    rig.end(xcoms={"return_value": '{"rows": 3}'})
    rig.trigger("up", "2025-06-02")
    rig.end(state="failed")
    rig.backfill("2025-06-03", "2025-06-03", "up")
    rig.finish()
    assert handed(rig, "outputs", "good") == [[{"t": {"rows": 3}}]]
    assert rig.dates("bad") == ["06-02 00:00"]
    assert handed(rig, "state", "all") == [["success"], ["failed"], ["success"]]


def test_a_cycle_fails_the_file_that_closes_it(rig):
    rig.define(f"{IMPORTS}DAG('a', triggers=[OnDag('b')])")
    (rig.folder / "b.py").write_text(f"{HEADER}{IMPORTS}DAG('b', triggers=[OnDag('a')])")
    report = ingest(rig.database, rig.clock, rig.folder)
    assert report.dags == ["a"]
    assert [(e.file, "cycle" in e.message) for e in report.errors] == [("b.py", True)]


def test_many_events_spill_and_the_cursor_moves_with_them(rig):
    define(rig, "FileWatch('in')")
    events = tuple(json.dumps({"n": n}) for n in range(600))
    assert polled(rig, cursor="one", events=events[:300]).cursor is None
    rig.restart()
    rig.step()
    assert polled(rig, cursor="two", events=events[300:]).cursor == "one"
    assert [len(run) for run in handed(rig, "n")] == [256, 256, 88]
    assert [n for run in handed(rig, "n") for n in run] == list(range(600))
    assert tasks_running(rig) == 1


def test_changes_wait_while_the_dag_cannot_run_on_the_inputs(rig):
    define(rig, "")
    rig.ask(requests.SaveTrigger("d", "file-1", FileWatch("in", inputs={"n": "x"}).spec, 0))
    define(rig, "", "params={'n': Param(1, type='integer')}")
    polled(rig, cursor="one", events=('{"n": 0}',))
    assert "integer" in only(rig)["problem"]
    define(rig, "")
    assert polled(rig).cursor is None


def test_a_restless_folder_is_read_after_its_longest_wait(rig):
    define(rig, "FileWatch('in', debounce=2, max_wait=5)")
    polled(rig)
    for _ in range(5):
        assert not rig.live()
        rig.ask(requests.FolderChanged("d", only(rig)["id"]))
        rig.step(timedelta(seconds=1))
    assert polled(rig).overdue


@pytest.mark.parametrize("another_writer", [False, True])
def test_a_dag_that_feeds_itself_is_turned_off(rig, another_writer):
    define(rig, "FileWatch('in', poll_interval=2)")
    polled(rig, events=('{"n": 0}',), ages=(9,))
    for number in range(1, 12):
        rig.jump(timedelta(seconds=1))
        rig.end(task_id="t")
        rig.step(timedelta(seconds=1))
        polled(rig, events=('{"n": 0}',), ages=(1.5,))
        if number == 10:  # one quiet spell may only mean that another writer has finished
            assert len(rig.runs()) == 10
            rig.step(timedelta(seconds=1))
            polled(rig, events=('{"n": 0}',), ages=(2.5,))
    assert (len(rig.runs()), only(rig)["enabled"], rig.live()) == (11, True, {})
    rig.step(timedelta(seconds=1))
    polled(rig, events=('{"n": 0}',), ages=(0.5 if another_writer else 2.5,))
    assert only(rig)["enabled"] == another_writer
    assert another_writer or "10 runs in a row" in only(rig)["off_reason"]


def test_a_declared_trigger_is_changed_only_in_its_file(rig):
    define(rig, "Cron('@daily', enabled=False)")
    id_ = only(rig)["id"]
    with pytest.raises(UserError, match=r"declared in dags\.py"):
        rig.ask(requests.RemoveTrigger("d", id_, "ann"))
    with pytest.raises(UserError, match="enabled=False"):
        rig.ask(requests.SwitchTrigger("d", id_, None))
    rig.step("2026-01-03")
    assert rig.runs() == []


def test_the_time_that_a_webhook_was_off_is_no_outage(rig):
    define(rig, "Webhook()")
    since, id_ = rig.installation.clock.now(), only(rig)["id"]
    rig.ask(requests.SwitchTrigger("d", id_, "disabled"))
    rig.step(timedelta(hours=1))
    rig.ask(requests.SwitchTrigger("d", id_, None))
    for minutes in (0, 1):
        rig.step(timedelta(minutes=minutes))
        rig.ask(requests.ListenerWasDown(since))
    (row,) = manage.firings(rig.installation, id_, problems=True, limit=None)
    assert row["last_tick"] - row["first_tick"] == timedelta(minutes=1)
