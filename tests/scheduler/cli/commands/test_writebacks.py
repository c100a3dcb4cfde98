import shlex

import psycopg
from sqlalchemy import select

from scheduler.store.db import schema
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


MAPPED = """
from dag_parser.dynamic.dag_context import *

class Pager(HttpWriteback):
    _content = _deliver = "its own"

class Waits(BaseOperator):
    def execute(self, context):
        from dag_parser.dynamic.waiting.trigger import TimeDeltaTrigger
        self.defer(trigger=TimeDeltaTrigger(0), kwargs={"token": Secret.get("token")})

def fail(context=None):
    raise ValueError(Secret.get("token"))

with DAG("send", writeback=True):
    Pager.partial(task_id="page", connection_id="pager", retries=1, retry_delay=0).expand(
        payload=[{"n": 1}, {"n": 2}]
    )

with DAG("careless", on_failure_callback=fail):
    Waits(task_id="waits")
    PythonOperator(task_id="fails", python_callable=fail)
"""


def test_mapped_deliveries_keep_their_keys_and_secrets_stay_out_of_errors(dagbeat, database):
    dagbeat.write({"mapped.py": MAPPED})
    dagbeat.call("ingest")
    dagbeat.call("secrets", "set", "token", stdin=SECRET)
    with HttpServer() as pager:
        pager.replies["/"] = lambda call: (
            200 if [each.body for each in pager.requests].count(call.body) > 1 else 500,
            "",
        )
        dagbeat.call("connections", "add", "pager", "--uri", pager.url)
        dagbeat.call("writebacks", "arm", "send")
        serving = dagbeat.serve("--no-watch", "--port", "0")
        dagbeat.call("dags", "trigger", "send", "--wait")
    keys = {(call.json["n"], call.headers["Idempotency-Key"]) for call in pager.requests}
    assert (len(pager.requests), len(keys), len({key for _, key in keys})) == (4, 2, 2)

    dagbeat.call("dags", "trigger", "careless", "--wait", status=1)
    serving.says("a callback failed")
    with database.read() as conn:
        dump = "".join(str(conn.execute(select(t)).all()) for t in schema.metadata.tables.values())
    assert "ValueError: ***" in dump
    assert "stored with a secret" in dump
    assert SECRET not in dump + "".join(serving.output)
