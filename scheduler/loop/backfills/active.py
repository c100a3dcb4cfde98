"""Keeps the unfinished backfills in memory, and counts their runs."""

from scheduler.loop.state import Backfill, Lane, State
from scheduler.loop.transaction import Transaction
from scheduler.rules.backfills import Plan, StepSeries, TickSeries
from scheduler.rules.states import RunState
from scheduler.store import backfills
from scheduler.store.backfills import BackfillRow
from scheduler.store.containment import cleanup
from scheduler.store.runs.dag_runs import RunRow


class ActiveBackfills:
    """Begins, reopens and ends backfills. `lanes.py` starts their runs."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.by_id: dict[int, Backfill] = {}
        self._ended: dict[int, BackfillRow | None] = {}  # read in this pass; None if pruned

    def forget_ended(self) -> None:
        """Drop the rows that the last pass read, since a command may have pruned them."""
        self._ended.clear()

    def begin(self, tx: Transaction, plan: Plan) -> tuple[Backfill, bool]:
        """Return the plan's backfill, and whether it is an unfinished one that asked the same."""
        for backfill in self.by_id.values():
            if plan.resumes(backfill.row.plan):
                return backfill, True
        backfill = self.add(backfills.create(tx.conn, plan))
        for lane in backfill.lanes.values():
            tx.save_lane(lane.row)
        return backfill, False

    def add(self, row: BackfillRow) -> Backfill:
        """Put a stored backfill in memory, with a lane on each of its DAGs."""
        backfill = self.by_id[row.id] = Backfill(row)
        for plan in row.plan.lanes:
            series = TickSeries(row.plan, plan.own_ticks), StepSeries(plan.steps)
            lane = Lane(backfill, plan, row.lanes[plan.dag_id], *series)
            backfill.lanes[plan.dag_id] = lane
            lane.decided = lane.row.position
            self._state.dags[plan.dag_id].lanes.append(lane)
        self.mark_dirty(backfill)
        return backfill

    def end(self, tx: Transaction, backfill: Backfill, state: RunState) -> None:
        """Store the backfill's final state, and take it and its lanes out of memory."""
        backfills.end(tx.conn, backfill.row.id, state, tx.now)
        del self.by_id[backfill.row.id]
        self._ended.pop(backfill.row.id, None)
        for dag_id, lane in backfill.lanes.items():
            self._state.dags[dag_id].lanes.remove(lane)

    def end_if_done(self, tx: Transaction, backfill: Backfill) -> None:
        """End the backfill if no lane has a tick or an unfinished run left."""
        lanes = backfill.lanes.values()
        if not any(lane.active or lane.has_more(lane.decided) for lane in lanes):
            tally = backfill.row.counts()
            has_failed = tally["failed"] or tally["cancelled"] or tally["blocked"]
            self.end(tx, backfill, RunState.FAILED if has_failed else RunState.SUCCESS)

    def reopen(self, tx: Transaction, run: RunRow) -> None:
        """Take a run out of its backfill's counts, before a clear or a mark changes its state.

        A backfill that had ended is unfinished again until the run ends, unless it was cancelled.
        """
        if self._state.is_backfill_set_aside(run.backfill_id):
            if run.ended_at:
                cleanup.count_in_lane(tx.conn, run.backfill_id, run.dag_id, run.state, -1)
            return
        if (row := self.row_of(tx, run)) is None:
            run.backfill_id = None  # it has been pruned
            return
        is_cancelled = row.state == RunState.CANCELLED
        # Live events would start a consumer that the backfill is about to start itself.
        blocks = run.state != RunState.SUCCESS and row.plan.consumers_of(run.dag_id)
        if (row.ended_at or row.plan.reopened) and (is_cancelled or not blocks):
            run.live_again = True
        if run.ended_at is None:
            return
        count_run(tx, row, run, -1)
        if not is_cancelled:
            if row.ended_at:
                backfills.reopen(tx.conn, row)
                self.add(row)
            self.by_id[row.id].lanes[run.dag_id].active.add(run.id)

    def commit_position(self, tx: Transaction, lane: Lane) -> None:
        """Let other lanes rely on this lane's position, once the runs up to there are stored."""
        if lane.decided != lane.row.position:
            lane.decided = lane.row.position
            tx.save_lane(lane.row)
            self.mark_dirty(lane.backfill)

    def mark_dirty(self, backfill: Backfill) -> None:
        """Have the next start of runs look at each of the backfill's DAGs."""
        for dag_id in backfill.lanes:
            self._state.mark_dag_dirty(self._state.dags[dag_id])

    def lane_of(self, dag_id: str, backfill_id: int | None) -> Lane | None:
        """Return the DAG's lane in a backfill, or None unless that backfill is in memory."""
        backfill = self.by_id.get(backfill_id or 0)
        return backfill.lanes[dag_id] if backfill else None

    def repair_of(self, tx: Transaction, run: RunRow) -> int | None:
        """Return the id of the repair that runs the run, if one does."""
        row = None if run.live_again else self.row_of(tx, run)
        return row.id if row and row.plan.repair else None

    def row_of(self, tx: Transaction, run: RunRow) -> BackfillRow | None:
        """Return the run's backfill, even if that has ended."""
        if (id_ := run.backfill_id) is None:
            return None
        if backfill := self.by_id.get(id_):
            return backfill.row
        if id_ not in self._ended:
            tx.flush()
            self._ended[id_] = next(iter(backfills.load(tx.conn, id_=id_)), None)
        return self._ended[id_]


def count_run(tx: Transaction, backfill: BackfillRow, run: RunRow, change: int) -> None:
    """Add an ended run to its lane's count for its state, or with -1 take it out."""
    backfill.lanes[run.dag_id].count(run.state, change)
    tx.save_lane(backfill.lanes[run.dag_id])
