"""Decides what a backfill does about a tick, given the stored runs, for the leader and previews."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from scheduler.rules import backfills as rules
from scheduler.rules.backfills import ExistingRun, LanePlan, Options, TickAction
from scheduler.rules.datasets.lineage import scheduled_on
from scheduler.rules.intervals.periods import Coverage
from scheduler.rules.requests import Clear
from scheduler.rules.schedules.schedule import Tick
from scheduler.rules.tasks import clear_and_mark
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.progress import RunProgress, Task
from scheduler.store.datasets import deliveries, events
from scheduler.store.tasks import task_instances

Producers = Sequence[tuple[str, ExistingRun | None]]  # the DAGs and runs that feed a tick


class Decision(NamedTuple):
    """What to do about one tick."""

    step: TickAction
    cleared: Sequence[Task] = ()  # of a run that is resumed, the tasks that run again
    is_uncovered: bool = False  # it is left alone since its datasets do not cover it


@dataclass(frozen=True, slots=True)
class LaneDecider:
    """Decides the ticks of one lane of a backfill."""

    backfill_id: int
    options: Options
    lane: LanePlan
    graph: Graph  # of the lane's version

    def decide(
        self,
        conn: Connection,
        own: ExistingRun | None,
        producers: Producers,
        is_covered: Callable[[], bool],
        expected: Collection[str] = (),
    ) -> Decision:
        """Decide a tick. In a preview, `expected` has the datasets that producers would emit.

        `is_covered` says whether the DAG's datasets cover the tick, which a period needs.
        """
        rerun = [
            (name, run) for name, run in producers if run and run.backfill_id == self.backfill_id
        ]
        new_input = bool(rerun)
        if new_input and own and self.options.resume:
            # A resumed producer emits nothing for the tasks that it keeps.
            new_input = own.id is not None and bool(
                set(scheduled_on(self.graph.head)).intersection(expected)
                or {*self.input_events(conn, rerun)}
                - {*deliveries.consumed_ids(conn, [own.id])[own.id]}
            )
        above = [run for _, run in producers if run or not self.lane.own_ticks]
        step = rules.decide_tick(self.options, own, above, new_input)
        if step == TickAction.START and self.lane.own_ticks and not is_covered():
            return Decision(TickAction.LEAVE, is_uncovered=True)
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
        inputs, run_ids = set(scheduled_on(self.graph.head)), defaultdict(list)
        for dag_id, run in producers:
            if run and run.run_id:
                run_ids[dag_id].append(run.run_id)
        latest = {
            (dag_id, event.run_id, event.task_id, event.uri): event.id
            for dag_id, own in run_ids.items()
            for event in events.emitted_by(conn, dag_id, own)
            if event.uri in inputs
        }
        return tuple(latest.values())

    def is_covered(self, coverage: Coverage, tick: Tick) -> bool:
        """Return whether the datasets that the lane's DAG is scheduled on cover the tick."""
        datasets = self.graph.head.datasets
        return not (datasets and coverage.gaps(datasets.condition, tick.spans))
