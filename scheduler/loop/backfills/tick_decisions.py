"""Decides what a backfill does about a tick, given the stored runs, for the leader and previews."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from scheduler.rules import backfills as rules
from scheduler.rules.backfills import ExistingRun, LanePlan, Options, TickAction
from scheduler.rules.requests import Clear
from scheduler.rules.tasks import clear_and_mark
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.progress import RunProgress, Task
from scheduler.store.datasets import deliveries, events
from scheduler.store.tasks import task_instances

Producers = Sequence[ExistingRun | None]  # a tick's runs, in the order of `LanePlan.producers`


class Decision(NamedTuple):
    """What to do about one tick."""

    step: TickAction
    cleared: Sequence[Task] = ()  # of a run that is resumed, the tasks that run again


@dataclass(frozen=True, slots=True)
class LaneDecider:
    """Decides the ticks of one lane of a backfill."""

    backfill_id: int
    options: Options
    lane: LanePlan
    graph: Graph  # of the lane's version

    @property
    def inputs(self) -> set[str]:
        """The URIs of the datasets that the lane's DAG is scheduled on."""
        datasets = self.graph.head.datasets
        return set(datasets.condition.uris()) if datasets else set()

    def decide(
        self,
        conn: Connection,
        own: ExistingRun | None,
        producers: Producers,
        expected: Collection[str] = (),
    ) -> Decision:
        """Decide a tick. In a preview, `expected` has the datasets that producers would emit."""
        rerun = [run if run and run.backfill_id == self.backfill_id else None for run in producers]
        new_input = any(rerun)
        if new_input and own and self.options.resume:
            # A resumed producer emits nothing for the tasks that it keeps.
            new_input = own.id is not None and bool(
                self.inputs.intersection(expected)
                or {*self.input_events(conn, rerun)}
                - {*deliveries.consumed_ids(conn, [own.id])[own.id]}
            )
        step = rules.decide_tick(self.options, own, producers, new_input)
        if step != TickAction.RESUME:
            return Decision(step)
        assert own and own.id
        progress = RunProgress(self.graph, task_instances.load_tasks(conn, [own.id])[own.id])
        cleared = clear_and_mark.to_clear(progress, self.clear_request(own.id)).tasks(progress)
        return Decision(step if cleared else TickAction.LEAVE, cleared)

    def clear_request(self, run: int) -> Clear:
        """Return the request that resumes a run from its failed tasks."""
        return Clear(self.lane.dag_id, run, f"backfill {self.backfill_id}", failed=True)

    def input_events(self, conn: Connection, producers: Producers) -> tuple[int, ...]:
        """Return the ids of the newest events that the producers' runs emitted for this lane."""
        inputs = self.inputs
        latest = {
            (dag_id, event.task_id, event.uri): event.id
            for dag_id, run in zip(self.lane.producers, producers, strict=True)
            if run and run.run_id
            for event in events.emitted_by(conn, dag_id, run.run_id)
            if event.uri in inputs
        }
        return tuple(latest.values())
