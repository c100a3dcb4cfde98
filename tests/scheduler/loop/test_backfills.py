"""Backfills. A name in brackets is the public report of the fault."""

import pytest

from scheduler.actions import backfills
from scheduler.errors import Refusal
from scheduler.rules.backfills import Step
from scheduler.rules.requests import CancelBackfill

DAILY = 'with DAG("d", schedule="@daily", start_date="2026-03-01", **{}): op()'
DIAMOND = """
    with DAG("d", schedule="@daily", start_date="2027-01-01"): op(outlets=[a])
    with DAG("left", schedule=[a]): op(outlets=[b])
    with DAG("last", schedule=[a, b, c]): op()
    """


def days(dates):
    return [int(date[3:5]) for date in dates]


def previewed(rig, *args, **options):
    steps = backfills.preview(rig.found, rig.plan(*args, **options).plan)
    return [(dag_id, tick.at.day) for dag_id, tick, step in steps if step != Step.LEAVE]


def test_it_covers_its_range_alone_and_leaves_the_cursor(rig):
    """[airflow 47922]"""
    rig.define(DAILY.format({}), now="2026-02-20")
    backfill = rig.backfill("2026-01-01", "2026-01-03")
    rig.finish("2026-03-01")
    assert rig.dates() == ["01-01 00:00", "01-02 00:00", "01-03 00:00", "03-01 00:00"]
    assert rig.backfill_summary(backfill)["state"] == "success"


def test_in_reverse_each_freed_place_refills_at_once(rig):
    """[airflow 38954]"""
    rig.define(DAILY.format({}), now="2026-02-01")
    rig.backfill("2026-01-01", "2026-01-10", reverse=True, max_active_runs=3)
    assert days(rig.live_dates()) == [10, 9, 8]
    rig.end(count=1)
    assert days(rig.live_dates()) == [9, 8, 7]
    rig.restart()
    rig.finish()
    assert days(rig.dates()) == list(range(1, 11))


def test_the_dags_limit_holds_and_a_due_tick_goes_first(rig):
    rig.define(DAILY.format({"max_active_runs": 1}), now="2026-02-20")
    rig.backfill("2026-01-01", "2026-01-05", max_active_runs=9)
    rig.step("2026-03-01")
    rig.end()
    assert rig.live_dates() == ["03-01 00:00"]


def test_a_tick_has_one_run_whoever_comes_first(rig):
    rig.define(DAILY.format({}), now="2026-03-04 12:00")
    rig.pause()
    rig.backfill("2026-03-02", "2026-03-03")
    rig.pause(False)
    rig.finish()
    assert [run["run_type"][0] for run in rig.runs()] == ["s", "b", "b", "s"]
    again = rig.backfill("2026-02-28", "2026-03-31")
    rig.finish()
    summary = rig.backfill_summary(again)
    assert (summary["total"], summary["succeeded"], summary["left_alone"]) == (5, 1, 4)


def test_long_stretches_with_runs_are_passed_over(rig):
    rig.define('DAG("d", schedule="* * * * *", start_date="2027-01-01", max_active_runs=500)')
    rig.backfill("2025-12-30", "2025-12-30")
    summary = rig.backfill_summary(rig.backfill("2025-12-30", "2025-12-31 00:00"))
    assert (summary["succeeded"], summary["left_alone"]) == (1, 1440)


def test_reprocessing_uses_the_code_of_the_moment_and_keeps_earlier_attempts(rig):
    rig.define(DAILY.format({"max_active_runs": 1}), now="2026-03-03")
    rig.step()
    rig.end()
    rig.end(state="failed")
    rig.end(state="failed")
    rig.define(DAILY.format({"max_active_runs": 1}) + '; op("added")')
    failed = rig.backfill("2026-03-01", "2026-03-03", reprocess="failed")
    rig.define(DAILY.format({"max_active_runs": 1}) + '; op("too_late")')
    rig.finish()
    assert rig.tasks() == {"t": "success", "added": "success"}
    assert [a["state"] for a in rig.show()["tasks"][-1]["attempts"]] == ["failed", "success"]
    assert rig.backfill_summary(failed)["left_alone"] == 1
    rig.backfill("2026-03-01", "2026-03-01", reprocess="all")
    assert rig.live_dates() == ["03-01 00:00"] * 2


def test_its_events_start_nothing(rig):
    rig.define(DIAMOND)
    assert rig.plan("2025-12-01", "2025-12-02").left_out == ["last", "left"]
    rig.backfill("2025-12-01", "2025-12-02")
    rig.finish()
    assert len(rig.table("events")) == 2
    assert rig.runs("left") == rig.table("pending_events") == []


def test_downstream_runs_each_consumer_once_per_interval_after_its_producers(rig):
    rig.define(DIAMOND)
    expected = [(dag_id, day) for day in (1, 2) for dag_id in ("d", "left", "last")]
    assert previewed(rig, "2025-12-01", "2025-12-02", downstream=True) == expected
    backfill = rig.backfill("2025-12-01", "2025-12-03", downstream=True)
    rig.end("d", count=1)
    assert (rig.live_dates("left"), rig.runs("last")) == (["12-01 00:00"], [])
    rig.end("d", state="failed", count=1)
    rig.restart()
    rig.finish()
    assert days(rig.dates("left")) == days(rig.dates("last")) == [1, 3]
    assert rig.consumed("last") == ["ab", "ab"]
    summary = rig.backfill_summary(backfill)
    assert (summary["state"], summary["failed"], summary["blocked"]) == ("failed", 1, 2)

    mended = {"downstream": True, "reprocess": "failed"}
    assert previewed(rig, "2025-12-01", "2025-12-03", **mended) == expected[3:]
    rig.backfill("2025-12-01", "2025-12-03", **mended)
    rig.finish()
    assert rig.states("last") == ["success"] * 3


def test_a_dataset_dag_uses_its_producers_intervals(rig):
    rig.define(DIAMOND + 'DAG("manual")')
    rig.backfill("2025-12-01", "2025-12-02", "last")
    rig.finish()
    assert rig.intervals("last") == [("11-30 00:00", "12-01 00:00"), ("12-01 00:00", "12-02 00:00")]
    assert rig.runs() == []
    with pytest.raises(Refusal, match="no ticks to backfill"):
        rig.plan("2025-12-01", "2025-12-02", "manual")


def test_asking_again_resumes_and_cancelling_ends_its_runs(rig):
    rig.define(DAILY.format({"max_active_runs": 2}), now="2026-02-01")
    backfill = rig.backfill("2026-01-01", "2026-01-10")
    assert rig.backfill("2026-01-01", "2026-01-10") == backfill
    rig.ask(CancelBackfill(backfill, "ann"))
    assert sorted(rig.executor.stopped) == sorted(rig.live())
    rig.finish()
    assert rig.states() == ["cancelled"] * 2
    assert rig.backfill_summary(backfill)["state"] == "cancelled"


def test_too_many_ticks_are_refused(rig):
    rig.define('DAG("d", schedule="* * * * *")')
    with pytest.raises(Refusal, match="Narrow --from"):
        rig.plan("1990-01-01", "2025-01-01")
