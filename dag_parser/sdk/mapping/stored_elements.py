"""Stores an element of a mapped list with its instance, and reads it back.

An element is stored as an XCom is, if that gives back an equal value of the same type. Any part
that would not come back so, or that holds a secret, is stored as a digest. The instance then looks
for that part in the list that its own import of the DAG file has made.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

from dag_parser.sdk.exceptions import PiFlowFail, TaskFailure
from dag_parser.sdk.xcom import serialization
from dag_parser.sdk.xcom.serialization import tagged
from dag_parser.sdk.xcom.xcom_arg import XComArg
from dag_parser.spec import masking
from dag_parser.spec.limits import MAX_JSON_DEPTH
from dag_parser.spec.masking import is_sensitive, name_of_entry, name_of_item

if TYPE_CHECKING:
    from dag_parser.sdk.context import BaseTaskContext
    from dag_parser.sdk.mapping.digests import Digests

DIGEST_BYTES = 100  # about what a digest takes as JSON
_SEQUENCES = (list, tuple, set, frozenset)
_LARGEST_INT = 10**600  # Python may be set to refuse longer ones as text

Path = tuple[Any, ...]  # the keys and positions that lead to a part of an element

as_json = json.JSONEncoder(separators=(",", ":")).encode


class ElementLost(TaskFailure):
    """An instance's value is stored as a digest, and the list no longer has it."""


class Mismatch(TaskFailure, PiFlowFail):
    """An instance's stored arguments do not fit what its task is now mapped over."""


class _DigestWholeElement(Exception):
    """The element as a whole must be stored as a digest."""


class Elements(list[Any]):
    """A list to map over, which caches the digests of its elements."""

    @cached_property
    def digests(self) -> Digests:
        """The cache, which keeps each element's first digest even if a task then changes it."""
        from dag_parser.sdk.mapping.digests import Digests

        return Digests()


class ElementWriter:
    """Turns a list's elements into JSON of at most about `allowance` bytes each."""

    def __init__(
        self, elements: Elements, name: str, allowance: int, context: BaseTaskContext
    ) -> None:
        self._elements, self._allowance, self._context = elements, allowance, context
        self._is_secret = is_sensitive(name)
        self._holds_secret = masking.detector()
        self._leaves: dict[int, tuple[Any, int]] = {}  # by id: the JSON form, and its size
        self._is_common: dict[Path, bool] = {}
        self._position = self._bytes_left = 0

    def stored(self, position: int) -> str:
        """Return the JSON for the element at this position."""
        self._position, self._bytes_left = position, self._allowance
        try:
            text = as_json(self._plain(self._elements[position], self._is_secret, ()))
        except _DigestWholeElement:
            return self.digested(position)
        return text if len(text) <= self._allowance else self.digested(position)

    def digested(self, position: int, hint: int | None = None) -> str:
        """Return JSON that holds only the element's digest. A search for it starts at `hint`."""
        digest = self._elements.digests.of(self._elements[position])
        value = [_signed(digest.value, self._context), position if hint is None else hint]
        if not digest.is_complete:
            value += [len(self._elements), self._counts[digest.value] == 1]
        # An outline must be unique. With a `hint`, the other elements are not here to compare.
        if digest.outline != digest.value and hint is None and self._outlines[digest.outline] == 1:
            return as_json(tagged("outline", [_signed(digest.outline, self._context), *value]))
        return as_json(tagged("digest", value))

    @cached_property
    def _counts(self) -> Mapping[bytes, int]:
        return Counter(self._elements.digests.of(each).value for each in self._elements)

    @cached_property
    def _outlines(self) -> Mapping[bytes, int]:
        return Counter(self._elements.digests.of(each).outline for each in self._elements)

    def _plain(self, value: Any, is_secret: bool, path: Path) -> Any:
        kind = type(value)
        self._use_allowance(1 + len(value) if kind in (str, dict, *_SEQUENCES) else 1)
        if len(path) > MAX_JSON_DEPTH:
            raise _DigestWholeElement
        if value is None or kind is bool:
            return value
        if kind is XComArg:
            return tagged("xcom", [value.operator.task_id, value.key])
        if kind is dict or kind in _SEQUENCES:
            keys: Sequence[Any] = range(len(value))
            if kind is dict:
                keys = [self._plain(key, is_secret, (*path, None)) for key in value]
            parts = [
                self._plain(part, is_secret or is_sensitive(name), (*path, key))
                for key, (name, part) in zip(keys, _named_parts(value), strict=True)
            ]
            if kind is not dict:
                return parts if kind is list else tagged(kind.__name__, parts)
            pairs = list(zip(keys, parts, strict=True))
            is_json = all(type(key) is str and key != serialization.TAG for key in keys)
            return dict(pairs) if is_json else tagged("dict", pairs)
        if kind is str and (is_secret or self._holds_secret(value)):
            return self._secret(value, path)
        if is_secret:
            return self._digest(value)
        if kind is str:
            return value
        if kind is float or (kind is int and abs(value) < _LARGEST_INT):
            return self._digest(value) if self._holds_secret(str(value)) else value
        if kind.__name__ == "PosixPath" and kind.__module__.startswith("pathlib"):
            # The same as `_as_xcom` gives, but several times faster. Long lists are often of paths.
            text = str(value)
            return self._digest(value) if self._holds_secret(text) else tagged("path", text)
        if id(value) not in self._leaves:
            self._leaves[id(value)] = self._as_xcom(value)
        plain, size = self._leaves[id(value)]
        self._use_allowance(size)
        return self._digest(value) if plain is None else plain

    def _secret(self, text: str, path: Path) -> Any:
        """Return a secret's digest, marked as common if all elements have that secret at this path.

        A common secret does not tell the elements apart, so it may change between imports.
        """
        digest = self._digest(text)
        if len(self._elements) == 1 or not all(type(step) in (str, int) for step in path):
            return digest
        if path not in self._is_common:
            self._is_common[path] = _common_text(self._elements, path) == text
        return tagged("common", [path, *digest["value"]]) if self._is_common[path] else digest

    def _use_allowance(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise _DigestWholeElement

    def _as_xcom(self, value: Any) -> tuple[Any, int]:
        """Return the JSON form and its size. The form is None if a digest must be stored."""
        try:
            text = serialization.encode(value, "An element")
            copy = serialization.decode(text)
            if type(copy) is not type(value) or (copy == value) is not True:
                return None, 0
            digests = self._elements.digests
            if digests.of(copy) != digests.of(value) or self._hides_secret(value):
                return None, 0
        except Exception:  # a class's own methods may raise anything
            return None, 0
        if isinstance(value, Enum) and value.name in type(value).__members__:
            text = as_json(serialization.by_name(value))  # `auto()` numbers members by position
        return (None, 0) if self._holds_secret(text) else (json.loads(text), len(text))

    def _hides_secret(self, value: Any) -> bool:
        """Return whether a field or key, at any depth, has a sensitive name or holds a secret."""
        if isinstance(value, bytes):
            value = value.decode(errors="replace")
        if isinstance(value, str):
            return self._holds_secret(value)
        if isinstance(value, Mapping) and any(map(self._hides_secret, value)):
            return True
        return any(
            (is_sensitive(name) and not isinstance(part, bool | None)) or self._hides_secret(part)
            for name, part in _named_parts(value)
        )

    def _digest(self, part: Any) -> Any:
        digest = self._elements.digests.of(part)
        if not digest.is_complete or digest.outline != digest.value:
            raise _DigestWholeElement  # since the rest of its element must help to identify it
        self._use_allowance(DIGEST_BYTES // 2)
        return tagged("digest", [_signed(digest.value, self._context), self._position])


def _named_parts(value: Any) -> list[tuple[str, Any]]:
    """Return the parts of a container or a record, each with its key or field name, if any."""
    if isinstance(value, Mapping):
        return [(name_of_entry(value, key), part) for key, part in value.items()]
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return list(zip(value._fields, value, strict=True))
    if isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], str):
        return [("", value[0]), value]  # as an item of a dict is
    if isinstance(value, _SEQUENCES):
        parts = list(value)
        return [(name_of_item(parts, position), part) for position, part in enumerate(parts)]
    return [("", part) for part in serialization.stored_parts(value)]


def _common_text(elements: Sequence[Any], path: Sequence[Any]) -> str | None:
    """Return the text that every element has at the path, or None if they differ."""
    try:
        (text,) = {reduce(_step, path, element) for element in elements}
    except (LookupError, TypeError, ValueError):
        return None
    return text if type(text) is str else None


def _step(container: Any, step: Any) -> Any:
    """Index into a plain container only, since reading a `defaultdict` would change it."""
    return container[step] if type(container) in (dict, list, tuple) else None


def _signed(digest: bytes, context: BaseTaskContext) -> str:
    """Sign with a key that is not in the database, so a secret cannot be found by trying values."""
    from hashlib import blake2b

    salt = ascii((context.run.made_under, context.run.run_id)).encode()
    return blake2b(salt + digest, digest_size=16, key=context.digest_key).hexdigest()


class ElementReader:
    """Rebuilds a stored element. Digests are looked up in the list that `source` returns."""

    def __init__(self, source: Callable[[], Elements], what: str, context: BaseTaskContext) -> None:
        self._source, self._what, self._context = source, what, context
        self._seen: dict[str, Any] = {}  # the parts that the search has passed, by digest
        self._unseen: Iterator[Any] | None = None
        self._is_renewed = False

    def element(self, stored: Any) -> Any:
        """Return the element that `ElementWriter` stored, or raise `ElementLost` if it is gone."""
        if not isinstance(stored, dict | list):
            return stored
        readers = {
            "digest": lambda value: self._find(*value),
            "outline": lambda value: self._find_by_outline(*value),
            "common": lambda value: self._find_or_renew(*value),
            "xcom": self._xcom,
        }
        element = serialization.decode(as_json(stored), readers)
        if self._is_renewed and self._digest(element) not in map(self._digest, self._elements):
            raise self._lost()  # the secret may now be that of other elements
        return element

    @cached_property
    def _elements(self) -> Elements:
        return self._source()

    def _digest(self, value: Any) -> str:
        return _signed(self._elements.digests.of(value).value, self._context)

    def _xcom(self, name: list[str]) -> XComArg:
        task_id, key = name
        if task_id not in self._context.dag.task_dict:
            raise Mismatch(
                f"This instance's element is the result of task {task_id!r}, which the DAG no "
                "longer has. Clear the whole task, to expand it anew."
            )
        return XComArg(self._context.dag.task_dict[task_id], key)

    def _find(self, digest: str, position: int, *incomplete: Any) -> Any:
        if incomplete:
            return self._find_by_incomplete(digest, position, *incomplete)
        self._unseen = self._unseen or _parts_near(self._elements, position)
        if digest in self._seen:
            return self._seen[digest]
        for part in self._unseen:
            self._seen.setdefault(self._digest(part), part)
            if digest in self._seen:
                return part
        raise self._lost()

    def _find_by_incomplete(self, digest: str, position: int, length: int, is_unique: bool) -> Any:
        """Accept only a certain match, since elements that share such a digest may differ."""
        elements = self._elements
        if position < len(elements) == length and self._digest(elements[position]) == digest:
            return elements[position]
        matches = [each for each in elements if self._digest(each) == digest]
        if is_unique and len(matches) == 1:
            return matches[0]
        raise self._lost()

    def _find_or_renew(self, path: list[Any], digest: str, position: int) -> Any:
        if (text := _common_text(self._elements, path)) is None:
            return self._find(digest, position)
        self._is_renewed |= self._digest(text) != digest
        return text

    def _find_by_outline(self, outline: str, *exact: Any) -> Any:
        """Return the same value if there is one, or else the only element with that outline."""
        with suppress(ElementLost):
            return self._find(*exact)
        digests, context = self._elements.digests, self._context
        matches = [e for e in self._elements if _signed(digests.of(e).outline, context) == outline]
        if len(matches) != 1:
            raise self._lost()
        return matches[0]

    def _lost(self) -> ElementLost:
        return ElementLost(
            f"This instance's element is no longer in {self._what}, or has changed. Only its "
            "digest is stored, since it holds a secret, is large, is kept by an XCom back end, or "
            "is not plain data. Clear the whole task to expand it anew, or map over names and look "
            "each value up in the task."
        )


def _parts_near(elements: Sequence[Any], position: int) -> Iterator[Any]:
    """Yield all elements and their parts, starting nearest to where the element was."""
    seen: set[int] = set()
    for step in range(len(elements)):
        for index in (position - step, position + step, step):
            waiting = [elements[index]] if 0 <= index < len(elements) else []
            while waiting:
                if id(part := waiting.pop()) not in seen:
                    seen.add(id(part))
                    yield part
                    if type(part) is dict:
                        waiting += [*part, *part.values()]
                    elif type(part) in _SEQUENCES:
                        waiting += part
