"""Giving a trigger that has been retried the events and ended runs that it missed meanwhile.

Its position is stored when it is set aside. Until it has caught up, it hears nothing directly,
so it gets everything once and in order.
"""

from functools import partial

from dag_parser.spec.triggers import OnDagSpec
from scheduler.loop import budget
from scheduler.loop.passes import Pass
from scheduler.loop.schedules import dataset_waits
from scheduler.loop.state import Dag, Trigger
from scheduler.loop.triggers import on_dag, on_dataset
from scheduler.rules.containment import DATASETS, Owner
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.store.containment import owners, trigger_positions
from scheduler.store.containment.trigger_positions import TriggerPosition
from scheduler.store.db import schema


def rebuild(p: Pass) -> None:
    known = trigger_positions.triggers(p.conn)
    if stopped := _set_aside(p).difference(known):
        trigger_positions.add(p.conn, stopped, trigger_positions.present_position(p.conn, p.now))
    for owner in known:
        if not p.state.is_set_aside(owner.dag_id, owner.name):
            p.step("finding what it has missed", owner, partial(_take_up, p, owner))


def _set_aside(p: Pass) -> set[Owner]:
    """A DAG's own schedule and datasets still get their events, if its settings can be read."""
    aside = p.state.set_aside
    stored = owners.stored_triggers(p.conn, {each.dag_id for each in aside}) if aside else {}
    unreadable = [owner.dag_id for owner in aside if owner.kind == "definition"]
    found = {Owner.trigger(dag_id, name) for dag_id in unreadable for name in (SCHEDULE, DATASETS)}
    return found | {o for o in stored.values() if p.state.is_set_aside(o.dag_id, o.name)}


def _take_up(p: Pass, owner: Owner) -> None:
    dag, position = p.state.dags.get(owner.dag_id), trigger_positions.position_of(p.conn, owner)
    trigger = dag.triggers.get(owner.name) if dag else None
    if trigger and (trigger.watched or isinstance(trigger.row.spec, OnDagSpec)):
        p.state.catching_up[owner.name] = owner.dag_id, position
        return
    if dag and not dag.stored.retired_at:
        _deliver(p, dag, owner.name, position)
    trigger_positions.forget(p.conn, owner)


def _deliver(p: Pass, dag: Dag, trigger_id: str, position: TriggerPosition) -> None:
    """These events only wait, so they need no later pass."""
    if trigger_id == DATASETS and dag.event_queue:
        waiting = {event.id for event, _ in dag.event_queue}
        found = trigger_positions.events_to_deliver(p.conn, dag.event_queue.uris, position)
        p.consumers.receive(p, dag, (event for event in found if event.id not in waiting))
    for clock, wait, trigger in dataset_waits.waits_of(dag):
        if trigger_id == (trigger.row.id if trigger else SCHEDULE):
            found = trigger_positions.events_to_deliver(p.conn, {*wait.condition.uris()}, position)
            dataset_waits.keep(p, dag, clock, wait, trigger, list(found))


def catch_up(p: Pass) -> None:
    """Take one trigger some way further. Call it when all else in the pass has been heard."""
    trigger_id, (dag_id, position) = next(iter(p.state.catching_up.items()))
    owner = Owner.trigger(dag_id, trigger_id)
    p.step("catching up", owner, partial(_go_on, p, owner, position))
    on_dag.follow(p)


def _go_on(p: Pass, owner: Owner, position: TriggerPosition) -> None:
    p.flush()
    trigger, more = p.state.dags[owner.dag_id].triggers.get(owner.name), False
    if trigger and p.state.is_active(trigger):
        if isinstance(spec := trigger.row.spec, OnDagSpec):
            more = _hear_runs(p, trigger, spec.upstream, position)
        elif trigger.watched:
            more = _hear_events(p, trigger, position)
    if more:
        p.changes.put(schema.trigger_positions, trigger_positions.row_of(owner, position))
    else:
        del p.state.catching_up[owner.name]
        trigger_positions.forget(p.conn, owner)


def _hear_events(p: Pass, trigger: Trigger, position: TriggerPosition) -> bool:
    """Says whether more may be left."""
    events, more = trigger_positions.events_to_hear(
        p.conn, trigger.watched, position, budget.EVENTS
    )
    for event in p.budget.in_time(events):
        on_dataset.tell(p, trigger, event)
        position.last_events[event.uri] = event.id
        if event is events[-1]:
            return more
    return bool(events)


def _hear_runs(p: Pass, trigger: Trigger, upstream: str, position: TriggerPosition) -> bool:
    """Says whether more may be left."""
    ended = trigger_positions.ended_runs(p.conn, upstream, position, budget.RUNS_OF_ONE_DAG)
    for run in p.budget.in_time(ended):
        assert run.ended_at
        on_dag.tell(p, trigger, run)
        position.last_run = run.ended_at, run.id
        if run is ended[-1]:
            return len(ended) == budget.RUNS_OF_ONE_DAG
    return bool(ended)
