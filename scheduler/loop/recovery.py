"""Building the leader's memory from the database: on taking the lead, and after a failed pass."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TypeVar

import msgspec

from dag_parser.spec.attempt import Assignment, Result
from scheduler.errors import Refusal
from scheduler.execution.protocol import Process
from scheduler.executors.protocol import Place, Running
from scheduler.loop import (
    attempts,
    backfills,
    callbacks,
    catalog,
    datasets,
    lifecycle,
    missed,
    repairs,
)
from scheduler.loop.passes import Pass
from scheduler.loop.state import Job, Look, Watcher, Work
from scheduler.rules.mailbox import Delivery, Event
from scheduler.rules.owners import DATASETS, Owner
from scheduler.store import backfills as stored_backfills
from scheduler.store import events, jobs, runs, set_aside
from scheduler.store.jobs import JobRow
from scheduler.store.runs import AttemptRow, RunRow

_CUT_OFF = Result("interrupted", "its scheduler stopped while it ran")

K = TypeVar("K")


def rebuild(p: Pass) -> None:
    for slot in p.slots:
        if not (slot.started and isinstance(slot.duty, Look | Watcher)):
            slot.duty, slot.attempt, slot.claims = None, None, ()
    repairs.before_rebuild(p)
    catalog.reload(p, None)
    _restore_events(p)
    owners = _without_set_aside(p, set_aside.unfinished_backfills(p.conn))
    for row in p.load("loading it", owners, partial(stored_backfills.with_ids, p.conn)):
        p.step("taking up a backfill", owners[row.id], partial(backfills.attach, p, row))
    _restore_runs(p)
    _match_processes(p)
    catalog.reload_pools(p)
    p.state.unheard_events = events.unheard(p.conn)
    missed.rebuild(p)
    repairs.after_rebuild(p)


def _without_set_aside(p: Pass, owners: Mapping[K, Owner]) -> dict[K, Owner]:
    return {key: owner for key, owner in owners.items() if owner not in p.state.set_aside}


def _restore_events(p: Pass) -> None:
    def load(dag_ids: list[str]) -> Iterable[tuple[str, list[tuple[Event, Delivery]]]]:
        found = defaultdict(list)
        try:
            for dag_id, event, delivered in events.pending(p.conn, dag_ids):
                found[dag_id].append((event, delivered))
        except (ValueError, TypeError, OverflowError):
            for id_ in events.unreadable(p.conn, dag_ids):
                removal = f"dagbeat datasets delete-event {id_}"
                raise Refusal(f"event {id_} cannot be read. `{removal}` removes it") from None
            raise
        return found.items()

    def restore(dag_id: str, waiting: list[tuple[Event, Delivery]]) -> None:
        for event, delivered in waiting:
            datasets.restore(p, p.state.dags[dag_id], event, delivered)

    readable = (name for name, dag in p.state.dags.items() if not dag.stored.unreadable)
    owners = _without_set_aside(p, {name: Owner.trigger(name, DATASETS) for name in readable})
    for dag_id, waiting in p.load("loading its waiting events", owners, load):
        p.step("restoring its waiting events", owners[dag_id], partial(restore, dag_id, waiting))


def _restore_runs(p: Pass) -> None:
    def file(row: RunRow) -> None:
        dag = p.dag_of(row)
        dag.file(row)
        if (lane := backfills.lane_of(p, row.dag_id, row.backfill_id)) is not None:
            lane.active.add(row.id)

    owners = _without_set_aside(p, set_aside.unfinished_runs(p.conn))
    rows = {row.id: row for row in p.load("loading a run", owners, partial(runs.load, p.conn))}
    for row in rows.values():
        p.step("filing a run", row, partial(file, row))
    placed = {id_: row for id_, row in rows.items() if row.has_place}
    for run in p.load(
        "loading a run's tasks", placed, lambda ids: lifecycle.load(p, [rows[id_] for id_ in ids])
    ):
        p.step("taking up a run", run, partial(lifecycle.take_up, p, run))


def _match_processes(p: Pass) -> None:
    """Pair what is on record with the processes that still run, and settle what is left over."""
    owners = _without_set_aside(p, set_aside.callbacks(p.conn))
    owed = p.load("loading a callback", owners, partial(_load_jobs, p))
    live = p.load("loading a run's attempts", p.state.runs, partial(_load_attempts, p))
    begun: list[tuple[Work | Job, AttemptRow | JobRow]] = [*live]
    begun += [(job, job.row) for job in owed if job.row.token]
    found = (p.step("finding its process", d, partial(_running, p, d, row)) for d, row in begun)
    recorded = list(filter(None, found))
    if p.careful:  # what is not on record is stopped, so the record must be whole
        p.careful.end_if_failed()
    p.slots.adopt(p.slots.executor.adopt(p.conn, recorded))
    for job in owed:
        p.step("taking up a callback", job, partial(_match_job, p, job))
    for work, attempt in live:
        _match_attempt(p, work, attempt)
    for slot in p.slots:
        if not slot.is_free_of_charge:
            p.state.queue.hold(slot.dag_id, +1)
        elif slot.started and slot.key.kind == "host":
            slot.duty = p.state.hosts.get((slot.key.number, slot.key.name))
        elif isinstance(duty := slot.duty, Look | Watcher):
            dag = p.state.dags.get(duty.trigger.row.dag_id)
            if trigger := dag.triggers.get(duty.trigger.row.id) if dag else None:
                duty.trigger = trigger
            else:
                slot.duty = None
    for slot in p.slots:
        if slot.started and not slot.duty:
            p.to_stop.append(slot)
        elif not slot.duty:
            p.vacate(slot)
        elif not slot.started:  # its pass did commit, though the reply was lost
            p.to_start.append(slot)


def _load_attempts(p: Pass, run_ids: list[int]) -> list[tuple[Work, AttemptRow]]:
    live = []
    for attempt in runs.load_attempts(p.conn, run_ids, live=True):
        run = p.state.runs[attempt.run]
        task = run.progress.find(attempt.task_id, attempt.map_index)
        assert task
        live.append((Work(run, task), attempt))
    return live


def _load_jobs(p: Pass, ids: list[str]) -> list[Job]:
    rows = jobs.load(p.conn, ids)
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
        attempts.record(p, work, attempt, _CUT_OFF)


def _match_job(p: Pass, job: Job) -> None:
    callbacks.hold_retry(p, job)
    own = p.slots.of(job.key)
    if own and (own.queue or own.token == job.row.token):
        own.duty = job
    else:
        callbacks.conclude(p, job, _CUT_OFF)
