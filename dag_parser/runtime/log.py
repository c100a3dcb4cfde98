"""Writes dagbeat's own messages to an attempt's log, which is its standard output and error."""

import logging
import sys
import traceback
from contextlib import suppress

from dag_parser.sdk.definition.source_locations import is_dagbeat_file
from dag_parser.spec.masking import masked

_LONGEST_SUMMARY = 500

_handler = logging.StreamHandler()
_handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))


def capture_logging() -> None:
    """Send `logging` to the log from INFO up, unless the DAG file has done so in its own way."""
    root = logging.root
    if root.level > logging.INFO:
        root.setLevel(logging.INFO)
    _handler.stream = sys.stderr
    if _handler not in root.handlers and not any(
        getattr(handler, "stream", None) in (sys.stdout, sys.stderr) for handler in root.handlers
    ):
        root.addHandler(_handler)


def flush() -> None:
    """Flush standard output and error, whatever state the task has left them in."""
    for stream in (sys.stdout, sys.stderr):
        # The task may have closed or replaced them, or filled the disk. Its result still counts.
        try:
            stream.flush()
        except (OSError, ValueError, AttributeError):
            continue


def write(message: str) -> None:
    """Write a line to the log, after anything that the task has printed, with secrets masked."""
    flush()
    with suppress(OSError, ValueError):
        print(masked(message), file=sys.stderr)


def write_traceback(error: BaseException) -> None:
    """Write a traceback with only the user's frames, in chained and grouped exceptions too."""
    report = traceback.TracebackException.from_exception(error)
    waiting = [report]
    while waiting:
        part = waiting.pop()
        part.stack[:] = [frame for frame in part.stack if not is_dagbeat_file(frame.filename)]
        linked = (part.__cause__, part.__context__, *(part.exceptions or ()))
        waiting += [other for other in linked if other is not None]
    write("".join(report.format()).rstrip())


def write_error(error: BaseException, self_explanatory: tuple[type, ...]) -> str:
    """Write the error, with a traceback unless it is of these kinds. Return a short description."""
    if isinstance(error, self_explanatory):
        write(str(error))
        return str(error)
    write_traceback(error)
    return describe(error)


def describe(error: BaseException) -> str:
    """Return the exception's type and message, even if its `__str__` is broken."""
    message = str(traceback.TracebackException(type(error), error, None))
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def summary(message: str) -> str:
    """Return the message as one short line that any database stores, with secrets masked."""
    message = masked(message)
    line = " ".join(message[: _LONGEST_SUMMARY * 2].replace("\0", " ").split())
    line = line.encode(errors="backslashreplace").decode()
    return line if len(line) <= _LONGEST_SUMMARY else line[: _LONGEST_SUMMARY - 3] + "..."
