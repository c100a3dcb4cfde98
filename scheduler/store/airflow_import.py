"""Finds the runs that an earlier import from Airflow has made, and stores a DAG's new cursor."""

from collections.abc import Collection

import msgspec
from sqlalchemy import Connection, exists, select

from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.schedules.ticks import Cursor
from scheduler.store.db.batches import AnyRow, among, upsert
from scheduler.store.db.schema import cursors, marks, runs
from scheduler.store.db.write_buffer import as_row
from scheduler.store.ingest.dags import StoredDag

ORIGIN = "airflow:"  # followed by the run's id there


def existing(conn: Connection, dag_id: str, run_ids: Collection[str]) -> dict[str, AnyRow]:
    """Return the runs with these ids. One is `untouched` if it has neither run nor been edited."""
    untouched = runs.c.version_id.is_(None) & ~exists().where(marks.c.run == runs.c.id)
    query = select(*runs.c["id", "run_id", "origin", "state", "ended_at"])
    query = query.add_columns(untouched.label("untouched"))
    query = query.where(runs.c.dag_id == dag_id, among(conn, runs.c.run_id, run_ids))
    return {row.run_id: row for row in conn.execute(query)}


def save_cursor(conn: Connection, dag: StoredDag, cursor: Cursor) -> None:
    """Store where the DAG's schedule goes on."""
    head = msgspec.json.encode(dag.head).decode()
    upsert(conn, cursors, [as_row(cursor, dag_id=dag.head.dag_id, clock=SCHEDULE, head=head)])
