"""Which tasks a clear or a mark touches."""

import pytest

from scheduler.errors import UserError
from scheduler.rules.requests import Clear, Mark
from scheduler.rules.tasks.clear_and_mark import released_by, setups_to_repeat, to_clear, to_mark
from tests.scheduler.rules.literals import graph, names, run, task

CHAIN = graph(task("a"), task("b", "a"), task("c", "b"), task("x"))
GROUP = graph(
    task("fetch", mapped=True, mapped_group="g"),
    task("send", "fetch", mapped=True, mapped_group="g"),
)
CLUSTER = graph(
    task("up", is_setup=True),
    task("a", "up"),
    task("b", "a", needs_setups=("up",)),
    task("down", "up b", is_teardown=True),
)
FAILED_AT_B = "a=success b=failed c=upstream_failed x=success"
ONE_FAILED = "fetch[0]=success fetch[1]=failed send[0]=success send[1]=upstream_failed"
ALL_RAN = "up=success a=success b=success down=success"


@pytest.mark.parametrize(
    ("dag", "states", "asked", "expected"),
    [
        (CHAIN, FAILED_AT_B, {}, "a b c x"),
        (CHAIN, FAILED_AT_B, {"task_ids": ("a",)}, "a b c"),
        (CHAIN, FAILED_AT_B, {"task_ids": ("a",), "only": True}, "a"),
        (CHAIN, FAILED_AT_B, {"failed": True}, "b c"),
        (CHAIN, FAILED_AT_B, {"failed": True, "task_ids": ("a", "x")}, ""),
        (GROUP, ONE_FAILED, {"failed": True}, "fetch[1] send[1]"),
        (GROUP, ONE_FAILED, {"task_ids": ("fetch",), "map_indexes": (0,)}, "fetch[0] send[0]"),
        (GROUP, ONE_FAILED, {"task_ids": ("send",)}, "send[0] send[1]"),
        (CLUSTER, ALL_RAN, {"task_ids": ("b",), "only": True}, "b down up"),
        (CLUSTER, ALL_RAN, {"task_ids": ("up",), "only": True}, "down up"),
        (CLUSTER, ALL_RAN, {"task_ids": ("down",)}, "down"),
    ],
)
def test_clear(dag, states, asked, expected):
    progress = run(dag, states)
    assert names(to_clear(progress, Clear("d", 1, "ann", **asked)).tasks(progress)) == expected


@pytest.mark.parametrize(
    ("dag", "states", "task_id", "message"),
    [
        (CHAIN, "", "nope", "has no task 'nope'"),
        (CHAIN, "", "a", "It is not mapped"),
        (GROUP, "", "send", "It has not been expanded"),
        (GROUP, ONE_FAILED, "send", "go from 0 to 1"),
    ],
)
def test_what_the_run_lacks_is_refused(dag, states, task_id, message):
    with pytest.raises(UserError, match=message):
        to_clear(run(dag, states), Clear("d", 1, "ann", (task_id,), map_indexes=(5,)))


@pytest.mark.parametrize(
    ("dag", "states", "task_id", "marked", "released"),
    [
        (CHAIN, FAILED_AT_B, "b", "b", "c"),
        (CHAIN, FAILED_AT_B, "a", "", ""),
        (CHAIN, "a=skipped b=skipped c=skipped", "a", "a", "b c"),
        (CHAIN, "a=failed b=failed c=success", "a", "a", ""),
        (GROUP, ONE_FAILED, "fetch", "fetch[1]", "send[1]"),
    ],
)
def test_marking_a_success(dag, states, task_id, marked, released):
    progress = run(dag, states)
    tasks = to_mark(progress, Mark("d", 1, "ann", "success", (task_id,)))
    assert (names(tasks), names(released_by(progress, tasks))) == (marked, released)


@pytest.mark.parametrize(("teardown", "expected"), [("pending", ""), ("success", "down up")])
def test_a_released_task_gets_back_a_setup_that_was_torn_down(teardown, expected):
    progress = run(CLUSTER, f"up=success a=success down={teardown}")
    again = setups_to_repeat(progress, [progress.find("b", -1)])
    assert names(again.tasks(progress)) == expected
