"""The ingests that changed a source: which code stood at which label, for a rollback to find."""

from datetime import datetime

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, func, insert, select

from scheduler.store.batches import among
from scheduler.store.schema import facts, versions

_PREFIX = "deploy:"
_ARE_DEPLOYS = facts.c.name.startswith(_PREFIX)


class Deploy(Struct, frozen=True):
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
    newest = conn.scalar(select(func.max(facts.c.name)).where(_ARE_DEPLOYS))
    number = int(newest.removeprefix(_PREFIX)) + 1 if newest else 1
    value = msgspec.json.encode(Deploy(source, at, snapshot, label, atomic, last_version)).decode()
    conn.execute(insert(facts).values(name=f"{_PREFIX}{number:012}", value=value))


def _all(conn: Connection) -> dict[str, Deploy]:
    rows = conn.execute(select(facts).where(_ARE_DEPLOYS).order_by(facts.c.name))
    return {name: msgspec.json.decode(value, type=Deploy) for name, value in rows}


def of(conn: Connection, source: str) -> list[Deploy]:
    """Oldest first."""
    return [deploy for deploy in _all(conn).values() if deploy.source == source]


def delete_replaced(conn: Connection, before: datetime) -> None:
    latest: dict[str, str] = {}
    gone = []
    for name, deploy in _all(conn).items():
        if deploy.source in latest and deploy.at < before:
            gone.append(latest[deploy.source])
        latest[deploy.source] = name
    conn.execute(delete(facts).where(among(conn, facts.c.name, gone)))
