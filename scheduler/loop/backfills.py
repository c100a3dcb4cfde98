"""The backfill trigger: walking each lane along its ticks as places come free."""

from collections.abc import Iterable
from dataclasses import replace

from scheduler.loop.passes import Pass
from scheduler.loop.state import Backfill, Dag, Lane
from scheduler.rules import backfills as rules
from scheduler.rules.access import identity_of
from scheduler.rules.backfills import Existing, Plan, Series, Step
from scheduler.rules.gate import Firing, tick_run_id
from scheduler.rules.schedule import Tick
from scheduler.rules.states import Outcome, RunState, RunType
from scheduler.store import backfills, events, runs
from scheduler.store.backfills import BackfillRow
from scheduler.store.runs import RunRow

# Ticks read at once while passing over those that already have a run.
PAGE = 500


def trigger_id(backfill_id: int) -> str:
    return f"backfill-{backfill_id}"


def begin(p: Pass, plan: Plan) -> tuple[Backfill, bool]:
    """The backfill for this plan, and whether it is an unfinished one that asked for the same."""
    for backfill in p.state.backfills.values():
        if backfill.row.plan.options == plan.options:
            return backfill, True
    backfill = attach(p, backfills.create(p.conn, plan))
    for lane in backfill.lanes.values():
        p.save_lane(lane)
    return backfill, False


def attach(p: Pass, row: BackfillRow) -> Backfill:
    backfill = p.state.backfills[row.id] = Backfill(row, Series(row.plan))
    for plan in row.plan.lanes:
        lane = backfill.lanes[plan.dag_id] = Lane(backfill, plan, row.lanes[plan.dag_id])
        lane.decided = lane.row.position
        p.state.dags[plan.dag_id].lanes.append(lane)
    _revisit(p, backfill)
    return backfill


def end(p: Pass, backfill: Backfill, state: RunState) -> None:
    backfills.end(p.conn, backfill.row.id, state, p.now)
    del p.state.backfills[backfill.row.id]
    for dag_id, lane in backfill.lanes.items():
        p.state.dags[dag_id].lanes.remove(lane)


def lane_of(p: Pass, dag_id: str, backfill_id: int | None) -> Lane | None:
    backfill = p.state.backfills.get(backfill_id or 0)
    return backfill.lanes[dag_id] if backfill else None


def reopen(p: Pass, run: RunRow) -> None:
    """A person has cleared or marked a run. Its row still has the state that it had before."""
    if lane_of(p, run.dag_id, run.backfill_id) is None:
        run.backfill_id = None  # a backfill that once reprocessed it no longer speaks for it


def run_ended(p: Pass, dag: Dag, run: RunRow) -> None:
    for lane in dag.lanes:
        if run.id in lane.active:
            lane.active.remove(run.id)
            lane.row.succeeded += run.state == RunState.SUCCESS
            lane.row.failed += run.state != RunState.SUCCESS
            p.save_lane(lane)
        _revisit(p, lane.backfill)


def fire(p: Pass, lane: Lane, places: int) -> tuple[list[Firing], list[RunRow]]:
    """Firings for ticks without a run, and the runs that were queued to be reprocessed."""
    backfill, options = lane.backfill, lane.backfill.row.plan.options
    if options.max_active_runs:
        places = min(places, options.max_active_runs - len(lane.active))
    if not backfill.series.page(lane.row.position, 1):
        _end_if_done(p, backfill)
        return [], []
    taken: list[tuple[Tick, Existing | None, list[Existing | None]]] = []
    for size in (places, PAGE) if places > 0 else ():
        for tick, own, producers in _look_ahead(p, lane, size):
            step = rules.step(backfill.row.id, options.reprocess, own, producers)
            if step == Step.WAIT or len(taken) == places:
                break
            lane.row.position = tick.at
            if step == Step.LEAVE:
                lane.row.left_alone += 1
            elif step == Step.BLOCKED:
                lane.row.blocked += 1
                reason = "a run of a DAG that feeds it did not succeed"
                _note(p, lane, Outcome.SKIPPED, reason, ticks=(tick.at, tick.at))
            else:
                taken.append((tick, own, producers))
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


def _look_ahead(
    p: Pass, lane: Lane, size: int
) -> Iterable[tuple[Tick, Existing | None, list[Existing | None]]]:
    """The next ticks that all producers' lanes have passed, with their runs and the lane's own."""
    series = lane.backfill.series
    above = [lane.backfill.lanes[dag_id] for dag_id in lane.plan.producers]
    page = [
        tick
        for tick in series.page(lane.row.position, size)
        if all(series.has_passed(other.decided, tick.at) for other in above)
    ]
    if not page:
        return []
    p.flush()
    own, *others = (backfills.existing(p.conn, each.plan, page) for each in (lane, *above))
    return ((tick, own.get(tick.at), [found.get(tick.at) for found in others]) for tick in page)


def _start(
    p: Pass, lane: Lane, taken: list[tuple[Tick, Existing | None, list[Existing | None]]]
) -> tuple[list[Firing], list[RunRow]]:
    plan, backfill_id = lane.plan, lane.backfill.row.id
    firings, again = [], {}
    for tick, own, producers in taken:
        event_ids = _events_for(p, lane, producers)
        if own and own.id:
            again[own.id] = event_ids
            continue
        run_id = tick_run_id(plan.clock, tick.at)
        firing = Firing(plan.dag_id, trigger_id(backfill_id), RunType.BACKFILL, run_id, tick.dates)
        firings.append(
            replace(
                firing,
                clock=plan.clock,
                tick=tick.at,
                event_ids=event_ids,
                backfill_id=backfill_id,
                principal=lane.backfill.row.plan.person,
                pin=(plan.version_id, plan.snapshot),
            )
        )
    return firings, _reprocess(p, lane, again) if again else []


def _events_for(p: Pass, lane: Lane, producers: list[Existing | None]) -> tuple[int, ...]:
    mailbox = p.state.dags[lane.plan.dag_id].mailbox
    latest = {
        (dag_id, event.task_id, event.uri): event.id
        for dag_id, run in zip(lane.plan.producers, producers, strict=True)
        if run and run.run_id
        for event in events.emitted_by(p.conn, dag_id, run.run_id)
        if mailbox and event.uri in mailbox.uris
    }
    return tuple(latest.values())


def _reprocess(p: Pass, lane: Lane, event_ids: dict[int, tuple[int, ...]]) -> list[RunRow]:
    runs.reset_all_tasks(p.conn, event_ids)
    rows = runs.load(p.conn, event_ids)
    for run in rows:
        run.state, run.backfill_id = RunState.QUEUED, lane.backfill.row.id
        run.version_id, run.snapshot = lane.plan.version_id, lane.plan.snapshot
        run.started_at = run.ended_at = run.error = None
        run.principal = identity_of(p.dag_of(run).stored.head, None, lane.backfill.row.plan.person)
        p.save_run(run)
        p.consume(run, event_ids[run.id])
        lane.active.add(run.id)
        _note(p, lane, Outcome.STARTED, "reprocessed", run_id=run.run_id)
    return rows


def _end_if_done(p: Pass, backfill: Backfill) -> None:
    lanes = backfill.lanes.values()
    if not any(lane.active or backfill.series.page(lane.decided, 1) for lane in lanes):
        tally = backfill.row.tally()
        end(
            p,
            backfill,
            RunState.FAILED if tally["failed"] or tally["blocked"] else RunState.SUCCESS,
        )


def _revisit(p: Pass, backfill: Backfill) -> None:
    for dag_id in backfill.lanes:
        p.revisit(p.state.dags[dag_id])


def _note(p: Pass, lane: Lane, outcome: Outcome, reason: str, **more: object) -> None:
    p.note(lane.plan.dag_id, trigger_id(lane.backfill.row.id), outcome, reason, **more)
