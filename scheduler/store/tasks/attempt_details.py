"""Stores the rendered fields and operator links of attempts, as their processes reported them."""

from sqlalchemy import Connection, select

from scheduler.store.db.schema import attempt_details
from scheduler.store.db.write_buffer import WriteBuffer
from scheduler.store.tasks.task_instances import AttemptRow

_KEY = "run", "task_id", "map_index", "try_number"


def save(changes: WriteBuffer, attempt: AttemptRow, text: str) -> None:
    """Store an attempt's details, in place of any that it reported earlier."""
    changes.put(attempt_details, {name: getattr(attempt, name) for name in _KEY} | {"body": text})


def load(conn: Connection, attempt: AttemptRow) -> str | None:
    """Return an attempt's details as JSON, or None if it has none."""
    key = {name: getattr(attempt, name) for name in _KEY}
    return conn.scalars(select(attempt_details.c.body).filter_by(**key)).first()
