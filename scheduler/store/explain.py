"""The queries that `dagbeat why` needs, besides those that the leader uses."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Literal

import msgspec
from sqlalchemy import Connection, and_, exists, func, or_, select

from dag_parser.parsing.records import ParseRecord, Problem
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.states import Outcome, RunType, TaskState
from scheduler.store.db import schema as s
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow
from scheduler.store.ingest import dags


class Links(msgspec.Struct):
    """The part of a DAG's settings that ties it to other DAGs."""

    inlets: tuple[str, ...] = ()
    outlets: tuple[str, ...] = ()


_records = msgspec.json.Decoder(ParseRecord)
_links = msgspec.json.Decoder(Links)


def producers(conn: Connection) -> Iterator[tuple[str, Links]]:
    """Yield the id and the links of each live DAG that has outlets."""
    rows = conn.execute(dags.live_with("outlets")).all()
    return ((id_, links) for id_, head in rows if (links := tolerant_reads.decoded(_links, head)))


def retired_producers(conn: Connection) -> Iterator[tuple[str, Links]]:
    """Yield the id and the links of each retired DAG that had outlets."""
    query = select(*s.dags.c["dag_id", "head"]).where(s.dags.c.retired_at.is_not(None))
    rows = conn.execute(query.where(s.dags.c.head.contains('"outlets":'))).all()
    return ((id_, links) for id_, head in rows if (links := tolerant_reads.decoded(_links, head)))


def tasks_without_success(conn: Connection, run: int) -> dict[str, str]:
    """Return a state of each of a run's tasks of which no instance has succeeded."""
    task = s.tasks.c
    query = select(task.task_id, func.min(task.state)).where(task.run == run).group_by(task.task_id)
    succeeded = func.count().filter(task.state == TaskState.SUCCESS)
    return dict(conn.execute(query.having(succeeded == 0)).all())


def ticks_and_starts(conn: Connection, dag_id: str) -> Sequence[AnyRow]:
    """Return the recent lines of history about clocks' ticks and runs' starts, newest first."""
    newest = select(s.history).filter_by(dag_id=dag_id).order_by(s.history.c.id.desc())
    row = (recent := newest.limit(200).subquery()).c
    of_clock = (row.trigger_id == SCHEDULE) | row.trigger_id.startswith("cron-")
    wanted = (of_clock & row.last_tick.is_not(None)) | (row.outcome == Outcome.STARTED)
    return conn.execute(select(recent).where(wanted).order_by(row.id.desc())).all()


def folder_of(conn: Connection, source: str) -> str:
    """Return the folder that a source was ingested from."""
    found: str = conn.execute(select(s.sources.c.folder).filter_by(name=source)).scalar_one()
    return found


def backfills_of(conn: Connection, dag_id: str) -> Sequence[int]:
    """Return the ids of the unfinished backfills that have a lane for this DAG."""
    query = select(s.backfills.c.id).join(s.lanes, s.lanes.c.backfill_id == s.backfills.c.id)
    query = query.where(s.backfills.c.ended_at.is_(None), s.lanes.c.dag_id == dag_id)
    return conn.scalars(query.order_by(s.backfills.c.id)).all()


def running_tasks(conn: Connection) -> Sequence[AnyRow]:
    """Return the running tasks, each with the version that its attempt began on, if it is kept."""
    key = "run", "task_id", "map_index", "try_number"
    version_id = func.coalesce(s.versions.c.id, s.runs.c.version_id).label("version_id")
    query = (
        select(s.runs.c.dag_id, version_id, *s.tasks.c[key])
        .join_from(s.runs, s.tasks, s.tasks.c.run == s.runs.c.id)
        .outerjoin(s.attempts, and_(*(s.attempts.c[name] == s.tasks.c[name] for name in key)))
        .outerjoin(s.versions, s.versions.c.id == s.attempts.c.version_id)
    )
    query = query.where(s.runs.c.ended_at.is_(None), s.tasks.c.state == TaskState.RUNNING)
    return conn.execute(query).all()


def failed_tasks(conn: Connection, run: int) -> Sequence[str]:
    """Return the ids of a run's failed tasks, sorted."""
    query = select(s.tasks.c.task_id).distinct().filter_by(run=run, state=TaskState.FAILED)
    return sorted(conn.scalars(query))


def pause_note(conn: Connection, dag_id: str, paused_at: datetime) -> str | None:
    """Return who paused the DAG, or why the scheduler did, if that is on record."""
    asked = select(s.audit).filter_by(subject=dag_id).order_by(s.audit.c.id.desc())
    entries = asked.limit(200).subquery()
    if by := conn.scalars(select(entries.c.by).filter_by(action="pause", at=paused_at)).first():
        return f"paused by {by}"
    newest = select(s.history).filter_by(dag_id=dag_id).order_by(s.history.c.id.desc())
    recent = newest.limit(200).subquery()
    query = select(recent.c.reason).where(
        recent.c.trigger_id == "scheduler",
        recent.c.outcome == Outcome.REFUSED,
        recent.c.at == paused_at,
    )
    return conn.scalars(query).first()


def runs_around(
    conn: Connection, dag_id: str, span: tuple[datetime, datetime], until: datetime, limit: int
) -> Sequence[int]:
    """Return the runs dated in `span`, and those without a tick that were active by `until`.

    A dataset run has its producer's date, so for a whole day only those dated in it count.
    """
    run = s.runs.c
    unended = or_(run.ended_at.is_(None), run.ended_at >= span[0])
    active = run.tick.is_(None) & (run.created_at <= until) & unended
    if span[0] != span[1]:
        active &= run.run_type != RunType.DATASET
    dated = run.logical_date.between(*span)
    query = select(run.id).where(run.dag_id == dag_id, or_(dated, active))
    return conn.scalars(query.order_by(run.logical_date, run.id).limit(limit)).all()


def nearest_runs(
    conn: Connection, dag_id: str, at: datetime, by: Literal["logical_date", "created_at"]
) -> tuple[datetime | None, datetime | None]:
    """Return the time `by` of the last run before an instant, and of the first run after it."""
    time, own = s.runs.c[by], s.runs.c.dag_id == dag_id
    before = conn.scalar(select(func.max(time)).where(own, time < at))
    return before, conn.scalar(select(func.min(time)).where(own, time > at))


def firings_without_runs(
    conn: Connection,
    dag_id: str,
    span: tuple[datetime, datetime],
    until: datetime,
    ticks: Mapping[str, Sequence[tuple[datetime, datetime]]],
    limit: int,
) -> Sequence[AnyRow]:
    """Return the history of ticks in `span` that got no run, and of other firings by `until`.

    For the triggers that it names, `ticks` has the bounds to use in place of `span`.
    """
    row = s.history.c
    bounds = [(row.trigger_id == name, each) for name, spans in ticks.items() for each in spans]
    bounds.append((row.trigger_id.not_in(ticks), span))
    of_ticks = or_(*(own & (row.first_tick <= b) & (row.last_tick >= a) for own, (a, b) in bounds))
    others = row.first_tick.is_(None) & row.at.between(span[0], until)
    outcomes = Outcome.MISSED, Outcome.SKIPPED, Outcome.REFUSED, Outcome.FOLDED
    has_failed = (row.outcome == Outcome.FAILED) & (row.trigger_id != "scheduler")
    query = select(s.history).filter_by(dag_id=dag_id).where(row.outcome.in_(outcomes) | has_failed)
    return conn.execute(query.where(or_(of_ticks, others)).order_by(row.id).limit(limit)).all()


def pruned_through(conn: Connection, dag_id: str, clock: str, tick: datetime) -> datetime | None:
    """Return the end of the last range of pruned ticks that begins no later than `tick`."""
    query = select(func.max(s.pruned.c.last_tick)).filter_by(dag_id=dag_id, clock=clock)
    return conn.scalars(query.where(s.pruned.c.first_tick <= tick)).first()


def version_at(conn: Connection, dag_id: str, at: datetime) -> int | None:
    """Return the DAG's version at a time or, for a time before them all, the oldest kept."""
    own = s.versions.c
    then = func.max(own.id).filter(own.created_at <= at)
    query = select(func.coalesce(then, func.min(own.id))).where(own.dag_id == dag_id)
    return conn.scalars(query).first()


def datasets_without_events(
    conn: Connection, uris: Collection[str], after: datetime, through: datetime
) -> list[str]:
    """Return those of the datasets that had no event in that time."""
    within = s.events.c.at > after, s.events.c.at <= through
    return [
        u for u in uris if not conn.scalar(select(exists().where(s.events.c.uri == u, *within)))
    ]


def failing_files(conn: Connection) -> Iterator[tuple[str, Problem, bytes]]:
    """Yield the source, the error and the content of each file that fails to load."""
    query = select(s.files).where(s.files.c.record.contains('"error":'))
    for source, path, text in conn.execute(query.order_by(s.files.c.source, s.files.c.path)).all():
        record = _records.decode(text)
        if record.error:
            blob = select(s.blobs.c.content).filter_by(hash=record.code.get(path))
            yield source, record.error, conn.scalar(blob) or b""
