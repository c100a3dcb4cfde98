"""Writes what ingest finds (sources, code, DAGs and versions), and reads it for the next one."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, func, select, update

from dag_parser.parsing.records import ParseRecord, Problem
from dag_parser.spec.code import LAYOUT_FILE
from dag_parser.spec.dag import DagSettings
from dag_parser.spec.dialects import DialectName
from scheduler.rules.ingest.reconcile import CatalogChanges, Definition, FileProblem, KnownDag
from scheduler.rules.ingest.undo import HeldFile
from scheduler.rules.triggers.cycles import Upstreams
from scheduler.store import triggers
from scheduler.store.access import grants
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import among, insert_new, narrowed, update_rows, upsert
from scheduler.store.db.schema import (
    blobs,
    cursors,
    dags,
    events,
    files,
    snapshots,
    sources,
    versions,
)
from scheduler.store.ingest import former_ids


class _Params(msgspec.Struct):
    params: str | None = None


_params = msgspec.json.Decoder(_Params)
_records = msgspec.json.Decoder(ParseRecord)
_problems = msgspec.json.Decoder(list[FileProblem])
_heads = msgspec.json.Decoder(DagSettings)
_WRITTEN = '{"setting":"written","code":{}}'  # the record of a file that a task has written


def snapshot_of(conn: Connection, source: str) -> str | None:
    """Return the hash of a source's current snapshot, if it has been ingested."""
    return conn.scalars(select(sources.c.snapshot).where(sources.c.name == source)).first()


def interpreter_of(conn: Connection, source: str) -> str | None:
    """Return a source's Python interpreter, or None if it uses dagbeat's own."""
    return conn.scalars(select(sources.c.python).where(sources.c.name == source)).first()


def folder_of(conn: Connection, source: str) -> str:
    """Return the folder that a source was last ingested from."""
    folder: str = conn.execute(select(sources.c.folder).filter_by(name=source)).scalar_one()
    return folder


def held_files(conn: Connection, source: str) -> dict[str, HeldFile]:
    """Return the files that an undo keeps as they were, though the folder has others."""
    text = conn.scalar(select(sources.c.held_files).filter_by(name=source))
    return msgspec.json.decode(text or "{}", type=dict[str, HeldFile])


def interpreter_in(conn: Connection, folder: str) -> str | None:
    """Return the interpreter of the source that was last ingested from this folder."""
    query = select(sources.c.python).where(sources.c.folder == folder)
    return conn.scalars(query.order_by(sources.c.ingested_at.desc()).limit(1)).first()


def records_of(
    conn: Connection, source: str, paths: Collection[str] | None = None
) -> dict[str, ParseRecord]:
    """Return the result of the last parse of each of a source's files, or of these, by path."""
    found = {}
    query = select(files.c.path, files.c.record).filter_by(source=source)
    query = narrowed(conn, query, files.c.path, paths)
    for row in conn.execute(query.where(files.c.record != _WRITTEN)):
        # A record from another version of dagbeat is dropped, and its file is parsed again.
        with suppress(msgspec.ValidationError):
            found[row.path] = _records.decode(row.record)
    return found


def written_files(conn: Connection, source: str, paths: Collection[str] | None = None) -> set[str]:
    """Return the files that the source's tasks have written: all, or those among `paths`."""
    query = select(files.c.path).filter_by(source=source, record=_WRITTEN)
    return set(conn.scalars(narrowed(conn, query, files.c.path, paths)))


def record_written(conn: Connection, source: str, path: str) -> None:
    """Record that a task has written this file of the source."""
    insert_new(conn, files, [{"source": source, "path": path, "record": _WRITTEN}])


def stored_dags(conn: Connection, source: str, dag_ids: Iterable[str]) -> dict[str, KnownDag]:
    """Return the source's DAGs, and those of any source that have one of these ids."""
    query = (
        select(*dags.c["dag_id", "source", "file", "head", "retired_at", "load_error"])
        .add_columns(*versions.c["digest", "folder"], dags.c.shunned_digest)
        .join_from(dags, versions, versions.c.id == dags.c.version_id)
    )
    rows = [*conn.execute(query.where(dags.c.source == source)).all()]
    if others := set(dag_ids).difference(row[0] for row in rows):
        rows += conn.execute(query.where(among(conn, dags.c.dag_id, others))).all()
    found, undone = {}, _undone_params(conn)
    for dag_id, owner, file, text, retired, error, digest, *rest in rows:
        # A DAG that cannot be read is made to differ from its file, and so gets a new version.
        if (head := tolerant_reads.decoded(_heads, text)) is None:
            head, digest = DagSettings(dag_id), ""
        rest.append(undone.get(dag_id))
        found[dag_id] = KnownDag(owner, file, head, digest, bool(retired), error, *rest)
    return found


def _undone_params(conn: Connection) -> dict[str, str | None]:
    """Return the params of the version that each rolled-back DAG's file defines."""
    undone = (versions.c.dag_id == dags.c.dag_id) & (versions.c.digest == dags.c.shunned_digest)
    query = select(dags.c.dag_id, versions.c.spec).join_from(dags, versions, undone)
    rows = conn.execute(query.where(dags.c.shunned_digest.is_not(None))).all()
    specs = ((dag_id, tolerant_reads.decoded(_params, spec)) for dag_id, spec in rows)
    return {dag_id: spec.params for dag_id, spec in specs if spec}


def live_dags_and_upstreams(conn: Connection) -> tuple[dict[str, DagSettings], Upstreams]:
    """Return the live DAGs, and the DAGs that their added `OnDag` triggers follow."""
    texts = conn.scalars(select(dags.c.head).where(dags.c.retired_at.is_(None)))
    heads = {head.dag_id: head for head in tolerant_reads.each(_heads, texts)}
    return heads, triggers.added_upstreams(conn)


def emitted_from_outside(conn: Connection) -> set[str]:
    """Return the datasets that have had an event which no DAG emitted."""
    return set(conn.scalars(select(events.c.uri).where(events.c.dag_id.is_(None)).distinct()))


def airflow_dialects(conn: Connection) -> dict[str, DialectName]:
    """Return the dialect of each DAG written for Airflow. No other DAG stores the field."""
    texts = conn.scalars(select(dags.c.head).where(dags.c.head.contains('"dialect":')))
    found = {head.dag_id: head.dialect for head in tolerant_reads.each(_heads, texts)}
    # Also by its former ids, since a file may go back to one.
    return found | {old: found[id_] for old, id_ in former_ids.load(conn).items() if id_ in found}


def stored_blobs(conn: Connection, hashes: Collection[str]) -> set[str]:
    """Return those of the hashes whose contents are stored."""
    return set(conn.scalars(select(blobs.c.hash).where(among(conn, blobs.c.hash, hashes))))


def save_blobs(conn: Connection, contents: Mapping[str, bytes]) -> None:
    """Store the contents of files by their hashes, except those that are stored already."""
    if not contents:
        return
    held = stored_blobs(conn, contents)
    new = sorted(contents.keys() - held)  # so that two writers lock rows in the same order
    insert_new(conn, blobs, [{"hash": hash_, "content": contents[hash_]} for hash_ in new])


def save_snapshot(conn: Connection, snapshot: str, manifest: bytes) -> None:
    """Store a snapshot's manifest, which maps paths to the hashes of blobs."""
    insert_new(conn, snapshots, [{"hash": snapshot, "manifest": manifest.decode()}])


def save_source(
    conn: Connection,
    source: str,
    folder: str,
    snapshot: str,
    now: datetime,
    python: str | None = None,
    held: Mapping[str, HeldFile] | None = None,
) -> None:
    """Store a source with its current snapshot, and note when other snapshots were replaced."""
    row = {"name": source, "folder": folder, "snapshot": snapshot, "ingested_at": now}
    upsert(conn, sources, [row | {"python": python, "held_files": _json(held) if held else None}])
    is_current = snapshots.c.hash.in_(select(sources.c.snapshot))
    is_marked = snapshots.c.replaced_at.is_not(None)
    conn.execute(update(snapshots).where(is_current, is_marked).values(replaced_at=None))
    conn.execute(update(snapshots).where(~is_current, ~is_marked).values(replaced_at=now))


def save_problems(
    conn: Connection, source: str, errors: Iterable[Problem], duplicates: Iterable[FileProblem]
) -> None:
    """Store what is wrong with a source's files, in place of what was before."""
    found = [*(FileProblem(source, error) for error in errors), *duplicates]
    conn.execute(update(sources).filter_by(name=source).values(problems=_json(found)))


def file_problems(conn: Connection) -> list[FileProblem]:
    """Return what the last ingest of each source found wrong with its files."""
    texts = conn.scalars(select(sources.c.problems).order_by(sources.c.name))
    return [each for own in tolerant_reads.each(_problems, filter(None, texts)) for each in own]


def save_records(
    conn: Connection, source: str, records: Mapping[str, ParseRecord], gone: Collection[str]
) -> None:
    """Store the results of parsing these files, and delete those of the files that are `gone`."""
    if gone:
        conn.execute(delete(files).where(files.c.source == source, among(conn, files.c.path, gone)))
    rows = [{"source": source, "path": p, "record": _json(r)} for p, r in records.items()]
    upsert(conn, files, rows)


def save_changes(
    conn: Connection,
    source: str,
    folder: str,
    changes: CatalogChanges,
    label: str | None,
    now: datetime,
) -> None:
    """Store the DAGs that an ingest adds, changes or retires, with their versions and triggers."""
    former_ids.release(conn, [new.head.dag_id for new in changes.added])
    version_ids = _add_versions(conn, [*changes.added, *changes.changed], folder, label, now)

    def row(new: Definition) -> dict[str, Any]:
        return _current(new, version_ids, None) | {"source": source}

    added = [
        row(new) | {"first_ingested_at": now, "paused_at": now if new.head.starts_paused else None}
        for new in changes.added
    ]
    insert_new(conn, dags, added)
    positions = [{"dag_id": r["dag_id"], "clock": "schedule", "head": r["head"]} for r in added]
    insert_new(conn, cursors, positions)
    if changes.changed:
        grants.disarm_retargeted(conn, (new.head for new in changes.changed), now)
    update_rows(conn, dags, [row(new) for new in changes.changed])
    _save_libraries(conn, changes.libraries_changed)
    heads = [new.head for new in changes.added if new.head.triggers]
    heads += [new.head for new in changes.changed]
    triggers.declare(conn, {head.dag_id: head.triggers for head in heads}, now)
    errors = [{"dag_id": id_, "load_error": text} for id_, text in changes.load_errors.items()]
    update_rows(conn, dags, errors)
    set_retired(conn, source, changes.retired, changes.returned, now)
    set_rolled_back(conn, dict.fromkeys(changes.released))


def _save_libraries(conn: Connection, definitions: list[Definition]) -> None:
    """Rewrite these DAGs' current versions, from which they differ only in their libraries."""
    if not (by_id := {new.head.dag_id: new for new in definitions}):
        return
    query = select(*dags.c["dag_id", "version_id"]).where(among(conn, dags.c.dag_id, by_id))
    specs = [{"id": id_, "spec": by_id[name].spec.decode()} for name, id_ in conn.execute(query)]
    update_rows(conn, versions, specs)
    update_rows(conn, dags, [{"dag_id": n, "head": _json(new.head)} for n, new in by_id.items()])


def set_rolled_back(conn: Connection, digests: Mapping[str, str | None]) -> None:
    """Record the digest that each DAG is rolled back from, or with None that it is not."""
    update_rows(conn, dags, [{"dag_id": id_, "shunned_digest": d} for id_, d in digests.items()])


def set_retired(
    conn: Connection,
    source: str,
    retired: Collection[str],
    returned: Collection[str],
    now: datetime,
) -> None:
    """Retire some of a source's DAGs, and bring others back into it."""
    for dag_ids, values in (
        (returned, {"retired_at": None, "source": source}),
        (retired, {"retired_at": now, "load_error": None}),
    ):
        if dag_ids:
            conn.execute(update(dags).where(among(conn, dags.c.dag_id, dag_ids)).values(values))


def restore(
    conn: Connection,
    copies: list[Definition],
    folder: str,
    label: str | None,
    rolled_back_from: Mapping[str, str | None],
    now: datetime,
) -> None:
    """Roll DAGs back to `copies`, each while its file gives its digest in `rolled_back_from`."""
    grants.disarm_retargeted(conn, [copy.head for copy in copies], now)
    version_ids = _add_versions(conn, copies, folder, label, now)
    rows = [_current(copy, version_ids, rolled_back_from[copy.head.dag_id]) for copy in copies]
    update_rows(conn, dags, rows)
    triggers.declare(conn, {copy.head.dag_id: copy.head.triggers for copy in copies}, now)


def _current(
    new: Definition, version_ids: Mapping[str, int], rolled_back_from: str | None
) -> dict[str, Any]:
    return {
        "dag_id": new.head.dag_id,
        "file": new.file,
        "version_id": version_ids[new.head.dag_id],
        "head": _json(new.head),
        "shunned_digest": rolled_back_from,
    }


def _add_versions(
    conn: Connection, definitions: list[Definition], folder: str, label: str | None, now: datetime
) -> dict[str, int]:
    save_blobs(conn, {new.code[LAYOUT_FILE]: new.layout for new in definitions if new.layout})
    own = among(conn, versions.c.dag_id, [new.head.dag_id for new in definitions])
    newest = select(versions.c.dag_id, func.max(versions.c.number)).group_by(versions.c.dag_id)
    last = dict(conn.execute(newest.where(own)).all()) if definitions else {}
    rows = [
        {
            "dag_id": new.head.dag_id,
            "number": last.get(new.head.dag_id, 0) + 1,
            "digest": new.digest,
            "spec": new.spec.decode(),
            "folder": folder,
            "file": new.file,
            "files": _json(new.code),
            "python": new.python,
            "label": label,
            "created_at": now,
        }
        for new in definitions
    ]
    return {row.dag_id: row.id for row in insert_new(conn, versions, rows, ("dag_id", "id"))}


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
