"""Workers and their heartbeats, on the database's clock. Postgres only."""

import os
from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, Interval, delete, func, select, type_coerce, update
from sqlalchemy.dialects.postgresql import insert

from scheduler.store.db.batches import among
from scheduler.store.db.schema import workers


class WorkerRow(NamedTuple):
    id: str
    host: str
    pid: int
    queues: str  # with commas between them
    slots: int
    draining: bool = False

    def serves(self, queue: str) -> bool:
        return queue in self.queues.split(",")

    def __str__(self) -> str:
        return f"process {self.pid} on {self.host}"


_LEFT = type_coerce(workers.c.expires_at - func.clock_timestamp(), Interval)
_ROSTER = select(*workers.c[*WorkerRow._fields], _LEFT)


def prepare(conn: Connection) -> None:
    """A worker's connection holds no lock between statements, and outwaits no frozen leader."""
    conn.execution_options(isolation_level="AUTOCOMMIT")
    conn.exec_driver_sql("SET lock_timeout = '900ms'")


def heartbeat(conn: Connection, me: WorkerRow, timeout: float) -> None:
    """Also enrols a worker that is new, or has been given up."""
    fresh = {
        "expires_at": func.clock_timestamp() + timedelta(seconds=timeout),
        "draining": me.draining,
    }
    enrol = insert(workers).values(me._asdict() | fresh)
    conn.execute(enrol.on_conflict_do_update(index_elements=["id"], set_=fresh))


def leave(conn: Connection, worker: str) -> None:
    conn.execute(delete(workers).filter_by(id=worker))


def load(conn: Connection) -> dict[WorkerRow, float]:
    """With the seconds for which each one's last heartbeat still counts."""
    return {WorkerRow(*row): left.total_seconds() for *row, left in conn.execute(_ROSTER)}


def remove_expired(conn: Connection, ids: Collection[str]) -> set[str]:
    """Those that are still silent. None of them can beat again until this transaction ends."""
    silent = among(conn, workers.c.id, ids), workers.c.expires_at < func.clock_timestamp()
    return set(conn.scalars(delete(workers).where(*silent).returning(workers.c.id)))


def announce_changed_values(conn: Connection) -> None:
    """Have each worker drop the templates whose import read a variable or a connection."""
    conn.execute(update(workers).values(values_stamp=os.urandom(8).hex()))
