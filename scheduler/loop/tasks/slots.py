"""Tracks the processes that this scheduler has asked its executor for, or has adopted.

Unlike the rest of its memory, slots outlive a failed pass: tasks go on while the database is away.
"""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from dag_parser.spec.attempt import Assignment
from dag_parser.spec.code import Pin
from dag_parser.spec.task import DEFAULT_QUEUE
from scheduler.executors.protocol import Executor, Placement, ProcessKey, Running
from scheduler.loop.state import Dag, Workload
from scheduler.rules.runs.gate import RunCounts
from scheduler.rules.tasks.concurrency import Claim
from scheduler.store.tasks.task_instances import AttemptRow

log = logging.getLogger("dagbeat")


@dataclass(slots=True, eq=False)
class Slot:
    """One process, from its reservation until its end has been recorded."""

    token: str
    dag_id: str
    key: ProcessKey
    pin: Pin
    workload: Workload | None  # None once it has been abandoned: its result no longer counts
    claims: Sequence[Claim] = ()
    queue: str | None = None  # set only if it is for a worker
    place: Placement | None = None
    assignment: Assignment | None = None  # set in the pass that commits it
    timeout: float | None = None
    attempt: AttemptRow | None = None
    started: bool = False
    proposal: tuple[str, ...] | None = None  # of an attempt that expands a task: see `FindExpanded`

    @property
    def is_slotless(self) -> bool:
        """Whether it is a triggerer, a poll or a watcher, which `--slots` does not count."""
        return not self.key.takes_slot

    def as_running(self) -> Running:
        """Describe the attempt for the executor. It must have its process and its assignment."""
        assert self.assignment and self.place
        return Running(self.token, self.key, self.pin, self.assignment, self.place, self.queue)


class Slots:
    """The leader's processes, by token and by key. `free` is how many more tasks may start."""

    def __init__(self, size: int, executor: Executor) -> None:
        self.free, self.executor = size, executor
        self._ignored_queues = {DEFAULT_QUEUE}
        self._by_token: dict[str, Slot] = {}
        self._by_key: dict[ProcessKey, list[Slot]] = {}
        self._runs: defaultdict[str, Counter[int]] = defaultdict(Counter)

    def __len__(self) -> int:
        return len(self._by_token)

    def __iter__(self) -> Iterator[Slot]:
        return iter(list(self._by_token.values()))

    def get(self, token: str | None) -> Slot | None:
        """Return the slot with this token, or None if there is none or it has been released."""
        return self._by_token.get(token or "")

    def of(self, key: ProcessKey) -> Slot | None:
        """Return the key's slot, preferring a successor to an abandoned process that lingers."""
        slots = self._by_key.get(key)
        return next((slot for slot in slots if slot.workload), slots[0]) if slots else None

    def runs_of(self, dag_id: str) -> set[int]:
        """Return the DAG's runs that have a task in a process, even one that is being stopped."""
        return set(self._runs.get(dag_id, ()))

    def run_counts(self, dag: Dag, also_occupied: int = 0) -> RunCounts:
        """Count the DAG's runs. A cancelled run keeps its run slot until its processes are gone."""
        return dag.run_counts(len(self.runs_of(dag.dag_id) - dag.running.keys()) + also_occupied)

    def log_ignored_queue(self, queue: str) -> None:
        """Say once that the tasks of a Celery queue run locally."""
        if queue not in self._ignored_queues:
            self._ignored_queues.add(queue)
            message = "Tasks of the queue %r run here: only the executor 'celery' has workers."
            log.info(message, queue)

    def is_ending_task_of(self, run: int) -> bool:
        """Return whether an attempt of this run has been abandoned, and its process lives on."""
        ending = (
            slot.key for slot in self._by_token.values() if slot.started and not slot.workload
        )
        return any(key.kind == "task" and key.run == run for key in ending)

    def reserve(
        self, workload: Workload, claims: Sequence[Claim] = (), queue: str | None = None
    ) -> None:
        """Ask the executor for a process, and add its slot. `queue` is only for a worker."""
        token, code = os.urandom(12).hex(), workload.code
        self.executor.reserve(token, workload.key, code, queue)
        self._add(Slot(token, code.dag_id, workload.key, code.key, workload, claims, queue))

    def adopt(self, attempts: Sequence[Running]) -> None:
        """Take these as all the attempts that have started, and release the slots of any others."""
        adopted = {attempt.token: attempt for attempt in attempts}
        for slot in self:
            if slot.token not in adopted and (slot.started or slot.queue):
                self.release(slot)
        for token, attempt in adopted.items():
            if (own := self.get(token)) is None:
                dag_id = attempt.assignment.run.dag_id
                self._add(own := Slot(token, dag_id, attempt.key, attempt.pin, None))
            own.place, own.queue, own.assignment = attempt.place, attempt.queue, attempt.assignment
            own.started = True

    def rename(self, present_ids: Mapping[str, str]) -> None:
        """Count the processes that know their DAG by a former id under its present one."""
        for slot in self:
            if slot.dag_id in present_ids:
                self._count(slot, -1)
                slot.dag_id = present_ids[slot.dag_id]
                self._count(slot, +1)

    def release(self, slot: Slot) -> None:
        """Forget a slot and tell the executor. `TaskQueue.release_slot` frees its claims too."""
        self.executor.release(slot.token)
        del self._by_token[slot.token]
        self._by_key[slot.key].remove(slot)
        if not self._by_key[slot.key]:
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
                    self._add(slot)
            raise

    def _add(self, slot: Slot) -> None:
        self._by_token[slot.token] = slot
        self._by_key.setdefault(slot.key, []).append(slot)
        self._count(slot, +1)

    def _count(self, slot: Slot, change: int) -> None:
        if not slot.is_slotless:
            self.free -= change
        if slot.key.kind == "task":
            runs = self._runs[slot.dag_id]
            runs[slot.key.run] += change
            if not runs[slot.key.run]:
                del runs[slot.key.run]
