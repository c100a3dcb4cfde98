"""Stores triggers, their state, and the events that they hand to runs."""

import os
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from urllib.parse import quote

import msgspec
from sqlalchemy import Connection, delete, func, select

from dag_parser.spec.triggers import AnyTrigger, WebhookSpec
from scheduler.store.db import schema as s
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow, among, narrowed, upsert
from scheduler.store.db.write_buffer import as_row
from scheduler.store.ingest import former_ids

_specs = msgspec.json.Decoder(AnyTrigger)


@dataclass(slots=True)
class TriggerState:
    """The stored state of a trigger. It has its own id, so that it outlasts an edit."""

    id: str
    off_reason: str | None = None
    token_hash: str | None = None
    was_active: bool = True  # when a leader last looked
    settled: datetime | None = None
    last_tick: datetime | None = None
    polled_at: datetime | None = None
    problem: str | None = None  # of the last poll
    own_writes: int = 0  # firings in a row
    fired_at: datetime | None = None  # of a threshold
    gathering_since: datetime | None = None  # with `due_at`, of a change that is debounced
    due_at: datetime | None = None


@dataclass(slots=True)
class TriggerRow:
    """A stored trigger. It fires the DAG `dag_id`, and `owner` is the DAG that declares it."""

    id: str
    dag_id: str
    spec: AnyTrigger
    declared: bool
    created_at: datetime
    since: float
    state: TriggerState
    owner: str

    @property
    def off_reason(self) -> str | None:
        """Why it is turned off, by its file or since, or None if it is on."""
        return self.state.off_reason if self.spec.enabled else "its file says enabled=False"


_STATE = [field.name for field in fields(TriggerState)][1:]
_TRIGGERS = (
    select(s.triggers, *s.trigger_states.c[*_STATE])
    .outerjoin(s.trigger_states, s.trigger_states.c.id == s.triggers.c.state_id)
    .order_by(*s.triggers.c["dag_id", "created_at", "id"])
)


def load(
    conn: Connection,
    dag_ids: Collection[str] | None = None,
    *,
    id_: str | None = None,
    kinds: Collection[str] = (),
    owners: Collection[str] | None = None,
) -> list[TriggerRow]:
    """Return the triggers that match every given filter, leaving out those that cannot be read."""
    own = s.triggers.c
    query = narrowed(conn, narrowed(conn, _TRIGGERS, own.dag_id, dag_ids), own.owner, owners)
    if id_ is not None:
        query = query.where(own.id == id_)
    if kinds:
        query = query.where(own.kind.in_(kinds))
    return tolerant_reads.rows(conn, query, own.id, _row)


def with_ids(conn: Connection, ids: Collection[str]) -> list[TriggerRow]:
    """Return these triggers. Raise if one cannot be read."""
    rows = conn.execute(_TRIGGERS.where(among(conn, s.triggers.c.id, ids))).all()
    return [_row(row) for row in rows]


def _row(row: AnyRow) -> TriggerRow:
    kept = () if row.was_active is None else row[-len(_STATE) :]
    state, spec = TriggerState(row.state_id, *kept), _specs.decode(row.spec)
    return TriggerRow(
        row.id, row.dag_id, spec, row.declared, row.created_at, row.since, state, row.owner
    )


def call_path(row: TriggerRow, others: Iterable[TriggerRow]) -> str:
    """Return the path at which to call a webhook, given the other triggers of its DAG.

    An edit gives a declared one a new id, so it is called by its DAG's, unless another webhook
    there takes the same signatures.
    """
    assert isinstance(row.spec, WebhookSpec)
    secrets = [
        other.spec.secret_env
        for other in others
        if isinstance(other.spec, WebhookSpec) and other.dag_id == row.dag_id and other.id != row.id
    ]
    if row.declared and not (row.spec.secret_env and row.spec.secret_env in secrets):
        return f"/webhook/{quote(row.dag_id, safe='')}"
    return f"/hooks/{row.id}"


def new_state() -> TriggerState:
    """Return the state of a trigger that has done nothing yet."""
    return TriggerState(os.urandom(12).hex())


def save(conn: Connection, rows: Sequence[TriggerRow]) -> None:
    """Insert or replace triggers. Their states are saved separately."""

    def columns(row: TriggerRow) -> dict[str, object]:
        spec = msgspec.json.encode(row.spec).decode()
        stored = as_row(row, spec=spec, kind=row.spec.kind, state_id=row.state.id)
        del stored["state"]
        return stored

    upsert(conn, s.triggers, [columns(row) for row in rows])


def remove(conn: Connection, ids: Collection[str]) -> None:
    """Delete these triggers."""
    if ids:
        conn.execute(delete(s.triggers).where(among(conn, s.triggers.c.id, ids)))


def declare(conn: Connection, by_dag: Mapping[str, Sequence[AnyTrigger]], now: datetime) -> None:
    """Make these the DAGs' declared triggers. One that was edited keeps its state."""
    present_ids = former_ids.load(conn) if by_dag else {}
    wanted = {
        spec.declared_id(id_): (id_, spec.after_renames(present_ids))
        for id_, specs in by_dag.items()
        for spec in specs
    }
    before = {row.id: row for row in load(conn, owners=by_dag) if row.declared} if by_dag else {}
    gone = [row for id_, row in before.items() if id_ not in wanted]
    before |= _predecessors({id_: new for id_, new in wanted.items() if id_ not in before}, gone)
    rows = []
    for id_, (dag_id, spec) in wanted.items():
        old = before.get(id_)
        past = (old.created_at, old.since, old.state) if old else (now, time.time(), new_state())
        rows.append(TriggerRow(id_, spec.fired_dag(dag_id), spec, True, *past, dag_id))
    if by_dag:  # also those that cannot be read
        theirs = s.triggers.c.declared, among(conn, s.triggers.c.owner, by_dag)
        remove(conn, {*conn.scalars(select(s.triggers.c.id).where(*theirs))} - wanted.keys())
    save(conn, rows)


def _predecessors(
    new: Mapping[str, tuple[str, AnyTrigger]], gone: Sequence[TriggerRow]
) -> dict[str, TriggerRow]:
    """Return what each new trigger is an edit of. The most alike pair off first, to keep tokens."""
    by_subject: dict[tuple[str, str, str], list[TriggerRow]] = {}
    for row in gone:
        by_subject.setdefault((row.owner, row.spec.kind, row.spec.subject), []).append(row)
    pairs = [
        ((spec.label != row.spec.label, spec.inputs != row.spec.inputs), id_, row)
        for id_, (dag_id, spec) in new.items()
        for row in by_subject.get((dag_id, spec.kind, spec.subject), ())
    ]
    found: dict[str, TriggerRow] = {}
    taken = set()
    for _, id_, row in sorted(pairs, key=lambda pair: pair[0]):
        if id_ not in found and row.id not in taken:
            found[id_] = row
            taken.add(row.id)
    return found


def forget_unused_states(conn: Connection) -> None:
    """Delete the states, poll cursors and gathered events of triggers that no longer exist."""
    for table in (s.trigger_states, s.poll_cursors, s.gathered):
        conn.execute(delete(table).where(table.c.id.not_in(select(s.triggers.c.state_id))))


def added_upstreams(conn: Connection) -> dict[str, list[str]]:
    """Return, for each live DAG, the DAGs that its added `OnDag` triggers follow."""
    retired = set(conn.scalars(select(s.dags.c.dag_id).where(s.dags.c.retired_at.is_not(None))))
    found: dict[str, list[str]] = {}
    for row in load(conn, kinds=["dag"]):
        if row.spec.upstream_dag and not row.declared and row.dag_id not in retired:
            found.setdefault(row.dag_id, []).append(row.spec.upstream_dag)
    return found


def folders(conn: Connection, dag_ids: Collection[str]) -> dict[str, str]:
    """Return the folder of each live DAG's file."""
    query = select(s.dags.c.dag_id, *s.versions.c["folder", "file"]).where(
        s.versions.c.id == s.dags.c.version_id,
        s.dags.c.retired_at.is_(None),
        among(conn, s.dags.c.dag_id, dag_ids),
    )
    return {id_: os.path.dirname(os.path.join(*path)) for id_, *path in conn.execute(query)}


def poll_cursor(conn: Connection, state_id: str) -> str | None:
    """Return the cursor that a trigger's polls have stored, if any."""
    return conn.scalars(select(s.poll_cursors.c.cursor).filter_by(id=state_id)).first()


def take_gathered(conn: Connection, state_id: str) -> list[str]:
    """Delete and return the events that a debounced `Change` has gathered, oldest first."""
    held = s.gathered.c
    rows = conn.execute(
        delete(s.gathered).where(held.id == state_id).returning(held.event_id, held.body)
    )
    return [body for _, body in sorted(map(tuple, rows))]


def events_of(conn: Connection, run: int) -> list[str]:
    """Return the events that its trigger handed to a run, as JSON objects."""
    events = s.trigger_events.c
    return list(conn.scalars(select(events.body).where(events.run == run).order_by(events.number)))


def event_totals(conn: Connection, run: int) -> tuple[int, int]:
    """Return how many events a run has, and their total size."""
    events = s.trigger_events.c
    query = select(func.count(), func.sum(func.length(events.body))).where(events.run == run)
    count, size = conn.execute(query).one()
    return count, size or 0


def earlier_call(conn: Connection, state_id: str, key: str) -> AnyRow | None:
    """Return the outcome and run id of a webhook's earlier call with this idempotency key."""
    query = select(*s.calls.c["outcome", "run_id"]).filter_by(state_id=state_id, key=key)
    return conn.execute(query).first()
