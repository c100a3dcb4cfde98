"""Runs one attempt of one task, from its assignment to its result."""

import os
from collections.abc import Callable, Mapping
from datetime import timedelta
from traceback import walk_tb
from typing import Literal

from msgspec.structs import replace

from dag_parser.runtime import log
from dag_parser.runtime.attempts.details import Details
from dag_parser.runtime.attempts.map_items import expand_instance, expand_task
from dag_parser.runtime.attempts.stop_signals import StopSignals
from dag_parser.runtime.callbacks.assigned_values import AssignedValues
from dag_parser.runtime.context.task_context import TaskContext
from dag_parser.runtime.context.task_instance import TooManyXComs
from dag_parser.sdk import current
from dag_parser.sdk.binding import run_if_async
from dag_parser.sdk.callbacks.lookup import callbacks_for
from dag_parser.sdk.context import run_variables
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.datasets import run_generator
from dag_parser.sdk.exceptions import (
    PiFlowFail,
    PiFlowSkip,
    TaskFailure,
    TaskInterrupted,
    TaskStopped,
    TaskSuspended,
    TaskTimeout,
)
from dag_parser.sdk.mapping.nesting import item_at
from dag_parser.sdk.mapping.partial import instance_of
from dag_parser.sdk.operators.bash import BashOperator
from dag_parser.sdk.params import defaults_of
from dag_parser.sdk.stored_values.secrets import without_secrets
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.xcom import serialization
from dag_parser.sdk.xcom.xcom_arg import RETURN_VALUE
from dag_parser.spec.attempt import Assignment, Result
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.masking import MASK, detector, masked
from dag_parser.spec.task_requests import Supervisor


def prepare_context(dag: DAG, assignment: Assignment, supervisor: Supervisor) -> TaskContext:
    """Make the current context. For a mapped task's instance, its task is the real operator."""
    task = dag.task_dict[assignment.task_id]
    current.context = context = TaskContext(dag, task, assignment, supervisor)
    if assignment.item is not None:
        task = instance_of(task, assignment.item, context)
        current.context = context = TaskContext(dag, task, assignment, supervisor)
    return context


def run_attempt(
    dag: DAG,
    assignment: Assignment,
    supervisor: Supervisor,
    show: Callable[[str], None] | None = None,
    *,
    may_fork: bool = True,
) -> Result:
    """Run the task and return its result. Only a task known never to fork clears `may_fork`."""
    now, began = assignment.now, assignment.started_at
    spent = now - began if now and began and assignment.waited else timedelta()
    signals = StopSignals(dag.task_dict[assignment.task_id].execution_timeout, spent, may_fork)
    context: TaskContext | None = None
    error: BaseException | None = None
    assigned: AssignedValues | None = None
    details: Details | None = None
    try:
        with signals:
            log.capture_logging()
            context = prepare_context(dag, assignment, supervisor)
            assigned = AssignedValues.if_wanted(context)
            details = Details(context, show) if show else None
            result = _run_or_expand(context, details)
    except BaseException as raised:
        error = raised
    if signals.in_a_fork:
        # The task forked, and its child ran on. Only one process may report.
        if error is not None:
            _log_error(error)
        log.flush()
        os._exit(_exit_status(error))

    if signals.stop is not None:
        if error is not None and error is not signals.stop:
            _log_error(error)
        error = signals.stop
        task = context.task if context else dag.task_dict[assignment.task_id]
        if isinstance(error, TaskTimeout) and task._skips_on_timeout_():
            error = PiFlowSkip(str(error))
    if error is not None:
        retryable = not isinstance(error, PiFlowFail)
        result = Result(_state_after(error), log.summary(_log_error(error)), retryable)
    if context is not None:
        try:
            if signals.stop is not None:
                context.task.on_kill()
            if assignment.item is not None and result.state != "waiting" and not result.items:
                _name_instance(context)
        except BaseException as raised:
            _log_error(raised)
        try:
            if details:
                details.after_running()
        except BaseException as raised:  # the task's outcome stands
            _log_error(raised)
        only_expanded = assignment.item is None and context.task.expansion is not None
        if dag._listeners and result.state != "waiting" and not (only_expanded or result.items):
            _call_listeners(result.state, context, error)
        xcoms = context.xcoms.small() if isinstance(error, TooManyXComs) else context.xcoms
        result = without_secrets(replace(result, xcoms=xcoms))
    if assigned and result.state != "waiting":
        result = replace(result, assigned=assigned.record())
    if error is not None and result.state == "failed":
        result = _with_exception(result, dag.task_dict[assignment.task_id], error)
    log.flush()
    return result


def _with_exception(result: Result, task: BaseOperator, error: BaseException) -> Result:
    """Add a record of the exception to the result, if the task has a callback that will get it."""
    try:
        if callbacks_for(task, "failure") or callbacks_for(task, "retry"):
            from dag_parser.runtime.callbacks.exception_records import record_exception

            return replace(result, raised=record_exception(error))
    except Exception as problem:
        log.write(f"Callbacks get only the exception's name and message: {log.describe(problem)}")
    return result


def _call_listeners(state: str, context: TaskContext, error: BaseException | None) -> None:
    from dag_parser.airflow_compat.plugins import call_task_listeners

    call_task_listeners(state, context["ti"], error)


def _run_or_expand(context: TaskContext, details: Details | None) -> Result:
    task, assignment = context.task, context.assignment
    _check_window(context)
    if assignment.item is not None and item_at(assignment.item, -1) is None:
        if items := expand_instance(assignment.item, context):
            log.write(f"Expanded into {len(items):,} instances, within its instance of the group.")
            return Result("success", items=items)
        raise PiFlowSkip("there was nothing to map over in this instance of its group.")
    if assignment.item is None and task.expansion:
        items = expand_task(context)
        log.write(f"Expanded into {len(items):,} instances. Each has its log, by --map-index.")
        return Result("success", items=items)
    try:
        render_task(context)
        if details:
            details.after_rendering()
        _run(task, context)
    except TaskSuspended as suspended:
        return _waiting(suspended, context)
    events = context["outlet_events"].emissions() if task.outlets else ()
    return Result("success", events=events, skips=task._skips_)


def _check_window(context: TaskContext) -> None:
    start, end = context.task._window_()
    date = context.run.logical_date
    if context.run.run_type != "backfill" and not (start or date) <= date <= (end or date):
        raise PiFlowSkip("the run's logical date is outside the task's start_date and end_date.")


def _waiting(suspended: TaskSuspended, context: TaskContext) -> Result:
    from dag_parser.runtime.attempts.deferral import wait_for

    wait = wait_for(suspended, context)
    timeout, began = context.task.execution_timeout, context.assignment.started_at
    if timeout and began:
        wait = replace(wait, until=min(began + timeout, wait.until or began + timeout))
    return Result("waiting", wait=wait)


def render_task(context: TaskContext) -> None:
    """Set the params of the context's task, and render its template fields."""
    dag, task = context.dag, context.task
    if dag.dialect_name == "airflow2":  # where `self.params` has the run's conf too
        vars(task)["params"] = context["params"]
    elif dag.dialect_name == "airflow3":
        vars(task)["params"] = defaults_of(dag.params) | defaults_of(task.params)
    task.render_template_fields(context)


def _run(task: BaseOperator, context: TaskContext) -> None:
    if (environment := task._environment_()) is not None:
        # A Bash task's `env` limits only its shell: its Python code may need a connection.
        if not isinstance(task, BashOperator):
            for name in os.environ.keys() - environment.keys():
                del os.environ[name]
        os.environ.update(environment)
    if context.dag.dialect.run_variables:
        os.environ.update(run_variables(context))
    waited = context.assignment.waited
    if task._pre_execute_:
        task._pre_execute_(context)
    task.pre_execute(context)
    if context.dag._listeners and not waited:
        _call_listeners("running", context, None)
    for callback in () if waited else callbacks_for(task, "execute"):
        try:
            callback(context)
        except Exception as error:  # as with the other callbacks, the task's outcome stands
            _log_error(error)
    try:
        if waited:
            from dag_parser.runtime.attempts.deferral import resume

            value = resume(task, context, waited)
        elif getattr(task, "start_from_trigger", False) and (
            start := getattr(task, "start_trigger_args", None)
        ):
            from dag_parser.runtime.attempts.deferral import start_from_trigger

            start_from_trigger(task, start)
        else:
            value = task.execute(context)
        value = run_generator(run_if_async(value), context)
    except SystemExit as exiting:
        _raise_if_debugger_quit(exiting)
        if exiting.code not in (None, 0):
            raise
        value = None
    if value is not None and task.do_xcom_push:
        _push_result(value, context)
    if task._post_execute_:
        task._post_execute_(context, value)
    task.post_execute(context, value)


def _raise_if_debugger_quit(exiting: SystemExit) -> None:
    """Turn pdb's `quit`, which from Python 3.14 calls `sys.exit`, into `BdbQuit`: no retry."""
    *_, (frame, _) = walk_tb(exiting.__traceback__)
    if frame.f_globals.get("__name__") == "pdb":
        from bdb import BdbQuit

        raise BdbQuit from None


def _push_result(value: object, context: TaskContext) -> None:
    if context.task.multiple_outputs:
        if not isinstance(value, Mapping):
            raise TaskFailure(
                f"The task has multiple_outputs, but returned a {type(value).__name__}. "
                "Return a dict, or pass multiple_outputs=False."
            )
        for key, part in value.items():
            context["ti"].xcom_push(key, part)
    context["ti"].xcom_push(RETURN_VALUE, value)


def _name_instance(context: TaskContext) -> None:
    if template := context.task.map_index_template:
        name = masked(str(context.task.render_template(template, context)))
        as_json = name.replace("'", '"')  # it may be a dict, as Python prints one
        name = MASK if any(map(detector(), (name, as_json))) else name
        context.xcoms["rendered_map_index"] = serialization.encode(name, "The instance's name")
        log.write(f"Instance {context.assignment.map_index} is named {name!r}.")


def _state_after(error: BaseException) -> Literal["skipped", "interrupted", "failed"]:
    if isinstance(error, PiFlowSkip):
        return "skipped"
    return "interrupted" if isinstance(error, TaskInterrupted) else "failed"


def _exit_status(error: BaseException | None) -> int:
    if isinstance(error, SystemExit) and isinstance(error.code, int):
        return error.code
    return 0 if error is None else 1


def _log_error(error: BaseException) -> str:
    """Write the error to the log, and return a short description of it."""
    if isinstance(error, PiFlowSkip):
        message = f"Skipped: {error}" if str(error) else "Skipped."
    elif isinstance(error, SystemExit):
        message = f"The task called sys.exit({error.code!r})."
    else:
        described = log.write_error(error, (TaskFailure, TaskInterrupted))
        return str(error) if isinstance(error, DefinitionError | TaskStopped) else described
    log.write(message)
    return message
