"""Serves the configuration files of a run's version to Python's file functions.

Writes always reach the disk. The scheduler is told of them, and from then on the file is live.
"""

import _io
import builtins
import errno
import glob
import io
import os
import posix
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

import msgspec

from dag_parser.intercepting import Interceptor, Replacement, is_write_mode
from dag_parser.parsing import importing
from dag_parser.parsing.fingerprints import ABSENT, FOLDER
from dag_parser.parsing.pinning.live_files import LIVE_FILE
from dag_parser.project_paths import ProjectPaths
from dag_parser.runtime import log
from dag_parser.runtime.snapshots.task_writes import TaskWrites, absolute
from dag_parser.spec.code import (
    LAYOUT_FILE,
    DiskLayout,
    FolderListing,
    PinnedCode,
    child_of,
    entry_kind,
    parents_of,
)
from dag_parser.spec.task_requests import FindWritten, Supervisor

_FILE = "file"
_PACKAGES = "/site-packages/"  # below which nothing is pinned
_RECHECK_SECONDS = 1
_TIMES = ("st_atime", "st_mtime", "st_ctime", "st_atime_ns", "st_mtime_ns", "st_ctime_ns")

is_serving = True  # false in a process that watches files for a trigger


class PinnedFiles(TaskWrites):
    """Shows a loading DAG file the files and folders as ingest found them.

    A task reads the same content from those files, but also sees whatever has been added since.
    """

    def __init__(self, code: PinnedCode, supervisor: Supervisor) -> None:
        super().__init__(code, supervisor)
        self._layout = layout = msgspec.json.decode(code.files[LAYOUT_FILE], type=DiskLayout)
        self._folder = os.path.abspath(code.folder)
        self._contents = {path: code.files[path] for path in layout.files}
        self._for_tasks = _with_folders(dict.fromkeys(layout.files, _FILE))
        listed = {
            child_of(folder, name.removesuffix("/")): FOLDER if name.endswith("/") else _FILE
            for folder, listing in layout.listings.items()
            for name in listing.names
        }
        listed |= dict.fromkeys(layout.listings, FOLDER)
        self._for_loading = _with_folders(layout.presence | listed | self._for_tasks)
        self._children: dict[str, list[str]] = {}
        for path in self._for_loading:
            if path not in ("", ".."):
                self._children.setdefault(next(parents_of(path)), []).append(path)
        tested = (path for path, found in layout.presence.items() if found != FOLDER)
        removable = (
            child_of(folder, name)
            for folder, listing in layout.listings.items()
            for name in (() if listing.gives_ids else listing.names)
        )
        self._writable = {
            path for path in (*layout.files, *tested, *removable) if not path.endswith((".py", "/"))
        }
        self._written: set[str] = set()
        self._warned: set[str] = set()
        self._checked: tuple[object, float] = (None, 0)
        self._may_skip = not any(
            _PACKAGES in f"{f}/" for f in (*self._project.roots, layout.folder)
        )
        self._aliases: dict[str, str] = {}  # by absolute path
        self._earlier = ProjectPaths(layout.folder)  # a rollback may follow a move of the folder

    def install(self) -> None:
        """Also make `open`, `os.stat`, `os.listdir` and the like serve the pinned files."""
        super().install()
        builtins.open = Replacement(io, "open", self._open)
        Replacement(io, "open_code", lambda original, path: self._open(_io.open, path, "rb"))
        Replacement(os, "open", self._os_open)
        Replacement(os, "stat", self._stat)
        Replacement(os, "lstat", self._stat)
        Replacement(os, "access", self._access)
        Replacement(os, "listdir", self._listdir)
        Replacement(os, "scandir", self._scandir)
        Interceptor(os, "mkdir", self._before_mkdir)
        Interceptor(os, "chdir", lambda path: self._make_real(absolute(path)))
        # In Python 3.13, pathlib's globs hold on to the functions that they first saw.
        globber = getattr(glob, "_StringGlobber", None)
        for name in ("scandir", "lstat"):
            if getattr(globber, name, None) == getattr(posix, name):
                setattr(globber, name, getattr(os, name))

    def _open(
        self, original: Any, /, file: Any, mode: Any = "r", *more: Any, **options: Any
    ) -> Any:
        is_plain = not (is_write_mode(mode) or options.get("opener"))
        if is_plain and (content := self._read(file)) is not None:
            options["opener"] = lambda *_: _descriptor_of(content)
        return original(file, mode, *more, **options)

    def _os_open(self, original: Any, /, path: Any, flags: int, *more: Any, **options: Any) -> Any:
        is_plain = not flags & (os.O_ACCMODE | os.O_CREAT) and options.get("dir_fd") is None
        if is_plain and (content := self._read(path)) is not None:
            return _descriptor_of(content)
        return original(path, flags, *more, **options)

    def _stat(self, original: Any, /, path: Any, **options: Any) -> Any:
        found = self._presence(path) if options.get("dir_fd") is None else None
        if found is None:
            return original(path, **options)
        if found == ABSENT:
            raise _missing(path)
        content, times = self._content(path), dict.fromkeys(_TIMES, 0)
        with suppress(OSError):
            real = posix.stat(path)
            times = {name: getattr(real, name) for name in _TIMES}
            is_alike = stat.S_ISDIR(real.st_mode) == (found == FOLDER)
            if is_alike and (content is None or len(content) == real.st_size):
                return original(path, **options)
        mode = stat.S_IFDIR | 0o755 if found == FOLDER else stat.S_IFREG | 0o644
        inode = zlib.crc32(os.fsencode(os.path.abspath(path)))
        fields = mode, inode, 0, 1, os.getuid(), os.getgid(), len(content or b"")
        return os.stat_result((*fields, *(int(times[name]) for name in _TIMES[:3])), times)

    def _access(self, original: Any, /, path: Any, mode: int, **options: Any) -> Any:
        found = None if options or mode & (os.W_OK | os.X_OK) else self._presence(path)
        return original(path, mode, **options) if found is None else found != ABSENT

    def _listdir(self, original: Any, /, path: Any = None) -> Any:
        entries = self._entries(path)
        return original(path) if entries is None else [entry.name for entry in entries]

    def _scandir(self, original: Any, /, path: Any = None) -> Any:
        entries = self._entries(path)
        return original(path) if entries is None else _Entries(entries)

    def _before_mkdir(self, path: object = None, *_: object, **options: object) -> None:
        if options.get("dir_fd") is None:
            self._make_real(os.path.dirname(absolute(path)))

    def _path_of(self, target: object) -> str | None:
        """Return the target's path from the DAG folder, if the version knows it."""
        # Libraries such as botocore test thousands of their own paths.
        if type(target) is str and self._may_skip and _PACKAGES in target and ".." not in target:
            return None
        if not (is_serving and (abspath := absolute(target))):
            return None
        if (path := self._project.in_project(abspath)) in self._for_loading:
            return path
        if importing.in_progress and abspath not in self._aliases:
            for path in self._as_at_ingest(abspath, os.fspath(target)):  # type: ignore[call-overload]
                if path is not None and path in self._for_loading:
                    self._aliases[abspath] = path
                    break
        return self._aliases.get(abspath)

    def _as_at_ingest(self, abspath: str, given: str) -> Iterator[str | None]:
        """Yield what a path may have meant at ingest, with another working folder and home."""
        yield self._earlier.in_project(abspath)
        layout = self._layout
        if not os.path.isabs(given):
            yield self._from(layout.working_folder, given)
        home = os.path.expanduser(os.environ.get("AIRFLOW_HOME", os.path.dirname(self._folder)))
        for now, then in ((".", layout.working_folder), (home, layout.home)):
            if f"{abspath}/".startswith(prefix := os.path.join(absolute(now), "")):
                yield self._from(then, abspath[len(prefix) :])

    def _from(self, origin: str, rest: str) -> str | None:
        return self._project.in_project(os.path.normpath(os.path.join(self._folder, origin, rest)))

    def _known(self, path: str | None) -> str | None:
        """Return `_FILE`, `FOLDER` or `ABSENT`, or None if the disk decides."""
        known = self._for_loading if importing.in_progress else self._for_tasks
        return known[path] if path in known and not self._is_written(path) else None

    def _presence(self, target: object) -> str | None:
        return self._known(self._path_of(target))

    def _content(self, target: object) -> bytes | None:
        path = self._path_of(target)
        if (found := self._known(path)) == ABSENT:
            raise _missing(target)
        return self._contents.get(path) if path and found else None

    def _read(self, target: Any) -> bytes | None:
        """Return pinned content. A task gets None, for the real file, if that is the same.

        That way, locks on the file work.
        """
        content = self._content(target)
        if content is None or importing.in_progress:
            return content
        if is_same := _holds(target, content):
            return None
        if is_same is not None:
            self._warn_changed(os.fspath(target))
        return content

    def _warn_changed(self, name: str) -> None:
        if name not in self._warned:
            self._warned.add(name)
            log.write(
                f"{name} has changed on the disk. This run reads its version's copy. "
                f"To read the file as it is now, list it in {LIVE_FILE} and ingest."
            )

    def _is_written(self, path: str) -> bool:
        if path in self._writable and path not in self._written:
            stage, now = (os.getpid(), importing.in_progress), time.monotonic()
            if stage != self._checked[0] or now > self._checked[1] + _RECHECK_SECONDS:
                self._checked = stage, now
                with suppress(ConnectionError):
                    self._written.update(self._supervisor.ask(FindWritten((*self._writable,))))
        return path in self._written

    def _before_write(self, target: object) -> None:
        self._make_real(os.path.dirname(absolute(target)))
        self._report(target)

    def _report(self, target: object) -> None:
        if (path := self._path_of(target)) in self._writable:
            self._send_written(path, is_pinned=True)
        else:
            super()._report(target)
        if path and self._for_loading[path] != FOLDER:
            self._written.add(path)

    def _after_program(self, abspath: str) -> None:
        if (path := self._path_of(abspath)) in self._contents and not self._is_written(path):
            if _holds(abspath, self._contents[path]):  # as after a checkout
                return
            log.write(
                f"{abspath} changed while a command that names it ran, so it is no longer pinned. "
                f"If no task writes it, list it in {LIVE_FILE} as !{os.path.basename(path)}"
            )
        super()._after_program(abspath)

    def _pinned_paths(self) -> Iterable[str]:
        return (os.path.normpath(os.path.join(self._folder, path)) for path in self._writable)

    def _pinned_within(self, target: object) -> Iterable[str]:
        folder = self._path_of(target)
        if folder is None or self._for_loading[folder] != FOLDER:
            return ()
        inside = (path for path in self._writable if folder in parents_of(path))
        return [os.path.join(self._folder, path) for path in inside]

    def _make_real(self, abspath: str) -> None:
        """Make a folder that the version says exists, on a host that lacks it."""
        if (path := self._path_of(abspath)) is not None and self._for_loading[path] == FOLDER:
            with suppress(OSError):
                _make_folders(abspath)

    def _pinned_listing(self, folder: str) -> FolderListing | None:
        """Return a folder's listing. Unless task ids depend on it, a task's write unpins it."""
        listing = self._layout.listings.get(folder) if importing.in_progress else None
        if listing and not listing.gives_ids:
            paths = (child_of(folder, name) for name in listing.names)
            return None if any(map(self._is_written, paths)) else listing
        return listing

    def _entries(self, target: Any) -> list[Any] | None:
        target = "." if target is None else target
        if (folder := self._path_of(target)) is None or self._known(folder) != FOLDER:
            return None
        try:
            with posix.scandir(target) as listing:
                on_disk = {entry.name: entry for entry in listing}
        except (FileNotFoundError, NotADirectoryError):
            on_disk = {}
        pinned = self._pinned_listing(folder)
        names = [name.removesuffix("/") for name in pinned.names] if pinned else []
        names += [
            name
            for name, entry in on_disk.items()
            if not (pinned and entry_kind(name + "/" * entry.is_dir()) in pinned.kinds)
            or self._is_written(child_of(folder, name))
        ]
        names += [path.rpartition("/")[2] for path in self._children.get(folder, ())]
        entries: list[Any] = []
        for name in dict.fromkeys(names):
            found, entry = self._known(child_of(folder, name)), on_disk.get(name)
            if entry and (found is None or (found == FOLDER and entry.is_dir())):
                entries.append(entry)
            elif found:
                entries.append(_Entry(os.path.join(target, name), name, found == FOLDER))
        return entries


class _Entry:
    """An `os.DirEntry` for what the version holds."""

    def __init__(self, path: str, name: str, is_folder: bool) -> None:
        self.path, self.name, self._is_folder = path, name, is_folder

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is_folder

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return not self._is_folder

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path)

    def inode(self) -> int:
        return self.stat().st_ino


class _Entries:
    """The iterator and context manager that `os.scandir` returns."""

    def __init__(self, entries: list[Any]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def close(self, *_: object) -> None:
        self._entries = iter(())

    __enter__, __exit__ = __iter__, close


def install(code: PinnedCode, supervisor: Supervisor) -> None:
    """Report the task's writes, and serve the version's pinned files if it has any."""
    (PinnedFiles if LAYOUT_FILE in code.files else TaskWrites)(code, supervisor).install()


def _with_folders(paths: dict[str, str]) -> dict[str, str]:
    present = (path for path, found in paths.items() if found != ABSENT)
    return paths | {folder: FOLDER for path in present for folder in parents_of(path)}


def _make_folders(abspath: str) -> None:
    try:
        posix.mkdir(abspath)
    except FileNotFoundError:
        _make_folders(os.path.dirname(abspath))
        posix.mkdir(abspath)


def _holds(abspath: Any, content: bytes) -> bool | None:
    """Return whether the file on the disk has this content, or None if it cannot be read."""
    with suppress(OSError), _io.open(abspath, "rb") as file:
        return bool(file.read(len(content) + 1) == content)
    return None


def _missing(path: Any) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))


def _descriptor_of(content: bytes) -> int:
    """Put content behind a real descriptor, so that `fileno`, `mmap` and a child's `stdin` work."""
    if hasattr(os, "memfd_create"):  # not on macOS, nor in conda's builds
        descriptor = os.memfd_create("pinned")
    else:
        from tempfile import gettempdir

        # Not `mkstemp`, whose random numbers would pass for the DAG's, and rule out warm forks.
        name = os.path.join(gettempdir(), f"dagbeat-{posix.urandom(12).hex()}")
        descriptor = posix.open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        posix.unlink(name)
    with _io.open(descriptor, "wb", closefd=False) as file:
        file.write(content)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return descriptor
