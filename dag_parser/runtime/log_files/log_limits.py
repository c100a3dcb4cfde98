"""Keeps a log within its cap, and within what its disk can spare.

A log that passes its cap keeps its start, then a note, and then its end. Several processes may
write to one log, so all that they need to know of it is in the file.
"""

import fcntl
import os
import re
from contextlib import suppress
from enum import IntEnum
from io import FileIO
from os import PathLike

from dag_parser.spec.sizes import format_size

# What a task may print with no further process, and the start that is kept on a full disk.
SHORT_BYTES = 2**16
_TAIL_BYTES = 2**20
_NOTE_BYTES = 200  # at most
# No log is written with less than this free, or a third of a small disk. It is the database's.
_RESERVED_BYTES = 32 * 2**20

_CAPPED = b"\n[The log has reached its limit of %s, which is the setting max_log_size. "
_NO_ROOM = b"\n[The disk is nearly full. "
_LEFT_OUT = b"%s bytes are left out here.]\n"
_NOTE = re.compile(rb"\n\[The .*?(?:max_log_size|nearly full)\. (?:([\d,]+) bytes .*\]\n)?")
# The bytes of the file that are locked: while it is rewritten, and while its end is held back.
_REWRITING, _HOLDING = 0, 1


class DiskSpace(IntEnum):
    """How much space a disk can spare for logs."""

    NONE = 0
    LITTLE = 1  # for short logs only
    PLENTY = 2


def disk_space(where: int | bytes | PathLike[str]) -> DiskSpace | None:
    """Return the space on the disk of a path or descriptor, or None if there is no such path."""
    try:
        disk = os.statvfs(where)
    except OSError:
        return None
    if not (reserved := min(_RESERVED_BYTES, disk.f_blocks * disk.f_frsize // 3)):
        return DiskSpace.PLENTY
    return DiskSpace(min(2, disk.f_bavail * disk.f_frsize // reserved))


def _tail_size(cap: int) -> int:
    return min(_TAIL_BYTES, cap // 2)


def head_size(cap: int) -> int:
    """Return how many bytes of a log are written as they come. A cap of zero means no limit."""
    return cap - _tail_size(cap) - _NOTE_BYTES if cap else 2**62


class CappedLog:
    """Appends to a log while it may grow. After that it keeps only the end, for `flush`."""

    def __init__(self, path: bytes, cap: int) -> None:
        self._path, self._cap = path, cap
        self._file = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o666)
        self._held = bytearray()
        self._dropped = 0  # from before what is held

    def write(self, data: bytes) -> None:
        """Append what the cap and the disk have room for, and keep the rest's end in memory."""
        if not data:
            return
        size, head = os.fstat(self._file).st_size, head_size(self._cap)
        space = disk_space(self._file)
        if space != DiskSpace.PLENTY:
            head = min(head, SHORT_BYTES) if space else 0
        if size < head and self._held:  # space has been freed
            self.flush()
            size = os.fstat(self._file).st_size
        if size < head:
            data = data[os.write(self._file, data[: head - size]) :]
        if data and not self._held:
            with suppress(OSError):
                fcntl.lockf(self._file, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, _HOLDING)
        self._held += data
        if (excess := len(self._held) - (_tail_size(self._cap) or _TAIL_BYTES)) > 0:
            del self._held[:excess]
            if not self._dropped and size == head_size(self._cap):
                os.write(self._file, _capped(self._cap))  # so that a reader knows why it is silent
            self._dropped += excess

    def flush(self) -> None:
        """Write the end that is kept in memory, after a note of any bytes that are left out."""
        held, dropped, self._held, self._dropped = bytes(self._held), self._dropped, bytearray(), 0
        if not held:
            return
        try:
            head, space = head_size(self._cap), disk_space(self._file)
            if os.fstat(self._file).st_size >= head:
                tail = _tail_size(self._cap) if space else min(_tail_size(self._cap), SHORT_BYTES)
                _cut(self._path, head, tail, _capped(self._cap), held, dropped)
                return
            kept = held[-(SHORT_BYTES if space else SHORT_BYTES // 16) :]
            if dropped := dropped + len(held) - len(kept):
                kept = _NO_ROOM + _left_out(dropped) + kept
            os.write(self._file, kept)
        finally:
            fcntl.lockf(self._file, fcntl.LOCK_UN, 1, _HOLDING)


def trim(path: bytes, cap: int) -> None:
    """Cut what was written past the limits, as by compiled code that prints by itself."""
    with suppress(OSError):
        if (size := os.stat(path).st_size) <= min(cap or 4 * SHORT_BYTES, 4 * SHORT_BYTES):
            return
        if cap and size > cap:
            _cut(path, head_size(cap), _tail_size(cap), _capped(cap))
        if size > 4 * SHORT_BYTES and disk_space(path) == DiskSpace.NONE:
            _cut(path, SHORT_BYTES, SHORT_BYTES, _NO_ROOM)


def is_unfinished(path: bytes) -> bool:
    """Return whether another process has yet to write the log's end."""
    with suppress(OSError), open(path, "r+b", buffering=0) as file:
        return not _lock(file, _HOLDING, wait=False)
    return False


def _lock(file: FileIO, byte: int, *, wait: bool) -> bool:
    """Lock a byte, or return False if another process has it. Without lock support, return True."""
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), 1, byte)
    except OSError as error:
        return not isinstance(error, BlockingIOError | PermissionError)
    return True


def _cut(
    path: bytes, head: int, tail: int, reason: bytes, more: bytes = b"", dropped: int = 0
) -> None:
    """Reduce the file to its head, a note, and the last `tail` bytes of the rest plus `more`."""
    with open(path, "r+b", buffering=0) as file:
        # The supervisor must not wait, even for a process that is stopped.
        if not _lock(file, _REWRITING, wait=bool(more)):
            return  # another is cutting it, and may be adding its end
        note = _NOTE.match(os.pread(file.fileno(), _NOTE_BYTES, head))
        start, size = head + (len(note[0]) if note else 0), file.seek(0, os.SEEK_END)
        first = size if dropped else max(start, size - tail)
        kept = (os.pread(file.fileno(), size - first, first) + more)[-tail:]
        dropped += size - start + len(more) - len(kept)
        dropped += int(note[1].replace(b",", b"")) if note and note[1] else 0
        ending = (reason + _left_out(dropped) if dropped else b"") + kept
        file.truncate(head + os.pwrite(file.fileno(), ending, head))


def _capped(cap: int) -> bytes:
    return _CAPPED % format_size(cap).encode()


def _left_out(count: int) -> bytes:
    return _LEFT_OUT % f"{count:,}".encode()
