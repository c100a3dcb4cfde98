"""Hooks for SQL databases, with the methods of Airflow's."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

from dag_parser.dynamic import checks
from dag_parser.dynamic.exceptions import Stop, TaskFailure
from dag_parser.dynamic.stored import BaseHook
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from dag_parser.dynamic.services.sql_text import Parameters, Statement

Handler = Callable[[Any], Any]  # of a cursor
_LONGEST_LOGGED = 2_000


def fetch_all_handler(cursor: Any) -> list[Any] | None:
    return None if cursor.description is None else list(cursor.fetchall())


def fetch_one_handler(cursor: Any) -> Any:
    return None if cursor.description is None else cursor.fetchone()


class DbApiHook(BaseHook):
    """Works with any database that SQLAlchemy knows by the connection's type."""

    conn_name_attr: ClassVar[str] = "conn_id"
    default_conn_name: ClassVar[str | None] = None
    conn_type: ClassVar[str] = "generic"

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
        """The connection's id may also be given as `connection_id` or under `conn_name_attr`."""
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
        from dag_parser.dynamic.services.databases import url_of

        url = url_of(self.get_connection(self.conn_id), self.conn_type, self.database)
        return url.update_query_dict({"options": self.options}) if self.options else url

    def get_uri(self) -> str:
        """With the password. Postgres's scheme is plain `postgresql`, which libpq also reads."""
        uri: str = self.sqlalchemy_url.render_as_string(hide_password=False)
        return uri.replace("postgresql+psycopg://", "postgresql://", 1)

    def get_sqlalchemy_engine(self, engine_kwargs: Mapping[str, Any] | None = None) -> Any:
        from dag_parser.dynamic.services.databases import engine_for

        return engine_for(self.sqlalchemy_url, self.conn_id, **(engine_kwargs or {}))

    @cached_property
    def _engine_(self) -> Any:
        return self.get_sqlalchemy_engine()

    @property
    def driver_error(self) -> type[Exception]:
        error: type[Exception] = self._engine_.dialect.loaded_dbapi.Error
        return error

    @property
    def last_description(self) -> Any:
        return self.descriptions[-1] if self.descriptions else None

    def get_conn(self) -> Any:
        """A new DB-API connection."""
        from dag_parser.dynamic.services.databases import connect

        return connect(self._engine_, self.conn_id)

    def get_cursor(self) -> Any:
        return self.get_conn().cursor()

    def set_autocommit(self, conn: Any, autocommit: bool) -> None:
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
        """Runs every statement, in one transaction unless `autocommit`.

        Returns what `handler` made of the last one; or of each, for a list of texts or for
        `split_statements` without `return_last`.
        """
        texts = [sql] if isinstance(sql, str) else list(sql)
        statements = [each for text in texts for each in self._statements_(text, parameters)]
        if not statements:
            raise TaskFailure("The SQL holds no statement. Check its file or its template.")
        single = self.gives_one_result(sql, split_statements, return_last)
        results, self.descriptions = [], []
        with self._transaction_(autocommit) as (_, cursor):
            for statement in statements:
                if self.log_sql:
                    self.log.info("Running: %.*s", _LONGEST_LOGGED, statement.text)
                # Given no values, a driver leaves percent signs alone.
                cursor.execute(*(statement if statement.values else [statement.text]))
                if handler and (not single or statement is statements[-1]):
                    results.append(handler(cursor))
                    self.descriptions.append(cursor.description)
        if handler is None:
            return None
        return results[-1] if single else results

    @staticmethod
    def gives_one_result(sql: object, split_statements: bool | None, return_last: bool) -> bool:
        return isinstance(sql, str) and (return_last or split_statements is False)

    def get_records(self, sql: str | Iterable[str], parameters: Parameters = None) -> Any:
        return self.run(sql, parameters=parameters, handler=fetch_all_handler)

    def get_first(self, sql: str | Iterable[str], parameters: Parameters = None) -> Any:
        return self.run(sql, parameters=parameters, handler=fetch_one_handler)

    def get_pandas_df(self, sql: str, parameters: Parameters = None, **options: Any) -> Any:
        """`options` are those of `pandas.read_sql_query`."""
        pandas = _library("pandas")
        *earlier, (text, values) = self._statements_(sql, parameters)
        with self._engine_.begin() as conn:
            for statement in earlier:
                conn.exec_driver_sql(*statement)
            conn = conn.execution_options(no_parameters=not values)
            return pandas.read_sql_query(text, conn, params=values or None, **options)

    def get_df(
        self, sql: str, parameters: Parameters = None, *, df_type: str = "pandas", **options: Any
    ) -> Any:
        if checks.choice("df_type", df_type, ("pandas", "polars")) == "pandas":
            return self.get_pandas_df(sql, parameters, **options)
        polars, rows = _library("polars"), self.get_records(sql, parameters)
        names = [column[0] for column in self.last_description]
        return polars.DataFrame(rows, schema=names, orient="row", **options)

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
    ) -> None:
        """`table` and `target_fields` are SQL, and the rows are bound. With `commit_every=0`,
        all rows go in one transaction. Rows are always sent in batches."""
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
                cursor.executemany(self._statements_(sql, batch[0])[0].text, map(_cells, batch))
                if commit_every:
                    conn.commit()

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
        return [row[0] for row in rows]

    def _statements_(self, sql: str, parameters: Parameters) -> list[Statement]:
        from dag_parser.dynamic.services.sql_text import statements

        if isinstance(parameters, str | bytes) or not isinstance(parameters, Iterable | None):
            raise checks.wrong("parameters", parameters, "a dict or a list of values")
        dialect = self._engine_.dialect
        return statements(checks.text("sql", sql), parameters, dialect.name, dialect.paramstyle)

    @contextmanager
    def _transaction_(self, autocommit: bool = False) -> Iterator[tuple[Any, Any]]:
        with closing(self.get_conn()) as conn, closing(conn.cursor()) as cursor:
            if autocommit:
                self.set_autocommit(conn, True)
            try:
                yield conn, cursor
            except Stop:
                if self._engine_.dialect.driver == "psycopg":
                    conn.cancel_safe()  # or the server would go on with the query
                raise
            conn.commit()


def _cells(row: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(json.dumps(cell) if isinstance(cell, dict) else cell for cell in row)


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise TaskFailure(f"A data frame needs {name}. Install it beside dagbeat.") from None


class PostgresHook(DbApiHook):
    conn_name_attr = "postgres_conn_id"
    default_conn_name = "postgres_default"
    conn_type = "postgres"

    def copy_expert(self, sql: str, filename: str | os.PathLike[str]) -> None:
        """`COPY ... FROM STDIN` reads the file, and `COPY ... TO STDOUT` replaces it."""
        reads = "FROM STDIN" in " ".join(sql.upper().split())
        with self._transaction_() as (_, cursor), open(filename, "rb" if reads else "wb") as file:
            if reads and file.read(3) != b"\xef\xbb\xbf":  # a byte order mark is not data
                file.seek(0)
            cursor.copy_expert(sql, file)

    def bulk_load(self, table: str, tmp_file: str) -> None:
        self.copy_expert(f"COPY {table} FROM STDIN", tmp_file)

    def bulk_dump(self, table: str, tmp_file: str) -> None:
        self.copy_expert(f"COPY {table} TO STDOUT", tmp_file)


class SqliteHook(DbApiHook):
    conn_name_attr = "sqlite_conn_id"
    default_conn_name = "sqlite_default"
    conn_type = "sqlite"


class MySqlHook(DbApiHook):
    conn_name_attr = "mysql_conn_id"
    default_conn_name = "mysql_default"
    conn_type = "mysql"
