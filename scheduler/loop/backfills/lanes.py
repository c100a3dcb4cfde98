"""The backfill trigger: walking each lane along its ticks as places come free."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from scheduler.loop.backfills.tick_decisions import LaneDecider, Producers
from scheduler.loop.datasets import publishing
from scheduler.loop.passes import Pass
from scheduler.loop.runs import clearing, new_runs
from scheduler.loop.state import Backfill, Dag, Lane, Run
from scheduler.rules.access.grants import identity_of
from scheduler.rules.backfills import ExistingRun, Plan, TickAction, TickSeries
from scheduler.rules.runs.gate import Firing, tick_run_id
from scheduler.rules.schedules.schedule import Tick
from scheduler.rules.states import Outcome, RunState, RunType
from scheduler.rules.tasks.progress import RunProgress
from scheduler.store import backfills
from scheduler.store.backfills import BackfillRow
from scheduler.store.containment import repairs
from scheduler.store.db import schema
from scheduler.store.db.write_buffer import as_row
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances

# Ticks read at once while passing over those that already have a run.
PAGE = 500


class _Taken(NamedTuple):
    """A tick that is to run."""

    step: TickAction
    tick: Tick
    own: ExistingRun | None
    producers: Producers


def trigger_id(backfill_id: int) -> str:
    return f"backfill-{backfill_id}"


def begin_backfill(p: Pass, plan: Plan) -> tuple[Backfill, bool]:
    """The backfill for this plan, and whether it is an unfinished one that asked for the same."""
    for backfill in p.state.backfills.values():
        # One that has ended before has passed all of its ticks, and would reprocess nothing.
        is_spent = backfill.row.plan.reopened and plan.options.reprocess != "none"
        if backfill.row.plan.options == plan.options and not is_spent:
            return backfill, True
    backfill = attach_backfill(p, backfills.create(p.conn, plan))
    for lane in backfill.lanes.values():
        p.save_lane(lane)
    return backfill, False


def attach_backfill(p: Pass, row: BackfillRow) -> Backfill:
    backfill = p.state.backfills[row.id] = Backfill(row, TickSeries(row.plan))
    for plan in row.plan.lanes:
        lane = backfill.lanes[plan.dag_id] = Lane(backfill, plan, row.lanes[plan.dag_id])
        lane.decided = lane.row.position
        p.state.dags[plan.dag_id].lanes.append(lane)
    _revisit(p, backfill)
    return backfill


def end_backfill(p: Pass, backfill: Backfill, state: RunState) -> None:
    backfills.end(p.conn, backfill.row.id, state, p.now)
    del p.state.backfills[backfill.row.id]
    p.ended_backfills.pop(backfill.row.id, None)
    for dag_id, lane in backfill.lanes.items():
        p.state.dags[dag_id].lanes.remove(lane)


def lane_of(p: Pass, dag_id: str, backfill_id: int | None) -> Lane | None:
    backfill = p.state.backfills.get(backfill_id or 0)
    return backfill.lanes[dag_id] if backfill else None


def reopen(p: Pass, run: RunRow) -> None:
    """Take a run out of its backfill's counts, as a clear or a mark is about to change its state.

    A backfill that had ended runs again until the run has, unless it was cancelled.
    """
    if p.state.is_backfill_set_aside(run.backfill_id):
        if run.ended_at:
            repairs.count_in_lane(p.conn, run.backfill_id, run.dag_id, run.state, -1)
        return
    if (row := _backfill_of(p, run)) is None:
        run.backfill_id = None  # it has been pruned
        return
    is_cancelled = row.state == RunState.CANCELLED
    # Live events would start a consumer that the backfill is about to start itself.
    blocks = (
        not is_cancelled and run.state != RunState.SUCCESS and row.plan.consumers_of(run.dag_id)
    )
    if (row.ended_at or row.plan.reopened) and not blocks:
        run.live_again = True
    if run.ended_at is None:
        return
    _count(p, row, run, -1)
    if not is_cancelled:
        if row.ended_at:
            backfills.reopen(p.conn, row)
            attach_backfill(p, row)
        p.state.backfills[row.id].lanes[run.dag_id].active.add(run.id)


def run_ended(p: Pass, dag: Dag, run: RunRow) -> None:
    for each in dag.lanes:
        _revisit(p, each.backfill)
    if run.backfill_id is None:
        return
    if p.state.is_backfill_set_aside(run.backfill_id):
        repairs.count_in_lane(p.conn, run.backfill_id, run.dag_id, run.state)
    elif row := _backfill_of(p, run):
        subject = p.state.backfills.get(row.id) or run
        p.step("counting a run", subject, partial(_count_ended, p, row, run))


def _count_ended(p: Pass, row: BackfillRow, run: RunRow) -> None:
    if (lane := lane_of(p, run.dag_id, row.id)) is None:
        if row.state == RunState.CANCELLED:
            _count(p, row, run, +1)
    elif run.id in lane.active:
        lane.active.remove(run.id)
        _count(p, row, run, +1)
        if run.state == RunState.SUCCESS:
            for dag_id in row.plan.consumers_of(run.dag_id):
                _unblock(p, lane.backfill.lanes[dag_id], run)
        _end_if_done(p, lane.backfill)


def _backfill_of(p: Pass, run: RunRow) -> BackfillRow | None:
    if run.backfill_id is None:
        return None
    if backfill := p.state.backfills.get(run.backfill_id):
        return backfill.row
    if (id_ := run.backfill_id) not in p.ended_backfills:
        p.flush()
        p.ended_backfills[id_] = next(iter(backfills.load(p.conn, id_=id_)), None)
    return p.ended_backfills[id_]


def _count(p: Pass, backfill: BackfillRow, run: RunRow, change: int) -> None:
    counts = backfill.lanes[run.dag_id]
    counts.count(run.state, change)
    p.changes.put(schema.lanes, as_row(counts))


def within_limits(dag: Dag, queued: Iterable[RunRow]) -> Iterator[RunRow]:
    """The queued runs that can start, in this order, without exceeding their backfills' limits."""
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


def fire(p: Pass, lane: Lane, places: int) -> tuple[list[Firing], list[RunRow]]:
    """Firings for ticks without a run, and the runs that were queued to be reprocessed."""
    backfill, options = lane.backfill, lane.backfill.row.plan.options
    if options.max_active_runs:
        places = min(places, options.max_active_runs - len(lane.active))
    if not backfill.series.page(lane.row.position, 1):
        _end_if_done(p, backfill)
        return [], []
    steps = _steps(p, lane)
    taken: list[_Taken] = []
    for size in (places, PAGE) if places > 0 else ():
        for tick, own, producers in _look_ahead(p, lane, size):
            if len(taken) == places:
                break
            if (step := steps.decide(p.conn, own, producers).step) == TickAction.WAIT:
                break
            lane.row.position = tick.at
            if step == TickAction.LEAVE:
                lane.row.left_alone += 1
            elif step == TickAction.BLOCKED:
                lane.row.blocked += 1
                reason = "a run of a DAG that feeds it did not succeed"
                _note(p, lane, tick, Outcome.SKIPPED, reason)
            else:
                taken.append(_Taken(step, tick, own, producers))
        else:
            if len(taken) < places:
                continue
        break
    return _start(p, lane, taken)


def commit_position(p: Pass, lane: Lane) -> None:
    """The runs for the ticks that the lane has just passed exist now."""
    if lane.decided != lane.row.position:
        lane.decided = lane.row.position
        p.save_lane(lane)
        _revisit(p, lane.backfill)


def _steps(p: Pass, lane: Lane) -> LaneDecider:
    row, pin = lane.backfill.row, (lane.plan.version_id, lane.plan.snapshot)
    graph = p.code_cache.pinned(p.conn, [pin])[pin].graph
    return LaneDecider(row.id, row.plan.options, lane.plan, graph)


def _look_ahead(
    p: Pass, lane: Lane, size: int
) -> Iterable[tuple[Tick, ExistingRun | None, Producers]]:
    """The next ticks that all producers' lanes have passed, with their runs and the lane's own."""
    series = lane.backfill.series
    above = [lane.backfill.lanes[dag_id] for dag_id in lane.plan.producers]
    page = [
        tick
        for tick in series.page(lane.row.position, size)
        if all(series.has_passed(other.decided, tick.at) for other in above)
    ]
    return _runs_of(p, lane, page) if page else []


def _runs_of(
    p: Pass, lane: Lane, page: list[Tick]
) -> Iterable[tuple[Tick, ExistingRun | None, Producers]]:
    p.flush()
    above = (lane.backfill.lanes[dag_id] for dag_id in lane.plan.producers)
    own, *others = (backfills.existing(p.conn, each.plan, page) for each in (lane, *above))
    return ((tick, own.get(tick.at), [found.get(tick.at) for found in others]) for tick in page)


def _unblock(p: Pass, lane: Lane, producer: RunRow) -> None:
    """A producer has succeeded. If the lane has passed its tick without a run, queue one now."""
    series, dag = lane.backfill.series, p.state.dags[lane.plan.dag_id]
    tick = series.tick_of(producer.tick, producer.logical_date)
    if not (tick and series.has_passed(lane.row.position, tick.at)) or dag.stored.retired_at:
        return
    publishing.publish_quiet(p)  # the producer's last events are among these
    [(_, own, producers)] = _runs_of(p, lane, [tick])
    counted = _counted_as(p, lane, tick, own)
    has_inputs = all(run and run.state == RunState.SUCCESS for run in producers)
    if not (counted and has_inputs):
        return
    step = _steps(p, lane).decide(p.conn, own, producers).step
    if counted == TickAction.BLOCKED:
        lane.row.blocked -= 1
    elif step.runs and producer.is_backfill:  # or else its live events start the consumer
        lane.row.left_alone -= 1
    else:
        return
    if step.runs:
        _queue(p, lane, _Taken(step, tick, own, producers))
    else:
        lane.row.left_alone += 1
        _note(p, lane, tick, Outcome.FOLDED, "the tick already has a run", own and own.run_id)
    p.save_lane(lane)


def _counted_as(p: Pass, lane: Lane, tick: Tick, own: ExistingRun | None) -> TickAction | None:
    """Whether a tick that the lane has passed was blocked or left alone. None if it ran."""
    row = lane.backfill.row
    if own and own.backfill_id == row.id:
        return None
    outcome = backfills.last_outcome(p.conn, lane.plan.dag_id, trigger_id(row.id), tick.at)
    # With no run, it can only have been blocked, even if the history has been pruned.
    is_missing = outcome is None and own is None and row.plan.options.reprocess != "failed-only"
    if outcome in (Outcome.SKIPPED, Outcome.REFUSED) or is_missing:
        return TickAction.BLOCKED if lane.row.blocked else None
    is_older = own is None or (own.id is not None and (own.backfill_id or 0) < row.id)
    return TickAction.LEAVE if outcome is None and is_older and lane.row.left_alone else None


def _queue(p: Pass, lane: Lane, taken: _Taken) -> None:
    """Store the tick's run as queued. The lane will not come back to it when a place is free."""
    firings, rows = _start(p, lane, [taken])
    for firing in firings:
        if new_runs.refusal(p, firing):
            lane.row.blocked += 1
            continue
        dag_runs.create(p.conn, [run := new_runs.row_for(p, firing)])
        p.consume_events(run, firing.event_ids)
        _note(p, lane, taken.tick, Outcome.STARTED, "its producers have succeeded", run.run_id)
        lane.active.add(run.id)
        rows.append(run)
    for run in rows:
        p.dag_of(run).classify(run)


def _start(p: Pass, lane: Lane, taken: list[_Taken]) -> tuple[list[Firing], list[RunRow]]:
    plan, backfill_id, steps = lane.plan, lane.backfill.row.id, _steps(p, lane)
    firings, again = [], {}
    for each in taken:
        if each.own and each.own.id:
            again[each.own.id] = each
            continue
        tick = each.tick
        run_id = tick_run_id(plan.clock, tick.at)
        firing = Firing(plan.dag_id, trigger_id(backfill_id), RunType.BACKFILL, run_id, tick.dates)
        firings.append(
            replace(
                firing,
                clock=plan.clock,
                tick=tick.at,
                event_ids=steps.input_events(p.conn, each.producers),
                backfill_id=backfill_id,
                principal=lane.backfill.row.plan.person,
                pin=(plan.version_id, plan.snapshot),
            )
        )
    return firings, _reprocess(p, lane, again) if again else []


def _reprocess(p: Pass, lane: Lane, taken: dict[int, _Taken]) -> list[RunRow]:
    steps, pin = _steps(p, lane), (lane.plan.version_id, lane.plan.snapshot)
    if whole := [id_ for id_, each in taken.items() if each.step == TickAction.REPROCESS]:
        task_instances.reset_all_tasks(p.conn, whole)
    rows = dag_runs.load(p.conn, taken)
    for run in rows:
        step, tick, _, producers = taken[run.id]
        if step == TickAction.RESUME:
            _resume(p, steps, run)
        else:
            run.version_id, run.snapshot = pin
            run.first_version_id = run.first_snapshot = run.started_at = None
            p.consume_events(run, steps.input_events(p.conn, producers))
        run.state, run.backfill_id, run.live_again = RunState.QUEUED, lane.backfill.row.id, False
        run.timed_from = run.ended_at = run.error = None
        run.principal = identity_of(p.dag_of(run).stored.head, None, lane.backfill.row.plan.person)
        p.save_run(run)
        lane.active.add(run.id)
        reason = "resumed" if step == TickAction.RESUME else "reprocessed"
        _note(p, lane, tick, Outcome.STARTED, reason, run.run_id)
    return rows


def _resume(p: Pass, steps: LaneDecider, row: RunRow) -> None:
    pin = steps.lane.version_id, steps.lane.snapshot
    had = (row.version_id, row.snapshot) if row.version_id and row.snapshot else pin
    graph, code = p.code_cache.pinned(p.conn, [had])[had]
    run = Run(
        row, RunProgress(graph, task_instances.load_tasks(p.conn, [row.id])[row.id]), code, []
    )
    clearing.reset_tasks(p, run, steps.clear_request(row.id), pin)
    p.save_tasks(run)
    if not any(task.started_at for task in run.progress):
        row.started_at = None


def _end_if_done(p: Pass, backfill: Backfill) -> None:
    lanes = backfill.lanes.values()
    if not any(lane.active or backfill.series.page(lane.decided, 1) for lane in lanes):
        tally = backfill.row.tally()
        has_failed = tally["failed"] or tally["cancelled"] or tally["blocked"]
        end_backfill(p, backfill, RunState.FAILED if has_failed else RunState.SUCCESS)


def _revisit(p: Pass, backfill: Backfill) -> None:
    for dag_id in backfill.lanes:
        p.mark_dag_dirty(p.state.dags[dag_id])


def _note(
    p: Pass, lane: Lane, tick: Tick, outcome: Outcome, reason: str, run_id: str | None = None
) -> None:
    name, ticks = trigger_id(lane.backfill.row.id), (tick.at, tick.at)
    p.record_history(lane.plan.dag_id, name, outcome, reason, run_id=run_id, ticks=ticks)
