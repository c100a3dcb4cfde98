"""Single values that belong to the installation."""

from enum import StrEnum

from sqlalchemy import Connection, select

from scheduler.store.batches import insert_new, upsert
from scheduler.store.schema import facts


class Fact(StrEnum):
    LOG_FOLDER = "log_folder"
    SERVING_HOST = "serving_host"  # where `serve` last led
    KEY_FINGERPRINT = "key_fingerprint"
    LISTENED_AT = "listened_at"  # when a webhook call could last have been taken
    LISTENER = "listener"  # JSON: its address, or why it has none


def read(conn: Connection, fact: Fact) -> str | None:
    value: str | None = conn.scalar(select(facts.c.value).where(facts.c.name == fact))
    return value


def write(conn: Connection, fact: Fact, value: str) -> None:
    upsert(conn, facts, [{"name": fact, "value": value}])


def write_once(conn: Connection, fact: Fact, value: str) -> str:
    """Returns the value that stands, which is another's if they came first."""
    insert_new(conn, facts, [{"name": fact, "value": value}])
    return read(conn, fact) or value
