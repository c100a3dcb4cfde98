"""Carries a failed attempt's exception to its callbacks, which run in another process.

Nothing is pickled: the record holds names of classes and literal values, with secrets masked.
"""

import builtins
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from types import FunctionType, TracebackType
from typing import Any

import msgspec

from dag_parser.old_names import current_path
from dag_parser.runtime.callbacks import literals
from dag_parser.sdk.definition.source_locations import is_dagbeat_file
from dag_parser.sdk.exceptions import TaskFailure, TaskTimeout
from dag_parser.spec.attempt import ClassName, ExceptionInfo

MOST_PARTS = 32  # arguments, attributes, or members of a group
_MOST_LINKED = 64  # exceptions in one record
_DEEPEST = 8  # levels of those
_MOST_FRAMES = 100
_LONGEST_MESSAGE = 200_000
_LARGEST_RECORD = 500_000  # characters of values, after which no more attributes are kept
_TIMED_OUT = ("Timed out: the task's execution_timeout", "The task ran past its timeout")


def record_exception(error: BaseException) -> ExceptionInfo:
    """Return a record of an exception, with its arguments, attributes, causes and traceback."""
    record = _Recorder().record(error)
    assert record
    return record


class _Recorder:
    def __init__(self) -> None:
        self._within: set[int] = set()
        self._count = 0  # one that is linked twice is stored twice
        self._size = 0

    def record(self, error: BaseException | None) -> ExceptionInfo | None:
        """Return None for an exception that leads back to itself, or lies past the limits."""
        if (
            error is None
            or id(error) in self._within
            or self._count >= _MOST_LINKED
            or len(self._within) > _DEEPEST
        ):
            return None
        self._within.add(id(error))
        self._count += 1
        members = error.exceptions[:MOST_PARTS] if isinstance(error, BaseExceptionGroup) else ()
        args = error.args[: 1 if members else MOST_PARTS]
        attributes = list(literals.attributes_of(error))[:MOST_PARTS]
        # This copes with a broken `__str__`.
        message = str(traceback.TracebackException(type(error), error, None, compact=True))
        record = ExceptionInfo(
            tuple(
                _name_of(kind) for kind in type(error).__mro__ if issubclass(kind, BaseException)
            ),
            literals.masked_text(message)[:_LONGEST_MESSAGE],
            args=tuple(self._literal(arg) or "None" for arg in args),
            attributes={
                name: text for name, value in attributes if (text := self._literal(value, name))
            },
            cause=self.record(error.__cause__),
            context=None if error.__suppress_context__ else self.record(error.__context__),
            members=tuple(filter(None, map(self.record, members))),
            frames=_frames_of(error),
        )
        self._within.remove(id(error))
        return record

    def _literal(self, value: object, name: str = "") -> str | None:
        if self._size > _LARGEST_RECORD:
            return None
        text = literals.to_literal(
            value, name, lambda error: msgspec.to_builtins(self.record(error))
        )
        self._size += len(text)
        return text


def _name_of(kind: type[BaseException]) -> ClassName:
    module, qualname = kind.__module__, kind.__qualname__
    return ClassName(module, qualname, module in sys.modules, _named(module, qualname).index(kind))


def _frames_of(error: BaseException) -> tuple[tuple[str, int, str], ...]:
    """Return the traceback's frames. As in the log, dagbeat's are left out if there are others."""
    frames = [
        (literals.masked_text(frame.f_code.co_filename), line or 0, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    frames = [frame for frame in frames if not is_dagbeat_file(frame[0])] or frames
    del frames[_MOST_FRAMES // 2 : -_MOST_FRAMES // 2]
    return tuple(frames)


def _traceback_of(frames: tuple[tuple[str, int, str], ...]) -> TracebackType | None:
    """Build a traceback. It needs real frames, so each comes from a generator that never starts."""

    def unstarted() -> Iterator[None]:
        yield

    inner = None
    for file, line, function in reversed(frames):
        code = unstarted.__code__.replace(co_filename=file, co_name=function, co_firstlineno=line)
        inner = TracebackType(inner, FunctionType(code, {})().gi_frame, -1, line)
    return inner


def rebuild_exception(raised: ExceptionInfo) -> BaseException:
    """Return an instance of the recorded exception's class, made without calling `__init__`.

    A class that this process lacks, such as one defined inside the task's function, is replaced by
    one of the same name that derives from the same bases.
    """
    own, *bases = raised.classes
    kind = _find(own)
    parts = _parts(raised)
    if kind is not None:
        with suppress(Exception):
            if str(error := _instance(kind, raised, *parts)) == raised.message:
                return error
    found = [each for each in (kind, *map(_find, bases)) if each is not None]
    body = {"__module__": own.module, "__str__": lambda _: raised.message}
    name = own.qualname.rpartition(".")[2]
    for first in range(len(found)):  # a class may refuse subclasses or bare instances
        with suppress(Exception):
            return _instance(type(name, tuple(found[first:]), body), raised, *parts)
    return TaskFailure(raised.message)


def _find(name: ClassName) -> type[BaseException] | None:
    """Return the named class. Its module is imported only if the attempt had imported it too."""
    module, qualname = current_path(name.module, name.qualname)
    found = _named(module, qualname)
    if not found and name.was_imported and module not in sys.modules:
        with suppress(Exception):
            import_module(module)
        found = _named(module, qualname)
    return found[min(name.nth, len(found) - 1)] if found else None


def _named(module: str, qualname: str) -> list[type[BaseException]]:
    """Search all exception classes, since one that is made in a `@dag` function is in no module."""
    kinds, seen = [BaseException], set[int]()
    for kind in kinds:
        kinds += (new := [each for each in type.__subclasses__(kind) if id(each) not in seen])
        seen.update(map(id, new))
    return [kind for kind in kinds if (kind.__module__, kind.__qualname__) == (module, qualname)]


def _parts(raised: ExceptionInfo) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Return the exception's arguments and its attributes."""
    args = tuple(map(_value, raised.args))
    if raised.members:
        args = args[0], [rebuild_exception(member) for member in raised.members]
    attributes = {name: _value(text) for name, text in raised.attributes.items()}
    for name, linked in (("__context__", raised.context), ("__cause__", raised.cause)):
        if linked:
            attributes[name] = rebuild_exception(linked)
    return args, attributes


def _instance(
    kind: Any, raised: ExceptionInfo, args: tuple[Any, ...], attributes: dict[str, Any]
) -> BaseException:
    built_in: Any = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    try:
        error: BaseException = built_in.__new__(kind, *(args if raised.members else ()))
    except TypeError:  # a class written in C has to allocate its instances itself
        error = kind.__new__(kind)
    error.args = args
    for name, value in attributes.items():
        if name in ("__context__", "__cause__"):
            object.__setattr__(error, name, value)
        else:
            literals.set_attribute(error, name, value)
    return BaseException.with_traceback(error, _traceback_of(raised.frames))


def _value(literal: str) -> object:
    with suppress(Exception):  # as when an object that is a key cannot be hashed
        return literals.from_literal(
            literal, lambda record: rebuild_exception(msgspec.convert(record, ExceptionInfo))
        )
    return None


def exception_from_summary(error: str) -> BaseException:
    """Make an exception from the one-line error of a failure with no record, such as a run's."""
    if error.startswith(_TIMED_OUT):
        return TaskTimeout(error)
    if not (named := re.fullmatch(r"([A-Z]\w*)(?:: (.*))?", error)):
        return TaskFailure(error)
    base = getattr(builtins, named[1], Exception)
    if not (isinstance(base, type) and issubclass(base, Exception)) or base is ExceptionGroup:
        base = Exception
    stand_in: Any = type(named[1], (base,), {"__str__": BaseException.__str__})
    made: BaseException = stand_in.__new__(stand_in)
    made.args = (named[2] or "",)
    return made
