"""Tracks the imports of a DAG file, so that one which hangs does little harm."""

import logging
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from time import monotonic

from scheduler.executors.supervisor.children import Children
from scheduler.executors.supervisor.protocol import PinnedCode

log = logging.getLogger("dagbeat")

_TRUSTED_SECONDS = 0.5  # after an import has ended, in which any number may begin
_UNUSED_SECONDS = 1.0  # for which a process that is ready, and is not started, holds others back
# Of one file. Not one, since a file can ask which DAG it is imported for, and hang for that alone.
_IMPORTING_DAGS = 2


@dataclass
class FileImports:
    """The imports of one file, for any of the DAGs that it makes."""

    importing: set["DagImports"] = field(default_factory=set)
    ended_at: float = -math.inf
    waiters: dict[Callable[[], None], None] = field(default_factory=dict)


class DagImports:
    """Makes attempts that must each import a DAG file wait until one of them has done so.

    They wait as reservations, whose slots the scheduler can give to other DAGs. If an import
    hangs, they fail with it, and so do the reservations that come straight after. The file's other
    DAGs wait too while two are importing it, but do not fail with them.
    """

    def __init__(self, code: PinnedCode, file: FileImports, children: Children) -> None:
        self._name = code.dag_id, code.file
        self._file = file
        self._children = children
        self._under_way: set[Hashable] = set()
        self._ended_at = -math.inf
        self._hung_at = self._failed_at = -math.inf

    @property
    def may_begin(self) -> bool:
        """Whether another import may start, because few are under way or one has just ended."""
        trusted = monotonic() - _TRUSTED_SECONDS
        if self._under_way:
            return self._ended_at > trusted
        return len(self._file.importing) < _IMPORTING_DAGS or self._file.ended_at > trusted

    def call_on_change(self, waiter: Callable[[], None]) -> None:
        """Call `waiter` once, when an import of the file next ends, hangs or is withdrawn."""
        self._file.waiters[waiter] = None

    def expect(self, importer: Hashable) -> None:
        """Hold others back for a moment, for a process that has not begun its import yet."""
        self._under_way.add(importer)
        self._file.importing.add(self)
        self._children.timers.set(
            (self, importer), _UNUSED_SECONDS, lambda: self._stop_waiting_for(importer)
        )

    def begin(self, importer: Hashable) -> None:
        """Hold others back until this process's import ends or is withdrawn."""
        self._under_way.add(importer)
        self._file.importing.add(self)
        self._children.timers.cancel((self, importer))

    def record_success(self) -> None:
        """Record that an import did not hang, so that for a moment any number may begin."""
        self._ended_at = self._file.ended_at = monotonic()
        self._failed_at = -math.inf

    def end(self, importer: Hashable) -> None:
        """Record that an import has finished, whether or not it raised."""
        self.record_success()
        self.withdraw(importer)

    def withdraw(self, importer: Hashable) -> None:
        """Stop holding others back for this process, whether or not it has imported the file."""
        self._under_way.discard(importer)
        if not self._under_way:
            self._file.importing.discard(self)
        self._children.timers.cancel((self, importer))
        self._notify()

    def record_hang(self) -> str:
        """Record that an import has hung, and return the error for its task."""
        now, problem = monotonic(), self._problem()
        if now - self._hung_at > self._children.timeouts.respawn:
            log.error("%s: the tasks that wait for its file fail. %s", self._name[0], problem)
        self._hung_at = now
        if now - self._ended_at > self._children.timeouts.load:  # or others have got through since
            self._failed_at = now
        self._notify()
        return problem

    def problem(self) -> str | None:
        """Return why a reservation is to fail without another try at importing, if it is."""
        now, timeouts = monotonic(), self._children.timeouts
        if now - self._failed_at > timeouts.respawn or now - self._hung_at > timeouts.load:
            return None
        self._failed_at = now
        return self._problem()

    def _stop_waiting_for(self, importer: Hashable) -> None:
        self._ended_at = monotonic()
        self.withdraw(importer)

    def _problem(self) -> str:
        return (
            f"Importing {self._name[1]} took more than {self._children.timeouts.load:g} s. "
            "Move what it waits for from the top level of the file into a task."
        )

    def _notify(self) -> None:
        waiters, self._file.waiters = self._file.waiters, {}
        for waiter in waiters:
            waiter()
