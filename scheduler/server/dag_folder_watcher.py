"""Notices when a folder of DAG files needs ingesting again."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from watchfiles import Change, watch

from dag_parser.parsing.discovery.ignore_files import IGNORE_FILES
from dag_parser.parsing.discovery.ignored_templates import IgnoreFiles
from dag_parser.parsing.discovery.scanning import (
    Scan,
    is_code,
    is_skipped,
    is_skipped_in_sibling,
    read_live_rules,
    sibling_folders,
    walk,
)
from dag_parser.parsing.pinning.live_files import LIVE_FILE
from dag_parser.spec.errors import DefinitionError

log = logging.getLogger(__name__)

QUIET_MS = 100  # changes are reported once they pause for this long,
PATIENCE_MS = 1_000  # or after this long if they never do
POLL_MS = 500

_Identity = dict[Path, int]  # the real paths and inodes of the folder and of those beside it


class FolderWatcher:
    """Calls `on_change`, on its own thread, after changes that could matter to ingest.

    `also` gives the paths that matter besides the folder's code: the latest report's
    `used_paths`. They can lie anywhere, so they are polled.
    """

    def __init__(
        self,
        folder: Path,
        on_change: Callable[[], None],
        also: Callable[[], Collection[Path | str]] = tuple,
    ) -> None:
        self._folder = Path(os.path.abspath(folder))
        self._on_change = on_change
        self._also = also
        self._signals = _Signals()
        self._thread = threading.Thread(target=self._run, name="folder watcher", daemon=True)
        self._polling: bool | None = None  # None leaves it to watchfiles
        self._code_folders: set[Path] = set()
        self._states: dict[Path | str, tuple[int, int, int] | None] = {}
        self._reported_ns = time.time_ns()

    def start(self) -> None:
        """Start watching, and return once no change can be missed."""
        self._thread.start()
        self._signals.watching.wait()

    def close(self) -> None:
        """Stop watching, and wait for the thread, so that `on_change` is not called again."""
        self._signals.closing.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        missed = False
        try:
            while not self._signals.closing.is_set():
                if identity := self._identity():
                    self._watch(identity, missed)
                else:
                    if missed:
                        self._report()
                    self._signals.watching.set()
                    while not (self._identity() or self._signals.closing.wait(POLL_MS / 1000)):
                        pass
                missed = True
        finally:
            self._signals.watching.set()

    def _watch(self, identity: _Identity, missed: bool) -> None:
        """Report changes until the folder's path no longer leads to what is being watched."""
        roots = list(identity)
        code = _Code(roots)
        self._code_folders = code.folders_in(*roots)
        try:
            for changes in watch(
                *roots,
                watch_filter=None,
                debounce=PATIENCE_MS,
                step=QUIET_MS,
                stop_event=self._signals,
                rust_timeout=POLL_MS,
                yield_on_timeout=True,
                force_polling=self._polling,
                ignore_permission_denied=True,
            ):
                is_deleted = any((Change.deleted, str(root)) in changes for root in roots)
                if is_deleted or self._identity() != identity:
                    return
                paths = [Path(path) for kind, path in changes if self._matters(code, kind, path)]
                if any(path.is_symlink() and path.is_dir() for path in paths):
                    return
                if paths:
                    code = _Code(roots)  # the ignore files may be among them
                    self._code_folders = code.folders_in(*roots)
                if self._others_changed() or paths or missed:
                    missed = False
                    self._report()
        except (OSError, RuntimeError) as error:
            if self._identity() == identity and not self._polling:
                log.warning("Cannot watch %s (%s), so it will be polled.", self._folder, error)
                self._polling = True
            self._signals.watching.set()
            self._signals.closing.wait(POLL_MS / 1000)

    def _report(self) -> None:
        self._reported_ns = time.time_ns()
        self._on_change()

    def _identity(self) -> _Identity | None:
        folders = self._folder, *sibling_folders(self._folder)
        try:
            return {Path(os.path.realpath(folder)): folder.stat().st_ino for folder in folders}
        except OSError:
            return None

    def _matters(self, code: "_Code", change: Change, text: str) -> bool:
        path, roots = Path(text), code.roots
        root = next((root for root in roots if root in path.parents), roots[0])
        skips = is_skipped if root == roots[0] else is_skipped_in_sibling
        if any(skips(str(folder)) for folder in path.parents if root in folder.parents):
            return False
        if code.includes(path):
            return True
        # A folder that is moved comes or goes in one event, with none for its files.
        if change == Change.modified:
            return False
        return path in self._code_folders or (
            os.path.isdir(path) and not skips(text) and bool(code.folders_in(path))
        )

    def _others_changed(self) -> bool:
        before, self._states = self._states, {path: _state(path) for path in self._also()}
        return any(
            # A path that is new to us may have changed since the ingest that read it began.
            before[path] != state if path in before else state and state[0] > self._reported_ns
            for path, state in self._states.items()
        )


class _Signals:
    """A stop event for watchfiles, which first consults it when its watch is in place."""

    def __init__(self) -> None:
        self.watching = threading.Event()
        self.closing = threading.Event()

    def is_set(self) -> bool:
        self.watching.set()
        return self.closing.is_set()


class _Code:
    """Tells which files a snapshot would hold. Ignored and live templates are not among them."""

    def __init__(self, roots: list[Path]) -> None:
        """The first root is the DAG folder, and the others lie beside it."""
        self.roots, self._ignore_files, self._scan = roots, IgnoreFiles(roots[0]), Scan(roots[0])
        with suppress(DefinitionError):  # which ingest reports
            self._scan.live_rules = read_live_rules(roots[0])

    def includes(self, path: Path) -> bool:
        if not is_code(path.name):
            return path.name in (*IGNORE_FILES, LIVE_FILE)
        root = next((root for root in self.roots if root in path.parents), None)
        if root is None or path.suffix == ".py":
            return True
        below = path.relative_to(root).as_posix()
        if root != self.roots[0]:
            return not self._scan.is_live(f"../{root.name}/{below}")
        return self._ignore_files.hiding(below) is None and not self._scan.is_live(below)

    def folders_in(self, *tops: Path) -> set[Path]:
        """Return the folders that hold code at any depth."""
        holders = [
            (top, Path(visit.prefix))
            for top in tops
            for visit in walk(top)
            if any(self.includes(Path(entry)) for entry in visit.files)
        ]
        return {top / folder for top, holder in holders for folder in (holder, *holder.parents)}


def _state(path: Path | str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_ino, status.st_size
