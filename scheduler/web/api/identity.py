"""Principals, secrets and writebacks. No route gives a secret's value."""

from datetime import datetime
from functools import partial

from fastapi import APIRouter
from pydantic import Field

from scheduler.actions import identity, writebacks
from scheduler.web.api.shapes import (
    ADMIN,
    MAX_PAGE,
    OPERATE,
    READ,
    Dag,
    Found,
    In,
    LongText,
    Masked,
    Name,
    OnlyDag,
    Out,
    Page,
    Paged,
    Text,
    or_not_found,
)

router = APIRouter(tags=["identity"])


class Holder(Out):
    name: str
    grants: list[str]


class Principal(Holder):
    description: str | None


class NewPrincipal(In):
    name: Text
    description: Text | None = None


class Grants(In):
    grants: list[Text] = Field(min_length=1, max_length=MAX_PAGE, examples=[["secret:crm"]])


class Secret(Out):
    name: str
    set_at: datetime
    set_by: str
    principals: list[str]


class NewSecret(In):
    value: LongText = Field(min_length=1)


class Writeback(Out):
    dag_id: str
    state: str
    armed: bool
    reason: str | None
    remedy: str | None
    targets: Masked[list[str]]
    runs_as: str | None
    armed_by: str | None
    armed_at: datetime | None


class Audited(Out):
    at: datetime
    by: str
    action: str
    subject: str
    detail: Masked[str | None]


@router.get("/principals", dependencies=READ, response_model=Page[Principal])
def list_principals(found: Found, page: Paged) -> object:
    return page.of(identity.principals(found))


@router.post("/principals", dependencies=ADMIN, response_model=Principal, status_code=201)
def add_principal(found: Found, body: NewPrincipal) -> object:
    return identity.add(found, body.name, body.description)


@router.delete("/principals/{name}", dependencies=ADMIN, status_code=204)
def remove_principal(found: Found, name: Name) -> None:
    with or_not_found():
        identity.remove(found, name)


@router.post("/principals/{name}/grant", dependencies=ADMIN, response_model=Holder)
def grant(found: Found, name: Name, body: Grants) -> object:
    return identity.change_grants(found, name, body.grants, give=True)


@router.post("/principals/{name}/revoke", dependencies=ADMIN, response_model=Holder)
def revoke(found: Found, name: Name, body: Grants) -> object:
    return identity.change_grants(found, name, body.grants, give=False)


@router.get("/audit", dependencies=ADMIN, response_model=Page[Audited])
def audit(found: Found, page: Paged, subject: Text | None = None) -> object:
    """Who changed principals, grants, secrets and keys."""
    return page.newest_first(partial(identity.audit, found, identity.PRINCIPAL_ACTIONS, subject))


@router.get("/secrets", dependencies=ADMIN, response_model=Page[Secret])
def list_secrets(found: Found, page: Paged) -> object:
    return page.of(identity.secrets(found))


@router.put("/secrets/{name}", dependencies=ADMIN, status_code=204)
def set_secret(found: Found, name: Name, body: NewSecret) -> None:
    identity.set_secret(found, name, body.value)


@router.delete("/secrets/{name}", dependencies=ADMIN, status_code=204)
def remove_secret(found: Found, name: Name) -> None:
    with or_not_found():
        identity.remove_secret(found, name)


@router.get("/writebacks", dependencies=READ, response_model=Page[Writeback])
def list_writebacks(found: Found, page: Paged) -> object:
    return page.of(writebacks.listing(found))


@router.get("/writebacks/history", dependencies=READ, response_model=Page[Audited])
def writeback_history(found: Found, dag_id: OnlyDag, page: Paged) -> object:
    """Each arming and each delivery."""
    return page.newest_first(partial(identity.audit, found, writebacks.ACTIONS, dag_id))


@router.post("/dags/{dag_id}/arm", dependencies=ADMIN, response_model=Writeback)
def arm(found: Found, dag: Dag) -> object:
    """Let a writeback deliver to the targets that it has now."""
    return writebacks.arm(found, dag)


@router.post("/dags/{dag_id}/disarm", dependencies=OPERATE, response_model=Writeback)
def disarm(found: Found, dag: Dag) -> object:
    return writebacks.disarm(found, dag)
