"""Keeps an attempt's log free of secrets and within its limits, whichever process prints.

An attempt writes straight to the file until it reads a secret, starts a program that shares its
output, or has printed much. From then on it writes to a pipe, and a filter process copies that to
the file. A thread would not do: it stalls while C code holds the interpreter, and loses the last
output of a task that crashes.
"""

import os
import resource
import signal
import sys
from collections.abc import Collection
from contextlib import suppress
from subprocess import DEVNULL, call
from threading import Lock

from dag_parser.runtime.log_files import filter_process

# A fork keeps all the memory that the task goes on to free or change. For a task larger than this,
# as one with libraries is, a new interpreter takes less.
_LARGEST_FORK_KIB = 48 * 2**10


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
            os.write(self._control, filter_process.FINISH + b"\n")
        with suppress(OSError):
            os.read(self._finished, 1)


def _fork(log: bytes, cap: int, pipes: tuple[int, ...], secrets: set[bytes]) -> None:
    if (pid := os.fork()) == 0:
        try:
            filter_process.detach(log, cap, pipes, secrets)
        finally:
            os._exit(0)
    with suppress(OSError):
        os.waitpid(pid, 0)


def _spawn(log: bytes, cap: int, pipes: tuple[int, ...]) -> bool:
    """Start the filter as a new interpreter. Return False if none starts, as after its removal."""
    script = sys.executable, "-S", "-P", filter_process.__file__
    command = [*script, os.fsdecode(log), *map(str, (cap, *pipes))]
    with suppress(OSError):
        return call(command, stdout=DEVNULL, stderr=DEVNULL, pass_fds=pipes) == 0
    return False
