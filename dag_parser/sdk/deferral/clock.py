"""Tells a waiting task the scheduler's time, its time zone and which attempt it is."""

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
    """Return the context of the attempt that this process runs, if any."""
    return cast("BaseTaskContext | None", current.context)


def own_assignment(task: BaseOperator) -> Assignment | None:
    """Return the task's assignment, or None if other code executes it, so that it cannot resume."""
    context = attempt()
    return context.assignment if context is not None and context.task is task else None


def supervisor_of(task: BaseOperator) -> Supervisor:
    """Return the task's channel to the scheduler, or raise outside a run."""
    if current.supervisor is None:
        raise DefinitionError(
            f"{type(task).__name__} asks the scheduler about other DAGs, so it works only in a run."
        )
    return current.supervisor


def now() -> datetime:
    """Return the time by the scheduler's clock, or outside a run by the system's."""
    context = attempt()
    if context is None or (began := context.assignment.now) is None:
        return datetime.now(UTC)
    first_read = _first_read(began)
    return began + timedelta(seconds=time.monotonic() - first_read)


@cache
def _first_read(began: datetime) -> float:
    """Return the monotonic time of the first call with this `began`, which is the cache's key."""
    return time.monotonic()


def dag_zone(task: BaseOperator) -> tzinfo:
    """Return the time zone of the task's DAG."""
    return task.dag.timezone if task.dag else UTC


def context_zone(task: BaseOperator) -> tzinfo:
    """Return the zone of `ds`, which also applies to any date that a task gets without one."""
    return UTC if task._dialect_.context_zone == "utc" else dag_zone(task)
