"""Records the modules, files and variables that a DAG file uses. The hooks cannot be removed."""

import os
import sys
import sysconfig
import threading
import zoneinfo
from collections.abc import Callable, Container, Iterator, Sequence
from functools import wraps
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType
from typing import Any

import dag_parser
from dag_parser import intercepting
from dag_parser.airflow_compat.search_path import extra_folders_for, package_folders
from dag_parser.parsing.discovery.scanning import TOO_LARGE
from dag_parser.parsing.fingerprints import blob_hash, fingerprint
from dag_parser.parsing.parser.messages import Event, Loaded, ParseOptions, Probed, Read, Wrote
from dag_parser.parsing.pinning.live_files import CREDENTIAL_READERS
from dag_parser.parsing.records import Probe, ProbeKind
from dag_parser.project_paths import ProjectPaths
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_CODE_BYTES, MAX_CODE_FILE_BYTES, MAX_PINNED_BYTES
from dag_parser.spec.variables import READ_EVENT

_AUDITED = frozenset({"open", "os.rename", "os.listdir", "os.scandir", READ_EVENT})
# These list every folder on sys.path, which would tie each DAG file to all its neighbours.
_PATH_SEARCHERS = ("importlib.", "importlib_metadata", "_frozen_importlib", "pkg_resources")
# These read a module's source, to import it or to quote it.
_SOURCE_READERS = ("importlib._bootstrap", "_frozen_importlib", "tokenize", "linecache")
# These read modules without running them, to check what they import or to find plugins.
_SCANNERS = ("dag_parser.airflow_compat.import_scanner", "dag_parser.airflow_compat.plugins")
# What these read is never pinned. For all but the scanners, it is a credential by any name.
_NOT_FOR_CONFIGURATION = (
    *_SCANNERS,
    *("dag_parser.airflow_compat.shims.secrets", "dag_parser.airflow_compat.settings"),
    *CREDENTIAL_READERS,
)


class Tracer:
    """Sends an event for each input of the file that a child is importing."""

    def __init__(self, options: ParseOptions) -> None:
        self.project = ProjectPaths(options.folder)
        self._known = options.known
        system = [
            *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib")),
            *package_folders(),
            *dag_parser.__path__,
            *zoneinfo.TZPATH,
            *("/proc", "/sys", "/dev"),
        ]
        self._system = tuple(
            prefix
            for prefix in (os.path.join(path, "") for path in system)
            if not self.project.roots[0].startswith(prefix)
        )
        self._recorded: set[tuple[str, str]] = set()
        self._accesses: dict[tuple[ProbeKind, str], None] = {}
        self._own_work = threading.local()
        self._sizes: dict[str, int] = {}  # of the source's modules that the file has loaded
        self.loaded: dict[str, str] = {}  # the blob hash of each of those
        self._is_installed = False
        # What a layer's libraries have used, and so each of its files too.
        self._inherited: list[Event] = []
        self._inherited_accesses: dict[tuple[ProbeKind, str], None] = {}

    def install(self, send: Callable[[Event], None]) -> None:
        """Start watching this process's imports and file accesses, and pass events to `send`."""
        self._send = send
        if self._is_installed:  # in a fork of a layer
            self.reset()
            return
        self._is_installed = True
        # Only libraries get bytecode. Under a prefix, it would be taken for the file's own output.
        sys.dont_write_bytecode |= sys.pycache_prefix is not None
        sys.meta_path.insert(0, self)
        self._load_from_source()
        self._trace_stat_calls()

        # Even `id()` raises an event, and Python calls a function much faster than a method.
        def audit(event: str, args: tuple[Any, ...]) -> None:
            if event in _AUDITED:
                self._audit(event, args)

        sys.addaudithook(audit)

    def reset(self) -> None:
        """Forget the last file's inputs, so that they are reported again for the next file."""
        self._recorded.clear()
        self._accesses.clear()
        self._sizes.clear()
        self.loaded.clear()
        self._accesses |= self._inherited_accesses
        for event in self._inherited:
            self._send(event)
            if isinstance(event, Probed):
                self._recorded.add((event.probe.kind, event.probe.path))

    def pass_on(self, events: list[Event], absent: Container[str]) -> None:
        """Make a layer's events those of each of its files. `absent` are the modules it missed."""
        self._inherited_accesses = dict(self._accesses)
        self._inherited = [
            event
            for event in events
            if not (isinstance(event, Probed) and event.probe.kind == "module")
            or os.path.basename(event.probe.path) in absent
        ]
        self._send = lambda event: None

    def take_accesses(self) -> list[tuple[ProbeKind, str]]:
        """Return the accesses to project files since the last call, but for code or credentials."""
        accesses, self._accesses = list(self._accesses), {}
        return accesses

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Find nothing, but record where a new local file would change what is imported."""
        for entry in (*sys.path, *extra_folders_for(name)) if path is None else path:
            stem = os.path.join(entry, name.rpartition(".")[2])
            if self.project.in_source(stem):
                self._record("module", stem)

    def _load_from_source(self) -> None:
        """Compile the very bytes that are reported, and never a .pyc, which may be stale."""
        original = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            path = os.path.abspath(loader.path)
            if path.startswith(self._system):
                return original(loader, fullname)
            if file := self.project.in_source(path):
                self._recorded.add(("content", path))
            content = loader.get_data(path)
            if file:
                hash_ = blob_hash(content)
                if problem := self._excess(file, len(content)):
                    self._send(Probed(Probe("content", path, hash_)))
                    raise DefinitionError(f"{file} {problem}. Keep its data in another file.")
                self.loaded[file] = hash_
                self._send(Loaded(file, hash_, None if hash_ in self._known else content))
            return loader.source_to_code(content, loader.path)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def _excess(self, file: str, size: int) -> str | None:
        if size > MAX_CODE_FILE_BYTES:
            return TOO_LARGE
        self._sizes[file] = size
        if sum(self._sizes.values()) > (room := MAX_CODE_BYTES - MAX_PINNED_BYTES):
            return f"brings the modules of one DAG file to more than {room // 2**20} MiB"
        return None

    def _trace_stat_calls(self) -> None:
        """Wrap `os.stat`, since `if path.exists():` raises no audit event."""
        original = os.stat

        @wraps(original)
        def stat(path: Any, **options: Any) -> os.stat_result:
            if options.get("dir_fd") is None:
                self._record("presence", path)
            return original(path, **options)

        for abilities in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            abilities.add(stat)
        os.stat = stat

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            self._record("content" if args[2] & os.O_ACCMODE == os.O_RDONLY else None, args[0])
        elif event == READ_EVENT and args[0] not in self._recorded:
            self._recorded.add(args[0])
            self._send(Read(args[0]))
        elif event == "os.rename":
            self._record(None, args[1])
        elif event in ("os.listdir", "os.scandir"):
            caller = next(_callers(sys._getframe(2)), "")
            if not caller.startswith(_PATH_SEARCHERS):
                self._record("listing", args[0] or ".")

    def _record(self, kind: ProbeKind | None, target: object) -> None:
        """Report an access to a path, or with no `kind` a write to it."""
        if not isinstance(target, str | bytes | os.PathLike) or vars(self._own_work):
            return
        path = os.path.abspath(os.fsdecode(target))
        if kind == "content" and path.endswith(".py") and _is_scanning():
            kind = "scan"
        key = (kind or "write", path)
        if f"{path}/".startswith(self._system) or not path.isprintable():
            return
        is_in_project = kind != "module" and self.project.in_project(path) is not None
        if kind and is_in_project and _may_be_configuration(path):
            self._accesses[kind, path] = None
        if key in self._recorded:
            return
        self._recorded.add(key)
        self._own_work.busy = True
        try:
            # Taken before the file's own access, so an edit in between costs only another parse.
            self._send(Probed(Probe(kind, path, fingerprint(kind, path))) if kind else Wrote(path))
        finally:
            del self._own_work.busy


def _callers(frame: FrameType | None) -> Iterator[str]:
    """Yield the modules that are running, innermost first, without the wrappers of a layer."""
    while frame:
        if (module := str(frame.f_globals.get("__name__"))) != intercepting.__name__:
            yield module
        frame = frame.f_back


def _is_scanning() -> bool:
    for module in _callers(sys._getframe(1)):
        if module.startswith(_SCANNERS) or "importlib" in module:
            return module.startswith(_SCANNERS)
    return False


def _may_be_configuration(path: str) -> bool:
    """Return whether a file may be configuration, judging by the modules that are reading it."""
    is_direct = True
    for module in _callers(sys._getframe(1)):
        if module.startswith(_NOT_FOR_CONFIGURATION):
            return False
        if module.startswith(_SOURCE_READERS):  # those further out have only imported the others
            return not (is_direct and path.endswith(".py"))
        is_direct = is_direct and module == __name__
    return True
