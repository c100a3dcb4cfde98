"""Principals, their grants, and secrets."""

import logging
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection

from dag_parser.spec.access import principal_name
from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.limits import MAX_ID_LENGTH, MAX_URI_BYTES
from scheduler.actions import typed
from scheduler.actions.installation import Installation, whoami
from scheduler.errors import Refusal
from scheduler.rules.requests import AccessWidened
from scheduler.store import access, dags, inbox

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
    name, known = principal_name("That", typed_name), access.grants(conn)
    if name not in known:
        hint = did_you_mean(name, known) or f" `dagbeat principals add {name}` makes it."
        raise Refusal(f"There is no principal {name!r}.{hint}")
    return name, known[name]


def principals(found: Installation) -> list[dict[str, Any]]:
    with found.database.read() as conn:
        held, about = access.grants(conn), access.descriptions(conn)
    return [
        {"name": n, "description": about.get(n), "grants": grants} for n, grants in held.items()
    ]


def add(found: Installation, typed_name: str, description: str | None) -> dict[str, Any]:
    name = principal_name("That", typed_name)
    with found.database.write() as conn:
        if not access.add_principal(conn, name, description):
            raise Refusal(f"There is already a principal {name!r}.")
        access.record(conn, found.clock.now(), whoami(), "add", name)
        inbox.post(found.database, conn, AccessWidened(), found.clock.now())
    return {"name": name, "description": description, "grants": []}


def remove(found: Installation, typed_name: str) -> str:
    with found.database.write() as conn:
        name, held = require(conn, typed_name)
        access.remove_principal(conn, name)
        access.record(conn, found.clock.now(), whoami(), "remove", name, ", ".join(held) or None)
    return name


def change_grants(
    found: Installation, typed_name: str, typed_grants: Sequence[str], *, give: bool
) -> dict[str, Any]:
    grants = list(dict.fromkeys(map(_grant, typed_grants)))
    with found.database.write() as conn:
        name, held = require(conn, typed_name)
        if give:
            _warn_of_idle(conn, grants)
            changed = [grant for grant in grants if grant not in held]
            access.grant(conn, name, changed)
            inbox.post(found.database, conn, AccessWidened(), found.clock.now())
        else:
            for grant in {*grants} - {*held}:  # a slip here would leave the real grant standing
                raise Refusal(f"{name} does not hold {grant!r}.{did_you_mean(grant, held)}")
            access.revoke(conn, name, changed := grants)
        for grant in changed:
            action = "grant" if give else "revoke"
            access.record(conn, found.clock.now(), whoami(), action, name, grant)
        return {"name": name, "grants": access.grants(conn, name)[name]}


def _grant(text: str) -> str:
    kind, colon, name = typed.name(text, "A grant", MAX_URI_BYTES + 20).partition(":")
    return (
        f"{kind.strip().lower()}:{name.strip()}"
        if kind.strip().lower() in _KINDS
        else kind + colon + name
    )


def _warn_of_idle(conn: Connection, grants: Collection[str]) -> None:
    """It may be given ahead of a deploy, so a grant that nothing asks for is no error."""
    specs = {id_: dag.head.access for id_, dag in dags.load(conn).items() if dag.head.access}
    known = {f"secret:{name}" for name in access.secret_names(conn)}
    known |= {f"writeback:{id_}" for id_, spec in specs.items() if spec.writeback}
    known |= {spec.requires_grant for spec in specs.values() if spec.requires_grant}
    for grant in grants:
        if grant not in known and not grant.startswith("dataset:"):
            forms = " Grants are secret:NAME, dataset:URI, writeback:DAG, or a requires_grant."
            log.warning("Nothing here needs %r yet.%s", grant, did_you_mean(grant, known) or forms)


def secrets(found: Installation) -> list[dict[str, Any]]:
    with found.database.read() as conn:
        names, held = access.secret_names(conn), access.grants(conn)
        settings = {row.subject: row for row in access.recorded(conn, ["set secret"], None, None)}
    return [
        {
            "name": name,
            "set_at": settings[name].at,
            "set_by": settings[name].by,
            "principals": [who for who, grants in held.items() if f"secret:{name}" in grants],
        }
        for name in names
    ]


def set_secret(found: Installation, name: str, value: str) -> None:
    name = typed.name(name, "A secret's name", MAX_ID_LENGTH)
    with found.database.write() as conn:
        access.put_secret(conn, found.database.sealer, name, value)
        access.record(conn, found.clock.now(), whoami(), "set secret", name)
        inbox.post(found.database, conn, AccessWidened(), found.clock.now())


def remove_secret(found: Installation, name: str) -> None:
    with found.database.write() as conn:
        if name not in (known := access.secret_names(conn)):
            raise Refusal(f"There is no secret {name!r}.{did_you_mean(name, known)}")
        access.remove_secret(conn, name)
        access.record(conn, found.clock.now(), whoami(), "remove secret", name)


def audit(
    found: Installation, actions: Collection[str], subject: str | None, limit: int | None
) -> list[dict[str, Any]]:
    with found.database.read() as conn:
        return [row._asdict() for row in access.recorded(conn, actions, subject, limit)]
