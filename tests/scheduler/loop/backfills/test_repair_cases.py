"""Repairs of every shape of run, and repairs that something else happens to."""

from datetime import timedelta

import pytest

from dag_parser.spec.attempt import EmittedEvent
from scheduler.actions import simulate
from scheduler.rules.requests import Clear, DeleteDag, Mark, Prune
from tests.scheduler.loop.backfills.test_repair import (
    CHAIN,
    DAILY,
    planned,
    repaired,
    started_since,
    unfresh,
)
from tests.support.rig import at, short


@pytest.fixture
def chain(rig):
    rig.define(CHAIN.format(""), now="2026-03-04")
    rig.finish()
    return rig


def one_day(rig, tasks, options=""):
    rig.define(f"with {DAILY.format(options)}: {tasks}", now="2026-03-02")
    rig.step()


def test_a_reader_that_a_branch_has_skipped_stays_skipped(rig):
    branch = "BranchPythonOperator(task_id='choose', python_callable=lambda: 'left')"
    one_day(rig, f"{branch} >> [op('left', inlets=[a]), op('right', inlets=[a, b])]")
    rig.end(skips=("right",))
    rig.finish()
    rig.write("b", "2026-03-01", "2026-03-02")
    assert unfresh(rig) == {}
    rig.write("a", "2026-03-01", "2026-03-02")
    assert repaired(rig) == ["d.left 03-01 00:00"]


def test_a_stale_run_does_not_repeat_a_failure_that_it_had_tolerated(rig):
    one_day(rig, "[op('read', inlets=[a]), op('optional')] >> op('last', trigger_rule='all_done')")
    rig.end(task_id="optional", state="failed")
    rig.finish()
    rig.write("a", "2026-03-01", "2026-03-02")
    assert repaired(rig) == ["d.read 03-01 00:00", "d.last 03-01 00:00"]


def test_a_retry_reads_what_was_written_before_it(rig):
    one_day(rig, "op(inlets=[a], retries=1, retry_delay=timedelta(0))")
    rig.write("a", "2026-03-01", "2026-03-02")
    rig.end(state="failed")
    rig.finish()
    assert unfresh(rig) == {}


def test_a_reader_runs_again_between_its_setup_and_its_teardown(rig):
    one_day(rig, "(s := op('up')) >> op(inlets=[a]) >> op('down').as_teardown(setups=s)")
    rig.finish()
    rig.write("a", "2026-03-01", "2026-03-02")
    assert repaired(rig) == ["d.up 03-01 00:00", "d 03-01 00:00", "d.down 03-01 00:00"]


def test_one_instance_that_started_before_the_write_makes_a_mapped_reader_stale(rig):
    task = "PythonOperator.partial(task_id='t', python_callable=print, inlets=[a], "
    one_day(rig, task + "max_active_tis_per_dag=1).expand(op_args=[[1], [2]])")
    rig.end(items=("[1]", "[2]"))
    rig.write("a", "2026-03-01", "2026-03-02")
    rig.finish()
    assert unfresh(rig) == {"03-01 00:00": "stale"}
    rig.repair(first="2026-03-01")
    rig.end(items=("[1]", "[2]"))
    assert rig.tasks() == {"t[0]": "running", "t[1]": "queued"}
    rig.finish()
    assert unfresh(rig) == {}


@pytest.mark.parametrize("schedule", ["[a]", "{'datasets': [a], 'group_by': 'day'}"])
def test_a_run_that_is_repaired_gets_the_events_that_made_it_stale(rig, schedule):
    source = f"""
        with DAG("up", schedule="@daily", start_date="2026-03-01", date_by="interval_start"):
            op(outlets=[a])
        with DAG("d", schedule={schedule}): op()
        """
    rig.define(source, now="2026-03-02")
    rig.finish()
    for events in ("aa", "aaa"):
        rig.backfill("2026-03-01", "2026-03-01", "up", reprocess="all")
        rig.finish()
        assert repaired(rig) == ["d 03-01 00:00"]
        assert rig.consumed() == [events]
    rig.edit(Mark, state="failed")
    assert repaired(rig) == ["d 03-01 00:00"]
    assert rig.consumed() == ["aaa"]


def test_staleness_and_repairs_follow_a_dataset_that_is_written_through_an_alias(rig):
    source = f"""
        from airflow.sdk import AssetAlias
        with {DAILY.format("")}: op(inlets=[a], outlets=[AssetAlias("x")])
        with DAG("e", schedule={{"datasets": [b], "group_by": "day"}}): op()
        """
    events = EmittedEvent("b"), EmittedEvent("alias:x", '{"_dataset": "b"}')
    rig.define(source, now="2026-03-02")
    rig.step()
    rig.end(events=events)
    rig.finish()
    rig.write("a", "2026-03-01", "2026-03-02")
    assert unfresh(rig, "e") == {"03-01 00:00": "stale"}
    rig.restart()
    rig.repair(first="2026-03-01")
    assert not rig.live("e")
    rig.end("d", events=events)
    rig.end("e")
    assert planned(rig) == []
    rig.step("2026-03-03")
    rig.end("d", events=())
    rig.write("b", "2026-03-02T00:00", "2026-03-02T01:00")
    assert not rig.live()  # since a run that adds nothing to its alias covers nothing


def test_a_task_that_was_skipped_and_then_runs_makes_the_runs_that_depend_on_it_stale(rig):
    rig.define(f"with {DAILY.format('')}: op('first') >> op(depends_on_past=True)", "2026-03-02")
    rig.step()
    rig.end(state="skipped")
    rig.finish("2026-03-03")
    rig.edit(Clear, "2026-03-01")
    rig.finish()
    assert unfresh(rig) == {"03-02 00:00": "stale"}


def test_an_interval_that_a_live_event_is_about_to_run_is_not_repaired_too(rig):
    rig.define(
        f"with {DAILY.format('')}: op(outlets=[b])\nwith DAG('e', schedule=[b]): op(inlets=[c])",
        now="2026-03-02",
    )
    rig.finish()
    rig.write("c", "2026-03-01", "2026-03-02")
    rig.trigger(logical_date="2026-03-02")
    before = len(rig.executor.started)
    rig.repair(first="2026-03-01")
    rig.finish(timedelta(seconds=1))
    assert started_since(rig, before) == ["e 03-02 00:00"]
    assert planned(rig) == []


def test_of_two_repairs_neither_succeeds_over_an_interval_that_fails(chain):
    chain.write("a", "2026-03-01", "2026-03-02")
    numbers = chain.repair(since="7d"), chain.repair(since="8d")
    chain.end("up")
    while chain.live():
        chain.end("down", state="failed")
    assert [chain.backfill_summary(each)["state"] for each in numbers] == ["failed", "failed"]


def test_a_repair_waits_for_a_backfill_of_the_same_interval_and_does_not_repeat_it(chain):
    chain.write("a", "2026-03-01", "2026-03-02")
    before = len(chain.executor.started)
    chain.backfill("2026-03-01", "2026-03-01", "up", reprocess="all", downstream=True)
    chain.repair(first="2026-03-01")
    chain.finish()
    assert started_since(chain, before) == ["up 03-01 00:00", "down 03-01 00:00"]
    assert planned(chain) == []


def test_a_dag_that_is_paused_meanwhile_is_left_alone_and_its_history_says_so(chain):
    chain.write("a", "2026-03-01", "2026-03-02")
    number = chain.repair(first="2026-03-01")
    chain.pause(True, "down")
    chain.finish()
    assert chain.backfill_summary(number)["left_alone"] == 1
    assert unfresh(chain, "down") == {"03-01 00:00": "stale"}
    own = [each for each in chain.history("down") if each["trigger_id"] == f"repair-{number}"]
    assert [(each["outcome"], each["reason"]) for each in own] == [("skipped", "the DAG is paused")]


def test_an_edit_a_clear_and_a_prune_meanwhile_leave_nothing_stale(chain):
    chain.write("a", "2026-03-01", "2026-03-03")
    number = chain.repair(first="2026-03-01")
    chain.define(CHAIN.format("").replace("op(outlets=[c])", "op('new', outlets=[c])"))
    chain.end("up", count=1)
    chain.edit(Clear, "2026-03-01", "down")
    assert chain.ask(Prune(tuple(row.id for row in chain.table("runs")), at("2027-01-01"))) == []
    chain.finish()
    assert chain.backfill_summary(number)["state"] == "success"
    assert planned(chain) == []


def test_a_dag_that_leaves_its_folder_meanwhile_does_not_hold_up_the_repair(chain):
    chain.write("a", "2026-03-01", "2026-03-02")
    number = chain.repair(first="2026-03-01")
    chain.define(CHAIN.partition('with DAG("down"')[0])
    chain.finish()
    assert chain.backfill_summary(number)["state"] == "success"
    chain.ask(DeleteDag("down"))
    chain.write("a", "2026-03-01", "2026-03-02")
    assert repaired(chain) == ["up 03-01 00:00"]


def test_after_a_failure_on_a_cycle_the_next_repair_starts_there_and_leaves_nothing(rig):
    source = f"""
        with {DAILY.format("")}: op(inlets=[b], outlets=[a])
        with DAG("e", schedule=[a]): op(outlets=[b])
        """
    rig.define(source, now="2026-03-03")
    rig.finish()  # one run of `e` covers both days
    rig.repair(first="2026-03-01")
    while rig.live("d"):
        rig.end("d")
    rig.end("e", state="failed")
    assert repaired(rig) == ["e 03-02 00:00", "d 03-01 00:00", "d 03-02 00:00"]


@pytest.mark.parametrize("by_repair", [False, True])
def test_a_task_that_an_edit_has_removed_keeps_no_run_stale(rig, by_repair):
    source = 'with DAG("d", schedule=dict(datasets=[a], group_by="day")): op("{}")'
    rig.define(source.format("old"), now="2026-03-02")
    for _ in range(2):
        rig.write("a", "2026-03-01", "2026-03-02")
        rig.finish()
    rig.define(source.format("new"))
    if by_repair:
        assert repaired(rig) == ["d.new 03-01 00:00"]
    else:
        rig.edit(Clear)
        rig.finish()
    assert unfresh(rig) == {}


def test_a_reader_that_is_marked_a_success_is_fresh_until_the_next_write(rig):
    one_day(rig, "op('first') >> op(inlets=[a])")
    rig.end(state="failed")
    rig.write("a", "2026-03-01", "2026-03-02")
    rig.edit(Mark, state="success")
    assert unfresh(rig) == {}
    rig.write("a", "2026-03-01", "2026-03-02")
    assert unfresh(rig) == {"03-01 00:00": "stale"}


def test_a_run_that_is_cleared_after_its_repair_starts_its_consumers_again(rig):
    source = f"""
        with {DAILY.format("")}: op(inlets=[a], outlets=[b])
        with DAG("e", schedule=[b]): op()
        """
    rig.define(source, now="2026-03-02")
    rig.finish()
    rig.write("a", "2026-03-01", "2026-03-02")
    assert repaired(rig) == ["d 03-01 00:00", "e 03-01 00:00"]
    rig.edit(Clear)
    rig.finish(timedelta(seconds=1))
    assert (rig.states("e"), planned(rig)) == (["success"] * 2, [])


def test_a_repair_does_not_use_up_an_event_that_waits_for_another(rig):
    rig.define('with DAG("d", schedule=[a, b]): op()', now="2026-03-02")
    for uri in "aba":
        rig.write(uri, "2026-03-01", "2026-03-02")
        rig.finish()
    assert repaired(rig) == ["d 03-01 00:00"]
    rig.write("b", "2026-03-01", "2026-03-02")
    assert len(rig.runs()) == 2


def test_the_range_is_in_each_dags_own_zone(rig):
    rig.define(
        """
        for name, zone in [("tokyo", "Asia/Tokyo"), ("la", "America/Los_Angeles")]:
            with DAG(name, schedule="@daily", start_date="2026-03-01", timezone=zone):
                op(inlets=[a])
        """,
        now="2026-03-06",
    )
    rig.finish()
    rig.write("a", "2026-02-01", "2026-03-06")
    day = {"first": "2026-03-03", "last": "2026-03-03"}
    assert sorted(planned(rig, **day)) == ["la 03-03 08:00", "tokyo 03-02 15:00"]


def test_a_run_reads_what_it_waits_for_with_its_lookback(rig):
    waiting = DAILY.format(", wait_for=[a.lookback('1d')], wait_timeout='2h'")
    rig.define(f"with {waiting}: op()", now="2026-03-01")
    for day in (2, 3, 4):
        rig.step(f"2026-03-0{day}")
        rig.emit("a")
        rig.finish()
    rig.write("a", "2026-03-01", "2026-03-02")
    assert repaired(rig) == ["d 03-01 00:00", "d 03-02 00:00"]


def test_all_that_a_pruned_run_of_events_covered_is_not_missing(rig):
    source = f"""
        with {DAILY.format("")}: op(outlets=[a])
        with DAG("e", schedule=[a], is_paused_upon_creation=True): op()
        """
    rig.define(source, now="2026-03-04")
    rig.finish()
    rig.pause(False, "e")
    rig.finish()
    rig.ask(Prune((rig.run_row(dag_id="e").id,), at("2027-01-01")))
    assert rig.runs("e") == planned(rig, missing=True) == []


def test_once_a_task_with_depends_on_past_is_cleared_the_later_runs_are_stale(rig):
    one_day(rig, "op(inlets=[a], depends_on_past=True)", ", catchup=False")
    rig.finish()
    rig.finish("2026-03-05")
    rig.edit(Clear, "2026-03-01")
    assert unfresh(rig)["03-04 00:00"] == "stale"
    rig.end(state="failed")
    assert unfresh(rig)["03-04 00:00"] == "stale"
    assert repaired(rig, first="2026-03-04") == ["d 03-01 00:00", "d 03-04 00:00"]


class TestRepairWithin:
    def test_behind_a_failure_that_it_depends_on_an_interval_stays_stale(self, rig):
        one_day(rig, "op(inlets=[a], depends_on_past=True)", ", repair_within='7d'")
        rig.finish("2026-03-03")
        rig.write("a", "2026-03-01", "2026-03-02")
        rig.step(timedelta(minutes=1))
        rig.end(state="failed")
        rig.write("a", "2026-03-02", "2026-03-03")
        rig.step(timedelta(minutes=1))
        assert list(unfresh(rig).values()) == ["failed", "stale"]
        assert all(row.ended_at for row in rig.table("backfills"))

    def test_a_failed_run_that_a_person_resumes_is_repaired_if_it_is_then_stale(self, rig):
        one_day(rig, "op(inlets=[a]) >> op('last')", ", repair_within='7d'")
        rig.end()
        rig.end(state="failed")
        rig.write("a", "2026-03-01", "2026-03-02")
        rig.step(timedelta(minutes=1))
        rig.edit(Clear, failed=True)
        rig.finish()
        rig.finish(timedelta(minutes=1))
        assert unfresh(rig) == {}

    def test_writes_that_never_pause_get_a_rerun_after_five_minutes(self, rig):
        one_day(rig, "op(inlets=[a])", ", repair_within='7d'")
        rig.finish()
        for _ in range(34):
            assert not rig.live()
            rig.write("a", "2026-03-01", "2026-03-02")
            rig.step(timedelta(seconds=9))
        assert rig.live_dates() == ["03-01 00:00"]

    def test_a_write_during_the_rerun_gives_one_more(self, rig):
        one_day(rig, "op(inlets=[a])", ", repair_within='7d'")
        for _ in range(2):
            rig.write("a", "2026-03-01", "2026-03-02")
            rig.step(timedelta(minutes=1))
            rig.end()
        rig.finish()
        rig.finish(timedelta(hours=1))
        assert (len(rig.executor.started), unfresh(rig)) == (3, {})


class TestSimulate:
    def forecast(self, rig, **options):
        until = rig.clock.now() + timedelta(hours=1)
        seconds = {row.dag_id: 60 for row in rig.table("dags")}
        found = simulate.simulate(rig.installation, until, durations=seconds, **options)["runs"]
        return [f"{each['dag_id']} {short(each['logical_date'])}" for each in found]

    @pytest.mark.parametrize("schedule", ["'@daily'", "{'datasets': [b], 'group_by': 'day'}"])
    def test_it_foresees_an_unattended_repair_and_no_second_one(self, rig, schedule):
        rig.define(
            f"""
            options = dict(start_date="2026-03-01", repair_within="7d")
            with DAG("d", schedule={schedule}, **options): op("first") >> op(inlets=[a])
            """,
            now="2026-03-04",
        )
        rig.write("b", "2026-03-01", "2026-03-04")
        rig.finish()
        rig.write("a", "2026-03-01", "2026-03-02")
        expected, before = self.forecast(rig), len(rig.executor.started)
        rig.finish(timedelta(minutes=1))
        assert started_since(rig, before) == expected != []
        assert self.forecast(rig) == []

    def test_it_foresees_the_rest_of_a_repair(self, chain):
        chain.write("a", "2026-03-01", "2026-03-02")
        chain.repair(first="2026-03-01")
        assert self.forecast(chain) == ["up 03-01 00:00", "down 03-01 00:00"]
        assert self.forecast(chain, dag_ids=["down"]) == ["down 03-01 00:00"]

    def test_it_foresees_a_period_that_is_partly_covered(self, rig):
        rig.define(CHAIN.format("").replace("@daily", "@hourly"), now="2026-03-01T23:30")
        rig.finish()
        assert self.forecast(rig) == ["up 03-01 23:00", "down 03-01 00:00"]
