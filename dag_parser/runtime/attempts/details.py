"""Records an attempt's rendered fields and operator links, for people to look at.

All that is recorded is cut to size and masked here, before it leaves the task's process.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields as dataclass_fields
from dataclasses import is_dataclass
from datetime import date, time, timedelta
from enum import Enum
from itertools import islice
from math import isfinite
from numbers import Number
from typing import Any

from dag_parser.runtime import log
from dag_parser.runtime.context.task_context import TaskContext
from dag_parser.sdk.templates.fields import CONTAINERS, field_names, nested_fields
from dag_parser.spec import masking
from dag_parser.spec.limits import MAX_FIELD_LENGTH, MAX_FIELDS_LENGTH, MAX_LINK_LENGTH, MAX_LINKS
from dag_parser.spec.masking import MASK, is_sensitive, name_of_entry, name_of_item

LEFT_OUT = "… (the rest is left out)"
_DEEPEST = 20
_ITEM_LENGTH = 4  # what each value counts for, besides its text
_NAME_LENGTH = 200
_SEARCHED_VALUES = 5_000  # of a run's params and of pulled XComs, for those with sensitive names
_PRINTED = (Number, date, time, timedelta, os.PathLike, Enum)


class Details:
    """What one attempt has to show. `send` gets all of it, as JSON, whenever that changes."""

    def __init__(self, context: TaskContext, send: Callable[[str], None]) -> None:
        self._context, self._send = context, send
        self._fields: dict[str, Any] = {}
        self._is_rendered, self._sent = False, ""

    def after_rendering(self) -> None:
        """Record the fields before the task runs, since it may change them, or be killed."""
        self._is_rendered = True
        self._record(field_names(self._context.task))
        self._report({})

    def after_running(self) -> None:
        """Add the links, which often need the attempt's XComs, and mask secrets read since."""
        if not self._is_rendered:
            return
        task = self._context.task
        if getattr(task, "overwrite_rtif_after_execution", False):
            self._record(field_names(task))
        self._record(task._computed_fields_)
        if self._fields and masking.secrets:
            self._fields = _masked_again(self._fields)
        has_links = task.operator_extra_links or self._context.dag._has_plugin_links
        self._report(self._links() if has_links else {})

    def _record(self, names: Sequence[str]) -> None:
        task, copier = self._context.task, None
        for name in names:
            try:
                value = getattr(task, name, None)
                if value is None or (isinstance(value, (str, *CONTAINERS)) and not value):
                    continue
                copier = copier or _Copier(self._secrets())
                others = {key: each for key, each in self._fields.items() if key != name}
                used = len(json.dumps(others, ensure_ascii=False))
                copier.room = min(MAX_FIELD_LENGTH, MAX_FIELDS_LENGTH - used)
                labels = task._positional_names_() if name == "op_args" else ()
                self._fields[name] = copier.copy(value, name, labels)
            except Exception as error:  # a property or a class of the user's may raise anything
                log.write(f"The field {name} cannot be shown: {log.describe(error)}")

    def _secrets(self) -> set[bytes]:
        """Return the secrets that a field may hold, with those that the API hides by their name."""
        given = self._context["params"], self._context["ti"].pulled_by_key
        return masking.all_forms(_under_sensitive_names(given))

    def _links(self) -> dict[str, str]:
        task, links = self._context.task, {}
        for name in islice(task.extra_links, MAX_LINKS):
            try:
                url = task.get_extra_links(self._context["ti"], name)
            except Exception as error:
                log.write(f"The link {name!r} cannot be worked out: {log.describe(error)}")
                continue
            if not (url and isinstance(url, str)):
                continue
            if not url.lower().startswith(("http://", "https://")) or len(url) > MAX_LINK_LENGTH:
                rule = f"an http or https URL of at most {MAX_LINK_LENGTH:,} characters"
                log.write(f"The link {name!r} is not shown, since it is not {rule}.")
                continue
            copier = _Copier(self._secrets())
            links[copier.text(str(name)[:_NAME_LENGTH])] = copier.text(url)
        return links

    def _report(self, links: Mapping[str, str]) -> None:
        if self._fields or links:
            text = json.dumps({"fields": self._fields, "links": links}, ensure_ascii=False)
            if text != self._sent:
                self._sent = text
                self._send(text)


class _Copier:
    """Copies values as plain JSON with their secrets masked, until its room is used up."""

    def __init__(self, hidden: set[bytes]) -> None:
        self._hidden = hidden
        self.room = MAX_FIELD_LENGTH  # in characters

    def copy(self, value: Any, name: str, labels: Sequence[str] = (), depth: int = 0) -> Any:
        """Return the copy. `name` may show that it is secret, as may `labels` of a list's items."""
        self.room -= _ITEM_LENGTH
        if value is None or isinstance(value, bool):
            return value
        if is_sensitive(name):
            return MASK
        if self.room <= 0 or depth > _DEEPEST:
            return LEFT_OUT
        if isinstance(value, list | tuple | set | frozenset):
            return list(self._items(list(islice(value, self.room)), labels, depth + 1))
        if (entries := _entries_of(value)) is not None:
            return dict(self._entries(entries, depth + 1))
        text = self.text(printed := _printed(value))
        is_number = type(value) is int or (type(value) is float and isfinite(value))
        return value if is_number and text == printed and text[0] != "<" else text

    def text(self, text: str) -> str:
        """Return as much of a text as there is room for, masked."""
        room = max(self.room, 0)
        is_cut = len(text) > room
        shown = masking.for_display(text[:room], self._hidden, is_cut=is_cut)
        self.room -= max(min(len(text), room), len(shown))
        return shown + LEFT_OUT if is_cut else shown

    def _items(self, items: Sequence[Any], labels: Sequence[str], depth: int) -> Iterator[Any]:
        for n, item in enumerate(items):
            if self.room <= 0:
                yield LEFT_OUT
                return
            name = labels[n] if n < len(labels) else _option_before(items, n)
            yield self.copy(item, name, (), depth)

    def _entries(self, entries: Mapping[Any, Any], depth: int) -> Iterator[tuple[str, Any]]:
        for key, item in entries.items():
            if self.room <= 0:
                yield "…", LEFT_OUT
                return
            yield self.text(_printed(key)), self.copy(item, name_of_entry(entries, key), (), depth)


def _option_before(items: Sequence[Any], position: int) -> str:
    option = name_of_item(items, position)
    return "" if "=" in option else option[:_NAME_LENGTH]


def _entries_of(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, dict):
        return value
    if isinstance(value, str | int | float):
        return None
    names: Iterable[str] = nested_fields(value)
    if is_dataclass(value) and not isinstance(value, type):
        names = [each.name for each in dataclass_fields(value) if each.repr]
    return {name: getattr(value, name, None) for name in names} or None


def _printed(value: object) -> str:
    """Return a value's text, or only its class if printing it could be slow or reveal a secret."""
    if isinstance(value, int) and value.bit_length() > 1_000:
        return "<a very large int>"
    is_plain = value is None or isinstance(value, (str, *_PRINTED))
    if is_plain or type(value).__name__ == "UUID":  # `uuid` is slow to import
        return str(value)
    return f"<{type(value).__name__}>"


def _under_sensitive_names(value: object) -> Iterator[str]:
    waiting = [(value, False)]
    for item, is_secret in waiting:  # breadth first, so that a long list hides nothing beside it
        room = max(
            _SEARCHED_VALUES - len(waiting), 20 if len(waiting) < 2 * _SEARCHED_VALUES else 0
        )
        if isinstance(item, Mapping):
            for key, part in islice(item.items(), room):
                waiting.append((part, is_secret or is_sensitive(name_of_entry(item, key))))
        elif isinstance(item, list | tuple):
            waiting += [(part, is_secret) for part in islice(item, room)]
        elif is_secret and type(item) in (str, int):
            yield _printed(item)


def _masked_again(value: Any) -> Any:
    if isinstance(value, dict):
        return {masking.masked(key): _masked_again(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked_again(item) for item in value]
    return masking.masked(value) if isinstance(value, str) else value
