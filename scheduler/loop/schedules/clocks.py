"""Moves the cursor of a clock, for a DAG's own schedule and for a `Cron` trigger alike.

The two differ only in where the cursor is stored, and in which timer wakes them.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from scheduler.loop.state import Dag, State
from scheduler.loop.transaction import Transaction
from scheduler.rules.containment import Owner
from scheduler.rules.datasets.event_queue import Event
from scheduler.rules.schedules.dataset_waits import Arrival
from scheduler.rules.schedules.rewind import rewind_cursor
from scheduler.rules.schedules.schedule import SCHEDULE, Schedule
from scheduler.rules.schedules.ticks import RAN_OUT, Cursor, CursorAdvance, DroppedTicks
from scheduler.rules.states import Outcome
from scheduler.store import rewind
from scheduler.store.datasets import awaited_events
from scheduler.store.db import schema
from scheduler.store.runs import history

log = logging.getLogger("dagbeat")

Dropped = tuple[str, str, DroppedTicks]  # with the ids of their DAG and their trigger


class Clock(ABC):
    """A schedule with its cursor, and with the dataset events that its ticks wait for.

    `trigger_id` names it in the history. Its events are stored under `key`, which outlasts edits.
    """

    def __init__(self, dag: Dag, schedule: Schedule, trigger_id: str, key: str) -> None:
        self.dag, self.schedule, self.trigger_id, self.key = dag, schedule, trigger_id, key

    @property
    @abstractmethod
    def cursor(self) -> Cursor:
        """How far the clock has got, as last saved."""

    @abstractmethod
    def save_cursor(self, tx: Transaction, cursor: Cursor) -> None:
        """Replace the cursor, both in memory and in the database."""

    @abstractmethod
    def wake(self, tx: Transaction, state: State) -> None:
        """Have the leader decide its due ticks as soon as it can."""

    def is_on(self, state: State) -> bool:
        """Return whether the clock keeps events for its ticks. A trigger that is off does not."""
        return True

    @property
    def owner(self) -> Owner:
        """The trigger that is blamed if a step for this clock fails."""
        return Owner.trigger(self.dag.dag_id, self.trigger_id)

    def decide(
        self, tx: Transaction, rule: Callable[[list[Arrival]], CursorAdvance]
    ) -> CursorAdvance:
        """Apply a rule to the events that have arrived, and mark those that it used as spent."""
        arrivals = []
        tick = self.schedule.next_after(self.cursor.settled) if self.schedule.clock.wait else None
        if tick and tick <= tx.now:
            tx.flush()
            arrivals = awaited_events.arrivals(tx.conn, self.dag.dag_id, self.key)
        advance = rule(arrivals)
        self._save_events(tx, advance.spent, spent=True)
        return advance

    def move(self, tx: Transaction, advance: CursorAdvance) -> list[Dropped]:
        """Store the new cursor. Return the ticks that get no run, for `record_dropped`."""
        if advance.cursor != self.cursor:
            self.save_cursor(tx, advance.cursor)
        return [(self.dag.dag_id, self.trigger_id, ticks) for ticks in advance.dropped]

    def rewind(self, tx: Transaction) -> None:
        """Bring back a cursor that a wrong clock has left in the future."""
        if (settled := self.cursor.settled) and settled > tx.now:
            name = self.dag.dag_id, self.trigger_id
            lost = rewind.take_lost_ticks(tx.conn, *name, self.schedule, tx.now)
            can_skip = self.trigger_id == SCHEDULE  # a person cannot skip a trigger's ticks
            skipped = rewind.skipped_through(tx.conn, self.dag.dag_id) if can_skip else None
            self.save_cursor(tx, rewind_cursor(self.schedule, tx.now, lost, skipped))

    def keep_events(self, tx: Transaction, state: State, events: Sequence[Event]) -> None:
        """Store those of the events that its ticks wait for, unless it has no tick left."""
        end = self.dag.stored.head.end_date
        is_over = end and tx.now > end and not self.schedule.next_after(self.cursor.settled)
        uris = set(self.schedule.clock.awaited_datasets)
        wanted = [event.id for event in events if event.uri in uris]
        if wanted and self.is_on(state) and not is_over:
            self._save_events(tx, wanted, spent=False)
            self.wake(tx, state)

    def take_events(
        self, tx: Transaction, advance: CursorAdvance, tick: datetime, run_id: str
    ) -> tuple[int, ...]:
        """Remove the events that a tick has waited for, and return their ids for its run."""
        if (wait := advance.awaited.get(tick)) is None:
            return ()
        dag_id = self.dag.dag_id
        if wait.missing:
            reason = f"its wait timed out, so it runs without {', '.join(wait.missing)}"
            tx.record_history(dag_id, self.trigger_id, Outcome.LATE, reason, run_id=run_id)
        tx.flush()
        for id_ in wait.event_ids:
            tx.changes.delete(schema.awaited_events, dag_id=dag_id, clock=self.key, event_id=id_)
        return wait.event_ids

    def _save_events(self, tx: Transaction, event_ids: Iterable[int], *, spent: bool) -> None:
        for id_ in event_ids:
            row = {"dag_id": self.dag.dag_id, "clock": self.key, "event_id": id_, "spent": spent}
            tx.changes.put(schema.awaited_events, row)


def record_dropped(tx: Transaction, dropped: Iterable[Dropped]) -> None:
    """Write ticks that get no run into the history, extending the line of those just before."""
    for dag_id, trigger_id, ticks in history.extend_tick_ranges(tx.conn, list(dropped)):
        if ticks.reason == RAN_OUT:
            log.error("%s: %s: %s", dag_id, trigger_id, ticks.reason)
        more = {"count": ticks.ticks, "ticks": (ticks.first, ticks.last)}
        tx.record_history(dag_id, trigger_id, ticks.outcome, ticks.reason, **more)
