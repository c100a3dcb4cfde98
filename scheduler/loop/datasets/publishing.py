"""Stores dataset events, and hands them to everything that waits for them."""

from collections.abc import Iterable
from datetime import datetime

from dag_parser.spec.attempt import EmittedEvent
from dag_parser.spec.datasets import ALIAS_PREFIX
from scheduler.loop.datasets.emitted_events import EventRow
from scheduler.loop.passes import Pass
from scheduler.loop.state import TaskInstance
from scheduler.rules.datasets.event_queue import Event
from scheduler.rules.requests import EmitEvent
from scheduler.rules.schedules.schedule import RunDates
from scheduler.store.datasets import events


def task_succeeded(
    p: Pass, ti: TaskInstance, emitted: Iterable[EmittedEvent] | None = None
) -> None:
    """Take a task's events, to store later in the pass. One that did not run emits its outlets."""
    given = map(EmittedEvent, ti.spec.outlets) if emitted is None else emitted
    # An alias that is emitted bare stands for no dataset.
    real = [e for e in given if e != EmittedEvent(e.uri) or not e.uri.startswith(ALIAS_PREFIX)]
    if real or ti.spec.depends_on_past:
        p.emitted.add(ti, real)
        uris = dict.fromkeys(event.uri for event in real)
        p.late_writes.add(p, ti, uris, p.backfills.repair_of(p, ti.run.row))


def emit(p: Pass, request: EmitEvent, at: datetime) -> tuple[int, bool]:
    """Store and deliver an event from outside. Return its id, and whether its key is new."""
    start, end = request.interval or (at, at)
    event, dates = EmittedEvent(request.uri, request.extra), RunDates(start, start, end)
    for stored in deliver(p, [events.new_row(event, at, dates, key=request.key)]):
        p.late_writes.add_outside(p, stored.uri, stored.spans, at)
        return stored.id, True
    return events.with_key(p.conn, request.uri, request.key), False


def deliver(p: Pass, rows: list[EventRow]) -> list[Event]:
    """Store and deliver these events. Return the new ones, leaving out those with a used key."""
    stored = events.record(p.conn, rows)
    for event in stored:
        p.demand.graph.record_event(event.uri)
    p.consumers.deliver(p, stored)
    p.periods.note_writes(p, ((event.uri, event.spans) for event in stored))
    p.triggers.deliver(p, stored)
    return stored
