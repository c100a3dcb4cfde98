"""Reads and writes many rows in few statements, each of bounded size, on either database."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, TypeVar

import msgspec
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    Executable,
    FunctionElement,
    LargeBinary,
    Row,
    Select,
    Table,
    and_,
    any_,
    bindparam,
    delete,
    func,
    literal,
    literal_column,
    select,
    text,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

AnyRow = Row[*tuple[Any, ...]]
Rows = Sequence[Mapping[str, Any]]
AnySelect = Select[*tuple[Any, ...]]
T = TypeVar("T")
_Shape = tuple[Table, tuple[str, ...], bool]  # an insert's table and columns, and if it replaces
_encode = msgspec.json.Encoder().encode

# The most that one statement reads or writes. A single row may be larger.
STATEMENT_ROWS = 2_000
STATEMENT_BYTES = 4 * 2**20


def chunks(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Split items into parts that each fit one statement."""
    return (items[at : at + STATEMENT_ROWS] for at in range(0, len(items), STATEMENT_ROWS))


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
    """Do `upsert` and `insert_new` on several tables, on Postgres in as few round trips as fit."""
    batches = _batches(upserts, inserts)
    if conn.dialect.name == "sqlite":
        for table, rows, replace in batches:
            _write(conn, table, rows, replace, ())
        return
    for shapes, values in _statements(batches):
        if isinstance(values, tuple):
            conn.exec_driver_sql(_together(shapes), values)
        else:
            conn.execute(_by_column("postgresql", *shapes[0], ()), values)


def as_one_statement(
    upserts: Mapping[Table, Rows], inserts: Mapping[Table, Rows], guard: str, *parameters: object
) -> tuple[str, tuple[object, ...]] | None:
    """Return `write_all` as one statement for Postgres, or None if the rows do not fit one.

    It selects the one row of the query `guard`, and writes nothing if there is none.
    """
    statements = _statements(_batches(upserts, inserts))
    shapes, values = next(statements, ((), ()))
    if not isinstance(values, tuple) or next(statements, None):
        return None
    return _together(shapes, guard), (*parameters, *values)


def _statements(
    batches: list[tuple[Table, Rows, bool]],
) -> Iterator[tuple[tuple[_Shape, ...], tuple[str, ...] | Mapping[str, Any]]]:
    """Yield the inserts of each statement, with the JSON for each, or with one large row."""
    shapes: list[_Shape] = []
    texts: list[str] = []
    count = size = 0
    for table, rows, replace in batches:
        for number, part in _parts(rows):
            if not isinstance(part, str):
                yield ((table, tuple(part), replace),), part
                continue
            count, size = count + number, size + len(part)
            if texts and (count > STATEMENT_ROWS or size > STATEMENT_BYTES):
                yield tuple(shapes), tuple(texts)
                shapes, texts, count, size = [], [], number, len(part)
            shapes.append((table, tuple(rows[0]), replace))
            texts.append(part)
    if texts:
        yield tuple(shapes), tuple(texts)


def _batches(
    upserts: Mapping[Table, Rows], inserts: Mapping[Table, Rows]
) -> list[tuple[Table, Rows, bool]]:
    """Return the tables by name, so that the same tables always give the same statement."""
    batches = [(t, rows, True) for t, rows in upserts.items()]
    batches += [(t, rows, False) for t, rows in inserts.items()]
    return sorted(batches, key=lambda batch: batch[0].name)


def _write(
    conn: Connection, table: Table, rows: Rows, replace: bool, returning: tuple[str, ...]
) -> Sequence[AnyRow]:
    if not rows:
        return []
    shape = table, tuple(rows[0]), replace, returning
    if conn.dialect.name == "sqlite":
        results = (conn.execute(_by_column("sqlite", *shape), part) for part in chunks(rows))
    else:
        results = (
            conn.execute(_from_json(*shape), {"rows": part})
            if isinstance(part, str)
            else conn.execute(_by_column("postgresql", *shape), part)
            for _, part in _parts(rows)
        )
    return [row for result in results if returning for row in result]


def _parts(rows: Rows) -> Iterator[tuple[int, str | Mapping[str, Any]]]:
    """Split rows into parts that each fit a statement, and yield each part's count and JSON.

    One JSON parameter keeps a statement's text, and so its plan, the same for any batch. A row
    that fills a statement by itself comes as it is, since JSON would cost several copies of it.
    """
    part: list[bytes] = []
    size = 0
    for row in rows:
        encoded = _encode(row)
        if part and (len(part) == STATEMENT_ROWS or size + len(encoded) > STATEMENT_BYTES):
            yield len(part), f"[{b','.join(part).decode()}]"
            part, size = [], 0
        if len(encoded) > STATEMENT_BYTES:
            del encoded
            yield 1, row
        else:
            part.append(encoded)
            size += len(encoded)
    if part:
        yield len(part), f"[{b','.join(part).decode()}]"


def update_rows(conn: Connection, table: Table, rows: Rows) -> None:
    """Set the given columns of the rows that have these primary keys, if they exist."""
    if not rows:
        return
    key = table.primary_key.columns.keys()
    statement = update(table).where(*(table.c[n] == bindparam(f"key_{n}") for n in key))
    named = [{f"key_{n}" if n in key else n: v for n, v in row.items()} for row in rows]
    for part in chunks(named):
        conn.execute(statement, part)


def delete_keys(conn: Connection, table: Table, keys: Rows) -> None:
    """Delete the rows that have these values in the columns that they name."""
    names = tuple(keys[0]) if keys else ()
    for part in chunks(keys):
        if conn.dialect.name == "sqlite":
            matches = (table.c[name] == bindparam(name) for name in names)
            conn.execute(delete(table).where(*matches), part)
            continue
        # The lateral subquery makes it one look-up for each key, whatever the table's statistics.
        same = " AND ".join(f'own."{name}" = wanted."{name}"' for name in names)
        conn.exec_driver_sql(
            f"DELETE FROM {table.name} WHERE ctid = ANY(ARRAY(SELECT found.ctid "
            f"FROM json_populate_recordset(NULL::{table.name}, CAST(%s AS json)) AS wanted, "
            f"LATERAL (SELECT ctid FROM {table.name} AS own WHERE {same} OFFSET 0) AS found))",
            (_encode(part).decode(),),
        )


def size_of(conn: Connection, column: ColumnElement[Any]) -> ColumnElement[int]:
    """Return SQL for the size of a text column. Postgres knows its bytes without reading it."""
    return func.length(column) if conn.dialect.name == "sqlite" else func.octet_length(column)


def first_page(
    conn: Connection, query: AnySelect, large: str, most_rows: int = STATEMENT_ROWS
) -> tuple[list[AnyRow], bool]:
    """Return as many rows of an ordered query as fit a statement, and whether more may follow.

    `large` names the column whose size counts. The row that passes the limit is the last.
    """
    query = query.limit(most_rows)
    if conn.dialect.name != "sqlite":  # SQLite yields row by row, but Postgres sends all at once
        inner = query.subquery()
        own = size_of(conn, inner.c[large])
        sized = select(inner, (func.sum(own).over(rows=(None, 0)) - own).label("before")).subquery()
        query = select(*sized.c[*inner.c.keys()]).where(sized.c.before < STATEMENT_BYTES)
    rows, size = [], 0
    with conn.execute(query) as result:
        for row in result:
            rows.append(row)
            value: str = getattr(row, large)
            size += len(value) if value.isascii() else len(value.encode())
            if size >= STATEMENT_BYTES:
                break
    return rows, size >= STATEMENT_BYTES or len(rows) == most_rows


@cache
def _by_column(
    dialect: str, table: Table, columns: tuple[str, ...], replace: bool, returning: tuple[str, ...]
) -> Executable:
    """Build an insert that has a parameter for each column."""
    statement = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    if replace:
        changed = {name: statement.excluded[name] for name in _values(table, columns)}
        statement = statement.on_conflict_do_update(index_elements=table.primary_key, set_=changed)
    else:
        statement = statement.on_conflict_do_nothing()
    return statement.returning(*(table.c[name] for name in returning)) if returning else statement


@cache
def _from_json(
    table: Table, columns: tuple[str, ...], replace: bool, returning: tuple[str, ...]
) -> Executable:
    sql = _insert_sql(table, columns, replace, ":rows")
    if not returning:
        return text(sql)
    return text(f"{sql} RETURNING {_listed(returning)}").columns(*table.c[*returning])


@lru_cache(maxsize=1024)
def _together(shapes: tuple[_Shape, ...], guard: str = "") -> str:
    where = "WHERE EXISTS (SELECT FROM guard) " if guard else ""
    parts = [f"part{n} AS ({_insert_sql(*shape, '%s', where)})" for n, shape in enumerate(shapes)]
    if guard:
        return f"WITH {', '.join([f'guard AS ({guard})', *parts])} SELECT * FROM guard"
    return f"WITH {', '.join(parts)} SELECT"


def _insert_sql(
    table: Table, columns: tuple[str, ...], replace: bool, parameter: str, where: str = ""
) -> str:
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
        f"{where}ON CONFLICT {conflict}"
    )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _values(table: Table, columns: tuple[str, ...]) -> list[str]:
    return [name for name in columns if not table.c[name].primary_key]


class _JsonElements(FunctionElement[Any]):
    """The elements of a JSON array on SQLite. A real subquery takes ten times as long to build."""

    inherit_cache = True


@compiles(_JsonElements)
def _select_elements(element: _JsonElements, compiler: SQLCompiler, **options: Any) -> str:
    return f"(SELECT value FROM json_each({compiler.process(element.clauses, **options)}))"


def among(
    conn: Connection, column: ColumnElement[Any], values: Iterable[Any]
) -> ColumnElement[bool]:
    """Return `column IN values` for text or integers, with one parameter for all the values."""
    if conn.dialect.name == "sqlite":
        listed = literal(_encode(list(values)).decode())
        return column.bool_op("IN", precedence=5)(_JsonElements(listed))
    return column == any_(literal(list(values), ARRAY(column.type)))


def narrowed(
    conn: Connection, query: AnySelect, column: ColumnElement[Any], values: Iterable[Any] | None
) -> AnySelect:
    """Limit a query to the rows that have one of these values. With None, it keeps all."""
    return query if values is None else query.where(among(conn, column, values))


def in_pages(conn: Connection, query: AnySelect) -> Sequence[AnyRow]:
    """Return all of a query's rows. On Postgres, many rows are fetched a page at a time."""
    if conn.dialect.name == "sqlite":
        return conn.execute(query).all()
    if len(rows := conn.execute(query.limit(STATEMENT_ROWS)).all()) < STATEMENT_ROWS:
        return rows
    result = conn.execute(query, execution_options={"yield_per": STATEMENT_ROWS})
    return [row for page in result.partitions(STATEMENT_ROWS) for row in page]


def in_parts(
    conn: Connection, table: Table, where: ColumnElement[bool], most: int | None = None
) -> Iterator[ColumnElement[bool]]:
    """Yield conditions that divide the matching rows among the statements of one transaction.

    They name rows by their physical addresses, so no plan depends on the table's statistics.
    """
    is_sqlite = conn.dialect.name == "sqlite"
    place: ColumnElement[Any] = literal_column("rowid" if is_sqlite else "ctid::text")
    query = select(place).select_from(table).where(where)
    rows = in_pages(conn, query) if most is None else conn.execute(query.limit(most)).all()
    for part in chunks([row[0] for row in rows]):
        listed = text("ctid = ANY(CAST(:places AS tid[]))").bindparams(places=part)
        yield among(conn, place, part) if is_sqlite else and_(listed)
