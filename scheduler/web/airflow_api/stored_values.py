"""Routes for variables, connections and pools, at the levels that `/api/v1` asks for them."""

import json
from collections.abc import Callable
from operator import itemgetter
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Response
from pydantic import AfterValidator, Field

from dag_parser.spec.connections import from_fields
from dag_parser.spec.limits import MAX_POOL_SLOTS, MAX_VALUE_BYTES
from scheduler.actions import stored_values, user_input
from scheduler.actions.access import stored_edits
from scheduler.actions.access.stored_edits import ABSENT
from scheduler.actions.installation import Installation
from scheduler.actions.stored_values import Connection, Described, Kind, Pool, Variable
from scheduler.errors import UserError
from scheduler.rules.tasks.concurrency import DEFAULT_POOL
from scheduler.web.airflow_api.inputs import Body, Match, Paged, Several, Unsupported, matching
from scheduler.web.airflow_api.shapes import Shape, collection, reply
from scheduler.web.api.dependencies import ADMIN, OPERATE, READ, InstallationDep, or_not_found
from scheduler.web.api.fields import LongText, Name, Text
from scheduler.web.api.stored_values import NewName, for_caller

router = APIRouter()

VARIABLE, CONNECTION = "/variables/{variable_key:path}", "/connections/{connection_id}"
POOL = "/pools/{pool_name:path}"
_FIELDS = ("conn_type", "description", "host", "login", "schema", "port", "password")


def _as_text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    if len(text) > MAX_VALUE_BYTES:
        raise ValueError(f"it may have {MAX_VALUE_BYTES:,} bytes")
    return user_input.storable(text, "The value")


def _json_object(text: str) -> str:
    try:
        user_input.json_object(text or None, "it", MAX_VALUE_BYTES)
    except UserError as error:
        raise ValueError(error) from None
    return text


Slots = Annotated[int, Field(ge=0, le=MAX_POOL_SLOTS)]


class _Stored(Body):
    description: Text | None = None
    team_name: Unsupported = None


class VariableBody(_Stored):
    """A variable. A value that is not text is stored as JSON."""

    key: NewName
    value: Annotated[Any, AfterValidator(_as_text)]


class ConnectionBody(_Stored):
    """A connection, whose `extra` is a JSON object as text."""

    connection_id: NewName
    conn_type: Text
    host: Text | None = None
    login: Text | None = None
    database: Text | None = Field(default=None, alias="schema")
    port: int | None = None
    password: LongText | None = None
    extra: Annotated[LongText, AfterValidator(_json_object)] | None = None


class PoolBody(_Stored):
    """A new pool."""

    name: NewName
    slots: Slots
    include_deferred: Unsupported = None


class PoolChange(_Stored):
    """What to change of a pool. `pool` is its name, which stays."""

    pool: Text | None = None
    slots: Slots | None = None
    include_deferred: Unsupported = None


def _orders(*names: str, **others: str) -> dict[str, Callable[[Any], Any]]:
    """Return what can order a list. Nothing here has a numeric id, so `id` orders by name."""
    fields = {name: name for name in names} | others | {"id": names[0]}
    return {name: itemgetter(field) for name, field in fields.items()}


def _revision(installation: Installation, kind: Kind, key: str, named: str | None) -> str:
    """Return the revision of what a patch starts from, which must be stored under that name."""
    if named not in (None, key):
        raise HTTPException(400, f"The body names another {kind} than the path. None is renamed.")
    revision = stored_edits.revision_of(installation, kind, key)
    if revision == ABSENT and (kind, key) != ("pool", DEFAULT_POOL):
        raise HTTPException(404, f"No {kind} {key!r} is stored.")
    return revision


def _check_stored(shown: Variable | Connection) -> None:
    if (source := shown["source"]) != "database":
        raise HTTPException(409, f"{source} sets this on the server, and wins. Change it there.")


def _description(changes: Shape) -> str | None:
    """Return the description to store, where None keeps the old one and an empty one ends it."""
    return changes["description"] or "" if "description" in changes else None


def _remove(installation: Installation, kind: Kind, key: str) -> None:
    with or_not_found():
        stored_edits.remove(installation, kind, key, None)


def _variable(variable: Variable) -> Shape:
    return {
        "key": variable["key"],
        "value": for_caller(variable)["value"],
        "description": variable["description"] or None,
        "is_encrypted": variable["source"] == "database",
        "team_name": None,
    }


@router.get("/variables", dependencies=READ)
def get_variables(
    installation: InstallationDep, page: Paged, by_key: Annotated[Match, matching("variable_key")]
) -> Response:
    """List variables. Below `admin`, their values are null."""
    described = stored_values.describe_variables(installation).items()
    rows = ({"key": key, "description": text} for key, text in described if by_key(key))
    shown, total = page.of(rows, _orders("key", "description"))
    listed = stored_values.list_variables(installation, [str(row["key"]) for row in shown])
    return collection("variables", map(_variable, listed), total)


@router.get(VARIABLE, dependencies=READ)
def get_variable(installation: InstallationDep, variable_key: Name) -> Response:
    """Show a variable. Below `admin`, its value is null."""
    with or_not_found():
        return reply(_variable(stored_values.variable(installation, variable_key, reveal=False)))


@router.post("/variables", dependencies=ADMIN, status_code=201)
def post_variable(installation: InstallationDep, body: VariableBody) -> Response:
    """Store a new variable."""
    given = Described(body.value, body.description)
    stored_edits.set_variable(installation, body.key, given, ABSENT)
    return reply(_variable(stored_values.variable(installation, body.key, reveal=False)), 201)


@router.patch(VARIABLE, dependencies=ADMIN)
def patch_variable(
    installation: InstallationDep,
    variable_key: Name,
    body: VariableBody,
    update_mask: Several[Text] = None,
) -> Response:
    """Change a variable. A mask that is sent back as it was shown keeps its secret."""
    changes = body.changes(update_mask, "key")
    revision = _revision(installation, "variable", variable_key, body.key)
    if "value" not in changes:
        _check_stored(before := stored_values.variable(installation, variable_key, reveal=True))
        changes["value"] = before["value"]
    given = Described(changes["value"], _description(changes))
    stored_edits.set_variable(installation, variable_key, given, revision)
    return get_variable(installation, variable_key)


@router.delete(VARIABLE, dependencies=ADMIN, status_code=204)
def delete_variable(installation: InstallationDep, variable_key: Name) -> None:
    """Remove a variable."""
    _remove(installation, "variable", variable_key)


def _connection(connection: Connection) -> Shape:
    fields, extra = dict(connection), connection["extra"]
    return {
        "connection_id": connection["conn_id"],
        **{name: fields[name] for name in _FIELDS},
        "conn_type": connection["conn_type"] or "",
        "extra": json.dumps(extra) if extra and isinstance(extra, dict) else extra or None,
        "team_name": None,
    }


def _store_connection(installation: Installation, name: str, fields: Shape, revision: str) -> Shape:
    own = {key: fields.get(key) for key in (*_FIELDS, "password_secret")}
    info = from_fields(own | {"extra": fields.get("extra") or None}, f"The connection {name!r}")
    stored_edits.set_connection(installation, name, info, revision)
    return _connection(stored_values.connection(installation, name, reveal=False))


@router.get("/connections", dependencies=READ)
def get_connections(
    installation: InstallationDep, page: Paged, by_id: Annotated[Match, matching("connection_id")]
) -> Response:
    """List connections, with their passwords and extras masked whole."""
    rows = (row for row in stored_values.list_connections(installation) if by_id(row["conn_id"]))
    orders = _orders("conn_id", "conn_type", "description", "host", "port", connection_id="conn_id")
    shown, total = page.of(rows, orders)
    return collection("connections", map(_connection, shown), total)


@router.get(CONNECTION, dependencies=ADMIN)
def get_connection(installation: InstallationDep, connection_id: Name) -> Response:
    """Show a connection, with its credentials masked."""
    with or_not_found():
        shown = stored_values.connection(installation, connection_id, reveal=False)
    return reply(_connection(shown))


@router.post("/connections", dependencies=ADMIN, status_code=201)
def post_connection(installation: InstallationDep, body: ConnectionBody) -> Response:
    """Store a new connection."""
    return reply(
        _store_connection(installation, body.connection_id, body.changes(None), ABSENT), 201
    )


@router.patch(CONNECTION, dependencies=ADMIN)
def patch_connection(
    installation: InstallationDep,
    connection_id: Name,
    body: ConnectionBody,
    update_mask: Several[Text] = None,
) -> Response:
    """Change the fields that are sent. A mask that is sent back keeps its secret."""
    changes = body.changes(update_mask, "connection_id")
    revision = _revision(installation, "connection", connection_id, body.connection_id)
    _check_stored(before := stored_values.connection(installation, connection_id, reveal=True))
    if changes.get("password"):
        changes["password_secret"] = None
    return reply(_store_connection(installation, connection_id, {**before, **changes}, revision))


@router.delete(CONNECTION, dependencies=ADMIN, status_code=204)
def delete_connection(installation: InstallationDep, connection_id: Name) -> None:
    """Remove a connection."""
    _remove(installation, "connection", connection_id)


def _pool(pool: Pool) -> Shape:
    return {
        "name": pool["name"],
        "slots": pool["slots"],
        "description": pool["description"] or None,
        "include_deferred": False,
        "occupied_slots": pool["running"],
        "running_slots": pool["running"],
        "queued_slots": 0,  # in Airflow, those that hold a slot and have yet to start
        "scheduled_slots": pool["queued"],
        "open_slots": pool["free"],
        "deferred_slots": 0,
        "team_name": None,
    }


@router.get("/pools", dependencies=READ)
def get_pools(
    installation: InstallationDep, page: Paged, by_name: Annotated[Match, matching("pool_name")]
) -> Response:
    """List pools."""
    rows = (pool for pool in stored_values.list_pools(installation) if by_name(pool["name"]))
    shown, total = page.of(rows, _orders("name", pool="name"))
    return collection("pools", map(_pool, shown), total)


@router.get(POOL, dependencies=READ)
def get_pool(installation: InstallationDep, pool_name: Name) -> Response:
    """Show a pool."""
    with or_not_found():
        return reply(_pool(stored_values.pool(installation, pool_name)))


@router.post("/pools", dependencies=OPERATE, status_code=201)
def post_pool(installation: InstallationDep, body: PoolBody) -> Response:
    """Make a pool."""
    stored_edits.set_pool(installation, body.name, Described(body.slots, body.description), ABSENT)
    return reply(_pool(stored_values.pool(installation, body.name)), 201)


@router.patch(POOL, dependencies=OPERATE)
def patch_pool(
    installation: InstallationDep,
    pool_name: Name,
    body: PoolChange,
    update_mask: Several[Text] = None,
) -> Response:
    """Resize or describe a pool. The default pool comes to exist by being given a size."""
    changes = body.changes(update_mask, "pool")
    revision = _revision(installation, "pool", pool_name, body.pool)
    if (slots := changes.get("slots")) is None:
        with or_not_found():
            slots = stored_values.pool(installation, pool_name)["slots"]
    stored_edits.set_pool(
        installation, pool_name, Described(slots, _description(changes)), revision
    )
    return get_pool(installation, pool_name)


@router.delete(POOL, dependencies=OPERATE, status_code=204)
def delete_pool(installation: InstallationDep, pool_name: Name) -> None:
    """Remove a pool."""
    if pool_name == DEFAULT_POOL:
        raise HTTPException(400, "Airflow's API does not delete the default pool.")
    _remove(installation, "pool", pool_name)
