"""The events that have arrived for clocks whose ticks wait for data."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, select

from scheduler.rules.schedules.dataset_waits import Arrival
from scheduler.store.db.schema import awaited_events, events

_OWN = awaited_events.c


def arrivals(conn: Connection, dag_id: str, clock: str) -> list[Arrival]:
    """`clock` is "schedule", or the id of a trigger's state."""
    query = (
        select(*events.c["id", "uri", "at"], _OWN.spent)
        .join_from(awaited_events, events, events.c.id == _OWN.event_id)
        .where(_OWN.dag_id == dag_id, _OWN.clock == clock)
    )
    return [Arrival._make(row) for row in conn.execute(query.order_by(events.c.id))]


def keep_only(conn: Connection, dag_id: str, clocks: Collection[str]) -> None:
    conn.execute(delete(awaited_events).where(_OWN.dag_id == dag_id, _OWN.clock.not_in(clocks)))
