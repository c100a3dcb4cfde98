"""The calendar tab of a DAG: by logical date, what ran, is stale, was missed and is to come."""

from bisect import bisect_right
from calendar import monthrange
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from fastapi import APIRouter, Response
from sqlalchemy import Connection, and_, case, func, select

from scheduler.actions import dags as dag_actions
from scheduler.rules.intervals.missing import own_grain
from scheduler.rules.schedules import tick_days
from scheduler.rules.schedules.schedule import MICROSECOND, SCHEDULE
from scheduler.rules.spans import Span
from scheduler.rules.states import RunState, RunType
from scheduler.store.db import schema as s
from scheduler.store.db.batches import AnyRow
from scheduler.web.pages.views import staleness
from scheduler.web.pages.views.dags.calendar_ticks import MAX_RANGES, TicksWithoutRuns
from scheduler.web.pages.views.dags.dag import heading, midnight
from scheduler.web.pages.views.paging import page_of
from scheduler.web.pages.views.visit import Dag, Day, VisitDep

router = APIRouter()

LOST_RANGES = 20  # how many a page shows
_TINTS = ("failed", "stale", "missed", "missing", "overdue")  # the first that a day has colours it


class _Day(NamedTuple):
    date: date
    runs: Counter[str]  # by state
    without_runs: Counter[str]  # ticks and periods, by what became of them

    @property
    def counts(self) -> list[tuple[str, int]]:
        return [*sorted((+self.runs).items()), *sorted((+self.without_runs).items())]

    @property
    def tint(self) -> str | None:
        return next((name for name in _TINTS if self.runs[name] or self.without_runs[name]), None)


@router.get("/dag/calendar")
def month(visit: VisitDep, stored: Dag, day: Day = None) -> Response:
    """Show the month that holds `day`, by default this one."""
    top, zone, now = heading(visit, stored), dag_actions.zone_of(stored), visit.now()
    today = now.astimezone(zone).date()
    first = (day or today).replace(day=1)
    dates = [first + timedelta(days=n) for n in range(monthrange(first.year, first.month)[1] + 1)]
    midnights = [midnight(each, zone) for each in dates]
    dag_id, grain = stored.head.dag_id, own_grain(stored.head, stored.schedule)
    periods = grain.schedule if grain and grain.clock != SCHEDULE else None
    with visit.database.read() as conn:
        ticks = TicksWithoutRuns(conn, stored, midnights, now)
        counted = _runs_by_day(conn, dag_id, midnights, ticks.since)
        intervals, whole = visit.intervals(conn), (midnights[0], midnights[-1])
        covered = _covered(conn, dag_id, whole)
        stale = staleness.stale_in(intervals, {dag_id: covered} if covered else {})
        missing = [*intervals.missing(dag_id, whole)] if periods else []
    backfilled: Counter[int] = Counter()
    for number, _, is_backfilled, count in counted:
        backfilled[number] += count if is_backfilled else 0
    days = [_Day(each, Counter(), ticks.of(n, backfilled[n])) for n, each in enumerate(dates[:-1])]
    for number, state, _, count in counted:
        days[number].runs[state] += count
    for interval in stale:
        if whole[0] <= (dated := interval.logical_date) < whole[1]:
            days[bisect_right(midnights, dated) - 1].runs.update({RunState.SUCCESS: -1, "stale": 1})
    for tick in missing:
        if whole[0] <= (dated := tick.dates.logical_date) < whole[1]:
            days[bisect_right(midnights, dated) - 1].without_runs["missing"] += 1
    if periods and not (stored.paused_at or stored.retired_at):
        for number, count in tick_days.by_day(periods, midnights, now + MICROSECOND).items():
            days[number].without_runs["planned"] += count
    top |= {"days": days, "today": today, "before": first - timedelta(days=1), "after": dates[-1]}
    lost = page_of(ticks.recorded[::-1], visit.page(), LOST_RANGES)
    return visit.show("dag_calendar", **top, lost=lost, cut_at=MAX_RANGES if ticks.is_cut else None)


def _runs_by_day(
    conn: Connection, dag_id: str, midnights: Sequence[datetime], since: datetime
) -> Sequence[AnyRow]:
    """Count runs by day, from 0, by state, and by whether they backfill a tick from `since` on."""
    run, dated = s.runs.c, s.runs.c.logical_date
    day = case(*((dated < end, number) for number, end in enumerate(midnights[1:])))
    fills = and_(run.clock == SCHEDULE, run.run_type == RunType.BACKFILL, run.tick >= since)
    runs = select(day.label("day"), run.state, fills.label("fills")).where(run.dag_id == dag_id)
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
