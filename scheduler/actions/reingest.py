"""Keeping a served folder ingested. Each ingest is its own process, so none can slow the loop."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from scheduler.actions.ingest import Reparse, Report
from scheduler.actions.installation import Installation
from scheduler.actions.reports import log_report
from scheduler.watchers.folder import FolderWatcher

log = logging.getLogger("dagbeat")

RETRY_SECONDS = 10


class Reingester:
    def __init__(
        self,
        found: Installation,
        folder: Path,
        source: str | None,
        timeout: float,
        every: float,
        report: Report | None,
    ) -> None:
        self._found, self._folder, self._every, self._report = found, folder, every, report
        self._flags = [f"--parse-timeout={timeout}", *([f"--source={source}"] if source else [])]
        self._changed, self._stopped = threading.Event(), threading.Event()
        self._lock = threading.Lock()
        self._closed = False
        self._process: subprocess.Popen[bytes] | None = None
        self._complaint = ""

    @contextmanager
    def running(self) -> Iterator[None]:
        threading.Thread(target=self._run, name="reingest", daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                self._closed = True
                if self._process:
                    self._process.kill()
            self._changed.set()
            self._stopped.wait()

    def _run(self) -> None:
        watcher = FolderWatcher(
            self._folder, self._changed.set, lambda: self._report.used_paths if self._report else ()
        )
        try:
            watcher.start()
            self._keep_up()
        finally:
            watcher.close()
            self._stopped.set()

    def _keep_up(self) -> None:
        # Once at first: for edits made before the watch began, and for files that failed earlier.
        reparse: Reparse = "failed"
        all_at = time.monotonic() + self._every
        while not self._closed:
            stored = self._ingest(reparse)
            patience = all_at - time.monotonic()
            self._changed.wait(patience if stored else min(patience, RETRY_SECONDS))
            self._changed.clear()
            reparse = "changed"
            if time.monotonic() >= all_at:
                reparse, all_at = "all", time.monotonic() + self._every

    def _ingest(self, reparse: Reparse) -> bool:
        found = self._found
        environment = os.environ | {
            "DAGBEAT_HOME": str(found.home),
            "DAGBEAT_DATABASE_URL": found.database.url.render_as_string(hide_password=False),
            "DAGBEAT_NOW": found.clock.now().isoformat(),
        }
        command = [sys.executable, "-P", "-m", "scheduler.cli", "ingest", "--json", *self._flags]
        with self._lock:
            if self._closed:
                return False
            self._process = subprocess.Popen(
                [*command, f"--reparse={reparse}", "--", self._folder],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        output, complaint = self._process.communicate()
        if self._closed:
            return False
        if not output:
            if (text := complaint.decode(errors="replace").strip()) != self._complaint:
                self._complaint = text
                log.error("Ingest failed, so the stored DAGs go on as they are. %s", text)
            return False
        report = msgspec.json.decode(output, type=Report)
        log_report(report, self._report)
        self._report, self._complaint = report, ""
        return True
