"""One pass of the loop: its transaction, its instant, and all that it will write."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection

from dag_parser.spec.dag import DeadlineSpec
from dag_parser.spec.variables import StoredName
from scheduler.executors.supervisor.protocol import PinnedCode
from scheduler.loop.budget import Budget
from scheduler.loop.code_cache import CodeCache, LoadedVersion, Pin
from scheduler.loop.containment.failed_passes import CarefulTry, Faults
from scheduler.loop.state import (
    Backfill,
    CallbackJob,
    Dag,
    Lane,
    Run,
    State,
    TaskInstance,
    Trigger,
    Triggerer,
)
from scheduler.loop.tasks.slots import Slot, Slots
from scheduler.rules.access.grants import AccessRecords
from scheduler.rules.containment import Owner
from scheduler.rules.runs.gate import Firing, RunCounts
from scheduler.rules.states import Outcome
from scheduler.store.backfills import BackfillRow
from scheduler.store.db import schema
from scheduler.store.db.batches import chunks
from scheduler.store.db.encryption import Encryptor
from scheduler.store.db.write_buffer import WriteBuffer, as_row
from scheduler.store.runs import history
from scheduler.store.runs.dag_runs import RunRow

# What a step can be done for. Its `Owner` is worked out only if that is needed.
Subject = (
    Owner
    | TaskInstance
    | Run
    | RunRow
    | CallbackJob
    | Triggerer
    | Firing
    | Trigger
    | Backfill
    | Dag
)

S = TypeVar("S", bound=Subject)
T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


@dataclass(slots=True)
class Pass:
    conn: Connection
    now: datetime
    state: State
    slots: Slots
    code_cache: CodeCache
    encryptor: Encryptor
    faults: Faults
    changes: WriteBuffer = field(default_factory=WriteBuffer)
    careful: CarefulTry | None = None
    # Events to store. A backfill's are quiet: they reach no consumer.
    live_events: list[tuple[TaskInstance, dict[str, Any]]] = field(default_factory=list)
    quiet_events: list[tuple[TaskInstance, dict[str, Any]]] = field(default_factory=list)
    # What happens to processes once the pass has committed.
    to_start: list[Slot] = field(default_factory=list)
    to_stop: list[Slot] = field(default_factory=list)
    to_warm: dict[tuple[int, str], PinnedCode] = field(default_factory=dict)
    failing_fast: dict[Run, TaskInstance] = field(
        default_factory=dict
    )  # and the task that has failed
    ended_runs: list[RunRow] = field(default_factory=list)
    changed_values: set[StoredName] = field(default_factory=set)
    unfollowed_runs: list[RunRow] = field(default_factory=list)  # ended, and `OnDag` is to hear
    unheard_events: dict[int, str] = field(default_factory=dict)  # that triggers watch: their URIs
    missed_deadlines: list[tuple[Dag, DeadlineSpec, datetime]] = field(default_factory=list)
    triggers_changed: bool = False
    budget: Budget = field(default_factory=Budget)
    busy_since: datetime | None = None  # a tick that has come due since then is late, not missed
    ticking: dict[Dag, datetime] = field(default_factory=dict)  # and when each one's timer was due
    unfinished_runs: dict[Run, None] = field(default_factory=dict)  # left for the next pass
    # What has been read once, for all the firings and edits of this pass.
    event_loads: dict[int, tuple[int, int]] = field(default_factory=dict)  # by run: count, size
    access_facts: dict[Hashable, AccessRecords] = field(default_factory=dict)
    ended_backfills: dict[int, BackfillRow | None] = field(default_factory=dict)
    run_ids: Iterator[int] | None = None
    asked_to_hand_over: set[str] = field(default_factory=set)

    def flush(self) -> None:
        """Write what has gathered, so that a read in this pass sees it."""
        self.changes.flush(self.conn)

    def step(
        self,
        doing: str,
        subject: S,
        do: Callable[[], T],
        fail: Callable[["Pass", S, str], T] | None = None,
    ) -> T | None:
        """Do one thing for one owner. `doing` completes "The scheduler failed while".

        If it has failed in an earlier try, `fail` is called in its place, with the reason. Without
        `fail`, or if that fails too, the owner is ended or set aside before the next try begins.
        The result is None only in a try that will be rolled back.
        """
        if self.careful is None:
            return do()
        instead = partial(fail, self, subject) if fail else None
        return self.careful.step(doing, self.owner_of(subject), do, instead)

    def steps(
        self,
        doing: str,
        items: Sequence[T],
        subject_of: Callable[[T], S],
        do: Callable[[Sequence[T]], object],
        fail: Callable[["Pass", S, str], object] | None = None,
    ) -> None:
        """Steps that share their statements, except in a careful try."""
        if self.careful:
            for item in items:
                self.step(doing, subject_of(item), partial(do, [item]), fail)
        elif items:
            do(items)

    def load(
        self, doing: str, subjects: Mapping[K, Subject], load: Callable[[list[K]], Iterable[T]]
    ) -> list[T]:
        """Read the rows with these keys. A careful try halves them to find those that fail."""

        def whole(keys: list[K]) -> list[T]:
            return list(load(keys))

        def halving(keys: list[K]) -> list[T]:
            if self.careful is None:
                return whole(keys)
            if len(keys) == 1:
                return self.step(doing, subjects[keys[0]], partial(whole, keys)) or []
            if (found := self.careful.read(partial(whole, keys))) is not None:
                return found
            return halving(keys[: len(keys) // 2]) + halving(keys[len(keys) // 2 :])

        return [row for keys in chunks(list(subjects)) for row in halving(list(keys))]

    def owner_of(self, subject: Subject) -> Owner:
        stored = self.careful.stored if self.careful else None
        match subject:
            case Owner():
                return subject
            case TaskInstance(run, task):
                detail = task.task_id, task.map_index
                return self.owner_of(run.row)._replace(kind="task", detail=detail)
            case Run():
                return self.owner_of(subject.row)
            case RunRow():
                row = subject
                # So that its teardowns still get their chance once it has been failed.
                owner = Owner("run", row.dag_id, row.run_id, row.is_tearing_down or None)
                if stored and row.id > stored.last_run:
                    likeness = row.run_type, row.trigger_id, row.logical_date, row.conf
                    return owner._replace(name="", unstored=likeness)
                return owner
            case CallbackJob():
                dag_id = subject.code.dag_id
                if stored and subject.row.id not in stored.callbacks:
                    about = subject.assignment
                    return Owner("callback", dag_id, unstored=(about.task_id, about.map_index))
                return Owner("callback", dag_id if subject.run else "", subject.row.id)
            case Triggerer(code):
                return Owner("triggerer", code.dag_id, detail=code.key)
            case Firing(dag_id, trigger_id, backfill_id=backfill_id):
                if backfill := self.state.backfills.get(backfill_id or 0):
                    return self.owner_of(backfill)
                return Owner("firing", dag_id, trigger_id, subject.tick)
            case Trigger():
                return Owner.trigger(subject.row.dag_id, subject.row.id)
            case Backfill():
                owner = Owner("backfill", subject.row.plan.options.dag_id, str(subject.row.id))
                is_new = stored and subject.row.id > stored.last_backfill
                return owner._replace(name="", unstored=True) if is_new else owner
            case Dag():
                return Owner("dag", subject.dag_id)

    def current_code(self, dags: Iterable[Dag]) -> list[tuple[Pin, LoadedVersion]]:
        """A DAG whose present version cannot be loaded is set aside."""
        pins = {self.state.current_pin(dag): dag for dag in dags}
        return self.load(
            "loading its code", pins, lambda own: self.code_cache.pinned(self.conn, own).items()
        )

    def dag_of(self, run: RunRow) -> Dag:
        return self.state.dags[run.dag_id]

    def run_counts(self, dag: Dag, also_occupied: int = 0) -> RunCounts:
        # A cancelled run keeps its place until its processes have gone.
        ending = self.slots.runs_of(dag.dag_id) - dag.running.keys()
        return dag.run_counts(len(ending) + also_occupied)

    def mark_dag_dirty(self, dag: Dag) -> None:
        self.state.dirty_dags[dag] = None

    def mark_run_dirty(self, run: Run) -> None:
        self.state.dirty_runs[run] = None

    def enqueue(self, *workloads: TaskInstance | CallbackJob) -> None:
        for workload in workloads:
            run = workload.run.row if isinstance(workload, TaskInstance) else workload.run
            if self.state.covers(run) if run else self.state.scope is None:
                self.state.queue.put(workload.code.dag_id, workload.rank, workload)
                if isinstance(workload, TaskInstance):
                    self.state.capacity.expect(
                        workload, workload.rank, workload.spec, self.state.pools
                    )

    def release_slot(self, slot: Slot) -> None:
        self.slots.vacate(slot)
        if not slot.is_slotless:
            self.state.queue.hold(slot.dag_id, -1)
            self.enqueue(*self.state.capacity.give_back(slot.claims))

    def save_run(self, run: RunRow) -> None:
        self.changes.put(schema.runs, as_row(run))

    def save_tasks(self, run: Run) -> None:
        for task in run.progress.changed:
            self.changes.put(schema.tasks, as_row(task, run=run.row.id))
        run.progress.changed.clear()

    def consume_events(self, run: RunRow, event_ids: Iterable[int]) -> None:
        for event_id in event_ids:
            self.changes.append(schema.consumed_events, {"run": run.id, "event_id": event_id})

    def save_trigger(self, trigger: Trigger) -> None:
        self.changes.put(schema.trigger_states, as_row(trigger.row.state))

    def wake_trigger(self, trigger: Trigger, at: datetime | None) -> None:
        if at and at != trigger.wake_at:
            self.state.timers.set(at, trigger)
        trigger.wake_at = at

    def save_lane(self, lane: Lane) -> None:
        self.changes.put(schema.lanes, as_row(lane.row))

    def audit(
        self,
        run: int,
        task_id: str | None,
        action: str,
        by: str = "scheduler",
        note: str | None = None,
        map_index: int | None = None,
    ) -> None:
        """Keep with a run what was done to it, and by whom."""
        subject = {"run": run, "task_id": task_id, "map_index": map_index}
        signature = {"action": action, "by": by, "note": note, "at": self.now}
        self.changes.append(schema.marks, subject | signature)

    def record_history(
        self, dag_id: str, trigger_id: str, outcome: Outcome, reason: str | None, **more: Any
    ) -> None:
        """Add to the history."""
        entry = history.new_row(dag_id, trigger_id, self.now, outcome, reason, **more)
        self.changes.append(schema.history, entry)
