"""Principals, their grants, and secrets."""

import logging
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection

from dag_parser.spec.access import principal_name
from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.limits import MAX_ID_LENGTH, MAX_URI_BYTES
from scheduler.actions import user_input
from scheduler.actions.installation import Installation, whoami
from scheduler.errors import UserError
from scheduler.rules.requests import AccessWidened
from scheduler.store.access import audit as stored_audit
from scheduler.store.access import grants as stored_grants
from scheduler.store.ingest import dags
from scheduler.store.leadership import inbox

log = logging.getLogger("dagbeat")

PRINCIPAL_ACTIONS = (
    "add",
    "remove",
    "grant",
    "revoke",
    "set secret",
    "remove secret",
    "add key",
    "remove key",
    "answer",
)
_KINDS = ("secret", "dataset", "writeback")


def require(conn: Connection, typed_name: str) -> tuple[str, list[str]]:
    name, known = principal_name("That", typed_name), stored_grants.by_principal(conn)
    if name not in known:
        hint = did_you_mean(name, known) or f" `dagbeat principals add {name}` makes it."
        raise UserError(f"There is no principal {name!r}.{hint}")
    return name, known[name]


def principals(installation: Installation) -> list[dict[str, Any]]:
    with installation.database.read() as conn:
        held, about = stored_grants.by_principal(conn), stored_grants.descriptions(conn)
    return [
        {"name": n, "description": about.get(n), "grants": grants} for n, grants in held.items()
    ]


def add(installation: Installation, typed_name: str, description: str | None) -> dict[str, Any]:
    name = principal_name("That", typed_name)
    with installation.database.write() as conn:
        if not stored_grants.add_principal(conn, name, description):
            raise UserError(f"There is already a principal {name!r}.")
        stored_audit.record(conn, installation.clock.now(), whoami(), "add", name)
        inbox.post(installation.database, conn, AccessWidened(), installation.clock.now())
    return {"name": name, "description": description, "grants": []}


def remove(installation: Installation, typed_name: str) -> str:
    with installation.database.write() as conn:
        name, held = require(conn, typed_name)
        stored_grants.remove_principal(conn, name)
        stored_audit.record(
            conn, installation.clock.now(), whoami(), "remove", name, ", ".join(held) or None
        )
    return name


def change_grants(
    installation: Installation, typed_name: str, typed_grants: Sequence[str], *, give: bool
) -> dict[str, Any]:
    grants = list(dict.fromkeys(map(_grant, typed_grants)))
    with installation.database.write() as conn:
        name, held = require(conn, typed_name)
        if give:
            _warn_of_idle(conn, grants)
            changed = [grant for grant in grants if grant not in held]
            stored_grants.grant(conn, name, changed)
            inbox.post(installation.database, conn, AccessWidened(), installation.clock.now())
        else:
            for grant in {*grants} - {*held}:  # a slip here would leave the real grant standing
                raise UserError(f"{name} does not hold {grant!r}.{did_you_mean(grant, held)}")
            stored_grants.revoke(conn, name, changed := grants)
        for grant in changed:
            action = "grant" if give else "revoke"
            stored_audit.record(conn, installation.clock.now(), whoami(), action, name, grant)
        return {"name": name, "grants": stored_grants.by_principal(conn, name)[name]}


def _grant(text: str) -> str:
    kind, colon, name = user_input.name(text, "A grant", MAX_URI_BYTES + 20).partition(":")
    return (
        f"{kind.strip().lower()}:{name.strip()}"
        if kind.strip().lower() in _KINDS
        else kind + colon + name
    )


def _warn_of_idle(conn: Connection, grants: Collection[str]) -> None:
    """It may be given ahead of a deploy, so a grant that nothing asks for is no error."""
    specs = {id_: dag.head.access for id_, dag in dags.load(conn).items() if dag.head.access}
    known = {f"secret:{name}" for name in stored_grants.secret_names(conn)}
    known |= {f"writeback:{id_}" for id_, spec in specs.items() if spec.writeback}
    known |= {spec.requires_grant for spec in specs.values() if spec.requires_grant}
    for grant in grants:
        if grant not in known and not grant.startswith("dataset:"):
            forms = " Grants are secret:NAME, dataset:URI, writeback:DAG, or a requires_grant."
            log.warning("Nothing here needs %r yet.%s", grant, did_you_mean(grant, known) or forms)


def secrets(installation: Installation) -> list[dict[str, Any]]:
    with installation.database.read() as conn:
        names, held = stored_grants.secret_names(conn), stored_grants.by_principal(conn)
        settings = {
            row.subject: row for row in stored_audit.recent(conn, ["set secret"], None, None)
        }
    return [
        {
            "name": name,
            "set_at": settings[name].at,
            "set_by": settings[name].by,
            "principals": [who for who, grants in held.items() if f"secret:{name}" in grants],
        }
        for name in names
    ]


def set_secret(installation: Installation, name: str, value: str) -> None:
    name = user_input.name(name, "A secret's name", MAX_ID_LENGTH)
    with installation.database.write() as conn:
        stored_grants.put_secret(conn, installation.database.encryptor, name, value)
        stored_audit.record(conn, installation.clock.now(), whoami(), "set secret", name)
        inbox.post(installation.database, conn, AccessWidened(), installation.clock.now())


def remove_secret(installation: Installation, name: str) -> None:
    with installation.database.write() as conn:
        if name not in (known := stored_grants.secret_names(conn)):
            raise UserError(f"There is no secret {name!r}.{did_you_mean(name, known)}")
        stored_grants.remove_secret(conn, name)
        stored_audit.record(conn, installation.clock.now(), whoami(), "remove secret", name)


def audit(
    installation: Installation, actions: Collection[str], subject: str | None, limit: int | None
) -> list[dict[str, Any]]:
    with installation.database.read() as conn:
        return [row._asdict() for row in stored_audit.recent(conn, actions, subject, limit)]
