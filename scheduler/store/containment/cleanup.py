"""Ends, resets or deletes things without loading them, since their rows may be damaged."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, exists, select, update

from scheduler.rules.containment import BUILT_IN, DATASETS, DEADLINE, DEMAND, Owner
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.states import TASK_FINISHED, RunState, TaskState
from scheduler.store import backfills, pruning, triggers
from scheduler.store.containment.set_aside import forget_one
from scheduler.store.datasets import deliveries
from scheduler.store.db import schema as s
from scheduler.store.db.batches import AnyRow


def find_run(conn: Connection, dag_id: str, run_id: str) -> AnyRow | None:
    """Return a run's `id`, `backfill_id`, `first_dag_id`, `is_open` and `is_running`."""
    is_open = s.runs.c.ended_at.is_(None).label("is_open")
    is_running = (s.runs.c.state == RunState.RUNNING).label("is_running")
    query = select(*s.runs.c["id", "backfill_id", "first_dag_id"], is_open, is_running)
    return conn.execute(query.filter_by(dag_id=dag_id, run_id=run_id)).first()


def event_exists(conn: Connection, event_id: int) -> bool:
    """Return whether a dataset event has this id."""
    return conn.scalar(select(s.events.c.id).filter_by(id=event_id)) is not None


def backfill_exists(conn: Connection, backfill_id: int) -> bool:
    """Return whether a backfill has this id."""
    return conn.scalar(select(s.backfills.c.id).filter_by(id=backfill_id)) is not None


def fail_run(conn: Connection, dag_id: str, run_id: str, reason: str, at: datetime) -> None:
    """Fail a run with its unfinished tasks, unless it has ended."""
    if not ((run := find_run(conn, dag_id, run_id)) and run.is_open):
        return
    ended = {"state": RunState.FAILED, "error": reason, "ended_at": at}
    conn.execute(update(s.runs).filter_by(id=run.id).values(ended | {"blocked": False}))
    tasks = update(s.tasks).filter_by(run=run.id, dormant=False)
    tasks = tasks.where(s.tasks.c.state.not_in(TASK_FINISHED))
    conn.execute(tasks.values(ended | {"due_at": None, "wait": None}))
    attempts = update(s.attempts).filter_by(run=run.id, ended_at=None)
    conn.execute(attempts.values(ended | {"state": TaskState.CANCELLED}))
    count_in_lane(conn, run.backfill_id, dag_id, RunState.FAILED)


def count_in_lane(
    conn: Connection, backfill_id: int | None, dag_id: str, state: RunState, change: int = 1
) -> None:
    """Count an ended run in its backfill's lane, or with -1 take it back."""
    if backfill_id is not None:
        column = s.lanes.c["succeeded" if state == RunState.SUCCESS else state.value]
        lane = update(s.lanes).filter_by(backfill_id=backfill_id, dag_id=dag_id)
        conn.execute(lane.values({column: column + change}))


def delete_callback(conn: Connection, id_: str) -> None:
    """Delete a pending callback."""
    conn.execute(delete(s.jobs).filter_by(id=id_))


def delete_run(conn: Connection, dag_id: str, run_id: str) -> None:
    """Delete a run. If it is unfinished, its backfill counts it as cancelled."""
    if run := find_run(conn, dag_id, run_id):
        if run.is_open:
            count_in_lane(conn, run.backfill_id, dag_id, RunState.CANCELLED)
        pruning.delete_runs(conn, [run.id])
    forget_one(conn, "run", run_id, dag_id)


def delete_event(conn: Connection, event_id: int) -> None:
    """Delete a dataset event, and every row that refers to it."""
    for table in (
        s.pending_events,
        s.awaited_events,
        s.consumed_events,
        s.gathered,
        s.carried_events,
        s.unheard_events,
    ):
        conn.execute(delete(table).filter_by(event_id=event_id))
    names = "uri", "at", "dag_id", "run_id", "task_id"
    same = (s.events.c[name].is_not_distinct_from(s.late_writes.c[name]) for name in names)
    conn.execute(delete(s.late_writes).where(exists().where(s.events.c.id == event_id, *same)))
    conn.execute(delete(s.events).filter_by(id=event_id))


def delete_trigger(conn: Connection, trigger_id: str) -> None:
    """Delete a trigger with its state."""
    triggers.remove(conn, [trigger_id])
    conn.execute(delete(s.trigger_positions).filter_by(trigger_id=trigger_id))
    triggers.forget_unused_states(conn)
    forget_one(conn, "trigger", trigger_id)


def cancel_backfill(conn: Connection, backfill_id: int, at: datetime) -> None:
    """Cancel a backfill, or delete it if it cannot be read."""
    if backfills.load(conn, id_=backfill_id):
        backfills.end(conn, backfill_id, RunState.CANCELLED, at)
        forget_one(conn, "backfill", str(backfill_id))
    else:
        _delete_backfill(conn, backfill_id)


def _delete_backfill(conn: Connection, backfill_id: int) -> None:
    conn.execute(delete(s.lanes).filter_by(backfill_id=backfill_id))
    conn.execute(delete(s.backfills).filter_by(id=backfill_id))
    forget_one(conn, "backfill", str(backfill_id))


def delete_dag(conn: Connection, dag_id: str) -> None:
    """Delete a DAG. The audit log stays, and so do its events, which other DAGs have consumed."""
    pruning.delete_runs(conn, conn.scalars(select(s.runs.c.id).filter_by(dag_id=dag_id)).all())
    lanes = select(s.lanes.c.backfill_id).filter_by(dag_id=dag_id)
    for backfill_id in conn.scalars(
        lanes.union(select(s.backfills.c.id).filter_by(dag_id=dag_id))
    ).all():
        _delete_backfill(conn, backfill_id)
    conn.execute(delete(s.triggers).filter_by(owner=dag_id))
    conn.execute(delete(s.triggers).filter_by(dag_id=dag_id))
    triggers.forget_unused_states(conn)
    conn.execute(update(s.renames).filter_by(dag_id=dag_id).values(dag_id=None))
    # So that the next ingest parses its file again, if that is still there.
    own_file = exists().where(
        s.dags.c.dag_id == dag_id,
        s.dags.c.source == s.files.c.source,
        s.dags.c.file == s.files.c.path,
    )
    conn.execute(delete(s.files).where(own_file))
    for table in (
        *(s.cursors, s.demand, s.deadlines, s.pending_events, s.awaited_events, s.pruned),
        *(s.carried_events, s.history, s.armings, s.versions, s.set_aside, s.dags),
        *(s.trigger_positions, s.pending_periods, s.aliased_outlets),
        *(s.pruned_runs, s.pruned_successes, s.pruned_last_runs),
    ):
        conn.execute(delete(table).filter_by(dag_id=dag_id))


def reset(conn: Connection, owners: Sequence[Owner], now: datetime) -> None:
    """Discard what the leader has stored for these owners, so that they start afresh from now."""
    for owner in owners:
        dag_id, is_whole = owner.dag_id, owner.kind in ("dag", "definition")
        parts = BUILT_IN if is_whole else [owner.name] if owner.kind == "trigger" else []
        positions = delete(s.trigger_positions).filter_by(dag_id=dag_id)
        if parts:
            conn.execute(positions if is_whole else positions.filter_by(trigger_id=owner.name))
        if SCHEDULE in parts:
            head = select(s.dags.c.head).filter_by(dag_id=dag_id).scalar_subquery()
            fresh = {"head": head, "settled": now, "last_tick": None, "carry": None, "held": None}
            conn.execute(update(s.cursors).filter_by(dag_id=dag_id).values(fresh))
            conn.execute(delete(s.awaited_events).filter_by(dag_id=dag_id, clock=SCHEDULE))
            conn.execute(delete(s.pruned).filter_by(dag_id=dag_id, clock=SCHEDULE))
        if DATASETS in parts:
            waiting = select(s.pending_events.c.event_id).filter_by(dag_id=dag_id)
            deliveries.stop_carrying(conn, dag_id, conn.scalars(waiting).all())
            conn.execute(delete(s.pending_periods).filter_by(dag_id=dag_id))
        tables = {DATASETS: s.pending_events, DEMAND: s.demand, DEADLINE: s.deadlines}
        for table in (tables[part] for part in parts if part in tables):
            conn.execute(delete(table).filter_by(dag_id=dag_id))
        if owner.kind == "trigger" and owner.name not in BUILT_IN:
            _reset_trigger(conn, owner.name, now)
        elif owner.kind == "callback":
            delete_callback(conn, owner.name)


def _reset_trigger(conn: Connection, trigger_id: str, now: datetime) -> None:
    """Reset a trigger's state, except for its token and the reason for which it is off."""
    state = select(s.triggers.c.state_id).filter_by(id=trigger_id).scalar_subquery()
    times = "last_tick", "polled_at", "fired_at", "gathering_since", "due_at"
    fresh = dict.fromkeys((*times, "problem")) | {"settled": now, "own_writes": 0}
    conn.execute(update(s.trigger_states).where(s.trigger_states.c.id == state).values(fresh))
    conn.execute(delete(s.awaited_events).where(s.awaited_events.c.clock == state))
    for table in (s.poll_cursors, s.gathered):
        conn.execute(delete(table).where(table.c.id == state))
