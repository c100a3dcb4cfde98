"""Reads a DAG's past versions, and what ran on them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, func, select

from dag_parser.spec.dag import DagSettings
from scheduler.rules.ingest.undo import ADDED
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.schedules.tick_ranges import Range
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow, among
from scheduler.store.db.schema import dags, pruned, runs, versions

# The prefix of a rollback's digest. No file gives one, so the file's next edit ends the rollback.
_RESTORES = "restores:"
_LATEST_START = func.coalesce(runs.c.timed_from, runs.c.started_at)


class _Head(msgspec.Struct):
    head: DagSettings


_heads = msgspec.json.Decoder(_Head)


class Entry(NamedTuple):
    """A version of a DAG, without its definition."""

    id: int
    number: int  # among the versions of its DAG, from 1
    digest: str
    label: str | None
    created_at: datetime

    @property
    def restores(self) -> int | None:
        """The version that this is a copy of, if a rollback made it."""
        is_copy = self.digest.startswith(_RESTORES)
        return int(self.digest.removeprefix(_RESTORES)) if is_copy else None

    @property
    def origin(self) -> int:
        """The version that first had this content."""
        return self.restores or self.id

    @property
    def digest_of_copy(self) -> str:
        """The digest to store for a rollback to this version, which names its `origin`."""
        return f"{_RESTORES}{self.origin}"


def of(conn: Connection, dag_id: str) -> list[Entry]:
    """Return a DAG's versions, oldest first, so that the current one is last."""
    query = select(*versions.c[*Entry._fields]).where(versions.c.dag_id == dag_id)
    return [Entry(*row) for row in conn.execute(query.order_by(versions.c.id))]


def number_of(conn: Connection, version_id: int | None) -> int | None:
    """Return a version's number within its DAG, if it is stored."""
    return conn.scalars(select(versions.c.number).where(versions.c.id == version_id)).first()


def settings_of(conn: Connection, version_id: int) -> DagSettings | None:
    """Return a version's settings without decoding its tasks, or None if they cannot be read."""
    row = conn.execute(select(*versions.c["dag_id", "spec"]).filter_by(id=version_id)).first()
    found = tolerant_reads.decoded(_heads, row.spec) if row else None
    return found.head.under_id(row.dag_id) if row and found else None


def rolled_back(conn: Connection) -> dict[str, str]:
    """Return the DAGs that are rolled back, each with the digest of what its file defines."""
    query = select(*dags.c["dag_id", "shunned_digest"]).where(dags.c.shunned_digest.is_not(None))
    return dict(conn.execute(query).all())


def is_kept_retired(conn: Connection, dag_id: str) -> bool:
    """Return whether a file defines the DAG, which is retired because its deploy was undone."""
    digest = conn.scalar(select(dags.c.shunned_digest).filter_by(dag_id=dag_id))
    return (digest or "").startswith(ADDED)


def run_counts(conn: Connection, dag_id: str) -> Sequence[AnyRow]:
    """Count a DAG's runs by version and state."""
    group = runs.c["version_id", "state"]
    query = select(*group, func.count()).where(runs.c.dag_id == dag_id)
    return conn.execute(query.group_by(*group)).all()


def last_snapshot_run(conn: Connection, dag_id: str, version_id: int) -> str | None:
    """Return the snapshot of the run that most recently started on this version."""
    query = select(runs.c.snapshot).filter_by(dag_id=dag_id, version_id=version_id)
    return conn.scalars(query.order_by(_LATEST_START.desc().nulls_last()).limit(1)).first()


def runs_on(conn: Connection, dag_id: str, version_ids: Collection[int]) -> Sequence[AnyRow]:
    """Return the DAG's runs on these versions, in order of logical date."""
    query = select(*runs.c["run_id", "state", "logical_date"], _LATEST_START, runs.c.version_id)
    query = query.where(runs.c.dag_id == dag_id, among(conn, runs.c.version_id, version_ids))
    return conn.execute(query.order_by(runs.c.logical_date, runs.c.id)).all()


def ticks_done(conn: Connection, dag_id: str, after: datetime) -> list[Range]:
    """Return, in order, the ranges of ticks that have a run or had one that was pruned."""
    own = {"dag_id": dag_id, "clock": SCHEDULE}
    ticks = conn.scalars(select(runs.c.tick).filter_by(**own).where(runs.c.tick > after)).all()
    ranges = select(*pruned.c["first_tick", "last_tick"]).filter_by(**own)
    ranges = ranges.where(pruned.c.last_tick > after)
    return sorted([*((at, at) for at in ticks), *((a, b) for a, b in conn.execute(ranges))])
