"""Stores and finds runs, and reads the record of who cleared or marked them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, case, func, literal, select, tuple_

from scheduler.rules.schedules.schedule import RunDates
from scheduler.rules.spans import Spans
from scheduler.rules.states import RunState, RunType
from scheduler.store.db import span_index, tolerant_reads
from scheduler.store.db.batches import (
    STATEMENT_ROWS,
    AnyRow,
    AnySelect,
    among,
    in_pages,
    insert_new,
    narrowed,
    size_of,
)
from scheduler.store.db.schema import dags, marks, runs, tasks


@dataclass(slots=True)
class RunRow:
    """A row of the table `runs`, whose columns `db.schema` explains."""

    dag_id: str
    run_id: str
    run_type: RunType
    state: RunState
    clock: str | None
    tick: datetime | None
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime
    conf: str
    backfill_id: int | None
    created_at: datetime
    version_id: int | None = None
    snapshot: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    error: str | None = None
    origin: str | None = None
    trigger_id: str | None = None
    overlap: str | None = None
    principal: str | None = None
    freshness: datetime | None = None
    window: float | None = None
    first_version_id: int | None = None
    first_snapshot: str | None = None
    timed_from: datetime | None = None
    live_again: bool = False
    remainder: str | None = None  # JSON: how the other tasks of a large, stopped run end
    blocked: bool = False  # it has given up its run slot, as only `depends_on_past` holds it
    spans: str | None = None
    span_scale: int | None = None
    last_write: int | None = None
    first_dag_id: str | None = None
    id: int = 0  # until it is stored

    @property
    def made_under(self) -> str:
        """The id that its DAG had when it was made, which names the folder of its logs."""
        return self.first_dag_id or self.dag_id

    def cover(self, spans: Spans) -> None:
        """Set the time whose data it reads and writes."""
        self.spans, self.span_scale = span_index.stored(spans, self.dates)

    @property
    def covered(self) -> Spans:
        """The time whose data it reads and writes: its interval, unless `cover` set another."""
        return span_index.restored(self.spans, self.data_interval_start, self.data_interval_end)

    @property
    def is_backfill(self) -> bool:
        """Whether a backfill made it or reprocesses it, so that it disturbs no live schedule."""
        is_reprocessed = self.backfill_id is not None and not self.live_again
        return is_reprocessed or self.run_type == RunType.BACKFILL

    @property
    def is_tearing_down(self) -> bool:
        """Whether it has been stopped, and has its final state, but its teardowns still run."""
        return self.state.finished and self.ended_at is None

    @property
    def holds_run_slot(self) -> bool:
        """Whether it holds one of its DAG's `max_active_runs` slots."""
        return self.state == RunState.RUNNING or (self.is_tearing_down and not self.blocked)

    @property
    def last_started_at(self) -> datetime | None:
        """When it last started, which is after `started_at` if it has gone on after an end."""
        return self.timed_from or self.started_at

    @property
    def dates(self) -> RunDates:
        """Its logical date and data interval, in the form that the schedule's rules use."""
        return RunDates(self.logical_date, self.data_interval_start, self.data_interval_end)


_RUN_COLUMNS = [field.name for field in fields(RunRow)]
_RUNS = select(*runs.c[*_RUN_COLUMNS])


def as_run(row: AnyRow) -> RunRow:
    """Convert a row that has the fields of `RunRow`, in their order."""
    run = RunRow(*row)
    run.run_type, run.state = RunType(run.run_type), RunState(run.state)
    return run


def create(conn: Connection, new: Sequence[RunRow]) -> None:
    """Store the runs and give each its id. One whose unique key is taken keeps the id 0."""
    first = {(run.dag_id, run.run_id): run for run in reversed(new)}
    rows = [
        {name: getattr(run, name) for name in _RUN_COLUMNS if name != "id"}
        for run in new
        if first[run.dag_id, run.run_id] is run
    ]
    for stored in insert_new(conn, runs, rows, ("id", "dag_id", "run_id")):
        first[stored.dag_id, stored.run_id].id = stored.id


def reserved_ids(conn: Connection) -> Iterator[int]:
    """Yield ids that `create` will not give out, reserved in this transaction in growing lots."""
    count = 8
    while True:
        if conn.dialect.name == "sqlite":
            bump = "UPDATE sqlite_sequence SET seq = seq + ? WHERE name = 'runs' RETURNING seq"
            last = conn.exec_driver_sql(bump, (count,)).scalar_one()
            yield from range(last - count + 1, last + 1)
        else:
            each = func.nextval(func.pg_get_serial_sequence("runs", "id"))
            yield from sorted(
                conn.scalars(select(each).select_from(func.generate_series(1, count)))
            )
        count = min(8 * count, STATEMENT_ROWS)


def load(conn: Connection, ids: Collection[int]) -> list[RunRow]:
    """Return these runs, in order of id."""
    query = _RUNS.where(among(conn, runs.c.id, ids)).order_by(runs.c.id)
    return [as_run(row) for row in conn.execute(query)]


def load_readable(conn: Connection, ids: Collection[int]) -> list[RunRow]:
    """Return these runs, leaving out any that cannot be read."""
    return tolerant_reads.rows(conn, _RUNS.where(among(conn, runs.c.id, ids)), runs.c.id, as_run)


def unfinished(conn: Connection, dag_ids: Collection[str] | None = None) -> list[RunRow]:
    """Return the runs that have not ended, of these DAGs or of all."""
    query = _RUNS.where(runs.c.ended_at.is_(None))
    query = narrowed(conn, query, runs.c.dag_id, dag_ids)
    return [as_run(row) for row in in_pages(conn, query)]


def previous(conn: Connection, run: RunRow) -> AnyRow | None:
    """Return the id and the end of the run that `depends_on_past` looks at, if there is one."""
    query = (
        select(runs.c.id, runs.c.ended_at)
        .where(runs.c.dag_id == run.dag_id, runs.c.logical_date <= run.logical_date)
        .where(tuple_(runs.c.logical_date, runs.c.id) < (run.logical_date, run.id))
        .order_by(runs.c.logical_date.desc(), runs.c.id.desc())
    )
    if run.clock:
        # A manual run takes no tick's place, so it does not stand between two ticks either.
        query = query.where(runs.c.clock.is_not(None))
    return conn.execute(query.limit(1)).first()


def find(conn: Connection, dag_id: str, run_id: str) -> RunRow | None:
    """Return a DAG's run by its run id, if it exists."""
    row = conn.execute(_RUNS.where(runs.c.dag_id == dag_id, runs.c.run_id == run_id)).first()
    return as_run(row) if row else None


def newest(
    conn: Connection,
    dag_id: str | None,
    *,
    states: Collection[str] = (),
    dated: tuple[datetime, datetime] | None = None,
    limit: int | None = None,
) -> list[RunRow]:
    """Return the matching runs with the latest logical dates, oldest first."""
    query = _newest(dag_id, states, dated).limit(limit)
    return tolerant_reads.rows(conn, query, runs.c.id, as_run)[::-1]


class RunFilter(NamedTuple):
    """Which runs are wanted, across DAGs. No states or no types means any."""

    dag_ids: Collection[str] | None = None
    states: Collection[str] = ()
    types: Collection[str] = ()
    since: datetime | None = None  # a run's end; until it has one, its last start or its creation

    def conditions(self, conn: Connection, *, ended: bool) -> list[ColumnElement[bool]]:
        """Return what an ended run, or else an unfinished one, must meet. Their indexes differ."""
        run = runs.c
        found: list[ColumnElement[bool]]
        found = [run.ended_at.is_not(None) if ended else run.ended_at.is_(None)]
        if self.since:
            began = func.coalesce(run.timed_from, run.started_at, run.created_at)
            found.append((run.ended_at if ended else began) >= self.since)
        # Given the bare column, SQLite reads all of the DAGs' runs to find the few unfinished ones.
        dag_id = run.dag_id if ended else run.dag_id + ""
        if self.dag_ids is not None and len(self.dag_ids) == 1:  # so that its index gives the order
            found.append(dag_id == next(iter(self.dag_ids)))
        elif self.dag_ids is not None:
            found.append(among(conn, dag_id, self.dag_ids))
        lists = (run.state, self.states), (run.run_type, self.types)
        return found + [column.in_(values) for column, values in lists if values]


def matching(conn: Connection, chosen: RunFilter, limit: int | None) -> list[RunRow]:
    """Return the runs that pass a filter and have the latest logical dates, oldest first."""
    found: list[RunRow] = []
    for ended in (False, True):  # in this order, so that a run which ends meanwhile is not lost
        query = _newest(None, (), None).where(*chosen.conditions(conn, ended=ended))
        found += tolerant_reads.rows(conn, query.limit(limit), runs.c.id, as_run)
    once = {run.id: run for run in found}.values()
    return sorted(once, key=lambda run: (run.logical_date, run.id), reverse=True)[:limit][::-1]


def size_of_newest(
    conn: Connection,
    dag_id: str,
    states: Collection[str],
    dated: tuple[datetime, datetime] | None,
    limit: int,
    with_tasks: bool,
) -> tuple[int, int]:
    """Return the bytes of the confs of `newest` and, if asked for, the number of their tasks."""
    own = select(func.count()).where(tasks.c.run == runs.c.id).scalar_subquery()
    columns = (
        size_of(conn, runs.c.conf).label("conf"),
        (own if with_tasks else literal(0)).label("tasks"),
    )
    each = _newest(dag_id, states, dated).with_only_columns(*columns).limit(limit).subquery()
    size, count = conn.execute(select(func.sum(each.c.conf), func.sum(each.c.tasks))).one()
    return size or 0, count or 0


def _newest(
    dag_id: str | None, states: Collection[str], dated: tuple[datetime, datetime] | None
) -> AnySelect:
    query = _RUNS.order_by(runs.c.logical_date.desc(), runs.c.id.desc())
    if dag_id is not None:
        query = query.where(runs.c.dag_id == dag_id)
    if states:
        query = query.where(runs.c.state.in_(states))
    return query.where(runs.c.logical_date.between(*dated)) if dated else query


def count_tasks(conn: Connection, ids: Collection[int], most: int) -> int:
    """Count the stored tasks of these runs, up to `most`."""
    own = select(tasks.c.run).where(among(conn, tasks.c.run, ids)).limit(most)
    return conn.execute(select(func.count()).select_from(own.subquery())).scalar_one()


def latest_unfinished_states(conn: Connection) -> dict[str, str | None]:
    """Return the state of each DAG's latest run, or None if that has ended or there is none."""
    latest = select(case((runs.c.ended_at.is_(None), runs.c.state)))
    latest = latest.where(runs.c.dag_id == dags.c.dag_id)
    latest = latest.order_by(runs.c.logical_date.desc(), runs.c.id.desc()).limit(1)
    query = select(dags.c.dag_id, latest.scalar_subquery())
    return dict(conn.execute(query).all())


def marks_on(conn: Connection, run: int) -> Sequence[AnyRow]:
    """Return the record of a run's clears, marks and answers, oldest first."""
    query = select(*marks.c["task_id", "map_index", "action", "by", "note", "at"])
    return conn.execute(query.where(marks.c.run == run).order_by(marks.c.id)).all()


def count_edits(conn: Connection, ids: Collection[int]) -> Counter[int]:
    """Count, for each of these runs, the clears, marks and cancels that are on record."""
    is_edit = marks.c.action.in_(("clear", "cancel")) | marks.c.action.startswith("mark ")
    query = select(marks.c.run, func.count()).where(among(conn, marks.c.run, ids), is_edit)
    return Counter(dict(conn.execute(query.group_by(marks.c.run)).all()))


def latest_ids(conn: Connection, dag_id: str) -> set[int]:
    """Return the runs that `depends_on_past` would look at for a new manual run or a new tick."""
    query = select(runs.c.id).where(runs.c.dag_id == dag_id)
    query = query.order_by(runs.c.logical_date.desc(), runs.c.id.desc()).limit(1)
    return {*conn.scalars(query), *conn.scalars(query.where(runs.c.clock.is_not(None)))}


def has_mark(conn: Connection, run: int, task_id: str | None, action: str) -> bool:
    """Return whether this action is on record for a task, or with None for the whole run."""
    query = select(marks.c.id).filter_by(run=run, task_id=task_id, action=action)
    return conn.execute(query.limit(1)).first() is not None


def with_origin(conn: Connection, dag_id: str, origin: str) -> RunRow | None:
    """Return the run that an earlier firing with this `origin` made, if there is one."""
    row = conn.execute(_RUNS.where(runs.c.dag_id == dag_id, runs.c.origin == origin)).first()
    return as_run(row) if row else None
