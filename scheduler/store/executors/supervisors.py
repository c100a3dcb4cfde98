"""The supervisors of task processes, by which a new leader finds the attempts that still run.

One that the leader cannot reach has an `expires_at`, on Postgres's clock. A `serve` on its host
renews that while it passes the attempts' requests and results on as a worker does.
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
    """The same however the database is reached, and another one for a copy or a restored dump."""
    if conn.dialect.name == "sqlite":
        return str(os.stat(str(conn.engine.url.database)).st_ino)
    return str(conn.scalar(_POSTGRES_IDENTITY))


def load(conn: Connection) -> tuple[list[SupervisorRow], set[str]]:
    """Also the ids of those that serve another database, of which this one is a copy."""
    found = conn.execute(_ROWS.add_columns(_s.database)).all()
    here = _identity(conn) if found else None
    own = [SupervisorRow(*row) for *row, database in found if database == here]
    return own, {row.id for row in found if row.database != here}


def add(conn: Connection, row: SupervisorRow) -> None:
    insert_new(conn, supervisors, [row._asdict() | {"database": _identity(conn)}])


def remove(conn: Connection, ids: Collection[str]) -> None:
    conn.execute(delete(supervisors).where(among(conn, _s.id, ids)))


def set_reached(conn: Connection, ids: Collection[str]) -> None:
    conn.execute(update(supervisors).where(among(conn, _s.id, ids)).values(expires_at=None))


def set_unreached(conn: Connection, ids: Collection[str]) -> None:
    """Their grace begins, unless an earlier leader has begun it. Long silent ones are removed."""
    conn.execute(delete(supervisors).where(_s.expires_at < func.clock_timestamp() - _KEPT))
    new = update(supervisors).where(among(conn, _s.id, ids), _s.expires_at.is_(None))
    conn.execute(new.values(expires_at=_RENEWED))


def seconds_left(conn: Connection, ids: Collection[str]) -> dict[str, tuple[str, float]]:
    """Of the grace of each one that is unreached, with its host."""
    left = type_coerce(_s.expires_at - func.clock_timestamp(), Interval)
    query = select(_s.id, _s.host, left).where(among(conn, _s.id, ids), _s.expires_at.is_not(None))
    return {id_: (host, interval.total_seconds()) for id_, host, interval in conn.execute(query)}


def unreached_on(conn: Connection, host: str) -> dict[SupervisorRow, dict[str, bool]]:
    """With each one's unfinished errands, and whether they are to be stopped.

    It is one statement, since a leader that reaches a supervisor removes all its errands.
    """
    query = _ROWS.add_columns(errands.c.token, errands.c.stop)
    query = query.outerjoin(errands, (errands.c.worker == _s.id) & errands.c.result.is_(None))
    found: dict[SupervisorRow, dict[str, bool]] = {}
    query = query.where(_s.host == host, _s.expires_at.is_not(None))
    for *row, token, stop in conn.execute(query):
        found.setdefault(SupervisorRow(*row), {}).update({token: stop} if token else {})
    return found


def heartbeat(conn: Connection, ids: Collection[str]) -> None:
    unreached = among(conn, _s.id, ids), _s.expires_at.is_not(None)
    conn.execute(update(supervisors).where(*unreached).values(expires_at=_RENEWED))
