"""The dataset trigger: delivering events to consumers, and turning them into firings."""

from collections.abc import Iterable, Sequence

from scheduler.loop.passes import Pass
from scheduler.loop.state import Dag, Run
from scheduler.rules.containment import DATASETS
from scheduler.rules.datasets.event_queue import Delivery, Event, EventQueue
from scheduler.rules.runs.gate import Firing, numbered_run_id
from scheduler.rules.states import Outcome, RunType
from scheduler.store.datasets import deliveries
from scheduler.store.db import schema
from scheduler.store.runs.dag_runs import RunRow


def unsubscribe(p: Pass, dag: Dag) -> None:
    for uri in dag.mailbox.spec.condition.uris() if dag.mailbox else ():
        p.state.consumers[uri].discard(dag)


def subscribe(p: Pass, dag: Dag) -> None:
    """Follow the DAG's present condition, keeping the waiting events that it still names."""
    spec, before = dag.stored.head.datasets, dag.mailbox
    if spec != (before and before.spec):
        dag.mailbox = EventQueue(spec) if spec else None
        dropped = [each for each in before or () if not _add_if_wanted(dag, *each)]
        _drop(p, dag, dropped)
    if spec and not dag.stored.retired_at:
        for uri in spec.condition.uris():
            p.state.consumers[uri].add(dag)


def restore(p: Pass, dag: Dag, event: Event, delivered: Delivery) -> None:
    if not _add_if_wanted(dag, event, delivered):
        _drop(p, dag, [(event, delivered)])


def _add_if_wanted(dag: Dag, event: Event, delivered: Delivery) -> bool:
    mailbox = dag.mailbox
    wanted = mailbox and event.uri in mailbox.uris and (mailbox.keeps_delivered or not delivered)
    if mailbox and wanted:
        mailbox.add(event, delivered=delivered)
    return bool(wanted)


def receive(p: Pass, dag: Dag, new: Iterable[Event]) -> None:
    assert dag.mailbox
    for event in new:
        dag.mailbox.add(event)
        _save(p, dag, event.id, delivered=False)
    p.mark_dag_dirty(dag)


def fire(p: Pass, dag: Dag, places: int) -> list[Firing]:
    head, mailbox = dag.stored.head, dag.mailbox
    if mailbox is None:
        return []
    if head.end_date and p.now > head.end_date:
        _turn_away(p, dag, mailbox)
        return []
    if head.start_date and p.now < head.start_date:
        if dag.wake_at is None or dag.wake_at > head.start_date:
            dag.wake_at = head.start_date
            p.state.timers.set(head.start_date, dag)
        return []
    if not places or dag.dataset_runs or (batch := mailbox.due()) is None:
        return []
    dates, event_ids = batch.dates(), tuple(sorted(batch.fresh))
    carried = tuple(id_ for id_ in batch.events if id_ not in batch.fresh)
    run_id = numbered_run_id(RunType.DATASET, dates.logical_date, max(batch.fresh))
    if mailbox.keeps_delivered:
        for event_id in batch.fresh:
            _save(p, dag, event_id, delivered=True)
    else:
        _forget(p, dag, event_ids)
    reason = f"events of {', '.join(batch.updated)}"
    mailbox.deliver()
    name = dag.dag_id, DATASETS, RunType.DATASET, run_id
    return [Firing(*name, dates, event_ids=event_ids, carried_ids=carried, reason=reason)]


def carry(p: Pass, run: RunRow, event_ids: Sequence[int]) -> None:
    """The new run also has these events, of runs before it that did not succeed."""
    mailbox = p.dag_of(run).mailbox
    for event_id in mailbox.carry(event_ids) if mailbox and event_ids else ():
        row = {"event_id": event_id, "dag_id": run.dag_id, "first_run": run.id}
        p.changes.append(schema.carried_events, row)


def settle(p: Pass, dag: Dag, run: Run) -> None:
    """The run has succeeded, so its events no longer count towards the condition."""
    if dag.mailbox:
        _forget(p, dag, *dag.mailbox.settle(run.event_ids))


def _turn_away(p: Pass, dag: Dag, mailbox: EventQueue) -> None:
    waiting = list(mailbox)
    if fresh := sum(not delivered for _, delivered in waiting):
        p.record_history(
            dag.dag_id, DATASETS, Outcome.SKIPPED, "its end_date has passed", count=fresh
        )
    _drop(p, dag, waiting)
    dag.mailbox = EventQueue(mailbox.spec)


def _save(p: Pass, dag: Dag, event_id: int, *, delivered: bool) -> None:
    row = {"event_id": event_id, "dag_id": dag.dag_id, "delivered": delivered}
    p.changes.put(schema.pending_events, row)


def _drop(p: Pass, dag: Dag, waiting: Sequence[tuple[Event, Delivery]]) -> None:
    carried = [event.id for event, delivered in waiting if delivered == Delivery.AGAIN]
    _forget(p, dag, [event.id for event, _ in waiting], carried)


def _forget(p: Pass, dag: Dag, event_ids: Iterable[int], carried: Sequence[int] = ()) -> None:
    if carried:
        p.flush()
        deliveries.stop_carrying(p.conn, dag.dag_id, carried)
    for event_id in event_ids:
        p.changes.delete(schema.pending_events, event_id=event_id, dag_id=dag.dag_id)
