"""Loads the DAGs that ingest has stored into the leader's memory."""

from collections.abc import Collection
from datetime import timedelta
from functools import partial

from msgspec import structs

from scheduler.loop.passes import Pass
from scheduler.loop.schedules import dag_schedule
from scheduler.loop.state import Dag
from scheduler.loop.transaction import Transaction
from scheduler.rules.containment import Owner
from scheduler.store.ingest import dags, former_ids
from scheduler.store.ingest.dags import StoredDag


def reload(p: Pass, dag_ids: Collection[str] | None) -> None:
    """Read these DAGs again, or all of them, and tell each duty that keeps something of them."""
    p.flush()
    p.state.present_ids = former_ids.load(p.conn)
    loaded = _load(p, p.state.set_aside, dags.names(p.conn) if dag_ids is None else dag_ids)
    p.code_cache.forget_outdated(loaded.values())
    heads = [stored.head for stored in loaded.values()]
    heads += [p.state.dags[name].stored.head for name in loaded if name in p.state.dags]
    fired = {spec.fired_dag(head.dag_id) for head in heads for spec in head.triggers}
    fired = set(map(p.state.present_id, fired))
    for dag_id, stored in loaded.items():
        if stored.unreadable:
            _put_in_memory(p, stored)
        else:
            p.step("taking it up", Owner("definition", dag_id), partial(_put_in_memory, p, stored))
    dag_schedule.load_pruned(p, p.state, (p.state.dags[dag_id] for dag_id in loaded))
    # After the DAGs, so that every source that they name is known.
    p.state.snapshots = dags.current_snapshots(p.conn)
    p.triggers.reload(p, None if dag_ids is None else {*dag_ids, *fired})
    p.demand.define(p, loaded)
    for dag_id in loaded:
        p.deadlines.check_soon(p.state.dags[dag_id], p.now)


def _load(tx: Transaction, set_aside: set[Owner], names: Collection[str]) -> dict[str, StoredDag]:
    """Read these DAGs. A definition that is set aside gets a placeholder, so its runs can end."""
    owners = {name: Owner("definition", name) for name in names}
    unreadable = [name for name, owner in owners.items() if owner in set_aside]
    for name in unreadable:
        del owners[name]
    load = partial(dags.load, tx.conn, strict=True)
    found = tx.load("loading its definition", owners, lambda ids: load(ids).items())
    return dict(found) | {dag.head.dag_id: dag for dag in dags.placeholders(tx.conn, unreadable)}


def _put_in_memory(p: Pass, stored: StoredDag) -> None:
    dag = p.state.dags.get(dag_id := stored.head.dag_id)
    if dag is None:
        dag = p.state.dags[dag_id] = Dag(stored, stored.cursor, stored.paused_at)
    dag.stored, dag.cursor = stored, stored.cursor
    dag.last_end = None  # since runs may have been imported
    # A retired DAG is no producer. Its late inputs are still recorded, since it may be restored.
    head = structs.replace(stored.head, outlets=()) if stored.retired_at else stored.head
    p.state.data.define(head)
    p.consumers.subscribe(p, dag)
    p.periods.subscribe(p, dag)
    p.unattended.check(dag, p.now, after=timedelta())
    if stored.edited:
        dag_schedule.save_cursor(p, dag, dag.cursor)
    p.state.mark_dag_dirty(dag)
