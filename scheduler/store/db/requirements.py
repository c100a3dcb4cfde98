"""Checks a database's version and, before it is set up, its encoding."""

import sqlite3
import sys

from sqlalchemy import Connection

from scheduler.errors import UserError
from scheduler.store.db.database import Database

OLDEST_SQLITE = (3, 35)  # RETURNING, and WITH ... AS MATERIALIZED
OLDEST_POSTGRES = 12  # WITH ... AS MATERIALIZED


def check_version(database: Database) -> None:
    """Refuse a database engine that is too old. Creates no file."""
    if database.postgres:
        with database.read() as conn:
            version = conn.dialect.server_version_info
        if version and int(version[0]) < OLDEST_POSTGRES:
            raise UserError(
                f"The database at {database} is on Postgres {'.'.join(map(str, version))}, and "
                f"dagbeat needs {OLDEST_POSTGRES} or later. Upgrade the server, or name another."
            )
    elif sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise UserError(
            f"{sys.executable} uses SQLite {sqlite3.sqlite_version}, and dagbeat needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later. Install dagbeat on a Python that "
            "brings its own SQLite, as those of uv and conda do. Or name a Postgres database "
            "with --db, which serves all but `dags test` and simulations."
        )


def check_encoding(database: Database, conn: Connection) -> None:
    """Refuse to set up a Postgres database that is not in UTF-8."""
    if not database.postgres:
        return
    encoding = conn.exec_driver_sql("SHOW server_encoding").scalar()
    if encoding != "UTF8":
        raise UserError(
            f"The database at {database} has the encoding {encoding}, and dagbeat needs UTF8. "
            "Make one with `createdb --encoding=UTF8 --locale=C --template=template0 NAME`."
        )
