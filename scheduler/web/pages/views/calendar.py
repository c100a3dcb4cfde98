"""The calendar tab of a DAG: by logical date, what ran, is stale, was missed and is to come."""

from bisect import bisect_right
from calendar import monthrange
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import pairwise

from fastapi import APIRouter, Response
from sqlalchemy import Connection, case, func, select

from scheduler.actions import dags as dag_actions
from scheduler.rules.intervals.missing import own_grain
from scheduler.rules.schedules import tick_ranges
from scheduler.rules.schedules.schedule import MICROSECOND, SCHEDULE, Schedule
from scheduler.rules.spans import Span
from scheduler.rules.states import Outcome, RunState
from scheduler.store.db import schema as s
from scheduler.store.db.batches import AnyRow
from scheduler.store.ingest.dags import StoredDag
from scheduler.web.pages.views import staleness
from scheduler.web.pages.views.dag import heading, midnight
from scheduler.web.pages.views.paging import page_of
from scheduler.web.pages.views.visit import Dag, Day, VisitDep

router = APIRouter()

LOST_RANGES = 20  # how many a page shows


@dataclass(slots=True)
class _Day:
    date: date
    begins: datetime
    ends: datetime
    ticks: tick_ranges.TickRange | None  # those of the DAG's clock or periods that are dated on it
    states: Counter[str] = field(default_factory=Counter)
    ticks_run: int = 0
    missed: int = 0
    missing: int = 0  # periods
    planned: int = 0


@router.get("/dag/calendar")
def month(visit: VisitDep, stored: Dag, day: Day = None) -> Response:
    """Show the month that holds `day`, by default this one."""
    top, zone, now = heading(visit, stored), dag_actions.zone_of(stored), visit.now()
    today = now.astimezone(zone).date()
    first = (day or today).replace(day=1)
    dates = [first + timedelta(days=n) for n in range(monthrange(first.year, first.month)[1] + 1)]
    midnights = [midnight(each, zone) for each in dates]
    dag_id, grain = stored.head.dag_id, own_grain(stored.head, stored.schedule)
    schedule, by_period = grain and grain.schedule, bool(grain and grain.clock != SCHEDULE)
    days = [
        _Day(each, *span, _ticks(stored, schedule, *span))
        for each, span in zip(dates[:-1], pairwise(midnights), strict=True)
    ]
    until = max([midnights[-1], *(each.ticks.last + MICROSECOND for each in days if each.ticks)])
    with visit.database.read() as conn:
        counted = _runs_by_day(conn, dag_id, midnights)
        lost = _lost_ticks(conn, dag_id, midnights[0], until)
        intervals, whole = visit.intervals(conn), (midnights[0], midnights[-1])
        covered = _covered(conn, dag_id, whole)
        stale = staleness.stale_in(intervals, {dag_id: covered} if covered else {})
        missing = [*intervals.missing(dag_id, whole)] if by_period else []
    for number, state, clock, count in counted:
        days[number].states[state] += count
        days[number].ticks_run += count if clock == SCHEDULE else 0
    for interval in stale:
        if whole[0] <= (dated := interval.logical_date) < whole[1]:
            days[bisect_right(midnights, dated) - 1].states.update(
                {RunState.SUCCESS: -1, "stale": 1}
            )
    for tick in missing:
        if whole[0] <= (dated := tick.dates.logical_date) < whole[1]:
            days[bisect_right(midnights, dated) - 1].missing += 1
    for each in days:
        each.missed = _missed(each, stored.schedule, lost)
        if schedule and (ticks := each.ticks) and not (stored.paused_at or stored.retired_at):
            each.planned = _count(schedule, max(now, ticks.first - MICROSECOND), ticks.last)
    top |= {"days": days, "today": today, "before": first - timedelta(days=1), "after": dates[-1]}
    return visit.show("dag_calendar", **top, lost=page_of(lost[::-1], visit.page(), LOST_RANGES))


def _runs_by_day(conn: Connection, dag_id: str, midnights: Sequence[datetime]) -> Sequence[AnyRow]:
    """Return (day, state, clock, count), with the days between these midnights numbered from 0."""
    dated = s.runs.c.logical_date
    day = case(*((dated < end, number) for number, end in enumerate(midnights[1:])))
    runs = select(day.label("day"), *s.runs.c["state", "clock"]).filter_by(dag_id=dag_id)
    columns = runs.where(dated >= midnights[0], dated < midnights[-1]).subquery().c
    return conn.execute(select(*columns, func.count()).group_by(*columns)).all()


def _covered(conn: Connection, dag_id: str, dated: Span) -> Span | None:
    """Return a span that overlaps the interval of each run with a logical date in `dated`."""
    run = s.runs.c
    query = select(func.min(run.data_interval_end), func.max(run.data_interval_end))
    query = query.where(
        run.dag_id == dag_id, run.logical_date >= dated[0], run.logical_date < dated[1]
    )
    first, last = conn.execute(query).one()
    return (first - MICROSECOND, last) if first else None


def _lost_ticks(conn: Connection, dag_id: str, start: datetime, end: datetime) -> Sequence[AnyRow]:
    row = s.history.c
    query = select(*row["trigger_id", "outcome", "reason", "first_tick", "last_tick"])
    got_no_run = row.outcome.in_((Outcome.MISSED, Outcome.SKIPPED, Outcome.REFUSED, Outcome.FAILED))
    query = query.where(
        row.dag_id == dag_id, got_no_run, row.last_tick >= start, row.first_tick < end
    )
    return conn.execute(query.add_columns(row["count"].label("ticks")).order_by(row.id)).all()


def _ticks(
    dag: StoredDag, own: Schedule | None, begins: datetime, ends: datetime
) -> tick_ranges.TickRange | None:
    if own is None:
        return None
    first, last = max(begins, own.anchor), min(ends - MICROSECOND, dag.head.end_date or ends)
    if last < first:
        return None
    of_day = Schedule(own.clock, own.zone, own.anchor, first, last)
    return tick_ranges.ticks_between(of_day, None, of_day.closes or last)


def _count(schedule: Schedule, after: datetime, through: datetime) -> int:
    gap = tick_ranges.ticks_between(schedule, after, through) if after < through else None
    return gap.ticks if gap else 0


def _missed(day: _Day, schedule: Schedule | None, lost: Sequence[AnyRow]) -> int:
    """Count a day's lost ticks. A `Cron` trigger's range counts on the day that it begins."""
    own = others = 0
    for trigger_id, _, _, first, last, ticks in lost:
        if trigger_id != SCHEDULE or schedule is None:
            others += ticks if day.begins <= first < day.ends else 0
        elif day.ticks and first <= day.ticks.last and last >= day.ticks.first:
            start, end = max(first, day.ticks.first), min(last, day.ticks.last)
            is_whole = (start, end) == (first, last)
            own += ticks if is_whole else _count(schedule, start - MICROSECOND, end)
    # A tick that a backfill has run since is no longer missing.
    return others + (max(0, min(own, day.ticks.ticks - day.ticks_run)) if day.ticks else 0)
