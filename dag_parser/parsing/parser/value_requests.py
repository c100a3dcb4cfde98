"""A file that is being parsed asks ingest for variables and connections.

All parse children share one socket to ingest. For each question a child passes a new socket
through it, so that no child can get another's answer, or hold the others up for long.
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
    """What files get where there is no database: nothing, but for what they set themselves."""

    def __init__(self) -> None:
        self._set: dict[str, str | None] = {}

    def answer(self, question: ValueRequest) -> object:
        """Raises `DefinitionError` to refuse."""
        if isinstance(question, GetConnection):
            return self._stored(question.name)
        key = question.key
        before = self._set[key] if key in self._set else self._stored(question.name)
        if isinstance(question, SetVariable) and question.changes(cast(str | None, before)):
            self._store(question)
        return before

    def version(self, name: StoredName) -> str:
        """A text that changes with the value, and is safe to keep in the database."""
        if spelling := name.in_environment():
            return _slow_digest(spelling, os.environ[spelling])
        return self._stored_version(name)

    def _stored(self, name: StoredName) -> object:
        return None

    def _stored_version(self, name: StoredName) -> str:
        return ""

    def _store(self, wish: SetVariable) -> None:
        self._set[wish.key] = wish.value


@cache
def _slow_digest(spelling: str, value: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(value), os.fsencode(spelling), _ROUNDS).hex()


class IngestClient:
    """The supervisor of a parse child."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def ask(self, question: TaskRequest[T]) -> T:
        if not isinstance(question, ValueRequest):
            raise DefinitionError("Only a running task can ask for that. Move it into a task.")
        ours, theirs = socket.socketpair()
        with ours, ours.makefile("rb") as stream:
            ours.setblocking(True)  # whatever default timeout the file has set
            with theirs, socket.socket(fileno=os.dup(self._descriptor)) as shared:
                socket.send_fds(shared, [b"?"], [theirs.fileno()])
            ours.sendall(json.encode(question) + b"\n")
            value, problem = json.decode(stream.readline(), type=tuple[Raw, str | None])
        if problem:
            raise DefinitionError(problem)
        return cast(T, json.decode(value, type=question.answer))


def answer_one(shared: socket.socket, values: ValueSource) -> None:
    for descriptor in socket.recv_fds(shared, 1, 1)[1]:
        # A child may be killed at any moment, and its own error tells of that.
        with suppress(OSError, DecodeError), socket.socket(fileno=descriptor) as child:
            child.settimeout(_TIMEOUT_SECONDS)
            with child.makefile("rb") as stream:
                question = json.decode(stream.readline(), type=ValueRequest)
            try:
                reply = json.encode((values.answer(question), None))
            except DefinitionError as error:
                reply = json.encode((None, str(error)))
            child.sendall(reply + b"\n")
