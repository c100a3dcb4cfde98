"""Which tasks end when their run is stopped. A teardown that is not among them still runs."""

import pytest

from scheduler.rules.tasks.teardowns import to_stop
from tests.scheduler.rules.literals import at, graph, names, run, task

CLUSTER = graph(task("up", is_setup=True), task("a", "up"), task("down", "up a", is_teardown=True))
NO_SETUP = graph(task("a"), task("down", is_teardown=True, outlasts=("a",)))


@pytest.mark.parametrize(
    ("dag", "states", "spare_teardowns", "expected"),
    [
        (CLUSTER, "", True, "a down up"),
        (CLUSTER, "up=running", True, "a up"),
        (CLUSTER, "up=success a=running", True, "a"),
        (CLUSTER, "up=success a=running", False, "a down"),
        (CLUSTER, "up=failed", True, "a down"),
        (CLUSTER, "up=success a=success down=running", True, ""),
        (NO_SETUP, "", True, "a down"),
        (NO_SETUP, "a=running", True, "a"),
    ],
)
def test_to_stop(dag, states, spare_teardowns, expected):
    stopped = to_stop(run(dag, states), at("09:00"), spare_teardowns=spare_teardowns)
    assert names(stopped) == expected
