"""What the web pages read: one page of rows at a time, and counts of the rest."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, Select, and_, any_, case, func, or_, select

from dag_parser.parsing.records import ParseRecord, Problem
from dag_parser.spec.datasets import DatasetScheduleSpec
from dag_parser.spec.schedule import DataWait
from dag_parser.spec.triggers import ChangeSpec, CronSpec, ThresholdSpec
from scheduler.rules.states import Outcome, RunState
from scheduler.store.datasets import deliveries
from scheduler.store.db import schema as s
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow, among

Standing = Literal["all", "active", "failed", "paused", "broken", "set_aside", "retired"]
Span = tuple[datetime, datetime]  # its end is no part of it

_SHORT = 4_000  # characters: a longer XCom is fetched only when it is asked for
_NEWEST_FIRST = s.runs.c.logical_date.desc(), s.runs.c.id.desc()


class Page(NamedTuple):
    rows: Sequence[Any]
    number: int  # from 1
    size: int
    total: int

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    @property
    def last(self) -> int:
        return max(1, -(-self.total // self.size))


class Card(msgspec.Struct, gc=False):
    """The part of a `DagHead` that it is searched by."""

    dag_id: str
    description: str | None = None
    tags: tuple[str, ...] = ()


class _Clock(msgspec.Struct):
    wait: DataWait | None = None


class Ties(msgspec.Struct):
    """The part of a `DagHead` that names datasets."""

    dag_id: str
    inlets: tuple[str, ...] = ()
    outlets: tuple[str, ...] = ()
    datasets: DatasetScheduleSpec | None = None
    clock: _Clock | None = None


_cards = msgspec.json.Decoder(Card)
_ties = msgspec.json.Decoder(Ties)
_records = msgspec.json.Decoder(ParseRecord)
Watch = ChangeSpec | ThresholdSpec | CronSpec
_watches = msgspec.json.Decoder(Watch)


def _nearest(number: int, size: int, total: int) -> Page:
    """A list can shrink under its reader, so a page past the end is the last one."""
    page = Page((), number, size, total)
    return page._replace(number=min(max(number, 1), page.last))


def page_of(items: Sequence[Any], number: int, size: int) -> Page:
    page = _nearest(number, size, len(items))
    return page._replace(rows=items[page.offset : page.offset + size])


def _paged(conn: Connection, query: Select[*tuple[Any, ...]], number: int, size: int) -> Page:
    counting = select(func.count()).select_from(query.order_by(None).subquery())
    page = _nearest(number, size, conn.execute(counting).scalar_one())
    if not page.total:
        return page
    return page._replace(rows=conn.execute(query.offset(page.offset).limit(size)).all())


# DAGs


def fingerprint(conn: Connection) -> tuple[int, int]:
    """Changes when a DAG is added, edited, retired or restored."""
    live = func.sum(s.dags.c.version_id).filter(s.dags.c.retired_at.is_(None))
    count, total = conn.execute(select(func.count(), live)).one()
    return count, int(total or 0)


def ingests(conn: Connection) -> Sequence[AnyRow]:
    """Changes with every ingest."""
    return conn.execute(select(s.sources).order_by(s.sources.c.name)).all()


def cards(conn: Connection) -> list[tuple[Card, bool]]:
    """Each with whether the DAG is still in its folder."""
    rows = conn.execute(select(s.dags.c.dag_id, s.dags.c.head, s.dags.c.retired_at.is_(None))).all()
    return [(tolerant_reads.decoded(_cards, head) or Card(id_), live) for id_, head, live in rows]


def ties(conn: Connection) -> list[Ties]:
    """Of the DAGs that are still in their folders."""
    heads = conn.scalars(select(s.dags.c.head).where(s.dags.c.retired_at.is_(None))).all()
    return list(tolerant_reads.each(_ties, heads))


def watches(conn: Connection) -> list[tuple[str, Watch]]:
    """The triggers that hear of datasets' events, each with the DAG that it fires."""
    own = s.triggers.c
    waits = (own.kind == "cron") & own.spec.contains('"wait":')
    query = select(own.dag_id, own.spec).where(own.kind.in_(("change", "threshold")) | waits)
    rows = conn.execute(query.order_by(own.id))
    return [(id_, watch) for id_, spec in rows if (watch := tolerant_reads.decoded(_watches, spec))]


def standings(conn: Connection) -> dict[Standing, set[str]]:
    """The DAGs in each standing but `all`. Those that have none of them are not fetched."""
    dag, run = s.dags.c, s.runs.c
    ended = select(run.state).where(run.dag_id == dag.dag_id, run.ended_at.is_not(None))
    last = ended.order_by(*_NEWEST_FIRST).limit(1).scalar_subquery()
    flags = dag.retired_at.is_not(None), dag.paused_at.is_not(None), dag.load_error.is_not(None)
    flagged = conn.execute(select(dag.dag_id, *flags).where(or_(*flags))).all()
    retired, paused, broken = ({row[0] for row in flagged if row[n]} for n in (1, 2, 3))
    active = conn.scalars(select(run.dag_id).distinct().where(run.ended_at.is_(None)))
    failed = conn.scalars(select(dag.dag_id).where(last == RunState.FAILED))
    return {
        "active": set(active) - retired,
        "failed": set(failed) - retired,
        "paused": paused - retired,
        "broken": broken - retired,
        "set_aside": set(conn.scalars(select(s.set_aside.c.dag_id).distinct())) - retired,
        "retired": retired,
    }


def load_errors(conn: Connection) -> list[Problem]:
    """It reads the record of every file."""
    query = select(s.files.c.record).where(s.files.c.record.contains('"error":{'))
    records = conn.scalars(query.order_by(s.files.c.source, s.files.c.path))
    return [error for record in records if (error := _records.decode(record).error)]


def versions(conn: Connection, dag_id: str, number: int, size: int) -> Page:
    query = select(*s.versions.c["id", "label", "created_at"]).filter_by(dag_id=dag_id)
    return _paged(conn, query.order_by(s.versions.c.id.desc()), number, size)


def backfill_ids(conn: Connection, dag_id: str, number: int, size: int) -> Page:
    query = select(s.lanes.c.backfill_id).filter_by(dag_id=dag_id)
    return _paged(conn, query.order_by(s.lanes.c.backfill_id.desc()), number, size)


# Runs


def recent_runs(conn: Connection, dag_ids: Collection[str], count: int) -> dict[str, list[AnyRow]]:
    """Oldest first. A subquery for each DAG reads only these rows; a window would read all.

    It asks only for what the index holds. Otherwise Postgres, which plans for a DAG with the
    average number of runs, sorts all of a busy one's.
    """
    newest = select(s.runs.c.id).where(s.runs.c.dag_id == s.dags.c.dag_id)
    newest = newest.order_by(*_NEWEST_FIRST).limit(count).correlate(s.dags)
    run = s.runs.alias()
    if conn.dialect.name == "sqlite":
        is_recent: ColumnElement[bool] = run.c.id.in_(newest)
    else:  # where IN would run the subquery for every run
        is_recent = run.c.id == any_(func.array(newest.scalar_subquery()))
    query = select(*run.c["dag_id", "run_id", "state", "logical_date", "started_at", "ended_at"])
    query = query.join_from(s.dags, run, is_recent).where(among(conn, s.dags.c.dag_id, dag_ids))
    found: dict[str, list[AnyRow]] = {dag_id: [] for dag_id in dag_ids}
    query = query.order_by(run.c.logical_date, run.c.id)
    for row in tolerant_reads.rows(conn, query, run.c.id, lambda row: row):
        found[row.dag_id].append(row)
    return found


def run_ids(conn: Connection, dag_id: str, within: Span | None, number: int, size: int) -> Page:
    query = select(s.runs.c.id).filter_by(dag_id=dag_id).order_by(*_NEWEST_FIRST)
    if within:
        query = query.where(s.runs.c.logical_date >= within[0], s.runs.c.logical_date < within[1])
    return _paged(conn, query, number, size)


def runs_by_day(conn: Connection, dag_id: str, midnights: Sequence[datetime]) -> Sequence[AnyRow]:
    """(day, state, clock, count), with the days between these midnights numbered from 0."""
    date = s.runs.c.logical_date
    day = case(*((date < end, number) for number, end in enumerate(midnights[1:])))
    dated = select(day.label("day"), *s.runs.c["state", "clock"]).where(
        s.runs.c.dag_id == dag_id, date >= midnights[0], date < midnights[-1]
    )
    columns = dated.subquery().c
    return conn.execute(select(*columns, func.count()).group_by(*columns)).all()


# Firings


def lost_ticks(conn: Connection, dag_id: str, within: Span) -> Sequence[AnyRow]:
    row = s.history.c
    query = select(*row["trigger_id", "outcome", "reason", "first_tick", "last_tick"]).where(
        row.dag_id == dag_id,
        row.outcome.in_((Outcome.MISSED, Outcome.SKIPPED, Outcome.REFUSED, Outcome.FAILED)),
        row.last_tick >= within[0],
        row.first_tick < within[1],
    )
    return conn.execute(query.add_columns(row["count"].label("ticks")).order_by(row.id)).all()


def firings(conn: Connection, dag_id: str, trigger_id: str | None, number: int, size: int) -> Page:
    query = select(s.history).filter_by(dag_id=dag_id).order_by(s.history.c.id.desc())
    if trigger_id:
        query = query.filter_by(trigger_id=trigger_id)
    page = _paged(conn, query, number, size)
    return page._replace(rows=[row._asdict() for row in page.rows])


def firing_of(conn: Connection, dag_id: str, run_id: str) -> AnyRow | None:
    query = select(s.history).filter_by(dag_id=dag_id, run_id=run_id)
    query = query.where(s.history.c.outcome.in_((Outcome.STARTED, Outcome.QUEUED)))
    return conn.execute(query.order_by(s.history.c.id).limit(1)).first()


# Tasks


def tallies(
    conn: Connection, run_ids: Collection[int], task_ids: Collection[str] | None = None
) -> Sequence[AnyRow]:
    """A row for each state that a task has in a run, however many instances are in it.

    With `task_ids` it is for a grid, which has many rows and shows no times, so those are left out.
    """
    task = s.tasks.c
    group = task["run", "task_id", "state"]
    query = select(
        *group,
        func.count().label("instances"),
        func.max(task.map_index).label("map_index"),
        func.max(task.try_number).label("tries"),
    ).where(among(conn, task.run, run_ids), ~task.dormant)
    if task_ids is None:
        query = query.add_columns(func.min(task.started_at), func.max(task.ended_at))
    else:
        query = query.where(among(conn, task.task_id, task_ids))
    return conn.execute(query.group_by(*group)).all()


_TASK = s.tasks.c["task_id", "map_index", "state", "try_number", "started_at", "ended_at", "error"]


def failed_tasks(conn: Connection, run: int, number: int, size: int) -> Page:
    query = select(*_TASK).filter_by(run=run, state="failed", dormant=False)
    return _paged(conn, query.order_by(*s.tasks.c["task_id", "map_index"]), number, size)


def instances(
    conn: Connection, run: int, task_id: str, state: str | None, number: int, size: int
) -> Page:
    query = select(*_TASK).filter_by(run=run, task_id=task_id, dormant=False)
    query = query.where(s.tasks.c.map_index >= 0).order_by(s.tasks.c.map_index)
    return _paged(conn, query.filter_by(state=state) if state else query, number, size)


def task(conn: Connection, run: int, task_id: str, map_index: int) -> AnyRow | None:
    query = select(*_TASK, *s.tasks.c["due_at", "dormant", "wait"])
    return conn.execute(query.filter_by(run=run, task_id=task_id, map_index=map_index)).first()


def last_attempts(
    conn: Connection, run: int, task_ids: Collection[str], count: int
) -> Sequence[AnyRow]:
    """Of tasks that are not mapped, the last `count` of each."""
    own, task = s.attempts.c, s.tasks.c
    same = and_(*(own[name] == task[name] for name in ("run", "task_id", "map_index")))
    query = select(*own["task_id", "try_number", "state", "started_at", "ended_at"])
    query = query.join(s.tasks, same).where(
        own.run == run,
        among(conn, own.task_id, task_ids),
        own.map_index == -1,
        own.try_number > task.try_number - count,
    )
    return conn.execute(query.order_by(own.try_number)).all()


def xcoms(conn: Connection, run: int, task_id: str, map_index: int, number: int, size: int) -> Page:
    length = func.length(s.xcoms.c.value).label("length")
    query = select(s.xcoms.c.key, length, case((length <= _SHORT, s.xcoms.c.value)).label("value"))
    query = query.filter_by(run=run, task_id=task_id, map_index=map_index)
    return _paged(conn, query.order_by(s.xcoms.c.key), number, size)


def xcom(conn: Connection, run: int, task_id: str, map_index: int, key: str) -> str | None:
    query = select(s.xcoms.c.value).filter_by(run=run, task_id=task_id, map_index=map_index)
    value: str | None = conn.scalar(query.filter_by(key=key))
    return value


def marks(conn: Connection, run: int, number: int, size: int) -> Page:
    query = select(s.marks).filter_by(run=run).order_by(s.marks.c.id.desc())
    return _paged(conn, query, number, size)


# Events


def consumed(conn: Connection, run: int, number: int, size: int) -> Page:
    return _paged(conn, deliveries.of_run(conn, run).with_only_columns(s.events), number, size)


def emitted(conn: Connection, dag_id: str, run_id: str, number: int, size: int) -> Page:
    query = select(s.events).filter_by(dag_id=dag_id, run_id=run_id).order_by(s.events.c.id)
    return _paged(conn, query, number, size)


def handed(conn: Connection, run: int, number: int, size: int) -> Page:
    query = select(s.trigger_events.c.body).filter_by(run=run).order_by(s.trigger_events.c.number)
    return _paged(conn, query, number, size)


def events_of(conn: Connection, uri: str, number: int, size: int) -> Page:
    query = select(s.events).filter_by(uri=uri).order_by(s.events.c.id.desc())
    return _paged(conn, query, number, size)


def last_events(conn: Connection, uris: Collection[str]) -> dict[str, datetime | None]:
    """When each had its last."""
    newest = select(s.events.c.at).order_by(s.events.c.id.desc()).limit(1)
    times = [newest.where(s.events.c.uri == uri).scalar_subquery() for uri in uris]
    return dict(zip(uris, conn.execute(select(*times)).one(), strict=True)) if uris else {}


def uris_with_events(conn: Connection) -> Sequence[str]:
    """It hops along the index from one URI to the next, where DISTINCT would read every event."""
    uri = s.events.c.uri
    hops = select(func.min(uri).label("uri")).cte(recursive=True)
    following = select(func.min(uri)).where(uri > hops.c.uri).scalar_subquery()
    hops = hops.union_all(select(following).where(hops.c.uri.is_not(None)))
    return conn.scalars(select(hops.c.uri).where(hops.c.uri.is_not(None))).all()
