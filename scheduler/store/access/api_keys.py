"""Stores API keys, each under the hash of its token."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from scheduler.rules.access.callers import Level
from scheduler.store.db.batches import AnyRow, insert_new
from scheduler.store.db.schema import keys


class KeyRow(NamedTuple):
    """An API key."""

    name: str
    level: Level
    acts_as: Sequence[str]
    created_at: datetime
    created_by: str


_KEYS = select(*keys.c[*KeyRow._fields])


def _as_key(row: AnyRow) -> KeyRow:
    return KeyRow(*row)._replace(acts_as=json.loads(row.acts_as))


def add(conn: Connection, key: KeyRow, token_hash: str) -> bool:
    """Store a key, and return False if its name is taken."""
    row = key._asdict() | {"acts_as": json.dumps(key.acts_as), "token_hash": token_hash}
    return bool(insert_new(conn, keys, [row], ("name",)))


def with_hash(conn: Connection, token_hash: str) -> KeyRow | None:
    """Return the key whose token has this hash, if there is one."""
    row = conn.execute(_KEYS.where(keys.c.token_hash == token_hash)).first()
    return _as_key(row) if row else None


def named(conn: Connection) -> list[KeyRow]:
    """Return the API keys in order of name."""
    return [_as_key(row) for row in conn.execute(_KEYS.order_by(keys.c.name))]


def remove(conn: Connection, name: str) -> None:
    """Delete a key."""
    conn.execute(delete(keys).where(keys.c.name == name))
