"""Does an attempt's imports and first-time work ahead of time, by running tasks that do nothing."""

import _signal as signal  # type: ignore[import-not-found]
import select
import sys
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from typing import Any, cast

from dag_parser.runtime.attempts.attempt import run_attempt
from dag_parser.runtime.fork_safety import botocore_models
from dag_parser.runtime.fork_server import messages, module_index
from dag_parser.sdk import LATE_MODULES, current
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.definition.collector import collecting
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
_DUMMY_SOURCE = """
from datetime import datetime
from dag_parser.dynamic import DAG, PythonOperator

def nothing(ti):
    return len(f"{ti.task_id}")

with DAG("warm_up", schedule="0 0 * * *", start_date=datetime(2000, 1, 1)) as dag:
    PythonOperator(task_id="nothing", python_callable=nothing)
    PythonOperator(task_id="whole_context", python_callable=lambda **context: None)
    PythonOperator(task_id="with_fields", python_callable=lambda a, b: 0, op_args=[1, "token=x"])
"""


def preload(supervisor: Supervisor) -> None:
    """Prepare the fork server. This starts no thread, since none would survive a fork."""
    from dag_parser.sdk.templates.jinja import warm_jinja

    for module in _PRELOADED:
        import_module(module)
    warm_jinja()
    for task_id in ("with_fields", "whole_context", "nothing") * _RUNS_TO_SPECIALISE:
        _run_dummy(task_id, supervisor)
    for _ in range(_RUNS_TO_SPECIALISE):
        _import_dummy()
    _drop_finders()


def warm_up_layer() -> None:
    """Do once, after a layer's imports, what each of its forks would otherwise do."""
    _drop_finders()
    botocore_models.parse_ahead()
    module_index.index_layer()
    # OpenSSL 3 fills tables of over 2 MiB for its first context. It has read its settings already,
    # for `hashlib`, and it seeds its generator anew in a fork.
    ssl = sys.modules.get("ssl")
    if ssl and "hashlib" in sys.modules and ssl.OPENSSL_VERSION_INFO >= (3,):
        with suppress(ssl.SSLError):
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    import_module("dag_parser.runtime.log_files.log_filter")  # most such tasks read a secret
    # Registering with an abstract class voids what `isinstance` has learnt about all of them.
    _import_dummy()


def warm_up_before_import(supervisor: Supervisor) -> None:
    """In a fork that was made early, copy the pages that an import and an attempt will touch."""
    _import_dummy()
    _run_dummy("nothing", supervisor)


def warm_up_if_idle(descriptor: int, supervisor: Supervisor, *, at_once: bool) -> None:
    """Run a task that does nothing, unless the real attempt soon arrives on this channel.

    A new fork spends most of its first millisecond copying the pages that it touches, and this
    does that early. On a busy machine it would only cost CPU time.
    """
    waiting = select.poll()
    waiting.register(descriptor, select.POLLIN)
    if not waiting.poll(0 if at_once else _IDLE_MILLISECONDS):
        _run_dummy("nothing", supervisor)


def _drop_finders() -> None:
    """Forget the finders of packages, which each fork would search for those of its own folders."""
    for entry in sys.path_importer_cache.keys() - sys.path:
        del sys.path_importer_cache[entry]


def _import_dummy() -> DAG:
    """Compile and run the dummy DAG's source, and leave no trace of it in this process."""
    dialect_of, current.dialect_of = current.dialect_of, lambda *_: "dagbeat"
    names: dict[str, Any] = {}
    with collecting(code := compile(_DUMMY_SOURCE, "<warm-up>", "exec")):
        exec(code, names)
    current.dialect_of = dialect_of
    return cast(DAG, names["dag"])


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
    dag = _import_dummy()
    date = datetime(2000, 1, 1, tzinfo=UTC)
    run = RunInfo(dag.dag_id, "warm_up", "manual", date, date, date, date)
    starts = {name: messages.Start(Assignment(run, name), b"", None) for name in dag.task_dict}
    return dag, {name: messages.frame(start) for name, start in starts.items()}
