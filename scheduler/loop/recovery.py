"""Building the leader's memory from the database: on taking the lead, and after a failed pass."""

import msgspec

from dag_parser.spec.attempt import Assignment, Result
from scheduler.execution.processes import kill_group
from scheduler.execution.protocol import Process
from scheduler.loop import attempts, backfills, callbacks, catalog, datasets, lifecycle
from scheduler.loop.candidacy import HOST
from scheduler.loop.passes import Pass
from scheduler.loop.state import Job, Work
from scheduler.store import backfills as stored_backfills
from scheduler.store import events, jobs, runs
from scheduler.store.jobs import JobRow
from scheduler.store.runs import AttemptRow

_CUT_OFF = Result("interrupted", "its scheduler stopped while it ran")


def rebuild(p: Pass) -> None:
    for slot in p.slots:
        slot.duty, slot.attempt, slot.claims = None, None, ()
        if slot.queue:  # the table of errands gives it back
            p.slots.vacate(slot)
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
    for run in lifecycle.load(p, [row for row in unfinished if row.has_place]):
        lifecycle.take_up(p, run)
    _match_processes(p)
    catalog.reload_pools(p)


def _match_processes(p: Pass) -> None:
    """Pair what is on record with this scheduler's processes, and settle what is left over."""
    owed, live = jobs.load(p.conn), runs.load_attempts(p.conn, p.state.runs, live=True)
    if not p.slots.remote and (any(j.worker for j in owed) or any(a.worker for a in live)):
        from scheduler.loop.remote import Remote

        p.slots.remote = Remote()
    if p.slots.remote:
        p.slots.remote.recover(p)
    if owed:
        _match_jobs(p, owed)
    _match_attempts(p, live)
    for slot in p.slots:
        if not slot.is_free_of_charge:
            p.state.queue.hold(slot.dag_id, +1)
        elif slot.started and slot.key.kind == "host":
            slot.duty = p.state.hosts.get((slot.key.number, slot.key.name))
    for slot in p.slots:
        if slot.started and not slot.duty:
            p.to_stop.append(slot)
        elif not slot.duty:
            p.vacate(slot)
        elif not slot.started:  # its pass did commit, though the reply was lost
            p.to_start.append(slot)


def _match_attempts(p: Pass, live: list[AttemptRow]) -> None:
    for attempt in live:
        run = p.state.runs[attempt.run]
        task = run.progress.find(attempt.task_id, attempt.map_index)
        assert task
        if own := p.slots.get(attempt.token):
            own.duty, own.attempt = Work(run, task), attempt
            continue
        if attempt.host == HOST and not attempt.worker:
            kill_group(Process(attempt.pid, attempt.born))
        attempts.conclude(p, Work(run, task), attempt, _CUT_OFF)


def _match_jobs(p: Pass, rows: list[JobRow]) -> None:
    their_runs = {run.id: run for run in runs.load(p.conn, {row.run for row in rows})}
    for row in rows:
        run = their_runs.get(row.run)
        dag = p.state.dags[msgspec.json.decode(row.assignment, type=Assignment).run.dag_id]
        pin = lifecycle.pin_of(p, run) if run else p.state.current_pin(dag)
        job = Job(row, run, p.library.pinned(p.conn, [pin])[pin].code)
        callbacks.hold_retry(p, job)
        process = Process(row.pid, row.born) if row.pid and row.born is not None else None
        if (own := p.slots.of(job.key)) and (own.queue or (process and own.process == process)):
            own.duty = job
            continue
        if process and row.host == HOST and not row.worker:
            kill_group(process)
        callbacks.conclude(p, job, _CUT_OFF)
