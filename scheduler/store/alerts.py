"""Stores the alerts that the leader has recorded, and the outbox of each destination."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, insert, select

from scheduler.rules.alerts.outbox import Alert, Outbox
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import among, upsert
from scheduler.store.db.database import exclude_other_writers
from scheduler.store.db.schema import alert_destinations, alerts, sources

PAGE = 5_000

_alerts, _outboxes = msgspec.json.Decoder(Alert), msgspec.json.Decoder(Outbox)


def are_on(conn: Connection) -> bool:
    """Return whether alerts have any destination."""
    return bool(in_use(outboxes(conn)))


def new_row(alert: Alert) -> dict[str, Any]:
    """Return the row of a new alert."""
    return {"body": msgspec.json.encode(alert).decode()}


def add(conn: Connection, alert: Alert) -> None:
    """Store a new alert."""
    conn.execute(insert(alerts), new_row(alert))


def has_new(conn: Connection) -> bool:
    """Return whether any alert is not in the outboxes yet."""
    return conn.scalar(select(alerts.c.id).limit(1)) is not None


def take_new(conn: Connection) -> list[Alert]:
    """Delete and return a page of those alerts, oldest first."""
    rows = conn.execute(select(alerts).order_by(alerts.c.id).limit(PAGE)).all()
    conn.execute(delete(alerts).where(among(conn, alerts.c.id, [row.id for row in rows])))
    return list(tolerant_reads.each(_alerts, (row.body for row in rows)))


def problems_fingerprint(conn: Connection) -> int:
    """Return a number that, within one process, changes when the problems of files do."""
    return hash(tuple(conn.scalars(select(sources.c.problems).order_by(sources.c.name))))


def outboxes(conn: Connection) -> dict[str, Outbox]:
    """Return the outboxes by their destinations' names. A damaged one starts afresh."""
    rows = conn.execute(select(alert_destinations).order_by(alert_destinations.c.name))
    return {name: tolerant_reads.decoded(_outboxes, text) or Outbox() for name, text in rows}


def in_use(stored: Mapping[str, Outbox]) -> dict[str, Outbox]:
    """Return the outboxes of the destinations that `alert_to` names."""
    return {name: outbox for name, outbox in stored.items() if not outbox.removed_at}


def locked_outboxes(conn: Connection) -> dict[str, Outbox]:
    """Return the outboxes, which nobody else can change until the transaction ends."""
    exclude_other_writers(conn, alert_destinations)
    return outboxes(conn)


def save(conn: Connection, changed: Mapping[str, Outbox]) -> None:
    """Store these outboxes."""
    rows = [{"name": n, "outbox": msgspec.json.encode(o).decode()} for n, o in changed.items()]
    upsert(conn, alert_destinations, rows)


def remove(conn: Connection, names: Collection[str]) -> None:
    """Delete these destinations, with their outboxes."""
    conn.execute(delete(alert_destinations).where(among(conn, alert_destinations.c.name, names)))
