"""The log of a process on a worker, read a piece at a time for storing."""

from pathlib import Path

PIECE_BYTES = 2**18
# Of a longer log, the start is kept and the end, which has the traceback.
HEAD_BYTES = 15 * 2**20
TAIL_BYTES = 2**20


class Spool:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._position = 0
        self._end: int | None = None

    def next_piece(self, *, ended: bool) -> tuple[int, bytes] | None:
        """Its place in the file, and its content. None if there is no more, or none yet."""
        start = self._position
        try:
            size = self.path.stat().st_size
            if ended:  # a process that has left its group may write on for ever
                size = self._end = size if self._end is None else self._end
            if start == HEAD_BYTES and ended and (gap := size - TAIL_BYTES - start) > 0:
                self._position += gap
                cap = (HEAD_BYTES + TAIL_BYTES) // 2**20
                note = f"\n[{gap:,} bytes are left out here: a worker keeps {cap} MiB of a log.]\n"
                return start, note.encode()
            stop = size if ended and start >= HEAD_BYTES else min(size, HEAD_BYTES)
            if stop <= start:
                return None
            with self.path.open("rb") as file:
                file.seek(start)
                content = file.read(min(PIECE_BYTES, stop - start))
        except OSError:  # it has not begun, or could not write its log
            return None
        self._position += len(content)
        return (start, content) if content else None
