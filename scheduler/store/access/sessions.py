"""Stores signed-in browsers and unused sign-in links, each under the hash of its token."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, exists, insert, select

from scheduler.rules.access.callers import Level
from scheduler.store.db.batches import AnyRow, AnySelect, among
from scheduler.store.db.schema import keys, sessions

Kind = Literal["unused link", "link", "key", "sso"]  # but for the first, how a browser signed in


class SessionRow(NamedTuple):
    """A signed-in browser, or a link that will sign one in."""

    id: str
    kind: Kind
    name: str
    level: Level
    acts_as: Sequence[str]
    created_at: datetime
    expires_at: datetime
    invited_by: str | None
    key_hash: str | None


def _as_session(row: AnyRow) -> SessionRow:
    return SessionRow(*row)._replace(acts_as=json.loads(row.acts_as))


def _valid(now: datetime) -> AnySelect:
    """Look for the key as well, since it may have been removed while its session was opening."""
    has_key = sessions.c.key_hash.is_(None) | exists().where(
        keys.c.token_hash == sessions.c.key_hash
    )
    return select(*sessions.c[*SessionRow._fields]).where(sessions.c.expires_at > now, has_key)


def add(conn: Connection, session: SessionRow, token_hash: str) -> None:
    """Store a session, and delete those that have expired."""
    conn.execute(delete(sessions).where(sessions.c.expires_at <= session.created_at))
    row = session._asdict() | {"acts_as": json.dumps(session.acts_as), "token_hash": token_hash}
    conn.execute(insert(sessions), row)


def with_hash(conn: Connection, token_hash: str, now: datetime) -> SessionRow | None:
    """Return the valid session whose token has this hash, if there is one."""
    row = conn.execute(_valid(now).where(sessions.c.token_hash == token_hash)).first()
    return _as_session(row) if row else None


def valid(conn: Connection, now: datetime) -> list[SessionRow]:
    """Return the valid sessions, oldest first."""
    query = _valid(now).order_by(sessions.c.created_at, sessions.c.id)
    return [_as_session(row) for row in conn.execute(query)]


def remove(conn: Connection, ids: Collection[str]) -> int:
    """Delete sessions, and return how many of them existed."""
    return conn.execute(delete(sessions).where(among(conn, sessions.c.id, ids))).rowcount
