"""Lets a file that is being parsed ask ingest for variables and connections.

All children share one socket to ingest. For each request a child passes a new socket through it, so
that no child can get another's answer, or hold the others up for long.
"""

import hashlib
import os
import socket
from contextlib import suppress
from functools import cache
from typing import TypeVar, cast

from msgspec import DecodeError, Raw, json

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import GetConnection, SetVariable, TaskRequest, ValueRequest
from dag_parser.spec.variables import StoredName

T = TypeVar("T")

_TIMEOUT_SECONDS = 5
_ROUNDS = 20_000


class ValueSource:
    """Gives a parsed file only the variables that files have set. A subclass adds stored ones."""

    def __init__(self) -> None:
        self._set: dict[str, str | None] = {}

    def answer(self, request: ValueRequest) -> object:
        """Return the value as it was before the request. Raise `DefinitionError` to refuse."""
        if isinstance(request, GetConnection):
            return self._stored(request.name)
        key = request.key
        before = self._set[key] if key in self._set else self._stored(request.name)
        if isinstance(request, SetVariable) and request.changes(cast(str | None, before)):
            self._store(request)
        return before

    def version(self, name: StoredName) -> str:
        """Return a text that changes with the value, and is safe to keep in the database."""
        if variable := name.in_environment():
            return _slow_digest(variable, os.environ[variable])
        return self._stored_version(name)

    def _stored(self, name: StoredName) -> object:
        return None

    def _stored_version(self, name: StoredName) -> str:
        return ""

    def _store(self, request: SetVariable) -> None:
        self._set[request.key] = request.value


@cache
def _slow_digest(variable: str, value: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(value), os.fsencode(variable), _ROUNDS).hex()


class IngestClient:
    """The `Supervisor` of a parser's child, which sends the child's requests to ingest."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def ask(self, request: TaskRequest[T]) -> T:
        """Return ingest's answer about a variable or a connection. Refuse any other request."""
        if not isinstance(request, ValueRequest):
            raise DefinitionError("Only a running task can ask for that. Move it into a task.")
        ours, theirs = socket.socketpair()
        with ours, ours.makefile("rb") as stream:
            ours.setblocking(True)  # whatever default timeout the file has set
            with theirs, socket.socket(fileno=os.dup(self._descriptor)) as shared:
                socket.send_fds(shared, [b"?"], [theirs.fileno()])
            ours.sendall(json.encode(request) + b"\n")
            value, problem = json.decode(stream.readline(), type=tuple[Raw, str | None])
        if problem:
            raise DefinitionError(problem)
        return cast(T, json.decode(value, type=request.answer))


def answer_one(shared: socket.socket, values: ValueSource) -> None:
    """Answer the next request that a child has passed through the shared socket."""
    for descriptor in socket.recv_fds(shared, 1, 1)[1]:
        # A child may be killed at any moment, and its own error tells of that.
        with suppress(OSError, DecodeError), socket.socket(fileno=descriptor) as child:
            child.settimeout(_TIMEOUT_SECONDS)
            with child.makefile("rb") as stream:
                request = json.decode(stream.readline(), type=ValueRequest)
            try:
                reply = json.encode((values.answer(request), None))
            except DefinitionError as error:
                reply = json.encode((None, str(error)))
            child.sendall(reply + b"\n")
