"""Keeps the triggers in memory, and passes whatever concerns one to its kind."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from dag_parser.spec import triggers as specs
from scheduler.loop.passes import Pass
from scheduler.loop.schedules import dag_schedule
from scheduler.loop.schedules.dataset_waits import DatasetWaits
from scheduler.loop.state import Dag, State, Trigger
from scheduler.loop.triggers.asset_watchers import AssetWatchers
from scheduler.loop.triggers.base import TriggerKind
from scheduler.loop.triggers.cron import CronTriggers
from scheduler.loop.triggers.on_dag import OnDagTriggers
from scheduler.loop.triggers.on_dataset import DatasetTriggers
from scheduler.loop.triggers.polled import PolledTriggers
from scheduler.loop.triggers.replay import Replay
from scheduler.rules.datasets.event_queue import Event
from scheduler.store import triggers
from scheduler.store.containment import owners as stored_owners
from scheduler.store.triggers import TriggerRow


class Triggers:
    """The kinds of trigger, each with its own memory. The loop has this as `p.triggers`."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.cron, self.polled = CronTriggers(state), PolledTriggers(state)
        self.on_dag, self.on_dataset = OnDagTriggers(state), DatasetTriggers(state)
        self.watchers = AssetWatchers(state)
        # A spec that is not listed belongs to the kind of its base, as every polled one does.
        self._kinds: dict[type, TriggerKind[Any]] = {
            specs.CronSpec: self.cron,
            specs.OnDagSpec: self.on_dag,
            specs.DatasetTriggerSpec: self.on_dataset,
            specs.PolledSpec: self.polled,
            specs.AssetWatcherSpec: self.watchers,
            specs.WebhookSpec: TriggerKind(state),  # it only answers requests: see `webhook`
        }
        self.dataset_waits, self.replay = DatasetWaits(state, self.cron.clocks), Replay(state)
        # For this pass, by queued run: how many events it has been given, and their size.
        self.event_totals: dict[int, tuple[int, int]] = {}

    def kind_of(self, trigger: Trigger) -> TriggerKind[Any]:
        """Return the object that handles this trigger, by the class of its spec."""
        return next(self._kinds[c] for c in type(trigger.row.spec).__mro__ if c in self._kinds)

    def begin_pass(self) -> None:
        """Forget what was kept only for the length of the previous pass."""
        self.event_totals.clear()
        self.on_dataset.backlog_was_offered = False

    def has_work_left(self) -> bool:
        """Return whether the last pass ran out of budget for events or for a replay."""
        return bool(self.on_dataset.backlog or self.replay.pending)

    def is_debouncing(self) -> bool:
        """Return whether a trigger has seen a change, and waits for quiet before it fires."""
        return self.polled.is_debouncing() or self.on_dataset.is_debouncing()

    def reload(self, p: Pass, dag_ids: Collection[str] | None) -> None:
        """Read the triggers of these DAGs again; with None, those of all DAGs."""
        p.flush()
        state, self.watchers.dirty = self._state, True
        before: dict[str, Trigger] = {}
        for dag in (state.dags[name] for name in dag_ids or () if name in state.dags):
            before |= dag.triggers
            dag.triggers = {}
        for trigger in before.values():
            self.kind_of(trigger).unload(trigger)
        owners = {
            id_: owner
            for id_, owner in stored_owners.stored_triggers(p.conn, dag_ids).items()
            if owner.dag_id in state.dags and not state.is_set_aside(owner.dag_id, id_)
        }
        rows = p.load("loading it", owners, partial(triggers.with_ids, p.conn))
        for row in rows:
            old = before.pop(row.id, None)
            trigger = old if old and old.row.state.id == row.state.id else Trigger(row)
            load = partial(self._load, p, trigger, row, is_edit=dag_ids is not None)
            p.step("taking up a trigger", owners[row.id], load)
        if before or (dag_ids is None and state.scope is None):
            triggers.forget_unused_states(p.conn)
        for name in state.dags if dag_ids is None else state.dags.keys() & dag_ids:
            if not (dag := state.dags[name]).stored.unreadable:
                p.step("subscribing to data", dag, partial(self.dataset_waits.subscribe, p, dag))
        p.triggers_changed |= bool(rows or before or p.faults.is_explained)

    def _load(self, p: Pass, trigger: Trigger, row: TriggerRow, *, is_edit: bool) -> None:
        self._state.dags[row.dag_id].triggers[row.id] = trigger
        trigger.row, trigger.fits_version = row, None
        if (active := self._state.is_active(trigger)) != row.state.was_active:
            # What it would have done while it was off is not caught up.
            row.state.was_active, row.state.settled, row.state.own_writes = active, p.now, 0
            p.save_trigger(trigger)
        (kind := self.kind_of(trigger)).load(p, trigger)
        if self._state.scope is None:
            kind.set_timer(trigger, p.now)
        if is_edit:
            kind.on_edit(p, trigger)

    def set_paused(self, p: Pass, dag: Dag, paused: bool, at: datetime) -> None:
        """Pause or unpause a DAG: its own schedule, and its triggers."""
        if paused == (dag.paused_at is not None):
            return
        for trigger in () if paused else filter(self._state.is_active, dag.triggers.values()):
            (kind := self.kind_of(trigger)).on_unpause(p, trigger, at)
            if self._state.scope is None:
                kind.set_timer(trigger, p.now)
        dag_schedule.set_paused(p, self._state, dag, paused, at)
        p.unattended.check(dag, p.now)
        self.watchers.dirty = True

    def rewind(self, p: Pass, trigger: Trigger) -> None:
        """Bring the trigger's stored times back to now, after a clock that was ahead."""
        self.kind_of(trigger).rewind(p, trigger)
        for name in ("settled", "last_tick", "polled_at", "fired_at", "gathering_since", "due_at"):
            if (at := getattr(trigger.row.state, name)) and at > p.now:
                setattr(trigger.row.state, name, p.now)
        p.save_trigger(trigger)

    def deliver(self, p: Pass, events: Sequence[Event]) -> None:
        """Take note of dataset events that have just been stored."""
        self.on_dataset.note_events(events)
        self.dataset_waits.deliver(p, events)

    def fire_downstream(self, p: Pass) -> None:
        """Fire on this pass's events and ended runs, and on those that the firings cause."""
        if self.on_dataset.backlog:
            self.on_dataset.fire_on_events(p)
        while self.on_dag.ended_runs or self.on_dataset.new_events:
            self.on_dataset.fire_on_events(p)
            self.on_dag.fire_on_ended_runs(p)
