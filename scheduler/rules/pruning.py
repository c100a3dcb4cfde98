"""The ranges of ticks that pruning leaves on record as done."""

from collections.abc import Callable, Iterable
from datetime import datetime

Range = tuple[datetime, datetime]


def merge(
    ranges: Iterable[Range], next_after: Callable[[datetime], datetime | None]
) -> list[Range]:
    """Join the ranges that no tick lies between, so that a tick which never ran stays open."""
    merged: list[Range] = []
    for first, last in sorted(ranges):
        if merged and (first <= merged[-1][1] or first == next_after(merged[-1][1])):
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return merged
