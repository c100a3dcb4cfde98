"""Stores API keys, sign-in links and signed-in browsers, each under the hash of its token."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from scheduler.rules.access.callers import Level
from scheduler.store.db.batches import AnyRow, insert_new
from scheduler.store.db.schema import keys


class KeyRow(NamedTuple):
    """An API key, a sign-in link or a signed-in browser."""

    name: str  # has a colon for a link or a browser, and never for an API key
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
    """Return the API keys in order of name, without the links and browsers."""
    query = _KEYS.where(~keys.c.name.contains(":")).order_by(keys.c.name)
    return [_as_key(row) for row in conn.execute(query)]


def remove(conn: Connection, name: str) -> bool:
    """Delete a key, and return whether it existed."""
    return bool(conn.execute(delete(keys).where(keys.c.name == name)).rowcount)


def remove_all(conn: Connection, prefix: str, made_before: datetime | None = None) -> int:
    """Delete the keys whose names begin with `prefix`, and return how many there were."""
    query = delete(keys).where(keys.c.name.startswith(prefix))
    if made_before:
        query = query.where(keys.c.created_at < made_before)
    return conn.execute(query).rowcount
