"""Standard output and error, which end in the attempt's log or nowhere, and never fail."""

import io
import os
import sys
from collections.abc import Collection
from threading import Lock
from typing import TYPE_CHECKING, Any

from dag_parser.spec import masking

if TYPE_CHECKING:
    from dag_parser.fork_server.log_filter import LogFilter

_filter: "LogFilter | None" = None
_starting = Lock()


class _Lossy(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return memoryview(data).nbytes


def replace_streams() -> None:
    """Done once, before any import: a logging handler keeps the stream that it first saw."""
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        buffer = io.BufferedWriter(_Lossy(descriptor, "w", closefd=False))
        stream = io.TextIOWrapper(buffer, "utf-8", "backslashreplace", line_buffering=True)
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


def write_to(log: bytes) -> None:
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    try:
        try:
            descriptor = os.open(log, flags, 0o666)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(log), exist_ok=True)
            descriptor = os.open(log, flags, 0o666)
    except OSError:
        return
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.close(descriptor)
    masking.on_new = lambda secrets: _hide(log, secrets)
    if masking.secrets:  # which the file's import has read
        _hide(log, masking.secrets)


def _hide(log: bytes, secrets: Collection[bytes]) -> None:
    global _filter
    with _starting:
        if _filter is None:
            from dag_parser.fork_server.log_filter import LogFilter

            _filter = LogFilter(log, masking.secrets)
            return
    _filter.hide(secrets)


def finish() -> None:
    """Before the result is sent, so that whoever sees the result can read the whole log."""
    if _filter:
        _filter.finish()
