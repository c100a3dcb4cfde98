"""Pruning a batch of runs. The leader does it, so that none can be cleared as it goes."""

from collections import defaultdict
from datetime import datetime

from scheduler.loop.passes import Pass
from scheduler.loop.runs import lifecycle
from scheduler.loop.schedules import dag_schedule
from scheduler.loop.state import Dag
from scheduler.rules.backfills import BY_DATASETS
from scheduler.rules.requests import Prune
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.schedules.tick_ranges import Range, merge_ranges
from scheduler.rules.states import RunType
from scheduler.store import pruning
from scheduler.store.runs import callbacks, dag_runs
from scheduler.store.runs.dag_runs import RunRow


def prune(p: Pass, request: Prune) -> list[int]:
    """Returns the ids of the runs that were deleted."""
    p.flush()
    by_dag: defaultdict[Dag, list[RunRow]] = defaultdict(list)
    for run in dag_runs.load(p.conn, {*request.runs} - callbacks.runs_with_any(p.conn)):
        dag = p.dag_of(run)
        # An unfinished backfill reads its DAGs' runs as it goes.
        if run.ended_at and run.ended_at < request.before and not dag.lanes:
            by_dag[dag].append(run)
    gone = []
    for dag, old in by_dag.items():
        needed = _needed_by_depends_on_past(p, dag)
        old = [run for run in old if run.id not in needed]
        _record(p, dag, old)
        gone += [run.id for run in old]
    pruning.delete_runs(p.conn, gone)
    for old in by_dag.values():
        for run in old:
            if run.id in gone and p.dag_of(run).blocked:  # it may be the one that held them
                lifecycle.wake_successor(p, run)
    return gone


def _needed_by_depends_on_past(p: Pass, dag: Dag) -> set[int]:
    pin = p.state.current_pin(dag)
    if not any(
        t.depends_on_past for t in p.code_cache.pinned(p.conn, [pin])[pin].graph.tasks.values()
    ):
        return set()
    unfinished = (*dag.running.values(), *dag.waiting.values(), *dag.blocked.values())
    unfinished += tuple(next(iter(line.values())) for line in dag.queued_by_trigger.values())
    before_those = {
        previous.id for run in unfinished if (previous := dag_runs.previous(p.conn, run))
    }
    return before_those | dag_runs.latest_ids(p.conn, dag.dag_id)


def _record(p: Pass, dag: Dag, old: list[RunRow]) -> None:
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
        dag_schedule.load_pruned(p, [dag])
