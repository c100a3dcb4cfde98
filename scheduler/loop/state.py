"""What the leader keeps in memory: a cache that `recovery` rebuilds from the database."""

import heapq
import math
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from typing import ClassVar, NamedTuple

import msgspec

from dag_parser.spec.attempt import Assignment, RunInfo, Wait
from dag_parser.spec.task import TaskSpec
from scheduler.execution.protocol import Code
from scheduler.executors.protocol import Key as Key
from scheduler.rules.backfills import LanePlan, Series
from scheduler.rules.capacity import Capacity, Claim, claims
from scheduler.rules.deadlines import Deadline
from scheduler.rules.demand import Demand
from scheduler.rules.fairness import FairQueue, Rank
from scheduler.rules.gate import Standing
from scheduler.rules.graph import Graph
from scheduler.rules.mailbox import Mailbox
from scheduler.rules.owners import Owner
from scheduler.rules.progress import Progress, Task
from scheduler.rules.pruning import Range
from scheduler.rules.schedule import Schedule
from scheduler.rules.states import RunType
from scheduler.rules.supply import Node
from scheduler.rules.ticks import Cursor
from scheduler.store.backfills import BackfillRow, LaneRow
from scheduler.store.dags import StoredDag
from scheduler.store.jobs import JobRow
from scheduler.store.missed import Position
from scheduler.store.runs import RunRow
from scheduler.store.triggers import TriggerRow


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

    def info(self, now: datetime) -> RunInfo:
        row = self.row
        name = row.dag_id, row.run_id, row.run_type
        return RunInfo(*name, *row.dates, row.last_started_at or now, row.conf, row.trigger_id)


@dataclass(slots=True, eq=False)
class Work:
    """One task of one run."""

    run: Run
    task: Task
    # It may still be in a queue when a clear moves its run to code that lacks the task.
    _first_graph: Graph = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self._first_graph = self.run.progress.graph

    @property
    def spec(self) -> TaskSpec:
        task_id = self.task.task_id
        return self.run.progress.graph.tasks.get(task_id) or self._first_graph.tasks[task_id]

    @property
    def code(self) -> Code:
        return self.run.code

    @property
    def key(self) -> Key:
        return Key("task", self.run.row.id, self.task.task_id, self.task.map_index)

    @property
    def rank(self) -> Rank:
        # Then older runs first, so that runs finish in order and few are half done at a time.
        return -self.spec.priority, self.run.row.id

    @property
    def wait(self) -> Wait | None:
        return msgspec.json.decode(self.task.wait, type=Wait) if self.task.wait else None

    def claims(self, pools: Mapping[str, int]) -> list[Claim]:
        """What it needs besides a slot. Working out a mapped task's instances needs nothing."""
        progress = self.run.progress
        if progress.expands(self.task):
            return []
        return claims(progress.graph.head, self.run.row.id, self.spec, pools)

    def assignment(self, now: datetime) -> Assignment:
        task = self.task
        retries_left = max(0, self.spec.retries - task.failures)
        name = task.task_id, task.map_index, task.try_number
        return Assignment(
            self.run.info(now), *name, now, task.started_at, retries_left, task.item, self.wait
        )


@dataclass(slots=True, eq=False)
class Job:
    """A callback to make."""

    row: JobRow
    run: RunRow | None  # a missed deadline may have none
    code: Code
    rank: ClassVar[Rank] = (-math.inf,)  # news of a failure should not wait behind a backlog

    @property
    def key(self) -> Key:
        return Key("job", self.row.run, self.row.id)

    @property
    def assignment(self) -> Assignment:
        return msgspec.json.decode(self.row.assignment, type=Assignment)


@dataclass(slots=True, eq=False)
class Host:
    """The deferred triggers that one process runs, by id."""

    code: Code
    works: dict[str, Work] = field(default_factory=dict)
    deaths: int = 0  # since a trigger last fired

    @property
    def key(self) -> Key:
        return Key("host", 0, self.code.snapshot, self.code.version_id)


@dataclass(slots=True, eq=False)
class Trigger:
    row: TriggerRow
    schedule: Schedule | None = None  # of a cron
    wake_at: datetime | None = None
    stirred_at: datetime | None = None  # since when a watched folder has been restless
    fits_version: int | None = None  # the last one of its DAG that it was seen to fit
    watched: Sequence[str] = ()  # datasets

    @property
    def key(self) -> Key:
        return Key("poll", 0, self.row.id)


@dataclass(slots=True, eq=False)
class Look:
    """One poll for a trigger."""

    trigger: Trigger
    code: Code

    @property
    def key(self) -> Key:
        return self.trigger.key


@dataclass(slots=True, eq=False)
class Watcher:
    """The process that runs an asset watcher's trigger."""

    digest: str  # of the group of watchers that it stands for
    trigger: Trigger
    code: Code

    @property
    def key(self) -> Key:
        return Key("watcher", 0, self.digest)


Duty = Work | Job | Host | Look | Watcher  # what a process can be for


class Alarm(NamedTuple):
    run: int
    timed_from: datetime  # a run that has been cleared since has new deadlines
    deadline: Deadline


class Vigil(NamedTuple):
    """A look at a DAG's deadlines."""

    dag_id: str
    at: datetime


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
    vigil_at: datetime | None = None
    demand_at: datetime | None = None  # when time alone may let demand start it
    running: dict[int, RunRow] = field(default_factory=dict)
    waiting: dict[int, RunRow] = field(default_factory=dict)  # queued, for a place
    parked: dict[int, RunRow] = field(default_factory=dict)  # queued, on `depends_on_past`
    # By trigger, its runs that have yet to begin, oldest first. These are not in `waiting`.
    lines: dict[str, OrderedDict[int, RunRow]] = field(default_factory=dict)
    triggers: dict[str, Trigger] = field(default_factory=dict)
    dataset_runs: set[int] = field(default_factory=set)  # of all three, those started by events
    lanes: list[Lane] = field(default_factory=list)
    pruned: Sequence[Range] = ()  # ticks ahead of its cursor that have run, and been pruned
    # By run, whether a task has passed in the run before it. Kept until any run is filed.
    previous_runs: dict[int, Callable[[str], bool]] = field(default_factory=dict)

    @property
    def dag_id(self) -> str:
        return self.stored.head.dag_id

    @property
    def queued(self) -> int:
        return len(self.waiting) + sum(map(len, self.lines.values()))

    def standing(self, also_occupied: int = 0) -> Standing:
        return Standing(
            self.stored.head.max_active_runs,
            len(self.running) + also_occupied,
            len(self.parked),
            self.paused_at is not None,
            self.stored.retired_at is not None,
        )

    def file(self, run: RunRow) -> None:
        """Keep the run where its row says that it belongs, or forget it if it has ended.

        The leader, a rebuild, `why` and dry runs all classify runs here, so they cannot disagree.
        """
        home = self._home_of(run)
        line = self.lines.get(run.trigger_id or "")
        for place in (self.running, self.waiting, self.parked, line):
            if place and place is not home:
                place.pop(run.id, None)
        self.dataset_runs.discard(run.id)
        self.previous_runs.clear()
        if home is not None:
            is_in_order = run.id in home or run.id > next(reversed(home), 0)
            home[run.id] = run
            if home is self.waiting and not is_in_order:
                self.waiting = dict(sorted(home.items()))  # they start oldest first
            if run.run_type == RunType.DATASET:
                self.dataset_runs.add(run.id)
        if run.trigger_id and line is not None and not line:
            del self.lines[run.trigger_id]

    def _home_of(self, run: RunRow) -> dict[int, RunRow] | None:
        if run.ended_at:
            return None
        if run.blocked:
            return self.parked
        if run.has_place:
            return self.running
        if run.trigger_id and run.version_id is None:
            return self.lines.setdefault(run.trigger_id, OrderedDict())
        return self.waiting


Timed = Dag | Vigil | Node | Trigger | Work | Host | Alarm


class Timers:
    """Things to look at later. Whoever takes one checks that it is still due."""

    def __init__(self) -> None:
        self._heap: list[tuple[datetime, int, Timed]] = []
        self._numbers = count()

    def set(self, at: datetime, subject: Timed) -> None:
        heapq.heappush(self._heap, (at, next(self._numbers), subject))

    def next_at(self) -> datetime | None:
        return self._heap[0][0] if self._heap else None

    def due(self, now: datetime) -> Iterator[Timed]:
        while self._heap and self._heap[0][0] <= now:
            yield heapq.heappop(self._heap)[2]


class State:
    def __init__(self, scope: Scope | None) -> None:
        self.scope = scope
        self.dags: dict[str, Dag] = {}
        self.consumers: defaultdict[str, set[Dag]] = defaultdict(set)  # by dataset URI
        self.awaiting_data: set[Dag] = set()  # those with a clock whose ticks wait for events
        self.followers: defaultdict[str, dict[str, Trigger]] = defaultdict(dict)  # by upstream
        self.watches: defaultdict[str, dict[str, Trigger]] = defaultdict(dict)  # by dataset URI
        self.asset_watchers: dict[str, Trigger] = {}  # by id
        self.demand = Demand()
        self.snapshots: dict[str, str] = {}  # by source
        self.runs: dict[int, Run] = {}  # those that are running
        self.backfills: dict[int, Backfill] = {}
        self.queue: FairQueue[Work | Job] = FairQueue()
        self.capacity: Capacity[Work | Job] = Capacity()
        self.pools: dict[str, int] = {}
        self.hosts: dict[tuple[int, str], Host] = {}
        self.awaiting_runs: dict[int, dict[Key, Work]] = {}
        # By task, and then by id. A task's next try waits for these.
        self.retry_callbacks: dict[Key, dict[str, Job]] = {}
        self.set_aside: set[Owner] = set()
        self.timers = Timers()
        self.last_pass_at: datetime | None = None
        # What the next pass looks at. Nothing else costs it anything.
        self.dirty_dags: dict[Dag, None] = {}
        self.dirty_runs: dict[Run, None] = {}
        self.dirty_hosts: dict[Host, None] = {}
        self.dirty_watchers = True
        self.unheard_events: dict[int, str] = {}  # left for later passes, oldest first: their URIs
        self.catching_up: dict[str, tuple[str, Position]] = {}  # by trigger id, with the DAG's
        self.due_polls: dict[Trigger, None] = {}

    def covers(self, run: RunRow) -> bool:
        return self.scope is None or self.scope.covers(run)

    def is_set_aside(self, dag_id: str, trigger_id: str | None = None) -> bool:
        """Whether the DAG is, or else this trigger of it."""
        if not self.set_aside:
            return False
        own = Owner.trigger(dag_id, trigger_id or "")
        return not self.set_aside.isdisjoint((own, own.dag, own.definition))

    def is_backfill_set_aside(self, backfill_id: int | None) -> bool:
        return any(o.kind == "backfill" and o.name == str(backfill_id) for o in self.set_aside)

    def is_running(self, run: Run) -> bool:
        return self.runs.get(run.row.id) is run

    def is_active(self, trigger: Trigger) -> bool:
        dag = self.dags[trigger.row.dag_id]
        is_current = dag.triggers.get(trigger.row.id) is trigger
        retired = dag.stored.retired_at or self.dags.get(trigger.row.owner, dag).stored.retired_at
        return is_current and not trigger.row.off_reason and not retired

    def current_pin(self, dag: Dag) -> tuple[int, str]:
        return dag.stored.version_id, self.snapshots[dag.stored.source]
