"""Deletes a batch of old runs. The leader does this, so that no run is cleared meanwhile."""

from collections import defaultdict
from datetime import datetime

from scheduler.loop.passes import Pass
from scheduler.loop.runs import lifecycle
from scheduler.loop.schedules import dag_schedule
from scheduler.loop.state import Dag, State
from scheduler.loop.transaction import Transaction
from scheduler.rules.requests import Prune
from scheduler.rules.schedules.schedule import BY_DATASETS, SCHEDULE
from scheduler.rules.schedules.tick_ranges import Range, merge_ranges
from scheduler.rules.states import RunState, RunType
from scheduler.store import pruning
from scheduler.store.runs import callbacks, dag_runs, last_runs
from scheduler.store.runs.dag_runs import RunRow


def prune(p: Pass, request: Prune) -> list[int]:
    """Delete those of the named runs that nothing needs any more, and return their ids."""
    p.flush()
    by_dag: defaultdict[Dag, list[RunRow]] = defaultdict(list)
    for run in dag_runs.load(p.conn, {*request.runs} - callbacks.runs_with_any(p.conn)):
        dag = p.state.dag_of(run)
        # An unfinished backfill reads its DAGs' runs as it goes.
        if run.ended_at and run.ended_at < request.before and not dag.lanes:
            by_dag[dag].append(run)
    gone: list[RunRow] = []
    for dag, old in by_dag.items():
        needed = _needed_by_depends_on_past(p, p.state, dag)
        old = [run for run in old if run.id not in needed]
        _remember_ticks(p, dag, old)
        spans = [span for run in old for span in run.covered]
        covered = [span for run in old if run.state == RunState.SUCCESS for span in run.covered]
        pruning.keep_run_spans(p.conn, dag.dag_id, spans, covered)
        pruning.keep_coverage(p.conn, dict.fromkeys(dag.stored.head.outlets, covered))
        gone += old
    last_runs.keep(p.conn, gone)
    pruning.delete_runs(p.conn, ids := [run.id for run in gone])
    for run in gone:
        if p.state.dag_of(run).blocked:  # it may be the run that blocked them
            lifecycle.wake_successor(p, run)
    return ids


def _needed_by_depends_on_past(tx: Transaction, state: State, dag: Dag) -> set[int]:
    if not tx.version(state.current_pin(dag)).graph.looks_at_past:
        return set()
    unfinished = dag.unfinished_runs()
    unfinished += (next(iter(line.values())) for line in dag.queued_by_trigger.values())
    previous = filter(None, (dag_runs.previous(tx.conn, run) for run in unfinished))
    return {run.id for run in previous} | dag_runs.latest_ids(tx.conn, dag.dag_id)


def _remember_ticks(p: Pass, dag: Dag, old: list[RunRow]) -> None:
    """Store the ranges of ticks that these runs had, so that none of them runs again."""
    ticks: defaultdict[str, list[Range]] = defaultdict(list)
    for run in old:
        if run.clock and run.tick:
            ticks[run.clock].append((run.tick, run.tick))
        elif run.run_type == RunType.DATASET:
            ticks[BY_DATASETS].append((run.data_interval_end, run.data_interval_end))
    # Without a timetable, a run's interval says which tick came before it.
    following = {run.data_interval_start: run.data_interval_end for run in old if run.clock}
    for clock, ranges in ticks.items():
        schedule = dag.stored.schedule if clock == SCHEDULE else None
        near: tuple[datetime, datetime] = min(ranges)[0], max(ranges)[1]
        ranges += pruning.take_ranges(p.conn, dag.dag_id, clock, near)
        next_after = schedule.timetable.next_after if schedule else following.get
        pruning.add_ranges(p.conn, dag.dag_id, clock, merge_ranges(ranges, next_after))
    if SCHEDULE in ticks:
        dag_schedule.load_pruned(p, p.state, [dag])
