"""Manages API keys, sign-in links and signed-in browsers, and finds the caller behind a token."""

import re
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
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

LINK, BROWSER = "link:", "browser:"
LIFETIMES = {LINK: timedelta(days=1), BROWSER: timedelta(days=30)}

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
    if acts_as and level != "operate":
        can = "may act as any principal" if level == "admin" else "cannot act as a principal"
        raise UserError(f"A key at the level {level} {can}. --acts-as goes with --level operate.")
    token, now = f"dbk_{secrets.token_urlsafe(32)}", installation.clock.now()
    with installation.database.write() as conn:
        principals = sorted({identity.require(conn, each)[0] for each in acts_as})
        key = KeyRow(name, level, principals, now, whoami())
        if not api_keys.add(conn, key, hashed(token)):
            raise UserError(
                f"There is already a key {name!r}. `dagbeat keys remove {name}` ends it."
            )
        identity.record(installation, conn, "add key", name, ", ".join([level, *principals]))
    return from_attributes(Key, key, token=token)


def listing(installation: Installation) -> list[Key]:
    """Return every API key."""
    with installation.database.read() as conn:
        return [from_attributes(Key, key) for key in api_keys.named(conn)]


def remove(installation: Installation, typed: str) -> str:
    """Remove a key, and return its stored name."""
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
    if key is None or ":" in key.name:
        return None
    return Caller(f"key:{key.name}", key.level, tuple(key.acts_as))


def new_link(installation: Installation, url: str) -> str:
    """Return a link that signs one browser in as the administrator, and is useless after that."""
    with installation.database.write() as conn:
        return f"{url}/sign-in?token={_issue(installation, conn, LINK, whoami())}"


def sign_in(installation: Installation, link_token: str) -> str | None:
    """Use up a link, and return the token for the browser's cookie. None means a bad link."""
    if not (link := _unexpired(installation, LINK, link_token)):
        return None
    with installation.database.write() as conn:
        is_first = api_keys.remove(conn, link.name)
        return _issue(installation, conn, BROWSER, link.created_by) if is_first else None


def browser(installation: Installation, token: str) -> Caller | None:
    """Return the caller whose cookie holds this token, if any."""
    key = _unexpired(installation, BROWSER, token)
    return Caller(key.created_by, key.level) if key else None


def sign_out(installation: Installation, token: str) -> None:
    """End one browser's sign-in."""
    if key := _unexpired(installation, BROWSER, token):
        with installation.database.write() as conn:
            api_keys.remove(conn, key.name)


def sign_all_out(installation: Installation) -> int:
    """End every sign-in and void the unused links. Return the number of browsers."""
    with installation.database.write() as conn:
        api_keys.remove_all(conn, LINK)
        return api_keys.remove_all(conn, BROWSER)


def _issue(installation: Installation, conn: Connection, kind: str, user: str) -> str:
    token, now = secrets.token_urlsafe(32), installation.clock.now()
    api_keys.remove_all(conn, kind, made_before=now - LIFETIMES[kind])
    api_keys.add(conn, KeyRow(kind + secrets.token_hex(8), "admin", (), now, user), hashed(token))
    return token


def _unexpired(installation: Installation, kind: str, token: str) -> KeyRow | None:
    with installation.database.read() as conn:
        key = api_keys.with_hash(conn, hashed(token))
    oldest = installation.clock.now() - LIFETIMES[kind]
    return key if key and key.name.startswith(kind) and key.created_at > oldest else None
