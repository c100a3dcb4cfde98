"""Catches the errors that are logged while a DAG file loads. The hooks are never removed.

A library such as dag-factory catches an error, logs it, and goes on without the DAG.
"""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any, cast

from dag_parser.intercepting import AfterImport, Interceptor
from dag_parser.parsing.import_errors import Frame, locate_problem
from dag_parser.parsing.records import Problem
from dag_parser.project_paths import ProjectPaths
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.definition.source_locations import is_dagbeat_file

_STRUCTLOG_ERRORS = ("error", "err", "exception", "critical", "fatal", "failure")


class LoggedErrors:
    """Keeps the first logged error, whichever logger takes it and whatever its handlers are."""

    def __init__(self) -> None:
        self._first: tuple[str, list[Frame], BaseException | None] | None = None
        self._is_installed = False
        self.unfinished: list[DAG] = []  # DAGs that were half built when an error was raised

    def install(self) -> None:
        """Start watching `logging`, and structlog too once it is imported."""
        if not self._is_installed:
            self._is_installed = True
            Interceptor(logging, "Logger.handle", self._before_handle)
            AfterImport(["structlog._base"], self._watch_structlog)

    @property
    def has_any(self) -> bool:
        """Whether an error has been logged since the last `take`."""
        return self._first is not None

    def take(self, project: ProjectPaths, file: str) -> tuple[Problem | None, BaseException | None]:
        """Return the first error logged since the last call, and its exception."""
        if self._first is None:
            return None, None
        (text, frames, error), self._first = self._first, None
        return locate_problem(project, file, frames, text), error

    def _before_handle(self, logger: logging.Logger, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            text = record.msg
            with suppress(Exception):  # its arguments may not fit its format
                text = record.getMessage()
            self._record(text, record.exc_info[1] if record.exc_info else None)

    def _watch_structlog(self, base: ModuleType) -> None:
        """By default structlog prints without `logging`. It documents this hook for subclasses."""
        Interceptor(base, "BoundLoggerBase._process_event", self._before_structlog)

    def _before_structlog(self, _: object, method_name: str, event: object, event_kw: Any) -> None:
        if method_name in _STRUCTLOG_ERRORS:
            fields = dict(event_kw)
            raised = fields.pop("exc_info", method_name == "exception")
            error = raised if isinstance(raised, BaseException) else None
            with suppress(Exception):  # a value's own `__str__` may fail
                text = " ".join([str(event), *(f"{k}={v}" for k, v in fields.items())])
                self._record(text, error or (sys.exception() if raised else None))

    def _record(self, message: object, error: BaseException | None) -> None:
        self.unfinished += _unfinished_dags(error)
        if self._first is None:
            text = "An error"
            with suppress(Exception):  # a value's own `__str__` may fail
                text = str(message).strip()
                text += f": {type(error).__name__}: {error}" if error else ""
            stack = traceback.walk_stack(sys._getframe())
            frames: list[Frame] = [(frame.f_code.co_filename, line) for frame, line in stack]
            self._first = text, frames[::-1], error


def _unfinished_dags(error: BaseException | None) -> Iterator[DAG]:
    """Yield the DAGs held in the locals of functions that call `DAG` and that the error ended."""
    frames = traceback.walk_tb(error.__traceback__ if error else None)
    next(frames, None)  # this one caught it, and goes on
    for frame, _ in frames:
        code = frame.f_code
        if "DAG" in code.co_names and not is_dagbeat_file(code.co_filename):
            # An argument is its caller's. A module has no `co_varnames`.
            own = {*code.co_varnames, *code.co_cellvars}
            own -= {*code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]}
            values = (frame.f_locals.get(name) for name in own)
            yield from (cast(DAG, value) for value in values if issubclass(type(value), DAG))
