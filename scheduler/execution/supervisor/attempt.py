"""One attempt, from its reservation to its end."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from dag_parser.fork_server.messages import Ask, Done, Loaded, Outdated, Start, Upward
from dag_parser.spec.attempt import Assignment, Result
from scheduler.execution.protocol import Ended, Ready
from scheduler.execution.supervisor.family import Child, Family
from scheduler.execution.supervisor.questions import Questions
from scheduler.execution.supervisor.template import Template

_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
_STOPPED = Result("interrupted", "The scheduler stopped the task.")


class Attempt:
    def __init__(
        self,
        token: str,
        template: Template,
        family: Family,
        questions: Questions,
        report: Callable[[Ready | Ended], None],
    ) -> None:
        self._token = token
        self._template = template
        self._family = family
        self._questions = questions
        self._report = report
        self._child: Child | None = None
        self._timeout: float | None = None
        self._start: Start | None = None
        self._stopping = False

    def hold(self, child: Child) -> None:
        self._child = child
        child.owner = self

    def receive(self, child: Child) -> None:
        assert child.process
        self.hold(child)
        self._report(Ready(self._token, child.process))

    def release(self) -> None:
        if self._child is None:
            self._template.withdraw(self)
        elif self._child.alive:
            self._template.offer(self._child)

    def start(
        self, assignment: Assignment, log: Path, timeout: float | None, base_url: str | None
    ) -> None:
        child = self._child
        assert child and child.parent, "an attempt starts only once it is ready"
        if not child.alive:
            self._end(Result("interrupted", "The task's process died before the task began."))
            return
        if child.problem:
            with suppress(OSError):  # a full disk loses the log, and not the result
                log.parent.mkdir(parents=True, exist_ok=True)
                with log.open("a", encoding="utf-8") as file:
                    print(child.problem, file=file)
            self._end(Result("failed", child.problem))
            return
        self._start = Start(assignment, os.fsencode(log), None, base_url)
        child.wants_status = True
        self._timeout = timeout
        self._send(child, self._start)

    def stop(self, *, at_once: bool) -> None:
        assert self._child, "only a started attempt is stopped"
        if at_once:
            self._child.link.read()  # a result that has been sent already stands
            if self._child.alive:
                self._end(_STOPPED)
        elif not self._stopping:
            self._stopping = True
            self._child.signal(signal.SIGTERM)
            grace = self._family.patience.stop
            self._family.timers.set((self, "stop"), grace, lambda: self._end(_STOPPED))

    def heard(self, child: Child, message: Upward) -> None:
        if self._start:
            match message:
                case Done(result):
                    self._end(result)
                case Ask():
                    self._questions.put(child, message, self._token, self._template.code)
                case Loaded():
                    self._watch_timeout(0)
                case Outdated():
                    self._template.outdated(child)
                    child.has_dag = False
                    self._send(child, self._start)

    def lost(self, child: Child) -> None:
        if self._start:
            self._end(_STOPPED if self._stopping else _cause_of_death(child))

    def _send(self, child: Child, start: Start) -> None:
        child.link.send(start if child.has_dag else replace(start, code=self._template.code))
        self._watch_timeout(0 if child.has_dag else self._family.patience.load)

    def _watch_timeout(self, time_to_import: float) -> None:
        if self._timeout is not None:
            error = f"The task ran past its timeout of {self._timeout:g} s, and was killed."
            seconds = time_to_import + self._timeout + self._family.patience.timeout
            self._family.timers.set(self, seconds, lambda: self._end(Result("failed", error)))

    def _end(self, result: Result) -> None:
        assert self._child
        self._child.kill()
        self._family.timers.cancel(self)
        self._family.timers.cancel((self, "stop"))
        self._report(Ended(self._token, result))


def _cause_of_death(child: Child) -> Result:
    if child.link.garbled or child.hung_up:
        return Result(
            "failed",
            f"The task {'closed' if child.hung_up else 'wrote to'} its channel to the scheduler. "
            "Leave alone any file descriptor that the task did not open.",
        )
    if child.status is None:
        return Result("interrupted", "The task's process died of an unknown cause.")
    if child.status >= 0:
        return Result("failed", f"The task's process exited with status {child.status}.")
    number = -child.status
    name = next((known.name for known in signal.Signals if known == number), f"signal {number}")
    state: Literal["interrupted", "failed"] = "interrupted" if number in _FROM_OUTSIDE else "failed"
    return Result(state, f"The task's process was killed by {name}.")
