"""A part of a log that is small enough for a page, whatever the size of the whole."""

import re
from typing import NamedTuple

from scheduler.actions.logs import LogReader

BYTES = 2**16
_LONGEST_LINE = 2**12  # a longer one may be split between windows
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_REST_OF_CHARACTER = re.compile(rb"[\x80-\xbf]{0,3}")


class Window(NamedTuple):
    """A part of a log, and where it lies in the whole. The positions count bytes."""

    text: str
    start: int
    end: int
    size: int
    earlier: int | None  # the offsets of its neighbours
    later: int | None


def read(log: LogReader, offset: int | None) -> Window | None:
    """Return the part at `offset`, or else the end. Return None if the log is not to be found."""
    if not log.exists:
        return None
    at = max(0, log.size - BYTES) if offset is None or offset >= log.size else offset
    start, end = _boundary(log, at), _boundary(log, at + BYTES)
    text = _TERMINAL_CODES.sub("", log.read(start, end - start).decode(errors="replace"))
    earlier, later = max(0, at - BYTES) if at else None, at + BYTES if end < log.size else None
    return Window(text, start, end, log.size, earlier, later)


def _boundary(log: LogReader, at: int) -> int:
    """Return the next start of a line, or else of a character, so that windows meet exactly."""
    if at == 0 or at >= log.size:
        return min(at, log.size)
    ahead = log.read(at, min(_LONGEST_LINE, log.size - at - 1))
    rest = _REST_OF_CHARACTER.match(ahead)
    return at + (ahead.find(b"\n") + 1 or (rest.end() if rest else 0))
