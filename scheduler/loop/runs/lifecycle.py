"""Changes a run's state: starts it, queues it again, stops it and ends it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from scheduler.loop import alerts
from scheduler.loop.backfills import lanes
from scheduler.loop.passes import Pass
from scheduler.loop.state import Run, State, TaskInstance, TimeLimitTimer
from scheduler.loop.tasks import attempts
from scheduler.loop.transaction import Transaction
from scheduler.rules.datasets.partitioning import partitioning_of
from scheduler.rules.reasons import command, counted
from scheduler.rules.runs.timeouts_and_slas import time_limits
from scheduler.rules.states import Outcome, RunState, TaskState
from scheduler.rules.tasks.progress import RunProgress
from scheduler.store.datasets import deliveries
from scheduler.store.runs import dag_runs, health
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances


def load(tx: Transaction, state: State, rows: Sequence[RunRow]) -> list[Run]:
    """Read these runs' tasks, events and code. The runs are not put in memory."""
    if not rows:
        return []
    tx.flush()
    ids = [row.id for row in rows]
    tasks, events = task_instances.load_tasks(tx.conn, ids), deliveries.consumed_ids(tx.conn, ids)
    versions = tx.code_cache.versions(tx.conn, {state.pin_of(row) for row in rows})
    return [
        Run(
            row,
            RunProgress(graph, tasks[row.id]),
            code,
            events[row.id],
            partitioning_of(state.data, graph.head),
        )
        for row in rows
        for graph, code in [versions[state.pin_of(row)]]
    ]


def set_running(p: Pass, run: RunRow) -> None:
    """Give a run's row its code, its start time and its freshness."""
    run.version_id, run.snapshot = p.state.pin_of(run)
    if run.started_at is None:
        run.last_write = p.state.last_write
    run.started_at, run.timed_from = run.started_at or p.now, run.timed_from or p.now
    if not run.is_tearing_down:
        run.state, run.remainder, run.blocked = RunState.RUNNING, None, False
    p.demand.set_freshness(run, p.now)


def begin(p: Pass, new: Sequence[tuple[RunRow, Sequence[int]]]) -> None:
    """Start runs that were just stored as running, each with the events that it consumes."""
    versions = p.code_cache.versions(p.conn, {p.state.pin_of(row) for row, _ in new})
    for row, event_ids in new:
        graph, code = versions[p.state.pin_of(row)]
        p.demand.run_began(row, p.now)
        partitioning = partitioning_of(p.state.data, graph.head)
        activate(p, Run(row, RunProgress(graph), code, list(event_ids), partitioning))


def resume(p: Pass, queued: Sequence[RunRow]) -> None:
    """Start queued runs, whether or not they have run before."""
    for row in queued:
        is_new = row.timed_from is None
        set_running(p, row)
        if is_new:
            p.demand.run_began(row, p.now)
        p.save_run(row)
    for run in load(p, p.state, queued):
        activate(p, run)


def activate(p: Pass, run: Run) -> None:
    """Put a running run in memory, with its timers, its queued tasks and its waits."""
    p.state.dag_of(run.row).classify(run.row)
    p.state.runs[run.row.id] = run
    for task in run.progress:
        if task.due_at:
            p.state.timers.set(task.due_at, TaskInstance(run, task))
        if task.state == TaskState.QUEUED:
            p.queue.put(TaskInstance(run, task))
        elif task.state == TaskState.WAITING:
            ti = TaskInstance(run, task)
            watch, fail = partial(p.waits.watch, p, ti), partial(attempts.fail, p, ti)
            p.step("taking up its wait", ti, watch, fail)
    set_time_limits(p.state, run)
    p.state.mark_run_dirty(run)


def _deactivate(tx: Transaction, state: State, run: Run) -> None:
    """Save a run that has ended or is queued again, and take its tasks out of memory."""
    dag = state.dag_of(run.row)
    dag.classify(run.row)
    state.runs.pop(run.row.id, None)
    state.dirty_runs.pop(run, None)
    tx.save_run(run.row)
    tx.save_tasks(run)
    for each in (dag, *state.dirty_on_run_end.pop(dag.dag_id, ())):
        state.mark_dag_dirty(each)


def set_time_limits(state: State, run: Run) -> None:
    """Set the timers of the run's timeout and SLAs."""
    if since := run.row.timed_from:
        for limit in time_limits(run.progress.graph, since, run.row.tick):
            state.timers.set(limit.at, TimeLimitTimer(run.row.id, since, limit))


def requeue(p: Pass, run: Run, *, blocked: bool = False) -> None:
    """Make an unfinished run wait for a run slot, or if `blocked` for `depends_on_past`."""
    row = run.row
    row.blocked = blocked
    if row.is_tearing_down and not blocked:  # teardowns wait for no run slot
        p.save_run(row)
        activate(p, run)
        return
    if row.ended_at:
        row.timed_from = None
    if not row.is_tearing_down:
        row.state, row.ended_at = RunState.QUEUED, None
    _deactivate(p, p.state, run)


def stop(p: Pass, run: Run, state: RunState, error: str | None) -> None:
    """Give a run its final state now. It ends once its remaining teardowns have ended."""
    if run.progress.result():
        end(p, run, state, error)
        return
    row = run.row
    row.state, row.error, row.ended_at, row.blocked = state, error, None, False
    row.version_id, row.snapshot = p.state.pin_of(row)
    p.save_run(row)
    p.save_tasks(run)
    if not p.state.is_running(run):
        activate(p, run)  # without waiting for a run slot: what was set up costs money meanwhile
    p.state.mark_run_dirty(run)


def end(p: Pass, run: Run, state: RunState, error: str | None = None) -> None:
    """End a run whose tasks have all finished, and tell every duty that waits for that."""
    row, dag = run.row, p.state.dag_of(run.row)
    row.state, row.error, row.blocked, before = state, error, False, row.ended_at
    if before is None or any(t.started_at and t.started_at > before for t in run.progress):
        row.ended_at = p.now  # a run that had ended, and has only been marked, keeps its times
    _deactivate(p, p.state, run)
    if state == RunState.SUCCESS:
        p.consumers.run_succeeded(p, dag, run)
        p.deadlines.check_soon(dag, p.now)
        if not row.is_backfill:  # it covers its interval even if it has skipped an outlet
            p.periods.note_writes(p, ((uri, row.covered) for uri in dag.stored.head.outlets))
        # `repair_within` leaves a failed run alone, so one that was resumed or marked may be stale.
        if before or row.last_started_at != row.started_at:
            p.unattended.check(dag, p.now, after=timedelta())
    lanes.run_ended(p, dag, row)
    wake_successor(p, row)
    p.waits.run_ended(p, row)
    p.demand.run_ended(row, p.now)
    p.ended_runs.append(row)
    p.triggers.on_dag.run_ended(row)


def after_own_end(p: Pass, run: Run) -> None:
    """Queue the DAG's callback and alert, and pause a DAG that keeps failing. No edit does."""
    p.callbacks.after_run(p, run)
    if run.row.state == RunState.FAILED:
        alerts.run_failed(p, p.state, run)
    dag = p.state.dag_of(run.row)
    in_a_row = dag.stored.head.pause_after_failures
    if in_a_row and run.row.state == RunState.FAILED and not dag.paused_at:
        p.flush()
        last = _last_due(p, dag.dag_id, in_a_row)
        if [row.state for row in last] == [RunState.FAILED] * in_a_row:
            p.triggers.set_paused(p, dag, True, p.now)
            reason = f"paused after {counted(in_a_row, 'failed run')} in a row"
            p.record_history(dag.dag_id, "scheduler", Outcome.REFUSED, reason)
            remedy = command("dags", "unpause", dag.dag_id)
            alerts.record(p, p.state, "paused", dag.dag_id, f"It was {reason}. To go on: {remedy}")


def _last_due(p: Pass, dag_id: str, count: int) -> list[RunRow]:
    """Return the runs that fell due last, of those that have succeeded or failed.

    As in Airflow, a tick's run falls due at its tick, and any other when it is asked for. No index
    has that order, so they are looked for among the latest dates and the latest ends.
    """

    def order(row: RunRow) -> tuple[datetime, int]:
        is_tick = row.clock or row.is_backfill
        return row.data_interval_end if is_tick else row.created_at, row.id

    states = RunState.SUCCESS, RunState.FAILED
    found = dag_runs.newest(p.conn, dag_id, states=states, limit=count)
    found += health.last_to_end(p.conn, dag_id, states, count)
    return sorted({row.id: row for row in found}.values(), key=order)[-count:]


def wake_successor(p: Pass, run: RunRow) -> None:
    """Have the later runs that `depends_on_past` may block behind this one checked again."""
    dag = p.state.dag_of(run)

    def later(other: RunRow) -> bool:
        return (other.logical_date, other.id) > (run.logical_date, run.id)

    for row in filter(later, dag.running.values()):
        if p.state.runs[row.id].progress.awaiting_past:
            p.state.mark_run_dirty(p.state.runs[row.id])
    # Clock runs follow clock runs, and others follow any, so each kind has its own next.
    blocked = sorted(filter(later, dag.blocked.values()), key=lambda r: (r.logical_date, r.id))
    for row in [*blocked[:1], *[row for row in blocked if row.clock][:1]]:
        if not row.blocked:  # it is the first of both kinds
            continue
        row.blocked = False
        if row.is_tearing_down:
            resume(p, [row])
        else:
            p.save_run(row)
            dag.classify(row)
            p.state.mark_dag_dirty(dag)
