"""Works out when a run times out, and when the run or one of its tasks misses its SLA."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from scheduler.rules.tasks.graph import Graph


class TimeLimit(NamedTuple):
    """The instant at which a run's timeout, its SLA or a task's SLA runs out."""

    at: datetime
    fatal: bool = False  # the run's timeout; the others are SLAs
    task_id: str | None = None


def time_limits(graph: Graph, started_at: datetime, tick: datetime | None) -> Iterator[TimeLimit]:
    """Yield the limits of a run that started at `started_at`."""
    head = graph.head
    if head.run_timeout is not None:
        yield TimeLimit(started_at + timedelta(seconds=head.run_timeout), fatal=True)
    if head.expected_duration is not None:
        yield TimeLimit(started_at + timedelta(seconds=head.expected_duration))
    since = started_at if graph.dialect.sla_from == "run_start" else tick
    for task in graph.with_sla:
        if since and task.sla is not None:
            yield TimeLimit(since + timedelta(seconds=task.sla), task_id=task.task_id)
