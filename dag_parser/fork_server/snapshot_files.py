"""Serving the configuration files of a run's version to Python's file functions.

Writes always reach the disk. The scheduler hears of them, and from then on the file is live.
"""

import builtins
import errno
import glob
import io
import os
import stat
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from typing import Any, Self

import msgspec

from dag_parser.loading import importing
from dag_parser.loading.fingerprints import ABSENT, FOLDER
from dag_parser.loading.live_files import LIVE_FILE, TEXT_SUFFIXES, may_be_pinned
from dag_parser.loading.places import Places
from dag_parser.running import log
from dag_parser.spec.code import LAYOUT_FILE, Code, Layout, child_of, kind_of, parents_of
from dag_parser.spec.questions import FindWritten, NoteWritten, Supervisor

_FILE = "file"
_WRITING = os.O_WRONLY | os.O_RDWR
_NOTED = (*TEXT_SUFFIXES, ".py")
_MAX_NOTED = 100  # of the files that an attempt writes and its own version does not pin
_RECHECK_SECONDS = 1
_TIMES = ("st_atime", "st_mtime", "st_ctime", "st_atime_ns", "st_mtime_ns", "st_ctime_ns")

_open, _stat, _mkdir = io.open, os.stat, os.mkdir

is_serving = True  # false in a process that watches files for a trigger


class Writes:
    """Reports what tasks write in the project. It is all that a version without such files has."""

    def __init__(self, code: Code, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._places = Places(os.path.abspath(code.folder))
        self._noted: set[str] = set()

    def install(self) -> None:
        usual_open, usual_os_open = io.open, os.open

        @wraps(usual_open)
        def open_(file: Any, mode: Any = "r", *more: Any, **options: Any) -> Any:
            if isinstance(mode, str) and mode.strip("rbt"):
                self._before_write(file)
            elif not options.get("opener") and (content := self._read(file)) is not None:
                options["opener"] = lambda *_: _descriptor_of(content)
            return usual_open(file, mode, *more, **options)

        @wraps(usual_os_open)
        def os_open(path: Any, flags: int, *more: Any, **options: Any) -> int:
            if options.get("dir_fd") is None:
                if flags & _WRITING:
                    self._before_write(path)
                elif (content := self._read(path)) is not None:
                    return _descriptor_of(content)
            return usual_os_open(path, flags, *more, **options)

        open_.__module__ = "io"
        builtins.open = io.open = open_
        _replace("open", os_open)
        for name in ("rename", "replace", "remove", "unlink"):
            _replace(name, self._writing(getattr(os, name)))

    def _writing(self, function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function)
        def write(*paths: Any, **options: Any) -> None:
            for path in () if any(options.values()) else paths:  # not those relative to a dir_fd
                self._before_write(path)
            function(*paths, **options)

        return write

    def _read(self, target: Any) -> bytes | None:
        return None

    def _before_write(self, target: object) -> None:
        place = _absolute(target)
        if place and place.lower().endswith(_NOTED) and len(self._noted) < _MAX_NOTED:
            path = self._places.in_project(place)
            if path and path.isprintable() and may_be_pinned(path):
                self._note(path, is_pinned=False)

    def _note(self, path: str, *, is_pinned: bool) -> None:
        if path not in self._noted and not importing.in_progress:
            self._noted.add(path)
            with suppress(ConnectionError):  # a fork that has no one to tell
                self._supervisor.ask(NoteWritten(path, is_pinned))


class PinnedFiles(Writes):
    """While the DAG file loads, it finds the files and folders as ingest found them.

    A task reads the same content from those files, but also sees whatever has been added since.
    """

    def __init__(self, code: Code, supervisor: Supervisor) -> None:
        super().__init__(code, supervisor)
        self._layout = layout = msgspec.json.decode(code.files[LAYOUT_FILE], type=Layout)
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
        self._writable = {path for path in (*layout.files, *tested) if not path.endswith(".py")}
        self._written: set[str] = set()
        self._compared: set[str] = set()
        self._checked: tuple[object, float] = (None, 0)
        self._aliases: dict[str, str] = {}  # by absolute path
        self._earlier = Places(layout.folder)  # a rollback may follow a move of the folder

    def install(self) -> None:
        super().install()
        for name in ("stat", "lstat"):
            _replace(name, self._stating(getattr(os, name)))
        access, listdir, scandir, chdir = os.access, os.listdir, os.scandir, os.chdir

        @wraps(access)
        def access_(path: Any, mode: int, **options: Any) -> bool:
            found = None if options or mode & (os.W_OK | os.X_OK) else self._presence(path)
            return access(path, mode, **options) if found is None else found != ABSENT

        @wraps(listdir)
        def listdir_(path: Any = None) -> Any:
            entries = self._entries(path, scandir)
            return listdir(path) if entries is None else [entry.name for entry in entries]

        @wraps(scandir)
        def scandir_(path: Any = None) -> Any:
            entries = self._entries(path, scandir)
            return scandir(path) if entries is None else _Entries(entries)

        @wraps(_mkdir)
        def mkdir(path: Any, *more: Any, **options: Any) -> None:
            if options.get("dir_fd") is None and (place := _absolute(path)):
                self._make_real(os.path.dirname(place))
            _mkdir(path, *more, **options)

        @wraps(chdir)
        def chdir_(path: Any) -> None:
            self._make_real(_absolute(path))
            chdir(path)

        for function in (access_, listdir_, scandir_, mkdir, chdir_):
            _replace(function.__name__, function)
        io.open_code = lambda path: builtins.open(path, "rb")  # noqa: SIM115  (for `runpy`)
        # In Python 3.13, pathlib's globs hold on to the functions that they first saw.
        globber = getattr(glob, "_StringGlobber", None)
        for name in ("scandir", "lstat"):
            if isinstance(getattr(globber, name, None), type(len)):
                setattr(globber, name, staticmethod(getattr(os, name)))

    def _stating(self, function: Callable[..., os.stat_result]) -> Callable[..., os.stat_result]:
        @wraps(function)
        def stat_(path: Any, **options: Any) -> os.stat_result:
            found = self._presence(path) if options.get("dir_fd") is None else None
            if found is None:
                return function(path, **options)
            if found == ABSENT:
                raise _missing(path)
            content = self._content(path)
            times = dict.fromkeys(_TIMES, 0)
            with suppress(OSError):
                real = _stat(path)
                times = {name: getattr(real, name) for name in _TIMES}
                is_alike = stat.S_ISDIR(real.st_mode) == (found == FOLDER)
                if is_alike and (content is None or len(content) == real.st_size):
                    return function(path, **options)
            mode = stat.S_IFDIR | 0o755 if found == FOLDER else stat.S_IFREG | 0o644
            inode = zlib.crc32(os.fsencode(os.path.abspath(path)))
            fields = mode, inode, 0, 1, os.getuid(), os.getgid(), len(content or b"")
            return os.stat_result((*fields, *(int(times[name]) for name in _TIMES[:3])), times)

        return stat_

    def _path_of(self, target: object) -> str | None:
        """Its path from the DAG folder, if the version knows it."""
        if not (is_serving and (place := _absolute(target))):
            return None
        if (path := self._places.in_project(place)) in self._for_loading:
            return path
        if importing.in_progress and place not in self._aliases:
            for path in self._as_at_ingest(place, os.fspath(target)):  # type: ignore[call-overload]
                if path is not None and path in self._for_loading:
                    self._aliases[place] = path
                    break
        return self._aliases.get(place)

    def _as_at_ingest(self, place: str, given: str) -> Iterator[str | None]:
        """What a path meant at ingest, which may have had another working folder and home."""
        yield self._earlier.in_project(place)
        layout = self._layout
        if not os.path.isabs(given):
            yield self._from(layout.working_folder, given)
        home = os.path.expanduser(os.environ.get("AIRFLOW_HOME", os.path.dirname(self._folder)))
        for now, then in ((".", layout.working_folder), (home, layout.home)):
            if f"{place}/".startswith(prefix := os.path.join(_absolute(now), "")):
                yield self._from(then, place[len(prefix) :])

    def _from(self, origin: str, rest: str) -> str | None:
        return self._places.in_project(os.path.normpath(os.path.join(self._folder, origin, rest)))

    def _known(self, path: str | None) -> str | None:
        """`_FILE`, `FOLDER` or `ABSENT`. None leaves it to the disk."""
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
        """A task's log tells of a difference, which may come from a program that a task ran."""
        content = self._content(target)
        if content is not None and not importing.in_progress and str(target) not in self._compared:
            self._compared.add(str(target))
            with suppress(OSError), _open(target, "rb") as file:
                if file.read(len(content) + 1) != content:
                    log.say(
                        f"{target} has changed on the disk. This run reads its version's copy. "
                        f"To read the file as it is now, list it in {LIVE_FILE} and ingest."
                    )
        return content

    def _is_written(self, path: str) -> bool:
        if path in self._writable and path not in self._written:
            stage, now = (os.getpid(), importing.in_progress), time.monotonic()
            if stage != self._checked[0] or now > self._checked[1] + _RECHECK_SECONDS:
                self._checked = stage, now
                with suppress(ConnectionError):
                    self._written.update(self._supervisor.ask(FindWritten((*self._writable,))))
        return path in self._written

    def _before_write(self, target: object) -> None:
        self._make_real(os.path.dirname(_absolute(target)))
        if (path := self._path_of(target)) in self._writable:
            self._note(path, is_pinned=True)
        else:
            super()._before_write(target)
        if path and self._for_loading[path] != FOLDER:
            self._written.add(path)

    def _make_real(self, place: str) -> None:
        """Makes a folder that seemed to exist, on a host that lacks it."""
        if (path := self._path_of(place)) is not None and self._for_loading[path] == FOLDER:
            with suppress(OSError):
                _make_folders(place)

    def _entries(self, target: Any, scandir: Callable[..., Any]) -> list[Any] | None:
        target = "." if target is None else target
        if (folder := self._path_of(target)) is None or self._known(folder) != FOLDER:
            return None
        try:
            with scandir(target) as listing:
                on_disk = {entry.name: entry for entry in listing}
        except (FileNotFoundError, NotADirectoryError):
            on_disk = {}
        pinned = self._layout.listings.get(folder) if importing.in_progress else None
        names = [name.removesuffix("/") for name in pinned.names] if pinned else []
        names += [
            name
            for name, entry in on_disk.items()
            if not (pinned and kind_of(name + "/" * entry.is_dir()) in pinned.kinds)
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
    """What `os.scandir` returns."""

    def __init__(self, entries: list[Any]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def close(self, *_: object) -> None:
        self._entries = iter(())

    __enter__, __exit__ = __iter__, close


def install(code: Code, supervisor: Supervisor) -> None:
    (PinnedFiles if LAYOUT_FILE in code.files else Writes)(code, supervisor).install()


def _replace(name: str, function: Callable[..., Any]) -> None:
    usual = getattr(os, name)
    for abilities in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if usual in abilities:
            abilities.add(function)
    function.__module__ = "os"  # where pickle looks for it
    setattr(os, name, function)


def _absolute(target: object) -> str:
    """Empty for what is no path, such as a descriptor."""
    if (
        isinstance(target, str | os.PathLike)
        and isinstance(path := os.fspath(target), str)
        and path
    ):
        with suppress(OSError):  # the working folder has been deleted
            return os.path.abspath(path)
    return ""


def _with_folders(paths: dict[str, str]) -> dict[str, str]:
    present = (path for path, found in paths.items() if found != ABSENT)
    return paths | {folder: FOLDER for path in present for folder in parents_of(path)}


def _make_folders(place: str) -> None:
    try:
        _mkdir(place)
    except FileNotFoundError:
        _make_folders(os.path.dirname(place))
        _mkdir(place)


def _missing(path: Any) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))


def _descriptor_of(content: bytes) -> int:
    """A real descriptor, so that `fileno`, `mmap` and a subprocess's `stdin` work."""
    if hasattr(os, "memfd_create"):  # not on macOS, nor in conda's builds
        descriptor = os.memfd_create("pinned")
    else:
        from tempfile import mkstemp

        descriptor, name = mkstemp()
        os.unlink(name)
    with _open(descriptor, "wb", closefd=False) as file:
        file.write(content)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return descriptor
