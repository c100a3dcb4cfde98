"""Reads stored DAGs with their cursors, versions and code, and records pauses."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, and_, func, or_, select, update

from dag_parser.spec.dag import DagSettings, DagSpec
from scheduler.rules.schedules.schedule import SCHEDULE, Schedule
from scheduler.rules.schedules.ticks import Cursor, rebase
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow, AnySelect, among, narrowed
from scheduler.store.db.schema import blobs, cursors, dags, snapshots, sources, versions

_heads = msgspec.json.Decoder(DagSettings)
_specs = msgspec.json.Decoder(DagSpec)
_manifests = msgspec.json.Decoder(dict[str, str])
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class StoredDag(NamedTuple):
    """A DAG's current settings, with its schedule and how far that has got."""

    head: DagSettings
    source: str
    file: str
    version_id: int
    first_ingested_at: datetime
    retired_at: datetime | None
    paused_at: datetime | None
    load_error: str | None
    schedule: Schedule | None
    cursor: Cursor
    edited: bool  # `cursor` has been adapted to an edited schedule, and has yet to be stored
    unreadable: bool = False  # if so, only its id, source, file and version are real
    version_number: int = 0


class Version(NamedTuple):
    """One version of a DAG, with its tasks. `files` maps the paths of its code to blob hashes."""

    id: int
    spec: DagSpec
    folder: str
    file: str
    files: dict[str, str]
    created_at: datetime
    python: str | None
    number: int = 0  # among the versions of its DAG, from 1


def load(
    conn: Connection, dag_ids: Collection[str] | None = None, *, strict: bool = False
) -> dict[str, StoredDag]:
    """Return DAGs by id. Unless `strict`, one whose rows cannot be read gets a placeholder."""
    own_cursor = and_(cursors.c.dag_id == dags.c.dag_id, cursors.c.clock == SCHEDULE)
    query = (
        select(*dags.c["head", "source", "file", "version_id", "first_ingested_at"])
        .add_columns(*dags.c["retired_at", "paused_at", "load_error"])
        .add_columns(*cursors.c["settled", "last_tick", "carry", "held"])
        .add_columns(func.nullif(cursors.c.head, dags.c.head), *versions.c["created_at", "number"])
        .join_from(dags, cursors, own_cursor)
        .join_from(dags, versions, versions.c.id == dags.c.version_id)
    )
    query = narrowed(conn, query, dags.c.dag_id, dag_ids)
    instead = partial(placeholders, conn)
    found = tolerant_reads.rows(conn, query, dags.c.dag_id, _stored, strict=strict, instead=instead)
    return {dag.head.dag_id: dag for dag in found}


def placeholders(conn: Connection, dag_ids: Collection[str]) -> list[StoredDag]:
    """Return stand-ins for DAGs whose rows cannot be read."""
    query = select(*dags.c["dag_id", "source", "file", "version_id"])
    rows = conn.execute(query.where(among(conn, dags.c.dag_id, dag_ids))).all() if dag_ids else []
    unknown = _EPOCH, None, None, None, None, Cursor(), False
    return [
        StoredDag(DagSettings(dag_id), source, file, version_id, *unknown, unreadable=True)
        for dag_id, source, file, version_id in rows
    ]


def _stored(row: AnyRow) -> StoredDag:
    text, source, file, version_id, first, retired, paused, error, *position, old, at, number = row
    head, cursor = _heads.decode(text), Cursor(*position)
    schedule = Schedule.of(head, first)
    if edited := old is not None:  # the cursor last moved under other settings
        cursor = rebase(Schedule.of(_heads.decode(old), first), schedule, cursor, at)
    own = source, file, version_id, first, retired, paused, error
    return StoredDag(head, *own, schedule, cursor, edited, version_number=number)


def names(conn: Connection) -> Sequence[str]:
    """Return the ids of all DAGs, retired ones included."""
    return conn.scalars(select(dags.c.dag_id)).all()


def with_datasets(conn: Connection) -> Sequence[str]:
    """Return the ids of the live DAGs with outlets or a dataset schedule, and maybe others."""
    return conn.scalars(live_with("outlets", "datasets").with_only_columns(dags.c.dag_id)).all()


def mentioning(conn: Connection, text: str) -> Sequence[str]:
    """Return the ids of the DAGs that have this string in their settings, and maybe others."""
    has_it = dags.c.head.contains(msgspec.json.encode(text).decode(), autoescape=True)
    return conn.scalars(select(dags.c.dag_id).where(has_it)).all()


def live_with(*fields: str) -> AnySelect:
    """Select the id and settings of the live DAGs that set one of these fields, and maybe others.

    It searches the text of the stored JSON, which leaves out fields that have their defaults.
    """
    has_any = or_(*(dags.c.head.contains(f'"{name}":') for name in fields))
    return select(dags.c.dag_id, dags.c.head).where(dags.c.retired_at.is_(None), has_any)


def set_paused(conn: Connection, dag_id: str, at: datetime | None) -> None:
    """Record when a DAG was paused, or with None that it is not."""
    conn.execute(update(dags).where(dags.c.dag_id == dag_id).values(paused_at=at))


def current_snapshots(conn: Connection) -> dict[str, str]:
    """Return the hash of each source's current snapshot."""
    return dict(conn.execute(select(*sources.c["name", "snapshot"])).all())


def load_versions(conn: Connection, ids: Collection[int]) -> dict[int, Version]:
    """Return these versions, by id."""
    return {
        row.id: Version(
            row.id,
            _under_id(_specs.decode(row.spec), row.dag_id),
            row.folder,
            row.file,
            _manifests.decode(row.files),
            row.created_at,
            row.python,
            row.number,
        )
        for row in conn.execute(select(versions).where(among(conn, versions.c.id, ids)))
    }


def _under_id(spec: DagSpec, dag_id: str) -> DagSpec:
    """Give a version the present id of its DAG. A rename leaves the stored specs as they were."""
    return msgspec.structs.replace(spec, head=spec.head.under_id(dag_id))


def load_manifest(conn: Connection, snapshot: str) -> dict[str, str]:
    """Return a snapshot's files, as the hashes of their blobs by path."""
    query = select(snapshots.c.manifest).where(snapshots.c.hash == snapshot)
    return _manifests.decode(conn.execute(query).scalar_one())


def load_blobs(conn: Connection, hashes: Collection[str]) -> dict[str, bytes]:
    """Return the contents that have these hashes."""
    rows = conn.execute(select(blobs).where(among(conn, blobs.c.hash, hashes)))
    return {row.hash: row.content for row in rows}


def paused(conn: Connection) -> Sequence[str]:
    """Return the ids of the live DAGs that are paused, sorted."""
    query = select(dags.c.dag_id).where(dags.c.paused_at.is_not(None), dags.c.retired_at.is_(None))
    return conn.scalars(query.order_by(dags.c.dag_id)).all()
