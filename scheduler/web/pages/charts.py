"""Lays out timelines. Positions are percentages, so that a chart fits any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from scheduler.store.runs.dag_runs import RunRow
from scheduler.web.pages.filters import length, when

_MINUTE, _HOUR, _DAY = 60, 3_600, 86_400
_STEPS = (
    *(0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30),
    *(n * _MINUTE for n in (1, 2, 5, 10, 15, 30)),
    *(n * _HOUR for n in (1, 2, 3, 6, 12)),
)
_MARKS = 7
_LAST_LABEL = 0.95  # further right, a label would not fit


@dataclass(frozen=True)
class Axis:
    """A span of time along the width of a chart."""

    start: datetime
    end: datetime

    @property
    def _seconds(self) -> float:
        return max((self.end - self.start).total_seconds(), _STEPS[0])

    def _fraction(self, at: datetime) -> float:
        return min(max((at - self.start).total_seconds() / self._seconds, 0), 1)

    def bar(self, start: datetime, end: datetime | None) -> tuple[str, str]:
        """Return the position and the width of a bar. With no `end`, it reaches the right edge."""
        return bar(self._fraction(start), self._fraction(end or self.end))

    def elapsed_marks(self) -> list[tuple[str, str]]:
        """Return the position and the label of each mark, at round times since the start."""
        least = self._seconds / _MARKS
        step = next((each for each in _STEPS if each >= least), _DAY * math.ceil(least / _DAY))
        marks = (n * step for n in range(int(self._seconds * _LAST_LABEL / step) + 1))
        return [
            (f"{at / self._seconds:.2%}", length(timedelta(seconds=at)) if at else "0")
            for at in marks
        ]

    def hour_marks(self, zone: tzinfo) -> list[tuple[str, str]]:
        """Return the position and the label of a mark at every third hour of the zone's day."""
        first = self.start.astimezone(zone).replace(minute=0, second=0, microsecond=0)
        hours = (first + timedelta(hours=n) for n in range(1, int(self._seconds / _HOUR) + 1))
        return [
            (f"{self._fraction(at):.2%}", when(at, zone, "%H:%M" if at.hour else "%a %d"))
            for at in hours
            if at.hour % 3 == 0 and self._fraction(at) < _LAST_LABEL
        ]


def relative_lengths(runs: Sequence[RunRow], now: datetime) -> list[float]:
    """Return how long each run took, as a fraction of the longest."""
    spans = [(run.ended_at or now) - (run.started_at or run.ended_at or now) for run in runs]
    return [max(span / (max(spans) or timedelta.max), 0) for span in spans]


def bar(left: float, right: float) -> tuple[str, str]:
    """Return the position and the width of a bar, which is never too thin to see."""
    width = max(right - left, 0.004)
    return f"{min(left, 1 - width):.2%}", f"{width:.2%}"
