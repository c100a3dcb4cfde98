"""Sends standard output and error to the attempt's log, or nowhere. Writing to them never fails."""

import io
import os
import posix
import sys
from collections.abc import Collection
from contextlib import suppress
from threading import Lock, get_ident
from typing import TYPE_CHECKING, Any

from dag_parser.intercepting import Interceptor, intercept_opening_to_write
from dag_parser.runtime.log_files.log_limits import SHORT_BYTES, head_size
from dag_parser.spec import masking

if TYPE_CHECKING:
    from dag_parser.runtime.log_files.log_filter import LogFilter

_log = b""
_cap = 0
_direct_bytes = 0  # the size up to which the log is written with no filter to limit it
_must_not_fork = False
_filter: "LogFilter | None" = None
_starting = Lock()
_starter: int | None = None  # the thread that is forking the filter


class _LossyFile(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            _before_write(self.fileno(), data)
            return super().write(data)
        except OSError:
            return memoryview(data).nbytes


def replace_streams() -> None:
    """Replace the streams. Call this before imports: a log handler keeps the first it sees."""
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        buffer = io.BufferedWriter(_LossyFile(descriptor, "w", closefd=False))
        stream = io.TextIOWrapper(buffer, "utf-8", "backslashreplace", line_buffering=True)
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


def write_to(log: bytes, cap: int, *, must_not_fork: bool) -> None:
    """Send this process's output to the log file, unless that cannot be opened."""
    global _log, _cap, _direct_bytes, _must_not_fork
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    try:
        try:
            descriptor = os.open(log, flags, 0o666)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(log), exist_ok=True)
            descriptor = os.open(log, flags, 0o666)
        posix.lseek(descriptor, 0, os.SEEK_END)  # from now on its position is the log's size
    except OSError:
        return
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.close(descriptor)
    _log, _cap, _must_not_fork = log, cap, must_not_fork
    _direct_bytes = min(SHORT_BYTES, head_size(cap))
    masking.on_new = _mask
    if masking.secrets:  # which the file's import has read
        _mask(masking.secrets)


def _mask(secrets: Collection[bytes]) -> None:
    if not _start_filter() and _filter:
        _filter.mask(secrets)


def _start_filter() -> bool:
    """Start the log filter. Return False if it is running already."""
    global _filter, _starter
    with _starting:
        if _filter is not None:
            return False
        _starter = get_ident()
        try:
            from dag_parser.runtime.log_files.log_filter import LogFilter

            _filter = LogFilter(_log, _cap, masking.secrets, must_not_fork=_must_not_fork)
        finally:
            _starter = None
        return True


def is_starting_filter() -> bool:
    """Return whether the fork that this thread is making is the filter, and not the task's own."""
    return _starter == get_ident()


def is_filtered() -> bool:
    """Return whether output goes through the log filter."""
    return _filter is not None


def reset_after_fork() -> None:
    """Renew the locks in a task's fork, since another thread may have been inside `_mask`."""
    global _starting, _starter
    _starting, _starter = Lock(), None
    masking.reset_after_fork()
    if _filter:
        _filter.reset_after_fork()
    elif _log:  # nothing is masked here yet, so reading any of them must start a filter
        masking.secrets.clear()


def guard_against_truncation() -> None:
    """Put a pipe before the log when a task opens it, or starts a program that would inherit it.

    On Linux, opening `/dev/stderr` opens the log's file anew, and `"w"` or `>` empties it. The
    filter behind the pipe also limits the log's size, so a long log gets one too.
    """
    import subprocess

    inherited = (None, 1, 2, sys.stdout, sys.stderr, sys.stdout.buffer, sys.stderr.buffer)

    def before_popen(
        *_: object, stdout: object = None, stderr: object = None, **__: object
    ) -> None:
        if stdout in inherited or stderr in inherited:
            use_pipe()

    Interceptor(subprocess, "Popen.__init__", before_popen)
    for name in ("system", "posix_spawn", "posix_spawnp"):
        Interceptor(os, name, lambda *_, **__: use_pipe())
    Interceptor(os, "write", _before_write)
    intercept_opening_to_write(_before_opening)


def _before_write(descriptor: object = None, data: Any = b"", *_: object) -> None:
    if _log and not _filter and descriptor in (1, 2):
        try:  # in few steps, since each new one costs a short task pages to copy
            size = posix.lseek(descriptor, 0, os.SEEK_CUR) + len(data)
        except (OSError, TypeError):
            return
        if size > _direct_bytes:
            use_pipe()


def _before_opening(path: Any) -> None:
    """Compare files and not paths: the log has many names, such as `/dev/fd/2` or a link to it."""
    if _log and not _filter:
        with suppress(OSError, TypeError, ValueError):
            if os.path.samestat(posix.stat(path), posix.stat(_log)):
                use_pipe()


def use_pipe() -> None:
    """Start the log filter, if it is not running and output still goes to the log."""
    if _log and not _filter and not is_starting_filter():
        with suppress(OSError):
            # Not if the task has sent its output elsewhere.
            if all(os.path.samestat(os.stat(_log), os.fstat(stream)) for stream in (1, 2)):
                _start_filter()


def finish() -> None:
    """Wait for the filter before the result is sent, so that the log is whole once that is seen."""
    if _filter:
        _filter.finish()
