"""A tick that waits for datasets: what it has, what it lacks, and until when."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from scheduler.rules.schedules.schedule import Schedule


class Arrival(NamedTuple):
    """An event that no run of this clock has been given."""

    event_id: int
    uri: str
    at: datetime
    spent: bool  # it came for an earlier tick: the next run gets it, but does not start on it


class DatasetWait(NamedTuple):
    tick: datetime
    missing: tuple[str, ...]  # empty once the condition is met
    until: datetime
    event_ids: tuple[int, ...]  # what its run would be given
    verdict: Literal["wait", "run", "skip"]


def decide_wait(
    schedule: Schedule, tick: datetime, arrivals: Iterable[Arrival], now: datetime
) -> DatasetWait:
    """Only events from before the timeout count, so an outage changes no verdict."""
    wait, until = schedule.clock.wait, schedule.decided_by(tick)
    assert wait
    in_time = [arrival for arrival in arrivals if arrival.at <= until]
    missing = wait.condition.lacks({each.uri for each in in_time if not each.spent})
    event_ids = tuple(arrival.event_id for arrival in in_time)
    if not missing:
        return DatasetWait(tick, (), until, event_ids, "run")
    return DatasetWait(tick, missing, until, event_ids, "wait" if now < until else wait.on_timeout)


def current_wait(
    schedule: Schedule, settled: datetime | None, arrivals: Iterable[Arrival], now: datetime
) -> DatasetWait | None:
    """What the first tick after the cursor's `settled` is waiting for, if it is."""
    tick = schedule.next_after(settled) if schedule.clock.wait else None
    if tick is None or schedule.starts_at(tick) > now:
        return None
    awaited = decide_wait(schedule, tick, arrivals, now)
    return awaited if awaited.verdict == "wait" else None
