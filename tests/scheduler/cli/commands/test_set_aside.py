"""What is set aside shows everywhere, and commands retry or remove it with no scheduler running."""

import pytest

from tests.support import api

once = pytest.mark.parametrize("engine_name", ["sqlite"])


@pytest.fixture
def site(tmp_path, database_url):
    with api.site(tmp_path, database_url) as made:
        yield made


def damage(site, statement):
    """And let a command lead for a pass, which finds it."""
    with site.installation.database.write() as conn:
        conn.exec_driver_sql(statement)
    site.dagbeat.call("dags", "unpause", "plain")


def aside(site):
    listed = site.dagbeat.json("dags", "list")
    return [(dag["dag_id"], each["kind"]) for dag in listed for each in dag["set_aside"]]


def pages(site, *paths):
    site.client.get(site.dagbeat.call("web", "--link").out.strip())
    answers = [site.client.get(path) for path in paths]
    assert [answer.status_code for answer in answers] == [200] * len(paths)
    return [answer.text for answer in answers]


def test_a_dag_that_cannot_be_read_shows_everywhere_and_breaks_nothing_else(site):
    dagbeat, call = site.dagbeat, site.key("read")
    damage(site, "UPDATE dags SET head = '{\"outlets\":' WHERE dag_id = 'daily'")
    assert aside(site) == [("daily", "dag")]
    assert "set aside" in dagbeat.call("dags", "list").out
    assert "dagbeat dags delete daily" in dagbeat.call("dags", "show", "daily").out
    assert "dagbeat dags retry daily" in dagbeat.call("why", "daily").out
    assert "waits for" in dagbeat.call("why", "consumer").out
    assert [row["outcome"] for row in dagbeat.json("history", "daily", "--problems")] == [
        "set_aside"
    ]
    assert "loading its definition" in call("GET", "/dags/daily")["set_aside"][0]["reason"]
    tabs = [f"/dag{tab}?dag=daily" for tab in ("", "/graph", "/calendar", "/triggers")]
    assert all("set aside" in page for page in pages(site, "/", "/?state=set_aside", *tabs))
    assert not any("set aside" in page for page in pages(site, "/dag?dag=plain", "/datasets"))
    for listing in ("datasets", "triggers", "backfills", "runs"):
        dagbeat.call(listing, "list")
    dagbeat.call("simulate", "--to", "2026-01-05")
    assert "is set aside" in dagbeat.call("dags", "trigger", "daily", status=1).err
    assert "loading its definition" in dagbeat.call("dags", "retry", "daily", status=1).out
    dagbeat.call("ingest")
    dagbeat.call("dags", "trigger", "daily")
    assert aside(site) == []


def test_a_dag_is_deleted_with_all_that_it_has(site):
    dagbeat = site.dagbeat
    dagbeat.call("dags", "trigger", "daily", "--wait")
    assert "is in use" in dagbeat.call("dags", "delete", "daily", status=1).err
    damage(site, "UPDATE cursors SET head = 'x' WHERE dag_id = 'daily'")
    site.key("operate")("DELETE", "/dags/daily", status=403)
    site.key("admin")("DELETE", "/dags/daily", status=204)
    assert "daily" not in {
        row["dag_id"] for name in ("dags", "runs") for row in dagbeat.json(name, "list")
    }
    assert not (site.installation.log_folder() / "daily").exists()
    dagbeat.call("ingest")
    dagbeat.call("dags", "trigger", "daily")


@once
def test_a_reset_discards_a_position_that_cannot_be_read(site):
    damage(site, "UPDATE cursors SET settled = 'soon' WHERE dag_id = 'daily'")
    call = site.key("operate")
    assert call("POST", "/dags/daily/retry")["set_aside"]
    call("POST", "/dags/daily/retry", {"reset": True}, status=403)
    assert site.dagbeat.json("dags", "retry", "daily", "--reset")["retried"] == ["the DAG"]
    assert site.dagbeat.json("dags", "show", "daily")["next_tick"].startswith("2026-01-04")
    assert "Nothing" in site.dagbeat.call("dags", "retry", "daily", status=1).err


@once
def test_a_run_and_an_event_that_cannot_be_read_are_deleted(site):
    dagbeat = site.dagbeat
    run_id = dagbeat.json("dags", "trigger", "daily")["run_id"]
    damage(site, "UPDATE runs SET logical_date = 'soon'")
    assert dagbeat.json("runs", "list") == []
    pages(site, "/", "/dag?dag=daily")
    assert "runs delete" in dagbeat.call("runs", "show", "daily", run_id, status=1).err
    dagbeat.call("runs", "delete", "daily", run_id)
    assert "no run" in dagbeat.call("runs", "delete", "daily", run_id, status=1).err

    event_id = dagbeat.json("datasets", "emit", "s3://lake/a")["id"]
    damage(site, "UPDATE events SET logical_date = 'soon'")
    assert aside(site) == [("consumer", "trigger")]
    assert f"datasets delete-event {event_id}" in dagbeat.call("why", "consumer").out
    dagbeat.call("datasets", "delete-event", str(event_id))
    dagbeat.call("dags", "retry", "consumer")
    assert aside(site) == []


def test_a_trigger_and_a_backfill_that_cannot_be_read_are_removed(site):
    dagbeat, call = site.dagbeat, site.key("admin")
    trigger = call("POST", "/dags/plain/triggers", {"kind": "webhook"})["id"]
    backfill = call("POST", "/dags/daily/backfills", {"from": "2026-01-01", "to": "2026-01-02"})[
        "id"
    ]
    damage(site, "UPDATE triggers SET spec = '{}'")
    damage(site, "UPDATE backfills SET plan = '{}'")
    assert aside(site) == [("daily", "backfill"), ("plain", "trigger")]
    assert dagbeat.json("triggers", "list") == dagbeat.json("backfills", "list") == []
    assert "triggers remove" in dagbeat.call("triggers", "enable", trigger, status=1).err
    dagbeat.call("triggers", "remove", trigger)
    dagbeat.call("backfills", "cancel", str(backfill))
    assert aside(site) == []
    call("DELETE", f"/triggers/{trigger}", status=404)
    call("POST", f"/backfills/{backfill}/cancel", status=404)
