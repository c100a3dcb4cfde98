"""A worker's loop: heartbeats, outages and shutting down."""

import logging
import selectors
import time
from contextlib import ExitStack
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

# How often the logs of running tasks are stored, and the safety net under wake-ups.
TICK_SECONDS = 0.5
# As shares of the heartbeat's timeout, after which the leader may run the tasks elsewhere.
BEAT_EVERY = 0.1
END_TASKS_AFTER = 0.8


class Worker:
    def __init__(
        self,
        database: Database,
        me: WorkerRow,
        timeout: float,
        executor: LocalSupervisor,
        receiver: Receiver,
        signals: ShutdownSignals,
        folder: Path,
    ) -> None:
        self._database, self._me, self._timeout = database, me, timeout
        self._executor, self._receiver, self._signals = executor, receiver, signals
        self._errands = ClaimedJobs(me.id, executor, folder, executor.settings.max_log_size)
        self._tokens: list[str] = []  # received, and not yet known to be won or lost
        self._beat_at = self._tick_at = self._safe_until = 0.0
        self._in_outage = False

    def run(self) -> ExitReason:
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
                self._heed()
                self._errands.poll()
                if self._signals.count > 1 or (self._me.draining and not self._errands):
                    break
        return ExitReason.ABORTED if self._signals.count > 1 else ExitReason.DRAINED

    def _run_connected(self) -> None:
        with ExitStack() as stack:
            listener = wakeup.listen_as_worker(self._database, self._me.id)
            stack.callback(listener.close)
            conn = stack.enter_context(self._database.engine.connect())
            workers.prepare(conn)
            selector = stack.enter_context(selectors.DefaultSelector())
            for source in (listener, self._executor, self._receiver, self._signals):
                selector.register(source, selectors.EVENT_READ)
            self._beat_at, called = 0.0, True
            while True:
                self._heed()
                self._errands.poll()
                self._exchange(conn, called)
                if self._in_outage:
                    self._in_outage = False
                    log.info("The database is back.")
                if self._me.draining and not self._errands:
                    remote_jobs.delete_requests_of(conn, [self._me.id])
                    workers.leave(conn, self._me.id)
                    wakeup.wake_leader(self._database, conn)
                    return
                called = self._sleep(selector, listener)

    def _heed(self) -> None:
        if (self._signals.count or not self._receiver.is_alive()) and not self._me.draining:
            self._me, self._beat_at = self._me._replace(draining=True), 0.0
            self._receiver.close()
            if self._errands:
                running = counted(len(self._errands), "running task")
                log.info("Waiting for %s. Signal again to abort.", running)
        if self._signals.count > 1:
            self._errands.abort("its worker was stopped while it ran")

    def _exchange(self, conn: Connection, called: bool) -> None:
        me, held, now = self._me, self._errands, time.monotonic()
        # A leader must hear of a worker that is new, or that it may have given up.
        news = self._in_outage or now >= self._safe_until
        self._beat(conn)
        if ticks := now >= self._tick_at:
            self._tick_at = now + TICK_SECONDS
        held.store_logs(conn, partial(self._beat, conn), all_=ticks)
        news |= held.hand_in(conn)
        self._tokens += self._receiver.take()
        if me.draining:
            remote_jobs.release_claims(conn, me.id)
        elif self._tokens and remote_jobs.claim(conn, me.id, self._tokens):
            news = called = True
        news |= held.relay.exchange(conn)
        if called or ticks or news:
            held.refresh(conn)
        if held.announce(conn) or news:
            wakeup.wake_leader(self._database, conn)
        self._tokens.clear()
        self._receiver.allow(me.slots - len(held))
        if time.monotonic() < self._safe_until:  # or else the orders may be void by now
            held.start()

    def _beat(self, conn: Connection) -> None:
        now = time.monotonic()  # before the database reads its clock
        if now < self._beat_at:
            return
        workers.heartbeat(conn, self._me, self._timeout)
        if self._errands and self._safe_until < time.monotonic():
            log.warning("The heartbeat was not renewed in time, so running tasks were ended.")
            self._errands.abort("its worker could not renew its heartbeat")
        self._beat_at = now + BEAT_EVERY * self._timeout
        self._safe_until = now + END_TASKS_AFTER * self._timeout
        self._executor.live_until(self._safe_until)

    def _sleep(self, selector: selectors.BaseSelector, listener: wakeup.Listener) -> bool:
        """Return once there is something to do. Says whether the leader has called."""
        busy = self._errands or self._errands.relay
        deadline = min(self._beat_at, self._tick_at) if busy else self._beat_at
        while True:
            timeout, duty = deadline - time.monotonic(), self._executor.seconds_to_next_poll()
            events = selector.select(timeout if duty is None else min(timeout, duty))
            woken = {key.fileobj for key, _ in events} - {self._executor}
            for source in (listener, self._signals):
                if source in woken:
                    source.drain()
            if self._errands.poll() or woken or time.monotonic() >= deadline:
                return listener in woken
