"""Stores dataset events, and reads them by dataset, by id or by the run that emitted them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, select

from dag_parser.spec.attempt import EmittedEvent
from dag_parser.spec.task_requests import EventInfo, EventPage
from scheduler.rules.datasets.event_queue import Event
from scheduler.rules.schedules.schedule import RunDates
from scheduler.rules.spans import Spans
from scheduler.store.db import span_index, tolerant_reads
from scheduler.store.db.batches import (
    STATEMENT_ROWS,
    AnyRow,
    AnySelect,
    among,
    chunks,
    first_page,
    in_pages,
    insert_new,
)
from scheduler.store.db.schema import events, unheard_events

EVENT_COLUMNS = ("id", "uri", *RunDates._fields, "spans")
_ORIGIN = ("dag_id", "run_id", "task_id", "map_index")
INFO_COLUMNS = events.c[*EventInfo.__struct_fields__]
EVENTS = select(*events.c[*EVENT_COLUMNS])


def new_row(
    emission: EmittedEvent,
    at: datetime,
    dates: RunDates,
    *,
    spans: Spans | None = None,
    by: tuple[str, str, str, int] | None = None,
    key: str | None = None,
) -> dict[str, Any]:
    """Return the row of an event. `by` is the DAG, run, task and map index that emitted it."""
    origin = dict(zip(_ORIGIN, by, strict=True)) if by else dict.fromkeys(_ORIGIN)
    own = {"uri": emission.uri, "extra": emission.extra, "at": at, "key": key}
    text, scale = span_index.stored(dates.spans if spans is None else spans, dates)
    return own | origin | dates._asdict() | {"spans": text, "span_scale": scale}


def record(conn: Connection, entries: Sequence[dict[str, Any]]) -> list[Event]:
    """Store the events and return them, except for those whose key has been used before."""
    return sorted(as_event(row) for row in insert_new(conn, events, entries, EVENT_COLUMNS))


def as_event(row: Sequence[Any]) -> Event:
    """Convert a row that begins with `EVENT_COLUMNS`."""
    return Event(
        row[0], row[1], RunDates(*row[2:5]), span_index.from_text(row[5]) if row[5] else None
    )


def with_key(conn: Connection, uri: str, key: str | None) -> int:
    """Return the id of the dataset's event that has this idempotency key."""
    query = select(events.c.id).where(events.c.uri == uri, events.c.key == key)
    found: int = conn.execute(query).scalar_one()
    return found


def newest_page(conn: Connection, uri: str, limit: int, before: int | None) -> EventPage:
    """Return a page of a dataset's events with ids below `before`, newest first."""
    query = select(*INFO_COLUMNS).where(events.c.uri == uri).order_by(events.c.id.desc())
    return read_page(conn, query.where(events.c.id < before) if before else query, limit)


def read_page(conn: Connection, query: AnySelect, limit: int = STATEMENT_ROWS) -> EventPage:
    """Return the first events of a query of `INFO_COLUMNS`, as many as fit one statement."""
    rows, more = first_page(conn, query, "extra", max(1, min(limit, STATEMENT_ROWS)))
    return EventPage([EventInfo(*row) for row in rows], more)


def emitted_by(conn: Connection, dag_id: str, run_ids: Collection[str]) -> Sequence[AnyRow]:
    """Return the id, URI, run and task of each event that these runs emitted."""
    query = select(*events.c["id", "uri", "run_id", "task_id"]).filter_by(dag_id=dag_id)
    return in_pages(conn, query.where(among(conn, events.c.run_id, run_ids)).order_by(events.c.id))


def of_dataset(conn: Connection, uri: str, limit: int | None) -> list[EventInfo]:
    """Return a dataset's newest events, oldest first."""
    query = (
        select(*INFO_COLUMNS).where(events.c.uri == uri).order_by(events.c.id.desc()).limit(limit)
    )
    return [EventInfo(*row) for row in reversed(conn.execute(query).all())]


def by_id(conn: Connection, event_id: int) -> EventInfo:
    """Return an event that is known to exist."""
    return EventInfo(*conn.execute(select(*INFO_COLUMNS).where(events.c.id == event_id)).one())


def first_of(conn: Connection, ids: Collection[int]) -> list[EventInfo]:
    """Return the oldest of these events, as many as fit one statement."""
    query = select(*INFO_COLUMNS).where(among(conn, events.c.id, ids)).order_by(events.c.id)
    return [EventInfo(*row) for row in first_page(conn, query, "extra")[0]]


def awaiting_triggers(conn: Connection) -> dict[int, str]:
    """Return the URIs, by id, of the readable events that triggers have yet to be shown."""
    ids = [
        row.event_id
        for row in in_pages(conn, select(unheard_events).order_by(unheard_events.c.event_id))
    ]
    query = select(*events.c[*EVENT_COLUMNS, "at"]).order_by(events.c.id)
    pages = (query.where(among(conn, events.c.id, part)) for part in chunks(ids))
    found = (tolerant_reads.rows(conn, page, events.c.id, as_event) for page in pages)
    return {event.id: event.uri for page in found for event in page}


def summary(conn: Connection) -> dict[str, tuple[int, datetime]]:
    """Return each dataset's number of events, and the time of its last."""
    query = select(events.c.uri, func.count(), func.max(events.c.at)).group_by(events.c.uri)
    return {uri: (count, at) for uri, count, at in conn.execute(query)}
