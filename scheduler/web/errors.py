"""Turns exceptions into responses: JSON for programs, and a page for a person."""

import json
import logging
import re
from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import TimeoutError as PoolTimeout
from starlette.exceptions import HTTPException

from dag_parser.spec.errors import DefinitionError, ErrorWithArguments
from dag_parser.spec.masking import redacted
from scheduler.actions.access.caller import CALLER, Forbidden
from scheduler.errors import Conflict, UserError
from scheduler.store.db.database import OUTAGE

log = logging.getLogger("dagbeat")

WEBHOOKS = ("/webhook/", "/hooks/")
DATABASE_AWAY = (*OUTAGE, PoolTimeout)
_FOR_PROGRAMS = ("/api/", "/metrics", "/healthz", *WEBHOOKS)
_LOGIN_OF_URL = re.compile(r'://(?:[^\s/"\\]|\\[^nrt])*@')  # within one line of one JSON string
_PROBLEMS_SHOWN = 5
_UNROUTED = ("Not Found", "Method Not Allowed")


class UnmaskedJson(JSONResponse):
    """A JSON response in ASCII, since what users stored may hold half a surrogate pair."""

    def render(self, content: Any) -> bytes:
        """Encode the content as compact JSON."""
        return json.dumps(content, separators=(",", ":")).encode()


class Json(UnmaskedJson):
    """The API's usual response."""

    def render(self, content: Any) -> bytes:
        """Encode the content as compact JSON. Below `admin`, mask the password of every URL."""
        text = super().render(content).decode()
        # A dataset's URI turns up in schedules, remedies and hints, and not only in its own field.
        if not ((caller := CALLER.get()) and caller.sees_credentials):
            text = _LOGIN_OF_URL.sub(lambda login: redacted(login[0]), text)
        return text.encode()


def message_of(error: Exception) -> str:
    """Return an error's message, with the arguments that it names spelt as the API's fields."""
    return error.with_fields() if isinstance(error, ErrorWithArguments) else str(error)


def form_message_of(error: Exception) -> str:
    """Return an error's message for a form, which puts its labels in place of the fields."""
    return (isinstance(error, ErrorWithArguments) and error.in_form) or message_of(error)


def handle_errors(app: FastAPI) -> None:
    """Have the application answer every expected kind of error with `answer`."""
    for kind in (HTTPException, RequestValidationError, UserError, DefinitionError, *DATABASE_AWAY):
        app.add_exception_handler(kind, answer)


def answer(request: Request, error: Exception) -> Response:
    """Return the response for an error."""
    failure = _as_http(error, is_from_form="x-dagbeat-request" in request.headers)
    is_for_program = request.scope["path"].startswith(_FOR_PROGRAMS) or request.method == "POST"
    if request.app.state.pages and not is_for_program:
        from scheduler.web.pages.rendering import render
        from scheduler.web.sign_in import page

        if (status := failure.status_code) == 401:
            return page.show(request)
        message = failure.detail
        if isinstance(error, RequestValidationError):
            message = " ".join(map(_wrong_in_address, error.errors()[:_PROBLEMS_SHOWN]))
        return render(request, "error", {"status": status, "message": message}, status)
    detail = failure.detail
    if detail in _UNROUTED and request.scope["path"].startswith("/api/"):
        detail = f"No route takes {request.method} at this path. /api/v1/openapi.json lists them."
    return Json({"detail": detail}, failure.status_code, failure.headers)


def _as_http(error: Exception, *, is_from_form: bool) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RequestValidationError):
        # FastAPI's own answer repeats the input, which may be a secret.
        problems = (
            f"{_place(each['loc'], is_from_form)}: {each['msg']}"
            for each in error.errors()[:_PROBLEMS_SHOWN]
        )
        return HTTPException(422, "; ".join(problems))
    if isinstance(error, DATABASE_AWAY):
        log.warning("A request found the database away (%s).", type(error).__name__)
        return HTTPException(503, "The database is away. Try again.", {"Retry-After": "5"})
    status = 403 if isinstance(error, Forbidden) else 409 if isinstance(error, Conflict) else 400
    return HTTPException(status, (form_message_of if is_from_form else message_of)(error))


def _wrong_in_address(problem: dict[str, Any]) -> str:
    """Tell a person what is wrong with one parameter of a page's address."""
    name, kind = f"`{problem['loc'][:2][-1]}`", problem["type"]
    if kind == "missing":
        return f"This address lacks {name}."
    if kind.startswith("date"):
        return f"In this address, {name} must be a date such as 2026-03-01."
    if wanted := re.match(r"\w+ should ([^:]+?)(, unable to .*)?$", problem["msg"]):
        return f"In this address, {name} must {wanted[1].replace('valid integer', 'whole number')}."
    return f"In this address, {name} has a value that cannot be used."


def _place(path: Sequence[object], is_from_form: bool) -> str:
    """Name the part of a request that is invalid. For a form, that is one of its fields."""
    if is_from_form and path[1:]:
        return f"`{str(path[1])[:200]}`"
    return ".".join(map(str, path))[:200]
