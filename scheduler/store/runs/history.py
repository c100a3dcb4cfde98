"""Stores the history: each firing, and its outcome."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, and_, func, or_, select, update

from scheduler.rules.schedules.ticks import DroppedTicks
from scheduler.rules.states import PROBLEMS, Outcome, RunState, RunType
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow, among, narrowed, update_rows
from scheduler.store.db.schema import dags, history, runs

_SEARCHED = 200  # of a DAG's newest rows, for one that a new firing can share

# Demand skips a DAG whose sources have emitted nothing new, which is no problem.
_IS_DEMAND_SKIP = (history.c.trigger_id == RunType.DEMAND) & (history.c.outcome == Outcome.SKIPPED)
IS_PROBLEM = history.c.outcome.in_(PROBLEMS) & ~_IS_DEMAND_SKIP


def new_row(
    dag_id: str,
    trigger_id: str,
    at: datetime,
    outcome: Outcome,
    reason: str | None = None,
    *,
    run_id: str | None = None,
    count: int = 1,
    ticks: tuple[datetime | None, datetime | None] = (None, None),
) -> dict[str, Any]:
    """Return a row of the history. `ticks` is the first and the last tick that it covers."""
    return {
        "dag_id": dag_id,
        "trigger_id": trigger_id,
        "at": at,
        "outcome": outcome,
        "reason": reason,
        "run_id": run_id,
        "count": count,
        "first_tick": ticks[0],
        "last_tick": ticks[1],
    }


def extend_tick_ranges(
    conn: Connection, stretches: Sequence[tuple[str, str, DroppedTicks]]
) -> list[tuple[str, str, DroppedTicks]]:
    """Add each (DAG, trigger, ticks) to the row that it continues. Return those that have none."""
    continuing = {dag_id for dag_id, _, stretch in stretches if stretch.follows}
    if not continuing:
        return list(stretches)
    own = history.alias()
    newest = (
        select(own.c.id)
        .where(own.c.dag_id == dags.c.dag_id, own.c.last_tick.is_not(None))
        .order_by(own.c.id.desc())
        .limit(1)
        .scalar_subquery()
    )
    ids = select(newest).where(among(conn, dags.c.dag_id, continuing))
    rows = conn.execute(select(history).where(history.c.id.in_(ids)))
    open_ends = {(r.dag_id, r.trigger_id, r.outcome, r.reason, r.last_tick): r for r in rows}
    new, longer = [], []
    for dag_id, trigger_id, stretch in stretches:
        key = (dag_id, trigger_id, stretch.outcome, stretch.reason, stretch.follows)
        if row := open_ends.get(key):
            count = row._mapping["count"] + stretch.ticks
            longer.append({"id": row.id, "last_tick": stretch.last, "count": count})
        else:
            new.append((dag_id, trigger_id, stretch))
    update_rows(conn, history, longer)
    return new


def count_again(
    conn: Connection, dag_id: str, trigger_id: str, outcome: Outcome, reason: str, since: datetime
) -> bool:
    """Add one to the count of a like row that is later than `since`. Say whether there is one."""
    newest = select(history).filter_by(dag_id=dag_id).order_by(history.c.id.desc())
    row = newest.limit(_SEARCHED).subquery().c
    like = row.trigger_id == trigger_id, row.outcome == outcome, row.reason == reason
    found = select(func.max(row.id)).where(*like, row.at > since).scalar_subquery()
    change = update(history).where(history.c.id == found).values(count=history.c["count"] + 1)
    return conn.execute(change).rowcount > 0


def recent(
    conn: Connection,
    dag_id: str | None,
    *,
    problems: bool,
    limit: int | None,
    trigger_ids: Collection[str] | None = None,
) -> list[AnyRow]:
    """Return the newest entries, oldest first, each with the present state of its run."""
    its_run = and_(runs.c.dag_id == history.c.dag_id, runs.c.run_id == history.c.run_id)
    query = select(history, runs.c.state.label("run_state")).outerjoin(runs, its_run)
    if dag_id is not None:
        query = query.where(history.c.dag_id == dag_id)
    query = narrowed(conn, query, history.c.trigger_id, trigger_ids)
    if problems:
        query = query.where(or_(IS_PROBLEM, runs.c.state == RunState.FAILED))
    query = query.order_by(history.c.id.desc()).limit(limit)
    return tolerant_reads.rows(conn, query, history.c.id, lambda row: row)[::-1]
