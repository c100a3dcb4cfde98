"""Reaches the databases that connections name. No other part of the SDK imports a driver."""

from collections.abc import Mapping, Sequence
from typing import IO, Any

import sqlalchemy
from sqlalchemy.exc import ArgumentError, DBAPIError

from dag_parser.dynamic.exceptions import TaskFailure
from dag_parser.dynamic.stored import Connection

CONNECT_SECONDS = 30
_CHUNK = 2**16
_POSTGRES = "postgresql+psycopg"
_SCHEMES = {"postgres": _POSTGRES, "postgresql": _POSTGRES, "postgresql+psycopg2": _POSTGRES}


def url_of(connection: Connection, kind: str, database: str | None) -> sqlalchemy.URL:
    """`kind` stands in for a type that the connection leaves open."""
    extra = dict(connection.extra_dejson)
    named = connection.conn_type if connection.conn_type not in (None, "", "generic") else kind
    scheme = str(extra.pop("sqlalchemy_scheme", named)).strip().lower()
    if scheme.startswith("sqlite"):
        if not (path := database or connection.host or connection.schema):
            raise TaskFailure(f"Connection {connection.conn_id!r} names no SQLite file.")
        return sqlalchemy.URL.create(scheme, database=path, query=_as_query(extra))
    return sqlalchemy.URL.create(
        _SCHEMES.get(scheme, scheme),
        connection.login or None,
        connection.password or None,
        connection.host or None,
        connection.port,
        database or connection.schema or None,
        _as_query(extra),
    )


def _as_query(extra: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in extra.items()}


def engine_for(url: sqlalchemy.URL, conn_id: str, **options: Any) -> sqlalchemy.Engine:
    if url.drivername == _POSTGRES:
        url = url.update_query_dict({"connect_timeout": str(CONNECT_SECONDS), **url.query})
    try:
        return sqlalchemy.create_engine(url, **options)
    except ArgumentError:
        raise TaskFailure(
            f"Connection {conn_id!r} has the type {url.drivername!r}, which SQLAlchemy does not "
            "know. Use postgres, sqlite or mysql, or install the dialect for that database."
        ) from None
    except ImportError as error:
        raise TaskFailure(
            f"Connection {conn_id!r} needs the driver {error.name}. Install it beside dagbeat, or "
            'name another in the connection\'s extra, as {"sqlalchemy_scheme": "mysql+pymysql"}.'
        ) from None


def connect(engine: sqlalchemy.Engine, conn_id: str) -> Any:
    """The driver's own connection, which the caller closes."""
    try:
        pooled = engine.raw_connection()
    except (DBAPIError, engine.dialect.loaded_dbapi.Error) as error:
        raise TaskFailure(
            f"Cannot connect with {conn_id!r}: {getattr(error, 'orig', error)}"
        ) from None
    conn: Any = pooled.driver_connection
    pooled.detach()
    if engine.dialect.driver == "psycopg":
        conn.cursor_factory = _psycopg2_like_cursor()
    return conn


def _psycopg2_like_cursor() -> type:
    """DAG files were written for psycopg2, which binds anywhere, even in DDL, and copies files."""
    import psycopg

    class Cursor(psycopg.ClientCursor[Any]):
        def copy_expert(self, sql: str, file: IO[Any], size: int = _CHUNK) -> None:
            with self.copy(sql) as copy:
                if self.pgresult and self.pgresult.status == psycopg.pq.ExecStatus.COPY_IN:
                    while chunk := file.read(size):
                        copy.write(chunk)
                    return
                for row in copy:
                    file.write(bytes(row).decode() if hasattr(file, "encoding") else row)

        def copy_from(
            self,
            file: IO[Any],
            table: str,
            sep: str = "\t",
            null: str = "\\N",
            size: int = _CHUNK,
            columns: Sequence[str] | None = None,
        ) -> None:
            name, literal = psycopg.sql.Identifier, psycopg.sql.Literal
            listed = ", ".join(name(column).as_string(self) for column in columns or ())
            self.copy_expert(
                f"COPY {name(*table.split('.')).as_string(self)} {listed and f'({listed})'} "
                f"FROM STDIN (DELIMITER {literal(sep).as_string(self)}, "
                f"NULL {literal(null).as_string(self)})",
                file,
                size,
            )

    return Cursor
