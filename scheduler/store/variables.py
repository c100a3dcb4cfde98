"""Variables, whose values are sealed. Whoever changes one posts `ValuesChanged`."""

from sqlalchemy import Connection, delete, select

from dag_parser.spec.questions import SetVariable
from dag_parser.spec.stored import check_text
from scheduler.store.batches import upsert
from scheduler.store.schema import variables
from scheduler.store.sealing import Sealer, release_unused_key


def descriptions(conn: Connection) -> dict[str, str | None]:
    return dict(conn.execute(select(variables.c.key, variables.c.description)).all())


def sealed(conn: Connection, key: str) -> str | None:
    found: str | None = conn.scalar(select(variables.c.value).where(variables.c.key == key))
    return found


def unsealed(conn: Connection, sealer: Sealer, key: str, value: str | None) -> str | None:
    return value and sealer.unseal(conn, value, f"The variable {key!r}")


def get(conn: Connection, sealer: Sealer, key: str) -> str | None:
    return unsealed(conn, sealer, key, sealed(conn, key))


def put(
    conn: Connection, sealer: Sealer, key: str, value: str, description: str | None = None
) -> None:
    """With no description, it keeps the one that it has."""
    check_text(value, f"The value of the variable {key!r}")
    check_text(description, f"The description of the variable {key!r}")
    row = {"key": key, "value": sealer.seal(conn, value)}
    upsert(conn, variables, [row if description is None else row | {"description": description}])


def remove(conn: Connection, key: str) -> bool:
    removed = conn.execute(delete(variables).where(variables.c.key == key)).rowcount > 0
    release_unused_key(conn)
    return removed


def change(conn: Connection, sealer: Sealer, wish: SetVariable) -> tuple[str | None, bool]:
    """Do as users' code asks. Returns the value before, and whether anything was written."""
    before = get(conn, sealer, wish.key)
    if not wish.changes(before):
        return before, False
    if wish.value is None:
        conn.execute(delete(variables).where(variables.c.key == wish.key))
    else:
        put(conn, sealer, wish.key, wish.value, wish.description)
    return before, True
