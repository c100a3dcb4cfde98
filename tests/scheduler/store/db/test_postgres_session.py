"""Databases that are set up unusually, are too old, or drop their connections."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import httpx
import psycopg
import pytest
from sqlalchemy import select

from dag_parser.spec.attempt import Wait
from scheduler.store import migrate
from scheduler.store.db import requirements, schema
from scheduler.store.db.batches import among, upsert
from scheduler.store.db.database import Database, parse_url
from tests.support.commands import Dagbeat
from tests.support.postgres import free_port
from tests.support.rig import Rig

on_postgres = pytest.mark.parametrize("engine_name", ["postgres"], indirect=True)

ODD = {
    "TimeZone": "Europe/Paris",
    "DateStyle": "German",
    "extra_float_digits": "-5",
    "default_transaction_isolation": "serializable",
    "client_encoding": "LATIN1",
}
A_DAG = "from dag_parser.dynamic.dag_context import *\nwith DAG('d'): EmptyOperator(task_id='t')\n"


def administer(url, statement):
    with psycopg.connect(url, autocommit=True) as conn:
        conn.execute(statement)


@on_postgres
@pytest.mark.parametrize("given_by", ["database", "environment", "url"])
def test_values_read_back_whatever_the_sessions_defaults(database_url, given_by, monkeypatch):
    options = " ".join(f"-c{name}={value}" for name, value in ODD.items())
    url = parse_url(database_url)
    if given_by == "database":
        for name, value in ODD.items():
            administer(database_url, f"ALTER DATABASE {url.database} SET {name} = '{value}'")
    elif given_by == "environment":
        monkeypatch.setenv("PGOPTIONS", options)
        monkeypatch.setenv("PGTZ", "America/New_York")
        monkeypatch.setenv("PGDATESTYLE", "SQL, DMY")
    else:
        url = url.set(query={"options": options, "client_encoding": "LATIN1"})
    rows = [
        {"id": f"€{at.year}", "host": "h", "pid": 1, "born": 1798619171.123456, "socket": ""}
        | {"database": "", "grace": 0.1, "expires_at": at.replace(tzinfo=UTC)}
        for at in (datetime.min, datetime.max)
    ]
    with closing(Database(url)) as database, database.write() as conn:
        upsert(conn, schema.supervisors, rows)
        stored = conn.execute(select(*schema.supervisors.c[*rows[0]]).order_by("expires_at"))
        assert [row._asdict() for row in stored] == rows
        assert conn.get_isolation_level() == "READ COMMITTED"


@pytest.fixture
def encoded_url(cluster, encoding):
    name = cluster.create_database(encoding=encoding)
    yield cluster.url(name)
    cluster.drop_database(name)


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_set_up_refuses_an_encoding_other_than_utf8(encoded_url, encoding, tmp_path):
    with Dagbeat(tmp_path, encoded_url) as dagbeat:
        dagbeat.write({"d.py": A_DAG})
        for command in (["ingest"], ["db", "upgrade"]):
            said = dagbeat.call(*command, status=1).err
            assert f"has the encoding {encoding}, and dagbeat needs UTF8" in said
    with psycopg.connect(encoded_url) as conn:
        assert not conn.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'public'").fetchall()


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII", "WIN1252", "EUC_JP"])
def test_an_existing_database_in_another_encoding_keeps_all_text(
    encoded_url, tmp_path, monkeypatch
):
    monkeypatch.setattr(requirements, "check_encoding", lambda *_: None)  # as an earlier release
    text = "é € ¥ 日本 🎉 \x7f{20ac} \\u20ac"
    with closing(Database(parse_url(encoded_url), tmp_path)) as database:
        migrate.upgrade(database)
        with psycopg.connect(encoded_url, client_encoding="utf8") as earlier:
            earlier.execute("INSERT INTO pools (name, slots) VALUES ('é', 1)")
        with closing(Rig(database, tmp_path)) as rig:
            rig.define(
                """
                with DAG("d", schedule=None): op("prix_€") >> op("日本", trigger_rule="all_done")
                with DAG("beat", schedule="@every 1s", start_date="2026-01-01"): op()
                """
            )
            rig.trigger()
            rig.end("d", state="waiting", wait=Wait(rig.clock.now(), reason=text))
            rig.end("d", state="failed", error=text, xcoms={"clé €": "1"})
            rig.restart()
            for second in range(3):
                rig.finish(f"2026-01-01 00:00:0{second}")
            assert rig.tasks() == {"prix_€": "failed", "日本": "success"}
            assert rig.show()["tasks"][0]["error"] == text
            assert [row.key for row in rig.table("xcoms")] == ["clé €"]
            assert rig.states("beat") == ["success"] * 3
        with database.read() as conn:
            name = schema.pools.c.name
            assert conn.scalars(select(name).where(among(conn, name, ["é", "€"]))).all() == ["é"]


@pytest.mark.parametrize(
    "command", [["ingest"], ["serve"], ["db", "upgrade"], ["dags", "test", "dags/d.py"]]
)
def test_an_old_sqlite_is_refused_before_anything_is_created(command, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with Dagbeat(tmp_path) as dagbeat:
        dagbeat.write({"d.py": A_DAG})
        said = dagbeat.call(*command, status=1).err
    assert "uses SQLite 3.34.1, and dagbeat needs 3.35 or later" in said
    assert [path.name for path in tmp_path.iterdir()] == ["dags"]


@on_postgres
def test_an_old_postgres_is_refused(empty_url, tmp_path, monkeypatch):
    monkeypatch.setattr(requirements, "OLDEST_POSTGRES", 99)
    with Dagbeat(tmp_path, empty_url) as dagbeat:
        dagbeat.write({"d.py": A_DAG})
        assert "dagbeat needs 99 or later" in dagbeat.call("ingest", status=1).err
    assert [path.name for path in tmp_path.iterdir()] == ["dags"]


@on_postgres
def test_the_first_request_after_dropped_connections_is_answered(database_url, tmp_path):
    def drop_connections():
        administer(
            database_url,
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()",
        )

    with Dagbeat(tmp_path, database_url) as dagbeat:
        dagbeat.write({"d.py": A_DAG})
        dagbeat.call("ingest")
        hook = dagbeat.json("triggers", "add", "webhook", "d")
        key = dagbeat.json("keys", "add", "reader", "--level", "read")
        port = free_port()
        dagbeat.serve("--web", "--no-watch", "--port", str(port)).says("Sign in at")
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as web:
            for method, path, token, status in [
                ("GET", "/healthz", key, 200),  # which leaves the listener a connection
                ("POST", f"/hooks/{hook['id']}", hook, 202),
                *(("GET", path, key, 200) for path in ("/healthz", "/api/v1/dags", "/")),
            ]:
                bearer = {"authorization": f"Bearer {token['token']}"}
                assert web.request(method, path, headers=bearer).status_code == status, path
                drop_connections()
        dagbeat.until(lambda: dagbeat.states("d") == ["success"])
