"""Tracks which events wait for each consumer DAG, and which runs were given them."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import CompoundSelect, Connection, exists, func, select, union, update

from dag_parser.spec.task_requests import EventInfo, EventPage
from scheduler.rules.datasets.event_queue import Delivery, Event
from scheduler.rules.states import RunType
from scheduler.store.datasets.events import EVENT_COLUMNS, EVENTS, INFO_COLUMNS, as_event, read_page
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnySelect, among, chunks, in_pages
from scheduler.store.db.schema import carried_events, consumed_events, events, pending_events, runs


def pending(conn: Connection, dag_ids: Collection[str]) -> Iterator[tuple[str, Event, Delivery]]:
    """Yield each consumer's waiting events, oldest first, with how often runs have had them."""
    is_carried = exists().where(
        *(carried_events.c[c.name] == c for c in pending_events.primary_key)
    )
    query = select(*events.c[*EVENT_COLUMNS], pending_events, is_carried.label("carried"))
    query = query.join(pending_events, pending_events.c.event_id == events.c.id)
    query = query.where(among(conn, pending_events.c.dag_id, dag_ids))
    for row in in_pages(conn, query.order_by(pending_events.c.event_id)):
        yield row.dag_id, as_event(row), Delivery(row.delivered + row.carried)


def undelivered(conn: Connection, dag_id: str) -> dict[str, int]:
    """Count, by dataset, the events that wait for a DAG and that no run has had."""
    query = (
        select(events.c.uri, func.count())
        .join(pending_events, pending_events.c.event_id == events.c.id)
        .where(pending_events.c.dag_id == dag_id, ~pending_events.c.delivered)
    )
    return dict(conn.execute(query.group_by(events.c.uri)).all())


def consumed_ids(conn: Connection, run_ids: Collection[int]) -> dict[int, list[int]]:
    """Return the ids of the events that each run was given."""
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
    """Record that the DAG's runs which are created from now on do not have these events."""
    newest = select(func.coalesce(func.max(runs.c.id), 0)).scalar_subquery()
    own = update(carried_events).filter_by(dag_id=dag_id).values(last_run=newest)
    for part in chunks(event_ids):
        conn.execute(own.where(among(conn, carried_events.c.event_id, part)))


def of_run(conn: Connection, run: int) -> AnySelect:
    """Return a query of the events that the run was given, oldest first."""
    given = select(_given(conn, [run]).subquery().c.event_id)
    return select(*INFO_COLUMNS).where(events.c.id.in_(given)).order_by(events.c.id)


def consumed_by(conn: Connection, run: int) -> list[EventInfo]:
    """Return all the events that the run was given, oldest first."""
    return [EventInfo(*row) for row in conn.execute(of_run(conn, run))]


def consumed_page(conn: Connection, run: int, after: int | None) -> EventPage:
    """Return a page of the events that the run was given, with ids above `after`."""
    return read_page(conn, of_run(conn, run).where(events.c.id > (after or 0)))


def unreadable(conn: Connection, dag_ids: Collection[str]) -> list[int]:
    """Return the ids of the damaged events that wait for these DAGs."""
    waiting = select(pending_events.c.event_id).where(among(conn, pending_events.c.dag_id, dag_ids))
    query = EVENTS.where(events.c.id.in_(waiting))
    sound = {event.id for event in tolerant_reads.rows(conn, query, events.c.id, as_event)}
    return sorted({*conn.scalars(waiting)} - sound)
