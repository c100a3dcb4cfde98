"""The processes that this scheduler has asked for.

Unlike the rest of its memory, these outlive a failed pass: tasks go on while the database is away.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from dag_parser.spec.attempt import Assignment
from scheduler.execution.executor import Executor, Process
from scheduler.loop.state import Work
from scheduler.store.runs import AttemptRow

TaskKey = tuple[int, str, int]


@dataclass(slots=True, eq=False)
class Slot:
    token: str
    dag_id: str
    key: TaskKey
    work: Work | None  # None once a person has overruled it: its result no longer counts
    process: Process | None = None
    attempt: AttemptRow | None = None
    assignment: Assignment | None = None
    started: bool = False


class Slots:
    def __init__(self, size: int = 0, executor: Executor | None = None) -> None:
        self.size, self._executor = size, executor
        self._by_token: dict[str, Slot] = {}
        self._by_task: dict[TaskKey, Slot] = {}
        self._runs: defaultdict[str, Counter[int]] = defaultdict(Counter)

    def __len__(self) -> int:
        return len(self._by_token)

    def __iter__(self) -> Iterator[Slot]:
        return iter(list(self._by_token.values()))

    @property
    def free(self) -> int:
        return self.size - len(self)

    def get(self, token: str | None) -> Slot | None:
        return self._by_token.get(token or "")

    def of_task(self, key: TaskKey) -> Slot | None:
        return self._by_task.get(key)

    def runs_of(self, dag_id: str) -> set[int]:
        """The DAG's runs that have a process, even one that is being ended."""
        return set(self._runs.get(dag_id, ()))

    def reserve(self, work: Work) -> None:
        assert self._executor
        slot = Slot(os.urandom(12).hex(), work.run.row.dag_id, work.key, work)
        slot.process = self._executor.reserve(slot.token, work.run.code)
        self._add(slot)

    @contextmanager
    def restored_on_failure(self) -> Iterator[None]:
        """Take back the slots of attempts whose ends the block has failed to commit."""
        before = list(self._by_token.values())
        try:
            yield
        except BaseException:
            for slot in before:
                if slot.started and slot.token not in self._by_token:
                    self._add(slot)
            raise

    def _add(self, slot: Slot) -> None:
        self._by_token[slot.token] = slot
        self._by_task.setdefault(slot.key, slot)  # one that is taken back may have a successor
        self._runs[slot.dag_id][slot.key[0]] += 1

    def vacate(self, slot: Slot) -> None:
        assert self._executor
        if not slot.started:
            self._executor.release(slot.token)
        del self._by_token[slot.token]
        if self._by_task.get(slot.key) is slot:
            del self._by_task[slot.key]
        runs = self._runs[slot.dag_id]
        runs[slot.key[0]] -= 1
        if not runs[slot.key[0]]:
            del runs[slot.key[0]]
