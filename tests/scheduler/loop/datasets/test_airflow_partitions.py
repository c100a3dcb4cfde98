"""Airflow 3's partitions of time. The keys here are those that Airflow 3.3.2's own classes give."""

import re

import pytest

from dag_parser.airflow_compat import install
from dag_parser.airflow_compat.unsupported.hints import hint_for
from dag_parser.timetables.partitions import partition_at
from scheduler.rules.datasets.partitioning import mismatches
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.schedules.schedule import Schedule
from tests.support.commands import Dagbeat
from tests.support.rig import at, short
from tests.support.sdk import load

TOP = """\
from airflow.sdk import (
    DAG, Asset, AssetAlias, AssetOrTimeSchedule, CronPartitionTimetable, DayWindow, FanOutMapper,
    HourWindow, IdentityMapper, MonthWindow, PartitionedAssetTimetable, RollupMapper, WaitForAll,
    StartOfDayMapper, StartOfHourMapper, StartOfMonthMapper, StartOfWeekMapper, WeekWindow, Window,
    task,
)
from airflow.providers.standard.operators.empty import EmptyOperator

a, b, c, d = (Asset(name, uri=f"s3://{name}") for name in "abcd")

def make(name, schedule, *outlets, **more):
    with DAG(name, schedule=schedule, is_paused_upon_creation=False, **more):
        if name.startswith("empty"):
            return EmptyOperator(task_id="t", outlets=list(outlets))

        @task(outlets=list(outlets))
        def t(partition_key, partition_date, dag_run):
            assert dag_run.partition_key == partition_key
            assert dag_run.partition_date == partition_date
            print(f"key {partition_key} at {partition_date.isoformat()}")
        t()

def cron(text, timezone="UTC", **more):
    return CronPartitionTimetable(text, timezone=timezone, **more)

def on(assets, mapper=IdentityMapper(), **more):
    return PartitionedAssetTimetable(assets=assets, default_partition_mapper=mapper, **more)

def up(mapper, window, kind=RollupMapper, **more):
    return kind(upstream_mapper=mapper, window=window, **more)

def down(mapper, window, **more):
    return up(mapper, window, FanOutMapper, **more)

hour, day = StartOfHourMapper(), StartOfDayMapper()
by_day = up(day, DayWindow(), wait_policy=WaitForAll())
"""


@pytest.fixture(autouse=True)
def airflow_names():
    install()


def heads(source):
    return {name: spec.head for name, spec in load(TOP + source).specs.items()}


def keys(rig, dag_id):
    return [rig.show(run["run_id"], dag_id)["partition_key"] for run in rig.runs(dag_id)]


@pytest.mark.parametrize(
    ("timetable", "tick", "key", "interval"),
    [
        ("'0 * * * *'", "03-29 00:00", "2026-03-29T00:00:00", "03-29 00:00, 03-29 01:00"),
        ("'15 * * * *'", "03-29 00:15", "2026-03-29T00:15:00", "03-29 00:00, 03-29 01:00"),
        (
            "'*/20 * * * *', run_offset=1",
            "03-29 00:00",
            "2026-03-29T00:20:00",
            "03-29 00:20, 03-29 00:40",
        ),
        (
            "'0 6 * * *', 'Europe/Paris'",
            "03-29 04:00",
            "2026-03-29T06:00:00",
            "03-28 23:00, 03-29 22:00",
        ),
        (
            "'0 6 * * 1-5', run_offset=-1, key_format='%F'",
            "03-30 06:00",
            "2026-03-27",
            "03-27 00:00, 03-28 00:00",
        ),
        ("'0 0 * * 0'", "03-29 00:00", "2026-03-29T00:00:00", "03-23 00:00, 03-30 00:00"),
        (
            "'0 3 15 * *', run_offset=-2",
            "04-15 03:00",
            "2026-02-15T03:00:00",
            "02-01 00:00, 03-01 00:00",
        ),
    ],
)
def test_a_tick_has_airflow_s_key_and_covers_its_partition(timetable, tick, key, interval):
    head = heads(f"make('d', cron({timetable}), start_date=datetime(2026, 3, 29))")["d"]
    schedule = Schedule.of(head, at("2026-01-01"))
    first = schedule.tick(schedule.next_after(None))
    date, start, end = first.dates
    assert (short(first.at), f"{short(start)}, {short(end)}") == (tick, interval)
    assert partition_at(head.partitioning, start, end) == (key, date)
    assert list(schedule.ticks_over((start, end))) == [first]
    assert schedule.ticks_dated(date, date) == (first.at, first.at)


@pytest.mark.parametrize("offset", [-2, -1, 0, 1])
def test_rollups_run_once_for_each_period_and_are_repaired(rig, offset):
    source = f"""
since = dict(start_date="2026-03-08T20:00", catchup=True)
make("hours", cron("0 * * * *", run_offset={offset}), a, **since)
make("days", on(a, by_day), b)
make("same", on(Asset.ref(name="b")), c)
make("weeks", on(c, up(StartOfWeekMapper(input_format="%Y-%m-%d"), WeekWindow())))"""
    rig.define(TOP + source, now="2026-03-16T03:00")
    rig.finish()
    week = [f"2026-03-{day:02}" for day in range(9, 16)]
    assert keys(rig, "days") == keys(rig, "same") == week
    assert keys(rig, "weeks") == ["2026-03-09 (W11)"]

    rig.backfill("2026-03-10T23:00", "2026-03-10T23:00", "hours", reprocess="all")
    rig.finish()
    planned = rig.plan_repair(first="2026-03-01").intervals
    assert [(each["dag_id"], short(each["data_interval_start"])) for each in planned] == [
        ("days", "03-10 00:00"),
        ("same", "03-10 00:00"),
        ("weeks", "03-09 00:00"),
    ]
    rig.repair(first="2026-03-01")
    rig.finish()
    assert rig.plan_repair(first="2026-03-01").intervals == []


def test_a_rollup_runs_as_soon_as_its_last_partition_is_there(rig):
    hours = "make('hours', cron('0 * * * *'), a, start_date=datetime(2026, 3, 9), catchup=True)"
    rig.define(f"{TOP}{hours}\nmake('d', on(a, by_day))", now="2026-03-09T22:59")
    rig.finish()
    assert keys(rig, "d") == []
    rig.finish("2026-03-09T23:00")
    assert (keys(rig, "d"), rig.states()) == (["2026-03-09"], ["success"])


@pytest.mark.parametrize("offset", [-1, 0])
def test_a_backfill_is_by_the_partitions_dates(rig, offset):
    hours = f"make('hours', cron('0 * * * *', run_offset={offset}), a, start_date='2100-01-01')"
    rig.define(f"{TOP}{hours}\nmake('d', on(a, by_day), b)\nmake('same', on(b))", now="2026-04-01")
    rig.backfill("2026-03-09", "2026-03-09", "hours", downstream=True)
    rig.finish()
    assert keys(rig, "hours") == [f"2026-03-09T{hour:02}:00:00" for hour in range(24)]
    assert keys(rig, "d") == keys(rig, "same") == ["2026-03-09"]


def test_a_manual_run_is_for_a_partition_that_has_begun(rig):
    source = """
make("days", cron("0 6 * * *", "Asia/Tokyo"), a, start_date="2100-01-01")
make("same", on(a))
make("whole", on(a, StartOfDayMapper(timezone="Asia/Tokyo")), b)
make("same_day", on(b))"""
    rig.define(TOP + source, now="2026-03-10T12:00")
    for name in ("days", "same", "whole", "same_day"):
        rig.trigger(name)
    assert keys(rig, "days") == keys(rig, "same") == ["2026-03-10T06:00:00"]
    assert (keys(rig, "whole"), keys(rig, "same_day")) == (["2026-03-09"], ["2026-03-10"])


def test_a_mapper_for_an_asset_that_is_not_awaited_gets_a_warning():
    source = "make('d', on(Asset.ref(name='a'), partition_mapper_config={a: day, b: day}))"
    [warning] = load(TOP + source).warnings
    assert "partition_mapper_config has 'b'" in warning.message


def test_tasks_get_the_keys(tmp_path):
    source = """
since = {"start_date": "2026-03-11T21:00", "catchup": True}
make("empty_a", cron("0 * * * *"), a, **since)
make("quarter_past", cron("15 * * * *"), b, **since)
make("both", on(a & b, StartOfHourMapper()), c)
make("same", on(c))
make("empty_weekly", cron("0 0 * * 1"), d, start_date="2026-03-09")
make("days", on(d, FanOutMapper(upstream_mapper=StartOfWeekMapper(), window=WeekWindow())))
"""
    with Dagbeat(tmp_path, now="2026-03-11 21:30") as dagbeat:
        dagbeat.write({"flow.py": TOP + source})
        assert dagbeat.json("ingest", "--dry-run", "--strict")["warnings"] == []
        dagbeat.run("serve", "--until-idle")

        def printed(name):
            runs = dagbeat.json("runs", "list", name)
            logs = "".join(dagbeat.call("logs", name, run["run_id"], "t").out for run in runs)
            return re.findall(r"key (.*) at (.*)\+00:00", logs)

        assert printed("quarter_past") == [("2026-03-11T21:15:00", "2026-03-11T21:15:00")]
        assert printed("both") == printed("same") == [("2026-03-11T21", "2026-03-11T21:00:00")]
        assert [key for key, _ in printed("days")] == [f"2026-03-{n:02}" for n in range(9, 16)]


@pytest.mark.parametrize(
    ("schedule", "said"),
    [
        ("cron('@daily', run_offset=timedelta(1))", "run_offset"),
        ("cron('@daily', run_offset=10**9)", "run_offset"),
        ("cron('@once')", "a cron such as"),
        ("cron('@daily'), timezone='Asia/Tokyo'", "the partitions are in UTC"),
        ("AssetOrTimeSchedule(timetable=cron('@daily'), assets=a)", "inside AssetOrTimeSchedule"),
        ("on(AssetAlias('x'))", "AssetAlias has no partitions"),
        ("on(a & b, by_day, partition_mapper_config={b: StartOfHourMapper()})", "different keys"),
        ("on(a, type('Mine', (StartOfDayMapper,), {})())", "Partitioning by Mine"),
        ("type('Mine', (CronPartitionTimetable,), {})('@daily', timezone='UTC')", "by Mine"),
        ("on(a, up(day, WeekWindow()))", "Use DayWindow"),
        ("on(a, up(IdentityMapper(), DayWindow()))", "IdentityMapper here"),
        ("on(a, down(hour, HourWindow()))", "shortest"),
        ("on(a, down(day, DayWindow(), max_downstream_keys=3))", "below 24"),
        ("on(a, IdentityMapper(max_downstream_keys=0))", "max_downstream_keys must be"),
        ("on(a, StartOfDayMapper(max_downstream_keys='x'))", "max_downstream_keys must be"),
        ("on(a, up(day, DayWindow(), max_downstream_keys=-1))", "max_downstream_keys must be"),
        ("on(a, down(day, DayWindow(direction=Window.Direction.BACKWARD)))", "BACKWARD"),
    ],
)
def test_what_has_no_period_is_refused(schedule, said):
    with pytest.raises(Exception, match=said):
        heads(f"make('d', {schedule})")


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("StartOfYearMapper", "longest period is a month"),
        ("QuarterWindow", "longest period is a month"),
        ("MinimumCount", "WaitForAll"),
        ("PartitionedAtRuntime", "only by time"),
        ("SegmentWindow", "only by time"),
    ],
)
def test_other_names_have_hints(name, hint):
    assert hint in hint_for(f"airflow.sdk.{name}")


@pytest.mark.parametrize(
    ("producer", "consumer", "said"),
    [
        ("cron('@hourly')", "on(a, StartOfDayMapper())", "by the hour, but its mapper takes"),
        ("cron('@hourly', key_format='%F %H')", "on(a, by_day)", "Make the formats the same"),
        ("cron('@hourly', 'Asia/Tokyo')", "on(a, by_day)", "Make the time zones the same"),
        ("'@hourly'", "on(a, by_day)", "without partitions"),
        ("cron('@hourly')", "[a]", "Use PartitionedAssetTimetable"),
    ],
)
def test_ingest_warns_where_airflow_would_run_differently(producer, consumer, said):
    found = heads(f"make('p', {producer}, a)\nmake('d', {consumer})")
    [message] = mismatches(DataGraph(found.values()), found["d"])
    assert said in message
