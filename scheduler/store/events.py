"""Dataset events: stored once, then pending for each consumer until a run has used them."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, select

from dag_parser.spec.attempt import Emission
from dag_parser.spec.questions import EventInfo
from scheduler.rules.mailbox import Event
from scheduler.rules.schedule import Dates
from scheduler.store.batches import AnyRow, AnySelect, among, in_pages, insert_new
from scheduler.store.schema import consumed_events, events, pending_events

_BRIEF = ("id", "uri", *Dates._fields)
_ORIGIN = ("dag_id", "run_id", "task_id", "map_index")
_INFO = events.c[*EventInfo.__struct_fields__]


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
    return sorted(_brief(row) for row in insert_new(conn, events, entries, _BRIEF))


def _brief(row: Sequence[Any]) -> Event:
    return Event(row[0], row[1], Dates(*row[2:5]))


def with_key(conn: Connection, uri: str, key: str | None) -> int:
    query = select(events.c.id).where(events.c.uri == uri, events.c.key == key)
    found: int = conn.execute(query).scalar_one()
    return found


def pending(conn: Connection, dag_id: str | None = None) -> Iterator[tuple[str, Event, bool]]:
    """Each consumer's waiting events, oldest first, and whether a run has been given them."""
    query = select(*events.c[*_BRIEF], pending_events).join(
        pending_events, pending_events.c.event_id == events.c.id
    )
    if dag_id is not None:
        query = query.where(pending_events.c.dag_id == dag_id)
    for row in in_pages(conn, query, pending_events.c.event_id, pending_events.c.dag_id):
        yield row.dag_id, _brief(row), row.delivered


def undelivered(conn: Connection, dag_id: str) -> dict[str, int]:
    query = (
        select(events.c.uri, func.count())
        .join(pending_events, pending_events.c.event_id == events.c.id)
        .where(pending_events.c.dag_id == dag_id, ~pending_events.c.delivered)
    )
    return dict(conn.execute(query.group_by(events.c.uri)).all())


def consumed_ids(conn: Connection, run_ids: Collection[int]) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {id_: [] for id_ in run_ids}
    query = select(consumed_events).where(among(conn, consumed_events.c.run, run_ids))
    for row in conn.execute(query):
        found[row.run].append(row.event_id)
    return found


def of_run(run: int) -> AnySelect:
    """The events that the run was given, oldest first."""
    given = select(consumed_events.c.event_id).where(consumed_events.c.run == run)
    return select(*_INFO).where(events.c.id.in_(given)).order_by(events.c.id)


def consumed_by(conn: Connection, run: int) -> list[EventInfo]:
    return [EventInfo(*row) for row in conn.execute(of_run(run))]


def emitted_by(conn: Connection, dag_id: str, run_id: str) -> Sequence[AnyRow]:
    query = select(*events.c["id", "uri", "task_id"]).order_by(events.c.id)
    return conn.execute(query.where(events.c.dag_id == dag_id, events.c.run_id == run_id)).all()


def of_dataset(conn: Connection, uri: str, limit: int | None) -> list[EventInfo]:
    """The newest events, oldest first."""
    query = select(*_INFO).where(events.c.uri == uri).order_by(events.c.id.desc()).limit(limit)
    return [EventInfo(*row) for row in reversed(conn.execute(query).all())]


def by_id(conn: Connection, event_id: int) -> EventInfo:
    return EventInfo(*conn.execute(select(*_INFO).where(events.c.id == event_id)).one())


def summary(conn: Connection) -> dict[str, tuple[int, datetime]]:
    """Each dataset's number of events, and the time of its last."""
    query = select(events.c.uri, func.count(), func.max(events.c.at)).group_by(events.c.uri)
    return {uri: (count, at) for uri, count, at in conn.execute(query)}
