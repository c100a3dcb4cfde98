"""The demand trigger, and the freshness of every run."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from msgspec import structs

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.timetables.demand_windows import check_windows
from scheduler.errors import UserError
from scheduler.loop import access
from scheduler.loop.passes import Pass
from scheduler.loop.state import Dag
from scheduler.rules.access.grants import identity_of
from scheduler.rules.containment import DEMAND, Owner
from scheduler.rules.demand.graph import REFUSED, DemandNode, Freshness
from scheduler.rules.demand.propagation import Start, available_freshness
from scheduler.rules.requests import ChangeDemand, SetWindow
from scheduler.rules.runs import gate
from scheduler.rules.runs.gate import Firing, numbered_run_id
from scheduler.rules.schedules.schedule import manual_dates
from scheduler.rules.states import Outcome, RunState, RunType
from scheduler.store import demand
from scheduler.store.db import schema
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs.dag_runs import RunRow


def heads(loaded: Mapping[str, StoredDag]) -> dict[str, tuple[DagSettings, int, bool]]:
    return {id_: (d.head, d.version_id, bool(d.retired_at)) for id_, d in loaded.items()}


def define(p: Pass, loaded: Mapping[str, StoredDag]) -> None:
    """A DAG whose demand is set aside has none, and no freshness. Its stored state is kept."""
    defined, owners = heads(loaded), {}
    for dag_id, (head, version, is_retired) in defined.items():
        if _is_set_aside(p, dag_id):
            defined[dag_id] = structs.replace(head, demand=None), version, is_retired
        elif dag_id not in p.state.demand.nodes:
            owners[dag_id] = Owner.trigger(dag_id, DEMAND)
    stored = p.load(
        "loading its demand", owners, lambda ids: demand.load(p.conn, ids, strict=True).items()
    )
    p.state.demand.define(defined, dict(stored))
    for node in p.state.demand.changed:
        if node.cycle and node.state.standing:
            refusal = node.dag_id, RunType.DEMAND, Outcome.REFUSED, node.cycle_in_words()
            p.step("refusing its demand", _owner(node), partial(p.record_history, *refusal))


def _owner(node: DemandNode) -> Owner:
    return Owner.trigger(node.dag_id, DEMAND)


def _is_set_aside(p: Pass, dag_id: str) -> bool:
    """Of a DAG that is set aside, freshness is still kept while it can be."""
    aside = p.state.set_aside
    return bool(aside) and not aside.isdisjoint(
        (Owner.trigger(dag_id, DEMAND), Owner("definition", dag_id))
    )


def save(p: Pass) -> None:
    graph = p.state.demand

    def store(nodes: Sequence[DemandNode]) -> None:
        for node in nodes:
            p.changes.put(schema.demand, demand.row_of(node))

    if graph.changed:
        changed = [node for node in graph.changed if not _is_set_aside(p, node.dag_id)]
        p.steps("saving its demand", changed, _owner, store)
    for node, at in graph.wake_at.items():
        dag = p.state.dags[node.dag_id]
        if at and at != dag.demand_at:
            p.state.timers.set(at, node)
        dag.demand_at = at
    graph.changed.clear()
    graph.wake_at.clear()


def stamp(p: Pass, run: RunRow) -> None:
    """A run that is cleared keeps the freshness of the tasks that do not run again."""
    if run.freshness is None and not run.is_backfill:
        fresh = available_freshness(p.state.demand.nodes[run.dag_id], p.now)
        run.freshness, run.window = fresh or (None, None)


def run_began(p: Pass, run: RunRow) -> None:
    if not run.is_backfill:
        p.state.demand.began(p.state.demand.nodes[run.dag_id], _freshness(run), p.now)


def run_ended(p: Pass, run: RunRow) -> None:
    node = p.state.demand.nodes[run.dag_id]
    if run.is_backfill or run.version_id is None:
        return
    if run.state == RunState.SUCCESS:
        p.state.demand.succeeded(node, _freshness(run))
    else:
        p.state.demand.failed(node, _freshness(run), run.run_id, p.now)


def refused(p: Pass, dag: Dag) -> None:
    """It counts as a failure, so what is below is blocked, and a Wave backs off."""
    node = p.state.demand.nodes[dag.dag_id]
    p.state.demand.failed(node, node.state.started, REFUSED, p.now)


def retry_refused(p: Pass) -> None:
    for node in p.state.demand.nodes.values():
        if node.state.failed_run == REFUSED:
            head = p.state.dags[node.dag_id].stored.head
            if not access.refusal(p, head, identity_of(head, None)):
                p.state.demand.retry(node)


def _freshness(run: RunRow) -> Freshness | None:
    return Freshness(run.freshness, run.window or 0) if run.freshness else None


def block_reason(dag: Dag, standing: gate.RunCounts) -> gate.BlockReason | None:
    """Demand waits for every unfinished run, even one that holds no place."""
    occupied = standing.occupied + dag.queued + standing.parked
    return gate.block_reason(standing._replace(occupied=occupied), automatic=True, alone=True)


def fire(p: Pass) -> list[Firing]:
    firings: dict[DemandNode, Firing] = {}

    def hold(node: DemandNode) -> gate.BlockReason | None:
        dag = p.state.dags[node.dag_id]
        return gate.BlockReason.BUSY if node in firings else block_reason(dag, p.run_counts(dag))

    def follow(visit: Callable[[], Start | None]) -> None:
        if (start := visit()) and (firing := _firing(p, start)):
            firings[start.node] = firing

    for node, visit in p.state.demand.settle(p.now, hold):
        if not p.state.is_set_aside(node.dag_id, DEMAND):
            p.step("following its demand", _owner(node), partial(follow, visit))
    return list(firings.values())


def _firing(p: Pass, start: Start) -> Firing | None:
    node, fresh, cause, passes = start
    as_of = f"fresh as of {fresh.at.isoformat(timespec='seconds')}"
    if passes:
        reason = f"passed, since no source has emitted an event; {as_of}"
        p.record_history(node.dag_id, RunType.DEMAND, Outcome.SKIPPED, reason)
        return None
    dates = manual_dates(p.state.dags[node.dag_id].stored.schedule, p.now)
    run_id = numbered_run_id(RunType.DEMAND, p.now, int.from_bytes(os.urandom(5)))
    return Firing(node.dag_id, DEMAND, RunType.DEMAND, run_id, dates, reason=f"{cause}; {as_of}")


def want(p: Pass, dag: Dag, request: ChangeDemand) -> None:
    graph, node = p.state.demand, p.state.demand.nodes[dag.dag_id]
    asks = request.standing or request.verb in ("tap", "pulse", "wake")
    if asks and node.cycle:
        raise UserError(node.cycle_in_words())
    match request.verb:
        case "tap":
            graph.pull(node)
        case "pulse":
            graph.target(node, p.now)
        case "stand":
            graph.stand(node, request.standing)
        case "sleep":
            graph.sleep(node)
        case "wake":
            graph.wake(node)


def set_window(p: Pass, dag: Dag, request: SetWindow) -> None:
    node, name = p.state.demand.nodes[dag.dag_id], request.name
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
    p.state.demand.change(node)
