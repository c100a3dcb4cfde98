"""Routes for variables, connections and pools."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends
from pydantic import Field

from dag_parser.spec.connections import from_fields
from dag_parser.spec.limits import MAX_POOL_SLOTS
from scheduler.actions import stored_values
from scheduler.actions.access import rights
from scheduler.actions.stored_values import Connection, Described, Pool, Variable
from scheduler.errors import UserError
from scheduler.web.api.dependencies import ADMIN, OPERATE, READ, InstallationDep, or_not_found
from scheduler.web.api.fields import LongText, Name, RequestModel, Text
from scheduler.web.api.paging import Page, Paged

router = APIRouter(tags=["stored"])


class NewVariable(RequestModel):
    """A variable to store."""

    value: LongText
    description: Text | None = None


class NewConnection(RequestModel):
    """A connection to store, as a URI, as fields, or as both."""

    uri: LongText | None = Field(default=None, description="The other fields override its parts.")
    conn_type: Text | None = None
    host: Text | None = None
    port: int | None = None
    database: Text | None = Field(default=None, alias="schema")
    login: Text | None = None
    password: LongText | None = None
    password_secret: Text | None = None
    extra: dict[str, Any] | None = None
    description: Text | None = None


class NewPool(RequestModel):
    """A pool's size and description."""

    slots: int = Field(ge=0, le=MAX_POOL_SLOTS)
    description: Text | None = None


def _reveal(reveal: bool = False) -> bool:
    if reveal:
        rights.check_admin("`reveal` shows credentials")
    return reveal


Reveal = Annotated[bool, Depends(_reveal)]


def _for_caller(variable: Variable) -> Variable:
    """Hide the whole value from all but administrators, as a credential may have any name."""
    return {**variable, "value": None, "masked": True} if rights.non_admin_caller() else variable


@router.get("/variables", dependencies=READ)
def list_variables(installation: InstallationDep, page: Paged) -> Page[Variable]:
    """List variables, with those of the server's environment."""
    return page.of(map(_for_caller, stored_values.list_variables(installation)))


@router.get("/variables/{key}", dependencies=READ)
def show_variable(installation: InstallationDep, key: Name, reveal: Reveal) -> Variable:
    """Show a variable. `reveal` unmasks it, and needs an admin key."""
    with or_not_found():
        return _for_caller(stored_values.variable(installation, key, reveal=reveal))


@router.put("/variables/{key}", dependencies=ADMIN)
def set_variable(installation: InstallationDep, key: Name, body: NewVariable) -> Variable:
    """Store a variable."""
    stored_values.set_variables(installation, {key: Described(body.value, body.description)})
    return stored_values.variable(installation, key, reveal=False)


@router.delete("/variables/{key}", dependencies=ADMIN, status_code=204)
def remove_variable(installation: InstallationDep, key: Name) -> None:
    """Remove a stored variable."""
    with or_not_found():
        stored_values.remove(installation, "variable", key)


@router.get("/connections", dependencies=READ)
def list_connections(installation: InstallationDep, page: Paged) -> Page[Connection]:
    """List connections, with neither passwords nor extras."""
    return page.of(stored_values.list_connections(installation))


@router.get("/connections/{conn_id}", dependencies=ADMIN)
def show_connection(installation: InstallationDep, conn_id: Name, reveal: Reveal) -> Connection:
    """Show a connection. `reveal` unmasks its credentials."""
    with or_not_found():
        return stored_values.connection(installation, conn_id, reveal=reveal)


@router.put("/connections/{conn_id}", dependencies=ADMIN)
def set_connection(installation: InstallationDep, conn_id: Name, body: NewConnection) -> Connection:
    """Store a connection, in place of any with that id."""
    fields = body.model_dump(by_alias=True, exclude_none=True)
    if not fields.keys() - {"description"}:
        raise UserError("Give `uri`, or fields such as `conn_type` and `host`.")
    info = from_fields(fields, f"The connection {conn_id!r}")
    stored_values.set_connections(installation, {conn_id: info})
    return stored_values.connection(installation, conn_id, reveal=False)


@router.delete("/connections/{conn_id}", dependencies=ADMIN, status_code=204)
def remove_connection(installation: InstallationDep, conn_id: Name) -> None:
    """Remove a stored connection."""
    with or_not_found():
        stored_values.remove(installation, "connection", conn_id)


@router.get("/pools", dependencies=READ)
def list_pools(installation: InstallationDep, page: Paged) -> Page[Pool]:
    """List pools and their use."""
    return page.of(stored_values.list_pools(installation))


@router.get("/pools/{name}", dependencies=READ)
def show_pool(installation: InstallationDep, name: Name) -> Pool:
    """Show a pool and its use."""
    with or_not_found():
        return stored_values.pool(installation, name)


@router.put("/pools/{name}", dependencies=OPERATE)
def set_pool(installation: InstallationDep, name: Name, body: NewPool) -> Pool:
    """Make or resize a pool. With 0 slots, its tasks wait."""
    stored_values.set_pools(installation, {name: Described(body.slots, body.description)})
    return stored_values.pool(installation, name)


@router.delete("/pools/{name}", dependencies=OPERATE, status_code=204)
def remove_pool(installation: InstallationDep, name: Name) -> None:
    """Remove a pool. Tasks that name it fail from then on."""
    with or_not_found():
        stored_values.remove(installation, "pool", name)
