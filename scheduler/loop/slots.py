"""The processes that this scheduler has asked for.

Unlike the rest of its memory, these outlive a failed pass: tasks go on while the database is away.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dag_parser.spec.attempt import Assignment
from scheduler.execution.protocol import Process, Supervisor
from scheduler.loop.candidacy import HOST
from scheduler.loop.state import Duty, Key
from scheduler.rules.capacity import Claim
from scheduler.store.runs import AttemptRow

if TYPE_CHECKING:
    from scheduler.loop.remote import Remote


@dataclass(slots=True, eq=False)
class Slot:
    token: str
    dag_id: str
    key: Key
    duty: Duty | None  # None once it has been overruled: its result no longer counts
    claims: Sequence[Claim] = ()
    process: Process | None = None
    assignment: Assignment | None = None  # set in the pass that commits it
    timeout: float | None = None
    attempt: AttemptRow | None = None
    started: bool = False
    queue: str | None = None  # set only if it is for a worker
    worker: str | None = None  # the one that has claimed it
    host: str = HOST
    proposal: tuple[str, ...] | None = None  # of an attempt that expands a task: see `FindExpanded`

    @property
    def is_free_of_charge(self) -> bool:
        """Waiting and watching count against no limit on tasks."""
        return self.key.kind in ("host", "poll", "watcher")


class Slots:
    def __init__(
        self, size: int = 0, executor: Supervisor | None = None, remote: "Remote | None" = None
    ) -> None:
        self.free, self._executor, self.remote = size, executor, remote
        self.ignored_queues: set[str] = set()  # that a local executor has remarked on
        self._by_token: dict[str, Slot] = {}
        self._by_key: dict[Key, Slot] = {}
        self._runs: defaultdict[str, Counter[int]] = defaultdict(Counter)

    def __len__(self) -> int:
        return len(self._by_token)

    def __iter__(self) -> Iterator[Slot]:
        return iter(list(self._by_token.values()))

    def get(self, token: str | None) -> Slot | None:
        return self._by_token.get(token or "")

    def of(self, key: Key) -> Slot | None:
        return self._by_key.get(key)

    def runs_of(self, dag_id: str) -> set[int]:
        """The DAG's runs that have a task in a process, even one that is being ended."""
        return set(self._runs.get(dag_id, ()))

    def is_ending_task_of(self, run: int) -> bool:
        """Whether a try of this run has been overruled, and its process is still there."""
        ending = (slot.key for slot in self._by_token.values() if slot.started and not slot.duty)
        return any(key.kind == "task" and key.run == run for key in ending)

    def local(self) -> list[Slot]:
        """Those that would not outlive this scheduler."""
        return [slot for slot in self._by_token.values() if not slot.queue]

    def reserve(self, duty: Duty, claims: Sequence[Claim] = (), queue: str | None = None) -> Slot:
        slot = Slot(os.urandom(12).hex(), duty.code.dag_id, duty.key, duty, claims, queue=queue)
        if not queue:
            assert self._executor
            slot.process = self._executor.reserve(slot.token, duty.code)
        self.add(slot)
        return slot

    def vacate(self, slot: Slot) -> None:
        if slot.queue:
            assert self.remote
            self.remote.drop(slot)
        elif not slot.started:
            assert self._executor
            self._executor.release(slot.token)
        del self._by_token[slot.token]
        if self._by_key.get(slot.key) is slot:
            del self._by_key[slot.key]
        self._count(slot, -1)

    @contextmanager
    def restored_on_failure(self) -> Iterator[None]:
        """Take back the slots of attempts whose ends the block has failed to commit."""
        before = list(self._by_token.values())
        try:
            yield
        except BaseException:
            for slot in before:
                if slot.started and slot.token not in self._by_token:
                    self.add(slot)
            raise

    def add(self, slot: Slot) -> None:
        self._by_token[slot.token] = slot
        self._by_key.setdefault(slot.key, slot)  # one that is taken back may have a successor
        self._count(slot, +1)

    def _count(self, slot: Slot, change: int) -> None:
        if not slot.is_free_of_charge:
            self.free -= change
        if slot.key.kind == "task":
            runs = self._runs[slot.dag_id]
            runs[slot.key.run] += change
            if not runs[slot.key.run]:
                del runs[slot.key.run]
