"""Runs drawn along a line of time, one character for each stretch of it."""

import math
from collections.abc import Iterable
from datetime import datetime

IDLE, SOME, ALL = ".", "+", "#"


def bar(
    spans: Iterable[tuple[datetime, datetime]], start: datetime, end: datetime, width: int
) -> str:
    """Each character says whether a run is active for none, some or all of its stretch."""
    stretch = (end - start).total_seconds() / width or 1
    busy: list[list[float]] = []
    for span in sorted(spans):
        left, right = (min(max((at - start).total_seconds() / stretch, 0), width) for at in span)
        if busy and left <= busy[-1][1]:
            busy[-1][1] = max(busy[-1][1], right)
        else:
            busy.append([left, right])
    cells = [IDLE] * width
    for left, right in busy:
        first = min(int(left), width - 1)
        for index in range(first, max(math.ceil(right), first + 1)):
            cells[index] = ALL if left <= index and index + 1 <= right else SOME
    return "".join(cells)
