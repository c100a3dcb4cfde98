"""Starts the runs of DAGs that are scheduled on datasets, from the events that wait for each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from scheduler.errors import UserError
from scheduler.loop.state import Dag, Run, State
from scheduler.loop.transaction import Transaction
from scheduler.rules.containment import DATASETS, Owner
from scheduler.rules.datasets.event_queue import Delivery, Event, EventQueue
from scheduler.rules.runs.gate import Firing, numbered_run_id
from scheduler.rules.schedules.schedule import MICROSECOND
from scheduler.rules.states import Outcome, RunType
from scheduler.store.datasets import deliveries
from scheduler.store.db import schema
from scheduler.store.runs.dag_runs import RunRow

_Waiting = list[tuple[Event, Delivery]]


class Consumers:
    """Knows which DAGs consume each dataset, and keeps their event queues."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.by_uri: defaultdict[str, set[Dag]] = defaultdict(set)

    def subscribe(self, tx: Transaction, dag: Dag) -> None:
        """Follow the DAG's current condition, keeping the waiting events that it still names."""
        head, before = dag.stored.head, dag.event_queue
        spec = None if head.period else head.datasets  # which `periods` sees to
        for uri in before.spec.condition.uris() if before else ():
            self.by_uri[uri].discard(dag)
        if spec != (before and before.spec):
            dag.event_queue = EventQueue(spec) if spec else None
            _refill(tx, dag, before or ())
        if spec and not dag.stored.retired_at:
            for uri in spec.condition.uris():
                self.by_uri[uri].add(dag)

    def restore(self, tx: Transaction) -> None:
        """Fill every DAG's event queue from the database, during a rebuild."""
        dags = self._state.dags
        readable = (name for name, dag in dags.items() if not dag.stored.unreadable)
        owners = self._state.without_set_aside({n: Owner.trigger(n, DATASETS) for n in readable})
        for name, waiting in tx.load("loading its waiting events", owners, partial(_load, tx.conn)):
            refill = partial(_refill, tx, dags[name], waiting)
            tx.step("restoring its waiting events", owners[name], refill)

    def deliver(self, tx: Transaction, events: Iterable[Event]) -> None:
        """Add each event to the queues of the DAGs that consume its dataset."""
        wanted: dict[Dag, list[Event]] = {}
        for event in events:
            for dag in self.by_uri.get(event.uri, ()):
                wanted.setdefault(dag, []).append(event)
        for dag, own in wanted.items():
            owner = Owner.trigger(dag.dag_id, DATASETS)
            tx.step("delivering an event", owner, partial(self.receive, tx, dag, own))

    def receive(self, tx: Transaction, dag: Dag, events: Iterable[Event]) -> None:
        """Add these events to one DAG's queue."""
        assert dag.event_queue
        for event in events:
            dag.event_queue.add(event)
            _save(tx, dag, event.id, delivered=False)
        self._state.mark_dag_dirty(dag)

    def fire(self, tx: Transaction, dag: Dag, run_slots: int) -> list[Firing]:
        """Return a firing if the DAG's condition is met and it may start a run."""
        start, end, queue = dag.stored.head.start_date, dag.stored.head.end_date, dag.event_queue
        assert queue
        firings = []
        if end and tx.now > end:
            _skip_waiting_events(tx, dag, queue)
            return []
        if start and tx.now < start:
            self._wake_by(dag, start)
        elif run_slots and not dag.dataset_runs:
            firings = _take_batch(tx, dag, queue)
        if end and any(True for _ in queue):  # so that those which still wait then are skipped
            self._wake_by(dag, end + MICROSECOND)
        return firings

    def _wake_by(self, dag: Dag, at: datetime) -> None:
        if dag.wake_at is None or dag.wake_at > at:
            dag.wake_at = at
            self._state.timers.set(at, dag)

    def carry(self, tx: Transaction, run: RunRow, event_ids: Sequence[int]) -> None:
        """Give a new run these events too, which went to earlier runs that did not succeed."""
        queue = self._state.dag_of(run).event_queue
        for event_id in queue.carry(event_ids) if queue and event_ids else ():
            row = {"event_id": event_id, "dag_id": run.dag_id, "first_run": run.id}
            tx.changes.append(schema.carried_events, row)

    def run_succeeded(self, tx: Transaction, dag: Dag, run: Run) -> None:
        """Remove the run's events from the queue, so that they no longer meet the condition."""
        if dag.event_queue:
            _delete(tx, dag, *dag.event_queue.settle(run.event_ids))


def _load(conn: Connection, dag_ids: list[str]) -> Iterable[tuple[str, _Waiting]]:
    found = defaultdict(list)
    try:
        for dag_id, event, delivered in deliveries.pending(conn, dag_ids):
            found[dag_id].append((event, delivered))
    except (ValueError, TypeError, OverflowError):
        for id_ in deliveries.unreadable(conn, dag_ids):
            removal = f"dagbeat datasets delete-event {id_}"
            raise UserError(f"event {id_} cannot be read. `{removal}` removes it") from None
        raise
    return found.items()


def _refill(tx: Transaction, dag: Dag, waiting: Iterable[tuple[Event, Delivery]]) -> None:
    """Add stored events to the DAG's queue, and drop those that its condition has no use for."""
    queue, unwanted = dag.event_queue, []
    for event, delivered in waiting:
        if queue and queue.has_use_for(event, delivered):
            queue.add(event, delivered=delivered)
        else:
            unwanted.append((event, delivered))
    _drop(tx, dag, unwanted)


def _take_batch(tx: Transaction, dag: Dag, queue: EventQueue) -> list[Firing]:
    if (batch := queue.due()) is None:
        return []
    dates, event_ids = batch.dates(), tuple(sorted(batch.fresh))
    carried = tuple(id_ for id_ in batch.events if id_ not in batch.fresh)
    run_id = numbered_run_id(RunType.DATASET, dates.logical_date, max(batch.fresh))
    if queue.keeps_delivered:
        for event_id in batch.fresh:
            _save(tx, dag, event_id, delivered=True)
    else:
        _delete(tx, dag, event_ids)
    reason = f"events of {', '.join(batch.updated)}"
    queue.deliver()
    name = dag.dag_id, DATASETS, RunType.DATASET, run_id
    firing = Firing(*name, dates, event_ids=event_ids, carried_ids=carried, reason=reason)
    return [replace(firing, spans=batch.spans())]


def _skip_waiting_events(tx: Transaction, dag: Dag, queue: EventQueue) -> None:
    waiting, reason = list(queue), "its end_date has passed"
    if fresh := sum(not delivered for _, delivered in waiting):
        tx.record_history(dag.dag_id, DATASETS, Outcome.SKIPPED, reason, count=fresh)
    _drop(tx, dag, waiting)
    dag.event_queue = EventQueue(queue.spec)


def _save(tx: Transaction, dag: Dag, event_id: int, *, delivered: bool) -> None:
    row = {"event_id": event_id, "dag_id": dag.dag_id, "delivered": delivered}
    tx.changes.put(schema.pending_events, row)


def _drop(tx: Transaction, dag: Dag, waiting: _Waiting) -> None:
    carried = [event.id for event, delivered in waiting if delivered == Delivery.AGAIN]
    _delete(tx, dag, [event.id for event, _ in waiting], carried)


def _delete(
    tx: Transaction, dag: Dag, event_ids: Iterable[int], carried: Sequence[int] = ()
) -> None:
    if carried:
        tx.flush()
        deliveries.stop_carrying(tx.conn, dag.dag_id, carried)
    for event_id in event_ids:
        tx.changes.delete(schema.pending_events, event_id=event_id, dag_id=dag.dag_id)
