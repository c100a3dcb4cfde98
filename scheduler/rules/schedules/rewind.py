"""Decides what a DAG's state becomes after a system clock that was ahead has been corrected."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from scheduler.rules.demand.graph import DemandState, Freshness
from scheduler.rules.demand.propagation import LONGEST_RETRY
from scheduler.rules.schedules.continuous import is_continuous
from scheduler.rules.schedules.schedule import MICROSECOND, Schedule
from scheduler.rules.schedules.ticks import Cursor

# Times no further ahead than this are left alone: hosts' clocks differ, and waiting mends it.
TOLERANCE = timedelta(minutes=5)


def rewind_cursor(
    schedule: Schedule, now: datetime, first_lost: datetime | None, skipped: datetime | None
) -> Cursor:
    """Return a cursor to replace one that lies ahead. Ticks from `first_lost` are decided again.

    Ticks through `skipped` stay skipped, and the runs' unique key keeps any tick from a second run.
    """
    if is_continuous(schedule):
        return Cursor(now, now)
    settled = min(now, first_lost - MICROSECOND) if first_lost else now
    settled = max(settled, skipped or settled)
    return Cursor(settled, schedule.latest(settled))


def times_of(state: DemandState) -> Iterator[datetime]:
    """Yield the times that the system clock must have shown, to judge by a DAG's demand."""
    yield from (_taken_at(fresh) for fresh in (state.started, state.succeeded) if fresh)
    yield from filter(None, (state.pulled_at, state.retry_at and state.retry_at - LONGEST_RETRY))
    yield from state.targets


def rewind_demand(state: DemandState, now: datetime) -> None:
    """Move the future times in a DAG's demand back to `now`, in place."""
    state.started = rewind_freshness(state.started, now)
    state.succeeded = rewind_freshness(state.succeeded, now)
    state.targets = sorted({min(at, now) for at in state.targets})
    state.pulled_at = state.pulled_at and min(state.pulled_at, now)
    if state.retry_at and state.retry_at - LONGEST_RETRY > now:
        state.retry_at = now


def rewind_freshness(fresh: Freshness | None, now: datetime) -> Freshness | None:
    """Return the freshness, or `now` in its place if it was taken in the future."""
    return Freshness(now) if fresh and _taken_at(fresh) > now else fresh


def _taken_at(fresh: Freshness) -> datetime:
    """Return when a freshness was set. In a window it lies ahead of that, at the window's close."""
    return fresh.at - timedelta(seconds=fresh.window)
