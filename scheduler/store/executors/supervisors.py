"""Stores the supervisors of task processes, by which a new leader finds running attempts.

One that the leader cannot reach has an `expires_at`, on Postgres's clock. A `serve` on its host
renews that while it passes the attempts' requests and results on, as a worker does.
"""

import os
from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, Interval, delete, func, select, text, type_coerce, update

from scheduler.store.db.batches import among, insert_new
from scheduler.store.db.schema import errands, supervisors

# Added to the grace, for the time between heartbeats and for the tasks' processes to end.
MARGIN_SECONDS = 3
_KEPT = timedelta(days=7)

_s = supervisors.c
_RENEWED = func.clock_timestamp() + func.make_interval(0, 0, 0, 0, 0, 0, _s.grace + MARGIN_SECONDS)


class SupervisorRow(NamedTuple):
    """A supervisor's process and socket, and how long its tasks may go on without a leader."""

    id: str
    host: str
    pid: int
    born: float
    socket: str
    grace: float


_ROWS = select(*_s[*SupervisorRow._fields])
_POSTGRES_IDENTITY = text(
    "SELECT concat_ws(' ', datname, oid, 'supervisors'::regclass::oid) "
    "FROM pg_database WHERE datname = current_database()"
)


def _identity(conn: Connection) -> str:
    """Identify the database, however it is reached. A copy or a restored dump differs."""
    if conn.dialect.name == "sqlite":
        return str(os.stat(str(conn.engine.url.database)).st_ino)
    return str(conn.scalar(_POSTGRES_IDENTITY))


def load(conn: Connection) -> tuple[list[SupervisorRow], set[str]]:
    """Return this database's supervisors, and the ids of those of a database that it copies."""
    found = conn.execute(_ROWS.add_columns(_s.database)).all()
    here = _identity(conn) if found else None
    own = [SupervisorRow(*row) for *row, database in found if database == here]
    return own, {row.id for row in found if row.database != here}


def add(conn: Connection, row: SupervisorRow) -> None:
    """Store a supervisor, with the identity of this database."""
    insert_new(conn, supervisors, [row._asdict() | {"database": _identity(conn)}])


def remove(conn: Connection, ids: Collection[str]) -> None:
    """Delete these supervisors."""
    conn.execute(delete(supervisors).where(among(conn, _s.id, ids)))


def set_reached(conn: Connection, ids: Collection[str]) -> None:
    """Record that the leader is connected to these supervisors, so that they do not expire."""
    conn.execute(update(supervisors).where(among(conn, _s.id, ids)).values(expires_at=None))


def set_unreached(conn: Connection, ids: Collection[str]) -> None:
    """Start their grace periods, unless an earlier leader has. Delete any that is long expired."""
    conn.execute(delete(supervisors).where(_s.expires_at < func.clock_timestamp() - _KEPT))
    new = update(supervisors).where(among(conn, _s.id, ids), _s.expires_at.is_(None))
    conn.execute(new.values(expires_at=_RENEWED))


def seconds_left(conn: Connection, ids: Collection[str]) -> dict[str, tuple[str, float]]:
    """Return the host and the rest of the grace period of each supervisor that is unreached."""
    left = type_coerce(_s.expires_at - func.clock_timestamp(), Interval)
    query = select(_s.id, _s.host, left).where(among(conn, _s.id, ids), _s.expires_at.is_not(None))
    return {id_: (host, interval.total_seconds()) for id_, host, interval in conn.execute(query)}


def unreached_on(conn: Connection, host: str) -> dict[SupervisorRow, dict[str, bool]]:
    """Return a host's unreached supervisors, with whether each unfinished job must be stopped.

    It is one statement, since a leader that reaches a supervisor removes all of its jobs.
    """
    query = _ROWS.add_columns(errands.c.token, errands.c.stop)
    query = query.outerjoin(errands, (errands.c.worker == _s.id) & errands.c.result.is_(None))
    found: dict[SupervisorRow, dict[str, bool]] = {}
    query = query.where(_s.host == host, _s.expires_at.is_not(None))
    for *row, token, stop in conn.execute(query):
        found.setdefault(SupervisorRow(*row), {}).update({token: stop} if token else {})
    return found


def heartbeat(conn: Connection, ids: Collection[str]) -> None:
    """Renew the grace periods of those of the supervisors that are unreached."""
    unreached = among(conn, _s.id, ids), _s.expires_at.is_not(None)
    conn.execute(update(supervisors).where(*unreached).values(expires_at=_RENEWED))
