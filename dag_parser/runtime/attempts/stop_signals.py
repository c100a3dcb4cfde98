"""Turns a timeout or a SIGTERM into an exception inside the task."""

import os
from _thread import get_ident
from datetime import timedelta
from types import FrameType
from typing import TYPE_CHECKING

from dag_parser.sdk.exceptions import TaskInterrupted, TaskStopped, TaskTimeout
from dag_parser.timetables import format_duration

if TYPE_CHECKING:
    import signal
else:
    # The public module only wraps this one in enums, at a quarter of an idle attempt's cost.
    import _signal as signal


class StopSignals:
    """Raises on a timeout or SIGTERM inside its `with` block, only once so that clean-up runs."""

    def __init__(
        self, timeout: timedelta | None, spent: timedelta = timedelta(), may_fork: bool = True
    ) -> None:
        self.stop: TaskStopped | None = None  # kept, since a bare `except:` may swallow it
        self._timeout = timeout
        self._spent = spent  # earlier in this try, waits included
        self._may_fork = may_fork
        self._pid = os.getpid()
        self._armed = False
        self._forking: set[int] = set()  # the threads that are forking

    @property
    def in_a_fork(self) -> bool:
        """Whether this is a child that the task has forked, and not the attempt's own process."""
        return os.getpid() != self._pid

    def __enter__(self) -> None:
        self._armed = True
        signal.signal(signal.SIGTERM, self._on_signal)
        if self._may_fork:  # these cannot be removed, and slow every later fork
            os.register_at_fork(
                before=self._block_sigterm,
                after_in_parent=self._unblock_sigterm,
                after_in_child=self._reset_in_child,
            )
        if self._timeout is not None:
            signal.signal(signal.SIGALRM, self._on_signal)
            if self._spent >= self._timeout:
                self._on_signal(signal.SIGALRM, None)
            signal.setitimer(signal.ITIMER_REAL, (self._timeout - self._spent).total_seconds())

    def __exit__(self, *exception: object) -> None:
        self._armed = False
        if self._timeout is not None:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _block_sigterm(self) -> None:
        """Block SIGTERM during a fork, since Python drops a signal that a new child catches."""
        if signal.SIGTERM not in signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM]):
            self._forking.add(get_ident())

    def _unblock_sigterm(self) -> None:
        if get_ident() in self._forking:
            self._forking.remove(get_ident())
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])

    def _reset_in_child(self) -> None:
        """Restore the defaults: a child, such as a pool's worker, expects SIGTERM to end it."""
        for number in (signal.SIGTERM, signal.SIGALRM):
            if signal.getsignal(number) == self._on_signal:
                signal.signal(number, signal.SIG_DFL)
        self._unblock_sigterm()

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if self._armed:
            self._armed = False
            if number == signal.SIGALRM and self._timeout is not None:
                limit = format_duration(self._timeout)
                self.stop = TaskTimeout(f"Timed out: the task's execution_timeout is {limit}.")
            else:
                self.stop = TaskInterrupted("Interrupted by SIGTERM.")
            raise self.stop
