"""Keeps the events that have arrived for clocks whose ticks wait for datasets (`wait_for=`)."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, select

from scheduler.rules.schedules.dataset_waits import Arrival
from scheduler.store.db.schema import awaited_events, events

_OWN = awaited_events.c


def arrivals(conn: Connection, dag_id: str, clock: str) -> list[Arrival]:
    """Return a clock's events, oldest first. `clock` is "schedule" or a trigger's state id."""
    query = (
        select(*events.c["id", "uri", "at"], _OWN.spent)
        .join_from(awaited_events, events, events.c.id == _OWN.event_id)
        .where(_OWN.dag_id == dag_id, _OWN.clock == clock)
    )
    return [Arrival._make(row) for row in conn.execute(query.order_by(events.c.id))]


def keep_only(conn: Connection, dag_id: str, clocks: Collection[str]) -> None:
    """Delete the DAG's awaited events, except for those of these clocks."""
    conn.execute(delete(awaited_events).where(_OWN.dag_id == dag_id, _OWN.clock.not_in(clocks)))
