"""The leader's main loop: makes passes, sleeps between them, waits out outages and shuts down."""

import logging
import selectors
import time
from collections.abc import Callable
from contextlib import closing

from sqlalchemy.exc import DBAPIError

from scheduler.clock import Clock
from scheduler.executors.local.supervisors import ANSWER_SECONDS, Supervisors
from scheduler.executors.protocol import Executor
from scheduler.loop.engine import Engine
from scheduler.loop.leadership.shutdown import ExitReason, ShutdownSignals
from scheduler.loop.runs.deadlines import Explainer
from scheduler.loop.state import CommandScope
from scheduler.store.db import wakeup
from scheduler.store.db.database import OUTAGE, writing
from scheduler.store.leadership.election import Leadership, LeadershipLost
from scheduler.store.leadership.late_fence import late_fence

log = logging.getLogger("dagbeat")

# The longest sleep, in case a wake-up is lost. It also bounds the harm of a step in the clock.
_POLL_SECONDS = 5.0
RETRY_SECONDS = 0.25  # between tries to reach a database that is away


class LeaderTerm:
    """One period as the leader. The caller has acquired the lead, and releases it afterwards."""

    def __init__(
        self,
        lead: Leadership,
        clock: Clock,
        executor: Executor,
        supervisors: Supervisors,
        slots: int,
        signals: ShutdownSignals,
        scope: CommandScope | None = None,
        explain: Explainer | None = None,
    ) -> None:
        self._lead, self._database, self._signals = lead, lead.database, signals
        self._executor, self._supervisors = executor, supervisors
        self.engine = Engine(lead, clock, executor, slots, scope, explain)
        self._aborted_at: float | None = None
        self._has_announced = False
        self._outage: str | None = None
        self.busy_since: float | None = None  # for the watchdog. None while it sleeps

    def run(self, done: Callable[[Engine], bool]) -> ExitReason:
        """Make passes until `done`, which is asked after each, or until told to stop."""
        try:
            while True:
                try:
                    return self._run_connected(done)
                except OUTAGE as error:
                    if self._wait_out_outage(error):
                        self._supervisors.abort()
                        return ExitReason.ABORTED
        except LeadershipLost:
            log.warning("Another scheduler has taken the lead, and sees out this one's tasks.")
            return ExitReason.DEPOSED
        finally:
            self._executor.close()

    def _run_connected(self, done: Callable[[Engine], bool]) -> ExitReason:
        engine, self.busy_since = self.engine, time.monotonic()
        with (
            closing(wakeup.listen(self._database)) as listener,
            self._database.engine.connect() as conn,
            selectors.DefaultSelector() as selector,
        ):
            for source in (listener, self._supervisors, self._signals):
                selector.register(source, selectors.EVENT_READ)
            late, is_woken = late_fence(self._lead, conn), True
            while True:
                self._handle_signals()
                engine.run_pass(conn, None if is_woken else late)
                if self._outage:
                    self._outage = None
                    log.info("The database is back.")
                if reason := self._exit_reason(done):
                    return reason
                if engine.draining and not self._has_announced:
                    with writing(conn):
                        self._lead.announce_draining(conn)
                    self._has_announced = True
                is_woken = self._sleep(selector, listener)

    def _sleep(self, selector: selectors.BaseSelector, listener: wakeup.Listener) -> bool:
        """Wait until a pass has something to do. Return whether a request or a signal came."""
        soon = self.engine.seconds_to_next_pass()
        deadline = time.monotonic() + min(_POLL_SECONDS, _POLL_SECONDS if soon is None else soon)
        while True:
            timeout, poll_in = deadline - time.monotonic(), self._executor.seconds_to_next_poll()
            self.busy_since = None
            ready = selector.select(timeout if poll_in is None else min(timeout, poll_in))
            self.busy_since = time.monotonic()
            woken = [s for s in (listener, self._signals) if any(k.fileobj is s for k, _ in ready)]
            for source in woken:
                source.drain()
            if self.engine.poll() or woken or time.monotonic() >= deadline:
                return bool(woken)

    def _handle_signals(self) -> None:
        if self._signals.count:
            self.engine.draining = True
            self._signals.announce_wait(self._supervisors.running_tasks())
        if self._signals.count > 1 and self._aborted_at is None:
            self._aborted_at = time.monotonic()
            self._supervisors.abort()

    def _exit_reason(self, done: Callable[[Engine], bool]) -> ExitReason | None:
        engine = self.engine
        if engine.asked_to_hand_over:
            # On Postgres, a successor can also see this one's tasks out through the database.
            if self._database.postgres or self._supervisors.have_sockets():
                return ExitReason.HANDED_OVER
            engine.draining = True
        if not engine.draining:
            return ExitReason.DONE if done(engine) else None
        # Tasks on workers and other hosts go on, for the next leader to record.
        is_drained = not any(client.attempts for client in self._supervisors.in_use())
        if self._aborted_at is not None:
            is_stuck = time.monotonic() >= self._aborted_at + ANSWER_SECONDS
            return ExitReason.ABORTED if is_drained or is_stuck else None
        if not is_drained:
            return None
        return ExitReason.DRAINED if self._signals.count else ExitReason.HANDED_OVER

    def _wait_out_outage(self, error: DBAPIError) -> bool:
        """Look after running tasks for a moment, and return whether to give up."""
        if self._outage is None:
            self._outage = self._database.explain(error)
            log.warning("%s. Running tasks go on, and their results are kept.", self._outage)
        self._database.close()
        self.busy_since = None
        self._signals.sleep(RETRY_SECONDS)
        self.engine.poll()
        tasks = self._supervisors.running_tasks()
        self._signals.announce_wait(tasks)
        return self._signals.count > (1 if tasks else 0)
