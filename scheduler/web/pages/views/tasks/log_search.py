"""Finds words, or the first error, in a whole log, reading a block at a time."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scheduler.actions.logs import LogReader

MAX_WORDS = 200  # characters
MAX_BYTES = 64 * 2**20  # that one search reads
_BLOCK = 2**20
TERMINAL_CODES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")

# By the text that it begins with, what follows in an error. Looking for the text first is quick.
_ERRORS = {
    start: re.compile(re.escape(start) + rest)
    for start, rest in {
        b"Traceback (most recent call last)": b"",
        b"ERROR": rb"(?<![\w-]ERROR)(?![\w=])",
        b"CRITICAL": rb"(?<![\w-]CRITICAL)(?![\w=])",
        b"FATAL": rb"(?<![\w-]FATAL)(?![\w=])",
        b"Error": rb"(?=: )",
        b"Exception": rb"(?=: | in thread )",
        b"error": rb'(?:(?<![\w-]error)(?=: )|(?<=level=error)|(?<="level":"error)'
        rb'|(?<="level": "error))',
        b"fatal": rb"(?<![\w-]fatal)(?=: )",
        b": command not found": b"",
    }.items()
}


class Found(NamedTuple):
    """What a search has found in a log. The positions count bytes."""

    position: int | None  # of the match to show
    number: int  # of that match, from 1
    total: int
    start: int  # where the search began
    rest: int | None  # where to go on, if that is before the log's end

    @property
    def previous(self) -> int:
        """The number of the match before, or of the last if this is the first."""
        return self.number - 1 or self.total

    @property
    def next(self) -> int:
        """The number of the match after, or 1 if this is the last."""
        return self.number % self.total + 1


class _Block(NamedTuple):
    start: int
    stored: bytes
    shown: bytes  # without terminal codes
    following: int  # where the next block starts

    def position(self, index: int) -> int:
        """Return where in the log the byte is that has this index in `shown`."""
        for code in TERMINAL_CODES.finditer(self.stored):
            if code.start() > index:
                break
            index += len(code[0])
        return self.start + index


def find(log: LogReader, words: str, number: int = 1, start: int = 0) -> Found:
    """Count the matches of plain text, in any case, and find one. Past the last, find the last."""
    wanted = _lowered(words.encode(errors="replace"), words)
    total, rest = 0, log.size
    chosen: tuple[_Block, bytes, int] | None = None
    for block in _blocks(log, start, len(wanted) - 1):
        text, rest = _lowered(block.shown, words), block.following
        count = text.count(wanted)
        if count and total < number:
            chosen = block, text, min(number - total, count)
        total += count
    position = None
    if chosen:
        block, text, nth = chosen
        position = block.position(len(text) - len(text.split(wanted, nth)[-1]) - len(wanted))
    return Found(position, min(number, total), total, start, rest if rest < log.size else None)


def first_error(log: LogReader, start: int = 0) -> Found:
    """Find the start of the first line that looks like an error."""
    rest = log.size
    for block in _blocks(log, start, max(map(len, _ERRORS))):
        text, rest = block.shown, block.following
        matches = (pattern.search(text) for word, pattern in _ERRORS.items() if word in text)
        if indexes := [match.start() for match in matches if match]:
            first = min(indexes)
            line = text.rfind(b"\n", 0, first) + 1
            return Found(block.position(line if first - line < 1_000 else first), 1, 1, start, None)
    return Found(None, 0, 0, start, rest if rest < log.size else None)


def _lowered(data: bytes, words: str) -> bytes:
    """Lower the case of ASCII and of the letters of `words`, without moving any byte."""
    data = data.lower()
    for letter in {char for char in words if not char.isascii()}:
        upper, lower = (each.encode(errors="replace") for each in (letter.upper(), letter.lower()))
        if upper != lower and len(upper) == len(lower):
            data = data.replace(upper, lower)
    return data


def _blocks(log: LogReader, start: int, overlap: int) -> Iterator[_Block]:
    """Yield blocks of whole lines. The parts of a longer line share `overlap` bytes."""
    stop = start + MAX_BYTES
    while start < stop and (data := log.read(start, _BLOCK)):
        is_last, lines = len(data) < _BLOCK, data.rfind(b"\n") + 1
        if lines and not is_last:
            data = data[:lines]
        following = start + (len(data) if is_last or lines else _BLOCK - overlap)
        shown = TERMINAL_CODES.sub(b"", data) if b"\x1b" in data else data
        yield _Block(start, data, shown, following)
        start = following
