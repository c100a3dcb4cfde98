"""When a run that started at 09:10 times out or is late."""

import pytest

from scheduler.rules.runs.timeouts_and_slas import time_limits
from tests.scheduler.rules.literals import at, graph, task


@pytest.mark.parametrize(
    ("settings", "sla", "tick", "expected"),
    [
        ({}, None, "09:00", []),
        ({"run_timeout": 600}, None, "09:00", [(at("09:20"), True, None)]),
        ({"expected_duration": 300}, None, None, [(at("09:15"), False, None)]),
        ({}, 1200, "09:00", [(at("09:30"), False, "a")]),
        ({"dialect": "airflow2"}, 1200, "09:00", [(at("09:20"), False, "a")]),
        ({"dialect": "airflow2"}, 1200, None, []),
    ],
)
def test_limits(settings, sla, tick, expected):
    dag = graph(task("a", sla=sla), **settings)
    assert list(time_limits(dag, at("09:10"), at(tick))) == expected
