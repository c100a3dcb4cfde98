"""Records what the leader has set aside, because it made passes fail.

Nothing here decodes JSON or reads a date from those things' own rows, which may be damaged.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, select

from scheduler.rules.containment import BUILT_IN, Owner
from scheduler.store.db import schema as s
from scheduler.store.db.batches import among, upsert
from scheduler.store.ingest.dags import StoredDag

_OWN = s.set_aside.c


class Entry(NamedTuple):
    """Something that is set aside, with the reason."""

    owner: Owner
    reason: str
    at: datetime | None  # None for an unreadable DAG that no leader has set aside yet


def load(conn: Connection, dag_id: str | None = None) -> list[Entry]:
    """Return what is set aside, of one DAG or of all."""
    query = select(*_OWN["kind", "dag_id", "name", "reason", "at"])
    if dag_id is not None:
        query = query.where(_OWN.dag_id == dag_id)
    rows = conn.execute(query.order_by(*_OWN["dag_id", "kind", "name"]))
    return [Entry(Owner(*row[:3]), row.reason, row.at) for row in rows]


def by_dag(conn: Connection, dags: Iterable[StoredDag]) -> dict[str, list[Entry]]:
    """Return what is set aside by DAG id, with an entry for each of `dags` that is unreadable."""
    found: dict[str, list[Entry]] = {}
    for entry in load(conn):
        found.setdefault(entry.owner.dag_id, []).append(entry)
    for dag_id in (dag.head.dag_id for dag in dags if dag.unreadable):
        unread = Entry(Owner("definition", dag_id), "Its stored settings cannot be read", None)
        found.setdefault(dag_id, [unread])
    return found


def add(conn: Connection, reasons: Mapping[Owner, str], at: datetime) -> None:
    """Set these owners aside, each for the present version of its DAG."""
    query = select(s.dags.c.dag_id, s.dags.c.version_id)
    query = query.where(among(conn, s.dags.c.dag_id, {owner.dag_id for owner in reasons}))
    versions = dict(conn.execute(query).all())
    rows = [
        {"dag_id": dag_id, "kind": kind, "name": name, "reason": reason, "at": at}
        | {"version_id": versions.get(dag_id, 0)}
        for (kind, dag_id, name, *_), reason in reasons.items()
    ]
    upsert(conn, s.set_aside, rows)


def forget(conn: Connection, dag_id: str) -> None:
    """Forget what is set aside of a DAG, so that the leader takes it up again."""
    conn.execute(delete(s.set_aside).where(_OWN.dag_id == dag_id))


def forget_edited(conn: Connection) -> bool:
    """Forget the entries of earlier DAG versions and removed triggers. Return if any were."""
    edited = exists().where(s.dags.c.dag_id == _OWN.dag_id, s.dags.c.version_id != _OWN.version_id)
    known = _OWN.name.in_(BUILT_IN) | exists().where(s.triggers.c.id == _OWN.name)
    stale = edited | ((_OWN.kind == "trigger") & ~known)
    return bool(conn.execute(delete(s.set_aside).where(stale)).rowcount)


def forget_one(conn: Connection, kind: str, name: str, dag_id: str | None = None) -> None:
    """Forget the entry of one run, trigger or backfill."""
    query = delete(s.set_aside).filter_by(kind=kind, name=name)
    conn.execute(query if dag_id is None else query.filter_by(dag_id=dag_id))


def has_run(conn: Connection, run: int) -> bool:
    """Return whether this run is set aside."""
    same = _OWN.kind == "run", _OWN.dag_id == s.runs.c.dag_id, _OWN.name == s.runs.c.run_id
    return conn.scalar(select(s.runs.c.id).where(s.runs.c.id == run, *same)) is not None
