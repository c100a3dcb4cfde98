"""Tells an outage of the database from a statement that fails by its own fault."""

import sqlite3
from enum import Enum, auto

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from scheduler.store.db.database import OUTAGE


class Cause(Enum):
    """What a database error is blamed on."""

    OUTAGE = auto()  # any other statement could have failed in its place
    STATEMENT = auto()
    EITHER = auto()  # such as a timeout: only repeating the statement tells which


# By SQLSTATE, or by its class of two characters.
_POSTGRES = {
    "57014": Cause.EITHER,  # statement_timeout, or pg_cancel_backend
    "53200": Cause.EITHER,  # out of memory
    "XX": Cause.EITHER,  # internal errors: an allocation over 1 GB, a corrupt page
    "53400": Cause.STATEMENT,  # a configured limit, such as temp_file_limit
    "54": Cause.STATEMENT,  # a program limit: an index row or a value is too large
    "0A": Cause.OUTAGE,  # a prepared statement has outlived its table's shape
    "26": Cause.OUTAGE,  # or its session
    "3F": Cause.OUTAGE,  # the schema is missing
    "42": Cause.OUTAGE,  # a table, a column or a privilege is missing
}
_SQLITE_OWN = (
    sqlite3.SQLITE_ERROR,  # too many variables, an integer overflow, malformed JSON
    sqlite3.SQLITE_TOOBIG,
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_MISMATCH,
)


def cause_of(error: DBAPIError) -> Cause:
    """Classify a database error by its SQLSTATE or SQLite's code, or else by its type."""
    if error.connection_invalidated:
        return Cause.OUTAGE
    by_type = Cause.OUTAGE if isinstance(error, OUTAGE) else Cause.STATEMENT
    if state := getattr(error.orig, "sqlstate", None):
        return _POSTGRES.get(state) or _POSTGRES.get(state[:2]) or by_type
    if code := getattr(error.orig, "sqlite_errorcode", None):
        lacks_table = code == sqlite3.SQLITE_ERROR and str(error.orig).startswith("no such ")
        is_own = code & 0xFF in _SQLITE_OWN and not lacks_table
        return Cause.STATEMENT if is_own else Cause.OUTAGE
    # Python's sqlite3 gives no code when a stored text is not UTF-8.
    return Cause.STATEMENT if str(error.orig).startswith("Could not decode") else by_type


def expose_lock_waits(conn: Connection) -> None:
    """For this transaction, make a wait for a lock fail as such, before the statement times out."""
    if conn.dialect.name == "postgresql":
        conn.exec_driver_sql(
            "SELECT set_config('lock_timeout', (setting::int / 2)::text, true) FROM pg_settings "
            "WHERE name = 'statement_timeout' AND setting::int > 1"
        )


def check_writes(conn: Connection) -> None:
    """Raise an error if even a small write fails. The caller rolls the write back."""
    conn.exec_driver_sql(
        "INSERT INTO history (dag_id, trigger_id, at, outcome, count) "
        "VALUES ('', '', CURRENT_TIMESTAMP, '', 0)"
    )
