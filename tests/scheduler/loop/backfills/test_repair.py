"""States of intervals, and repairs, on the real engine."""

from datetime import timedelta

import pytest

from scheduler.actions import backfills, repair, why
from scheduler.actions.operations import maintenance
from scheduler.errors import UserError
from scheduler.rules.requests import CancelBackfill, Clear, Mark, Prune
from tests.support.rig import at, short

# Empty tasks need no process, which keeps two months of hours quick.
WAREHOUSE = """
    outside, clicks, days = Dataset("outside"), Dataset("clicks"), Dataset("daily")
    common = dict(start_date="2026-03-01", date_by="interval_start")
    with DAG("clicks", schedule="@hourly", max_active_runs=250, **common):
        EmptyOperator(task_id="t", inlets=[outside], outlets=[clicks])
    with DAG("daily", schedule={"datasets": [clicks], "group_by": "day"}):
        op(outlets=[days])
    with DAG("monthly", schedule={"datasets": [days], "group_by": "month"}):
        op()
    with DAG("trend", schedule="@daily", is_paused_upon_creation=True, **common):
        op(inlets=[days.lookback("6d")])
    """
CHAIN = """
    common = dict(schedule="@daily", start_date="2026-03-01", date_by="interval_start")
    with DAG("up", **common): op(inlets=[a], outlets=[b])
    with DAG("down", schedule={{"datasets": [b], "group_by": "day"}}, {}): op(outlets=[c])
    """
DAILY = 'DAG("d", schedule="@daily", start_date="2026-03-01", date_by="interval_start"{})'


@pytest.fixture
def warehouse(rig):
    """Everything is fresh for March and April."""
    rig.define(WAREHOUSE, now="2026-05-01")
    rig.finish()
    rig.pause(False, "trend")
    rig.finish()
    return rig


@pytest.fixture
def chain(rig):
    rig.define(CHAIN.format(""), now="2026-03-04")
    rig.finish()
    return rig


def planned(rig, *dag_ids, first="2026-03-01", **more):
    intervals = rig.plan_repair(*dag_ids, first=first, **more).intervals
    return [f"{each['dag_id']} {short(each['data_interval_start'])}" for each in intervals]


def each_day(dag_id, first, count):
    return [f"{dag_id} {short(at(first) + timedelta(days=n))}" for n in range(count)]


def repaired(rig, *dag_ids, first="2026-03-01", **more):
    """Repair, and return the attempts that this started. A second repair must plan nothing."""
    before = len(rig.executor.started)
    number = rig.repair(*dag_ids, first=first, **more)
    rig.finish()
    assert rig.backfill_summary(number)["state"] == "success"
    assert planned(rig, *dag_ids, first=first, **more) == []
    return started_since(rig, before)


def started_since(rig, count):
    return [
        f"{each.run.dag_id}{'' if each.task_id == 't' else '.' + each.task_id} "
        + short(each.run.logical_date)
        for each in rig.executor.started[count:]
    ]


def unfresh(rig, dag_id="d"):
    return {
        start: state for start, state in rig.interval_states(dag_id).items() if state != "fresh"
    }


def reasons(rig, dag_id, code, **options):
    found = why.explain(rig.installation, dag_id, **options)["reasons"]
    return [each for each in found if each["code"] == code]


def rerun_hours(rig, first, last):
    rig.backfill(first, last, "clicks", reprocess="all")
    rig.finish()


def test_the_worked_cases(warehouse):
    rig = warehouse
    assert [len(rig.runs(name)) for name in ("daily", "monthly", "trend")] == [61, 2, 61]
    assert planned(rig) == []

    rerun_hours(rig, "2026-03-10T05:00", "2026-03-10T06:00")
    expected = ["daily 03-10 00:00", "monthly 03-01 00:00", *each_day("trend", "2026-03-10", 7)]
    assert planned(rig) == expected
    assert {each["reason"] for each in rig.plan_repair(first="2026-03-01").intervals} == {"stale"}
    assert len(unfresh(rig, "trend")) == 7

    rerun_hours(rig, "2026-03-12T09:00", "2026-03-12T09:00")
    expected = ["daily 03-10 00:00", "daily 03-12 00:00", "monthly 03-01 00:00"]
    expected += each_day("trend", "2026-03-10", 9)
    assert planned(rig) == expected
    assert sorted(repaired(rig)) == expected

    rig.write("outside", "2026-03-31T23:00", "2026-04-01T01:00")
    expected = [*each_day("daily", "2026-03-31", 2), "monthly 03-01 00:00", "monthly 04-01 00:00"]
    expected += each_day("trend", "2026-03-31", 8)
    assert planned(rig) == ["clicks 03-31 23:00", "clicks 04-01 00:00", *expected]
    assert sorted(repaired(rig)) == expected


def test_a_failure_blocks_the_rest_which_stays_stale_and_the_next_repair_resumes(warehouse):
    rig = warehouse
    rerun_hours(rig, "2026-03-10T05:00", "2026-03-10T06:00")
    expected, number = planned(rig), rig.repair(first="2026-03-01")
    rig.end("daily", state="failed")
    assert not rig.live()
    row = backfills.require(rig.installation, number)
    assert (row.state, row.counts()["failed"], row.counts()["blocked"]) == ("failed", 1, 8)
    named = [(each["dag_id"], each["why"]) for each in repair.unrepaired(rig.installation, row)]
    assert named == [("daily", "failed"), ("monthly", "blocked"), *[("trend", "blocked")] * 7]
    assert unfresh(rig, "daily") == {"03-10 00:00": "failed"}
    assert unfresh(rig, "monthly") == {"03-01 00:00": "stale"}
    assert list(unfresh(rig, "trend").values()) == ["stale"] * 7
    assert planned(rig) == expected
    assert sorted(repaired(rig)) == expected


def test_it_reaches_outside_the_range_and_the_named_dags_in_both_directions(warehouse):
    rig = warehouse
    rig.write("outside", "2026-03-02T00:00", "2026-03-02T01:00")
    rig.write("outside", "2026-03-20T00:00", "2026-03-20T01:00")
    rig.write("outside", "2026-04-20T00:00", "2026-04-20T01:00")
    assert planned(rig, "trend", first="2026-03-08", last="2026-03-08") == [
        *("clicks 03-02 00:00", "clicks 03-20 00:00", "daily 03-02 00:00", "daily 03-20 00:00"),
        *each_day("trend", "2026-03-02", 7),
        *each_day("trend", "2026-03-20", 7),
        "monthly 03-01 00:00",
    ]
    assert planned(rig, "clicks", "daily", first="2026-04-05", last="2026-04-10") == []


def test_why_names_the_write_at_any_depth(chain):
    chain.write("a", "2026-03-02T10:00", "2026-03-02T11:00")
    write = "The data of a for 2026-03-02 10:00:00 UTC to 2026-03-02 11:00:00 UTC was written"
    for options in ({}, {"at": "2026-03-02"}, {"run": "2026-03-02"}):
        for dag_id in ("up", "down"):
            [reason] = reasons(chain, dag_id, "stale", **options)
            assert write in reason["message"]
            assert reason["remedy"].startswith(f"dagbeat repair {dag_id} --from 2026-03-02T00:00")
    assert not reasons(chain, "down", "stale", at="2026-03-01")
    assert [run["interval_state"] for run in chain.runs("down")] == ["fresh", "stale", "fresh"]


def test_a_write_during_a_readers_run_leaves_it_stale(rig):
    rig.define(CHAIN.format(""), now="2026-03-02")
    rig.step()
    rig.write("a", "2026-03-01T10:00", "2026-03-01T11:00")
    assert unfresh(rig, "up") == {"03-01 00:00": "running"}
    rig.finish()
    assert unfresh(rig, "up") == unfresh(rig, "down") == {"03-01 00:00": "stale"}


def test_only_the_start_of_the_task_that_reads_counts(rig):
    rig.define(f"with {DAILY.format('')}: op('wait') >> op('read', inlets=[a])", now="2026-03-02")
    rig.step()
    rig.write("a", "2026-03-01", "2026-03-02")
    rig.finish()
    assert unfresh(rig) == {}


def test_order_survives_a_restart_and_a_clock_that_goes_back(chain):
    chain.jump("2026-03-03T23:00")
    chain.restart()
    chain.write("a", "2026-03-01", "2026-03-02")
    chain.restart()
    assert repaired(chain) == ["up 03-01 00:00", "down 03-01 00:00"]


def test_events_without_an_interval_and_a_runs_own_writes_make_nothing_stale(rig):
    rig.define(f"with {DAILY.format('')}: op(inlets=[a], outlets=[a])", now="2026-03-04")
    rig.finish()
    rig.emit("a")
    rig.edit(Clear, "2026-03-02")
    rig.finish()
    assert unfresh(rig) == {}


def test_a_stale_run_repeats_the_readers_and_what_is_below_them(rig):
    tasks = "op('first') >> op('of_a', inlets=[a]) >> op('last'); op('of_b', inlets=[b])"
    rig.define(f"with {DAILY.format('')}: {tasks}", now="2026-03-02")
    rig.finish()
    rig.write("a", "2026-03-01", "2026-03-02")
    assert repaired(rig) == ["d.of_a 03-01 00:00", "d.last 03-01 00:00"]


def test_a_failed_run_resumes_from_its_failed_tasks_and_from_readers_of_new_input(rig):
    tasks = "[op('of_a', inlets=[a]), op('of_b', inlets=[b])] >> op('last')"
    rig.define(f"with {DAILY.format('')}: {tasks}", now="2026-03-02")
    rig.step()
    rig.end()
    rig.end(state="failed")
    rig.write("b", "2026-03-01", "2026-03-02")
    assert repaired(rig) == ["d.of_b 03-01 00:00", "d.last 03-01 00:00"]


def test_a_run_that_was_marked_failed_starts_over(chain):
    chain.edit(Mark, "2026-03-02", "up", state="failed")
    assert repaired(chain) == ["up 03-02 00:00", "down 03-02 00:00"]


def test_a_rerun_that_withholds_its_outlet_makes_nothing_below_it_run(chain):
    chain.write("a", "2026-03-01", "2026-03-02")
    number = chain.repair(first="2026-03-01")
    chain.end("up", events=())
    assert not chain.live()
    summary = chain.backfill_summary(number)
    assert (summary["state"], summary["succeeded"], summary["left_alone"]) == ("success", 1, 1)
    assert unfresh(chain, "down") == {}


def test_the_newest_success_decides_manual_runs_included(chain):
    chain.write("a", "2026-03-01", "2026-03-02")
    chain.trigger("up", "2026-03-02")  # which covers the day before
    chain.end("up", state="failed")
    assert unfresh(chain, "up") == {"03-01 00:00": "stale"}
    chain.trigger("up", "2026-03-02")
    chain.finish(timedelta(seconds=1))
    assert unfresh(chain, "up") == {}
    assert repaired(chain) == ["down 03-01 00:00"]


def test_an_interval_without_length_reaches_back_to_the_tick_before(rig):
    schedule = 'schedule=CronTriggerTimetable("@daily", timezone="UTC"), start_date="2026-03-02"'
    source = (
        f'with DAG("d", {schedule}): op(inlets=[a], outlets=[b])\nwith DAG("e", schedule=[b]): op()'
    )
    rig.define(source, now="2026-03-02")
    rig.finish()
    rig.finish("2026-03-03")
    rig.write("a", "2026-03-02T10:00", "2026-03-02T11:00")
    assert unfresh(rig) == unfresh(rig, "e") == {"03-02 00:00": "stale"}
    assert repaired(rig) == ["d 03-03 00:00", "e 03-03 00:00"]


def test_a_run_of_events_reads_and_writes_their_intervals_and_nothing_between(rig):
    rig.define(
        """
        with DAG("e", schedule=[a], is_paused_upon_creation=True): op(inlets=[c], outlets=[b])
        with DAG("d", schedule="@daily", start_date="2026-03-01", date_by="interval_start"):
            op(inlets=[b])
        """,
        now="2026-03-04",
    )
    rig.finish()
    rig.write("a", "2026-03-01", "2026-03-02")
    rig.write("a", "2026-03-03", "2026-03-04")
    rig.pause(False, "e")
    rig.finish()
    assert list(unfresh(rig)) == ["03-01 00:00", "03-03 00:00"]
    rig.write("c", "2026-03-02", "2026-03-03")
    assert unfresh(rig, "e") == {}


def test_with_depends_on_past_all_later_intervals_follow_in_order(rig):
    rig.define(f"with {DAILY.format('')}: op(depends_on_past=True)", now="2026-03-05")
    rig.finish()
    assert unfresh(rig) == {}
    rig.edit(Clear, "2026-03-02")
    rig.finish()
    assert unfresh(rig) == {"03-03 00:00": "stale", "03-04 00:00": "stale"}
    assert repaired(rig, first="2026-03-04") == ["d 03-03 00:00", "d 03-04 00:00"]


def test_with_depends_on_past_a_failure_blocks_what_follows(rig):
    rig.define(f"with {DAILY.format('')}: op(depends_on_past=True, inlets=[a])", now="2026-03-04")
    rig.finish()
    rig.write("a", "2026-03-01", "2026-03-02")
    number = rig.repair(first="2026-03-01")
    rig.end(state="failed")
    assert rig.backfill_summary(number)["blocked"] == 2
    assert list(unfresh(rig).values()) == ["failed", "stale", "stale"]
    assert repaired(rig) == each_day("d", "2026-03-01", 3)


def test_a_dag_that_reads_its_own_past_goes_one_interval_at_a_time(rig):
    task = "op(inlets=[a, b.lookback('1d')], outlets=[b])"
    rig.define(f"with {DAILY.format(', max_active_runs=1')}: {task}", now="2026-03-05")
    rig.finish()
    rig.define(f"with {DAILY.format('')}: {task}")
    rig.write("a", "2026-03-02", "2026-03-03")
    rig.repair(first="2026-03-01", last="2026-03-02")
    for day in ("03-02", "03-03", "03-04"):
        assert rig.live_dates() == [f"{day} 00:00"]
        rig.end()
    assert unfresh(rig) == {}


def test_it_goes_round_a_cycle_once(rig):
    rig.define(
        f"""
        with {DAILY.format("")}: op(inlets=[b], outlets=[a])
        with DAG("e", schedule=[a]): op(outlets=[b])
        """,
        now="2026-03-02",
    )
    rig.finish()
    assert repaired(rig) == ["d 03-01 00:00", "e 03-01 00:00"]


def test_its_writes_start_nothing_and_fire_no_trigger(rig):
    rig.define(
        f"""
        from dag_parser.dynamic.triggers import Change, OnDag
        with {DAILY.format("")}: op(inlets=[a], outlets=[b])
        with DAG("e", schedule=[b]): op()
        with DAG("f", triggers=[Change(b), OnDag("d", backfills=True, overlap="parallel")]): op()
        """,
        now="2026-03-02",
    )
    rig.finish()
    counts = [len(rig.runs(name)) for name in "def"]
    rig.write("a", "2026-03-01", "2026-03-02")
    assert repaired(rig) == ["d 03-01 00:00", "e 03-01 00:00"]
    assert [len(rig.runs(name)) for name in "def"] == counts


def test_it_leaves_paused_dags_alone_with_what_is_stale_only_through_them(chain):
    chain.write("a", "2026-03-01", "2026-03-02")
    chain.pause(True, "up")
    proposal = chain.plan_repair(first="2026-03-01")
    assert proposal.plan is None
    assert [(each["dag_id"], each["why"]) for each in proposal.left_alone] == [
        ("up", "the DAG is paused"),
        ("down", "it reads an interval that is left alone"),
    ]


def test_it_never_runs_a_writeback_again(rig):
    rig.define(CHAIN.format(""), now="2026-03-02")
    rig.finish()
    rig.define(CHAIN.format("writeback=True, acknowledged=True, runs_as='w'"))
    rig.write("a", "2026-03-01", "2026-03-02")
    [left] = rig.plan_repair(first="2026-03-01").left_alone
    assert (left["dag_id"], "writeback" in left["why"]) == ("down", True)
    assert repaired(rig) == ["up 03-01 00:00"]


def test_missing_intervals_run_only_when_asked_for(rig):
    rig.define(CHAIN.format("").replace("date_by", "catchup=False, date_by"), now="2026-03-04")
    rig.finish()
    assert list(unfresh(rig, "up").values()) == ["missing"] * 2
    assert planned(rig) == []
    assert sorted(repaired(rig, missing=True)) == [
        *each_day("down", "2026-03-01", 2),
        *each_day("up", "2026-03-01", 2),
    ]
    assert rig.consumed("down") == ["b"] * 3


def test_a_missing_period_whose_inputs_will_not_cover_it_is_left_alone(rig):
    rig.define('with DAG("d", schedule={"datasets": [a], "group_by": "day"}): op()', "2026-03-04")
    rig.write("a", "2026-03-01T00:00", "2026-03-01T23:00")
    proposal = rig.plan_repair(first="2026-03-01", missing=True)
    assert (proposal.plan, [each["why"] for each in proposal.left_alone]) == (
        None,
        ["it waits for a"],
    )


def test_it_yields_to_live_ticks_and_goes_on_after_a_restart(rig):
    rig.define(f"with {DAILY.format(', max_active_runs=1')}: op(inlets=[a])", now="2026-03-04")
    rig.finish()
    rig.write("a", "2026-03-01", "2026-03-04")
    before = len(rig.executor.started)
    rig.repair(first="2026-03-01")
    rig.step("2026-03-05")
    rig.end()
    rig.end()
    assert started_since(rig, before) == ["d 03-01 00:00", "d 03-04 00:00", "d 03-02 00:00"]
    rig.restart()
    rig.finish()
    assert started_since(rig, 0) == ["d 03-02 00:00", "d 03-03 00:00"]
    assert unfresh(rig) == {}


def test_the_same_words_resume_it_and_a_cancel_leaves_the_rest_stale(chain):
    chain.write("a", "2026-03-01", "2026-03-02")
    number = chain.repair(since="7d")
    chain.jump(timedelta(minutes=1))
    assert chain.plan_repair(since="7d").unfinished == number
    chain.ask(CancelBackfill(number, "ann"))
    assert unfresh(chain, "up") == {"03-01 00:00": "failed"}
    assert unfresh(chain, "down") == {"03-01 00:00": "stale"}


def test_two_repairs_at_once_run_each_interval_once(chain):
    chain.write("a", "2026-03-01", "2026-03-03")
    before = len(chain.executor.started)
    assert chain.repair(since="7d") != chain.repair(since="8d")
    chain.finish()
    expected = [*each_day("down", "2026-03-01", 2), *each_day("up", "2026-03-01", 2)]
    assert sorted(started_since(chain, before)) == expected


def test_it_waits_for_a_cleared_producer_that_is_still_running(chain):
    chain.edit(Clear, "2026-03-02", "up")
    assert unfresh(chain, "down") == {"03-02 00:00": "stale"}
    assert repaired(chain) == ["down 03-02 00:00"]


def test_what_has_been_pruned_counts_as_fresh_and_as_covered(rig):
    source = """
        with DAG("up", schedule="@daily", start_date="2026-02-01", date_by="interval_start"):
            op(inlets=[a], outlets=[b])
        with DAG("d", schedule={"datasets": [b], "group_by": "month"}): op()
        """
    rig.define(source, now="2026-02-20")
    rig.finish()
    rig.write("a", "2026-02-01", "2026-02-02")
    rig.jump("2026-02-20T12:00")
    rig.ask(Prune(tuple(row.id for row in rig.table("runs")), rig.clock.now()))
    maintenance.prune(rig.installation, timedelta(hours=1))
    assert rig.table("events") == rig.table("late_writes") == []
    rig.finish("2026-03-01")
    assert rig.dates() == ["02-01 00:00"]
    assert planned(rig, first="2026-02-01", missing=True) == []


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"first": "2026-03-02", "last": "2026-03-01T12:00"}, "is not before"),
        ({"first": "2027-01-01"}, "is not before the present"),
        ({"first": "1900-01-01"}, "the limit is 7,500 days"),
        ({"since": "99999999d"}, "the limit is 7,500 days"),
        ({"since": "-1d"}, "neither a length of time"),
        ({"since": "7"}, "neither a length of time"),
        ({}, "Give either"),
        ({"first": "2026-03-01", "since": "1d"}, "Give either"),
    ],
)
def test_a_bad_range_is_refused(chain, asked, message):
    with pytest.raises(UserError, match=message):
        chain.repair(**asked)


class TestRepairWithin:
    @pytest.fixture
    def auto(self, rig):
        rig.define(CHAIN.format("repair_within='2d'"), now="2026-03-04")
        rig.finish()
        return rig

    def test_a_burst_of_writes_gives_one_rerun(self, auto):
        for _ in range(5):
            auto.write("b", "2026-03-03T10:00", "2026-03-03T11:00")
            auto.step(timedelta(seconds=5))
            assert not auto.live() and not auto.engine.idle()
        before = len(auto.executor.started)
        auto.finish(timedelta(seconds=5))
        auto.finish(timedelta(hours=1))
        assert started_since(auto, before) == ["down 03-03 00:00"]
        assert unfresh(auto, "down") == {}

    def test_older_intervals_and_other_dags_are_left_stale(self, auto):
        auto.write("b", "2026-03-01", "2026-03-02")
        auto.write("a", "2026-03-03", "2026-03-04")
        auto.step(timedelta(minutes=1))
        assert not auto.live() and not auto.table("backfills")

    def test_a_failure_is_not_tried_again(self, auto):
        auto.write("b", "2026-03-03", "2026-03-04")
        auto.step(timedelta(minutes=1))
        auto.end(state="failed")
        auto.write("b", "2026-03-03", "2026-03-04")
        auto.restart()
        auto.step(timedelta(minutes=10))
        assert not auto.live() and len(auto.table("backfills")) == 1

    def test_a_new_leader_and_an_unpause_find_what_is_stale(self, auto):
        auto.write("b", "2026-03-03", "2026-03-04")
        auto.restart()
        auto.finish()
        assert started_since(auto, 0) == ["down 03-03 00:00"]
        auto.pause(True, "down")
        auto.write("b", "2026-03-03", "2026-03-04")
        auto.step(timedelta(minutes=1))
        assert not auto.live()
        auto.pause(False, "down")
        auto.finish(timedelta(minutes=1))
        assert unfresh(auto, "down") == {}

    def test_a_cycle_is_refused_at_ingest(self, rig):
        source = CHAIN.format("repair_within='2d'").replace("inlets=[a]", "inlets=[c]")
        with pytest.raises(AssertionError, match="on a cycle of datasets with down, up"):
            rig.define(source)
