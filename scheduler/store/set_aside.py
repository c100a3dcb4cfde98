"""What the leader has set aside, and ending or deleting things whose rows cannot be loaded.

Nothing here reads a date or decodes JSON, except the time at which something was set aside.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, update

from scheduler.rules.owners import BUILT_IN, DATASETS, DEADLINE, DEMAND, Owner
from scheduler.rules.schedule import SCHEDULE
from scheduler.rules.states import TASK_FINISHED, RunState, TaskState
from scheduler.store import backfills, events, pruning, triggers
from scheduler.store import schema as s
from scheduler.store.batches import AnyRow, among, upsert
from scheduler.store.dags import StoredDag

_OWN = s.set_aside.c


class Entry(NamedTuple):
    owner: Owner
    reason: str
    at: datetime | None  # None: it cannot be read, and no leader has tried yet


class Stored(NamedTuple):
    """Tells what a pass creates from what was stored before it."""

    last_run: int
    last_backfill: int
    callbacks: set[str]


def load(conn: Connection, dag_id: str | None = None) -> list[Entry]:
    query = select(*_OWN["kind", "dag_id", "name", "reason", "at"])
    if dag_id is not None:
        query = query.where(_OWN.dag_id == dag_id)
    rows = conn.execute(query.order_by(*_OWN["dag_id", "kind", "name"]))
    return [Entry(Owner(*row[:3]), row.reason, row.at) for row in rows]


def by_dag(conn: Connection, dags: Iterable[StoredDag]) -> dict[str, list[Entry]]:
    """Of every DAG. Those given count too if they cannot be read."""
    found: dict[str, list[Entry]] = {}
    for entry in load(conn):
        found.setdefault(entry.owner.dag_id, []).append(entry)
    for dag_id in (dag.head.dag_id for dag in dags if dag.unreadable):
        unread = Entry(Owner("definition", dag_id), "Its stored settings cannot be read", None)
        found.setdefault(dag_id, [unread])
    return found


def add(conn: Connection, reasons: Mapping[Owner, str], at: datetime) -> None:
    query = select(s.dags.c.dag_id, s.dags.c.version_id)
    query = query.where(among(conn, s.dags.c.dag_id, {owner.dag_id for owner in reasons}))
    versions = dict(conn.execute(query).all())
    rows = [
        {"dag_id": dag_id, "kind": kind, "name": name, "reason": reason, "at": at}
        | {"version_id": versions.get(dag_id, 0)}
        for (kind, dag_id, name, *_), reason in reasons.items()
    ]
    upsert(conn, s.set_aside, rows)


def forget(conn: Connection, dag_id: str) -> None:
    conn.execute(delete(s.set_aside).where(_OWN.dag_id == dag_id))


def forget_edited(conn: Connection) -> bool:
    """Forget what belongs to an earlier version of its DAG. Says whether there was any."""
    edited = exists().where(s.dags.c.dag_id == _OWN.dag_id, s.dags.c.version_id != _OWN.version_id)
    known = _OWN.name.in_(BUILT_IN) | exists().where(s.triggers.c.id == _OWN.name)
    stale = edited | ((_OWN.kind == "trigger") & ~known)
    return bool(conn.execute(delete(s.set_aside).where(stale)).rowcount)


def _forget_one(conn: Connection, kind: str, name: str, dag_id: str | None = None) -> None:
    query = delete(s.set_aside).filter_by(kind=kind, name=name)
    conn.execute(query if dag_id is None else query.filter_by(dag_id=dag_id))


def stored_before(conn: Connection) -> Stored:
    last = (select(func.max(table.c.id)).scalar_subquery() for table in (s.runs, s.backfills))
    run, backfill = conn.execute(select(*last)).one()
    return Stored(run or 0, backfill or 0, set(conn.scalars(select(s.jobs.c.id))))


def unfinished_runs(conn: Connection) -> dict[int, Owner]:
    query = select(*s.runs.c["id", "dag_id", "run_id"]).where(s.runs.c.ended_at.is_(None))
    return {id_: Owner("run", *names) for id_, *names in sorted(map(tuple, conn.execute(query)))}


def unfinished_backfills(conn: Connection) -> dict[int, Owner]:
    query = select(*s.backfills.c["id", "dag_id"]).where(s.backfills.c.ended_at.is_(None))
    query = query.order_by(s.backfills.c.id)
    return {id_: Owner("backfill", dag_id, str(id_)) for id_, dag_id in conn.execute(query)}


def callbacks(conn: Connection) -> dict[str, Owner]:
    """A callback for a missed deadline has no run, and so is of no DAG here."""
    query = select(s.jobs.c.id, s.runs.c.dag_id).outerjoin(s.runs, s.runs.c.id == s.jobs.c.run)
    query = query.order_by(s.jobs.c.created_at)
    return {id_: Owner("callback", dag_id or "", id_) for id_, dag_id in conn.execute(query)}


def stored_triggers(conn: Connection, dag_ids: Collection[str] | None) -> dict[str, Owner]:
    query = select(*s.triggers.c["id", "dag_id"]).order_by(
        *s.triggers.c["dag_id", "created_at", "id"]
    )
    if dag_ids is not None:
        query = query.where(among(conn, s.triggers.c.dag_id, dag_ids))
    return {id_: Owner.trigger(dag_id, id_) for id_, dag_id in conn.execute(query)}


def find_run(conn: Connection, dag_id: str, run_id: str) -> AnyRow | None:
    query = select(s.runs.c.id, s.runs.c.backfill_id, s.runs.c.ended_at.is_(None).label("is_open"))
    return conn.execute(query.filter_by(dag_id=dag_id, run_id=run_id)).first()


def has_run(conn: Connection, run: int) -> bool:
    """Whether this run is set aside."""
    same = _OWN.kind == "run", _OWN.dag_id == s.runs.c.dag_id, _OWN.name == s.runs.c.run_id
    return conn.scalar(select(s.runs.c.id).where(s.runs.c.id == run, *same)) is not None


def event_exists(conn: Connection, event_id: int) -> bool:
    return conn.scalar(select(s.events.c.id).filter_by(id=event_id)) is not None


def backfill_exists(conn: Connection, backfill_id: int) -> bool:
    return conn.scalar(select(s.backfills.c.id).filter_by(id=backfill_id)) is not None


def fail_run(conn: Connection, dag_id: str, run_id: str, reason: str, at: datetime) -> int | None:
    """Fail an unfinished run with its unfinished tasks. Returns its id."""
    if not ((run := find_run(conn, dag_id, run_id)) and run.is_open):
        return None
    ended = {"state": RunState.FAILED, "error": reason, "ended_at": at}
    conn.execute(update(s.runs).filter_by(id=run.id).values(ended | {"blocked": False}))
    tasks = update(s.tasks).filter_by(run=run.id, dormant=False)
    tasks = tasks.where(s.tasks.c.state.not_in(TASK_FINISHED))
    conn.execute(tasks.values(ended | {"due_at": None, "wait": None}))
    attempts = update(s.attempts).filter_by(run=run.id, ended_at=None)
    conn.execute(attempts.values(ended | {"state": TaskState.CANCELLED}))
    count_in_lane(conn, run.backfill_id, dag_id, RunState.FAILED)
    found: int = run.id
    return found


def count_in_lane(
    conn: Connection, backfill_id: int | None, dag_id: str, state: RunState, change: int = 1
) -> None:
    """Count a run that has ended, or with -1 take it back."""
    if backfill_id is not None:
        column = s.lanes.c["succeeded" if state == RunState.SUCCESS else state.value]
        lane = update(s.lanes).filter_by(backfill_id=backfill_id, dag_id=dag_id)
        conn.execute(lane.values({column: column + change}))


def delete_callback(conn: Connection, id_: str) -> None:
    conn.execute(delete(s.jobs).filter_by(id=id_))


def delete_run(conn: Connection, dag_id: str, run_id: str) -> None:
    if run := find_run(conn, dag_id, run_id):
        if run.is_open:
            count_in_lane(conn, run.backfill_id, dag_id, RunState.CANCELLED)
        pruning.delete_runs(conn, [run.id])
    _forget_one(conn, "run", run_id, dag_id)


def delete_event(conn: Connection, event_id: int) -> None:
    for table in (
        s.pending_events,
        s.awaited_events,
        s.consumed_events,
        s.gathered,
        s.carried_events,
        s.unheard_events,
    ):
        conn.execute(delete(table).filter_by(event_id=event_id))
    conn.execute(delete(s.events).filter_by(id=event_id))


def delete_trigger(conn: Connection, trigger_id: str) -> None:
    triggers.remove(conn, [trigger_id])
    conn.execute(delete(s.trigger_positions).filter_by(trigger_id=trigger_id))
    triggers.forget_unused_states(conn)
    _forget_one(conn, "trigger", trigger_id)


def cancel_backfill(conn: Connection, backfill_id: int, at: datetime) -> None:
    """One that cannot be read is deleted."""
    if backfills.load(conn, id_=backfill_id):
        backfills.end(conn, backfill_id, RunState.CANCELLED, at)
        _forget_one(conn, "backfill", str(backfill_id))
    else:
        _delete_backfill(conn, backfill_id)


def _delete_backfill(conn: Connection, backfill_id: int) -> None:
    conn.execute(delete(s.lanes).filter_by(backfill_id=backfill_id))
    conn.execute(delete(s.backfills).filter_by(id=backfill_id))
    _forget_one(conn, "backfill", str(backfill_id))


def delete_dag(conn: Connection, dag_id: str) -> None:
    """Its events stay, since other DAGs' runs have consumed them. So does the audit log."""
    pruning.delete_runs(conn, conn.scalars(select(s.runs.c.id).filter_by(dag_id=dag_id)).all())
    lanes = select(s.lanes.c.backfill_id).filter_by(dag_id=dag_id)
    for backfill_id in conn.scalars(
        lanes.union(select(s.backfills.c.id).filter_by(dag_id=dag_id))
    ).all():
        _delete_backfill(conn, backfill_id)
    conn.execute(delete(s.triggers).filter_by(owner=dag_id))
    conn.execute(delete(s.triggers).filter_by(dag_id=dag_id))
    triggers.forget_unused_states(conn)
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
        s.trigger_positions,
    ):
        conn.execute(delete(table).filter_by(dag_id=dag_id))


def reset(conn: Connection, owners: Sequence[Owner], now: datetime) -> None:
    """Discard what the leader has stored for these, so that they start afresh from now."""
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
            events.stop_carrying(conn, dag_id, conn.scalars(waiting).all())
        tables = {DATASETS: s.pending_events, DEMAND: s.demand, DEADLINE: s.deadlines}
        for table in (tables[part] for part in parts if part in tables):
            conn.execute(delete(table).filter_by(dag_id=dag_id))
        if owner.kind == "trigger" and owner.name not in BUILT_IN:
            _reset_trigger(conn, s.triggers.c.id == owner.name, now)
        elif owner.kind == "callback":
            delete_callback(conn, owner.name)


def _reset_trigger(conn: Connection, which: ColumnElement[bool], now: datetime) -> None:
    """Its token stays, and so does the reason for which it is off."""
    state = select(s.triggers.c.state_id).where(which).scalar_subquery()
    times = "last_tick", "polled_at", "fired_at", "gathering_since", "due_at"
    fresh = dict.fromkeys((*times, "problem")) | {"settled": now, "own_writes": 0}
    conn.execute(update(s.trigger_states).where(s.trigger_states.c.id == state).values(fresh))
    conn.execute(delete(s.awaited_events).where(s.awaited_events.c.clock == state))
    for table in (s.poll_cursors, s.gathered):
        conn.execute(delete(table).where(table.c.id == state))
