"""One pass of the loop: its transaction, its instant, and all that it will write."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from dag_parser.spec.deadlines import DeadlineSpec
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.stored import Name
from scheduler.errors import Refusal
from scheduler.execution.protocol import Code
from scheduler.loop.budget import Budget
from scheduler.loop.library import Library
from scheduler.loop.slots import Slot, Slots
from scheduler.loop.state import Dag, Job, Lane, Run, State, Trigger, Work
from scheduler.rules.access import Facts
from scheduler.rules.gate import Standing
from scheduler.rules.states import Outcome
from scheduler.store import history, schema
from scheduler.store.backfills import BackfillRow
from scheduler.store.changes import Changes, as_row
from scheduler.store.database import OUTAGE
from scheduler.store.runs import RunRow
from scheduler.store.sealing import Sealer

Culprit = tuple[str, int]  # a request and its id, or a question and its ticket


class Poisoned(Exception):
    """A request or a question broke its pass, which must be done again without it."""

    def __init__(self, culprit: Culprit, error: Exception) -> None:
        cause = error.orig if isinstance(error, DBAPIError) else error
        super().__init__(f"The scheduler could not do that: {cause!r:.300}")
        self.culprit = culprit


@dataclass(slots=True)
class Pass:
    conn: Connection
    now: datetime
    state: State
    slots: Slots
    library: Library
    sealer: Sealer
    poisoned: Mapping[Culprit, str]
    changes: Changes = field(default_factory=Changes)
    # Events to store. A backfill's are quiet: they reach no consumer.
    live_events: list[dict[str, Any]] = field(default_factory=list)
    quiet_events: list[dict[str, Any]] = field(default_factory=list)
    # What happens to processes once the pass has committed.
    to_start: list[Slot] = field(default_factory=list)
    to_stop: list[Slot] = field(default_factory=list)
    to_warm: dict[tuple[int, str], Code] = field(default_factory=dict)
    failing_fast: dict[Run, Work] = field(default_factory=dict)  # and the task that has failed
    ended_runs: list[RunRow] = field(default_factory=list)
    changed_values: set[Name] = field(default_factory=set)
    unfollowed_runs: list[RunRow] = field(default_factory=list)  # ended, and `OnDag` is to hear
    unheard_events: dict[int, str] = field(default_factory=dict)  # that triggers watch: their URIs
    missed_deadlines: list[tuple[Dag, DeadlineSpec, datetime]] = field(default_factory=list)
    triggers_changed: bool = False
    budget: Budget = field(default_factory=Budget)
    follows_pass: bool = False  # the leader has been busy, so a tick that is late was not missed
    ticking: dict[Dag, None] = field(default_factory=dict)  # those whose timers are due
    unfinished_runs: dict[Run, None] = field(
        default_factory=dict
    )  # for the next pass to go on with
    # What has been read once, for all the firings and edits of this pass.
    event_loads: dict[int, tuple[int, int]] = field(default_factory=dict)  # by run: count, size
    access_facts: dict[Hashable, Facts] = field(default_factory=dict)
    ended_backfills: dict[int, BackfillRow | None] = field(default_factory=dict)
    run_ids: Iterator[int] | None = None
    asked_to_hand_over: set[str] = field(default_factory=set)

    def flush(self) -> None:
        """Write what has gathered, so that a read in this pass sees it."""
        self.changes.flush(self.conn)

    @contextmanager
    def blaming(self, culprit: Culprit) -> Iterator[None]:
        """Whatever else goes wrong in the block is the fault of what an outsider sent."""
        if culprit in self.poisoned:
            raise Refusal(self.poisoned[culprit])
        self.flush()
        try:
            yield
            self.flush()
        except (Refusal, DefinitionError, *OUTAGE):
            raise
        except Exception as error:
            raise Poisoned(culprit, error) from error

    def dag_of(self, run: RunRow) -> Dag:
        return self.state.dags[run.dag_id]

    def standing(self, dag: Dag, also_occupied: int = 0) -> Standing:
        # A cancelled run keeps its place until its processes have gone.
        ending = self.slots.runs_of(dag.dag_id) - dag.running.keys()
        return dag.standing(len(ending) + also_occupied)

    def revisit(self, dag: Dag) -> None:
        self.state.dirty_dags[dag] = None

    def touch(self, run: Run) -> None:
        self.state.dirty_runs[run] = None

    def enqueue(self, *duties: Work | Job) -> None:
        for duty in duties:
            run = duty.run.row if isinstance(duty, Work) else duty.run
            if self.state.covers(run) if run else self.state.scope is None:
                self.state.queue.put(duty.code.dag_id, duty.rank, duty)
                if isinstance(duty, Work):
                    self.state.capacity.expect(duty, duty.rank, duty.spec, self.state.pools)

    def vacate(self, slot: Slot) -> None:
        self.slots.vacate(slot)
        if not slot.is_free_of_charge:
            self.state.queue.hold(slot.dag_id, -1)
            self.enqueue(*self.state.capacity.give_back(slot.claims))

    def save_run(self, run: RunRow) -> None:
        self.changes.put(schema.runs, as_row(run))

    def save_tasks(self, run: Run) -> None:
        for task in run.progress.changed:
            self.changes.put(schema.tasks, as_row(task, run=run.row.id))
        run.progress.changed.clear()

    def consume(self, run: RunRow, event_ids: Iterable[int]) -> None:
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

    def sign(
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

    def note(
        self, dag_id: str, trigger_id: str, outcome: Outcome, reason: str | None, **more: Any
    ) -> None:
        """Add to the history."""
        entry = history.entry(dag_id, trigger_id, self.now, outcome, reason, **more)
        self.changes.append(schema.history, entry)
