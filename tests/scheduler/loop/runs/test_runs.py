"""Tasks, limits, and what people do to runs. A name in brackets is the public report."""

from datetime import timedelta

import pytest

from scheduler.errors import UserError
from scheduler.rules.requests import Cancel, Clear, Mark

CHAIN = 'with DAG("d", max_active_runs=1): op("x", outlets=[a]) >> op("y") >> op("z")'


def test_failures_and_skips_pass_downstream(rig):
    rig.define(
        """
        with DAG("d"):
            op("fails") >> op("below") >> EmptyOperator(task_id="further")
            op("skips") >> op("skipped")
            EmptyOperator(task_id="empty") >> op("runs")
        """
    )
    rig.trigger()
    rig.end(task_id="fails", state="failed")
    rig.end(task_id="skips", state="skipped")
    assert rig.states() == ["running"]
    rig.end(task_id="runs")
    assert rig.states() == ["failed"]
    assert rig.tasks() == {
        "fails": "failed",
        "below": "upstream_failed",
        "further": "upstream_failed",
        "skips": "skipped",
        "skipped": "skipped",
        "empty": "success",
        "runs": "success",
    }


def test_a_retry_waits_without_a_slot_and_survives_a_restart(rig):
    rig.define(
        'with DAG("d"): op(retries=2, retry_delay_seconds=60, retry_exponential_backoff=True)'
    )
    rig.trigger()
    for delay in 60, 120:
        rig.end(state="failed")
        rig.restart()
        rig.step(timedelta(seconds=delay - 1))
        assert (rig.tasks(), rig.live(), rig.engine.idle()) == ({"t": "retrying"}, {}, False)
        rig.step(timedelta(seconds=1))
    rig.end(state="failed")
    assert (rig.states(), rig.show()["tasks"][0]["try_number"]) == (["failed"], 3)
    assert rig.engine.idle()


def test_the_limit_holds_for_clears_and_manual_runs(rig):
    """[airflow 56646]"""
    rig.define('with DAG("d", schedule="@daily", start_date="2025-12-28", max_active_runs=1): op()')
    rig.finish()
    for run in rig.runs():
        rig.edit(Clear, run["run_id"])
    rig.trigger()
    rig.trigger()
    for left in range(7, 0, -1):
        assert (rig.states().count("running"), rig.states().count("queued")) == (1, left - 1)
        rig.end()
    assert [row["outcome"] for row in rig.history()[-2:]] == ["queued", "queued"]


@pytest.mark.parametrize("slots", [1, 4])
def test_a_backlog_starves_no_other_dag(rig, slots):
    """[airflow 49508]"""
    rig.restart(slots)
    rig.define(
        """
        with DAG("backlog", schedule="@daily", start_date="2023-04-08", max_active_runs=1000): op()
        with DAG("d"): op()
        """
    )
    rig.step()
    rig.trigger()
    assert (len(rig.runs("backlog")), rig.live("d")) == (1000, {})
    rig.end(count=1)
    assert len(rig.live("d")) == 1


def test_a_cancelled_run_keeps_its_place_until_its_process_has_gone(rig):
    rig.define(CHAIN)
    rig.trigger(logical_date="2026-01-01")
    rig.trigger(logical_date="2026-01-02")
    rig.edit(Cancel, "2026-01-01")
    assert (rig.executor.stopped, rig.states()) == (list(rig.live()), ["cancelled", "queued"])
    rig.end()  # a late success is refused
    assert set(rig.tasks("2026-01-01").values()) == {"cancelled"}
    assert (rig.table("events"), rig.states()) == ([], ["cancelled", "running"])
    with pytest.raises(UserError, match="already ended"):
        rig.edit(Cancel, "2026-01-01")


def test_a_cleared_task_starts_again_only_after_its_last_attempt_has_gone(rig):
    rig.define(CHAIN)
    rig.trigger()
    rig.edit(Clear, task_ids=("x",))
    assert [attempt.try_number for attempt in rig.live().values()] == [1]
    rig.end(state="interrupted")
    assert [attempt.try_number for attempt in rig.live().values()] == [2]


def test_what_a_clear_selects(rig):
    rig.define(CHAIN)
    rig.trigger()
    rig.end(xcoms={"k": "1"})
    rig.end(state="failed", xcoms={"k": "2"})
    assert rig.edit(Clear, failed=True) == ["y", "z"]
    assert [row.value for row in rig.table("xcoms")] == ["1"]
    rig.finish()
    assert rig.edit(Clear, task_ids=("y",), only=True) == ["y"]
    rig.finish()
    assert [task["try_number"] for task in rig.show()["tasks"]] == [1, 3, 1]
    with pytest.raises(UserError, match="no failed task"):
        rig.edit(Clear, failed=True)
    with pytest.raises(UserError, match=r"no task 'zz'\. Did you mean 'z'"):
        rig.edit(Clear, task_ids=("zz",))


def test_a_run_keeps_its_code_until_it_is_cleared(rig):
    rig.define(CHAIN)
    rig.trigger()
    rig.define('with DAG("d"): op("new")')
    rig.finish()
    rig.edit(Clear, same_code=True)
    rig.finish()
    assert [attempt.task_id for attempt in rig.executor.started] == list("xyzxyz")
    rig.edit(Clear)
    rig.finish()
    assert rig.tasks() == {"new": "success"}


def test_marking_a_failed_task_releases_what_follows(rig):
    rig.define(CHAIN)
    rig.trigger()
    rig.end(state="failed")
    rig.edit(Mark, state="success", task_ids=("x",), note="loaded by hand")
    assert rig.tasks() == {"x": "success", "y": "running", "z": "pending"}
    assert len(rig.table("events")) == 1
    [mark] = rig.show()["marks"]
    assert (mark["action"], mark["by"], mark["note"]) == ("mark success", "ann", "loaded by hand")
    rig.edit(Mark, state="skipped", task_ids=("y",))
    assert (rig.executor.stopped, rig.states()) == (list(rig.live()), ["success"])


@pytest.mark.parametrize(
    ("state", "events", "run_state", "emitted"),
    [
        ("success", True, "success", 1),
        ("success", False, "success", 0),
        ("failed", True, "failed", 0),
    ],
)
def test_marking_a_whole_run(rig, state, events, run_state, emitted):
    rig.define(CHAIN)
    rig.trigger()
    rig.edit(Mark, state=state, events=events)
    assert (set(rig.tasks().values()), rig.states()) == ({state}, [run_state])
    assert len(rig.table("events")) == emitted


@pytest.mark.parametrize("task_ids", [(), ("t",)])
@pytest.mark.parametrize("state", ["success", "failed"])
def test_a_mark_that_changes_nothing_does_not_end_the_run_again(rig, state, task_ids):
    rig.define("""
        from dag_parser.dynamic.triggers import OnDag
        with DAG("d"): op()
        DAG("follower", triggers=[OnDag("d", status="any")])
    """)
    rig.trigger()
    rig.end(state=state)
    ended_at = rig.run_row().ended_at
    rig.jump(timedelta(minutes=5))
    rig.edit(Mark, state=state, task_ids=task_ids)
    assert (rig.run_row().ended_at, rig.states("follower")) == (ended_at, ["success"])
    assert len(rig.show()["marks"]) == 1
    if state == "success":
        with pytest.raises(UserError, match="Name the tasks to skip"):
            rig.edit(Mark, state="skipped")


def test_a_run_blocked_by_depends_on_past_holds_no_place(rig):
    rig.define(
        """
        with DAG("d", schedule="@daily", start_date="2025-12-30", max_active_runs=1):
            op(depends_on_past=True)
        """
    )
    rig.step()
    rig.end(state="failed")
    assert (rig.states(), rig.live(), rig.engine.idle()) == (
        ["failed", "queued", "queued"],
        {},
        True,
    )
    rig.restart()
    rig.edit(Clear, "2025-12-30")
    rig.finish()
    assert [attempt.run.logical_date.day for attempt in rig.executor.started] == [30, 31, 1]


def test_a_long_catchup_behind_one_failure_is_not_all_created(rig):
    rig.define(
        'with DAG("d", schedule="@daily", start_date="2025-01-01"): op(depends_on_past=True)'
    )
    rig.step()
    rig.end(state="failed")
    assert 100 < len(rig.runs()) < 120
    rig.edit(Mark, "2025-01-01", state="success")
    assert rig.live_dates() == ["01-02 00:00"]
