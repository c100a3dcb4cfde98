"""A part of a log that is small enough for a page, whatever the size of the whole."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from scheduler.actions.logs import LogReader
from scheduler.web.pages.views.tasks.log_search import TERMINAL_CODES

BYTES = 2**16
_LONGEST_LINE = 2**12  # a longer one may be split between windows
_MARKS = 500  # the matches that are marked, on each side of the current one
_REST_OF_CHARACTER = re.compile(rb"[\x80-\xbf]{0,3}")


class Piece(NamedTuple):
    """Some text of a window, and how it is marked."""

    text: str
    mark: Literal["match", "current", "error"] | None = None


class Window(NamedTuple):
    """A part of a log, and where it lies in the whole. The positions count bytes."""

    pieces: list[Piece]
    start: int
    end: int
    size: int
    earlier: int | None  # the offsets of its neighbours
    later: int | None


def read(
    log: LogReader, offset: int | None, found: int | None = None, words: str = ""
) -> Window | None:
    """Return the part at `offset`, or else around `found`, or else the end.

    `found` is the position of a match of `words` or, if there are none, of an error. Return None if
    the log is not to be found.
    """
    if not log.exists:
        return None
    at = max(0, log.size - BYTES)
    if offset is not None and offset < log.size:
        at = offset
    elif found is not None:
        at = min(at, max(0, found - BYTES // 2))
    start, end = _boundary(log, at), _boundary(log, at + BYTES)
    data = log.read(start, end - start)
    cut = found - start if found is not None and start <= found < end else None
    earlier, later = max(0, at - BYTES) if at else None, at + BYTES if end < log.size else None
    pieces = [piece for piece in _pieces(data, cut, words) if piece.text]
    return Window(pieces, start, end, log.size, earlier, later)


def _pieces(data: bytes, found: int | None, words: str) -> list[Piece]:
    if found is None:
        return list(_marked(_text(data), words, slice(2 * _MARKS)))
    before, rest = _text(data[:found]), _text(data[found:])
    length = len(words) or len(rest.partition("\n")[0])
    return [
        *_marked(before, words, slice(-_MARKS, None)),
        Piece(rest[:length], "current" if words else "error"),
        *_marked(rest[length:], words, slice(_MARKS)),
    ]


def _text(data: bytes) -> str:
    return TERMINAL_CODES.sub(b"", data).decode(errors="replace")


def _marked(text: str, words: str, which: slice) -> Iterator[Piece]:
    done = 0
    for match in list(re.finditer(re.escape(words), text, re.IGNORECASE))[which] if words else ():
        yield Piece(text[done : match.start()])
        yield Piece(match[0], "match")
        done = match.end()
    yield Piece(text[done:])


def _boundary(log: LogReader, at: int) -> int:
    """Return the next start of a line, or else of a character, so that windows meet exactly."""
    if at == 0 or at >= log.size:
        return min(at, log.size)
    ahead = log.read(at, min(_LONGEST_LINE, log.size - at - 1))
    rest = _REST_OF_CHARACTER.match(ahead)
    return at + (ahead.find(b"\n") + 1 or (rest.end() if rest else 0))
