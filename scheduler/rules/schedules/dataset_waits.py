"""Decides about a tick that waits for datasets (`wait_for=`): run it, skip it or wait on."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from scheduler.rules.schedules.schedule import Schedule


class Arrival(NamedTuple):
    """A dataset event that no run of this clock has been given yet."""

    event_id: int
    uri: str
    at: datetime
    spent: bool  # it came for an earlier tick: the next run gets it, but does not start on it


class DatasetWait(NamedTuple):
    """The state of one tick's wait: what is missing, until when, and what to do."""

    tick: datetime
    missing: tuple[str, ...]  # empty once the condition is met
    until: datetime
    event_ids: tuple[int, ...]  # what its run would be given
    verdict: Literal["wait", "run", "skip"]


def decide_wait(
    schedule: Schedule, tick: datetime, arrivals: Iterable[Arrival], now: datetime
) -> DatasetWait:
    """Decide about a tick. Events after its timeout do not count, so an outage changes nothing."""
    wait, until = schedule.clock.wait, schedule.decided_by(tick)
    assert wait
    in_time = [arrival for arrival in arrivals if arrival.at <= until]
    missing = wait.condition.missing({each.uri for each in in_time if not each.spent})
    event_ids = tuple(arrival.event_id for arrival in in_time)
    if not missing:
        return DatasetWait(tick, (), until, event_ids, "run")
    return DatasetWait(tick, missing, until, event_ids, "wait" if now < until else wait.on_timeout)


def current_wait(
    schedule: Schedule, settled: datetime | None, arrivals: Iterable[Arrival], now: datetime
) -> DatasetWait | None:
    """Return the wait of the first tick after `settled`, if that tick is waiting."""
    tick = schedule.next_after(settled) if schedule.clock.wait else None
    if tick is None or schedule.starts_at(tick) > now:
        return None
    awaited = decide_wait(schedule, tick, arrivals, now)
    return awaited if awaited.verdict == "wait" else None
