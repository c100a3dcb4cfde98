"""Params, partitions, aliases and the run's history, through the real command."""

import json

from tests.support.commands import Dagbeat

SOURCE = """
import json
from dag_parser.dynamic.dag_context import *

orders, alias = Asset("orders", "s3://orders"), AssetAlias("files")

def report(name, value):
    with open(f"{FOLDER}/{name}.json", "w") as file:
        json.dump(value, file)

@dag(partitions=[MonthlyPartition(), StaticPartition(["eu"])])
def producer(rows=Param(type="integer", required=True)):
    @task(outlets=[orders, alias])
    def write(n, outlet_events, dag_run, partition_key, prev_execution_date_success):
        outlet_events[orders].extra["rows"] = n
        outlet_events[alias].add(Asset("s3://file"), {"part": partition_key})
        states = {t.task_id: t.state for t in dag_run.get_task_instances()}
        report("producer", [states, dag_run.state, prev_execution_date_success])

    EmptyOperator(task_id="bare", outlets=[alias]) >> write(rows)

producer()

@asset(schedule=AssetOrTimeSchedule(
    timetable=EventsTimetable(["2999-01-01"]), assets=Asset.ref(name="orders") & alias
), start_date="2020-01-01")
def summary(self, orders, context):
    events = context["triggering_asset_events"]
    report("summary", {
        "uris": [self.uri, orders.uri],
        "events": {a.uri: [e.extra for e in found] for a, found in events.items()},
        "by_alias": [e.source_dag_run.dag_id for e in events[alias]],
    })
"""


def test_a_run_is_checked_labelled_and_heard_by_name_and_alias(tmp_path):
    def reported(name):
        return json.loads((tmp_path / f"{name}.json").read_text())

    with Dagbeat(tmp_path) as dagbeat:
        dagbeat.write({"flow.py": f"FOLDER = {str(tmp_path)!r}\n{SOURCE}"})
        dagbeat.serve()
        dagbeat.until(lambda: len(dagbeat.json("dags", "list")) == 2)
        refused = dagbeat.call("dags", "trigger", "producer", "--conf", '{"rows": "x"}', status=1)
        assert "The param 'rows' is invalid" in refused.err
        conf = '{"rows": 3, "partition": "eu"}'
        dagbeat.call("dags", "trigger", "producer", "--conf", conf, "--logical-date", "2026-03-01")
        dagbeat.until(lambda: dagbeat.states("summary") == ["success"])
        assert dagbeat.json("runs", "show", "producer", "latest")["partition_key"] == "2026-03/eu"
    assert reported("producer") == [{"bare": "success", "write": "running"}, "running", None]
    assert reported("summary") == {
        "uris": ["summary", "s3://orders"],
        "events": {"s3://orders": [{"rows": 3}], "s3://file": [{"part": "2026-03/eu"}]},
        "by_alias": ["producer"],
    }
