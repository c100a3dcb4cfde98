"""Backfills. A name in brackets is the public report of the fault."""

import random
from collections import Counter
from contextlib import suppress

import pytest
from msgspec import structs

from scheduler.actions import backfills
from scheduler.errors import Conflict, UserError
from scheduler.rules.backfills import TickAction
from scheduler.rules.requests import Cancel, CancelBackfill, Clear, Mark, Prune, StartBackfill
from tests.support.rig import at

DAILY = 'with DAG("d", schedule="@daily", start_date="2026-03-01", **{}): op()'
DIAMOND = """
    with DAG("d", schedule="@daily", start_date="2027-01-01"): op(outlets=[a])
    with DAG("left", schedule=[a]): op(outlets=[b])
    with DAG("last", schedule=[a, b, c]): op()
    """


def days(dates):
    return [int(date[3:5]) for date in dates]


def previewed(rig, *args, **options):
    steps = backfills.preview(rig.installation, rig.plan(*args, **options).plan)
    return [(dag_id, tick.at.day) for dag_id, tick, step, *_ in steps if step != TickAction.LEAVE]


def repeats(rig, *args, **options):
    planned = backfills.preview(rig.installation, rig.plan(*args, **options).plan)
    return [(each.dag_id, each.repeats) for each in planned if each.step.runs]


def standing(rig, backfill):
    """Its state, and those of its counts that are not 0."""
    row = backfills.require(rig.installation, backfill)
    assert row.state.finished == bool(row.ended_at)
    return " ".join([row.state, *(f"{name}={n}" for name, n in row.counts().items() if n)])


def started_since(rig, count):
    names = ((a.run.dag_id, a.task_id, a.map_index) for a in rig.executor.started[count:])
    return sorted(f"{dag}.{task}" + f"[{index}]" * (index >= 0) for dag, task, index in names)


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
    with pytest.raises(UserError, match="no ticks to backfill"):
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
    with pytest.raises(UserError, match="Narrow --from"):
        rig.plan("1990-01-01", "2025-01-01")


def test_cancelled_runs_are_not_failed_ones_and_the_failed_can_run_alone(rig):
    rig.define(DAILY.format({"max_active_runs": 3}), now="2026-02-01")
    span = "2026-01-01", "2026-01-10"
    backfill = rig.backfill(*span)
    rig.end(state="failed")
    rig.ask(CancelBackfill(backfill, "ann"))
    rig.finish()
    assert standing(rig, backfill) == "cancelled failed=3 cancelled=3"
    assert len(previewed(rig, *span, reprocess="failed")) == 10
    assert previewed(rig, *span, reprocess="failed-only") == [("d", 1), ("d", 2), ("d", 3)]

    rig.edit(Clear, "2026-01-04")
    assert standing(rig, backfill) == "cancelled failed=3 cancelled=2"
    rig.restart()
    again = rig.backfill(*span, reprocess="failed-only")
    rig.finish()
    assert rig.states() == ["success"] * 4 + ["cancelled"] * 2
    assert standing(rig, again) == "success succeeded=3 left_alone=7"
    assert standing(rig, backfill) == "cancelled succeeded=1 failed=3 cancelled=2"


@pytest.mark.parametrize("teardown", [True, False])
def test_a_stopped_run_is_counted_after_its_teardowns(rig, teardown):
    rig.define("""
        with DAG("d", schedule="@daily", start_date="2027-01-01"):
            (up := op("up")) >> op("work") >> op("down").as_teardown(setups=up)
    """)
    span = "2025-12-01", "2025-12-02"
    backfill = rig.backfill(*span)
    rig.end()
    rig.edit(Mark, "2025-12-01", state="failed")
    assert standing(rig, backfill) == "running"
    assert previewed(rig, *span, reprocess="all") == []
    rig.ask(CancelBackfill(backfill, "ann", teardown))
    assert standing(rig, backfill) == "cancelled" + " failed=1 cancelled=1" * (not teardown)
    rig.restart()
    rig.finish()
    assert standing(rig, backfill) == "cancelled failed=1 cancelled=1"
    assert rig.tasks()["down"] == ("success" if teardown else "cancelled")


def test_counts_and_state_follow_each_clear_and_mark(rig):
    rig.define(DAILY.format({}), now="2026-02-01")
    backfill = rig.backfill("2026-01-01", "2026-01-03", max_active_runs=1)
    rig.end(state="failed")
    rig.edit(Clear, "2026-01-01")
    assert (standing(rig, backfill), days(rig.live_dates())) == ("running", [2])
    rig.restart()
    rig.step()
    rig.end()
    assert days(rig.live_dates()) == [1]
    rig.finish()
    assert standing(rig, backfill) == "success succeeded=3"

    good, bad = "success succeeded=3", "failed succeeded=2 failed=1"
    for state, expected in (("failed", bad), ("failed", bad), ("success", good)):
        rig.edit(Clear)
        assert standing(rig, backfill) == "running succeeded=2"
        rig.restart()
        rig.step()
        rig.end(state=state)
        assert standing(rig, backfill) == expected
    for task_ids in ((), ("t",)):
        for state, expected in (("failed", bad), ("failed", bad), ("success", good)):
            rig.edit(Mark, state=state, task_ids=task_ids)
            assert standing(rig, backfill) == expected
    with pytest.raises(UserError, match="no failed task"):
        rig.edit(Clear, failed=True)

    for day in ("2026-01-01", "2026-01-02", "2026-01-03"):
        rig.edit(Clear, day)
    assert rig.states() == ["running", "queued", "queued"]
    rig.edit(Cancel)
    rig.finish()
    assert standing(rig, backfill) == "failed succeeded=2 cancelled=1"

    rig.ask(Prune((rig.run_row("2026-01-01").id,), at("2027-01-01")))
    rig.edit(Clear)
    assert rig.ask(Prune((rig.run_row("2026-01-02").id,), at("2027-01-01"))) == []
    rig.finish()
    assert (standing(rig, backfill), len(rig.runs())) == (good, 2)


def test_scheduled_runs_that_are_cleared_after_their_backfill_count_and_are_live_again(rig):
    rig.define("""
        with DAG("d", schedule="@daily", start_date="2025-12-31"): op(outlets=[a])
        with DAG("left", schedule=[a]): op()
    """)
    rig.step()
    rig.end(state="failed")
    backfill = rig.backfill("2025-12-31", "2026-01-01", reprocess="failed")
    rig.end(state="failed")
    rig.edit(Clear, "2025-12-31")
    rig.restart()
    rig.edit(Clear, "2026-01-01")
    rig.finish()
    assert standing(rig, backfill) == "success succeeded=2"
    assert "".join(rig.consumed("left")) == "aa"


@pytest.mark.parametrize("has_ended", [False, True])
def test_a_mended_producer_releases_the_consumers_that_it_blocked(rig, has_ended):
    rig.define(DIAMOND)
    backfill = rig.backfill("2025-12-01", "2025-12-03", downstream=True, max_active_runs=1)
    rig.end(state="failed")
    rig.end(state="failed")
    if has_ended:
        rig.finish()
        assert standing(rig, backfill) == "failed succeeded=3 failed=2 blocked=4"
    rig.edit(Mark, "2025-12-01", state="success")
    rig.edit(Clear, "2025-12-02")
    rig.restart()
    rig.step()
    while rig.live():
        assert len(rig.live("left")) <= 1
        rig.end()
    assert standing(rig, backfill) == "success succeeded=9"
    assert rig.consumed("last") == ["ab"] * 3

    before = len(rig.executor.started)
    rig.edit(Clear, "2025-12-02")
    rig.finish()
    assert (standing(rig, backfill), started_since(rig, before)) == ("success succeeded=9", ["d.t"])


@pytest.mark.parametrize("seed", range(2))
def test_after_random_edits_the_counts_are_those_of_the_runs(rig, seed):
    rig.define("""
        with DAG("d", schedule="@daily", start_date="2027-01-01"):
            (up := op("up")) >> op(outlets=[a]) >> op("down").as_teardown(setups=up)
        with DAG("left", schedule=[a]): op(outlets=[b])
        with DAG("last", schedule=[a, b]): op()
    """)
    choice, dag_ids = random.Random(seed).choice, ("d", "left", "last")
    options = {"downstream": True, "max_active_runs": 2, "reverse": choice([False, True])}
    backfill = rig.backfill("2025-12-01", "2025-12-03", **options)
    marks = [{"state": s, "task_ids": t} for s in ("success", "failed") for t in ((), ("t",))]
    edits = [(Clear, {}), (Clear, {"failed": True}), (Cancel, {}), *((Mark, m) for m in marks)]
    for _ in range(40):
        action = choice(["end", "end", "end", "edit", "edit", "restart"])
        if action == "restart":
            rig.restart()
            rig.step()
        elif action == "end" and rig.live():
            rig.end(state=choice(["success", "success", "failed"]), count=1)
        else:
            run, (kind, fields) = choice(rig.table("runs")), choice(edits)
            with suppress(UserError):
                rig.edit(kind, run.run_id, run.dag_id, **fields)
        runs, summary = rig.table("runs"), rig.backfill_summary(backfill)
        ended = Counter(run.state for run in runs if run.ended_at)
        counts = [summary[name] for name in ("succeeded", "failed", "cancelled")]
        assert counts == [ended[state] for state in ("success", "failed", "cancelled")]
        assert (summary["state"] == "running") == (ended.total() < len(runs))
        assert summary["state"] == "running" or len(runs) + summary["blocked"] == 9
    rig.finish()
    for dag_id in dag_ids:
        for run in rig.runs(dag_id):
            rig.edit(Mark, run["run_id"], dag_id, state="success")
        rig.finish()
    assert standing(rig, backfill) == "success succeeded=9"


CHAIN = """
    with DAG("d", schedule="@daily", start_date="2026-01-01"): op("send", outlets=[a]) >> op("keep")
    with DAG("left", schedule=[a]): op(outlets=[b])
    with DAG("far", schedule=[b]): op()
    """
DAY = "2026-01-01", "2026-01-01"


def test_a_mended_producer_also_renews_consumers_that_had_live_runs(rig):
    rig.define(CHAIN)
    rig.finish()
    rig.edit(Mark, state="failed")
    backfill = rig.backfill(*DAY, reprocess="failed-only", downstream=True)
    rig.end(state="failed")
    assert standing(rig, backfill) == "failed failed=1 left_alone=1 blocked=1"
    before = len(rig.executor.started)
    rig.edit(Clear, failed=True)
    rig.finish()
    assert started_since(rig, before) == ["d.keep", "d.send", "far.t", "left.t"]
    assert standing(rig, backfill) == "success succeeded=3"


def test_resuming_reruns_a_consumer_only_for_new_events(rig):
    rig.define(CHAIN)
    rig.step()
    rig.end()
    rig.end(task_id="keep", state="failed")
    rig.finish()
    options = {"reprocess": "failed", "resume": True, "downstream": True}

    def resumed(planned):
        assert repeats(rig, *DAY, **options) == planned
        before = len(rig.executor.started)
        rig.backfill(*DAY, **options)
        rig.finish()
        return started_since(rig, before)

    assert resumed([("d", [])]) == ["d.keep"]
    consumers = [("left", ["t"]), ("far", ["t"])]
    rig.edit(Mark, state="failed", task_ids=("send", "keep"))
    assert resumed([("d", []), *consumers]) == ["d.keep", "d.send", "far.t", "left.t"]
    rig.backfill(*DAY, reprocess="all")
    rig.end()
    rig.end(state="failed")
    assert resumed([("d", []), *consumers]) == ["d.keep", "far.t", "left.t"]


def test_the_plan_names_the_tasks_that_run_again_and_resuming_keeps_the_rest(live):
    source = """
        from pathlib import Path

        def send(n):
            assert n != "b" or Path(HERE, "mended").exists()
            return n

        with DAG("d", schedule="@daily", start_date="2027-01-01"):
            sent = task(send).expand(n=task(lambda: ["a", "b", "c"], task_id="names")())
            task(lambda all: "".join(all), task_id="archive")(sent)
            sent >> op("notify", trigger_rule="all_done")
    """
    day = "2025-12-01", "2025-12-01"
    live.define(source)
    live.backfill(*day)
    live.settle()
    assert repeats(live, *day, reprocess="failed") == [("d", ["names", "notify", "send"])]
    assert repeats(live, *day, reprocess="failed", resume=True) == [("d", ["notify"])]
    with pytest.raises(UserError, match="--resume goes on with runs that failed"):
        live.plan(*day, reprocess="all", resume=True)

    (live.folder.parent / "mended").touch()
    first = live.run_row()
    live.define(source + '        op("added")')
    backfill = live.backfill(*day, reprocess="failed-only", resume=True)
    live.settle()
    assert standing(live, backfill) == "success succeeded=1"
    tries = {(t["task_id"], t["map_index"]): len(t["attempts"]) for t in live.show()["tasks"]}
    assert [key for key, count in sorted(tries.items()) if count != 1] == [
        ("notify", -1),
        ("send", 1),
    ]
    assert '"abc"' in [row.value for row in live.table("xcoms")]
    row = live.run_row()
    assert (row.first_version_id, row.started_at) == (first.version_id, first.started_at)

    live.edit(Mark, state="failed")
    assert repeats(live, *day, reprocess="failed", resume=True) == []
    live.backfill(*day, reprocess="failed")
    assert live.run_row().first_version_id is None
    live.settle()


def test_of_two_backfills_that_must_each_be_alone_one_pass_starts_only_the_first(rig):
    rig.define('with DAG("d", schedule="@daily", start_date="2027-01-01"): op()')
    both = [StartBackfill(rig.plan(day, day).plan, True) for day in ("2025-12-10", "2025-12-11")]
    first, second = rig.ask_all(both)
    with pytest.raises(Conflict, match=f"Backfill {first.result()[0]} of this DAG"):
        second.result()
    rig.finish()
    assert days(rig.dates()) == [10]
    rig.ask(both[1])
    rig.finish()
    assert days(rig.dates()) == [10, 11]


def test_the_range_is_one_of_logical_dates_where_intervals_have_a_set_length(rig):
    timetable = "CronTriggerTimetable('@daily', timezone='UTC', interval=timedelta(2))"
    rig.define(f'with DAG("d", schedule={timetable}, start_date="2027-01-01"): op()')
    rig.backfill("2025-12-10", "2025-12-11")
    rig.backfill("2025-12-30", "2026-01-05")
    # A backfill that format 0001 stored goes on over the ticks that it had counted.
    old = structs.replace(rig.plan("2025-12-05", "2025-12-05").plan, by_logical_date=False)
    rig.ask(StartBackfill(old))
    rig.finish()
    assert days(rig.dates()) == [3, 10, 11, 30]
