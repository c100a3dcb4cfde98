"""Where in their files authors wrote things."""

import linecache
import os
import sys
from collections.abc import Iterator
from types import FrameType
from typing import NamedTuple

import dag_parser
from dag_parser.spec.errors import DefinitionError

_OUR_FOLDER = os.path.dirname(dag_parser.__file__) + os.sep


class Place(NamedTuple):
    file: str
    line: int


class PlacedError(DefinitionError):
    """An error found after the line at fault has run, so that no traceback leads to it."""

    def __init__(self, message: str, file: str, line: int) -> None:
        super().__init__(message)
        self.file = file
        self.line = line


def is_ours(file: str) -> bool:
    return file.startswith(_OUR_FOLDER)


def is_installed(file: str) -> bool:
    return "/site-packages/" in file or "/dist-packages/" in file


def authors_frames() -> Iterator[FrameType]:
    """The calls in progress outside this package, innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if not is_ours(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


def place_of(frame: FrameType) -> Place:
    return Place(frame.f_code.co_filename, frame.f_lineno)


def authors_place() -> Place:
    """The line being run. A subclass's `__init__` only passes arguments on, so it is not that.

    Nor is it a line of an installed library, such as a DAG factory, that the file has called.
    """
    first = None
    for frame in authors_frames():
        code = frame.f_code
        if not is_installed(code.co_filename):
            if code.co_name != "__init__":
                return place_of(frame)
        elif code.co_name != "__init__":
            first = first or frame
        if code.co_name == "<module>" and first:
            break
    assert first
    return place_of(first)


_texts: dict[str, tuple[list[str], str]] = {}


def text_of(file: str) -> str:
    """Joined once for each version of the file, which may define thousands of DAGs."""
    lines = linecache.getlines(file)
    if file not in _texts or _texts[file][0] is not lines:
        _texts[file] = lines, "".join(lines)
    return _texts[file][1]
