"""Lists what the leader would load, by name only, so that a damaged row can be blamed."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from scheduler.rules.containment import Owner
from scheduler.store.db import schema as s
from scheduler.store.db.batches import narrowed


class StoredIds(NamedTuple):
    """Tells the runs, backfills and callbacks that a pass creates from those stored before it."""

    last_run: int
    last_backfill: int
    callbacks: set[str]


def stored_before(conn: Connection) -> StoredIds:
    """Return the ids that are stored at present."""
    last = (select(func.max(table.c.id)).scalar_subquery() for table in (s.runs, s.backfills))
    run, backfill = conn.execute(select(*last)).one()
    return StoredIds(run or 0, backfill or 0, set(conn.scalars(select(s.jobs.c.id))))


def unfinished_runs(conn: Connection) -> dict[int, Owner]:
    """Return an owner for each unfinished run, by its id."""
    query = select(*s.runs.c["id", "dag_id", "run_id"]).where(s.runs.c.ended_at.is_(None))
    return {id_: Owner("run", *names) for id_, *names in sorted(map(tuple, conn.execute(query)))}


def unfinished_backfills(conn: Connection) -> dict[int, Owner]:
    """Return an owner for each unfinished backfill, by its id."""
    query = select(*s.backfills.c["id", "dag_id"]).where(s.backfills.c.ended_at.is_(None))
    query = query.order_by(s.backfills.c.id)
    return {id_: Owner("backfill", dag_id, str(id_)) for id_, dag_id in conn.execute(query)}


def callbacks(conn: Connection) -> dict[str, Owner]:
    """Return an owner for each pending callback. That of a missed deadline has no run or DAG."""
    query = select(s.jobs.c.id, s.runs.c.dag_id).outerjoin(s.runs, s.runs.c.id == s.jobs.c.run)
    query = query.order_by(s.jobs.c.created_at)
    return {id_: Owner("callback", dag_id or "", id_) for id_, dag_id in conn.execute(query)}


def stored_triggers(conn: Connection, dag_ids: Collection[str] | None) -> dict[str, Owner]:
    """Return an owner for each trigger of these DAGs, or with None of all."""
    query = select(*s.triggers.c["id", "dag_id"]).order_by(
        *s.triggers.c["dag_id", "created_at", "id"]
    )
    query = narrowed(conn, query, s.triggers.c.dag_id, dag_ids)
    return {id_: Owner.trigger(dag_id, id_) for id_, dag_id in conn.execute(query)}
