"""Setting, showing and removing variables, connections and pools."""

import json
import logging
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Literal, NamedTuple, NotRequired

import sqlalchemy

from dag_parser.spec.connections import ConnectionInfo, from_text, to_uri
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.spec.masking import MASK, redacted
from dag_parser.spec.variables import (
    StoredKind,
    StoredName,
    checked_name,
    keys_in_environment,
)
from scheduler.actions.access import identity
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Result, Unlisted, from_attributes
from scheduler.errors import UserError
from scheduler.rules.requests import PoolsChanged, ValuesChanged
from scheduler.rules.states import TaskState
from scheduler.store.access import connections, variables
from scheduler.store.tasks import pools
from scheduler.store.tasks.pools import PoolUsers

log = logging.getLogger("dagbeat")

Kind = StoredKind | Literal["pool"]
_REMOVE_AND_LIST: dict[Kind, tuple[Callable[..., bool], Callable[..., Collection[str]]]] = {
    "variable": (variables.remove, variables.descriptions),
    "connection": (connections.remove, connections.all_encrypted),
    "pool": (pools.remove, pools.sizes),
}


class Variable(Result):
    """A variable. Its `source` is `database`, or the environment variable that sets it."""

    key: str
    value: Annotated[str | None, Doc("Null below admin.")]
    masked: bool
    description: str | None
    source: str


class Connection(Result):
    """A connection. Its `source` is `database`, or the environment variable that sets it."""

    conn_id: str
    conn_type: str | None
    description: str | None
    host: str | None
    login: str | None
    password: str | None
    schema: str | None
    port: int | None
    extra: dict[str, Any] | str | None
    password_secret: Unlisted[str | None]
    source: str
    uri: NotRequired[Unlisted[str]]  # only when revealed


class Pool(Result):
    """A pool, with the slots that running tasks hold and that queued tasks want."""

    name: str
    slots: int
    running: int
    queued: int
    free: int
    description: str | None


class Described(NamedTuple):
    """A variable's value or a pool's slots, with its description."""

    value: Any
    description: str | None = None


@contextmanager
def changing(
    installation: Installation, kind: Kind, keys: Collection[str], verb: str = "set"
) -> Iterator[sqlalchemy.Connection]:
    """Open a transaction that audits the change, without values, and tells the scheduler."""
    names = () if kind == "pool" else tuple(StoredName(kind, key) for key in keys)
    with installation.database.write() as conn:
        yield conn
        for key in keys:
            identity.record(installation, conn, f"{verb} {kind}", key)
        installation.post(conn, PoolsChanged() if kind == "pool" else ValuesChanged(names))
    for name in names:
        if env_name := name.in_environment():
            log.warning("%s is set here, and wins over the stored %s.", env_name, name.kind)


def unknown(kind: str, key: str, known: Collection[str], remedy: str = "") -> UserError:
    """Return the error for a name that is not among those known."""
    remedy = remedy or f"`dagbeat {kind}s list` shows those there are."
    return UserError(f"There is no {kind} {key!r}.{did_you_mean(key, known)} {remedy}")


def _keys(kind: StoredKind, stored: Collection[str]) -> list[str]:
    names = [StoredName(kind, key) for key in keys_in_environment(kind)]
    overridden = {StoredName(kind, key).in_environment() for key in stored} if names else set()
    return sorted({*stored, *(n.key for n in names if n.in_environment() not in overridden)})


def remove(installation: Installation, kind: Kind, key: str) -> None:
    """Remove a stored variable, connection or pool."""
    with changing(installation, kind, [key], "remove") as conn:
        remove_in(conn, kind, key)


def remove_in(conn: sqlalchemy.Connection, kind: Kind, key: str) -> None:
    """Remove one in a transaction that `changing` has opened, or refuse an unknown name."""
    remove_row, stored_keys = _REMOVE_AND_LIST[kind]
    if not remove_row(conn, key):
        env_name = kind != "pool" and StoredName(kind, key).in_environment()
        remedy = f"None is stored: unset {env_name}." if env_name else ""
        raise unknown(kind, key, stored_keys(conn), remedy)


def set_variables(installation: Installation, given: Mapping[str, Described]) -> None:
    """Store all of these variables, or none."""
    with changing(installation, "variable", given) as conn:
        for key, (value, description) in given.items():
            variables.put(conn, installation.database.encryptor, key, value, description)


def variable(installation: Installation, key: str, *, reveal: bool) -> Variable:
    """Return a variable. Unless `reveal` is true, what looks like a credential is masked."""
    name = checked_name("variable", key)
    with installation.database.read() as conn:
        described = variables.descriptions(conn)
        if key not in described and not name.in_environment():
            raise unknown("variable", key, described, name.remedy())
        value = _value(installation, conn, name)
    return _shown_variable(name, value, described.get(key), reveal)


def describe_variables(installation: Installation) -> dict[str, str | None]:
    """Return the description of every variable, in order of key, without decrypting any."""
    with installation.database.read() as conn:
        described = variables.descriptions(conn)
    return {key: described.get(key) for key in _keys("variable", described)}


def list_variables(installation: Installation, keys: list[str] | None = None) -> list[Variable]:
    """List these variables, or all. Without the encryption key they have no values."""
    shown, problems = [], set()
    with installation.database.read() as conn:
        described = variables.descriptions(conn)
        for key in _keys("variable", described) if keys is None else keys:
            name = StoredName("variable", key)
            try:
                value = _value(installation, conn, name)
            except UserError as error:
                value = None
                problems.add(str(error))
            shown.append(_shown_variable(name, value, described.get(key), False))
    for problem in sorted(problems):
        log.warning("%s", problem)
    return shown


def _value(installation: Installation, conn: sqlalchemy.Connection, name: StoredName) -> str | None:
    if env_name := name.in_environment():
        return os.environ[env_name]
    return variables.get(conn, installation.database.encryptor, name.key)


def _shown_variable(
    name: StoredName, value: str | None, description: str | None, reveal: bool
) -> Variable:
    shown = value if reveal else redacted(value, name.key)
    return {
        "key": name.key,
        "value": shown,
        "masked": shown != value,
        "description": description,
        "source": name.in_environment() or "database",
    }


def set_connections(installation: Installation, given: Mapping[str, ConnectionInfo]) -> None:
    """Store all of these connections, or none."""
    with changing(installation, "connection", given) as conn:
        for conn_id, info in given.items():
            connections.put(conn, installation.database.encryptor, conn_id, info)


def connection(installation: Installation, conn_id: str, *, reveal: bool) -> Connection:
    """Return a connection. Unless `reveal` is true, its credentials are masked."""
    name = checked_name("connection", conn_id)
    with installation.database.read() as conn:
        info = _from_environment(name) or connections.get(
            conn, installation.database.encryptor, conn_id
        )
        if info is None:
            raise unknown("connection", conn_id, connections.all_encrypted(conn), name.remedy())
    masked, extra = _masked_connection(name, info), json.loads(info.extra or "{}")
    if reveal:
        return {**masked, "password": info.password, "extra": extra, "uri": to_uri(info)}
    return {**masked, "extra": redacted(extra)}


def list_connections(installation: Installation) -> list[Connection]:
    """List the connections without passwords or extras, which needs no encryption key."""
    with installation.database.read() as conn:
        stored = connections.all_encrypted(conn)
    shown = []
    for conn_id in _keys("connection", stored):
        name = StoredName("connection", conn_id)
        try:
            shown.append(_masked_connection(name, _from_environment(name) or stored[conn_id]))
        except DefinitionError as error:
            log.warning("%s", error)
    return shown


def _from_environment(name: StoredName) -> ConnectionInfo | None:
    env_name = name.in_environment()
    return from_text(os.environ[env_name], env_name) if env_name else None


def _masked_connection(name: StoredName, info: ConnectionInfo) -> Connection:
    hidden = {"password": info.password and MASK, "extra": info.extra and MASK}
    host, source = redacted(info.host), name.in_environment() or "database"
    return from_attributes(Connection, info, conn_id=name.key, host=host, source=source, **hidden)


def set_pools(installation: Installation, given: Mapping[str, Described]) -> None:
    """Create or resize all of these pools, or none."""
    with changing(installation, "pool", given) as conn:
        for name, (slots, description) in given.items():
            pools.put(conn, name, slots, description)


def list_pools(installation: Installation) -> list[Pool]:
    """List the pools by name."""
    with installation.database.read() as conn:
        return _pools(conn, pools.users(conn))


def _pools(conn: sqlalchemy.Connection, users: Iterable[PoolUsers]) -> list[Pool]:
    sizes, described = pools.sizes(conn), pools.descriptions(conn)
    used: Counter[tuple[str, str]] = Counter()
    for each in users:
        used[each.pool, each.state] += each.slots * each.instances
    return [
        {
            "name": name,
            "slots": slots,
            "running": used[name, TaskState.RUNNING],
            "queued": used[name, TaskState.QUEUED],
            "free": max(0, slots - used[name, TaskState.RUNNING]),
            "description": described.get(name),
        }
        for name, slots in sorted(sizes.items())
    ]


def pool(installation: Installation, name: str) -> Pool:
    """Return a pool, or refuse an unknown name."""
    with installation.database.read() as conn:
        return pool_used_by(conn, name, pools.users(conn))


def pool_used_by(conn: sqlalchemy.Connection, name: str, users: Iterable[PoolUsers]) -> Pool:
    """Return a pool, given the tasks that use it, or refuse an unknown name."""
    known = {shown["name"]: shown for shown in _pools(conn, users)}
    if name not in known:
        raise unknown("pool", name, known)
    return known[name]
