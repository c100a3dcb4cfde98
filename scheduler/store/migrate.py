"""Sets up and upgrades the schema. `migrations/env.py` imports this module by its path."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, func, inspect, select, text

from scheduler.errors import UserError
from scheduler.store.db import requirements
from scheduler.store.db.database import Database, writing
from scheduler.store.db.schema import metadata

# Known here so that a command on a current schema never imports Alembic.
HEAD = "0007"
VERSION_TABLE = "dagbeat_version"

_LOCK = 0x6461676265617400


def revision(conn: Connection) -> str | None:
    """Return the database's schema revision, or None if it has never been set up."""
    if not inspect(conn).has_table(VERSION_TABLE):
        return None
    return conn.scalars(text(f"SELECT version_num FROM {VERSION_TABLE}")).first()


def scripts_folder() -> Path:
    """Return the folder of Alembic's scripts, in an installed package or in a checkout."""
    package = Path(__file__).parents[1]
    shipped = package / "migrations"
    return shipped if shipped.is_dir() else package.parent / "migrations"


def upgrade(database: Database) -> str | None:
    """Bring the schema to `HEAD` in one transaction, and return the revision that it was at."""
    from alembic import command
    from alembic.config import Config

    with _locked(database) as conn:
        before = revision(conn)
        check_not_newer(database, before)
        if before is None:
            requirements.check_encoding(database, conn)
        if before is None and (taken := set(inspect(conn).get_table_names()) & {*metadata.tables}):
            raise UserError(
                f"The database at {database} holds another program's tables "
                f"({', '.join(sorted(taken))}). Give dagbeat a database of its own."
            )
        config = Config(attributes={"connection": conn})
        config.set_main_option("script_location", str(scripts_folder()).replace("%", "%%"))
        command.upgrade(config, HEAD)
    return before


def check_not_newer(database: Database, found: str | None) -> None:
    """Refuse a database whose revision is newer than this version of dagbeat knows."""
    if found is not None and found > HEAD:
        raise UserError(
            f"The database at {database} was written by a newer dagbeat (schema {found}; "
            f"this one knows {HEAD}). Upgrade dagbeat."
        )


@contextmanager
def _locked(database: Database) -> Iterator[Connection]:
    if database.postgres:
        with database.write() as conn:
            conn.execute(select(func.pg_advisory_xact_lock(_LOCK)))
            yield conn
        return
    # Switching to WAL ignores the busy timeout, so SQLite's own lock is not enough.
    with database.sibling_path("migrate").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with database.engine.connect() as conn:
            conn.exec_driver_sql("PRAGMA journal_mode = WAL")
            conn.commit()
            with writing(conn):
                yield conn
