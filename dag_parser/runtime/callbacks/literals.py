"""Encodes the values that go from an attempt to its callbacks as literals, with secrets masked.

An object is kept as its class's name and its attributes. It is rebuilt without calling any of its
methods, whereas `pickle` would call `__init__`, `__setstate__` or `__reduce__`.
"""

import ast
import math
import sys
from collections import namedtuple
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from importlib import import_module
from itertools import islice
from pathlib import PurePath
from types import MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any
from uuid import UUID

from dag_parser.sdk.xcom import serialization
from dag_parser.spec import masking
from dag_parser.spec.masking import MASK, is_sensitive, name_of_entry, name_of_item, redacted

LONGEST_TEXT = 16_384  # in characters or bytes
_LONGEST_LITERAL = 100_000
_MOST_ITEMS = 1_000  # of one list, dict or object
_MOST_VALUES = 5_000  # in one literal
_DEPTHS = (8, 5, 3, 2, 1, 0)
_TAG = "__type__"
_AS_XCOMS = (date, time, timedelta, Decimal, UUID, PurePath, Enum, float)
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


def attributes_of(value: object) -> Iterator[tuple[str, Any]]:
    """Yield an object's attributes and slots, such as `errno`, without evaluating any property."""
    with suppress(AttributeError):
        yield from list(object.__getattribute__(value, "__dict__").items())
    for name, slot in _slots(type(value)).items():
        with suppress(AttributeError):
            if (held := slot.__get__(value)) is not None or not isinstance(value, BaseException):
                yield name, held


def set_attribute(value: object, name: str, held: object) -> None:
    """Set an attribute or slot without calling the object's own code. Skip a read-only one."""
    with suppress(AttributeError, TypeError):  # it is read-only
        if slot := _slots(type(value)).get(name):
            slot.__set__(value, held)
        else:
            object.__getattribute__(value, "__dict__")[name] = held


def _slots(kind: type) -> dict[str, Any]:
    return {
        name: slot
        for base in kind.__mro__
        for name, slot in vars(base).items()
        if isinstance(slot, MemberDescriptorType) and not name.startswith("__")
    }


def masked_text(text: str) -> str:
    """Return the start of a text, up to `LONGEST_TEXT`, with secrets masked."""
    return _masked_bytes(text[: LONGEST_TEXT + 1].encode(errors="backslashreplace"), text).decode()


def _masked_bytes(start: bytes, whole: str | bytes) -> bytes:
    """Mask `start`. If it ends inside a secret, that part is left out."""
    return masking.split_masked(start, masking.never_stored(), more=len(whole) > LONGEST_TEXT)[0]


def to_literal(value: object, name: str, record_of: Callable[[BaseException], object]) -> str:
    """Encode a value. If it is too large, its deepest levels are replaced by their class names."""
    for depth in _DEPTHS:
        with suppress(OverflowError):
            text = repr(_Flattener(record_of).plain(value, _is_secret(name), depth))
            if len(text) <= _LONGEST_LITERAL:
                return text
    return repr(_opaque(value))


class _Flattener:
    def __init__(self, record_of: Callable[[BaseException], object]) -> None:
        self._record_of = record_of
        self._count = 0
        self._within: set[int] = set()

    def plain(self, value: Any, secret: bool, depth: int) -> Any:
        self._count += 1
        if self._count > _MOST_VALUES:
            raise OverflowError
        if value is None or type(value) is bool:
            return value
        kind = type(value)  # `isinstance` would ask a proxy for its class
        if issubclass(kind, (str, bytes, bytearray, int, *_AS_XCOMS)):
            try:
                return MASK if secret else _scalar(value)
            except Exception:
                return _opaque(value)
        if not depth or id(value) in self._within:
            return _opaque(value)
        self._within.add(id(value))
        try:
            return self._compound(value, kind, secret, depth - 1)
        except OverflowError:
            raise
        except Exception:  # such as a dict that another thread is changing
            return _opaque(value)
        finally:
            self._within.remove(id(value))

    def _compound(self, value: Any, kind: type, secret: bool, depth: int) -> Any:
        def pairs(items: Any) -> list[tuple[Any, Any]]:
            entries = dict(islice(items, _MOST_ITEMS))
            return [
                (
                    self.plain(key, False, depth),
                    self.plain(
                        held, secret or _hides(name_of_entry(entries, key) or key, held), depth
                    ),
                )
                for key, held in entries.items()
            ]

        if issubclass(kind, dict):
            return {_TAG: ("dict", pairs(value.items()))}
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            return {_TAG: ("named", kind.__name__, pairs(zip(kind._fields, value, strict=True)))}
        for name, base in _COLLECTIONS.items():
            if issubclass(kind, base):
                items: list[Any] = list(islice(value, _MOST_ITEMS))
                # HTTP clients keep a header as a tuple that starts with its name.
                key = items[0] if base is tuple and items else None
                plain = [
                    self.plain(item, secret or _hides(name_of_item(items, n) or key, item), depth)
                    for n, item in enumerate(items)
                ]
                return {_TAG: (name, plain)}
        if issubclass(kind, BaseException):
            record = None if secret else self._record_of(value)
            return {_TAG: ("error", record)} if record else _opaque(value)
        if issubclass(kind, type | ModuleType) or not (state := pairs(attributes_of(value))):
            return _opaque(value, None if secret else masked_text(redacted(repr(value))))
        module = kind.__module__ if kind.__module__ in sys.modules else ""
        return {_TAG: ("object", module, kind.__qualname__, state)}


def _hides(key: Any, held: Any) -> bool:
    """Return whether a key makes its value secret. A value that only repeats the key is not."""
    if type(held) is tuple and held:
        held = held[0]
    return _is_secret(key) and not (type(held) is type(key) and held.lower() == key.lower())


def _is_secret(name: object) -> bool:
    if type(name) is bytes:
        name = name.decode("latin-1")
    is_name = type(name) is str and len(name) < 200 and " " not in name
    return is_name and is_sensitive(str(name))


def _scalar(value: Any) -> object:
    if isinstance(value, bytes | bytearray):
        start = _masked_bytes(bytes(value[: LONGEST_TEXT + 1]), bytes(value))
        return redacted(start.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    if isinstance(value, str) and not isinstance(value, Enum):
        text: str = redacted(masked_text(str.__str__(value)))
        return MASK if masking.detector()(text) else text
    if masking.masked(str(value)) != str(value):
        return MASK
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, float):
        return {_TAG: ("float", float.__repr__(value))}
    return {_TAG: ("xcom", serialization.encode(value, "The value"), str(value))}


def _opaque(value: object, text: str | None = None) -> object:
    name = type(value).__name__
    return {_TAG: ("opaque", name, text or f"<{name}>")}


def from_literal(text: str, rebuilt: Callable[[Any], BaseException]) -> Any:
    """Decode the text of `to_literal`. `rebuilt` makes an exception from its record."""

    def revived(plain: Any) -> Any:
        match plain.get(_TAG) if isinstance(plain, dict) else None:
            case ("dict", pairs):
                return {revived(key): revived(held) for key, held in pairs}
            case ("named", name, pairs):
                fields = [field for field, _ in pairs]
                return namedtuple(name, fields, rename=True)(*(revived(held) for _, held in pairs))
            case (str(name), list(items)) if name in _COLLECTIONS:
                return _COLLECTIONS[name](map(revived, items))
            case ("error", record):
                return rebuilt(record)
            case ("object", module, qualname, pairs):
                value = _empty_object(module, qualname)
                for name, held in pairs:
                    set_attribute(value, name, revived(held))
                return value
            case ("float", digits):
                return float(digits)
            case ("xcom", encoded, shown):
                with suppress(Exception):  # such as an enum that this process has not defined
                    return serialization.decode(encoded)
                return shown
            case ("opaque", name, shown):
                return type(name, (), {"__repr__": lambda _: shown})()
        return plain

    return revived(ast.literal_eval(text))


def _empty_object(module: str, qualname: str) -> object:
    """Return a blank instance of the class if that is safe, or else of one with only its name.

    `module` is one that the attempt had imported. A finaliser would free what the original held,
    such as a temporary file, and `object.__new__` refuses a class that has state in C.
    """
    with suppress(Exception):
        kind: Any = import_module(module)
        for name in qualname.split("."):
            kind = vars(kind)[name]
        if not hasattr(kind, "__del__"):
            return object.__new__(kind)
    body = {"__hash__": object.__hash__}
    return type(qualname.rpartition(".")[2], (SimpleNamespace,), body)()
