"""Requests that refer to an earlier preview or request, over the API."""

from scheduler.rules.requests import StartRun
from tests.support import api

WRITEBACK = """
from dag_parser.dynamic import DAG, HttpWriteback
with DAG("w", writeback=True):
    HttpWriteback(task_id="t", url="https://ann:hunter2@crm.example:8443/in?x=a@b", payload={})
"""


def test_keys_and_fingerprints(tmp_path, database_url):
    with api.site(tmp_path, database_url) as site:
        call, admin = site.key("operate"), site.key("admin")
        runs, body = "/dags/plain/runs", {"idempotency_key": "k", "logical_date": "2026-01-02"}
        run_id = call("POST", runs, body)["run_id"]
        assert call("POST", runs, body | {"logical_date": "2026-01-02T00:00Z"})["run_id"] == run_id
        for other in {"logical_date": None}, {"logical_date": "2026-01-01"}, {"conf": {"a": 1}}:
            assert run_id in call("POST", runs, body | other, 409)["detail"]
        assert admin("POST", runs, body)["run_id"] != run_id

        backfills, body = "/dags/daily/backfills", {"from": "2026-01-01", "to": "2026-01-02"}
        body["fingerprint"] = call("POST", f"{backfills}/preview", body, limit=1)["fingerprint"]
        call("POST", backfills, body | {"reverse": True}, 409)
        call("POST", backfills, body, 201)
        assert "is under way" in call("POST", backfills, body, 409)["detail"]

        site.dagbeat.write({"w.py": WRITEBACK})
        site.dagbeat.call("ingest")
        [seen], [whole] = (each("GET", "/writebacks")["items"] for each in (call, admin))
        assert (seen["servers"], seen["fingerprint"]) == (["https://crm.example:8443"], None)
        admin("POST", "/dags/w/arm/confirm", {"fingerprint": "other"}, 409)
        assert admin("POST", "/dags/w/arm/confirm", {"fingerprint": whole["fingerprint"]})["armed"]


def test_the_leader_answers_a_repeated_request_with_the_first_run(rig):
    rig.define('with DAG("d"): op()')
    request = StartRun("d", None, "{}", "ann", origin="manual:1")
    with rig.database.write() as conn:
        rig.installation.post(conn, request)
    assert rig.ask(request) == rig.run_row().id
    assert len(rig.runs()) == 1
