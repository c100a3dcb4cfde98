"""Makes forks shortly before a tick, so that many DAGs do not wait for them all at once."""

from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial

from dag_parser.runtime.fork_server.messages import Hello, ToSupervisor
from scheduler.executors.supervisor.children import Child, ChildOwner
from scheduler.executors.supervisor.protocol import MAX_EARLY_FORKS
from scheduler.executors.supervisor.timers import Timers

_KEPT_SECONDS = 5.0

Fork = Callable[[ChildOwner], Child]


class EarlyForks(ChildOwner):
    """Processes that have run nothing of a user's, each kept under a key for what it is a fork of.

    They are made one at a time, so that a fork which is needed now never waits behind many.
    """

    def __init__(self, timers: Timers) -> None:
        self._timers = timers
        self._wanted: deque[tuple[Hashable, Fork]] = deque()
        self._forking: dict[Child, Hashable] = {}
        self._ready: dict[Child, Hashable] = {}

    def make(self, key: Hashable, fork: Fork, count: int) -> None:
        """Have `fork` called so many times, or as often as there is room for."""
        room = MAX_EARLY_FORKS - len(self._wanted) - len(self._forking) - len(self._ready)
        self._wanted += [(key, fork)] * min(count, room)
        self._fork_next()

    def take(self, key: Hashable, owner: ChildOwner) -> Child | None:
        """Return a process, if one is ready. Its owner gets its `Hello`, as from a new fork."""
        for child, its_key in self._ready.items():
            if its_key == key and child.parent and child.parent.alive:
                assert child.process
                del self._ready[child]
                child.owner = owner
                self._timers.set(
                    child, 0, partial(owner.on_message, child, Hello(child.process.pid))
                )
                return child
        if self._wanted and self._wanted[0][0] == key:
            self._wanted.popleft()  # its DAG has come already
        return None

    def on_message(self, child: Child, message: ToSupervisor) -> None:
        if child in self._forking:
            self._ready[child] = self._forking.pop(child)
            self._timers.set(child, _KEPT_SECONDS, partial(self._end, child))
            self._fork_next()

    def on_lost(self, child: Child) -> None:
        self._ready.pop(child, None)
        if child in self._forking:  # those who need a process will meet the cause themselves
            del self._forking[child]
            self._wanted.clear()

    def _end(self, child: Child) -> None:
        del self._ready[child]
        child.kill(only_group=True)

    def _fork_next(self) -> None:
        while self._wanted and not self._forking:
            key, fork = self._wanted.popleft()
            with suppress(OSError):
                self._forking[fork(self)] = key
