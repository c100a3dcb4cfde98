"""Stores Celery workers and their heartbeats, timed by the database's clock. Postgres only."""

import os
from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, Interval, delete, func, select, type_coerce, update
from sqlalchemy.dialects.postgresql import insert

from scheduler.store.db.batches import among
from scheduler.store.db.schema import workers


class WorkerRow(NamedTuple):
    """A worker, as it describes itself."""

    id: str
    host: str
    pid: int
    queues: str  # with commas between them
    slots: int
    draining: bool = False

    def serves(self, queue: str) -> bool:
        """Return whether the worker was started for this queue, even if it is draining now."""
        return queue in self.queues.split(",")

    def __str__(self) -> str:
        return f"process {self.pid} on {self.host}"


_LEFT = type_coerce(workers.c.expires_at - func.clock_timestamp(), Interval)
_WORKERS = select(*workers.c[*WorkerRow._fields], _LEFT)


def prepare(conn: Connection) -> None:
    """Set a worker's connection to autocommit, and not to wait for a frozen leader's locks."""
    conn.execution_options(isolation_level="AUTOCOMMIT")
    conn.exec_driver_sql("SET lock_timeout = '900ms'")


def heartbeat(conn: Connection, me: WorkerRow, timeout: float) -> None:
    """Keep a worker alive for `timeout` seconds, adding it if it is new or has been removed."""
    fresh = {
        "expires_at": func.clock_timestamp() + timedelta(seconds=timeout),
        "draining": me.draining,
    }
    enrol = insert(workers).values(me._asdict() | fresh)
    conn.execute(enrol.on_conflict_do_update(index_elements=["id"], set_=fresh))


def leave(conn: Connection, worker: str) -> None:
    """Delete the row of a worker that is stopping."""
    conn.execute(delete(workers).filter_by(id=worker))


def load(conn: Connection) -> dict[WorkerRow, float]:
    """Return each worker with the seconds for which its last heartbeat still counts."""
    return {WorkerRow(*row): left.total_seconds() for *row, left in conn.execute(_WORKERS)}


def remove_expired(conn: Connection, ids: Collection[str]) -> set[str]:
    """Delete and return those of the workers whose heartbeats have expired.

    None of them can send another until this transaction ends.
    """
    silent = among(conn, workers.c.id, ids), workers.c.expires_at < func.clock_timestamp()
    return set(conn.scalars(delete(workers).where(*silent).returning(workers.c.id)))


def announce_changed_values(conn: Connection) -> None:
    """Make each worker drop the warm processes whose import read a variable or a connection."""
    conn.execute(update(workers).values(values_stamp=os.urandom(8).hex()))
