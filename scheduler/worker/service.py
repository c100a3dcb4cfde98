"""A worker's main loop: claims jobs, sends heartbeats, waits out outages and shuts down."""

import logging
import selectors
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from scheduler.executors.celery.broker import Receiver
from scheduler.executors.supervisor.supervisor import LocalSupervisor
from scheduler.loop.leadership.shutdown import ExitReason, ShutdownSignals
from scheduler.loop.leadership.term import RETRY_SECONDS
from scheduler.rules.reasons import counted
from scheduler.store.db import wakeup
from scheduler.store.db.database import OUTAGE, Database
from scheduler.store.executors import remote_jobs, workers
from scheduler.store.executors.workers import WorkerRow
from scheduler.worker.claimed_jobs import ClaimedJobs

log = logging.getLogger("dagbeat")

# How often the logs of running tasks are stored, and the jobs read in case a wake-up was lost.
_TICK_SECONDS = 0.5
# As shares of the heartbeat's timeout, after which the leader may run the tasks elsewhere.
_HEARTBEAT_EVERY = 0.1
_END_TASKS_AFTER = 0.8


class Worker:
    """One worker process. It ends its tasks if it cannot renew its heartbeat within `timeout`."""

    def __init__(
        self,
        database: Database,
        me: WorkerRow,
        timeout: float,
        supervisor: LocalSupervisor,
        receiver: Receiver,
        signals: ShutdownSignals,
        folder: Path,
    ) -> None:
        self._database, self._me, self._timeout = database, me, timeout
        self._supervisor, self._receiver, self._signals = supervisor, receiver, signals
        self._jobs = ClaimedJobs(me.id, supervisor, folder, supervisor.settings.max_log_size)
        self._tokens: list[str] = []  # received, and not yet known to be won or lost
        self._heartbeat_at = self._tick_at = self._safe_until = 0.0
        self._in_outage = False

    def run(self) -> ExitReason:
        """Work until a signal has drained or aborted the worker."""
        while True:
            try:
                self._run_connected()
                break
            except OUTAGE as error:
                if not self._in_outage:
                    cause, left = self._database.explain(error), self._safe_until - time.monotonic()
                    log.warning("%s. Running tasks go on for %.0f s more.", cause, max(0, left))
                self._in_outage = True
                self._database.close()
                self._signals.sleep(RETRY_SECONDS)
                self._handle_signals()
                self._jobs.poll()
                if self._signals.count > 1 or (self._me.draining and not self._jobs):
                    break
        return ExitReason.ABORTED if self._signals.count > 1 else ExitReason.DRAINED

    def _run_connected(self) -> None:
        with (
            closing(wakeup.listen(self._database, self._me.id)) as listener,
            self._database.engine.connect() as conn,
            selectors.DefaultSelector() as selector,
        ):
            workers.prepare(conn)
            for source in (listener, self._supervisor, self._receiver, self._signals):
                selector.register(source, selectors.EVENT_READ)
            self._heartbeat_at, was_woken = 0.0, True
            while True:
                self._handle_signals()
                self._jobs.poll()
                self._exchange(conn, was_woken)
                if self._in_outage:
                    self._in_outage = False
                    log.info("The database is back.")
                if self._me.draining and not self._jobs:
                    remote_jobs.delete_requests_of(conn, [self._me.id])
                    workers.leave(conn, self._me.id)
                    wakeup.wake_leader(self._database, conn)
                    return
                was_woken = self._sleep(selector, listener)

    def _handle_signals(self) -> None:
        if (self._signals.count or not self._receiver.is_alive()) and not self._me.draining:
            self._me, self._heartbeat_at = self._me._replace(draining=True), 0.0
            self._receiver.close()
            if self._jobs:
                running = counted(len(self._jobs), "running task")
                log.info("Waiting for %s. Signal again to abort.", running)
        if self._signals.count > 1:
            self._jobs.abort("its worker was stopped while it ran")

    def _exchange(self, conn: Connection, was_woken: bool) -> None:
        """Store logs and results, claim jobs, relay requests, and start what may start."""
        me, held, now = self._me, self._jobs, time.monotonic()
        # A leader must hear of a worker that is new, or that it may have given up.
        wake_leader = self._in_outage or now >= self._safe_until
        self._heartbeat(conn)
        if ticks := now >= self._tick_at:
            self._tick_at = now + _TICK_SECONDS
        held.store_logs(conn, partial(self._heartbeat, conn), all_=ticks)
        wake_leader |= held.store_results(conn)
        self._tokens += self._receiver.take()
        if me.draining:
            remote_jobs.release_claims(conn, me.id)
        elif self._tokens and remote_jobs.claim(conn, me.id, self._tokens):
            wake_leader = was_woken = True
        wake_leader |= held.relay.exchange(conn)
        if was_woken or ticks or wake_leader:
            held.refresh(conn)
        if held.announce(conn) or wake_leader:
            wakeup.wake_leader(self._database, conn)
        self._tokens.clear()
        self._receiver.allow(me.slots - len(held))
        if time.monotonic() < self._safe_until:  # or else the payloads may be void by now
            held.start()

    def _heartbeat(self, conn: Connection) -> None:
        now = time.monotonic()  # before the database reads its clock
        if now < self._heartbeat_at:
            return
        workers.heartbeat(conn, self._me, self._timeout)
        if self._jobs and self._safe_until < time.monotonic():
            log.warning("The heartbeat was not renewed in time, so running tasks were ended.")
            self._jobs.abort("its worker could not renew its heartbeat")
        self._heartbeat_at = now + _HEARTBEAT_EVERY * self._timeout
        self._safe_until = now + _END_TASKS_AFTER * self._timeout
        self._supervisor.live_until(self._safe_until)

    def _sleep(self, selector: selectors.BaseSelector, listener: wakeup.Listener) -> bool:
        """Sleep until there is something to do, and return whether the leader woke the worker."""
        busy = self._jobs or self._jobs.relay
        deadline = min(self._heartbeat_at, self._tick_at) if busy else self._heartbeat_at
        while True:
            timeout, poll_in = deadline - time.monotonic(), self._supervisor.seconds_to_next_poll()
            events = selector.select(timeout if poll_in is None else min(timeout, poll_in))
            woken = {key.fileobj for key, _ in events} - {self._supervisor}
            for source in (listener, self._signals):
                if source in woken:
                    source.drain()
            if self._jobs.poll() or woken or time.monotonic() >= deadline:
                return listener in woken
