"""Whether a threshold's predicate holds of an event. What is missing is unknown, never false."""

import pytest

from dag_parser.sdk.trigger_expressions import mapping, predicate
from dag_parser.spec.task_requests import EventInfo
from dag_parser.spec.triggers import ThresholdSpec
from scheduler.rules.triggers.predicates import match
from tests.scheduler.rules.literals import at

NOW = at("09:00")
EVENT = EventInfo(1, "orders", '{"rows": 10, "zone": "eu"}', NOW, NOW, NOW, NOW, "load", "r1", "t")


def result(text, fired_at=None, **options):
    spec = ThresholdSpec(overlap="wait", predicate=predicate(text), **options)
    return match(spec, EVENT, at(fired_at), NOW)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("artifact.rows = 10", True),
        ("artifact.rows / 4 > 2", True),
        ("artifact.rows between 1 and 9", False),
        ("artifact.zone in ('eu', 'us') and event.uri = 'orders'", True),
        ("not event.dag_id != 'load'", True),
        ("artifact.missing = 0", None),
        ("not artifact.missing = 0", None),
        ("artifact.missing = 0 or artifact.rows = 10", True),
        ("artifact.missing = 0 or artifact.rows = 0", None),
        ("artifact.missing = 0 and artifact.rows = 0", False),
        ("artifact.zone > 1", None),
        ("1 / (artifact.rows - 10) > 1", None),
    ],
)
def test_predicates(text, expected):
    assert result(text).matched is expected


@pytest.mark.parametrize(
    ("text", "inputs"),
    [
        ("artifact.rows", {"n": 10}),
        ("{{ event.uri }} is empty", {"n": "orders is empty"}),
        ("artifact.missing", None),
    ],
)
def test_mapped_inputs(text, inputs):
    found = result("artifact.rows > 0", input_mappings=(("n", mapping("n", text)),))
    assert (found.inputs, found.problem is None) == (inputs, inputs is not None)


@pytest.mark.parametrize(("fired_at", "until"), [(None, None), ("08:30", "09:30"), ("08:00", None)])
def test_a_cooldown_of_an_hour(fired_at, until):
    assert result("artifact.rows > 0", fired_at, cooldown=3600).cooling_until == at(until)
