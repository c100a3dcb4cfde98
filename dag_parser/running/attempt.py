"""One attempt of one task, from its assignment to its result."""

import os
from collections.abc import Coroutine
from types import CoroutineType
from typing import Any, Literal

from dag_parser.dynamic import DAG, BaseOperator, PiFlowSkip
from dag_parser.dynamic.exceptions import Stop, TaskFailure, TaskInterrupted
from dag_parser.running import log
from dag_parser.running.context import TaskContext
from dag_parser.running.stopping import Stopper
from dag_parser.running.task_instance import RETURN_VALUE
from dag_parser.running.templates import render_fields
from dag_parser.spec.attempt import Assignment, Emission, Result
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.questions import Supervisor


def perform(dag: DAG, assignment: Assignment, supervisor: Supervisor) -> Result:
    """Never raises. It takes over the process: its signals, its environment, the task's fields."""
    task = dag.task_dict.get(assignment.task_id)
    if task is None:
        message = (
            f"DAG {dag.dag_id!r} had a task {assignment.task_id!r} at ingest, but not when its "
            "file ran again. Make its tasks the same on every import."
        )
        log.say(message)
        log.flush()
        return Result("failed", log.summary(message), retryable=False)

    context = TaskContext(dag, task, assignment, supervisor)
    stopper = Stopper(task.execution_timeout)
    events: tuple[Emission, ...] = ()
    error: BaseException | None = None
    try:
        with stopper:
            events = _run(task, context)
    except BaseException as raised:
        error = raised
    if stopper.in_a_fork:
        # The task forked, and its child ran on. Only one process may report.
        if error is not None:
            _explain(error)
        log.flush()
        os._exit(_exit_status(error))

    if stopper.stop is not None:
        if error is not None and error is not stopper.stop:
            _explain(error)
        error = stopper.stop
    if error is None:
        result = Result("success", xcoms=context.xcoms, events=events)
    else:
        result = Result(_state_after(error), log.summary(_explain(error)), xcoms=context.xcoms)
    if stopper.stop is not None:
        try:
            task.on_kill()
        except BaseException as raised:
            _explain(raised)
    log.flush()
    return result


def _run(task: BaseOperator, context: TaskContext) -> tuple[Emission, ...]:
    log.capture_logging()
    render_fields(context)
    if (environment := task._environment()) is not None:
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)
    task.pre_execute(context)
    try:
        value = task.execute(context)
        if isinstance(value, CoroutineType):
            value = _awaited(value)
    except SystemExit as leaving:
        if leaving.code not in (None, 0):
            raise
        value = None
    if value is not None and task.do_xcom_push:
        context["ti"].xcom_push(RETURN_VALUE, value)
    task.post_execute(context, value)
    return context["outlet_events"].emissions() if task.outlets else ()


def _awaited(coroutine: Coroutine[Any, Any, Any]) -> Any:
    import asyncio

    return asyncio.run(coroutine)


def _state_after(error: BaseException) -> Literal["skipped", "interrupted", "failed"]:
    if isinstance(error, PiFlowSkip):
        return "skipped"
    return "interrupted" if isinstance(error, TaskInterrupted) else "failed"


def _exit_status(error: BaseException | None) -> int:
    if isinstance(error, SystemExit) and isinstance(error.code, int):
        return error.code
    return 0 if error is None else 1


def _explain(error: BaseException) -> str:
    """Write the error to the log, and return its gist."""
    if isinstance(error, PiFlowSkip):
        message = f"Skipped: {error}" if str(error) else "Skipped."
    elif isinstance(error, SystemExit):
        message = f"The task called sys.exit({error.code!r})."
    elif isinstance(error, TaskFailure | TaskInterrupted):
        message = str(error)
    else:
        log.say_traceback(error)
        return str(error) if isinstance(error, DefinitionError | Stop) else log.describe(error)
    log.say(message)
    return message
