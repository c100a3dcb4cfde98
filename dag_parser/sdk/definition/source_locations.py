"""Finds the file and line of the user's code that is calling the SDK, for errors and warnings."""

import linecache
import os
import sys
from collections.abc import Iterator
from types import FrameType
from typing import NamedTuple

import dag_parser
from dag_parser.spec.errors import DefinitionError

_OUR_FOLDER = os.path.dirname(dag_parser.__file__) + os.sep


class SourceLocation(NamedTuple):
    """A line of a file."""

    file: str
    line: int


class LocatedError(DefinitionError):
    """An error that carries its file and line, since it is found after that line has run."""

    def __init__(self, message: str, file: str, line: int) -> None:
        super().__init__(message)
        self.file = file
        self.line = line


def is_dagbeat_file(file: str) -> bool:
    """Return whether the file is part of `dag_parser`."""
    return file.startswith(_OUR_FOLDER)


def is_installed(file: str) -> bool:
    """Return whether the file is part of an installed library."""
    return "/site-packages/" in file or "/dist-packages/" in file


def user_frames() -> Iterator[FrameType]:
    """Yield the stack's frames that are outside `dag_parser`, innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if not frame.f_code.co_filename.startswith(_OUR_FOLDER):
            yield frame
        frame = frame.f_back


def location_of(frame: FrameType) -> SourceLocation:
    """Return the line that the frame is running."""
    return SourceLocation(frame.f_code.co_filename, frame.f_lineno)


def user_location() -> SourceLocation:
    """Return the user's line that is running.

    It passes over a subclass's `__init__`, which only hands arguments on, and over installed
    libraries, such as a DAG factory that the file has called.
    """
    first = None
    for frame in user_frames():
        code = frame.f_code
        if not is_installed(code.co_filename):
            if code.co_name != "__init__":
                return SourceLocation(code.co_filename, frame.f_lineno)
        elif code.co_name != "__init__":
            first = first or frame
        if code.co_name == "<module>" and first:
            break
    assert first
    return location_of(first)


_texts: dict[str, tuple[list[str], str]] = {}


def source_text(file: str) -> str:
    """Return a file's text. It is cached, since one file may define thousands of DAGs."""
    lines = linecache.getlines(file)
    if file not in _texts or _texts[file][0] is not lines:
        _texts[file] = lines, "".join(lines)
    return _texts[file][1]
