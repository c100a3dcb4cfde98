"""A dataset consumer. It has no clock: it runs when the orders change."""

from shop import ORDERS, warehouse, write_report

from dag_parser.dynamic.dag_context import DAG, Dataset
from dag_parser.dynamic.operators import PythonOperator


def report(triggering_dataset_events):
    print(f"{len(triggering_dataset_events[ORDERS])} updates since the last report")
    with warehouse() as db:
        totals = db.execute("SELECT region, sum(cents) FROM orders GROUP BY region").fetchall()
    write_report("revenue.csv", (f"{region},{cents / 100:.2f}" for region, cents in totals))


with DAG(dag_id="revenue_report", description="Revenue by region", schedule=[Dataset(ORDERS)]):
    PythonOperator(task_id="report", python_callable=report)
