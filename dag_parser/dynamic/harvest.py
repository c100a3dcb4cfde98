"""Gathers the DAGs, stray tasks and warnings that a file's top-level code produces."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import TYPE_CHECKING, NamedTuple

from dag_parser.dynamic.places import Place, authors_frames, authors_place

if TYPE_CHECKING:
    from dag_parser.dynamic.base_operator import BaseOperator
    from dag_parser.dynamic.dag import DAG


class Notice(NamedTuple):
    file: str  # absolute
    line: int | None
    message: str


class Harvest:
    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.dags: list[tuple[DAG, int]] = []  # each with its line in the file
        # Those that a module made as the file imported it, each with the module's file too.
        self.imported: list[tuple[DAG, int, str]] = []
        self.strays: list[BaseOperator] = []  # made outside any DAG, though one may adopt them
        self.notices: list[Notice] = []
        self.uncalled: dict[object, Notice] = {}  # a warning for each `@dag` function not called
        self.names: dict[str, object] = {}  # the file's globals

    def running_line(self) -> int | None:
        """The file's own line that is running; None while it imports another module."""
        for frame in authors_frames():
            if frame.f_code is self.code:
                self.names = frame.f_globals
                return frame.f_lineno
            if frame.f_code.co_name == "<module>" and _is_other_module(frame, self.code):
                return None
        return 1  # in a thread that the file started

    def drop_unregistered(self) -> None:
        """With `auto_register=False`, a DAG counts only if a top-level name holds it."""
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


_current: Harvest | None = None


@contextmanager
def harvesting(code: CodeType) -> Iterator[Harvest]:
    global _current
    outer, _current = _current, Harvest(code)
    try:
        yield _current
        _current.drop_unregistered()
    finally:
        _current = outer


def note_dag(dag: DAG) -> None:
    if _current is not None and (line := _current.running_line()) is not None:
        _current.dags.append((dag, line))
        dag.fileloc = _current.code.co_filename
    elif _current is not None and dag.dialect_name != "dagbeat":
        modules = [frame for frame in authors_frames() if frame.f_code.co_name == "<module>"]
        if own := next((frame for frame in modules if frame.f_code is _current.code), None):
            _current.imported.append((dag, own.f_lineno, modules[0].f_code.co_filename))


def note_cut_short(dag: DAG) -> None:
    """The warning shows only if the file catches the error and goes on."""
    if _current is not None:
        message = f"An error ended the `with` block of DAG {dag.dag_id!r}, so it may lack tasks."
        warn(message, dag.place)


def note_dag_function(function: object, name: str) -> None:
    if _current is not None and _current.running_line() is not None:
        message = (
            f"The @dag function {name} is never called, so it makes no DAG. "
            f"Add the line {name}() after it."
        )
        _current.uncalled[function] = Notice(*authors_place(), message)


def note_call(function: object) -> None:
    if _current is not None:
        _current.uncalled.pop(function, None)


def note_stray(task: BaseOperator) -> None:
    if _current is not None and _current.running_line() is not None:
        _current.strays.append(task)


def warn(message: str, place: Place | None = None) -> None:
    file, line = place or authors_place()
    if _current is None:
        warnings.warn_explicit(message, UserWarning, file, line)
    elif _current.running_line() is not None:
        _current.notices.append(Notice(file, line, message))
