"""Starts each interpreter's fork server, replaces a dead one, and says why one cannot start."""

import logging
import os
import socket
from contextlib import suppress
from subprocess import DEVNULL, Popen
from tempfile import TemporaryFile
from time import monotonic
from typing import IO

from dag_parser import interpreter
from dag_parser.runtime.fork_server.messages import FRESH, ToSupervisor
from dag_parser.spec.errors import DefinitionError
from scheduler.executors.supervisor.children import Child, ChildOwner, Children

log = logging.getLogger("dagbeat")

_MODULE = "dag_parser.runtime.fork_server.main"
_MOST_FAILURES = 5


class ForkServer(ChildOwner):
    """The fork server of dagbeat's own interpreter, which always runs."""

    python: str | None = None

    def __init__(self, children: Children) -> None:
        self._children = children
        self._child: Child | None = None
        self._process: Popen[bytes] | None = None
        self._started_at = 0.0
        self._failures = 0

    def fork(self, owner: ChildOwner, *, warm_up: bool = False) -> Child:
        """Ask for a child. Raise OSError if it cannot be now."""
        if self._child is None:
            raise ChildProcessError("The fork server is not running.")
        return self._children.fork(self._child, owner, warm_up=warm_up)

    def problem(self) -> str | None:
        """Return why tasks cannot run on this interpreter now, if they cannot."""
        return None

    def start(self) -> None:
        """Start the process. If the system refuses, try again after a pause."""
        try:
            self._spawn(None)
        except OSError:
            self._children.timers.set(self, self._children.timeouts.respawn, self.start)

    def stop(self) -> int | None:
        """Kill it, and return its exit status if it was running."""
        child, process, self._child, self._process = self._child, self._process, None, None
        if child:
            child.kill()
        if process is None:
            return None
        process.kill()
        return process.wait()

    def on_message(self, child: Child, message: ToSupervisor) -> None:
        """Ignore its one message, which says that it is ready. `Child` handles reports of exits."""

    def on_lost(self, child: Child) -> None:
        # Status 1 is an exception of its own, which it has printed. A kill is no such fault.
        self._failures = self._failures + 1 if self.stop() == 1 else 0
        if self._failures >= _MOST_FAILURES:
            raise DefinitionError(
                "The process that tasks are forked from keeps failing, with the error above. "
                "Check that dagbeat is installed whole."
            )
        due = self._started_at + self._children.timeouts.respawn
        self._children.timers.set(self, due - monotonic(), self.start)

    def _spawn(self, errors: IO[bytes] | None) -> None:
        self._started_at = monotonic()
        environment = interpreter.environment(self.python)
        for name in ("DAGBEAT_DATABASE_URL", "DAGBEAT_BROKER_URL"):
            environment.pop(name, None)
        mode = [FRESH] if self._children.settings.fresh_interpreters else []
        try:
            ours, theirs = socket.socketpair()
            with theirs:
                self._child = Child(self._children, ours, None, self)
                self._process = Popen(
                    interpreter.command(self.python, _MODULE, *mode, str(theirs.fileno())),
                    stdin=DEVNULL,
                    stdout=DEVNULL,
                    stderr=errors,
                    pass_fds=[theirs.fileno()],
                    env=environment,
                    start_new_session=True,
                )
            self._child.register(self._process.pid)
        except OSError:
            self.stop()
            raise


class SourceForkServer(ForkServer):
    """The fork server of an interpreter that a user named. It runs on demand, and may be broken."""

    python: str

    def __init__(self, children: Children, python: str) -> None:
        super().__init__(children)
        self.python = python
        self._errors: IO[bytes] | None = None  # its standard error, until it is ready
        self._problem: str | None = None
        self._logged: str | None = None
        self._hung = False
        self._identity: object = None

    def fork(self, owner: ChildOwner, *, warm_up: bool = False) -> Child:
        self._children.timers.set((self, "idle"), self._children.timeouts.idle, self._on_idle)
        return super().fork(owner, warm_up=warm_up)

    def problem(self) -> str | None:
        """Return why tasks cannot run, after starting a server that is stopped or outdated."""
        if self._identity != self._identify():
            self.stop()
            self._hung = False
        if self._child is None and self._problem is None:
            self.start()
        return self._problem

    def start(self) -> None:
        """Start the process with a time limit. If the interpreter cannot run, `problem` says so."""
        timers, timeouts = self._children.timers, self._children.timeouts
        self._identity = self._identify()
        try:
            self._errors = TemporaryFile()  # noqa: SIM115
            self._spawn(self._errors)
        except OSError as error:
            if error.filename == self.python:  # or else the machine is short of something, for now
                self._fail(interpreter.cannot_run(self.python, error))
            return
        timers.set((self, "start"), timeouts.load, self._on_timeout)
        if self._hung:  # tasks do not hold their slots for the whole wait a second time
            timers.set(self, timeouts.restart, self._on_still_hanging)

    def stop(self) -> int | None:
        self._end_start()
        return super().stop()

    def on_message(self, child: Child, message: ToSupervisor) -> None:
        """Cancel the time limit on its start, since its one message says that it is ready."""
        self._end_start()
        self._hung, self._logged = False, None

    def on_lost(self, child: Child) -> None:
        status = super().stop() or 0
        problem = self._errors and interpreter.exited(self.python, status, self._errors)
        self._end_start()
        if problem:
            self._hung = False
            self._fail(problem)

    def _end_start(self) -> None:
        self._children.timers.cancel((self, "start"))
        self._children.timers.cancel(self)
        self._problem = None
        if self._errors:
            self._errors.close()
            self._errors = None

    def _on_timeout(self) -> None:
        self.stop()
        self._hung = True
        self._fail(interpreter.timed_out(self.python, self._children.timeouts.load))

    def _fail(self, problem: str) -> None:
        """Fail the tasks that wait now. The next task after a pause tries the interpreter again."""
        self._problem = problem
        self._children.timers.set(self, self._children.timeouts.respawn, self._end_start)
        if problem != self._logged:
            self._logged = problem
            log.error("Tasks of one interpreter fail until it is mended. %s", problem)

    def _on_still_hanging(self) -> None:
        assert self._child
        self._problem = self._logged
        self._child.give_up_forks()

    def _on_idle(self) -> None:
        if self._child and self._child.has_children:
            self._children.timers.set((self, "idle"), self._children.timeouts.idle, self._on_idle)
        else:
            self.stop()

    def _identify(self) -> object:
        with suppress(OSError):
            link, program = os.lstat(self.python), os.stat(self.python)
            return link.st_ino, link.st_mtime_ns, program.st_ino
        return None


class ForkServers:
    """The fork servers, by interpreter."""

    def __init__(self, children: Children) -> None:
        self._children = children
        self.default = ForkServer(children)
        self.default.start()
        self._by_python: dict[str | None, ForkServer] = {None: self.default}

    def of(self, python: str | None) -> ForkServer:
        """Return the server for an interpreter's path, or with None for dagbeat's own."""
        if python is not None and python not in self._by_python:
            self._by_python[python] = SourceForkServer(self._children, python)
        return self._by_python[python]

    def stop(self) -> None:
        """Kill every fork server, and wait for each to exit."""
        for server in self._by_python.values():
            server.stop()
