"""An executor whose supervisor lives in the leader's own process, and ends with it."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from dag_parser.spec.attempt import Assignment
from dag_parser.spec.stored import Name
from scheduler.execution.logs import log_of
from scheduler.execution.protocol import Asked, Code, Ended, Ready, Supervisor
from scheduler.executors.protocol import Key, Orders, Place, Placed, Report, Running


def fresh_log(folder: Path, assignment: Assignment) -> Path:
    """Where a process that is about to start writes. Of polls, only the last one's log is kept."""
    path = log_of(folder, assignment)
    if assignment.poll:
        with suppress(OSError):
            path.unlink()
    return path


class EmbeddedExecutor:
    """See `Executor`. It serves `dags test`, whose attempts need not outlive it."""

    must_adopt = False

    def __init__(self, supervisor: Supervisor, log_folder: Path) -> None:
        self._supervisor, self._log_folder = supervisor, log_folder
        self._reserved: set[str] = set()
        self._running: dict[str, Running] = {}
        self._reports: list[Placed | Asked | Ended] = []
        self._placed: list[Placed] = []

    def seconds_to_next_duty(self) -> float | None:
        return self._supervisor.seconds_to_next_duty()

    def poll(self) -> bool:
        self._reports += [
            Placed(each.token, Place(each.process)) if isinstance(each, Ready) else each
            for each in self._supervisor.poll()
        ]
        return bool(self._reports)

    def adopt(self, conn: Connection, recorded: Sequence[Running]) -> list[Running]:
        return list(self._running.values())

    def collect(self, conn: Connection) -> list[Report]:
        return list(self._reports)

    def claim_on(self, queue: str) -> None:
        return None

    def reserve(self, token: str, key: Key, code: Code, queue: str | None) -> None:
        self._reserved.add(token)
        if process := self._supervisor.reserve(token, code):
            self._placed.append(Placed(token, Place(process)))

    def placements(self) -> list[Placed]:
        placed, self._placed = self._placed, []
        return placed

    def release(self, token: str) -> None:
        if token in self._reserved:
            self._reserved.remove(token)
            self._supervisor.release(token)

    def forget(self, names: Collection[Name]) -> None:
        self._supervisor.forget(names)

    def save(self, conn: Connection, orders: Orders) -> None:
        """It keeps nothing in the database."""

    def send(self, orders: Orders) -> None:
        for report in self._reports:
            if isinstance(report, Ended):
                self._running.pop(report.token, None)
        asked = (report for report in self._reports if isinstance(report, Asked))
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
