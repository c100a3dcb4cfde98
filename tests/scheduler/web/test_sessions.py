"""Links, sessions and the audit of what people do, by command and over HTTP."""

from datetime import timedelta

import pytest
from sqlalchemy import insert

from scheduler.actions.access import keys, sessions
from scheduler.actions.triggers.webhooks import hashed
from scheduler.store import migrate
from scheduler.store.db import schema
from tests.scheduler.store.test_migrate import revert
from tests.support import api

OWN_PAGE, OPENED = {"x-dagbeat-request": "1"}, {"sec-fetch-mode": "navigate"}


@pytest.fixture
def site(tmp_path, database_url):
    with api.site(tmp_path, database_url) as made:
        yield made


def test_a_person_has_the_rights_of_their_link_until_their_sessions_are_ended(site):
    dagbeat, client, admin = site.dagbeat, site.client, site.key("admin")

    def link(*flags, status=0):
        return dagbeat.call("web", "--link", *flags, status=status)

    def trigger(dag_id):
        return client.post(f"/api/v1/dags/{dag_id}/runs", headers=OWN_PAGE)

    assert "no colon" in link("--as", "key:admin", status=1).err
    assert "goes with --level operate" in link("--as", "a", "--acts-as", "etl", status=1).err
    assert "no effect without --link" in dagbeat.call("web", "--as", "a", status=2).err
    pasted = {"token": link("--as", "etl", "--level", "OPERATE").out}
    assert client.post("/sign-in", json=pasted).status_code == 403  # not from our own page
    client.post("/sign-in", json=pasted, headers=OWN_PAGE)
    # A person who has a principal's name is not that principal.
    assert trigger("plain").json()["runs_as"] == "person:etl"
    assert "web --link --as NAME" in trigger("governed").json()["detail"]
    invitation = link("--as", "Ann/B", "--level", "operate", "--acts-as", "etl").out.strip()
    client.get(invitation, headers=OPENED)
    assert trigger("governed").json()["runs_as"] == "etl"

    link("--as", "Ann/B")
    used, unused = sorted(admin("GET", "/sessions")["items"], key=lambda each: each["kind"])
    assert (unused["kind"], unused["level"], used["kind"]) == ("unused link", "read", "link")
    assert "Ann/B" in dagbeat.call("sessions", "list").out
    admin("POST", "/sessions/nobody/end", status=404)
    assert admin("POST", "/sessions/ann%2Fb/end")["ended"] in ([used, unused], [unused, used])
    assert (trigger("plain").status_code, dagbeat.json("sessions", "list")) == (401, [])
    audited = admin("GET", "/audit", subject="Ann/B")["items"]
    assert [each["action"] for each in audited] == [
        *("end session", "end session", "invite", "sign in", "invite")
    ]
    assert [each["by"] for each in audited[1::2]] == ["key:admin", "Ann/B"]
    assert admin("GET", "/audit", subject="plain")["items"] == []
    [triggered] = admin("GET", "/audit", subject="plain", all=True)["items"]
    assert (triggered["by"], triggered["action"]) == ("etl", "trigger")
    assert len(dagbeat.json("principals", "history", "plain", "--all")) == 1


def test_a_programs_requests_are_audited_once_and_pruned(site):
    call, admin = site.key("operate"), site.key("admin")

    def actions():
        return [each["action"] for each in admin("GET", "/audit", all=True)["items"]]

    before = actions()
    call("POST", "/dags/daily/pause")
    for _ in range(2):
        call("POST", "/datasets/events", {"uri": "unread", "key": "once"})
        call("POST", "/dags/plain/runs", {"idempotency_key": "once"})
    assert admin("POST", "/prune", {"older_than": "1h"})["audit"] == 0
    assert actions() == ["trigger", "emit", "pause", *before]
    assert admin("POST", "/prune", {"older_than": "1ms"})["audit"] == 2
    assert actions() == ["pause", *before]


def test_links_and_browsers_of_format_0005_stay_valid(rig, tmp_path, monkeypatch):
    revert(rig.database, "0005", tmp_path, monkeypatch)
    made = {"level": "admin", "acts_as": "[]", "created_at": rig.clock.now(), "created_by": "ann"}
    rows = [made | {"name": n, "token_hash": hashed(n)} for n in ("browser:01", "link:02", "ci")]
    with rig.database.write() as conn:
        conn.execute(insert(schema.keys), rows)
    migrate.upgrade(rig.database)
    assert [key["name"] for key in keys.listing(rig.installation)] == ["ci"]
    assert keys.bearer(rig.installation, "browser:01") is None
    assert sessions.of_browser(rig.installation, "link:02") is None
    assert sessions.sign_in_by_link(rig.installation, "link:02")
    rig.jump(timedelta(days=30, seconds=-1))
    assert sessions.of_browser(rig.installation, "browser:01") == ("01", ("ann", "admin", ()))
    rig.jump(timedelta(seconds=1))
    assert sessions.of_browser(rig.installation, "browser:01") is None
