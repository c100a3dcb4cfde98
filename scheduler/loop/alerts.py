"""Records alerts in the transaction of their cause. `scheduler.server.alert_sender` sends them."""

from scheduler.loop.state import Run, State
from scheduler.loop.transaction import Transaction
from scheduler.rules.alerts.outbox import MAX_DETAIL, Alert, AlertKind
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.progress import Task
from scheduler.store import alerts
from scheduler.store.db import schema


def record(
    tx: Transaction,
    state: State,
    kind: AlertKind,
    dag_id: str,
    detail: str,
    run_id: str | None = None,
    task: Task | None = None,
) -> None:
    """Add an alert to the buffered writes, if alerts are on."""
    if state.alerts_are_on:
        of_task = (task.task_id, task.map_index, task.try_number) if task else ()
        alert = Alert(kind, tx.now, detail[:MAX_DETAIL], dag_id, run_id, *of_task)
        tx.changes.append(schema.alerts, alerts.new_row(alert))


def run_failed(tx: Transaction, state: State, run: Run) -> None:
    """Record a failed run with the task that failed first, since that may have caused the rest."""
    if state.alerts_are_on:
        failed = (task for task in run.progress if task.state == TaskState.FAILED)
        first = min(failed, key=lambda task: task.ended_at or tx.now, default=None)
        error = run.row.error or (first and first.error) or ""
        record(tx, state, "run_failed", run.row.dag_id, error, run.row.run_id, first)
