"""Stores connections, with passwords and extras encrypted. After a change, post `ValuesChanged`."""

import re
from urllib.parse import unquote

from msgspec import structs
from sqlalchemy import Connection, delete, select

from dag_parser.spec.connections import ConnectionInfo
from dag_parser.spec.variables import check_text
from scheduler.store.db.batches import upsert
from scheduler.store.db.encryption import Encryptor, release_unused_key
from scheduler.store.db.schema import connections

_ENCRYPTED = ("password", "extra")


def all_encrypted(conn: Connection, conn_id: str | None = None) -> dict[str, ConnectionInfo]:
    """Return the connections as they are stored, which needs no key."""
    query = select(connections)
    if conn_id is not None:
        query = query.where(connections.c.conn_id == conn_id)
    rows = (dict(row) for row in conn.execute(query).mappings())
    return {row.pop("conn_id"): ConnectionInfo(**row) for row in rows}


def get_encrypted(conn: Connection, conn_id: str) -> ConnectionInfo | None:
    """Return one connection as it is stored, if it exists."""
    return all_encrypted(conn, conn_id).get(conn_id)


def decrypt(
    conn: Connection, encryptor: Encryptor, conn_id: str, info: ConnectionInfo | None
) -> ConnectionInfo | None:
    """Decrypt the password and the extra of a stored connection."""
    if info is None:
        return None
    what = f"The connection {conn_id!r}"
    decrypted = {
        f: encryptor.decrypt(conn, text, what) for f in _ENCRYPTED if (text := getattr(info, f))
    }
    return structs.replace(info, **decrypted)


def get(conn: Connection, encryptor: Encryptor, conn_id: str) -> ConnectionInfo | None:
    """Return a connection, decrypted, if it exists."""
    return decrypt(conn, encryptor, conn_id, get_encrypted(conn, conn_id))


def put(conn: Connection, encryptor: Encryptor, conn_id: str, info: ConnectionInfo) -> None:
    """Store a connection, replacing any with the same id."""
    row = structs.asdict(_with_plain_host(info))
    for field, value in row.items():
        if isinstance(value, str):
            check_text(value, f"The {field} of the connection {conn_id!r}")
    row |= {field: encryptor.encrypt(conn, row[field]) for field in _ENCRYPTED if row[field]}
    upsert(conn, connections, [{"conn_id": conn_id} | row])


def _with_plain_host(info: ConnectionInfo) -> ConnectionInfo:
    """Move a login and password out of a host that is a URL, since hosts are not encrypted."""
    found = re.match(r"([\w+.-]+://)?([^:/@]*):([^/]+)@", info.host or "")
    if found is None:
        return info
    return structs.replace(
        info,
        host=(found[1] or "") + found.string[found.end() :],
        login=info.login or unquote(found[2]) or None,
        password=info.password or unquote(found[3]),
    )


def remove(conn: Connection, conn_id: str) -> bool:
    """Delete a connection, and return whether it existed."""
    removed = conn.execute(delete(connections).where(connections.c.conn_id == conn_id)).rowcount > 0
    release_unused_key(conn)
    return removed
