"""Manages principals, their grants and secrets, and reads the audit log."""

import logging
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection

from dag_parser.spec.access import principal_name
from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.limits import MAX_ID_LENGTH, MAX_URI_BYTES
from scheduler.actions import user_input
from scheduler.actions.access.caller import whoami
from scheduler.actions.installation import Installation
from scheduler.actions.results import Masked, Result, Unlisted, from_attributes
from scheduler.errors import UserError
from scheduler.rules.requests import AccessWidened
from scheduler.store.access import audit as stored_audit
from scheduler.store.access import grants as stored_grants
from scheduler.store.ingest import dags

log = logging.getLogger("dagbeat")

PRINCIPAL_ACTIONS = (
    *("add", "remove", "grant", "revoke"),
    *("set secret", "remove secret", "add key", "remove key", "answer"),
    *("invite", "sign in", "end session"),
)
_KINDS = ("secret", "dataset", "writeback")


class Holder(Result):
    """A principal's grants."""

    name: str
    grants: list[str]


class Principal(Holder):
    """An identity that runs can act as."""

    description: str | None


class Secret(Result):
    """A secret without its value, and the principals that may read it."""

    name: str
    set_at: datetime
    set_by: str
    principals: list[str]


class Audited(Result):
    """An entry of the audit log."""

    id: Unlisted[int]
    at: datetime
    by: str
    action: str
    subject: str
    detail: Masked[str | None]
    key: Unlisted[str | None]


def record(
    installation: Installation,
    conn: Connection,
    action: str,
    subject: str,
    detail: str | None = None,
) -> None:
    """Add an entry to the audit log, in the caller's name."""
    stored_audit.record(conn, installation.clock.now(), whoami(), action, subject, detail)


def require(conn: Connection, typed_name: str) -> tuple[str, list[str]]:
    """Return a principal's stored name and its grants, or refuse if there is none of that name."""
    name, known = principal_name("That", typed_name), stored_grants.by_principal(conn)
    if name not in known:
        hint = did_you_mean(name, known) or f" `dagbeat principals add {name}` makes it."
        raise UserError(f"There is no principal {name!r}.{hint}")
    return name, known[name]


def principals(installation: Installation) -> list[Principal]:
    """Return every principal."""
    with installation.database.read() as conn:
        held, about = stored_grants.by_principal(conn), stored_grants.descriptions(conn)
    return [{"name": n, "description": about.get(n), "grants": held[n]} for n in held]


def add(installation: Installation, typed_name: str, description: str | None) -> Principal:
    """Add a principal, with no grants."""
    name = principal_name("That", typed_name)
    with installation.database.write() as conn:
        if not stored_grants.add_principal(conn, name, description):
            raise UserError(f"There is already a principal {name!r}.")
        record(installation, conn, "add", name)
        installation.post(conn, AccessWidened())
    return {"name": name, "description": description, "grants": []}


def remove(installation: Installation, typed_name: str) -> str:
    """Remove a principal, and return its stored name."""
    with installation.database.write() as conn:
        name, held = require(conn, typed_name)
        stored_grants.remove_principal(conn, name)
        record(installation, conn, "remove", name, ", ".join(held) or None)
    return name


def change_grants(
    installation: Installation, typed_name: str, typed_grants: Sequence[str], *, give: bool
) -> Holder:
    """Give or revoke grants, and return those that the principal then holds."""
    grants = list(dict.fromkeys(map(_normalise_grant, typed_grants)))
    with installation.database.write() as conn:
        name, held = require(conn, typed_name)
        if give:
            _warn_of_unused(conn, grants)
            changed = [grant for grant in grants if grant not in held]
            stored_grants.grant(conn, name, changed)
            installation.post(conn, AccessWidened())
        else:
            for grant in {*grants} - {*held}:  # a typo would leave the real grant in force
                raise UserError(f"{name} does not hold {grant!r}.{did_you_mean(grant, held)}")
            stored_grants.revoke(conn, name, changed := grants)
        for grant in changed:
            action = "grant" if give else "revoke"
            record(installation, conn, action, name, grant)
        return {"name": name, "grants": stored_grants.by_principal(conn, name)[name]}


def _normalise_grant(text: str) -> str:
    kind, colon, name = user_input.name(text, "A grant", MAX_URI_BYTES + 20).partition(":")
    known = kind.strip().lower()
    return f"{known}:{name.strip()}" if known in _KINDS else kind + colon + name


def _warn_of_unused(conn: Connection, grants: Collection[str]) -> None:
    """Warn of grants that nothing needs. That is no error, since a deploy may be about to."""
    specs = {id_: dag.head.access for id_, dag in dags.load(conn).items() if dag.head.access}
    known = {f"secret:{name}" for name in stored_grants.secret_names(conn)}
    known |= {f"writeback:{id_}" for id_, spec in specs.items() if spec.writeback}
    known |= {spec.requires_grant for spec in specs.values() if spec.requires_grant}
    for grant in grants:
        if grant not in known and not grant.startswith("dataset:"):
            forms = " Grants are secret:NAME, dataset:URI, writeback:DAG, or a requires_grant."
            log.warning("Nothing here needs %r yet.%s", grant, did_you_mean(grant, known) or forms)


def secrets(installation: Installation) -> list[Secret]:
    """Return every secret, without its value."""
    with installation.database.read() as conn:
        names, held = stored_grants.secret_names(conn), stored_grants.by_principal(conn)
        last = {e.subject: e for e in stored_audit.recent(conn, ["set secret"], None, None)}
    return [
        {
            "name": name,
            "set_at": last[name].at,
            "set_by": last[name].by,
            "principals": [who for who, grants in held.items() if f"secret:{name}" in grants],
        }
        for name in names
    ]


def set_secret(installation: Installation, name: str, value: str) -> None:
    """Store a secret, encrypted."""
    name = user_input.name(name, "A secret's name", MAX_ID_LENGTH)
    with installation.database.write() as conn:
        stored_grants.put_secret(conn, installation.database.encryptor, name, value)
        record(installation, conn, "set secret", name)
        installation.post(conn, AccessWidened())


def remove_secret(installation: Installation, name: str) -> None:
    """Remove a secret."""
    with installation.database.write() as conn:
        if name not in (known := stored_grants.secret_names(conn)):
            raise UserError(f"There is no secret {name!r}.{did_you_mean(name, known)}")
        stored_grants.remove_secret(conn, name)
        record(installation, conn, "remove secret", name)


def audit(
    installation: Installation,
    actions: Collection[str] | None,
    subject: str | None,
    limit: int | None,
) -> list[Audited]:
    """Return the newest `limit` entries of these actions, or with None of all, oldest first."""
    with installation.database.read() as conn:
        rows = stored_audit.recent(conn, actions, subject, limit)
    return [from_attributes(Audited, row) for row in rows]
