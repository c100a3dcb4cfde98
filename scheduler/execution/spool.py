"""The log of a process on a worker, read a piece at a time for storing."""

import os
from pathlib import Path
from typing import BinaryIO

PIECE_BYTES = 2**18
# Of a longer log, the start is kept and the end, which has the traceback.
HEAD_BYTES = 15 * 2**20
TAIL_BYTES = 2**20
_REMEMBERED_BYTES = 256


class Spool:
    """Places count all that was written, though `> /dev/stderr` in a shell empties the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._position = 0
        self._origin = 0  # the place of the file's first byte
        self._behind = b""  # what was last read, up to the position
        self._end: int | None = None

    def next_piece(self, *, ended: bool) -> tuple[int, bytes] | None:
        """Its place in the log, and its content. None if there is no more, or none yet."""
        start = self._position
        try:
            with self.path.open("rb", buffering=0) as file:
                content = self._read(file, ended)
        except OSError:  # it has not begun, or could not write its log
            return None
        return (start, content) if content else None

    def _read(self, file: BinaryIO, ended: bool) -> bytes:
        start = self._position
        file.seek(start - self._origin - len(self._behind))
        if file.read(len(self._behind)) != self._behind:
            self._origin, self._behind = start, b""
            file.seek(0)
        size = self._origin + os.fstat(file.fileno()).st_size
        if ended:  # a process that has left its group may write on for ever
            size = self._end = size if self._end is None else self._end
        if start == HEAD_BYTES and ended and (gap := size - TAIL_BYTES - start) > 0:
            self._position, self._behind = start + gap, b""
            cap = (HEAD_BYTES + TAIL_BYTES) // 2**20
            note = f"\n[{gap:,} bytes are left out here: a worker keeps {cap} MiB of a log.]\n"
            return note.encode()
        stop = size if ended and start >= HEAD_BYTES else min(size, HEAD_BYTES)
        content = file.read(max(0, min(PIECE_BYTES, stop - start)))
        self._position += len(content)
        self._behind = (self._behind + content)[-_REMEMBERED_BYTES:]
        return content
