"""The interface of a supervisor of task processes, for the executor or the worker that drives it.

An attempt starts in two steps. `reserve` gets it a process that runs nothing yet; the loop
commits the attempt with that process's identity; only then does `start` release it. So every
process that may run a task is in the database, and a later leader can end it.
"""

import socket
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from msgspec import Raw, Struct, msgpack

from dag_parser.spec.attempt import Assignment, Result
from dag_parser.spec.code import PinnedCode as PinnedCode
from dag_parser.spec.task_requests import AnyTaskRequest
from dag_parser.spec.variables import StoredName

MAX_EARLY_FORKS = 256  # the processes that are forked ahead of ticks
HOST = socket.gethostname()


@dataclass(frozen=True, slots=True)
class Process:
    """The first process of an attempt, which leads its process group."""

    pid: int
    born: float  # tells it from a later process with the same id


@dataclass(frozen=True, slots=True)
class Ready:
    """A report that a reservation has its process."""

    token: str
    process: Process


@dataclass(frozen=True, slots=True)
class Requested:
    """A report that a process waits for `answer`. A warm process has no token."""

    ticket: int
    token: str | None
    code: PinnedCode
    question: AnyTaskRequest


@dataclass(frozen=True, slots=True)
class Ended:
    """The one report of a started attempt's result, made once its process group has been killed."""

    token: str
    result: Result


@dataclass(frozen=True, slots=True)
class Refused:
    """An answer that makes the requesting task raise this message."""

    message: str


def too_large(error: ValueError) -> Refused:
    """Return the refusal that replaces an answer which does not fit a message."""
    return Refused(f"{error}. Ask the scheduler for less at a time.")


Report = Ready | Requested | Ended


class Supervisor(Protocol):
    """Manages task processes. It never blocks on users' code, and needs no thread."""

    def fileno(self) -> int:
        """Return a descriptor that is readable when `poll` has work to do."""

    def seconds_to_next_poll(self) -> float | None:
        """Return how soon `poll` must be called even if nothing is readable."""

    def poll(self) -> list[Report]:
        """Do the work that is due, without waiting, and return the reports since the last call."""

    def warm(self, code: PinnedCode) -> None:
        """Have a spare process ready, since an attempt on this code is likely soon."""

    def forget(self, names: Collection[StoredName]) -> None:
        """Stop using any import of a DAG file that read these variables or connections."""

    def reserve(self, token: str, code: PinnedCode) -> Process | None:
        """Return a spare process, or else None now and a `Ready` report later."""

    def release(self, token: str) -> None:
        """Give up a reservation that was not started. Nothing more is reported for it."""

    def start(self, token: str, assignment: Assignment, log: Path, timeout: float | None) -> None:
        """Run the attempt. If its process has died since it was ready, it ends as interrupted."""

    def answer(self, ticket: int, value: object) -> None:
        """Send a value, or a `Refused`, to the process whose `Requested` report had this ticket."""

    def stop(self, token: str, *, at_once: bool = False) -> None:
        """End a started attempt: SIGTERM, then SIGKILL after a grace period or `at_once`."""

    def close(self) -> None:
        """Kill every process that this supervisor has made."""


class Reply(Struct, frozen=True):
    """An encoded answer, for passing between processes."""

    value: Raw
    problem: str | None = None  # why there is no value


def reply_of(answer: object) -> Reply:
    """Encode an answer or a refusal."""
    if isinstance(answer, Refused):
        return Reply(Raw(msgpack.encode(None)), answer.message)
    return Reply(Raw(msgpack.encode(answer)))
