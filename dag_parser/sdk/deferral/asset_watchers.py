"""Asset watchers, which turn the events of a deferral trigger into events of an asset."""

from __future__ import annotations

import json
from collections.abc import Iterable
from datetime import date, time, timedelta
from enum import Enum
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from dag_parser.sdk.deferral.base_trigger import BaseEventTrigger, serialize_trigger
from dag_parser.sdk.definition import checks
from dag_parser.spec.triggers import AssetWatcherSpec

if TYPE_CHECKING:
    from dag_parser.sdk.datasets import Dataset

# A watcher's id is a hash that includes its trigger's path, so the built-in paths must not change.
_STORED_MODULES = {"dag_parser.sdk.sensors.filesystem": "dag_parser.dynamic.waiting.files"}


class AssetWatcher:
    """Turns each event of `trigger` into an asset event, while an unpaused DAG awaits the asset.

    For example: `Asset("inbox", watchers=[AssetWatcher("flag", FileDeleteTrigger("/tmp/flag"))])`.
    """

    def __init__(self, name: str, trigger: BaseEventTrigger) -> None:
        if not isinstance(trigger, BaseEventTrigger):
            wanted = "a BaseEventTrigger, which fires only once for each thing that happens"
            raise checks.wrong("A watcher's trigger", type(trigger), wanted)
        self.name, self.trigger = checks.identifier("A watcher's name", name), trigger

    def spec(self, asset: Dataset) -> AssetWatcherSpec:
        """Return what is stored for watching `asset`, with a digest of the trigger's arguments."""
        module, name, arguments = serialize_trigger(self.trigger)
        path = f"{_STORED_MODULES.get(module, module)}.{name}"
        digest = sha256(json.dumps([path, _comparable(arguments)]).encode()).hexdigest()[:16]
        return AssetWatcherSpec(
            overlap="queue", name=self.name, uris=asset.addresses, trigger=path, digest=digest
        )


def _comparable(value: object) -> object:
    """Return JSON that is the same at each import, unlike a set's order or an object's address."""
    if isinstance(value, dict):
        return sorted(([repr(key), _comparable(item)] for key, item in value.items()), key=repr)
    if isinstance(value, set | frozenset):
        return sorted(map(_comparable, value), key=repr)
    if isinstance(value, list | tuple):
        return [_comparable(item) for item in value]
    if isinstance(value, Enum | date | time | timedelta):
        return str(value)
    if type(value).__repr__ is object.__repr__:
        return [type(value).__name__, _comparable(getattr(value, "__dict__", None))]
    return getattr(value, "__qualname__", None) or repr(value)


def watcher_list(given: object) -> list[AssetWatcher]:
    """Check the argument `watchers`, and return it as a list."""
    watchers: list[Any] = list(given) if isinstance(given, Iterable) else [given]
    for watcher in watchers:
        if not isinstance(watcher, AssetWatcher):
            raise checks.wrong("Each of watchers", watcher, "an AssetWatcher(name, trigger)")
    return watchers
