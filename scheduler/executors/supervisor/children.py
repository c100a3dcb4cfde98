"""Tracks the fork server's child processes: when they start, what they send, and how they exit."""

import resource
import selectors
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Protocol

from dag_parser.runtime.fork_server.messages import (
    FORK,
    FORK_AND_WARM_UP,
    Exited,
    Hello,
    Rusage,
    ToSupervisor,
)
from scheduler.executors.supervisor.link import Link
from scheduler.executors.supervisor.monitor import Monitor
from scheduler.executors.supervisor.process_identity import identify, is_alive, wait_for_exits
from scheduler.executors.supervisor.process_trees import (
    apply_tag,
    kill_trees,
    signal_group,
    tag_for,
)
from scheduler.executors.supervisor.protocol import Process
from scheduler.executors.supervisor.reaper_pipe import ReaperPipe
from scheduler.executors.supervisor.timers import Timers
from scheduler.settings import ProcessSettings

_OPEN_FILES = 10_240 if sys.platform == "darwin" else 65_536
_SLOW_ANSWER_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Timeouts:
    """How many seconds the supervisor waits for each thing."""

    load: float = 30.0  # a fork, or the import of a DAG file
    stop: float = 5.0  # from SIGTERM to SIGKILL
    timeout: float = 3.0  # a task to enforce its own timeout
    status: float = 2.0  # the exit status of a process whose channel has closed
    respawn: float = 1.0  # between one fork server's start and the next one's
    restart: float = 3.0  # an interpreter that hung the last time, before its tasks fail
    idle: float = 600.0  # work for a source's own fork server, before it is stopped


class ChildOwner(Protocol):
    """The attempt, warm process or fork server that handles a child's messages and its death."""

    def on_message(self, child: "Child", message: ToSupervisor) -> None:
        """Handle a message from the child. Reports of exits are not passed on."""

    def on_lost(self, child: "Child") -> None:
        """Handle a child that died or broke its channel. Its process tree has been killed."""


class Child:
    """One process: a fork server, a warm process, a spare or an attempt."""

    def __init__(
        self, children: "Children", end: socket.socket, parent: "Child | None", owner: ChildOwner
    ) -> None:
        self.link = Link(end, children.selector, self._on_message, self._on_end)
        self.owner = owner
        self.parent = parent
        self.process: Process | None = None  # known once it has sent `Hello`
        self.tag = 0  # of its process tree, known with `process`
        self.has_dag = False  # it was forked from an import of the whole DAG file
        self.wants_status = False
        self.status: int | None = None
        self.used: Rusage = (0, 0, 0)  # known with `status`
        self.problem: str | None = None  # it stands in for a process that could not be started
        self.hung_up = False  # it closed its channel and lived on
        self._children = children
        self._starting: set[Child] = set()
        self._unreaped: dict[int, Child] = {}
        self._retired = False
        self._asked_at: float | None = None
        self._kept_waiting = 0.0  # seconds, by slow answers
        children.alive.add(self)
        if parent:
            parent._starting.add(self)
            children.timers.set(self, children.timeouts.load, self._on_no_hello)

    @property
    def alive(self) -> bool:
        """Whether it has been neither killed nor found dead. The system is not asked."""
        return self in self._children.alive

    @property
    def has_children(self) -> bool:
        """Whether any fork of it is still starting, or has yet to have its exit reported."""
        return bool(self._starting or self._unreaped)

    def record_asked(self) -> None:
        """Start timing a wait for the scheduler's answer, which `limit_import` allows for."""
        self._asked_at = monotonic()

    def record_answered(self) -> None:
        """Stop timing that wait, and add it to the time allowed for the import if it was slow."""
        if self._asked_at and (waited := monotonic() - self._asked_at) >= _SLOW_ANSWER_SECONDS:
            self._kept_waiting += waited
        self._asked_at = None

    def limit_import(self, on_hang: Callable[[], None]) -> None:
        """Call `on_hang` if its import takes too long, not counting waits for the scheduler."""

        def check() -> None:
            if self._asked_at:
                self.record_answered()
                self.record_asked()
            owed, self._kept_waiting = self._kept_waiting, 0.0
            if owed:
                self._children.timers.set((self, "import"), owed, check)
            else:
                on_hang()

        self._children.timers.set((self, "import"), self._children.timeouts.load, check)

    def end_import(self) -> None:
        """Cancel the time limit that `limit_import` has set."""
        self._children.timers.cancel((self, "import"))

    def kill(self, *, only_group: bool = False) -> None:
        """Kill it without telling its owner. One with no known pid exits as its channel closes."""
        if not self.alive:
            return
        self._children.alive.remove(self)
        self._children.timers.cancel(self)
        self.end_import()
        if self.process and only_group:
            signal_group(self.process.pid, signal.SIGKILL)
        elif self.process:
            kill_trees([self.tag], sparing=self._unreaped)
        self.link.close()
        if self.process:
            self._children.reaper_pipe.discard(self.tag)
        elif self.parent:
            self.parent._starting.discard(self)
            self.parent._exit_if_done()

    def retire(self) -> None:
        """Kill it once its children have ended: only it can learn their exit statuses.

        A server that its import has detached lives on, since running tasks may be using it.
        """
        self._retired = True
        self._exit_if_done()

    def give_up_forks(self) -> None:
        """Stop waiting for the forks that it has yet to make, and tell their owners."""
        for child in list(self._starting):
            child._lose()

    def register(self, pid: int) -> None:
        """Identify and tag the process, and tell the reaper of it. Raise OSError if it is gone."""
        self.process = identify(pid)
        self.tag = tag_for(pid, self.process.born)
        apply_tag(self.tag)
        self._children.reaper_pipe.add(self.tag)

    def _exit_if_done(self) -> None:
        if self._retired and not self.has_children:
            self.kill(only_group=True)

    def _on_message(self, message: ToSupervisor) -> None:
        if isinstance(message, Hello):
            self._on_hello(message)
        elif isinstance(message, Exited):
            if child := self._unreaped.pop(message.pid, None):
                child._on_exit(message)
                self._exit_if_done()
        elif self.process:
            self.owner.on_message(self, message)

    def _on_hello(self, hello: Hello) -> None:
        if self.process or not self.parent:
            return
        try:
            self.register(hello.pid)
        except OSError:
            self._lose()
            return
        self.has_dag = hello.has_dag
        self._children.timers.cancel(self)
        self.parent._starting.discard(self)
        self.parent._unreaped[hello.pid] = self
        self.owner.on_message(self, hello)

    def _on_exit(self, exited: Exited) -> None:
        self.status, self.used = exited.status, exited.used
        self.link.read()  # its last messages may be unread
        self._lose()

    def _on_end(self) -> None:
        expected = self.parent and self.parent.alive and not self.link.garbled
        if self.wants_status and self.status is None and expected:
            self._children.timers.set(self, self._children.timeouts.status, self._on_no_status)
        else:
            self._lose()

    def _on_no_status(self) -> None:
        with suppress(OSError):
            self.hung_up = self.process is not None and is_alive(self.process)
        self._lose()

    def _on_no_hello(self) -> None:
        """Give up a child that never reported, and its parent, which must be stuck."""
        if self.parent:
            self.parent._lose()
        self._lose()

    def _lose(self) -> None:
        if self.alive:
            self.kill()
            self.owner.on_lost(self)


class Children:
    """All child processes, with the selector, timers and settings that they share."""

    def __init__(self, timeouts: Timeouts, settings: ProcessSettings) -> None:
        _raise_open_file_limit()
        self.settings = settings
        self.timeouts = timeouts
        self.selector = selectors.DefaultSelector()
        self.timers = Timers()
        self.monitor = Monitor(self.timers)
        self.alive: set[Child] = set()
        self.reaper_pipe = ReaperPipe(self.selector, self.timers)

    def fork(self, parent: Child, owner: ChildOwner, *, warm_up: bool = False) -> Child:
        """Ask a warm process or a fork server for a child. Raise OSError if it cannot be now."""
        request = FORK_AND_WARM_UP if warm_up else FORK
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                parent.link.request_fork(request, theirs)
                return Child(self, ours, parent, owner)
            except OSError:
                ours.close()
                raise

    def poll(self) -> None:
        """Handle the sockets that are ready and the timers that are due, without waiting."""
        for key, _ in self.selector.select(0):
            key.data()
        self.timers.run_due()

    def close(self) -> None:
        """Kill every child's process tree and the reaper, and wait a bounded time for that."""
        killed = kill_trees([child.tag for child in self.alive if child.process])
        for child in list(self.alive):
            child.kill(only_group=True)
        self.reaper_pipe.close()
        self.selector.close()
        wait_for_exits(killed)


def _raise_open_file_limit() -> None:
    """Allow a descriptor for each process, since a shell's usual limit is 256 or 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
