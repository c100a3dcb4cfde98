"""Starts a backfill's runs, by moving each DAG's lane along the ticks as run slots come free."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from scheduler.loop.backfills.active import count_run
from scheduler.loop.backfills.tick_decisions import LaneDecider, Producers
from scheduler.loop.passes import Pass
from scheduler.loop.runs import clearing, new_runs
from scheduler.loop.state import Dag, Lane, Run
from scheduler.loop.transaction import Transaction
from scheduler.rules.access.grants import identity_of
from scheduler.rules.backfills import ExistingRun, TickAction
from scheduler.rules.runs.gate import Firing, tick_run_id
from scheduler.rules.schedules.schedule import Tick
from scheduler.rules.states import Outcome, RunState, RunType
from scheduler.rules.tasks.progress import RunProgress
from scheduler.store import backfills
from scheduler.store.backfills import BackfillRow
from scheduler.store.containment import repairs
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances

# Ticks read at once while passing over those that already have a run.
_PAGE = 500

_TickRuns = tuple[Tick, ExistingRun | None, Producers]  # the lane's own run, and its producers'


class _Taken(NamedTuple):
    """A tick that is to run."""

    action: TickAction
    tick: Tick
    own: ExistingRun | None
    producers: Producers


def trigger_id(backfill_id: int) -> str:
    """Return the name that a backfill has in the history."""
    return f"backfill-{backfill_id}"


def within_limits(dag: Dag, queued: Iterable[RunRow]) -> Iterator[RunRow]:
    """Yield the queued runs that can start, in order, without exceeding their backfills' limits."""
    room = {
        lane.backfill.row.id: limit - len(lane.active & dag.running.keys())
        for lane in dag.lanes
        if (limit := lane.backfill.row.plan.options.max_active_runs)
    }
    for run in queued:
        if run.backfill_id in room:
            if room[run.backfill_id] <= 0:
                continue
            room[run.backfill_id] -= 1
        yield run


def fire(p: Pass, lane: Lane, run_slots: int) -> tuple[list[Firing], list[RunRow]]:
    """Return firings for the next ticks without a run, and the runs queued to be reprocessed."""
    backfill, options = lane.backfill, lane.backfill.row.plan.options
    if options.max_active_runs:
        run_slots = min(run_slots, options.max_active_runs - len(lane.active))
    if not backfill.series.page(lane.row.position, 1):
        p.backfills.end_if_done(p, backfill)
        return [], []
    return _start(p, lane, _take_ticks(p, lane, run_slots))


def _take_ticks(tx: Transaction, lane: Lane, most: int) -> list[_Taken]:
    """Move the lane's position on, until so many ticks are to run or one has to wait."""
    decider = _decider(tx, lane)
    taken: list[_Taken] = []
    for size in (most, _PAGE) if most > 0 else ():
        for tick, own, producers in _next_ticks(tx, lane, size):
            if (action := decider.decide(tx.conn, own, producers).step) == TickAction.WAIT:
                return taken
            lane.row.position = tick.at
            if action == TickAction.LEAVE:
                lane.row.left_alone += 1
            elif action == TickAction.BLOCKED:
                lane.row.blocked += 1
                reason = "a run of a DAG that feeds it did not succeed"
                _record(tx, lane, tick, Outcome.SKIPPED, reason)
            else:
                taken.append(_Taken(action, tick, own, producers))
            if len(taken) == most:
                return taken
    return taken


def _next_ticks(tx: Transaction, lane: Lane, size: int) -> Iterable[_TickRuns]:
    """Return the next ticks that the lanes of all producers have passed."""
    series = lane.backfill.series
    above = [lane.backfill.lanes[dag_id] for dag_id in lane.plan.producers]
    page = [
        tick
        for tick in series.page(lane.row.position, size)
        if all(series.has_passed(other.decided, tick.at) for other in above)
    ]
    return _runs_of(tx, lane, page) if page else []


def _runs_of(tx: Transaction, lane: Lane, page: list[Tick]) -> Iterable[_TickRuns]:
    tx.flush()
    above = (lane.backfill.lanes[dag_id] for dag_id in lane.plan.producers)
    own, *others = (backfills.existing(tx.conn, each.plan, page) for each in (lane, *above))
    return ((tick, own.get(tick.at), [found.get(tick.at) for found in others]) for tick in page)


def _start(p: Pass, lane: Lane, taken: list[_Taken]) -> tuple[list[Firing], list[RunRow]]:
    plan, row, decider = lane.plan, lane.backfill.row, _decider(p, lane)
    firings, again = [], {}
    for each in taken:
        if each.own and each.own.id:
            again[each.own.id] = each
            continue
        name = trigger_id(row.id), RunType.BACKFILL, tick_run_id(plan.clock, each.tick.at)
        firing = Firing(
            *(plan.dag_id, *name, each.tick.dates, plan.clock, each.tick.at),
            event_ids=decider.input_events(p.conn, each.producers),
            backfill_id=row.id,
            principal=row.plan.person,
            pin=(plan.version_id, plan.snapshot),
        )
        firings.append(firing)
    return firings, _reprocess(p, lane, again) if again else []


def _reprocess(p: Pass, lane: Lane, taken: dict[int, _Taken]) -> list[RunRow]:
    """Queue existing runs again, either whole or from their failed tasks."""
    decider, pin = _decider(p, lane), (lane.plan.version_id, lane.plan.snapshot)
    if whole := [id_ for id_, each in taken.items() if each.action == TickAction.REPROCESS]:
        task_instances.reset_all_tasks(p.conn, whole)
    rows, backfill = dag_runs.load(p.conn, taken), lane.backfill.row
    for run in rows:
        action, tick, _, producers = taken[run.id]
        if action == TickAction.RESUME:
            _resume(p, decider, run)
        else:
            run.version_id, run.snapshot = pin
            run.first_version_id = run.first_snapshot = run.started_at = None
            p.consume_events(run, decider.input_events(p.conn, producers))
        run.state, run.backfill_id, run.live_again = RunState.QUEUED, backfill.id, False
        run.timed_from = run.ended_at = run.error = None
        run.principal = identity_of(p.state.dag_of(run).stored.head, None, backfill.plan.person)
        p.save_run(run)
        lane.active.add(run.id)
        reason = "resumed" if action == TickAction.RESUME else "reprocessed"
        _record(p, lane, tick, Outcome.STARTED, reason, run.run_id)
    return rows


def _resume(p: Pass, decider: LaneDecider, row: RunRow) -> None:
    pin = decider.lane.version_id, decider.lane.snapshot
    had = (row.version_id, row.snapshot) if row.version_id and row.snapshot else pin
    (graph, code), tasks = p.version(had), task_instances.load_tasks(p.conn, [row.id])[row.id]
    run = Run(row, RunProgress(graph, tasks), code, [])
    clearing.reset_tasks(p, run, decider.clear_request(row.id), pin)
    p.save_tasks(run)
    if not any(task.started_at for task in run.progress):
        row.started_at = None


def run_ended(p: Pass, dag: Dag, run: RunRow) -> None:
    """Count the run in its backfill, if it has one, and let the lanes that waited for it go on."""
    for each in dag.lanes:
        p.backfills.mark_dirty(each.backfill)
    if run.backfill_id is None:
        return
    if p.state.is_backfill_set_aside(run.backfill_id):
        repairs.count_in_lane(p.conn, run.backfill_id, run.dag_id, run.state)
    elif row := p.backfills.row_of(p, run):
        subject = p.backfills.by_id.get(row.id) or run
        p.step("counting a run", subject, partial(_count_ended, p, row, run))


def _count_ended(p: Pass, row: BackfillRow, run: RunRow) -> None:
    if (lane := p.backfills.lane_of(run.dag_id, row.id)) is None:
        if row.state == RunState.CANCELLED:
            count_run(p, row, run, +1)
    elif run.id in lane.active:
        lane.active.remove(run.id)
        count_run(p, row, run, +1)
        if run.state == RunState.SUCCESS:
            for dag_id in row.plan.consumers_of(run.dag_id):
                _unblock(p, lane.backfill.lanes[dag_id], run)
        p.backfills.end_if_done(p, lane.backfill)


def _unblock(p: Pass, lane: Lane, producer: RunRow) -> None:
    """Queue a run for the tick of a producer's success, if the lane has passed it without one."""
    series, dag = lane.backfill.series, p.state.dags[lane.plan.dag_id]
    tick = series.tick_of(producer.tick, producer.logical_date)
    if not (tick and series.has_passed(lane.row.position, tick.at)) or dag.stored.retired_at:
        return
    p.emitted.store_backfilled(p)  # the producer's last events are among these
    [(_, own, producers)] = _runs_of(p, lane, [tick])
    counted = _counted_as(p, lane, tick, own)
    if not (counted and all(run and run.state == RunState.SUCCESS for run in producers)):
        return
    action = _decider(p, lane).decide(p.conn, own, producers).step
    if counted == TickAction.BLOCKED:
        lane.row.blocked -= 1
    elif action.runs and producer.is_backfill:  # or else its live events start the consumer
        lane.row.left_alone -= 1
    else:
        return
    if action.runs:
        _queue(p, lane, _Taken(action, tick, own, producers))
    else:
        lane.row.left_alone += 1
        _record(p, lane, tick, Outcome.FOLDED, "the tick already has a run", own and own.run_id)
    p.save_lane(lane.row)


def _counted_as(
    tx: Transaction, lane: Lane, tick: Tick, own: ExistingRun | None
) -> TickAction | None:
    """Return whether a tick that the lane has passed was blocked or left alone. None if it ran."""
    row = lane.backfill.row
    if own and own.backfill_id == row.id:
        return None
    outcome = backfills.last_outcome(tx.conn, lane.plan.dag_id, trigger_id(row.id), tick.at)
    # With no run, it can only have been blocked, even if the history has been pruned.
    is_missing = outcome is None and own is None and row.plan.options.reprocess != "failed-only"
    if outcome in (Outcome.SKIPPED, Outcome.REFUSED) or is_missing:
        return TickAction.BLOCKED if lane.row.blocked else None
    is_older = own is None or (own.id is not None and (own.backfill_id or 0) < row.id)
    return TickAction.LEAVE if outcome is None and is_older and lane.row.left_alone else None


def _queue(p: Pass, lane: Lane, taken: _Taken) -> None:
    """Store the tick's run as queued, since the lane will not come back to it."""
    firings, rows = _start(p, lane, [taken])
    for firing in firings:
        if new_runs.refusal(p, firing):
            lane.row.blocked += 1
            continue
        dag_runs.create(p.conn, [run := new_runs.row_for(p.state, firing, p.now)])
        p.consume_events(run, firing.event_ids)
        p.record_firing(firing, Outcome.STARTED, "its producers have succeeded", run.run_id)
        lane.active.add(run.id)
        rows.append(run)
    for run in rows:
        p.state.dag_of(run).classify(run)


def _decider(tx: Transaction, lane: Lane) -> LaneDecider:
    graph = tx.version((lane.plan.version_id, lane.plan.snapshot)).graph
    return LaneDecider(lane.backfill.row.id, lane.backfill.row.plan.options, lane.plan, graph)


def _record(
    tx: Transaction, lane: Lane, tick: Tick, outcome: Outcome, why: str, run_id: str | None = None
) -> None:
    name, ticks = trigger_id(lane.backfill.row.id), (tick.at, tick.at)
    tx.record_history(lane.plan.dag_id, name, outcome, why, run_id=run_id, ticks=ticks)
