"""The executor for attempts on other hosts, which the leader reaches through Postgres.

They run on Celery workers, or under the supervisor of a `serve` that led earlier. Each is a row
of the table `errands`, so any leader can adopt them, even one that leads for a single pass.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
from msgspec import msgpack
from sqlalchemy import Connection

from dag_parser.spec.attempt import Result
from dag_parser.spec.code import Pin
from dag_parser.spec.variables import StoredName
from scheduler.executors.celery import messages
from scheduler.executors.protocol import (
    SCHEDULER_STOPPED,
    Executor,
    ForwardedRequest,
    Orders,
    Placed,
    Placement,
    ProcessKey,
    Report,
    Running,
    Unplaced,
    WorkersChanged,
)
from scheduler.executors.supervisor import protocol
from scheduler.executors.supervisor.protocol import HOST, Ended, PinnedCode, Process, Refused
from scheduler.rules.reasons import command
from scheduler.rules.tasks.concurrency import Claim
from scheduler.store.db import wakeup
from scheduler.store.executors import remote_jobs, supervisors, workers
from scheduler.store.executors.workers import WorkerRow
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow

if TYPE_CHECKING:
    from scheduler.executors.celery.broker import Sender
    from scheduler.executors.celery.encryption import KeyPair

log = logging.getLogger("dagbeat")

# After an outage, workers have this long to hand in the results that they have kept.
GRACE_SECONDS = 2.0

_UNKNOWN = Process(0, 0)  # of a worker that has been given up
_SILENT_WORKER = Result("interrupted", "its worker went silent")


def as_remote_job(token: str, key: ProcessKey, pin: Pin, queue: str) -> dict[str, object]:
    """Return the columns of a new remote job."""
    names = {"token": token, "queue": queue, **key._asdict()}
    return names | {"version_id": pin[0], "snapshot": pin[1], "stop": False}


class RemoteExecutor(Executor):
    """Runs attempts on other hosts. Without a sender it starts nothing, and only adopts attempts.

    A command says which runs it `covers`. It never counts a supervisor's attempts of other runs as
    lost, since their scheduler may only be cut off from the database.
    """

    must_adopt = False

    def __init__(
        self, sender: "Sender | None" = None, covers: Callable[[RunRow], bool] | None = None
    ) -> None:
        self._sender, self._covers = sender, covers
        self._held: dict[str, str | None] = {}  # who has claimed each job
        self._started: set[str] = set()
        self._handed_over: set[str] = set()  # of those, the ones under a supervisor
        self._of_other_runs: set[str] = set()  # of those, the ones that are not this command's
        self._workers: dict[str, WorkerRow] = {}
        self._queue_slots: Counter[str] = Counter()  # the slots of each queue's workers
        self._reported_queues: set[str] = set()  # queues that have been complained of
        self._conn: Connection | None = None  # of the last pass
        self._grace_until = 0.0
        self._poll_at: float | None = None  # when a heartbeat runs out, on the monotonic clock
        # Of the pass under way
        self._offers: dict[str, dict[str, object]] = {}
        self._settled: set[str] = set()  # tokens that need no message any more
        self._dropped: set[str] = set()
        self._freed_workers: set[str] = set()  # that had claimed those, and not begun them
        self._requesters: dict[int, tuple[str, bytes]] = {}  # the worker and the address, by ticket
        self._replies: dict[int, object] = {}  # given here, and not by the engine
        self._values_changed = False

    @cached_property
    def _keys(self) -> "KeyPair":
        from scheduler.executors.celery.encryption import KeyPair

        return KeyPair()

    def seconds_to_next_poll(self) -> float | None:
        return self._poll_at and max(0.001, self._poll_at - time.monotonic())

    def poll(self) -> bool:
        return self._poll_at is not None and self._poll_at <= time.monotonic()

    def adopt(self, conn: Connection, recorded: Sequence[Running]) -> list[Running]:
        self._settled.update(self._held)
        self._offers.clear()
        self._dropped.clear()
        self._values_changed = True  # as a leader before this one may have left unsaid
        places = {attempt.token: attempt.place for attempt in recorded}
        adopted = []
        for row in remote_jobs.recover(conn):
            assignment = msgspec.json.decode(row.orders, type=messages.Payload).assignment
            key = ProcessKey(row.kind, row.run, row.name, row.number)
            pin = row.version_id, row.snapshot
            known = places.get(row.token, Placement(_UNKNOWN))
            place = Placement(known.process, known.host, row.worker)
            adopted.append(Running(row.token, key, pin, assignment, place, row.queue or None))
        self._held = {attempt.token: attempt.place.worker for attempt in adopted}
        self._started = set(self._held)
        run_of = {attempt.token: attempt.key.run for attempt in adopted if not attempt.queue}
        self._handed_over = set(run_of)
        if self._covers and run_of:
            own = {run.id for run in dag_runs.load(conn, set(run_of.values())) if self._covers(run)}
            self._of_other_runs = {token for token, run in run_of.items() if run not in own}
        return adopted

    def collect(self, conn: Connection) -> list[Report]:
        """Return claims, results and requests, and the ends of attempts on unresponsive hosts."""
        self._poll_at = None
        self._requesters.clear()
        self._replies.clear()
        if not (self._sender or self._held):
            return []
        if conn is not self._conn:  # an outage between two passes leads to no `adopt`
            self._conn, self._grace_until = conn, time.monotonic() + GRACE_SECONDS
        ended: dict[str, Result] = {}
        ready = set()
        for token, worker, ready_on, result in remote_jobs.claimed_or_finished(conn):
            if ready_on == worker:
                ready.add(token)
            if token in self._held:
                self._held[token] = worker
                self._settled.add(token)
                if result is not None:
                    ended[token] = msgpack.decode(result, type=Result)
        reports: list[Report] = [*self._check_workers(conn)]
        claimed = {t: worker for t, worker in self._held.items() if worker and t not in ended}
        lost = self._of_silent_supervisors(conn, claimed)
        for token in claimed.keys() - self._handed_over:
            if (worker := self._workers.get(claimed[token])) is None:
                lost.append(token)
            elif token in ready and token not in self._started:
                reports.append(
                    Placed(token, Placement(Process(worker.pid, 0), worker.host, worker.id))
                )
        for token, result in remote_jobs.remove_with_results(conn, lost).items() if lost else ():
            if token not in self._started:
                reports.append(Unplaced(token))
            elif result:
                ended[token] = msgpack.decode(result, type=Result)
            else:
                ended[token] = SCHEDULER_STOPPED if token in self._handed_over else _SILENT_WORKER
        reports += [Ended(token, result) for token, result in ended.items()]
        return reports + self._requests(conn, ended)

    def _check_workers(self, conn: Connection) -> list[WorkersChanged]:
        left = workers.load(conn)
        silent = [worker.id for worker, seconds in left.items() if seconds < 0]
        if silent and time.monotonic() >= self._grace_until:
            gone = workers.remove_expired(conn, silent)
            remote_jobs.delete_requests_of(conn, gone)
            for worker in [worker for worker in left if worker.id in gone]:
                log.warning("The worker %s has gone silent, and is given up.", worker)
                del left[worker]
        self._poll_within(left.values())
        by_id = {worker.id: worker for worker in left}
        if by_id == self._workers:
            return []
        self._workers = by_id
        self._queue_slots.clear()
        for worker in left:
            self._queue_slots.update(dict.fromkeys(worker.queues.split(","), worker.slots))
        self._reported_queues -= self._queue_slots.keys()
        return [WorkersChanged(claim) for claim in map(self.claim_on, self._queue_slots) if claim]

    def _of_silent_supervisors(self, conn: Connection, claimed: dict[str, str]) -> list[str]:
        """Return the attempts whose grace has passed with no `serve` on their host to report."""
        holders = {
            t: claimed[t] for t in (self._handed_over - self._of_other_runs) & claimed.keys()
        }
        if not holders:
            return []
        # One on this host is given up only when it has died, so that no two attempts overlap here.
        left = {
            id_: max(seconds, GRACE_SECONDS) if host == HOST else seconds
            for id_, (host, seconds) in supervisors.seconds_left(conn, {*holders.values()}).items()
        }
        gone = {id_ for id_ in holders.values() if left.get(id_, -1) < 0}
        if time.monotonic() < self._grace_until:
            gone.clear()
        self._poll_within([seconds for id_, seconds in left.items() if id_ not in gone])
        if gone:
            remote_jobs.delete_requests_of(conn, gone)
        return [token for token, id_ in holders.items() if id_ in gone]

    def _poll_within(self, seconds: Collection[float]) -> None:
        if seconds:
            at = max(time.monotonic() + min(seconds), self._grace_until)
            self._poll_at = min(at, self._poll_at or at)

    def _requests(self, conn: Connection, ended: Collection[str]) -> list[Report]:
        requests: list[Report] = []
        for number, worker, envelope in remote_jobs.unanswered_requests(conn):
            requester, body = self._keys.unwrap(envelope)
            ticket = -number  # apart from those of local processes
            self._requesters[ticket] = worker, requester
            if not body:
                continue
            query = msgpack.decode(body, type=messages.RemoteRequest)
            if query.token and (query.token in ended or query.token not in self._held):
                self._replies[ticket] = Refused("This attempt has ended, or has been rescued.")
            else:
                requests.append(ForwardedRequest(ticket, query.token, query.pin, query.question))
        return requests

    def claim_on(self, queue: str) -> Claim | None:
        """Return a claim that limits offers to the number of slots that the queue's workers have.

        Other tasks wait in the leader, where priorities count, and where a queue without workers
        takes no slots from the others.
        """
        return (
            Claim(("queue", queue), 1, max(1, self._queue_slots[queue])) if self._sender else None
        )

    def reserve(self, token: str, key: ProcessKey, code: PinnedCode, queue: str | None) -> None:
        assert queue
        self._held[token] = None
        self._offers[token] = as_remote_job(token, key, code.key, queue)
        if not self._queue_slots[queue] and queue not in self._reported_queues:
            self._reported_queues.add(queue)
            log.warning(
                "Tasks wait for a worker: start `%s`.", command("worker", "--queues", queue)
            )

    def placements(self) -> list[Placed]:
        return []

    def release(self, token: str) -> None:
        if token in self._held:
            if (worker := self._held.pop(token)) and token not in self._started:
                self._freed_workers.add(worker)
            self._started.discard(token)
            self._handed_over.discard(token)
            self._dropped.add(token)
            self._settled.add(token)

    def forget(self, names: Collection[StoredName]) -> None:
        self._values_changed = True

    def save(self, conn: Connection, orders: Orders) -> None:
        starts = {
            attempt.token: msgspec.json.encode(messages.Payload(attempt.assignment, timeout))
            for attempt, timeout in orders.starts
            if attempt.token in self._held
        }
        stops = [token for token in orders.stops if token in self._held]
        to_wake = {worker for token in (*starts, *stops) if (worker := self._held[token])}
        to_wake |= self._freed_workers
        self._freed_workers.clear()
        self._started.update(starts)
        remote_jobs.add(conn, list(self._offers.values()))
        if starts:
            remote_jobs.set_payloads(conn, starts)
        if stops:
            remote_jobs.stop(conn, stops)
        if self._dropped:
            remote_jobs.remove(conn, self._dropped)
            self._dropped.clear()
        if self._values_changed and (self._sender or self._held):
            workers.announce_changed_values(conn)
        self._values_changed = False
        answers = orders.answers | self._replies
        for ticket, (worker, requester) in self._requesters.items():
            # An empty reply tells the worker this leader's address, and it asks again.
            reply = msgpack.encode(protocol.reply_of(answers[ticket])) if ticket in answers else b""
            remote_jobs.reply(conn, -ticket, self._keys.wrap(requester, reply))
            to_wake.add(worker)
        if to_wake:
            wakeup.wake_workers(conn, to_wake)

    def send(self, orders: Orders) -> None:
        """Send the new jobs' tokens. Before the commit, a worker could not have seen their rows."""
        if self._sender:
            offered = {token: str(row["queue"]) for token, row in self._offers.items()}
            self._sender.update(offered, self._settled)
        self._offers.clear()
        self._settled.clear()

    def close(self) -> None:
        if self._sender:
            self._sender.close()
