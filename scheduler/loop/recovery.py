"""Building the leader's memory from the database: on taking the lead, and after a failed pass."""

from dag_parser.spec.attempt import Result
from scheduler.execution.executor import Process
from scheduler.execution.processes import kill_group
from scheduler.loop import attempts, backfills, catalog, datasets, lifecycle
from scheduler.loop.candidacy import HOST
from scheduler.loop.passes import Pass
from scheduler.loop.state import Work
from scheduler.rules.states import RunState
from scheduler.store import backfills as stored_backfills
from scheduler.store import events, runs

_CUT_OFF = Result("interrupted", "its scheduler stopped while it ran")


def rebuild(p: Pass) -> None:
    # Each query sees a later moment than the last, but only this process adds runs and events.
    catalog.reload(p, None)
    for dag_id, event, delivered in events.pending(p.conn):
        datasets.restore(p, p.state.dags[dag_id], event, delivered)
    for backfill in stored_backfills.load(p.conn, running=True):
        backfills.attach(p, backfill)
    unfinished = sorted(runs.unfinished(p.conn), key=lambda row: row.id)
    for row in unfinished:
        dag = p.dag_of(row)
        dag.file(row, dag.waiting)
        if (lane := backfills.lane_of(p, row.dag_id, row.backfill_id)) is not None:
            lane.active.add(row.id)
    for run in lifecycle.load(p, [row for row in unfinished if row.state == RunState.RUNNING]):
        lifecycle.take_up(p, run)
    _match_attempts(p)


def _match_attempts(p: Pass) -> None:
    """Pair the attempts on record with this scheduler's processes, and settle those left over."""
    for slot in p.slots:
        slot.work = slot.attempt = None
        p.state.queue.hold(slot.dag_id, +1)
    for attempt in runs.load_attempts(p.conn, p.state.runs, live=True):
        run = p.state.runs[attempt.run]
        task = run.progress.find(attempt.task_id, attempt.map_index)
        assert task
        if own := p.slots.get(attempt.token):
            own.work, own.attempt = Work(run, task), attempt
            continue
        if attempt.host == HOST:
            kill_group(Process(attempt.pid, attempt.born))
        attempts.conclude(p, Work(run, task), attempt, _CUT_OFF)
    for slot in p.slots:
        if slot.started and not slot.work:
            p.to_stop.append(slot)
        elif not slot.work:
            attempts.vacate(p, slot)
        elif not slot.started:  # its pass did commit, though the reply was lost
            p.to_start.append(slot)
