"""Gives a DAG's free run slots to runs: queued ones, then ticks, events, backfills and demand."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from scheduler.errors import UserError
from scheduler.loop import budget
from scheduler.loop.backfills import lanes, repair_lanes
from scheduler.loop.passes import Pass
from scheduler.loop.runs import lifecycle, new_runs
from scheduler.loop.schedules import clocks, dag_schedule
from scheduler.loop.state import Backfill, Dag, Lane
from scheduler.rules.containment import DATASETS, Owner
from scheduler.rules.runs import gate
from scheduler.rules.runs.gate import Firing
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.states import Outcome, RunType
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow


def start_runs(p: Pass) -> None:
    """Start the runs that the dirty DAGs have room for, within the pass's budget."""
    if not (p.state.dirty_dags or p.demand.graph.to_visit):
        return
    state, starts = p.state, _Starts(p)
    dags = []
    for dag in starts.in_turn():
        dags.append(dag)
        if not state.is_set_aside(dag.dag_id):
            p.step("giving run slots to its runs", dag, partial(starts.fill, dag))
    record = partial(clocks.record_dropped, p)
    p.steps("recording missed ticks", starts.dropped, lambda each: Owner.trigger(*each[:2]), record)
    p.current_code(state, (state.dag_of(row) for row in starts.admitted if row.version_id is None))
    p.steps("starting a run", starts.admitted, lambda row: row, partial(lifecycle.resume, p))
    _start(p, starts.firings)
    for lane in starts.lanes:
        p.step("saving its position", lane.backfill, partial(p.backfills.commit_position, p, lane))
    if state.scope is None:
        p.demand.graph.mark_dirty(*(p.demand.graph.nodes[dag.dag_id] for dag in dags))
        if p.demand.graph.to_visit:
            _start(p, p.demand.fire(p, p.slots))


class _Starts:
    """The starts of one pass, gathered across DAGs so that they share their statements."""

    def __init__(self, p: Pass) -> None:
        self._p = p
        self.firings: list[Firing] = []  # for new runs
        self.admitted: list[RunRow] = []  # queued runs that get a run slot
        self.dropped: list[clocks.Dropped] = []
        self.lanes: list[Lane] = []

    def __len__(self) -> int:
        return len(self.firings) + len(self.admitted)

    def in_turn(self) -> Iterator[Dag]:
        """Take the dirty DAGs whose ticks are due, and as many others as the pass has room for.

        One that is marked dirty again after its turn goes to the back, for a later pass.
        """
        p, dirty = self._p, self._p.state.dirty_dags
        ticking = [dag for dag in p.ticking if dirty.pop(dag, dag) is None]
        others = list(islice(dirty, budget.DIRTY_DAGS))
        yield from ticking
        before = len(self)
        for dag in p.budget.in_time(others):
            del dirty[dag]
            yield dag
            if len(self) - before >= budget.RUNS:
                break

    def fill(self, dag: Dag) -> None:
        """Offer the DAG's free run slots to each source of runs, in order."""
        p, scope = self._p, self._p.state.scope
        before, first = len(self), len(self.admitted)
        if scope:
            _requeue_others(p, dag)
        most = _most_runs(p.code_cache.task_counts.get(dag.dag_id))

        def so_far() -> gate.RunCounts:
            return p.slots.run_counts(dag, len(self) - before)

        def free(*, automatic: bool) -> int:
            return gate.free_run_slots(so_far(), automatic=automatic)

        def room() -> int:
            return most - (len(self) - before)

        if dag.waiting:
            covered = filter(p.state.covers, dag.waiting.values())
            queued = (row for row in covered if not block_reason(row, dag.run_counts()))
            slots = min(most, free(automatic=False))
            self.admitted += islice(lanes.within_limits(dag, queued), slots)
        if scope is None and dag.queued_by_trigger:
            for line in sorted(dag.queued_by_trigger.values(), key=lambda line: next(iter(line))):
                for row in line.values():
                    if room() <= 0 or block_reason(row, so_far()):
                        break
                    self.admitted.append(row)
        if scope is None and dag.stored.schedule and room() > 0:
            ticks = partial(dag_schedule.fire, p, dag, free(automatic=True), self.dropped, room())
            self._fire(dag, SCHEDULE, ticks)
        if scope is None and dag.event_queue and room() > 0:
            self._fire(dag, DATASETS, partial(p.consumers.fire, p, dag, free(automatic=True)))
        if scope is None and dag.pending_periods and room() > 0:
            slots = min(room(), free(automatic=True))
            self._fire(dag, DATASETS, partial(p.periods.fire, p, dag, slots))
        for lane in list(dag.lanes):
            if p.careful and p.owner_of(lane.backfill).unstored:
                p.state.mark_dag_dirty(dag)  # it can be set aside only once its id is stored
            elif room() > 0 and (scope is None or scope.backfill_id == lane.backfill.row.id):
                is_repair = lane.backfill.row.plan.repair is not None
                if is_repair and len(self) > before:
                    p.state.mark_dag_dirty(dag)  # it has to see which intervals those runs cover
                    continue
                fire = repair_lanes.fire if is_repair else lanes.fire
                walk = partial(fire, p, lane, min(room(), free(automatic=False)))
                firings, again = p.step("choosing its next runs", lane.backfill, walk) or ([], [])
                self.firings += firings
                self.admitted += again
                self.lanes.append(lane)
        # A run whose stopped process is still there has just been counted twice.
        again = self.admitted[first:]
        if room() <= 0 or (again and p.slots.runs_of(dag.dag_id) & {row.id for row in again}):
            p.state.mark_dag_dirty(dag)

    def _fire(self, dag: Dag, trigger_id: str, fire: Callable[[], list[Firing]]) -> None:
        if not self._p.state.is_set_aside(dag.dag_id, trigger_id):
            owner = Owner.trigger(dag.dag_id, trigger_id)
            self.firings += self._p.step("working out what is due", owner, fire) or ()


def _most_runs(tasks: int | None) -> int:
    """Return how many runs of a DAG one pass may start. A DAG of unknown size may be large."""
    if tasks is None:
        return 4
    return max(1, min(budget.RUNS_OF_ONE_DAG, budget.TASKS_OF_NEW_RUNS // max(tasks, 1)))


def block_reason(run: RunRow, counts: gate.RunCounts) -> gate.BlockReason | None:
    """Return why a queued run may not start. Pauses and overlap block only one yet to begin."""
    is_new = run.version_id is None
    automatic = is_new and (run.run_type == RunType.TRIGGERED or run.trigger_id is not None)
    alone = is_new and run.overlap not in (None, "parallel")
    return gate.block_reason(counts, automatic=automatic, alone=alone)


def _start(p: Pass, firings: Sequence[Firing]) -> None:
    def subject_of(firing: Firing) -> Backfill | Firing:
        return p.backfills.by_id.get(firing.backfill_id or 0, firing)

    def fail(firing: Firing, reason: str) -> None:
        if firing.backfill_id:
            raise UserError(reason)  # so that the backfill is set aside, and loses no tick
        p.state.mark_dag_dirty(p.state.dags[firing.dag_id])
        if firing.run_type == RunType.DEMAND:
            p.demand.run_refused(firing.dag_id, p.now)

    p.current_code(p.state, (p.state.dags[each.dag_id] for each in firings if not each.pin))
    p.steps("creating a run", firings, subject_of, partial(_create, p), fail)


def _create(p: Pass, firings: Sequence[Firing]) -> None:
    allowed = []
    for firing in firings:
        if not new_runs.refusal(p, firing):
            allowed.append(firing)
        elif lane := p.backfills.lane_of(firing.dag_id, firing.backfill_id):
            lane.row.blocked += 1
    rows, created = [new_runs.row_for(p.state, firing, p.now) for firing in allowed], []
    for run in rows:
        lifecycle.set_running(p, run)
    dag_runs.create(p.conn, rows)
    for firing, run in zip(allowed, rows, strict=True):
        lane = p.backfills.lane_of(run.dag_id, run.backfill_id)
        if run.id:
            created.append((run, (*firing.carried_ids, *firing.event_ids)))
            p.consumers.carry(p, run, firing.carried_ids)
            p.consume_events(run, firing.event_ids)
            p.record_firing(firing, Outcome.STARTED, firing.reason, run.run_id)
            if lane:
                lane.active.add(run.id)
        else:
            p.state.mark_dag_dirty(p.state.dag_of(run))
            p.record_firing(firing, Outcome.FOLDED, "the tick already has a run", run.run_id)
            if lane:
                lane.row.left_alone += 1
    lifecycle.begin(p, created)


def request_run(p: Pass, firing: Firing) -> RunRow:
    """Queue a run that a person or a task has asked for, or raise a `UserError`."""
    p.state.refuse_if_set_aside(firing.dag_id)
    if problem := new_runs.refusal(p, firing):
        raise UserError(f"DAG {firing.dag_id!r} is refused: {problem}")
    return queue_run(p, firing)[0]


def queue_run(p: Pass, firing: Firing, *, is_new: bool = False) -> tuple[RunRow, Outcome]:
    """Store a firing as a queued run.

    `is_new` promises that no run has its name, so it can be written with the pass's other rows.
    """
    dag, run = p.state.dags[firing.dag_id], new_runs.row_for(p.state, firing, p.now)
    if is_new and p.run_ids:
        run.id = next(p.run_ids)
        p.save_run(run)
    else:
        dag_runs.create(p.conn, [run])
        p.run_ids = p.run_ids or dag_runs.reserved_ids(p.conn)  # it reads nothing until used
    blocked = block_reason(run, p.slots.run_counts(dag, dag.queued))
    outcome = Outcome.QUEUED if blocked else Outcome.STARTED
    reason = "; ".join(filter(None, (firing.reason, blocked))) or None
    if run.id:
        dag.classify(run)
        p.state.mark_dag_dirty(dag)
    else:
        outcome, reason = Outcome.FOLDED, "the tick already has a run"
    p.record_firing(firing, outcome, reason, run.run_id)
    return run, outcome


def _requeue_others(p: Pass, dag: Dag) -> None:
    """Free the run slots of the runs that a stopped `serve` left, which a command never advances.

    A run that is tearing down keeps its slot, and the command runs its teardowns first. So does
    a run with an attempt that is still running, if there is no other slot.
    """
    scope = p.state.scope
    assert scope
    has_lane = any(lane.backfill.row.id == scope.backfill_id for lane in dag.lanes)
    if has_lane or any(map(scope.covers, dag.waiting.values())):
        busy = p.slots.runs_of(dag.dag_id)
        for row in [row for row in dag.running.values() if not scope.covers(row)]:
            if row.is_tearing_down:
                p.waits.add_to_scope(p, dag, row.id)
            elif row.id not in busy:
                lifecycle.requeue(p, p.state.runs[row.id])
        is_full = len(dag.running) >= dag.stored.head.max_active_runs
        if is_full and not any(map(scope.covers, dag.running.values())):
            for number in sorted(dag.running)[:1]:
                p.waits.add_to_scope(p, dag, number)
