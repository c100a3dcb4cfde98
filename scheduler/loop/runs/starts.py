"""Giving a DAG's free places to runs: requested ones, then ticks, events and backfills."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from scheduler.errors import UserError
from scheduler.loop import budget, demand
from scheduler.loop.backfills import lanes
from scheduler.loop.datasets import consumers
from scheduler.loop.passes import Pass
from scheduler.loop.runs import lifecycle, new_runs
from scheduler.loop.schedules import dag_schedule
from scheduler.loop.state import Dag, Lane
from scheduler.loop.tasks import waits
from scheduler.rules.containment import DATASETS, Owner
from scheduler.rules.reasons import command
from scheduler.rules.runs import gate
from scheduler.rules.runs.gate import Firing
from scheduler.rules.schedules.schedule import MICROSECOND, SCHEDULE
from scheduler.rules.states import Outcome, RunType
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow


class _Round:
    """The starts of one pass, gathered across DAGs so that they share their statements."""

    def __init__(self, p: Pass) -> None:
        self.p = p
        self.firings: list[Firing] = []
        self.admitted: list[RunRow] = []
        self.dropped: dag_schedule.Dropped = []
        self.lanes: list[Lane] = []

    def fill(self, dag: Dag) -> None:
        p, scope = self.p, self.p.state.scope
        before = len(self.firings) + len(self.admitted)
        first = len(self.admitted)
        if scope:
            _requeue_others(p, dag)

        def so_far() -> gate.RunCounts:
            return p.run_counts(dag, len(self.firings) + len(self.admitted) - before)

        def places(*, automatic: bool) -> int:
            return gate.free_run_slots(so_far(), automatic=automatic)

        most = _most_runs(p, dag)

        def room() -> int:
            return most - (len(self.firings) + len(self.admitted) - before)

        queued = (row for row in dag.waiting.values() if _may_start(p, dag, row))
        self.admitted += islice(
            lanes.within_limits(dag, queued), min(most, places(automatic=False))
        )
        if scope is None:
            for line in sorted(dag.queued_by_trigger.values(), key=lambda line: next(iter(line))):
                for row in line.values():
                    if room() <= 0 or block_reason(row, so_far()):
                        break
                    self.admitted.append(row)
        if scope is None and dag.stored.schedule and room() > 0:
            ticks = partial(dag_schedule.fire, p, dag, places(automatic=True), self.dropped, room())
            self._fire(dag, SCHEDULE, ticks)
        if scope is None and dag.mailbox and room() > 0:
            self._fire(dag, DATASETS, partial(consumers.fire, p, dag, places(automatic=True)))
            _revisit_after_end_date(p, dag)
        for lane in list(dag.lanes):
            if p.careful and p.owner_of(lane.backfill).unstored:
                p.mark_dag_dirty(dag)  # it can be set aside only once its id is stored
            elif room() > 0 and (scope is None or scope.backfill_id == lane.backfill.row.id):
                walk = partial(lanes.fire, p, lane, min(room(), places(automatic=False)))
                firings, again = p.step("choosing its next runs", lane.backfill, walk) or ([], [])
                self.firings += firings
                self.admitted += again
                self.lanes.append(lane)
        # A run whose stopped process is still there has just been counted twice.
        again = self.admitted[first:]
        if room() <= 0 or (again and p.slots.runs_of(dag.dag_id) & {row.id for row in again}):
            p.mark_dag_dirty(dag)

    def _fire(self, dag: Dag, trigger_id: str, fire: Callable[[], list[Firing]]) -> None:
        if not self.p.state.is_set_aside(dag.dag_id, trigger_id):
            owner = Owner.trigger(dag.dag_id, trigger_id)
            self.firings += self.p.step("working out what is due", owner, fire) or ()


def _revisit_after_end_date(p: Pass, dag: Dag) -> None:
    """So that the events which still wait then are turned away."""
    end = dag.stored.head.end_date
    has_events = end and dag.mailbox and any(True for _ in dag.mailbox)
    if (
        end
        and has_events
        and p.now <= end
        and (dag.wake_at is None or dag.wake_at > end + MICROSECOND)
    ):
        dag.wake_at = end + MICROSECOND
        p.state.timers.set(dag.wake_at, dag)


def _most_runs(p: Pass, dag: Dag) -> int:
    """How many of its runs one pass may start. Until its code is loaded, it may be a large DAG."""
    if (tasks := p.code_cache.task_counts.get(dag.dag_id)) is None:
        return 4
    return max(1, min(budget.RUNS_OF_ONE_DAG, budget.TASKS_OF_NEW_RUNS // max(tasks, 1)))


def _in_turn(p: Pass, round_: _Round, dags: list[Dag]) -> Iterator[Dag]:
    """The DAGs whose ticks are due, and then as many others as the pass has room for."""
    left = dict.fromkeys(dags)
    yield from (dag for dag in p.ticking if left.pop(dag, dag) is None)
    before = len(round_.firings) + len(round_.admitted)
    for dag in p.budget.in_time(list(left)):
        del left[dag]
        yield dag
        if len(round_.firings) + len(round_.admitted) - before >= budget.RUNS:
            break
    p.state.dirty_dags = left | p.state.dirty_dags


def block_reason(run: RunRow, dag: gate.RunCounts) -> gate.BlockReason | None:
    """Why a queued run may not start. Only one that has yet to begin minds a pause or overlap."""
    is_new = run.version_id is None
    automatic = is_new and (run.run_type == RunType.TRIGGERED or run.trigger_id is not None)
    alone = is_new and run.overlap not in (None, "parallel")
    return gate.block_reason(dag, automatic=automatic, alone=alone)


def _may_start(p: Pass, dag: Dag, run: RunRow) -> bool:
    return p.state.covers(run) and not block_reason(run, dag.run_counts())


def start_runs(p: Pass) -> None:
    dags, p.state.dirty_dags = p.state.dirty_dags, {}
    round_ = _Round(p)
    for dag in _in_turn(p, round_, list(dags)):
        if not p.state.is_set_aside(dag.dag_id):
            p.step("giving places to its runs", dag, partial(round_.fill, dag))
    p.steps(
        "recording missed ticks",
        round_.dropped,
        lambda each: Owner.trigger(*each[:2]),
        partial(dag_schedule.record, p),
    )
    p.current_code(p.dag_of(row) for row in round_.admitted if row.version_id is None)
    p.steps("starting a run", round_.admitted, lambda row: row, partial(lifecycle.resume, p))
    _start(p, round_.firings)
    for lane in round_.lanes:
        p.step("saving its position", lane.backfill, partial(lanes.commit_position, p, lane))
    if p.state.scope is None:
        p.state.demand.touch(*(p.state.demand.nodes[dag.dag_id] for dag in dags))
        if p.state.demand.to_visit:
            _start(p, demand.fire(p))


def _start(p: Pass, firings: Sequence[Firing]) -> None:
    def fail(p: Pass, firing: Firing, reason: str) -> None:
        if firing.backfill_id:
            raise UserError(reason)  # so that it is set aside, and loses no tick
        dag = p.state.dags[firing.dag_id]
        p.mark_dag_dirty(dag)
        if firing.run_type == RunType.DEMAND:
            demand.refused(p, dag)

    p.current_code(p.state.dags[firing.dag_id] for firing in firings if not firing.pin)
    p.steps("creating a run", firings, lambda firing: firing, partial(_create, p), fail)


def refuse_if_set_aside(p: Pass, dag_id: str, trigger_id: str | None = None) -> None:
    if p.state.is_set_aside(dag_id, trigger_id):
        part = "" if p.state.is_set_aside(dag_id) else f"The trigger {trigger_id} of "
        raise UserError(
            f"{part}DAG {dag_id!r} is set aside. `{command('why', dag_id)}` says why, and "
            f"`{command('dags', 'retry', dag_id)}` tries it again."
        )


def request_run(p: Pass, firing: Firing) -> RunRow:
    """Queue a run that a person or a task asked for."""
    refuse_if_set_aside(p, firing.dag_id)
    if problem := new_runs.refusal(p, firing):
        raise UserError(f"DAG {firing.dag_id!r} is refused: {problem}")
    return queue_run(p, firing)[0]


def queue_run(p: Pass, firing: Firing, *, is_new: bool = False) -> tuple[RunRow, Outcome]:
    """`is_new` promises that no run has its name, so it is written with the pass's other rows."""
    dag = p.state.dags[firing.dag_id]
    run = new_runs.row_for(p, firing)
    if is_new and p.run_ids:
        run.id = next(p.run_ids)
        p.save_run(run)
    else:
        dag_runs.create(p.conn, [run])
        p.run_ids = p.run_ids or dag_runs.reserved_ids(
            p.conn
        )  # which reads nothing until it is used
    hold = block_reason(run, p.run_counts(dag, dag.queued))
    outcome = Outcome.QUEUED if hold else Outcome.STARTED
    reason = "; ".join(filter(None, (firing.reason, hold))) or None
    if not run.id:
        outcome, reason = Outcome.FOLDED, "the tick already has a run"
    ticks = firing.tick, firing.tick
    p.record_history(run.dag_id, firing.trigger_id, outcome, reason, run_id=run.run_id, ticks=ticks)
    if run.id:
        dag.classify(run)
        p.mark_dag_dirty(dag)
    return run, outcome


def _refused(p: Pass, firing: Firing) -> bool:
    refused = new_runs.refusal(p, firing) is not None
    if refused and (lane := lanes.lane_of(p, firing.dag_id, firing.backfill_id)):
        lane.row.blocked += 1
    return refused


def _create(p: Pass, firings: Sequence[Firing]) -> None:
    firings = [firing for firing in firings if not _refused(p, firing)]
    rows = [new_runs.row_for(p, firing) for firing in firings]
    for run in rows:
        lifecycle.stamp_start(p, run)
    dag_runs.create(p.conn, rows)
    created = []
    for firing, run in zip(firings, rows, strict=True):
        lane = lanes.lane_of(p, run.dag_id, run.backfill_id)
        outcome, reason = Outcome.STARTED, firing.reason
        if run.id:
            created.append((run, (*firing.carried_ids, *firing.event_ids)))
            consumers.carry(p, run, firing.carried_ids)
            p.consume_events(run, firing.event_ids)
        else:
            outcome, reason = Outcome.FOLDED, "the tick already has a run"
            p.mark_dag_dirty(p.dag_of(run))
        if lane and run.id:
            lane.active.add(run.id)
        elif lane:
            lane.row.left_alone += 1
        ticks = firing.tick, firing.tick
        p.record_history(
            run.dag_id, firing.trigger_id, outcome, reason, run_id=run.run_id, ticks=ticks
        )
    lifecycle.begin(p, created)


def _requeue_others(p: Pass, dag: Dag) -> None:
    """Runs that a stopped `serve` left do not advance under a command, so they give up places.

    One that is tearing down keeps its place, and the command runs its teardowns first. So does
    one with an attempt that is still running, if there is no other place.
    """
    scope = p.state.scope
    assert scope
    wanted = any(map(scope.covers, dag.waiting.values())) or any(
        lane.backfill.row.id == scope.backfill_id for lane in dag.lanes
    )
    if wanted:
        busy = p.slots.runs_of(dag.dag_id)
        for row in [row for row in dag.running.values() if not scope.covers(row)]:
            if row.is_tearing_down:
                waits.adopt(p, dag, row.id)
            elif row.id not in busy:
                lifecycle.requeue(p, p.state.runs[row.id])
        is_full = len(dag.running) >= dag.stored.head.max_active_runs
        if is_full and not any(map(scope.covers, dag.running.values())):
            for number in sorted(dag.running)[:1]:
                waits.adopt(p, dag, number)
