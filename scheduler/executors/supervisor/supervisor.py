"""The supervisor, which runs each attempt in a fork of a process that has imported its DAG.

    supervisor -- reaper
        `-- fork server -- [layers of libraries] -- warm process -- attempt
                                            `-- cold attempt

There is a fork server for each interpreter. Each process leads its own session and has its own
channel to the supervisor. With `fresh_interpreters` there are no warm processes, and the fork
server starts a new interpreter for each attempt.
"""

import dataclasses
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from dag_parser import interpreter
from dag_parser.spec.attempt import Assignment
from dag_parser.spec.code import Libraries
from dag_parser.spec.variables import StoredName
from scheduler.clock import Clock
from scheduler.executors.supervisor.attempt import Attempt
from scheduler.executors.supervisor.children import Child, Children, Timeouts
from scheduler.executors.supervisor.fork_server import ForkServers
from scheduler.executors.supervisor.library_layers import LibraryLayers
from scheduler.executors.supervisor.protocol import (
    Ended,
    PinnedCode,
    Process,
    Ready,
    Report,
    Supervisor,
)
from scheduler.executors.supervisor.task_requests import PendingRequests
from scheduler.executors.supervisor.warm_process import WarmProcess
from scheduler.executors.supervisor.warm_process_cache import WarmProcessCache
from scheduler.settings import ProcessSettings


class LocalSupervisor(Supervisor):
    """Runs attempts in real processes on this machine.

    `clock` tells the minute as DAG files see it, so it is real time. `python` is a worker's
    setting, which replaces the interpreter that any code names.
    """

    def __init__(
        self,
        *,
        clock: Clock | None = None,
        timeouts: Timeouts | None = None,
        python: str | None = None,
        base_url: str | None = None,
        settings: ProcessSettings | None = None,
    ) -> None:
        timeouts, settings = timeouts or Timeouts(), settings or ProcessSettings()
        timeouts = dataclasses.replace(timeouts, load=max(timeouts.load, settings.parse_timeout))
        self.base_url = base_url  # of the pages, for tasks to link to
        self.settings = settings
        self._python = python
        self._children = Children(timeouts, settings)
        self._servers = ForkServers(self._children)
        self._requests = PendingRequests(self._report)
        clock = clock or Clock()
        self._layers = LibraryLayers(self._children, self._servers, clock)
        self._warm_processes = WarmProcessCache(
            self._children, self._servers, self._layers, self._requests, clock
        )
        self._attempts: dict[str, Attempt] = {}
        self._held: dict[str, tuple[WarmProcess, Child]] = {}
        self._reports: list[Report] = []

    def fileno(self) -> int:
        return self._children.selector.fileno()

    def seconds_to_next_poll(self) -> float | None:
        return 0.0 if self._reports else self._children.timers.seconds_to_next()

    def poll(self) -> list[Report]:
        self._children.poll()
        reports, self._reports = self._reports, []
        return reports

    def warm(self, code: PinnedCode) -> None:
        if warm := self._warm_processes.find(self._overridden(code), evict=False):
            warm.prepare_spares()

    def prepare_tick(self, libraries: Libraries, forks: int = 0) -> None:
        """Have these libraries imported, and so many forks made. Unlike `warm`, it runs no file."""
        self._layers.prepare(libraries, forks)

    def hold_spare(self, name: str, pin: tuple[int, str]) -> Process | None:
        """Keep a spare process that has imported this code, for `reserve` or `return_spare`."""
        warm = self._warm_processes.serving(pin)
        if not (warm and (spare := warm.take_spare(imported=True))):
            return None
        self._held[name] = warm, spare
        return spare.process

    def return_spare(self, name: str) -> None:
        """Free the process that `hold_spare` kept under this name, unless it has been reserved."""
        if held := self._held.pop(name, None):
            held[0].take_back(held[1])

    def reserve(self, token: str, code: PinnedCode, held: str | None = None) -> Process | None:
        """Return the spare kept as `held` or any other, or else None and a `Ready` report later."""
        code = self._overridden(code)
        kept, spare = self._held.pop(held) if held else (None, None)
        kept = kept or self._warm_processes.for_attempt(code)
        warm = kept or self._warm_processes.cold(code)
        attempt = Attempt(token, warm, self._children, self._requests, self._report)
        self._attempts[token] = attempt
        if spare := spare or warm.take_spare():
            attempt.hold(spare)
            return spare.process
        warm.enqueue(attempt)
        if not kept:
            warm.retire()
        return None

    def release(self, token: str) -> None:
        if attempt := self._attempts.pop(token, None):
            self._reports = [
                report
                for report in self._reports
                if not (isinstance(report, Ready) and report.token == token)
            ]
            attempt.release()

    def start(self, token: str, assignment: Assignment, log: Path, timeout: float | None) -> None:
        self._attempts[token].start(assignment, log, timeout, self.base_url)

    def answer(self, ticket: int, value: object) -> None:
        self._requests.answer(ticket, value)

    def stop(self, token: str, *, at_once: bool = False) -> None:
        if attempt := self._attempts.get(token):  # or it has just ended
            attempt.stop(at_once=at_once)

    def forget(self, names: Collection[StoredName]) -> None:
        self._warm_processes.forget(names)

    def live_until(self, deadline: float) -> None:
        """Have every process killed at that monotonic time, even if this one is stuck by then."""
        self._children.reaper_pipe.set_deadline(deadline)

    def close(self) -> None:
        self._servers.stop()
        self._children.close()

    def _overridden(self, code: PinnedCode) -> PinnedCode:
        if self._python is None:
            return code
        return replace(code, python=interpreter.chosen(self._python, code.python))

    def _report(self, report: Report) -> None:
        if isinstance(report, Ended):
            del self._attempts[report.token]
        self._reports.append(report)
