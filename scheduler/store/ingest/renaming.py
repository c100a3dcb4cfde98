"""Moves all that is stored of a DAG to its new id, in the transaction of an ingest.

Every column named `dag_id` is moved, in any table. Stored JSON is rewritten here, unless its
readers look the id up in `former_ids`, as those of waits, callbacks and requests do.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from functools import partial
from itertools import product
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    case,
    exists,
    func,
    insert,
    or_,
    select,
    update,
)

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.triggers import AnyTrigger
from scheduler.rules import former_ids as rules
from scheduler.rules.backfills import Plan
from scheduler.rules.demand.graph import DemandState
from scheduler.rules.ingest import lookalikes
from scheduler.rules.ingest.lookalikes import Outline
from scheduler.rules.ingest.renames import RenameRecords
from scheduler.rules.ingest.undo import Replaced
from scheduler.store.access import audit, grants
from scheduler.store.containment import cleanup
from scheduler.store.db import schema as s
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import among, chunks, update_rows
from scheduler.store.ingest import dags, former_ids

T = TypeVar("T")

MOST_COMPARED = 2_000  # the retired DAGs that a new one is compared with, the latest first

DAG_ID_COLUMNS = [
    *(table.c.dag_id for table in s.metadata.sorted_tables if "dag_id" in table.c),
    s.triggers.c.owner,
]
# The id of a declared trigger is made from its DAG's. Each is in a table with the DAG's id.
TRIGGER_ID_COLUMNS = [
    *(table.c.trigger_id for table in s.metadata.sorted_tables if "trigger_id" in table.c),
    *(s.triggers.c.id, s.runs.c.clock, s.pruned.c.clock, s.set_aside.c.name),
]


class _Spec(msgspec.Struct):
    head: DagSettings
    tasks: msgspec.Raw = msgspec.Raw(b"[]")


_specs = msgspec.json.Decoder(_Spec)


def records(conn: Connection) -> RenameRecords:
    """Return what the rules of renaming ask of the database."""
    return RenameRecords(
        former_ids.load(conn), partial(_has_history, conn), partial(_has_runs_under, conn)
    )


def _has_history(conn: Connection, dag_id: str) -> bool:
    """Return whether the DAG has anything that its file could not give it again."""
    tables = s.runs, s.pruned, s.pruned_runs, s.lanes, s.renames
    own = [exists().where(table.c.dag_id == dag_id) for table in tables]
    added = exists().where(s.triggers.c.dag_id == dag_id, ~s.triggers.c.declared)
    return bool(conn.scalar(select(or_(*own, added))))


def _has_runs_under(conn: Connection, former_id: str) -> bool:
    theirs = s.runs.c.dag_id == former_ids.present_id(conn, former_id)
    return bool(conn.scalar(select(exists().where(theirs, s.runs.c.first_dag_id == former_id))))


def gone_with_runs(conn: Connection, source: str, retiring: Collection[str]) -> list[Outline]:
    """Return the source's DAGs that have runs, and are retired or are about to be."""
    own = s.dags.c
    query = (
        select(own.dag_id, s.versions.c.spec)
        .join_from(s.dags, s.versions, s.versions.c.id == own.version_id)
        .where(own.source == source, exists().where(s.runs.c.dag_id == own.dag_id))
        .where(or_(own.retired_at.is_not(None), among(conn, own.dag_id, retiring)))
        .order_by(own.retired_at.desc().nulls_first(), own.dag_id)
    )
    specs = dict(conn.execute(query.limit(MOST_COMPARED)).all())
    found = []
    for dag_id, dag in sorted(dags.load(conn, specs).items()) if specs else ():
        if not dag.unreadable and (spec := tolerant_reads.decoded(_specs, specs[dag_id])):
            tasks, was_retired = lookalikes.task_ids(spec.tasks), dag.retired_at is not None
            found.append(Outline(dag.head, dag.file, tasks, dag.cursor.settled, was_retired))
    return found


def rename(conn: Connection, new_ids: Mapping[str, str], now: datetime) -> None:
    """Give stored DAGs these ids, by their old ones. Call `former_ids.hold_passes` first."""
    if not new_ids:
        return
    former_ids.release(conn, list(new_ids.values()))
    trigger_ids: dict[str, str] = {}
    for old, new in new_ids.items():
        if conn.scalar(select(exists().where(s.dags.c.dag_id == new))):
            _discard(conn, new)
        own = dict(_trigger_ids(conn, old, new))
        _move_rows(conn, old, new, own)
        _move_rights(conn, old, new, now)
        conn.execute(insert(s.renames), {"former_id": old, "dag_id": new, "at": now})
        audit.record(conn, now, "ingest", "rename", new, f"from {old}")
        trigger_ids |= own
    _rewrite_json(conn, new_ids, trigger_ids)


def _discard(conn: Connection, dag_id: str) -> None:
    """Delete a DAG that has the new id and no history. Other DAGs' thresholds go on firing it."""
    others = select(s.triggers).where(s.triggers.c.dag_id == dag_id, s.triggers.c.owner != dag_id)
    kept = [dict(row) for row in conn.execute(others).mappings()]
    update_rows(conn, s.triggers, [{"id": row["id"], "dag_id": row["owner"]} for row in kept])
    cleanup.delete_dag(conn, dag_id)
    update_rows(conn, s.triggers, [{"id": row["id"], "dag_id": dag_id} for row in kept])


def _trigger_ids(conn: Connection, old: str, new: str) -> Iterator[tuple[str, str]]:
    """Yield the old and the new id of each trigger that any version of the DAG has declared."""
    query = select(s.versions.c.spec).filter_by(dag_id=old)
    texts = conn.scalars(query.where(s.versions.c.spec.contains('"triggers":')))
    for version in tolerant_reads.each(_specs, texts):
        yield from (
            (spec.declared_id(old), spec.declared_id(new)) for spec in version.head.triggers
        )


def _move_rows(conn: Connection, old: str, new: str, trigger_ids: Mapping[str, str]) -> None:
    fired = {old, *conn.scalars(select(s.triggers.c.dag_id).filter_by(owner=old))}
    for ids, column in product(chunks(list(trigger_ids)), TRIGGER_ID_COLUMNS):
        theirs = among(conn, column.table.c.dag_id, fired), among(conn, column, ids)
        after = case({id_: trigger_ids[id_] for id_ in ids}, value=column)
        conn.execute(update(column.table).where(*theirs).values({column: after}))
    for column in DAG_ID_COLUMNS:
        values: dict[Column[Any], Any] = {column: new}
        if column.table is s.runs:
            values[s.runs.c.first_dag_id] = func.coalesce(s.runs.c.first_dag_id, old)
        conn.execute(update(column.table).where(column == old).values(values))


def _move_rights(conn: Connection, old: str, new: str, now: datetime) -> None:
    """Move the grant to run a writeback. It stays armed unless more people could then run it."""
    was, is_now = f"writeback:{old}", f"writeback:{new}"
    holders = {
        name: set(conn.scalars(select(s.grants.c.principal).filter_by(name=name)))
        for name in (was, is_now)
    }
    for principal in sorted(holders[was]):
        grants.revoke(conn, principal, [was])
        grants.grant(conn, principal, [is_now])
        audit.record(conn, now, "ingest", "grant", principal, f"{is_now}, in place of {was}")
    if (others := holders[is_now] - holders[was]) and grants.disarm(conn, new):
        audit.record(conn, now, "ingest", "disarm", new, f"{min(others)} held {is_now} already")


def _rewrite_json(conn: Connection, ids: Mapping[str, str], trigger_ids: Mapping[str, str]) -> None:
    def head(stored: DagSettings) -> DagSettings:
        return stored.under_id(ids.get(stored.dag_id, stored.dag_id))

    def demand(state: DemandState) -> DemandState:
        sources = state.sources and tuple(sorted(ids.get(id_, id_) for id_ in state.sources))
        return replace(state, sources=sources)

    for table in (s.dags, s.cursors):
        _rewrite(conn, table.c.head, DagSettings, head, among(conn, table.c.dag_id, ids.values()))
    _rewrite(conn, s.demand.c.state, DemandState, demand, s.demand.c.state.contains('"sources":'))
    names_a_dag = s.triggers.c.kind.in_(["dag", "threshold"])
    _rewrite(conn, s.triggers.c.spec, AnyTrigger, lambda spec: spec.after_renames(ids), names_a_dag)
    in_lanes = select(s.lanes.c.backfill_id).where(among(conn, s.lanes.c.dag_id, ids.values()))
    theirs = or_(s.backfills.c.id.in_(in_lanes), s.backfills.c.ended_at.is_(None))
    plan = partial(rules.in_plan, ids=ids, clocks=trigger_ids)
    _rewrite(conn, s.backfills.c.plan, Plan, plan, theirs)
    of_source = s.deploys.c.source.in_(
        select(s.dags.c.source).where(among(conn, s.dags.c.dag_id, ids.values()))
    )
    deploy, is_recorded = partial(rules.in_deploy, ids=ids), s.deploys.c.replaced.is_not(None)
    _rewrite(conn, s.deploys.c.replaced, Replaced, deploy, of_source & is_recorded)


def _rewrite(
    conn: Connection,
    column: Column[str],
    shape: Any,
    change: Callable[[T], T],
    where: ColumnElement[bool],
) -> None:
    """Apply a change to the JSON in some rows of a column. A damaged value is left as it is."""
    decoder, keys, rows = msgspec.json.Decoder(shape), list(column.table.primary_key), []
    for row in conn.execute(select(column, *keys).where(where)).mappings().all():
        before = tolerant_reads.decoded(decoder, row[column.name])
        if before is not None and (after := change(before)) != before:
            rows.append({**row, column.name: msgspec.json.encode(after).decode()})
    update_rows(conn, column.table, rows)
