"""Telling the scheduler which of the project's files a task writes, so that they stay live."""

import builtins
import io
import os
from contextlib import suppress
from typing import Any

from dag_parser.fork_server.intercepting import Interceptor
from dag_parser.loading import importing
from dag_parser.loading.live_files import TEXT_SUFFIXES, may_be_pinned
from dag_parser.loading.places import Places
from dag_parser.spec.code import Code
from dag_parser.spec.questions import NoteWritten, Supervisor

_NOTED = (*TEXT_SUFFIXES, ".py")
_MAX_NOTED = 100  # of the files that an attempt writes and its own version does not pin


class TaskWrites:
    """Reports a file before Python's functions first write, replace or delete it."""

    def __init__(self, code: Code, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._places = Places(os.path.abspath(code.folder))
        self._noted: set[str] = set()

    def install(self) -> None:
        builtins.open = Interceptor(io, "open", self._before_open)
        Interceptor(os, "open", self._before_os_open)
        for name in ("rename", "replace", "remove", "unlink"):
            Interceptor(os, name, self._before_change)

    def _before_open(self, file: object = None, mode: object = "r", *_: Any, **__: Any) -> None:
        if is_writing(mode):
            self._before_write(file)

    def _before_os_open(self, path: object = None, flags: int = 0, *_: Any, **more: Any) -> None:
        if flags & os.O_ACCMODE != os.O_RDONLY and more.get("dir_fd") is None:
            self._before_write(path)

    def _before_change(self, *paths: object, **options: object) -> None:
        if not any(isinstance(value, int) for value in options.values()):  # a folder's descriptor
            for path in (*paths, *options.values()):
                self._before_write(path)

    def _before_write(self, target: object) -> None:
        place = absolute(target)
        if place.lower().endswith(_NOTED) and len(self._noted) < _MAX_NOTED:
            path = self._places.in_project(place)
            if path and path.isprintable() and may_be_pinned(path):
                self._note(path, is_pinned=False)

    def _note(self, path: str, *, is_pinned: bool) -> None:
        if path not in self._noted and not importing.in_progress:
            self._noted.add(path)
            with suppress(ConnectionError):  # a fork that has no one to tell
                self._supervisor.ask(NoteWritten(path, is_pinned))


def is_writing(mode: object) -> bool:
    return isinstance(mode, str) and bool(mode.strip("rbt"))


def absolute(target: object) -> str:
    """Empty for what is no path, such as a descriptor."""
    path = os.fspath(target) if isinstance(target, str | os.PathLike) else None
    if path and isinstance(path, str):
        with suppress(OSError):  # the working folder has been deleted
            return os.path.abspath(path)
    return ""
