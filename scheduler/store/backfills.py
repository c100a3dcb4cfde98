"""Stores backfills and their lanes, and finds the runs that their ticks already have."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import msgspec
from sqlalchemy import Connection, insert, or_, select, update

from scheduler.rules.backfills import ExistingRun, Plan
from scheduler.rules.schedules.schedule import BY_DATASETS, Tick
from scheduler.rules.spans import Spans, merged
from scheduler.rules.states import RunState, RunType, TaskState
from scheduler.store.db import span_index, tolerant_reads
from scheduler.store.db.batches import AnyRow, AnySelect, among
from scheduler.store.db.schema import backfills, history, lanes, pruned, runs, tasks

# Whether a line of the history is a backfill's or a repair's: see `BackfillRow.trigger_id`.
IS_OWN_HISTORY = or_(*(history.c.trigger_id.like(f"{kind}-%") for kind in ("backfill", "repair")))


@dataclass(slots=True)
class LaneRow:
    """How far a backfill has got with one DAG, and what became of the ticks so far."""

    backfill_id: int
    dag_id: str
    position: datetime | None = None  # the last tick that it has dealt with
    succeeded: int = 0
    failed: int = 0
    left_alone: int = 0
    blocked: int = 0
    cancelled: int = 0
    blocked_spans: str | None = None

    @property
    def blocked_times(self) -> Spans:
        """The spans whose readers a repair may not run, besides those of its failed runs."""
        return span_index.from_text(self.blocked_spans) if self.blocked_spans else ()

    def block(self, spans: Spans) -> None:
        """Count a step of a repair as blocked."""
        self.blocked += 1
        self.block_readers(spans)

    def block_readers(self, spans: Spans) -> None:
        """Keep a repair from running the steps that read these spans of the lane's DAG."""
        self.blocked_spans = span_index.as_text(merged([*self.blocked_times, *spans]))

    def count(self, state: RunState, change: int) -> None:
        """Count a run that has ended in this state, or with -1 take it back."""
        name = "succeeded" if state == RunState.SUCCESS else state.value
        # Format 0001 did not count a run again after a clear, so there may be none to take back.
        setattr(self, name, max(0, getattr(self, name) + change))


@dataclass(slots=True)
class BackfillRow:
    """A stored backfill, with its lanes by DAG id."""

    id: int
    plan: Plan
    state: RunState
    ended_at: datetime | None = None
    lanes: dict[str, LaneRow] = field(default_factory=dict)

    @property
    def trigger_id(self) -> str:
        """The name that it has in the history."""
        return f"{self.plan.kind}-{self.id}"

    @property
    def total(self) -> int:
        """The number of ticks, or of a repair's steps, that its plan has in all lanes."""
        return self.plan.total

    def counts(self) -> dict[str, int]:
        """Count the ticks of all lanes by what became of them."""
        names = ("succeeded", "failed", "cancelled", "left_alone", "blocked")
        return {name: sum(getattr(lane, name) for lane in self.lanes.values()) for name in names}


def create(conn: Connection, plan: Plan) -> BackfillRow:
    """Store a new backfill. Its lanes are stored later, by the leader."""
    row = {
        "dag_id": plan.options.dag_id,
        "plan": msgspec.json.encode(plan).decode(),
        "state": RunState.RUNNING,
        "created_at": plan.made_at,
    }
    id_ = conn.execute(insert(backfills).returning(backfills.c.id), row).scalar_one()
    own_lanes = {lane.dag_id: LaneRow(id_, lane.dag_id) for lane in plan.lanes}
    return BackfillRow(id_, plan, RunState.RUNNING, lanes=own_lanes)


def end(conn: Connection, backfill_id: int, state: RunState, at: datetime) -> None:
    """Give a backfill its final state."""
    conn.execute(
        update(backfills).where(backfills.c.id == backfill_id), {"state": state, "ended_at": at}
    )


def reopen(conn: Connection, row: BackfillRow) -> None:
    """Make an ended backfill running again, both in the database and in `row`."""
    row.state, row.ended_at = RunState.RUNNING, None
    row.plan = msgspec.structs.replace(row.plan, reopened=True)
    values = {"state": row.state, "ended_at": None, "plan": msgspec.json.encode(row.plan).decode()}
    conn.execute(update(backfills).where(backfills.c.id == row.id), values)


def load(
    conn: Connection, *, id_: int | None = None, dag_id: str | None = None, running: bool = False
) -> list[BackfillRow]:
    """Return the backfills that match, leaving out any that cannot be read."""
    query = select(backfills)
    if id_ is not None:
        query = query.where(backfills.c.id == id_)
    if dag_id is not None:
        query = query.where(
            backfills.c.id.in_(select(lanes.c.backfill_id).filter_by(dag_id=dag_id))
        )
    if running:
        query = query.where(backfills.c.ended_at.is_(None))
    return _load(conn, query, strict=False)


def with_ids(conn: Connection, ids: Collection[int]) -> list[BackfillRow]:
    """Return these backfills, and raise an error if one cannot be read."""
    return _load(conn, select(backfills).where(among(conn, backfills.c.id, ids)), strict=True)


def _load(conn: Connection, query: AnySelect, *, strict: bool) -> list[BackfillRow]:
    def decoded(row: AnyRow) -> BackfillRow:
        plan = msgspec.json.decode(row.plan, type=Plan)
        return BackfillRow(row.id, plan, RunState(row.state), row.ended_at)

    rows = tolerant_reads.rows(
        conn, query.order_by(backfills.c.id), backfills.c.id, decoded, strict=strict
    )
    found = {row.id: row for row in rows}
    query = select(lanes).where(among(conn, lanes.c.backfill_id, found))
    for lane in tolerant_reads.rows(
        conn, query, lanes.c.backfill_id, lambda row: LaneRow(**row._asdict()), strict=strict
    ):
        found[lane.backfill_id].lanes[lane.dag_id] = lane
    return [row for row in rows if strict or row.lanes]


def existing(
    conn: Connection, dag_id: str, clock: str, page: Sequence[Tick]
) -> dict[datetime, ExistingRun]:
    """Return the runs that these ticks already have, by tick."""
    if clock == BY_DATASETS:
        # A run that live events started has no tick, but has its producers' date.
        wanted = {tick.dates.logical_date: tick.at for tick in page}
        point = runs.c.logical_date
        of_lane = or_(runs.c.clock == clock, runs.c.run_type == RunType.DATASET)
    else:
        wanted = {tick.at: tick.at for tick in page}
        point, of_lane = runs.c.tick, runs.c.clock == clock
    query = select(point, *runs.c["id", "run_id", "state", "backfill_id", "ended_at"]).where(
        runs.c.dag_id == dag_id, of_lane, point.between(min(wanted), max(wanted))
    )
    found = {
        wanted[at]: ExistingRun(
            id_, run_id, RunState(state) if ended else RunState.RUNNING, backfill
        )
        for at, id_, run_id, state, backfill, ended in conn.execute(
            query.order_by(point, runs.c.id)
        )
        if at in wanted
    }
    if bare := [tick.at for tick in page if tick.at not in found]:
        ranges = select(*pruned.c["first_tick", "last_tick"]).where(
            pruned.c.dag_id == dag_id,
            pruned.c.clock == clock,
            pruned.c.first_tick <= max(bare),
            pruned.c.last_tick >= min(bare),
        )
        gone = ExistingRun(None, None, RunState.SUCCESS, None)
        for first, last in conn.execute(ranges):
            found.update((at, gone) for at in bare if first <= at <= last)
    return found


def succeeded_tasks(conn: Connection, run_ids: Collection[int]) -> defaultdict[int, set[str]]:
    """Return, by run, the ids of the tasks of which at least one instance succeeded."""
    query = select(tasks.c.run, tasks.c.task_id).distinct()
    query = query.where(among(conn, tasks.c.run, run_ids), ~tasks.c.dormant)
    found = defaultdict(set)
    for run, task_id in conn.execute(query.where(tasks.c.state == TaskState.SUCCESS)):
        found[run].add(task_id)
    return found


def last_outcome(conn: Connection, dag_id: str, trigger_id: str, tick: datetime) -> str | None:
    """Return what the history says a backfill did about a tick, or None if it left it alone."""
    query = select(history.c.outcome).filter_by(dag_id=dag_id, trigger_id=trigger_id)
    query = query.where(history.c.first_tick == tick).order_by(history.c.id.desc())
    return conn.scalars(query.limit(1)).first()
