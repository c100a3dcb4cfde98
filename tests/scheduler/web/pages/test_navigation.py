"""Which section and tab the navigation marks, and which tabs it offers."""

import pytest

from scheduler.rules.access.callers import Caller
from scheduler.web.pages import navigation


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        ("/", ["DAGs"]),
        ("/dag/calendar", ["DAGs"]),
        ("/run", ["DAGs"]),
        ("/runs", ["Runs"]),
        ("/dataset", ["Datasets"]),
        ("/pool", ["Manage", "Pools"]),
        ("/audit", ["Manage", "Audit"]),
    ],
)
def test_a_page_is_marked_under_its_section(path, marked):
    shown = navigation.at(path, Caller("ada", "admin"))
    assert [link.name for link in shown.sections + shown.tabs if link.current] == marked


def test_tabs_above_the_callers_level_are_left_out():
    shown = navigation.at("/pools", Caller("bo", "operate"))
    assert [link.name for link in shown.tabs] == ["Pools", "Variables", "Connections"]
