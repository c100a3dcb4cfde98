"""An executor whose supervisor lives in the leader's own process, and ends with it."""

from collections.abc import Collection, Sequence
from pathlib import Path

from sqlalchemy import Connection

from dag_parser.spec.variables import StoredName
from scheduler.executors.log_paths import fresh_log
from scheduler.executors.protocol import (
    Executor,
    Orders,
    Placed,
    Placement,
    ProcessKey,
    Report,
    Running,
)
from scheduler.executors.supervisor.protocol import Ended, PinnedCode, Ready, Requested, Supervisor


class EmbeddedExecutor(Executor):
    """The executor of `dags test` and `simulate`, whose attempts need not outlive the command."""

    must_adopt = False

    def __init__(self, supervisor: Supervisor, log_folder: Path) -> None:
        self._supervisor, self._log_folder = supervisor, log_folder
        self._reserved: set[str] = set()
        self._running: dict[str, Running] = {}
        self._reports: list[Placed | Requested | Ended] = []
        self._placed: list[Placed] = []

    def seconds_to_next_poll(self) -> float | None:
        return self._supervisor.seconds_to_next_poll()

    def poll(self) -> bool:
        self._reports += [
            Placed(each.token, Placement(each.process)) if isinstance(each, Ready) else each
            for each in self._supervisor.poll()
        ]
        return bool(self._reports)

    def adopt(self, conn: Connection, recorded: Sequence[Running]) -> list[Running]:
        return list(self._running.values())

    def collect(self, conn: Connection) -> list[Report]:
        return list(self._reports)

    def claim_on(self, queue: str) -> None:
        return None

    def reserve(self, token: str, key: ProcessKey, code: PinnedCode, queue: str | None) -> None:
        self._reserved.add(token)
        if process := self._supervisor.reserve(token, code):
            self._placed.append(Placed(token, Placement(process)))

    def placements(self) -> list[Placed]:
        placed, self._placed = self._placed, []
        return placed

    def release(self, token: str) -> None:
        if token in self._reserved:
            self._reserved.remove(token)
            self._supervisor.release(token)

    def forget(self, names: Collection[StoredName]) -> None:
        self._supervisor.forget(names)

    def save(self, conn: Connection, orders: Orders) -> None:
        """Store nothing, since no later leader can adopt its attempts."""

    def send(self, orders: Orders) -> None:
        for report in self._reports:
            if isinstance(report, Ended):
                self._running.pop(report.token, None)
        asked = (report for report in self._reports if isinstance(report, Requested))
        self._reports = [report for report in asked if report.ticket not in orders.answers]
        for attempt, timeout in orders.starts:
            self._reserved.remove(attempt.token)
            self._running[attempt.token] = attempt
            log = fresh_log(self._log_folder, attempt.assignment)
            self._supervisor.start(attempt.token, attempt.assignment, log, timeout)
        for ticket, value in orders.answers.items():
            self._supervisor.answer(ticket, value)
        for token in orders.stops:
            self._supervisor.stop(token)
        for code in orders.warm:
            self._supervisor.warm(code)

    def close(self) -> None:
        self._supervisor.close()
