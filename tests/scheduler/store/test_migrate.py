from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import select, text

from scheduler.errors import Refusal
from scheduler.store import migrate, schema
from scheduler.store.batches import among, insert_new, upsert
from scheduler.store.database import Database, parse_url


def test_migrations_equal_the_schema(database):
    with database.read() as conn:
        context = MigrationContext.configure(conn, opts={"version_table": migrate.VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []


def test_head_is_the_last_migration():
    assert ScriptDirectory(migrate.scripts_folder()).get_current_head() == migrate.HEAD


def test_a_newer_schema_is_refused(database):
    with database.write() as conn:
        conn.execute(text(f"UPDATE {migrate.VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(Refusal, match="newer dagbeat"):
        migrate.upgrade(database)


def test_another_programs_tables_are_left_alone(empty_url):
    database = Database(parse_url(empty_url))
    with database.write() as conn:
        conn.execute(text("CREATE TABLE events (x integer)"))
    with pytest.raises(Refusal, match=r"another program's tables \(events\)"):
        migrate.upgrade(database)
    database.close()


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
        assert conn.execute(select(schema.sources)).all() == [(name, "b", "s", at, None)]
