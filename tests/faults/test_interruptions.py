import os
import signal
from pathlib import Path

import pytest

from scheduler.store.db import schema

on_sqlite = pytest.mark.parametrize("engine_name", ["sqlite"])


def process_named(stage, name):
    (process,) = [p for p in stage.processes() if name in " ".join(p.cmdline())]
    return process


def test_past_the_grace_a_crash_ends_the_attempt_and_it_runs_again_with_no_retry_to_use(stage):
    stage.define("BashOperator(task_id='a', bash_command=AS_SCRIPT, retries=0)")
    first = stage.scheduler("--task-grace=0.2s")
    stage.await_task(first)
    stage.until(lambda: stage.stamps("beat"))  # so the script's own child is there too
    first.signal(signal.SIGKILL)
    stage.until(lambda: not stage.processes())

    stage.scheduler()
    assert stage.finish() == "success"
    assert stage.column(schema.attempts, "state") == ["interrupted", "success"]
    assert stage.column(schema.tasks, "failures") == [0]
    assert "interrupted" in stage.column(schema.history, "outcome")


@on_sqlite
def test_the_successor_ends_an_attempt_that_outlived_scheduler_supervisor_and_reaper(stage):
    stage.define("BashOperator(task_id='a', bash_command=AS_SCRIPT)")
    first = stage.scheduler()
    stage.await_task(first)
    first.signal(signal.SIGKILL).wait(-signal.SIGKILL)
    supervisor = process_named(stage, "scheduler.executors.local.server")
    supervisor.suspend()  # or it would start another reaper
    process_named(stage, "reaper.py").kill()
    supervisor.kill()
    assert stage.held_under(first)

    stage.await_task(stage.scheduler())
    assert not stage.held_under(first)
    assert stage.finish() == "success"
    assert not stage.stamps("locked out")


@on_sqlite
def test_it_runs_again_three_times_at_most(stage):
    serve = stage.scheduler()
    for turn in (1, 2, 3):
        stage.until(lambda: len(stage.stamps("start")) == turn)  # noqa: B023
        os.kill(stage.await_task(serve)["group"], signal.SIGKILL)
    stage.until(lambda: len(stage.stamps("start")) == 4)
    process_named(stage, "scheduler.executors.local.server").kill()
    stage.until(lambda: not stage.held())
    assert stage.finish() == "failed"
    assert stage.column(schema.attempts, "state") == ["interrupted"] * 4


@on_sqlite
def test_without_rerun_if_interrupted_it_is_a_failure(stage):
    stage.define(
        "[PythonOperator(task_id=f'retries_{n}', python_callable=work, retries=n,"
        " retry_delay_seconds=0, rerun_if_interrupted=False) for n in (0, 1)]"
    )
    first = stage.scheduler()
    stage.until(lambda: len(stage.held_under(first)) == 2)
    process_named(stage, "scheduler.executors.local.server").kill()
    stage.until(lambda: len(stage.stamps("start")) == 3)
    assert stage.finish() == "failed"
    tasks = [(t["state"], t["try_number"], t["failures"]) for t in stage.rows(schema.tasks)]
    assert tasks == [("failed", 1, 1), ("success", 2, 1)]


@on_sqlite
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_the_scheduler_goes_on_when_its_own_output_meets_a_full_disk(stage):
    stage.program = ["sh", "-c", 'exec "$@" >/dev/full 2>&1', "sh", *stage.program]
    serve = stage.scheduler()
    stage.until(lambda: stage.turns() or serve.popen.poll() is not None)
    assert serve.popen.poll() is None
    assert stage.finish() == "success"
