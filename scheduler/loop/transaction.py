"""The database side of a pass: its connection, its instant, its buffered writes and its steps.

A function that needs no more than this takes a `Transaction`. Callers give it their `Pass`.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection

from dag_parser.spec.code import Pin
from scheduler.loop.code_cache import CodeCache, LoadedVersion
from scheduler.loop.containment.failed_passes import CarefulTry
from scheduler.loop.state import (
    Backfill,
    CallbackJob,
    Dag,
    Run,
    State,
    TaskInstance,
    Trigger,
    Triggerer,
)
from scheduler.rules.containment import Owner
from scheduler.rules.runs.gate import Firing
from scheduler.rules.states import Outcome
from scheduler.rules.tasks.progress import Task
from scheduler.store.backfills import LaneRow
from scheduler.store.db import schema
from scheduler.store.db.batches import chunks
from scheduler.store.db.encryption import Encryptor
from scheduler.store.db.write_buffer import WriteBuffer, as_row
from scheduler.store.runs import history
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_xcoms

# What a step can be done for. Its `Owner` is worked out only in a careful try.
_InProcess = TaskInstance | CallbackJob | Triggerer
Subject = Owner | Dag | Trigger | Firing | Backfill | Run | RunRow | _InProcess

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def ignore_failure(*_: object) -> None:
    """Do nothing. This is the `fail` of a step that is simply left out if it fails."""


class Transaction:
    """One database transaction of the leader, in which every decision sees the same `now`."""

    def __init__(
        self, conn: Connection, now: datetime, encryptor: Encryptor, code_cache: CodeCache
    ) -> None:
        self.conn, self.now, self.encryptor, self.code_cache = conn, now, encryptor, code_cache
        self.changes = WriteBuffer()
        self.careful: CarefulTry | None = None  # set while looking for the step that fails

    def flush(self) -> None:
        """Write the buffered changes, so that a read in this transaction sees them."""
        self.changes.flush(self.conn)

    def step(
        self,
        doing: str,
        subject: Subject,
        do: Callable[[], T],
        fail: Callable[[str], T] | None = None,
    ) -> T | None:
        """Call `do` on behalf of `subject`, which takes the blame if it raises.

        `doing` completes the sentence "The scheduler failed while". If the step has failed in an
        earlier try of this pass, `fail` is called in its place, with the reason. Without `fail`,
        or if that fails too, the subject is ended or set aside before the next try begins. The
        result is None only in a try that will be rolled back.
        """
        if self.careful is None:
            return do()
        return self.careful.step(doing, self.owner_of(subject), do, fail)

    def steps(
        self,
        doing: str,
        items: Sequence[T],
        subject_of: Callable[[T], Subject],
        do: Callable[[Sequence[T]], object],
        fail: Callable[[T, str], object] | None = None,
    ) -> None:
        """Call `do` once for all items, or in a careful try as a step for each."""
        if self.careful:
            for item in items:
                instead = partial(fail, item) if fail else None
                self.step(doing, subject_of(item), partial(do, [item]), instead)
        elif items:
            do(items)

    def load(
        self, doing: str, subjects: Mapping[K, Subject], load: Callable[[list[K]], Iterable[T]]
    ) -> list[T]:
        """Read the rows with these keys. A careful try bisects the keys to find those that fail."""

        def whole(keys: list[K]) -> list[T]:
            return list(load(keys))

        def bisect(keys: list[K]) -> list[T]:
            if self.careful is None:
                return whole(keys)
            if len(keys) == 1:
                return self.step(doing, subjects[keys[0]], partial(whole, keys)) or []
            if (found := self.careful.read(partial(whole, keys))) is not None:
                return found
            return bisect(keys[: len(keys) // 2]) + bisect(keys[len(keys) // 2 :])

        return [row for keys in chunks(list(subjects)) for row in bisect(list(keys))]

    def owner_of(self, subject: Subject) -> Owner:
        """Name the subject in a way that holds in the next try, when new rows have other ids."""
        stored = self.careful.stored if self.careful else None
        match subject:
            case Owner():
                return subject
            case TaskInstance(run, task):
                detail = task.task_id, task.map_index
                return self.owner_of(run.row)._replace(kind="task", detail=detail)
            case Run():
                return self.owner_of(subject.row)
            case RunRow() as row:
                # A run that is tearing down is another owner, so that a failed run's teardowns run.
                owner = Owner("run", row.dag_id, row.run_id, row.is_tearing_down or None)
                if stored and row.id > stored.last_run:
                    contents = row.run_type, row.trigger_id, row.logical_date, row.conf
                    return owner._replace(name="", unstored=contents)
                return owner
            case CallbackJob():
                dag_id = subject.code.dag_id
                if stored and subject.row.id not in stored.callbacks:
                    about = subject.assignment
                    return Owner("callback", dag_id, unstored=(about.task_id, about.map_index))
                return Owner("callback", dag_id if subject.run else "", subject.row.id)
            case Triggerer(code):
                return Owner("triggerer", code.dag_id, detail=code.key)
            case Firing():
                return Owner("firing", subject.dag_id, subject.trigger_id, subject.tick)
            case Trigger():
                return Owner.trigger(subject.row.dag_id, subject.row.id)
            case Backfill():
                owner = Owner("backfill", subject.row.plan.options.dag_id, str(subject.row.id))
                is_new = stored and subject.row.id > stored.last_backfill
                return owner._replace(name="", unstored=True) if is_new else owner
            case Dag():
                return Owner("dag", subject.dag_id)

    def version(self, pin: Pin) -> LoadedVersion:
        """Return the graph and the code of a DAG version."""
        return self.code_cache.versions(self.conn, [pin])[pin]

    def current_code(self, state: State, dags: Iterable[Dag]) -> list[tuple[Pin, LoadedVersion]]:
        """Load the DAGs' current versions. A DAG whose version cannot be loaded is set aside."""
        pins = {state.current_pin(dag): dag for dag in dags}
        return self.load(
            "loading its code", pins, lambda own: self.code_cache.versions(self.conn, own).items()
        )

    def save_run(self, run: RunRow) -> None:
        """Add the run's row, as it is now, to the buffered writes. Its tasks are saved apart."""
        self.changes.put(schema.runs, as_row(run))

    def save_tasks(self, run: Run) -> None:
        """Save those of the run's tasks that have changed."""
        for task in run.progress.changed:
            self.changes.put(schema.tasks, as_row(task, run=run.row.id))
        run.progress.changed.clear()

    def save_xcoms(self, run: int, task: Task, xcoms: Mapping[str, str]) -> None:
        """Add a task's XComs to the buffered writes. `run` is the id of its run's row."""
        row = {"run": run, "task_id": task.task_id, "map_index": task.map_index}
        for key, value in xcoms.items():
            self.changes.put(schema.xcoms, row | {"key": key, "value": value})

    def delete_xcoms(self, run: int, tasks: Sequence[Task]) -> None:
        """Delete these tasks' XComs at once, including any that were still buffered."""
        self.flush()
        task_xcoms.forget_xcoms(self.conn, run, tasks)

    def save_trigger(self, trigger: Trigger) -> None:
        """Add the trigger's state, as it is now, to the buffered writes. Its spec is not saved."""
        self.changes.put(schema.trigger_states, as_row(trigger.row.state))

    def save_lane(self, lane: LaneRow) -> None:
        """Add a backfill lane's position and counts to the buffered writes."""
        self.changes.put(schema.lanes, as_row(lane))

    def consume_events(self, run: RunRow, event_ids: Iterable[int]) -> None:
        """Record that the run was started with these dataset events."""
        for event_id in event_ids:
            self.changes.append(schema.consumed_events, {"run": run.id, "event_id": event_id})

    def audit(
        self,
        run: int,
        task_id: str | None,
        action: str,
        by: str = "scheduler",
        note: str | None = None,
        map_index: int | None = None,
    ) -> None:
        """Record what was done to a run or to one of its tasks, and by whom."""
        subject = {"run": run, "task_id": task_id, "map_index": map_index}
        signature = {"action": action, "by": by, "note": note, "at": self.now}
        self.changes.append(schema.marks, subject | signature)

    def record_history(
        self, dag_id: str, trigger_id: str, outcome: Outcome, reason: str | None, **more: Any
    ) -> None:
        """Add a line to the DAG's history of firings. `more` goes to `history.new_row`."""
        row = history.new_row(dag_id, trigger_id, self.now, outcome, reason, **more)
        self.changes.append(schema.history, row)

    def record_firing(
        self, firing: Firing, outcome: Outcome, reason: str | None, run_id: str | None = None
    ) -> None:
        """Add a firing's outcome to the history."""
        more = {"run_id": run_id, "ticks": (firing.tick, firing.tick)}
        self.record_history(firing.dag_id, firing.trigger_id, outcome, reason, **more)
