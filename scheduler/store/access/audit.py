"""The audit log: who granted, armed or delivered what, and when."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from scheduler.store.db import schema as s
from scheduler.store.db.batches import AnyRow, insert_new, narrowed
from scheduler.store.ingest import former_ids


def record(
    conn: Connection,
    at: datetime,
    by: str,
    action: str,
    subject: str,
    detail: str | None = None,
    key: str | None = None,
) -> None:
    """Add an entry, unless one has the same delivery `key`."""
    row: dict[str, Any] = {"at": at, "by": by, "action": action, "subject": subject}
    insert_new(conn, s.audit, [row | {"detail": detail, "key": key}])


def run_name(conn: Connection, run: int) -> str:
    """Return the id by which an entry names a run. It reads no more, since a row may be damaged."""
    return conn.scalar(select(s.runs.c.run_id).filter_by(id=run)) or f"run {run}"


def dag_of_backfill(conn: Connection, backfill_id: int) -> str:
    """Return the subject of an entry about a backfill: its DAG, or the first that it repairs."""
    query = select(s.backfills.c.dag_id).filter_by(id=backfill_id)
    return conn.scalar(query) or f"backfill {backfill_id}"


def is_delivered(conn: Connection, key: str) -> bool:
    """Return whether the delivery with this key is on record."""
    return conn.scalar(select(s.audit.c.id).where(s.audit.c.key == key)) is not None


def recent(
    conn: Connection, actions: Collection[str] | None, subject: str | None, limit: int | None
) -> list[AnyRow]:
    """Return the newest entries of these actions, or with None of all, oldest first."""
    query = narrowed(conn, select(s.audit), s.audit.c.action, actions)
    if subject is not None:
        query = query.where(s.audit.c.subject.in_([subject, *former_ids.of(conn, subject)]))
    return list(reversed(conn.execute(query.order_by(s.audit.c.id.desc()).limit(limit)).all()))
