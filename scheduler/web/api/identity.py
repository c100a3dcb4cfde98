"""The routes of principals, secrets and writebacks. None of them gives a secret's value."""

from functools import partial

from fastapi import APIRouter
from pydantic import Field

from scheduler.actions.access import identity, writebacks
from scheduler.actions.access.identity import Audited, Holder, Principal, Secret
from scheduler.actions.access.writebacks import Writeback
from scheduler.web.api.dependencies import (
    ADMIN,
    OPERATE,
    READ,
    Dag,
    DagFilter,
    InstallationDep,
    or_not_found,
)
from scheduler.web.api.fields import LongText, Name, RequestModel, Text
from scheduler.web.api.paging import MAX_PAGE, Page, Paged

router = APIRouter(tags=["identity"])


class NewPrincipal(RequestModel):
    """A principal to add."""

    name: Text
    description: Text | None = None


class Grants(RequestModel):
    """The grants to give or revoke."""

    grants: list[Text] = Field(min_length=1, max_length=MAX_PAGE, examples=[["secret:crm"]])


class Arming(RequestModel):
    """The targets that were looked at."""

    fingerprint: Text = Field(description="From `/writebacks`.")


class NewSecret(RequestModel):
    """A secret's value."""

    value: LongText = Field(min_length=1)


@router.get("/principals", dependencies=READ)
def list_principals(installation: InstallationDep, page: Paged) -> Page[Principal]:
    """List principals, with their grants."""
    return page.of(identity.principals(installation))


@router.post("/principals", dependencies=ADMIN, status_code=201)
def add_principal(installation: InstallationDep, body: NewPrincipal) -> Principal:
    """Add a principal, with no grants."""
    return identity.add(installation, body.name, body.description)


@router.delete("/principals/{name}", dependencies=ADMIN, status_code=204)
def remove_principal(installation: InstallationDep, name: Name) -> None:
    """Remove a principal. Whatever runs as it is refused from then on."""
    with or_not_found():
        identity.remove(installation, name)


@router.post("/principals/{name}/grant", dependencies=ADMIN)
def grant(installation: InstallationDep, name: Name, body: Grants) -> Holder:
    """Give grants to a principal."""
    return identity.change_grants(installation, name, body.grants, give=True)


@router.post("/principals/{name}/revoke", dependencies=ADMIN)
def revoke(installation: InstallationDep, name: Name, body: Grants) -> Holder:
    """Take grants away. Runs under way lose them at once."""
    return identity.change_grants(installation, name, body.grants, give=False)


@router.get("/audit", dependencies=ADMIN)
def audit(
    installation: InstallationDep, page: Paged, subject: Text | None = None, all: bool = False
) -> Page[Audited]:
    """List who changed access, or with `all` who did anything, newest first."""
    actions = None if all else identity.PRINCIPAL_ACTIONS
    return page.newest_first(partial(identity.audit, installation, actions, subject))


@router.get("/secrets", dependencies=ADMIN)
def list_secrets(installation: InstallationDep, page: Paged) -> Page[Secret]:
    """List secrets by name, with the principals that may use each."""
    return page.of(identity.secrets(installation))


@router.put("/secrets/{name}", dependencies=ADMIN, status_code=204)
def set_secret(installation: InstallationDep, name: Name, body: NewSecret) -> None:
    """Store a secret."""
    identity.set_secret(installation, name, body.value)


@router.delete("/secrets/{name}", dependencies=ADMIN, status_code=204)
def remove_secret(installation: InstallationDep, name: Name) -> None:
    """Remove a secret."""
    with or_not_found():
        identity.remove_secret(installation, name)


@router.get("/writebacks", dependencies=READ)
def list_writebacks(installation: InstallationDep, page: Paged) -> Page[Writeback]:
    """List writebacks, with their targets and whether they are armed."""
    return page.of(writebacks.listing(installation))


@router.get("/writebacks/history", dependencies=READ)
def writeback_history(
    installation: InstallationDep, dag_id: DagFilter, page: Paged
) -> Page[Audited]:
    """List each arming and each delivery, newest first."""
    return page.newest_first(partial(identity.audit, installation, writebacks.ACTIONS, dag_id))


@router.post("/dags/{dag_id}/arm", dependencies=ADMIN)
def arm(installation: InstallationDep, dag: Dag) -> Writeback:
    """Let a writeback deliver to the targets that it has now."""
    return writebacks.arm(installation, dag)


@router.post("/dags/{dag_id}/arm/confirm", dependencies=ADMIN)
def confirm_arm(installation: InstallationDep, dag: Dag, body: Arming) -> Writeback:
    """Arm a writeback as it was listed. Answers 409 if a target or its principal has changed."""
    return writebacks.arm(installation, dag, body.fingerprint)


@router.post("/dags/{dag_id}/disarm", dependencies=OPERATE)
def disarm(installation: InstallationDep, dag: Dag) -> Writeback:
    """Hold a writeback again. Runs under way deliver no more."""
    return writebacks.disarm(installation, dag)
