"""What a mapped task or group is expanded over.

Each instance is stored with its own elements, as its item. So none of them pulls a whole XCom, and
none depends on the DAG file giving the same list at another import.

An item is "=" and a JSON object with an entry for each key of `expand`:

    ["xcom", layout, token]       from an XCom: see `XComArg.tokens`
    ["file", position, element]   from a list in the DAG file: see `stored_elements`
    ["run", position, element]    from a param or a group's argument
    ["backend", position, digest] from an XCom that a back end keeps out of the database

The first release stored a JSON list with a token or a position for each key.
"""

from __future__ import annotations

import json
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from dag_parser.sdk.context import BaseTaskContext, Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import PiFlowFail, TaskFailure
from dag_parser.sdk.mapping.stored_elements import (
    DIGEST_BYTES,
    ElementReader,
    Elements,
    ElementWriter,
    Mismatch,
    as_json,
)
from dag_parser.sdk.templates.fields import is_reference, leaves_of
from dag_parser.sdk.xcom import serialization
from dag_parser.sdk.xcom.xcom_arg import NotMappable, XComArg
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_STORED_ELEMENT_BYTES
from dag_parser.spec.task import MAX_INSTANCES, MAX_ITEMS_BYTES

EXPAND_KWARGS = ""  # the one key of `expand_kwargs`, whose elements are dicts of arguments
_PREFIX = "="

Columns = dict[int, list[str]]  # the entries for lists of the DAG file, by the lists' ids


class TooMany(TaskFailure, PiFlowFail):
    """An expansion would pass the limit on instances, or on the size of their arguments."""


class DagFileList(Elements):
    """A copy of a list or dict in the DAG file. All tasks mapped over the same object share it."""

    _by_id: ClassVar[WeakValueDictionary[int, DagFileList]] = WeakValueDictionary()

    def __init__(self, original: Any) -> None:
        super().__init__(original.items() if isinstance(original, Mapping) else original)
        self._original = original  # which keeps its id from being reused
        self.is_shared = False

    @classmethod
    def of(cls, original: Any) -> DagFileList:
        """Return a copy of the list or dict, or the earlier copy if it has not changed since."""
        copy, earlier = cls(original), cls._by_id.get(id(original))
        if earlier is not None and len(earlier) == len(copy):
            is_pairs = isinstance(original, Mapping)
            same = _is_same_pair if is_pairs else operator.is_
            if isinstance(original, range) or all(map(same, earlier, copy)):
                earlier.is_shared = True
                return earlier
        cls._by_id[id(original)] = copy
        return copy


def _is_same_pair(one: Iterable[object], other: Iterable[object]) -> bool:
    return all(map(operator.is_, one, other))


class Expansion:
    """The lists, task results and params that one call of `expand` was given, by key."""

    def __init__(self, sources: Mapping[str, object]) -> None:
        if not sources:
            raise DefinitionError("expand() needs something to map over, as in expand(x=[1, 2]).")
        self.sources = {key: _source(key, value) for key, value in sources.items()}
        written = [len(source) for source in self.sources.values() if isinstance(source, list)]
        if (count := math.prod(written)) > MAX_INSTANCES:
            raise DefinitionError(_past_the_limit(count))

    def items(self, context: BaseTaskContext, known: Columns, copies: int = 1) -> tuple[str, ...]:
        """Return an item for each instance, in one of `copies` instances of the outer groups.

        The entries for a list in the file are taken from `known`, or else are made and added to it.
        """
        lists: dict[str, Any] = {
            key: known[id(source)] if id(source) in known else _elements(source, context)
            for key, source in self.sources.items()
        }
        count = math.prod(map(len, lists.values()))
        check_size(count, 0)
        if not count:
            return ()
        # Half of the limit, which leaves room for elements of XComs: those are always stored.
        share = MAX_ITEMS_BYTES // 2 // (count * copies * len(lists))
        allowance = max(DIGEST_BYTES, min(share, MAX_STORED_ELEMENT_BYTES))
        columns = []
        for key, source in self.sources.items():
            if lists[key] is known.get(id(source)):
                entries = lists[key]
            else:
                entries = _entries(source, lists[key], key, allowance, context)
            if isinstance(source, DagFileList):
                if max(map(len, entries)) > allowance + DIGEST_BYTES:
                    entries = [self._within(allowance, key, each, context) for each in entries]
                known[id(source)] = entries
            label = as_json(key)
            columns.append([f"{label}:{entry}" for entry in entries])
        check_size(count, sum(sum(map(len, each)) * count // len(each) for each in columns))
        return tuple(f"{_PREFIX}{{{','.join(row)}}}" for row in product(*columns))

    def is_empty(self, context: Context) -> bool:
        """Return whether a list that the run gives is empty or, if it gives none, a file's list."""
        lists = [_elements(source, context) for source in self.sources.values()]
        return not all([each for each in lists if not isinstance(each, DagFileList)] or lists)

    def columns_in(self, items: Iterable[str]) -> Columns:
        """Return the entries for the file's lists, as they were when these items were made."""
        found: dict[int, dict[int, str]] = {}
        for item in items:
            entries = json.loads(item[1:]) if item.startswith(_PREFIX) else {}
            for key, entry in entries.items():
                if entry[0] == "file" and isinstance(source := self.sources.get(key), list):
                    column = found.setdefault(id(source), {})
                    if entry[1] not in column:
                        column[entry[1]] = as_json(entry)
        return {name: [column[n] for n in sorted(column)] for name, column in found.items()}

    def shortened(self, item: str, context: BaseTaskContext) -> str:
        """Return the item with its larger elements replaced by digests."""
        if not item.startswith(_PREFIX):
            return item
        entries = (
            f"{as_json(key)}:{self._within(DIGEST_BYTES, key, as_json(entry), context)}"
            for key, entry in json.loads(item[1:]).items()
        )
        return f"{_PREFIX}{{{','.join(entries)}}}"

    def _within(self, allowance: int, key: str, entry: str, context: BaseTaskContext) -> str:
        """Return the entry, with a digest in place of a file's element that passes `allowance`."""
        if len(entry) <= allowance + DIGEST_BYTES or key not in self.sources:
            return entry
        kind, position, stored = json.loads(entry)
        if kind != "file":
            return entry
        writer = ElementWriter(Elements([self._element(key, stored, context)]), key, 0, context)
        return f'["file",{position},{writer.digested(0, position)}]'

    def arguments(self, item: str, context: BaseTaskContext) -> tuple[dict[str, Any], list[Any]]:
        """Return one instance's arguments, and the parts of them that came from the run."""
        data: list[Any] = []

        def resolved(value: Any) -> Any:
            if is_reference(value):
                data.append(value := value.resolve(context))
            return value

        values = {}
        read = self._stored if item.startswith(_PREFIX) else self._stored_by_first_release
        for key, is_written, value in read(item, context):
            values[key] = map_leaves(value, resolved) if is_written else value
            data += [] if is_written else [value]
        if EXPAND_KWARGS in values:
            values = checks.named_values("Each element for expand_kwargs()", values[EXPAND_KWARGS])
        return values, data

    def _stored(self, item: str, context: BaseTaskContext) -> Iterable[tuple[str, bool, Any]]:
        """Yield each key, whether its value is written in the file, and the value."""
        entries = json.loads(item[1:])
        renamed = [entry for key, entry in entries.items() if key not in self.sources]
        if len(entries) != len(self.sources):
            raise _mismatch()
        for key, source in self.sources.items():
            kind, detail, stored = entries.get(key) or renamed.pop(0)
            if kind in ("file", "run"):
                yield key, kind == "file", self._element(key, stored, context)
            elif not isinstance(source, XComArg):
                raise _mismatch()
            elif kind == "backend":
                yield key, False, source.element(self._element(key, stored, context))
            elif detail == source._layout_():
                yield key, False, source.element(serialization.decode(as_json(stored)))
            else:
                raise _mismatch()

    def _element(self, key: str, stored: Any, context: BaseTaskContext) -> Any:
        source = self.sources[key]
        what = f"the list for {_describe_call(key)}"
        return ElementReader(lambda: _elements(source, context), what, context).element(stored)

    def _stored_by_first_release(
        self, item: str, context: BaseTaskContext
    ) -> Iterable[tuple[str, bool, Any]]:
        if len(tokens := serialization.decode(item)) != len(self.sources):
            raise _mismatch()
        for (key, source), token in zip(self.sources.items(), tokens, strict=True):
            if not isinstance(source, list):
                yield key, False, source.element(token) if isinstance(source, XComArg) else token
            elif token < len(source):
                yield key, True, source[token]
            else:
                raise TaskFailure(
                    "The list to map over is shorter than when the task was expanded. "
                    "Clear the whole task, to expand it anew."
                )


def _mismatch() -> Mismatch:
    return Mismatch(
        "The arguments of expand() have changed since this instance was made, and its own no "
        "longer fit. Clear the whole task or group, to expand it anew."
    )


def _describe_call(key: str) -> str:
    return f"expand({key}=)" if key else "expand_kwargs()"


def _source(key: str, value: Any) -> Any:
    value = getattr(value, "output", value)  # a task stands for its result
    if is_reference(value):
        return value
    is_list = isinstance(value, Sequence) and not isinstance(value, str | bytes)
    if not (is_list or (isinstance(value, Mapping) and key != EXPAND_KWARGS)):
        raise checks.wrong(
            f"The value for {_describe_call(key)}", value, "a list, or a task's result"
        )
    if len(value) > MAX_INSTANCES:
        raise DefinitionError(_past_the_limit(len(value)))
    return DagFileList.of(value)


def _elements(source: Any, context: Context) -> Elements:
    """Return the source's elements as they are now. For an XCom, return its tokens."""
    if isinstance(source, DagFileList):
        return source
    if isinstance(source, XComArg):
        return Elements(source.tokens(context))
    value = source.resolve(context)
    if not isinstance(value, Mapping | Sequence) or isinstance(value, str | bytes):
        raise NotMappable(str(checks.wrong("The value to map over", value, "a list or a dict")))
    check_size(len(value), 0)
    return Elements(value.items() if isinstance(value, Mapping) else value)


def _entries(
    source: Any, elements: Elements, key: str, allowance: int, context: BaseTaskContext
) -> list[str]:
    if isinstance(source, XComArg) and not context.dag._xcom_backend:
        layout = as_json(source._layout_())
        tokens = (serialization.encode(token, "An element to map over") for token in elements)
        return [f'["xcom",{layout},{token}]' for token in tokens]
    writer, positions = ElementWriter(elements, key, allowance, context), range(len(elements))
    if isinstance(source, XComArg):
        return [f'["backend",{n},{writer.digested(n)}]' for n in positions]
    kind = "file" if isinstance(source, DagFileList) else "run"
    return [f'["{kind}",{n},{writer.stored(n)}]' for n in positions]


def check_size(count: int, size: int) -> None:
    """Raise `TooMany` if a task has too many instances, or their items have too many bytes."""
    if count > MAX_INSTANCES:
        raise TooMany(_past_the_limit(count))
    if size > MAX_ITEMS_BYTES:
        raise TooMany(
            f"The instances' arguments come to {size:,} bytes, and the limit is "
            f"{MAX_ITEMS_BYTES:,}. Map over names, and pass what is shared to partial()."
        )


def _past_the_limit(count: int) -> str:
    return (
        f"This would make {count:,} instances, and the limit is {MAX_INSTANCES:,}. "
        "Map over batches of elements."
    )


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """Copy nested dicts, lists, tuples and sets, applying `change` to each value in them."""
    if type(value) is dict:
        return {key: map_leaves(item, change) for key, item in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(map_leaves(item, change) for item in value)
    return change(value)


class LiteralText:
    """Text from the run in a templated field. The renderer unwraps it without rendering it."""

    def __init__(self, text: str) -> None:
        self._text = text

    def resolve(self, context: Context) -> str:
        """Return the text as it is. The renderer calls this in place of rendering it."""
        return self._text


def protect_from_rendering(data: object) -> Callable[[Any], Any]:
    """Return a function that wraps text from `data` in `LiteralText`.

    It also wraps any text that contains a part of `data` which looks like a template.
    """
    texts = {leaf for leaf in leaves_of(data) if isinstance(leaf, str)}
    marked = [text for text in texts if "{{" in text or "{%" in text or "{#" in text]

    def protect(leaf: Any) -> Any:
        is_data = isinstance(leaf, str) and (leaf in texts or any(t in leaf for t in marked))
        return LiteralText(leaf) if is_data else leaf

    return protect
