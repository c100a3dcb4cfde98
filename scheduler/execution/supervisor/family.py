"""Tracks the fork server's child processes: when they start, what they send, and how they exit."""

import resource
import selectors
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from dag_parser.fork_server.messages import Exited, Hello, Upward
from scheduler.execution.processes import identify, is_alive, kill_group, signal_group
from scheduler.execution.protocol import Process
from scheduler.execution.supervisor.lifeline import Lifeline
from scheduler.execution.supervisor.link import Link
from scheduler.execution.supervisor.timers import Timers

_OPEN_FILES = 10_240 if sys.platform == "darwin" else 65_536


@dataclass(frozen=True, slots=True)
class Patience:
    """How many seconds the supervisor waits for each thing."""

    load: float = 30.0  # a fork, or a template's import
    stop: float = 5.0  # from SIGTERM to SIGKILL
    timeout: float = 3.0  # a task to enforce its own timeout
    status: float = 2.0  # the exit status of a process whose channel has closed
    respawn: float = 1.0  # between one fork server's start and the next one's
    restart: float = 3.0  # an interpreter that hung the last time, before its tasks fail
    idle: float = 600.0  # work for a source's own fork server, before it is stopped


class Owner(Protocol):
    def heard(self, child: "Child", message: Upward) -> None: ...

    def lost(self, child: "Child") -> None:
        """It died or broke its channel, and its group has been killed."""


class Child:
    def __init__(
        self, family: "Family", end: socket.socket, parent: "Child | None", owner: Owner
    ) -> None:
        self.link = Link(end, family.selector, self._on_message, self._on_end)
        self.owner = owner
        self.parent = parent
        self.process: Process | None = None  # known once it has said hello
        self.has_dag = False  # it was forked from an import of the whole DAG file
        self.wants_status = False
        self.status: int | None = None
        self.problem: str | None = None  # it stands in for a process that could not be started
        self.hung_up = False  # it closed its channel and lived on
        self._family = family
        self._unborn: set[Child] = set()
        self._unreaped: dict[int, Child] = {}
        self._retired = False
        family.living.add(self)
        if parent:
            parent._unborn.add(self)
            family.timers.set(self, family.patience.load, self._on_silence)

    @property
    def alive(self) -> bool:
        return self in self._family.living

    @property
    def has_children(self) -> bool:
        return bool(self._unborn or self._unreaped)

    def signal(self, number: int) -> None:
        if self.process:
            signal_group(self.process.pid, number)

    def kill(self) -> None:
        """Its owner hears no more. One that has not said hello leaves when its channel closes."""
        if not self.alive:
            return
        self._family.living.remove(self)
        self._family.timers.cancel(self)
        self.signal(signal.SIGKILL)
        self.link.close()
        if self.process:
            self._family.lifeline.discard(self.process.pid)
        elif self.parent:
            self.parent._unborn.discard(self)
            self.parent._leave_if_done()

    def retire(self) -> None:
        """Kill it once its children have ended: only it can learn their exit statuses."""
        self._retired = True
        self._leave_if_done()

    def give_up_forks(self) -> None:
        """The forks that it has yet to make count as lost."""
        for child in list(self._unborn):
            child._lose()

    def register(self, pid: int) -> None:
        self.process = identify(pid)
        self._family.lifeline.add(pid)

    def _leave_if_done(self) -> None:
        if self._retired and not self.has_children:
            self.kill()

    def _on_message(self, message: Upward) -> None:
        if isinstance(message, Hello):
            self._on_hello(message)
        elif isinstance(message, Exited):
            if child := self._unreaped.pop(message.pid, None):
                child._on_exit(message.status)
                self._leave_if_done()
        elif self.process:
            self.owner.heard(self, message)

    def _on_hello(self, hello: Hello) -> None:
        if self.process or not self.parent:
            return
        try:
            self.register(hello.pid)
        except OSError:
            self._lose()
            return
        self.has_dag = hello.has_dag
        self._family.timers.cancel(self)
        self.parent._unborn.discard(self)
        self.parent._unreaped[hello.pid] = self
        self.owner.heard(self, hello)

    def _on_exit(self, status: int) -> None:
        self.status = status
        self.link.read()  # its last words may still be on their way
        self._lose()

    def _on_end(self) -> None:
        expected = self.parent and self.parent.alive and not self.link.garbled
        if self.wants_status and self.status is None and expected:
            self._family.timers.set(self, self._family.patience.status, self._on_no_status)
        else:
            self._lose()

    def _on_no_status(self) -> None:
        with suppress(OSError):
            self.hung_up = self.process is not None and is_alive(self.process)
        self._lose()

    def _on_silence(self) -> None:
        """It never said hello, so its parent is stuck."""
        if self.parent:
            self.parent._lose()
        self._lose()

    def _lose(self) -> None:
        if self.alive:
            self.kill()
            self.owner.lost(self)


class Family:
    def __init__(self, patience: Patience) -> None:
        _raise_open_file_limit()
        self.patience = patience
        self.selector = selectors.DefaultSelector()
        self.timers = Timers()
        self.living: set[Child] = set()
        self.lifeline = Lifeline(self.selector, self.timers)

    def fork(self, parent: Child, owner: Owner) -> Child:
        """A child of a template or a fork server. Raises OSError if it must be later."""
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                parent.link.request_fork(theirs)
                return Child(self, ours, parent, owner)
            except OSError:
                ours.close()
                raise

    def poll(self) -> None:
        for key, _ in self.selector.select(0):
            key.data()
        self.timers.run_due()

    def close(self) -> None:
        groups = [child.process for child in self.living if child.process]
        for child in list(self.living):
            child.kill()
        self.lifeline.close()
        self.selector.close()
        for process in groups:
            kill_group(process)


def _raise_open_file_limit() -> None:
    """Each process takes a descriptor, and a shell's usual limit is 256 or 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
