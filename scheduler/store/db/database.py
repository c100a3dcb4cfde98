"""Connects to Postgres or SQLite, and opens transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, make_url
from sqlalchemy.exc import (
    ArgumentError,
    DBAPIError,
    InterfaceError,
    InternalError,
    OperationalError,
)

from scheduler.errors import UserError
from scheduler.store.db.encryption import Encryptor

SQLITE_BUSY_SECONDS = 60

# psycopg raises `InternalError` if a server is read-only, or has timed out an idle transaction.
OUTAGE = (OperationalError, InterfaceError, InternalError)

# Without these, a server that vanishes without closing the socket blocks a call for hours.
_POSTGRES_DEFAULTS = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",  # in ms. No keepalive is sent while data is unacknowledged
    "client_encoding": "utf8",
}

_POOLED = "connect directly, or put the pooler in session mode"
# A prepared statement exists already, or is missing: the session is not this connection's own.
_SIGNS_OF_POOLING = ("42P05", "26000")


def parse_url(text: str) -> URL:
    """Parse a database URL as people write it, and fill in the driver."""
    usage = "Write postgresql://USER:PASSWORD@HOST:PORT/NAME or sqlite:///PATH"
    try:
        url = make_url(text.strip())
    except (ArgumentError, ValueError):
        # The text may hold a password, so it is not repeated.
        raise UserError(f"The database URL cannot be read. {usage}.") from None
    kind = url.get_backend_name().lower()
    if kind in ("postgres", "postgresql"):
        if "@" in f"{url.host}{url.database}":
            raise UserError("The database URL has a second '@'. In a password, write it as %40.")
        return url.set(drivername="postgresql+psycopg")
    if kind == "sqlite" and url.database and url.database != ":memory:":
        return URL.create("sqlite", database=str(Path(url.database).absolute()))
    raise UserError(f"dagbeat cannot keep its state in this kind of {kind!r} database. {usage}.")


class Database:
    """A connection pool for one database, with the key that encrypts its credentials."""

    def __init__(self, url: URL, home: Path | None = None) -> None:
        """`home` is the state folder, which holds the key unless the environment does."""
        self.url = url
        self.encryptor = Encryptor(home)
        # Names this process's connections, so that a successor can end them.
        self.client = f"dagbeat-{os.urandom(6).hex()}"
        self.postgres = url.get_backend_name() == "postgresql"
        self.engine = _postgres(url, self.client) if self.postgres else _sqlite(url)

    def __str__(self) -> str:
        """Say where the database is, without any credential."""
        if not self.postgres:
            return str(self.url.database)
        url = self.url
        return str(URL.create("postgresql", url.username, None, url.host, url.port, url.database))

    def sibling_path(self, suffix: str) -> Path:
        """Return a path next to the SQLite file, the same through every link to that file."""
        return Path(f"{Path(str(self.url.database)).resolve()}-{suffix}")

    def read(self) -> Connection:
        """Open a connection, for a `with` block that commits nothing."""
        return self.engine.connect()

    @contextmanager
    def consistent_read(self) -> Iterator[Connection]:
        """Open a connection whose reads all see the same commit, and hold up no writer."""
        with self.read() as conn:
            if self.postgres:
                conn.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            else:
                conn.exec_driver_sql("BEGIN")
            yield conn

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Open a transaction, which is committed unless the block raises."""
        with self.engine.connect() as conn, writing(conn):
            yield conn

    def explain(self, error: DBAPIError) -> str:
        """Return the driver's error as one line. SQLAlchemy's own text would quote parameters."""
        cause = str(error.orig).strip().splitlines()[0] if error.orig else "no reason given"
        if getattr(error.orig, "sqlstate", None) in _SIGNS_OF_POOLING:
            cause += f". A pooler in transaction mode does that: {_POOLED}"
        return f"The database at {self} failed: {cause}"

    def check_sessions(self) -> None:
        """Refuse a pooler that moves a connection between sessions, or lets two share one."""
        if not self.postgres:
            return
        with self.engine.connect() as one, self.engine.connect() as other:
            seen = set()
            for conn in (one, one, other, other, one):
                seen.add((conn, conn.exec_driver_sql("SELECT pg_backend_pid()").scalar()))
                conn.rollback()
        self.close()  # or a standby would keep both open
        if not len(seen) == len({pid for _, pid in seen}) == 2:
            raise UserError(
                f"The database at {self} is behind a pooler in transaction mode, where LISTEN and "
                f"prepared statements do not work: {_POOLED}."
            )

    def close(self) -> None:
        """Close the pool's idle connections. It can still be used, and then connects anew."""
        self.engine.dispose()


@contextmanager
def writing(conn: Connection) -> Iterator[None]:
    """Open a transaction that may write, on a connection that is already open."""
    with conn.begin():
        if conn.dialect.name == "sqlite":
            # A read that later turns into a write would fail at once, whatever the busy timeout.
            conn.exec_driver_sql("BEGIN IMMEDIATE")
        yield


def exclude_other_writers(conn: Connection, table: Table) -> None:
    """Keep others from changing a table until the transaction ends, as SQLite always does."""
    if conn.dialect.name == "postgresql":
        conn.exec_driver_sql(f"LOCK TABLE {table.name} IN SHARE ROW EXCLUSIVE MODE")


def _postgres(url: URL, application: str) -> Engine:
    from scheduler.store.db import postgres_session  # imports psycopg, which is slow

    defaults = {key: value for key, value in _POSTGRES_DEFAULTS.items() if key not in url.query}
    engine = create_engine(
        url,
        connect_args=defaults | {"application_name": application},
        use_native_hstore=False,
        pool_pre_ping=True,  # the server may have dropped a connection while it lay unused
    )
    event.listen(engine, "connect", postgres_session.prepare, insert=True)
    return engine


def _sqlite(url: URL) -> Engine:
    engine = create_engine(
        url, connect_args={"timeout": SQLITE_BUSY_SECONDS, "isolation_level": None}
    )

    @event.listens_for(engine, "connect")
    def make_durable(connection: sqlite3.Connection, _record: Any) -> None:
        connection.execute("PRAGMA synchronous = FULL")

    return engine
