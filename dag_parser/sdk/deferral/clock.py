"""Time as the scheduler has it, and the attempt that this process is making."""

from __future__ import annotations

import time
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from typing import TYPE_CHECKING, cast

from dag_parser.sdk import current
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from dag_parser.sdk.context import BaseTaskContext
    from dag_parser.sdk.tasks.base_operator import BaseOperator
    from dag_parser.spec.attempt import Assignment
    from dag_parser.spec.task_requests import Supervisor


def attempt() -> BaseTaskContext | None:
    return cast("BaseTaskContext | None", current.context)


def own_assignment(task: BaseOperator) -> Assignment | None:
    """None for an operator that other code executes, which a new process could not resume."""
    context = attempt()
    return context.assignment if context is not None and context.task is task else None


def supervisor_of(task: BaseOperator) -> Supervisor:
    if current.supervisor is None:
        raise DefinitionError(
            f"{type(task).__name__} asks the scheduler about other DAGs, so it works only in a run."
        )
    return current.supervisor


def now() -> datetime:
    context = attempt()
    if context is None or (began := context.assignment.now) is None:
        return datetime.now(UTC)
    first_read = _first_read(began)
    return began + timedelta(seconds=time.monotonic() - first_read)


@cache
def _first_read(began: datetime) -> float:
    return time.monotonic()


def dag_zone(task: BaseOperator) -> tzinfo:
    return task.dag.timezone if task.dag else UTC


def context_zone(task: BaseOperator) -> tzinfo:
    """The zone of `ds`, and so of any date that a task is given without one."""
    return UTC if task._dialect_.context_zone == "utc" else dag_zone(task)
