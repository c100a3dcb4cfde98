"""Both ends of a wait: telling the scheduler of it, and going on in a new process."""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from datetime import timedelta
from typing import Any

import msgspec
from msgspec import structs

from dag_parser.dynamic import BaseOperator, PythonOperator
from dag_parser.dynamic.binding import Binding
from dag_parser.dynamic.exceptions import Pause
from dag_parser.dynamic.waiting.deferral import sequel
from dag_parser.dynamic.waiting.packing import pack, unpack
from dag_parser.dynamic.waiting.pauses import TaskDeferralError, TaskDeferralTimeout, Waiting
from dag_parser.dynamic.waiting.sensor import BaseSensorOperator
from dag_parser.running import log
from dag_parser.running.context import TaskContext
from dag_parser.running.dag_run import as_pendulum
from dag_parser.spec.attempt import Wait
from dag_parser.spec.memo import Memo, Report, as_text, memo_of
from dag_parser.timetables import format_duration


def wait_for(pause: Pause, context: TaskContext) -> Wait:
    assert isinstance(pause, Waiting)
    memo, waited = pause.memo, context.assignment.waited
    last = memo_of(waited)
    memo = structs.replace(memo, reschedules=last.reschedules + (memo.method is None))
    if memo.method is None and waited and last.method:
        # It was resumed at a method, and comes back there: `execute` would do its work again.
        payload = _payload(waited, last)
        memo = structs.replace(memo, method=last.method, kwargs=last.kwargs, payload=payload)
    log.say(pause.reason)
    reason = log.summary(pause.reason)
    return Wait(
        pause.until,
        pause.run,
        pause.packed_trigger,
        as_text(memo),
        reason,
        lacked_run=pause.lacked_run,
    )


def resume(task: BaseOperator, context: TaskContext, waited: Wait) -> Any:
    memo = memo_of(waited)
    if memo.method is None or memo.kwargs is None:
        return task.execute(context)
    with task._softened_() if isinstance(task, BaseSensorOperator) else nullcontext():
        event = unpack(_payload(waited, memo))
        if memo.ends_task:
            return None
        target, is_method = sequel(task, memo.method)
        context["event"], kwargs = event, unpack(memo.kwargs)
        if is_method:
            return _call_method(target, context, kwargs)
        # Through `execute`, so that a branch or a sensor still acts on what the function returns.
        assert isinstance(task, PythonOperator)
        context.update(task.op_kwargs, event=event)
        task.python_callable, task.op_args, task.op_kwargs = target, [], kwargs
        return task.execute(context)


def _payload(waited: Wait, memo: Memo) -> str:
    """Raises unless the trigger has fired."""
    if memo.payload is not None:
        return memo.payload
    if waited.event is not None:
        report = msgspec.json.decode(waited.event, type=Report)
        if report.payload is not None:
            return report.payload
        if report.traceback:
            log.say(report.traceback)
        raise TaskDeferralError(f"The trigger failed: {report.error}")
    if memo.timeout is not None or waited.trigger or waited.until is None:
        limit = format_duration(timedelta(seconds=memo.timeout)) if memo.timeout else "its time"
        raise TaskDeferralTimeout(f"Timed out: the trigger did not fire within {limit}.")
    assert waited.until.tzinfo
    return pack(as_pendulum(waited.until, waited.until.tzinfo), "The time")


def _call_method(method: Callable[..., Any], context: TaskContext, kwargs: dict[str, Any]) -> Any:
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
