"""The leader's dealings with workers.

The table of errands is the truth, and slots only mirror it. So any leader can take up what runs
on workers, even one that executes locally or leads for a single pass.
"""

import logging
import time
from collections import Counter
from typing import TYPE_CHECKING

import msgspec
from msgspec import Raw, msgpack
from sqlalchemy import Connection

from dag_parser.spec.attempt import Assignment, Result
from dag_parser.spec.task import DEFAULT_QUEUE
from scheduler.errors import Refusal
from scheduler.execution.envelopes import Envelopes
from scheduler.execution.errands import Orders, Query, Reply
from scheduler.execution.protocol import Asked, Code, Process, Refused
from scheduler.loop import dispatch, questions
from scheduler.loop.passes import Pass
from scheduler.loop.slots import Slot
from scheduler.loop.state import Job, Key, Work
from scheduler.rules.capacity import Claim
from scheduler.rules.reasons import command
from scheduler.store import errands, schema, wakeup, workers
from scheduler.store.workers import WorkerRow

if TYPE_CHECKING:
    from scheduler.execution.broker import Sender

log = logging.getLogger("dagbeat")

# After an outage, workers have this long to hand in the results that they have kept.
GRACE_SECONDS = 2.0


def _encoded(value: object) -> bytes:
    if isinstance(value, Refused):
        return msgpack.encode(Reply(Raw(msgpack.encode(None)), value.message))
    return msgpack.encode(Reply(Raw(msgpack.encode(value))))


class Remote:
    def __init__(self, sender: "Sender | None" = None) -> None:
        """Without a sender it offers nothing, and only sees out the errands that it finds."""
        self._sender, self.offers = sender, sender is not None
        self._envelopes = Envelopes()
        self._roster: dict[str, WorkerRow] = {}
        self._room: Counter[str] = Counter()  # the slots of each queue's workers
        self._unserved: set[str] = set()  # queues that have been complained of
        self._conn: Connection | None = None  # of the last pass
        self._patient_until = 0.0
        self.look_at: float | None = None  # when a heartbeat runs out, on the monotonic clock
        # Of the pass under way
        self._offered: dict[str, str] = {}
        self._settled: set[str] = set()  # tokens that need no message any more
        self._dropped: set[str] = set()
        self._to_wake: set[str] = set()

    def recover(self, p: Pass) -> None:
        """Give each errand that is under way a slot, for `recovery` to pair with its duty."""
        self._offered.clear()
        self._dropped.clear()
        workers.note_changed_values(p.conn)  # as a leader before this one may have left unsaid
        for row in errands.take_up(p.conn):
            orders = msgspec.json.decode(row.orders, type=Orders)
            key = Key(row.kind, row.run, row.name, row.number)
            slot = Slot(row.token, orders.assignment.run.dag_id, key, None, started=True)
            slot.queue, slot.worker = row.queue, row.worker
            slot.assignment, slot.timeout = orders.assignment, orders.timeout
            p.slots.add(slot)

    def queue_of(self, p: Pass, duty: Work | Job) -> str:
        """A callback goes where the task that it concerns went."""
        if isinstance(duty, Work):
            return duty.spec.queue or DEFAULT_QUEUE
        task_id = msgspec.json.decode(duty.row.assignment, type=Assignment).task_id
        spec = p.library.pinned(p.conn, [duty.code.key])[duty.code.key].graph.tasks.get(task_id)
        return (spec and spec.queue) or DEFAULT_QUEUE

    def claim_on(self, queue: str) -> Claim:
        """No more is offered than the queue's workers can hold. The rest waits here, where
        priorities count, and where a queue without workers takes no slots from the others."""
        return Claim(("queue", queue), 1, max(1, self._room[queue]))

    def offer(self, p: Pass, slot: Slot, code: Code, queue: str) -> None:
        self._offered[slot.token] = queue
        row = {"token": slot.token, "queue": queue, **slot.key._asdict()}
        pin = {"version_id": code.version_id, "snapshot": code.snapshot}
        p.changes.put(schema.errands, row | pin | {"stop": False})
        if not self._room[queue] and queue not in self._unserved:
            self._unserved.add(queue)
            log.warning(
                "Tasks wait for a worker: start `%s`.", command("worker", "--queues", queue)
            )

    def drop(self, slot: Slot) -> None:
        self._dropped.add(slot.token)
        self._settled.add(slot.token)

    def collect(self, p: Pass) -> None:
        """Take in claims and results, and rescue the errands of workers that have gone."""
        for token, worker, result in errands.news(p.conn):
            if slot := p.slots.get(token):
                slot.worker = worker
                self._settled.add(token)
                if result is not None:
                    dispatch.ended(p, slot, msgpack.decode(result, type=Result))
        self._call_roll(p)
        orphans = []
        for slot in p.slots:
            if slot.worker and (worker := self._roster.get(slot.worker)):
                slot.host, slot.process = worker.host, Process(worker.pid, 0)
            elif slot.worker:
                orphans.append(slot)
        if orphans:
            self._rescue(p, orphans)

    def _call_roll(self, p: Pass) -> None:
        left, now = workers.roster(p.conn), time.monotonic()
        if p.conn is not self._conn:  # an outage between two passes leads to no `recover`
            self._conn, self._patient_until = p.conn, now + GRACE_SECONDS
        silent = [worker.id for worker, seconds in left.items() if seconds < 0]
        if silent and now >= self._patient_until:
            gone = workers.give_up(p.conn, silent)
            errands.forget_queries_of(p.conn, gone)
            for worker in [worker for worker in left if worker.id in gone]:
                log.warning("The worker %s has gone silent, and is given up.", worker)
                del left[worker]
        self.look_at = max(now + min(left.values()), self._patient_until) if left else None
        roster = {worker.id: worker for worker in left}
        if roster != self._roster:
            self._roster = roster
            self._room.clear()
            for worker in left:
                self._room.update(dict.fromkeys(worker.queues.split(","), worker.slots))
            self._unserved -= self._room.keys()
            for queue in self._room:
                p.enqueue(*p.state.capacity.wake(self.claim_on(queue).resource))

    def _rescue(self, p: Pass, orphans: list[Slot]) -> None:
        results = errands.seize(p.conn, [slot.token for slot in orphans])
        for slot in orphans:
            if not slot.started:
                p.vacate(slot)
                assert isinstance(slot.duty, Work | Job)
                p.enqueue(slot.duty)
            elif result := results.get(slot.token):
                dispatch.ended(p, slot, msgpack.decode(result, type=Result))
            else:
                dispatch.ended(p, slot, Result("interrupted", "its worker went silent"))

    def answer(self, p: Pass) -> None:
        for number, worker, envelope in errands.unanswered(p.conn):
            asker, body = self._envelopes.unwrap(envelope)
            # An empty reply tells the worker this leader's address, and it asks again.
            reply = body and _encoded(self._value(p, number, msgpack.decode(body, type=Query)))
            errands.reply(p.conn, number, self._envelopes.wrap(asker, reply))
            self._to_wake.add(worker)

    def _value(self, p: Pass, number: int, query: Query) -> object:
        if query.token and not p.slots.get(query.token):
            return Refused("This attempt has ended, or has been rescued.")
        ticket = -number  # apart from those of local processes
        try:
            with p.blaming(("question", ticket)):  # a worker that was long away may name old code
                code = p.library.pinned(p.conn, [query.pin])[query.pin].code
        except Refusal as refusal:
            return Refused(str(refusal))
        return questions.answer(p, Asked(ticket, query.token, code, query.question))

    def instruct(self, p: Pass) -> None:
        """Store what the pass wants of workers, and leave in it only what is for this host."""
        orders = {}
        for slot in p.to_start:
            if slot.worker:
                assert slot.assignment
                slot.started = True
                orders[slot.token] = msgspec.json.encode(Orders(slot.assignment, slot.timeout))
        stops = [slot.token for slot in p.to_stop if slot.worker]
        for slots in (p.to_start, p.to_stop):
            self._to_wake.update(slot.worker for slot in slots if slot.worker)
            slots[:] = [slot for slot in slots if not slot.worker]
        if self.offers:
            p.to_warm.clear()
        p.flush()
        if orders:
            errands.give_orders(p.conn, orders)
        if stops:
            errands.stop(p.conn, stops)
        if self._dropped:
            errands.remove(p.conn, self._dropped)
            self._dropped.clear()
        if p.changed_values:
            workers.note_changed_values(p.conn)
        if self._to_wake:
            wakeup.wake_workers(p.conn, self._to_wake)
            self._to_wake.clear()

    def send(self) -> None:
        """After the commit, or a worker could come for an errand that it cannot see yet."""
        if self._sender:
            self._sender.update(self._offered, self._settled)
        self._offered.clear()
        self._settled.clear()

    def close(self) -> None:
        if self._sender:
            self._sender.close()
