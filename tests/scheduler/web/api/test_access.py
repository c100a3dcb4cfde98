"""Who may do what over HTTP."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from scheduler.actions.access import sessions
from scheduler.clock import Clock
from scheduler.rules.access.callers import LEVELS
from scheduler.web.app import application
from scheduler.web.guard import MAX_BODY_BYTES
from scheduler.web.pages.routes import all_routes
from tests.support import api

OWN_PAGE = {"x-dagbeat-request": "1", "origin": "http://127.0.0.1:8787"}
OPEN = ("/healthz", "/webhook/", "/hooks/", "/static", "/sign-in", "/auth/token")
OPEN += ("/api/v2/monitor/health", "/api/v2/version")
# The first that matches is the level of a route. A new route that changes things needs admin.
POLICY = [
    ("admin", r"GET /(sessions|audit)"),
    ("admin", r"GET /api/v1/(secrets|sessions|audit|connections/x)"),
    ("admin", r"GET /api/v2/connections/x"),
    ("read", r"POST /api/v2/.*/(list|dry_run)"),
    ("operate", r"(POST|PUT|PATCH|DELETE) /api/v2/(dags|backfills|assets|pools).*"),
    ("read", r"(GET|HEAD) .*|POST .*/(preview|simulate|sign-out)"),
    ("demand", r"POST .*/demand/(tap|pulse|pulse/confirm)"),
    ("admin", r"POST .*/(arm|arm/confirm|rollback)"),
    ("operate", r"\w+ /api/v1/(dags|backfills|datasets|triggers|pools)/.*"),
    ("operate", r"POST /api/v1/(repairs|pools|runs/.*)"),
    ("admin", r".*"),
]


@pytest.fixture
def site(tmp_path, database_url):
    with api.site(tmp_path, database_url) as made:
        yield made


once = pytest.mark.parametrize("engine_name", ["sqlite"])


@once
def test_every_route_refuses_a_missing_or_too_weak_key(site):
    by_level = {level: site.key(level).headers for level in LEVELS}
    calls = [
        (method, re.sub("{.*?}", "x", re.sub(r"{\w+:integer}", "1", route.path)))
        for app in (site.client.app, site.client.app.state.airflow_api.application)
        for route in all_routes(app)
        if not route.path.startswith(OPEN)
        for method in getattr(route, "methods", None) or ["GET"]
    ]
    assert len(calls) > 130
    for method, path in calls:
        needed = next(level for level, rule in POLICY if re.fullmatch(rule, f"{method} {path}"))

        def status(headers, method=method, path=path):
            return site.client.request(method, path, headers=headers).status_code

        assert status({}) == status({"authorization": "Bearer dbk_wrong"}) == 401, (method, path)
        for weaker in LEVELS[: LEVELS.index(needed)]:
            assert status(by_level[weaker]) == 403, (method, path, weaker)
        assert status(by_level[needed]) not in (401, 403, 500), (method, path)


def test_a_key_is_shown_once_and_ends_when_removed(site):
    call = site.key("operate", "--acts-as", "etl", name=" CI ")
    assert call("GET", "/me") == {"name": "key:ci", "level": "operate", "acts_as": ["etl"]}
    token = call.headers["authorization"].split()[1]
    with site.installation.database.read() as conn:
        assert token not in str(conn.exec_driver_sql("SELECT * FROM keys").all())
    assert token not in site.dagbeat.call("keys", "list", "--json").out
    assert "already a key" in site.dagbeat.call("keys", "add", "ci", status=1).err
    unknown = "keys", "add", "b", "--level", "operate", "--acts-as", "elt"
    assert "no principal 'elt'" in site.dagbeat.call(*unknown, status=1).err
    site.dagbeat.call("keys", "remove", "ci")
    call("GET", "/me", status=401)


def test_a_link_signs_one_browser_in_and_its_cookie_serves_no_other_site(site):
    client, link = site.client, site.dagbeat.call("web", "--link").out.strip()
    assert site.dagbeat.json("keys", "list") == []
    as_key = {"authorization": f"Bearer {link.partition('=')[2]}"}
    assert client.get("/api/v1/me", headers=as_key).status_code == 401
    answer = client.get(link)
    assert (answer.status_code, answer.headers["location"]) == (303, "/")
    assert re.search("HttpOnly.*SameSite=lax", answer.headers["set-cookie"])
    assert client.get(link).status_code == 303
    assert TestClient(client.app, "http://127.0.0.1:8787").get(link).status_code == 401

    def pause(headers):
        return client.post("/api/v1/dags/daily/pause", headers=headers).status_code

    assert pause({}) == pause({"origin": OWN_PAGE["origin"]}) == 403
    for origin in ("http://other.example", "http://127.0.0.1:9000", "null"):
        assert pause(OWN_PAGE | {"origin": origin}) == 403
    assert pause(OWN_PAGE) == pause(OWN_PAGE | {"origin": "https://proxy.example"}) == 200

    (cookie,) = client.cookies.values()
    later = replace(site.installation, clock=Clock(api.NOW + timedelta(days=31)))
    assert sessions.of_browser(later, cookie) is None
    assert client.post("/api/v1/sign-out", headers=OWN_PAGE).status_code == 204
    assert sessions.of_browser(site.installation, cookie) is None
    client.get(site.dagbeat.call("web", "--link").out.strip())
    assert site.dagbeat.json("keys", "sign-out") == {"browsers": 1}
    assert client.get("/api/v1/me").status_code == 401


@once
def test_hosts_bodies_and_headers(site):
    client, headers = site.client, site.key("operate").headers
    for host, status in {
        "other.example": 400,
        "[": 400,
        "proxy.example": 200,
        "localhost:1": 200,
    }.items():
        answer = client.get("/api/v1/dags", headers=headers | {"host": host})
        assert answer.status_code == status
        assert "default-src 'none'" in answer.headers["content-security-policy"]
    assert client.post("/hooks/none", headers={"host": "other.example"}).status_code == 404
    large = b" " * (MAX_BODY_BYTES + 1)
    for body in (large, iter([large])):
        assert (
            client.post("/api/v1/dags/plain/runs", content=body, headers=headers).status_code == 413
        )
    bare = TestClient(application(site.installation, pages=False), "http://127.0.0.1")
    assert bare.get("/healthz").json() == {"ok": True, "scheduler": False}
    assert {
        bare.get(p, headers=headers).status_code for p in ("/", "/api/v1/dags", "/metrics")
    } == {404}


def test_acting_as_a_principal_needs_that_right(site):
    plain, trusted = site.key("operate"), site.key("operate", "--acts-as", "etl", name="trusted")
    days = {"from": "2026-01-01", "to": "2026-01-02"}
    bound = {"kind": "webhook", "runs_as": "etl"}
    hook = f"/triggers/{trusted('POST', '/dags/plain/triggers', bound)['id']}"
    loose = f"/triggers/{plain('POST', '/dags/plain/triggers', {'kind': 'webhook'})['id']}"
    for method, path, body in [
        ("POST", "/dags/governed/runs", None),
        ("POST", "/dags/governed/runs/latest/mark", {"state": "failed"}),
        ("POST", "/dags/governed/runs/latest/clear", None),
        ("POST", "/dags/governed/backfills", days),
        ("POST", "/dags/governed/triggers", {"kind": "webhook"}),
        ("POST", "/dags/plain/triggers", bound),
        ("PATCH", loose, bound),
        ("PATCH", hook, {"kind": "webhook", "inputs": {"a": 1}}),
        ("POST", f"{hook}/rotate-token", None),
        ("POST", f"{hook}/disable", None),
        ("POST", f"{hook}/enable", None),
        ("DELETE", hook, None),
    ]:
        assert "may not act as" in plain(method, path, body, status=403)["detail"]
        trusted(method, path, body)


def test_what_touches_the_host_or_a_secret_needs_admin(site):
    operate, admin = site.key("operate"), site.key("admin")
    for settings in (
        {"kind": "condition", "command": "true"},
        {"kind": "file", "path": str(site.dagbeat.folder)},
        {"kind": "git"},
        {"kind": "webhook", "secret_env": "HOOK"},
    ):
        operate("POST", "/dags/plain/triggers", settings, status=403)
        path = f"/triggers/{admin('POST', '/dags/plain/triggers', settings)['id']}"
        operate("PATCH", path, {"kind": settings["kind"], "label": "mine"}, status=403)
        assert operate("POST", f"{path}/disable")["off_reason"] == "disabled by key:operate"
        operate("POST", f"{path}/enable", status=403)
    assert operate("POST", "/dags/plain/runs")["runs_as"] == "key:operate"
    operate("POST", "/dags/daily/backfills", {"from": "2026-01-01", "to": "2026-01-01"})
    with site.installation.database.read() as conn:
        assert (
            '"identity":"key:operate"'
            in conn.exec_driver_sql("SELECT plan FROM backfills").scalar()
        )
    own = admin("POST", "/dags/consumer/runs")
    assert own["runs_as"] == "user:key:admin"
    operate("POST", "/dags/consumer/runs/latest/clear")
    admin("PUT", "/secrets/crm", {"value": "hunter2"})
    operate("POST", "/dags/consumer/runs/latest/clear", status=403)
    assert admin("GET", "/audit")["items"][0]["by"] == "key:admin"


def test_no_credential_is_shown_below_admin(site):
    operate, admin = site.key("operate"), site.key("admin")
    admin("PUT", "/variables/harmless", {"value": "hunter2"})
    admin("PUT", "/connections/db", {"uri": "postgres://u:hunter2@db/x?sslkey=hunter2"})
    admin("PUT", "/secrets/crm", {"value": "hunter2"})
    admin("POST", "/dags/plain/runs", {"conf": {"api_key": "hunter2"}})
    admin("POST", "/datasets/events", {"uri": "u", "extra": {"token": "hunter2"}})
    admin(
        "POST",
        "/dags/plain/triggers",
        {"kind": "condition", "command": "psql postgres://u:hunter2@db"},
    )
    paths = "variables variables/harmless connections runs dags dags/daily triggers"
    for path in [*paths.split(), "dags/plain/runs/latest"]:
        assert "hunter2" not in str(operate("GET", f"/{path}")), path
    assert "hunter2" not in str(operate("GET", "/datasets/events", uri="u"))
    operate("GET", "/variables/harmless", status=403, reveal=True)
    assert admin("GET", "/connections/db", reveal=True)["password"] == "hunter2"
    assert "hunter2" not in str(
        [admin("GET", "/secrets"), admin("GET", "/connections/db")["password"]]
    )
    assert "hunter2" not in str(admin("PUT", "/secrets/crm", {"valeu": "hunter2"}, status=422))
