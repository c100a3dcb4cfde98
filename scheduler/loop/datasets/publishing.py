from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from dag_parser.spec.attempt import EmittedEvent
from dag_parser.spec.datasets import ALIAS_PREFIX
from scheduler.loop.datasets.consumers import receive
from scheduler.loop.passes import Pass
from scheduler.loop.schedules import dataset_waits
from scheduler.loop.state import Dag, TaskInstance
from scheduler.rules.containment import DATASETS, Owner
from scheduler.rules.datasets.event_queue import Event
from scheduler.store.datasets import events


def emit(p: Pass, ti: TaskInstance, emissions: Iterable[EmittedEvent]) -> None:
    run = ti.run.row
    by = run.dag_id, run.run_id, ti.task.task_id, ti.task.map_index
    # A mark or an empty task emits each outlet bare, and an alias then stands for no dataset.
    real = (e for e in emissions if e != EmittedEvent(e.uri) or not e.uri.startswith(ALIAS_PREFIX))
    entries = ((ti, events.new_row(emission, p.now, run.dates, by=by)) for emission in real)
    (p.quiet_events if run.is_backfill else p.live_events).extend(entries)


def publish(p: Pass) -> None:
    """Store the events emitted so far in this pass."""
    publish_quiet(p)
    emitted, p.live_events = p.live_events, []
    _publish(p, emitted, partial(deliver, p))


def publish_quiet(p: Pass) -> None:
    emitted, p.quiet_events = p.quiet_events, []
    _publish(p, emitted, partial(events.record, p.conn))


def _publish(
    p: Pass,
    emitted: Sequence[tuple[TaskInstance, dict[str, Any]]],
    store: Callable[[list[dict[str, Any]]], object],
) -> None:
    """A task whose event fails has failed in the next try, or was marked and loses the event."""
    p.steps(
        "publishing its events",
        [(ti, [entry for _, entry in own]) for ti, own in groupby(emitted, itemgetter(0))],
        itemgetter(0),
        lambda part: store([entry for _, entries in part for entry in entries]),
        lambda *_: None,
    )


def deliver(p: Pass, entries: list[dict[str, Any]]) -> list[Event]:
    stored = events.record(p.conn, entries)
    wanted: dict[Dag, list[Event]] = {}
    for event in stored:
        p.state.demand.note_event(event.uri)
        if p.state.watches.get(event.uri):
            p.unheard_events[event.id] = event.uri
        for dag in p.state.consumers.get(event.uri, ()):
            wanted.setdefault(dag, []).append(event)
    for dag, own in wanted.items():
        owner = Owner.trigger(dag.dag_id, DATASETS)
        p.step("delivering an event", owner, partial(receive, p, dag, own))
    dataset_waits.deliver(p, stored)
    return stored
