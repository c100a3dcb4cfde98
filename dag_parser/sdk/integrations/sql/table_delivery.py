"""Writes rows to a table exactly once, by recording a key in a ledger in the same transaction."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, IntegrityError, NoSuchTableError, StatementError

from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.integrations.sql.drivers import engine_for, url_of
from dag_parser.sdk.stored_values.connections import Connection
from dag_parser.spec.errors import did_you_mean

LEDGER = "dagbeat_deliveries"
Row = Mapping[str, Any]


def deliver(
    connection: Connection, name: str, rows: Sequence[Row], keys: Sequence[str], key: str
) -> bool:
    """Write the rows, upserting by any `keys`. Return False if the ledger already had `key`."""
    engine = engine_for(url_of(connection, "postgres", None), str(connection.conn_id))
    schema, _, bare = name.rpartition(".")
    tables = sa.MetaData(schema=schema or None)
    ledger = sa.Table(
        LEDGER,
        tables,
        sa.Column("delivery_key", sa.String(64), primary_key=True),
        sa.Column("delivered_at", sa.DateTime(timezone=True), server_default=sa.func.now()),
    )
    try:
        table = sa.Table(bare, tables, autoload_with=engine)
        for column in table.c:
            if isinstance(column.type, sa.JSON):
                column.type.none_as_null = True
        try:
            ledger.create(engine, checkfirst=True)
        except DBAPIError:  # another delivery may have made it meanwhile
            ledger.create(engine, checkfirst=True)
        with engine.begin() as conn:
            try:
                conn.execute(ledger.insert().values(delivery_key=key))
            except IntegrityError:
                return False
            for columns, same_columns in groupby(rows, key=tuple):
                statement = _statement(engine.dialect.name, table, columns, keys)
                conn.execute(statement, [_typed(table, row) for row in same_columns])
        return True
    except NoSuchTableError:
        raise TaskFailure(f"There is no table {name} at {connection.conn_id}. Create it.") from None
    except StatementError as error:  # its own text would quote the rows
        raise TaskFailure(f"Nothing was written to {name}: {error.orig}") from None
    finally:
        engine.dispose()


def _statement(dialect: str, table: sa.Table, columns: Sequence[str], keys: Sequence[str]) -> Any:
    for column in {*columns, *keys} - {*table.c.keys()}:
        hint = did_you_mean(str(column), table.c.keys())
        raise TaskFailure(f"The table {table.fullname} has no column {column!r}.{hint}")
    if not keys:
        return table.insert()
    if missing := {*keys} - {*columns}:
        raise TaskFailure(f"A row lacks the key column {min(missing)!r}.")
    if dialect not in ("postgresql", "sqlite"):
        raise TaskFailure(f"mode='upsert' needs Postgres or SQLite, and this is {dialect}.")
    insert = postgresql.insert(table) if dialect == "postgresql" else sqlite.insert(table)
    if changed := {name: insert.excluded[name] for name in columns if name not in keys}:
        return insert.on_conflict_do_update(index_elements=keys, set_=changed)
    return insert.on_conflict_do_nothing(index_elements=keys)


def _typed(table: sa.Table, row: Row) -> dict[str, Any]:
    """Parse the text in date and time columns, since rows often come through JSON."""
    typed = dict(row)
    for name, value in row.items():
        with suppress(NotImplementedError, ValueError):
            kind: Any = isinstance(value, str) and table.c[name].type.python_type
            if kind in (date, datetime, time):
                typed[name] = kind.fromisoformat(value)
    return typed
