"""Work done ahead of an attempt, so that the attempt does not wait for it."""

import signal
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from typing import TypeVar

from dag_parser.runtime.dispatch import run_assignment
from dag_parser.sdk import LATE_MODULES, current
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.operators.python import PythonOperator
from dag_parser.spec.attempt import Assignment, RunInfo
from dag_parser.spec.task_requests import TaskRequest

T = TypeVar("T")

# The interpreter rewrites code in its first few runs, which in a fork would copy its pages.
_RUNS_TO_SETTLE = 20
# What most DAG files or attempts would import after the fork.
_PRELOADED = (
    *LATE_MODULES,
    "dag_parser.airflow_compat.dialect_inference",
    "dag_parser.airflow_compat.import_hook",
    "dag_parser.airflow_compat.plugins",
    "dag_parser.airflow_compat.policies",
    "dag_parser.airflow_compat.sdk_extensions",
    "dag_parser.dynamic.dag_context",
    "dag_parser.dynamic.operators",
    "dag_parser.dynamic.params",
    "dag_parser.sdk.operators.bash_process",
    "dag_parser.parsing.importing",
)


def preload() -> None:
    """For the process that all others are forked from. Starts no thread: none survives a fork."""
    from dag_parser.sdk.templates.jinja import warm_jinja

    for module in _PRELOADED:
        import_module(module)
    warm_jinja()
    for _ in range(_RUNS_TO_SETTLE):
        rehearse()


def rehearse() -> None:
    """Run a task that does nothing, though it reads the whole context.

    A forked process that has time to spare calls this to take its page faults early.
    """
    handler = signal.getsignal(signal.SIGTERM)
    dag, assignment = _idle_attempt()
    dag.task_dict[assignment.task_id]._rendered = False
    before = current.supervisor, current.context
    run_assignment(dag, assignment, _Nobody())
    current.supervisor, current.context = before
    signal.signal(signal.SIGTERM, handler)


@cache
def _idle_attempt() -> tuple[DAG, Assignment]:
    dag = DAG("rehearsal", schedule="0 0 * * *")
    task = PythonOperator(task_id="idle", python_callable=lambda **context: None, dag=dag)
    date = datetime(2000, 1, 1, tzinfo=UTC)
    run = RunInfo(dag.dag_id, "rehearsal", "manual", date, date, date, date)
    return dag, Assignment(run, task.task_id)


class _Nobody:
    def ask(self, question: TaskRequest[T]) -> T:
        raise AssertionError(f"a rehearsal has nobody to ask {question}")
