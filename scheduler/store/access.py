"""Principals, their grants, secrets, armings, and the record of who did what.

Nothing here is cached, so a revoked grant is gone for the very next check.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, select

from dag_parser.spec.access import AccessSpec
from dag_parser.spec.connections import ConnectionInfo, from_text
from dag_parser.spec.dag import DagHead
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.stored import Name, check_text
from scheduler.rules import access as rules
from scheduler.rules.access import Facts, Review
from scheduler.store import connections
from scheduler.store import schema as s
from scheduler.store.batches import AnyRow, among, insert_new, upsert
from scheduler.store.sealing import Sealer, release_unused_key


def review(
    conn: Connection, head: DagHead, identity: str | None, watched: Iterable[str] = ()
) -> Review | None:
    if not rules.is_governed(head, identity):
        return None
    return rules.review(head, identity, facts(conn, head, identity), watched)


def facts(conn: Connection, head: DagHead, identity: str | None) -> Facts:
    access = head.access or AccessSpec()
    named = {target.connection_id for target in access.targets if target.connection_id}
    found = {name: info for name in named if (info := _connection(conn, name))}
    armed = select(s.armings.c.fingerprint).where(s.armings.c.dag_id == head.dag_id)
    held = grants(conn, identity).get(identity) if identity else None
    return Facts(held, secret_names(conn), found, conn.scalar(armed) if access.writeback else None)


def _connection(conn: Connection, name: str) -> ConnectionInfo | None:
    """The one that a task would get."""
    if spelling := Name("connection", name).in_environment():
        with suppress(DefinitionError):
            return from_text(os.environ[spelling], spelling)
        return None
    return connections.sealed(conn, name)


def grants(conn: Connection, principal: str | None = None) -> dict[str, list[str]]:
    own = s.principals.c.name
    query = select(own, s.grants.c.name).outerjoin(s.grants, s.grants.c.principal == own)
    if principal is not None:
        query = query.where(own == principal)
    found: dict[str, list[str]] = {}
    for name, grant in conn.execute(query.order_by(own, s.grants.c.name)):
        found.setdefault(name, []).extend([grant] if grant else [])
    return found


def descriptions(conn: Connection) -> dict[str, str | None]:
    return dict(conn.execute(select(*s.principals.c["name", "description"])).all())


def add_principal(conn: Connection, name: str, description: str | None) -> bool:
    return bool(
        insert_new(conn, s.principals, [{"name": name, "description": description}], ("name",))
    )


def remove_principal(conn: Connection, name: str) -> None:
    conn.execute(delete(s.grants).where(s.grants.c.principal == name))
    conn.execute(delete(s.principals).where(s.principals.c.name == name))


def grant(conn: Connection, principal: str, names: Collection[str]) -> None:
    insert_new(conn, s.grants, [{"principal": principal, "name": name} for name in names])


def revoke(conn: Connection, principal: str, names: Collection[str]) -> None:
    own = s.grants.c
    conn.execute(delete(s.grants).where(own.principal == principal, among(conn, own.name, names)))


def secret_names(conn: Connection) -> Sequence[str]:
    return conn.scalars(select(s.secrets.c.name).order_by(s.secrets.c.name)).all()


def secret(conn: Connection, sealer: Sealer, name: str) -> str:
    sealed = conn.execute(select(s.secrets.c.value).where(s.secrets.c.name == name)).scalar_one()
    return sealer.unseal(conn, sealed, f"The secret {name!r}")


def put_secret(conn: Connection, sealer: Sealer, name: str, value: str) -> None:
    check_text(value, f"The secret {name!r}")
    upsert(conn, s.secrets, [{"name": name, "value": sealer.seal(conn, value)}])


def remove_secret(conn: Connection, name: str) -> None:
    conn.execute(delete(s.secrets).where(s.secrets.c.name == name))
    release_unused_key(conn)


def arm(conn: Connection, dag_id: str, fingerprint: str) -> None:
    upsert(conn, s.armings, [{"dag_id": dag_id, "fingerprint": fingerprint}])


def disarm(conn: Connection, dag_id: str) -> bool:
    return bool(conn.execute(delete(s.armings).where(s.armings.c.dag_id == dag_id)).rowcount)


def disarm_retargeted(conn: Connection, heads: Iterable[DagHead], now: datetime) -> None:
    """Call before the heads are stored. A target that changes back still needs a person."""
    query = select(s.dags.c.dag_id, s.dags.c.head).where(s.dags.c.dag_id == s.armings.c.dag_id)
    armed = {id_: msgspec.json.decode(head, type=DagHead) for id_, head in conn.execute(query)}
    for head in heads:
        before = armed.get(head.dag_id, head).access or AccessSpec()
        if before.targets != (head.access or AccessSpec()).targets:
            disarm(conn, head.dag_id)
            record(conn, now, "ingest", "disarm", head.dag_id, "its target changed")


def record(
    conn: Connection,
    at: datetime,
    by: str,
    action: str,
    subject: str,
    detail: str | None = None,
    key: str | None = None,
) -> None:
    row: dict[str, Any] = {"at": at, "by": by, "action": action, "subject": subject}
    insert_new(conn, s.audit, [row | {"detail": detail, "key": key}])


def is_delivered(conn: Connection, key: str) -> bool:
    return conn.scalar(select(s.audit.c.id).where(s.audit.c.key == key)) is not None


def recorded(
    conn: Connection, actions: Collection[str], subject: str | None, limit: int | None
) -> list[AnyRow]:
    """The newest, oldest first."""
    query = select(s.audit).where(s.audit.c.action.in_(actions))
    if subject is not None:
        query = query.where(s.audit.c.subject == subject)
    return list(reversed(conn.execute(query.order_by(s.audit.c.id.desc()).limit(limit)).all()))
