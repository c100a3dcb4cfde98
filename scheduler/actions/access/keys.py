"""Manages API keys, and finds the caller behind one."""

import re
import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import NotRequired

from sqlalchemy import Connection

from dag_parser.spec.errors import did_you_mean
from scheduler.actions.access import identity
from scheduler.actions.access.caller import whoami
from scheduler.actions.installation import Installation
from scheduler.actions.results import Result, from_attributes
from scheduler.actions.triggers.webhooks import hashed
from scheduler.errors import UserError
from scheduler.rules.access.callers import Caller, Level
from scheduler.store.access import api_keys
from scheduler.store.access.api_keys import KeyRow

_NAME = re.compile(r"[a-z0-9][a-z0-9_.@-]{0,99}")


class Key(Result):
    """An API key. Only the result of making one has its token."""

    name: str
    level: Level
    acts_as: Sequence[str]
    created_at: datetime
    created_by: str
    token: NotRequired[str]


def add(installation: Installation, typed: str, level: Level, acts_as: Sequence[str]) -> Key:
    """Make a key. The result holds its token, which is not stored and cannot be had again."""
    if not _NAME.fullmatch(name := typed.strip().lower()):
        raise UserError(
            "A key's name is up to 100 letters, digits and _.@-, such as ci or grafana."
        )
    token, now = f"dbk_{secrets.token_urlsafe(32)}", installation.clock.now()
    with installation.database.write() as conn:
        principals = list(principals_at(conn, level, acts_as, "A key"))
        key = KeyRow(name, level, principals, now, whoami())
        if not api_keys.add(conn, key, hashed(token)):
            raise UserError(
                f"There is already a key {name!r}. `dagbeat keys remove {name}` ends it."
            )
        identity.record(installation, conn, "add key", name, ", ".join([level, *principals]))
    return from_attributes(Key, key, token=token)


def principals_at(
    conn: Connection, level: Level, typed: Sequence[str], holder: str
) -> tuple[str, ...]:
    """Return the stored names of the principals that a key or a person at a level is to act as."""
    if typed and level != "operate":
        can = "may act as any principal" if level == "admin" else "cannot act as a principal"
        raise UserError(
            f"{holder} at the level {level} {can}. --acts-as goes with --level operate."
        )
    return tuple(sorted({identity.require(conn, each)[0] for each in typed}))


def listing(installation: Installation) -> list[Key]:
    """Return every API key."""
    with installation.database.read() as conn:
        return [from_attributes(Key, key) for key in api_keys.named(conn)]


def remove(installation: Installation, typed: str) -> str:
    """Remove a key, which ends its sessions, and return its stored name."""
    name = typed.strip().lower()
    with installation.database.write() as conn:
        if name not in (known := [key.name for key in api_keys.named(conn)]):
            hint = did_you_mean(name, known) or " `dagbeat keys list` shows those there are."
            raise UserError(f"There is no key {name!r}.{hint}")
        api_keys.remove(conn, name)
        identity.record(installation, conn, "remove key", name)
    return name


def bearer(installation: Installation, token: str) -> Caller | None:
    """Return the caller whose API key this token is, if any."""
    with installation.database.read() as conn:
        key = api_keys.with_hash(conn, hashed(token))
    return Caller(f"key:{key.name}", key.level, tuple(key.acts_as)) if key else None
