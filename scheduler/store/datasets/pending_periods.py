"""Keeps the periods that live writes have touched, until the leader has seen whether they run."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select

from scheduler.rules.spans import Span
from scheduler.store.db.batches import among, in_pages
from scheduler.store.db.schema import pending_periods


def row_of(dag_id: str, span: Span) -> dict[str, object]:
    """Return the row for a span of whole periods. All of it is the key."""
    return {"dag_id": dag_id, "span_start": span[0], "span_end": span[1]}


def load(conn: Connection, dag_ids: Collection[str]) -> Iterable[tuple[str, set[Span]]]:
    """Return each of these DAGs that has pending periods, with their spans."""
    found = defaultdict(set)
    query = select(pending_periods).where(among(conn, pending_periods.c.dag_id, dag_ids))
    for dag_id, start, end in in_pages(conn, query):
        found[dag_id].add((start, end))
    return found.items()
