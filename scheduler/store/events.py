"""Dataset events: stored once, then pending for each consumer until a run has used them."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import CompoundSelect, Connection, exists, func, select, union, update

from dag_parser.spec.attempt import Emission
from dag_parser.spec.questions import EventInfo, EventPage
from scheduler.rules.mailbox import Delivery, Event
from scheduler.rules.schedule import Dates
from scheduler.rules.states import RunType
from scheduler.store import readable
from scheduler.store.batches import (
    STATEMENT_ROWS,
    AnyRow,
    AnySelect,
    among,
    chunks,
    first_page,
    insert_new,
)
from scheduler.store.paging import in_pages
from scheduler.store.schema import (
    carried_events,
    consumed_events,
    events,
    pending_events,
    runs,
    unheard_events,
)

_BRIEF = ("id", "uri", *Dates._fields)
_ORIGIN = ("dag_id", "run_id", "task_id", "map_index")
INFO = events.c[*EventInfo.__struct_fields__]
BRIEFS = select(*events.c[*_BRIEF])


def entry(
    emission: Emission,
    at: datetime,
    dates: Dates,
    *,
    by: tuple[str, str, str, int] | None = None,
    key: str | None = None,
) -> dict[str, Any]:
    """`by` is the DAG, run, task and map index that emitted it."""
    origin = dict(zip(_ORIGIN, by, strict=True)) if by else dict.fromkeys(_ORIGIN)
    own = {"uri": emission.uri, "extra": emission.extra, "at": at, "key": key}
    return own | origin | dates._asdict()


def record(conn: Connection, entries: Sequence[dict[str, Any]]) -> list[Event]:
    """Store the events, but for those whose key has been used."""
    return sorted(brief(row) for row in insert_new(conn, events, entries, _BRIEF))


def brief(row: Sequence[Any]) -> Event:
    return Event(row[0], row[1], Dates(*row[2:5]))


def with_key(conn: Connection, uri: str, key: str | None) -> int:
    query = select(events.c.id).where(events.c.uri == uri, events.c.key == key)
    found: int = conn.execute(query).scalar_one()
    return found


def pending(conn: Connection, dag_ids: Collection[str]) -> Iterator[tuple[str, Event, Delivery]]:
    """Each consumer's waiting events, oldest first, and how often runs have been given them."""
    is_carried = exists().where(
        *(carried_events.c[c.name] == c for c in pending_events.primary_key)
    )
    query = select(*events.c[*_BRIEF], pending_events, is_carried.label("carried")).join(
        pending_events, pending_events.c.event_id == events.c.id
    )
    query = query.where(among(conn, pending_events.c.dag_id, dag_ids))
    for row in in_pages(conn, query.order_by(pending_events.c.event_id)):
        yield row.dag_id, brief(row), Delivery(row.delivered + row.carried)


def undelivered(conn: Connection, dag_id: str) -> dict[str, int]:
    query = (
        select(events.c.uri, func.count())
        .join(pending_events, pending_events.c.event_id == events.c.id)
        .where(pending_events.c.dag_id == dag_id, ~pending_events.c.delivered)
    )
    return dict(conn.execute(query.group_by(events.c.uri)).all())


def consumed_ids(conn: Connection, run_ids: Collection[int]) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {id_: [] for id_ in run_ids}
    for run, event_id in conn.execute(_given(conn, run_ids)):
        found[run].append(event_id)
    return found


# The runs that a row of `carried_events` stands for. One that was imported has consumed nothing.
CARRIED_TO = (
    runs.c.dag_id == carried_events.c.dag_id,
    runs.c.id >= carried_events.c.first_run,
    carried_events.c.last_run.is_(None) | (runs.c.id <= carried_events.c.last_run),
    runs.c.run_type == RunType.DATASET,
    exists().where(consumed_events.c.run == runs.c.id).correlate(runs),
)


def _given(conn: Connection, run_ids: Collection[int]) -> CompoundSelect[int, int]:
    own = select(*consumed_events.c["run", "event_id"])
    carried = select(runs.c.id, carried_events.c.event_id).where(*CARRIED_TO)
    return union(
        own.where(among(conn, consumed_events.c.run, run_ids)),
        carried.where(among(conn, runs.c.id, run_ids)),
    )


def stop_carrying(conn: Connection, dag_id: str, event_ids: Sequence[int]) -> None:
    """Runs that are created from now on do not have these events."""
    newest = select(func.coalesce(func.max(runs.c.id), 0)).scalar_subquery()
    own = update(carried_events).filter_by(dag_id=dag_id).values(last_run=newest)
    for part in chunks(event_ids):
        conn.execute(own.where(among(conn, carried_events.c.event_id, part)))


def of_run(conn: Connection, run: int) -> AnySelect:
    """The events that the run was given, oldest first."""
    given = select(_given(conn, [run]).subquery().c.event_id)
    return select(*INFO).where(events.c.id.in_(given)).order_by(events.c.id)


def consumed_by(conn: Connection, run: int) -> list[EventInfo]:
    return [EventInfo(*row) for row in conn.execute(of_run(conn, run))]


def consumed_page(conn: Connection, run: int, after: int | None) -> EventPage:
    return _page(conn, of_run(conn, run).where(events.c.id > (after or 0)))


def newest_page(conn: Connection, uri: str, limit: int, before: int | None) -> EventPage:
    query = select(*INFO).where(events.c.uri == uri).order_by(events.c.id.desc())
    return _page(conn, query.where(events.c.id < before) if before else query, limit)


def _page(conn: Connection, query: AnySelect, limit: int = STATEMENT_ROWS) -> EventPage:
    rows, more = first_page(conn, query, "extra", max(1, min(limit, STATEMENT_ROWS)))
    return EventPage([EventInfo(*row) for row in rows], more)


def emitted_by(conn: Connection, dag_id: str, run_id: str) -> Sequence[AnyRow]:
    query = select(*events.c["id", "uri", "task_id"]).order_by(events.c.id)
    return conn.execute(query.where(events.c.dag_id == dag_id, events.c.run_id == run_id)).all()


def of_dataset(conn: Connection, uri: str, limit: int | None) -> list[EventInfo]:
    """The newest events, oldest first."""
    query = select(*INFO).where(events.c.uri == uri).order_by(events.c.id.desc()).limit(limit)
    return [EventInfo(*row) for row in reversed(conn.execute(query).all())]


def by_id(conn: Connection, event_id: int) -> EventInfo:
    return EventInfo(*conn.execute(select(*INFO).where(events.c.id == event_id)).one())


def first_of(conn: Connection, ids: Collection[int]) -> list[EventInfo]:
    """The oldest of these events, as many as fit a statement."""
    query = select(*INFO).where(among(conn, events.c.id, ids)).order_by(events.c.id)
    return [EventInfo(*row) for row in first_page(conn, query, "extra")[0]]


def unheard(conn: Connection) -> dict[int, str]:
    """Their URIs, oldest first. One whose dates cannot be read is never heard."""
    ids = [
        row.event_id
        for row in in_pages(conn, select(unheard_events).order_by(unheard_events.c.event_id))
    ]
    query = select(*events.c[*_BRIEF, "at"]).order_by(events.c.id)
    pages = (query.where(among(conn, events.c.id, part)) for part in chunks(ids))
    found = (readable.rows(conn, page, events.c.id, brief) for page in pages)
    return {event.id: event.uri for page in found for event in page}


def unreadable(conn: Connection, dag_ids: Collection[str]) -> list[int]:
    """The ids of those that wait for these DAGs."""
    waiting = select(pending_events.c.event_id).where(among(conn, pending_events.c.dag_id, dag_ids))
    query = BRIEFS.where(events.c.id.in_(waiting))
    sound = {event.id for event in readable.rows(conn, query, events.c.id, brief)}
    return sorted({*conn.scalars(waiting)} - sound)


def summary(conn: Connection) -> dict[str, tuple[int, datetime]]:
    """Each dataset's number of events, and the time of its last."""
    query = select(events.c.uri, func.count(), func.max(events.c.at)).group_by(events.c.uri)
    return {uri: (count, at) for uri, count, at in conn.execute(query)}
