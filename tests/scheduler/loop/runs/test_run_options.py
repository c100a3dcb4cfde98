"""`fail_fast`, skips that wait for the past, and `@continuous`."""

from datetime import timedelta
from itertools import pairwise

from dag_parser.spec.attempt import Result, Wait
from scheduler.actions.simulate import simulate
from scheduler.actions.why import explain
from scheduler.rules.requests import Clear, Mark
from tests.support.commands import Dagbeat
from tests.support.rig import at


def why(rig, **question):
    return " ".join(
        reason["message"] for reason in explain(rig.installation, "d", **question)["reasons"]
    )


def test_fail_fast_stops_all_but_teardowns(rig):
    rig.define("""
        with DAG("d", schedule=None, fail_fast=True):
            up, down = op("up"), op("down")
            up >> [op("bad", retries=1), op("busy", retries=3), op("waits"), op("quick")] >> op("z")
            up.downstream_list[0].downstream_list[0] >> down.as_teardown(setups=up)
    """)
    rig.trigger()
    rig.end()
    rig.end(task_id="waits", state="waiting", wait=Wait(at("2027-01-01")))
    rig.end(task_id="bad", state="failed")
    assert rig.tasks()["busy"] == "running"  # a retry is left
    for task_id, state in (("bad", "failed"), ("quick", "success")):  # both in one pass
        rig.executor.end(*rig.live(task_id=task_id), Result(state))
    rig.step()
    assert rig.executor.stopped == list(rig.live(task_id="busy"))
    rig.restart()
    rig.finish()
    stopped = {"bad": "failed", "busy": "failed", "waits": "skipped", "z": "skipped"}
    assert rig.tasks() == stopped | dict.fromkeys(("up", "quick", "down"), "success")
    assert rig.states() == ["failed"]
    assert "since task 'bad' failed. Task bad failed" in why(rig, run="latest", task="waits")
    rig.edit(Clear, failed=True)
    rig.finish()
    assert {*rig.tasks().values(), *rig.states()} == {"success"}


def test_fail_fast_follows_tasks_that_a_crash_has_failed(rig):
    rig.define("""
        with DAG("d", schedule=None, fail_fast=True, default_args={"rerun_if_interrupted": False}):
            op("a"), op("b"), op("c", rerun_if_interrupted=True)
    """)
    rig.trigger()
    rig.restart()
    rig.step()
    assert rig.tasks() == {"a": "failed", "b": "failed", "c": "skipped"}


def test_a_skip_can_wait_for_the_past(rig):
    rig.define(
        """
        with DAG("d", schedule="@daily", start_date="2026-01-01"):
            past = {"depends_on_past": True}
            op("a") >> [op("late", wait_for_past_depends_before_skipping=True, **past),
                        op("soon", **past)]
        """
    )
    rig.step()
    rig.end()
    rig.end(state="failed")
    first = rig.run_row().run_id
    rig.step("2026-01-02")
    rig.end(state="skipped")
    rig.restart()
    rig.step()
    assert rig.tasks() == {"a": "skipped", "late": "pending", "soon": "skipped"}
    assert "It is skipped once that has" in why(rig, run="latest", task="late")
    rig.edit(Mark, first, state="success", task_ids=("late",))
    assert (rig.tasks()["late"], rig.states()[-1], rig.live()) == ("skipped", "success", {})


def test_continuous_runs_follow_each_other(rig):
    dag = "with DAG('d', schedule={}, start_date='2026-01-01 01:00', end_date='2026-01-02'): {}"
    rig.define(dag.format("' @Continuous'", "op()"))
    rig.step()
    assert "continuously from 2026-01-01 01:00:00" in why(rig)
    forecast = simulate(rig.installation, at("2026-01-01 02:00"), durations={"d": 1500})
    assert [run["started_at"].minute for run in forecast["runs"]] == [0, 25, 50]
    rig.step("2026-01-01 01:10")
    rig.step("2026-01-01 01:20")
    assert "as soon as its last has ended" in why(rig)
    rig.end(state="failed")
    rig.pause()
    rig.finish("2026-01-01 01:30")
    rig.restart()
    rig.jump("2026-01-01 01:40")
    rig.pause(False)
    ends = [f"01-01 01:{minute}" for minute in ("00", "10", "20", "40")]
    assert (rig.intervals(), rig.dates()) == (list(pairwise(ends)), ends[:-1])

    rig.define(dag.format("ContinuousTimetable()", "EmptyOperator(task_id='t')"))
    rig.finish()
    for _ in range(4):
        rig.step(timedelta(seconds=0.5))
    assert len(rig.runs()) == 5  # one a second
    rig.step("2026-01-03")
    assert (len(rig.runs()), rig.engine.seconds_to_next_pass()) == (5, None)


def test_a_continuous_dag_that_is_refused_tries_once_a_minute(rig):
    rig.define("with DAG('d', schedule='@continuous', runs_as='nobody'): op()")
    for _ in range(5):
        rig.step()
        rig.jump(timedelta(seconds=30))
    assert [(row["outcome"], row["count"]) for row in rig.history()] == [("refused", 3)]


def test_dags_next_says_why_a_continuous_dag_has_no_ticks(tmp_path):
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags/d.py").write_text(
        "from dag_parser.dynamic import DAG, EmptyOperator\n"
        "with DAG('d', schedule='@continuous'): EmptyOperator(task_id='t')"
    )
    with Dagbeat(tmp_path) as dagbeat:
        dagbeat.call("ingest")
        done = dagbeat.call("dags", "next", "d")
    assert "it is continuous" in done.out + done.err
