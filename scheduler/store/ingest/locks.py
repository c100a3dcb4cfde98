"""The locks that keep two ingests from changing the same source or the same DAG at once."""

import fcntl
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Integer, cast, func, select

from scheduler.store.db.database import Database, writing

# Keys of Postgres's advisory locks. The first is paired with a hash of the source's name.
_SOURCES = 0x64616762
_CATALOG = 0x6461676265617401


@contextmanager
def holding_source(database: Database, source: str) -> Iterator[Connection]:
    """Lock a source, waiting for any other ingest of it to end before this one scans.

    Write through the connection given: on Postgres, losing the lock then fails the writes too.
    """
    key = zlib.crc32(source.encode()) >> 1
    with database.engine.connect() as conn:
        if database.postgres:
            try:
                conn.execute(
                    select(func.pg_advisory_lock(cast(_SOURCES, Integer), cast(key, Integer)))
                )
                conn.commit()
                yield conn
            finally:
                conn.invalidate()  # the lock ends with the session
        else:
            with database.sibling_path(f"ingest-{key:08x}").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                yield conn


@contextmanager
def writing_catalog(conn: Connection) -> Iterator[None]:
    """Open a transaction during which no other source can claim a DAG id."""
    with writing(conn):
        if conn.dialect.name == "postgresql":
            conn.execute(select(func.pg_advisory_xact_lock(_CATALOG)))
        yield
