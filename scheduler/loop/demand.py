"""Starts the runs that demand asks for (Tap, Pulse, Wave and Tide), and tracks their freshness."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial

from msgspec import structs

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.timetables.demand_windows import check_windows
from scheduler.errors import UserError
from scheduler.loop.access import AccessChecks
from scheduler.loop.state import Dag, State
from scheduler.loop.tasks.slots import Slots
from scheduler.loop.transaction import Transaction
from scheduler.rules.access.grants import identity_of
from scheduler.rules.containment import DEMAND, Owner
from scheduler.rules.demand.graph import REFUSED, DemandNode, Freshness
from scheduler.rules.demand.propagation import Demand, Start, available_freshness
from scheduler.rules.intervals.periods import requested_dates
from scheduler.rules.requests import ChangeDemand, SetWindow
from scheduler.rules.runs import gate
from scheduler.rules.runs.gate import Firing, numbered_run_id
from scheduler.rules.states import Outcome, RunState, RunType
from scheduler.store import demand
from scheduler.store.db import schema
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs.dag_runs import RunRow


class DemandTrigger:
    """Keeps the demand graph in step with DAGs and runs, stores it, and turns it into firings."""

    def __init__(self, state: State) -> None:
        self._state, self.graph = state, Demand()
        self._timers: dict[str, datetime | None] = {}  # by DAG, the one that was set last

    def define(self, tx: Transaction, loaded: Mapping[str, StoredDag]) -> None:
        """Put new or edited DAGs in the graph.

        A DAG whose demand is set aside gets no demand or freshness, and keeps its stored state.
        """
        defined, owners = definitions(loaded), {}
        for dag_id, (head, version, is_retired) in defined.items():
            if self._is_set_aside(dag_id):
                defined[dag_id] = structs.replace(head, demand=None), version, is_retired
            elif dag_id not in self.graph.nodes:
                owners[dag_id] = Owner.trigger(dag_id, DEMAND)
        load = partial(demand.load, tx.conn, strict=True)
        stored = tx.load("loading its demand", owners, lambda ids: load(ids).items())
        self.graph.define(defined, dict(stored))
        for node in self.graph.changed:
            if node.cycle and node.state.standing:
                refusal = node.dag_id, RunType.DEMAND, Outcome.REFUSED, node.cycle_in_words()
                tx.step("refusing its demand", _owner(node), partial(tx.record_history, *refusal))

    def _is_set_aside(self, dag_id: str) -> bool:
        """Return whether the DAG's demand or definition is set aside, and not merely the DAG."""
        aside = self._state.set_aside
        return bool(aside) and not aside.isdisjoint(
            (Owner.trigger(dag_id, DEMAND), Owner("definition", dag_id))
        )

    def save(self, tx: Transaction) -> None:
        """Store the nodes that have changed, and set timers for those that wait for a time."""

        def store(nodes: Sequence[DemandNode]) -> None:
            for node in nodes:
                tx.changes.put(schema.demand, demand.row_of(node))

        if self.graph.changed:
            changed = [node for node in self.graph.changed if not self._is_set_aside(node.dag_id)]
            tx.steps("saving its demand", changed, _owner, store)
        for node, at in self.graph.wake_at.items():
            if at and at != self._timers.get(node.dag_id):
                self._state.timers.set(at, node)
            self._timers[node.dag_id] = at
        self.graph.changed.clear()
        self.graph.wake_at.clear()

    def set_freshness(self, run: RunRow, now: datetime) -> None:
        """Give a run its freshness. A cleared run keeps that of the tasks that do not run again."""
        if run.freshness is None and not run.is_backfill:
            fresh = available_freshness(self.graph.nodes[run.dag_id], now)
            run.freshness, run.window = fresh or (None, None)

    def run_began(self, run: RunRow, now: datetime) -> None:
        """Tell the demand graph that a run has started, unless it is a backfill's."""
        if not run.is_backfill:
            self.graph.began(self.graph.nodes[run.dag_id], freshness_of(run), now)

    def run_ended(self, run: RunRow, now: datetime) -> None:
        """Tell the demand graph how a run ended, unless it is a backfill's or never started."""
        node = self.graph.nodes[run.dag_id]
        if run.is_backfill or run.version_id is None:
            return
        if run.state == RunState.SUCCESS:
            self.graph.succeeded(node, freshness_of(run))
        else:
            self.graph.failed(node, freshness_of(run), run.run_id, now)

    def run_refused(self, dag_id: str, now: datetime) -> None:
        """Count a refused run as a failure, which blocks the DAGs below it and slows a Wave."""
        node = self.graph.nodes[dag_id]
        self.graph.failed(node, node.state.started, REFUSED, now)

    def retry_refused(self, access: AccessChecks) -> None:
        """Try again the DAGs whose runs were refused, and which have since been granted access."""
        for node in self.graph.nodes.values():
            if node.state.failed_run == REFUSED:
                head = self._state.dags[node.dag_id].stored.head
                if not access.refusal(head, identity_of(head, None)):
                    self.graph.retry(node)

    def fire(self, tx: Transaction, slots: Slots) -> list[Firing]:
        """Pass demand through the graph, and return a firing for each DAG that is to run."""
        firings: dict[DemandNode, Firing] = {}

        def blocked_by(node: DemandNode) -> gate.BlockReason | None:
            if node in firings:
                return gate.BlockReason.BUSY
            dag = self._state.dags[node.dag_id]
            return block_reason(dag, slots.run_counts(dag))

        def follow(visit: Callable[[], Start | None]) -> None:
            if (start := visit()) and (firing := self._firing(tx, start)):
                firings[start.node] = firing

        for node, visit in self.graph.settle(tx.now, blocked_by):
            if not self._state.is_set_aside(node.dag_id, DEMAND):
                tx.step("following its demand", _owner(node), partial(follow, visit))
        return list(firings.values())

    def _firing(self, tx: Transaction, start: Start) -> Firing | None:
        node, fresh, cause, passes = start
        name, as_of = node.dag_id, f"fresh as of {fresh.at.isoformat(timespec='seconds')}"
        if passes:
            reason = f"passed, since no source has emitted an event; {as_of}"
            tx.record_history(name, RunType.DEMAND, Outcome.SKIPPED, reason)
            return None
        stored = self._state.dags[name].stored
        dates = requested_dates(stored.head, stored.schedule, None, tx.now)
        run_id = numbered_run_id(RunType.DEMAND, tx.now, int.from_bytes(os.urandom(5)))
        return Firing(name, DEMAND, RunType.DEMAND, run_id, dates, reason=f"{cause}; {as_of}")

    def change(self, dag: Dag, request: ChangeDemand, now: datetime) -> None:
        """Grant a request to tap, pulse, sleep or wake a DAG, or to set its standing demand."""
        graph, node = self.graph, self.graph.nodes[dag.dag_id]
        if node.cycle and (request.standing or request.verb in ("tap", "pulse", "wake")):
            raise UserError(node.cycle_in_words())
        match request.verb:
            case "tap":
                graph.pull(node)
            case "pulse":
                graph.target(node, now)
            case "stand":
                graph.set_standing(node, request.standing)
            case "sleep":
                graph.sleep(node)
            case "wake":
                graph.wake(node)

    def set_window(self, dag: Dag, request: SetWindow) -> None:
        """Grant a request to add or remove one of a DAG's windows."""
        node, name = self.graph.nodes[dag.dag_id], request.name
        if request.window:
            try:
                check_windows([*node.windows, request.window])
            except DefinitionError as error:
                raise UserError(str(error)) from None
            node.state.windows.append(request.window)
        elif any(window.name == name for window in node.state.windows):
            node.state.windows = [window for window in node.state.windows if window.name != name]
        elif any(window.name == name for window in node.windows):
            raise UserError(f"Window {name!r} is declared in {dag.stored.file}. Remove it there.")
        else:
            hint = did_you_mean(name, (window.name for window in node.windows))
            raise UserError(f"DAG {dag.dag_id!r} has no window {name!r}.{hint}")
        self.graph.change(node)


def definitions(loaded: Mapping[str, StoredDag]) -> dict[str, tuple[DagSettings, int, bool]]:
    """Return what `Demand.define` takes of each DAG: its settings, version and retirement."""
    return {id_: (d.head, d.version_id, bool(d.retired_at)) for id_, d in loaded.items()}


def block_reason(dag: Dag, counts: gate.RunCounts) -> gate.BlockReason | None:
    """Return why demand may not start the DAG. It waits for any unfinished run, even if queued."""
    occupied = counts.occupied + dag.queued + counts.blocked
    return gate.block_reason(counts._replace(occupied=occupied), automatic=True, alone=True)


def freshness_of(run: RunRow) -> Freshness | None:
    """Return the freshness that the run was given when it started."""
    return Freshness(run.freshness, run.window or 0) if run.freshness else None


def _owner(node: DemandNode) -> Owner:
    return Owner.trigger(node.dag_id, DEMAND)
