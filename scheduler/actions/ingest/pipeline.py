"""Ingests a folder: parses its files, reconciles them with the catalog, and stores the result."""

import os
import posixpath
import shlex
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from dag_parser.parsing import fingerprints
from dag_parser.parsing.discovery.scanning import Scan, is_code
from dag_parser.parsing.parser.value_requests import ValueSource
from dag_parser.parsing.records import ParsedDag, ParseRecord, Problem
from dag_parser.spec.limits import MAX_ID_LENGTH
from dag_parser.spec.variables import StoredName
from scheduler.actions.ingest import parse_folder as parsing
from scheduler.actions.ingest.lookalikes import warn_of_lookalikes
from scheduler.actions.ingest.parse_folder import DEFAULTS, ParsedFolder, ParseOptions
from scheduler.actions.ingest.stored_values import StoredValues, WritableValues
from scheduler.clock import Clock
from scheduler.errors import UserError
from scheduler.rules.ingest import undo
from scheduler.rules.ingest.reconcile import CatalogChanges, defining_files, reconcile_checked
from scheduler.rules.ingest.renames import RenameRecords, ids_named
from scheduler.rules.ingest.undo import HeldFile, Replaced
from scheduler.rules.requests import Reload
from scheduler.rules.triggers.thresholds import fired_by
from scheduler.store.db import stored_settings
from scheduler.store.db.database import Database
from scheduler.store.db.stored_settings import StoredSetting
from scheduler.store.ingest import catalog, dags, deploys, former_ids, renaming
from scheduler.store.ingest.locks import holding_source, writing_catalog
from scheduler.store.leadership import inbox


class MissingPackages(Struct, frozen=True):
    """The packages that a folder's files import and that are not installed."""

    command: str
    packages: list[str]
    files: list[str]  # those that fail for no other known reason
    unknown: dict[str, list[str]]  # missing modules of no known package, each with its files


class IngestReport(Struct, frozen=True):
    """The result of an ingest, as `dagbeat ingest --json` prints it."""

    # The folder's whole state, unchanged files included.
    dags: list[str]
    errors: list[Problem]
    warnings: list[Problem]
    # What this call did, or in a dry run would do.
    added: list[str]  # new, or back from retirement
    changed: list[str]
    retired: list[str]
    renamed: dict[str, str]  # the new ids, by the old ones
    paused: list[str]  # the new DAGs that start paused
    rolled_back: list[str]  # those that stay at an earlier version than their files define
    rollbacks_ended: list[str]
    held_files: list[str]  # the templates and modules that stay as an undo has restored them
    released_files: list[str]  # those that are no longer held, though they have not changed
    parsed: int
    stored: bool
    # Absolute paths that matter to the DAG files, beyond the code that lies in the folder.
    used_paths: list[str]
    used_values: list[StoredName]  # the variables and connections that they read as they load
    files: dict[str, list[str]]  # the DAGs of each file that loads and defines any
    python: str | None  # the source's interpreter, unless that is dagbeat's own
    install: MissingPackages | None


class DryRun(NamedTuple):
    """What an ingest would store."""

    report: IngestReport
    source: str
    scan: Scan
    changes: CatalogChanges
    defined: dict[str, tuple[str, ParsedDag]]  # the live DAGs whose files load, with those files
    records: dict[str, ParseRecord]
    manifest: dict[str, str]  # of the snapshot


def dry_run(database: Database | None, folder: Path, options: ParseOptions = DEFAULTS) -> DryRun:
    """Do an ingest up to the point of writing. With no database, it counts as the first one."""
    folder, source = _locate(folder, options)
    held: dict[str, HeldFile] = {}
    released: list[str] = []
    if database is None:
        parsed = parsing.parse_folder(folder, parsing.StoredSource(), ValueSource(), options)
        files = parsed.records, parsed.scan.errors
        changes = reconcile_checked(
            source, str(folder), *files, {}, lambda: ({}, {}), RenameRecords()
        )
    else:
        with database.read() as conn:
            stored = parsing.load_source(conn, source, options)
        parsed = parsing.parse_folder(folder, stored, StoredValues(database), options)
        with database.read() as conn:
            changes = _reconcile(conn, source, parsed, options.force)
            held, released = _still_held(conn, source, parsed, changes)
    if not options.force:
        _refuse_if_empty(parsed, changes)
    defined = defining_files(parsed.records)
    live = {dag_id: defined[dag_id] for dag_id in changes.live if dag_id in defined}
    report = _report(parsed, changes, held, released, stored=False)
    return DryRun(
        report, source, parsed.scan, changes, live, parsed.records, _manifest(parsed, held)
    )


def is_deployed(database: Database, folder: Path, options: ParseOptions = DEFAULTS) -> bool:
    """Return whether the source's stored DAGs came from an ingest with --atomic or --label."""
    with database.read() as conn:
        made = deploys.of(conn, _locate(folder, options)[1])
    return bool(made) and made[-1].is_managed


def set_failing_source(database: Database, source: str | None) -> None:
    """Record for the metrics which source `serve` cannot ingest. A good ingest of it clears it."""
    with database.write() as conn:
        stored_settings.write(conn, StoredSetting.INGEST_FAILING, source or "")


def source_name(folder: Path, options: ParseOptions) -> str:
    """Return the name of the folder's source, without checking that it is valid."""
    name = os.path.basename(os.path.abspath(folder)) if options.source is None else options.source
    return name.strip()


def stored_interpreter(database: Database, folder: Path, options: ParseOptions) -> str | None:
    """Return the interpreter that the source was ingested with, unless that is dagbeat's own."""
    with database.read() as conn:
        return catalog.interpreter_of(conn, _locate(folder, options)[1])


def ingest(
    database: Database,
    clock: Clock,
    folder: Path,
    options: ParseOptions = DEFAULTS,
    *,
    atomic: bool = False,
    label: str | None = None,
    strict: bool = False,
) -> IngestReport:
    """Parse a folder, store its DAGs and their code in one transaction, and tell the leader.

    With `atomic` nothing is stored if there is an error, or with `strict` too, a warning.
    """
    folder, source = _locate(folder, options)
    label = None if label is None else _name("label", "--label", label)
    with holding_source(database, source) as conn:
        with conn.begin():
            stored = parsing.load_source(conn, source, options)
        parsed = parsing.parse_folder(folder, stored, WritableValues(database, clock), options)
        with writing_catalog(conn):
            changes = _reconcile(conn, source, parsed, options.force)
            if changes.renamed:
                former_ids.hold_passes(conn)
                changes = _reconcile(conn, source, parsed, options.force)  # a run may have begun
            if not options.force:
                _refuse_if_empty(parsed, changes)
            errors, warnings = changes.errors, changes.warnings
            if atomic and (errors or (strict and (warnings or parsed.scan.warnings))):
                undone = CatalogChanges(changes.live, errors=errors, warnings=warnings)
                return _report(parsed, undone, (), (), stored=False)
            now, (held, released) = clock.now(), _still_held(conn, source, parsed, changes)
            manifest = _manifest(parsed, held)
            current = _save_code(conn, parsed, manifest, stored.snapshot)
            replaced = Replaced(
                _replaced_versions(conn, changes),
                _replaced_files(conn, parsed, stored, manifest, current),
                tuple(changes.retired),
                is_first=stored.snapshot is None,
            )
            catalog.save_source(conn, source, str(folder), current, now, parsed.python, held)
            catalog.save_problems(conn, source, in_order(errors), changes.duplicates)
            gone = (stored.records.keys() - parsed.records.keys()) | parsed.no_longer_written
            catalog.save_records(conn, source, parsed.fresh, gone)
            renaming.rename(conn, changes.renamed, now)
            catalog.save_changes(conn, source, str(folder), changes, label, now)
            differs = changes.dag_ids or current != stored.snapshot
            reread = {*changes.dag_ids, *(new.head.dag_id for new in changes.libraries_changed)}
            if differs or reread:
                inbox.post(database, conn, Reload(tuple(sorted(reread))), now)
            if differs or label or atomic:
                deploys.add(conn, source, now, current, label, replaced, atomic=atomic)
            stored_settings.compare_and_swap(conn, StoredSetting.INGEST_FAILING, source, "")
    return _report(parsed, changes, held, released, stored=True)


def _still_held(
    conn: Connection, source: str, parsed: ParsedFolder, changes: CatalogChanges
) -> tuple[dict[str, HeldFile], list[str]]:
    """Return the files that stay undone, and those released as a redeployed DAG may need them."""
    held = undo.still_held(catalog.held_files(conn, source), parsed.manifest)
    if changes.rollbacks_ended or {*changes.released} & {*changes.returned}:
        return {}, [*held]
    return held, []


def _manifest(parsed: ParsedFolder, held: Mapping[str, HeldFile]) -> dict[str, str]:
    return undo.with_files(parsed.manifest, {path: file.restored for path, file in held.items()})


def _replaced_versions(conn: Connection, changes: CatalogChanges) -> dict[str, int | None]:
    """Return the version that each DAG has before the ingest, by the id that it has after it."""
    old_ids = {new: old for old, new in changes.renamed.items()}
    found = deploys.live_versions(conn, [old_ids.get(id_, id_) for id_ in changes.dag_ids])
    return {changes.renamed.get(id_, id_): version for id_, version in found.items()}


def _replaced_files(
    conn: Connection,
    parsed: ParsedFolder,
    stored: parsing.StoredSource,
    manifest: Mapping[str, str],
    snapshot: str,
) -> dict[str, str | None]:
    """Return the earlier hashes of the templates and modules that change, without DAG files."""
    if stored.snapshot is None or stored.snapshot == snapshot:
        return {}
    before = dags.load_manifest(conn, stored.snapshot)
    records = *stored.records.items(), *parsed.records.items()
    paths = (before.keys() | manifest.keys()) - {file for file, record in records if record.dags}
    return {
        path: before.get(path)
        for path in sorted(paths)
        if before.get(path) != manifest.get(path)
        if is_code(posixpath.basename(path)) or path.endswith("/")
    }


def _reconcile(conn: Connection, source: str, parsed: ParsedFolder, force: bool) -> CatalogChanges:
    scan, records = parsed.scan, parsed.records
    defined, past = defining_files(records), renaming.records(conn)
    named = ids_named((dag.head for _, dag in defined.values()), past.present_ids)
    named |= {past.present_ids.get(dag_id, dag_id) for dag_id in fired_by(records)}
    stored = catalog.stored_dags(conn, source, named)
    others = partial(catalog.live_dags_and_upstreams, conn)
    given = source, str(scan.folder), records, scan.errors, stored, others, past
    changes = reconcile_checked(*given, force=force)
    warn_of_lookalikes(conn, source, defined, changes)
    return changes


def _locate(folder: Path, options: ParseOptions) -> tuple[Path, str]:
    """Return the folder's absolute path, and the name of its source."""
    # Links stay, so that a deployment which moves one changes neither name nor location.
    if not (absolute := os.path.abspath(folder)).isprintable():
        raise UserError(f"The folder's path, {absolute!r}, is not printable text. Rename it.")
    return Path(absolute), _name("source's name", "--source", source_name(folder, options))


def _name(what: str, option: str, text: str) -> str:
    text = text.strip()
    if not (0 < len(text) <= MAX_ID_LENGTH and text.isprintable()):
        raise UserError(
            f"The {what} must be 1 to {MAX_ID_LENGTH} printable characters. Give one with {option}."
        )
    return text


def _refuse_if_empty(parsed: ParsedFolder, changes: CatalogChanges) -> None:
    """Refuse a folder with no DAGs, which more often means a failed deployment than a wish."""
    if changes.live or changes.errors or (parsed.records and not changes.retired):
        return
    remedy = (
        f"Nothing was retired: if its {len(changes.retired):,} DAG(s) should go, use --force."
        if changes.retired
        else "Add a .py file that defines one, or name another folder."
    )
    warnings = in_order([*parsed.scan.warnings, *changes.warnings])
    said = f"The folder {parsed.scan.folder} has no DAG file. {remedy}"
    raise UserError("\n".join([said, *map(str, warnings)]))


def _save_code(
    conn: Connection, parsed: ParsedFolder, files: Mapping[str, str], previous: str | None
) -> str:
    """Store the folder's code, and return its snapshot's hash."""
    scan = parsed.scan
    manifest = msgspec.json.encode(files, order="sorted")
    snapshot = fingerprints.blob_hash(manifest)
    catalog.save_blobs(conn, parsed.blobs)
    if snapshot != previous:
        catalog.save_blobs(conn, {scan.manifest[p]: c for p, c in scan.contents.items()})
        catalog.save_snapshot(conn, snapshot, manifest)
    return snapshot


def _report(
    parsed: ParsedFolder,
    changes: CatalogChanges,
    held: Iterable[str],
    released: Iterable[str],
    *,
    stored: bool,
) -> IngestReport:
    renamed = {*changes.renamed.values()}
    return IngestReport(
        dags=changes.live,
        errors=in_order(changes.errors),
        warnings=in_order([*parsed.scan.warnings, *changes.warnings]),
        added=sorted({*(new.head.dag_id for new in changes.added), *changes.returned} - renamed),
        changed=sorted(
            {new.head.dag_id for new in changes.changed} - {*changes.returned, *renamed}
        ),
        retired=sorted(changes.retired),
        renamed=dict(sorted(changes.renamed.items())),
        paused=[new.head.dag_id for new in changes.added if new.head.starts_paused],
        rolled_back=changes.rolled_back,
        rollbacks_ended=changes.rollbacks_ended,
        held_files=sorted(path for path in held if not path.endswith("/")),
        released_files=sorted(path for path in released if not path.endswith("/")),
        parsed=len(parsed.fresh),
        stored=stored,
        used_paths=parsing.used_paths(parsed),
        used_values=sorted({name for r in parsed.records.values() for name, _ in r.values}),
        files={
            file: [dag.head.dag_id for dag in record.dags]
            for file, record in sorted(parsed.records.items())
            if record.dags
        },
        python=parsed.python,
        install=_missing_packages(parsed),
    )


def _missing_packages(parsed: ParsedFolder) -> MissingPackages | None:
    lacking = {file: r.missing for file, r in sorted(parsed.records.items()) if r.missing}
    packages = sorted({name for missing in lacking.values() for name in missing.names})
    if not packages:
        return None
    pip = [parsed.python, "-m", "pip"] if parsed.python else ["pip"]
    failed = {file: missing.unknown for file, missing in lacking.items() if missing.is_only_fault}
    files = [file for file, modules in failed.items() if not modules]
    unknown = {
        module: [file for file, modules in failed.items() if module in modules]
        for module in sorted({module for modules in failed.values() for module in modules})
    }
    return MissingPackages(shlex.join([*pip, "install", *packages]), packages, files, unknown)


def in_order(problems: list[Problem]) -> list[Problem]:
    """Sort problems, once each: every file that imports a shared module repeats its warnings."""
    return sorted(set(problems), key=lambda p: (p.file, p.line or 0, p.message))
