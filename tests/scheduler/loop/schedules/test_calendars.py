from datetime import timedelta

import pytest

from scheduler.rules.schedules.dataset_waits import current_wait
from scheduler.store.datasets import awaited_events
from tests.support.commands import Dagbeat
from tests.support.rig import at

BOTH = pytest.mark.parametrize(
    "form",
    ["schedule={}, catchup={!r}, {}", "triggers=[Cron({}, catchup={!r}, {})]"],
    ids=["own", "trigger"],
)


def define(rig, form, ticks, catchup, options="", now="2026-01-01", before=""):
    clock = form.format(ticks, catchup, options)
    rig.define(f'{before}\nwith DAG("d", start_date="2026-01-01", {clock}): op()', now=now)
    rig.step()


@BOTH
def test_holidays_are_left_out_of_catchup_and_intervals_span_them(rig, form):
    options = "calendar='NYSE', exclude_dates='2026-01-05..2026-01-06'"
    define(rig, form, "'0 9 * * 1-5'", "all", options)
    rig.finish("2026-01-07 10:00")
    assert rig.intervals() == [("12-31 09:00", "01-02 09:00"), ("01-02 09:00", "01-07 09:00")]
    define(rig, form, "'0 9 * * 1-5'", "once", "calendar='NYSE'", now="2026-01-07 11:00")
    rig.finish("2026-01-21 10:00")
    assert rig.losses() == [("missed", 8, "01-08 09:00", "01-20 09:00")]


def test_business_day_runs_and_backfills_cover_the_previous_month(rig):
    ticks = "BusinessDayOfMonth(3, at='06:00', calendar='NYSE', covers='previous_month')"
    define(rig, "schedule={}, catchup={!r}, {}", ticks, "all", "timezone='America/New_York'")
    rig.finish("2026-01-31")
    rig.backfill("2025-11-01", "2025-11-30")
    rig.finish()
    assert rig.dates() == ["11-05 11:00", "01-06 11:00"]
    assert rig.intervals() == [("10-01 04:00", "11-01 04:00"), ("12-01 05:00", "01-01 05:00")]


@BOTH
def test_a_list_of_dates(rig, form):
    define(rig, form, "[date(2026, 1, 3), '2026-01-09 10:00']", "all", "timezone='Asia/Tokyo'")
    rig.finish("2026-03-01")
    assert rig.dates() == ["01-02 15:00", "01-09 01:00"]


@BOTH
@pytest.mark.parametrize("catchup", ["all", "off"])
def test_jitter_delays_the_start_alike_after_a_restart(rig, form, catchup):
    define(rig, form, "'0 9 * * *'", catchup, "jitter='2h'")
    rig.step("2026-01-01 09:00")
    delay = rig.engine.seconds_to_next_pass()
    assert 60 < delay < 7200
    assert rig.dates() == []
    rig.restart()
    rig.step()
    assert rig.engine.seconds_to_next_pass() == delay
    rig.step(timedelta(seconds=delay))
    assert (rig.dates(), rig.losses()) == (["01-01 09:00"], [])


@BOTH
@pytest.mark.parametrize("catchup", ["all", "once", "off"])
def test_a_tick_waits_for_data_across_a_restart(rig, form, catchup):
    define(rig, form, "'0 9 * * *'", catchup, "wait_for=a & b, wait_timeout='2h'")
    rig.emit("a")
    rig.step("2026-01-01 09:00")
    rig.restart()
    rig.step("2026-01-01 10:00")
    assert rig.dates() == []
    rig.emit("b")
    rig.finish()
    rig.emit("a")
    rig.step("2026-01-02 09:00")
    assert rig.engine.seconds_to_next_pass() == 7200
    rig.step("2026-01-02 11:00")
    assert rig.losses() == [("skipped", 1, "01-02 09:00", "01-02 09:00")]
    rig.emit("b")
    rig.step("2026-01-03 09:30")
    assert rig.dates() == ["01-01 09:00"]  # the skipped tick's `a` no longer counts
    rig.emit("a")
    assert rig.dates() == ["01-01 09:00", "01-03 09:00"]
    assert rig.consumed() == ["ab", "aba"]
    assert rig.table("awaited_events") == []


@BOTH
def test_the_next_tick_ends_a_wait_and_history_says_what_was_missing(rig, form):
    options = "wait_for=[a, b], wait_timeout='3d', on_timeout='run'"
    define(rig, form, "'0 9 * * *'", "once", options)
    rig.emit("a")
    rig.step("2026-01-01 09:00")
    rig.step("2026-01-02 09:00")
    assert (rig.dates(), rig.consumed()) == (["01-01 09:00"], ["a"])
    assert [row["reason"][-9:] for row in rig.history(problems=True)] == ["without b"]


def test_ticks_that_timed_out_in_an_outage_are_one_row_and_the_wait_is_explained(rig):
    options = "wait_for=a & (b | c), wait_timeout='90s'"
    define(rig, "schedule={}, catchup={!r}, {}", "'* * * * *'", "all", options)
    rig.step("2026-12-01 00:00")
    assert rig.losses() == [("skipped", 334 * 1440 - 1, "01-01 00:00", "11-30 23:58")]
    rig.emit("a")
    with rig.database.read() as conn:
        arrivals = awaited_events.arrivals(conn, "d", "schedule")
    awaited = current_wait(rig.dag().schedule, rig.dag().cursor.settled, arrivals, rig.clock.now())
    assert awaited[:3] == (at("2026-11-30 23:59"), ("b", "c"), at("2026-12-01 00:00:30"))


AIRFLOW_STYLE = """
from airflow.timetables.base import DagRunInfo, DataInterval, Timetable
class TenDays(Timetable):
    def next_dagrun_info(self, *, last_automated_data_interval, restriction):
        last = last_automated_data_interval
        start = last.end if last else restriction.earliest
        return DagRunInfo(start.add(days=11), DataInterval(start, start.add(days=10)))
"""


def test_an_airflow_timetable_gives_its_own_intervals_to_runs_and_backfills(rig):
    form = "is_paused_upon_creation=False, schedule={}, catchup={!r}, {}"
    define(rig, form, "TenDays()", False, before=AIRFLOW_STYLE)
    rig.finish("2026-02-01")
    assert rig.intervals() == [("01-21 00:00", "01-31 00:00")]
    rig.backfill("2026-01-11", "2026-01-11")
    rig.finish()
    assert rig.dates() == ["01-11 00:00", "01-21 00:00"]
    assert not rig.define((rig.folder / "dags.py").read_text().split('"c")\n')[1]).changed


MONTHLY = """
from dag_parser.timetables import precomputed
precomputed.YEARS_AHEAD = 2027 + {} - date.today().year
@register_timetable("Fifths")
def fifths(after):
    year, month = divmod(after.year * 12 + after.month - (after.day < 5), 12)
    return date(year, month + 1, 5)
"""


@pytest.mark.parametrize(
    "form", ["timetable={}, catchup={!r}, {}", "triggers=[Cron(timetable={}, catchup={!r}, {})]"]
)
def test_running_out_of_ticks_is_recorded_once_and_renewal_catches_up(rig, form):
    define(rig, form, "'fifths'", "once", before=MONTHLY.format(0))
    rig.finish("2027-12-06")
    rig.step("2028-01-05")
    rig.restart()
    rig.step("2028-01-06")
    assert sum("have run out" in row["reason"] for row in rig.history(problems=True)) == 1
    define(rig, form, "'fifths'", "once", now="2028-01-07", before=MONTHLY.format(1))
    assert rig.intervals() == [("11-05 00:00", "12-05 00:00"), ("12-05 00:00", "01-05 00:00")]


def test_added_triggers_have_calendars_too(tmp_path):
    source = "from datetime import date\nfrom dag_parser.dynamic import *\n" + MONTHLY.format(0)
    source += (
        "with DAG('d', start_date='2026-01-01', timetables='fifths'): EmptyOperator(task_id='t')"
    )
    with Dagbeat(tmp_path, now="2026-01-01T00:00:00Z") as dagbeat:
        dagbeat.write({"dags/d.py": source})
        dagbeat.call("ingest", "dags")

        def coming(*arguments):
            shown = dagbeat.json("triggers", *arguments)
            return shown["id"], [text[5:16] for text in shown["next_fire_times"][:2]]

        options = "--business-day -1 --at 06:00 --calendar nyse --wait-for a --wait-timeout 1h"
        id_, times = coming("add", "cron", "d", *options.split())
        assert times == ["01-30T06:00", "02-27T06:00"]
        for change, expected in [
            ("--exclude-date 2026-01-30 --jitter 5m", ["01-29T06:00", "02-27T06:00"]),
            ("--date 2026-01-19 --date 2026-01-20 --at 7:00 --wait-for none", ["01-20T07:00"]),
            ("--calendar none --jitter none", ["01-19T07:00", "01-20T07:00"]),
            ("--timetable fifths", ["01-05T00:00", "02-05T00:00"]),
        ]:
            assert coming("update", id_, *change.split())[1] == expected
