"""Handling any number of rows in one statement: the dialects do this differently."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import msgspec
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    Executable,
    LargeBinary,
    Row,
    Table,
    any_,
    func,
    literal,
    select,
    text,
)
from sqlalchemy.dialects import sqlite

AnyRow = Row[*tuple[Any, ...]]
Rows = Sequence[Mapping[str, Any]]


def insert_new(
    conn: Connection, table: Table, rows: Rows, returning: tuple[str, ...] = ()
) -> Sequence[AnyRow]:
    """Insert the rows that break no unique key, and return those, in no promised order."""
    return _write(conn, table, rows, replace=False, returning=returning)


def upsert(conn: Connection, table: Table, rows: Rows) -> None:
    """Insert rows, or overwrite the given columns of those with the same primary key."""
    _write(conn, table, rows, replace=True, returning=())


def write_all(
    conn: Connection, upserts: Mapping[Table, Rows], inserts: Mapping[Table, Rows]
) -> None:
    """`upsert` and `insert_new` on several tables: on Postgres, in one round trip."""
    batches = [(t, rows, True) for t, rows in upserts.items()]
    batches += [(t, rows, False) for t, rows in inserts.items()]
    if conn.dialect.name == "sqlite":
        for table, rows, replace in batches:
            _write(conn, table, rows, replace, ())
    elif batches:
        batches.sort(key=lambda batch: batch[0].name)
        shapes = tuple((table, tuple(rows[0]), replace) for table, rows, replace in batches)
        conn.exec_driver_sql(_together(shapes), tuple(_json(rows) for _, rows, _ in batches))


def _write(
    conn: Connection, table: Table, rows: Rows, replace: bool, returning: tuple[str, ...]
) -> Sequence[AnyRow]:
    if not rows:
        return []
    columns = tuple(rows[0])
    if conn.dialect.name == "sqlite":
        result = conn.execute(_for_sqlite(table, columns, replace, returning), rows)
    else:
        result = conn.execute(
            _for_postgres(table, columns, replace, returning), {"rows": _json(rows)}
        )
    return result.all() if returning else []


def _json(rows: Rows) -> str:
    """One JSON parameter keeps a statement's text, and so its plan, the same for any batch."""
    return msgspec.json.encode(rows).decode()


@cache
def _for_sqlite(
    table: Table, columns: tuple[str, ...], replace: bool, returning: tuple[str, ...]
) -> Executable:
    statement = sqlite.insert(table)
    if replace:
        changed = {name: statement.excluded[name] for name in _values(table, columns)}
        statement = statement.on_conflict_do_update(list(table.primary_key), set_=changed)
    else:
        statement = statement.on_conflict_do_nothing()
    return statement.returning(*(table.c[name] for name in returning)) if returning else statement


@cache
def _for_postgres(
    table: Table, columns: tuple[str, ...], replace: bool, returning: tuple[str, ...]
) -> Executable:
    sql = _insert_sql(table, columns, replace, ":rows")
    if not returning:
        return text(sql)
    return text(f"{sql} RETURNING {_listed(returning)}").columns(*table.c[*returning])


@cache
def _together(shapes: tuple[tuple[Table, tuple[str, ...], bool], ...]) -> str:
    parts = (f"part{n} AS ({_insert_sql(*shape, '%s')})" for n, shape in enumerate(shapes))
    return f"WITH {', '.join(parts)} SELECT"


def _insert_sql(table: Table, columns: tuple[str, ...], replace: bool, parameter: str) -> str:
    # JSON carries bytes as base64, which arrives in a bytea column as that text's own bytes.
    selected = ", ".join(
        f"decode(encode(\"{name}\", 'escape'), 'base64')"
        if isinstance(table.c[name].type, LargeBinary)
        else f'"{name}"'
        for name in columns
    )
    conflict = "DO NOTHING"
    if replace:
        changed = ", ".join(f'"{name}" = excluded."{name}"' for name in _values(table, columns))
        conflict = f"({_listed(table.primary_key.columns.keys())}) DO UPDATE SET {changed}"
    return (
        f"INSERT INTO {table.name} ({_listed(columns)}) SELECT {selected} "
        f"FROM json_populate_recordset(NULL::{table.name}, CAST({parameter} AS json)) "
        f"ON CONFLICT {conflict}"
    )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _values(table: Table, columns: tuple[str, ...]) -> list[str]:
    return [name for name in columns if not table.c[name].primary_key]


def among(
    conn: Connection, column: ColumnElement[Any], values: Iterable[Any]
) -> ColumnElement[bool]:
    """`column IN values` for text or integers, as one parameter however many there are."""
    if conn.dialect.name == "sqlite":
        each = func.json_each(msgspec.json.encode(list(values)).decode()).table_valued("value")
        return column.in_(select(each.c.value))
    return column == any_(literal(list(values), ARRAY(column.type)))
