"""Bearer keys, and signing a browser in."""

import re
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection

from dag_parser.spec.errors import did_you_mean
from scheduler.actions.access import identity
from scheduler.actions.installation import Installation, whoami
from scheduler.actions.triggers.webhooks import hashed
from scheduler.errors import UserError
from scheduler.rules.access.callers import Caller, Level
from scheduler.store.access import api_keys, audit
from scheduler.store.access.api_keys import KeyRow

LINK, BROWSER = "link:", "browser:"
LIFETIMES = {LINK: timedelta(days=1), BROWSER: timedelta(days=30)}

_NAME = re.compile(r"[a-z0-9][a-z0-9_.@-]{0,99}")


def add(
    installation: Installation, typed: str, level: Level, acts_as: Sequence[str]
) -> dict[str, Any]:
    """The result holds the token, which cannot be had again."""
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
        audit.record(conn, now, whoami(), "add key", name, ", ".join([level, *principals]))
    return key._asdict() | {"token": token}


def listing(installation: Installation) -> list[dict[str, Any]]:
    with installation.database.read() as conn:
        return [key._asdict() for key in api_keys.named(conn)]


def remove(installation: Installation, typed: str) -> str:
    name = typed.strip().lower()
    with installation.database.write() as conn:
        if name not in (known := [key.name for key in api_keys.named(conn)]):
            hint = did_you_mean(name, known) or " `dagbeat keys list` shows those there are."
            raise UserError(f"There is no key {name!r}.{hint}")
        api_keys.remove(conn, name)
        audit.record(conn, installation.clock.now(), whoami(), "remove key", name)
    return name


def bearer(installation: Installation, token: str) -> Caller | None:
    with installation.database.read() as conn:
        key = api_keys.with_hash(conn, hashed(token))
    if key is None or ":" in key.name:
        return None
    return Caller(f"key:{key.name}", key.level, tuple(key.acts_as))


def new_link(installation: Installation, url: str) -> str:
    """It signs one browser in, as the administrator. So one that is found in a log is spent."""
    with installation.database.write() as conn:
        return f"{url}/sign-in?token={_issue(installation, conn, LINK, whoami())}"


def sign_in(installation: Installation, link_token: str) -> str | None:
    """Spends the link, and returns the browser's token."""
    if not (link := _live(installation, LINK, link_token)):
        return None
    with installation.database.write() as conn:
        is_first = api_keys.remove(conn, link.name)
        return _issue(installation, conn, BROWSER, link.created_by) if is_first else None


def browser(installation: Installation, token: str) -> Caller | None:
    key = _live(installation, BROWSER, token)
    return Caller(key.created_by, key.level) if key else None


def sign_out(installation: Installation, token: str) -> None:
    if key := _live(installation, BROWSER, token):
        with installation.database.write() as conn:
            api_keys.remove(conn, key.name)


def sign_all_out(installation: Installation) -> int:
    """Voids unused links too. Returns the number of browsers."""
    with installation.database.write() as conn:
        api_keys.remove_all(conn, LINK)
        return api_keys.remove_all(conn, BROWSER)


def _issue(installation: Installation, conn: Connection, kind: str, user: str) -> str:
    token, now = secrets.token_urlsafe(32), installation.clock.now()
    api_keys.remove_all(conn, kind, made_before=now - LIFETIMES[kind])
    api_keys.add(conn, KeyRow(kind + secrets.token_hex(8), "admin", (), now, user), hashed(token))
    return token


def _live(installation: Installation, kind: str, token: str) -> KeyRow | None:
    with installation.database.read() as conn:
        key = api_keys.with_hash(conn, hashed(token))
    if (
        key
        and key.name.startswith(kind)
        and installation.clock.now() - key.created_at < LIFETIMES[kind]
    ):
        return key
    return None
