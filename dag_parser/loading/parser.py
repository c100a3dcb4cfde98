"""The parser process: it imports the SDK once, and forks children that parse the DAG files.

Its stdin is a pipe from ingest that carries nothing. When that closes, it kills its children and
exits.
"""

import os
import selectors
import signal
import socket
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import BinaryIO

import msgspec

from dag_parser.loading import lone_fork
from dag_parser.loading.child import parse_and_exit
from dag_parser.loading.messages import READY, Ending, Job, Orders
from dag_parser.loading.tracing import Tracer

MAX_CHILDREN = 64
MAX_BUSY_PER_CORE = 4
TICK_SECONDS = 0.1
# A child gives up its core after this long if it is asleep, or after the longer time if not.
WAITING_SECONDS = 0.2
SPINNING_SECONDS = 3
# A child ends itself at the timeout. This much later, it is killed.
GRACE_SECONDS = 1
# What a file with that text will import. Here it is done once, and only if some file needs it.
PRELOADED_FOR = {
    b"{{": ("running.checking",),
    b"airflow": ("airflow_names.lacks", "airflow_names.plugins", "airflow_names.policies"),
    b"def ": ("running.context",),
}


@dataclass(slots=True)
class Child:
    file: str
    pid: int
    pipe: int
    born: float  # when it was given this file
    output: bytearray = field(default_factory=bytearray)
    asleep: bool = False


class Parser:
    def __init__(self, orders: Orders, jobs: BinaryIO, endings: BinaryIO) -> None:
        self._orders = orders
        self._jobs = jobs
        self._endings = endings
        self._tracer = Tracer(orders)
        self._children: dict[int, Child] = {}
        # Unlike epoll and kqueue, it has no descriptor for children to inherit.
        self._selector = selectors.PollSelector()
        self._selector.register(sys.stdin, selectors.EVENT_READ)
        self._cores = (
            len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        )

    def run(self) -> None:
        inspected = time.monotonic()
        try:
            while True:
                while self._has_room() and (job := self._next_job()):
                    self._fork(job)
                if not self._children:
                    return
                for key, _ in self._selector.select(TICK_SECONDS):
                    if key.fileobj is sys.stdin:
                        return
                    self._read(self._children[key.fd])
                if time.monotonic() - inspected >= TICK_SECONDS:
                    self._inspect()
                    inspected = time.monotonic()
        finally:
            for child in self._children.values():
                _kill(child)

    def _has_room(self) -> bool:
        now = time.monotonic()
        busy = [child for child in self._children.values() if not child.asleep]
        return (
            sum(now - child.born < SPINNING_SECONDS for child in busy) < self._cores
            and len(busy) < self._cores * MAX_BUSY_PER_CORE
            and len(self._children) < self._cores + MAX_CHILDREN
        )

    def _next_job(self) -> Job | None:
        if not (line := self._jobs.readline()):
            return None
        job = msgspec.json.decode(line, type=Job)
        for sign, modules in PRELOADED_FOR.items():
            for module in modules if sign in job.source else ():
                import_module(f"dag_parser.{module}")
        return job

    def _fork(self, job: Job) -> None:
        reading, writing = (end.detach() for end in socket.socketpair())
        born = time.monotonic()
        if (pid := lone_fork.fork()) == 0:
            try:
                os.setpgid(0, 0)
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                for fd in (reading, *self._children):
                    os.close(fd)
                nowhere = os.open(os.devnull, os.O_RDWR)
                for fd in (0, 1, 2, self._jobs.fileno(), self._endings.fileno()):
                    os.dup2(nowhere, fd, inheritable=fd <= 2)
                parse_and_exit(self._orders, job, self._tracer, writing)
            finally:
                os._exit(1)
        self._children[reading] = Child(job.file, pid, reading, born)
        with suppress(OSError):  # whichever of the two runs first makes the group
            os.setpgid(pid, pid)
        os.close(writing)
        os.set_blocking(reading, False)
        self._selector.register(reading, selectors.EVENT_READ)

    def _read(self, child: Child) -> None:
        if _drain(child):
            self._end(child)
        elif child.output.endswith(READY):
            del child.output[-len(READY) :]
            self._reuse(child)

    def _reuse(self, child: Child) -> None:
        if (job := self._next_job()) is None:
            self._end(child)
            return
        self._report(child, 0, late=False)
        child.file, child.born, child.asleep = job.file, time.monotonic(), False
        child.output.clear()
        os.set_blocking(child.pipe, True)
        with suppress(OSError), open(child.pipe, "wb", closefd=False) as stream:
            stream.write(msgspec.json.encode(job) + b"\n")
        os.set_blocking(child.pipe, False)

    def _inspect(self) -> None:
        for child in list(self._children.values()):
            age = time.monotonic() - child.born
            if age < WAITING_SECONDS:
                continue
            import psutil

            status = psutil.Process(child.pid).status()
            child.asleep = status == psutil.STATUS_SLEEPING
            # A process that it started can hold the pipe open after it has gone.
            if status == psutil.STATUS_ZOMBIE or age > self._orders.timeout + GRACE_SECONDS:
                self._end(child)

    def _end(self, child: Child) -> None:
        late = time.monotonic() - child.born >= self._orders.timeout
        status = _kill(child)
        del self._children[child.pipe]
        _drain(child)
        self._selector.unregister(child.pipe)
        os.close(child.pipe)
        self._report(child, status, late=late)

    def _report(self, child: Child, status: int, *, late: bool) -> None:
        ending = Ending(child.file, status, late, bytes(child.output))
        self._endings.write(msgspec.json.encode(ending) + b"\n")


def _drain(child: Child) -> bool:
    """Take what the child has written. Returns whether its pipe has closed."""
    try:
        while chunk := os.read(child.pipe, 2**16):
            child.output += chunk
    except BlockingIOError:
        return False
    except ConnectionResetError:  # it died with a job unread
        pass
    return True


def _kill(child: Child) -> int:
    # Before the wait, while the group's number cannot belong to anyone else.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    os.kill(child.pid, signal.SIGKILL)  # it may have left its group
    return os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
