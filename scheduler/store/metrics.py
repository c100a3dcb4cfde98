"""The queries behind the metrics. None of them grows with the age of the installation."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Table, func, select

from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow, among
from scheduler.store.db.schema import (
    cursors,
    dags,
    history,
    marks,
    requests,
    runs,
    set_aside,
    tasks,
)
from scheduler.store.runs import health

# If there are more new rows than this, only the newest are counted.
MOST_ROWS = 100_000

_RUN = "id", "state", "run_type", "tick", "backfill_id", "started_at", "ended_at"
_IS_BROKEN = dags.c.load_error.is_not(None) | dags.c.dag_id.in_(select(set_aside.c.dag_id))


class LiveDag(NamedTuple):
    """What the metrics need of a DAG's row and of its schedule's cursor."""

    dag_id: str
    version_id: int
    is_paused: bool
    is_broken: bool
    settled: datetime | None


def _newer(conn: Connection, table: Table, after: int, *columns: str) -> list[AnyRow]:
    """Return new rows, oldest first. Only the leader adds any, so their ids appear in order."""
    query = select(*table.c[*columns]).where(table.c.id > after).order_by(table.c.id.desc())
    return list(reversed(conn.execute(query.limit(MOST_ROWS)).all()))


def runs_after(conn: Connection, after: int) -> list[AnyRow]:
    """Return the runs with ids above `after`."""
    return _newer(conn, runs, after, *_RUN)


def edits_after(conn: Connection, after: int) -> list[AnyRow]:
    """Return the clears, marks and other entries of `marks` with ids above `after`."""
    return _newer(conn, marks, after, "id", "run")


def firings_after(conn: Connection, after: int) -> list[AnyRow]:
    """Return the history's entries with ids above `after`."""
    return _newer(conn, history, after, "id", "dag_id", "outcome", "count", "last_tick")


def these_runs(conn: Connection, ids: Collection[int]) -> Sequence[AnyRow]:
    """Return the runs with these ids."""
    return conn.execute(select(*runs.c[*_RUN]).where(among(conn, runs.c.id, ids))).all()


def these_firings(conn: Connection, ids: Collection[int]) -> Sequence[AnyRow]:
    """Return the history's entries with these ids."""
    query = select(*history.c["id", "dag_id", "outcome", "count"])
    return conn.execute(query.where(among(conn, history.c.id, ids))).all()


def unfinished_runs(conn: Connection) -> dict[int, str]:
    """Return each unfinished run's state. A run that only has teardowns left is "running"."""
    query = select(runs.c.id, runs.c.state).where(runs.c.ended_at.is_(None))
    return {id_: state if state == "queued" else "running" for id_, state in conn.execute(query)}


def task_states(conn: Connection, run_ids: Collection[int]) -> dict[str, int]:
    """Count these runs' task instances by state."""
    query = select(tasks.c.state, func.count()).group_by(tasks.c.state)
    query = query.where(among(conn, tasks.c.run, run_ids), ~tasks.c.dormant)
    return dict(conn.execute(query).all())


def open_requests(conn: Connection) -> int:
    """Count the requests in the inbox that have no answer."""
    query = select(func.count()).select_from(requests).where(requests.c.answer.is_(None))
    return conn.execute(query).scalar_one()


def live_dags(conn: Connection) -> set[str]:
    """Return the ids of the DAGs that are not retired."""
    return set(conn.scalars(select(dags.c.dag_id).where(dags.c.retired_at.is_(None))))


def live_dag_states(conn: Connection) -> list[LiveDag]:
    """Return the DAGs that are not retired. One whose cursor cannot be read is broken."""

    def damaged(dag_ids: Sequence[str]) -> list[LiveDag]:
        rows = conn.execute(select(*columns).where(among(conn, dags.c.dag_id, dag_ids)))
        return [LiveDag._make((*row, True, None)) for row in rows]

    columns = dags.c.dag_id, dags.c.version_id, dags.c.paused_at.is_not(None)
    own = (cursors.c.dag_id == dags.c.dag_id) & (cursors.c.clock == SCHEDULE)
    query = select(*columns, _IS_BROKEN, cursors.c.settled).outerjoin_from(dags, cursors, own)
    query = query.where(dags.c.retired_at.is_(None))
    return tolerant_reads.rows(conn, query, dags.c.dag_id, LiveDag._make, instead=damaged)


def dag_counts(conn: Connection) -> dict[str, int]:
    """Count the DAGs that are live, and those among them that are paused or have failed."""
    query = select(func.count(), func.count(dags.c.paused_at), func.count().filter(_IS_BROKEN))
    live, paused, failing = conn.execute(query.where(dags.c.retired_at.is_(None))).one()
    failed = conn.execute(health.failed_dags().with_only_columns(func.count())).scalar_one()
    return {"live": live, "paused": paused, "failing": failing, "last_run_failed": failed}
