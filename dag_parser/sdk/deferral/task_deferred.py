"""Handing a task's wait to a trigger, and finding where the task goes on."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NoReturn

from msgspec import structs

from dag_parser.sdk.deferral import clock
from dag_parser.sdk.deferral.base_trigger import (
    BaseTrigger,
    DateTimeTrigger,
    TimeDeltaTrigger,
    pack_trigger,
)
from dag_parser.sdk.deferral.exceptions import Waiting
from dag_parser.sdk.deferral.packing import pack
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.operators.python import PythonOperator
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.spec.attempt import WaitMemo
from dag_parser.spec.errors import DefinitionError, did_you_mean


class TaskDeferred(Waiting):
    """Gives up the slot until the trigger fires, and then calls `method_name` with the `event`.

    That is a method of the operator or, if a function raises this, a function of its module.
    It may be left empty if the trigger ends the task itself. With no `execute_complete` to go
    on at, the task succeeds.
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
            resume_target(context.task, self.method_name)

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


def defer(
    task: BaseOperator,
    *,
    trigger: BaseTrigger,
    method_name: str | None = "execute_complete",
    kwargs: Mapping[str, Any] | None = None,
    timeout: Duration | None = None,
) -> NoReturn:
    if clock.attempt() is not None and clock.own_assignment(task) is None:
        raise DefinitionError(
            f"{task!r} cannot defer, since another task executes it. Make it a task of the DAG."
        )
    raise TaskDeferred(trigger, method_name, kwargs, timeout)


def resume_target(task: BaseOperator, name: str) -> tuple[Callable[..., Any], bool]:
    """What a deferred task resumes at, and whether that is one of its methods."""
    names: Mapping[str, Any] = {}
    if isinstance(task, PythonOperator):
        function = task.python_callable
        function = inspect.unwrap(function.func if isinstance(function, partial) else function)
        names = getattr(function, "__globals__", {})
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
    """Whether the task just succeeds. Not in Airflow's files, nor if the name seems misspelt."""
    from difflib import get_close_matches

    is_ours = task.dag is not None and task.dag.dialect_name == "dagbeat"
    return is_ours and not get_close_matches(name, [*names, *dir(task)], cutoff=0.85)
