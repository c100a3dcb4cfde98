"""Finds the run of each DAG that ended last, which says whether the DAG is healthy.

The latest logical date does not say that, since a manual run may be dated far ahead. A
cancelled run mends nothing, so a DAG that has failed stays failed until a run succeeds.
"""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, select

from scheduler.rules.states import RunState
from scheduler.store.db.batches import AnySelect, among
from scheduler.store.db.schema import dags, runs
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow


def of_last_ended(column: ColumnElement[Any], *where: ColumnElement[bool]) -> ColumnElement[Any]:
    """Select a column of that run, for each row of `dags`. Its index holds the id and the state."""
    own = select(column).where(runs.c.dag_id == dags.c.dag_id, runs.c.ended_at.is_not(None))
    own = own.where(*where).order_by(runs.c.ended_at.desc(), runs.c.id.desc())
    return own.limit(1).scalar_subquery()


NOT_CANCELLED = runs.c.state != RunState.CANCELLED
_HAS_FAILED = of_last_ended(runs.c.state, NOT_CANCELLED) == RunState.FAILED


def last_ended(conn: Connection, dag_ids: Collection[str]) -> dict[str, RunRow]:
    """Return each of these DAGs' run that ended last, or its failed one before cancelled ones."""
    failed = of_last_ended(runs.c.id, NOT_CANCELLED)
    query = select(case((_HAS_FAILED, failed), else_=of_last_ended(runs.c.id))).select_from(dags)
    ids = conn.scalars(query.where(among(conn, dags.c.dag_id, dag_ids))).all()
    return {run.dag_id: run for run in dag_runs.load_readable(conn, [*filter(None, ids)])}


def last_to_end(conn: Connection, dag_id: str, states: Collection[str], limit: int) -> list[RunRow]:
    """Return those of a DAG's runs in these states that ended last."""
    query = select(runs.c.id).where(runs.c.dag_id == dag_id, runs.c.ended_at.is_not(None))
    query = query.where(runs.c.state.in_(states)).order_by(runs.c.ended_at.desc(), runs.c.id.desc())
    return dag_runs.load_readable(conn, conn.scalars(query.limit(limit)).all())


def last_ended_states(conn: Connection) -> dict[str, str | None]:
    """Return, for every DAG, the state of its run that ended last."""
    return dict(conn.execute(select(dags.c.dag_id, of_last_ended(runs.c.state))).all())


def failed_dags() -> AnySelect:
    """Select the ids of the live DAGs whose last run to end has failed, cancelled ones aside."""
    return select(dags.c.dag_id).where(dags.c.retired_at.is_(None), _HAS_FAILED)
