"""Wakes the leader or a worker that has work. It is only a hint: they also look now and then."""

import os
from collections.abc import Collection
from contextlib import suppress
from typing import Any, Protocol, cast

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from scheduler.store.db.database import Database

_CHANNEL = "dagbeat"


def wake_leader(database: Database, conn: Connection) -> None:
    """Wake the leader. Call it inside the transaction that writes the request.

    Postgres delivers at the commit. On SQLite the leader wakes early, and then waits for the
    write lock that this transaction holds.
    """
    if database.postgres:
        conn.exec_driver_sql(f"NOTIFY {_CHANNEL}")
        return
    with suppress(OSError):  # nobody listens, or the pipe is already full of wake-ups
        pipe = os.open(database.sibling_path("wake"), os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(pipe, b"!")
        finally:
            os.close(pipe)


def wake_workers(conn: Connection, ids: Collection[str]) -> None:
    """Wake these workers, each of which listens on a channel named by its id."""
    conn.exec_driver_sql("SELECT pg_notify(id, '') FROM unnest(%s::text[]) AS id", (list(ids),))


class Listener(Protocol):
    """A file descriptor that is readable from a wake-up until `drain` is called."""

    def fileno(self) -> int:
        """Return the descriptor, for a selector to wait on."""

    def drain(self) -> None:
        """Discard the wake-ups that have arrived. On Postgres, raise if the server is lost."""

    def close(self) -> None:
        """Stop listening, and close the connection or the pipe."""


def listen(database: Database, channel: str = _CHANNEL) -> Listener:
    """Start listening for the leader's wake-ups, or on Postgres for those of a worker's id."""
    return _Notifications(database, channel) if database.postgres else _Pipe(database)


class _Notifications(Listener):
    def __init__(self, database: Database, channel: str) -> None:
        self._conn = database.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        try:
            self._conn.exec_driver_sql(f'LISTEN "{channel}"')
        except DBAPIError:
            self.close()
            raise
        driver = cast(Any, self._conn.connection.driver_connection)
        driver.add_notify_handler(lambda _: None)  # or the driver would keep them all
        self._fileno: int = driver.pgconn.socket

    def fileno(self) -> int:
        return self._fileno

    def drain(self) -> None:
        # A statement reads all that has arrived, and reports a lost server in the usual way.
        self._conn.exec_driver_sql("SELECT 1")

    def close(self) -> None:
        self._conn.invalidate()
        self._conn.close()


class _Pipe(Listener):
    """A named pipe, because a socket's path may be no longer than about 100 bytes."""

    def __init__(self, database: Database) -> None:
        path = database.sibling_path("wake")
        with suppress(FileExistsError):
            os.mkfifo(path, 0o600)
        # Open for writing too, so that it never reads as closed.
        self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)

    def fileno(self) -> int:
        return self._pipe

    def drain(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._pipe, 65536)

    def close(self) -> None:
        os.close(self._pipe)
