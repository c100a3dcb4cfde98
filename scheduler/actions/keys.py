"""Bearer keys, and signing a browser in."""

import re
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection

from dag_parser.spec.errors import did_you_mean
from scheduler.actions import identity
from scheduler.actions.installation import Installation, whoami
from scheduler.actions.webhooks import hashed
from scheduler.errors import Refusal
from scheduler.rules.callers import Caller, Level
from scheduler.store import access, keys
from scheduler.store.keys import KeyRow

LINK, BROWSER = "link:", "browser:"
LIFETIMES = {LINK: timedelta(days=1), BROWSER: timedelta(days=30)}

_NAME = re.compile(r"[a-z0-9][a-z0-9_.@-]{0,99}")


def add(found: Installation, typed: str, level: Level, acts_as: Sequence[str]) -> dict[str, Any]:
    """The result holds the token, which cannot be had again."""
    if not _NAME.fullmatch(name := typed.strip().lower()):
        raise Refusal("A key's name is up to 100 letters, digits and _.@-, such as ci or grafana.")
    if acts_as and level != "operate":
        can = "may act as any principal" if level == "admin" else "cannot act as a principal"
        raise Refusal(f"A key at the level {level} {can}. --acts-as goes with --level operate.")
    token, now = f"dbk_{secrets.token_urlsafe(32)}", found.clock.now()
    with found.database.write() as conn:
        principals = sorted({identity.require(conn, each)[0] for each in acts_as})
        key = KeyRow(name, level, principals, now, whoami())
        if not keys.add(conn, key, hashed(token)):
            raise Refusal(f"There is already a key {name!r}. `dagbeat keys remove {name}` ends it.")
        access.record(conn, now, whoami(), "add key", name, ", ".join([level, *principals]))
    return key._asdict() | {"token": token}


def listing(found: Installation) -> list[dict[str, Any]]:
    with found.database.read() as conn:
        return [key._asdict() for key in keys.named(conn)]


def remove(found: Installation, typed: str) -> str:
    name = typed.strip().lower()
    with found.database.write() as conn:
        if name not in (known := [key.name for key in keys.named(conn)]):
            hint = did_you_mean(name, known) or " `dagbeat keys list` shows those there are."
            raise Refusal(f"There is no key {name!r}.{hint}")
        keys.remove(conn, name)
        access.record(conn, found.clock.now(), whoami(), "remove key", name)
    return name


def bearer(found: Installation, token: str) -> Caller | None:
    with found.database.read() as conn:
        key = keys.with_hash(conn, hashed(token))
    if key is None or ":" in key.name:
        return None
    return Caller(f"key:{key.name}", key.level, tuple(key.acts_as))


def new_link(found: Installation, url: str) -> str:
    """It signs one browser in, as the administrator. So one that is found in a log is spent."""
    with found.database.write() as conn:
        return f"{url}/sign-in?token={_issue(found, conn, LINK, whoami())}"


def sign_in(found: Installation, link_token: str) -> str | None:
    """Spends the link, and returns the browser's token."""
    if not (link := _live(found, LINK, link_token)):
        return None
    with found.database.write() as conn:
        is_first = keys.remove(conn, link.name)
        return _issue(found, conn, BROWSER, link.created_by) if is_first else None


def browser(found: Installation, token: str) -> Caller | None:
    key = _live(found, BROWSER, token)
    return Caller(key.created_by, key.level) if key else None


def sign_out(found: Installation, token: str) -> None:
    if key := _live(found, BROWSER, token):
        with found.database.write() as conn:
            keys.remove(conn, key.name)


def sign_all_out(found: Installation) -> int:
    """Voids unused links too. Returns the number of browsers."""
    with found.database.write() as conn:
        keys.remove_all(conn, LINK)
        return keys.remove_all(conn, BROWSER)


def _issue(found: Installation, conn: Connection, kind: str, user: str) -> str:
    token, now = secrets.token_urlsafe(32), found.clock.now()
    keys.remove_all(conn, kind, made_before=now - LIFETIMES[kind])
    keys.add(conn, KeyRow(kind + secrets.token_hex(8), "admin", (), now, user), hashed(token))
    return token


def _live(found: Installation, kind: str, token: str) -> KeyRow | None:
    with found.database.read() as conn:
        key = keys.with_hash(conn, hashed(token))
    if key and key.name.startswith(kind) and found.clock.now() - key.created_at < LIFETIMES[kind]:
        return key
    return None
