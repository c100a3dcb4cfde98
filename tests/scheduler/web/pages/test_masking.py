"""Below `admin`, no page shows a secret that the API masks."""

import json
import re
from collections import Counter
from contextvars import Context
from html import unescape
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest
from fastapi.testclient import TestClient

from dag_parser.spec.attempt import EmittedEvent
from dag_parser.spec.connections import ConnectionInfo
from scheduler.actions import stored_values
from scheduler.actions.access import keys
from scheduler.actions.access.caller import CALLER
from scheduler.actions.ingest.pipeline import ingest
from scheduler.actions.logs import LogReader
from scheduler.rules import requests
from scheduler.rules.access.callers import Caller
from scheduler.web.app import application
from scheduler.web.pages.filters import masked_source
from scheduler.web.pages.routes import all_routes

# The end of each secret says where it was planted.
DAGS = """
from dag_parser.dynamic import HttpWriteback
lake = Dataset("postgres://etl:hunter2uri@db/lake")
params = {"password": "hunter2param", "target": "ftp://u:hunter2default@host/x"}
with DAG("d", schedule="@daily", start_date="2025-12-30", catchup=True, params=params,
         description="Reads ftp://u:hunter2description@host"):
    op("good", outlets=[lake], doc_md="See <ftp://u:hunter2doc@host/x>") >> op("bad")
with DAG("reader", schedule=[lake, Dataset("mysql://u:hunter2awaited@db/never")]):
    op(inlets=[lake])
with DAG("triggered", triggers=[
    Condition("psql postgres://u:hunter2command@db", inputs={"api_key": "hunter2input"}),
    Webhook(),
]):
    op()
with DAG("deliver", writeback=True):
    HttpWriteback(task_id="send", url="https://u:hunter2target@crm.example/x", payload={})
"""
URL = "postgres://u:hunter2{}@db/x".format
LOG = "A log is masked as it is written: http://host:8080?to=a@example.com\n"
OPEN = ("/api/", "/auth/token", "/sign-in", "/healthz", "/metrics", "/webhook", "/hooks", "/static")
FOR_ADMIN = {"/audit", "/sessions"}
# Forms and scripts lead to these, and no link does.
UNLINKED = ["/dag/drawing?dag=d", "/dag/backfills/preview?dag=d&from=2025-12-30&to=2026-01-01"]
API = (
    "dags",
    "dags/d",
    "dags/reader/why",
    "dags/d/runs/latest",
    "datasets/events?uri=mysql://u@db/never",
)
EACH_KIND = 3  # pages that are fetched, of one path with the same parameters


def plant(rig):
    rig.define(DAGS)
    rig.trigger(conf=json.dumps({"api_key": "hunter2conf", "nested": [{"to": URL("nested")}]}))
    event = EmittedEvent("postgres://etl:hunter2uri@db/lake", '{"token": "hunter2extra"}')
    xcoms = {"return_value": json.dumps({"secret": "hunter2xcom"}), "password": '"hunter2key"'}
    xcoms["long"] = json.dumps({"token": "hunter2long", "padding": "x" * 5000})
    rig.end("d", "good", events=(event,), xcoms=xcoms)
    # So long that wherever a page shortens it, it cuts a password.
    rig.end("d", "bad", "failed", error=f"OSError: {URL('error' * 30)} " * 20)
    for run in rig.table("runs"):
        log = LogReader(rig.installation, rig.run_row(run.run_id, run.dag_id), "bad", -1, 1).path
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text(LOG)
    rig.edit(requests.Mark, state="failed", task_ids=("bad",), note=f"see {URL('note')}")
    rig.ask(requests.EmitEvent(URL("emitted"), '{"password": "hunter2outside"}', None))
    hook = next(row.id for row in rig.table("triggers") if row.kind == "webhook")
    rig.ask(requests.WebhookCalled("triggered", hook, '{"token": "hunter2payload"}', None))
    rig.backfill("2025-12-30", "2025-12-31", reprocess="failed")
    stored_values.set_variables(rig.installation, {"harmless": ("hunter2variable", None)})
    crm = ConnectionInfo(host=URL("host"), password="hunter2login", extra='{"a": "hunter2option"}')
    stored_values.set_connections(rig.installation, {"crm": crm})
    broken = f"from dag_parser.dynamic import DAG\nraise OSError({URL('file')!r})"
    (rig.folder / "broken.py").write_text(broken)
    ingest(rig.database, rig.clock, rig.folder)


def crawl(client):
    """By address, the body of each page, piece of a page and download that links lead to."""
    bodies, fetched, waiting = {}, Counter(), ["/", *UNLINKED, *(f"/api/v1/{path}" for path in API)]
    for address in waiting:
        parts = urlsplit(address)
        query = parse_qs(parts.query)
        kind = parts.path, *query, *query.get("dag", ()), *query.get("task", ())
        if address in bodies or fetched[kind] >= EACH_KIND or address.startswith("/static"):
            continue
        fetched[kind] += 1
        answer = client.get(address)
        assert answer.status_code < 500, address
        bodies[address] = answer.text
        for found in re.findall(r'\b(?:href|src|data-(?!api)\w+)="([/?][^"#]*)', answer.text):
            waiting.append(urljoin(address, unescape(found)))
    return bodies


def test_no_page_shows_a_planted_secret(rig):
    plant(rig)
    app = application(rig.installation)

    token = keys.add(rig.installation, "ci", "operate", ())["token"]
    with TestClient(
        app, "http://localhost", headers={"authorization": f"Bearer {token}"}
    ) as client:
        bodies = crawl(client)
        assert client.get("/api/v1/dags/d/runs/latest/tasks/bad/log").json()["text"] == LOG
    leaks = {
        (urlsplit(address).path, leak)
        for address, body in bodies.items()
        for leak in re.findall(r".{0,30}(?:hunter|ter2)\w*", body)
    }
    assert leaks == set()
    pages = {r.path for r in all_routes(app) if not r.path.startswith(OPEN)}
    assert pages - FOR_ADMIN - {urlsplit(address).path for address in bodies} == set()
    assert "postgres://etl:***@db/lake" in bodies["/datasets"]


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ('op(task_id="t", password="a\\"b")', 'op(task_id="t", password="***")'),
        ("def f(api_key: str | None = 'x'):", "def f(api_key: str | None = '***'):"),
        (
            '{"token": Param(\n    "x", type="string")}',
            '{"token": Param(\n    "***", type="string")}',
        ),
        ('env["DB_PASSWORD"] = "x"', 'env["DB_PASSWORD"] = "***"'),
        ('token = Variable.get("crm")', 'token = Variable.get("crm")'),
    ],
)
def test_source_shows_no_text_that_is_given_to_a_sensitive_name(code, shown):
    assert masked_source(code) == code  # to an administrator
    as_reader = Context()
    as_reader.run(CALLER.set, Caller("ann", "read"))
    assert as_reader.run(masked_source, code) == shown
