"""Starts a backfill's runs, by moving each DAG's lane along the ticks as run slots come free."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple

from dag_parser.spec.datasets import PERIODS
from scheduler.loop.backfills.active import count_run
from scheduler.loop.backfills.tick_decisions import Decision, LaneDecider, Producers
from scheduler.loop.datasets import periods
from scheduler.loop.passes import Pass
from scheduler.loop.runs import clearing, new_runs
from scheduler.loop.state import Dag, Lane, Run
from scheduler.loop.transaction import Transaction
from scheduler.rules.access.grants import identity_of
from scheduler.rules.backfills import ExistingRun, TickAction
from scheduler.rules.intervals.periods import Coverage
from scheduler.rules.requests import Clear
from scheduler.rules.runs.gate import Firing, period_run_id, tick_run_id
from scheduler.rules.schedules.schedule import Tick
from scheduler.rules.spans import hull
from scheduler.rules.states import Outcome, RunState, RunType
from scheduler.rules.tasks.progress import RunProgress
from scheduler.store import backfills
from scheduler.store.backfills import BackfillRow
from scheduler.store.containment import cleanup
from scheduler.store.intervals import StoredRecords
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
    if not lane.has_more(lane.row.position):
        p.backfills.end_if_done(p, backfill)
        return [], []
    return _start(p, lane, _take_ticks(p, lane, run_slots))


def _take_ticks(p: Pass, lane: Lane, most: int) -> list[_Taken]:
    """Move the lane's position on, until so many ticks are to run or one has to wait."""
    decider = _decider(p, lane)
    taken: list[_Taken] = []
    for size in (most, _PAGE) if most > 0 else ():
        for tick, own, producers in _next_ticks(p, lane, size):
            action = _decide(p, decider, tick, own, producers).step
            if action == TickAction.WAIT:
                return taken
            lane.row.position = tick.at
            if action == TickAction.LEAVE:
                lane.row.left_alone += 1
            elif action == TickAction.BLOCKED:
                lane.row.blocked += 1
                reason = "a run of a DAG that feeds it did not succeed"
                record(p, lane, tick.at, Outcome.SKIPPED, reason)
            else:
                taken.append(_Taken(action, tick, own, producers))
            if len(taken) == most:
                return taken
    return taken


def _decide(
    p: Pass, decider: LaneDecider, tick: Tick, own: ExistingRun | None, producers: Producers
) -> Decision:
    def is_covered() -> bool:
        coverage = Coverage(p.state.data, StoredRecords(p.conn), hull(tick.spans))
        return decider.is_covered(coverage, tick)

    return decider.decide(p.conn, own, producers, is_covered)


def _next_ticks(tx: Transaction, lane: Lane, size: int) -> Iterable[_TickRuns]:
    """Return the next ticks that the lanes of all producers have passed."""
    above = [lane.backfill.lanes[dag_id] for dag_id in lane.plan.producers]

    def is_fed(tick: Tick) -> bool:
        return all(other.series.has_fed(other.decided, lane.series, tick) for other in above)

    page = list(takewhile(is_fed, islice(lane.series.after(lane.row.position), size)))
    return _runs_of(tx, lane, page) if page else []


def _runs_of(tx: Transaction, lane: Lane, page: list[Tick]) -> Iterator[_TickRuns]:
    """Yield each tick with the lane's own run for it, and the runs of its producers."""
    tx.flush()

    def existing(of: Lane, ticks: list[Tick]) -> dict[datetime, ExistingRun]:
        return backfills.existing(tx.conn, of.plan.dag_id, of.plan.clock, ticks) if ticks else {}

    above = [lane.backfill.lanes[dag_id] for dag_id in lane.plan.producers]
    alike = (each for each in (lane, *above) if each.series.own == lane.series.own)
    paged = {each: existing(each, page) for each in alike}
    for tick in page:
        producers: list[tuple[str, ExistingRun | None]] = []
        for other in above:
            ticks = other.series.feeding(lane.series, tick)
            found = paged[other] if other in paged else existing(other, ticks)
            producers += ((other.plan.dag_id, found.get(each.at)) for each in ticks)
        yield tick, paged[lane].get(tick.at), producers


def _start(p: Pass, lane: Lane, taken: list[_Taken]) -> tuple[list[Firing], list[RunRow]]:
    again = {each.own.id: each for each in taken if each.own and each.own.id}
    new = (each for each in taken if not (each.own and each.own.id))
    firings = [firing_for(lane, each.tick, _input_events(p, lane, each)) for each in new]
    return firings, _reprocess(p, lane, again) if again else []


def _input_events(tx: Transaction, lane: Lane, taken: _Taken) -> tuple[int, ...]:
    decider = _decider(tx, lane)
    if lane.plan.clock in PERIODS:
        return periods.input_events(tx.conn, decider.graph.head, taken.tick.spans)
    return decider.input_events(tx.conn, taken.producers)


def firing_for(lane: Lane, tick: Tick, event_ids: tuple[int, ...]) -> Firing:
    """Return the firing of a lane's tick that has no run."""
    plan, row, clock = lane.plan, lane.backfill.row, lane.plan.clock
    run_id = period_run_id(clock, tick) if clock in PERIODS else tick_run_id(clock, tick.at)
    return Firing(
        *(plan.dag_id, row.trigger_id, RunType.BACKFILL, run_id, tick.dates, clock, tick.at),
        conf=row.plan.conf or "{}",
        event_ids=event_ids,
        reason=f"asked for by {row.plan.by}",
        backfill_id=row.id,
        principal=row.plan.person,
        pin=(plan.version_id, plan.snapshot),
        spans=tick.spans,
    )


def _reprocess(p: Pass, lane: Lane, taken: dict[int, _Taken]) -> list[RunRow]:
    """Queue existing runs again, either whole or from their failed tasks."""
    rows = dag_runs.load(p.conn, taken)
    start_over(p, lane, [run for run in rows if taken[run.id].action == TickAction.REPROCESS])
    for run in rows:
        if is_resumed := taken[run.id].action == TickAction.RESUME:
            clear_tasks(p, lane, run, [_decider(p, lane).clear_request(run.id)])
        else:
            p.consume_events(run, _input_events(p, lane, taken[run.id]))
        queue_again(p, lane, run, taken[run.id].tick.at, "resumed" if is_resumed else "reprocessed")
    return rows


def start_over(tx: Transaction, lane: Lane, runs: Sequence[RunRow]) -> None:
    """Make every task of these ended runs pending, on the lane's code."""
    if runs:
        tx.flush()
        task_instances.reset_all_tasks(tx.conn, [run.id for run in runs])
    for run in runs:
        run.version_id, run.snapshot = lane.plan.version_id, lane.plan.snapshot
        run.first_version_id = run.first_snapshot = run.started_at = None


def clear_tasks(p: Pass, lane: Lane, row: RunRow, requests: Iterable[Clear]) -> bool:
    """Clear some tasks of an ended run onto the lane's code. Return whether there were any."""
    pin = lane.plan.version_id, lane.plan.snapshot
    had = (row.version_id, row.snapshot) if row.version_id and row.snapshot else pin
    (graph, code), tasks = p.version(had), task_instances.load_tasks(p.conn, [row.id])[row.id]
    run = Run(row, RunProgress(graph, tasks), code, [])
    cleared = [task for request in requests for task in clearing.reset_tasks(p, run, request, pin)]
    p.save_tasks(run)
    if not any(task.started_at for task in run.progress):
        row.started_at = None
    return bool(cleared)


def queue_again(p: Pass, lane: Lane, run: RunRow, tick: datetime, reason: str) -> None:
    """Queue an ended run as one of the lane's, once its tasks have been reset."""
    backfill, before = lane.backfill.row, p.backfills.lane_of(run.dag_id, run.backfill_id)
    if before and before.backfill.row.plan.repair and run.state != RunState.SUCCESS:
        # That repair finds its failures by their `backfill_id`, which is about to change.
        before.row.block_readers(run.covered)
        p.save_lane(before.row)
    run.state, run.backfill_id, run.live_again = RunState.QUEUED, backfill.id, False
    run.timed_from = run.ended_at = run.error = None
    run.conf = backfill.plan.conf or run.conf
    run.principal = identity_of(p.state.dag_of(run).stored.head, None, backfill.plan.person)
    p.save_run(run)
    lane.active.add(run.id)
    record(p, lane, tick, Outcome.STARTED, f"{reason}; asked for by {backfill.plan.by}", run.run_id)


def run_ended(p: Pass, dag: Dag, run: RunRow) -> None:
    """Count the run in its backfill, if it has one, and let the lanes that waited for it go on."""
    for each in dag.lanes:
        p.backfills.mark_dirty(each.backfill)
    if run.backfill_id is None:
        return
    if p.state.is_backfill_set_aside(run.backfill_id):
        cleanup.count_in_lane(p.conn, run.backfill_id, run.dag_id, run.state)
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
                consumer = lane.backfill.lanes[dag_id]
                for tick in _ticks_fed(lane, consumer, run):
                    _unblock(p, consumer, tick, run)
        p.backfills.end_if_done(p, lane.backfill)


def _ticks_fed(lane: Lane, consumer: Lane, run: RunRow) -> list[Tick]:
    if lane.series.own != consumer.series.own:
        return consumer.series.over(run.covered)
    return [tick] if (tick := lane.series.tick_of(run.tick, run.logical_date)) else []


def _unblock(p: Pass, lane: Lane, tick: Tick, producer: RunRow) -> None:
    """Queue a run for a tick that a producer's success feeds, if the lane passed it without one."""
    is_retired = p.state.dags[lane.plan.dag_id].stored.retired_at
    if is_retired or not lane.series.has_passed(lane.row.position, tick.at):
        return
    p.emitted.store_backfilled(p)  # the producer's last events are among these
    [(_, own, producers)] = _runs_of(p, lane, [tick])
    counted = _counted_as(p, lane, tick, own)
    above = (run for _, run in producers if run or not lane.plan.own_ticks)
    if not (counted and all(run and run.state == RunState.SUCCESS for run in above)):
        return
    action, _, is_uncovered = _decide(p, _decider(p, lane), tick, own, producers)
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
        reason = "its datasets do not cover it" if is_uncovered else "the tick already has a run"
        record(p, lane, tick.at, Outcome.FOLDED, reason, own and own.run_id)
    p.save_lane(lane.row)


def _counted_as(
    tx: Transaction, lane: Lane, tick: Tick, own: ExistingRun | None
) -> TickAction | None:
    """Return whether a tick that the lane has passed was blocked or left alone. None if it ran."""
    row = lane.backfill.row
    if own and own.backfill_id == row.id:
        return None
    outcome = backfills.last_outcome(tx.conn, lane.plan.dag_id, row.trigger_id, tick.at)
    # With no run, it can only have been blocked, even if the history has been pruned.
    is_missing = outcome is None and own is None and row.plan.options.reprocess != "failed-only"
    # Unless it is a period, which is left alone while its datasets do not cover it.
    if outcome in (Outcome.SKIPPED, Outcome.REFUSED) or (is_missing and not lane.plan.own_ticks):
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


def record(
    tx: Transaction, lane: Lane, at: datetime, outcome: Outcome, why: str, run_id: str | None = None
) -> None:
    """Add to the history what the lane has done about the tick at this instant."""
    name = lane.backfill.row.trigger_id
    tx.record_history(lane.plan.dag_id, name, outcome, why, run_id=run_id, ticks=(at, at))
