"""Collects the DAGs, unattached tasks and warnings that a file's top-level code produces."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import CodeType, FrameType
from typing import TYPE_CHECKING, NamedTuple

from dag_parser.sdk.definition.source_locations import SourceLocation, user_frames, user_location

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG
    from dag_parser.sdk.tasks.base_operator import BaseOperator


class FileWarning(NamedTuple):
    """A warning about a DAG file, which ingest reports."""

    file: str  # absolute
    line: int | None
    message: str


class Collector:
    """What one DAG file has defined so far. `code` is the file's compiled top level."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.dags: list[tuple[DAG, int]] = []  # each with its line in the file
        # The DAGs that modules made as the file imported them, each with its module's file too.
        self.imported: list[tuple[DAG, int, str]] = []
        self.unattached_tasks: list[BaseOperator] = []  # a DAG may still adopt them
        self.warnings: list[FileWarning] = []
        self.missing_packages: set[str] = set()  # that tasks need, and that no import names
        self.uncalled: dict[object, FileWarning] = {}  # by `@dag` function
        self.names: dict[str, object] = {}  # the file's globals

    def running_line(self) -> int | None:
        """Return the file's own line that is running, or None while it imports another module."""
        for frame in user_frames():
            if frame.f_code is self.code:
                self.names = frame.f_globals
                return frame.f_lineno
            if frame.f_code.co_name == "<module>" and _is_other_module(frame, self.code):
                return None
        return 1  # in a thread that the file started

    def drop_unregistered(self) -> None:
        """Drop each DAG with `auto_register=False` that no top-level name holds."""
        self.dags = [
            (dag, line)
            for dag, line in self.dags
            if dag.auto_register or any(dag is value for value in self.names.values())
        ]


def _is_other_module(frame: FrameType, code: CodeType) -> bool:
    if frame.f_code.co_filename == code.co_filename:
        return True  # the file is imported again by its name, as dbt imports every `dbt_*` module
    # Text given to `exec` is also called <module>, but has no file of its own.
    return bool(frame.f_globals.get("__file__", code.co_filename) != code.co_filename)


_current: Collector | None = None
_messages: ContextVar[list[str]] = ContextVar("messages")


@contextmanager
def collecting(code: CodeType) -> Iterator[Collector]:
    """Collect what is defined while the block runs a file's code."""
    global _current
    outer, _current = _current, Collector(code)
    try:
        yield _current
        _current.drop_unregistered()
    finally:
        _current = outer


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Collect this thread's warnings, while a command or a route calls the SDK with no file."""
    token = _messages.set([])
    try:
        yield _messages.get()
    finally:
        _messages.reset(token)


def record_dag(dag: DAG) -> None:
    """Record a new DAG as the file's own or, in Airflow's dialects, as an imported module's."""
    if _current is not None and (line := _current.running_line()) is not None:
        _current.dags.append((dag, line))
        dag.fileloc = _current.code.co_filename
    elif _current is not None and dag.dialect_name != "dagbeat":
        modules = [frame for frame in user_frames() if frame.f_code.co_name == "<module>"]
        if own := next((frame for frame in modules if frame.f_code is _current.code), None):
            _current.imported.append((dag, own.f_lineno, modules[0].f_code.co_filename))


def record_incomplete_dag(dag: DAG) -> None:
    """Warn that an error ended the DAG's `with` block. This shows only if the file catches it."""
    if _current is not None:
        message = f"An error ended the `with` block of DAG {dag.dag_id!r}, so it may lack tasks."
        warn(message, dag.source_location)


def record_dag_function(function: object, name: str) -> None:
    """Record a warning for a `@dag` function, which stands unless the function is called."""
    if _current is not None and _current.running_line() is not None:
        message = (
            f"The @dag function {name} is never called, so it makes no DAG. "
            f"Add the line {name}() after it."
        )
        _current.uncalled[function] = FileWarning(*user_location(), message)


def record_dag_function_call(function: object) -> None:
    """Withdraw the warning that a `@dag` function is never called."""
    if _current is not None:
        _current.uncalled.pop(function, None)


def record_unattached_task(task: BaseOperator) -> None:
    """Record a task that was made outside any DAG."""
    if _current is not None and _current.running_line() is not None:
        _current.unattached_tasks.append(task)


def record_missing_package(package: str, needed_by: str) -> None:
    """Warn that a task needs a provider's package, and add that to what ingest says to install."""
    warn(f"{needed_by} will fail without its provider: pip install {package}")
    if _current is not None and _current.running_line() is not None:
        _current.missing_packages.add(package)


def warn(message: str, location: SourceLocation | None = None) -> None:
    """Add a warning to the report of the file being loaded, or else issue a Python warning."""
    file, line = location or user_location()
    if (messages := _messages.get(None)) is not None:
        messages.append(message)
    elif _current is None:
        warnings.warn_explicit(message, UserWarning, file, line)
    elif _current.running_line() is not None:
        _current.warnings.append(FileWarning(file, line, message))
