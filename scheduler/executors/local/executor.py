"""The executor for attempts on this host."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from time import monotonic

import msgspec
from sqlalchemy import Connection

from dag_parser.spec.attempt import Result
from dag_parser.spec.variables import StoredName
from scheduler.executors.celery import messages as relayed
from scheduler.executors.celery.executor import as_remote_job
from scheduler.executors.local import messages as m
from scheduler.executors.local.client import Client
from scheduler.executors.local.supervisors import Supervisors
from scheduler.executors.log_paths import fresh_log
from scheduler.executors.protocol import (
    Executor,
    ForwardedRequest,
    Orders,
    Placed,
    Placement,
    ProcessKey,
    Report,
    Running,
)
from scheduler.executors.supervisor.process_identity import has_died, kill_recorded
from scheduler.executors.supervisor.protocol import HOST, Ended, PinnedCode, Process
from scheduler.rules.reasons import counted
from scheduler.store.executors import remote_jobs
from scheduler.store.executors import supervisors as stored
from scheduler.store.executors.supervisors import SupervisorRow
from scheduler.store.leadership import election

log = logging.getLogger("dagbeat")

# How long a pass waits to hear which reservations found spare processes.
_SYNC_SECONDS = 0.05
# A supervisor that has not answered for so long gets no more attempts.
STUCK_SECONDS = 30.0
_RETRY_SECONDS = 1.0
_TICKETS_EACH = 2**40
_NOT_BEGUN = Result("interrupted", "its supervisor died before it began")


def rank_of(epoch: int, *, leads: bool) -> int:
    """Return a scheduler's rank. A supervisor reports to the highest that connects to it.

    A later leader outranks an earlier one, and a leader outranks a standby of the same epoch.
    """
    return 2 * epoch + leads


def leads(rank: int | None) -> bool:
    """Return whether the rank is a leader's, and not a standby's."""
    return rank is not None and rank % 2 == 1


class LocalExecutor(Executor):
    """Starts attempts under its own supervisor, and adopts those of others.

    With no `log_folder` it starts nothing, for a command that leads for a single pass.
    """

    def __init__(self, supervisors: Supervisors, log_folder: Path | None = None) -> None:
        self.base_url: str | None = None  # of the pages, for tasks to link to
        self._supervisors, self._log_folder = supervisors, log_folder
        self._own: tuple[Client, SupervisorRow] | None = None  # which gets the new attempts
        self._clients: dict[Client, int] = {}  # with the first of its tickets
        self._first_tickets = count(_TICKETS_EACH, _TICKETS_EACH)
        self._awaited: list[Client] = []  # connected, and slow to answer
        self._unreached: list[SupervisorRow] = []  # alive on this host
        self._retry_at: float | None = None
        self._one_has_died = False
        self._announced: set[str] = set()
        self._reserved: dict[str, Process | None] = {}
        self._collected: dict[Client, tuple[list[m.Requested | m.Ended], int]] = {}  # and how many
        self._not_begun: list[Ended] = []
        self._must_sync = False

    def seconds_to_next_poll(self) -> float | None:
        if self._has_reports():
            return 0
        return self._retry_at and max(0, self._retry_at - monotonic())

    def poll(self) -> bool:
        self._supervisors.poll()
        if self._retry_at and self._retry_at <= monotonic():
            self._retry_at = monotonic() + _RETRY_SECONDS
            self._one_has_died = any(map(has_died, self._unreached))
        return self._has_reports()

    def _has_reports(self) -> bool:
        received = any(client.reports or client.ready for client in self._clients)
        return received or bool(self._not_begun) or self.must_adopt

    @property
    def must_adopt(self) -> bool:
        own = self._own and self._own[0]
        lost = any(c.rank is None and (c is own or c.attempts) for c in self._clients)
        is_back = any(client.is_answered for client in self._awaited)
        return lost or is_back or self._one_has_died or self._is_own_stuck()

    def _is_own_stuck(self) -> bool:
        return self._own is not None and self._own[0].seconds_silent() > STUCK_SECONDS

    def adopt(self, conn: Connection, recorded: Sequence[Running]) -> list[Running]:
        self._supervisors.poll()
        own = self._renew_own(conn)
        rows, of_original = stored.load(conn)
        if of_original:
            stored.remove(conn, of_original)
        reached = self._attach(conn, rows, own)
        for client in self._clients:
            if not client.is_open:
                client.keep_only_results()
                reached += [client] if client.attempts and client not in reached else []
        self._announce([client for client in reached if client not in self._clients])
        self._clients = {c: self._clients.get(c) or next(self._first_tickets) for c in reached}
        adopted = [
            Running(
                token,
                ProcessKey._make(start.key),
                start.pin,
                start.assignment,
                _place(client, process),
            )
            for client in reached
            for token, (start, process) in client.attempts.items()
        ]
        ids = {client.id for client in reached}
        if conn.dialect.name == "postgresql" and any(client is not own for client in reached):
            stored.set_reached(conn, ids)
            remote_jobs.delete_requests_of(conn, ids)
            remote_jobs.remove(conn, [attempt.token for attempt in adopted])
        theirs = [each for each in recorded if each.place.supervisor not in of_original]
        # One that is still reserved is about to start: its pass did commit, but the reply was lost.
        running = {attempt.token for attempt in adopted} | self._reserved.keys()
        missing = [each for each in theirs if each.token not in running and not each.place.worker]
        return adopted + self._handle_unreached(
            conn, [row for row in rows if row.id not in ids], missing
        )

    def _attach(
        self, conn: Connection, rows: list[SupervisorRow], own: Client | None
    ) -> list[Client]:
        """Connect to this host's supervisors, and return those that now report to this leader."""
        # All who share an SQLite file share its host, whatever their containers are named.
        near = (row for row in rows if row.host == HOST or conn.dialect.name == "sqlite")
        clients = [each for each in map(self._supervisors.connect, near) if each]
        rank = rank_of(election.epoch_of(conn), leads=True)
        others = [client for client in clients if client is not own]
        new = [client for client in others if client.rank != rank]
        for client in clients:
            client.attach(rank, stays=self._log_folder is not None)
        self._supervisors.wait(lambda: all(client.is_answered for client in new))
        self._awaited = [client for client in others if not client.is_answered]
        return [client for client in clients if client is own or client.is_attached]

    def _renew_own(self, conn: Connection) -> Client | None:
        if self._log_folder is None:
            return None
        if (is_stuck := self._is_own_stuck()) and self._own:
            log.warning(
                "The supervisor of tasks has not answered for %g s, so new tasks get another. "
                "Its own wait for it, or run again after `kill -9 %d`.",
                *(STUCK_SECONDS, self._own[1].pid),
            )
        if self._own is None or self._own[0].rank is None or is_stuck:
            self.close()
            self._own = self._supervisors.take_new()
            self._reserved.clear()
        stored.add(conn, self._own[1])
        return self._own[0]

    def _announce(self, new: list[Client]) -> None:
        tasks = sum(client.running_tasks() for client in new)
        if tasks and self._log_folder:
            log.info("Adopted %s from an earlier scheduler.", counted(tasks, "running task"))

    def _handle_unreached(
        self, conn: Connection, rows: list[SupervisorRow], missing: Sequence[Running]
    ) -> list[Running]:
        """Clean up after dead supervisors, and return the attempts to await from living ones."""
        is_shared = conn.dialect.name == "postgresql"
        dead = [row for row in rows if has_died(row) or not (is_shared or row.host == HOST)]
        dead = [row for row in dead if all(client.id != row.id for client in self._awaited)]
        if dead:
            stored.remove(conn, [row.id for row in dead])
        for row in dead:
            with suppress(OSError):
                os.unlink(row.socket)
        living = {row.id: row for row in rows if row not in dead}
        theirs = [attempt for attempt in missing if attempt.place.supervisor in living]
        for place in (each.place for each in missing if each.place.supervisor not in living):
            if place.host == HOST:  # a next attempt must not run beside anything that is left
                kill_recorded(place.process)
        self._announce_waits(living, theirs)
        self._unreached = [row for row in living.values() if row.host == HOST]
        self._retry_at = monotonic() + _RETRY_SECONDS if self._unreached else None
        self._one_has_died = False
        if not (is_shared and living):
            return theirs
        stored.set_unreached(conn, living)
        remote_jobs.add(conn, [_as_remote_job(attempt) for attempt in theirs])
        return []

    def _announce_waits(self, rows: dict[str, SupervisorRow], attempts: list[Running]) -> None:
        numbers = Counter(attempt.place.supervisor or "" for attempt in attempts)
        for id_ in numbers.keys() - self._announced if self._log_folder else ():
            self._announced.add(id_)
            row, tasks = rows[id_], counted(numbers[id_], "task")
            if row.host == HOST:
                log.warning("Waiting for %s of process %d, which does not answer.", tasks, row.pid)
            else:
                what = "Waiting up to %g s for %s on %s, unless a scheduler there takes over."
                log.info(what, row.grace, tasks, row.host)

    def collect(self, conn: Connection) -> list[Report]:
        reports: list[Report] = [*self._take_placements(), *self._not_begun]
        for client, first_ticket in self._clients.items():
            self._collected[client] = client.reports, len(client.reports)
            reports += (
                Ended(each.token, each.result)
                if isinstance(each, m.Ended)
                else ForwardedRequest(
                    first_ticket + each.ticket, each.token, each.pin, each.question
                )
                for each in client.reports
            )
        return reports

    def _take_placements(self) -> list[Placed]:
        """Return each placement once only, since a pass that fails gives up its reservations."""
        placed = []
        for client in self._clients:
            ready, client.ready = client.ready, {}
            for token in filter(self._reserved.__contains__, ready):
                self._reserved[token] = ready[token]
                placed.append(Placed(token, _place(client, ready[token])))
        return placed

    def claim_on(self, queue: str) -> None:
        return None

    def reserve(self, token: str, key: ProcessKey, code: PinnedCode, queue: str | None) -> None:
        assert self._own
        client = self._own[0]
        offer = client.take_offer(code.key)
        client.order(m.Reserve(token, client.codes.shortened(code), offer.after if offer else None))
        self._reserved[token] = None
        if offer:
            client.ready[token] = offer.process
        else:
            self._must_sync = True

    def placements(self) -> list[Placed]:
        if not (self._must_sync and self._own):
            return self._take_placements()
        client, self._must_sync = self._own[0], False
        is_keeping_up = not client.unanswered_syncs
        client.sync()
        if is_keeping_up:
            self._supervisors.wait(lambda: not client.unanswered_syncs, _SYNC_SECONDS)
        return self._take_placements()

    def release(self, token: str) -> None:
        if token in self._reserved and self._own:
            del self._reserved[token]
            self._own[0].order(m.Release(token))

    def forget(self, names: Collection[StoredName]) -> None:
        if self._own:
            self._own[0].order(m.Forget(list(names)))
            self._own[0].offers.clear()
            self._own[0].sync()  # offers that come before its answer are ignored

    def save(self, conn: Connection, orders: Orders) -> None:
        """Store nothing, since each attempt's own row names its supervisor."""

    def send(self, orders: Orders) -> None:
        self._not_begun.clear()
        for attempt, timeout in orders.starts:
            self._start(attempt, timeout)
        for client, first_ticket in self._clients.items():
            received, number = self._collected.pop(client)
            used, received[:number] = received[:number], []
            asked = {
                first_ticket + each.ticket: each for each in used if isinstance(each, m.Requested)
            }
            received[:0] = [each for ticket, each in asked.items() if ticket not in orders.answers]
            for ticket in filter(orders.answers.__contains__, asked):
                client.answer(asked[ticket].ticket, orders.answers[ticket])
            for token in filter(client.attempts.__contains__, orders.stops):
                client.order(m.Stop(token))
            client.confirm_recorded([each.token for each in used if isinstance(each, m.Ended)])
            if self._own and client is self._own[0]:
                for code in orders.warm:
                    client.order(m.Warm(client.codes.shortened(code)))
                for near in orders.near_ticks:
                    client.order(m.PrepareTick(*near))
            client.flush()

    def _start(self, attempt: Running, timeout: float | None) -> None:
        process = self._reserved.pop(attempt.token, None)
        if not (process and self._own and self._log_folder):
            self._not_begun.append(Ended(attempt.token, _NOT_BEGUN))
            return
        path = os.fsencode(fresh_log(self._log_folder, attempt.assignment))
        about = attempt.token, attempt.key, attempt.pin, attempt.assignment
        start = m.Start(*about, path, timeout, self.base_url, attempt.key.takes_slot)
        self._own[0].attempts[attempt.token] = start, process
        self._own[0].order(start)

    def close(self) -> None:
        if self._own:
            self._own[0].order(m.Finish())
            self._own[0].flush()


def _place(client: Client, process: Process) -> Placement:
    return Placement(process, supervisor=client.id)


def _as_remote_job(attempt: Running) -> dict[str, object]:
    orders = msgspec.json.encode(relayed.Payload(attempt.assignment, None))
    job = as_remote_job(attempt.token, attempt.key, attempt.pin, "")
    return job | {"worker": attempt.place.supervisor, "orders": orders}
