"""Records each ingest that changed a source, so that a rollback can find the code of a label."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, func, insert, select

from scheduler.store.db.schema import deploys, versions


class Deploy(NamedTuple):
    """One ingest that changed a source."""

    source: str
    at: datetime
    snapshot: str
    label: str | None
    atomic: bool
    last_version: int  # the highest version id then: each DAG was at its newest up to this one


def add(
    conn: Connection, source: str, at: datetime, snapshot: str, label: str | None, *, atomic: bool
) -> None:
    """Record a deploy. Call it after its versions are stored, while no other ingest can write."""
    last_version = conn.scalar(select(func.max(versions.c.id))) or 0
    conn.execute(
        insert(deploys), Deploy(source, at, snapshot, label, atomic, last_version)._asdict()
    )


def of(conn: Connection, source: str) -> list[Deploy]:
    """Return a source's deploys, oldest first."""
    query = select(*deploys.c[*Deploy._fields]).where(deploys.c.source == source)
    return [Deploy(*row) for row in conn.execute(query.order_by(deploys.c.id))]


def delete_replaced(conn: Connection, before: datetime) -> None:
    """Delete the deploys that a later one replaced before this time."""
    later = deploys.alias()
    replaced = exists().where(
        later.c.source == deploys.c.source, later.c.id > deploys.c.id, later.c.at < before
    )
    conn.execute(delete(deploys).where(replaced))
