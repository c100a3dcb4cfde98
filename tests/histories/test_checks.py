"""Each check fails when the scheduler is broken in the way that it looks for."""

from contextlib import contextmanager
from unittest import mock

import pytest
from msgspec import structs

from scheduler.actions import backfills
from scheduler.actions.ingest import pipeline
from scheduler.explain import obstacles, queued_tasks, start_conditions
from scheduler.loop.datasets import consumers, publishing
from scheduler.loop.datasets.emitted_events import EmittedEvents
from scheduler.loop.engine import Engine
from scheduler.loop.schedules import clocks, dag_schedule
from scheduler.loop.tasks import attempts, dispatch
from scheduler.loop.tasks.queue import TaskQueue
from scheduler.loop.tasks.slots import Slots
from scheduler.loop.triggers import webhook
from scheduler.loop.triggers.on_dataset import DatasetTriggers
from scheduler.rules.reasons import Code, Reason
from scheduler.rules.runs import gate
from scheduler.rules.states import TaskState
from scheduler.rules.tasks import concurrency, retries
from scheduler.rules.tasks.progress import RunProgress
from scheduler.store.datasets import events
from tests.histories import forecasts, history, invariants, seeds
from tests.histories.seeds import step

pytestmark = pytest.mark.parametrize("reused", ["sqlite"], indirect=True)

SETTLE, WORK = step("settle"), step("work")


def nothing(*_, **__):
    return ()


def changed(owner, name, change):
    """A function whose result is changed."""
    real = getattr(owner, name)
    return mock.patch.object(owner, name, lambda *a, **k: change(real(*a, **k)))


def twice(owner, name):
    real = getattr(owner, name)
    return mock.patch.object(owner, name, lambda *a, **k: (real(*a, **k), real(*a, **k))[1])


def concluding(change):
    real = attempts.conclude

    def conclude(p, ti, attempt, result):
        real(p, ti, attempt, structs.replace(result, state=change))

    return mock.patch.object(attempts, "conclude", conclude)


def repeating_earlier_tasks():
    real = attempts.conclude

    def conclude(p, ti, *more):
        for task in [task for task in ti.run.progress if task.state == TaskState.SUCCESS]:
            ti.run.progress.reset(task, p.now)
        real(p, ti, *more)

    return mock.patch.object(attempts, "conclude", conclude)


def forgetting_abandoned_processes():
    real = Slots.of
    return mock.patch.object(
        Slots, "of", lambda *a: (s := real(*a)) and (s if s.workload else None)
    )


def dropping_events():
    real = publishing.deliver

    def deliver(p, entries):
        with mock.patch.dict(p.consumers.by_uri, clear=True):
            return real(p, entries)

    return mock.patch.object(publishing, "deliver", deliver)


def forgetting_the_queue():
    """Only the leader forgets. Its successor's first pass rebuilds the queue."""
    real = dispatch._ended

    def ended(p, *more):
        with mock.patch.object(TaskQueue, "put", nothing):
            real(p, *more)

    return mock.patch.object(dispatch, "_ended", ended)


def ignoring_keys():
    real = webhook.fire
    return replaced(webhook, "fire", lambda p, t, call: real(p, t, structs.replace(call, key=None)))


@contextmanager
def never_resting():
    with replaced(history, "MAX_PASSES", 3), replaced(Engine, "seconds_to_next_pass", lambda _: 0):
        yield


def failing_requests():
    return mock.patch.object(events, "new_row", side_effect=KeyError("a bug"))


def replaced(owner, name, function=nothing):
    return mock.patch.object(owner, name, function)


def starting(s, dag, awaited):
    return [Reason(Code.STARTING, dag.dag_id, "The tick of it is about to run.")]


def starting_until_it_has_run():
    real = start_conditions.of_clock

    def of_clock(s, dag, awaited):
        is_late = s.now.second == 1 and not of_clock.has_said
        of_clock.has_said |= is_late
        return (starting if is_late else real)(s, dag, awaited)

    of_clock.has_said = False
    return replaced(start_conditions, "of_clock", of_clock)


# The check, the DAGs, the steps after the first passes, and what is broken.
CASES = [
    ("every_tick_has_one_run_or_a_reason", {}, [], lambda: replaced(dag_schedule, "fire")),
    (
        "every_tick_has_one_run_or_a_reason",
        {"latest": 0},
        [],
        lambda: replaced(clocks, "record_dropped"),
    ),
    ("every_event_is_stored_once", {"feed": 1}, [WORK], lambda: twice(EmittedEvents, "add")),
    ("every_event_is_stored_once", {"feed": 1}, [WORK], lambda: replaced(EmittedEvents, "add")),
    ("every_event_is_consumed_once", {"each": 0}, [step("emit")], dropping_events),
    (
        "every_event_is_consumed_once",
        {"each": 0},
        [step("emit")],
        lambda: replaced(consumers, "_delete"),
    ),
    (
        "every_event_is_heard_once",
        {"change": 2},
        [step("emit")],
        lambda: twice(DatasetTriggers, "_fire_or_gather"),
    ),
    (
        "no_accepted_call_is_lost_or_doubled",
        {"ticker": 2},
        [step("call", dag_id="ticker", key="plain"), SETTLE] * 2,
        ignoring_keys,
    ),
    (
        "no_limit_is_exceeded",
        {"feed": 1},
        [],
        lambda: changed(gate, "free_run_slots", lambda n: n + 1),
    ),
    (
        "no_limit_is_exceeded",
        {"pooled": 0, "slots": 5},
        [],
        lambda: replaced(concurrency.Capacity, "exceeds"),
    ),
    ("no_limit_is_exceeded", {"pooled": 0, "slots": 1}, [], lambda: replaced(Slots, "_count")),
    ("no_successful_task_runs_again", {"feed": 0}, [WORK, WORK], repeating_earlier_tasks),
    (
        "no_attempts_overlap",
        {"child": 0},
        [step("trigger", dag_id="child"), SETTLE, step("clear", dag_id="child")],
        forgetting_abandoned_processes,
    ),
    ("every_result_is_recorded", {}, [WORK], lambda: replaced(attempts, "conclude")),
    ("every_result_is_recorded", {}, [WORK], lambda: concluding("skipped")),
    (
        "only_crashes_interrupt_and_they_use_no_retry",
        {},
        [WORK],
        lambda: concluding("interrupted"),
    ),
    (
        "only_crashes_interrupt_and_they_use_no_retry",
        {},
        [step("lose_attempts")],
        lambda: replaced(retries, "MAX_INTERRUPTIONS", 0),
    ),
    (
        "the_steady_dag_is_unharmed",
        {},
        [WORK],
        lambda: changed(RunProgress, "result", lambda state: state and type(state).FAILED),
    ),
    ("only_awkward_values_fail_a_step", {}, [step("emit", value="long")], failing_requests),
    ("the_leader_comes_to_rest", {}, [], never_resting),
    (
        "memory_equals_a_rebuild",
        {"child": 0},
        [step("pause", dag_id="child")],
        lambda: mock.patch("scheduler.store.ingest.dags.set_paused", nothing),
    ),
    (
        "a_new_leader_finds_nothing_to_do",
        {},
        [step("end", dag_id="steady", state="interrupted")],
        forgetting_the_queue,
    ),
    (
        "why_is_true",
        {"child": 0},
        [step("pause", dag_id="child")],
        lambda: replaced(obstacles, "of_pause"),
    ),
    (
        "what_why_expects_has_happened",
        {"fan": 0},
        [],
        lambda: replaced(start_conditions, "of_clock", starting),
    ),
    (
        "why_foretells_ticks",
        {},
        [step("tick", seconds=1, dag_id="steady")],
        starting_until_it_has_run,
    ),
    (
        "no_run_is_stuck",
        {"pooled": 0},
        [step("set_pool", slots=0)],
        lambda: replaced(
            queued_tasks.QueuedTasks, "explain", lambda *_: (Code.UPSTREAM, "waits", None)
        ),
    ),
    (
        "a_dry_run_foretells_a_firing",
        {"ticker": 0},
        [step("trigger", dag_id="ticker"), step("dry_run", dag_id="ticker")],
        lambda: changed(forecasts, "dry_run", lambda said: said | {"would_fire": True}),
    ),
    (
        "a_dry_run_foretells_a_backfill",
        {"fan": 2},
        [step("backfill", dag_id="fan", previewed=True)],
        lambda: replaced(backfills, "preview"),
    ),
    (
        "a_dry_run_foretells_an_ingest",
        {},
        [step("edit", dag_id="child", version=0)],
        lambda: changed(
            pipeline, "dry_run", lambda r: r._replace(report=structs.replace(r.report, added=[]))
        ),
    ),
    (
        "a_dry_run_foretells_a_prune",
        {},
        [WORK, step("wait", seconds=1), step("prune")],
        lambda: mock.patch("scheduler.store.pruning.delete_runs", nothing),
    ),
]


@pytest.mark.parametrize(("check", "dags", "steps", "broken"), CASES, ids=[c[0] for c in CASES])
def test_a_broken_scheduler_fails_the_check(reused, check, dags, steps, broken):
    with broken():
        outcome = seeds.play_steps(reused, [step("install", **dags), SETTLE, *steps])
    assert outcome.failure == check, outcome.details


def test_every_check_has_a_case(reused):
    checks = {check.__name__ for check in (*invariants.CHECKS, *forecasts.CHECKS)}
    assert checks <= {case[0] for case in CASES}


def test_a_failure_shrinks_to_a_test_that_can_be_pasted(reused):
    steps = [
        step("install", child=0, slots=5),
        step("wait", seconds=20),
        step("trigger", dag_id="child", date="plain"),
        step("pause", dag_id="child"),
        step("restart"),
    ]
    with mock.patch("scheduler.store.ingest.dags.set_paused", nothing):
        shrunk = seeds.shrink(reused, seeds.play_steps(reused, steps))
    assert seeds.as_test(7, shrunk).splitlines() == [
        "def test_seed_7(history):",
        "    history.install(child=0)",
        '    history.pause(dag_id="child")',
    ]


def test_a_seed_gives_the_same_history_each_time(reused):
    assert seeds.play_seed(reused, 5) == seeds.play_seed(reused, 5)
