"""Keeps the HTTP listener and the file triggers' notifications going while `serve` leads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy.exc import SQLAlchemyError

from dag_parser.spec.triggers import FileWatchSpec, resolve_path
from scheduler.actions.installation import Installation
from scheduler.rules.requests import FolderChanged
from scheduler.server.listener import Listener
from scheduler.store import triggers
from scheduler.store.triggers import TriggerRow

if TYPE_CHECKING:
    from scheduler.server.file_notifications import FileChangeNotifier

_RETRY_SECONDS = 1


class BackgroundServices:
    """Runs in a thread, so that neither a slow disk nor a taken port can delay a tick."""

    def __init__(self, installation: Installation, listener: Listener) -> None:
        self._installation, self._listener = installation, listener
        self._watches: dict[tuple[str, str, FileWatchSpec], FileChangeNotifier] = {}
        self._has_webhooks = False
        self._changed = threading.Event()
        self._closed = False

    def triggers_changed(self) -> None:
        """Make the thread load the file and webhook triggers again. Any thread may call it."""
        self._changed.set()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run the thread during the block, and then stop the listener and the folders' watches."""
        thread = threading.Thread(target=self._run, name="background services", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._closed = True
            self._changed.set()
            thread.join()

    def _run(self) -> None:
        stale = True
        try:
            while not self._closed:
                timeout: float | None = _RETRY_SECONDS
                with suppress(SQLAlchemyError):  # the loop reports an outage
                    if stale:
                        self._update_watches()
                        stale = False
                    timeout = self._listener.maintain(webhooks=self._has_webhooks)
                if self._changed.wait(timeout):
                    self._changed.clear()
                    stale = True
        finally:
            self._listener.close()
            for watch in self._watches.values():
                watch.close()

    def _update_watches(self) -> None:
        with self._installation.database.read() as conn:
            rows = triggers.load(conn, kinds=("file", "webhook"))
            folders = triggers.folders(conn, {row.dag_id for row in rows})
        active = [row for row in rows if row.dag_id in folders and not row.off_reason]
        self._has_webhooks = any(row.spec.takes_calls for row in active)
        wanted = {
            (row.id, resolve_path(folders[row.dag_id], row.spec.path), row.spec): row
            for row in active
            if isinstance(row.spec, FileWatchSpec)
        }
        for key in self._watches.keys() - wanted.keys():
            self._watches.pop(key).close()
        for key in wanted.keys() - self._watches.keys():
            from scheduler.server.file_notifications import FileChangeNotifier

            on_change = partial(self._report_change, wanted[key])
            self._watches[key] = FileChangeNotifier(key[1], key[2], on_change)

    def _report_change(self, row: TriggerRow) -> None:
        # After an outage the leader polls every trigger anyway.
        with suppress(SQLAlchemyError), self._installation.database.write() as conn:
            self._installation.post(conn, FolderChanged(row.dag_id, row.id))
