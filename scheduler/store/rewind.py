"""Finds the future times that a wrong system clock has left in the database, and resets them."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    bindparam,
    delete,
    exists,
    func,
    select,
    union_all,
    update,
)

from dag_parser.spec.attempt import Wait, memo_of
from scheduler.rules.schedules import rewind
from scheduler.rules.schedules.schedule import SCHEDULE, Schedule
from scheduler.rules.schedules.ticks import SKIPPED_BY
from scheduler.rules.states import Outcome, TaskState
from scheduler.store import demand
from scheduler.store.db import schema as s
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow, AnySelect, among

_HISTORY = s.history.c
_IS_SKIP = (_HISTORY.outcome == Outcome.SKIPPED) & _HISTORY.reason.startswith(SKIPPED_BY)
_STATE_TIMES = s.trigger_states.c[
    "settled", "last_tick", "polled_at", "fired_at", "gathering_since"
]


def future_times(conn: Connection, now: datetime, only: str | None = None) -> dict[str, datetime]:
    """Return the furthest such time of each live DAG that has one, or of the `only` DAG."""
    limit, found = now + rewind.TOLERANCE, dict[str, datetime]()
    for dag_id, at in _times(conn, limit, only):
        if at > found.get(dag_id, limit):
            found[dag_id] = at
    if not found:
        return {}
    live = select(s.dags.c.dag_id).where(among(conn, s.dags.c.dag_id, found))
    return {id_: found[id_] for id_ in sorted(conn.scalars(live.filter_by(retired_at=None)))}


def _times(conn: Connection, limit: datetime, only: str | None) -> Iterator[tuple[str, datetime]]:
    (times, waits), given = _queries(only is not None), {"limit": limit, "only": only}
    owner = times.selected_columns.dag_id
    yield from tolerant_reads.rows(
        conn, times, owner, lambda row: (row[0], row[1]), parameters=given
    )
    delays = tolerant_reads.rows(conn, waits, s.runs.c.dag_id, _start_of_delay, parameters=given)
    yield from filter(None, delays)
    for dag_id, state in demand.load(conn, None if only is None else [only]).items():
        yield from ((dag_id, at) for at in rewind.times_of(state))


@cache
def _queries(of_one_dag: bool) -> tuple[AnySelect, AnySelect]:
    """Build the queries of times past `limit` and of waits, which takes longer than a run."""
    limit = bindparam("limit", type_=s.Instant)

    def of(owner: Table, at: ColumnElement[Any], *where: ColumnElement[bool]) -> Select[Any, Any]:
        query = select(owner.c.dag_id, at).where(at > limit, *where)
        return query.where(owner.c.dag_id == bindparam("only")) if of_one_dag else query

    cursor, task, attempt = s.cursors.c, s.tasks.c, s.attempts.c
    # `dags skip` moves a cursor ahead on purpose, and an edit may do so to that of `@once`.
    is_skipped = exists().where(
        _HISTORY.dag_id == cursor.dag_id,
        _IS_SKIP,
        _HISTORY.last_tick >= cursor.settled,
        _HISTORY.at <= limit,
    )
    is_once = cursor.head.contains('"clock":{"timetable":{"kind":"once"')
    its_state = s.trigger_states.c.id == s.triggers.c.state_id
    unfinished = s.runs.c.ended_at.is_(None)
    # Given only the join, SQLite would read every task to find those of unfinished runs.
    open_runs = s.runs.alias()
    of_open_run = task.run.in_(select(open_runs.c.id).where(open_runs.c.ended_at.is_(None)))
    its_task = unfinished, task.run == s.runs.c.id, of_open_run
    last_try = (
        attempt[name] == task[name] for name in ("run", "task_id", "map_index", "try_number")
    )
    queries = (
        of(s.cursors, cursor.settled, ~is_once, ~is_skipped),
        of(s.cursors, cursor.last_tick, is_once, ~is_skipped),
        of(s.dags, s.dags.c.first_ingested_at),
        of(s.dags, s.dags.c.paused_at),
        of(s.deadlines, s.deadlines.c.checked_at),
        of(s.deadlines, s.deadlines.c.missed),
        of(s.triggers, s.triggers.c.created_at),
        *(of(s.triggers, column, its_state) for column in _STATE_TIMES),
        of(s.runs, s.runs.c.timed_from, unfinished),
        of(s.runs, attempt.ended_at, *its_task, task.due_at > limit, *last_try).where(
            task.state == TaskState.RETRYING, attempt.ended_at < task.due_at
        ),
        of(s.runs, task.started_at, *its_task, task.state == TaskState.WAITING),
    )
    waits = of(s.runs, task.due_at, *its_task, task.wait.is_not(None)).add_columns(task.wait)
    return select(union_all(*queries).subquery()), waits


def _start_of_delay(row: AnyRow) -> tuple[str, datetime] | None:
    delay = memo_of(msgspec.json.decode(row.wait, type=Wait)).delay
    return None if delay is None else (row.dag_id, row.due_at - timedelta(seconds=delay))


def early_runs(
    conn: Connection, now: datetime, dag_ids: Collection[str] | None, limit: int | None = None
) -> Sequence[AnyRow]:
    """Return the finished runs that a wrong clock started for ticks which are still to come."""
    run = s.runs.c
    query = select(run.id, run.dag_id, run.run_id, run.first_dag_id).where(
        run.tick > now,
        run.created_at > now + rewind.TOLERANCE,
        run.backfill_id.is_(None),
        run.ended_at.is_not(None),
    )
    if dag_ids is not None:
        # Naming the clocks lets the index of ticks pass over all earlier runs.
        crons = select(s.triggers.c.id).where(among(conn, s.triggers.c.dag_id, dag_ids))
        clocks = [SCHEDULE, *conn.scalars(crons.filter_by(kind="cron"))]
        query = query.where(among(conn, run.dag_id, dag_ids), among(conn, run.clock, clocks))
    return conn.execute(query.order_by(run.dag_id, run.tick).limit(limit)).all()


def forget_history_of(conn: Connection, dag_id: str, run_ids: Collection[str]) -> None:
    """Delete the history of these runs."""
    own = _HISTORY.dag_id == dag_id, among(conn, _HISTORY.run_id, run_ids)
    conn.execute(delete(s.history).where(*own))


def take_lost_ticks(
    conn: Connection, dag_id: str, trigger_id: str, schedule: Schedule, now: datetime
) -> datetime | None:
    """Delete the history of ticks that a wrong clock left with no run, and return the first."""
    own = _HISTORY.dag_id == dag_id, _HISTORY.trigger_id == trigger_id, _HISTORY.run_id.is_(None)
    lost = delete(s.history).where(*own, _HISTORY.last_tick.is_not(None))
    lost = lost.where((_HISTORY.at > now) | ((_HISTORY.first_tick > now) & ~_IS_SKIP))
    firsts: list[datetime] = [*conn.scalars(lost.returning(_HISTORY.first_tick))]
    # A range of ticks that began before the clock went wrong may have been extended.
    longer = select(_HISTORY.id, _HISTORY.first_tick).where(*own, _HISTORY.last_tick > now)
    for id_, first in conn.execute(longer.where(~_IS_SKIP)).all():
        last = max(first, schedule.latest(now) or first)
        shorter = {"last_tick": last, "count": max(1, schedule.count(first, last))}
        conn.execute(update(s.history).filter_by(id=id_).values(shorter))
    return min(firsts, default=None)


def skipped_through(conn: Connection, dag_id: str) -> datetime | None:
    """Return the last tick that a person has skipped."""
    query = select(func.max(_HISTORY.last_tick)).where(_HISTORY.dag_id == dag_id, _IS_SKIP)
    return conn.scalars(query).first()


def set_back(conn: Connection, dag_id: str, now: datetime) -> None:
    """Replace future times with `now` in the DAG's columns that say when something happened."""
    for column in (
        s.dags.c.first_ingested_at,
        s.dags.c.paused_at,
        s.triggers.c.created_at,
        s.deadlines.c.checked_at,
    ):
        own = column.table.c.dag_id == dag_id
        conn.execute(update(column.table).where(own, column > now).values({column: now}))
    told = update(s.deadlines).filter_by(dag_id=dag_id).where(s.deadlines.c.missed > now)
    conn.execute(told.values(missed=None))
    # A finished run that is cleared would hand its freshness to its DAG again.
    fresh = update(s.runs).filter_by(dag_id=dag_id)
    fresh = fresh.where(s.runs.c.started_at > now, s.runs.c.freshness > now)
    conn.execute(fresh.values(freshness=now, window=0))
