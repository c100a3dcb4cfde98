"""A custom timetable as the scheduler has it: ticks that ingest worked out and stored."""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from msgspec import msgpack

from dag_parser.spec.schedule import PrecomputedTicks
from dag_parser.timetables.base import DatesTimetable
from dag_parser.timetables.microseconds import MICROSECOND, ORIGIN, to_micros

PAGE = 5_000
YEARS_AHEAD = 2
MAX_TICKS = 200_000


class Entry(NamedTuple):
    """One tick of a custom timetable, with its data interval."""

    tick: datetime
    interval: tuple[datetime, datetime] | None  # None: back to the tick before


def precompute(entries: Iterable[Entry], now: datetime) -> PrecomputedTicks:
    """Pack all past ticks, and then two years or a whole page of them, whichever is less.

    Both limits move in steps, so that most ingests come to the same bytes and make no version.
    """
    ticks: list[int] = []
    starts: list[int] = []
    ends: list[int] = []
    past, runs_out_at = 0, None
    for tick, interval in entries:
        past += tick <= now
        if tick.year > now.year + YEARS_AHEAD or len(ticks) >= min(
            (past // PAGE + 2) * PAGE, MAX_TICKS
        ):
            runs_out_at = tick
            break
        ticks.append(to_micros(tick))
        if interval:
            starts.append(to_micros(interval[0]))
            ends.append(to_micros(interval[1]))
    # Differences repeat, so years of ticks pack into a few hundred bytes.
    steps = [[b - a for a, b in pairwise([0, *column])] for column in (ticks, starts, ends)]
    return PrecomputedTicks(zlib.compress(msgpack.encode(steps)), len(ticks), runs_out_at)


class PrecomputedTimetable(DatesTimetable):
    """Ticks at the stored instants, each with its own data interval if the timetable gave any."""

    def __init__(self, expansion: PrecomputedTicks) -> None:
        steps = msgpack.decode(zlib.decompress(expansion.packed), type=list[list[int]])
        self._ticks, self._starts, self._ends = (list(accumulate(column)) for column in steps)
        self.has_intervals = bool(self._starts)

    def interval(self, tick: datetime) -> tuple[datetime, datetime] | None:
        """Return a tick's stored data interval, or None if it has none or is not a tick."""
        index = bisect_left(self._ticks, to_micros(tick))
        if index >= len(self._starts) or self._ticks[index] != to_micros(tick):
            return None
        return _instant(self._starts[index]), _instant(self._ends[index])

    def first_dated_from(self, date: datetime) -> datetime | None:
        """Return the first tick whose data interval starts at or after `date`, or None."""
        return _at(self._ticks, bisect_left(self._starts, to_micros(date)))

    def last_dated_through(self, date: datetime) -> datetime | None:
        """Return the last tick whose data interval starts at or before `date`, or None."""
        return _at(self._ticks, bisect_right(self._starts, to_micros(date)) - 1)

    def continues(self, earlier: "PrecomputedTimetable") -> bool:
        """Return whether it begins with all the ticks of `earlier`, and so only extends it."""
        return self._ticks[: len(earlier._ticks)] == earlier._ticks


@lru_cache(maxsize=256)
def unpack(expansion: PrecomputedTicks) -> PrecomputedTimetable:
    """Return the timetable of these stored ticks."""
    return PrecomputedTimetable(expansion)


def _at(ticks: Sequence[int], index: int) -> datetime | None:
    return _instant(ticks[index]) if 0 <= index < len(ticks) else None


def _instant(micros: int) -> datetime:
    return ORIGIN + micros * MICROSECOND
