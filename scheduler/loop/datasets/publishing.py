"""Stores dataset events, and hands them to everything that waits for them."""

from scheduler.loop.datasets.emitted_events import EventRow
from scheduler.loop.passes import Pass
from scheduler.rules.datasets.event_queue import Event
from scheduler.store.datasets import events


def deliver(p: Pass, rows: list[EventRow]) -> list[Event]:
    """Store and deliver these events. Return the new ones, leaving out those with a used key."""
    stored = events.record(p.conn, rows)
    for event in stored:
        p.demand.graph.record_event(event.uri)
    p.consumers.deliver(p, stored)
    p.triggers.deliver(p, stored)
    return stored
