"""Taking up what ingest and commands have stored."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

import msgspec

from dag_parser.spec.triggers import fired_dag
from scheduler.loop import demand
from scheduler.loop.datasets import consumers
from scheduler.loop.passes import Pass
from scheduler.loop.runs import deadlines
from scheduler.loop.schedules import dag_schedule
from scheduler.loop.state import Dag, TaskInstance
from scheduler.loop.tasks.slots import Slot
from scheduler.loop.triggers import registry
from scheduler.rules.containment import Owner
from scheduler.rules.tasks.concurrency import Claim, claims, pool_resource
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store.ingest import dags
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.tasks import pools


def reload(p: Pass, dag_ids: Collection[str] | None) -> None:
    """Read these DAGs again; with None, all of them."""
    p.flush()
    loaded = _load(p, dags.names(p.conn) if dag_ids is None else dag_ids)
    heads = [stored.head for stored in loaded.values()]
    heads += [p.state.dags[name].stored.head for name in loaded if name in p.state.dags]
    fired = {fired_dag(spec, head.dag_id) for head in heads for spec in head.triggers}
    for dag_id, stored in loaded.items():
        if stored.unreadable:
            _take_up(p, stored)
        else:
            p.step("taking it up", Owner("definition", dag_id), partial(_take_up, p, stored))
    dag_schedule.load_pruned(p, (p.state.dags[dag_id] for dag_id in loaded))
    # After the DAGs, so that every source that they name is known.
    p.state.snapshots = dags.current_snapshots(p.conn)
    registry.reload(p, None if dag_ids is None else {*dag_ids, *fired})
    demand.define(p, loaded)
    for dag_id in loaded:
        deadlines.begin(p, p.state.dags[dag_id])


def _load(p: Pass, dag_ids: Collection[str]) -> dict[str, StoredDag]:
    """One whose definition is set aside is known by its id alone, so that its runs can end."""
    owners = {dag_id: Owner("definition", dag_id) for dag_id in dag_ids}
    unreadable = [dag_id for dag_id, owner in owners.items() if owner in p.state.set_aside]
    for dag_id in unreadable:
        del owners[dag_id]
    found = p.load(
        "loading its definition", owners, lambda ids: dags.load(p.conn, ids, strict=True).items()
    )
    return dict(found) | {dag.head.dag_id: dag for dag in dags.placeholders(p.conn, unreadable)}


def _take_up(p: Pass, stored: StoredDag) -> None:
    dag = p.state.dags.get(dag_id := stored.head.dag_id)
    if dag is None:
        dag = p.state.dags[dag_id] = Dag(stored, stored.cursor, stored.paused_at)
    consumers.unsubscribe(p, dag)
    dag.stored, dag.cursor = stored, stored.cursor
    consumers.subscribe(p, dag)
    if stored.edited:
        dag_schedule.save_cursor(p, dag)
    p.mark_dag_dirty(dag)


def reload_pools(p: Pass) -> None:
    before, p.state.pools = p.state.pools, pools.sizes(p.conn)
    for slot in p.slots:
        # What runs already counts against a pool that is new.
        p.enqueue(*p.state.capacity.give_back(slot.claims))
        if isinstance(slot.workload, TaskInstance) and slot.workload.code.key == slot.pin:
            slot.claims = slot.workload.claims(p.state.pools)
        elif slot.key.kind == "task":
            slot.claims = _claims_as_started(p, slot)
        if slot.queue and (place := p.slots.executor.claim_on(slot.queue)):
            slot.claims = [*(c for c in slot.claims if c.resource != place.resource), place]
        p.state.capacity.take(slot.claims)
    for name in before:
        p.enqueue(*p.state.capacity.wake(pool_resource(name)))


def _claims_as_started(p: Pass, slot: Slot) -> list[Claim]:
    """Of an attempt that is being stopped, or whose run has been cleared onto other code."""
    key, version_id = slot.key, slot.pin[0]
    # No run may use its version any more, which may then have been pruned or be unreadable.
    with suppress(msgspec.DecodeError):
        for version in dags.load_versions(p.conn, [version_id]).values():
            for task in version.spec.tasks:
                if task.task_id == key.name and not (task.mapped and key.number == UNMAPPED):
                    return claims(version.spec.head, key.run, task, p.state.pools)
    return []
