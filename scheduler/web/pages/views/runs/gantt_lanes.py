"""Reads what the Gantt chart of a run draws."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, and_, select

from dag_parser.spec.task import TaskSpec
from scheduler.rules.tasks.progress import UNMAPPED, Task
from scheduler.store.db import schema as s
from scheduler.store.db.batches import among
from scheduler.store.tasks.task_instances import AttemptRow
from scheduler.web.pages import gantt
from scheduler.web.pages.views.tasks.task_status import TaskStatus

TRIES = 10  # the latest of each instance are drawn
INSTANCES = 8  # a mapped task with no more than these has a lane for each

_TASK_COLUMNS = s.tasks.c[
    *("task_id", "map_index", "state", "try_number", "failures", "interruptions"),
    *("queued_at", "started_at", "ended_at"),
]


class Lane(NamedTuple):
    """One row of the chart: a task, or an instance of the mapped task above it."""

    task_id: str
    map_index: int | None
    status: TaskStatus
    bars: list[gantt.Bar]

    @property
    def waited(self) -> timedelta:
        """How long its bars spent waiting."""
        return sum((bar.end - bar.start for bar in self.bars if bar.is_wait), timedelta())


def load_lanes(
    conn: Connection,
    run: int,
    specs: Sequence[TaskSpec],
    statuses: Mapping[str, TaskStatus],
    now: datetime,
) -> list[Lane]:
    """Return the lanes of these tasks of a run."""
    few = [spec.task_id for spec in specs if statuses[spec.task_id].instances <= INSTANCES]
    task, own = s.tasks.c, s.attempts.c
    which = task.run == run, among(conn, task.task_id, few), ~task.dormant
    instances = defaultdict(list)
    for row in conn.execute(select(*_TASK_COLUMNS).where(*which).order_by(task.map_index)):
        instances[row.task_id].append(Task(**row._asdict()))
    same = and_(*(own[name] == task[name] for name in ("run", "task_id", "map_index")))
    query = select(s.attempts).join(s.tasks, same).order_by(own.try_number)
    attempts = defaultdict(list)
    for row in conn.execute(query.where(*which, own.try_number > task.try_number - TRIES)):
        attempts[row.task_id, row.map_index].append(AttemptRow(**row._asdict()))
    lanes = []
    for spec in specs:
        status, rows = statuses[spec.task_id], instances[spec.task_id]
        if status.instances or not rows:
            times = (status.started_at, status.ended_at or now) if status.started_at else None
            whole = [gantt.Bar(status.state, *times, status.summary)] if times else []
            lanes.append(Lane(spec.task_id, None, status, whole))
        for each in rows:
            index = None if each.map_index == UNMAPPED else each.map_index
            alone = TaskStatus({each.state: 1}, 0, each.try_number, each.started_at, each.ended_at)
            bars = gantt.bars(spec, each, attempts[spec.task_id, each.map_index], now)
            lanes.append(Lane(spec.task_id, index, alone, bars))
    return lanes
