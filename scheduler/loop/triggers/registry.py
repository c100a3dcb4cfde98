"""Keeping declared and added triggers in memory, and attending to those whose time has come."""

import logging
from collections.abc import Collection
from datetime import datetime
from functools import partial

from dag_parser.spec.triggers import (
    AssetWatcherSpec,
    CronSpec,
    DatasetTriggerSpec,
    OnDagSpec,
    PolledSpec,
)
from scheduler.loop import budget
from scheduler.loop.passes import Pass
from scheduler.loop.schedules import dag_schedule, dataset_waits
from scheduler.loop.state import Dag, Trigger
from scheduler.loop.triggers import asset_watchers, firings, on_dataset, polled
from scheduler.rules.datasets.lineage import datasets_of
from scheduler.rules.schedules.ticks import RAN_OUT, Cursor, DroppedTicks
from scheduler.rules.states import Outcome
from scheduler.rules.triggers import cron_ticks
from scheduler.store import triggers
from scheduler.store.containment import owners as stored_owners
from scheduler.store.triggers import TriggerRow

log = logging.getLogger("dagbeat")


def reload(p: Pass, dag_ids: Collection[str] | None) -> None:
    """Read the triggers of these DAGs again; with None, of all."""
    p.flush()
    before: dict[str, Trigger] = {}
    for dag in (p.state.dags[name] for name in dag_ids or () if name in p.state.dags):
        before |= dag.triggers
        dag.triggers = {}
    p.state.dirty_watchers = True
    for trigger in before.values():
        p.state.asset_watchers.pop(trigger.row.id, None)
        for uri in trigger.watched:
            p.state.watches[uri].pop(trigger.row.id, None)
        if isinstance(trigger.row.spec, OnDagSpec):
            p.state.followers[trigger.row.spec.upstream].pop(trigger.row.id, None)
    owners = {
        id_: owner
        for id_, owner in stored_owners.stored_triggers(p.conn, dag_ids).items()
        if owner.dag_id in p.state.dags and not p.state.is_set_aside(owner.dag_id, id_)
    }
    rows = p.load("loading it", owners, partial(triggers.with_ids, p.conn))
    for row in rows:
        old = before.pop(row.id, None)
        known = old if old and old.row.state.id == row.state.id else None
        p.step("taking up a trigger", owners[row.id], partial(_take_up, p, row, known))
        if dag_ids is not None and row.id in p.state.asset_watchers:  # an edit may have cured it
            asset_watchers.forget_failures(p, [p.state.asset_watchers[row.id]])
    if before or (dag_ids is None and p.state.scope is None):
        triggers.forget_unused_states(p.conn)
    reread = p.state.dags if dag_ids is None else p.state.dags.keys() & dag_ids
    for name in reread:
        if not (dag := p.state.dags[name]).stored.unreadable:
            p.step("subscribing to data", dag, partial(dataset_waits.subscribe, p, dag))
    p.triggers_changed |= bool(rows or before or p.faults.is_explained)


def _take_up(p: Pass, row: TriggerRow, known: Trigger | None) -> None:
    dag, spec, state = p.state.dags[row.dag_id], row.spec, row.state
    trigger = dag.triggers[row.id] = known or Trigger(row)
    trigger.row, trigger.fits_version = row, None
    if (active := p.state.is_active(trigger)) != state.was_active:
        # What it would have done while it was off is not caught up.
        state.was_active, state.settled, state.own_writes = active, p.now, 0
        p.save_trigger(trigger)
    if isinstance(spec, OnDagSpec) and active:
        p.state.followers[spec.upstream][row.id] = trigger
    elif isinstance(spec, AssetWatcherSpec):
        p.state.asset_watchers[row.id] = trigger
    elif isinstance(spec, DatasetTriggerSpec):
        trigger.watched = datasets_of(spec, dag.stored.head)
        for uri in trigger.watched:
            p.state.watches[uri][row.id] = trigger
    elif isinstance(spec, CronSpec):
        trigger.schedule = cron_ticks.schedule_of(spec, dag.stored.head, row.created_at)
        if (problem := cron_ticks.timetable_problem(spec, dag.stored.head)) != state.problem:
            state.problem = problem
            p.save_trigger(trigger)
            if problem:
                p.record_history(row.dag_id, row.id, Outcome.MISSED, problem)
    _wake(p, trigger)


def set_paused(p: Pass, dag: Dag, paused: bool, at: datetime) -> None:
    """Pause or unpause a DAG's own clock and its triggers."""
    for trigger in dag.triggers.values():
        if dag.paused_at and not paused and p.state.is_active(trigger):
            _tick(p, trigger, at)
            _wake(p, trigger)
    dag_schedule.set_paused(p, dag, paused, at)


def _wake(p: Pass, trigger: Trigger) -> None:
    if isinstance(trigger.row.spec, AssetWatcherSpec):
        return
    if p.state.scope is None and trigger.schedule:
        p.state.wake_trigger(trigger, p.now)
    elif p.state.scope is None and isinstance(trigger.row.spec, PolledSpec):
        p.state.wake_trigger(trigger, polled.first_at(p, trigger))
    elif p.state.scope is None:
        p.state.wake_trigger(trigger, trigger.row.state.due_at)


def attend(p: Pass, trigger: Trigger) -> None:
    if not p.state.is_active(trigger):
        trigger.debouncing_since = None
    elif trigger.schedule:
        _tick(p, trigger, p.now)
    elif isinstance(trigger.row.spec, DatasetTriggerSpec):
        on_dataset.release(p, trigger)
    elif isinstance(trigger.row.spec, AssetWatcherSpec):
        p.state.dirty_watchers = True
    else:
        p.state.due_polls[trigger] = None


def _tick(p: Pass, trigger: Trigger, now: datetime) -> None:
    row, spec, state = trigger.row, trigger.row.spec, trigger.row.state
    if not (isinstance(spec, CronSpec) and trigger.schedule):
        return
    cursor, paused_at = Cursor(state.settled, state.last_tick), p.state.dags[row.dag_id].paused_at
    arrivals = dataset_waits.arrivals(p, row.dag_id, state.id, trigger.schedule, state.settled)
    step = cron_ticks.advance(
        spec, trigger.schedule, cursor, now, paused_at, arrivals, budget.CRON_TICKS
    )
    dataset_waits.spend(p, row.dag_id, state.id, step.spent)
    catching_up = cron_ticks.catches_up(spec, step, now, firings.waiting(p, trigger))
    dag_schedule.record(p, ((row.dag_id, row.id, stretch) for stretch in step.dropped))
    if spec.clock.catchup == "all":  # so whoever wrote it expects no tick to be lost
        for cut in step.dropped:
            if cut.outcome == Outcome.MISSED and cut.reason != RAN_OUT:
                log.warning("%s: %s missed %d: %s", row.dag_id, row.id, cut.ticks, cut.reason)
    for tick in step.fire:
        fire = partial(firings.fire_tick, p, trigger, tick, catching_up=catching_up)
        if (fired := firings.step(p, trigger, tick.at, fire)).outcome == Outcome.FAILED:
            continue
        if fired.run_id is None:
            follows = trigger.schedule.timetable.previous_before(tick.at)
            lost = DroppedTicks(fired.outcome, fired.reason or "", tick.at, tick.at, 1, follows)
            p.flush()
            dag_schedule.record(p, [(row.dag_id, row.id, lost)])
        elif awaited := step.awaited.get(tick.at):
            event_ids = dataset_waits.hand_over(
                p, row.dag_id, state.id, row.id, fired.run_id, awaited
            )
            for run in reversed(
                p.state.dags[row.dag_id].queued_by_trigger.get(row.id, {}).values()
            ):
                if run.run_id == fired.run_id:
                    p.consume_events(run, event_ids)
                    p.flush()
                    break
    if step.cursor != cursor:
        state.settled, state.last_tick = step.cursor.settled, step.cursor.last_tick
        p.save_trigger(trigger)
    if p.state.scope is None:
        p.state.wake_trigger(
            trigger, p.now if len(step.fire) >= budget.CRON_TICKS else step.wake_at
        )
