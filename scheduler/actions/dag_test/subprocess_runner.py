"""`dags test --python`: loads the file, and runs its tasks, in another interpreter."""

import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import msgspec
from msgspec import Raw, msgpack

from dag_parser import interpreter
from dag_parser.runtime.fork_server.messages import (
    TO_SUPERVISOR,
    Answer,
    Ask,
    Described,
    Done,
    Start,
    ToSupervisor,
    frame,
    take_message,
)
from dag_parser.spec.attempt import Assignment, Result
from dag_parser.spec.dag import DagSpec
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import Supervisor, TaskRequest
from dag_parser.spec.variables import PRIVATE_VARIABLES
from scheduler.errors import UserError

_START_SECONDS = 30
_EXIT_SECONDS = 5


@contextmanager
def started(
    python: str, folder: Path, path: Path, dialects: Mapping[str, DialectName]
) -> Iterator["SubprocessRunner"]:
    """Start the interpreter on the file, and end it when the block ends."""
    interpreter.check(python, _START_SECONDS)
    environment = interpreter.environment(python)
    for name in PRIVATE_VARIABLES:
        environment.pop(name, None)
    ours, theirs = socket.socketpair()
    with theirs:
        given = str(theirs.fileno()), str(folder), str(path), msgspec.json.encode(dialects).decode()
        process = subprocess.Popen(
            interpreter.command(python, "dag_parser.runtime.foreground", *given),
            pass_fds=[theirs.fileno()],
            env=environment,
        )
    try:
        with ours:
            yield SubprocessRunner(python, process, ours)
    finally:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_EXIT_SECONDS)
        process.kill()
        process.wait()


class SubprocessRunner:
    """The command's end of the channel to `dag_parser.runtime.foreground`."""

    def __init__(self, python: str, process: subprocess.Popen[bytes], end: socket.socket) -> None:
        self._python, self._process, self._socket = python, process, end
        self._received = bytearray()

    def specs(self, supervisor: Supervisor) -> dict[str, DagSpec]:
        """Wait for the file to load, and return its DAGs."""
        described = self._answer_until_done(supervisor)
        assert isinstance(described, Described)
        if described.error:
            raise UserError(described.error)
        return msgspec.json.decode(described.specs, type=dict[str, DagSpec])

    def perform(self, assignment: Assignment, supervisor: Supervisor) -> Result:
        """Have the other interpreter run an attempt, and answer its requests until it ends."""
        self._socket.sendall(frame(Start(assignment, b"", None)))
        done = self._answer_until_done(supervisor)
        assert isinstance(done, Done)
        return done.result

    def _answer_until_done(self, supervisor: Supervisor) -> ToSupervisor:
        while isinstance(message := self._receive(), Ask):
            value, problem = None, None
            try:
                value = supervisor.ask(cast(TaskRequest[Any], message.question))
            except DefinitionError as error:
                problem = str(error)
            self._socket.sendall(frame(Answer(message.number, Raw(msgpack.encode(value)), problem)))
        return message

    def _receive(self) -> ToSupervisor:
        while (message := take_message(self._received, TO_SUPERVISOR)) is None:
            if not (received := self._socket.recv(2**16)):
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_EXIT_SECONDS)
                raise UserError(
                    f"The process of {self._python} ended in the middle of the test, with status "
                    f"{self._process.returncode}."
                )
            self._received += received
        return message
