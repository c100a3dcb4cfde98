"""Ingests a served folder again as it changes, in a subprocess so as not to slow the loop."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from sqlalchemy.exc import SQLAlchemyError

from dag_parser.spec.variables import StoredName
from scheduler.actions.ingest.parse_folder import ParseOptions, Reparse
from scheduler.actions.ingest.pipeline import IngestReport, set_failing_source, source_name
from scheduler.actions.ingest.report_text import log_report
from scheduler.actions.installation import Installation
from scheduler.server.dag_folder_watcher import FolderWatcher

log = logging.getLogger("dagbeat")

RETRY_SECONDS = 10
# Without a change, the first ingest waits this long, so that it does not slow the first tasks.
_FIRST_SECONDS = 1


class Reingester:
    """A thread that ingests on each change of a file or a value, and parses all files `every` s."""

    def __init__(
        self,
        installation: Installation,
        folder: Path,
        options: ParseOptions,
        every: float,
        report: IngestReport | None,
    ) -> None:
        self._installation, self._folder = installation, folder
        self._source, self._every, self._report = source_name(folder, options), every, report
        named = {"source": options.source, "dialect": options.dialect, "python": options.python}
        self._flags = [f"--{flag}={value}" for flag, value in named.items() if value]
        fresh = "--fresh-interpreters" if options.fresh_interpreters else "--no-fresh-interpreters"
        share = "--share-libraries" if options.share_libraries else "--no-share-libraries"
        self._flags += fresh, share, f"--parse-timeout={options.timeout}"
        # While an ingest runs: the values that have changed since it began.
        self._changed_values: set[StoredName] | None = None
        self._changed, self._stopped = threading.Event(), threading.Event()
        self._lock, self._values_lock = threading.Lock(), threading.Lock()
        self._closed = False
        self._process: subprocess.Popen[bytes] | None = None
        self._last_error, self._has_reported = "", False
        # Is told the error when two ingests in a row fail, and then not until one has succeeded.
        self.on_failure: Callable[[str], None] = lambda error: None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Watch and ingest during the block. An ingest that is under way at its end is killed."""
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

    def values_changed(self, names: Collection[StoredName]) -> None:
        """Ingest again if a DAG file reads one of these variables and connections as it loads."""
        with self._values_lock:
            if self._changed_values is not None:
                self._changed_values.update(names)
            elif self._report and any(name in names for name in self._report.used_values):
                self._changed.set()

    def _run(self) -> None:
        watcher = FolderWatcher(
            self._folder, self._changed.set, lambda: self._report.used_paths if self._report else ()
        )
        try:
            watcher.start()
            self._ingest_until_closed()
        finally:
            watcher.close()
            self._stopped.set()

    def _ingest_until_closed(self) -> None:
        # The first ingest is for edits made before the watch began, and for files that failed.
        reparse: Reparse = "failed"
        all_at = time.monotonic() + self._every
        self._changed.wait(_FIRST_SECONDS)
        self._changed.clear()
        while not self._closed:
            meanwhile: set[StoredName] = set()
            with self._values_lock:
                self._changed_values = meanwhile
            stored = self._ingest(reparse)
            with self._values_lock:
                self._changed_values = None
            self.values_changed(meanwhile)  # only now is it known what the files read
            timeout = min(all_at - time.monotonic(), threading.TIMEOUT_MAX)
            self._changed.wait(timeout if stored else min(timeout, RETRY_SECONDS))
            self._changed.clear()
            reparse = "changed"
            if time.monotonic() >= all_at:
                reparse, all_at = "all", time.monotonic() + self._every

    def _ingest(self, reparse: Reparse) -> bool:
        environment = os.environ | {
            "DAGBEAT_HOME": str(self._installation.home),
            "DAGBEAT_DATABASE_URL": self._installation.database_url,
            "DAGBEAT_NOW": self._installation.clock.now().isoformat(),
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
        output, stderr = self._process.communicate()
        if self._closed:
            return False
        if not output:
            text = stderr.decode(errors="replace").strip().removeprefix("Error: ")
            self._failed(text or f"It ended with status {self._process.returncode}.")
            return False
        report = msgspec.json.decode(output, type=IngestReport)
        log_report(report, self._report)
        self._report, self._last_error, self._has_reported = report, "", False
        return True

    def _failed(self, error: str) -> None:
        if error != self._last_error:
            log.error("Ingest failed, so the stored DAGs go on as they are. %s", error)
        with suppress(SQLAlchemyError):
            set_failing_source(self._installation.database, self._source)
        # A first failure may only mean that a deployment is replacing the folder.
        if self._last_error and not self._has_reported:
            with suppress(SQLAlchemyError):  # the next failure tries again
                is_traceback = error.startswith("Traceback")
                self.on_failure(error.rpartition("\n")[2] if is_traceback else error)
                self._has_reported = True
        self._last_error = error
