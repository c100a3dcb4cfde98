"""Notices changes to a `FileWatch`'s folder. A poll finds them too, so a lost one only delays."""

import logging
import os
import threading
from collections.abc import Callable

from watchfiles import Change, watch

from dag_parser.runtime.polling.file_patterns import FilePatterns
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.triggers import FileWatchSpec

log = logging.getLogger("dagbeat")

_RECHECK_MILLISECONDS = 1_000
_RETRY_SECONDS = 60


class FileChangeNotifier:
    """Calls `on_change`, on its own thread, when a file that the watch covers may have changed."""

    def __init__(self, path: str, spec: FileWatchSpec, on_change: Callable[[], None]) -> None:
        self._path, self._spec, self._on_change = os.path.realpath(path), spec, on_change
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"watch {path}", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Stop watching, and wait for the thread, so that `on_change` is not called again."""
        self._stopped.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            self._patterns = FilePatterns(self._spec)
        except DefinitionError:
            return  # its poll reports this
        while not self._stopped.is_set():
            try:
                self._watch()
            except (FileNotFoundError, RuntimeError):
                # It went as the watch began, or watchfiles met a name that is not UTF-8.
                self._stopped.wait(_RECHECK_MILLISECONDS / 1000)
            except OSError as error:
                log.warning("Cannot watch %s (%s), so it is only polled.", self._path, error)
                self._stopped.wait(_RETRY_SECONDS)

    def _nearest_folder(self) -> tuple[str, int]:
        folder = self._path
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        return folder, os.stat(folder).st_ino

    def _watch(self) -> None:
        """Watch the path's nearest folder, until that is no longer the right one."""
        watched = self._nearest_folder()
        batches = watch(
            watched[0],
            watch_filter=None,
            recursive=self._spec.recursive and watched[0] == self._path,
            debounce=int(min(1_000, self._spec.debounce * 500)),
            stop_event=self._stopped,
            rust_timeout=_RECHECK_MILLISECONDS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        for number, batch in enumerate(batches):
            # The first hint covers whatever happened before the watch began.
            if number == 0 or any(self._matters(*change) for change in batch):
                self._on_change()
            if self._nearest_folder() != watched or (Change.deleted, watched[0]) in batch:
                return

    def _matters(self, change: Change, path: str) -> bool:
        if not path.startswith(self._path + os.sep):
            return path == self._path
        if self._patterns.may_be_slow:  # left to the poll, which has a process and a timeout
            return True
        below = path[len(self._path) + 1 :]
        may_be_folder = change == Change.deleted or (change == Change.added and os.path.isdir(path))
        return self._patterns.covers(below) or (may_be_folder and self._patterns.enters(below))
