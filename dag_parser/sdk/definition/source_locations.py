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


class SourceLocation(NamedTuple):
    file: str
    line: int


class LocatedError(DefinitionError):
    """An error found after the line at fault has run, so that no traceback leads to it."""

    def __init__(self, message: str, file: str, line: int) -> None:
        super().__init__(message)
        self.file = file
        self.line = line


def is_dagbeat_file(file: str) -> bool:
    return file.startswith(_OUR_FOLDER)


def is_installed(file: str) -> bool:
    return "/site-packages/" in file or "/dist-packages/" in file


def user_frames() -> Iterator[FrameType]:
    """The calls in progress outside this package, innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if not is_dagbeat_file(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


def location_of(frame: FrameType) -> SourceLocation:
    return SourceLocation(frame.f_code.co_filename, frame.f_lineno)


def user_location() -> SourceLocation:
    """The line being run. A subclass's `__init__` only passes arguments on, so it is not that.

    Nor is it a line of an installed library, such as a DAG factory, that the file has called.
    """
    first = None
    for frame in user_frames():
        code = frame.f_code
        if not is_installed(code.co_filename):
            if code.co_name != "__init__":
                return location_of(frame)
        elif code.co_name != "__init__":
            first = first or frame
        if code.co_name == "<module>" and first:
            break
    assert first
    return location_of(first)


_texts: dict[str, tuple[list[str], str]] = {}


def source_text(file: str) -> str:
    """Joined once for each version of the file, which may define thousands of DAGs."""
    lines = linecache.getlines(file)
    if file not in _texts or _texts[file][0] is not lines:
        _texts[file] = lines, "".join(lines)
    return _texts[file][1]
