"""What becomes of a trigger's firing."""

import pytest

from dag_parser.spec.access import AccessSpec
from dag_parser.spec.dag import DagSettings
from dag_parser.spec.triggers import ThresholdSpec, WebhookSpec
from scheduler.rules.access.grants import AccessReview, Obstacle
from scheduler.rules.runs.gate import RunCounts
from scheduler.rules.triggers.admission import FiringContext, admit, incompatibility
from scheduler.rules.triggers.overlap import split_events
from scheduler.rules.triggers.predicates import PredicateResult
from tests.scheduler.rules.literals import at

HELD = AccessReview("etl", None, [], [Obstacle("it is held", "arm it")])
NEEDS_N = '{"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}'


def action(overlap="wait", running=0, waiting=0, paused=False, retired=False, **more):
    """`waiting` runs are the trigger's own, of which it may have two."""
    head = DagSettings("d", start_date=at("06:00"), end_date=at("12:00"))
    counts = RunCounts(16, running, 0, paused, retired)
    problems = more.get("incompatibility"), more.get("review")
    context = FiringContext(head, counts, waiting, waiting, *problems, at(more.get("now", "09:00")))
    spec = WebhookSpec(overlap=overlap, max_waiting=2)
    return admit(spec, context, more.get("match"))[0].name.lower()


@pytest.mark.parametrize(
    ("situation", "expected"),
    [  #                               skip queue wait cancel  parallel
        ({},                           "join join  join replace join"),
        ({"running": 1},               "skip join  join replace join"),
        ({"running": 1, "waiting": 1}, "skip fold  join replace join"),
        ({"waiting": 2},               "skip full  full full    full"),
        ({"paused": True},             "skip join  join skip    join"),
        ({"retired": True},            "skip skip  skip skip    skip"),
    ],
)  # fmt: skip
def test_overlap(situation, expected):
    policies = ["skip", "queue", "wait", "cancel", "parallel"]
    assert [action(policy, **situation) for policy in policies] == expected.split()


@pytest.mark.parametrize(
    ("situation", "expected"),
    [
        ({"now": "05:59"}, "skip"),
        ({"now": "12:00"}, "join"),
        ({"now": "12:01"}, "skip"),
        ({"now": None}, "join"),
        ({"review": HELD}, "refuse"),
        ({"incompatibility": "its inputs do not fit"}, "refuse"),
        ({"match": PredicateResult(True)}, "join"),
        ({"match": PredicateResult(None, "a statistic is missing")}, "refuse"),
        ({"match": PredicateResult(False), "review": HELD}, "ignore"),
        ({"match": PredicateResult(True, cooling_until=at("10:00"))}, "skip"),
        ({"match": PredicateResult(True, cooling_until=at("10:00")), "review": HELD}, "refuse"),
    ],
)
def test_the_checks_before_overlap(situation, expected):
    assert action(**situation) == expected


@pytest.mark.parametrize(
    ("kind", "options", "access", "conf", "expected"),
    [
        (WebhookSpec, {}, {}, {"n": 1}, None),
        (WebhookSpec, {}, {}, {"n": "one"}, "'n'"),
        (WebhookSpec, {}, {"secrets": ("token",)}, {"n": 1}, "has no identity"),
        (WebhookSpec, {"runs_as": "etl"}, {"secrets": ("token",)}, {"n": 1}, None),
        (WebhookSpec, {"runs_as": "etl"}, {"writeback": True}, {"n": 1}, "acknowledged=True"),
        (WebhookSpec, {"acknowledged": True}, {"writeback": True}, {"n": 1}, "has no identity"),
        (ThresholdSpec, {}, {}, {"n": 1}, "Use a Change"),
    ],
)
def test_a_trigger_that_may_never_start_its_dag(kind, options, access, conf, expected):
    head = DagSettings("d", access=AccessSpec(**access))
    problem = incompatibility(kind(overlap="wait", **options), head, NEEDS_N, conf)
    assert expected in problem if expected else problem is None


@pytest.mark.parametrize(
    ("count", "size", "already", "expected"),
    [
        (256, 1, 0, [256]),
        (600, 1, 0, [256, 256, 88]),
        (10, 1, 250, [6, 4]),
        (3, 3 * 2**20, 0, [2, 1]),
        (1, 9 * 2**20, 0, [1]),
    ],
)
def test_events_spill_into_further_runs(count, size, already, expected):
    assert [len(run) for run in split_events(["x" * size] * count, already)] == expected
