"""Variables, connections and pools."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends
from pydantic import Field

from dag_parser.spec.connections import from_fields
from dag_parser.spec.limits import MAX_POOL_SLOTS
from scheduler.actions import rights, stored
from scheduler.errors import Refusal
from scheduler.web.api.shapes import (
    ADMIN,
    OPERATE,
    READ,
    Found,
    In,
    LongText,
    Name,
    Out,
    Page,
    Paged,
    Text,
    or_not_found,
)

router = APIRouter(tags=["stored"])


class Variable(Out):
    key: str
    value: str | None = Field(description="Null below admin.")
    masked: bool
    description: str | None
    source: str


class NewVariable(In):
    value: LongText
    description: Text | None = None


class Connection(Out):
    conn_id: str
    conn_type: str | None
    host: str | None
    port: int | None
    database: str | None = Field(alias="schema")
    login: str | None
    password: str | None
    extra: dict[str, Any] | str | None
    description: str | None
    source: str


class NewConnection(In):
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


class Pool(Out):
    name: str
    slots: int
    running: int
    queued: int
    free: int
    description: str | None


class NewPool(In):
    slots: int = Field(ge=0, le=MAX_POOL_SLOTS)
    description: Text | None = None


def _reveal(reveal: bool = False) -> bool:
    if reveal:
        rights.check_admin("`reveal` shows credentials")
    return reveal


Reveal = Annotated[bool, Depends(_reveal)]


def _for_caller(variable: stored.Shown) -> stored.Shown:
    """Masking goes by names, and a credential may have any name."""
    return variable | {"value": None, "masked": True} if rights.limited_caller() else variable


@router.get("/variables", dependencies=READ, response_model=Page[Variable])
def list_variables(found: Found, page: Paged) -> object:
    return page.of(map(_for_caller, stored.list_variables(found)))


@router.get("/variables/{key}", dependencies=READ, response_model=Variable)
def show_variable(found: Found, key: Name, reveal: Reveal) -> object:
    with or_not_found():
        return _for_caller(stored.variable(found, key, reveal=reveal))


@router.put("/variables/{key}", dependencies=ADMIN, response_model=Variable)
def set_variable(found: Found, key: Name, body: NewVariable) -> object:
    stored.set_variables(found, {key: stored.Described(body.value, body.description)})
    return stored.variable(found, key, reveal=False)


@router.delete("/variables/{key}", dependencies=ADMIN, status_code=204)
def remove_variable(found: Found, key: Name) -> None:
    with or_not_found():
        stored.remove_variable(found, key)


@router.get("/connections", dependencies=READ, response_model=Page[Connection])
def list_connections(found: Found, page: Paged) -> object:
    """With neither passwords nor extras."""
    return page.of(stored.list_connections(found))


@router.get("/connections/{conn_id}", dependencies=ADMIN, response_model=Connection)
def show_connection(found: Found, conn_id: Name, reveal: Reveal) -> object:
    with or_not_found():
        return stored.connection(found, conn_id, reveal=reveal)


@router.put("/connections/{conn_id}", dependencies=ADMIN, response_model=Connection)
def set_connection(found: Found, conn_id: Name, body: NewConnection) -> object:
    fields = body.model_dump(by_alias=True, exclude_none=True)
    if not fields.keys() - {"description"}:
        raise Refusal("Give `uri`, or fields such as `conn_type` and `host`.")
    stored.set_connections(found, {conn_id: from_fields(fields, f"The connection {conn_id!r}")})
    return stored.connection(found, conn_id, reveal=False)


@router.delete("/connections/{conn_id}", dependencies=ADMIN, status_code=204)
def remove_connection(found: Found, conn_id: Name) -> None:
    with or_not_found():
        stored.remove_connection(found, conn_id)


@router.get("/pools", dependencies=READ, response_model=Page[Pool])
def list_pools(found: Found, page: Paged) -> object:
    return page.of(stored.list_pools(found))


@router.get("/pools/{name}", dependencies=READ, response_model=Pool)
def show_pool(found: Found, name: Name) -> object:
    with or_not_found():
        return stored.pool(found, name)


@router.put("/pools/{name}", dependencies=OPERATE, response_model=Pool)
def set_pool(found: Found, name: Name, body: NewPool) -> object:
    stored.set_pools(found, {name: stored.Described(body.slots, body.description)})
    return stored.pool(found, name)


@router.delete("/pools/{name}", dependencies=OPERATE, status_code=204)
def remove_pool(found: Found, name: Name) -> None:
    with or_not_found():
        stored.remove_pool(found, name)
