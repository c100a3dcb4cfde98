"""Chooses the intervals that a dataset's page shows in a strip, for a DAG or for its writes."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from scheduler.explain.intervals import Intervals
from scheduler.rules.schedules.schedule import MICROSECOND
from scheduler.rules.spans import END, hull
from scheduler.store.db import schema as s
from scheduler.store.db import span_index, tolerant_reads
from scheduler.store.db.batches import AnyRow
from scheduler.web.pages.views import staleness
from scheduler.web.pages.views.dags.overview import NEWEST_FIRST
from scheduler.web.pages.views.staleness import ShownInterval, Stale

CELLS = 48  # of one strip
_MOST_MISSING = 2_000


class Strip(NamedTuple):
    """A DAG's last intervals before some time."""

    dag_id: str
    cells: list[ShownInterval]  # oldest first
    has_earlier: bool
    stale: Stale | None  # whether in the strip or not


def of_dag(
    conn: Connection, intervals: Intervals, dag_id: str, until: datetime | None, now: datetime
) -> Strip:
    """Return the strip that ends at `until`, or else with the DAG's newest interval."""
    end, run_starts = until or END, _run_starts(conn, dag_id, until)
    by_runs, by_ticks = min(run_starts, default=end), _ticks_start(intervals, dag_id, min(end, now))
    # Where ticks are missing, fewer runs fill the strip. Where none are expected, more time does.
    starts = [by_runs] if len(run_starts) > CELLS else []
    start = max([*starts, by_ticks]) if by_ticks else by_runs
    found = intervals.between(dag_id, (start, end), _MOST_MISSING) if start < end else []
    if len(found) <= CELLS and by_runs < start:
        found = intervals.between(dag_id, (by_runs, end), _MOST_MISSING)
    cells = [ShownInterval.of(intervals, each) for each in found[-CELLS:]]
    return Strip(dag_id, cells, len(found) > CELLS, staleness.of_dag(intervals, dag_id))


def _run_starts(conn: Connection, dag_id: str, until: datetime | None) -> list[datetime]:
    """Return where the DAG's last runs start, for one run more than a strip shows."""
    run = s.runs.c
    query = select(*run["spans", "data_interval_start", "data_interval_end"]).filter_by(
        dag_id=dag_id
    )
    query = query.where(run.logical_date < until) if until else query
    query = query.order_by(*NEWEST_FIRST).limit(CELLS + 1)
    return tolerant_reads.rows(
        conn, query, run.id, lambda row: (span_index.restored(*row) or [row[1:]])[0][0]
    )


def _ticks_start(intervals: Intervals, dag_id: str, end: datetime) -> datetime | None:
    """Return where the DAG's last ticks start, for one tick more than a strip shows."""
    if not (grain := intervals.grain(dag_id)):
        return None
    first = None
    for _ in range(CELLS + 1):
        if not (at := grain.schedule.latest(first - MICROSECOND if first else end)):
            break
        first = at
    return first and (grain.schedule.tick(first).spans or [(first, first)])[0][0]


def of_writes(events: Iterable[AnyRow]) -> list[ShownInterval]:
    """Return the intervals of those events that have one, oldest first."""
    covered = (
        span_index.restored(each.spans, each.data_interval_start, each.data_interval_end)
        for each in events
    )
    return sorted(ShownInterval("written", hull(spans), None, None) for spans in covered if spans)
