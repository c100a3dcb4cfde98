"""What the API does, and the listener as `serve` and `web` run it."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import api


@pytest.fixture
def site(tmp_path, database_url):
    with api.site(tmp_path, database_url) as made:
        yield made


def scrape(client, headers):
    families = text_string_to_metric_families(client.get("/metrics", headers=headers).text)
    return {" ".join([s.name, *s.labels.values()]): s.value for f in families for s in f.samples}


def test_runs_are_started_paged_and_edited(site):
    call = site.key("operate")
    with ThreadPoolExecutor(5) as threads:
        days = [{"logical_date": f"2026-01-0{day}"} for day in range(1, 6)]
        list(threads.map(lambda body: call("POST", "/dags/plain/runs", body, status=201), days))
    pages = [call("GET", "/runs", dag_id="plain", limit=2, offset=offset) for offset in (0, 2, 4)]
    assert [page["next_offset"] for page in pages] == [2, 4, None]
    assert [run["logical_date"][9] for page in pages for run in page["items"]] == list("54321")
    assert call("POST", "/dags/plain/runs/2026-01-01/cancel")["error"] == "cancelled by key:operate"
    marked = call("POST", "/dags/plain/runs/latest/mark", {"state": "failed", "note": "bad"})
    assert (marked["state"], marked["marks"][0]["by"]) == ("failed", "key:operate")
    assert len(call("GET", "/runs", state=["failed", "cancelled"])["items"]) == 2
    cleared = call("POST", "/dags/plain/runs/latest/clear", {"task_ids": ["greet"]})
    assert (cleared["state"] in ("queued", "running"), cleared["warnings"]) == (True, [])
    for body, said in (({"task_ids": ["greet"]}, "It is not mapped"), ({}, "needs `task_ids`")):
        body["map_index"] = [0]
        assert said in call("POST", "/dags/plain/runs/latest/clear", body, status=400)["detail"]
    one = {"task_ids": ["greet"], "map_index": True}
    call("POST", "/dags/plain/runs/latest/clear", one, status=422)
    assert "key:operate" in call("GET", "/history", dag_id="plain")["items"][-1]["reason"]
    assert "Did you mean" in call("GET", "/dags/plian", status=404)["detail"]
    call("POST", "/dags/daily/runs", {"logical_date": "01/02/2026"}, status=400)


def test_backfills_datasets_demand_and_forecasts(site):
    call, days = site.key("admin"), {"from": "2026-01-01", "to": "2026-01-02"}
    preview = call("POST", "/dags/daily/backfills/preview", days, limit=1)
    assert (preview["counts"], preview["left_out"]) == ({"start": 2}, ["consumer"])
    assert (len(preview["items"]), call("GET", "/backfills")["items"]) == (1, [])
    path = f"/backfills/{call('POST', '/dags/daily/backfills', days)['id']}"
    assert (call("GET", path)["total"], call("GET", path)["by"]) == (2, "key:admin")
    cancelled = call("POST", f"{path}/cancel", {"teardown": False})
    assert (cancelled["state"], cancelled["failed"]) == ("cancelled", 0)
    assert (
        "`reprocess`"
        in call("POST", "/dags/daily/backfills", days | {"resume": True}, 400)["detail"]
    )

    event = {"uri": "s3://lake/a", "extra": {"rows": 3}, "key": "once"}
    assert [call("POST", "/datasets/events", event)["new"] for _ in range(2)] == [True, False]
    assert call("GET", "/datasets/events", uri="s3://lake/a")["items"][0]["extra"] == {"rows": 3}
    assert call("GET", "/datasets")["items"][0]["consumers"] == ["consumer"]

    assert site.key("demand")("POST", "/dags/plain/demand/tap")["pull"]
    assert call("POST", "/dags/plain/demand/tide", {"limit": "1h"})["standing"] == "tide 1h"
    call("POST", "/dags/plain/demand/windows", {"name": "a/b", "every": "1d", "on": ["mon"]})
    call("DELETE", "/dags/plain/demand/windows/a%2Fb")
    assert call("GET", "/dags/plain/demand")["windows"] == []

    assert call("GET", "/dags/daily/next", count=1)[0]["data_interval_end"].startswith("2026-01-0")
    forecast = call("POST", "/simulate", {"to": "2026-01-06 12:00", "dag_ids": ["daily"]})
    assert forecast["runs"][-1]["started_at"] == "2026-01-06T00:00:00Z"
    call("POST", "/dags/daily/pause")
    assert "paused" in [reason["code"] for reason in call("GET", "/dags/daily/why")["reasons"]]


def test_stored_things_and_versions(site):
    call = site.key("admin")
    assert call("PUT", "/variables/a%2Fb%2525", {"value": "é"})["key"] == "a/b%25"
    assert site.dagbeat.call("variables", "get", "a/b%25").out == "é\n"
    call("DELETE", "/variables/a%2Fb%2525")
    call("GET", "/variables/a%2Fb%2525", status=404)
    assert call("PUT", "/pools/db", {"slots": 2})["free"] == 2
    assert call("POST", "/principals/etl/grant", {"grants": ["secret:a"]})["grants"] == ["secret:a"]
    assert call("POST", "/principals/etl/revoke", {"grants": ["secret:a"]})["grants"] == []
    cron = call("POST", "/dags/plain/triggers", {"kind": "cron", "expression": "0 9 * * *"})
    changed = call("PATCH", f"/triggers/{cron['id']}", {"kind": "cron", "timezone": "Asia/Tokyo"})
    assert changed["next_fire_times"][0] == "2026-01-04T00:00:00Z"
    assert call("GET", f"/triggers/{cron['id']}/dry-run")["would_fire"]
    site.dagbeat.write({"dags.py": api.DAGS.replace("@daily", "@hourly")})
    site.dagbeat.call("ingest")
    assert [v["current"] for v in call("GET", "/dags/daily/versions")["items"]] == [True, False]
    call("POST", "/dags/daily/rollback")
    assert call("GET", "/dags/daily")["schedule"] == "@daily"
    site.dagbeat.write({"dags.py": api.DAGS.replace("@daily", "@weekly")})
    site.dagbeat.call("ingest", "--label", "a/b")
    done = call("POST", "/deploys/undo", {"label": "a/b"})
    assert call("GET", "/deploys", limit=1)["items"][0]["undoes"] == done["deploy"]
    assert call("GET", "/dags/daily")["schedule"] == "@daily"
    call("POST", "/deploys/undo", {"label": "a/b"}, status=409)


def test_bodies_as_people_send_them(site):
    call = site.key("operate")

    def post(body):
        form = {"content-type": "application/x-www-form-urlencoded"}  # as `curl -d` says
        return site.client.post(
            "/api/v1/dags/plain/runs", content=body, headers=call.headers | form
        )

    assert post('\ufeff{"conf": {"a": "é"}}\r\n'.encode()).json()["conf"] == {"a": "é"}
    for conf in ('{"a": NaN}', "[]", '{"a": ' + "[" * 5000 + "]" * 5000 + "}", "{"):
        assert post(f'{{"conf": {conf}}}').status_code in (400, 422)
    assert post(r'{"conf": {"\ud800": ["\udfff\u0000"]}}').status_code < 500
    call("GET", "/runs")
    call("GET", "/dags/a%00b", status=400)


@pytest.mark.parametrize("engine_name", ["sqlite"])
def test_nothing_is_ignored_and_a_refusal_names_fields(site):
    call = site.key("operate")
    hook = call("POST", "/dags/plain/triggers", {"kind": "webhook", "label": "mine"})["id"]
    backwards = {"from": "2026-01-02", "to": "2026-01-01"}
    for request, body, status, words in [
        ("POST /dags/daily/pause", {"dry_run": True}, 422, "takes no body"),
        (f"PATCH /triggers/{hook}", {"kind": "webhook", "label": None}, 400, "cannot be unset"),
        ("GET /dags/daily/runs", None, 405, "openapi.json"),
        ("POST /dags/daily/backfills", backwards, 400, "`to` (2026-01-01) is before `from`"),
        ("POST /dags/daily/runs", {"logical_date": "a --to"}, 400, "`logical_date`: 'a --to'"),
        ("POST /dags/plain/triggers", {"kind": "cron"}, 400, "`expression`, `business_day`"),
        ("POST /dags/plain/triggers", {"kind": "change"}, 400, "datasets with `datasets`."),
    ]:
        assert words in call(*request.split(), body, status)["detail"]
    refused = site.dagbeat.call("triggers", "add", "change", "plain", status=1)
    assert "datasets with --dataset." in refused.err
    assert not call("GET", "/dags/daily")["paused"]
    assert "'dag_id'" in call("GET", "/runs", status=422, dagid="plain")["detail"]
    days = {"from": "2026-01-01", "to": "2026-01-02"}
    assert "--logical-date T`" in call("POST", "/dags/plain/backfills", days, 400)["detail"]


def test_counters_count_each_ending_once_and_survive_a_prune(site):
    call, failed = site.key("admin"), "dagbeat_runs_ended_total failed"
    call("POST", "/dags/plain/runs")
    first = scrape(site.client, call.headers)
    assert (first["dagbeat_runs queued"] + first["dagbeat_runs running"], first[failed]) == (1, 0)
    call("POST", "/dags/plain/runs/latest/mark", {"state": "failed"})
    second = scrape(site.client, call.headers)
    assert (second[failed], second["dagbeat_tasks_ended_total failed"]) == (1, 1)
    assert call("POST", "/prune", {"older_than": "1ms"})["runs"] == 1
    no_runs = {"dagbeat_dags last_run_failed": 0}  # a gauge, which follows the runs that are left
    assert scrape(site.client, call.headers) == second | no_runs


def link_of(process):
    return re.search(r"Sign in at (\S+)", process.says("Sign in at").output.err)[1]


def test_a_live_scheduler_is_followed_through_its_link(site):
    serve = site.dagbeat.serve("--web", "--port", "0", "--no-watch", "--log-format", "json")
    link, until = link_of(serve), site.dagbeat.until
    url = link.partition("/sign-in")[0]
    assert site.dagbeat.call("web", "--link").out.startswith(url)
    headers = {"x-dagbeat-request": "1"}
    with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
        client.get(link)
        client.post("/api/v1/dags/plain/runs").raise_for_status()
        path, pieces = "/api/v1/dags/plain/runs/latest/tasks/greet/log", []

        def followed():
            offset = pieces[-1]["next_offset"] if pieces else 0
            pieces.append(client.get(path, params={"offset": offset, "limit": 40}).json())
            return pieces[-1]["complete"]

        until(followed)
        whole = site.dagbeat.call("logs", "plain", "latest", "greet").out
        assert "".join(piece["text"] for piece in pieces) == whole
        before = len(whole[: whole.index("héllo")].encode())
        cut = client.get(path, params={"offset": before - 2, "limit": 4}).json()
        assert (cut["text"][-1], cut["next_offset"]) == ("h", before + 1)
        assert client.get(path, params={"try_number": 2}).status_code == 404
        until(lambda: scrape(client, {})["dagbeat_pass_seconds_count"])
        measured = scrape(client, {})
        assert measured["dagbeat_scheduler_up"] == 1
        assert measured["dagbeat_lateness_seconds_sum"] >= 12 * 3600
        client.post("/api/v1/datasets/events", json={"uri": "unread"})
    lines = [json.loads(line) for line in serve.signal(15).wait().err.splitlines()]
    (of_listener,) = (line for line in lines if "No DAG is scheduled" in line["message"])
    assert (of_listener["level"], of_listener["pid"] == serve.popen.pid) == ("warning", False)


@pytest.mark.parametrize("engine_name", ["sqlite"])
def test_web_serves_alone_and_no_web_opens_no_port(site):
    dagbeat = site.dagbeat
    (dagbeat.folder / "dagbeat.toml").write_text('allowed_hosts = ["a.example", "b.example"]')
    web = dagbeat.start("web", "--port", "0")
    url = link_of(web).partition("/sign-in")[0]
    health = httpx.get(f"{url}/healthz", headers={"host": "b.example"}, timeout=60, trust_env=False)
    assert health.json() == {"ok": True, "scheduler": False}
    (listener,) = psutil.Process(web.popen.pid).children()
    web.signal(2).wait()
    assert not listener.is_running()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "Cannot listen" in dagbeat.run("web", "--port", port, status=1).err
    serve = dagbeat.serve("--no-web", "--port", "0", "--no-watch")
    dagbeat.call("dags", "trigger", "plain", "--wait")
    assert psutil.Process(serve.popen.pid).net_connections("tcp") == []
