"""Reads the log of a process on a worker, a piece at a time, for storing in the database."""

import os
from pathlib import Path
from typing import BinaryIO

from dag_parser.runtime.log_files.log_limits import head_size

PIECE_BYTES = 2**18
_REMEMBERED_BYTES = 256


class LogReader:
    """A reader whose offsets count all that was written, even if a shell empties the file.

    The file is kept within `cap` as it is written. Its end may be rewritten for that, so what
    follows its head is read only once the process has ended.
    """

    def __init__(self, path: Path, cap: int) -> None:
        self.path = path
        self._head = head_size(cap)
        self._position = 0
        self._origin = 0  # the place of the file's first byte
        self._behind = b""  # what was last read, up to the position
        self._end: int | None = None

    def next_piece(self, *, ended: bool) -> tuple[int, bytes] | None:
        """Return the next offset and content, or None if there is nothing more to read yet."""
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
        stop = size if ended else min(size, self._head)
        content = file.read(max(0, min(PIECE_BYTES, stop - start)))
        self._position += len(content)
        self._behind = (self._behind + content)[-_REMEMBERED_BYTES:]
        return content
