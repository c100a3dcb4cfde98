"""One attempt, from its reservation to its result: starting, stopping and timing it out."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Literal

from msgspec.structs import replace

from dag_parser.runtime.fork_server.messages import (
    Ask,
    Done,
    Loaded,
    Outdated,
    Shown,
    Start,
    ToSupervisor,
)
from dag_parser.runtime.log_files import log_limits
from dag_parser.spec.attempt import Assignment, Result, Usage
from dag_parser.spec.task_requests import RecordDetails
from scheduler.executors.supervisor.children import Child, ChildOwner, Children
from scheduler.executors.supervisor.memory_limit import (
    larger,
    limit_error,
    limit_for,
    measure,
    usage_in,
)
from scheduler.executors.supervisor.monitor import Sampled
from scheduler.executors.supervisor.process_trees import members, signal_tree
from scheduler.executors.supervisor.protocol import Ended, Ready
from scheduler.executors.supervisor.task_requests import PendingRequests
from scheduler.executors.supervisor.warm_process import Reservation, WarmProcess

_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
_STOPPED = Result("interrupted", "The scheduler stopped the task.")
# After these, a process that has left the task's group lives on: later tasks may need it.
_GOOD_ENDS = ("success", "skipped", "waiting")
_DETAILS_SECONDS = 2.0  # an attempt that ends sooner costs the leader no request for its details
_LOG_END_SECONDS = 2.0  # for the end of a long log to be written, once its task has been killed


class Attempt(ChildOwner, Reservation, Sampled):
    """The state of one attempt: its process, its timeout, its memory limit and its result."""

    def __init__(
        self,
        token: str,
        warm: WarmProcess,
        children: Children,
        requests: PendingRequests,
        report: Callable[[Ready | Ended], None],
    ) -> None:
        self._token = token
        self._warm = warm
        self._children = children
        self._requests = requests
        self._report = report
        self._child: Child | None = None
        self._timeout: float | None = None
        self._start: Start | None = None
        self._stopping = self._importing = self._ended = False
        self._usage = Usage()
        self._details: str | None = None
        self.max_memory = 0

    def hold(self, child: Child) -> None:
        """Take this process for the attempt, without reporting `Ready`."""
        self._child = child
        child.owner = self

    def receive(self, child: Child) -> None:
        assert child.process
        self.hold(child)
        self._report(Ready(self._token, child.process))

    def release(self) -> None:
        """Give up an attempt that has not started. Its process, if any, becomes a spare again."""
        if self._child is None:
            self._warm.withdraw(self)
            return
        if self._child.alive:
            self._warm.offer(self._child)
        self._warm.imports.withdraw(self._child)

    def start(
        self, assignment: Assignment, log: Path, timeout: float | None, base_url: str | None
    ) -> None:
        """Run the task in the reserved process, with `timeout` in seconds or None for no limit."""
        child = self._child
        assert child and child.parent, "an attempt starts only once it is ready"
        if not child.alive:
            self._end(Result("interrupted", "The task's process died before the task began."))
            return
        settings, monitor = self._children.settings, self._children.monitor
        path = os.fsencode(log) if monitor.disk_space_for(log) else b""
        if child.problem:
            _add_to_log(path, child.problem)
            self._end(Result("failed", child.problem))
            return
        limits = settings.max_log_size, settings.fresh_interpreters
        self._start = Start(assignment, path, None, base_url, *limits)
        child.wants_status = True
        self._timeout = timeout
        self.max_memory = limit_for(assignment, settings)
        monitor.add(child.tag, self)
        self._send(child, self._start)

    def stop(self, *, at_once: bool) -> None:
        """Send SIGTERM and kill the processes after a grace period, or kill them `at_once`."""
        assert self._child, "only a started attempt is stopped"
        if self._ended:
            return
        if at_once:
            self._child.link.read()  # a result that has been sent already stands
            if self._child.alive:
                self._end(_STOPPED)
        elif not self._stopping:
            self._stopping = True
            signal_tree(self._child.tag, signal.SIGTERM)
            grace = self._children.timeouts.stop
            self._children.timers.set((self, "stop"), grace, lambda: self._end(_STOPPED))

    def sample(self, pids: set[int]) -> None:
        assert self._start
        self._usage = measure(pids, self._usage)
        log_limits.trim(self._start.log, self._start.max_log_size)
        if error := limit_error(self._start.assignment, self.max_memory, self._usage):
            self._fail(error)

    def on_message(self, child: Child, message: ToSupervisor) -> None:
        if self._start:
            match message:
                case Done(result, used):
                    self._usage = larger(self._usage, usage_in(*used))
                    self._end_import(child)
                    self._on_done(result)
                case Ask():
                    self._requests.put(child, message, self._token, self._warm.code)
                case Shown(details):
                    self._keep_details(details)
                case Loaded():
                    self._end_import(child)
                    self._watch_timeout()
                case Outdated():
                    child.has_dag = False
                    self._send(child, self._start)
                    self._warm.on_outdated(child)

    def on_lost(self, child: Child) -> None:
        if self._start:
            self._usage = larger(self._usage, usage_in(child.used))
            if self._stopping:
                self._end(_STOPPED)
            elif error := limit_error(self._start.assignment, self.max_memory, self._usage):
                self._fail(error)  # the system may have killed it before a sample could
            else:
                self._end(_cause_of_death(child))

    def _send(self, child: Child, start: Start) -> None:
        if child.has_dag:
            child.link.send(start)
            self._watch_timeout()
            return
        child.link.send(replace(start, code=self._warm.code))
        self._children.timers.cancel(self)
        self._importing = True
        self._warm.imports.begin(child)
        child.limit_import(lambda: self._fail(self._warm.imports.record_hang()))

    def _keep_details(self, details: str) -> None:
        """Keep them for the result, and have them stored before that if the attempt goes on."""
        self._details = details
        tell = partial(self._requests.tell, RecordDetails(details), self._token, self._warm.code)
        if not self._ended:
            self._children.timers.set((self, "details"), _DETAILS_SECONDS, tell)

    def _end_import(self, child: Child) -> None:
        if self._importing:
            self._importing = False
            child.end_import()
            self._warm.imports.end(child)

    def _watch_timeout(self) -> None:
        if self._timeout is not None:
            error = f"The task ran past its timeout of {self._timeout:g} s, and was killed."
            seconds = self._timeout + self._children.timeouts.timeout
            self._children.timers.set(self, seconds, lambda: self._end(Result("failed", error)))

    def _on_done(self, result: Result) -> None:
        assert self._start
        error = limit_error(self._start.assignment, self.max_memory, self._usage)
        if error and result.state in _GOOD_ENDS:  # it passed the limit between two samples
            self._end(Result("failed", error, xcoms=result.xcoms), error)
        else:
            self._end(result)

    def _fail(self, error: str) -> None:
        self._end(Result("failed", error), error)

    def _end(self, result: Result, for_log: str | None = None) -> None:
        child = self._child
        assert child
        self._ended = True
        is_good = result.state in _GOOD_ENDS and not self._stopping
        if self._start and child.alive and not is_good:
            self._usage = measure(members([child.tag])[child.tag], self._usage)
        child.kill(only_group=is_good)
        self._children.timers.cancel(self)
        self._children.timers.cancel((self, "stop"))
        self._children.timers.cancel((self, "details"))
        self._children.monitor.discard(child.tag)
        if not child.has_dag:
            self._warm.imports.withdraw(child)
        if self._start:
            deadline = 0 if is_good else monotonic() + _LOG_END_SECONDS
            result = replace(result, usage=self._usage, details=self._details)
            self._close_log(result, for_log, deadline)
        else:
            self._report(Ended(self._token, result))

    def _close_log(self, result: Result, line: str | None, deadline: float) -> None:
        """Report the attempt's end once its log has been written in full."""
        assert self._start
        log = self._start.log
        if monotonic() < deadline and log_limits.is_unfinished(log):
            self._children.timers.set(self, 0.01, lambda: self._close_log(result, line, deadline))
            return
        if line:
            _add_to_log(log, line)
        log_limits.trim(log, self._start.max_log_size)
        self._report(Ended(self._token, result))


def _add_to_log(log: bytes, line: str) -> None:
    with suppress(OSError):  # a full disk loses the log, and not the result
        os.makedirs(os.path.dirname(log), exist_ok=True)
        with open(log, "a", encoding="utf-8") as file:
            print(line, file=file)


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
