"""What the audit log says of who changed a DAG, and of who asked for a run."""

from sqlalchemy import Connection, Subquery, select

from scheduler.rules.access.audit_entries import DAG_ACTIONS
from scheduler.rules.states import RunType
from scheduler.store.db import schema as s
from scheduler.store.db.batches import AnyRow
from scheduler.store.runs.dag_runs import RunRow
from scheduler.web.pages.views.paging import Page, query_page

CHANGES = 10  # to a page
_NEWEST = 1_000  # entries of one DAG that are looked at


def changes(conn: Connection, dag_id: str, number: int) -> Page:
    """Return a page of what people and keys have lately done to a DAG, newest first."""
    newest = _newest(dag_id)
    query = select(newest).where(newest.c.action.in_(DAG_ACTIONS)).order_by(newest.c.id.desc())
    return query_page(conn, query, number, CHANGES)


def demand_before(conn: Connection, run: RunRow) -> AnyRow | None:
    """Return the last tap or pulse of a demand run's own DAG since the run before it, if any."""
    if run.run_type != RunType.DEMAND:
        return None
    earlier = select(s.runs.c.created_at).filter_by(dag_id=run.dag_id)
    earlier = earlier.where(s.runs.c.logical_date < run.logical_date)
    since = conn.scalar(earlier.order_by(s.runs.c.logical_date.desc()).limit(1))
    newest = _newest(run.dag_id)
    query = select(newest).where(
        newest.c.action.in_(("tap", "pulse")), newest.c.at <= run.created_at
    )
    query = query.where(newest.c.at > since) if since else query
    return conn.execute(query.order_by(newest.c.id.desc()).limit(1)).first()


def _newest(dag_id: str) -> Subquery:
    own = select(s.audit).filter_by(subject=dag_id)
    return own.order_by(s.audit.c.id.desc()).limit(_NEWEST).subquery()
