"""When a run times out, and when it or one of its tasks is late."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from scheduler.rules.tasks.graph import Graph


class TimeLimit(NamedTuple):
    at: datetime
    fatal: bool = False  # the run's timeout; the others are SLAs
    task_id: str | None = None


def time_limits(graph: Graph, started_at: datetime, tick: datetime | None) -> Iterator[TimeLimit]:
    head = graph.head
    if head.run_timeout is not None:
        yield TimeLimit(started_at + timedelta(seconds=head.run_timeout), fatal=True)
    if head.expected_duration is not None:
        yield TimeLimit(started_at + timedelta(seconds=head.expected_duration))
    since = started_at if graph.dialect.sla_from == "run_start" else tick
    for task in graph.with_sla:
        if since and task.sla is not None:
            yield TimeLimit(since + timedelta(seconds=task.sla), task_id=task.task_id)
