"""Recovers from a clock that was ahead: warns of state in the future, and grants `db rewind`."""

import logging
from datetime import datetime, timedelta

from msgspec import structs

from dag_parser.spec.attempt import json_text, memo_of
from scheduler.errors import UserError
from scheduler.loop import ingest
from scheduler.loop.demand import freshness_of
from scheduler.loop.passes import Pass
from scheduler.loop.runs import lifecycle
from scheduler.loop.schedules import dag_schedule
from scheduler.loop.state import Dag, Run, State, TaskInstance
from scheduler.loop.transaction import Transaction
from scheduler.rules.reasons import short_list
from scheduler.rules.requests import Rewind
from scheduler.rules.schedules import rewind as rewind_rules
from scheduler.rules.schedules.descriptions import local_time
from scheduler.rules.schedules.ticks import Cursor
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.retries import retry_delay
from scheduler.store import pruning
from scheduler.store import rewind as stored_rewind
from scheduler.store.runs import dag_runs

log = logging.getLogger("dagbeat")

RUNS_AT_ONCE = 500


def warn_if_clock_went_back(tx: Transaction, state: State) -> None:
    """After a rebuild or a step back of the clock, warn of any state that lies in the future."""
    last, state.last_pass_at = state.last_pass_at, tx.now
    if last and last - tx.now <= rewind_rules.TOLERANCE:
        return
    tx.flush()
    if ahead := stored_rewind.future_times(tx.conn, tx.now):
        log.warning(
            "It is %s by this clock, but %s had been scheduled up to %s, and will wait until then. "
            "If this clock is right, run `dagbeat db rewind`. If not, correct it.",
            *(local_time(tx.now, "UTC"), short_list(ahead), local_time(max(ahead.values()), "UTC")),
        )


def rewind(p: Pass, dag: Dag, request: Rewind, asked_at: datetime) -> list[str]:
    """Bring a DAG's stored times back to now. Return the ids of one batch of deleted early runs."""
    if abs(p.now - asked_at) > rewind_rules.TOLERANCE:
        here, there = local_time(p.now, "UTC"), local_time(asked_at, "UTC")
        raise UserError(
            f"It is {here} for the scheduler, and {there} for this command. "
            "Correct the clock that is wrong, or unset its DAGBEAT_NOW, and try again."
        )
    stored_rewind.set_back(p.conn, dag.dag_id, p.now)
    dag.paused_at = dag.paused_at and min(dag.paused_at, p.now)
    ingest.reload(p, [dag.dag_id])  # without a start date, the schedule begins at the first ingest
    if dag.stored.schedule:
        dag_schedule.DagClock(dag, dag.stored.schedule).rewind(p)
    elif dag.cursor.settled and dag.cursor.settled > p.now:
        dag_schedule.save_cursor(p, dag, Cursor(p.now))
    for trigger in dag.triggers.values():
        p.triggers.rewind(p, trigger)
    _rewind_runs(p, p.state, dag)
    rewind_rules.rewind_demand((node := p.demand.graph.nodes[dag.dag_id]).state, p.now)
    p.demand.graph.change(node)
    ingest.reload(p, [dag.dag_id])  # which sets its timers anew
    return _delete_early_runs(p, dag) if request.rerun else []


def _rewind_runs(tx: Transaction, state: State, dag: Dag) -> None:
    tx.flush()
    begun = [row.id for row in dag_runs.unfinished(tx.conn, [dag.dag_id]) if row.version_id]
    queued = [row for row in (dag.waiting | dag.blocked).values() if row.id in begun]
    running = [state.runs[number] for number in begun if number in state.runs]
    for run in (*running, *lifecycle.load(tx, state, queued)):
        _rewind_run(tx, state, run)


def _rewind_run(tx: Transaction, state: State, run: Run) -> None:
    row, is_running = run.row, state.is_running(run)
    row.started_at = row.started_at and min(row.started_at, tx.now)
    if fresh := freshness_of(row):
        row.freshness, row.window = rewind_rules.rewind_freshness(fresh, tx.now) or fresh
    if row.timed_from and row.timed_from > tx.now:
        row.timed_from = tx.now
        if is_running:
            lifecycle.set_time_limits(state, run)
    for ti in (TaskInstance(run, task) for task in run.progress if not task.ended_at):
        task = ti.task
        if task.due_at and (due_at := _latest_end(ti, tx.now)) and due_at < task.due_at:
            task.due_at = due_at
            if wait := ti.wait:
                task.wait = json_text(structs.replace(wait, until=due_at))
            if is_running:
                state.timers.set(due_at, ti)
        task.started_at = task.started_at and min(task.started_at, tx.now)
        if task.started_at:
            run.progress.changed[task] = None
    tx.save_run(row)
    tx.save_tasks(run)


def _latest_end(ti: TaskInstance, now: datetime) -> datetime | None:
    """Return when a retry's delay or a wait would end if it began now. None for a set time."""
    task, memo = ti.task, memo_of(ti.wait)
    if task.state == TaskState.RETRYING:
        return now + retry_delay(ti.spec, task.failures - 1)
    if memo.delay is not None:
        return now + timedelta(seconds=memo.delay)
    # A sensor that is woken early only looks again. A deferral would take its time to have come.
    return now if memo.method is None and task.started_at and task.started_at > now else None


def _delete_early_runs(tx: Transaction, dag: Dag) -> list[str]:
    early = stored_rewind.early_runs(tx.conn, tx.now, [dag.dag_id], RUNS_AT_ONCE)
    pruning.delete_runs(tx.conn, [run.id for run in early])
    stored_rewind.forget_history_of(tx.conn, dag.dag_id, names := [run.run_id for run in early])
    return names
