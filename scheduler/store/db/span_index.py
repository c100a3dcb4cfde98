"""Stores the spans of time that a row covers, and finds the rows that overlap a span.

An index on where rows end bounds such a search on one side only. So each row also has a scale,
which says how far back from its end it may reach, and a search reads one short range per scale.
"""

from bisect import bisect_left
from datetime import datetime, timedelta
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Table, bindparam, literal_column, select, union_all

from scheduler.rules.schedules.schedule import RunDates
from scheduler.rules.spans import Span, Spans, later
from scheduler.store.db.batches import AnySelect

# By scale, the furthest reach: from 17 minutes to 35,000 years. These are part of the format.
REACHES = [timedelta(seconds=32**power) for power in range(2, 9)]

_spans = msgspec.json.Decoder(list[Span])


def as_text(spans: Spans) -> str:
    """Return spans as JSON."""
    return msgspec.json.encode(spans).decode()


def from_text(text: str) -> list[Span]:
    """Return the spans that `as_text` stored."""
    return _spans.decode(text)


def scale_of(spans: Spans, end: datetime) -> int | None:
    """Return the scale of a row with these merged spans. With none, it is left out of the index."""
    return bisect_left(REACHES, end - spans[0][0]) if spans else None


def stored(spans: Spans, dates: RunDates) -> tuple[str | None, int | None]:
    """Return a run's or an event's `spans`, empty if that is its data interval, and its scale."""
    text = None if list(spans) == dates.spans else as_text(spans)
    return text, scale_of(spans, dates.data_interval_end)


def restored(text: str | None, start: datetime, end: datetime) -> Spans:
    """Return the spans of a run or an event, given its `spans` and its data interval."""
    return from_text(text) if text else [(start, end)] if start < end else []


def at_scale(table: Table, scale: int) -> ColumnElement[bool]:
    """Return a condition that SQL's planner can match with an index on the scales."""
    return table.c.span_scale == literal_column(str(scale))


def overlapping(table: Table, owner: str, end: str, *columns: str) -> AnySelect:
    """Return a query for `parameters`. It may also give some rows that only come near the span."""
    ends, of_owner = table.c[end], table.c[owner] == bindparam("owner")
    each = (
        select(*table.c[*columns]).where(
            of_owner, at_scale(table, n), ends > bindparam("start"), ends < bindparam(f"end_{n}")
        )
        for n in range(len(REACHES))
    )
    return select(union_all(*each).subquery())


def parameters(owner: str, span: Span) -> dict[str, Any]:
    """Return the parameters that make an `overlapping` query search one DAG or dataset."""
    ends = {f"end_{n}": later(span[1], reach) for n, reach in enumerate(REACHES)}
    return {"owner": owner, "start": span[0], **ends}
