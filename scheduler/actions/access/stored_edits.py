"""Changes one variable, connection or pool for someone who has only seen it masked, or earlier.

A `revision` is the fingerprint of what was stored when they looked. If one is given and that has
changed, nothing is done.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from msgspec import structs
from sqlalchemy import Connection, Table

from dag_parser.spec.connections import ConnectionInfo
from dag_parser.spec.masking import MASK, redacted
from scheduler.actions import stored_values
from scheduler.actions.installation import Installation
from scheduler.actions.stored_values import Described, Kind
from scheduler.errors import Conflict, UserError
from scheduler.rules.access.masked_edits import has_stray_mask, with_secrets
from scheduler.rules.fingerprints import digest
from scheduler.store.access import connections, variables
from scheduler.store.db import schema
from scheduler.store.db.database import exclude_other_writers
from scheduler.store.tasks import pools

ABSENT = "absent"  # the revision of what is not stored
_STORED: dict[Kind, tuple[Table, Callable[[Connection, str], object]]] = {
    "variable": (schema.variables, variables.get_row),
    "connection": (schema.connections, connections.get_encrypted),
    "pool": (schema.pools, pools.get_row),
}


def revision_of(installation: Installation, kind: Kind, key: str) -> str:
    """Return the revision of what is stored. It is made of encrypted text, so tells no secret."""
    with installation.database.read() as conn:
        return _revision(conn, kind, key)


def _revision(conn: Connection, kind: Kind, key: str) -> str:
    _, get = _STORED[kind]
    return ABSENT if (stored := get(conn, key)) is None else digest(stored)


@contextmanager
def _revising(
    installation: Installation, kind: Kind, key: str, revision: str | None, verb: str = "set"
) -> Iterator[Connection]:
    """Open a change that no other can come between, or raise `Conflict` if one came before."""
    table, _ = _STORED[kind]
    with stored_values.changing(installation, kind, [key], verb) as conn:
        exclude_other_writers(conn, table)
        if revision is not None and revision != (found := _revision(conn, kind, key)):
            if revision == ABSENT:
                raise Conflict(
                    f"There is a {kind} {key!r} already. Edit it, or choose another name."
                )
            fate = "deleted" if found == ABSENT else "changed"
            raise Conflict(
                f"The {kind} {key!r} has been {fate} since you looked, so nothing was done. "
                "Look at it again."
            )
        yield conn


def set_variable(
    installation: Installation, key: str, given: Described, revision: str | None
) -> None:
    """Store a variable, keeping each secret whose mask is in the given value."""
    encryptor, value = installation.database.encryptor, given.value
    with _revising(installation, "variable", key, revision) as conn:
        # Without a mask the old value is not needed, so one that is damaged can be replaced.
        with nullcontext() if MASK in value else suppress(UserError):
            if (MASK in value or revision) and (stored := variables.get(conn, encryptor, key)):
                value = _restored(value, stored, key, "value", revision)
        variables.put(conn, encryptor, key, value, given.description)


def set_connection(
    installation: Installation, conn_id: str, given: ConnectionInfo, revision: str | None
) -> None:
    """Store a connection, keeping each secret whose mask is in the given fields."""
    encryptor = installation.database.encryptor
    names = [name for name in ("host", "password", "extra") if MASK in (getattr(given, name) or "")]
    with _revising(installation, "connection", conn_id, revision) as conn:
        if names and (stored := connections.get(conn, encryptor, conn_id)):
            for name in names:
                own = _restored(getattr(given, name), getattr(stored, name), name, name, revision)
                given = structs.replace(given, **{name: own})
        connections.put(conn, encryptor, conn_id, given)


def set_pool(installation: Installation, name: str, given: Described, revision: str | None) -> None:
    """Make or resize a pool."""
    with _revising(installation, "pool", name, revision) as conn:
        pools.put(conn, name, *given)


def remove(installation: Installation, kind: Kind, key: str, revision: str | None) -> None:
    """Remove a variable, a connection or a pool."""
    with _revising(installation, kind, key, revision, "remove") as conn:
        stored_values.remove_in(conn, kind, key)


def _restored(edited: str, stored: str | None, name: str, field: str, revision: str | None) -> str:
    """Put the secrets back. Unless masks were shown with a revision, any other mask is text."""
    restored: str = with_secrets(edited, stored, name)
    if revision and redacted(stored, name) != stored and has_stray_mask(restored, stored):
        raise UserError(
            f"The {field} has {MASK} where no one stored secret fits, and would be stored with it. "
            f"Leave each {MASK} as it was shown, or type the whole secret in its place."
        )
    return restored
