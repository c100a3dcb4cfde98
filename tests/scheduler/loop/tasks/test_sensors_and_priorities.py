"""Sensors across tries and clock changes, earlier intervals, monthly ticks and a pool's order."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from dateutil.relativedelta import relativedelta

from dag_parser import dynamic as sdk
from scheduler.rules import requests
from scheduler.rules.schedules.schedule import Schedule
from scheduler.store.tasks import pools
from tests.support.live import one_database
from tests.support.rig import at

SECOND = timedelta(seconds=1)


def test_a_rescheduled_sensor_s_timeout_counts_from_its_first_try(live):
    live.start("""
        def poke(ti, task_reschedule_count):
            if task_reschedule_count and ti.try_number == 1:
                raise OSError("down")

        with DAG("d", schedule=None):
            PythonSensor(task_id="t", python_callable=poke, mode="reschedule", poke_interval=40,
                         timeout=60, retries=4, retry_delay=0)
    """)
    live.settle(40 * SECOND)
    assert live.due() == {"t": "01 00:01:00"}
    live.restart()
    assert live.settle(20 * SECOND) == {"t": "failed"}
    assert live.errors()["t"].startswith("Timed out after 1m")
    live.edit(requests.Clear)
    live.settle()
    assert live.due() == {"t": "01 00:01:40"}


@pytest.mark.parametrize("rerun", [True, False])
def test_the_first_try_is_the_first_since_the_last_clear(rig, rerun):
    rig.define(f"with DAG('d'): op(retries=9, retry_delay=0, rerun_if_interrupted={rerun})")
    rig.trigger()
    rig.end(state="failed", retryable=False)
    rig.jump("2026-01-02")
    rig.edit(requests.Clear)
    for state in ("failed", *["interrupted"] * 5):
        rig.jump(SECOND)
        rig.end(state=state)
        assert [each.first_started_at for each in rig.live().values()] == [at("2026-01-02")]


@one_database
@pytest.mark.parametrize(
    ("cron", "days", "date", "found", "decoy"),
    [
        ("0 6 * * *", 1, "03-08 10:00", "03-07 11:00", "03-07 10:00"),
        ("0 6 * * *", 7, "11-02 11:00", "10-26 10:00", "10-26 11:00"),
        ("0 6 * * *", 1, "03-08 10:00", "03-07 10:00", "03-06 11:00"),  # the other is in UTC
        ("30 2 * * *", 1, "03-08 07:00", "03-07 07:30", "03-06 07:30"),  # 02:30 was skipped
        ("0 * * * *", 1, "03-08 10:00", "03-07 10:00", "03-07 11:00"),
    ],
)
def test_execution_delta_follows_the_wall_clock(live, cron, days, date, found, decoy):
    live.define(f"""
        with DAG("up", schedule=None):
            EmptyOperator(task_id="t")
        with DAG("d", schedule="{cron}", timezone="America/New_York", start_date="2026-02-01"):
            ExternalTaskSensor(task_id="t", external_dag_id="up",
                               execution_delta=timedelta(days={days}))
    """)
    for each in (found, decoy):
        live.trigger("up", f"2026-{each}")
    live.trigger("d", f"2026-{date}")
    assert live.settle() == {"t": "success"}
    (run_id,) = live.xcoms("external_run_ids")["t"]
    assert live.run_row(run_id, "up").logical_date == at(f"2026-{found}")


def test_a_manual_run_does_not_set_the_last_successful_interval_back(live):
    source = """
        def look(prev_data_interval_start_success, prev_data_interval_end_success):
            ends = prev_data_interval_start_success, prev_data_interval_end_success
            return [end and end.day for end in ends]

        with DAG("d", schedule="@daily", start_date="2026-01-01", date_by="interval_start"):
            PythonOperator(task_id="t", python_callable=look)
    """
    live.define(source)
    live.settle("2026-01-02 12:00")
    for _ in range(2):
        live.trigger()
        live.settle(SECOND)
    live.settle("2026-01-03")
    live.settle("2026-01-04")
    last = live.run_row().id
    assert [row.value for row in live.table("xcoms") if row.run == last] == ["[2,3]"]


@pytest.mark.parametrize("wrap", [lambda delta: delta, sdk.DeltaTriggerTimetable])
@pytest.mark.parametrize(
    ("zone", "month", "day", "hours"),
    [
        ("Europe/Berlin", 1, 1, {0}),
        ("Europe/Berlin", 7, 1, {0}),
        ("Europe/Berlin", 1, 15, {0, 1}),  # in UTC, as Airflow
    ],
)
def test_a_monthly_relativedelta_keeps_its_local_day(wrap, zone, month, day, hours):
    start = datetime(2026, month, day, tzinfo=ZoneInfo(zone))
    dag = sdk.DAG("d", schedule=wrap(relativedelta(months=1)), start_date=start, timezone=zone)
    ticks = Schedule.of(dag.spec().head, start).upcoming(start.astimezone(UTC) - SECOND, 12)
    dates = [tick.dates.logical_date.astimezone(start.tzinfo) for tick in ticks]
    assert [d.date() for d in dates] == [start.date() + relativedelta(months=n) for n in range(12)]
    assert {date.hour for date in dates} == hours


@pytest.mark.parametrize(("month", "day"), [(3, 1), (7, 15)])
def test_a_monthly_relativedelta_that_utc_can_hold_keeps_its_ticks(month, day):
    start = datetime(2026, month, day, tzinfo=ZoneInfo("Europe/Berlin"))
    dag = sdk.DAG("d", schedule=relativedelta(months=1), start_date=start, timezone="Europe/Berlin")
    first = start.astimezone(UTC)
    ticks = Schedule.of(dag.spec().head, start).upcoming(first - SECOND, 12)
    right = [first + relativedelta(months=n) for n in range(12)]
    assert [tick.dates.logical_date for tick in ticks] == right


def ready_together(rig, size, *dags, slots=64):
    with rig.database.write() as conn:
        pools.put(conn, "p", size)
    head = "with DAG({!r}, schedule='@daily', start_date='2026-01-02', max_active_tasks={}): {}"
    rig.define("\n".join(head.format(*dag) for dag in dags))
    rig.restart(slots)
    rig.step("2026-01-02")


def order(rig):
    while rig.live():
        rig.end(count=1)
    return [each.run.dag_id + each.task_id for each in rig.executor.started]


@pytest.mark.parametrize("slots", [1, 64])
def test_a_pool_s_slot_goes_to_the_highest_priority_of_any_dag(rig, slots):
    weights = {"a": 1, "b": 100, "c": 50}
    dags = [(name, 9, f"op('1', pool='p', priority_weight={n})") for name, n in weights.items()]
    ready_together(rig, 1, *dags, slots=slots)
    assert order(rig) == ["b1", "c1", "a1"]


def test_a_task_that_has_just_become_ready_goes_before_a_waiting_one_of_lower_priority(rig):
    urgent = "pool='p', priority_weight=100"
    ready_together(
        rig, 1, ("a", 9, "op('1', pool='p')"), ("b", 9, f"op('1', {urgent}) >> op('2', {urgent})")
    )
    assert order(rig) == ["b1", "b2", "a1"]


def test_room_that_a_higher_priority_cannot_take_goes_to_a_lower(rig):
    two = "[op(n, pool='p', priority_weight=100) for n in '12']"
    ready_together(rig, 2, ("a", 9, "op('1', pool='p')"), ("b", 1, two))
    assert sorted(each.run.dag_id for each in rig.live().values()) == ["a", "b"]


def test_dags_take_turns_while_a_pool_is_not_short_of_slots(rig):
    many = "[op(str(n), pool='p', priority_weight=100) for n in range(20)]"
    ready_together(rig, 10, ("a", 9, "op('1', pool='p')"), ("b", 9, many), slots=2)
    assert sorted(each.run.dag_id for each in rig.live().values()) == ["a", "b"]


def test_a_sensor_waits_for_a_group_that_does_not_prefix_its_tasks(live):
    live.define("""
        with DAG("up", schedule=None):
            with TaskGroup("outer"), TaskGroup("inner", prefix_group_id=False):
                WaitSensor(task_id="in", time_to_wait=1)
            WaitSensor(task_id="out", time_to_wait=30)
        with DAG("d", schedule=None):
            for group in ("outer", "outer.inner"):
                ExternalTaskSensor(task_id=group, external_dag_id="up", check_existence=True,
                                   external_task_group_id=group, poke_interval=120)
    """)
    live.trigger("up")
    live.trigger()
    assert set(live.settle().values()) == {"waiting"}
    live.settle(60 * SECOND)
    assert set(live.settle(60 * SECOND).values()) == {"success"}
