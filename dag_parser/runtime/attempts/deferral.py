"""Tells the scheduler that a task has deferred or rescheduled, and resumes it in a new process."""

from datetime import timedelta
from typing import Any, NoReturn

import msgspec
from msgspec import structs

from dag_parser.runtime import log
from dag_parser.runtime.context.dag_run import as_pendulum
from dag_parser.runtime.context.task_context import TaskContext
from dag_parser.sdk.deferral.base_trigger import StartTriggerArgs, trigger_class
from dag_parser.sdk.deferral.exceptions import TaskDeferralError, TaskDeferralTimeout, Waiting
from dag_parser.sdk.deferral.packing import pack, unpack
from dag_parser.sdk.deferral.task_deferred import FAIL, TIMED_OUT, TaskDeferred
from dag_parser.sdk.exceptions import PiFlowSkip, TaskFailure, TaskSuspended
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.spec.attempt import Wait, WaitEvent, WaitMemo, json_text, memo_of
from dag_parser.timetables import format_duration


def start_from_trigger(task: BaseOperator, start: StartTriggerArgs) -> NoReturn:
    """Defer in place of calling `execute`. Arguments named as template fields are rendered."""
    kwargs = dict(start.trigger_kwargs or {})
    kwargs |= {name: getattr(task, name) for name in task.template_fields if name in kwargs}
    module, _, name = start.trigger_cls.rpartition(".")
    trigger = trigger_class(module, name)(**kwargs)
    raise TaskDeferred(trigger, start.next_method, start.next_kwargs, start.timeout)


def wait_for(suspended: TaskSuspended, context: TaskContext) -> Wait:
    """Return the `Wait` that tells the scheduler when, and at which method, to resume the task."""
    assert isinstance(suspended, Waiting)
    memo, waited = suspended.memo, context.assignment.waited
    last = memo_of(waited)
    memo = structs.replace(memo, reschedules=last.reschedules + (memo.method is None))
    if memo.method is None and waited and last.method:
        # It was resumed at a method, and comes back there: `execute` would do its work again.
        payload = _payload(waited, last)
        memo = structs.replace(memo, method=last.method, kwargs=last.kwargs, payload=payload)
    log.write(suspended.reason)
    reason = log.summary(suspended.reason)
    return Wait(
        suspended.until,
        suspended.run,
        suspended.packed_trigger,
        json_text(memo),
        reason,
        lacked_run=suspended.lacked_run,
        prompt=suspended.prompt,
    )


def resume(task: BaseOperator, context: TaskContext, waited: Wait) -> Any:
    """Continue a task after its wait: at the method that it deferred to, or else at `execute`."""
    memo = memo_of(waited)
    if memo.method is None or memo.kwargs is None:
        return task.execute(context)
    fired = msgspec.json.decode(waited.event or "{}", type=WaitEvent)
    context.xcoms.update(fired.xcoms)
    if fired.ends == "failed":
        raise TaskFailure("The trigger ended the task as failed.")
    if fired.ends == "skipped":
        raise PiFlowSkip("the trigger ended the task so.")
    try:
        event = unpack(_payload(waited, memo))  # first: after a failure, `kwargs` may be unreadable
        method, kwargs = memo.method, unpack(memo.kwargs) | {"event": event}
    except TaskDeferralError as error:
        method, kwargs = FAIL, {"error": str(error)}
    else:
        if memo.ends_task or fired.ends:
            return None
    return task.resume_execution(method, kwargs, context)


def _payload(waited: Wait, memo: WaitMemo) -> str:
    """Return the packed event of the trigger. Raise if the trigger failed or timed out."""
    if memo.payload is not None:
        return memo.payload
    if waited.prompt:
        from dag_parser.sdk.operators.approvals import answer_event

        response = msgspec.json.decode(waited.event or "{}", type=WaitEvent).response
        return pack(answer_event(waited.prompt, response), "The answer")
    if waited.event is not None:
        fired = msgspec.json.decode(waited.event, type=WaitEvent)
        if fired.payload is not None:
            return fired.payload
        if fired.traceback:
            log.write(fired.traceback)
        raise TaskDeferralError(f"The trigger failed: {fired.error}")
    if memo.timeout is not None or waited.trigger or waited.until is None:
        limit = format_duration(timedelta(seconds=memo.timeout)) if memo.timeout else "its time"
        raise TaskDeferralTimeout(f"{TIMED_OUT}{limit}.")
    assert waited.until.tzinfo
    return pack(as_pendulum(waited.until, waited.until.tzinfo), "The time")
