"""Keeping secrets out of an attempt's log, whichever of its processes prints them.

An attempt writes straight to the file until it reads a secret, or starts a program that shares its
output. From then on it writes to a pipe, and a process of its own copies that to the file. A thread
would not do: it stalls while C code holds the interpreter, and loses the last words of a task that
crashes.
"""

import gc
import os
import select
import signal
from collections.abc import Collection
from contextlib import suppress
from threading import Lock

from dag_parser.spec.masking import split_masked

_PIPE_CAPACITY = 2**20  # at most, so one read empties it
_FINISH = b""  # among the orders, which are otherwise secrets in hex, one a line


class LogFilter:
    def __init__(self, log: bytes, secrets: Collection[bytes]) -> None:
        self._turn = Lock()
        output, writing = os.pipe()
        orders, self._orders = os.pipe()
        self._finished, finished = os.pipe()
        # The filter keeps them blocked, so it runs none of the task's handlers.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            if (pid := os.fork()) == 0:
                try:
                    # Out of the group that is killed with the task. It ends when the pipe closes.
                    with suppress(OSError):
                        os.setpgid(0, 0)
                    if os.fork() == 0:  # no child of the task, which may wait for all of those
                        _filter(log, output, orders, finished, set(secrets))
                finally:
                    os._exit(0)
            with suppress(OSError):
                os.waitpid(pid, 0)
            for descriptor in (1, 2):
                os.dup2(writing, descriptor)
        finally:
            for descriptor in (output, writing, orders, finished):
                os.close(descriptor)
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def hide(self, secrets: Collection[bytes]) -> None:
        unsent = memoryview(b"".join(secret.hex().encode() + b"\n" for secret in secrets))
        with self._turn, suppress(OSError):  # with the filter gone, nothing reaches the log
            while unsent:
                unsent = unsent[os.write(self._orders, unsent) :]

    def reset_after_fork(self) -> None:
        self._turn = Lock()

    def finish(self) -> None:
        """Returns once all that was printed is in the file. This process prints no more."""
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])  # the filter may end first
        with suppress(OSError):
            # So that the filter can tell whether any other process still has the pipe.
            nowhere = os.open(os.devnull, os.O_WRONLY)
            for descriptor in (1, 2):
                os.dup2(nowhere, descriptor)
        with suppress(OSError):
            os.write(self._orders, _FINISH + b"\n")
        with suppress(OSError):
            os.read(self._finished, 1)


def _filter(log: bytes, output: int, orders: int, finished: int, secrets: set[bytes]) -> None:
    gc.disable()  # the task's garbage is not this process's to finalise
    # It must hold none of the task's pipes, files or sockets open.
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor not in (output, orders, finished):
            with suppress(OSError):
                os.close(descriptor)
    file = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    waiting = select.poll()
    for pipe in (output, orders):
        os.set_blocking(pipe, False)
        waiting.register(pipe, select.POLLIN)
    held, unfinished, more = b"", b"", True
    while more:
        waiting.poll()
        # Output first: any secret in it was announced before it was written.
        printed = _read(output)
        more, finishing = printed != b"", False
        while received := _read(orders):
            *lines, unfinished = (unfinished + received).split(b"\n")
            secrets.update(bytes.fromhex(line.decode()) for line in lines if line != _FINISH)
            if _FINISH in lines:
                printed, finishing = (printed or b"") + (_read(output) or b""), True
                rest = _read(output)
                printed, more = printed + (rest or b""), rest != b""
        if received == b"":  # only a program that the task started is left
            with suppress(KeyError):
                waiting.unregister(orders)
        shown, held = split_masked(held + (printed or b""), secrets, more=more and not finishing)
        with suppress(OSError):  # a full disk loses the log, and not the task
            os.write(file, shown)
        if finishing or not more:  # it goes on for any program that outlives the task
            with suppress(OSError):
                os.write(finished, b".")


def _read(pipe: int) -> bytes | None:
    """None if it is empty for now, and no bytes if it has closed."""
    try:
        return os.read(pipe, _PIPE_CAPACITY)
    except BlockingIOError:
        return None
