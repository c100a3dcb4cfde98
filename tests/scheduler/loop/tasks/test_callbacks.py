"""Callbacks, SLAs, run timeouts and pausing after failures, as the scheduler sees them."""

from datetime import timedelta

from dag_parser.spec.attempt import Result
from scheduler.rules import requests

MINUTE = timedelta(minutes=1)


def define(rig, dag="", task="", then=""):
    rig.define(f"""
        def each(*moments): return {{f"on_{{m}}_callback": print for m in moments}}
        with DAG("d", schedule=None, **each("success", "failure", "sla_miss"), {dag}):
            op(**each("success", "failure", "retry", "skipped"), {task}) {then}
    """)
    rig.trigger()


def made(rig, state="success"):
    """Ends the callbacks that are under way, and says which they were."""
    jobs = {token: job for token, job in rig.live().items() if job.callback}
    for token in jobs:
        rig.executor.end(token, Result(state, None if state == "success" else "broken"))
    rig.step()
    return sorted(
        f"{'dag' if job.callback.of_run else job.task_id} {job.callback.moment}"
        for job in jobs.values()
    )


def restart(rig, now=None):
    rig.restart()
    rig.step(now)


def test_failure_is_called_only_after_the_last_attempt(rig):
    define(rig, task="retries=1, retry_delay=60", then=">> op('u', on_failure_callback=print)")
    rig.end(state="failed", error="first")
    assert made(rig) == ["t retry"]
    rig.step(MINUTE)
    rig.end(state="failed", error="last")
    assert {(job.task_id, job.callback.error) for job in rig.live().values()} == {("t", "last")}
    assert made(rig) == ["dag failure", "t failure"]
    assert not rig.live() and not rig.table("jobs")


def test_a_callback_is_owed_until_it_has_been_made(rig):
    define(rig)
    restart(rig)
    assert made(rig) == []  # an interruption is no failure
    rig.end()
    restart(rig)
    assert made(rig) == ["dag success", "t success"]
    restart(rig)
    assert not rig.live()


def test_a_failed_callback_is_noted_and_changes_nothing(rig):
    define(rig)
    rig.end(state="skipped")
    assert made(rig, "failed") == ["dag success", "t skipped"]
    assert not rig.live() and rig.states() == ["success"]
    assert [mark.note for mark in rig.table("marks") if mark.note] == ["broken"] * 2


def test_a_callback_that_is_always_interrupted_is_given_up(rig):
    define(rig)
    rig.end()
    assert sum(bool(made(rig, "interrupted")) for _ in range(20)) < 20
    assert not rig.table("jobs")


def test_what_a_person_decrees_calls_nothing(rig):
    define(rig)
    rig.edit(requests.Cancel)
    assert made(rig) == []


def test_each_sla_is_missed_once_across_restarts(rig):
    define(rig, "expected_duration_seconds=120", "sla=600", ">> op('u', sla=60)")
    rig.step(MINUTE)
    assert made(rig) == ["dag sla_miss"]
    restart(rig, MINUTE)
    assert made(rig) == ["dag sla_miss"]
    restart(rig)
    assert made(rig) == []
    rig.finish()
    rig.step(20 * MINUTE)
    assert not rig.live() and rig.states() == ["success"]
    assert [row["outcome"] for row in rig.history()].count("late") == 2


def test_a_run_times_out_across_a_restart(rig):
    define(rig, "dagrun_timeout_seconds=120", "retries=3", ">> op('u', on_failure_callback=print)")
    restart(rig, MINUTE)
    (token,) = rig.live()
    rig.step(MINUTE)
    assert rig.executor.stopped == [token]
    assert rig.tasks() == {"t": "failed", "u": "cancelled"}
    assert made(rig) == ["dag failure", "t failure"]
    rig.executor.end(token, Result("interrupted"))
    rig.step()
    assert not rig.live() and rig.states() == ["failed"]


def test_a_run_that_timed_out_while_nobody_led_starts_nothing_more(rig):
    define(rig, "dagrun_timeout_seconds=60")
    restart(rig, 2 * MINUTE)
    assert made(rig) == ["dag failure", "t failure"]
    assert not rig.live()


def test_failures_in_a_row_pause_the_dag(rig):
    rig.define("with DAG('d', schedule=None, max_consecutive_failed_dag_runs=2): op()")
    paused = []
    for state in ("failed", "success", "failed", "failed"):
        restart(rig, MINUTE)
        rig.trigger()
        rig.end(state=state)
        paused.append(rig.table("dags")[0].paused_at is not None)
    assert paused == [False, False, False, True]


def test_a_success_that_is_dated_ahead_does_not_keep_a_failing_dag_from_pausing(rig):
    rig.define("""
        with DAG("d", schedule="@hourly", start_date="2026-01-01",
                 max_consecutive_failed_dag_runs=2):
            op()
    """)
    rig.trigger(logical_date="2026-01-03")
    rig.finish()
    paused = []
    for _ in range(2):
        rig.step(60 * MINUTE)
        rig.end(state="failed")
        paused.append(rig.table("dags")[0].paused_at is not None)
    assert paused == [False, True]
