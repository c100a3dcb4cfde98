"""Runs the deferral triggers of deferred tasks, in triggerer processes.

Deferral triggers are users' code, so there is one triggerer for each DAG version.
"""

import zlib
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import islice

from msgspec import structs

from dag_parser.spec.attempt import TRIGGERS_PER_EXCHANGE, Assignment, Result, WaitEvent, json_text
from dag_parser.spec.code import Pin
from dag_parser.spec.task_requests import ExchangeTriggers, TriggererUpdate
from scheduler.loop.state import State, TaskInstance, Triggerer
from scheduler.loop.tasks import wait_encryption
from scheduler.loop.tasks.queue import TaskQueue
from scheduler.loop.tasks.slots import Slot
from scheduler.loop.transaction import Transaction
from scheduler.rules.tasks.retries import MAX_INTERRUPTIONS

_RESTART_DELAY = timedelta(seconds=1)
# A triggerer that has lived this long was not killed by starting its deferral triggers.
_HEALTHY_AFTER = timedelta(minutes=1)


class Triggerers:
    """Starts triggerers, tells them what to run, and resumes a task when its event comes."""

    def __init__(self, state: State, queue: TaskQueue) -> None:
        self._state, self._queue, self._slots = state, queue, queue.slots
        self.by_pin: dict[Pin, Triggerer] = {}
        self._dirty: dict[Triggerer, None] = {}  # those that may need a process

    def add(self, ti: TaskInstance) -> None:
        """Have a triggerer run the deferral trigger that the task waits for."""
        triggerer = self.by_pin.setdefault(ti.code.key, Triggerer(ti.code))
        triggerer.tasks[_trigger_id(ti)] = ti
        self.mark_dirty(triggerer)

    def mark_dirty(self, triggerer: Triggerer) -> None:
        """Have the next `reserve` check whether the triggerer needs a process."""
        self._dirty[triggerer] = None

    def reserve(self, tx: Transaction) -> None:
        """Reserve a process for each triggerer that has tasks and lacks one."""
        dirty, self._dirty = self._dirty, {}
        for each in dirty:
            reserve, fail = partial(self._reserve, tx, each), partial(self.fail, tx, each)
            tx.step("starting their process", each, reserve, fail)

    def _reserve(self, tx: Transaction, triggerer: Triggerer) -> None:
        if slot := self._slots.of(triggerer.key):
            if slot.workload is not triggerer:  # its predecessor is still being stopped
                self._state.timers.set(tx.now + _RESTART_DELAY, triggerer)
        elif any(self._still_deferred(triggerer)):
            self._slots.reserve(triggerer)
        elif self.by_pin.get(triggerer.code.key) is triggerer:
            del self.by_pin[triggerer.code.key]

    def begin(self, tx: Transaction, slot: Slot, triggerer: Triggerer) -> None:
        """Give the triggerer's process its assignment."""
        run = next(iter(triggerer.tasks.values())).run
        slot.assignment = Assignment(run.info(tx.now), "", now=tx.now, hosts_triggers=True)

    def exchange(
        self, tx: Transaction, triggerer: Triggerer, request: ExchangeTriggers
    ) -> TriggererUpdate:
        """Resume the tasks whose triggers have fired, and say which triggers to start and stop."""
        slot = self._slots.of(triggerer.key)
        assert slot and slot.assignment and slot.assignment.now
        if request.fired or tx.now - slot.assignment.now >= _HEALTHY_AFTER:
            triggerer.deaths = 0
        tasks = dict(self._still_deferred(triggerer))
        for id_, event in request.fired.items():
            if ti := tasks.pop(id_, None):
                self.resume(tx, ti, event)
        running, start = set(request.running), {}
        for id_ in islice((id_ for id_ in tasks if id_ not in running), TRIGGERS_PER_EXCHANGE):
            assignment = wait_encryption.decrypted_assignment(tx, tasks[id_])
            if assignment.waited and assignment.waited.trigger:
                start[id_] = assignment
            else:
                self.resume(tx, tasks[id_], json_text(WaitEvent(error=wait_encryption.UNREADABLE)))
        return TriggererUpdate(start, list(running - tasks.keys()), tx.now)

    def conclude(self, tx: Transaction, triggerer: Triggerer, result: Result) -> None:
        """Restart a triggerer whose process has ended. If it keeps dying, its tasks fail."""
        if result.state == "success":
            self.mark_dirty(triggerer)
            return
        triggerer.deaths += 1
        if triggerer.deaths > MAX_INTERRUPTIONS:
            triggerer.deaths = 0
            self.fail(tx, triggerer, f"its process keeps dying. {result.error}")
        self._state.timers.set(tx.now + _RESTART_DELAY, triggerer)

    def fail(self, tx: Transaction, triggerer: Triggerer, reason: str) -> None:
        """Resume each of the triggerer's tasks with an error, which fails it."""
        for _, ti in self._still_deferred(triggerer):
            self.resume(tx, ti, json_text(WaitEvent(error=reason)))

    def resume(self, tx: Transaction, ti: TaskInstance, event: str) -> None:
        """Store the event that a task has waited for, and queue the task."""
        assert ti.wait
        ti.task.wait = wait_encryption.encrypted(tx, structs.replace(ti.wait, event=event))
        self._queue.wake(ti, tx.now)

    def _still_deferred(self, triggerer: Triggerer) -> Iterator[tuple[str, TaskInstance]]:
        """Yield the tasks that still wait for their triggers, and forget the others."""
        for id_, ti in list(triggerer.tasks.items()):
            if self._state.is_waiting(ti) and _trigger_id(ti) == id_:
                yield id_, ti
            else:
                del triggerer.tasks[id_]


def _trigger_id(ti: TaskInstance) -> str:
    """Return an id that survives a rebuild, and changes when the task defers again."""
    checksum = zlib.crc32(wait_encryption.same_under_any_key(ti.task.wait or "").encode())
    return "/".join(map(str, (*ti.key[1:], ti.task.try_number, checksum)))
