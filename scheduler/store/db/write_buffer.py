"""Gathers the writes of one pass, so that they share their statements."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cache
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Table

from scheduler.store.db.batches import as_one_statement, delete_keys, update_rows, write_all


def as_row(record: Any, **more: Any) -> dict[str, Any]:
    """Return the fields of a dataclass with slots. `dataclasses.asdict` is deep, and so slow."""
    return {name: getattr(record, name) for name in record.__slots__} | more


@cache
def _key_of(table: Table) -> Callable[[dict[str, Any]], Hashable]:
    return itemgetter(*table.primary_key.columns.keys())


class WriteBuffer:
    """Rows to write at the next `flush`: puts and appends first, then updates, then deletes."""

    def __init__(self) -> None:
        self._puts: defaultdict[Table, dict[Hashable, dict[str, Any]]] = defaultdict(dict)
        self._appends: defaultdict[Table, list[dict[str, Any]]] = defaultdict(list)
        self._updates: defaultdict[Table, list[dict[str, Any]]] = defaultdict(list)
        self._deletes: defaultdict[Table, list[dict[str, Any]]] = defaultdict(list)

    def put(self, table: Table, row: dict[str, Any]) -> None:
        """Insert or overwrite a row. The last one given for a key wins."""
        self._puts[table][_key_of(table)(row)] = row

    def append(self, table: Table, row: dict[str, Any]) -> None:
        """Insert a row, unless it breaks a unique key."""
        self._appends[table].append(row)

    def delete(self, table: Table, **key: Any) -> None:
        """Delete a row by its primary key, after all puts."""
        self._deletes[table].append(key)

    def update(self, table: Table, row: dict[str, Any]) -> None:
        """Set some columns of the row with this primary key, if there is one, after all puts."""
        self._updates[table].append(row)

    def flush(self, conn: Connection) -> None:
        """Write the rows in the connection's transaction, and empty the buffer."""
        if self._puts or self._appends:
            write_all(conn, self._upserts(), self._appends)
        for table, rows in self._updates.items():
            update_rows(conn, table, rows)
        for table, keys in self._deletes.items():
            delete_keys(conn, table, keys)
        self.clear()

    def as_statement(self, guard: str, *values: object) -> tuple[str, tuple[object, ...]] | None:
        """Return the flush as one statement, if it can be: see `batches.as_one_statement`."""
        if self._updates or self._deletes:
            return None
        return as_one_statement(self._upserts(), self._appends, guard, *values)

    def _upserts(self) -> dict[Table, list[dict[str, Any]]]:
        return {table: list(rows.values()) for table, rows in self._puts.items()}

    def clear(self) -> None:
        """Drop the buffered rows without writing them."""
        self._puts.clear()
        self._appends.clear()
        self._updates.clear()
        self._deletes.clear()
