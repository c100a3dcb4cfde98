"""A threshold that delivers an alert, once a person has granted and armed it.

docs/reference/writebacks.md walks through it. It starts with `dagbeat dags trigger load_refunds`.
"""

from dag_parser.dynamic.dag_context import (
    DAG,
    Dataset,
    HttpWriteback,
    PythonOperator,
    TableWriteback,
)
from dag_parser.dynamic.triggers import Threshold

refunds = Dataset("shop://refunds")


def load(outlet_events):
    rows = [{"order": order, "amount": order * 7 if order % 4 else None} for order in range(1, 61)]
    outlet_events[refunds].attach_statistics(rows)


def alert(ds, params):
    return {"day": ds, "dataset": params["dataset"], "blank_amounts": params["blanks"]}


with DAG(
    "load_refunds",
    triggers=[
        Threshold(
            "artifact.amount__null_count > 10",
            fires="refund_alert",
            input_mappings={"blanks": "artifact.amount__null_count", "dataset": "event.uri"},
            cooldown="1h",
            runs_as="alerter",
            acknowledged=True,
        )
    ],
):
    PythonOperator(task_id="load", python_callable=load, outlets=[refunds])

with DAG("refund_alert", writeback=True):
    TableWriteback(
        task_id="record",
        connection_id="warehouse",
        table="alerts",
        rows=alert,
        mode="upsert",
        key_columns=["day", "dataset"],
    )
    HttpWriteback(task_id="page", connection_id="pager", url="/alerts", payload=alert)
