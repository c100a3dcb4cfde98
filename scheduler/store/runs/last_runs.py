"""Reads each DAG's last runs for the metrics, by index, and keeps what a prune would take of them.

A DAG whose rows are damaged is read as having no such run, so that it hides no other.
"""

from collections.abc import Collection
from datetime import datetime

import msgspec
from sqlalchemy import Connection, func, select

from scheduler.rules.runs.dag_health import LastRuns, RunEnd, TickStart
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.states import RunState, RunType
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow, among, narrowed, upsert
from scheduler.store.db.schema import dags, pruned_last_runs, runs
from scheduler.store.runs import health
from scheduler.store.runs.dag_runs import RunRow

_SEARCHED_TICKS = 100

_decoder = msgspec.json.Decoder(LastRuns)
_found = runs.alias("found")


def ends(conn: Connection) -> dict[str, RunEnd]:
    """Return the end of each live DAG's run that ended last, cancelled ones aside."""

    def decode(row: AnyRow) -> tuple[str, RunEnd]:
        dag_id, started_at, ended_at, state = row
        return dag_id, RunEnd.of(started_at, ended_at, state == RunState.FAILED)

    started_at = func.coalesce(_found.c.timed_from, _found.c.started_at)
    last = health.of_last_ended(runs.c.id, health.NOT_CANCELLED).correlate(dags)
    query = select(dags.c.dag_id, started_at, _found.c.ended_at, _found.c.state)
    query = query.join_from(dags, _found, _found.c.id == last).where(dags.c.retired_at.is_(None))
    return dict(tolerant_reads.rows(conn, query, dags.c.dag_id, decode))


def successes_and_starts(conn: Connection, dag_ids: Collection[str]) -> dict[str, LastRuns]:
    """Return these DAGs' last successes, and the starts of their newest scheduled runs."""

    def decode(row: AnyRow) -> tuple[str, LastRuns]:
        dag_id, succeeded_at, tick, started_at = row
        return dag_id, LastRuns(succeeded_at, start=tick and TickStart(tick, started_at))

    ticks = select(*runs.c["id", "tick", "run_type", "backfill_id", "started_at"]).correlate(dags)
    ticks = ticks.where(runs.c.dag_id == dags.c.dag_id, runs.c.clock == SCHEDULE)
    run = ticks.order_by(runs.c.tick.desc()).limit(_SEARCHED_TICKS).subquery().c
    started = run.run_type == RunType.SCHEDULED, run.backfill_id.is_(None)
    newest = select(run.id).where(*started, run.started_at.is_not(None)).order_by(run.tick.desc())
    # With `state = 'success'`, SQLite would walk the index of all DAGs' successes for each DAG.
    success = health.of_last_ended(
        runs.c.ended_at, health.NOT_CANCELLED, runs.c.state != RunState.FAILED
    )
    query = select(dags.c.dag_id, success, _found.c.tick, _found.c.started_at)
    query = query.outerjoin_from(dags, _found, _found.c.id == newest.limit(1).scalar_subquery())
    query = query.where(among(conn, dags.c.dag_id, dag_ids))
    return dict(tolerant_reads.rows(conn, query, dags.c.dag_id, decode))


def unfinished_since(conn: Connection) -> dict[str, datetime]:
    """Return when each DAG's oldest unfinished run was made or, if it was cleared, went on."""
    # A cleared run that waits to start again has no such time.
    since = func.min(func.coalesce(runs.c.timed_from, runs.c.created_at))
    is_timed = runs.c.timed_from.is_not(None) | runs.c.started_at.is_(None)
    query = select(runs.c.dag_id, since).where(runs.c.ended_at.is_(None), is_timed)
    query = query.group_by(runs.c.dag_id)
    return dict(tolerant_reads.rows(conn, query, runs.c.dag_id, lambda row: (row[0], row[1])))


def pruned(conn: Connection, dag_ids: Collection[str] | None = None) -> dict[str, LastRuns]:
    """Return the last among the pruned runs of these DAGs, or of all."""
    query = narrowed(conn, select(pruned_last_runs), pruned_last_runs.c.dag_id, dag_ids)
    found = (
        (dag_id, tolerant_reads.decoded(_decoder, text)) for dag_id, text in conn.execute(query)
    )
    return {dag_id: last for dag_id, last in found if last}


def keep(conn: Connection, deleted: Collection[RunRow]) -> None:
    """Record the last among runs that are being pruned."""
    kept = pruned(conn, {run.dag_id for run in deleted}) if deleted else {}
    for run in sorted(deleted, key=lambda run: run.id):
        kept[run.dag_id] = kept.get(run.dag_id, LastRuns()).plus(_of(run))
    rows = [
        {"dag_id": id_, "body": msgspec.json.encode(last).decode()} for id_, last in kept.items()
    ]
    upsert(conn, pruned_last_runs, rows)


def _of(run: RunRow) -> LastRuns:
    end = start = None
    if run.ended_at and run.state != RunState.CANCELLED:
        end = RunEnd.of(run.last_started_at, run.ended_at, run.state == RunState.FAILED)
    is_scheduled = (run.clock, run.run_type, run.backfill_id) == (SCHEDULE, RunType.SCHEDULED, None)
    if is_scheduled and run.tick and run.started_at:
        start = TickStart(run.tick, run.started_at)
    return LastRuns(run.ended_at if run.state == RunState.SUCCESS else None, end, start)
