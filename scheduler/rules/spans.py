"""Arithmetic on half-open spans of time, and on lists of them.

A list is *merged* if its spans are sorted, not empty, and neither overlap nor touch.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from operator import itemgetter

Span = tuple[datetime, datetime]
Spans = Sequence[Span]

# Before and after every run, with room for a time zone's offset.
BEGINNING, END = datetime(2, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
FOREVER = END - BEGINNING


def merged(spans: Iterable[Span]) -> list[Span]:
    """Return the times that any of the spans covers, as a merged list."""
    found: list[Span] = []
    for start, end in sorted(spans):
        if start >= end:
            continue
        if not found or start > found[-1][1]:
            found.append((start, end))
        elif end > found[-1][1]:
            found[-1] = found[-1][0], end
    return found


def hull(spans: Iterable[Span]) -> Span:
    """Return the shortest span that contains all of these. There must be at least one."""
    starts, ends = zip(*spans, strict=True)
    return min(starts), max(ends)


def _from(spans: Spans, at: datetime) -> int:
    """Return the index of the first span of a merged list that ends after the instant."""
    return bisect_right(spans, at, key=itemgetter(1))


def overlap(spans: Iterable[Span], others: Spans) -> bool:
    """Return whether any of the spans shares some time with the merged list `others`."""
    return any(
        (index := _from(others, start)) < len(others) and others[index][0] < end
        for start, end in spans
    )


def without(spans: Iterable[Span], others: Spans) -> list[Span]:
    """Return the parts of the spans that the merged list `others` does not cover."""
    left = []
    for start, end in spans:
        index = _from(others, start)
        while start < end and index < len(others) and others[index][0] < end:
            if start < others[index][0]:
                left.append((start, others[index][0]))
            start, index = others[index][1], index + 1
        if start < end:
            left.append((start, end))
    return left


def within(spans: Iterable[Span], window: Span) -> list[Span]:
    """Return the parts of the spans that lie in the window."""
    low, high = window
    return [(max(start, low), min(end, high)) for start, end in spans if start < high and end > low]


def later(at: datetime, by: timedelta) -> datetime:
    """Add a length of time, stopping at `END`."""
    return at + by if by < END - at else END


def read_by(spans: Spans, lookback: timedelta) -> Spans:
    """Return what runs of these spans read of a dataset with this lookback."""
    if not lookback:
        return spans
    return [(start - min(lookback, start - BEGINNING), end) for start, end in spans]


def readers_of(spans: Spans, lookback: timedelta) -> Spans:
    """Return the times whose runs read these spans of a dataset with this lookback."""
    return [(start, later(end, lookback)) for start, end in spans] if lookback else spans


def coalesced(spans: Spans, most: int) -> Spans:
    """Close the smallest gaps of a merged list, until it has at most `most` spans."""
    if len(spans) <= most:
        return spans
    gaps = [(spans[index][1], spans[index + 1][0]) for index in range(len(spans) - 1)]
    gaps.sort(key=lambda gap: gap[0] - gap[1])
    return without([hull(spans)], sorted(gaps[: most - 1]))
