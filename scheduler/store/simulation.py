"""Copies the live state into a simulation's database, and reads the simulation's results."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from statistics import median
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import (
    ColumnElement,
    CompoundSelect,
    Connection,
    Table,
    case,
    func,
    insert,
    or_,
    select,
    true,
    union,
)

from scheduler.rules import simulation
from scheduler.rules.datasets.lineage import scheduled_on
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.intervals.periods import Coverage
from scheduler.rules.intervals.staleness import Assessment
from scheduler.rules.spans import BEGINNING, END, read_by
from scheduler.rules.states import Outcome, RunState
from scheduler.rules.tasks.progress import Task
from scheduler.store import intervals
from scheduler.store.db import schema as s
from scheduler.store.db import stored_settings
from scheduler.store.db.batches import AnyRow, among
from scheduler.store.db.stored_settings import StoredSetting
from scheduler.store.db.write_buffer import as_row
from scheduler.store.ingest import dags
from scheduler.store.intervals import StoredRecords
from scheduler.store.runs import dag_runs, history
from scheduler.store.tasks import task_instances

RECENT_RUNS = 25  # the median duration of this many runs is taken as a DAG's duration

# Not copied: code, past records, and above all running processes, which recovery would kill.
_LEFT_OUT = {s.leader, s.blobs, s.snapshots, s.files, s.poll_cursors, s.history, s.calls}
_LEFT_OUT |= {s.attempts, s.jobs, s.xcoms, s.audit, s.deploys, s.keys, s.sessions}
_LEFT_OUT |= {s.workers, s.errands, s.queries, s.log_pieces, s.attempt_details}
_LEFT_OUT |= {s.alerts, s.alert_destinations, s.pruned_last_runs}
_DERIVED = {s.events, s.tasks, s.pruned_spans}  # from the rest of the copy


class Copied(NamedTuple):
    """What a simulation must know about the DAGs' tasks, which its copy leaves out."""

    instant_dags: set[str]  # none of their tasks has anything to run
    outlets_left: dict[int, tuple[str, ...]]  # of each run that has begun
    needing_runs: set[str]  # they depend on past runs, or some coming tick has a run already


def copy(source: Connection, target: Connection, dag_ids: Collection[str]) -> Copied:
    """Copy what these DAGs' future depends on, with one task in place of each graph.

    A table that is not named here is copied whole, but for the rows of other DAGs and ended runs.
    """
    active = [run for run in dag_runs.unfinished(source) if run.dag_id in dag_ids]
    backfills = select(s.backfills.c.id).where(
        s.backfills.c.ended_at.is_(None), among(source, s.backfills.c.dag_id, dag_ids)
    )
    in_lanes = select(s.lanes.c.dag_id).where(s.lanes.c.backfill_id.in_(backfills))
    current = select(s.dags.c.version_id).where(among(source, s.dags.c.dag_id, dag_ids))
    backfilled = select(s.versions.c.id).where(s.versions.c.dag_id.in_(in_lanes))
    version_ids = {run.version_id for run in active if run.version_id}
    version_ids.update(source.scalars(union(current, backfilled)))
    specs = {id_: version.spec for id_, version in dags.load_versions(source, version_ids).items()}
    reduced = {id_: simulation.with_stand_in_task(spec) for id_, spec in specs.items()}
    now_at = {specs[id_].head.dag_id: id_ for id_ in source.scalars(current)}
    depend_on_past = {name for name, id_ in now_at.items() if reduced[id_].tasks[0].depends_on_past}

    active_ids = {run.id for run in active}
    run_ids = active_ids | set(source.scalars(_ticks_ahead(source, dag_ids)))
    run_ids.update(source.scalars(select(s.runs.c.id).where(s.runs.c.dag_id.in_(in_lanes))))
    heads = [specs[id_].head for id_ in now_at.values()]
    by_period = [head for head in heads if head.period]
    of_periods = among(source, s.runs.c.dag_id, [head.dag_id for head in by_period])
    run_ids.update(source.scalars(select(s.runs.c.id).where(of_periods)))
    graph, records = intervals.data_graph(source), StoredRecords(source)
    within = {head.dag_id: head.repair_within for head in heads if head.repair_within}
    for name, end in intervals.last_ends(source, list(within)).items():
        recent = read_by([(end, END)], timedelta(seconds=within[name])) if end else ()
        run_ids.update(run.id for span in recent for run in records.runs(name, span))
    for dag_id in depend_on_past:
        run_ids |= dag_runs.latest_ids(source, dag_id)
    before = (dag_runs.previous(source, run) for run in active if run.dag_id in depend_on_past)
    run_ids.update(run.id for run in before if run)
    special: dict[Table, ColumnElement[bool]] = {
        s.runs: among(source, s.runs.c.id, run_ids),
        s.versions: among(source, s.versions.c.id, version_ids),
        s.backfills: s.backfills.c.id.in_(backfills),
        s.lanes: s.lanes.c.backfill_id.in_(backfills),
        s.requests: s.requests.c.answer.is_(None),
    }

    def rows_of(table: Table) -> list[dict[str, Any]]:
        wanted: ColumnElement[bool] = true()
        if table in special:
            wanted = special[table]
        elif "run" in table.c:
            wanted = among(source, table.c.run, active_ids)
        elif "dag_id" in table.c:
            wanted = or_(among(source, table.c.dag_id, dag_ids), table.c.dag_id.is_(None))
        return [dict(row) for row in source.execute(select(table).where(wanted)).mappings()]

    rows = {t: rows_of(t) for t in s.metadata.sorted_tables if t not in _LEFT_OUT | _DERIVED}
    event_ids = {r["event_id"] for t, own in rows.items() if "event_id" in t.c for r in own}
    # The newest event is copied too, so that simulated events get the ids that real ones would.
    newest = s.events.c.id == select(func.max(s.events.c.id)).scalar_subquery()
    special[s.events] = or_(among(source, s.events.c.id, event_ids), newest)
    rows[s.events] = rows_of(s.events)
    # Ended runs and their events are not copied, so what they cover counts as if pruned.
    coverage = Coverage(graph, records, (BEGINNING, END))
    rows[s.pruned_spans] = [
        {"uri": uri, "span_start": start, "span_end": end}
        for uri in {uri for head in by_period for uri in scheduled_on(head)}
        for start, end in coverage.of(uri)
    ]
    repaired = {*within, *source.scalars(in_lanes)}
    _mark_as_read(source, graph, [run for run in rows[s.runs] if run["dag_id"] in repaired])
    for row in rows[s.versions]:
        row |= {"spec": msgspec.json.encode(reduced[row["id"]]).decode(), "files": "{}"}
    rows[s.requests] = [
        row
        for row in rows[s.requests]
        if (about := msgspec.json.decode(row["body"]).get("dag_id")) is None or about in dag_ids
    ]
    with_tasks = [
        run
        for run in rows[s.runs]
        if run["id"] in active_ids
        or (run["dag_id"] in depend_on_past and run["state"] != RunState.SUCCESS)
    ]
    tasks = task_instances.load_tasks(source, [run["id"] for run in with_tasks])
    rows[s.tasks], outlets_left = [], {}
    for run in with_tasks:
        spec = specs.get(run["version_id"]) or specs[now_at[run["dag_id"]]]
        own = tasks[run["id"]]
        state = simulation.stand_in_state(spec, RunState(run["state"]), own)
        rows[s.tasks].append(as_row(Task(simulation.STAND_IN_TASK, state=state), run=run["id"]))
        if own and run["id"] in active_ids:
            outlets_left[run["id"]] = simulation.outlets_left(spec, own)
    for table, its_rows in rows.items():
        if its_rows:
            target.execute(insert(table), its_rows)
    instant = {name for name, id_ in now_at.items() if all(t.empty for t in specs[id_].tasks)}
    settled = {row["dag_id"]: row["settled"] or BEGINNING for row in rows[s.cursors]}
    ahead = {r["dag_id"] for r in rows[s.runs] if r["tick"] and r["tick"] > settled[r["dag_id"]]}
    return Copied(instant, outlets_left, depend_on_past | ahead)


def _mark_as_read(conn: Connection, graph: DataGraph, runs: Sequence[dict[str, Any]]) -> None:
    """Set `last_write` in the rows of the runs whose tasks have read every write so far.

    The copy lacks those tasks, so a run that had repeated only some would look stale again.
    """
    last_write = int(stored_settings.read(conn, StoredSetting.LAST_WRITE) or 0)
    assessment = Assessment(graph, StoredRecords(conn))
    assessment.examine({run["dag_id"]: (BEGINNING, END) for run in runs})
    for run in runs:
        if not assessment.has_new_input(run["dag_id"], run["id"]):
            run["last_write"] = last_write


def _ticks_ahead(conn: Connection, dag_ids: Collection[str]) -> CompoundSelect[Any]:
    """Select the runs of the ticks that a schedule has yet to pass, and of the last it passed."""
    run, cursor = s.runs.c, s.cursors.c
    own = select(run.id).where(
        run.dag_id == cursor.dag_id, run.clock == cursor.clock, among(conn, cursor.dag_id, dag_ids)
    )
    return union(own.where(run.tick >= cursor.last_tick), own.where(cursor.last_tick.is_(None)))


def median_durations(conn: Connection, dag_ids: Collection[str]) -> Mapping[str, float]:
    """Return the median seconds of each DAG's recent successful runs."""
    own = s.runs.alias()
    oldest = (
        select(own.c.logical_date)
        .where(own.c.dag_id == s.dags.c.dag_id, own.c.state == RunState.SUCCESS)
        .order_by(own.c.logical_date.desc())
        .offset(RECENT_RUNS - 1)
        .limit(1)
    )
    first = select(func.min(own.c.logical_date)).where(own.c.dag_id == s.dags.c.dag_id)
    since = func.coalesce(oldest.scalar_subquery(), first.scalar_subquery())
    cuts = select(s.dags.c.dag_id, since.label("since"))
    recent = cuts.where(among(conn, s.dags.c.dag_id, dag_ids)).cte().prefix_with("MATERIALIZED")
    run = s.runs.c
    query = select(run.dag_id, func.coalesce(run.timed_from, run.started_at), run.ended_at).where(
        run.dag_id == recent.c.dag_id,
        run.logical_date >= recent.c.since,
        run.state == RunState.SUCCESS,
        run.started_at.is_not(None),
        run.ended_at.is_not(None),
    )
    seconds = defaultdict(list)
    for dag_id, started_at, ended_at in conn.execute(query):
        seconds[dag_id].append(max(0, (ended_at - started_at).total_seconds()))
    return {dag_id: median(each) for dag_id, each in seconds.items()}


def problems_by_cause(conn: Connection) -> Sequence[AnyRow]:
    """Return the firings that got no run of their own and the missed SLAs, added up by cause."""
    row = s.history.c
    # Only ticks are grouped by reason, since other firings' reasons each name a different run.
    cause = row.dag_id, row.trigger_id, row.outcome, case((row.first_tick.is_not(None), row.reason))
    query = select(
        *cause[:3],
        func.sum(row["count"]).label("count"),
        func.min(func.coalesce(row.first_tick, row.at)).label("first"),
        func.max(func.coalesce(row.last_tick, row.at)).label("last"),
        func.min(row.reason).label("reason"),
    ).where(history.IS_PROBLEM | (row.outcome == Outcome.FOLDED))
    return conn.execute(query.group_by(*cause)).all()
