"""XComs as JSON, with a tag on the common values that JSON lacks.

Reading one never imports a module that the text names, so a stored value cannot run code.
"""

import dataclasses
import json
import os
import sys
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from enum import Enum
from functools import cache
from importlib import import_module
from typing import Any

from dag_parser.dynamic.dataset import Dataset
from dag_parser.dynamic.services.object_storage import ObjectStoragePath
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_JSON_DEPTH, MAX_XCOM_BYTES
from dag_parser.spec.values import to_json

_TAG = "__type__"
_PLAIN = frozenset({str, int, float, bool, type(None)})


def encode(value: object, what: str) -> str:
    return to_json(_plain(value, what, 0), what, MAX_XCOM_BYTES)


def as_plain(value: object, what: str) -> Any:
    """The value in JSON's own types, with tags."""
    return _plain(value, what, 0)


def decode(text: str) -> Any:
    return json.loads(text, object_hook=_revived if _TAG in text else None)


def _plain(value: Any, what: str, depth: int) -> Any:
    if type(value) in _PLAIN:
        return value
    if depth > MAX_JSON_DEPTH:
        raise DefinitionError(f"{what} is nested more than {MAX_JSON_DEPTH} deep. Flatten it.")
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas's nulls; NaT passes for a datetime
        return None
    if isinstance(value, list):
        return [_plain(item, what, depth + 1) for item in value]
    if isinstance(value, Mapping) and _TAG not in value:
        return {key: _plain(item, what, depth + 1) for key, item in value.items()}
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return _plain(value.tolist(), what, depth + 1)
    if tagged := _tagged(value):
        return {_TAG: tagged[0], "value": _plain(tagged[1], what, depth + 1)}
    if isinstance(value, str | int | float):
        return value
    raise DefinitionError(
        f"{what} is not JSON: it holds a {type(value).__name__}. Convert it to strings, numbers, "
        "lists, dicts, dates or a dataclass, or put it in a file and pass the path."
    )


def _tagged(value: Any) -> tuple[str, object] | None:
    kind = type(value)
    name = [kind.__module__, kind.__qualname__]
    match value:
        case Mapping():
            return "dict", [list(pair) for pair in value.items()]
        case Enum():
            return "enum", [*name, value.value]
        case tuple() if hasattr(value, "_fields"):
            return "namedtuple", [*name, list(value)]
        case tuple():
            return "tuple", list(value)
        case set() | frozenset():
            return "set" if isinstance(value, set) else "frozenset", list(value)
        case datetime():
            tag = "pendulum" if kind.__module__.startswith("pendulum") else "datetime"
            return tag, [value.isoformat(), getattr(value.tzinfo, "key", None)]
        case date() | time():
            return "date" if isinstance(value, date) else "time", value.isoformat()
        case timedelta():
            return "timedelta", value // timedelta(microseconds=1)
        case bytes():
            return "bytes", value.hex()
        case Dataset():
            return "dataset", [value.uri, value.extra]
    if isinstance(value, ObjectStoragePath):
        return "object_path", [str(value), vars(kind)["conn_id"]]
    if isinstance(value, os.PathLike) and kind.__module__ == "pathlib":
        return "path", str(value)
    if name in (["decimal", "Decimal"], ["uuid", "UUID"]):
        return name[0], str(value)
    if (fields := _fields_of(kind)) is not None:
        return "dataclass", [*name, {field.name: getattr(value, field.name) for field in fields}]
    if "pydantic" in sys.modules and isinstance(value, sys.modules["pydantic"].BaseModel):
        return "model", [*name, value.model_dump(mode="json", by_alias=True)]
    return None


def _fields_of(kind: type) -> Any:
    """Those of a dataclass or of an attrs class. None for any other."""
    if dataclasses.is_dataclass(kind):
        return dataclasses.fields(kind)
    return getattr(kind, "__attrs_attrs__", None)


@cache
def _loaded(base: type, module: str, name: str) -> Any:
    """A class that this process has already, even one defined inside a function."""
    waiting, seen = [base], set()
    while waiting:
        kind = waiting.pop()
        if kind.__qualname__ == name and kind.__module__ == module:
            return kind
        seen.add(id(kind))
        subclasses: list[type] = type.__subclasses__(kind)
        waiting += [below for below in subclasses if id(below) not in seen]
    raise DefinitionError(
        f"An XCom holds a {module}.{name}, a class that this task has not loaded. "
        "Define or import it at the top of the DAG file, or pass a dict."
    )


def _dataclass(module: str, name: str, fields: dict[str, Any]) -> object:
    kind = _loaded(object, module, name)
    if _fields_of(kind) is None:
        raise DefinitionError(f"An XCom holds a {name}, which is no longer a dataclass.")
    made: object = object.__new__(kind)
    for field, value in fields.items():
        object.__setattr__(made, field, value)
    return made


def _datetime(text: str, zone: str | None) -> datetime:
    instant = datetime.fromisoformat(text)
    return instant.astimezone(import_module("zoneinfo").ZoneInfo(zone)) if zone else instant


_READERS: dict[str, Callable[[Any], object]] = {
    "dict": dict,
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "bytes": bytes.fromhex,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "datetime": lambda v: _datetime(*v),
    "pendulum": lambda v: import_module("pendulum").instance(_datetime(*v), tz=None),
    "timedelta": lambda v: timedelta(microseconds=v),
    "decimal": lambda v: import_module("decimal").Decimal(v),
    "uuid": lambda v: import_module("uuid").UUID(v),
    "path": lambda v: import_module("pathlib").Path(v),
    "dataset": lambda v: Dataset(*v),
    "object_path": lambda v: ObjectStoragePath(v[0], conn_id=v[1]),
    "enum": lambda v: _loaded(Enum, v[0], v[1])(v[2]),
    "namedtuple": lambda v: tuple.__new__(_loaded(tuple, v[0], v[1]), v[2]),
    "dataclass": lambda v: _dataclass(*v),
    "model": lambda v: _loaded(import_module("pydantic").BaseModel, *v[:2]).model_validate(v[2]),
}


def _revived(found: dict[str, Any]) -> object:
    return _READERS[found[_TAG]](found["value"]) if _TAG in found else found
