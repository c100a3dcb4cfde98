"""Descriptors that the SDK's classes share."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class OverridableProperty(Generic[T]):
    """A property that a subclass's `__init__` may replace with an attribute of its own."""

    def __init__(self, derive: Callable[[Any], T], doc: str | None = None) -> None:
        self._derive, self.__doc__ = derive, doc or derive.__doc__

    def __get__(self, instance: object, owner: type) -> T:
        return self if instance is None else self._derive(instance)  # type: ignore[return-value]
