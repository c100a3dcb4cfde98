"""Hooks for SQL databases, with the methods of Airflow's."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import date
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import TaskFailure, TaskStopped
from dag_parser.sdk.integrations.common import library
from dag_parser.sdk.stored_values.connections import BaseHook
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from dag_parser.sdk.integrations.sql.statements import Parameters, Statement

Handler = Callable[[Any], Any]  # takes a cursor
_LONGEST_LOGGED = 2_000
# A script with one of these statements cannot be put in a transaction on SQLite.
_OUTSIDE_TRANSACTIONS = {
    "BEGIN",
    "COMMIT",
    "END",
    "ROLLBACK",
    "VACUUM",
    "PRAGMA",
    "ATTACH",
    "DETACH",
}


def fetch_all_handler(cursor: Any) -> list[Any] | None:
    """Return all of the cursor's rows, or None if its statement gives no rows."""
    return None if cursor.description is None else list(cursor.fetchall())


def fetch_one_handler(cursor: Any) -> Any:
    """Return the cursor's first row, or None."""
    return None if cursor.description is None else cursor.fetchone()


class DbApiHook(BaseHook):
    """Runs SQL on any database that SQLAlchemy knows by the connection's type.

    `database` (or `schema`) overrides the connection's.
    For example: `DbApiHook("warehouse").get_first("SELECT count(*) FROM orders")`.
    """

    conn_name_attr: ClassVar[str] = "conn_id"
    default_conn_name: ClassVar[str | None] = None
    conn_type: ClassVar[str] = "generic"
    _plain_rows_ = False  # whether rows are tuples, whatever `cursor` the connection names

    def __init__(
        self,
        conn_id: str | None = None,
        *,
        database: str | None = None,
        schema: str | None = None,
        options: str | None = None,
        log_sql: bool = True,
        **named: str,
    ) -> None:
        """Take the connection's id here, as `connection_id` or under `conn_name_attr`."""
        super().__init__()
        chosen = named.pop(self.conn_name_attr, None), named.pop("connection_id", None), conn_id
        if named:
            raise DefinitionError(f"{type(self).__name__} has no argument {next(iter(named))!r}.")
        name = next(filter(None, chosen), self.default_conn_name)
        self.conn_id = checks.text(self.conn_name_attr, name)
        setattr(self, self.conn_name_attr, self.conn_id)
        self.database, self.options, self.log_sql = database or schema, options, log_sql
        self.descriptions: list[Any] = []

    @cached_property
    def sqlalchemy_url(self) -> Any:
        """The connection as SQLAlchemy's `URL`, with its password. It is looked up only once."""
        from dag_parser.sdk.integrations.sql.drivers import url_of

        url = url_of(self.get_connection(self.conn_id), self.conn_type, self.database)
        return url.update_query_dict({"options": self.options}) if self.options else url

    def get_uri(self) -> str:
        """Return the URL, with its password. For Postgres it names no driver, so libpq reads it."""
        uri: str = self.sqlalchemy_url.render_as_string(hide_password=False)
        return re.sub(r"^postgresql\+psycopg2?:", "postgresql:", uri)

    def get_sqlalchemy_engine(self, engine_kwargs: Mapping[str, Any] | None = None) -> Any:
        """Return a new engine for the database. `engine_kwargs` go to `create_engine`."""
        from dag_parser.sdk.integrations.sql.drivers import engine_for

        return engine_for(self.sqlalchemy_url, self.conn_id, **(engine_kwargs or {}))

    @cached_property
    def _engine_(self) -> Any:
        return self.get_sqlalchemy_engine()

    @property
    def driver_error(self) -> type[Exception]:
        """The base class of the database driver's errors, for use in an `except`."""
        from dag_parser.sdk.integrations.sql.drivers import driver_error

        return driver_error(self._engine_)

    @property
    def last_description(self) -> Any:
        """The DB-API description of the last result's columns in the latest `run`, or None."""
        return self.descriptions[-1] if self.descriptions else None

    def get_conn(self) -> Any:
        """Open a new DB-API connection."""
        from dag_parser.sdk.integrations.sql.drivers import connect

        return connect(self._engine_, self.conn_id, None if self._plain_rows_ else self._cursor_)

    @cached_property
    def _cursor_(self) -> str | None:
        return self.get_connection(self.conn_id).extra_dejson.get("cursor")

    def get_cursor(self) -> Any:
        """Open a new connection, and return a cursor on it. The caller commits and closes."""
        return self.get_conn().cursor()

    def set_autocommit(self, conn: Any, autocommit: bool) -> None:
        """Turn autocommit on or off for a connection that `get_conn` has returned."""
        if autocommit:
            self._engine_.dialect.set_isolation_level(conn, "AUTOCOMMIT")
        else:
            self._engine_.dialect.reset_isolation_level(conn)

    def run(
        self,
        sql: str | Iterable[str],
        autocommit: bool = False,
        parameters: Parameters = None,
        handler: Handler | None = None,
        split_statements: bool | None = False,
        return_last: bool = True,
    ) -> Any:
        """Run every statement, in one transaction unless `autocommit`.

        Even then a text succeeds or fails as a whole, unless `split_statements`. Return what
        `handler` made of the last statement; or of each text of a list; or of each statement, for
        `split_statements` without `return_last`.
        """
        if isinstance(sql, str) and split_statements:
            scripts = [[each] for each in self._statements_(sql, parameters)]
        else:
            whole = self._engine_.dialect.name == "postgresql"
            texts = [sql] if isinstance(sql, str) else sql
            scripts = [own for text in texts if (own := self._statements_(text, parameters, whole))]
        if not scripts:
            raise TaskFailure("The SQL holds no statement. Check its file or its template.")
        single = self.gives_one_result(sql, split_statements, return_last)
        results, self.descriptions = [], []
        with self._transaction_(autocommit) as (conn, cursor):
            for script in scripts:
                began = self._begin_script_(conn, script)
                self._execute_(cursor, script)
                if handler and (not single or script is scripts[-1]):
                    results.append(handler(cursor))
                    self.descriptions.append(cursor.description)
                if began and autocommit:
                    conn.commit()
        if handler is None:
            return None
        return results[-1] if single else results

    def _begin_script_(self, conn: Any, script: list[Statement]) -> bool:
        """Begin a transaction if SQLite, which takes one statement at a time, needs one."""
        if self._engine_.dialect.name != "sqlite" or len(script) == 1 or conn.in_transaction:
            return False
        if can := _OUTSIDE_TRANSACTIONS.isdisjoint(each.verb for each in script):
            conn.execute("BEGIN")
        return can

    def _execute_(self, cursor: Any, script: list[Statement]) -> None:
        """Run the statements, and leave the cursor at the last one's rows."""
        for text, values, _ in script:
            if self.log_sql:
                self.log.info("Running: %.*s", _LONGEST_LOGGED, text)
            # Given no values, a driver leaves percent signs alone.
            cursor.execute(*((text, values) if values else (text,)))
        while hasattr(cursor, "pgresult") and cursor.nextset():  # psycopg 3 starts at the first
            pass

    @staticmethod
    def gives_one_result(sql: object, split_statements: bool | None, return_last: bool) -> bool:
        """Return whether `run` gives a single result for these arguments, and not a list."""
        return isinstance(sql, str) and (return_last or not split_statements)

    def get_records(self, sql: str | Iterable[str], parameters: Parameters = None) -> Any:
        """Run the SQL, and return its last statement's rows or, for a list, each text's rows."""
        return self.run(sql, parameters=parameters, handler=fetch_all_handler)

    def get_first(self, sql: str | Iterable[str], parameters: Parameters = None) -> Any:
        """Like `get_records`, but return only the first row, or None if there is no row."""
        return self.run(sql, parameters=parameters, handler=fetch_one_handler)

    def get_pandas_df(self, sql: str, parameters: Parameters = None, **options: Any) -> Any:
        """Return the rows as a data frame. `options` are those of `pandas.read_sql_query`."""
        pandas = library("pandas", "A data frame")
        *earlier, (text, values, _) = self._statements_(sql, parameters)
        with self._engine_.begin() as conn:
            for statement in earlier:
                conn.exec_driver_sql(statement.text, statement.values)
            conn = conn.execution_options(no_parameters=not values)
            return pandas.read_sql_query(text, conn, params=values or None, **options)

    def get_df(
        self, sql: str, parameters: Parameters = None, *, df_type: str = "pandas", **options: Any
    ) -> Any:
        """Return the rows as a data frame of the library `df_type`: "pandas" or "polars"."""
        if checks.choice("df_type", df_type, ("pandas", "polars")) == "pandas":
            return self.get_pandas_df(sql, parameters, **options)
        polars, rows = library("polars", "A data frame"), self.get_records(sql, parameters)
        names = [column[0] for column in self.last_description]
        return polars.DataFrame([*map(cells_of, rows)], schema=names, orient="row", **options)

    def insert_rows(
        self,
        table: str,
        rows: Iterable[Iterable[Any]],
        target_fields: Sequence[str] | None = None,
        commit_every: int = 1000,
        replace: bool = False,
        *,
        replace_index: str | Sequence[str] | None = None,
        autocommit: bool = False,
        executemany: bool = True,
        fast_executemany: bool = True,
        schema: str | None = None,
    ) -> None:
        """Insert the rows, in batches. With `commit_every=0`, all go in one transaction.

        `table` and `target_fields` are written into the SQL, and the rows are bound.
        Providers' transfers always pass `schema`. Airflow ignores a value; here it is refused.
        """
        if schema:
            raise TaskFailure(f"Leave `schema` out, and write the table as '{schema}.{table}'.")
        fields, remaining = list(target_fields or ()), iter(rows)
        verb, ending = "INSERT", ""
        if replace and self._engine_.dialect.name == "postgresql":
            ending = self._upsert_(table, fields, replace_index)
        elif replace:
            verb = "REPLACE"
        start = f"{verb} INTO {table}" + (f" ({', '.join(fields)})" if fields else "")
        with self._transaction_(autocommit) as (conn, cursor):
            while batch := [tuple(row) for row in islice(remaining, commit_every or 1000)]:
                sql = f"{start} VALUES ({', '.join('?' * len(batch[0]))}){ending}"
                cells = [tuple(map(self._cell_, row)) for row in batch]
                cursor.executemany(self._statements_(sql, batch[0])[0].text, cells)
                if commit_every:
                    conn.commit()

    def _cell_(self, value: Any) -> Any:
        if isinstance(value, dict):
            return json.dumps(value)
        is_native = value is None or isinstance(
            value, str | bytes | int | float | bytearray | memoryview
        )
        if is_native or self._engine_.dialect.name != "sqlite":
            return value
        return value.isoformat() if isinstance(value, date) else str(value)

    def _upsert_(self, table: str, fields: list[str], index: str | Sequence[str] | None) -> str:
        keys = [index] if isinstance(index, str) else list(index or self._primary_key_(table))
        if not (fields and keys):
            raise TaskFailure(
                f"To replace rows of {table}, give target_fields, and replace_index unless "
                "the table has a primary key."
            )
        updates = ", ".join(f"{name} = excluded.{name}" for name in fields if name not in keys)
        action = f"UPDATE SET {updates}" if updates else "NOTHING"
        return f" ON CONFLICT ({', '.join(keys)}) DO {action}"

    def _primary_key_(self, table: str) -> list[str]:
        rows = self.get_records(
            "SELECT quote_ident(attname) FROM pg_index JOIN pg_attribute ON attrelid = indrelid "
            "AND attnum = ANY(indkey) WHERE indisprimary AND indrelid = %s::regclass",
            [table],
        )
        return [cells_of(row)[0] for row in rows]

    def _statements_(
        self, sql: str, parameters: Parameters, whole: bool = False
    ) -> list[Statement]:
        from dag_parser.sdk.integrations.sql.statements import statements

        if isinstance(parameters, str | bytes) or not isinstance(parameters, Iterable | None):
            raise checks.wrong("parameters", parameters, "a dict or a list of values")
        dialect = self._engine_.dialect
        return statements(
            checks.text("sql", sql), parameters, dialect.name, dialect.paramstyle, whole
        )

    @contextmanager
    def _transaction_(self, autocommit: bool = False) -> Iterator[tuple[Any, Any]]:
        with closing(self.get_conn()) as conn, closing(conn.cursor()) as cursor:
            if autocommit:
                self.set_autocommit(conn, True)
            try:
                yield conn, cursor
            except TaskStopped:
                if self._engine_.dialect.driver == "psycopg":
                    conn.cancel_safe()  # or the server would go on with the query
                elif self._engine_.dialect.driver == "psycopg2":
                    conn.cancel()
                raise
            conn.commit()


def cells_of(row: Any) -> Sequence[Any]:
    """Return a row's values in order, even if the connection's `cursor` has made it a dict."""
    return [*row.values()] if isinstance(row, Mapping) else row


class PostgresHook(DbApiHook):
    """A `DbApiHook` for `postgres_conn_id` (`postgres_default`), which can also COPY files."""

    conn_name_attr = "postgres_conn_id"
    default_conn_name = "postgres_default"
    conn_type = "postgres"

    def copy_expert(self, sql: str, filename: str | os.PathLike[str]) -> None:
        """Run `COPY ... FROM STDIN` from the file, or `COPY ... TO STDOUT` into it."""
        reads = "FROM STDIN" in " ".join(sql.upper().split())
        with self._transaction_() as (_, cursor), open(filename, "rb" if reads else "wb") as file:
            if reads and file.read(3) != b"\xef\xbb\xbf":  # a byte order mark is not data
                file.seek(0)
            cursor.copy_expert(sql, file)

    def bulk_load(self, table: str, tmp_file: str) -> None:
        """Append the rows of a tab-separated file, in COPY's text format, to the table."""
        self.copy_expert(f"COPY {table} FROM STDIN", tmp_file)

    def bulk_dump(self, table: str, tmp_file: str) -> None:
        """Write the table to a tab-separated file, in COPY's text format, replacing the file."""
        self.copy_expert(f"COPY {table} TO STDOUT", tmp_file)


class SqliteHook(DbApiHook):
    """A `DbApiHook` for `sqlite_conn_id`, which is `sqlite_default` by default."""

    conn_name_attr = "sqlite_conn_id"
    default_conn_name = "sqlite_default"
    conn_type = "sqlite"


class MySqlHook(DbApiHook):
    """A `DbApiHook` for `mysql_conn_id`, which is `mysql_default` by default."""

    conn_name_attr = "mysql_conn_id"
    default_conn_name = "mysql_default"
    conn_type = "mysql"
