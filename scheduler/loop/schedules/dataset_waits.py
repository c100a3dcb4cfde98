"""Delivers dataset events to the clocks whose ticks wait for data."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from scheduler.loop.schedules.clocks import Clock
from scheduler.loop.schedules.dag_schedule import DagClock
from scheduler.loop.state import Dag, State
from scheduler.loop.transaction import Transaction
from scheduler.rules.datasets.event_queue import Event
from scheduler.store.datasets import awaited_events


class DatasetWaits:
    """Knows which DAGs have such a clock. `cron_clocks` has the triggers' clocks, by their ids."""

    def __init__(self, state: State, cron_clocks: Mapping[str, Clock]) -> None:
        self._state, self._cron_clocks = state, cron_clocks
        self.dags: set[Dag] = set()

    def clocks_of(self, dag: Dag) -> Iterator[Clock]:
        """Yield the DAG's clocks that wait for data."""
        if (schedule := dag.stored.schedule) and schedule.clock.wait:
            yield DagClock(dag, schedule)
        for clock in map(self._cron_clocks.get, dag.triggers):
            if clock and clock.schedule.clock.wait:
                yield clock

    def subscribe(self, tx: Transaction, dag: Dag) -> None:
        """Follow the DAG's current clocks, and drop the events that were kept for others."""
        keys = [] if dag.stored.retired_at else [clock.key for clock in self.clocks_of(dag)]
        if keys or dag in self.dags:
            # A trigger that is set aside is not in memory, and must keep its events.
            if not any(owner.dag_id == dag.dag_id for owner in self._state.set_aside):
                tx.flush()
                awaited_events.keep_only(tx.conn, dag.dag_id, keys)
            self.dags.discard(dag)
        if keys:
            self.dags.add(dag)

    def deliver(self, tx: Transaction, events: Sequence[Event]) -> None:
        """Offer new events to every clock that waits for data, in a step for each clock."""
        for dag in self.dags if events else ():
            for clock in self.clocks_of(dag):
                keep = partial(clock.keep_events, tx, self._state, events)
                tx.step("keeping an event", clock.owner, keep)
