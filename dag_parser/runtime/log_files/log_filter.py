"""Keeps an attempt's log free of secrets and within its limits, whichever process prints.

An attempt writes straight to the file until it reads a secret, starts a program that shares its
output, or has printed much. From then on it writes to a pipe, and a filter process copies that to
the file. A thread would not do: it stalls while C code holds the interpreter, and loses the last
output of a task that crashes.
"""

import gc
import os
import resource
import select
import signal
import sys
from collections.abc import Collection
from contextlib import suppress
from subprocess import DEVNULL, call
from threading import Lock

from dag_parser import interpreter
from dag_parser.runtime.log_files.log_limits import CappedLog
from dag_parser.spec.masking import split_masked

_PIPE_CAPACITY = 2**20  # at most, so one read empties it
_FINISH = b""  # a line on the control pipe, whose other lines are secrets in hex
# A fork of a larger task would keep all the memory that the task goes on to free or change.
_LARGEST_FORK_KIB = 2**17
_RLIMIT_LOCKS = 10  # on Linux, the tag by which the supervisor finds the task's processes


class LogFilter:
    """Starts the filter process, redirects this process's output to it, and sends it secrets."""

    def __init__(
        self, log: bytes, cap: int, secrets: Collection[bytes], *, must_not_fork: bool
    ) -> None:
        self._lock = Lock()
        output, writing = os.pipe()
        control, self._control = os.pipe()
        self._finished, finished = os.pipe()
        # The filter keeps them blocked, so it runs none of the task's handlers.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            pipes = output, control, finished
            is_large = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > _LARGEST_FORK_KIB
            if (must_not_fork or is_large) and _spawn(log, cap, pipes):
                self.mask(secrets)
            else:
                _fork(log, cap, pipes, set(secrets))
            for descriptor in (1, 2):
                os.dup2(writing, descriptor)
        finally:
            for descriptor in (output, writing, control, finished):
                os.close(descriptor)
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def mask(self, secrets: Collection[bytes]) -> None:
        """Tell the filter process to hide these secrets in all that is printed from now on."""
        unsent = memoryview(b"".join(secret.hex().encode() + b"\n" for secret in secrets))
        with self._lock, suppress(OSError):  # with the filter gone, nothing reaches the log
            while unsent:
                unsent = unsent[os.write(self._control, unsent) :]

    def reset_after_fork(self) -> None:
        """Make a new lock, since the thread that held the old one does not exist in a fork."""
        self._lock = Lock()

    def finish(self) -> None:
        """Wait until all that was printed is in the file. This process then prints no more."""
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])  # the filter may end first
        with suppress(OSError):
            # So that the filter can tell whether any other process still has the pipe.
            devnull = os.open(os.devnull, os.O_WRONLY)
            for descriptor in (1, 2):
                os.dup2(devnull, descriptor)
        with suppress(OSError):
            os.write(self._control, _FINISH + b"\n")
        with suppress(OSError):
            os.read(self._finished, 1)


def _fork(log: bytes, cap: int, pipes: tuple[int, ...], secrets: set[bytes]) -> None:
    if (pid := os.fork()) == 0:
        try:
            _detach(log, cap, pipes, secrets)
        finally:
            os._exit(0)
    with suppress(OSError):
        os.waitpid(pid, 0)


def _spawn(log: bytes, cap: int, pipes: tuple[int, ...]) -> bool:
    """Start the filter as a new interpreter. Return False if none starts, as after its removal."""
    command = interpreter.command(None, __name__, os.fsdecode(log), *map(str, (cap, *pipes)))
    with suppress(OSError):
        return call(command, stdout=DEVNULL, stderr=DEVNULL, pass_fds=pipes) == 0
    return False


def _detach(log: bytes, cap: int, pipes: tuple[int, ...], secrets: set[bytes]) -> None:
    """Start the filter outside the processes that are killed with the task. It ends at EOF."""
    os.setsid()
    if sys.platform == "linux":
        hard = resource.getrlimit(_RLIMIT_LOCKS)[1]
        resource.setrlimit(_RLIMIT_LOCKS, (hard, hard))
    if os.fork() == 0:  # no child of the task, which may wait for all of those
        _filter(log, cap, pipes, secrets)


def _filter(log: bytes, cap: int, pipes: tuple[int, ...], secrets: set[bytes]) -> None:
    output, control, finished = pipes
    gc.disable()  # the task's garbage is not this process's to finalise
    # It must hold none of the task's pipes, files or sockets open.
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor not in pipes:
            with suppress(OSError):
                os.close(descriptor)
    file = CappedLog(log, cap)
    waiting = select.poll()
    for pipe in (output, control):
        os.set_blocking(pipe, False)
        waiting.register(pipe, select.POLLIN)
    held, unfinished, more = b"", b"", True
    while more:
        waiting.poll()
        # Output first: any secret in it was announced before it was written.
        printed = _read(output)
        more, finishing = printed != b"", False
        while received := _read(control):
            *lines, unfinished = (unfinished + received).split(b"\n")
            secrets.update(bytes.fromhex(line.decode()) for line in lines if line != _FINISH)
            if _FINISH in lines:
                printed, finishing = (printed or b"") + (_read(output) or b""), True
                rest = _read(output)
                printed, more = printed + (rest or b""), rest != b""
        if received == b"":  # only a program that the task started is left
            with suppress(KeyError):
                waiting.unregister(control)
        shown, held = split_masked(held + (printed or b""), secrets, more=more and not finishing)
        with suppress(OSError):  # a full disk loses the log, and not the task
            file.write(shown)
        if finishing or not more:  # it goes on for any program that outlives the task
            with suppress(OSError):
                file.flush()
            with suppress(OSError):
                os.write(finished, b".")


def _read(pipe: int) -> bytes | None:
    """Read from a pipe. Return None if it is empty for now, and no bytes if it has closed."""
    try:
        return os.read(pipe, _PIPE_CAPACITY)
    except BlockingIOError:
        return None


if __name__ == "__main__":
    _detach(os.fsencode(sys.argv[1]), int(sys.argv[2]), tuple(map(int, sys.argv[3:])), set())
    os._exit(0)
