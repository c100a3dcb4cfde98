"""A daily load. It catches up from its start date, and announces each day as a dataset event."""

from datetime import datetime

from shop import ORDERS, orders_of, warehouse

from dag_parser.dynamic.dag_context import DAG, Dataset
from dag_parser.dynamic.operators import PythonOperator


def extract(data_interval_start):
    return orders_of(data_interval_start.to_date_string())


def load(ti, data_interval_start, outlet_events):
    orders = ti.xcom_pull(task_ids="extract")
    with warehouse() as db:
        # Replacing the day makes it safe to run twice.
        db.execute("DELETE FROM orders WHERE day = ?", [data_interval_start.to_date_string()])
        db.executemany("INSERT INTO orders VALUES (?, ?, ?)", orders)
    outlet_events[ORDERS].extra = {"rows": len(orders)}
    print(f"loaded {len(orders)} orders")


with DAG(
    dag_id="daily_load",
    description="Loads yesterday's orders into the warehouse",
    schedule="@daily",
    start_date=datetime(2026, 1, 1),
    default_args={"retries": 2, "retry_delay_seconds": 30},
):
    PythonOperator(task_id="extract", python_callable=extract) >> PythonOperator(
        task_id="load", python_callable=load, outlets=[Dataset(ORDERS)]
    )
