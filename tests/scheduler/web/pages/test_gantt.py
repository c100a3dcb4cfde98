"""The bars of the Gantt chart, and the critical path."""

from datetime import timedelta

import pytest

from dag_parser.spec.attempt import Wait
from dag_parser.spec.task import TaskSpec, TriggerRule
from scheduler.rules import requests
from scheduler.rules.states import TaskState
from scheduler.rules.tasks import phases
from scheduler.rules.tasks.progress import Task
from scheduler.store.tasks.task_instances import AttemptRow
from scheduler.web.pages.gantt import bars, critical_path
from scheduler.web.pages.views.runs.gantt_lanes import load_lanes
from scheduler.web.pages.views.runs.run import version_and_statuses
from scheduler.web.pages.views.tasks.task_status import TaskStatus
from tests.support.rig import at

START, MINUTE = at("2026-01-01"), timedelta(minutes=1)


def minute(number):
    return None if number is None else START + number * MINUTE


OK, BAD = "success", "failed"


@pytest.mark.parametrize(
    ("times", "rule", "expected"),
    [
        ([(OK, 0, 1), (OK, 1, 9), (OK, 1, 3), (OK, 9, 10)], "all_success", "abd"),
        ([(OK, 0, 1), (OK, 1, 2), (OK, 7, 8), (OK, 8, 10)], "all_success", "acd"),
        ([(OK, 0, 1), (OK, 1, 5), (OK, 1, 3), (OK, 6, 10)], "one_success", "acd"),
        ([(OK, 0, 1), (OK, 1, 2), (BAD, 1, 3), (OK, 3, 10)], "one_failed", "acd"),
        ([(OK, 0, 1), (OK, 1, 5), (OK, 1, 3), (OK, 0, 10)], "always", "d"),
        # A task that never ran does not end the path, but an empty one may be on it.
        ([(OK, 0, 1), (BAD, 1, 5), (OK, 1, 3), ("upstream_failed", None, 5)], "all_success", "ab"),
        ([(OK, 0, 1), (OK, None, 1), ("skipped", None, 1), (OK, 1, 4)], "none_failed", "abd"),
        (
            [(OK, 0, 1), (OK, 1, 20), ("queued", None, None), ("pending", None, None)],
            "all_done",
            "ac",
        ),
        # `a` was cleared alone, after the others had ended.
        ([(OK, 15, 16), (OK, 1, 2), (OK, 1, 3), (OK, 3, 18)], "all_success", "cd"),
        ([("pending", None, None)] * 4, "all_success", ""),
    ],
)
def test_the_critical_path_of_a_diamond(times, rule, expected):
    tasks = {
        name: TaskSpec(name, "", tuple(up)) for name, up in ({"a": "", "b": "a", "c": "a"}).items()
    }
    tasks["d"] = TaskSpec("d", "", ("b", "c"), trigger_rule=TriggerRule(rule))
    timed = {
        name: TaskStatus({state: 1}, 0, 1, minute(start), minute(end))
        for name, (state, start, end) in zip(tasks, times, strict=True)
    }
    assert "".join(critical_path(tasks, timed, minute(20))) == expected


def test_the_phases_of_a_sensor_that_pokes_for_ever_are_bounded():
    kept = phases.of_try(None, minute(0), minute(1))
    for n in range(2, 600, 3):
        wait = Wait(phases=phases.paused(kept, Wait(), minute(n)))
        kept = list(phases.resumed(wait, minute(n + 1), minute(n + 2)))
    assert len(kept) <= phases.MAX_PHASES + 2
    assert [each.kind for each in kept[-3:]] == ["rescheduled", "queued", "running"]
    assert kept[-1].since == minute(601)


@pytest.mark.parametrize(
    ("wait", "label"),
    [
        (Wait(until=START), "rescheduled"),
        (Wait(until=START, trigger="{}"), "deferred"),
        (Wait(run=("child", 1)), "waiting for another run"),
    ],
)
def test_a_wait_names_its_cause(wait, label):
    stored = phases.as_text(phases.paused(phases.of_try(None, START, minute(1)), wait, minute(2)))
    attempt = AttemptRow(1, "t", -1, 1, "", "waiting", "", 0, 0, minute(1), phases=stored)
    task = Task("t", state=TaskState.WAITING, try_number=1, started_at=minute(1))
    found = bars(TaskSpec("t", "", pool="db"), task, [attempt], minute(5))
    assert [(bar.label, bar.end) for bar in found] == [
        ("queued for a slot and the pool db", minute(1)),
        ("try 1, ran", minute(2)),
        (label, minute(5)),
    ]


def drawn(rig):
    with rig.database.read() as conn:
        version, statuses = version_and_statuses(conn, rig.dag(), run := rig.run_row())
        lanes = load_lanes(conn, run.id, version.spec.tasks, statuses, rig.clock.now())
    return {
        (lane.task_id, lane.map_index): [
            f"{(bar.start - START) // MINUTE}-{(bar.end - START) // MINUTE} {bar.label}"
            for bar in lane.bars
        ]
        for lane in lanes
    }


def test_each_wait_and_try_is_drawn_and_outlasts_a_new_leader(rig):
    rig.restart(slots=1)
    rig.define("""
        with DAG("d"):
            op("first", priority_weight=9)
            op("second", retries=1, retry_delay=timedelta(minutes=5))
    """)
    rig.trigger()
    rig.jump(2 * MINUTE)
    assert drawn(rig)["second", None] == ["0-2 queued for a slot"]
    rig.end(state="waiting", wait=Wait(until=minute(3)))
    rig.step(MINUTE)
    rig.jump(MINUTE)
    assert drawn(rig)["first", None] == [
        "0-2 try 1, ran",
        "2-3 rescheduled",
        "3-4 queued for a slot",
    ]
    rig.end(state="failed")
    rig.jump(MINUTE)
    rig.end(state="waiting", wait=Wait(until=minute(7)))
    rig.restart()
    rig.step(2 * MINUTE)
    rig.jump(MINUTE)
    rig.end()
    assert drawn(rig)["second", None][-1] == "4-8 waiting to retry"
    rig.step(MINUTE)
    rig.jump(MINUTE)
    rig.end(state="failed")
    second = [
        "0-2 queued for a slot",
        "2-4 try 1, failed",
        "4-9 waiting to retry",
        "9-10 try 2, failed",
    ]
    assert drawn(rig) == {
        ("first", None): [
            *("0-2 try 1, ran", "2-3 rescheduled", "3-4 queued for a slot", "4-5 try 1, ran"),
            *("5-7 rescheduled", "7-8 try 1, success"),
        ],
        ("second", None): second,
    }
    rig.jump(10 * MINUTE)
    rig.edit(requests.Clear, task_ids=("second",))
    rig.jump(MINUTE)
    assert drawn(rig)["second", None][-2:] == ["9-10 try 2, failed", "20-21 try 3, running"]


@pytest.mark.parametrize(("count", "indexes"), [(2, [None, 0, 1]), (9, [None])])
def test_a_few_instances_each_have_a_lane(rig, count, indexes):
    rig.define("""
        with DAG("d"):
            PythonOperator.partial(task_id="each", python_callable=print).expand(op_args=[[1]])
    """)
    rig.trigger()
    rig.end(items=("[0]",) * count)
    rig.jump(MINUTE)
    lanes = drawn(rig)
    assert [index for _, index in lanes] == indexes
    assert lanes["each", None] == [f"0-1 {count} running"]
