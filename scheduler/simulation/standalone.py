"""Spares a simulation its passes for the DAGs that only follow their own clocks."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta

from dag_parser.spec.dag import DagSettings
from scheduler.loop.runs import new_runs
from scheduler.loop.schedules import dag_schedule
from scheduler.loop.state import Dag, State
from scheduler.rules.demand.graph import DemandGraph
from scheduler.rules.runs import gate
from scheduler.rules.schedules import continuous, ticks
from scheduler.rules.states import RunState
from scheduler.store.runs.dag_runs import RunRow

# The settings that tie a DAG to no other, and that change nothing for runs which succeed in turn.
_OWN_SETTINGS = (
    *("description", "tags", "dialect", "previous_ids", "defined_as", "partitions"),
    *("clock", "timezone", "start_date", "end_date", "start_moves", "starts_paused"),
    *("max_active_runs", "max_active_tasks", "libraries", "unshared_libraries"),
    *("fail_fast", "pause_after_failures", "run_timeout", "callbacks"),
)


class StandaloneDags:
    """Starts the runs of idle DAGs that have only a clock, and that no other DAG follows.

    While each such run ends before the next tick, the schedule's rule alone decides what happens,
    which costs a tenth of the passes. At any other tick, the DAG goes back to the engine.
    """

    def __init__(self, duration_of: Callable[[str], timedelta], needing_runs: set[str]) -> None:
        self._duration_of, self._needing_runs = duration_of, needing_runs
        self._eligible: set[Dag] = set()
        self._ticks: list[tuple[datetime, str]] = []
        self._last_runs: dict[str, RunRow] = {}

    def begin(self, state: State) -> None:
        """Find the DAGs that stand alone."""
        excluded: set[str | None] = {*self._needing_runs}
        for dag in state.dags.values():
            for spec in (trigger.row.spec for trigger in dag.triggers.values()):
                excluded |= {dag.dag_id, spec.upstream_dag, spec.fired_dag(dag.dag_id)}
        self._eligible = {
            dag
            for dag in state.dags.values()
            if dag.dag_id not in excluded and _has_only_a_clock(dag)
        }

    def take(self, state: State, dags: Iterable[Dag], demand: DemandGraph) -> None:
        """Take from the engine those of these DAGs that stand alone and only wait for a tick."""
        for dag in filter(self._eligible.__contains__, dags):
            is_busy = dag.unfinished_runs() or dag.queued or dag.lanes or dag in state.dirty_dags
            if dag.wake_at and not (is_busy or demand.nodes[dag.dag_id].wants):
                heapq.heappush(self._ticks, (dag.wake_at, dag.dag_id))
                dag.wake_at = None  # so the engine ignores its timer

    def next_at(self) -> datetime | None:
        """Return when the next of its ticks is due."""
        return self._ticks[0][0] if self._ticks else None

    def start_runs(self, state: State, now: datetime) -> Iterator[tuple[RunRow, datetime]]:
        """Yield the runs of the ticks that are due, each with its end."""
        while self.next_at() == now:
            dag = state.dags[heapq.heappop(self._ticks)[1]]
            assert dag.stored.schedule
            free = gate.free_run_slots(dag.run_counts(), automatic=True)
            step = ticks.advance(dag.stored.schedule, dag.cursor, now, free, dag.paused_at)
            ends_at = now + self._duration_of(dag.dag_id)
            if len(step.fire) != 1 or step.dropped or not step.wake_at or step.wake_at <= ends_at:
                dag.wake_at = now
                state.timers.set(now, dag)
                continue
            dag.cursor = step.cursor
            heapq.heappush(self._ticks, (step.wake_at, dag.dag_id))
            row = new_runs.row_for(state, dag_schedule.firing_of(dag, step.fire[0]), now)
            row.state, row.ended_at = RunState.SUCCESS, ends_at
            self._last_runs[dag.dag_id] = row
            yield row, ends_at

    def stop_at(self, end: datetime) -> None:
        """Mark the runs that outlast the simulation as running."""
        for run in self._last_runs.values():
            if run.ended_at and run.ended_at > end:
                run.state, run.ended_at = RunState.RUNNING, None


def _has_only_a_clock(dag: Dag) -> bool:
    head, schedule = dag.stored.head, dag.stored.schedule
    if not schedule or schedule.clock.wait or continuous.is_continuous(schedule):
        return False
    plain = DagSettings(dag.dag_id, **{name: getattr(head, name) for name in _OWN_SETTINGS})
    return head == plain and not (dag.pruned or dag.stored.edited or dag.stored.retired_at)
