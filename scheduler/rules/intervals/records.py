"""What the rules of intervals need to know of stored runs and writes."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from dag_parser.spec.task import TaskSpec
from scheduler.rules.spans import Span, Spans
from scheduler.rules.states import RunState, TaskState


class RunRecord(NamedTuple):
    """A run, with the spans of time that it reads and writes."""

    id: int
    run_id: str
    state: RunState
    logical_date: datetime
    spans: Spans
    started_at: datetime | None
    ended_at: datetime | None
    last_write: int | None  # the id of the newest late write when it first started
    backfill_id: int | None

    @property
    def has_succeeded(self) -> bool:
        """Whether the run is a success and has ended, so that no teardown of it is left."""
        return self.ended_at is not None and self.state == RunState.SUCCESS


class TaskRecord(NamedTuple):
    """A task instance, with when its latest try started."""

    task_id: str
    state: TaskState
    started_at: datetime | None
    ended_at: datetime | None
    last_write: int | None  # the id of the newest late write then, or when it was marked


class LateWrite(NamedTuple):
    """A write to a time that some run may have read already. Only these can make anything stale.

    Ids give the order of writes and starts, whatever the clock does. A write from before format
    0005 has its event's id negated, and starts from then have no `last_write`.
    """

    id: int
    uri: str
    spans: Spans
    at: datetime
    dag_id: str | None = None  # with the next two, the task that wrote, if any did
    run_id: str | None = None
    task_id: str | None = None
    backfill_id: int | None = None  # of the repair that ran it

    @property
    def order(self) -> tuple[bool, int]:
        """A key that sorts writes oldest first, including those with negated ids."""
        return self.id > 0, abs(self.id)

    def follows(self, started_at: datetime, last_write: int | None) -> bool:
        """Return whether it was made after a run or a task started."""
        if last_write is None:
            return self.id > 0 or self.at > started_at
        return self.id > last_write


class Records(Protocol):
    """The stored past. A method that takes a span returns at least what overlaps it."""

    def runs(self, dag_id: str, span: Span) -> list[RunRecord]:
        """Return the DAG's runs in any state that overlap the span."""

    def unsuccessful_runs(self, dag_id: str, span: Span) -> list[RunRecord]:
        """Return those of the DAG's runs that have failed, were cancelled or have yet to end."""

    def late_writes(self, uri: str, span: Span) -> list[LateWrite]:
        """Return the late writes of the dataset that overlap the span."""

    def written(self, uri: str, span: Span) -> list[Span]:
        """Return the spans of the dataset's events, those that were pruned included."""

    def pruned_ticks(self, dag_id: str, clock: str, span: Span) -> list[Span]:
        """Return the first and last tick of each range of ticks whose runs were pruned."""

    def pruned_runs(self, dag_id: str, span: Span) -> list[Span]:
        """Return what the DAG's pruned runs had covered."""

    def pruned_successes(self, dag_id: str, span: Span) -> list[Span]:
        """Return what the successful ones among them had covered."""

    def tasks(self, runs: Collection[int]) -> Mapping[int, Sequence[TaskRecord]]:
        """Return the task instances of these runs, by the id of each run's row."""

    def emitted(self, dag_id: str, run_ids: Collection[str]) -> Mapping[str, set[tuple[str, str]]]:
        """Return, by run, each dataset that it has ever written, with the task that did."""

    def have_succeeded(self, runs: Collection[int]) -> set[tuple[int, str]]:
        """Return each run with each of its tasks that has had a successful attempt."""

    def task_specs(self, dag_ids: Collection[str]) -> Mapping[str, Sequence[TaskSpec]]:
        """Return the tasks of these DAGs' current versions."""
