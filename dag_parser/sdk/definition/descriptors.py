from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic

from dag_parser.sdk.tasks.arguments import T

if TYPE_CHECKING:
    pass


class OverridableProperty(Generic[T]):
    """A property that a subclass's `__init__` may replace with an attribute of its own."""

    def __init__(self, derive: Callable[[Any], T]) -> None:
        self._derive, self.__doc__ = derive, derive.__doc__

    def __get__(self, instance: object, owner: type) -> T:
        return self if instance is None else self._derive(instance)  # type: ignore[return-value]
