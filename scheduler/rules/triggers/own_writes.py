"""Tells a DAG that keeps starting itself, by writing to its watched folder, from a busy folder.

No system says who wrote a file. So after a streak of firings whose changes were all made during
the DAG's runs, the trigger holds back for a while. If the changes stop too, they were the DAG's.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from scheduler.rules.spans import Span

STREAK = 10
REASON = (
    f"{STREAK} runs in a row were started by changes that the DAG made itself. "
    "Have it write elsewhere, or narrow glob or ignore."
)
_SLACK = timedelta(milliseconds=100)  # a change's age is reported a moment after it is measured
_SHORTEST_HOLD, _LONGEST_HOLD = timedelta(seconds=1), timedelta(hours=1)


def all_during(changes: Iterable[datetime], runs: Sequence[Span]) -> bool:
    """Return whether every change was made during one of the runs."""
    return all(any(start <= at <= end + _SLACK for start, end in runs) for at in changes)


def hold_back_until(runs: Sequence[Span]) -> datetime:
    """Return when to stop holding back. Another writer would show within the time of two runs."""
    longest = max(end - start for start, end in runs)
    return max(end for _, end in runs) + min(max(2 * longest, _SHORTEST_HOLD), _LONGEST_HOLD)
