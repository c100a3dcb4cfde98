import shlex

import psycopg
from sqlalchemy import select

from scheduler.store import schema
from tests.support.commands import EXAMPLES
from tests.support.servers import HttpServer

SECRET = "c0rrect-horse-battery"
LEAKY = """
from dag_parser.dynamic.dag_context import *

def leak():
    print(Secret.get("warehouse_password"))
    return {"value": Secret.get("warehouse_password")}

with DAG("leaky"):
    PythonOperator(task_id="leak", python_callable=leak)
"""


def test_from_load_to_refusal_to_delivery(dagbeat, database, cluster):
    dagbeat.write({"alert.py": (EXAMPLES / "refund_alert.py").read_text(), "leaky.py": LEAKY})
    dagbeat.call("ingest")
    (trigger,) = dagbeat.json("triggers", "list")
    warehouse = cluster.url(cluster.create_database())
    with psycopg.connect(warehouse) as conn:
        conn.execute(
            "CREATE TABLE alerts (day date, dataset text, blank_amounts int, UNIQUE (day, dataset))"
        )
    assert "does not exist" in dagbeat.call("writebacks", "arm", "refund_alert", status=1).err

    with HttpServer() as pager:
        dagbeat.call("connections", "add", "pager", "--uri", pager.url)
        secretly = ("--password-secret", "warehouse_password")
        dagbeat.call("connections", "add", "warehouse", "--uri", warehouse, *secretly)
        dagbeat.serve("--no-watch", "--port", "0")
        dagbeat.call("dags", "trigger", "load_refunds", "--wait")
        (refusal,) = dagbeat.json("history", "refund_alert")
        assert (refusal["outcome"], "awaiting_arm" in refusal["reason"]) == ("refused", True)

        while not (report := dagbeat.json("triggers", "dry-run", trigger["id"]))["would_fire"]:
            assert (report["evaluated"], report["matched"]) == (True, True)
            dagbeat.call(*shlex.split(report["remedies"][0])[1:], stdin=SECRET)
        assert [need["grant"] for need in report["required_grants"]] == [
            "secret:warehouse_password",
            "dataset:shop://refunds",
            "writeback:refund_alert",
        ]
        dagbeat.call("dags", "trigger", "load_refunds", "--wait")
        dagbeat.until(lambda: dagbeat.states("refund_alert") == ["success"])
        dagbeat.call("runs", "clear", "refund_alert", "latest")
        dagbeat.until(lambda: dagbeat.states("refund_alert") == ["success"])
    (call,) = pager.requests
    assert (call.json["blank_amounts"], len(call.headers["Idempotency-Key"])) == (15, 32)
    with psycopg.connect(warehouse) as conn:
        assert conn.execute("SELECT dataset, blank_amounts FROM alerts").fetchall() == [
            ("shop://refunds", 15)
        ]
    done = [(row["action"], row["by"]) for row in dagbeat.json("writebacks", "history")]
    assert (done[0][0], done[1:]) == ("arm", [("deliver", "alerter")] * 2)
    assert dagbeat.json("triggers", "dry-run", trigger["id"])["cooldown"]["active"]

    dagbeat.call("dags", "trigger", "leaky", "--wait")
    shown = [dagbeat.call("logs", "leaky", "latest", "leak").out]
    for command in ("secrets list", "connections list", "history", "principals history"):
        shown.append(dagbeat.call(*command.split(), "--json").out)
    with database.read() as conn:
        shown += [str(conn.execute(select(t)).all()) for t in schema.metadata.tables.values()]
    assert "***" in shown[0]
    assert SECRET not in "".join(shown)
