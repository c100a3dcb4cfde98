"""Cuts a list, or the rows of a query, into numbered pages."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from scheduler.store.db.batches import AnySelect


class Page(NamedTuple):
    """One page of a list, with the length of the whole."""

    rows: Sequence[Any]
    number: int  # from 1
    size: int
    total: int

    @property
    def offset(self) -> int:
        """How many rows of the whole list come before this page."""
        return (self.number - 1) * self.size

    @property
    def last(self) -> int:
        """The number of the last page, which is 1 for an empty list."""
        return max(1, -(-self.total // self.size))


def _nearest(number: int, size: int, total: int) -> Page:
    """Return a page without rows. A number past the end means the last, since lists shrink."""
    page = Page((), number, size, total)
    return page._replace(number=min(max(number, 1), page.last))


def page_of(items: Sequence[Any], number: int, size: int) -> Page:
    """Return one page of a list that is in memory."""
    page = _nearest(number, size, len(items))
    return page._replace(rows=items[page.offset : page.offset + size])


def query_page(conn: Connection, query: AnySelect, number: int, size: int) -> Page:
    """Count a query's rows, and fetch one page of them."""
    counting = select(func.count()).select_from(query.order_by(None).subquery())
    page = _nearest(number, size, conn.execute(counting).scalar_one())
    if not page.total:
        return page
    return page._replace(rows=conn.execute(query.offset(page.offset).limit(size)).all())
