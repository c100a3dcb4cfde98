"""What Airflow's runs of an hourly DAG become, and where its schedule goes on."""

from datetime import timedelta

import pytest

from scheduler.rules.runs.airflow_import import AirflowRun, HistoryImport, run_state, task_state
from scheduler.rules.schedules.ticks import Cursor
from scheduler.rules.states import RunState
from tests.scheduler.rules.literals import at, schedule, times


def airflow_run(date, kind="scheduled", run_id="theirs"):
    """Dated by the start of its interval, as in Airflow 2."""
    interval = date, date + timedelta(hours=1)
    return AirflowRun(1, run_id, kind, "success", date, *interval, None, None, None, None)


@pytest.mark.parametrize(
    ("theirs", "paused", "expected"),
    [
        ("success", True, "success"),
        ("failed", False, "failed"),
        ("running", False, "queued"),
        ("queued", True, "cancelled"),
        (None, False, "queued"),
    ],
)
def test_the_state_of_a_run(theirs, paused, expected):
    assert run_state(theirs, paused=paused) == expected


@pytest.mark.parametrize(
    ("theirs", "run", "expected"),
    [
        ("success", "queued", "success"),
        ("upstream_failed", "failed", "upstream_failed"),
        ("running", "queued", "pending"),
        ("up_for_retry", "cancelled", "cancelled"),
        ("removed", "queued", None),
        (None, "success", None),
    ],
)
def test_the_state_of_a_task(theirs, run, expected):
    assert task_state(theirs, RunState(run)) == expected


@pytest.mark.parametrize(
    ("kind", "their_id", "date", "run_id", "tick"),
    [  # Airflow's last scheduled run is dated 05:00.
        ("scheduled", "x", "03:00", "scheduled__2026-03-02T04:00:00+00:00", "04:00"),
        ("backfill", "x", "03:00", "scheduled__2026-03-02T04:00:00+00:00", "04:00"),
        ("manual", "x", "03:20", "x", None),
        ("manual", "x", "03:00", "scheduled__2026-03-02T04:00:00+00:00", "04:00"),
        ("manual", "x", "07:00", "x", None),
        ("dataset_triggered", "x", "03:20", "x", None),
        ("manual", "scheduled__x", "03:20", "airflow__scheduled__x", None),
    ],
)
def test_whose_tick_a_run_is(kind, their_id, date, run_id, tick):
    history = HistoryImport(schedule(date_by="interval_start"), at("05:00"), has_every_run=True)
    run = history.identify(airflow_run(at(date), kind, their_id))
    assert (run.run_id, run.tick, run.dates.logical_date) == (run_id, at(tick), at(date))


@pytest.mark.parametrize(
    ("dates", "catchup", "whole", "next_tick"),
    [
        ("00:00, 01:00, 02:00", "all", True, "04:00"),
        ("00:00, 02:00", "all", True, "02:00"),
        ("00:00, 02:00", "once", True, "04:00"),
        ("02:00, 03:00", "all", True, "01:00"),
        ("02:00, 03:00", "all", False, "05:00"),
        ("00:00, 02:30", "all", True, "04:00"),  # the last does not fit the schedule
    ],
)
def test_where_the_schedule_goes_on(dates, catchup, whole, next_tick):
    hourly = schedule(date_by="interval_start", catchup=catchup)
    history = HistoryImport(hourly, times(dates)[-1], has_every_run=whole)
    for date in times(dates):
        history.identify(airflow_run(date))
    assert hourly.next_after(history.cursor(Cursor()).settled) == at(next_tick)
    assert history.cursor(Cursor(at("12:00"))) == Cursor(at("12:00"))
