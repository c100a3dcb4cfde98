"""Fails a run that exceeds its timeout, and reports a run or a task that misses its SLA."""

from functools import partial

from scheduler.loop import alerts
from scheduler.loop.passes import Pass
from scheduler.loop.runs import advancing
from scheduler.loop.state import Run, State, TaskInstance, TimeLimitTimer
from scheduler.loop.tasks.callbacks import Callbacks
from scheduler.loop.transaction import Transaction, ignore_failure
from scheduler.rules.containment import Owner
from scheduler.rules.runs.timeouts_and_slas import TimeLimit, time_limits
from scheduler.rules.states import TASK_FINISHED, Outcome
from scheduler.store.runs import dag_runs

_SLA_MISSED = "sla missed"


def enforce(p: Pass, timer: TimeLimitTimer) -> None:
    """Act on a time limit that has passed, if its run still has it."""
    run, limit = p.state.runs.get(timer.run), timer.limit
    if run is None or not _still_holds(run, timer):
        return
    if limit.fatal:
        reason = f"The run timed out after {run.progress.graph.head.run_timeout:g} s."
        p.step("timing it out", run, partial(advancing.fail_run, p, run, reason))
    else:  # the run is not the owner, so that it does not fail if the report does
        owner = Owner("callback", run.row.dag_id, unstored=(run.row.logical_date, limit.task_id))
        report = partial(_report_miss, p, p.state, p.callbacks, run, limit)
        p.step("telling of a missed SLA", owner, report, ignore_failure)


def _still_holds(run: Run, timer: TimeLimitTimer) -> bool:
    """Return False if the run has since been stopped, restarted, or given other limits."""
    row, graph = run.row, run.progress.graph
    if row.timed_from != timer.timed_from or run.progress.result() or row.is_tearing_down:
        return False
    has_moved = row.first_version_id is not None
    return not has_moved or timer.limit in time_limits(graph, timer.timed_from, row.tick)


def _report_miss(
    tx: Transaction, state: State, callbacks: Callbacks, run: Run, limit: TimeLimit
) -> None:
    row, task_id, ti = run.row, limit.task_id, None
    if task_id is not None:
        instances = run.progress.tasks.get(task_id, {}).values()
        if not (late := [task for task in instances if task.state not in TASK_FINISHED]):
            return
        ti = TaskInstance(run, late[0])
    tx.flush()
    if dag_runs.has_mark(tx.conn, row.id, task_id, _SLA_MISSED):
        return
    what = "The run" if task_id is None else f"Task {task_id!r}"
    message = f"{what} had not finished by {limit.at.isoformat(timespec='seconds')}."
    tx.audit(row.id, task_id, _SLA_MISSED, note=message)
    tx.record_history(row.dag_id, "sla", Outcome.LATE, message, run_id=row.run_id)
    task = ti.task if ti else None
    alerts.record(tx, state, "deadline_missed", row.dag_id, message, row.run_id, task)
    callbacks.after_sla_miss(tx, run, ti, message)
