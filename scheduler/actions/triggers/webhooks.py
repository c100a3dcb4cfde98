"""Finds and authenticates the trigger of a webhook call, and passes the call to the leader."""

import hashlib
import hmac
import os
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy.exc import SQLAlchemyError

from dag_parser.spec.triggers import WebhookSpec
from scheduler.actions.installation import Installation
from scheduler.rules.requests import Answer, WebhookCalled
from scheduler.store import triggers
from scheduler.store.ingest import former_ids
from scheduler.store.leadership import inbox
from scheduler.store.triggers import TriggerRow

PATIENCE_SECONDS = 30


class Credentials(NamedTuple):
    """What a call presents: a bearer token, and the signatures of its body."""

    token: str | None
    signatures: Sequence[str]


def new_token() -> tuple[str, str]:
    """Return a token, and the hash that is stored. It is random, so a fast hash is enough."""
    token = f"dbw_{secrets.token_urlsafe(32)}"
    return token, hashed(token)


def hashed(token: str) -> str:
    """Return the hash by which a token is stored."""
    return hashlib.sha256(token.encode()).hexdigest()


def candidates(
    installation: Installation, dag_id: str | None, trigger_id: str | None
) -> list[TriggerRow]:
    """Return the webhooks that a call's path may mean, with those that are on first."""
    if not (dag_id or trigger_id or "").isprintable():
        return []
    with installation.database.read() as conn:
        # Callers are other people's systems, so the path with a former id goes on working.
        dag_id = dag_id and (former_ids.present_id(conn, dag_id) or dag_id)
        rows = triggers.load(conn, [dag_id] if dag_id else None, id_=trigger_id, kinds=["webhook"])
    return sorted(rows, key=lambda row: bool(row.off_reason))


def credential_problem(row: TriggerRow) -> str | None:
    """Return why nobody could call the webhook, as far as this process can tell."""
    assert isinstance(row.spec, WebhookSpec)
    if name := row.spec.secret_env:
        return None if os.environ.get(name) else f"{name} is not set in the scheduler's environment"
    if row.state.token_hash is None:
        return f"it has no token yet: run `dagbeat triggers rotate-token {row.id}`"
    return None


def accepts(row: TriggerRow, credentials: Credentials, body: bytes) -> bool:
    """Return whether the credentials are right for this webhook and this body."""
    assert isinstance(row.spec, WebhookSpec)
    if credential_problem(row):
        return False
    if name := row.spec.secret_env:
        expected = "sha256=" + hmac.digest(os.fsencode(os.environ[name]), body, "sha256").hex()
        given = [signature.strip().lower() for signature in credentials.signatures]
    else:
        expected, given = str(row.state.token_hash), [hashed(credentials.token or "")]
    return any(hmac.compare_digest(expected.encode(), each.encode()) for each in given)


def deliver(installation: Installation, calls: Sequence[WebhookCalled]) -> list[Answer | None]:
    """Post the calls, and return the leader's answers, with None for one that came too late."""
    database, deadline = installation.database, time.monotonic() + PATIENCE_SECONDS
    with database.write() as conn:
        ids = [installation.post(conn, call, awaited=True) for call in calls]
    answers: dict[int, Answer] = {}
    pause = 0.002
    while len(answers) < len(ids) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 1.3, 0.1)
        # The calls are stored and will run, so an outage must not make their callers repeat them.
        with suppress(SQLAlchemyError), database.read() as conn:
            answers = inbox.answers_to(conn, ids)
    with suppress(SQLAlchemyError), database.write() as conn:
        inbox.save_answers(conn, dict.fromkeys(answers))
    return [answers.get(id_) for id_ in ids]
