"""A supervisor without processes, for `dags test`."""

import os
from collections import deque
from collections.abc import Collection
from pathlib import Path

from dag_parser.spec.attempt import Assignment
from dag_parser.spec.variables import StoredName
from scheduler.executors.supervisor.protocol import PinnedCode, Process, Report, Supervisor


class InlineSupervisor(Supervisor):
    """Queues the attempts that the engine starts, for the runner to perform one by one."""

    def __init__(self) -> None:
        self.due: deque[tuple[str, Assignment]] = deque()  # started, and not yet performed
        self.reports: list[Report] = []
        self.answers: dict[int, object] = {}
        self.stopped: set[str] = set()

    def poll(self) -> list[Report]:
        reports, self.reports = self.reports, []
        return reports

    def reserve(self, token: str, code: PinnedCode) -> Process:
        # No process was born at 0, so nothing that ends an attempt by its record can hit this one.
        return Process(os.getpid(), 0.0)

    def start(self, token: str, assignment: Assignment, log: Path, timeout: float | None) -> None:
        self.due.append((token, assignment))

    def answer(self, ticket: int, value: object) -> None:
        self.answers[ticket] = value

    def stop(self, token: str, *, at_once: bool = False) -> None:
        self.stopped.add(token)

    # The rest of `Supervisor` is about processes.

    def fileno(self) -> int:
        return -1

    def seconds_to_next_poll(self) -> None:
        return None

    def warm(self, code: PinnedCode) -> None: ...

    def release(self, token: str) -> None: ...

    def forget(self, names: Collection[StoredName]) -> None: ...

    def close(self) -> None: ...
