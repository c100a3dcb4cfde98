"""Stores principals, their grants, secrets, and which writebacks are armed.

Nothing here is cached, so a revoked grant is gone for the very next check.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime

import msgspec
from sqlalchemy import Connection, delete, select

from dag_parser.spec.access import AccessSpec
from dag_parser.spec.connections import ConnectionInfo, from_text
from dag_parser.spec.dag import DagSettings
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.variables import StoredName, check_text
from scheduler.rules.access import grants as rules
from scheduler.rules.access.grants import AccessRecords, AccessReview
from scheduler.store.access import connections
from scheduler.store.access.audit import record
from scheduler.store.db import schema as s
from scheduler.store.db.batches import among, insert_new, upsert
from scheduler.store.db.encryption import Encryptor, release_unused_key


def review(
    conn: Connection, head: DagSettings, identity: str | None, watched: Iterable[str] = ()
) -> AccessReview | None:
    """Check a run's access against what is stored. Return None if there is nothing to check."""
    if not rules.needs_review(head, identity):
        return None
    return rules.review(head, identity, load_records(conn, head, identity), watched)


def load_records(conn: Connection, head: DagSettings, identity: str | None) -> AccessRecords:
    """Load the grants, secrets, connections and arming that a run's access depends on."""
    access = head.access or AccessSpec()
    named = {target.connection_id for target in access.targets if target.connection_id}
    found = {name: info for name in named if (info := _connection(conn, name))}
    armed = select(s.armings.c.fingerprint).where(s.armings.c.dag_id == head.dag_id)
    held = by_principal(conn, identity).get(identity) if identity else None
    armed_for = conn.scalar(armed) if access.writeback else None
    return AccessRecords(held, secret_names(conn), found, armed_for)


def _connection(conn: Connection, name: str) -> ConnectionInfo | None:
    """Return the connection that a task would get: the environment's, or else the stored one."""
    if spelling := StoredName("connection", name).in_environment():
        with suppress(DefinitionError):
            return from_text(os.environ[spelling], spelling)
        return None
    return connections.get_encrypted(conn, name)


def by_principal(conn: Connection, principal: str | None = None) -> dict[str, list[str]]:
    """Return the grants of every principal, or of the one that is named."""
    own = s.principals.c.name
    query = select(own, s.grants.c.name).outerjoin(s.grants, s.grants.c.principal == own)
    if principal is not None:
        query = query.where(own == principal)
    found: dict[str, list[str]] = {}
    for name, grant in conn.execute(query.order_by(own, s.grants.c.name)):
        found.setdefault(name, []).extend([grant] if grant else [])
    return found


def descriptions(conn: Connection) -> dict[str, str | None]:
    """Return the description of every principal."""
    return dict(conn.execute(select(*s.principals.c["name", "description"])).all())


def add_principal(conn: Connection, name: str, description: str | None) -> bool:
    """Add a principal, and return False if it exists already."""
    return bool(
        insert_new(conn, s.principals, [{"name": name, "description": description}], ("name",))
    )


def remove_principal(conn: Connection, name: str) -> None:
    """Delete a principal and its grants."""
    conn.execute(delete(s.grants).where(s.grants.c.principal == name))
    conn.execute(delete(s.principals).where(s.principals.c.name == name))


def grant(conn: Connection, principal: str, names: Collection[str]) -> None:
    """Give a principal these grants."""
    insert_new(conn, s.grants, [{"principal": principal, "name": name} for name in names])


def revoke(conn: Connection, principal: str, names: Collection[str]) -> None:
    """Take these grants from a principal."""
    own = s.grants.c
    conn.execute(delete(s.grants).where(own.principal == principal, among(conn, own.name, names)))


def secret_names(conn: Connection) -> Sequence[str]:
    """Return the names of all secrets, sorted."""
    return conn.scalars(select(s.secrets.c.name).order_by(s.secrets.c.name)).all()


def secret(conn: Connection, encryptor: Encryptor, name: str) -> str:
    """Return the decrypted value of a secret that exists."""
    encrypted = conn.execute(select(s.secrets.c.value).where(s.secrets.c.name == name)).scalar_one()
    return encryptor.decrypt(conn, encrypted, f"The secret {name!r}")


def put_secret(conn: Connection, encryptor: Encryptor, name: str, value: str) -> None:
    """Encrypt and store a secret."""
    check_text(value, f"The secret {name!r}")
    upsert(conn, s.secrets, [{"name": name, "value": encryptor.encrypt(conn, value)}])


def remove_secret(conn: Connection, name: str) -> None:
    """Delete a secret."""
    conn.execute(delete(s.secrets).where(s.secrets.c.name == name))
    release_unused_key(conn)


def arm(conn: Connection, dag_id: str, fingerprint: str) -> None:
    """Arm a writeback for the targets that have this fingerprint."""
    upsert(conn, s.armings, [{"dag_id": dag_id, "fingerprint": fingerprint}])


def disarm(conn: Connection, dag_id: str) -> bool:
    """Disarm a writeback, and return whether it was armed."""
    return bool(conn.execute(delete(s.armings).where(s.armings.c.dag_id == dag_id)).rowcount)


def disarm_retargeted(conn: Connection, heads: Iterable[DagSettings], now: datetime) -> None:
    """Disarm the writebacks whose targets change. Call it before their new settings are stored.

    That way, a target that is changed and then changed back still needs a person to arm it.
    """
    query = select(s.dags.c.dag_id, s.dags.c.head).where(s.dags.c.dag_id == s.armings.c.dag_id)
    armed = {id_: msgspec.json.decode(head, type=DagSettings) for id_, head in conn.execute(query)}
    for head in heads:
        before = armed.get(head.dag_id, head).access or AccessSpec()
        if before.targets != (head.access or AccessSpec()).targets:
            disarm(conn, head.dag_id)
            record(conn, now, "ingest", "disarm", head.dag_id, "its target changed")
