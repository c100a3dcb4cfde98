"""Stores how far each of a DAG's deadlines has been checked."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from scheduler.store.db.schema import deadlines


@dataclass(slots=True)
class DeadlineRow:
    """When a deadline was last checked, and its last miss, which is reported only once."""

    dag_id: str
    deadline: str
    checked_at: datetime
    missed: datetime | None = None


def load(conn: Connection, dag_id: str) -> dict[str, DeadlineRow]:
    """Return a DAG's rows, by the name of the deadline."""
    rows = conn.execute(select(deadlines).where(deadlines.c.dag_id == dag_id)).mappings()
    return {row["deadline"]: DeadlineRow(**row) for row in rows}
