"""Runs the children that parse DAG files: forks, or with `fresh_interpreters` runs of this module.

Files that begin with the same imports go to a layer: a fork that makes those imports, and then runs
a pool of its own. What a layer does not parse, for whatever reason, is parsed without it.

The parser's stdin is a pipe from ingest that carries nothing. When that pipe closes, the parser
kills its children and exits.
"""

import gc
import os
import selectors
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import BinaryIO

import msgspec

from dag_parser import interpreter
from dag_parser.parsing.parser import messages
from dag_parser.parsing.parser.child import parse_and_exit
from dag_parser.parsing.parser.layers import Group, SharedJobs, load_layer
from dag_parser.parsing.parser.leading_imports import with_libraries
from dag_parser.parsing.parser.logged_errors import LoggedErrors
from dag_parser.parsing.parser.messages import READY, ChildOutput, Job, ParseOptions
from dag_parser.parsing.parser.tracing import Tracer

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
    b"{{": ("dag_parser.sdk.templates.template_checks",),
    b"airflow": (
        "dag_parser.airflow_compat.unsupported.report",
        "dag_parser.airflow_compat.plugins",
        "dag_parser.airflow_compat.policies",
    ),
}
_FROM_LAYER: msgspec.json.Decoder[messages.FromLayer] = msgspec.json.Decoder(messages.FromLayer)


@dataclass(slots=True)
class _Child:
    file: str
    pid: int
    pipe: int
    started: float  # when it was given this file
    output: bytearray = field(default_factory=bytearray)
    asleep: bool = False
    cores: int = 1  # that it may keep busy
    group: Group | None = None  # if it is a layer


class ParserPool:
    """Gives jobs to about one busy child for each core, and kills those that pass the timeout."""

    def __init__(
        self,
        options: ParseOptions,
        jobs: Iterator[Job],
        outputs: BinaryIO,
        private: Sequence[int],
        below: "ParserPool | None" = None,
    ) -> None:
        """Take the descriptors that no child may have, and in a layer the pool that forked it."""
        self._options = options
        self._jobs = jobs
        self._outputs = outputs
        self._private = private
        self._is_layer = self._has_more = below is not None
        self._tracer: Tracer = below._tracer if below else Tracer(options)
        self._logged: LoggedErrors = below._logged if below else LoggedErrors()
        self._shared = SharedJobs()
        self._children: dict[int, _Child] = {}
        # Unlike epoll and kqueue, it has no descriptor for children to inherit.
        self._selector = selectors.PollSelector()
        # In a layer, this pipe too carries nothing, and closes when the pool that forked it ends.
        self._lifeline = outputs if below else sys.stdin
        self._selector.register(self._lifeline, selectors.EVENT_READ)
        self._cores = (
            len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        )

    @classmethod
    def reading(cls, options: ParseOptions, jobs: BinaryIO, outputs: BinaryIO) -> "ParserPool":
        """Return the parser's own pool, for a file that has a job on each line."""
        read = (msgspec.json.decode(line, type=Job) for line in jobs)
        planned = (with_libraries(job, options.folder) for job in read)
        return cls(options, planned, outputs, [jobs.fileno(), outputs.fileno()])

    def run(self) -> None:
        """Parse every job, or stop early if ingest goes away. No child is left running."""
        inspected = time.monotonic()
        try:
            while True:
                while self._has_room() and self._start_next():
                    pass
                if not self._children:
                    return
                for key, _ in self._selector.select(TICK_SECONDS):
                    if key.fileobj is self._lifeline:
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
        working = (c.cores for c in busy if c.group or now - c.started < SPINNING_SECONDS)
        return (
            sum(working) < self._cores
            and len(busy) < self._cores * MAX_BUSY_PER_CORE
            and len(self._children) < self._cores + MAX_CHILDREN
        )

    def _next_job(self) -> Job | None:
        """Return a job for a child. Those that a layer may take are set aside until the last."""
        for job in self._jobs:
            _preload_for(job)
            if not (self._options.share_libraries and self._shared.add(job)):
                return job
        return self._shared.next_job()

    def _start_next(self) -> bool:
        if job := self._next_job():
            self._start(job)
            return True
        if group := self._shared.next_group():
            self._start_layer(group)
            return True
        if self._has_more:
            self._has_more = False
            self._write(messages.Started())
        return False

    def _start_layer(self, group: Group) -> None:
        reading, writing = (end.detach() for end in socket.socketpair())
        pid = self._fork(reading, lambda: self._run_layer(group, writing))
        os.close(writing)
        cores = min(self._cores, len(group.jobs))
        self._children[reading] = _Child(
            "", pid, reading, time.monotonic(), cores=cores, group=group
        )
        os.set_blocking(reading, False)
        self._selector.register(reading, selectors.EVENT_READ)

    def _run_layer(self, group: Group, pipe: int) -> None:
        with open(pipe, "wb") as self._outputs:
            self._is_layer = True
            jobs = load_layer(self._options, group, self._tracer, self._logged, self._write)
            options = msgspec.structs.replace(self._options, share_libraries=not group.is_cut)
            pool = ParserPool(options, iter(jobs), self._outputs, [pipe], below=self)
            gc.freeze()
            pool.run()

    def _start(self, job: Job) -> None:
        reading, writing = (end.detach() for end in socket.socketpair())
        is_fresh, started = self._options.fresh_interpreters, time.monotonic()
        parse = partial(parse_and_exit, self._options, job, self._tracer, self._logged, writing)
        pid = self._spawn(writing) if is_fresh else self._fork(reading, parse)
        self._children[reading] = child = _Child(job.file, pid, reading, started)
        os.close(writing)
        if is_fresh:
            _send(child, self._options, job)
            with suppress(OSError):
                os.read(reading, 1)  # the time that it takes to start is not the file's
            child.started = time.monotonic()
        os.set_blocking(reading, False)
        self._selector.register(reading, selectors.EVENT_READ)

    def _spawn(self, pipe: int) -> int:
        for descriptor in (*self._private, pipe):
            os.set_inheritable(descriptor, descriptor == pipe)
        devnull = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
        command = interpreter.command(None, __name__, str(pipe))
        return os.posix_spawn(command[0], command, os.environ, file_actions=devnull, setpgroup=0)

    def _fork(self, reading: int, work: Callable[[], None]) -> int:
        if (pid := os.fork()) == 0:
            try:
                os.setpgid(0, 0)
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                for fd in (reading, *self._children):
                    os.close(fd)
                devnull = os.open(os.devnull, os.O_RDWR)
                for fd in (0, 1, 2, *self._private):
                    os.dup2(devnull, fd, inheritable=fd <= 2)
                work()
            finally:
                os._exit(1)
        with suppress(OSError):  # whichever of the two runs first makes the group
            os.setpgid(pid, pid)
        return pid

    def _read(self, child: _Child) -> None:
        if _drain(child):
            self._end(child)
        elif child.group:
            self._read_layer(child, child.group)
        elif child.output.endswith(READY):
            del child.output[-len(READY) :]
            self._reuse(child)

    def _read_layer(self, child: _Child, group: Group) -> None:
        *lines, child.output = child.output.split(b"\n")
        if group.is_loaded:
            child.started = time.monotonic()
        for line in lines:
            match message := _FROM_LAYER.decode(line):
                case messages.Importing(position):
                    group.importing = position
                case messages.Imported():
                    group.is_loaded, child.asleep, child.started = True, False, time.monotonic()
                case messages.Started():
                    child.asleep = True
                case ChildOutput():
                    del group.jobs[message.file]
                    self._write(message)

    def _reuse(self, child: _Child) -> None:
        if (job := self._next_job()) is None:
            self._end(child)
            return
        self._report(child, 0, late=False)
        child.file, child.started, child.asleep = job.file, time.monotonic(), False
        child.output.clear()
        os.set_blocking(child.pipe, True)
        _send(child, job)
        os.set_blocking(child.pipe, False)

    def _inspect(self) -> None:
        if self._is_layer:
            self._write(messages.Alive())
        for child in list(self._children.values()):
            age = time.monotonic() - child.started
            if age < WAITING_SECONDS:
                continue
            import psutil

            status = psutil.Process(child.pid).status()
            if not (child.group and child.group.is_loaded):
                child.asleep = status == psutil.STATUS_SLEEPING
            # A process that it started can hold the pipe open after it has gone.
            if status == psutil.STATUS_ZOMBIE or age > self._options.timeout + GRACE_SECONDS:
                self._end(child)

    def _end(self, child: _Child) -> None:
        late = time.monotonic() - child.started >= self._options.timeout
        status = _kill(child)
        del self._children[child.pipe]
        _drain(child)
        self._selector.unregister(child.pipe)
        os.close(child.pipe)
        if child.group:
            self._read_layer(child, child.group)
            self._shared.take_back(child.group)
        else:
            self._report(child, status, late=late)

    def _report(self, child: _Child, status: int, *, late: bool) -> None:
        self._write(ChildOutput(child.file, status, late, bytes(child.output)))

    def _write(self, message: messages.FromLayer) -> None:
        self._outputs.write(msgspec.json.encode(message) + b"\n")
        if self._is_layer:
            self._outputs.flush()


def _preload_for(job: Job) -> None:
    for text, modules in PRELOADED_FOR.items():
        for module in modules if text in job.source else ():
            import_module(module)


def _send(child: _Child, *messages: ParseOptions | Job) -> None:
    with suppress(OSError), open(child.pipe, "wb", closefd=False) as stream:
        stream.writelines(msgspec.json.encode(message) + b"\n" for message in messages)


def _drain(child: _Child) -> bool:
    """Read what the child has written, and return whether its pipe has closed."""
    try:
        while chunk := os.read(child.pipe, 2**16):
            child.output += chunk
    except BlockingIOError:
        return False
    except ConnectionResetError:  # it died with a job unread
        pass
    return True


def _kill(child: _Child) -> int:
    if child.group and child.group.is_loaded:
        _kill_children_of(child.pid)
    # Before the wait, while the group's number cannot belong to anyone else.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    os.kill(child.pid, signal.SIGKILL)  # it may have left its group
    return os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])


def _kill_children_of(layer: int) -> None:
    """Kill the groups of a layer's children, as when ingest has gone away before they ended."""
    import psutil

    with suppress(psutil.Error):
        psutil.Process(layer).suspend()
        for process in psutil.Process(layer).children(recursive=True):
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)


def _run_fresh_child(pipe: int) -> None:
    os.set_inheritable(pipe, False)
    with open(pipe, "rb", closefd=False) as stream:
        options = msgspec.json.decode(stream.readline(), type=ParseOptions)
        job = msgspec.json.decode(stream.readline(), type=Job)
    _preload_for(job)
    tracer = Tracer(options)
    os.write(pipe, b"\n")
    parse_and_exit(options, job, tracer, LoggedErrors(), pipe)


if __name__ == "__main__":
    _run_fresh_child(int(sys.argv.pop()))
