"""Placeholders, which a user's file gets when it imports a part of Airflow that dagbeat lacks.

Most such names serve only an annotation or one task, often in a module that every file imports.
So the import succeeds, ingest warns, and the error comes where the name is used.
"""

import dis
import linecache
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

from dag_parser.airflow_compat.import_scanner import uses_in
from dag_parser.sdk.definition.source_locations import is_dagbeat_file, is_installed

_IMPORTS = (dis.opmap["IMPORT_NAME"], dis.opmap["IMPORT_FROM"])


def is_importing(frame: FrameType) -> bool:
    """Return whether the frame is executing an import statement."""
    return frame.f_code.co_code[frame.f_lasti] in _IMPORTS


def wants_placeholder(frame: FrameType, name: str) -> bool:
    """Return whether the frame runs a user's import of the name, with no handler for its failure.

    A library gets the error at once, since it may be choosing between versions of Airflow.
    """
    file = frame.f_code.co_filename
    if is_installed(file) or is_dagbeat_file(file) or not is_importing(frame):
        return False
    source = "".join(linecache.getlines(file)).encode(errors="replace")
    uses = (use for use in uses_in(source) if use.line >= frame.f_lineno)
    return next((not use.optional for use in uses if f"{use.name}.".startswith(f"{name}.")), False)


class Placeholder(type):
    """A class that works in annotations, as a base and in `isinstance`. Any other use raises."""

    _error: Callable[[], Exception]

    def __call__(cls, *arguments: object, **options: object) -> NoReturn:
        """Raise the error that says that the name is unsupported."""
        raise cls._error()

    __iter__ = __str__ = __format__ = __bool__ = __call__  # it may stand for a constant

    def __eq__(cls, other: object) -> bool:
        if isinstance(other, str | int | float):
            raise cls._error()
        return cls is other

    __hash__ = type.__hash__

    def __getitem__(cls, parameters: object) -> "Placeholder":
        return cls

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise cls._error()


def placeholder(name: str, error: Callable[[], Exception]) -> type:
    """Return a placeholder that raises what `error` returns when it is used."""
    # It subclasses `Exception`, so that `except NAME:` is valid.
    return Placeholder(name, (Exception,), {"_error": staticmethod(error)})
