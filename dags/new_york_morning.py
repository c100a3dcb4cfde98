"""A zoned job: 06:00 in New York all year. After an outage it runs once, for the latest morning."""

from datetime import datetime

from shop import orders_of, write_report

from dag_parser.dynamic.dag_context import DAG
from dag_parser.dynamic.operators import PythonOperator


def brief(ds, ts, macros):
    orders = orders_of(macros.ds_add(ds, -1))
    _, region, cents = max(orders, key=lambda order: order[2])
    lines = [f"Brief of {ts}", f"{len(orders)} orders; the largest was {cents / 100:.2f}, {region}"]
    write_report(f"brief-{ds}.txt", lines)


with DAG(
    dag_id="new_york_morning",
    description="A brief on yesterday's orders",
    schedule="0 6 * * MON-FRI",
    timezone="America/New_York",
    start_date=datetime(2026, 1, 1),
    catchup=False,
):
    PythonOperator(task_id="brief", python_callable=brief)
