"""Stores dataset events, and hands them to everything that waits for them."""

from scheduler.loop.datasets.emitted_events import EventRow
from scheduler.loop.passes import Pass
from scheduler.loop.schedules import dataset_waits
from scheduler.rules.datasets.event_queue import Event
from scheduler.store.datasets import events


def deliver(p: Pass, rows: list[EventRow]) -> list[Event]:
    """Store and deliver these events. Return the new ones, leaving out those with a used key."""
    stored = events.record(p.conn, rows)
    for event in stored:
        p.demand.graph.record_event(event.uri)
        if p.state.watches.get(event.uri):
            p.unheard_events[event.id] = event.uri
    p.consumers.deliver(p, stored)
    dataset_waits.deliver(p, stored)
    return stored
