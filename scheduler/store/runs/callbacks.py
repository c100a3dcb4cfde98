"""Stores pending callbacks (table `jobs`), from the event that causes each until it has run."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from scheduler.store.db.batches import among
from scheduler.store.db.schema import jobs


@dataclass(slots=True)
class CallbackRow:
    """A callback that has yet to finish."""

    id: str
    run: int  # 0 for none
    assignment: str  # JSON
    created_at: datetime
    tries: int = 0
    host: str | None = None  # this field and the rest describe the try that is under way
    pid: int | None = None
    born: float | None = None
    worker: str | None = None
    supervisor: str | None = None
    token: str | None = None


def load(conn: Connection, ids: Collection[str]) -> list[CallbackRow]:
    """Return these callbacks, oldest first."""
    rows = conn.execute(select(jobs).where(among(conn, jobs.c.id, ids)).order_by(jobs.c.created_at))
    return [CallbackRow(**row) for row in rows.mappings()]


def runs_with_any(conn: Connection) -> set[int]:
    """Return the ids of the runs that have a pending callback."""
    return set(conn.scalars(select(jobs.c.run).distinct()))
