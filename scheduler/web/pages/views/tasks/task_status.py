"""Sums up the instances of each task in a run, and cuts a list of tasks into pages."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection, func, select

from dag_parser.spec.task import TaskSpec
from scheduler.rules.states import TASK_FINISHED, TaskState
from scheduler.store.db import schema as s
from scheduler.store.db.batches import among
from scheduler.web.pages.views.dags.search import matches
from scheduler.web.pages.views.paging import Page, page_of

TASKS = 60

_T = TaskState
# Of a mapped task's instances, the state that comes first here stands for all.
_PRECEDENCE = (
    *(_T.FAILED, _T.RUNNING, _T.RETRYING, _T.WAITING, _T.QUEUED, _T.PENDING),
    *(_T.UPSTREAM_FAILED, _T.CANCELLED, _T.SUCCESS, _T.SKIPPED),
)
_RANKS: dict[str, int] = {state: rank for rank, state in enumerate(_PRECEDENCE)}


@dataclass(slots=True)
class TaskStatus:
    """How one task stands in one run, over all of its instances."""

    states: dict[str, int] = field(default_factory=dict)
    instances: int = 0  # none unless it has been mapped
    tries: int = 0
    started_at: datetime | None = None
    ended_at: datetime | None = None

    @property
    def state(self) -> str:
        """The state that stands for all of its instances: the first of them in `_PRECEDENCE`."""
        return min(self.states, key=_RANKS.__getitem__, default=_T.PENDING)

    @property
    def summary(self) -> str:
        """Its label, such as "failed, try 2", or for a mapped task "1 failed, 9 success"."""
        if self.instances:
            text = ", ".join(f"{count:,} {state}" for state, count in sorted(self.states.items()))
        else:
            text = f"{self.state}, try {self.tries}" if self.tries > 1 else self.state
        return text.replace("_", " ")


def load_statuses(
    conn: Connection, run_ids: Collection[int], task_ids: Collection[str] | None = None
) -> dict[tuple[int, str], TaskStatus]:
    """Return the statuses by run and task id, reading one row for each state that a task is in.

    With `task_ids` they are for a grid, which has many cells and shows no times, so none are read.
    """
    task = s.tasks.c
    group = task["run", "task_id", "state"]
    query = select(*group, func.count(), func.max(task.map_index), func.max(task.try_number))
    query = query.where(among(conn, task.run, run_ids), ~task.dormant).group_by(*group)
    if task_ids is None:
        query = query.add_columns(func.min(task.started_at), func.max(task.ended_at))
    else:
        query = query.where(among(conn, task.task_id, task_ids))
    statuses: defaultdict[tuple[int, str], TaskStatus] = defaultdict(TaskStatus)
    for run, task_id, state, count, map_index, tries, *times in conn.execute(query).all():
        status = statuses[run, task_id]
        status.states[state] = count
        status.instances += count if map_index >= 0 else 0
        status.tries = max(status.tries, tries)
        if times:
            status.started_at = min(filter(None, (status.started_at, times[0])), default=None)
            ended_at = max(filter(None, (status.ended_at, times[1])), default=None)
            status.ended_at = ended_at if status.states.keys() <= TASK_FINISHED else None
    return statuses


def task_page(tasks: Sequence[TaskSpec], words: str, number: int) -> Page:
    """Return a page of the tasks whose ids have these words."""
    found = [task for task in tasks if matches(words, task.task_id)] if words else tasks
    return page_of(found, number, TASKS)
