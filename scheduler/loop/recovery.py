"""Rebuilds the leader's memory from the database: on taking the lead, and after a failed pass."""

from datetime import datetime
from functools import partial

import msgspec
from sqlalchemy import Connection

from dag_parser.spec.attempt import Assignment
from scheduler.executors.protocol import SCHEDULER_STOPPED, Placement, Running
from scheduler.executors.supervisor.protocol import Process
from scheduler.loop import ingest
from scheduler.loop.containment import cleanup
from scheduler.loop.passes import Pass
from scheduler.loop.runs import lifecycle
from scheduler.loop.state import CallbackJob, PollJob, Run, State, TaskInstance, WatcherJob
from scheduler.loop.tasks import attempts
from scheduler.loop.tasks.queue import Queued
from scheduler.loop.transaction import Transaction
from scheduler.store import alerts
from scheduler.store import backfills as stored_backfills
from scheduler.store.containment import owners as stored_owners
from scheduler.store.datasets import events
from scheduler.store.runs import callbacks as stored_callbacks
from scheduler.store.runs import dag_runs
from scheduler.store.runs.callbacks import CallbackRow
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances
from scheduler.store.tasks.task_instances import AttemptRow


def rebuild(p: Pass) -> None:
    """Fill the pass's empty memory, and adopt the processes that are still running."""
    for slot in p.slots:
        if not (slot.started and isinstance(slot.workload, PollJob | WatcherJob)):
            slot.workload, slot.attempt, slot.claims = None, None, ()
    p.state.alerts_are_on = alerts.are_on(p.conn)
    cleanup.before_rebuild(p, p.state, p.faults)
    ingest.reload(p, None)
    p.consumers.restore(p)
    p.periods.restore(p)
    p.late_writes.restore(p.conn)
    owners = p.state.without_set_aside(stored_owners.unfinished_backfills(p.conn))
    for row in p.load("loading it", owners, partial(stored_backfills.with_ids, p.conn)):
        p.step("taking up a backfill", owners[row.id], partial(p.backfills.add, row))
    _restore_runs(p)
    _match_processes(p)
    p.queue.reload_pools(p.conn)
    p.triggers.on_dataset.backlog = events.awaiting_triggers(p.conn)
    p.triggers.replay.restore(p)
    cleanup.after_rebuild(p)


def _restore_runs(p: Pass) -> None:
    def classify(row: RunRow) -> None:
        p.state.dag_of(row).classify(row)
        if lane := p.backfills.lane_of(row.dag_id, row.backfill_id):
            lane.active.add(row.id)

    def load(ids: list[int]) -> list[Run]:
        return lifecycle.load(p, p.state, [rows[id_] for id_ in ids])

    owners = p.state.without_set_aside(stored_owners.unfinished_runs(p.conn))
    rows = {row.id: row for row in p.load("loading a run", owners, partial(dag_runs.load, p.conn))}
    for row in rows.values():
        p.step("restoring a run", row, partial(classify, row))
    running = {id_: row for id_, row in rows.items() if row.holds_run_slot}
    for run in p.load("loading a run's tasks", running, load):
        p.step("taking up a run", run, partial(lifecycle.activate, p, run))


def _match_processes(p: Pass) -> None:
    """Pair stored attempts and callbacks with live processes, and end whichever has no partner."""

    def match_callback(job: CallbackJob) -> None:
        p.callbacks.block_retry(job)
        own = p.slots.of(job.key)
        if own and (own.queue or own.token == job.row.token):
            own.workload = job
        else:
            p.callbacks.conclude(p, job, SCHEDULER_STOPPED)

    owners, runs = p.state.without_set_aside(stored_owners.callbacks(p.conn)), p.state.runs
    jobs = p.load("loading a callback", owners, partial(_load_callbacks, p, p.state))
    live = p.load("loading a run's attempts", runs, partial(_load_attempts, p.conn, runs))
    begun: list[tuple[Queued, AttemptRow | CallbackRow]] = [*live]
    begun += [(job, job.row) for job in jobs if job.row.token]
    found = (p.step("finding its process", w, partial(_running, w, row, p.now)) for w, row in begun)
    recorded = list(filter(None, found))
    if p.careful:  # what is not on record is stopped, so the record must be whole
        p.careful.end_if_failed()
    p.slots.adopt(p.slots.executor.adopt(p.conn, recorded))
    p.slots.rename(p.state.present_ids)
    for job in jobs:
        p.step("taking up a callback", job, partial(match_callback, job))
    for ti, attempt in live:
        if own := p.slots.get(attempt.token):
            own.workload, own.attempt = ti, attempt
        else:
            attempts.record(p, ti, attempt, SCHEDULER_STOPPED)
    for slot in p.slots:
        if not slot.is_slotless:
            p.queue.ready.hold(slot.dag_id, +1)
        elif slot.started and slot.key.kind == "host":
            slot.workload = p.triggerers.by_pin.get((slot.key.number, slot.key.name))
        elif isinstance(workload := slot.workload, PollJob | WatcherJob):
            dag = p.state.dags.get(workload.trigger.row.dag_id)
            if trigger := dag.triggers.get(workload.trigger.row.id) if dag else None:
                workload.trigger = trigger
            else:
                slot.workload = None
    for slot in p.slots:
        if slot.started and not slot.workload:
            p.to_stop.append(slot)
        elif not slot.workload:
            p.queue.release_slot(slot)
        elif not slot.started:  # its pass did commit, though the reply was lost
            p.to_start.append(slot)


def _load_attempts(
    conn: Connection, runs: dict[int, Run], ids: list[int]
) -> list[tuple[TaskInstance, AttemptRow]]:
    live = []
    for attempt in task_instances.load_attempts(conn, ids, live=True):
        task = runs[attempt.run].progress.find(attempt.task_id, attempt.map_index)
        assert task
        live.append((TaskInstance(runs[attempt.run], task), attempt))
    return live


def _load_callbacks(tx: Transaction, state: State, ids: list[str]) -> list[CallbackJob]:
    rows, jobs = stored_callbacks.load(tx.conn, ids), []
    their_runs = {run.id: run for run in dag_runs.load(tx.conn, {row.run for row in rows})}
    for row in rows:
        run = their_runs.get(row.run)
        about = msgspec.json.decode(row.assignment, type=Assignment)
        dag = state.dags[run.dag_id if run else state.present_id(about.run.dag_id)]
        pin = state.pin_of(run) if run else state.current_pin(dag)
        jobs.append(CallbackJob(row, run, tx.version(pin).code))
    return jobs


def _running(workload: Queued, row: AttemptRow | CallbackRow, now: datetime) -> Running:
    assert row.token and row.host and row.pid is not None and row.born is not None
    place = Placement(Process(row.pid, row.born), row.host, row.worker, row.supervisor)
    about = workload.assignment(now) if isinstance(workload, TaskInstance) else workload.assignment
    return Running(row.token, workload.key, workload.code.key, about, place)
