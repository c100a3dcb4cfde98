"""Checks the `SucceededBy` and `NeverOlderThan` deadlines, which can be missed with no run."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from dag_parser import timetables
from dag_parser.spec.dag import DagSettings, DeadlineSpec
from scheduler.rules.schedules.schedule import MICROSECOND, Schedule, Tick
from scheduler.rules.triggers.overlap import outside_dates


class SuccessfulRun(NamedTuple):
    """What a deadline needs to know of a run that has succeeded."""

    ended_at: datetime
    data_interval_end: datetime
    tick: datetime | None


class DeadlineCheck(NamedTuple):
    """Whether a deadline is missed, and when to check it next."""

    miss: datetime | None  # identifies the miss, so that it is reported once; None if it is met
    due: datetime | None  # when it had to be met
    next_at: datetime | None


def check_by_time(
    spec: DeadlineSpec,
    head: DagSettings,
    schedule: Schedule | None,
    successes: Sequence[SuccessfulRun],
    checked_at: datetime,
    now: datetime,
) -> DeadlineCheck:
    """Check `SucceededBy`. A DAG with a clock owes its last tick; any other, a run that day."""
    assert spec.by
    deadlines = timetables.build(spec.by, head.timezone, now)
    due = deadlines.previous_before(now + MICROSECOND)
    fine = DeadlineCheck(None, None, deadlines.next_after(now))
    if due is None or due <= checked_at or outside_dates(head, due):
        return fine
    in_time = [success for success in successes if success.ended_at <= due]
    if schedule:
        owed = schedule.latest(due - MICROSECOND)
        met = owed is None or any(_covers_tick(success, schedule.tick(owed)) for success in in_time)
    else:
        day = (due - MICROSECOND).astimezone(timetables.zone_named(head.timezone))
        midnight = day.replace(hour=0, minute=0, second=0, microsecond=0)
        owed = max(midnight, deadlines.previous_before(due) or midnight)
        met = any(success.ended_at > owed for success in in_time)
    return fine if met else fine._replace(miss=owed, due=due)


def _covers_tick(success: SuccessfulRun, owed: Tick) -> bool:
    """Compare by tick if the run has one, since an interval need not end at its tick."""
    if success.tick:
        return success.tick >= owed.at
    return success.ended_at >= owed.at and success.data_interval_end >= owed.dates.data_interval_end


def check_by_age(
    spec: DeadlineSpec,
    head: DagSettings,
    freshness: datetime | None,
    since: datetime,
    now: datetime,
) -> DeadlineCheck:
    """Check `NeverOlderThan`. Before a first success, age counts from `since` or the start date."""
    limit = timedelta(seconds=spec.max_age)
    due = (freshness or max(since, head.start_date or since)) + limit
    if due > now:
        return DeadlineCheck(None, None, due)
    return DeadlineCheck(None if outside_dates(head, due) else due, due, None)
