"""The objects that the leader's duties share: DAGs, runs, task instances, backfills and timers."""

import heapq
import math
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from typing import ClassVar, NamedTuple, TypeVar

import msgspec

from dag_parser.spec.attempt import Assignment, RunInfo, Wait
from dag_parser.spec.code import Pin
from dag_parser.spec.partitioning import Partitioning
from dag_parser.spec.task import TaskSpec
from scheduler.errors import UserError
from scheduler.executors.protocol import ProcessKey
from scheduler.executors.supervisor.protocol import PinnedCode
from scheduler.rules.backfills import LanePlan, StepSeries, TickSeries
from scheduler.rules.containment import Owner
from scheduler.rules.datasets.event_queue import EventQueue
from scheduler.rules.demand.graph import DemandNode
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.reasons import command
from scheduler.rules.runs.gate import RunCounts
from scheduler.rules.runs.timeouts_and_slas import TimeLimit
from scheduler.rules.schedules.tick_ranges import Range
from scheduler.rules.schedules.ticks import Cursor
from scheduler.rules.spans import Span
from scheduler.rules.states import RunType, TaskState
from scheduler.rules.tasks.concurrency import Claim, claims
from scheduler.rules.tasks.fair_queue import Rank
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.progress import RunProgress, Task
from scheduler.store.backfills import BackfillRow, LaneRow
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs.callbacks import CallbackRow
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.triggers import TriggerRow

K = TypeVar("K")


@dataclass(frozen=True)
class CommandScope:
    """The only runs that a command executes, when it leads because no `serve` is running."""

    run_ids: set[int] = field(default_factory=set)
    backfill_id: int | None = None

    def covers(self, run: RunRow) -> bool:
        """Return whether the run is one of `run_ids`, or belongs to the command's backfill."""
        mine = self.backfill_id is not None and run.backfill_id == self.backfill_id
        return mine or run.id in self.run_ids


@dataclass(slots=True, eq=False)
class Run:
    """A run with its tasks: one that is running, or one that a request is editing."""

    row: RunRow
    progress: RunProgress
    code: PinnedCode
    event_ids: list[int]  # of the dataset events that it consumes
    partitioning: Partitioning | None = None

    def info(self, now: datetime) -> RunInfo:
        """Return what a task process is told about the run."""
        row = self.row
        dag_id, started_at = self.code.id_in_file, row.last_started_at or now
        first_dag_id = None if row.made_under == dag_id else row.made_under
        name = dag_id, row.run_id, row.run_type
        return RunInfo(
            *name, *row.dates, started_at, row.conf, row.trigger_id, self.partitioning, first_dag_id
        )


@dataclass(slots=True, eq=False)
class TaskInstance:
    """One task of one run, or one instance of a mapped task. Variables call it `ti`."""

    run: Run
    task: Task
    # The instance may still be queued when a clear moves its run to code that lacks the task.
    _first_graph: Graph = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self._first_graph = self.run.progress.graph

    @property
    def spec(self) -> TaskSpec:
        """The task's definition in its run's version, or in an earlier one if that lacks it."""
        task_id = self.task.task_id
        return self.run.progress.graph.tasks.get(task_id) or self._first_graph.tasks[task_id]

    @property
    def code(self) -> PinnedCode:
        """The code that its run has pinned, which its process is sent."""
        return self.run.code

    @property
    def key(self) -> ProcessKey:
        """What identifies its process among the leader's slots, whichever try that runs."""
        return ProcessKey("task", self.run.row.id, self.task.task_id, self.task.map_index)

    @property
    def rank(self) -> Rank:
        """Its position in its DAG's queue: the highest priority first, and then the oldest run."""
        # Older runs go first so that few runs are half done at a time.
        return -self.spec.priority, self.run.row.id

    @property
    def wait(self) -> Wait | None:
        """The wait that its present try is in or has resumed from, decoded on each use."""
        return msgspec.json.decode(self.task.wait, type=Wait) if self.task.wait else None

    def claims(self, pools: Mapping[str, int]) -> list[Claim]:
        """Return what it needs besides a slot. Expanding a mapped task needs nothing."""
        progress = self.run.progress
        if progress.expands(self.task):
            return []
        return claims(progress.graph.head, self.run.row.id, self.spec, pools)

    def assignment(self, now: datetime) -> Assignment:
        """Return what a process needs to know to run the task's current try."""
        task = self.task
        retries_left = max(0, self.spec.retries - task.failures)
        name = task.task_id, task.map_index, task.try_number
        return Assignment(
            self.run.info(now), *name, now, task.started_at, retries_left, task.item, self.wait
        )


@dataclass(slots=True, eq=False)
class CallbackJob:
    """A callback that is stored, and has yet to end."""

    row: CallbackRow
    run: RunRow | None  # a missed deadline may have none
    code: PinnedCode
    rank: ClassVar[Rank] = (-math.inf,)  # news of a failure should not wait behind a backlog

    @property
    def key(self) -> ProcessKey:
        """What identifies its process among the leader's slots."""
        return ProcessKey("job", self.row.run, self.row.id)

    @property
    def assignment(self) -> Assignment:
        """What its process is told about the callback, decoded on each use."""
        return msgspec.json.decode(self.row.assignment, type=Assignment)


@dataclass(slots=True, eq=False)
class Triggerer:
    """A process that runs the deferral triggers of one DAG version."""

    code: PinnedCode
    tasks: dict[str, TaskInstance] = field(default_factory=dict)  # by the ids of their triggers
    deaths: int = 0  # since a trigger last fired

    @property
    def key(self) -> ProcessKey:
        """What identifies its process among the leader's slots. "host" is a stored name."""
        return ProcessKey("host", 0, self.code.snapshot, self.code.version_id)


@dataclass(slots=True, eq=False)
class Trigger:
    """A trigger that a DAG declares, or that a person has added to it."""

    row: TriggerRow
    wake_at: datetime | None = None
    fits_version: int | None = None  # the last version of its DAG that it was found able to start

    @property
    def key(self) -> ProcessKey:
        """What identifies the process of its poll among the leader's slots."""
        return ProcessKey("poll", 0, self.row.id)


@dataclass(slots=True, eq=False)
class PollJob:
    """The process that polls once for a trigger."""

    trigger: Trigger
    code: PinnedCode

    @property
    def key(self) -> ProcessKey:
        """What identifies its process among the leader's slots."""
        return self.trigger.key


@dataclass(slots=True, eq=False)
class WatcherJob:
    """The process that runs an asset watcher's trigger."""

    digest: str  # of the group of watchers that share it
    trigger: Trigger
    code: PinnedCode

    @property
    def key(self) -> ProcessKey:
        """What identifies its process among the leader's slots."""
        return ProcessKey("watcher", 0, self.digest)


# Anything that the leader can start a process for.
Workload = TaskInstance | CallbackJob | Triggerer | PollJob | WatcherJob


class TimeLimitTimer(NamedTuple):
    """A timer for a run's timeout, or for one of its SLAs."""

    run: int
    timed_from: datetime  # a run that has been cleared since has new limits
    limit: TimeLimit


class DagDeadlineTimer(NamedTuple):
    """A timer for the next check of a DAG's deadlines."""

    dag_id: str
    at: datetime


class TickTimer(NamedTuple):
    """A timer for preparing the DAGs that have the same tick and the same libraries."""

    source: str
    imports: tuple[str, ...]
    tick: datetime


class RepairTimer:
    """A timer that only wakes the leader, for a repair that has waited for writes to pause."""


@dataclass(slots=True, eq=False)
class Backfill:
    """An unfinished backfill, with a lane for each DAG that it runs."""

    row: BackfillRow
    lanes: dict[str, "Lane"] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Lane:
    """One DAG's part of a backfill: a position that moves along ticks, or a repair's steps."""

    backfill: Backfill
    plan: LanePlan
    row: LaneRow
    series: TickSeries
    steps: StepSeries
    active: set[int] = field(default_factory=set)  # its unfinished runs
    # Its position as far as other lanes may rely on it: the runs up to here are stored.
    decided: datetime | None = None

    def has_more(self, position: datetime | None) -> bool:
        """Return whether any tick or step follows this position."""
        return any(self.steps.after(position)) or any(self.series.after(position))


@dataclass(slots=True, eq=False)
class Dag:
    """A stored DAG with its unfinished runs, its triggers and its waiting dataset events."""

    stored: StoredDag
    cursor: Cursor
    paused_at: datetime | None
    event_queue: EventQueue | None = None
    wake_at: datetime | None = None
    running: dict[int, RunRow] = field(default_factory=dict)
    waiting: dict[int, RunRow] = field(default_factory=dict)  # queued, for a run slot
    blocked: dict[int, RunRow] = field(default_factory=dict)  # queued, on `depends_on_past`
    # By trigger, its runs that have yet to begin, oldest first. These are not in `waiting`.
    queued_by_trigger: dict[str, OrderedDict[int, RunRow]] = field(default_factory=dict)
    triggers: dict[str, Trigger] = field(default_factory=dict)
    dataset_runs: set[int] = field(default_factory=set)  # the unfinished runs that events started
    lanes: list[Lane] = field(default_factory=list)
    pruned: Sequence[Range] = ()  # ticks ahead of its cursor that have run, and been pruned
    # By run, whether a task has passed in the run before it. Kept until any run is classified.
    previous_runs: dict[int, Callable[[str], bool]] = field(default_factory=dict)
    pending_periods: set[Span] = field(default_factory=set)  # that live writes have touched
    # No run of it covers a later time, so a write after this is not late. None until it is needed.
    last_end: datetime | None = None

    @property
    def dag_id(self) -> str:
        """The id in its stored settings."""
        return self.stored.head.dag_id

    @property
    def queued(self) -> int:
        """The number of queued runs, without those that `depends_on_past` blocks."""
        return len(self.waiting) + sum(map(len, self.queued_by_trigger.values()))

    def unfinished_runs(self) -> list[RunRow]:
        """Return its running, waiting and blocked runs, without those in `queued_by_trigger`."""
        return [*self.running.values(), *self.waiting.values(), *self.blocked.values()]

    def run_counts(self, also_occupied: int = 0) -> RunCounts:
        """Return what the gate needs to know, with `also_occupied` more run slots in use."""
        return RunCounts(
            self.stored.head.max_active_runs,
            len(self.running) + also_occupied,
            len(self.blocked),
            self.paused_at is not None,
            self.stored.retired_at is not None,
        )

    def classify(self, run: RunRow) -> None:
        """Keep the run where its row says that it belongs, or forget it if it has ended.

        The leader, a rebuild, `why` and dry runs all classify runs here, so they cannot disagree.
        """
        home = self._home_of(run)
        of_trigger = self.queued_by_trigger.get(run.trigger_id or "")
        for runs in (self.running, self.waiting, self.blocked, of_trigger):
            if runs and runs is not home:
                runs.pop(run.id, None)
        self.dataset_runs.discard(run.id)
        self.previous_runs.clear()
        if self.last_end and run.span_scale is not None:
            self.last_end = max(self.last_end, run.data_interval_end)
        if home is not None:
            is_in_order = run.id in home or run.id > next(reversed(home), 0)
            home[run.id] = run
            if home is self.waiting and not is_in_order:
                self.waiting = dict(sorted(home.items()))  # they start oldest first
            if run.run_type == RunType.DATASET:
                self.dataset_runs.add(run.id)
        if run.trigger_id and of_trigger is not None and not of_trigger:
            del self.queued_by_trigger[run.trigger_id]

    def _home_of(self, run: RunRow) -> dict[int, RunRow] | None:
        if run.ended_at:
            return None
        if run.blocked:
            return self.blocked
        if run.holds_run_slot:
            return self.running
        if run.trigger_id and run.version_id is None:
            return self.queued_by_trigger.setdefault(run.trigger_id, OrderedDict())
        return self.waiting


TimerSubject = (
    Dag
    | DagDeadlineTimer
    | DemandNode
    | TickTimer
    | Trigger
    | TaskInstance
    | Triggerer
    | TimeLimitTimer
    | RepairTimer
)


class Timers:
    """A heap of timers. None is ever cancelled, so whoever takes one checks that it still holds."""

    def __init__(self) -> None:
        self._heap: list[tuple[datetime, int, TimerSubject]] = []
        self._numbers = count()

    def set(self, at: datetime, subject: TimerSubject) -> None:
        """Add a timer. Any that the subject already has stay in the heap too."""
        heapq.heappush(self._heap, (at, next(self._numbers), subject))

    def next_at(self) -> datetime | None:
        """Return when the earliest timer is due, or None if there is no timer."""
        return self._heap[0][0] if self._heap else None

    def due(self, now: datetime) -> Iterator[TimerSubject]:
        """Remove the timers that are due and yield their subjects, the earliest first."""
        while self._heap and self._heap[0][0] <= now:
            yield heapq.heappop(self._heap)[2]


class State:
    """The part of the leader's memory that every duty may use."""

    def __init__(self, scope: CommandScope | None) -> None:
        self.scope = scope
        self.dags: dict[str, Dag] = {}
        self.present_ids: dict[str, str] = {}  # by each id that a DAG has had before
        self.snapshots: dict[str, str] = {}  # the current one of each source
        self.runs: dict[int, Run] = {}  # those that are running
        self.data = DataGraph()
        self.last_write = 0  # the id of the newest late write
        self.set_aside: set[Owner] = set()
        self.alerts_are_on = False
        self.timers = Timers()
        self.ticking_soon: dict[TickTimer, list[str]] = {}  # the ids of each timer's DAGs
        self.last_pass_at: datetime | None = None
        # A pass looks only at what is dirty, so idle DAGs and runs cost it nothing.
        self.dirty_dags: dict[Dag, None] = {}
        self.dirty_runs: dict[Run, None] = {}
        self.dirty_on_run_end: dict[str, set[Dag]] = {}  # by producer, DAGs whose repairs wait

    def mark_dag_dirty(self, dag: Dag) -> None:
        """Have the leader see whether the DAG can start a run."""
        self.dirty_dags[dag] = None

    def mark_run_dirty(self, run: Run) -> None:
        """Have the leader advance the run."""
        self.dirty_runs[run] = None

    def wake_trigger(self, trigger: Trigger, at: datetime | None) -> None:
        """Set the trigger's timer, in place of any that it had."""
        if at and at != trigger.wake_at:
            self.timers.set(at, trigger)
        trigger.wake_at = at

    def present_id(self, dag_id: str) -> str:
        """Return the id that a DAG has now, given any that it has had."""
        return self.present_ids.get(dag_id, dag_id)

    def dag_of(self, run: RunRow) -> Dag:
        """Return the run's DAG, which is in memory even if it is retired."""
        return self.dags[run.dag_id]

    def current_pin(self, dag: Dag) -> Pin:
        """Return the version and the snapshot that a new run of the DAG gets."""
        return dag.stored.version_id, self.snapshots[dag.stored.source]

    def pin_of(self, run: RunRow) -> Pin:
        """Return the version and the snapshot that the run has, or would get if it started now."""
        if run.version_id is None or run.snapshot is None:
            return self.current_pin(self.dag_of(run))
        return run.version_id, run.snapshot

    def covers(self, run: RunRow) -> bool:
        """Return whether this leader executes the run, as a `serve` always does."""
        return self.scope is None or self.scope.covers(run)

    def is_running(self, run: Run) -> bool:
        """Return whether this very object is a running run, and not a copy or an ended one."""
        return self.runs.get(run.row.id) is run

    def is_waiting(self, ti: TaskInstance) -> bool:
        """Return whether the task is in the state `waiting`, and its run is still running."""
        return ti.task.state == TaskState.WAITING and self.is_running(ti.run)

    def is_active(self, trigger: Trigger) -> bool:
        """Return whether the trigger still exists, is on, and belongs to no retired DAG."""
        dag = self.dags[trigger.row.dag_id]
        is_current = dag.triggers.get(trigger.row.id) is trigger
        retired = dag.stored.retired_at or self.dags.get(trigger.row.owner, dag).stored.retired_at
        return is_current and not trigger.row.off_reason and not retired

    def is_set_aside(self, dag_id: str, trigger_id: str | None = None) -> bool:
        """Return whether the whole DAG, or this trigger of it, is set aside."""
        if not self.set_aside:
            return False
        own = Owner.trigger(dag_id, trigger_id or "")
        return not self.set_aside.isdisjoint((own, own.dag, own.definition))

    def refuse_if_set_aside(self, dag_id: str, trigger_id: str | None = None) -> None:
        """Raise a `UserError` with the remedy if the DAG, or this trigger of it, is set aside."""
        if self.is_set_aside(dag_id, trigger_id):
            part = "" if self.is_set_aside(dag_id) else f"The trigger {trigger_id} of "
            raise UserError(
                f"{part}DAG {dag_id!r} is set aside. `{command('why', dag_id)}` says why, and "
                f"`{command('dags', 'retry', dag_id)}` tries it again."
            )

    def is_backfill_set_aside(self, backfill_id: int | None) -> bool:
        """Return whether the backfill is set aside, and so has no lanes in memory."""
        return any(o.kind == "backfill" and o.name == str(backfill_id) for o in self.set_aside)

    def without_set_aside(self, owners: Mapping[K, Owner]) -> dict[K, Owner]:
        """Return the entries whose owner is not itself set aside, which a rebuild may load."""
        return {key: owner for key, owner in owners.items() if owner not in self.set_aside}
