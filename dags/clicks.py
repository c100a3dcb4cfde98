"""Two days of hourly clicks, their daily totals, and a trend over the week to each day.

docs/how-to/data-arrived-late.md adds late clicks to it, and repairs what those leave stale.
"""

import os
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

from dag_parser.dynamic import DAG, Dataset, PythonOperator

DATA = Path(os.environ.get("DAGBEAT_HOME", ".dagbeat")).absolute() / "example-data"

raw = Dataset("site://clicks")  # written from outside
hourly = Dataset("clicks://hourly")
daily = Dataset("clicks://daily")


def clicks_in(hour):
    """The source: ten clicks an hour, and one more for each of its lines in late_clicks.csv."""
    late = DATA / "late_clicks.csv"
    return 10 + (late.read_text().count(hour) if late.exists() else 0)


@contextmanager
def warehouse():
    DATA.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(DATA / "clicks.db", timeout=60)) as db, db:
        db.execute("BEGIN IMMEDIATE")
        db.execute("CREATE TABLE IF NOT EXISTS hourly (hour TEXT PRIMARY KEY, clicks INTEGER)")
        db.execute("CREATE TABLE IF NOT EXISTS daily (day TEXT PRIMARY KEY, clicks INTEGER)")
        yield db


# Each task replaces its own rows, which makes it safe to run again.
def load(data_interval_start):
    hour = data_interval_start.strftime("%Y-%m-%d %H:")
    with warehouse() as db:
        db.execute("REPLACE INTO hourly VALUES (?, ?)", [hour, clicks_in(hour)])


def total(ds):
    with warehouse() as db:
        query = "SELECT sum(clicks) FROM hourly WHERE hour LIKE ? || '%'"
        [clicks] = db.execute(query, [ds]).fetchone()
        db.execute("REPLACE INTO daily VALUES (?, ?)", [ds, clicks])
    print(f"{clicks} clicks on {ds}")


def trend(ds):
    with warehouse() as db:
        query = "SELECT sum(clicks) FROM daily WHERE day BETWEEN date(:ds, '-6 days') AND :ds"
        [clicks] = db.execute(query, {"ds": ds}).fetchone()
    print(f"{clicks} clicks in the week to {ds}")


with DAG(
    "clicks",
    description="Loads each hour's clicks",
    schedule="@hourly",
    date_by="interval_start",
    start_date="2026-02-27",
    end_date="2026-02-28",
    max_active_runs=1,
):
    PythonOperator(task_id="load", python_callable=load, inlets=[raw], outlets=[hourly])

with DAG(
    "daily_clicks",
    description="Adds up a day, once all its hours are there",
    schedule={"datasets": [hourly], "group_by": "day"},
    max_active_runs=1,  # in order, so that the trend finds the earlier days
):
    PythonOperator(task_id="total", python_callable=total, outlets=[daily])

with DAG(
    "click_trend",
    description="Adds up the week to each day",
    schedule={"datasets": [daily.lookback("6d")], "group_by": "day"},
):
    PythonOperator(task_id="trend", python_callable=trend)
