"""Reading and changing very many rows, in statements that each stay small."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, and_, literal_column, select, text

from scheduler.store import batches
from scheduler.store.batches import AnyRow, AnySelect, among, chunks


def in_pages(conn: Connection, query: AnySelect) -> Sequence[AnyRow]:
    """All of the query's rows. On Postgres, many are fetched from a cursor, a page at a time."""
    if conn.dialect.name == "sqlite":
        return conn.execute(query).all()
    if (
        len(rows := conn.execute(query.limit(batches.STATEMENT_ROWS)).all())
        < batches.STATEMENT_ROWS
    ):
        return rows
    result = conn.execute(query, execution_options={"yield_per": batches.STATEMENT_ROWS})
    return [row for page in result.partitions(batches.STATEMENT_ROWS) for row in page]


def in_parts(
    conn: Connection, table: Table, where: ColumnElement[bool], most: int | None = None
) -> Iterator[ColumnElement[bool]]:
    """Conditions that divide the rows which match among the statements of one transaction.

    They name rows by their places in the table, so no plan depends on its statistics.
    """
    is_sqlite = conn.dialect.name == "sqlite"
    place: ColumnElement[Any] = literal_column("rowid" if is_sqlite else "ctid::text")
    query = select(place).select_from(table).where(where)
    rows = in_pages(conn, query) if most is None else conn.execute(query.limit(most)).all()
    for part in chunks([row[0] for row in rows]):
        listed = text("ctid = ANY(CAST(:places AS tid[]))").bindparams(places=part)
        yield among(conn, place, part) if is_sqlite else and_(listed)
