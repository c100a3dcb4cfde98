"""Converts XComs to and from JSON. Common values that JSON lacks are stored with a type tag.

Reading never imports a module that the text names, so a stored value cannot run code.
"""

import dataclasses
import inspect
import io
import json
import os
import sys
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from enum import Enum
from functools import cache
from importlib import import_module
from typing import Any

from dag_parser.old_names import current_path
from dag_parser.sdk.binding import takes_arguments
from dag_parser.sdk.datasets import Asset, AssetAlias, Dataset
from dag_parser.sdk.object_storage.lazy_path import ObjectStoragePath
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.json_values import to_json
from dag_parser.spec.limits import MAX_JSON_DEPTH, MAX_XCOM_BYTES

TAG = "__type__"
_PLAIN = frozenset({str, int, float, bool, type(None)})
_MICROSECOND = timedelta(microseconds=1)


class _NotLoaded(DefinitionError):
    pass


def encode(value: object, what: str) -> str:
    """Return the value as JSON text. `what` names the value in any error."""
    return to_json(as_plain(value, what), what, MAX_XCOM_BYTES)


def decode(text: str, readers: Mapping[str, Callable[[Any], object]] | None = None) -> Any:
    """Return the value that the text holds. `readers` read the tags that the caller has added."""
    if TAG not in text:
        return json.loads(text)
    known = {**_READERS, **readers} if readers else _READERS
    return json.loads(text, object_hook=lambda o: known[o[TAG]](o["value"]) if TAG in o else o)


def tagged(tag: str, value: object) -> dict[str, object]:
    """Return the stored form of a value with a type tag."""
    return {TAG: tag, "value": value}


def by_name(member: Enum) -> dict[str, object]:
    """Return the stored form of an enum's member that is to be read back by name, not by value."""
    kind = type(member)
    return tagged("enum_name", [kind.__module__, kind.__qualname__, member.name])


def stored_parts(value: Any) -> list[Any]:
    """Return what is stored of a value that JSON lacks, such as a dataclass's dict of fields."""
    found = _tagged(value)
    return [found[1]] if found else []


def as_plain(value: Any, what: str, depth: int = 0) -> Any:
    """Return the value in JSON's own types, with tags."""
    if type(value) in _PLAIN:
        return value
    if depth > MAX_JSON_DEPTH:
        raise DefinitionError(f"{what} is nested more than {MAX_JSON_DEPTH} deep. Flatten it.")
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas's nulls; NaT passes for a datetime
        return None
    if isinstance(value, list):
        return [as_plain(item, what, depth + 1) for item in value]
    if isinstance(value, Mapping) and TAG not in value:
        return {_key(key): as_plain(item, what, depth + 1) for key, item in value.items()}
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return as_plain(value.astype(_python_dtype(value.dtype)).tolist(), what, depth + 1)
    if found := _tagged(value):
        return tagged(found[0], as_plain(found[1], what, depth + 1))
    if isinstance(value, str | int | float):
        return value
    raise DefinitionError(
        f"{what} is not JSON: it holds a {type(value).__name__}. Convert it to strings, numbers, "
        "lists, dicts, dates or a dataclass, or put it in a file and pass the path."
    )


def _key(key: object) -> object:
    """Return a dict's key as JSON can spell it. Any other key becomes its text, as in Airflow."""
    return key if key is None or isinstance(key, str | int | float) else str(key)


def _python_dtype(dtype: Any) -> Any:
    """Limit times to microseconds. NumPy would convert finer ones to bare integers."""
    if dtype.names:
        return [(name, _python_dtype(dtype[name].base), dtype[name].shape) for name in dtype.names]
    is_finer = dtype.kind in "mM" and dtype.name.endswith(("ns]", "ps]", "fs]", "as]"))
    return f"{dtype.kind}8[us]" if is_finer else dtype


def _tagged(value: Any) -> tuple[str, object] | None:
    """Return the tag and the data to store for a value that JSON lacks, or None."""
    kind = type(value)
    name = [kind.__module__, kind.__qualname__]
    library = kind.__module__.partition(".")[0]
    match value:
        case Mapping():
            return "dict", [list(pair) for pair in value.items()]
        case Enum() if isinstance(value, str | int | float):
            return "scalar_enum", [*name, value.value]
        case Enum():
            return "enum", [*name, value.value]
        case tuple() if hasattr(value, "_fields"):
            return "namedtuple", [*name, list(value)]
        case tuple():
            return "tuple", list(value)
        case set() | frozenset():
            return "set" if isinstance(value, set) else "frozenset", list(value)
        case datetime():
            tag = "pendulum" if library == "pendulum" else "datetime"
            return tag, [value.isoformat(), _zone_name(value.tzinfo)]
        case date() if library == "pendulum":
            return "pendulum_date", value.isoformat()
        case date() | time():
            return "date" if isinstance(value, date) else "time", value.isoformat()
        case timedelta():
            # `//` fails for a pendulum duration, which divides only by another of its kind.
            return "timedelta", timedelta.__floordiv__(value, _MICROSECOND)
        case tzinfo() if zone := _zone_name(value):
            return "pendulum_zone" if library == "pendulum" else "zone", zone
        case tzinfo() if (offset := value.utcoffset(None)) is not None:
            return "pendulum_zone" if library == "pendulum" else "offset", offset.total_seconds()
        case complex():
            return "complex", [value.real, value.imag]
        case bytes():
            return "bytes", value.hex()
        case AssetAlias():
            return "alias", [value.name, value.group]
        case Asset():
            return "asset", [value.name, value.uri, value.group, value.extra]
        case Dataset():
            return "dataset", [value.uri, value.extra, value.name, value.group]
    if isinstance(value, ObjectStoragePath):
        return "object_path", [str(value), vars(kind)["conn_id"]]
    if isinstance(value, os.PathLike) and library == "pathlib":
        return "path", str(value)
    if name in (["decimal", "Decimal"], ["uuid", "UUID"]):
        return name[0], str(value)
    if isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        return "dataframe", _as_parquet(value)
    if "pydantic" in sys.modules and isinstance(value, sys.modules["pydantic"].BaseModel):
        return "model", [*name, value.model_dump(mode="json", by_alias=True)]
    if kind.__module__.startswith("kubernetes.client.models."):
        client = sys.modules["kubernetes.client"].ApiClient()
        return "dict", [list(pair) for pair in client.sanitize_for_serialization(value).items()]
    fields = _fields_of(kind)
    if (
        not isinstance(value, str | int | float)
        and _has_method(kind, "serialize", 1)
        and (fields is None or _deserializes_versions(kind))
    ):
        return "object", [*name, getattr(kind, "__version__", 0), value.serialize()]
    if fields is not None:
        names = [field.name for field in fields if hasattr(value, field.name)]
        return "dataclass", [*name, {each: getattr(value, each) for each in names}]
    return None


def _zone_name(zone: tzinfo | None) -> str | None:
    """Return the zone's name, which `zoneinfo` and pendulum call `key`, and pytz `zone`."""
    return getattr(zone, "key", None) or getattr(zone, "zone", None)


def _as_parquet(frame: Any) -> str:
    try:
        return b2a_base64(frame.to_parquet(engine="pyarrow"), newline=False).decode()
    except (ImportError, ValueError, TypeError, NotImplementedError) as error:
        raise DefinitionError(
            f"A DataFrame is passed as Parquet, and this one cannot be: {error}. "
            "Install pyarrow and give each column one type, or pass frame.to_dict('records')."
        ) from None


def _from_parquet(text: str) -> object:
    return import_module("pandas").read_parquet(io.BytesIO(a2b_base64(text)), engine="pyarrow")


def _deserializes_versions(kind: Any) -> bool:
    """Return whether the class's `deserialize` is Airflow's, and no other method of that name."""
    if not _has_method(kind, "deserialize", 2):
        return False
    return list(inspect.signature(kind.deserialize).parameters)[1:2] == ["version"]


def _has_method(owner: object, name: str, arguments: int) -> bool:
    return bool(takes_arguments(getattr(owner, name, None), arguments))


def _fields_of(kind: type) -> Any:
    """Return the fields of a dataclass or an attrs class, or None for any other class."""
    if dataclasses.is_dataclass(kind):
        return dataclasses.fields(kind)
    return getattr(kind, "__attrs_attrs__", None)


@cache
def _loaded(base: type, module: str, name: str) -> Any:
    """Find a class that this process has already loaded, even one defined inside a function."""
    module, name = current_path(module, name)
    waiting, seen = [base], set()
    while waiting:
        kind = waiting.pop()
        if kind.__qualname__ == name and kind.__module__ == module:
            return kind
        seen.add(id(kind))
        subclasses: list[type] = type.__subclasses__(kind)
        waiting += [below for below in subclasses if id(below) not in seen]
    raise _NotLoaded(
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


def _object(module: str, name: str, version: object, data: object) -> object:
    kind = _loaded(object, module, name)
    if not (_has_method(kind, "serialize", 1) and _has_method(kind, "deserialize", 2)):
        raise DefinitionError(
            f"An XCom holds a {name}, which cannot be read back. "
            "Give the class serialize(self) and a static method deserialize(data, version)."
        )
    return kind.deserialize(data, version)


def _scalar_enum(module: str, name: str, value: object) -> object:
    """Return the member or, if its class is not loaded, the string or number that equals it."""
    try:
        return _loaded(Enum, module, name)(value)
    except _NotLoaded:
        return value


def _named_tuple(module: str, name: str, items: list[Any]) -> object:
    """Return the named tuple or, if its class is not loaded, the plain tuple that equals it."""
    try:
        return tuple.__new__(_loaded(tuple, module, name), items)
    except _NotLoaded:
        return tuple(items)


def _dataset(uri: str, extra: Any, name: str | None = None, group: str = "asset") -> Dataset:
    return Dataset(uri, extra, name=name, group=group)


def _pendulum_zone(zone: str | float) -> object:
    if isinstance(zone, str):
        return import_module("pendulum").timezone(zone)
    return import_module("pendulum.tz").fixed_timezone(int(zone))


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
    "pendulum_date": lambda v: import_module("pendulum").Date.fromisoformat(v),
    "pendulum_zone": _pendulum_zone,
    "zone": lambda v: import_module("zoneinfo").ZoneInfo(v),
    "offset": lambda v: timezone(timedelta(seconds=v)),
    "complex": lambda v: complex(*v),
    "dataframe": _from_parquet,
    "timedelta": lambda v: timedelta(microseconds=v),
    "decimal": lambda v: import_module("decimal").Decimal(v),
    "uuid": lambda v: import_module("uuid").UUID(v),
    "path": lambda v: import_module("pathlib").Path(v),
    "dataset": lambda v: _dataset(*v),
    "asset": lambda v: Asset(v[0], v[1], group=v[2], extra=v[3]),
    "alias": lambda v: AssetAlias(v[0], group=v[1]),
    "object_path": lambda v: ObjectStoragePath(v[0], conn_id=v[1]),
    "enum": lambda v: _loaded(Enum, v[0], v[1])(v[2]),
    "enum_name": lambda v: _loaded(Enum, v[0], v[1])[v[2]],
    "scalar_enum": lambda v: _scalar_enum(*v),
    "namedtuple": lambda v: _named_tuple(*v),
    "object": lambda v: _object(*v),
    "dataclass": lambda v: _dataclass(*v),
    "model": lambda v: _loaded(import_module("pydantic").BaseModel, *v[:2]).model_validate(v[2]),
}
