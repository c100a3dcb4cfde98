"""The ends of the calendar, and characters that no database stores."""

import html
import re
from datetime import UTC, datetime

import psycopg
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import update

from dag_parser.sdk.schedules.demand import Window
from dag_parser.spec.attempt import Wait
from dag_parser.spec.errors import DefinitionError
from scheduler.actions.access import keys
from scheduler.rules import requests
from scheduler.store.db import schema
from scheduler.web.app import application
from tests.support.commands import Dagbeat

FIRST, LAST = (at.replace(tzinfo=UTC) for at in (datetime.min, datetime.max))
BEAT = 'with DAG("beat", schedule="@every 1s", start_date="2026-01-01"): EmptyOperator(task_id="t")'


def set_zone(database, database_url, zone):
    if database.postgres:
        with psycopg.connect(database_url, autocommit=True) as conn:
            conn.execute(f"ALTER DATABASE {database.url.database} SET TimeZone = '{zone}'")


def beats(rig):
    """Three more seconds, in which no tick is lost."""
    for second in range(1, 4):
        rig.step(f"2026-01-01 00:00:0{second}")
    assert rig.states("beat") == ["success"] * 4


def test_tasks_cannot_store_extreme_dates_or_nul(live):
    live.start(f"""
{BEAT}
from dag_parser.dynamic.waiting.pauses import PiFlowReschedule
from dag_parser.dynamic.waiting.trigger import DateTimeTrigger
from dag_parser.dynamic.waiting.deferral import TaskDeferred

def raising(error):
    raise error

def execute_complete(event): pass

with DAG("child", schedule="@daily", start_date="2030-01-01", timezone="America/New_York"): op()

with DAG("d", schedule=None):
    for name, call in dict(
        never=lambda: raising(PiFlowReschedule(datetime.max)),
        deferred=lambda: raising(TaskDeferred(DateTimeTrigger(datetime.max))),
        long=lambda: raising(PiFlowReschedule(delay=timedelta.max)),
        reason=lambda: raising(PiFlowReschedule("a\\0b\\ud800", delay=600)),
        error=lambda: raising(ValueError("a\\0b\\ud800")),
        value=lambda: "a\\0b\\ud800",
        key=lambda ti: ti.xcom_push("a\\0b", 1),
        half_key=lambda ti: ti.xcom_push("a\\ud800", 1),
        pull=lambda ti: ti.xcom_pull(task_ids="a\\0b"),
        variable=lambda: Variable.set("a\\0b", "c"),
        described=lambda: Variable.set("a", "c", description="a\\0b"),
        lookup=lambda: Variable.get("a\\0b"),
    ).items():
        PythonOperator(task_id=name, python_callable=call)
    TriggerDagRunOperator(task_id="run", trigger_dag_id="d", trigger_run_id="{{{{ '%c' % 0 }}}}")
    TriggerDagRunOperator(task_id="first", trigger_dag_id="child", logical_date="0001-01-01")
    TriggerDagRunOperator(task_id="last", trigger_dag_id="child", logical_date="9999-12-31")
""")
    live.restart()
    beats(live)
    errors = live.errors()
    for name in ("first", "last"):
        assert "Use a year from 1601 to 8999" in errors[name]
    assert "3,650 days" in errors["long"]
    due = {row.task_id: row.due_at.year for row in live.table("tasks") if row.due_at}
    assert due == {"never": 9000, "deferred": 9000, "reason": 2026}
    assert errors["error"] == "ValueError: a b\\ud800"
    assert live.xcoms()["value"] == "a\0b\ud800"
    assert not live.runs("child")
    for name in ("key", "half_key", "pull", "variable", "described", "lookup", "run"):
        assert re.search("NUL|not text|printable", errors[name]), name


def test_a_window_cannot_start_at_the_end_of_the_calendar():
    with pytest.raises(DefinitionError, match="in the years 1601 to 8999"):
        Window("w", every="1d", start=datetime.min).spec("America/New_York")


@pytest.mark.parametrize(
    ("engine_name", "zone"),
    [("postgres", "Europe/Paris"), ("sqlite", "America/New_York")],
    indirect=["engine_name"],
)
def test_a_database_that_holds_extreme_dates_serves_and_shows_them(
    database, database_url, zone, tmp_path, request
):
    set_zone(database, database_url, zone)
    rig = request.getfixturevalue("rig")
    rig.define(f"""
        {BEAT}
        with DAG("d", schedule="@daily", start_date="2030-01-01", timezone={zone!r},
                 partitions=DailyPartition(), max_active_runs=3):
            op(outlets=[a], sla=60) >> op("then", depends_on_past=True)
        with DAG("consumer", schedule=[a], timezone={zone!r}): op()
    """)
    first, last, waiting = (rig.trigger(logical_date=f"2026-01-0{day}") for day in (1, 3, 2))
    for _ in range(2):
        rig.end("d", count=1)
    rig.end("d", "t", state="waiting", wait=Wait(LAST))
    with database.write() as conn:  # as an earlier release left it
        conn.execute(update(schema.tasks).filter_by(run=waiting, task_id="t").values(due_at=LAST))
        for number, at in ((first, FIRST), (last, LAST)):
            dates = dict.fromkeys(("logical_date", "data_interval_start", "data_interval_end"), at)
            conn.execute(update(schema.runs).filter_by(id=number).values(dates))
            conn.execute(update(schema.events).filter_by(id=1 + (at == LAST)).values(dates))
    rig.restart()
    rig.finish()
    beats(rig)
    assert [run["logical_date"] for run in rig.runs()][::2] == [FIRST, LAST]

    names = [run["run_id"] for run in rig.runs()]
    with Dagbeat(tmp_path, database_url, now="2026-01-01 00:00:03") as dagbeat:
        for command in (
            "runs list d", "runs list consumer", "dags list", "dags show d", "why d",
            "why consumer", "datasets list", "datasets events a", "history d",
            *(f"runs show d {name}" for name in names),
            *(f"why d --run {name}" for name in names),
            *(f"why d --run {name} --task {task}" for name in names for task in ("t", "then")),
        ):  # fmt: skip
            assert dagbeat.call(*command.split()).out
            assert dagbeat.json(*command.split())

    headers = {
        "authorization": f"Bearer {keys.add(rig.installation, 'reader', 'read', ())['token']}"
    }
    client = TestClient(application(rig.installation), "http://127.0.0.1", headers=headers)
    queue = ["/", "/api/v1/runs", "/api/v1/datasets/events?uri=a", "/metrics"]
    for address in queue:
        response = client.get(address)
        assert response.status_code == 200 or address.startswith("/log"), address
        found = map(html.unescape, re.findall(r'<a [^>]*?href="(/[^"]*)"', response.text))
        left_out = re.compile(r"/upcoming|calendar.*day=|state=|dag=beat")
        queue += {each for each in found if each not in queue and not left_out.search(each)}
    assert sum(address.startswith("/run?dag=d&") for address in queue) >= 3

    for number in (waiting, last):
        rig.ask(requests.Cancel("d", number, "ann"))
    rig.ask(requests.Clear("d", first, "ann"))
    rig.finish()
    assert rig.states() == ["success", "cancelled", "cancelled"]
