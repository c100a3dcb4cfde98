"""When a pass checks the lead: first or, to take one round trip on Postgres, last."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, cast

from sqlalchemy import Connection, event

from scheduler.store.db.write_buffer import WriteBuffer
from scheduler.store.leadership.election import Fenced, Leadership, Lease

_LOCK_CLASS = 0x64627073  # of the advisory lock that the connection for passes holds
_FENCE = (
    "SELECT EXISTS (SELECT FROM requests WHERE answer IS NULL) "
    "FROM leader WHERE epoch = %s "
    "AND coalesce((SELECT id FROM renames ORDER BY id DESC LIMIT 1 FOR KEY SHARE), 0) = %s "
    "FOR KEY SHARE"
)
_LOCK = "SELECT pg_advisory_lock(%s::int, %s::int)"
_END_EARLIER_SESSION = (
    "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND classid = %s "
    "AND objid = %s AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    " AND pid <> pg_backend_pid()"
)
_LOCKS_OR_CHANGES = re.compile(r"\sFOR (UPDATE|NO KEY|SHARE|KEY)\b|\b(pg_\w+|set_config)\(")


@lru_cache(maxsize=512)
def _only_reads(statement: str) -> bool:
    return statement.startswith("SELECT") and not _LOCKS_OR_CHANGES.search(statement)


class Renamed(Exception):
    """Raised before a pass writes, if ingest has renamed a DAG that it knows by the old id.

    It is an ordinary exception, since SQLAlchemy closes the connection for any other.
    """


class Fence:
    """Checks the lead in a pass's first statement."""

    def __init__(self, lead: Leadership, conn: Connection) -> None:
        self._lead, self._conn = lead, conn

    @contextmanager
    def around(self, last_rename: int) -> Iterator[Fenced]:
        """Wrap a pass that has executed nothing yet, and that ends with `finish`.

        `last_rename` is the newest that the leader's memory reflects.
        """
        yield self._lead.fence(self._conn)

    def finish(self, changes: WriteBuffer) -> bool:
        """Write the last changes, and return whether requests wait that the pass has not seen."""
        changes.flush(self._conn)
        return False


class LateFence(Fence):
    """Puts off a pass's transaction, and its check of the lead, until the pass writes.

    Reads need neither: each sees the latest commit in any case, and if the epoch is the same at
    the end, nobody else has led meanwhile. Most passes write only at their end, in one statement,
    which checks the lead and commits by itself. Any other write begins an ordinary transaction.
    """

    def __init__(self, lease: Lease, conn: Connection) -> None:
        """Make this the leader's one connection for passes, before the first pass on it."""
        super().__init__(lease, conn)
        self._lease = lease
        self._driver = cast(Any, conn.connection.driver_connection)
        self._is_due = self._has_requests = False
        self._last_rename = 0
        # A statement sent on a connection that was then lost could commit at any time. So that
        # session is ended, and its lock tells when it has gone.
        with conn.begin():
            for statement in (_END_EARLIER_SESSION, _LOCK):
                conn.exec_driver_sql(statement, (_LOCK_CLASS, lease.epoch))
        event.listen(conn, "before_cursor_execute", self._before_statement)

    @property
    def is_connected(self) -> bool:
        """Whether the session that holds its lock is still open. If not, it cannot be used."""
        return not self._driver.closed

    @contextmanager
    def around(self, last_rename: int) -> Iterator[Fenced]:
        self._last_rename = last_rename
        self._is_due = self._driver.autocommit = True
        try:
            yield Fenced(False, last_rename)
        finally:
            self._is_due = False
            if self._driver.autocommit and self.is_connected:
                self._driver.autocommit = False

    def finish(self, changes: WriteBuffer) -> bool:
        expected = self._lease.epoch, self._last_rename
        if self._is_due and (statement := changes.as_statement(_FENCE, *expected)):
            self._is_due = False
            if (row := self._conn.exec_driver_sql(*statement).first()) is None:
                self._lease.fence(self._conn)  # which raises if the lead is what has changed
                raise Renamed
            changes.clear()
            return bool(row[0])
        if self._is_due:
            self._begin()
        changes.flush(self._conn)
        return self._has_requests

    def _before_statement(self, _conn: object, cursor: object, statement: str, *_: object) -> None:
        # A cursor with a name lives on the server, and only within a transaction.
        if self._is_due and (hasattr(cursor, "name") or not _only_reads(statement)):
            self._begin()

    def _begin(self) -> None:
        self._is_due = self._driver.autocommit = False
        self._has_requests, last_rename = self._lease.fence(self._conn)
        if last_rename != self._last_rename:
            raise Renamed


def late_fence(lead: Leadership, conn: Connection) -> LateFence | None:
    """Return a `LateFence` for the leader's connection, or None on SQLite, which needs none."""
    return LateFence(lead, conn) if isinstance(lead, Lease) else None
