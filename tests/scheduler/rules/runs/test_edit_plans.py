"""What a preview says of a clear, a mark or a cancel, and when that no longer holds."""

from functools import partial
from types import SimpleNamespace

import pytest

from scheduler.errors import UserError
from scheduler.rules.requests import Cancel, Clear, Mark
from scheduler.rules.runs.edit_plans import Code, label, plan
from scheduler.rules.states import RunState
from tests.scheduler.rules.literals import at, graph, run, task

CHAIN = graph(task("a"), task("b", "a", outlets=("lake",)), task("c", "b"))
EDITED = graph(task("a"), task("b", "a"), task("z", "b"))
CLUSTER = graph(
    task("up", is_setup=True), task("work", "up"), task("down", "up work", is_teardown=True)
)
MAPPED = graph(task("m", mapped=True), task("sum", "m"))

FAILED = "failed", "a=success b=failed c=upstream_failed"
RUNNING = "running", "a=success b=running"
SUCCEEDED = "success", "a=success b=success c=success"
INSTANCES = "failed", "m[0]=success m[1]=failed m[2]=failed sum=upstream_failed"

clear, mark, cancel = (partial(kind, "d", 1, "ann") for kind in (Clear, Mark, Cancel))


def planned(request, state, tasks, of=CHAIN, onto=None, edits=0, remainder=None):
    ended_at = at("01:00") if RunState(state).finished else None
    row = SimpleNamespace(run_id="r", state=RunState(state), ended_at=ended_at, error=None)
    row.remainder, row.is_tearing_down = remainder, False
    progress, code = run(of, tasks), Code(2, onto) if onto else Code(1, of)
    before = [(each.task_id, each.state, each.teardown_due) for each in progress]
    made = plan(row, progress, request, at("02:00"), own_version=1, code=code, earlier_edits=edits)
    assert before == [(each.task_id, each.state, each.teardown_due) for each in progress]
    return made


@pytest.mark.parametrize(
    ("request_", "before", "more", "changes", "outcome"),
    [
        (clear(), FAILED, {}, "run: b c; repeat: a", "is queued again"),
        (clear(failed=True), FAILED, {}, "run: b c", "is queued again"),
        (clear(("b",), only=True), RUNNING, {}, "restart: b", "goes on"),
        (clear(("b",)), RUNNING, {"onto": EDITED}, "drop: c; restart: b; add: z", "DAG has now"),
        (clear(failed=True), INSTANCES, {"of": MAPPED}, "run: m[1-2] sum", "is queued again"),
        (clear(("m",), map_indexes=(1,)), INSTANCES, {"of": MAPPED}, "run: m[1] sum", "again"),
        (clear(("m",), only=True), INSTANCES, {"of": MAPPED}, "run: m[1-2]; repeat: m[0]", "anew"),
        (cancel(), RUNNING, {}, "stop: b; end: c", "ends as cancelled"),
        (
            cancel(),
            ("running", "up=success"),
            {"of": CLUSTER},
            "end: work; tear_down: down",
            "ends",
        ),
        (cancel(False), ("running", "up=success"), {"of": CLUSTER}, "end: work down", "ends"),
        (mark("success"), FAILED, {}, "mark: b c", "ends as success. It emits events of lake"),
        (mark("failed"), FAILED, {}, "", "already"),
        (mark("success", ("b",)), FAILED, {}, "mark: b; release: c", "goes on"),
        (mark("failed", ("b",)), RUNNING, {}, "stop: b; rule_out: c", "ends as failed"),
        (
            mark("success", teardown=False),
            ("running", "up=success"),
            {"of": CLUSTER},
            "end: work; skip: down",
            "ends as success",
        ),
        (
            clear(failed=True),
            ("cancelled", "a=success b=cancelled"),
            {"remainder": '{"state": "cancelled", "reason": ""}'},
            "run: b c",
            "is queued again",
        ),
    ],
)
def test_a_plan_names_what_it_touches(request_, before, more, changes, outcome):
    made = planned(request_, *before, **more)
    assert "; ".join(f"{each.effect}: {' '.join(each.tasks)}" for each in made.changes) == changes
    assert outcome in made.outcome
    assert made.is_needed == bool(changes)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (cancel(), "already ended"),
        (clear(failed=True), "no failed task"),
        (clear(("x",)), "no task"),
    ],
)
def test_it_refuses_what_the_leader_would(request_, message):
    with pytest.raises(UserError, match=message):
        planned(request_, *SUCCEEDED)


@pytest.mark.parametrize(
    ("request_", "before", "after", "more", "holds"),
    [
        (cancel(), ("queued", ""), RUNNING, {}, True),
        (cancel(), RUNNING, ("running", "a=success b=success c=running"), {}, True),
        (cancel(), RUNNING, RUNNING, {"edits": 1}, False),
        (mark("success"), RUNNING, ("running", "a=success b=failed"), {}, False),
        (mark("failed", ("b",)), RUNNING, ("running", "a=success b=success"), {}, False),
        (clear(), RUNNING, SUCCEEDED, {}, False),
        (clear(("b",)), RUNNING, ("running", "a=success b=success"), {}, False),
        (clear(("c",)), RUNNING, ("running", "a=success b=success"), {}, True),
        (clear(), FAILED, FAILED, {"onto": CHAIN}, False),
        (clear(failed=True), FAILED, ("failed", "a=success b=success c=failed"), {}, False),
    ],
)
def test_only_ordinary_progress_keeps_the_fingerprint(request_, before, after, more, holds):
    shown = planned(request_, *before).fingerprint
    assert (planned(request_, *after, **more).fingerprint == shown) == holds


def test_the_fingerprint_covers_the_options_but_not_the_note():
    requests = mark("success"), mark("success", note="by hand"), mark("success", events=False)
    plain, noted, silent = (planned(each, *FAILED).fingerprint for each in requests)
    assert plain == noted != silent


@pytest.mark.parametrize(
    ("indexes", "expected"), [([-1], "t"), ([4], "t[4]"), ([7, 0, 2, 1, 9, 10], "t[0-2, 7, 9-10]")]
)
def test_consecutive_instances_are_named_as_a_range(indexes, expected):
    assert label("t", indexes) == expected
