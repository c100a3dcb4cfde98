"""A zone's history, cut into spans in which wall time is UTC plus a constant.

Times are whole seconds since `ORIGIN`. A tzinfo does not publish its transitions, so they are found
by probing it, a block of about a year at a time, and remembered.
"""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from dag_parser.timetables.microseconds import LAST_SECOND, ORIGIN, SECONDS_PER_DAY

_SECOND = timedelta(seconds=1)
# The time between two probes. In the tz database, a zone's changes of offset are further apart than
# this, so none is missed. No change moves the clocks this far either, so `_block` need only look
# back by one probe to find repeated wall times.
_PROBE = 3 * SECONDS_PER_DAY
_BLOCK = 128 * _PROBE


class OffsetSpan(NamedTuple):
    """A period in which a zone has one offset from UTC."""

    start: int
    end: int  # exclusive
    offset: int
    skipped: int  # seconds of wall time that the clocks jumped over at `start`
    repeated: bool  # the clocks went back, and have shown these wall times before


def forwards(zone: tzinfo, first: int, last: int) -> Iterator[OffsetSpan]:
    """Yield the spans that hold any second from `first` through `last`, oldest first."""
    for index in range(first // _BLOCK, last // _BLOCK + 1):
        for span in _block(zone, index):
            if span.end > first and span.start <= last:
                yield span


def backwards(zone: tzinfo, last: int) -> Iterator[OffsetSpan]:
    """Yield the span that holds `last`, and then every one before it."""
    for index in range(last // _BLOCK, -1, -1):
        for span in reversed(_block(zone, index)):
            if span.start <= last:
                yield span


@lru_cache(maxsize=8192)
def _block(zone: tzinfo, index: int) -> tuple[OffsetSpan, ...]:
    start, end = index * _BLOCK, (index + 1) * _BLOCK
    # Begin early: a repeated hour may reach into this block from the one before.
    opened, skipped, repeats_until = start - _PROBE, 0, start - _PROBE
    offset = _offset_at(zone, opened)
    found = []
    for change in [*_changes(zone, opened, end), end]:
        found.append(OffsetSpan(opened, repeats_until, offset, 0, True))
        found.append(OffsetSpan(repeats_until, change, offset, skipped, False))
        jump = _offset_at(zone, change) - offset
        opened, offset = change, offset + jump
        skipped, repeats_until = max(jump, 0), change + max(-jump, 0)
    clipped = (
        span._replace(
            start=max(span.start, start),
            end=min(span.end, end),
            skipped=span.skipped if span.start >= start else 0,
        )
        for span in found
    )
    return tuple(span for span in clipped if span.start < span.end)


def _changes(zone: tzinfo, after: int, through: int) -> Iterator[int]:
    """Yield the first second of each new offset."""
    if zone.utcoffset(None) is not None:  # only a zone with one offset can answer without a date
        return
    offset = _offset_at(zone, after)
    for probe in range(after + _PROBE, through + 1, _PROBE):
        probed = _offset_at(zone, probe)
        if probed != offset:
            seconds = range(probe - _PROBE, probe + 1)
            yield seconds[bisect_left(seconds, True, key=lambda s: _offset_at(zone, s) != offset)]
            offset = probed


def _offset_at(zone: tzinfo, second: int) -> int:
    if not SECONDS_PER_DAY <= second <= LAST_SECOND - SECONDS_PER_DAY:
        # The wall time might not fit in a datetime.
        second = min(max(second, SECONDS_PER_DAY), LAST_SECOND - SECONDS_PER_DAY)
    offset = (ORIGIN + timedelta(0, second)).astimezone(zone).utcoffset()
    return offset // _SECOND if offset else 0
