from contextlib import closing
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, select, text

from scheduler.actions.ingest.pipeline import ingest
from scheduler.errors import UserError
from scheduler.rules.requests import CancelBackfill, Clear
from scheduler.store import migrate
from scheduler.store.db import schema
from scheduler.store.db.batches import among, insert_new, upsert
from scheduler.store.db.database import Database, parse_url
from scheduler.store.ingest import catalog, versions
from tests.support.rig import HEADER, Rig


def test_migrations_equal_the_schema(database):
    with database.read() as conn:
        context = MigrationContext.configure(conn, opts={"version_table": migrate.VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []


def test_head_is_the_last_migration():
    assert ScriptDirectory(migrate.scripts_folder()).get_current_head() == migrate.HEAD


def test_a_newer_schema_is_refused(database):
    with database.write() as conn:
        conn.execute(text(f"UPDATE {migrate.VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer dagbeat"):
        migrate.upgrade(database)


def test_another_programs_tables_are_left_alone(empty_url):
    database = Database(parse_url(empty_url))
    with database.write() as conn:
        conn.execute(text("CREATE TABLE events (x integer)"))
    with pytest.raises(UserError, match=r"another program's tables \(events\)"):
        migrate.upgrade(database)
    database.close()


def revert(database, revision, folder, monkeypatch):
    """Drop the tables, indexes and columns that came after a revision, and keep the rest."""
    with closing(Database(parse_url(f"sqlite:///{folder}/old.db"))) as old:
        with monkeypatch.context() as patch:
            patch.setattr(migrate, "HEAD", revision)
            migrate.upgrade(old)
        columns = inspect(old.engine).get_multi_columns()
        with old.read() as conn:
            names = set(conn.scalars(text("SELECT name FROM sqlite_master")))
    kept = {table: {column["name"] for column in own} for (_, table), own in columns.items()}
    with database.write() as conn:
        for name, table in schema.metadata.tables.items():
            if name not in kept:
                table.drop(conn)
                continue
            for index in (index for index in table.indexes if index.name not in names):
                index.drop(conn)
            for column in {*table.c.keys()} - kept[name]:
                conn.execute(text(f"ALTER TABLE {name} DROP COLUMN {column}"))
        conn.execute(text(f"UPDATE {migrate.VERSION_TABLE} SET version_num = '{revision}'"))


def test_0003_knows_the_tasks_that_fail_fast_had_stopped(database, tmp_path, monkeypatch):
    with closing(Rig(database, tmp_path)) as rig:
        rig.define(
            'with DAG("d", fail_fast=True): op("bad"), op("skips"), op("busy") >> op("next")'
        )
        rig.trigger()
        rig.end(task_id="skips", state="skipped", error="Stopped by fail-fast, since I say so")
        rig.end(task_id="bad", state="failed")
        rig.finish()
        revert(database, "0002", tmp_path, monkeypatch)
        with database.write() as conn:
            as_then = {"error": "Stopped by fail_fast, since task 'bad' failed."}
            conn.execute(text("UPDATE tasks SET error = :error WHERE task_id = 'next'"), as_then)
        assert migrate.upgrade(database) == "0002"
        rig.restart()
        assert rig.tasks()["next"] == "skipped"
        rig.edit(Clear, failed=True, only=True)
        rig.finish()
        assert rig.tasks() == dict.fromkeys(("bad", "busy", "next"), "success") | {
            "skips": "skipped"
        }


def test_0003_counts_a_backfills_cancelled_runs_apart(database, tmp_path, monkeypatch):
    with closing(Rig(database, tmp_path)) as rig:
        rig.define('with DAG("d", schedule="@daily", start_date="2027-01-01"): op()')
        backfill = rig.backfill("2025-12-01", "2025-12-03")
        rig.end(state="failed", count=1)
        rig.ask(CancelBackfill(backfill, "ann"))
        revert(database, "0002", tmp_path, monkeypatch)
        with database.write() as conn:
            conn.execute(text("UPDATE lanes SET failed = 3"))
        migrate.upgrade(database)
        summary = rig.backfill_summary(backfill)
        assert (summary["failed"], summary["cancelled"]) == (1, 2)


def test_0006_numbers_versions_and_keeps_the_errors_of_files(database, tmp_path, monkeypatch):
    with closing(Rig(database, tmp_path)) as rig:
        for task_id in ("old", "new"):
            rig.define(f'with DAG("other"): op()\nwith DAG("d"): op("{task_id}")')
        (rig.folder / "bad.py").write_text(HEADER + 'with DAG("bad"): 1 / 0')
        ingest(database, rig.clock, rig.folder)
        revert(database, "0005", tmp_path, monkeypatch)
        migrate.upgrade(database)
    with database.read() as conn:
        assert [entry.number for entry in versions.of(conn, "d")] == [1, 2]
        assert [each.files for each in catalog.file_problems(conn)] == [("bad.py",)]


def test_batches_keep_bytes_text_and_instants(database):
    content, name = bytes(range(256)) * 3, "naïve \"'\\ %s :x"
    at = datetime(2026, 1, 2, 3, 4, 5, 6, UTC)
    blob = {"hash": name, "content": content}
    source = {"name": name, "folder": "a", "snapshot": "s", "ingested_at": at}
    with database.write() as conn:
        assert insert_new(conn, schema.blobs, [blob], ("hash",)) == [(name,)]
        both = [blob, {"hash": "new", "content": b""}]
        assert insert_new(conn, schema.blobs, both, ("hash",)) == [("new",)]
        upsert(conn, schema.sources, [source])
        upsert(conn, schema.sources, [source | {"folder": "b"}])
        wanted = among(conn, schema.blobs.c.hash, [name, *map(str, range(70_000))])
        assert conn.scalars(select(schema.blobs.c.content).where(wanted)).all() == [content]
        assert conn.execute(select(schema.sources)).all() == [(name, "b", "s", at, *[None] * 3)]
