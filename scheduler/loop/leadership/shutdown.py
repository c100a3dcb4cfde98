"""The signals that stop a scheduler or a worker, and the reasons that either exits for."""

import logging
import os
import selectors
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto

from scheduler.executors.local.supervisors import Supervisors
from scheduler.rules.reasons import counted

log = logging.getLogger("dagbeat")


class ExitReason(Enum):
    """Why a leader's term or a worker's loop has ended."""

    DONE = auto()
    DRAINED = auto()
    ABORTED = auto()
    HANDED_OVER = auto()
    DEPOSED = auto()


class ShutdownSignals:
    """Counts SIGINT and SIGTERM, which end a sleep. The first asks to drain, the next to abort."""

    def __init__(self) -> None:
        self.count = 0
        self._has_announced = False
        self._read, self._write = os.pipe()
        os.set_blocking(self._read, False)
        os.set_blocking(self._write, False)

    @contextmanager
    def caught(self) -> Iterator["ShutdownSignals"]:
        """Handle the signals within the block."""
        before = {n: signal.signal(n, self._catch) for n in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield self
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
            os.close(self._read)
            os.close(self._write)

    def _catch(self, *_: object) -> None:
        self.count += 1
        os.write(self._write, b"!")

    def announce_wait(self, tasks: int) -> None:
        """After the first signal, say once why this process stays."""
        if self.count == 1 and tasks and not self._has_announced:
            self._has_announced = True
            log.info("Waiting for %s. Signal again to abort.", counted(tasks, "running task"))

    def fileno(self) -> int:
        """Return a descriptor that a signal makes readable, for a selector to wait on."""
        return self._read

    def drain(self) -> None:
        """Empty that descriptor, so that the next wait blocks until another signal comes."""
        with suppress(BlockingIOError):
            os.read(self._read, 64)

    def sleep(self, seconds: float, *also: Supervisors) -> None:
        """Sleep until the time is up, a signal comes or a supervisor reports."""
        with selectors.DefaultSelector() as selector:
            selector.register(self, selectors.EVENT_READ)
            for source in also:
                selector.register(source, selectors.EVENT_READ)
            selector.select(seconds)
        self.drain()
