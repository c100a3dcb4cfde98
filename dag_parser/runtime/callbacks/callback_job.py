"""Calls all the callbacks that a task or a DAG has for one event, such as a failure."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from dag_parser.runtime import log
from dag_parser.runtime.attempts.attempt import prepare_context, render_task
from dag_parser.runtime.attempts.stop_signals import StopSignals
from dag_parser.runtime.callbacks.assigned_values import restore
from dag_parser.runtime.context.task_context import TaskContext
from dag_parser.sdk import current
from dag_parser.sdk.binding import Binding, run_if_async, takes_arguments
from dag_parser.sdk.callbacks.lookup import callbacks_for
from dag_parser.sdk.context import run_variables
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.exceptions import TaskFailure, TaskInterrupted
from dag_parser.sdk.operators.empty import EmptyOperator
from dag_parser.sdk.operators.python import PythonOperator
from dag_parser.sdk.stored_values.secrets import without_secrets
from dag_parser.spec.attempt import Assignment, Callback, Result
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import Supervisor

_SELF_EXPLANATORY = (TaskFailure, DefinitionError)


def run_callbacks(dag: DAG, assignment: Assignment, supervisor: Supervisor) -> Result:
    """Call each callback, even if an earlier one fails. This never raises."""
    callback, problems = assignment.callback, []
    assert callback
    xcoms: dict[str, str] = {}
    try:
        with StopSignals(None):
            log.capture_logging()
            context = _context(dag, assignment, supervisor, callback)
            xcoms = context.xcoms
            owner = dag if callback.of_run else context.task
            missed = (each for each in dag.deadlines if each.spec.name == callback.deadline)
            for_deadline = [function for deadline in missed for function in deadline.callbacks(dag)]
            for function in for_deadline or callbacks_for(owner, callback.moment):
                name = getattr(function, "__name__", type(function).__name__)
                log.write(f"Calling {name}, on {callback.moment}.")
                try:
                    _call(function, context)
                except TaskInterrupted:
                    raise
                except BaseException as error:
                    problems.append(f"{name}: {log.write_error(error, _SELF_EXPLANATORY)}")
    except TaskInterrupted as stop:
        return Result("interrupted", str(stop))
    except Exception as error:
        problems.append(log.write_error(error, _SELF_EXPLANATORY))
    finally:
        log.flush()
    problem = log.summary("; ".join(problems)) if problems else None
    return without_secrets(Result("failed" if problems else "success", problem, xcoms=xcoms))


def _context(
    dag: DAG, assignment: Assignment, supervisor: Supervisor, callback: Callback
) -> TaskContext:
    if assignment.task_id in dag.task_dict:
        try:
            context = prepare_context(dag, assignment, supervisor)
        except Exception:  # the instance's arguments are bad, which may be the very failure
            context = TaskContext(dag, dag.task_dict[assignment.task_id], assignment, supervisor)
    elif callback.of_run:
        stand_in = EmptyOperator(task_id=dag.dag_id, dag=DAG(dag.dag_id, schedule=None))
        context = TaskContext(dag, stand_in, assignment, supervisor)
    else:
        raise TaskFailure(f"DAG {dag.dag_id!r} no longer makes the task {assignment.task_id!r}.")
    current.context = context
    if assignment.task_id in dag.task_dict and callback.moment != "sla_miss":
        _restore_task(context)
    if callback.assigned:
        restore(callback.assigned, context)
    context["exception"] = _exception(callback)
    context["reason"] = callback.error or callback.moment
    return context


def _restore_task(context: TaskContext) -> None:
    """Give the task and the context the values that they had during the attempt."""
    task = context.task
    if context.dag.dialect.run_variables:
        os.environ.update(run_variables(context))
    if task.expansion is not None and context.assignment.item is None:
        return
    try:
        render_task(context)
    except Exception as error:  # which may be the very failure
        log.write(f"The task's fields are not all rendered: {log.describe(error)}")
    if isinstance(task, PythonOperator) and isinstance(task.op_kwargs, Mapping):
        given = {**task.op_kwargs, "templates_dict": task.templates_dict}
        context.update({key: value for key, value in given.items() if key not in context})


def _exception(callback: Callback) -> BaseException | None:
    if not (callback.error and callback.moment in ("failure", "retry")):
        return None
    from dag_parser.runtime.callbacks import exception_records

    if callback.raised:
        return exception_records.rebuild_exception(callback.raised)
    return exception_records.exception_from_summary(callback.error)


def _call(function: Callable[..., Any], context: TaskContext) -> None:
    """Pass the context whole or, to a function such as `f(**context)`, by name."""
    by_name = takes_arguments(function, 1) is False
    run_if_async(Binding(function).call((), {}, context) if by_name else function(context))
