"""Carries a failed attempt's exception to its callbacks, which run in another process.

Nothing is pickled: the record holds names of classes and literal values, with secrets masked.
"""

import ast
import builtins
import math
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from types import MemberDescriptorType
from typing import Any

from dag_parser.dynamic.exceptions import TaskFailure, TaskTimeout
from dag_parser.spec import masking
from dag_parser.spec.attempt import ClassName, Raised
from dag_parser.spec.sensitive import MASK, redacted

LONGEST_VALUE = 16_384  # in characters: the message, an argument or an attribute
MOST_PARTS = 32  # arguments, attributes, or members of a group
_DEEPEST = 2  # levels of causes and of groups
_TIMED_OUT = ("Timed out: the task's execution_timeout", "The task ran past its timeout")


def record_of(error: BaseException, depth: int = 0) -> Raised:
    classes = [_name_of(kind) for kind in type(error).__mro__ if issubclass(kind, BaseException)]
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    cause, goes_on = error.__cause__, depth < _DEEPEST
    args = [_literal(arg) or repr(_text(arg)) for arg in error.args[:MOST_PARTS]]
    attributes = [(name, _literal(value, name)) for name, value in _attributes(error)]
    return Raised(
        tuple(classes),
        _text(error),
        tuple(args),
        dict([(name, text) for name, text in attributes if text][:MOST_PARTS]),
        record_of(cause, depth + 1) if cause is not None and goes_on else None,
        tuple(record_of(each, depth + 1) for each in members[:MOST_PARTS] if goes_on),
    )


def _name_of(kind: type[BaseException]) -> ClassName:
    module, qualname = kind.__module__, kind.__qualname__
    return ClassName(module, qualname, module in sys.modules, _named(module, qualname).index(kind))


def _attributes(error: BaseException) -> Iterator[tuple[str, Any]]:
    """Slots too, such as an OSError's `errno`. No property is evaluated."""
    yield from vars(error).items()
    for kind in type(error).__mro__:
        for name, slot in vars(kind).items():
            is_slot = isinstance(slot, MemberDescriptorType) and not name.startswith("__")
            if is_slot and (value := getattr(error, name, None)) is not None:
                yield name, value


def _text(value: object) -> str:
    if isinstance(value, BaseException):  # this copes with a broken `__str__`
        value = traceback.TracebackException(type(value), value, None)
    text = masking.masked(str(value))[:LONGEST_VALUE]
    return text.encode(errors="backslashreplace").decode()


def _literal(value: object, name: str = "") -> str | None:
    """None for a value that is too long, or is not made of plain data."""
    try:
        plain = _masked(value)
        hidden = redacted(plain, name)  # in which tuples have become lists
        text = repr(plain if hidden == redacted(plain, name, str) else hidden)
    except (TypeError, ValueError, RecursionError):
        return None
    return text if len(text) <= LONGEST_VALUE else None


def _masked(value: Any) -> Any:
    kind = type(value)
    if value is None or kind is bool:
        return value
    if kind is int or (kind is float and math.isfinite(value)):
        return value if masking.masked(repr(value)) == repr(value) else MASK
    if kind not in (str, bytes, list, tuple, dict) or len(value) > LONGEST_VALUE:
        raise TypeError(kind)
    if kind is str:
        return masking.masked(value)
    if kind is bytes:
        return masking.split_masked(value, tuple(masking.secrets), more=False)[0]
    return kind(map(_masked, value.items() if kind is dict else value))


def rebuilt(raised: Raised) -> BaseException:
    """An instance of the original's class, made without calling `__init__`.

    A class that this process lacks, such as one defined inside the task's function, is replaced
    by one of the same name that derives from the same bases.
    """
    own, *bases = raised.classes
    kind = _find(own)
    if kind is not None:
        with suppress(Exception):
            if str(error := _instance(kind, raised)) == raised.message:
                return error
    found = [each for each in (kind, *map(_find, bases)) if each is not None]
    body = {"__module__": own.module, "__str__": lambda _: raised.message}
    name = own.qualname.rpartition(".")[2]
    for first in range(len(found)):  # a class may refuse subclasses or bare instances
        with suppress(Exception):
            return _instance(type(name, tuple(found[first:]), body), raised)
    return TaskFailure(raised.message)


def _find(name: ClassName) -> type[BaseException] | None:
    """Imports a module only if the attempt had imported it too."""
    found = _named(name.module, name.qualname)
    if not found and name.was_imported and name.module not in sys.modules:
        with suppress(Exception):
            import_module(name.module)
        found = _named(name.module, name.qualname)
    return found[min(name.nth, len(found) - 1)] if found else None


def _named(module: str, qualname: str) -> list[type[BaseException]]:
    """Searches the classes themselves, since one made in a `@dag` function is in no module."""
    kinds, seen = [BaseException], set[int]()
    for kind in kinds:
        kinds += (new := [each for each in type.__subclasses__(kind) if id(each) not in seen])
        seen.update(map(id, new))
    return [kind for kind in kinds if (kind.__module__, kind.__qualname__) == (module, qualname)]


def _instance(kind: Any, raised: Raised) -> BaseException:
    args = tuple(map(ast.literal_eval, raised.args))
    if raised.members:
        args = args[0], [rebuilt(member) for member in raised.members]
    built_in: Any = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    try:
        error: BaseException = built_in.__new__(kind, *(args if raised.members else ()))
    except TypeError:  # a class written in C has to allocate its instances itself
        error = kind.__new__(kind)
    error.args = args
    for name, text in raised.attributes.items():
        with suppress(AttributeError, TypeError):  # it is read-only
            object.__setattr__(error, name, ast.literal_eval(text))
    if raised.cause:
        object.__setattr__(error, "__cause__", rebuilt(raised.cause))
    return error


def from_summary(error: str) -> BaseException:
    """For a failure with no record, such as a run's or a killed process's: from its one line."""
    if error.startswith(_TIMED_OUT):
        return TaskTimeout(error)
    if not (named := re.fullmatch(r"([A-Z]\w*)(?:: (.*))?", error)):
        return TaskFailure(error)
    base = getattr(builtins, named[1], Exception)
    if not (isinstance(base, type) and issubclass(base, Exception)) or base is ExceptionGroup:
        base = Exception
    likeness: Any = type(named[1], (base,), {"__str__": BaseException.__str__})
    made: BaseException = likeness.__new__(likeness)
    made.args = (named[2] or "",)
    return made
