"""The ingests that changed a source: which code stood at which label, for a rollback to find."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, func, insert, select

from scheduler.store.db.schema import deploys, versions


class Deploy(NamedTuple):
    source: str
    at: datetime
    snapshot: str
    label: str | None
    atomic: bool
    last_version: int  # of any DAG: each then stood at its newest version up to this one


def add(
    conn: Connection, source: str, at: datetime, snapshot: str, label: str | None, *, atomic: bool
) -> None:
    """Call it while no other ingest can write, and after the versions have been stored."""
    last_version = conn.scalar(select(func.max(versions.c.id))) or 0
    conn.execute(
        insert(deploys), Deploy(source, at, snapshot, label, atomic, last_version)._asdict()
    )


def of(conn: Connection, source: str) -> list[Deploy]:
    """Oldest first."""
    query = select(*deploys.c[*Deploy._fields]).where(deploys.c.source == source)
    return [Deploy(*row) for row in conn.execute(query.order_by(deploys.c.id))]


def delete_replaced(conn: Connection, before: datetime) -> None:
    later = deploys.alias()
    replaced = exists().where(
        later.c.source == deploys.c.source, later.c.id > deploys.c.id, later.c.at < before
    )
    conn.execute(delete(deploys).where(replaced))
