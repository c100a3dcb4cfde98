"""Defers a task to a trigger, and resumes the task once the trigger has fired."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, cast

from msgspec import structs

from dag_parser.sdk.binding import Binding
from dag_parser.sdk.context import Context
from dag_parser.sdk.deferral import clock
from dag_parser.sdk.deferral.base_trigger import (
    BaseTrigger,
    DateTimeTrigger,
    TimeDeltaTrigger,
    pack_trigger,
)
from dag_parser.sdk.deferral.exceptions import TaskDeferralError, TaskDeferralTimeout, Waiting
from dag_parser.sdk.deferral.packing import pack
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.spec.attempt import WaitMemo
from dag_parser.spec.errors import DefinitionError, did_you_mean

if TYPE_CHECKING:
    from dag_parser.sdk.operators.python import PythonOperator
    from dag_parser.sdk.tasks.base_operator import BaseOperator


FAIL = "__fail__"  # the method name that tells `resume_execution` that the trigger failed
TIMED_OUT = "Timed out: the trigger did not fire within "


class TaskDeferred(Waiting):
    """Gives up the slot until `trigger` fires, then calls `method_name` with `event` and `kwargs`.

    That is a method of the operator or, if a function raises this, a function of its module. It
    may be empty if the trigger ends the task itself. If `execute_complete` is not defined, the
    task succeeds. The try fails if `timeout` passes first.
    For example: `raise TaskDeferred(trigger=TimeDeltaTrigger("1h"), method_name="done")`.
    """

    def __init__(
        self,
        trigger: BaseTrigger,
        method_name: str | None = "execute_complete",
        kwargs: Mapping[str, Any] | None = None,
        timeout: Duration | None = None,
    ) -> None:
        if not isinstance(trigger, BaseTrigger):
            raise checks.wrong("trigger", trigger, "a trigger, such as TimeDeltaTrigger(delta)")
        self.trigger, self.method_name = trigger, checks.text("method_name", method_name or "")
        self.kwargs = checks.named_values("kwargs", kwargs)
        self.timeout = checks.optional(checks.duration)("timeout", timeout)
        limit = None if self.timeout is None else self.timeout.total_seconds()
        memo = WaitMemo(
            delay=limit,
            timeout=limit,
            method=self.method_name,
            kwargs=pack(self.kwargs, "The kwargs of the deferral"),
            ends_task=isinstance(trigger, DateTimeTrigger) and trigger.end_from_trigger,
        )
        # A wrong name fails now and not after the wait, unless the trigger may end the task.
        may_end_task = memo.ends_task or not (self.method_name and _is_built_in(trigger))
        if (context := clock.attempt()) is not None and not may_end_task:
            _resume_target(context.task, self.method_name)

        reason = f"Waiting for {type(trigger).__name__}."
        if not isinstance(trigger, DateTimeTrigger) or type(trigger).run is not DateTimeTrigger.run:
            super().__init__(reason, memo, trigger=pack_trigger(trigger))
        elif self.timeout is not None and trigger.moment > clock.now() + self.timeout:
            super().__init__(reason, memo)
        elif isinstance(trigger, TimeDeltaTrigger):
            delay = trigger.delta.total_seconds()
            super().__init__(reason, structs.replace(memo, delay=delay, timeout=None))
        else:
            memo = structs.replace(memo, delay=None, timeout=None)
            super().__init__(reason, memo, until=trigger.moment)


def _is_built_in(trigger: BaseTrigger) -> bool:
    return type(trigger).run.__module__.startswith("dag_parser.")


def defer(task: BaseOperator, /, **arguments: Any) -> NoReturn:
    """Raise `TaskDeferred` for `BaseOperator.defer`, unless another task is executing this one."""
    if clock.attempt() is not None and clock.own_assignment(task) is None:
        raise DefinitionError(
            f"{task!r} cannot defer, since another task executes it. Make it a task of the DAG."
        )
    raise TaskDeferred(**arguments)


def _resume_target(task: BaseOperator, name: str) -> tuple[Callable[..., Any], bool]:
    """Return what a deferred task resumes at, and whether that is one of its methods."""
    names = task._function_globals_()
    if callable(found := names.get(name)):
        return found, False
    if callable(found := getattr(task, name, None)):
        return found, True
    if name == "execute_complete" and _may_omit(task, name, names):
        return lambda **_: None, True
    kind = "module-level function" if names else f"method of {type(task).__name__}"
    raise DefinitionError(
        f"method_name is {name!r}, but there is no {kind} of that name to resume at."
        + (did_you_mean(name, names or dir(task)) or " Write it, with a parameter `event`.")
    )


def _may_omit(task: BaseOperator, name: str, names: Mapping[str, Any]) -> bool:
    """Return whether the method may be absent: not in Airflow's files, nor if it seems misspelt."""
    from difflib import get_close_matches

    is_ours = task.dag is not None and task.dag.dialect_name == "dagbeat"
    return is_ours and not get_close_matches(name, [*names, *dir(task)], cutoff=0.85)


def call_next_method(
    task: BaseOperator, method: str, kwargs: dict[str, Any], context: Context
) -> Any:
    """Call what a deferred task resumes at, or raise its trigger's failure."""
    if method == FAIL:
        problem = kwargs["error"]
        raise (TaskDeferralTimeout if problem.startswith(TIMED_OUT) else TaskDeferralError)(problem)
    target, is_method = _resume_target(task, method)
    kwargs = dict(kwargs)
    context["event"] = event = kwargs.pop("event", None)
    if is_method:
        return _call_method(target, context, kwargs)
    # Through `execute`, so that a branch or a sensor still acts on what the function returns.
    task = cast("PythonOperator", task)
    context.update(task.op_kwargs, event=event)
    task.python_callable, task.op_args, task.op_kwargs = target, [], kwargs
    return task.execute(context)


def _call_method(method: Callable[..., Any], context: Context, kwargs: dict[str, Any]) -> Any:
    """Call it with the context first, under whatever name, and with `event` if it takes that."""
    parameters = inspect.signature(method).parameters
    first = next(iter(parameters.values()), None)
    takes_it_first = first and first.kind <= first.POSITIONAL_OR_KEYWORD and first.name != "event"
    args = [context] if takes_it_first and "context" not in parameters else []
    offered = {"event": context["event"]}
    takes_keywords = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    if not args and (takes_keywords or "context" in parameters):
        kwargs = {"context": context} | kwargs
    return Binding(method).call(args, kwargs, offered)
