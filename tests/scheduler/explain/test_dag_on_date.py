"""`why --at` means logical dates, and the commands that it advises mend what it reports."""

import shlex

import pytest

from scheduler.actions.why import explain
from scheduler.rules import requests

DAGS = """
    with DAG("up", {}, start_date="2026-01-01", catchup="off"):
        op(outlets=[a])
    with DAG("d", schedule=[a]):
        op()
"""
BY_START = "schedule='@daily', date_by='interval_start'"


def why(rig, at, dag_id="d"):
    (reason,) = explain(rig.installation, dag_id, at=at)["reasons"]
    return reason


def follow(rig, reason):
    match shlex.split(reason["remedy"])[1:]:
        case ["backfill", dag_id, "--from", first, "--to", last]:
            rig.backfill(first, last, dag_id)
        case ["backfill", name, "--from", first, "--to", last, "--reprocess", how, "--downstream"]:
            rig.backfill(first, last, name, reprocess=how, downstream=True)
        case ["runs", "clear", dag_id, run_id, "--failed"]:
            rig.edit(requests.Clear, run_id, dag_id, failed=True)
        case other:
            pytest.fail(f"unexpected advice: {other}")
    rig.finish()


def fail_second_day(rig):
    while rig.live():
        is_second = rig.live_dates()[0] == "01-02 00:00"
        rig.end(state="failed" if is_second else "success", count=1)


def test_a_day_that_a_backfill_s_producer_failed(rig):
    rig.define(DAGS.format(BY_START), now="2026-01-10 12:00")
    rig.backfill("2026-01-01", "2026-01-03", "up", downstream=True)
    fail_second_day(rig)
    assert [why(rig, f"2026-01-0{day}")["code"] for day in (1, 2, 3)] == ["ran", "skipped", "ran"]
    assert "dated 2026-01-02 00:00:00 UTC, was skipped" in why(rig, "2026-01-02")["message"]
    follow(rig, why(rig, "2026-01-02"))
    assert rig.dates() == ["01-01 00:00", "01-02 00:00", "01-03 00:00"]
    assert "(success)" in why(rig, "2026-01-02")["message"]


def test_a_day_that_a_scheduled_producer_failed(rig):
    rig.define(DAGS.format(BY_START))
    for day in (1, 2, 3, 4):
        rig.step(f"2026-01-0{day}")
        fail_second_day(rig)
    assert [why(rig, f"2026-01-0{day}")["code"] for day in (1, 2, 3)] == ["ran", "failed", "ran"]
    follow(rig, why(rig, "2026-01-02"))
    assert rig.dates() == ["01-01 00:00", "01-02 00:00", "01-03 00:00"]


@pytest.mark.parametrize(
    "schedule",
    [BY_START, "schedule=CronTriggerTimetable('@daily', timezone='UTC', interval=timedelta(1))"],
)
def test_a_missed_day_is_made_up_by_its_logical_date(rig, schedule):
    rig.define(DAGS.format(schedule))
    rig.finish()
    rig.finish("2026-01-06 12:00")
    assert "dated 2026-01-03 00:00:00 UTC, was missed" in why(rig, "2026-01-03", "up")["message"]
    between = why(rig, "2026-01-03 12:00", "up")
    assert "dated 2026-01-03 00:00:00 UTC and 2026-01-04 00:00:00 UTC" in between["message"]
    before = rig.dates("up")
    follow(rig, why(rig, "2026-01-03", "up"))
    assert rig.dates("up") == [*before, "01-03 00:00"]


def test_a_consumer_names_a_producer_that_skipped_missed_or_had_been_retired(rig):
    rig.define(DAGS.format("schedule='0 6 * * *'"))
    rig.step("2026-01-01T06:00")
    rig.end(state="skipped")
    rig.step("2026-01-02T12:00")
    rig.define('with DAG("d", schedule=[a]): op()')
    rig.step("2026-01-04T12:00")
    reasons = [why(rig, f"2026-01-0{day}T06:00") for day in (1, 2, 3)]
    assert [each["code"] for each in reasons] == ["skipped", "missed", "retired"]
    assert "wrote no a, since task t was skipped." in reasons[0]["message"]
    assert reasons[1]["remedy"].startswith("dagbeat backfill up")
