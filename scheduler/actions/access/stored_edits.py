"""Changes one variable, connection or pool for someone who has only seen it masked, or earlier.

A `revision` is the fingerprint of what was stored when they looked. If one is given and that has
changed, nothing is done.
"""

from collections.abc import Callable
from typing import Any

from msgspec import structs
from sqlalchemy import Connection

from dag_parser.spec.connections import ConnectionInfo
from dag_parser.spec.masking import MASK
from scheduler.actions import stored_values
from scheduler.actions.installation import Installation
from scheduler.actions.results import digest
from scheduler.actions.stored_values import Described, Kind
from scheduler.errors import Conflict, UserError
from scheduler.rules.access.masked_edits import has_stray_mask, with_secrets
from scheduler.store.access import connections, variables
from scheduler.store.tasks import pools

ABSENT = "absent"  # the revision of what is not stored
_STORED: dict[Kind, Callable[[Connection, str], object]] = {
    "variable": variables.get_row,
    "connection": connections.get_encrypted,
    "pool": pools.get_row,
}


def revision_of(installation: Installation, kind: Kind, key: str) -> str:
    """Return the revision of what is stored. It is made of encrypted text, so tells no secret."""
    with installation.database.read() as conn:
        stored = _STORED[kind](conn, key)
    return ABSENT if stored is None else digest(stored)


def check_revision(installation: Installation, kind: Kind, key: str, revision: str | None) -> None:
    """Raise `Conflict` if a revision is given, and is not that of what is stored."""
    if revision is None or revision == (found := revision_of(installation, kind, key)):
        return
    if revision == ABSENT:
        raise Conflict(f"There is a {kind} {key!r} already. Edit it, or choose another name.")
    fate = "deleted" if found == ABSENT else "changed"
    raise Conflict(f"The {kind} {key!r} has been {fate} since you looked, so nothing was done.")


def set_variable(
    installation: Installation, key: str, given: Described, revision: str | None
) -> None:
    """Store a variable, keeping each secret whose mask is in the given value."""
    check_revision(installation, "variable", key, revision)
    if MASK in given.value or revision:
        stored = _decrypted(installation, variables.get, key, is_needed=MASK in given.value)
        if stored is not None:
            given = given._replace(value=_restored(given.value, stored, key, "value", revision))
    stored_values.set_variables(installation, {key: given})


def set_connection(
    installation: Installation, conn_id: str, given: ConnectionInfo, revision: str | None
) -> None:
    """Store a connection, keeping each secret whose mask is in the given fields."""
    check_revision(installation, "connection", conn_id, revision)
    if names := [n for n in ("host", "password", "extra") if MASK in (getattr(given, n) or "")]:
        stored = _decrypted(installation, connections.get, conn_id, is_needed=True)
        for name in names if stored else ():
            own = _restored(getattr(given, name), getattr(stored, name), name, name, revision)
            given = structs.replace(given, **{name: own})
    stored_values.set_connections(installation, {conn_id: given})


def _decrypted(
    installation: Installation, get: Callable[..., Any], key: str, *, is_needed: bool
) -> Any:
    """Return what is stored. If that is not needed, it may be replaced without the right key."""
    try:
        with installation.database.read() as conn:
            return get(conn, installation.database.encryptor, key)
    except UserError:
        if is_needed:
            raise
        return None


def _restored(edited: str, stored: str | None, name: str, field: str, revision: str | None) -> str:
    """Put the secrets back. Without a revision nothing may have been shown, so a mask is text."""
    restored: str = with_secrets(edited, stored, name)
    if revision and has_stray_mask(restored, stored):
        raise UserError(
            f"The {field} has {MASK} where no one stored secret fits, and would be stored with it. "
            f"Leave each {MASK} as it was shown, or type the whole secret in its place."
        )
    return restored
