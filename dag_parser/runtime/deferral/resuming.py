"""Both ends of a wait: telling the scheduler of it, and going on in a new process."""

import inspect
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NoReturn

import msgspec
from msgspec import structs

from dag_parser.runtime import log
from dag_parser.runtime.context.dag_run import as_pendulum
from dag_parser.runtime.context.task_context import TaskContext
from dag_parser.sdk.binding import Binding
from dag_parser.sdk.context import Context
from dag_parser.sdk.deferral.base_trigger import StartTriggerArgs, trigger_class
from dag_parser.sdk.deferral.exceptions import (
    SensorTimeout,
    TaskDeferralError,
    TaskDeferralTimeout,
    Waiting,
)
from dag_parser.sdk.deferral.packing import pack, unpack
from dag_parser.sdk.deferral.task_deferred import TaskDeferred, resume_target
from dag_parser.sdk.exceptions import PiFlowSkip, TaskFailure, TaskSuspended
from dag_parser.sdk.operators.python import PythonOperator
from dag_parser.sdk.sensors.base import BaseSensorOperator
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.spec.attempt import Wait, WaitEvent, WaitMemo, json_text, memo_of
from dag_parser.timetables import format_duration

_FAIL = "__fail__"  # in place of a method's name, as `resume_execution` is told of a failure
_TIMED_OUT = "Timed out: the trigger did not fire within "


def start_from_trigger(task: BaseOperator, start: StartTriggerArgs) -> NoReturn:
    """Defers in place of `execute`. Arguments named as template fields are rendered."""
    kwargs = dict(start.trigger_kwargs or {})
    kwargs |= {name: getattr(task, name) for name in task.template_fields if name in kwargs}
    module, _, name = start.trigger_cls.rpartition(".")
    trigger = trigger_class(module, name)(**kwargs)
    raise TaskDeferred(trigger, start.next_method, start.next_kwargs, start.timeout)


def wait_for(pause: TaskSuspended, context: TaskContext) -> Wait:
    assert isinstance(pause, Waiting)
    memo, waited = pause.memo, context.assignment.waited
    last = memo_of(waited)
    memo = structs.replace(memo, reschedules=last.reschedules + (memo.method is None))
    if memo.method is None and waited and last.method:
        # It was resumed at a method, and comes back there: `execute` would do its work again.
        payload = _payload(waited, last)
        memo = structs.replace(memo, method=last.method, kwargs=last.kwargs, payload=payload)
    log.write(pause.reason)
    reason = log.summary(pause.reason)
    return Wait(
        pause.until,
        pause.run,
        pause.packed_trigger,
        json_text(memo),
        reason,
        lacked_run=pause.lacked_run,
        prompt=pause.prompt,
    )


def resume(task: BaseOperator, context: TaskContext, waited: Wait) -> Any:
    memo = memo_of(waited)
    if memo.method is None or memo.kwargs is None:
        return task.execute(context)
    report = msgspec.json.decode(waited.event or "{}", type=WaitEvent)
    context.xcoms.update(report.xcoms)
    if report.ends == "failed":
        raise TaskFailure("The trigger ended the task as failed.")
    if report.ends == "skipped":
        raise PiFlowSkip("the trigger ended the task so.")
    try:
        event = unpack(_payload(waited, memo))  # first: after a failure, `kwargs` may be unreadable
        method, kwargs = memo.method, unpack(memo.kwargs) | {"event": event}
    except TaskDeferralError as error:
        method, kwargs = _FAIL, {"error": str(error)}
    else:
        if memo.ends_task or report.ends:
            return None
    return task.resume_execution(method, kwargs, context)


def resume_execution(
    task: BaseOperator, method: str, kwargs: dict[str, Any], context: Context
) -> Any:
    """Calls what a deferred task goes on at, or raises its trigger's failure."""
    if not isinstance(task, BaseSensorOperator):
        return _call_next_method(task, method, kwargs, context)
    with task._softened_(resumed=True):
        try:
            return _call_next_method(task, method, kwargs, context)
        except TaskDeferralTimeout as error:
            raise SensorTimeout(str(error)) from None


def _call_next_method(
    task: BaseOperator, method: str, kwargs: dict[str, Any], context: Context
) -> Any:
    if method == _FAIL:
        problem = kwargs["error"]
        raise (TaskDeferralTimeout if problem.startswith(_TIMED_OUT) else TaskDeferralError)(
            problem
        )
    target, is_method = resume_target(task, method)
    kwargs = dict(kwargs)
    context["event"] = event = kwargs.pop("event", None)
    if is_method:
        return _call_method(target, context, kwargs)
    # Through `execute`, so that a branch or a sensor still acts on what the function returns.
    assert isinstance(task, PythonOperator)
    context.update(task.op_kwargs, event=event)
    task.python_callable, task.op_args, task.op_kwargs = target, [], kwargs
    return task.execute(context)


def _payload(waited: Wait, memo: WaitMemo) -> str:
    """Raises unless the trigger has fired."""
    if memo.payload is not None:
        return memo.payload
    if waited.prompt:
        from dag_parser.sdk.operators.approvals import answer_event

        response = msgspec.json.decode(waited.event or "{}", type=WaitEvent).response
        return pack(answer_event(waited.prompt, response), "The answer")
    if waited.event is not None:
        report = msgspec.json.decode(waited.event, type=WaitEvent)
        if report.payload is not None:
            return report.payload
        if report.traceback:
            log.write(report.traceback)
        raise TaskDeferralError(f"The trigger failed: {report.error}")
    if memo.timeout is not None or waited.trigger or waited.until is None:
        limit = format_duration(timedelta(seconds=memo.timeout)) if memo.timeout else "its time"
        raise TaskDeferralTimeout(f"{_TIMED_OUT}{limit}.")
    assert waited.until.tzinfo
    return pack(as_pendulum(waited.until, waited.until.tzinfo), "The time")


def _call_method(method: Callable[..., Any], context: Context, kwargs: dict[str, Any]) -> Any:
    """It gets the context first, under whatever name, and `event` if it takes that."""
    parameters = inspect.signature(method).parameters
    first = next(iter(parameters.values()), None)
    takes_it_first = first and first.kind <= first.POSITIONAL_OR_KEYWORD and first.name != "event"
    args = [context] if takes_it_first and "context" not in parameters else []
    offered = {"event": context["event"]}
    if not args and any(
        p.name == "context" or p.kind is p.VAR_KEYWORD for p in parameters.values()
    ):
        kwargs = {"context": context} | kwargs
    return Binding(method).call(args, kwargs, offered)
