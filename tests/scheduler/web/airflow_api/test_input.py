"""What Airflow's routes refuse, and what they hide. A refusal changes nothing."""

import json

import pytest

from scheduler.actions.airflow import api_reads
from scheduler.executors.log_paths import log_path
from scheduler.store.db.schema import metadata
from scheduler.web.airflow_api import logs
from scheduler.web.airflow_api.shapes import asset_id
from scheduler.web.guard import MAX_BODY_BYTES
from tests.support import api

on_sqlite = pytest.mark.parametrize("engine_name", ["sqlite"])

RUNS, RUN = "/dags/plain/dagRuns", "/dags/plain/dagRuns/one"
TASK, CLEAR = f"{RUN}/taskInstances/greet", "/dags/plain/clearTaskInstances"
DAY, NOW = "2026-01-01T00:00:00Z", {"logical_date": None}
LATER = "2027-01-01T00:00:00Z"
DAYS = {"dag_id": "daily", "from_date": DAY, "to_date": DAY}
REFUSED = [
    ("GET", "/dags?limit=-1", None, 422, "limit"),
    ("GET", "/dags?order_by=owner", None, 400, "'owner'"),
    ("GET", "/dags/~", None, 404, "no DAG"),
    ("GET", f"{RUNS}?cursor=", None, 422, "'cursor'"),
    ("GET", f"{RUNS}?conf_contains=x", None, 422, "'conf_contains'"),
    ("GET", f"{RUNS}?state=cancelled", None, 422, "state"),
    ("GET", f"{RUNS}?end_date_lt=2026-01-01T00:00:00", None, 422, "timezone"),
    ("GET", f"{RUNS}?end_date_lt=0001-01-01T00:00:00%2B01:00", None, 422, "year"),
    ("GET", f"{RUNS}/2026-01-03", None, 404, "no run"),
    ("GET", f"{RUNS}?run_id_pattern=%00", None, 400, "NUL"),
    ("GET", f"{RUN}/taskInstances?try_number={2**31}", None, 422, "try_number"),
    ("GET", f"{TASK}/links", None, 404, "unsupported"),
    ("GET", f"{TASK}/logs/1?token=x", None, 422, "token"),
    ("GET", "/backfills?dag_id=dialy", None, 404, "no DAG"),
    ("GET", "/assets/aliases", None, 404, "unsupported"),
    ("POST", f"{TASK}/xcomEntries", {"key": "k", "value": 1}, 405, "unsupported"),
    ("PUT", "/backfills/1/pause", None, 404, "unsupported"),
    ("PATCH", "/dags", {"is_paused": True}, 422, "dag_id_pattern"),
    ("PATCH", "/dags/plain?update_mask=tags", {"is_paused": True}, 400, "'tags'"),
    ("POST", RUNS, {}, 422, "logical_date"),
    ("POST", RUNS, NOW | {"execution_date": DAY}, 422, "execution_date"),
    ("POST", RUNS, NOW | {"partition_key": "eu"}, 422, "partition_key"),
    ("POST", RUNS, NOW | {"run_after": LATER}, 422, "run_after"),
    ("POST", RUNS, {"logical_date": LATER}, 422, "`logical_date` in the future"),
    ("POST", RUNS, NOW | {"data_interval_end": DAY}, 422, "data_interval_start"),
    ("POST", RUNS, NOW | {"dag_run_id": "a/b"}, 400, "dag_run_id"),
    ("POST", RUNS, NOW | {"dag_run_id": f"scheduled__{DAY}"}, 400, "scheduler's own"),
    ("POST", RUNS, NOW | {"dag_run_id": "one", "note": "again"}, 409, "already"),
    ("PATCH", RUN, {"state": "queued", "note": "n"}, 400, "Clear"),
    ("PATCH", RUN, {"note": "a\0"}, 400, "NUL"),
    ("PATCH", TASK, {"new_state": "running"}, 422, "new_state"),
    ("PATCH", TASK, {"note": "n", "include_past": True}, 422, "include_past"),
    ("PATCH", f"{TASK}/0", {"new_state": "failed"}, 404, "no instance"),
    ("POST", f"{RUN}/clear", {"dry_run": False, "only_new": True}, 422, "only_new"),
    ("POST", CLEAR, {"dry_run": False, "reset_dag_runs": False}, 422, "reset_dag_runs"),
    ("POST", CLEAR, {"dry_run": False, "task_ids": ["gret"]}, 404, "greet"),
    ("POST", CLEAR, {"task_ids": ["greet", ["other", 1]]}, 422, "same map indexes"),
    ("POST", "/backfills", DAYS | {"dag_run_conf": {"a": "x" * 2**20}}, 422, "conf"),
    ("POST", "/backfills", DAYS | {"from_date": LATER, "to_date": LATER}, 422, "future"),
    ("POST", "/backfills", DAYS | {"dag_id": "plain"}, 422, "no ticks"),
    ("POST", "/pools", {"name": "p", "slots": 1, "include_deferred": True}, 422, "deferred"),
    ("PATCH", "/pools/p", {"slots": 1}, 404, "No pool"),
    ("PATCH", "/variables/a", {"key": "b", "value": ""}, 400, "another variable"),
    ("POST", "/connections", {"connection_id": "c", "conn_type": "a", "extra": "[]"}, 422, "extra"),
    ("POST", "/assets/events", {"asset_id": 1}, 404, "No asset"),
]


@pytest.fixture
def site(tmp_path, database_url):
    with api.site(tmp_path, database_url) as made:
        yield made


def everything(site):
    tables = [table for table in metadata.sorted_tables if table.name != "leader"]
    with site.installation.database.read() as conn:
        return {table.name: conn.execute(table.select()).all() for table in tables}


def test_bad_input_is_refused_by_name_and_changes_nothing(site, monkeypatch):
    admin = site.key("admin", prefix="/api/v2")
    admin("POST", RUNS, NOW | {"dag_run_id": "one"})
    assert admin("PATCH", RUN, {"state": "failed"})["state"] == "failed"
    before = everything(site)
    for method, path, body, status, words in REFUSED:
        answer = site.client.request(method, f"/api/v2{path}", json=body, headers=admin.headers)
        assert (answer.status_code, words in answer.text) == (status, True), (path, answer.text)
    assert everything(site) == before
    old = site.client.get("/api/v1/dags/plain/dagRuns/one", headers=admin.headers)
    assert (old.status_code, "Use /api/v2" in old.json()["error"]) == (404, True)
    monkeypatch.setattr(api_reads, "MAX_SORTED", 0)
    assert "Narrow" in admin("GET", "/dags/~/dagRuns/~/taskInstances", status=400)["detail"]


@on_sqlite
def test_an_edit_reaches_the_runs_before_or_after_its_own(site):
    operate = site.key("operate", prefix="/api/v2")
    for day in "123":
        operate("POST", RUNS, {"dag_run_id": day, "logical_date": f"2026-01-0{day}T00:00:00Z"})

    def runs_of(*call):
        found = operate(*call)["task_instances"]
        return "".join(each["dag_run_id"] for each in found), {each["state"] for each in found}

    middle = f"{RUNS}/2/taskInstances/greet"
    assert runs_of("PATCH", middle, {"new_state": "failed", "include_past": True}) == (
        "12",
        {"failed"},
    )
    assert runs_of("PATCH", middle, {"new_state": "failed", "include_future": True}) == (
        "3",
        {"failed"},
    )
    assert runs_of("POST", CLEAR, {"end_date": DAY}) == ("1", {"failed"})
    later = {"dag_run_id": "2", "include_future": True, "dry_run": False, "note": "again"}
    assert runs_of("POST", CLEAR, later) == ("23", {"queued"})
    assert runs_of("POST", CLEAR, {}) == ("1", {"failed"})
    assert operate("GET", middle)["note"] == "again"
    assert operate("PATCH", middle, {"note": None})["task_instances"][0]["note"] is None


@on_sqlite
def test_tokens_guards_rights_and_masks(site):
    admin, operate = (site.key(level, prefix="/api/v2") for level in ("admin", "operate"))
    client, key = site.client, operate.headers["authorization"].split()[1]
    login = {"username": "operate", "password": key}
    assert client.post("/auth/token/cli", json=login).json() == {"access_token": key}
    for status, sent in [
        (401, {"json": login | {"username": "admin"}}),
        (401, {"json": login | {"password": "é"}}),
        (422, {"json": login | {"password": 1}}),
        (422, {"content": b"{\xff"}),
        (413, {"content": b" " * 5_000}),
        (400, {"json": login, "headers": {"host": "other.example"}}),
    ]:
        answer = client.post("/auth/token", **sent)
        assert (answer.status_code, key in answer.json()["detail"]) == (status, False)
    assert client.get("/api/v2/monitor/health").json()["scheduler"]["status"] == "unhealthy"
    large = b" " * (MAX_BODY_BYTES + 1)
    assert client.post(f"/api/v2{RUNS}", content=large, headers=admin.headers).status_code == 413

    admin("POST", "/dags/governed/dagRuns", NOW | {"dag_run_id": "one"})
    for method, path, body in [
        ("POST", "/dags/governed/dagRuns", NOW),
        ("PATCH", "/dags/governed/dagRuns/one", {"state": "failed"}),
        ("POST", "/dags/governed/dagRuns/one/clear", {"dry_run": False}),
        ("PATCH", "/dags/governed/dagRuns/one/taskInstances/greet", {"new_state": "success"}),
        ("POST", "/backfills", DAYS | {"dag_id": "governed"}),
    ]:
        assert "may not act as" in operate(method, path, body, status=403)["detail"]
    operate("DELETE", "/dags/governed/dagRuns/one", status=403)

    uri, secret = "db://u:hunter2@host/x", {"token": "hunter2"}
    admin("POST", RUNS, NOW | {"dag_run_id": "one", "conf": secret, "note": uri})
    admin("POST", "/variables", {"key": "harmless", "value": "hunter2"})
    login = {"connection_id": "c", "conn_type": "a", "password": "hunter2"}
    admin("POST", "/connections", login | {"extra": json.dumps(secret)})
    site.dagbeat.call("datasets", "emit", uri)
    admin("POST", "/assets/events", {"asset_id": asset_id(uri), "extra": secret})
    backfill = admin("POST", "/backfills", DAYS | {"dag_run_conf": secret})
    assert "hunter2" not in str(operate("GET", f"/backfills/{backfill['id']}"))
    paths = "variables variables/harmless connections dags/~/dagRuns dags/daily/details"
    for path in [*paths.split(), "dags/daily/tasks", "assets/events", f"assets/{asset_id(uri)}"]:
        assert "hunter2" not in str(operate("GET", f"/{path}")), path
    assert operate("GET", "/assets/events", name_pattern="hunter2")["total_entries"] == 0
    assert admin("GET", RUN)["conf"] == secret
    assert "hunter2" not in str(admin("POST", "/variables", {"valeu": "hunter2"}, status=422))
    operate("PATCH", RUN, {"note": "mine"})
    newest = everything(site)["audit"][-1]
    assert (newest.by, newest.action, newest.subject) == ("key:operate", "note", "plain")

    client.get(site.dagbeat.call("web", "--link").out.strip())
    assert client.get("/api/v2/dags").status_code == 200
    assert client.patch("/api/v2/dags/plain", json={"is_paused": True}).status_code == 403


@on_sqlite
def test_a_log_in_each_form_and_an_id_with_a_slash(site, monkeypatch):
    read = site.key("read", prefix="/api/v2")
    site.dagbeat.call("dags", "trigger", "plain", "--wait")
    with site.installation.database.write() as conn:  # as a task's `trigger_run_id` can name it
        conn.exec_driver_sql("UPDATE runs SET run_id = 'a/b %2F'")
    file = log_path(site.installation.log_folder(), "plain", "a/b %2F", "greet", -1, 1)
    file.parent.mkdir()
    file.write_text("één\n\ntwo\nthr")
    monkeypatch.setattr(logs, "CHUNK_BYTES", 5)
    path = f"{RUNS}/a%2Fb%20%252F/taskInstances/greet/logs/1"

    def lines(**query):
        log = read("GET", path, **query)
        return [line["event"] for line in log["content"]], log["continuation_token"]

    def as_form(accept):
        return site.client.get(f"/api/v2{path}", headers=read.headers | {"accept": accept})

    assert lines() == (["één", "", "two", "thr"], None)
    assert as_form("text/plain").text == "één\n\ntwo\nthr\n"
    assert as_form("text/html").status_code == 406
    with site.installation.database.write() as conn:
        conn.exec_driver_sql("UPDATE attempts SET ended_at = NULL")
    shown, token = lines()
    assert (shown, lines(token=token)) == (["één", "", "two"], ([], token))
    assert as_form("application/x-ndjson").headers["airflow-continuation-token"] == token
    file.write_text("één\n\ntwo\nthree\n")
    assert lines(token=token)[0] == ["three"]
