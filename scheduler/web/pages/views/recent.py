"""Keeps the values that were used last, of those that are slow to make and never change."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, Protocol, TypeVar


class _Sized(Protocol):
    @property
    def size(self) -> int:
        """How much the value holds."""


T = TypeVar("T", bound=_Sized)


class Recent:
    """A cache that drops its least recently used values once their sizes add up to `capacity`."""

    def __init__(self, capacity: int) -> None:
        self._room, self._lock = capacity, Lock()
        self._values: dict[Hashable, Any] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return the value of a key, which is made if it is not kept."""
        value: T = self._values.get(key) or make()
        with self._lock:
            if self._values.pop(key, None) is None:
                self._room -= value.size + 1
            self._values[key] = value
            while self._room < 0 and len(self._values) > 1:
                self._room += self._values.pop(next(iter(self._values))).size + 1
        return value
