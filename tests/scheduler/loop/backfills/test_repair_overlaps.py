"""Repairs beside other repairs, prunes and cycles."""

from datetime import timedelta

import pytest

from dag_parser.spec.attempt import EmittedEvent
from scheduler.loop import budget
from scheduler.rules.requests import Clear, Prune
from tests.scheduler.loop.backfills.test_repair import (
    DAILY,
    planned,
    repaired,
    started_since,
    unfresh,
)
from tests.support.rig import at


@pytest.mark.parametrize("outcome", ["failed", "success"])
def test_a_failure_that_a_second_repair_takes_over_decides_for_the_readers_in_both(rig, outcome):
    source = f"""
        with {DAILY.format("")}: op(inlets=[a], outlets=[b])
        with DAG("slow", schedule="@daily", start_date="2026-03-02"): op(inlets=[a], outlets=[c])
        with DAG("e", schedule=dict(datasets=[b, c], group_by="day")): op()
        """
    rig.define(source, now="2026-03-02")
    rig.finish()
    rig.write("a", "2026-03-01", "2026-03-02")
    first = rig.repair(since="7d")
    rig.end("d", state="failed")
    rig.repair(since="8d")
    rig.end("d", state=outcome)
    before = len(rig.executor.started)
    rig.finish()
    assert len(rig.executor.started) - before == (outcome == "success")
    assert unfresh(rig, "e") == ({} if outcome == "success" else {"03-01 00:00": "stale"})
    assert rig.backfill_summary(first)["blocked"] == 1


def test_a_pruned_success_still_decides_over_a_newer_failure(rig):
    rig.define(f"with {DAILY.format('')}: op(inlets=[a])", now="2026-03-02")
    rig.finish()
    success = rig.run_row().id
    rig.step(timedelta(hours=1))
    rig.trigger()
    rig.end(state="failed")
    assert (len(rig.runs()), unfresh(rig)) == (2, {})
    rig.ask(Prune((success,), at("2027-01-01")))
    assert (unfresh(rig), planned(rig, missing=True)) == ({}, [])
    rig.backfill("2026-03-01", "2026-03-01", reprocess="all")
    rig.end(state="failed")
    assert unfresh(rig) == {"03-01 00:00": "failed"}


def test_a_pruned_failure_does_not_hide_a_newer_one(rig):
    rig.define(f"with {DAILY.format('')}: op(inlets=[a])", now="2026-03-02")
    rig.step()
    rig.end(state="failed")
    older = rig.run_row().id
    rig.trigger()
    rig.end(state="failed")
    rig.ask(Prune((older,), at("2027-01-01")))
    assert unfresh(rig) == {"03-01 00:00": "failed"}


def test_on_a_cycle_a_rerun_that_withholds_its_outlet_leaves_nothing(rig):
    rig.define(
        """
        for name, (*read, written) in dict(d="xfd", e="dfe", f="yef").items():
            with DAG(name, schedule="@daily", start_date="2026-03-02"):
                op(inlets=[*map(Dataset, read)], outlets=[Dataset(written)])
        """,
        now="2026-03-02",
    )
    rig.finish()
    assert repaired(rig)
    rig.write("x", "2026-03-01", "2026-03-02")
    rig.write("y", "2026-03-01", "2026-03-02")
    before = len(rig.executor.started)
    rig.repair("d", first="2026-03-01")
    while rig.live():
        rig.end(**{"events": ()} if rig.live("d") else {})
    assert planned(rig) == []
    assert sorted(started_since(rig, before)) == [f"{name} 03-02 00:00" for name in "def"]


def test_repair_within_goes_once_round_a_cycle_through_an_alias(rig):
    def settle():
        before = len(rig.executor.started)
        for _ in range(3):
            rig.step(timedelta(minutes=1))
            while rig.live():
                name = "d" if rig.live("d") else "e"
                rig.end(name, events=(EmittedEvent("b" if name == "d" else "a"),))
        return started_since(rig, before)

    source = f"""
        from airflow.sdk import AssetAlias
        with {DAILY.format(", repair_within='7d'")}: op(inlets=[a, c], outlets=[AssetAlias("x")])
        with DAG("e", schedule=dict(datasets=[b], group_by="day"), repair_within="7d"):
            op(outlets=[a])
        """
    once = ["d 03-01 00:00", "e 03-01 00:00"]
    rig.define(source, now="2026-03-02")
    assert settle() == once * 2
    rig.restart()
    assert settle() == []
    rig.write("c", "2026-03-01", "2026-03-02")
    assert settle() == once


def runs_that_read_their_own_outlet(rig, batches, options=""):
    """Make a run for each list of days."""
    task = "op(inlets=[b.lookback('1d')], outlets=[b])"
    rig.define(f"with DAG('d', schedule=[a], {options}): {task}", now="2026-03-09")
    for days in batches:
        rig.pause()
        for day in days:
            rig.write("a", f"2026-03-0{day}", f"2026-03-0{day + 1}")
        rig.pause(False)
        rig.finish(timedelta(seconds=1))


def test_a_rerun_makes_stale_a_run_that_lies_between_its_intervals_and_reads_one(rig):
    runs_that_read_their_own_outlet(rig, [[1, 3], [2]])
    assert repaired(rig) == ["d 03-02 00:00", "d 03-03 00:00"]
    rig.edit(Clear, "2026-03-03")
    rig.finish()
    assert unfresh(rig)["03-02 00:00"] == "stale"


def test_interleaved_runs_that_read_their_dags_own_outlet_do_not_repair_each_other_for_ever(rig):
    runs_that_read_their_own_outlet(rig, [[1, 3], [2], [7]], "repair_within='30d'")
    for _ in range(4):
        rig.finish(timedelta(minutes=1))
    assert (len(rig.table("backfills")), unfresh(rig)) == (1, {})


@pytest.mark.parametrize(("lookback", "repairs"), [("", [4, 4]), (".lookback('2d')", [6, 4])])
def test_a_long_history_is_repaired_unattended_a_part_at_a_time(
    rig, monkeypatch, lookback, repairs
):
    monkeypatch.setattr(budget, "RUNS_CHECKED_FOR_REPAIR", 4)
    source = f"""
        with {DAILY.format(", repair_within='30d'")}: op(inlets=[a], outlets=[b])
        with DAG("e", schedule=dict(datasets=[b{lookback}], group_by="day"), repair_within="30d"):
            op()
        """
    rig.define(source, now="2026-03-11")
    rig.finish()
    rig.write("a", "2026-03-03", "2026-03-05")
    rig.write("a", "2026-03-09", "2026-03-11")
    expected, before = planned(rig), len(rig.executor.started)
    rig.finish(timedelta(minutes=1))
    assert sorted(started_since(rig, before)) == expected
    assert planned(rig) == []
    assert [rig.backfill_summary(n)["succeeded"] for n in (1, 2)] == repairs
