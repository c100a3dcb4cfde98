"""Gives a trigger that was set aside, and is tried again, the events and runs that it missed.

Its position is stored when it is set aside. Until it has caught up it is offered nothing directly,
so it gets everything once and in order.
"""

from functools import partial

from scheduler.loop.passes import Pass
from scheduler.loop.state import Dag, State
from scheduler.rules.containment import DATASETS, Owner
from scheduler.rules.datasets.lineage import scheduled_on
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.spans import merged
from scheduler.store.containment import owners
from scheduler.store.containment import trigger_positions as positions
from scheduler.store.containment.trigger_positions import TriggerPosition
from scheduler.store.db import schema


class Replay:
    """Knows which triggers are catching up, and how far each has got."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.pending: dict[str, tuple[Owner, TriggerPosition]] = {}  # by trigger id

    def restore(self, p: Pass) -> None:
        """In a rebuild, store the positions of triggers just set aside, and resume the others."""
        known = positions.triggers(p.conn)
        if stopped := self._set_aside(p).difference(known):
            positions.add(p.conn, stopped, positions.present_position(p.conn, p.now))
        for owner in known:
            if not self._state.is_set_aside(owner.dag_id, owner.name):
                p.step("finding what it has missed", owner, partial(self._resume, p, owner))

    def _set_aside(self, p: Pass) -> set[Owner]:
        """Return the stopped triggers. A DAG's built-in ones stop only if its definition has."""
        aside = self._state.set_aside
        stored = owners.stored_triggers(p.conn, {each.dag_id for each in aside}) if aside else {}
        unreadable = [owner.dag_id for owner in aside if owner.kind == "definition"]
        own = {
            Owner.trigger(dag_id, name) for dag_id in unreadable for name in (SCHEDULE, DATASETS)
        }
        return own | {o for o in stored.values() if self._state.is_set_aside(o.dag_id, o.name)}

    def _resume(self, p: Pass, owner: Owner) -> None:
        dag, position = self._state.dags.get(owner.dag_id), positions.position_of(p.conn, owner)
        trigger = dag.triggers.get(owner.name) if dag else None
        if trigger and p.triggers.kind_of(trigger).can_replay(trigger):
            self.pending[owner.name] = owner, position
            return
        if dag and not dag.stored.retired_at:
            _deliver(p, dag, owner.name, position)
        positions.forget(p.conn, owner)

    def catch_up(self, p: Pass) -> None:
        """Take one trigger some way further. Call it after `fire_downstream`."""
        if self.pending:
            owner, position = next(iter(self.pending.values()))
            p.step("catching up", owner, partial(self._replay_some, p, owner, position))
            p.triggers.fire_downstream(p)

    def _replay_some(self, p: Pass, owner: Owner, position: TriggerPosition) -> None:
        p.flush()
        trigger, more = self._state.dags[owner.dag_id].triggers.get(owner.name), False
        if trigger and self._state.is_active(trigger):
            kind = p.triggers.kind_of(trigger)
            more = kind.can_replay(trigger) and kind.replay(p, trigger, position)
        if more:
            p.changes.put(schema.trigger_positions, positions.row_of(owner, position))
        else:
            del self.pending[owner.name]
            positions.forget(p.conn, owner)


def _deliver(p: Pass, dag: Dag, trigger_id: str, position: TriggerPosition) -> None:
    """Deliver missed events that only wait for a run, and so need no later pass."""
    if trigger_id == DATASETS and dag.event_queue:
        waiting = {event.id for event, _ in dag.event_queue}
        missed = positions.events_to_deliver(p.conn, dag.event_queue.uris, position)
        p.consumers.receive(p, dag, (event for event in missed if event.id not in waiting))
    if trigger_id == DATASETS and dag in p.periods.schedules:
        missed = positions.events_to_deliver(p.conn, {*scheduled_on(dag.stored.head)}, position)
        p.periods.mark_pending(p, dag, merged(span for event in missed for span in event.spans))
    for clock in p.triggers.dataset_waits.clocks_of(dag):
        if clock.trigger_id == trigger_id:
            uris = {*clock.schedule.clock.awaited_datasets}
            clock.keep_events(p, p.state, list(positions.events_to_deliver(p.conn, uris, position)))
