"""Connects to the databases that connections name. No other part of the SDK imports a driver."""

import re
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import IO, TYPE_CHECKING, Any

from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.extension_points import from_provider
from dag_parser.sdk.integrations.common import is_on, library
from dag_parser.sdk.stored_values.connections import Connection
from dag_parser.spec.masking import mask_secret

if TYPE_CHECKING:
    import sqlalchemy
else:
    sqlalchemy = library("sqlalchemy", "An SQL task")

CONNECT_SECONDS = 30
_CHUNK = 2**16
# The keys of a connection's extra that are for the hook, and not for the driver.
_HOOK_EXTRAS = {
    *("sqlalchemy_scheme", "sqlalchemy_query", "cursor", "iam", "aws_conn_id", "azure_conn_id"),
    *("redshift", "redshift-serverless", "cluster-identifier", "workgroup-name"),
}
# Each value of the extra `cursor`, as psycopg 3's row factory and as psycopg2's class.
_CURSORS = {
    "dictcursor": ("dict_row", "DictCursor"),
    "realdictcursor": ("dict_row", "RealDictCursor"),
    "namedtuplecursor": ("namedtuple_row", "NamedTupleCursor"),
}
_PACKAGES = {
    "psycopg": "'psycopg[binary]'",
    "psycopg2": "psycopg2-binary",
    "MySQLdb": "mysqlclient",
    "mysql": "mysql-connector-python",
}


def url_of(connection: Connection, kind: str, database: str | None) -> "sqlalchemy.URL":
    """Return the connection's SQLAlchemy URL. `kind` applies if the connection has no type."""
    extra, create = connection.extra_dejson, sqlalchemy.engine.URL.create
    named = connection.conn_type if connection.conn_type not in (None, "", "generic") else kind
    scheme = str(extra.get("sqlalchemy_scheme", named)).strip().lower()
    query = {name: value for name, value in extra.items() if name not in _HOOK_EXTRAS}
    query = {name: str(v) for name, v in (query | extra.get("sqlalchemy_query", {})).items()}
    if scheme.startswith("sqlite"):
        if not (path := database or connection.host or connection.schema):
            raise TaskFailure(f"Connection {connection.conn_id!r} names no SQLite file.")
        return create(scheme, database=path, query=query)
    if re.fullmatch(r"postgres|postgresql(\+psycopg2?)?", scheme):
        scheme = f"postgresql+{_postgres_driver(scheme)}"
    database = database or connection.schema or None
    login, password, port = connection.login, connection.password, connection.port
    if is_on(extra.get("iam")):
        login, password, port = _iam_login(connection, database, "mysql" in scheme)
        mask_secret(password)
    host = connection.host or None
    return create(scheme, login or None, password or None, host, port, database, query)


def _postgres_driver(scheme: str) -> str:
    """Choose psycopg 3, unless SQLAlchemy is too old for it, or psycopg2 is named or alone."""
    wants_older = scheme.endswith("2") or not find_spec("psycopg")
    is_old = sqlalchemy.__version__.startswith("1.")
    return "psycopg2" if is_old or (wants_older and find_spec("psycopg2")) else "psycopg"


def _iam_login(
    connection: Connection, database: str | None, is_mysql: bool
) -> tuple[str | None, str, int]:
    """Return a login, a short-lived password and a port, from AWS."""
    extra = connection.extra_dejson
    if extra.get("azure_conn_id"):
        raise TaskFailure(
            f"Connection {connection.conn_id!r} sets azure_conn_id, which needs Airflow's "
            "PostgresHook. Install it: pip install apache-airflow-providers-postgres"
        )
    service = next((s for s in ("redshift", "redshift-serverless") if is_on(extra.get(s))), "rds")
    hook = from_provider("amazon.aws.hooks.base_aws", "AwsBaseHook")
    client = hook(extra.get("aws_conn_id", "aws_default"), client_type=service).conn
    if service == "rds":
        port = connection.port or (3306 if is_mysql else 5432)
        token = client.generate_db_auth_token(connection.host, port, connection.login)
        return connection.login, token, port
    name, port = (connection.host or "").partition(".")[0], connection.port or 5439
    if service == "redshift":
        given = client.get_cluster_credentials(
            ClusterIdentifier=extra.get("cluster-identifier", name),
            DbUser=connection.login,
            DbName=database,
        )
        return given["DbUser"], given["DbPassword"], port
    given = client.get_credentials(workgroupName=extra.get("workgroup-name", name), dbName=database)
    return given["dbUser"], given["dbPassword"], port


def engine_for(url: "sqlalchemy.URL", conn_id: str, **options: Any) -> "sqlalchemy.Engine":
    """Return an engine for the URL, or say which dialect or driver is missing."""
    if url.drivername.startswith("postgresql+psycopg"):
        url = url.update_query_dict({"connect_timeout": str(CONNECT_SECONDS), **url.query})
    try:
        return sqlalchemy.create_engine(url, **options)
    except sqlalchemy.exc.ArgumentError:
        raise TaskFailure(
            f"Connection {conn_id!r} has the type {url.drivername!r}, which SQLAlchemy does not "
            "know. Use postgres, sqlite or mysql, or install the dialect for that database."
        ) from None
    except ImportError as error:
        driver = str(error.name).partition(".")[0]
        raise TaskFailure(
            f"Connection {conn_id!r} needs the driver {driver}. Name another in the connection's "
            'extra, as {"sqlalchemy_scheme": "mysql+pymysql"}, or install it: '
            f"pip install {_PACKAGES.get(driver, driver)}"
        ) from None


def driver_error(engine: "sqlalchemy.Engine") -> type[Exception]:
    """Return the base class of the driver's errors."""
    assert engine.dialect.dbapi
    return engine.dialect.dbapi.Error


def connect(engine: "sqlalchemy.Engine", conn_id: str, cursor: str | None = None) -> Any:
    """Open a DB-API connection, which the caller closes. `cursor` is that key of the extra."""
    driver, kinds = engine.dialect.driver, _CURSORS.get(str(cursor).strip().lower())
    if cursor and not (kinds and driver.startswith("psycopg")):
        raise TaskFailure(
            f"Connection {conn_id!r} has the cursor {cursor!r}. Only Postgres takes one, which "
            f"is one of {', '.join(_CURSORS)}."
        )
    try:
        pooled = engine.raw_connection()
    except (sqlalchemy.exc.DBAPIError, driver_error(engine)) as error:
        raise TaskFailure(
            f"Cannot connect with {conn_id!r}: {getattr(error, 'orig', error)}"
        ) from None
    conn: Any = pooled.driver_connection
    pooled.detach()
    if driver == "psycopg":
        _behave_as_psycopg2(conn)
        if kinds:
            conn.row_factory = getattr(import_module("psycopg.rows"), kinds[0])
    elif kinds:
        conn.cursor_factory = getattr(import_module("psycopg2.extras"), kinds[1])
    return conn


def _behave_as_psycopg2(conn: Any) -> None:
    """Give psycopg 3 what DAG files expect of psycopg2: binding anywhere, even in DDL, and COPY."""
    import psycopg
    from psycopg.types import composite

    class TupleDumper(composite.TupleDumper):
        def quote(self, obj: tuple[Any, ...]) -> bytes:
            """Quote a tuple as a list in brackets, for `IN %s` and `VALUES %s`."""
            literals = (psycopg.sql.Literal(item).as_bytes(self.connection) for item in obj)
            return b"(%s)" % b", ".join(literals)

    class Cursor(psycopg.ClientCursor[Any]):
        def mogrify(self, query: Any, params: Any = None) -> bytes:  # type: ignore[override]
            return super().mogrify(query, params).encode(self.connection.info.encoding)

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

    conn.cursor_factory = Cursor
    conn.adapters.register_dumper(tuple, TupleDumper)
    conn.encoding = conn.info.parameter_status("client_encoding")  # `execute_values` reads it
