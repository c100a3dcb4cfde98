"""Stores variables, with their values encrypted. After a change, post `ValuesChanged`."""

from sqlalchemy import Connection, delete, select

from dag_parser.spec.task_requests import SetVariable
from dag_parser.spec.variables import check_text
from scheduler.store.db.batches import upsert
from scheduler.store.db.encryption import Encryptor, release_unused_key
from scheduler.store.db.schema import variables


def descriptions(conn: Connection) -> dict[str, str | None]:
    """Return the description of every variable, by key."""
    return dict(conn.execute(select(variables.c.key, variables.c.description)).all())


def get_encrypted(conn: Connection, key: str) -> str | None:
    """Return a variable's value as it is stored, if it exists."""
    return conn.scalars(select(variables.c.value).where(variables.c.key == key)).first()


def get_row(conn: Connection, key: str) -> tuple[str, str | None] | None:
    """Return a variable's encrypted value and its description, if it exists."""
    row = conn.execute(select(*variables.c["value", "description"]).filter_by(key=key)).first()
    return (row.value, row.description) if row else None


def decrypt(conn: Connection, encryptor: Encryptor, key: str, value: str | None) -> str | None:
    """Decrypt a variable's stored value."""
    return value and encryptor.decrypt(conn, value, f"The variable {key!r}")


def get(conn: Connection, encryptor: Encryptor, key: str) -> str | None:
    """Return a variable's value, if it exists."""
    return decrypt(conn, encryptor, key, get_encrypted(conn, key))


def put(
    conn: Connection, encryptor: Encryptor, key: str, value: str, description: str | None = None
) -> None:
    """Set a variable. With no description, it keeps the one that it has."""
    check_text(value, f"The value of the variable {key!r}")
    check_text(description, f"The description of the variable {key!r}")
    row = {"key": key, "value": encryptor.encrypt(conn, value)}
    upsert(conn, variables, [row if description is None else row | {"description": description}])


def remove(conn: Connection, key: str) -> bool:
    """Delete a variable, and return whether it existed."""
    removed = conn.execute(delete(variables).where(variables.c.key == key)).rowcount > 0
    release_unused_key(conn)
    return removed


def change(conn: Connection, encryptor: Encryptor, request: SetVariable) -> tuple[str | None, bool]:
    """Set or delete a variable for users' code. Return its old value, and whether it changed."""
    before = get(conn, encryptor, request.key)
    if not request.changes(before):
        return before, False
    if request.value is None:
        conn.execute(delete(variables).where(variables.c.key == request.key))
    else:
        put(conn, encryptor, request.key, request.value, request.description)
    return before, True
