"""Returning long lists a page at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Generic, TypeVar, cast

from fastapi import Depends, Query
from pydantic import BaseModel

T = TypeVar("T")

MAX_PAGE = 1_000
MAX_OFFSET = 100_000


class Page(BaseModel, Generic[T]):
    """A part of a list. `next_offset` is where the next part starts, or null after the last."""

    items: list[T]
    next_offset: int | None


@dataclass
class Paging:
    """The query parameters that choose a page."""

    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100
    offset: Annotated[int, Query(ge=0, le=MAX_OFFSET)] = 0

    def of(self, rows: Iterable[T]) -> Page[T]:
        """Return the page of these rows that the query asks for."""
        end = self.offset + self.limit
        items = list(islice(rows, self.offset, end + 1))
        next_offset = end if len(items) > self.limit else None
        # FastAPI validates a dict as the route's return type, and that is what masks its items.
        return cast("Page[T]", {"items": items[: self.limit], "next_offset": next_offset})

    def newest_first(self, newest: Callable[[int], Sequence[T]]) -> Page[T]:
        """Page backwards in time. `newest(n)` returns the newest n rows, oldest first."""
        return self.of(reversed(newest(self.offset + self.limit + 1)))


Paged = Annotated[Paging, Depends()]
