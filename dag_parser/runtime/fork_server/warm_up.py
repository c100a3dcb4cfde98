"""An attempt at a task that does nothing, made while a process waits for its real one.

A new process spends most of its first millisecond copying the pages that it touches. After this,
they are its own already.
"""

import _signal as signal  # type: ignore[import-not-found]
import select
from datetime import UTC, datetime

from dag_parser.dynamic.operators import PythonOperator
from dag_parser.runtime.dispatch import run_assignment
from dag_parser.runtime.fork_server.messages import (
    FROM_SUPERVISOR,
    Done,
    Start,
    frame,
    take_message,
)
from dag_parser.sdk.dag.dag import DAG
from dag_parser.spec.attempt import Assignment, RunInfo
from dag_parser.spec.task_requests import Supervisor

_IDLE_MILLISECONDS = 100


class WarmUp:
    def __init__(self) -> None:
        with DAG("warm_up", schedule=None) as self._dag:
            PythonOperator(task_id="nothing", python_callable=lambda ti: 0)
        instant = datetime(2000, 1, 1, tzinfo=UTC)
        run = RunInfo("warm_up", "warm_up", "manual", instant, instant, instant, instant)
        self._start = frame(Start(Assignment(run, "nothing"), b"", None))

    def run_if_idle(self, channel: int, supervisor: Supervisor) -> None:
        """Not if the real attempt comes soon: on a busy machine it would only cost CPU time."""
        waiting = select.poll()
        waiting.register(channel, select.POLLIN)
        if not waiting.poll(_IDLE_MILLISECONDS):
            self.run(supervisor)

    def run(self, supervisor: Supervisor) -> None:
        start = take_message(bytearray(self._start), FROM_SUPERVISOR)
        assert isinstance(start, Start)
        # A stop that comes this early is meant for the real attempt.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        on_terminate = signal.getsignal(signal.SIGTERM)
        frame(Done(run_assignment(self._dag, start.assignment, supervisor)))
        signal.signal(signal.SIGTERM, on_terminate or signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
