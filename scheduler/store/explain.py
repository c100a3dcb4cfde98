"""What `why` reads, beyond what the leader does."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Literal

import msgspec
from sqlalchemy import Connection, and_, exists, func, or_, select

from dag_parser.parsing.records import ParseRecord, Problem
from scheduler.rules.states import Outcome, RunType, TaskState
from scheduler.store.db import schema as s
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow


class Links(msgspec.Struct):
    """The part of a `DagHead` that ties it to other DAGs."""

    inlets: tuple[str, ...] = ()
    outlets: tuple[str, ...] = ()


_records = msgspec.json.Decoder(ParseRecord)
_links = msgspec.json.Decoder(Links)


def producers(conn: Connection) -> Iterator[tuple[str, Links]]:
    """The live DAGs that have outlets. No other head has the field."""
    query = select(*s.dags.c["dag_id", "head"]).where(
        s.dags.c.retired_at.is_(None), s.dags.c.head.contains('"outlets":')
    )
    rows = conn.execute(query).all()
    return ((id_, links) for id_, head in rows if (links := tolerant_reads.decoded(_links, head)))


def folder_of(conn: Connection, source: str) -> str:
    found: str = conn.execute(select(s.sources.c.folder).filter_by(name=source)).scalar_one()
    return found


def backfills_of(conn: Connection, dag_id: str) -> Sequence[int]:
    """Those that are under way."""
    query = select(s.backfills.c.id).join(s.lanes, s.lanes.c.backfill_id == s.backfills.c.id)
    query = query.where(s.backfills.c.ended_at.is_(None), s.lanes.c.dag_id == dag_id)
    return conn.scalars(query.order_by(s.backfills.c.id)).all()


def running_tasks(conn: Connection) -> Sequence[AnyRow]:
    """The running tasks, each with the version that its attempt started on, if that is kept."""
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
    query = select(s.tasks.c.task_id).distinct().filter_by(run=run, state=TaskState.FAILED)
    return sorted(conn.scalars(query))


def pause_note(conn: Connection, dag_id: str, paused_at: datetime) -> str | None:
    """What the scheduler said, if it was the scheduler that paused the DAG."""
    newest = select(s.history).filter_by(dag_id=dag_id).order_by(s.history.c.id.desc())
    recent = newest.limit(200).subquery()
    query = select(recent.c.reason).where(
        recent.c.trigger_id == "scheduler",
        recent.c.outcome == Outcome.REFUSED,
        recent.c.at == paused_at,
    )
    reason: str | None = conn.scalar(query)
    return reason


def runs_around(
    conn: Connection, dag_id: str, span: tuple[datetime, datetime], until: datetime, limit: int
) -> Sequence[int]:
    """Those dated within `span`, and those without a tick that were active in it or by `until`.

    A dataset run has its producer's date, so of a whole day only those dated in it count.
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
    """That time of the last run before an instant, and of the first after it."""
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
    """Those of ticks around `span`, and others from its start through `until`.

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
    """The end of the last range of pruned ticks that begins by `tick`."""
    query = select(func.max(s.pruned.c.last_tick)).filter_by(dag_id=dag_id, clock=clock)
    found: datetime | None = conn.scalar(query.where(s.pruned.c.first_tick <= tick))
    return found


def version_at(conn: Connection, dag_id: str, at: datetime) -> int | None:
    """Before the earliest that is kept, that one: catchup ran on it, or on one nearer to it."""
    own = s.versions.c
    then = func.max(own.id).filter(own.created_at <= at)
    found: int | None = conn.scalar(
        select(func.coalesce(then, func.min(own.id))).where(own.dag_id == dag_id)
    )
    return found


def datasets_without_events(
    conn: Connection, uris: Collection[str], after: datetime, through: datetime
) -> list[str]:
    """The datasets that had no event in that time."""
    within = s.events.c.at > after, s.events.c.at <= through
    return [
        u for u in uris if not conn.scalar(select(exists().where(s.events.c.uri == u, *within)))
    ]


def failing_files(conn: Connection) -> Iterator[tuple[str, Problem, bytes]]:
    """Each one's source, its error and its content."""
    query = select(s.files).where(s.files.c.record.contains('"error":'))
    for source, path, text in conn.execute(query.order_by(s.files.c.source, s.files.c.path)).all():
        record = _records.decode(text)
        if record.error:
            blob = select(s.blobs.c.content).filter_by(hash=record.code.get(path))
            yield source, record.error, conn.scalar(blob) or b""
