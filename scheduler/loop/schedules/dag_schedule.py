"""A DAG's own schedule. Unlike a `Cron` trigger, it fires a tick only when a run slot is free."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial

import msgspec

from scheduler.errors import UserError
from scheduler.loop.passes import Pass
from scheduler.loop.schedules import before_tick
from scheduler.loop.schedules.clocks import Clock, Dropped, record_dropped
from scheduler.loop.state import Dag, State
from scheduler.loop.transaction import Transaction
from scheduler.rules.access.grants import identity_of
from scheduler.rules.containment import Owner
from scheduler.rules.runs.gate import Firing, RunCounts, tick_run_id
from scheduler.rules.schedules import continuous, ticks
from scheduler.rules.schedules.dataset_waits import Arrival
from scheduler.rules.schedules.schedule import SCHEDULE, Schedule, Tick
from scheduler.rules.schedules.tick_ranges import Range
from scheduler.rules.schedules.ticks import Cursor
from scheduler.rules.states import Outcome, RunType
from scheduler.store import pruning
from scheduler.store.db import schema
from scheduler.store.db.write_buffer import as_row
from scheduler.store.ingest import dags


class DagClock(Clock):
    """The clock of a DAG's own schedule, whose cursor is a row of `cursors`."""

    def __init__(self, dag: Dag, schedule: Schedule) -> None:
        super().__init__(dag, schedule, SCHEDULE, SCHEDULE)

    @property
    def cursor(self) -> Cursor:
        return self.dag.cursor

    def save_cursor(self, tx: Transaction, cursor: Cursor) -> None:
        save_cursor(tx, self.dag, cursor)

    def wake(self, tx: Transaction, state: State) -> None:
        state.mark_dag_dirty(self.dag)


def save_cursor(tx: Transaction, dag: Dag, cursor: Cursor) -> None:
    """Store the cursor with the settings that it was moved under, so that an edit shows."""
    dag.cursor, head = cursor, msgspec.json.encode(dag.stored.head).decode()
    tx.changes.put(schema.cursors, as_row(cursor, dag_id=dag.dag_id, clock=SCHEDULE, head=head))


def fire(p: Pass, dag: Dag, run_slots: int, dropped: list[Dropped], most: int) -> list[Firing]:
    """Return the firings of the due ticks, and add those that get no run to `dropped`.

    A catchup fires no more than `most` ticks, and the caller comes back for the rest.
    """
    schedule, head = dag.stored.schedule, dag.stored.head
    if schedule is None or dag.stored.retired_at:
        return []
    clock, counts = DagClock(dag, schedule), p.slots.run_counts(dag)
    run_slots = min(run_slots, most) if schedule.clock.catchup == "all" else run_slots
    was_busy = bool(p.busy_since and dag in p.ticking and p.ticking[dag] >= p.busy_since)
    rule = partial(advance, dag, schedule, p.now, counts, run_slots, was_busy=was_busy)
    step = clock.decide(p, rule)
    if step.fire and (problem := p.access.refusal(head, identity_of(head, None))):
        refuse = continuous.refuse if continuous.is_continuous(schedule) else ticks.refuse
        step = refuse(schedule, dag.cursor, p.now, problem)
    dropped += clock.move(p, step)
    if step.wake_at != dag.wake_at:
        dag.wake_at = step.wake_at
        if step.wake_at:
            p.state.timers.set(step.wake_at, dag)
            before_tick.expect_tick(p.state, dag, step.wake_at, p.now)
    firings = []
    for tick in step.fire:
        if any(first <= tick.at <= last for first, last in dag.pruned):
            reason = "the tick had a run, which has been pruned"
            p.record_history(dag.dag_id, SCHEDULE, Outcome.FOLDED, reason, ticks=(tick.at, tick.at))
            p.state.mark_dag_dirty(dag)
        else:
            event_ids = clock.take_events(p, step, tick.at, tick_run_id(SCHEDULE, tick.at))
            firings.append(firing_of(dag, tick, event_ids))
    return firings


def firing_of(dag: Dag, tick: Tick, event_ids: tuple[int, ...] = ()) -> Firing:
    """Return the firing of a tick of the DAG's own schedule, with the events that it waited for."""
    name = dag.dag_id, SCHEDULE, RunType.SCHEDULED, tick_run_id(SCHEDULE, tick.at)
    return Firing(*name, tick.dates, SCHEDULE, tick.at, event_ids=event_ids, spans=tick.spans)


def advance(
    dag: Dag,
    schedule: Schedule,
    now: datetime,
    counts: RunCounts,
    run_slots: int,
    arrivals: Sequence[Arrival],
    *,
    was_busy: bool = False,
) -> ticks.CursorAdvance:
    """Return what the schedule asks for, given so many free run slots. This changes nothing."""
    if not continuous.is_continuous(schedule):
        return ticks.advance(
            schedule, dag.cursor, now, run_slots, dag.paused_at, arrivals, was_busy=was_busy
        )
    is_idle = not (counts.occupied or counts.blocked or dag.queued)
    may_start = is_idle and run_slots > 0
    return continuous.advance(schedule, dag.stored.head, dag.cursor, now, may_start=may_start)


def load_pruned(tx: Transaction, state: State, of: Iterable[Dag]) -> None:
    """Load the ticks ahead of these DAGs' cursors whose runs were pruned, so none runs again."""
    ahead: dict[str, list[Range]] = {dag.dag_id: [] for dag in of}
    live = (dag_id for dag_id in ahead if not state.is_set_aside(dag_id, SCHEDULE))
    owners = {dag_id: Owner.trigger(dag_id, SCHEDULE) for dag_id in live}
    for row in tx.load("loading its pruned ticks", owners, partial(pruning.ranges_ahead, tx.conn)):
        ahead[row.dag_id].append((row.first_tick, row.last_tick))
    for dag_id, ranges in ahead.items():
        state.dags[dag_id].pruned = ranges


def set_paused(tx: Transaction, state: State, dag: Dag, paused: bool, at: datetime) -> None:
    """Pause a DAG, or unpause it and decide the ticks that passed during the pause."""
    schedule = None if state.is_set_aside(dag.dag_id, SCHEDULE) else dag.stored.schedule
    if dag.paused_at and schedule:
        step = ticks.advance(schedule, dag.cursor, at, 0, dag.paused_at)
        record_dropped(tx, DagClock(dag, schedule).move(tx, step))
    dag.paused_at = at if paused else None
    dags.set_paused(tx.conn, dag.dag_id, dag.paused_at)
    state.mark_dag_dirty(dag)


def skip(tx: Transaction, state: State, dag: Dag, through: datetime, by: str) -> int:
    """Skip the undecided ticks through an instant, and return how many they were."""
    if (schedule := dag.stored.schedule) is None:
        raise UserError(f"DAG {dag.dag_id!r} has no clock schedule, so it has no ticks to skip.")
    step = ticks.skip(schedule, dag.cursor, through, ticks.SKIPPED_BY + by)
    record_dropped(tx, DagClock(dag, schedule).move(tx, step))
    state.mark_dag_dirty(dag)
    return sum(dropped.ticks for dropped in step.dropped)
