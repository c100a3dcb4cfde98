"""Tells the scheduler which of the project's files a task writes, so that they stay live."""

import os
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from types import ModuleType
from typing import Any

from dag_parser.intercepting import (
    AfterImport,
    Interceptor,
    Replacement,
    intercept_opening_to_write,
)
from dag_parser.parsing import importing
from dag_parser.parsing.pinning.live_files import TEXT_SUFFIXES, may_be_pinned
from dag_parser.project_paths import ProjectPaths
from dag_parser.runtime.snapshots.subprocess_writes import SubprocessFiles
from dag_parser.spec.code import PinnedCode
from dag_parser.spec.task_requests import NoteWritten, Supervisor

_REPORTED_SUFFIXES = (*TEXT_SUFFIXES, ".py")
_MAX_REPORTED = 100  # of the files that an attempt writes and its own version does not pin
# These write text files in native code.
_WRITERS = {
    "pyarrow.csv": ("write_csv",),
    "polars": (
        *("DataFrame.write_csv", "DataFrame.write_json", "DataFrame.write_ndjson"),
        *("LazyFrame.sink_csv", "LazyFrame.sink_ndjson"),
    ),
}


class TaskWrites:
    """Reports a file before Python's functions first write, replace or delete it.

    A file that a task's subprocess changes is reported when the subprocess has ended.
    """

    def __init__(self, code: PinnedCode, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._project = ProjectPaths(os.path.abspath(code.folder))
        self._reported: set[str] = set()
        self._programs: dict[int, SubprocessFiles] = {}  # by process id

    def install(self) -> None:
        """Wrap the functions that change files or start programs, for this process's lifetime."""
        intercept_opening_to_write(self._before_write)
        for name in ("remove", "unlink"):
            Interceptor(os, name, self._before_change)
        for name in ("rename", "replace"):
            Interceptor(os, name, self._before_rename)
        Replacement(os, "rmdir", self._rmdir)
        Replacement(os, "system", self._system)
        Replacement(subprocess, "Popen.__init__", self._start)
        for name in ("Popen.wait", "Popen.poll"):
            Replacement(subprocess, name, self._wait)
        AfterImport([*_WRITERS], self._intercept_writers)

    def _intercept_writers(self, library: ModuleType) -> None:
        for name in _WRITERS[library.__name__]:
            with suppress(AttributeError):  # in another version, or a module of the same name
                Interceptor(library, name, self._before_native_write)

    def _before_native_write(self, _table: object = None, /, *more: object, **options: Any) -> None:
        for target in (*more[:1], *map(options.get, ("output_file", "file", "path"))):
            self._before_write(target)

    def _before_change(self, *paths: object, **options: object) -> None:
        if not any(isinstance(value, int) for value in options.values()):  # a folder's descriptor
            for path in (*paths, *options.values()):
                self._before_write(path)

    def _before_rename(self, *paths: object, **options: object) -> None:
        self._before_change(*paths, **options)
        if options.get("src_dir_fd") is None:
            for abspath in self._pinned_within(paths[0] if paths else options.get("src")):
                self._report(abspath)

    def _rmdir(self, original: Any, /, path: object, **options: object) -> None:
        """Report a removed folder's files: `shutil.rmtree` deletes them by descriptor, unseen."""
        original(path, **options)
        for abspath in self._pinned_within(path) if options.get("dir_fd") is None else ():
            self._report(abspath)

    def _system(self, original: Any, /, command: object) -> Any:
        files = SubprocessFiles(command, None, None, self._project, self._pinned_paths())
        status = original(command)
        for abspath in files.changed():
            self._after_program(abspath)
        return status

    def _start(
        self, original: Any, process: Any, /, args: object, *more: Any, **options: Any
    ) -> None:
        cwd, env = options.get("cwd"), options.get("env")
        files = SubprocessFiles(args, cwd, env, self._project, self._pinned_paths())
        original(process, args, *more, **options)
        self._programs[process.pid] = files

    def _wait(self, original: Any, process: Any, /, *more: Any, **options: Any) -> Any:
        status = original(process, *more, **options)
        if status is not None and (files := self._programs.pop(process.pid, None)):
            for abspath in files.changed():
                self._after_program(abspath)
        return status

    def _after_program(self, abspath: str) -> None:
        self._report(abspath)

    def _pinned_paths(self) -> Iterable[str]:
        """Return the absolute paths of the files that the version pins, and a task may write."""
        return ()

    def _pinned_within(self, target: object) -> Iterable[str]:
        """Return those of `_pinned_paths` that lie in this folder, at any depth."""
        return ()

    def _before_write(self, target: object) -> None:
        self._report(target)

    def _report(self, target: object) -> None:
        abspath = absolute(target)
        if abspath.lower().endswith(_REPORTED_SUFFIXES) and len(self._reported) < _MAX_REPORTED:
            path = self._project.in_project(abspath)
            if path and path.isprintable() and may_be_pinned(path):
                self._send_written(path, is_pinned=False)

    def _send_written(self, path: str, *, is_pinned: bool) -> None:
        if path not in self._reported and not importing.in_progress:
            self._reported.add(path)
            with suppress(ConnectionError):  # a fork that cannot reach the scheduler
                self._supervisor.ask(NoteWritten(path, is_pinned))


def absolute(target: object) -> str:
    """Return the target's absolute path, or "" if it is no path, such as a descriptor."""
    # Asking the abstract class `os.PathLike` would cost each attempt some thirty pages to copy.
    path = target.__fspath__() if hasattr(target, "__fspath__") else target
    if path and isinstance(path, str):
        with suppress(OSError):  # the working folder has been deleted
            return os.path.abspath(path)
    return ""
