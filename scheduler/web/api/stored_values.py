"""Routes for variables, connections and pools."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from pydantic import AfterValidator, Field

from dag_parser.spec.connections import ConnectionInfo, from_fields
from dag_parser.spec.limits import MAX_ID_LENGTH, MAX_POOL_SLOTS
from scheduler.actions import stored_values, user_input
from scheduler.actions.access import rights, stored_edits
from scheduler.actions.stored_values import Connection, Described, Pool, Variable
from scheduler.errors import UserError
from scheduler.web.api.dependencies import ADMIN, OPERATE, READ, InstallationDep, or_not_found
from scheduler.web.api.fields import LongText, Name, RequestModel, Text
from scheduler.web.api.paging import Page, Paged

router = APIRouter(tags=["stored"])

_REVISION = "As a page gives it. If what is stored has changed since, the answer is 409."
NewName = Annotated[
    Text, AfterValidator(lambda text: user_input.name(text, "The name", MAX_ID_LENGTH))
]
Revision = Annotated[Text | None, Query(description=_REVISION)]


class _VariableFields(RequestModel):
    value: LongText
    description: Text | None = None


class _ConnectionFields(RequestModel):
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


class _PoolFields(RequestModel):
    slots: int = Field(ge=0, le=MAX_POOL_SLOTS)
    description: Text | None = None


class _Revised(RequestModel):
    revision: Text | None = Field(default=None, description=_REVISION)


class NewVariable(_VariableFields, _Revised):
    """A variable to store in place of any with its key."""


class NewConnection(_ConnectionFields, _Revised):
    """A connection to store in place of any with its id, as a URI, as fields, or as both."""


class NewPool(_PoolFields, _Revised):
    """A pool's size and description."""


class AddedVariable(_VariableFields):
    """A variable whose key is not taken."""

    key: NewName


class AddedConnection(_ConnectionFields):
    """A connection whose id is not taken."""

    conn_id: NewName


class AddedPool(_PoolFields):
    """A pool whose name is not taken."""

    name: NewName


def _reveal(reveal: bool = False) -> bool:
    if reveal:
        rights.check_admin("`reveal` shows credentials")
    return reveal


Reveal = Annotated[bool, Depends(_reveal)]


def for_caller(variable: Variable) -> Variable:
    """Hide the whole value from all but administrators, as a credential may have any name."""
    return {**variable, "value": None, "masked": True} if rights.non_admin_caller() else variable


@router.get("/variables", dependencies=READ)
def list_variables(installation: InstallationDep, page: Paged) -> Page[Variable]:
    """List variables, with those of the server's environment."""
    return page.of(map(for_caller, stored_values.list_variables(installation)))


@router.get("/variables/{key}", dependencies=READ)
def show_variable(installation: InstallationDep, key: Name, reveal: Reveal) -> Variable:
    """Show a variable. `reveal` unmasks it, and needs an admin key."""
    with or_not_found():
        return for_caller(stored_values.variable(installation, key, reveal=reveal))


@router.post("/variables", dependencies=ADMIN, status_code=201)
def add_variable(installation: InstallationDep, body: AddedVariable) -> Variable:
    """Store a new variable. If there is one with that key, the answer is 409."""
    given = Described(body.value, body.description)
    stored_edits.set_variable(installation, body.key, given, stored_edits.ABSENT)
    return stored_values.variable(installation, body.key, reveal=False)


@router.put("/variables/{key}", dependencies=ADMIN)
def set_variable(installation: InstallationDep, key: Name, body: NewVariable) -> Variable:
    """Store a variable. A mask that is sent back as it was shown keeps its secret."""
    given = Described(body.value, body.description)
    stored_edits.set_variable(installation, key, given, body.revision)
    return stored_values.variable(installation, key, reveal=False)


@router.delete("/variables/{key}", dependencies=ADMIN, status_code=204)
def remove_variable(installation: InstallationDep, key: Name, revision: Revision = None) -> None:
    """Remove a stored variable."""
    with or_not_found():
        stored_edits.remove(installation, "variable", key, revision)


@router.get("/connections", dependencies=READ)
def list_connections(installation: InstallationDep, page: Paged) -> Page[Connection]:
    """List connections, with neither passwords nor extras."""
    return page.of(stored_values.list_connections(installation))


@router.get("/connections/{conn_id}", dependencies=ADMIN)
def show_connection(installation: InstallationDep, conn_id: Name, reveal: Reveal) -> Connection:
    """Show a connection. `reveal` unmasks its credentials."""
    with or_not_found():
        return stored_values.connection(installation, conn_id, reveal=reveal)


def _connection_info(conn_id: str, body: _ConnectionFields) -> ConnectionInfo:
    fields = body.model_dump(by_alias=True, exclude_none=True, exclude={"conn_id", "revision"})
    if not fields.keys() - {"description"}:
        raise UserError("Give `uri`, or fields such as `conn_type` and `host`.")
    return from_fields(fields, f"The connection {conn_id!r}")


@router.post("/connections", dependencies=ADMIN, status_code=201)
def add_connection(installation: InstallationDep, body: AddedConnection) -> Connection:
    """Store a new connection. If there is one with that id, the answer is 409."""
    info = _connection_info(body.conn_id, body)
    stored_edits.set_connection(installation, body.conn_id, info, stored_edits.ABSENT)
    return stored_values.connection(installation, body.conn_id, reveal=False)


@router.put("/connections/{conn_id}", dependencies=ADMIN)
def set_connection(installation: InstallationDep, conn_id: Name, body: NewConnection) -> Connection:
    """Store or replace a connection. A mask that is sent back as it was shown keeps its secret."""
    info = _connection_info(conn_id, body)
    stored_edits.set_connection(installation, conn_id, info, body.revision)
    return stored_values.connection(installation, conn_id, reveal=False)


@router.delete("/connections/{conn_id}", dependencies=ADMIN, status_code=204)
def remove_connection(
    installation: InstallationDep, conn_id: Name, revision: Revision = None
) -> None:
    """Remove a stored connection."""
    with or_not_found():
        stored_edits.remove(installation, "connection", conn_id, revision)


@router.get("/pools", dependencies=READ)
def list_pools(installation: InstallationDep, page: Paged) -> Page[Pool]:
    """List pools and their use."""
    return page.of(stored_values.list_pools(installation))


@router.get("/pools/{name}", dependencies=READ)
def show_pool(installation: InstallationDep, name: Name) -> Pool:
    """Show a pool and its use."""
    with or_not_found():
        return stored_values.pool(installation, name)


@router.post("/pools", dependencies=OPERATE, status_code=201)
def add_pool(installation: InstallationDep, body: AddedPool) -> Pool:
    """Make a new pool. If there is one with that name, the answer is 409."""
    given = Described(body.slots, body.description)
    stored_edits.set_pool(installation, body.name, given, stored_edits.ABSENT)
    return stored_values.pool(installation, body.name)


@router.put("/pools/{name}", dependencies=OPERATE)
def set_pool(installation: InstallationDep, name: Name, body: NewPool) -> Pool:
    """Make or resize a pool. With 0 slots, its tasks wait."""
    given = Described(body.slots, body.description)
    stored_edits.set_pool(installation, name, given, body.revision)
    return stored_values.pool(installation, name)


@router.delete("/pools/{name}", dependencies=OPERATE, status_code=204)
def remove_pool(installation: InstallationDep, name: Name, revision: Revision = None) -> None:
    """Remove a pool. Tasks that name it fail from then on."""
    with or_not_found():
        stored_edits.remove(installation, "pool", name, revision)
