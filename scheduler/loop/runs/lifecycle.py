"""A run's way through the loop: taking a place, giving it back, and ending."""

from collections.abc import Sequence
from functools import partial

from scheduler.loop import demand
from scheduler.loop.backfills import lanes
from scheduler.loop.code_cache import Pin
from scheduler.loop.datasets import consumers
from scheduler.loop.passes import Pass
from scheduler.loop.runs import deadlines
from scheduler.loop.schedules import dag_schedule
from scheduler.loop.state import Run, RunDeadlineTimer, TaskInstance
from scheduler.loop.tasks import attempts, callbacks, waits
from scheduler.rules.runs.timeouts_and_slas import time_limits
from scheduler.rules.states import Outcome, RunState, TaskState
from scheduler.rules.tasks.progress import RunProgress
from scheduler.store.datasets import deliveries
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances

_DECIDED = (RunState.SUCCESS, RunState.FAILED)


def pin_of(p: Pass, run: RunRow) -> Pin:
    """The code that the run has, or would get if it started now."""
    if run.version_id is None or run.snapshot is None:
        return p.state.current_pin(p.dag_of(run))
    return run.version_id, run.snapshot


def stamp_start(p: Pass, run: RunRow) -> None:
    run.version_id, run.snapshot = pin_of(p, run)
    run.started_at, run.timed_from = run.started_at or p.now, run.timed_from or p.now
    if not run.is_tearing_down:
        run.state, run.remainder, run.blocked = RunState.RUNNING, None, False
    demand.stamp(p, run)


def begin(p: Pass, new: Sequence[tuple[RunRow, Sequence[int]]]) -> None:
    """Take up runs that were just stored as running, each with the events that it consumes."""
    pinned = p.code_cache.pinned(p.conn, {pin_of(p, row) for row, _ in new})
    for row, event_ids in new:
        graph, code = pinned[pin_of(p, row)]
        demand.run_began(p, row)
        take_up(p, Run(row, RunProgress(graph), code, list(event_ids)))


def resume(p: Pass, queued: Sequence[RunRow]) -> None:
    for row in queued:
        is_new = row.timed_from is None
        stamp_start(p, row)
        if is_new:
            demand.run_began(p, row)
        p.save_run(row)
    for run in load(p, queued):
        take_up(p, run)


def load(p: Pass, rows: Sequence[RunRow]) -> list[Run]:
    if not rows:
        return []
    p.flush()
    ids = [row.id for row in rows]
    tasks, event_ids = task_instances.load_tasks(p.conn, ids), deliveries.consumed_ids(p.conn, ids)
    pinned = p.code_cache.pinned(p.conn, {pin_of(p, row) for row in rows})
    return [
        Run(row, RunProgress(graph, tasks[row.id]), code, event_ids[row.id])
        for row in rows
        for graph, code in [pinned[pin_of(p, row)]]
    ]


def take_up(p: Pass, run: Run) -> None:
    dag = p.dag_of(run.row)
    dag.classify(run.row)
    p.state.runs[run.row.id] = run
    for task in run.progress:
        if task.due_at:
            p.state.timers.set(task.due_at, TaskInstance(run, task))
        if task.state == TaskState.QUEUED:
            p.enqueue(TaskInstance(run, task))
        elif task.state == TaskState.WAITING:
            ti = TaskInstance(run, task)
            p.step("taking up its wait", ti, partial(waits.watch, p, ti), attempts.fail)
    set_deadlines(p, run)
    p.mark_run_dirty(run)


def set_deadlines(p: Pass, run: Run) -> None:
    if since := run.row.timed_from:
        for deadline in time_limits(run.progress.graph, since, run.row.tick):
            p.state.timers.set(deadline.at, RunDeadlineTimer(run.row.id, since, deadline))


def requeue(p: Pass, run: Run, *, blocked: bool = False) -> None:
    """Leave an unfinished run without a place, to wait for one or for `depends_on_past`."""
    row = run.row
    row.blocked = blocked
    if row.is_tearing_down and not blocked:  # it waits for no place
        p.save_run(row)
        take_up(p, run)
        return
    if row.ended_at:
        row.timed_from = None
    if not row.is_tearing_down:
        row.state, row.ended_at = RunState.QUEUED, None
    _put_down(p, run)


def stop(p: Pass, run: Run, state: RunState, error: str | None) -> None:
    """Give a run its final state now. It ends once the teardowns that are left have."""
    if run.progress.result():
        end(p, run, state, error)
        return
    row = run.row
    row.state, row.error, row.ended_at, row.blocked = state, error, None, False
    row.version_id, row.snapshot = pin_of(p, row)
    p.save_run(row)
    p.save_tasks(run)
    if not p.state.is_running(run):
        take_up(p, run)  # with no wait for a place: what was set up costs money meanwhile
    p.mark_run_dirty(run)


def end(p: Pass, run: Run, state: RunState, error: str | None = None) -> None:
    row, dag = run.row, p.dag_of(run.row)
    row.state, row.error, row.blocked, before = state, error, False, row.ended_at
    if before is None or any(t.started_at and t.started_at > before for t in run.progress):
        row.ended_at = p.now  # a run that had ended, and has only been marked, keeps its times
    _put_down(p, run)
    if state == RunState.SUCCESS:
        consumers.settle(p, dag, run)
        deadlines.begin(p, dag)
    lanes.run_ended(p, dag, row)
    wake_successor(p, row)
    waits.run_ended(p, row)
    demand.run_ended(p, row)
    p.ended_runs.append(row)
    if p.state.followers.get(row.dag_id):
        p.unfollowed_runs.append(row)


def after_own_end(p: Pass, run: Run) -> None:
    """What follows a run's end unless a person decreed it."""
    callbacks.after_run(p, run)
    dag = p.dag_of(run.row)
    in_a_row = dag.stored.head.pause_after_failures
    if in_a_row and run.row.state == RunState.FAILED and not dag.paused_at:
        p.flush()
        last = dag_runs.newest(p.conn, dag.dag_id, states=_DECIDED, limit=in_a_row)
        if [row.state for row in last] == [RunState.FAILED] * in_a_row:
            dag_schedule.set_paused(p, dag, True, p.now)
            reason = f"paused after {in_a_row} failed runs in a row"
            p.record_history(dag.dag_id, "scheduler", Outcome.REFUSED, reason)


def wake_successor(p: Pass, run: RunRow) -> None:
    """Have the runs that `depends_on_past` may be holding behind this one look again."""
    dag = p.dag_of(run)

    def later(other: RunRow) -> bool:
        return (other.logical_date, other.id) > (run.logical_date, run.id)

    for row in filter(later, dag.running.values()):
        if p.state.runs[row.id].progress.awaiting_past:
            p.mark_run_dirty(p.state.runs[row.id])
    # Clock runs follow clock runs, and others follow any, so each kind has its own next.
    parked = sorted(filter(later, dag.blocked.values()), key=lambda row: (row.logical_date, row.id))
    for row in [*parked[:1], *[row for row in parked if row.clock][:1]]:
        if not row.blocked:  # it is the first of both kinds
            continue
        row.blocked = False
        if row.is_tearing_down:
            resume(p, [row])
        else:
            p.save_run(row)
            dag.classify(row)
            p.mark_dag_dirty(dag)


def _put_down(p: Pass, run: Run) -> None:
    dag = p.dag_of(run.row)
    dag.classify(run.row)
    p.state.runs.pop(run.row.id, None)
    p.state.dirty_runs.pop(run, None)
    p.save_run(run.row)
    p.save_tasks(run)
    p.mark_dag_dirty(dag)
