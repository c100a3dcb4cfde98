"""Shrunk histories that have found faults. The fixture makes every check after every pass."""

import pytest


def test_an_attempt_that_is_cleared_before_it_starts_never_starts(history):
    history.install(child=0)
    history.trigger(dag_id="child")
    history.lose_commit_reply()
    history.clear(dag_id="child")


def test_a_cancelled_attempt_keeps_its_pool_across_a_restart(history):
    history.install(pooled=0, slots=5)
    history.settle()
    history.cancel(dag_id="pooled")
    history.trigger(dag_id="pooled")
    history.settle()
    history.restart()


def test_a_task_that_is_refused_its_pool_is_stored_as_failed_in_the_same_pass(history):
    history.install(pooled=0)
    history.set_pool(slots=None)


def test_a_queued_task_may_be_cleared_onto_code_that_lacks_it(history):
    history.install(feed=2, slots=1)
    history.settle()
    history.edit(dag_id="feed", version=1)
    history.clear(dag_id="feed")


def test_an_attempt_keeps_its_limits_when_its_run_is_cleared_onto_other_code(history):
    history.install(pooled=1, slots=5)
    history.settle()
    history.edit(dag_id="pooled", version=0)
    history.clear(dag_id="pooled", task=2)


def test_a_command_that_needs_a_place_interrupts_no_attempt(history):
    history.install(child=0)
    history.trigger(dag_id="child")
    history.trigger(dag_id="child")
    history.settle()
    history.command_executes(dag_id="child")
    for _ in range(3):
        history.work()
    own = [run for run in history.evidence.after.runs.values() if run.dag_id == "child"]
    assert [run.state for run in own] == ["success", "success"]
    assert not any(attempt.is_stopped for attempt in history.supervisor.attempts.values())


@pytest.mark.parametrize(("before", "after"), [(1, 2), (2, 1)])
def test_a_running_task_begins_again_on_code_that_maps_it_differently(history, before, after):
    history.install(fan=before)
    history.settle()
    history.work()
    history.edit(dag_id="fan", version=after)
    history.clear(dag_id="fan", task=0, only=True)
    history.finish()
    tasks = history.evidence.after.tasks.values()
    assert {task.state for task in tasks if not task.dormant} == {"success"}


def test_a_run_that_tears_down_without_a_place_waits_for_one_once_it_is_cleared(history):
    history.install(guarded=1)
    history.settle()
    for _ in range(3):
        history.work()
    history.trigger(dag_id="guarded")
    history.settle()
    history.clear(dag_id="guarded", nth=1, task=2)
    history.settle()
    history.cancel(dag_id="guarded", nth=1)
    history.clear(dag_id="guarded", nth=1)


def test_a_run_that_starts_again_beside_its_stopped_process_takes_one_place(history):
    history.install(ticker=4)
    history.trigger(dag_id="ticker")
    history.settle()
    history.cancel(dag_id="ticker")
    history.settle()
    history.clear(dag_id="ticker")
    history.call(dag_id="ticker")


@pytest.mark.parametrize(("before", "after", "state"), [(2, 0, "failed"), (0, 2, "running")])
def test_a_run_that_is_cleared_onto_other_code_has_its_timeout(history, before, after, state):
    history.install(guarded=before)
    history.settle()
    history.edit(dag_id="guarded", version=after)
    history.clear(dag_id="guarded")
    history.tick(seconds=600, dag_id="guarded")
    assert [r.state for r in history.evidence.after.runs.values() if r.dag_id == "guarded"] == [
        state
    ]


def test_waiting_events_are_turned_away_at_the_end_date(history):
    history.install(moved=3)
    history.pause(dag_id="moved")
    history.emit(uri="b")
    history.settle()
    history.wait(seconds=3600)


def test_a_queued_task_starts_when_a_clear_lifts_its_limit(history):
    history.install(slots=8, pooled=1)
    history.settle()
    history.edit(dag_id="pooled", version=0)
    history.clear(dag_id="pooled", task=0)


def test_a_run_is_not_pruned_while_its_callback_runs(history):
    history.install(feed=2)
    history.one_pass()
    history.end(dag_id="feed", state="failed")
    history.tick(seconds=3600, dag_id="change")
    history.prune()


def test_a_task_that_fits_its_pool_does_not_wait_behind_one_that_does_not(history):
    history.install(slots=5, fan=0, pooled=0)
    history.backfill(dag_id="fan")
    history.settle()
    history.end(dag_id="fan")
    history.defer(dag_id="pooled")
    history.one_pass()
    history.clear(dag_id="pooled", task=1)
    history.end(dag_id="fan", nth=1)
    history.settle()
    history.sleep(dag_id="pooled")


def test_why_counts_a_running_attempt_by_the_code_that_it_started_on(history):
    history.install(pooled=0)
    history.settle()
    history.end(dag_id="pooled", nth=1)
    history.edit(dag_id="pooled", version=1)
    history.clear(dag_id="pooled", task=0)


def test_why_knows_that_a_triggers_runs_start_in_order(history):
    history.install(ticker=4)
    history.wait(seconds=600)
    history.trigger(dag_id="ticker")
    history.tick(seconds=600, dag_id="ticker")


def test_a_prune_keeps_the_run_that_a_consumers_next_one_depends_on(history):
    history.install(feed=0, periods=1)
    history.work()
    history.wait(seconds=3600)
    history.prune()


def test_a_tick_whose_wait_for_data_ends_during_a_pause_is_skipped_then(history):
    history.install(latest=2)
    history.tick(seconds=600, dag_id="latest")
    history.pause(dag_id="latest")
    history.one_pass()
    history.wait(seconds=300)
