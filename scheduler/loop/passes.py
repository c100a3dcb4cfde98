"""One pass of the loop: its transaction, its instant, and all that it will write."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from scheduler.execution.executor import Code
from scheduler.loop.library import Library
from scheduler.loop.slots import Slot, Slots
from scheduler.loop.state import Dag, Lane, Run, State
from scheduler.rules.states import Outcome
from scheduler.store import history, schema
from scheduler.store.changes import Changes, as_row
from scheduler.store.runs import RunRow


@dataclass(slots=True)
class Pass:
    conn: Connection
    now: datetime
    state: State
    slots: Slots
    library: Library
    changes: Changes = field(default_factory=Changes)
    # Events to store. A backfill's are quiet: they reach no consumer.
    live_events: list[dict[str, Any]] = field(default_factory=list)
    quiet_events: list[dict[str, Any]] = field(default_factory=list)
    # What happens to processes once the pass has committed.
    to_start: list[Slot] = field(default_factory=list)
    to_stop: list[Slot] = field(default_factory=list)
    to_warm: dict[tuple[int, str], Code] = field(default_factory=dict)
    ended_runs: list[RunRow] = field(default_factory=list)
    asked_to_hand_over: set[str] = field(default_factory=set)

    def flush(self) -> None:
        """Write what has gathered, so that a read in this pass sees it."""
        self.changes.flush(self.conn)

    def dag_of(self, run: RunRow) -> Dag:
        return self.state.dags[run.dag_id]

    def revisit(self, dag: Dag) -> None:
        self.state.dirty_dags[dag] = None

    def touch(self, run: Run) -> None:
        self.state.dirty_runs[run] = None

    def save_run(self, run: RunRow) -> None:
        self.changes.put(schema.runs, as_row(run))

    def save_tasks(self, run: Run) -> None:
        for task in run.progress.changed:
            self.changes.put(schema.tasks, as_row(task, run=run.row.id))
        run.progress.changed.clear()

    def consume(self, run: RunRow, event_ids: Iterable[int]) -> None:
        for event_id in event_ids:
            self.changes.append(schema.consumed_events, {"run": run.id, "event_id": event_id})

    def save_lane(self, lane: Lane) -> None:
        self.changes.put(schema.lanes, as_row(lane.row))

    def note(
        self, dag_id: str, trigger_id: str, outcome: Outcome, reason: str | None, **more: Any
    ) -> None:
        """Add to the history."""
        entry = history.entry(dag_id, trigger_id, self.now, outcome, reason, **more)
        self.changes.append(schema.history, entry)
