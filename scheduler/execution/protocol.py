"""What a supervisor of task processes offers to the executor or the worker that drives it.

An attempt starts in two steps. `reserve` gets it a process that runs nothing yet; the loop
commits the attempt with that process's identity; only then does `start` release it. So every
process that may run a task is on record, and a successor can end it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from dag_parser.spec.attempt import Assignment, Result
from dag_parser.spec.code import Code as Code
from dag_parser.spec.questions import AnyQuestion
from dag_parser.spec.stored import Name


@dataclass(frozen=True, slots=True)
class Process:
    """The leader of an attempt's process group."""

    pid: int
    born: float  # tells it from a later process with the same id


@dataclass(frozen=True, slots=True)
class Ready:
    token: str
    process: Process


@dataclass(frozen=True, slots=True)
class Asked:
    """A process waits for `answer`. A template has no token: it is no attempt."""

    ticket: int
    token: str | None
    code: Code
    question: AnyQuestion


@dataclass(frozen=True, slots=True)
class Ended:
    """Exactly one for each started attempt, once its whole process group has been killed."""

    token: str
    result: Result


@dataclass(frozen=True, slots=True)
class Refused:
    """In place of an answer: the asker raises this message."""

    message: str


Report = Ready | Asked | Ended


class Supervisor(Protocol):
    """Never blocks on users' code, and needs no thread."""

    def fileno(self) -> int:
        """Readable when `poll` has work to do."""

    def seconds_to_next_duty(self) -> float | None:
        """When `poll` must be called even if nothing is readable."""

    def poll(self) -> list[Report]: ...

    def warm(self, code: Code) -> None:
        """A hint that an attempt on this code is likely soon: have a spare process ready."""

    def forget(self, names: Collection[Name]) -> None:
        """These have changed: no later reservation may come of an import that read one."""

    def reserve(self, token: str, code: Code) -> Process | None:
        """A spare process at once, or else None now and `Ready` later."""

    def release(self, token: str) -> None:
        """Give up a reservation that was not started. Nothing more is reported for it."""

    def start(self, token: str, assignment: Assignment, log: Path, timeout: float | None) -> None:
        """Run the attempt. If its process has died since it was ready, it ends as interrupted."""

    def answer(self, ticket: int, value: object) -> None: ...

    def stop(self, token: str, *, at_once: bool = False) -> None:
        """End a started attempt: SIGTERM, then SIGKILL after a grace period or `at_once`."""

    def close(self) -> None:
        """Kill every process that this executor made."""
