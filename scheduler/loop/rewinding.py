"""Recovering from a clock that was ahead: the warning, and the request that mends the state."""

import logging
from datetime import datetime, timedelta

from msgspec import structs

from dag_parser.spec.memo import as_text, memo_of
from scheduler.errors import Refusal
from scheduler.loop import catalog, clocks, lifecycle
from scheduler.loop.passes import Pass
from scheduler.loop.state import Dag, Run, Trigger, Work
from scheduler.rules import rewinding
from scheduler.rules.reasons import some, when
from scheduler.rules.requests import Rewind
from scheduler.rules.retries import retry_delay
from scheduler.rules.schedule import SCHEDULE
from scheduler.rules.states import TaskState
from scheduler.rules.supply import Freshness
from scheduler.rules.ticks import Cursor
from scheduler.store import future_times, pruning, runs

log = logging.getLogger("dagbeat")

RUNS_AT_ONCE = 500


def watch_clock(p: Pass) -> None:
    """After a rebuild or a step back of the clock, warn of any state that lies in the future."""
    last, p.state.last_pass_at = p.state.last_pass_at, p.now
    if last and last - p.now <= rewinding.TOLERANCE:
        return
    p.flush()
    if ahead := future_times.latest(p.conn, p.now):
        log.warning(
            "It is %s by this clock, but %s had been scheduled up to %s, and will wait until then. "
            "If this clock is right, run `dagbeat db rewind`. If not, correct it.",
            *(when(p.now, "UTC"), some(ahead), when(max(ahead.values()), "UTC")),
        )


def rewind(p: Pass, dag: Dag, request: Rewind, asked_at: datetime) -> list[str]:
    """Returns the ids of the runs that were deleted, of which there may be more."""
    if abs(p.now - asked_at) > rewinding.TOLERANCE:
        raise Refusal(
            f"It is {when(p.now, 'UTC')} for the scheduler, and {when(asked_at, 'UTC')} for this "
            "command. Correct the clock that is wrong, or unset its DAGBEAT_NOW, and try again."
        )
    future_times.set_back(p.conn, dag.dag_id, p.now)
    dag.paused_at = dag.paused_at and min(dag.paused_at, p.now)
    catalog.reload(p, [dag.dag_id])  # without a start date, the schedule begins at the first ingest
    _rewind_schedule(p, dag)
    for trigger in dag.triggers.values():
        _rewind_trigger(p, trigger)
    _rewind_runs(p, dag)
    rewinding.rewind_demand((node := p.state.demand.nodes[dag.dag_id]).state, p.now)
    p.state.demand.change(node)
    catalog.reload(p, [dag.dag_id])  # which sets its timers anew
    return _delete_early_runs(p, dag) if request.rerun else []


def _rewind_schedule(p: Pass, dag: Dag) -> None:
    schedule, settled = dag.stored.schedule, dag.cursor.settled
    if not (settled and settled > p.now):
        return
    if schedule:
        lost = future_times.take_lost_ticks(p.conn, dag.dag_id, SCHEDULE, schedule, p.now)
        skipped = future_times.skipped_through(p.conn, dag.dag_id)
        dag.cursor = rewinding.cursor_at(schedule, p.now, lost, skipped)
    else:
        dag.cursor = Cursor(p.now)
    clocks.save_cursor(p, dag)


def _rewind_trigger(p: Pass, trigger: Trigger) -> None:
    row, state, now = trigger.row, trigger.row.state, p.now
    if trigger.schedule and state.settled and state.settled > now:
        lost = future_times.take_lost_ticks(p.conn, row.dag_id, row.id, trigger.schedule, now)
        cursor = rewinding.cursor_at(trigger.schedule, now, lost, None)
        state.settled, state.last_tick = cursor.settled, cursor.last_tick
    for name in ("settled", "last_tick", "polled_at", "fired_at", "gathering_since", "due_at"):
        if (at := getattr(state, name)) and at > now:
            setattr(state, name, now)
    trigger.stirred_at = None
    p.save_trigger(trigger)


def _rewind_runs(p: Pass, dag: Dag) -> None:
    p.flush()
    begun = [row.id for row in runs.unfinished(p.conn, [dag.dag_id]) if row.version_id]
    placeless = [run for line in (dag.waiting, dag.parked) for run in line.values()]
    live = [p.state.runs[number] for number in begun if number in p.state.runs]
    for run in (*live, *lifecycle.load(p, [row for row in placeless if row.id in begun])):
        _rewind_run(p, run)


def _rewind_run(p: Pass, run: Run) -> None:
    row, is_running = run.row, p.state.is_running(run)
    row.started_at = row.started_at and min(row.started_at, p.now)
    if row.freshness:
        fresh = Freshness(row.freshness, row.window or 0)
        row.freshness, row.window = rewinding.freshness(fresh, p.now) or fresh
    if row.timed_from and row.timed_from > p.now:
        row.timed_from = p.now
        if is_running:
            lifecycle.set_deadlines(p, run)
    for work in (Work(run, task) for task in run.progress if not task.ended_at):
        task = work.task
        if task.due_at and (due_at := _latest_end(work, p.now)) and due_at < task.due_at:
            task.due_at = due_at
            if wait := work.wait:
                task.wait = as_text(structs.replace(wait, until=due_at))
            if is_running:
                p.state.timers.set(due_at, work)
        task.started_at = task.started_at and min(task.started_at, p.now)
        if task.started_at:
            run.progress.changed[task] = None
    p.save_run(row)
    p.save_tasks(run)


def _latest_end(work: Work, now: datetime) -> datetime | None:
    """When a retry's delay or a wait would end if it began now. None for a set time."""
    task, memo = work.task, memo_of(work.wait)
    if task.state == TaskState.RETRYING:
        return now + retry_delay(work.spec, task.failures - 1)
    if memo.delay is not None:
        return now + timedelta(seconds=memo.delay)
    # A sensor that is woken early only looks again. A deferral would take its time to have come.
    return now if memo.method is None and task.started_at and task.started_at > now else None


def _delete_early_runs(p: Pass, dag: Dag) -> list[str]:
    early = future_times.early_runs(p.conn, p.now, [dag.dag_id], RUNS_AT_ONCE)
    pruning.delete_runs(p.conn, [run.id for run in early])
    future_times.forget_history_of(p.conn, dag.dag_id, names := [run.run_id for run in early])
    return names
