"""Deletes old runs, events and code, in batches too small to hold up a live scheduler."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Table, delete, exists, func, select

from dag_parser.parsing.records import ParseRecord
from dag_parser.spec.code import Pin
from scheduler.rules.access.audit_entries import PRUNED_ACTIONS
from scheduler.rules.backfills import Plan
from scheduler.rules.schedules.tick_ranges import Range
from scheduler.rules.spans import Span, merged
from scheduler.store.datasets import events
from scheduler.store.datasets.deliveries import CARRIED_TO
from scheduler.store.db import schema as s
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow, among, in_parts, insert_new
from scheduler.store.ingest import deploys

PAGE = 2_000


def old_runs(conn: Connection, before: datetime, after_id: int) -> Sequence[AnyRow]:
    """Return a page of runs that ended before an instant and owe no callback, with task counts."""
    tasks = select(func.count()).where(s.tasks.c.run == s.runs.c.id).scalar_subquery()
    query = select(*s.runs.c["id", "dag_id", "run_id", "first_dag_id"], tasks.label("tasks"))
    query = query.where(s.runs.c.id > after_id, s.runs.c.ended_at < before)
    query = query.where(s.runs.c.id.not_in(select(s.jobs.c.run)))
    return conn.execute(query.order_by(s.runs.c.id).limit(PAGE)).all()


def delete_runs(conn: Connection, ids: Collection[int]) -> None:
    """Delete runs. Their tasks may be very many, so `delete_remains` deletes those later."""
    conn.execute(delete(s.jobs).where(among(conn, s.jobs.c.run, ids)))
    conn.execute(delete(s.runs).where(among(conn, s.runs.c.id, ids)))
    insert_new(conn, s.deleted_runs, [{"run": id_} for id_ in ids])


def delete_remains(conn: Connection) -> bool:
    """Delete some of the rows that deleted runs have left. Return whether more may be left."""
    ids = conn.scalars(select(s.deleted_runs.c.run).limit(PAGE)).all()
    of_tasks = s.xcoms, s.attempt_details, s.attempts, s.tasks
    own = *of_tasks, s.marks, s.consumed_events, s.trigger_events, s.deleted_runs
    for table in own if ids else ():
        for part in in_parts(conn, table, among(conn, table.c.run, ids), PAGE):
            conn.execute(delete(table).where(part))
            return True
    return False


def take_ranges(conn: Connection, dag_id: str, clock: str, near: Range) -> list[Range]:
    """Remove and return the pruned ranges that touch `near`, or come last before it."""
    own = (s.pruned.c.dag_id == dag_id, s.pruned.c.clock == clock)
    earlier = select(func.max(s.pruned.c.first_tick)).where(*own, s.pruned.c.first_tick <= near[0])
    touching = s.pruned.c.first_tick.between(conn.scalar(earlier) or near[0], near[1])
    taken = delete(s.pruned).where(*own, touching).returning(*s.pruned.c["first_tick", "last_tick"])
    return [(first, last) for first, last in conn.execute(taken)]


def add_ranges(conn: Connection, dag_id: str, clock: str, ranges: Sequence[Range]) -> None:
    """Record ranges of ticks whose runs were pruned, so that they still count as done."""
    own = {"dag_id": dag_id, "clock": clock}
    insert_new(conn, s.pruned, [own | {"first_tick": a, "last_tick": b} for a, b in ranges])


def keep_coverage(conn: Connection, covered: Mapping[str, Iterable[Span]]) -> None:
    """Record spans of datasets whose events or runs are deleted, so that they stay covered."""
    spans = ((uri, span) for uri, own in covered.items() for span in merged(own))
    rows = [{"uri": uri, "span_start": start, "span_end": end} for uri, (start, end) in spans]
    insert_new(conn, s.pruned_spans, rows)


def keep_run_spans(
    conn: Connection, dag_id: str, spans: Iterable[Span], succeeded: Iterable[Span]
) -> None:
    """Record the spans of a DAG's deleted runs, and of the successful ones among them."""
    for table, own in ((s.pruned_runs, spans), (s.pruned_successes, succeeded)):
        rows = [{"dag_id": dag_id, "span_start": a, "span_end": b} for a, b in merged(own)]
        insert_new(conn, table, rows)


def ranges_ahead(conn: Connection, dag_ids: Collection[str]) -> Sequence[AnyRow]:
    """Return the pruned ranges that a cursor has yet to pass, since a backfill ran them early."""
    same = (s.cursors.c.dag_id == s.pruned.c.dag_id) & (s.cursors.c.clock == s.pruned.c.clock)
    ahead = s.cursors.c.settled.is_(None) | (s.pruned.c.last_tick > s.cursors.c.settled)
    query = select(s.pruned).join(s.cursors, same)
    return conn.execute(query.where(ahead, among(conn, s.pruned.c.dag_id, dag_ids))).all()


def leftovers(before: datetime) -> dict[str, tuple[Table, Sequence[ColumnElement[bool]]]]:
    """Return, by name, each table and conditions on its rows that can go after the old runs.

    Deleting these does not concern the leader.
    """
    event = s.events.c.id
    its_run = (s.runs.c.dag_id == s.events.c.dag_id, s.runs.c.run_id == s.events.c.run_id)
    unused = (
        ~exists().where(s.pending_events.c.event_id == event),
        ~exists().where(s.awaited_events.c.event_id == event),
        ~exists().where(s.consumed_events.c.event_id == event),
        ~exists().where(s.carried_events.c.event_id == event, *CARRIED_TO),
        ~exists().where(s.unheard_events.c.event_id == event),
        ~exists().where(*its_run),
    )
    noted_run = (s.runs.c.dag_id == s.history.c.dag_id, s.runs.c.run_id == s.history.c.run_id)
    # A skip of ticks that are still to come explains why a cursor lies ahead.
    is_over = func.coalesce(s.history.c.last_tick, s.history.c.at) < before
    piece = s.log_pieces.c
    orphaned = ~exists().where(s.runs.c.id == piece.run), (piece.run != 0) | (piece.at < before)
    return {
        "events": (s.events, (s.events.c.at < before, *unused)),
        "history": (s.history, (s.history.c.at < before, is_over, ~exists().where(*noted_run))),
        "calls": (s.calls, (s.calls.c.at < before,)),
        "backfills": (s.backfills, (s.backfills.c.ended_at < before,)),
        "log_pieces": (s.log_pieces, orphaned),
        "audit": (s.audit, (s.audit.c.at < before, s.audit.c.action.in_(PRUNED_ACTIONS))),
    }


def delete_page(
    conn: Connection, table: Table, where: Sequence[ColumnElement[bool]], after_id: int
) -> Sequence[int]:
    """Delete a page of one of the `leftovers`, and return the ids."""
    page = select(table.c.id).where(table.c.id > after_id, *where).order_by(table.c.id).limit(PAGE)
    ids = conn.scalars(page).all()
    if table is s.events:
        covered: defaultdict[str, list[Span]] = defaultdict(list)
        query = events.EVENTS.where(among(conn, s.events.c.id, ids))
        for event in tolerant_reads.rows(conn, query, s.events.c.id, events.as_event):
            covered[event.uri] += event.spans
        keep_coverage(conn, covered)
    conn.execute(delete(table).where(among(conn, table.c.id, ids)))
    if table is s.events:
        conn.execute(delete(s.carried_events).where(among(conn, s.carried_events.c.event_id, ids)))
    if table is s.backfills:
        conn.execute(delete(s.lanes).where(among(conn, s.lanes.c.backfill_id, ids)))
    return ids


def delete_late_writes(conn: Connection, before: datetime) -> bool:
    """Delete some late writes that are older than every run. Return whether more may be left."""
    oldest = conn.scalar(select(func.min(s.runs.c.started_at))) or before
    is_old = s.late_writes.c.at < min(oldest, before)
    for part in in_parts(conn, s.late_writes, is_old, 10 * PAGE):
        conn.execute(delete(s.late_writes).where(part))
    return conn.execute(select(s.late_writes.c.id).where(is_old).limit(1)).first() is not None


def delete_abandoned_answers(conn: Connection, before: datetime) -> None:
    """Delete the old answers in the inbox that nobody has collected."""
    conn.execute(
        delete(s.requests).where(s.requests.c.answer.is_not(None), s.requests.c.at < before)
    )


def pins_in_use(conn: Connection) -> set[Pin]:
    """Return the versions and snapshots that any run or backfill has pinned."""
    pins = {(v, h) for v, h in conn.execute(select(*s.runs.c["version_id", "snapshot"]).distinct())}
    first = select(*s.runs.c["first_version_id", "first_snapshot"]).distinct()
    pins.update((v, h) for v, h in conn.execute(first) if v is not None)
    texts = conn.scalars(select(s.backfills.c.plan))
    plans = tolerant_reads.each(msgspec.json.Decoder(Plan), texts)
    pins.update((lane.version_id, lane.snapshot) for plan in plans for lane in plan.lanes)
    return pins


def delete_code(conn: Connection, pins: set[Pin], replaced_before: datetime) -> int:
    """Delete the versions and snapshots that were replaced long ago and are not in `pins`.

    Call it while no ingest can write. It returns the number of versions deleted.
    """
    newer = s.versions.alias()
    replaced = exists().where(
        newer.c.dag_id == s.versions.c.dag_id,
        newer.c.id > s.versions.c.id,
        newer.c.created_at < replaced_before,
    )
    kept = {version for version, _ in pins} | {*conn.scalars(select(s.dags.c.version_id))}
    # What a rolled-back DAG's file defines, so that the rollback can be undone.
    undone = select(s.versions.c.id).join(s.dags, s.dags.c.shunned_digest == s.versions.c.digest)
    kept.update(conn.scalars(undone))
    deploys.delete_replaced(conn, replaced_before)
    versions = {*conn.scalars(select(s.versions.c.id).where(replaced))} - kept
    conn.execute(delete(s.versions).where(among(conn, s.versions.c.id, versions)))
    old = select(s.snapshots.c.hash).where(s.snapshots.c.replaced_at < replaced_before)
    snapshots = {*conn.scalars(old)} - {snapshot for _, snapshot in pins}
    conn.execute(delete(s.snapshots).where(among(conn, s.snapshots.c.hash, snapshots)))
    if versions or snapshots:
        blobs = {*conn.scalars(select(s.blobs.c.hash))}.difference(_blobs_in_use(conn))
        conn.execute(delete(s.blobs).where(among(conn, s.blobs.c.hash, blobs)))
    return len(versions)


def _blobs_in_use(conn: Connection) -> Iterator[Any]:
    for column in (s.snapshots.c.manifest, s.versions.c.files):
        for text in conn.scalars(select(column)):
            yield from msgspec.json.decode(text).values()
    for text in conn.scalars(select(s.files.c.record)):
        yield from msgspec.json.decode(text, type=ParseRecord).code.values()
