"""Airflow's own client, unmodified, calls every route of a real `serve`, and so does a task."""

import json
import os
import subprocess
from datetime import UTC, datetime

import httpx
import pytest

from tests.docs.manual import ROOT, blocks
from tests.support.commands import Dagbeat
from tests.support.postgres import free_port

DAGS = """\
import os
from datetime import datetime, timedelta
import requests
from airflow.sdk import DAG, Asset, Param, Variable, task
from airflow.providers.standard.sensors.python import PythonSensor

orders = Asset("s3://lake/orders")
since = {"start_date": datetime(2026, 1, 1), "is_paused_upon_creation": False}

with DAG("etl", schedule=None, tags=["a", "b"], params={"n": Param(1, type="integer")}, **since):
    @task
    def extract(ti=None):
        print("h\\u00e9llo")
        ti.xcom_push("a/b", (1, datetime(2026, 1, 1)))
        return {"rows": 3, "mean": float("nan")}
    @task(outlets=[orders])
    def load(rows): pass
    @task
    def each(n): return 2 * n
    load(extract()) >> each.expand(n=[1, 2])

with DAG("flaky", schedule=None, tags=["a"], **since):
    @task(retries=1, retry_delay=timedelta())
    def bad(): raise ValueError("no")
    @task
    def after(): pass
    bad() >> after()

with DAG("stuck", schedule="@daily", start_date=datetime(2026, 1, 1), max_active_runs=1):
    @task
    def later(): pass
    PythonSensor(task_id="wait", python_callable=bool, mode="reschedule") >> later()

with DAG("report", schedule=[orders], **since):
    @task
    def call(run_id=None):
        url, login = os.environ["API_URL"], {"username": "ci", "password": Variable.get("api_key")}
        token = requests.post(f"{url}/auth/token", json=login).json()["access_token"]
        session = requests.Session()
        session.headers["Authorization"] = f"Bearer {token}"
        own = f"{url}/api/v2/dags/report/dagRuns/{run_id}"
        session.patch(own, json={"note": "from inside"}).raise_for_status()
        log = session.get(f"{own}/taskInstances/call/logs/1").json()
        state = session.get(f"{own}/taskInstances/call").json()["state"]
        child = {"dag_run_id": "child", "logical_date": None}
        started = session.post(f"{url}/api/v2/dags/flaky/dagRuns", json=child)
        return [state, log["continuation_token"] is not None, started.status_code]
    call()
"""
DAY, NEXT_DAY = datetime(2026, 2, 1, tzinfo=UTC), datetime(2026, 2, 2, tzinfo=UTC)
RUN = "etl", "a+b:c"


class Airflow:
    """Has every method of the client's API classes, and records the routes that they call."""

    def __init__(self, url, token):
        from airflow_client import client

        self.models, self.called = client, set()
        own = client.ApiClient(client.Configuration(host=url, access_token=token))
        serialize = own.param_serialize

        def recording(method, resource_path, **more):
            self.called.add((method.lower(), resource_path))
            return serialize(method, resource_path, **more)

        own.param_serialize = recording
        self._apis = [getattr(client, name)(own) for name in dir(client) if name.endswith("Api")]

    def __getattr__(self, name):
        return next(getattr(api, name) for api in self._apis if hasattr(api, name))

    def refuses(self, status, name, *args, **more):
        with pytest.raises(self.models.ApiException) as caught:
            getattr(self, name)(*args, **more)
        assert caught.value.status == status, caught.value
        return caught.value.body


def states(found):
    return {
        (each.task_id, each.map_index): each.state and each.state.value
        for each in found.task_instances
    }


def test_every_route_with_the_real_client(tmp_path, database_url, monkeypatch):
    with Dagbeat(tmp_path, database_url) as dagbeat:
        dagbeat.write({"dags.py": DAGS})
        dagbeat.call("ingest")
        admin = dagbeat.json("keys", "add", "root", "--level", "admin")["token"]
        operate = dagbeat.json("keys", "add", "ci", "--level", "operate")["token"]
        dagbeat.call("variables", "set", "api_key", operate)
        url = dagbeat.environment["API_URL"] = f"http://127.0.0.1:{(port := free_port())}"
        dagbeat.serve("--web", "--port", str(port))
        form = {"username": " Root", "password": admin}
        login = httpx.post(f"{url}/auth/token", data=form, timeout=None)
        air = Airflow(url, login.json()["access_token"])

        def ends(dag_id, run_id, state):
            dagbeat.until(lambda: air.get_dag_run(dag_id, run_id).state == state)

        assert air.get_version().version == "3.3.2"
        dagbeat.until(lambda: air.get_health().scheduler.status == "healthy")
        for walk in (dags, runs, from_a_task, finished_tasks, assets, edits, waiting, stored):
            walk(air, dagbeat, ends)
        document = httpx.get(
            f"{url}/api/v2/openapi.json", headers={"authorization": f"Bearer {admin}"}, timeout=None
        )
        served = {(m, path) for path, methods in document.json()["paths"].items() for m in methods}
        assert served == air.called
        assert "unsupported" in air.refuses(404, "get_providers")
        assert "'owners'" in air.refuses(422, "get_dags", owners=["ann"])
        Airflow(url, operate).refuses(403, "delete_variable", "api_key")
        monkeypatch.setenv(
            "KEY", dagbeat.json("keys", "add", "airflow", "--level", "operate")["token"]
        )
        the_guide(air, port)


def the_guide(air, port):
    page = ROOT / "docs/how-to/use-airflow-clients.md"
    curl, script = (
        block.text.replace("8787", str(port)).replace("clicks", "flaky")
        for block in blocks("bash", "python", pages=[page])
    )
    printed = subprocess.check_output(["sh", "-ec", curl], text=True)
    assert f'"access_token":"{os.environ["KEY"]}"' in printed
    exec(script, {})
    started = air.get_dag_runs("flaky").dag_runs
    assert [run.triggering_user_name for run in started] == ["ci", "airflow", "airflow"]


def dags(air, dagbeat, ends):
    def ids(**query):
        return [dag.dag_id for dag in air.get_dags(**query).dags]

    page = air.get_dags(limit=2, offset=1, order_by=["-dag_id"])
    assert ([dag.dag_id for dag in page.dags], page.total_entries) == (["report", "flaky"], 4)
    assert ids(tags=["a", "b"]) == ids(dag_id_pattern="E_L|fla%y") == ["etl", "flaky"]
    assert ids(tags=["a", "b"], tags_match_mode="all") == ids(dag_id_prefix_pattern="e") == ["etl"]
    assert ids(paused=True) == ["stuck"]
    assert air.get_dag("stuck").next_dagrun_run_after is not None
    assert air.get_dag_details("etl").params["n"]["value"] == 1
    assert (
        air.get_dag_details("report").asset_expression["all"][0]["asset"]["uri"].endswith("orders")
    )
    assert [task.task_id for task in air.get_tasks("etl").tasks] == ["each", "extract", "load"]
    assert air.get_task("etl", "load").downstream_task_ids == ["each"]
    assert air.patch_dag("etl", {"is_paused": True}, update_mask=["is_paused"]).is_paused
    [changed] = air.patch_dags({"is_paused": False}, dag_id_pattern="~", tags=["b"]).dags
    assert (changed.dag_id, changed.is_paused) == ("etl", False)


def runs(air, dagbeat, ends):
    dates = {"logical_date": DAY, "data_interval_start": DAY, "data_interval_end": NEXT_DAY}
    run = air.trigger_dag_run(
        "etl", {"dag_run_id": RUN[1], "conf": {"n": 2}, "note": "hi", **dates}
    )
    assert (run.dag_run_id, run.conf, run.note) == (RUN[1], {"n": 2}, "hi")
    assert (run.data_interval_end, run.triggering_user_name) == (NEXT_DAY, "root")
    air.refuses(409, "trigger_dag_run", "etl", {"logical_date": DAY})
    air.refuses(409, "trigger_dag_run", "etl", {"logical_date": None, "dag_run_id": RUN[1]})
    air.refuses(404, "get_dag_run", "etl", "latest")
    ends(*RUN, "success")
    dagbeat.until(lambda: air.get_dag_runs("~", state=["failed"]).total_entries == 1)

    def ids(**query):
        return [run.dag_id for run in air.get_dag_runs("~", **query).dag_runs]

    assert ids() == ids(duration_gte=0, order_by=["start_date"]) == ["etl", "report", "flaky"]
    assert (
        ids(order_by=["-id"], limit=1, offset=1) == ids(run_type=["asset_triggered"]) == ["report"]
    )
    assert ids(run_id_pattern="+B_c|\\") == ids(run_id_prefix_pattern="a+") == ["etl"]
    assert ids(logical_date_lt=DAY) == []
    batch = air.get_list_dag_runs_batch("~", {"dag_ids": ["etl", "flaky"], "states": ["success"]})
    assert [run.dag_run_id for run in batch.dag_runs] == [RUN[1]]


def from_a_task(air, dagbeat, ends):
    run_id = air.get_dag_runs("report").dag_runs[0].dag_run_id
    ends("report", run_id, "success")
    said = air.get_xcom_entry("report", "call", run_id, "return_value").actual_instance.value
    assert said == ["running", True, 200]
    assert air.get_dag_run("report", run_id).note == "from inside"
    assert air.get_dag_run("flaky", "child").triggering_user_name == "ci"


def finished_tasks(air, dagbeat, ends):
    everything = air.get_task_instances(*RUN)
    assert [*states(everything)] == [("extract", -1), ("load", -1), ("each", 0), ("each", 1)]
    assert air.get_task_instance(*RUN, "extract").try_number == 1
    air.refuses(404, "get_task_instance", *RUN, "each")
    assert air.get_mapped_task_instance(*RUN, "each", 1).state == "success"
    assert [*states(air.get_mapped_task_instances(*RUN, "each", offset=1))] == [("each", 1)]
    assert air.get_mapped_task_instance_tries(*RUN, "each", 1).total_entries == 1
    assert air.get_mapped_task_instance_try_details(*RUN, "each", 1, 1).pid
    tries = air.get_task_instance_tries("flaky", "child", "bad").task_instances
    assert [(each.try_number, each.state) for each in tries] == [(1, "failed"), (2, "failed")]
    assert (
        air.get_task_instance_try_details("flaky", "child", "bad", 1).end_date == tries[0].end_date
    )
    failed = air.get_task_instances("~", "~", state=["failed", "upstream_failed"])
    assert states(failed) == {("bad", -1): "failed", ("after", -1): "upstream_failed"}
    batch = air.get_task_instances_batch("~", "~", {"task_ids": ["each"], "order_by": "-map_index"})
    assert [*states(batch)] == [("each", 1), ("each", 0)]

    log = air.get_log(*RUN, "extract", 1, full_content=True)
    assert "héllo" in [line.event for line in log.content.actual_instance]
    assert log.continuation_token is None
    lines = air.get_log_without_preload_content(*RUN, "extract", 1, accept="application/x-ndjson")
    assert {"event": "héllo"} in map(json.loads, lines.read().splitlines())
    air.refuses(404, "get_log", *RUN, "extract", 2)

    def xcom(task_id, key, **query):
        return air.get_xcom_entry(RUN[0], task_id, RUN[1], key, **query).actual_instance.value

    assert xcom("extract", "return_value") == {"rows": 3, "mean": None}
    assert xcom("each", "return_value", map_index=1) == 4
    assert xcom("extract", "a/b", deserialize=True) == [1, "2026-01-01T00:00:00"]
    listed = air.get_xcom_entries("etl", "~", "~", xcom_key="return_value").xcom_entries
    assert [(e.task_id, e.map_index) for e in listed] == [("each", 0), ("each", 1), ("extract", -1)]


def assets(air, dagbeat, ends):
    [asset] = air.get_assets(uri_pattern="orders", dag_ids=["report"]).assets
    assert asset == air.get_asset(asset.id)
    assert (asset.producing_tasks[0].task_id, asset.scheduled_dags[0].dag_id) == ("load", "report")
    [event] = air.get_asset_events(asset_id=asset.id, source_dag_id="etl").asset_events
    assert (event.id, event.source_run_id) == (asset.last_asset_event.id, RUN[1])
    given = air.get_upstream_asset_events("report", event.created_dagruns[0].run_id)
    assert given.asset_events == [event]
    air.patch_dag("report", {"is_paused": True})
    assert air.create_asset_event({"asset_id": asset.id, "extra": {"n": 1}}).extra["n"] == 1
    assert air.get_asset_events(timestamp_gt=event.timestamp).total_entries == 1


def edits(air, dagbeat, ends):
    def clear(dag_id, **body):
        return {*states(air.post_clear_task_instances(dag_id, body))}

    assert clear("etl") == set()
    assert clear("flaky", task_ids=[air.models.ClearTaskInstancesBodyTaskIdsInner("bad")]) == {
        ("bad", -1)
    }
    load = [air.models.ClearTaskInstancesBodyTaskIdsInner("load")]
    above = clear("etl", task_ids=load, only_failed=False, include_upstream=True, start_date=DAY)
    assert above == {("extract", -1), ("load", -1)}
    # The client cannot parse this dry run's answer, and fails in the same way on Airflow's own.
    assert air.clear_dag_run_without_preload_content(*RUN, {}).json()["total_entries"] == 4
    assert {each.try_number for each in air.get_task_instances(*RUN).task_instances} == {1}
    one = [air.models.ClearTaskInstancesBodyTaskIdsInner(["each", 1])]
    cleared = clear("etl", task_ids=one, only_failed=False, dry_run=False, dag_run_id=RUN[1])
    assert cleared == {("each", 1)}
    ends(*RUN, "success")
    assert [each.try_number for each in air.get_task_instances(*RUN).task_instances] == [1, 1, 1, 2]

    bad, to_pass = ("flaky", "child", "bad"), {"new_state": "success", "note": "by hand"}
    assert states(air.patch_task_instance_dry_run(*bad, to_pass)) == {("bad", -1): "failed"}
    [marked] = air.patch_task_instance(*bad, to_pass).task_instances
    assert (marked.state, marked.note) == ("success", "by hand")
    air.refuses(409, "patch_task_instance", *bad, to_pass)
    ends("flaky", "child", "success")
    each, to_fail = (*RUN, "each", 0), {"new_state": "failed"}
    assert air.patch_task_instance_dry_run_by_map_index(*each, to_fail).total_entries == 1
    assert states(air.patch_task_instance_by_map_index(*each, to_fail)) == {("each", 0): "failed"}
    ends(*RUN, "failed")
    air.clear_dag_run(*RUN, {"dry_run": False, "only_failed": True})
    ends(*RUN, "success")
    only_note = air.patch_dag_run(*RUN, {"state": "failed", "note": ""}, update_mask=["note"])
    assert (only_note.state, only_note.note) == ("success", None)
    assert air.patch_dag_run(*RUN, {"state": "failed"}).state == "failed"
    air.delete_dag_run(*RUN)
    air.refuses(404, "get_dag_run", *RUN)


def waiting(air, dagbeat, ends):
    days = {"dag_id": "stuck", "from_date": DAY, "to_date": NEXT_DAY, "max_active_runs": 1}
    assert [t.logical_date for t in air.create_backfill_dry_run(days).backfills] == [DAY, NEXT_DAY]
    backfill = air.create_backfill(days | {"dag_run_conf": {"n": 1}})
    assert backfill.dag_run_conf == {"n": 1}
    air.refuses(409, "create_backfill", days)
    assert air.list_backfills("stuck").backfills == [air.get_backfill(backfill.id)]
    asleep = {("wait", -1): "up_for_reschedule", ("later", -1): None}
    dagbeat.until(lambda: states(air.get_task_instances("stuck", "~")) == asleep)
    [running] = air.get_dag_runs("stuck", state=["running"]).dag_runs
    assert running.conf == {"n": 1}
    air.refuses(409, "delete_dag_run", "stuck", running.dag_run_id)
    queued = air.trigger_dag_run("stuck", {"logical_date": None}).dag_run_id
    assert air.get_task_instance("stuck", queued, "later").state is None
    assert air.get_task_instances("~", "~", state=["none"]).total_entries >= 2
    assert air.cancel_backfill(backfill.id).completed_at
    air.refuses(409, "cancel_backfill", backfill.id)
    [run] = air.get_dag_runs("stuck", run_type=["backfill"], state=["failed"]).dag_runs
    assert {*states(air.get_task_instances("stuck", run.dag_run_id)).values()} == {"failed"}
    air.patch_dag_run("stuck", queued, {"state": "failed"})
    for conf in ({"n": 2}, None):  # with none, a reprocessed run keeps its own
        again = air.create_backfill(days | {"reprocess_behavior": "failed", "dag_run_conf": conf})
        dagbeat.until(lambda: air.get_dag_run("stuck", run.dag_run_id).state == "running")
        assert air.get_dag_run("stuck", run.dag_run_id).conf == {"n": 2}
        air.cancel_backfill(again.id)


def stored(air, dagbeat, ends):
    variable = {"key": "a/b", "value": '{"password": "hunter2", "n": 1}', "description": "old"}
    shown = air.post_variable(variable).value
    air.refuses(409, "post_variable", variable)
    air.patch_variable("a/b", {"key": "a/b", "value": shown.replace("1", "2")})
    air.patch_variable("a/b", variable | {"description": "new"}, update_mask=["description"])
    assert air.get_variables(variable_key_pattern="/").variables == [air.get_variable("a/b")]
    assert air.get_variable("a/b").description == "new"
    value = dagbeat.json("variables", "get", "a/b", "--reveal")["value"]
    assert json.loads(value) == {"password": "hunter2", "n": 2}
    air.delete_variable("a/b")
    air.refuses(404, "get_variable", "a/b")

    name = {"connection_id": "db", "conn_type": "postgres"}
    shown = air.post_connection(name | {"password": "hunter2", "extra": '{"token": "t0ps3cret"}'})
    assert "hunter2" not in str(shown) and "t0ps3cret" not in str(shown)
    air.patch_connection("db", shown.to_dict() | {"port": 5432})
    air.patch_connection("db", name | {"host": "h", "port": 1}, update_mask=["host"])
    assert (air.get_connection("db").port, air.get_connections().connections[0].host) == (5432, "h")
    kept = dagbeat.json("connections", "get", "db", "--reveal")
    assert (kept["password"], kept["extra"]) == ("hunter2", {"token": "t0ps3cret"})
    air.delete_connection("db")

    air.post_pool({"name": "p", "slots": 2, "description": "few"})
    air.patch_pool("p", {"slots": 3})
    air.patch_pool("default_pool", {"slots": 9})
    assert (air.get_pool("p").open_slots, air.get_pool("p").description) == (3, "few")
    air.delete_pool("p")
    assert [(pool.name, pool.slots) for pool in air.get_pools().pools] == [("default_pool", 9)]
