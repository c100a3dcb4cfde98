"""Single named values of the installation, which are kept in the table `facts`."""

from enum import StrEnum
from typing import TypeVar

import msgspec
from sqlalchemy import Connection, select, update

from scheduler.store.db.batches import insert_new, upsert
from scheduler.store.db.schema import facts

T = TypeVar("T")


class StoredSetting(StrEnum):
    """The names of the values."""

    LOG_FOLDER = "log_folder"
    SERVING_HOST = "serving_host"  # where `serve` last led
    SLOTS = "slots"  # of that `serve`
    KEY_FINGERPRINT = "key_fingerprint"
    KEY_ROTATION = "key_rotation"  # JSON: the last rotation of the key
    KEY_HOLDERS = "key_holders"  # JSON: which keys each `serve` and `web` has
    AIRFLOW_PAUSES = "airflow_pauses"  # JSON: which DAGs were paused at the last import
    LISTENED_AT = "listened_at"  # when a webhook call could last have been taken
    LISTENER = "listener"  # JSON: its address, or why it has none
    WEB_SERVERS = "web_servers"  # JSON: by its address, the process of each `dagbeat web`
    PASSES = "passes"  # JSON: how long the scheduler's passes took
    METRIC_COUNTERS = "tally"  # JSON
    ALERTED_FILES = "alerted_files"  # JSON: the load errors that alerts have reported
    INGEST_FAILING = "ingest_failing"  # the source that `serve` cannot ingest, or empty
    LAST_WRITE = "last_write"  # the id of the newest late write, which outlasts its pruning


def read(conn: Connection, setting: StoredSetting) -> str | None:
    """Return a value, or None if it has never been set."""
    return conn.scalars(select(facts.c.value).where(facts.c.name == setting)).first()


def write(conn: Connection, setting: StoredSetting, value: str) -> None:
    """Set a value."""
    upsert(conn, facts, [{"name": setting, "value": value}])


def read_json(conn: Connection, setting: StoredSetting, shape: type[T]) -> T:
    """Return a value that is kept as a JSON object. One that has never been set is empty."""
    return msgspec.json.decode(read(conn, setting) or "{}", type=shape)


def write_json(conn: Connection, setting: StoredSetting, value: object) -> None:
    """Set a value that is kept as a JSON object."""
    write(conn, setting, msgspec.json.encode(value).decode())


def compare_and_swap(conn: Connection, setting: StoredSetting, old: str | None, new: str) -> bool:
    """Set a value if it is still `old`. Return False if another process has changed it."""
    if old is None:
        return write_once(conn, setting, new) == new
    unchanged = update(facts).where(facts.c.name == setting, facts.c.value == old)
    return bool(conn.execute(unchanged.values(value=new)).rowcount)


def write_once(conn: Connection, setting: StoredSetting, value: str) -> str:
    """Set a value unless it is set already, and return the value that stands."""
    insert_new(conn, facts, [{"name": setting, "value": value}])
    return read(conn, setting) or value
