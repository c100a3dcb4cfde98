"""Sends alerts while `serve` leads, in threads, so that no destination delays a pass or another."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.exc import SQLAlchemyError

from scheduler.actions.alerts import outboxes, sending
from scheduler.actions.alerts.outboxes import AlertSettings
from scheduler.actions.installation import Installation
from scheduler.rules.alerts.destinations import Destination
from scheduler.server import page_addresses
from scheduler.store import alerts

log = logging.getLogger("dagbeat")

_POLL_SECONDS = 1.0
_STOP_SECONDS = 10  # that a `serve` which is stopping waits for the tries under way


class AlertSender:
    """Looks for new alerts each second, and starts a try for each destination that is due."""

    def __init__(
        self, installation: Installation, settings: AlertSettings, base_url: str | None
    ) -> None:
        self._installation, self._settings, self._base_url = installation, settings, base_url
        self._tries: dict[str, threading.Thread] = {}
        self._problems: int | None = None
        self._closed = threading.Event()

    @contextmanager
    def running(self, *, flush: bool) -> Iterator[None]:
        """Send during the block. With `flush`, what is left at its end gets one try at once."""
        thread = threading.Thread(target=self._run, name="alerts", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._closed.set()
            thread.join(_STOP_SECONDS)
            self.wait(None if flush else _STOP_SECONDS)
        if flush:
            self.step(hurry=True)
            self.wait()

    def step(self, *, hurry: bool = False) -> None:
        """Put what is new into the outboxes, and start the tries that are due."""
        installation = self._installation
        while True:  # it takes the database's write lock only if there is something to write
            with installation.database.read() as conn:
                problems = alerts.problems_fingerprint(conn)
                has_new, stored = alerts.has_new(conn), alerts.in_use(alerts.outboxes(conn))
            if not (stored and (has_new or problems != self._problems)):
                break
            outboxes.collect(installation)
            self._problems = problems
        for to in self._settings.destinations:
            outbox, last = stored.get(to.name), self._tries.get(to.name)
            is_due = outbox and outbox.is_due(installation.clock.now(), hurry=hurry)
            if is_due and not (last and last.is_alive()):
                thread = threading.Thread(target=self._try, args=(to, hurry), daemon=True)
                thread.start()
                self._tries[to.name] = thread

    def wait(self, seconds: float | None = None) -> None:
        """Wait for the tries that are under way to end."""
        began = time.monotonic()
        for thread in list(self._tries.values()):
            thread.join(seconds and max(0, began + seconds - time.monotonic()))

    def _run(self) -> None:
        for to in self._settings.destinations:
            with suppress(Exception):  # only an early warning: a try reports any fault itself
                if problem := sending.missing_connection(self._installation, to):
                    log.error("Alerts cannot reach %s, and will wait. %s", to.name, problem)
        last_fault = None
        while not self._closed.is_set():
            try:
                with suppress(SQLAlchemyError):  # the loop reports an outage
                    self.step()
            except Exception as error:  # such as a lack of threads, which may pass
                if last_fault != (last_fault := repr(error)):
                    log.exception("Looking for alerts has failed, and is tried again.")
            self._closed.wait(_POLL_SECONDS)

    def _try(self, to: Destination, hurry: bool) -> None:
        installation, made = self._installation, None
        with suppress(SQLAlchemyError):
            base_url = self._base_url or page_addresses.running(installation)
            made = outboxes.send_if_due(installation, to, base_url, hurry=hurry)
        while made:  # through an outage, since a message that is not recorded is sent again
            with suppress(SQLAlchemyError):
                outboxes.record(installation, made, self._settings.interval)
                return
            if self._closed.wait(_POLL_SECONDS):
                return
