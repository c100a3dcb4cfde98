"""Digests of arbitrary objects, by which another import of a DAG file finds an equal object.

A digest covers what pickle would save, and a function's defaults and closure. It depends on no
address, and on no order of a set or a dict. Its *outline* also leaves out what differs at each
import of an unchanged file: the time of that import, and the state of random generators. A class of
the SDK can say what identifies it with a method `_identity_`.
"""

import copyreg
import os
import re
import sys
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from enum import Enum
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from pathlib import PurePath
from types import CellType, CodeType, FunctionType, GeneratorType, MappingProxyType, ModuleType
from typing import Any, NamedTuple

from dag_parser.old_names import original_path
from dag_parser.sdk import current

_DEPTH = 40  # which also ends the walk through an object that refers to itself
_SHORT = 200  # text of up to this length is quicker to digest again than to remember
_ADDRESS = re.compile(r"0x[0-9a-fA-F]+")
_DAG_FOLDER = re.compile(r"^dagbeat_[0-9a-f]{8}\.")  # the package that stands for its path
_SCALARS = (str, bytes, int, float, bool, type(None))
_CONTAINERS = (dict, list, tuple, set, frozenset)
_GENERATORS = {
    "random.Random",
    "numpy.random.mtrand.RandomState",
    "numpy.random._generator.Generator",
}
# Each boto3 client holds megabytes that describe the service, and are the same for every client.
_BY_TYPE_ALONE = {"botocore.hooks", "botocore.loaders", "botocore.model", "botocore.regions"}


class Digest(NamedTuple):
    """The digest of one object."""

    value: bytes
    outline: bytes  # the same as `value`, unless something is left out
    is_complete: bool  # otherwise a part, such as a socket, counts only by its type and `repr`


class Digests:
    """Computes and caches digests, so that an object which many values share is read once."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], tuple[object, Digest]] = {}  # by id and depth

    def of(self, value: Any, depth: int = _DEPTH) -> Digest:
        """Return the value's digest, reading at most `depth` levels into it."""
        if type(value) in _SCALARS and not (type(value) in (str, bytes) and len(value) > _SHORT):
            return _of_scalar(value)
        if (id(value), depth) not in self._known:
            # Keeping the object keeps its id from being reused.
            self._known[id(value), depth] = value, self._new(value, depth)
        return self._known[id(value), depth][1]

    def _new(self, value: Any, depth: int) -> Digest:
        if type(value) in _SCALARS:
            return _of_scalar(value)
        if type(value) in _CONTAINERS and _is_flat(value):
            return _of_flat(value)
        label = _name(type(value))
        if not depth:
            return _of_scalar(label)._replace(is_complete=False)
        try:
            parts = _parts(value)
        except Exception:  # it cannot be pickled
            return _of_scalar(label + _description(value))._replace(is_complete=False)
        found = [self.of(part, depth - 1) for part in parts]
        values, outlines = [each.value for each in found], [each.outline for each in found]
        if type(value) in (dict, set, frozenset):
            values.sort()
            outlines.sort()
        elif label in _GENERATORS or (isinstance(value, datetime) and _is_of_import(value)):
            outlines.clear()
        return Digest(
            _hashed(label, b"".join(values)),
            _hashed(label, b"".join(outlines)),
            all(each.is_complete for each in found),
        )


def _hashed(label: str, data: bytes) -> bytes:
    return blake2b(ascii(label).encode() + data, digest_size=32).digest()


def _of_scalar(value: Any) -> Digest:
    kind = type(value)
    data = value
    if kind is not bytes:
        data = (hex(value) if kind is int else str(value)).encode(errors="surrogatepass")
    digest = _hashed(kind.__name__, data)
    return Digest(digest, b"now" if kind is float and _is_of_import(value) else digest, True)


def _is_flat(container: Any) -> bool:
    """Return whether the container holds only short scalars that an outline would keep."""
    for part in chain(container, container.values()) if type(container) is dict else container:
        kind = type(part)
        if kind is str or kind is bytes:
            is_plain = len(part) <= _SHORT
        elif kind is int:
            is_plain = part.bit_length() <= _SHORT
        elif kind is float:
            is_plain = part < current.import_began or not _is_of_import(part)
        else:
            is_plain = part is None or kind is bool
        if not is_plain:
            return False
    return True


def _of_flat(container: Any) -> Digest:
    """Digest a flat container in one step. Each instance may have to read a whole large table."""
    kind = type(container)
    parts = map(ascii, container.items() if kind is dict else container)
    text = ",".join(parts if kind in (list, tuple) else sorted(parts))
    digest = _hashed(kind.__name__, text.encode())
    return Digest(digest, digest, True)


def _is_of_import(moment: datetime | float) -> bool:
    """Return whether the moment may be a reading of the clock by this import of the DAG file."""
    readings = [moment] if isinstance(moment, float) else []
    if isinstance(moment, datetime):
        with suppress(ValueError, OverflowError):  # with no zone, it is local time or UTC
            readings = [moment.timestamp(), moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()]
    return any(current.import_began <= reading <= time.time() for reading in readings)


def _parts(value: Any) -> Iterable[Any]:
    """Return what tells the value from others of its type. Raise if that cannot be read."""
    if type(value) in (list, tuple, set, frozenset):
        return list(value)
    if type(value) is dict:
        return list(value.items())
    if value is os.environ or type(value).__module__ in _BY_TYPE_ALONE:
        return ()
    match value:
        case type():
            return _name(value), _class_attributes(value)
        case FunctionType():
            # The code is left out if the name is enough, so that it can be corrected for a rerun.
            code = None if _is_found_by_name(value) else value.__code__
            return _name(value), code, value.__defaults__, value.__kwdefaults__, value.__closure__
        case CodeType():
            return value.co_code, value.co_consts, value.co_names
        case CellType():
            return [value.cell_contents]
        case GeneratorType():
            return value.gi_code, value.gi_frame and dict(value.gi_frame.f_locals)
        case ModuleType():
            return [_DAG_FOLDER.sub("", value.__name__)]
        case MappingProxyType():
            return [dict(value)]
        case PurePath():  # what it pickles depends on how it was put together
            return [str(value)]
        case Enum():
            return value.name, value.value
        case set() | frozenset():
            return set(value), getattr(value, "__dict__", None)
    if identity := getattr(type(value), "_identity_", None):
        return list(identity(value))
    if type(value) is object:
        raise TypeError("a sentinel has only its address")
    reduce = copyreg.dispatch_table.get(type(value))
    reduced: Any = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(reduced, str):  # the name of a global, which `functools.cache` gives unchecked
        return getattr(value, "__module__", None), reduced, getattr(value, "__wrapped__", None)
    collect = dict if isinstance(value, dict) and not isinstance(value, OrderedDict) else list
    return [collect(part) if isinstance(part, Iterator) else part for part in reduced]


def _name(named: Any) -> str:
    return _stable_name(str(named.__module__), named.__qualname__)


@lru_cache(1_024)
def _stable_name(module: str, name: str) -> str:
    """Return a name that stays the same when the DAG folder or one of the SDK's classes moves."""
    return _DAG_FOLDER.sub("", ".".join(original_path(module, name)))


def _is_found_by_name(named: Any) -> bool:
    found: Any = sys.modules.get(named.__module__)
    for name in named.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is named


def _class_attributes(kind: type) -> dict[str, Any]:
    """Return what may tell apart the classes that a function or a loop makes under one name."""
    public = {name: value for name, value in vars(kind).items() if not name.startswith("_")}
    if kind.__module__ != "builtins" and not _is_found_by_name(kind):
        return public
    is_in_dag_file = _DAG_FOLDER.match(kind.__module__)
    return {name: v for name, v in public.items() if is_in_dag_file and type(v) in _SCALARS}


def _description(value: object) -> str:
    try:
        return _ADDRESS.sub("", repr(value))
    except Exception:
        return ""
