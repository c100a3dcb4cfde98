"""Who a run acts as, what it must be granted, and whether its writeback is armed."""

import pytest
from msgspec.structs import replace

from dag_parser.spec.access import AccessSpec, WritebackTarget
from dag_parser.spec.connections import ConnectionInfo
from dag_parser.spec.dag import DagSettings
from scheduler.rules.access.grants import (
    AccessRecords,
    arming_status,
    identity_of,
    obstacle_to_secret,
    review,
)

DATABASE = ConnectionInfo(conn_type="postgres", host="db", login="me", password="old")
TABLE = WritebackTarget("put", "table", "shop", "alerts", "append")
WRITEBACK = AccessSpec(writeback=True, targets=(TABLE,))


def records(grants=(), secrets=("token",), armed_for=None, shop=DATABASE):
    return AccessRecords(grants, secrets, {"shop": shop}, armed_for)


@pytest.mark.parametrize(
    ("of_trigger", "of_dag", "person", "expected"),
    [
        ("bot", "etl", "user:ann", "bot"),
        (None, "etl", "user:ann", "etl"),
        (None, None, "user:ann", "user:ann"),
        (None, None, None, None),
    ],
)
def test_who_a_run_acts_as(of_trigger, of_dag, person, expected):
    head = DagSettings("d", access=AccessSpec(runs_as=of_dag))
    assert identity_of(head, of_trigger, person) == expected


@pytest.mark.parametrize(
    ("identity", "grants", "missing"),
    [
        ("etl", [], "secret:token dataset:in dataset:watched writeback:d pay"),
        ("etl", ["secret:token", "dataset:in", "pay"], "dataset:watched writeback:d"),
        ("user:ann", None, ""),
        ("key:ci", None, "secret:token writeback:d pay"),
        (None, None, "secret:token writeback:d pay"),
    ],
)
def test_missing_grants(identity, grants, missing):
    access = replace(WRITEBACK, secrets=("token",), requires_grant="pay")
    head = DagSettings("d", access=access, inlets=("in",))
    needs = review(head, identity, records(grants), ["watched"]).needs
    assert [need.grant for need in needs if not need.held] == missing.split()


@pytest.mark.parametrize(
    ("identity", "on_record", "remedy"),
    [
        ("etl", records(["secret:token"]), None),
        ("user:ann", records(None), None),
        ("etl", records(None), "dagbeat principals add etl"),
        ("etl", records([]), "dagbeat principals grant etl secret:token"),
        ("etl", records(["secret:token"], secrets=()), "dagbeat secrets set token"),
        (None, records(None), "name a principal with runs_as, and give it the grants"),
    ],
)
def test_reading_a_secret(identity, on_record, remedy):
    obstacle = obstacle_to_secret(identity, "token", on_record)
    assert (obstacle and obstacle.remedy) == remedy


@pytest.mark.parametrize(
    ("targets", "connection", "expected"),
    [
        ([TABLE], {}, "armed"),
        ([TABLE], {"password": "new", "extra": "{}"}, "armed"),
        ([TABLE], {"host": "other"}, "awaiting_arm"),
        ([TABLE], {"login": "you"}, "awaiting_arm"),
        ([replace(TABLE, place="other")], {}, "awaiting_arm"),
        ([WritebackTarget("post", "http", place="https://example.com")], {}, "awaiting_arm"),
        ([], {}, "unconfigured_target"),
        ([replace(TABLE, place=None)], {}, "unconfigured_target"),
        ([replace(TABLE, connection_id="other")], {}, "unconfigured_target"),
        ([TABLE], {"conn_type": "http"}, "unconfigured_target"),
        ([WritebackTarget("post", "http", place="/path")], {}, "unconfigured_target"),
    ],
)
def test_which_changes_end_an_arming(targets, connection, expected):
    fingerprint = arming_status("d", WRITEBACK, records()).fingerprint
    later = records(armed_for=fingerprint, shop=replace(DATABASE, **connection))
    assert arming_status("d", replace(WRITEBACK, targets=tuple(targets)), later).state == expected
