"""Keeping events for the clocks that wait for data, and handing them to the ticks' runs."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial

from dag_parser.spec.schedule import DataWait
from scheduler.loop.passes import Pass
from scheduler.loop.state import Dag, Trigger
from scheduler.rules.containment import Owner
from scheduler.rules.datasets.event_queue import Event
from scheduler.rules.schedules.dataset_waits import Arrival, DatasetWait
from scheduler.rules.schedules.schedule import SCHEDULE, Schedule
from scheduler.rules.states import Outcome
from scheduler.store.datasets import awaited_events
from scheduler.store.db import schema


def waits_of(dag: Dag) -> Iterator[tuple[str, DataWait, Trigger | None]]:
    if (clock := dag.stored.head.clock) and clock.wait:
        yield SCHEDULE, clock.wait, None
    for trigger in dag.triggers.values():
        if trigger.schedule and trigger.schedule.clock.wait:
            yield trigger.row.state.id, trigger.schedule.clock.wait, trigger


def subscribe(p: Pass, dag: Dag) -> None:
    clocks = [] if dag.stored.retired_at else [clock for clock, _, _ in waits_of(dag)]
    if clocks or dag in p.state.awaiting_data:
        # A trigger that is set aside is not in memory, and must keep its events.
        if not any(owner.dag_id == dag.dag_id for owner in p.state.set_aside):
            p.flush()
            awaited_events.keep_only(p.conn, dag.dag_id, clocks)
        p.state.awaiting_data.discard(dag)
    if clocks:
        p.state.awaiting_data.add(dag)


def deliver(p: Pass, events: Sequence[Event]) -> None:
    for dag in p.state.awaiting_data if events else ():
        for clock, wait, trigger in waits_of(dag):
            do = partial(keep, p, dag, clock, wait, trigger, events)
            p.step("keeping an event", trigger or Owner.trigger(dag.dag_id, SCHEDULE), do)


def keep(
    p: Pass, dag: Dag, clock: str, wait: DataWait, trigger: Trigger | None, events: Sequence[Event]
) -> None:
    end = dag.stored.head.end_date
    schedule = trigger.schedule if trigger else dag.stored.schedule
    settled = trigger.row.state.settled if trigger else dag.cursor.settled
    is_over = end and p.now > end and schedule and not schedule.next_after(settled)
    if is_over or (trigger and not p.state.is_active(trigger)):
        return
    uris = set(wait.condition.uris())
    wanted = [event.id for event in events if event.uri in uris]
    _save(p, dag.dag_id, clock, wanted, spent=False)
    if wanted and trigger is None:
        p.state.mark_dag_dirty(dag)
    elif wanted and trigger and p.state.scope is None:
        p.state.wake_trigger(trigger, p.now)


def arrivals(
    p: Pass, dag_id: str, clock: str, schedule: Schedule, settled: datetime | None
) -> list[Arrival]:
    """Read only while a tick is due."""
    tick = schedule.next_after(settled) if schedule.clock.wait else None
    if tick is None or tick > p.now:
        return []
    p.flush()
    return awaited_events.arrivals(p.conn, dag_id, clock)


def spend(p: Pass, dag_id: str, clock: str, event_ids: Iterable[int]) -> None:
    _save(p, dag_id, clock, event_ids, spent=True)


def hand_over(
    p: Pass, dag_id: str, clock: str, trigger_id: str, run_id: str, awaited: DatasetWait | None
) -> tuple[int, ...]:
    """Returns the events of a tick's run."""
    if awaited is None:
        return ()
    if awaited.missing:
        reason = f"its wait timed out, so it runs without {', '.join(awaited.missing)}"
        p.record_history(dag_id, trigger_id, Outcome.LATE, reason, run_id=run_id)
    p.flush()
    for event_id in awaited.event_ids:
        p.changes.delete(schema.awaited_events, dag_id=dag_id, clock=clock, event_id=event_id)
    return awaited.event_ids


def _save(p: Pass, dag_id: str, clock: str, event_ids: Iterable[int], *, spent: bool) -> None:
    for event_id in event_ids:
        row = {"dag_id": dag_id, "clock": clock, "event_id": event_id, "spent": spent}
        p.changes.put(schema.awaited_events, row)
