"""Signs people in and out of the pages, and lists and ends their sessions."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

from sqlalchemy import Connection

from dag_parser.spec.errors import did_you_mean
from scheduler.actions.access import identity, keys
from scheduler.actions.access.caller import whoami
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Result, from_attributes
from scheduler.actions.triggers.webhooks import hashed
from scheduler.errors import UserError
from scheduler.rules.access.callers import Caller, Level
from scheduler.rules.access.sign_in import person_name
from scheduler.store.access import audit, sessions
from scheduler.store.access.sessions import Kind, SessionRow

# The provider is asked only at sign-in, so a short session is what makes a change of groups count.
LIFETIMES: dict[Kind, timedelta] = {
    "unused link": timedelta(days=1),
    "link": timedelta(days=30),
    "key": timedelta(days=30),
    "sso": timedelta(hours=12),
}


class Session(Result):
    """A signed-in browser, or a sign-in link that has yet to be used."""

    id: str
    name: str
    level: Level
    acts_as: Sequence[str]
    kind: Annotated[Kind, Doc("How the browser signed in, unless it is an `unused link`.")]
    invited_by: Annotated[str | None, Doc("Who made its link.")]
    created_at: datetime
    expires_at: datetime


class Cookie(NamedTuple):
    """The token that a browser keeps, and for how long."""

    token: str
    lifetime: timedelta


def new_link(
    installation: Installation,
    url: str,
    name: str | None = None,
    level: Level = "admin",
    acts_as: Sequence[str] = (),
) -> str:
    """Return a link that signs one browser in as a person, by default the caller, and only once."""
    by = whoami()
    with installation.database.write() as conn:
        principals = keys.principals_at(conn, level, acts_as, "A person")
        person = Caller(by if name is None else person_name(name), level, principals)
        if name is not None:
            identity.record(installation, conn, "invite", person.name, _rights(person))
        token = _open(installation, conn, "unused link", person, invited_by=by).token
    return f"{url}/sign-in?token={token}"


def is_invitation(installation: Installation, token: str) -> bool:
    """Return whether this is the token of an unused link that one person made for another."""
    link = _with_token(installation, token)
    return link is not None and link.kind == "unused link" and link.name != link.invited_by


def sign_in_by_link(installation: Installation, token: str) -> Cookie | None:
    """Use up a link and open its session. None means that the link is not valid."""
    link = _with_token(installation, token)
    if link is None or link.kind != "unused link":
        return None
    with installation.database.write() as conn:
        if not sessions.remove(conn, [link.id]):  # another browser was quicker
            return None
        return _open(installation, conn, "link", _caller(link), invited_by=link.invited_by)


def sign_in_by_key(installation: Installation, token: str) -> Cookie | None:
    """Open a session with a key's name and rights. None means that there is no such key."""
    if (caller := keys.bearer(installation, token)) is None:
        return None
    with installation.database.write() as conn:
        return _open(installation, conn, "key", caller, key_hash=hashed(token))


def sign_in_by_provider(installation: Installation, person: Caller) -> Cookie:
    """Open a session for a person whom the single sign-on provider has identified."""
    with installation.database.write() as conn:
        return _open(installation, conn, "sso", person)


def of_browser(installation: Installation, token: str) -> tuple[str, Caller] | None:
    """Return the id and the caller of the session whose cookie holds this token, if any."""
    session = _with_token(installation, token)
    return (session.id, _caller(session)) if session and session.kind != "unused link" else None


def sign_out(installation: Installation, session_id: str) -> None:
    """End a browser's own session."""
    with installation.database.write() as conn:
        sessions.remove(conn, [session_id])


def listing(installation: Installation) -> list[Session]:
    """Return every session and unused link, oldest first."""
    with installation.database.read() as conn:
        rows = sessions.valid(conn, installation.clock.now())
    return [from_attributes(Session, row) for row in rows]


def end(installation: Installation, typed: str) -> list[Session]:
    """End the session with this id, or every session and link with this name, and return them."""
    wanted = " ".join(typed.split()).casefold()
    with installation.database.write() as conn:
        rows = sessions.valid(conn, installation.clock.now())
        chosen = [row for row in rows if wanted in (row.id, row.name.casefold())]
        if not chosen:
            hint = did_you_mean(wanted, {row.name for row in rows})
            hint = hint or " `dagbeat sessions list` shows those there are."
            raise UserError(f"No session has the id or the name {typed.strip()!r}.{hint}")
        return _end(installation, conn, chosen)


def end_all(installation: Installation) -> list[Session]:
    """End every session and unused link, and return them."""
    with installation.database.write() as conn:
        return _end(installation, conn, sessions.valid(conn, installation.clock.now()))


def _end(installation: Installation, conn: Connection, rows: list[SessionRow]) -> list[Session]:
    sessions.remove(conn, [row.id for row in rows])
    for row in rows:
        identity.record(installation, conn, "end session", row.name, f"{row.kind}, {row.id}")
    return [from_attributes(Session, row) for row in rows]


def _open(
    installation: Installation,
    conn: Connection,
    kind: Kind,
    who: Caller,
    *,
    invited_by: str | None = None,
    key_hash: str | None = None,
) -> Cookie:
    token, now = secrets.token_urlsafe(32), installation.clock.now()
    times = now, now + LIFETIMES[kind]
    holder = who.name, who.level, who.acts_as
    row = SessionRow(secrets.token_hex(8), kind, *holder, *times, invited_by, key_hash)
    sessions.add(conn, row, hashed(token))
    if kind != "unused link":
        audit.record(conn, now, who.name, "sign in", who.name, f"by {kind}: {_rights(who)}")
    return Cookie(token, LIFETIMES[kind])


def _with_token(installation: Installation, token: str) -> SessionRow | None:
    with installation.database.read() as conn:
        return sessions.with_hash(conn, hashed(token), installation.clock.now())


def _caller(session: SessionRow) -> Caller:
    return Caller(session.name, session.level, tuple(session.acts_as))


def _rights(who: Caller) -> str:
    return ", ".join([who.level, *who.acts_as])
