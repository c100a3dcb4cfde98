"""What the leader keeps in memory: a cache that `recovery` rebuilds from the database."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

from dag_parser.spec.task import TaskSpec
from scheduler.execution.executor import Code
from scheduler.rules.backfills import LanePlan, Series
from scheduler.rules.fairness import FairQueue
from scheduler.rules.gate import Standing
from scheduler.rules.mailbox import Mailbox
from scheduler.rules.progress import Progress, Task
from scheduler.rules.pruning import Range
from scheduler.rules.states import RunType
from scheduler.rules.ticks import Cursor
from scheduler.store.backfills import BackfillRow, LaneRow
from scheduler.store.dags import StoredDag
from scheduler.store.runs import RunRow


@dataclass(frozen=True)
class Scope:
    """The work of a command that leads for want of a `serve`. It starts nothing else."""

    run_ids: set[int] = field(default_factory=set)
    backfill_id: int | None = None

    def covers(self, run: RunRow) -> bool:
        mine = self.backfill_id is not None and run.backfill_id == self.backfill_id
        return mine or run.id in self.run_ids


@dataclass(slots=True, eq=False)
class Run:
    """A run with its tasks: one that is running, or one that a request is editing."""

    row: RunRow
    progress: Progress
    code: Code
    event_ids: list[int]


@dataclass(slots=True, eq=False)
class Work:
    """One task of one run."""

    run: Run
    task: Task

    @property
    def spec(self) -> TaskSpec:
        return self.run.progress.graph.tasks[self.task.task_id]

    @property
    def key(self) -> tuple[int, str, int]:
        return self.run.row.id, self.task.task_id, self.task.map_index


@dataclass(slots=True, eq=False)
class Backfill:
    row: BackfillRow
    series: Series
    lanes: dict[str, "Lane"] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Lane:
    backfill: Backfill
    plan: LanePlan
    row: LaneRow
    active: set[int] = field(default_factory=set)  # its unfinished runs
    # Its position as far as other lanes may rely on it: the runs up to here are stored.
    decided: datetime | None = None


@dataclass(slots=True, eq=False)
class Dag:
    stored: StoredDag
    cursor: Cursor
    paused_at: datetime | None
    mailbox: Mailbox | None = None
    wake_at: datetime | None = None
    running: dict[int, RunRow] = field(default_factory=dict)
    waiting: dict[int, RunRow] = field(default_factory=dict)  # queued, for a place
    parked: dict[int, RunRow] = field(default_factory=dict)  # queued, on `depends_on_past`
    dataset_runs: set[int] = field(default_factory=set)  # of all three, those started by events
    lanes: list[Lane] = field(default_factory=list)
    pruned: Sequence[Range] = ()  # ticks ahead of its cursor that have run, and been pruned

    @property
    def dag_id(self) -> str:
        return self.stored.head.dag_id

    def standing(self, also_occupied: int = 0) -> Standing:
        return Standing(
            self.stored.head.max_active_runs,
            len(self.running) + also_occupied,
            len(self.parked),
            self.paused_at is not None,
            self.stored.retired_at is not None,
        )

    def file(self, run: RunRow, under: dict[int, RunRow] | None) -> None:
        """Keep the run under `running`, `waiting` or `parked`; with None, forget it."""
        for place in (self.running, self.waiting, self.parked):
            place.pop(run.id, None)
        self.dataset_runs.discard(run.id)
        if under is not None:
            under[run.id] = run
            if run.run_type == RunType.DATASET:
                self.dataset_runs.add(run.id)


class Timers:
    """DAGs and tasks to look at later. Whoever takes one checks that it is still due."""

    def __init__(self) -> None:
        self._heap: list[tuple[datetime, int, Dag | Work]] = []
        self._numbers = count()

    def set(self, at: datetime, subject: Dag | Work) -> None:
        heapq.heappush(self._heap, (at, next(self._numbers), subject))

    def next_at(self) -> datetime | None:
        return self._heap[0][0] if self._heap else None

    def due(self, now: datetime) -> Iterator[Dag | Work]:
        while self._heap and self._heap[0][0] <= now:
            yield heapq.heappop(self._heap)[2]


class State:
    def __init__(self, scope: Scope | None) -> None:
        self.scope = scope
        self.dags: dict[str, Dag] = {}
        self.consumers: defaultdict[str, set[Dag]] = defaultdict(set)  # by dataset URI
        self.snapshots: dict[str, str] = {}  # by source
        self.runs: dict[int, Run] = {}  # those that are running
        self.backfills: dict[int, Backfill] = {}
        self.queue: FairQueue[Work] = FairQueue()
        self.timers = Timers()
        # What the next pass looks at. Nothing else costs it anything.
        self.dirty_dags: dict[Dag, None] = {}
        self.dirty_runs: dict[Run, None] = {}

    def covers(self, run: RunRow) -> bool:
        return self.scope is None or self.scope.covers(run)

    def is_running(self, run: Run) -> bool:
        return self.runs.get(run.row.id) is run

    def current_pin(self, dag: Dag) -> tuple[int, str]:
        return dag.stored.version_id, self.snapshots[dag.stored.source]
