"""Principals, secrets and writebacks. No route gives a secret's value."""

from datetime import datetime
from functools import partial

from fastapi import APIRouter
from pydantic import Field

from scheduler.actions.access import identity, writebacks
from scheduler.actions.results import Masked
from scheduler.web.api.dependencies import (
    ADMIN,
    OPERATE,
    READ,
    Dag,
    DagFilter,
    InstallationDep,
    or_not_found,
)
from scheduler.web.api.fields import LongText, Name, Out, RequestModel, Text
from scheduler.web.api.paging import MAX_PAGE, Page, Paged

router = APIRouter(tags=["identity"])


class Holder(Out):
    name: str
    grants: list[str]


class Principal(Holder):
    description: str | None


class NewPrincipal(RequestModel):
    name: Text
    description: Text | None = None


class Grants(RequestModel):
    grants: list[Text] = Field(min_length=1, max_length=MAX_PAGE, examples=[["secret:crm"]])


class Secret(Out):
    name: str
    set_at: datetime
    set_by: str
    principals: list[str]


class NewSecret(RequestModel):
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
def list_principals(installation: InstallationDep, page: Paged) -> object:
    return page.of(identity.principals(installation))


@router.post("/principals", dependencies=ADMIN, response_model=Principal, status_code=201)
def add_principal(installation: InstallationDep, body: NewPrincipal) -> object:
    return identity.add(installation, body.name, body.description)


@router.delete("/principals/{name}", dependencies=ADMIN, status_code=204)
def remove_principal(installation: InstallationDep, name: Name) -> None:
    with or_not_found():
        identity.remove(installation, name)


@router.post("/principals/{name}/grant", dependencies=ADMIN, response_model=Holder)
def grant(installation: InstallationDep, name: Name, body: Grants) -> object:
    return identity.change_grants(installation, name, body.grants, give=True)


@router.post("/principals/{name}/revoke", dependencies=ADMIN, response_model=Holder)
def revoke(installation: InstallationDep, name: Name, body: Grants) -> object:
    return identity.change_grants(installation, name, body.grants, give=False)


@router.get("/audit", dependencies=ADMIN, response_model=Page[Audited])
def audit(installation: InstallationDep, page: Paged, subject: Text | None = None) -> object:
    """Who changed principals, grants, secrets and keys."""
    return page.newest_first(
        partial(identity.audit, installation, identity.PRINCIPAL_ACTIONS, subject)
    )


@router.get("/secrets", dependencies=ADMIN, response_model=Page[Secret])
def list_secrets(installation: InstallationDep, page: Paged) -> object:
    return page.of(identity.secrets(installation))


@router.put("/secrets/{name}", dependencies=ADMIN, status_code=204)
def set_secret(installation: InstallationDep, name: Name, body: NewSecret) -> None:
    identity.set_secret(installation, name, body.value)


@router.delete("/secrets/{name}", dependencies=ADMIN, status_code=204)
def remove_secret(installation: InstallationDep, name: Name) -> None:
    with or_not_found():
        identity.remove_secret(installation, name)


@router.get("/writebacks", dependencies=READ, response_model=Page[Writeback])
def list_writebacks(installation: InstallationDep, page: Paged) -> object:
    return page.of(writebacks.listing(installation))


@router.get("/writebacks/history", dependencies=READ, response_model=Page[Audited])
def writeback_history(installation: InstallationDep, dag_id: DagFilter, page: Paged) -> object:
    """Each arming and each delivery."""
    return page.newest_first(partial(identity.audit, installation, writebacks.ACTIONS, dag_id))


@router.post("/dags/{dag_id}/arm", dependencies=ADMIN, response_model=Writeback)
def arm(installation: InstallationDep, dag: Dag) -> object:
    """Let a writeback deliver to the targets that it has now."""
    return writebacks.arm(installation, dag)


@router.post("/dags/{dag_id}/disarm", dependencies=OPERATE, response_model=Writeback)
def disarm(installation: InstallationDep, dag: Dag) -> object:
    return writebacks.disarm(installation, dag)
