"""A page of a version's tasks, and how each stands in some runs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate

from dag_parser.spec.dag import DagSpec
from scheduler.rules.states import TASK_FINISHED, TaskState
from scheduler.store.db.batches import AnyRow
from scheduler.web.pages.views import queries
from scheduler.web.pages.views.queries import Page
from scheduler.web.pages.views.search import matches

TASKS = 60

_T = TaskState
# Of a mapped task's instances, the state that comes first here stands for all.
_MOST_TELLING = (
    *(_T.FAILED, _T.RUNNING, _T.RETRYING, _T.WAITING, _T.QUEUED, _T.PENDING),
    *(_T.UPSTREAM_FAILED, _T.CANCELLED, _T.SUCCESS, _T.SKIPPED),
)
_RANKS: dict[str, int] = {state: rank for rank, state in enumerate(_MOST_TELLING)}


@dataclass(slots=True)
class Tally:
    states: dict[str, int] = field(default_factory=dict)
    instances: int = 0  # none unless it has been mapped
    tries: int = 0
    started_at: datetime | None = None
    ended_at: datetime | None = None

    @property
    def state(self) -> str:
        return min(self.states, key=_RANKS.__getitem__, default=_T.PENDING)

    @property
    def summary(self) -> str:
        if self.instances:
            text = ", ".join(f"{count:,} {state}" for state, count in sorted(self.states.items()))
        else:
            text = f"{self.state}, try {self.tries}" if self.tries > 1 else self.state
        return text.replace("_", " ")


def tallied(rows: Iterable[AnyRow]) -> dict[tuple[int, str], Tally]:
    found: dict[tuple[int, str], Tally] = {}
    for run, task_id, state, count, map_index, tries, *times in rows:
        tally = found.setdefault((run, task_id), Tally())
        tally.states[state] = count
        tally.instances += count if map_index >= 0 else 0
        tally.tries = max(tally.tries, tries)
        if times:
            tally.started_at = min(filter(None, (tally.started_at, times[0])), default=None)
            ended_at = max(filter(None, (tally.ended_at, times[1])), default=None)
            tally.ended_at = ended_at if tally.states.keys() <= TASK_FINISHED else None
    return found


def task_page(spec: DagSpec, words: str, number: int) -> Page:
    """Upstream tasks come first, but for a group's, which stay together."""
    first: dict[str, int] = {}

    def place(task_id: str) -> list[int]:
        """That of each group around it, from the outermost."""
        groups = list(accumulate(f"{name}." for name in task_id.split(".")[:-1]))
        return [first.setdefault(name, len(first)) for name in groups or [task_id]]

    tasks = [task for task in spec.tasks if not words or matches(words, task.task_id)]
    return queries.page_of(sorted(tasks, key=lambda task: place(task.task_id)), number, TASKS)
