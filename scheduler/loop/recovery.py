"""Building the leader's memory from the database: on taking the lead, and after a failed pass."""

import msgspec

from dag_parser.spec.attempt import Assignment, Result
from scheduler.execution.protocol import Process
from scheduler.executors.protocol import Place, Running
from scheduler.loop import attempts, backfills, callbacks, catalog, datasets, lifecycle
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
    catalog.reload(p, None)
    for dag_id, event, delivered in events.pending(p.conn):
        datasets.restore(p, p.state.dags[dag_id], event, delivered)
    for backfill in stored_backfills.load(p.conn, running=True):
        backfills.attach(p, backfill)
    unfinished = sorted(runs.unfinished(p.conn), key=lambda row: row.id)
    for row in unfinished:
        dag = p.dag_of(row)
        dag.file(row)
        if (lane := backfills.lane_of(p, row.dag_id, row.backfill_id)) is not None:
            lane.active.add(row.id)
    for run in lifecycle.load(p, [row for row in unfinished if row.has_place]):
        lifecycle.take_up(p, run)
    _match_processes(p)
    catalog.reload_pools(p)
    p.state.unheard_events = events.unheard(p.conn)


def _match_processes(p: Pass) -> None:
    """Pair what is on record with the processes that still run, and settle what is left over."""
    owed, live = _load_jobs(p), _load_attempts(p)
    recorded = [_running(p, work, attempt) for work, attempt in live]
    recorded += [_running(p, job, job.row) for job in owed if job.row.token]
    p.slots.adopt(p.slots.executor.adopt(p.conn, recorded))
    for job in owed:
        _match_job(p, job)
    for work, attempt in live:
        _match_attempt(p, work, attempt)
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


def _load_attempts(p: Pass) -> list[tuple[Work, AttemptRow]]:
    live = []
    for attempt in runs.load_attempts(p.conn, p.state.runs, live=True):
        run = p.state.runs[attempt.run]
        task = run.progress.find(attempt.task_id, attempt.map_index)
        assert task
        live.append((Work(run, task), attempt))
    return live


def _load_jobs(p: Pass) -> list[Job]:
    if not (rows := jobs.load(p.conn)):
        return []
    their_runs = {run.id: run for run in runs.load(p.conn, {row.run for row in rows})}
    owed = []
    for row in rows:
        run = their_runs.get(row.run)
        dag = p.state.dags[msgspec.json.decode(row.assignment, type=Assignment).run.dag_id]
        pin = lifecycle.pin_of(p, run) if run else p.state.current_pin(dag)
        owed.append(Job(row, run, p.library.pinned(p.conn, [pin])[pin].code))
    return owed


def _running(p: Pass, duty: Work | Job, row: AttemptRow | JobRow) -> Running:
    assert row.token and row.host and row.pid is not None and row.born is not None
    place = Place(Process(row.pid, row.born), row.host, row.worker, row.supervisor)
    assignment = duty.assignment(p.now) if isinstance(duty, Work) else duty.assignment
    return Running(row.token, duty.key, duty.code.key, assignment, place)


def _match_attempt(p: Pass, work: Work, attempt: AttemptRow) -> None:
    if own := p.slots.get(attempt.token):
        own.duty, own.attempt = work, attempt
    else:
        attempts.conclude(p, work, attempt, _CUT_OFF)


def _match_job(p: Pass, job: Job) -> None:
    callbacks.hold_retry(p, job)
    own = p.slots.of(job.key)
    if own and (own.queue or own.token == job.row.token):
        own.duty = job
    else:
        callbacks.conclude(p, job, _CUT_OFF)
