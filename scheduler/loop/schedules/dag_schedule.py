"""The clock trigger: turning due ticks into firings."""

import logging
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial

import msgspec

from scheduler.errors import UserError
from scheduler.loop.passes import Pass
from scheduler.loop.schedules import dataset_waits
from scheduler.loop.state import Dag
from scheduler.rules.access.grants import identity_of
from scheduler.rules.containment import Owner
from scheduler.rules.runs.gate import Firing, RunCounts, tick_run_id
from scheduler.rules.schedules import continuous, ticks
from scheduler.rules.schedules.dataset_waits import Arrival
from scheduler.rules.schedules.schedule import SCHEDULE, Schedule
from scheduler.rules.schedules.tick_ranges import Range
from scheduler.rules.states import Outcome, RunType
from scheduler.store import pruning
from scheduler.store.db import schema
from scheduler.store.db.write_buffer import as_row
from scheduler.store.ingest import dags
from scheduler.store.runs import history

log = logging.getLogger("dagbeat")

Dropped = list[tuple[str, str, ticks.DroppedTicks]]


def fire(p: Pass, dag: Dag, places: int, dropped: Dropped, most: int) -> list[Firing]:
    """A catchup fires no more than `most` ticks, and the caller comes back for the rest."""
    schedule = dag.stored.schedule
    if schedule is None or dag.stored.retired_at:
        return []
    arrivals = dataset_waits.arrivals(p, dag.dag_id, SCHEDULE, schedule, dag.cursor.settled)
    places = min(places, most) if schedule.clock.catchup == "all" else places
    was_busy = bool(p.busy_since and dag in p.ticking and p.ticking[dag] >= p.busy_since)
    step = advance(
        dag, schedule, p.now, p.slots.run_counts(dag), places, arrivals, was_busy=was_busy
    )
    dataset_waits.spend(p, dag.dag_id, SCHEDULE, step.spent)
    head = dag.stored.head
    if step.fire and (problem := p.access.refusal(head, identity_of(head, None))):
        refuse = continuous.refuse if continuous.is_continuous(schedule) else ticks.refuse
        step = refuse(schedule, dag.cursor, p.now, problem)
    dropped += _follow(p, dag, step)
    if step.wake_at != dag.wake_at:
        dag.wake_at = step.wake_at
        if step.wake_at:
            p.state.timers.set(step.wake_at, dag)
    fresh = []
    for tick in step.fire:
        if any(first <= tick.at <= last for first, last in dag.pruned):
            reason = "the tick had a run, which has been pruned"
            p.record_history(dag.dag_id, SCHEDULE, Outcome.FOLDED, reason, ticks=(tick.at, tick.at))
            p.state.mark_dag_dirty(dag)
        else:
            run_id, awaited = tick_run_id(SCHEDULE, tick.at), step.awaited.get(tick.at)
            event_ids = dataset_waits.hand_over(p, dag.dag_id, SCHEDULE, SCHEDULE, run_id, awaited)
            name = dag.dag_id, SCHEDULE, RunType.SCHEDULED, run_id
            fresh.append(Firing(*name, tick.dates, SCHEDULE, tick.at, event_ids=event_ids))
    return fresh


def advance(
    dag: Dag,
    schedule: Schedule,
    now: datetime,
    standing: RunCounts,
    places: int,
    arrivals: Sequence[Arrival],
    *,
    was_busy: bool = False,
) -> ticks.CursorAdvance:
    """What the DAG's own schedule asks for, given so many free places. Changes nothing."""
    if not continuous.is_continuous(schedule):
        return ticks.advance(
            schedule, dag.cursor, now, places, dag.paused_at, arrivals, was_busy=was_busy
        )
    is_idle = not (standing.occupied or standing.blocked or dag.queued)
    may_start = is_idle and places > 0
    return continuous.advance(schedule, dag.stored.head, dag.cursor, now, may_start=may_start)


def load_pruned(p: Pass, of: Iterable[Dag]) -> None:
    ahead: dict[str, list[Range]] = {dag.dag_id: [] for dag in of}
    live = (dag_id for dag_id in ahead if not p.state.is_set_aside(dag_id, SCHEDULE))
    owners = {dag_id: Owner.trigger(dag_id, SCHEDULE) for dag_id in live}
    for row in p.load("loading its pruned ticks", owners, partial(pruning.ranges_ahead, p.conn)):
        ahead[row.dag_id].append((row.first_tick, row.last_tick))
    for dag_id, ranges in ahead.items():
        p.state.dags[dag_id].pruned = ranges


def set_paused(p: Pass, dag: Dag, paused: bool, at: datetime) -> None:
    if paused == (dag.paused_at is not None):
        return
    schedule = None if p.state.is_set_aside(dag.dag_id, SCHEDULE) else dag.stored.schedule
    if dag.paused_at and schedule:
        record(p, _follow(p, dag, ticks.advance(schedule, dag.cursor, at, 0, dag.paused_at)))
    dag.paused_at = at if paused else None
    dags.set_paused(p.conn, dag.dag_id, dag.paused_at)
    p.state.dirty_watchers = True
    p.state.mark_dag_dirty(dag)


def skip(p: Pass, dag: Dag, through: datetime, by: str) -> int:
    """Returns how many ticks were skipped."""
    if dag.stored.schedule is None:
        raise UserError(f"DAG {dag.dag_id!r} has no clock schedule, so it has no ticks to skip.")
    step = ticks.skip(dag.stored.schedule, dag.cursor, through, ticks.SKIPPED_BY + by)
    record(p, _follow(p, dag, step))
    p.state.mark_dag_dirty(dag)
    return sum(stretch.ticks for stretch in step.dropped)


def record(p: Pass, dropped: Iterable[tuple[str, str, ticks.DroppedTicks]]) -> None:
    for dag_id, trigger_id, stretch in history.extend_tick_ranges(p.conn, list(dropped)):
        if stretch.reason == ticks.RAN_OUT:
            log.error("%s: %s: %s", dag_id, trigger_id, stretch.reason)
        span = stretch.first, stretch.last
        p.record_history(
            dag_id, trigger_id, stretch.outcome, stretch.reason, count=stretch.ticks, ticks=span
        )


def save_cursor(p: Pass, dag: Dag) -> None:
    head = msgspec.json.encode(dag.stored.head).decode()
    p.changes.put(schema.cursors, as_row(dag.cursor, dag_id=dag.dag_id, clock=SCHEDULE, head=head))


def _follow(p: Pass, dag: Dag, step: ticks.CursorAdvance) -> Dropped:
    if step.cursor != dag.cursor:
        dag.cursor = step.cursor
        save_cursor(p, dag)
    return [(dag.dag_id, SCHEDULE, stretch) for stretch in step.dropped]
