"""Puts off writes until a statement names their table, so most of a simulation's never happen."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Table, event

from scheduler.rules.states import Outcome
from scheduler.store.db.schema import history, metadata, runs
from scheduler.store.db.write_buffer import WriteBuffer


@lru_cache(maxsize=256)
def _tables_in(statement: str) -> frozenset[Table]:
    words = set(re.findall(r"\w+", statement))
    named = frozenset(table for name, table in metadata.tables.items() if name in words)
    # What is put in `runs` only changes rows that exist, and none of their keys.
    return named - {runs} if statement.startswith("INSERT INTO runs ") else named


class _LazyBuffer(WriteBuffer):
    def __init__(self) -> None:
        self._unwritten: dict[Table, list[WriteBuffer]] = {}
        self._deleted_from: set[Table] = set()

    def _batch(self, table: Table) -> WriteBuffer:
        if table not in self._unwritten:
            self._unwritten[table] = [WriteBuffer()]
        return self._unwritten[table][-1]

    def put(self, table: Table, row: dict[str, Any]) -> None:
        self._batch(table).put(table, row)

    def append(self, table: Table, row: dict[str, Any]) -> None:
        if table is not history or row["outcome"] != Outcome.STARTED:  # the run's row shows it
            self._batch(table).append(table, row)

    def update(self, table: Table, row: dict[str, Any]) -> None:
        self._batch(table).update(table, row)

    def delete(self, table: Table, **key: Any) -> None:
        self._batch(table).delete(table, **key)
        self._deleted_from.add(table)

    def flush(self, conn: Connection) -> None:
        """Write nothing yet, but keep later puts after the deletes so far."""
        # A batch deletes last, so what is put from now on needs a new one.
        while self._deleted_from:
            self._unwritten.setdefault(self._deleted_from.pop(), []).append(WriteBuffer())

    def write_for(self, conn: Connection, _cursor: object, statement: str, *_: object) -> None:
        for table in _tables_in(statement):
            for batch in self._unwritten.pop(table, ()):
                batch.flush(conn)


@contextmanager
def lazy_write_buffer(conn: Connection) -> Iterator[WriteBuffer]:
    """Give a buffer for a throwaway database. What nothing has read by the block's end is lost."""
    changes = _LazyBuffer()
    event.listen(conn, "before_cursor_execute", changes.write_for)
    try:
        yield changes
    finally:
        event.remove(conn, "before_cursor_execute", changes.write_for)
