"""Building the leader's memory from the database: on taking the lead, and after a failed pass."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TypeVar

import msgspec

from dag_parser.spec.attempt import Assignment, Result
from scheduler.errors import UserError
from scheduler.executors.protocol import Placement, Running
from scheduler.executors.supervisor.protocol import Process
from scheduler.loop import ingest
from scheduler.loop.backfills import lanes
from scheduler.loop.containment import repairs
from scheduler.loop.datasets import consumers
from scheduler.loop.passes import Pass
from scheduler.loop.runs import lifecycle
from scheduler.loop.state import CallbackJob, PollJob, TaskInstance, WatcherJob
from scheduler.loop.tasks import attempts, callbacks
from scheduler.loop.triggers import replay
from scheduler.rules.containment import DATASETS, Owner
from scheduler.rules.datasets.event_queue import Delivery, Event
from scheduler.store import backfills as stored_backfills
from scheduler.store.containment import owners as stored_owners
from scheduler.store.datasets import deliveries, events
from scheduler.store.runs import callbacks as stored_callbacks
from scheduler.store.runs import dag_runs
from scheduler.store.runs.callbacks import CallbackRow
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances
from scheduler.store.tasks.task_instances import AttemptRow

_CUT_OFF = Result("interrupted", "its scheduler stopped while it ran")

K = TypeVar("K")


def rebuild(p: Pass) -> None:
    for slot in p.slots:
        if not (slot.started and isinstance(slot.workload, PollJob | WatcherJob)):
            slot.workload, slot.attempt, slot.claims = None, None, ()
    repairs.before_rebuild(p)
    ingest.reload(p, None)
    _restore_events(p)
    owners = _without_set_aside(p, stored_owners.unfinished_backfills(p.conn))
    for row in p.load("loading it", owners, partial(stored_backfills.with_ids, p.conn)):
        p.step("taking up a backfill", owners[row.id], partial(lanes.attach_backfill, p, row))
    _restore_runs(p)
    _match_processes(p)
    ingest.reload_pools(p)
    p.state.unheard_events = events.awaiting_triggers(p.conn)
    replay.rebuild(p)
    repairs.after_rebuild(p)


def _without_set_aside(p: Pass, owners: Mapping[K, Owner]) -> dict[K, Owner]:
    return {key: owner for key, owner in owners.items() if owner not in p.state.set_aside}


def _restore_events(p: Pass) -> None:
    def load(dag_ids: list[str]) -> Iterable[tuple[str, list[tuple[Event, Delivery]]]]:
        found = defaultdict(list)
        try:
            for dag_id, event, delivered in deliveries.pending(p.conn, dag_ids):
                found[dag_id].append((event, delivered))
        except (ValueError, TypeError, OverflowError):
            for id_ in deliveries.unreadable(p.conn, dag_ids):
                removal = f"dagbeat datasets delete-event {id_}"
                raise UserError(f"event {id_} cannot be read. `{removal}` removes it") from None
            raise
        return found.items()

    def restore(dag_id: str, waiting: list[tuple[Event, Delivery]]) -> None:
        for event, delivered in waiting:
            consumers.restore(p, p.state.dags[dag_id], event, delivered)

    readable = (name for name, dag in p.state.dags.items() if not dag.stored.unreadable)
    owners = _without_set_aside(p, {name: Owner.trigger(name, DATASETS) for name in readable})
    for dag_id, waiting in p.load("loading its waiting events", owners, load):
        p.step("restoring its waiting events", owners[dag_id], partial(restore, dag_id, waiting))


def _restore_runs(p: Pass) -> None:
    def file(row: RunRow) -> None:
        dag = p.dag_of(row)
        dag.classify(row)
        if (lane := lanes.lane_of(p, row.dag_id, row.backfill_id)) is not None:
            lane.active.add(row.id)

    owners = _without_set_aside(p, stored_owners.unfinished_runs(p.conn))
    rows = {row.id: row for row in p.load("loading a run", owners, partial(dag_runs.load, p.conn))}
    for row in rows.values():
        p.step("filing a run", row, partial(file, row))
    placed = {id_: row for id_, row in rows.items() if row.has_place}
    for run in p.load(
        "loading a run's tasks", placed, lambda ids: lifecycle.load(p, [rows[id_] for id_ in ids])
    ):
        p.step("taking up a run", run, partial(lifecycle.take_up, p, run))


def _match_processes(p: Pass) -> None:
    """Pair what is on record with the processes that still run, and settle what is left over."""
    owners = _without_set_aside(p, stored_owners.callbacks(p.conn))
    owed = p.load("loading a callback", owners, partial(_load_jobs, p))
    live = p.load("loading a run's attempts", p.state.runs, partial(_load_attempts, p))
    begun: list[tuple[TaskInstance | CallbackJob, AttemptRow | CallbackRow]] = [*live]
    begun += [(job, job.row) for job in owed if job.row.token]
    found = (p.step("finding its process", d, partial(_running, p, d, row)) for d, row in begun)
    recorded = list(filter(None, found))
    if p.careful:  # what is not on record is stopped, so the record must be whole
        p.careful.end_if_failed()
    p.slots.adopt(p.slots.executor.adopt(p.conn, recorded))
    for job in owed:
        p.step("taking up a callback", job, partial(_match_job, p, job))
    for ti, attempt in live:
        _match_attempt(p, ti, attempt)
    for slot in p.slots:
        if not slot.is_slotless:
            p.state.queue.hold(slot.dag_id, +1)
        elif slot.started and slot.key.kind == "host":
            slot.workload = p.state.hosts.get((slot.key.number, slot.key.name))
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
            p.release_slot(slot)
        elif not slot.started:  # its pass did commit, though the reply was lost
            p.to_start.append(slot)


def _load_attempts(p: Pass, run_ids: list[int]) -> list[tuple[TaskInstance, AttemptRow]]:
    live = []
    for attempt in task_instances.load_attempts(p.conn, run_ids, live=True):
        run = p.state.runs[attempt.run]
        task = run.progress.find(attempt.task_id, attempt.map_index)
        assert task
        live.append((TaskInstance(run, task), attempt))
    return live


def _load_jobs(p: Pass, ids: list[str]) -> list[CallbackJob]:
    rows = stored_callbacks.load(p.conn, ids)
    their_runs = {run.id: run for run in dag_runs.load(p.conn, {row.run for row in rows})}
    owed = []
    for row in rows:
        run = their_runs.get(row.run)
        dag = p.state.dags[msgspec.json.decode(row.assignment, type=Assignment).run.dag_id]
        pin = lifecycle.pin_of(p, run) if run else p.state.current_pin(dag)
        owed.append(CallbackJob(row, run, p.code_cache.pinned(p.conn, [pin])[pin].code))
    return owed


def _running(
    p: Pass, workload: TaskInstance | CallbackJob, row: AttemptRow | CallbackRow
) -> Running:
    assert row.token and row.host and row.pid is not None and row.born is not None
    place = Placement(Process(row.pid, row.born), row.host, row.worker, row.supervisor)
    assignment = (
        workload.assignment(p.now) if isinstance(workload, TaskInstance) else workload.assignment
    )
    return Running(row.token, workload.key, workload.code.key, assignment, place)


def _match_attempt(p: Pass, ti: TaskInstance, attempt: AttemptRow) -> None:
    if own := p.slots.get(attempt.token):
        own.workload, own.attempt = ti, attempt
    else:
        attempts.record(p, ti, attempt, _CUT_OFF)


def _match_job(p: Pass, job: CallbackJob) -> None:
    callbacks.hold_retry(p, job)
    own = p.slots.of(job.key)
    if own and (own.queue or own.token == job.row.token):
        own.workload = job
    else:
        callbacks.conclude(p, job, _CUT_OFF)
