"""A temporary SQLite database, for `dags test` and for simulations."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, event, insert, select

from scheduler.store.db import requirements
from scheduler.store.db.database import Database
from scheduler.store.db.schema import leader, metadata, sources, xcoms


@contextmanager
def scratch_database() -> Iterator[Database]:
    """Give an empty database. It skips Alembic, whose import takes longer than most test runs."""
    with (
        tempfile.TemporaryDirectory(prefix="dagbeat-test-") as folder,
        closing(Database(URL.create("sqlite", database=str(Path(folder, "db"))))) as database,
    ):
        requirements.check_version(database)
        no_sync = "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY"
        event.listen(database.engine, "connect", lambda driver, _: driver.executescript(no_sync))
        with database.write() as conn:
            metadata.create_all(conn, checkfirst=False)
            conn.execute(insert(leader).values(epoch=0))
        yield database


def xcoms_of(
    conn: Connection, run: int, decode: Callable[[str], Any]
) -> dict[tuple[str, int], dict[str, Any]]:
    """Return all of a run's XComs, by task and map index, and then by key."""
    by_task: dict[tuple[str, int], dict[str, Any]] = {}
    for row in conn.execute(select(xcoms).where(xcoms.c.run == run).order_by(xcoms.c.key)):
        by_task.setdefault((row.task_id, row.map_index), {})[row.key] = decode(row.value)
    return by_task


def source_folders(conn: Connection) -> Sequence[str]:
    """Return the folder of every source."""
    return conn.scalars(select(sources.c.folder)).all()
