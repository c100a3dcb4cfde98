"""The audit log's entry for each request."""

from datetime import UTC, datetime

import pytest

from dag_parser.dynamic import Wave
from scheduler.rules import requests as r
from scheduler.rules.access.audit_entries import DAG_ACTIONS, Entry, entry_for

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("asked", "action", "detail"),
    [
        (r.SetPaused("d", False), "unpause", None),
        (r.SkipThrough("d", NOON, "ann"), "skip", "through 2026-01-01T12:00:00+00:00"),
        (r.Clear("d", 1, "ann", ("a", "b")), "clear", "run: a, b"),
        (r.Mark("d", 1, "ann", "skipped"), "mark skipped", "run"),
        (r.RemoveTrigger("d", "t", "ann"), "remove trigger", "t"),
        (r.SetToken("d", "t", "hash"), "rotate token", "t"),
        (r.ChangeDemand("d", "stand", Wave.spec), "set demand", None),
        (r.ChangeDemand("d", "stand"), "remove demand", None),
        (r.ChangeDemand("d", "sleep"), "sleep", None),
        (r.SetWindow("d", "night", None), "remove window", "night"),
        (r.RetrySetAside("d", reset=True), "retry", "with reset"),
        (r.DeleteRun("d", "x"), "delete run", "x"),
    ],
)
def test_a_request_about_a_dag_is_listed_on_its_page(asked, action, detail):
    assert entry_for(asked, "run") == (action, "d", detail)
    assert action in DAG_ACTIONS


def test_no_entry_holds_a_password_or_is_about_what_no_person_does():
    assert entry_for(r.EmitEvent("pg://u:hunter2@db", "{}", None)) == Entry("emit", "pg://u:***@db")
    assert entry_for(r.Reload(("d",))) is entry_for(r.WebhookCalled("d", "t", "{}", None)) is None
