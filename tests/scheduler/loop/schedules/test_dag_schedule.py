"""Ticks, catchup, pauses and edits. A name in brackets is the public report of the fault."""

from datetime import timedelta

import pytest

from scheduler.actions import dags
from scheduler.errors import UserError
from scheduler.rules.requests import SkipThrough
from tests.support.rig import at, short

ZONED = {
    # [airflow 38098]
    "gap": ("America/Chicago", "30 2 * * *", "2024-03-10 00:00Z", "2024-03-10 23:00Z", ["08:00"]),
    "fold": ("America/Chicago", "30 1 * * *", "2024-11-03 00:00Z", "2024-11-03 23:00Z", ["06:30"]),
    # [airflow 30195]
    "stepped": (
        *("America/Toronto", "0 */2 * * *", "2023-03-12 05:00Z", "2023-03-12 10:00Z"),
        ["05:00", "07:00", "08:00", "10:00"],
    ),
    # [airflow 30088]
    "across": (
        *("America/Los_Angeles", "20 */4 * * *", "2023-03-12 08:00Z", "2023-03-12 12:00Z"),
        ["08:20", "11:20"],
    ),
    # [prefect 7381]
    "london": ("Europe/London", "0 9 * * *", "2022-10-30 00:00Z", "2022-10-30 23:00Z", ["09:00"]),
    # [apscheduler 1021]
    "hourly": (
        *("Europe/Helsinki", "30 * * * *", "2017-10-29 00:00Z", "2017-10-29 03:00Z"),
        ["00:30", "01:30", "02:30"],
    ),
}


def test_daylight_saving(rig):
    rig.define(
        "\n".join(
            f"DAG({name!r}, timezone={zone!r}, schedule={cron!r}, start_date={a!r}, end_date={b!r})"
            for name, (zone, cron, a, b, _) in ZONED.items()
        )
    )
    rig.finish()
    for name, (*_, expected) in ZONED.items():
        assert [date[-5:] for date in rig.dates(name)] == expected, name


def test_the_latest_tick_is_found_in_a_leap_february_and_across_a_gap(rig):
    """[croniter 203] [airflow 30088]"""
    rig.define(
        """
        DAG("d", schedule="0 0 29 * *", start_date="2024-01-01", catchup=False)
        DAG("z", schedule="20 */4 * * *", timezone="America/Los_Angeles",
            start_date="2023-01-01", catchup=False)
        """,
        now="2023-03-12 10:30",
    )
    rig.finish()
    assert rig.dates("z") == ["03-12 08:20"]
    assert short(dags.next_ticks(rig.installation, rig.dag("z"), 1)[0].at) == "03-12 11:20"
    rig.finish("2024-03-15")
    assert rig.intervals() == [("01-29 00:00", "02-29 00:00")]


def test_a_date_that_never_comes_fails_at_ingest(rig):
    """[dagster 26238]"""
    with pytest.raises(AssertionError, match="never"):
        rig.define('DAG("d", schedule="0 0 30 2 *")')
    assert rig.table("dags") == []


def test_dates_and_windows(rig):
    rig.define(
        """
        window = dict(start_date=datetime(2026, 1, 2), end_date=date(2026, 1, 3))
        DAG("d", schedule="0 6 * * *", **window)
        DAG("midnight", schedule="0 6 * * *", **window | {"end_date": datetime(2026, 1, 3)})
        DAG("by_start", schedule="0 6 * * *", date_by="interval_start", **window)
        DAG("every", schedule=timedelta(hours=20), **window)
        DAG("once", schedule="@once", **window)
        DAG("undated", schedule="@weekly")
        DAG("never", **window)
        """,
        now="2026-01-05",
    )
    rig.finish("2026-01-12")
    assert rig.dates() == rig.dates("by_start") == ["01-02 06:00", "01-03 06:00"]
    assert rig.intervals()[0] == ("01-01 06:00", "01-02 06:00")
    assert rig.intervals("by_start")[0] == ("01-02 06:00", "01-03 06:00")
    assert rig.dates("midnight") == ["01-02 06:00"]
    assert rig.dates("every") == ["01-02 00:00", "01-02 20:00", "01-03 16:00"]
    assert rig.dates("once") == ["01-02 00:00"]
    assert rig.dates("undated") == ["01-11 00:00"]
    assert rig.dates("never") == []
    assert set(rig.states()) == {"success"}


def test_a_run_is_made_when_its_tick_arrives_and_not_before(rig):
    rig.define('DAG("d", schedule="@hourly", start_date="2026-01-01 01:00")')
    rig.step("2026-01-01 00:59:59")
    assert (rig.dates(), rig.engine.seconds_to_next_pass()) == ([], 1)
    rig.step("2026-01-01 01:00")
    assert rig.dates() == ["01-01 01:00"]
    rig.define('DAG("d", schedule="@hourly", start_date="2026-01-01 01:00")')
    rig.restart()
    rig.step()
    assert [(row["outcome"], row["run_id"]) for row in rig.history()] == [
        ("started", "scheduled__2026-01-01T01:00:00+00:00")
    ]


def test_catchup_makes_runs_oldest_first_as_places_free_up(rig):
    rig.define('with DAG("d", schedule="@daily", start_date="2025-12-28", max_active_runs=2): op()')
    rig.step()
    assert rig.dates() == ["12-28 00:00", "12-29 00:00"]
    rig.end(count=1)
    assert rig.live_dates() == ["12-29 00:00", "12-30 00:00"]
    rig.finish()
    assert rig.states() == ["success"] * 5


def test_an_outage_under_each_policy(rig):
    """[kubernetes 42649]"""
    rig.define(
        """
        for name in "once", "off":
            DAG(name, schedule="* * * * *", start_date="2026-01-01", catchup=name)
            DAG(f"ended_{name}", schedule="@hourly", start_date="2026-01-01", catchup=name,
                end_date="2026-01-01 01:30")
        DAG("late", schedule="30 * * * *", start_date="2026-01-01", catchup="off")
        """
    )
    rig.finish()
    rig.restart()
    rig.finish("2026-01-01 02:00:30")
    for name in "once", "off":
        assert rig.dates(name) == ["01-01 00:00", "01-01 02:00"]
        assert rig.losses(name) == [("missed", 119, "01-01 00:01", "01-01 01:59")]
        assert rig.losses(f"ended_{name}") == [("missed", 1, "01-01 01:00", "01-01 01:00")]
    assert (rig.dates("late"), rig.losses("late")[0][:2]) == ([], ("missed", 2))


def test_fifty_years_of_minutes_are_one_row(rig):
    rig.define('DAG("d", schedule="* * * * *", start_date="1976-01-01", catchup=False)')
    rig.finish()
    assert rig.losses() == [("missed", 18_263 * 1440, "01-01 00:00", "12-31 23:59")]


def test_the_last_tick_runs_although_it_is_seen_just_after_end_date(rig):
    rig.define('DAG("d", schedule="@daily", end_date=datetime(2026, 1, 2), catchup=False)')
    rig.finish("2026-01-02 00:00:01")
    assert rig.dates() == ["01-02 00:00"]


@pytest.mark.parametrize("catchup", ["once", "off"])
def test_at_the_limit_only_the_newest_tick_is_kept(rig, catchup):
    rig.define(f'with DAG("d", schedule="@hourly", max_active_runs=1, catchup="{catchup}"): op()')
    for hour in range(4):
        rig.step(f"2026-01-01 0{hour}:00")
    rig.jump("2026-01-01 03:40")
    rig.end()
    assert rig.dates() == ["01-01 00:00", "01-01 03:00"]
    assert rig.losses() == [("missed", 2, "01-01 01:00", "01-01 02:00")]


@pytest.mark.parametrize("watched", [True, False])
def test_ticks_in_a_pause(rig, watched):
    """[airflow 57488]"""
    rig.define(
        """
        DAG("d", schedule="45 20 * * 5", catchup=False)
        DAG("all", schedule="45 20 * * 5")
        """
    )
    rig.pause()
    rig.pause(dag_id="all")
    if watched:
        rig.step("2026-01-02 20:45")
    rig.jump("2026-01-12")
    assert rig.dates("all") == []
    rig.pause(False)
    rig.pause(False, "all")
    assert rig.dates("all") == ["01-02 20:45", "01-09 20:45"]
    assert (rig.dates(), rig.losses()) == ([], [("skipped", 2, "01-02 20:45", "01-09 20:45")])
    rig.finish("2026-01-16 20:45")
    assert rig.dates() == ["01-16 20:45"]


def test_a_pause_lets_running_and_manual_runs_go_on(rig):
    rig.define('with DAG("d", schedule="@daily"): op("x") >> op("y")')
    rig.step()
    rig.pause()
    rig.trigger()
    rig.finish("2026-01-03")
    assert rig.states() == ["success", "success"]


@pytest.mark.parametrize("serving", [True, False])
def test_an_edit_fires_no_tick_in_the_past(rig, serving):
    """[dagster 13329]"""
    rig.define('DAG("d", schedule="0 9 * * *", start_date="2026-01-01")', now="2026-01-01 09:00")
    rig.finish()
    rig.define('DAG("d", schedule="10 9 * * *", start_date="2026-01-01")', now="2026-01-01 15:00")
    if serving:
        rig.step()
    rig.restart()
    rig.finish("2026-01-02 12:00")
    assert rig.intervals()[1:] == [("01-01 09:00", "01-02 09:10")]


def test_the_first_interval_after_an_edit_begins_where_the_last_ended(rig):
    """[airflow 66754]"""
    rig.define('DAG("d", schedule="@hourly")', now="2026-05-04 01:00")
    rig.finish()
    rig.define('DAG("d", schedule="@daily")', now="2026-05-04 01:20")
    coming = dags.next_ticks(rig.installation, rig.dag(), 2)
    rig.finish("2026-05-06")
    assert rig.intervals()[1:] == [("05-04 01:00", "05-05 00:00"), ("05-05 00:00", "05-06 00:00")]
    assert [tuple(map(short, tick.dates[1:])) for tick in coming] == rig.intervals()[1:]


def test_an_edit_while_catching_up_goes_on_from_the_cursor(rig):
    source = 'with DAG("d", schedule="{}", start_date="2025-12-28", max_active_runs=1): op()'
    rig.define(source.format("@hourly"))
    rig.step()
    rig.define(source.format("@daily"))
    rig.finish()
    assert [date[:5] for date in rig.dates()] == ["12-28", "12-29", "12-30", "12-31", "01-01"]


def test_edits_that_are_not_new_ticks(rig):
    source = """
        DAG("gains", schedule={gains!r}, start_date="2025-01-01")
        DAG("once", schedule="@once", start_date={once!r})
        DAG("typo", schedule="@daily", start_date={typo!r})
        """
    rig.define(source.format(gains=None, once="2025-01-01", typo="2036-01-01"))
    rig.finish()
    rig.define(
        source.format(gains="@daily", once="2026-01-02", typo="2026-01-01"), "2026-01-02 12:00"
    )
    rig.finish("2026-01-03")
    assert rig.dates("gains") == ["01-03 00:00"]
    assert len(rig.dates("once")) == 1
    assert len(rig.dates("typo")) == 3


def test_a_moving_start_date_is_fixed_at_first_sight(rig):
    """[airflow 54285]"""
    source = 'DAG("d", schedule="@daily", start_date=datetime.now())'
    reports = [rig.define(source) for _ in range(3)]
    assert [len(report.warnings) for report in reports] == [1, 1, 1]
    assert len(rig.table("versions")) == 1


def test_a_manual_run_takes_no_ticks_place(rig):
    """[airflow 41208]"""
    rig.define('DAG("d", schedule="@daily", start_date="2026-01-02")')
    rig.trigger(logical_date="2026-01-02")
    rig.finish("2026-01-02")
    assert [run["run_type"] for run in rig.runs()] == ["manual", "scheduled"]
    assert rig.intervals() == [("01-01 00:00", "01-02 00:00")] * 2


def test_skipping(rig):
    rig.define('DAG("d", schedule="@daily", start_date="2026-01-02")\nDAG("manual")')
    assert rig.ask(SkipThrough("d", at("2026-01-04"), "ann")) == 3
    rig.finish(timedelta(days=4))
    assert rig.dates() == ["01-05 00:00"]
    assert rig.history()[0]["reason"] == "skipped by ann"
    with pytest.raises(UserError, match="no clock schedule"):
        rig.ask(SkipThrough("manual", at("2026-01-04"), "ann"))


def test_a_dag_that_leaves_its_folder_stops_and_keeps_its_history(rig):
    rig.define('with DAG("d", schedule="@daily"): op()\nDAG("other")')
    rig.step()
    rig.define('DAG("other")')
    rig.finish("2026-01-05")
    assert rig.states() == ["success"]


@pytest.mark.parametrize("zone", ["America/Chicago", "Asia/Tokyo"])
def test_the_first_and_last_datetime_mean_always_and_never(rig, zone):
    always = f"timezone={zone!r}, start_date=datetime.min, end_date=datetime.max, catchup=False"
    rig.define(f"""
        from datetime import datetime
        DAG("d", schedule="@daily", {always})
        DAG("opened", schedule="@daily", date_by="interval_start", {always})
        DAG("never", schedule="@daily", timezone={zone!r}, start_date=datetime.max)
        DAG("weekly", schedule="@every 7d", start_date=datetime.min, catchup=False)
    """)
    rig.finish()
    assert [len(rig.runs(name)) for name in ("d", "opened", "never")] == [1, 1, 0]
    assert rig.dates("weekly") == ["12-29 00:00"]  # a Monday, as the year 1 began with


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ("timedelta.max", "100000d or less"),
        ("[datetime.min, datetime(2026, 1, 1)]", "1601 to 8999"),
        ("EventsTimetable([datetime.max])", "1601 to 8999"),
    ],
)
def test_a_schedule_at_the_edge_of_time_fails_its_file(rig, schedule, cause):
    imports = "from datetime import *; from dag_parser.dynamic import EventsTimetable"
    with pytest.raises(AssertionError, match=cause):
        rig.define(f"{imports}\nDAG('d', schedule={schedule})")
