"""Runs what a task process is assigned: an attempt, callbacks, a poll or the triggerer."""

from collections.abc import Callable

from dag_parser.runtime import log
from dag_parser.runtime.attempts.attempt import run_attempt
from dag_parser.sdk import current
from dag_parser.sdk.dag.dag import DAG
from dag_parser.spec.attempt import Assignment, Result
from dag_parser.spec.task_requests import Supervisor


def run_assignment(
    dag: DAG,
    assignment: Assignment,
    supervisor: Supervisor,
    show: Callable[[str], None] | None = None,
) -> Result:
    """Run the assignment, and never raise. This changes the process's signals and environment.

    `show` is given an attempt's rendered fields and links: see `Result.details`.
    """
    current.supervisor = supervisor
    if assignment.hosts_triggers:
        from dag_parser.runtime.triggerer import run_triggerer

        return run_triggerer(dag, assignment, supervisor)
    if assignment.poll:
        from dag_parser.runtime.polling.registry import run_poll

        return run_poll(dag, assignment.poll)
    if assignment.callback:
        from dag_parser.runtime.callbacks.callback_job import run_callbacks

        return run_callbacks(dag, assignment, supervisor)
    if assignment.task_id not in dag.task_dict:
        message = (
            f"DAG {dag.dag_id!r} had a task {assignment.task_id!r} at ingest, but not when its "
            "file ran again. Make its tasks the same on every import."
        )
        log.write(message)
        log.flush()
        return Result("failed", log.summary(message), retryable=False)
    return run_attempt(dag, assignment, supervisor, show)
