"""Does an attempt's imports and first-time work ahead of time, by running tasks that do nothing."""

import _signal as signal  # type: ignore[import-not-found]
import select
import sys
from datetime import UTC, datetime
from functools import cache
from importlib import import_module

from dag_parser.runtime.attempts.attempt import run_attempt
from dag_parser.runtime.fork_safety import botocore_models
from dag_parser.runtime.fork_server import messages, module_index
from dag_parser.sdk import LATE_MODULES, current
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.definition.source_locations import is_installed
from dag_parser.sdk.operators.python import PythonOperator
from dag_parser.spec.attempt import Assignment, RunInfo
from dag_parser.spec.task_requests import Supervisor

_IDLE_MILLISECONDS = 100
# The interpreter specialises code in its first few runs, which in a fork would copy its pages.
_RUNS_TO_SPECIALISE = 20
# What most DAG files or attempts would import after the fork.
_PRELOADED = (
    *LATE_MODULES,
    "dag_parser.airflow_compat.dialect_inference",
    "dag_parser.airflow_compat.import_hook",
    "dag_parser.airflow_compat.plugins",
    "dag_parser.airflow_compat.policies",
    "dag_parser.dynamic.dag_context",
    "dag_parser.dynamic.operators",
    "dag_parser.dynamic.params",
    "dag_parser.sdk.operators.bash_process",
    "dag_parser.parsing.importing",
)


def preload(supervisor: Supervisor) -> None:
    """Prepare the fork server. This starts no thread, since none would survive a fork."""
    from dag_parser.sdk.templates.jinja import warm_jinja

    for module in _PRELOADED:
        import_module(module)
    warm_jinja()
    for task_id in ("with_fields", "whole_context", "nothing") * _RUNS_TO_SPECIALISE:
        _run_dummy(task_id, supervisor)


def warm_up_layer() -> None:
    """Do once, after a layer's imports, what each of its forks would otherwise do."""
    # Each fork looks through these finders for those of its own folders.
    for entry in [entry for entry in sys.path_importer_cache if is_installed(f"{entry}/")]:
        if entry not in sys.path:
            del sys.path_importer_cache[entry]
    botocore_models.parse_ahead()
    module_index.index_layer()
    # Registering with an abstract class voids what `isinstance` has learnt about all of them.
    dialect_of, current.dialect_of = current.dialect_of, lambda *_: "dagbeat"
    _dummy_dag.__wrapped__()
    current.dialect_of = dialect_of


def warm_up_if_idle(descriptor: int, supervisor: Supervisor, *, at_once: bool) -> None:
    """Run a task that does nothing, unless the real attempt soon arrives on this channel.

    A new fork spends most of its first millisecond copying the pages that it touches, and this
    does that early. On a busy machine it would only cost CPU time.
    """
    waiting = select.poll()
    waiting.register(descriptor, select.POLLIN)
    if not waiting.poll(0 if at_once else _IDLE_MILLISECONDS):
        _run_dummy("nothing", supervisor)


def _run_dummy(task_id: str, supervisor: Supervisor) -> None:
    """Run a task of the dummy DAG.

    Its context stays current, which lets triggers and conditions call `DagRun.find`.
    """
    dag, starts = _dummy_dag()
    dag.task_dict[task_id]._rendered = False
    start = messages.take_message(bytearray(starts[task_id]), messages.FROM_SUPERVISOR)
    assert isinstance(start, messages.Start)
    # A stop that comes this early is meant for the real attempt.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    on_terminate = signal.getsignal(signal.SIGTERM)
    result = run_attempt(dag, start.assignment, supervisor, lambda details: None, may_fork=False)
    messages.frame(messages.Done(result))
    signal.signal(signal.SIGTERM, on_terminate or signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


@cache
def _dummy_dag() -> tuple[DAG, dict[str, bytes]]:
    """Return the DAG, and the encoded `Start` message of each of its tasks."""
    with DAG("warm_up", schedule="0 0 * * *") as dag:
        PythonOperator(task_id="nothing", python_callable=lambda ti: 0)
        PythonOperator(task_id="whole_context", python_callable=lambda **context: None)
        PythonOperator(
            task_id="with_fields", python_callable=lambda a, b: 0, op_args=[1, "token=x"]
        )
    date = datetime(2000, 1, 1, tzinfo=UTC)
    run = RunInfo(dag.dag_id, "warm_up", "manual", date, date, date, date)
    starts = {name: messages.Start(Assignment(run, name), b"", None) for name in dag.task_dict}
    return dag, {name: messages.frame(start) for name, start in starts.items()}
