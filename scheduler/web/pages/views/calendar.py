"""A month of a DAG's logical dates: what ran, what was missed, and what is to come."""

from calendar import monthrange
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import pairwise

from scheduler.actions import dags as dag_actions
from scheduler.actions.installation import Installation
from scheduler.rules.schedules import tick_ranges
from scheduler.rules.schedules.schedule import MICROSECOND, SCHEDULE, Schedule
from scheduler.store.db.batches import AnyRow
from scheduler.store.ingest.dags import StoredDag
from scheduler.web.pages.views import queries
from scheduler.web.pages.views.overview import View

STRETCHES = 20


@dataclass(slots=True)
class Day:
    date: date
    begins: datetime
    ends: datetime
    ticks: tick_ranges.TickRange | None  # those of the DAG's own clock that are dated on it
    states: Counter[str] = field(default_factory=Counter)
    ticks_run: int = 0
    missed: int = 0
    planned: int = 0


def midnight(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)


def month(installation: Installation, dag: StoredDag, within: date | None, page: int) -> View:
    zone, now, schedule = dag_actions.zone_of(dag), installation.clock.now(), dag.schedule
    today = now.astimezone(zone).date()
    first = (within or today).replace(day=1)
    dates = [first + timedelta(days=n) for n in range(monthrange(first.year, first.month)[1] + 1)]
    midnights = [midnight(each, zone) for each in dates]
    days = [
        Day(each, *span, _ticks(dag, *span))
        for each, span in zip(dates[:-1], pairwise(midnights), strict=True)
    ]
    until = max([midnights[-1], *(day.ticks.last + MICROSECOND for day in days if day.ticks)])
    with installation.database.read() as conn:
        counted = queries.runs_by_day(conn, dag.head.dag_id, midnights)
        lost = queries.lost_ticks(conn, dag.head.dag_id, (midnights[0], until))
    for number, state, clock, count in counted:
        days[number].states[state] += count
        days[number].ticks_run += count if clock == SCHEDULE else 0
    for day in days:
        day.missed = _missed(day, schedule, lost)
        if schedule and day.ticks and not (dag.paused_at or dag.retired_at):
            day.planned = _count(schedule, max(now, day.ticks.first - MICROSECOND), day.ticks.last)
    return {
        "days": days,
        "today": today,
        "before": first - timedelta(days=1),
        "after": dates[-1],
        "lost": queries.page_of(lost[::-1], page, STRETCHES),
    }


def _ticks(dag: StoredDag, begins: datetime, ends: datetime) -> tick_ranges.TickRange | None:
    if (own := dag.schedule) is None:
        return None
    first, last = max(begins, own.anchor), min(ends - MICROSECOND, dag.head.end_date or ends)
    if last < first:
        return None
    of_day = Schedule(own.clock, own.zone, own.anchor, first, last)
    return tick_ranges.ticks_between(of_day, None, of_day.closes or last)


def _count(schedule: Schedule, after: datetime, through: datetime) -> int:
    gap = tick_ranges.ticks_between(schedule, after, through) if after < through else None
    return gap.ticks if gap else 0


def _missed(day: Day, schedule: Schedule | None, lost: Sequence[AnyRow]) -> int:
    """A `Cron` trigger's stretch counts on the day that it begins."""
    own = others = 0
    for trigger_id, _, _, first, last, ticks in lost:
        if trigger_id != SCHEDULE or schedule is None:
            others += ticks if day.begins <= first < day.ends else 0
        elif day.ticks and first <= day.ticks.last and last >= day.ticks.first:
            span = max(first, day.ticks.first), min(last, day.ticks.last)
            own += (
                ticks if span == (first, last) else _count(schedule, span[0] - MICROSECOND, span[1])
            )
    # A tick that a backfill has run since is no longer missing.
    return others + (max(0, min(own, day.ticks.ticks - day.ticks_run)) if day.ticks else 0)
