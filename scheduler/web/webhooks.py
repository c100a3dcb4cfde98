"""`POST /webhook/{dag_id}` and `POST /hooks/{trigger_id}`."""

import asyncio
import logging
import math
import time
from collections import defaultdict

from fastapi import APIRouter, HTTPException, Request
from sqlalchemy.exc import SQLAlchemyError
from starlette.requests import ClientDisconnect

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.json_values import to_json
from dag_parser.spec.limits import MAX_ID_LENGTH, MAX_PAYLOAD_BYTES
from dag_parser.spec.triggers import WebhookSpec
from scheduler.actions import user_input
from scheduler.actions.installation import Installation
from scheduler.actions.triggers import webhooks
from scheduler.errors import UserError
from scheduler.rules.access.rate_limit import RateLimiter
from scheduler.rules.requests import Answer, WebhookCalled
from scheduler.rules.states import Outcome
from scheduler.store.triggers import TriggerRow

log = logging.getLogger("dagbeat")

_SIGNATURES = ("x-hub-signature-256", "x-daggle-signature", "x-dagbeat-signature")
_KEYS = ("idempotency-key", "x-idempotency-key", "x-github-delivery")
# The leader answers a batch in one pass, so this bounds what a burst can cost a tick.
_BATCH = 25
_ESCAPED_GROWTH = 6  # stored JSON is ASCII
_UNSURE = "The call may not have been stored. Send it again, with the same Idempotency-Key."

Reply = dict[str, str | None]


class Webhooks:
    """Authenticates and rate-limits calls, and passes them to the leader in batches."""

    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._limiters: defaultdict[str, RateLimiter] = defaultdict(RateLimiter)
        self._waiting: list[tuple[WebhookCalled, asyncio.Future[Answer | None]]] = []
        self._sender: asyncio.Task[None] | None = None
        self._warned_of: set[str] = set()
        self.router = APIRouter(include_in_schema=False)
        self.router.post("/webhook/{dag_id:path}", status_code=202)(self._by_dag)
        self.router.post("/hooks/{trigger_id}", status_code=202)(self._by_id)

    async def _by_dag(self, dag_id: str, request: Request) -> Reply:
        return await self._handle(request, dag_id, None)

    async def _by_id(self, trigger_id: str, request: Request) -> Reply:
        return await self._handle(request, None, trigger_id)

    async def _handle(self, request: Request, dag_id: str | None, trigger_id: str | None) -> Reply:
        if "origin" in request.headers or "sec-fetch-site" in request.headers:
            raise HTTPException(403, "Calls from web pages are refused.")
        body = await _body(request)
        try:
            rows = await asyncio.to_thread(
                webhooks.candidates, self._installation, dag_id, trigger_id
            )
        except SQLAlchemyError:
            raise HTTPException(503, "The database is away. Try again.", _retry_after(5)) from None
        if not rows or not (dag_id or trigger_id):
            raise HTTPException(404, "There is no such webhook.")
        row = self._authenticated(rows, request, body)
        assert isinstance(row.spec, WebhookSpec)
        if wait := self._limiters[row.id].take(row.spec.rate_limit, time.monotonic()):
            limit = f"This webhook takes {row.spec.rate_limit:,} calls a minute."
            raise HTTPException(429, limit, _retry_after(wait))
        answer = await self._answer(_call(row, request, body))
        if answer is None:
            raise HTTPException(503, _UNSURE, _retry_after(5))
        if answer.refusal:  # as when an edit gave the trigger a new id just now
            raise HTTPException(503, f"{answer.refusal} Try again.", _retry_after(1))
        outcome, run_id, reason, full = answer.value
        if outcome == Outcome.REFUSED:
            raise HTTPException(
                429 if full else 409, f"Refused: {reason}", _retry_after(5) if full else {}
            )
        about = {"dag_id": row.dag_id, "trigger_id": row.id}
        return about | {"outcome": outcome, "run_id": run_id, "reason": reason}

    def _authenticated(self, rows: list[TriggerRow], request: Request, body: bytes) -> TriggerRow:
        scheme, _, token = request.headers.get("authorization", "").strip().partition(" ")
        signatures = [request.headers[name] for name in _SIGNATURES if name in request.headers]
        credentials = webhooks.Credentials(
            token.strip() if scheme.lower() == "bearer" else None, signatures
        )
        for row in rows:
            if webhooks.accepts(row, credentials, body):
                return row
            if (problem := webhooks.credential_problem(row)) and row.id not in self._warned_of:
                self._warned_of.add(row.id)
                log.warning("Webhook %s of %s refuses every call: %s.", row.id, row.dag_id, problem)
        challenge = {"WWW-Authenticate": "Bearer"}
        raise HTTPException(401, "The token or the signature is missing or wrong.", challenge)

    async def _answer(self, call: WebhookCalled) -> Answer | None:
        future: asyncio.Future[Answer | None] = asyncio.Future()
        self._waiting.append((call, future))
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_batches())
        try:
            # Behind a leader that is stuck, each batch ahead of this call takes the full time.
            return await asyncio.wait_for(future, webhooks.PATIENCE_SECONDS)
        except TimeoutError:
            self._waiting = [each for each in self._waiting if not each[1].done()]
            return None

    async def _send_batches(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:_BATCH], self._waiting[_BATCH:]
            try:
                calls = [call for call, _ in batch]
                answers = await asyncio.to_thread(webhooks.deliver, self._installation, calls)
            except SQLAlchemyError:
                answers = [None] * len(batch)
            for (_, future), answer in zip(batch, answers, strict=True):
                if not future.done():
                    future.set_result(answer)


def _retry_after(seconds: float) -> dict[str, str]:
    return {"Retry-After": str(math.ceil(seconds))}


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_PAYLOAD_BYTES:
                raise HTTPException(413, f"The body may have {MAX_PAYLOAD_BYTES:,} bytes.")
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut off.") from None
    return bytes(body)


def _call(row: TriggerRow, request: Request, body: bytes) -> WebhookCalled:
    key = next(filter(None, map(request.headers.get, _KEYS)), None)
    try:
        value = (
            user_input.json_value(body, "The body", "Send JSON, or nothing.")
            if body.strip()
            else {}
        )
        payload = to_json(value, "The body", _ESCAPED_GROWTH * MAX_PAYLOAD_BYTES)
        key = key and user_input.name(key, "The idempotency key", MAX_ID_LENGTH)
    except (UserError, DefinitionError) as error:
        raise HTTPException(400, str(error)) from None
    return WebhookCalled(row.dag_id, row.id, payload, key)
