"""Storing what a folder of DAG files defines."""

import shlex
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from dag_parser.parsing import fingerprints
from dag_parser.parsing.discovery.scanning import Scan
from dag_parser.parsing.parser.value_requests import ValueSource
from dag_parser.parsing.records import ParsedDag, Problem
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.limits import MAX_ID_LENGTH
from dag_parser.spec.variables import StoredName
from scheduler.actions.ingest.parse_folder import (
    Outside,
    Reparse,
    Survey,
    absolute_folder,
    reach,
    scan_folder,
    survey_of,
    used_paths,
)
from scheduler.actions.ingest.stored_values import StoredValues, WritableValues
from scheduler.clock import Clock
from scheduler.errors import UserError
from scheduler.executors.supervisor.protocol import FORKS_ARE_UNSAFE
from scheduler.rules.ingest.reconcile import CatalogChanges, defining_files, reconcile_checked
from scheduler.rules.requests import Reload
from scheduler.rules.triggers.thresholds import fired_by
from scheduler.store.db.database import Database
from scheduler.store.ingest import catalog, deploys
from scheduler.store.ingest.locks import holding_source, writing_catalog
from scheduler.store.leadership import inbox


class MissingPackages(Struct, frozen=True):
    """All that a folder's files import and that is not installed."""

    command: str
    packages: list[str]
    files: list[str]  # those that fail for no other known reason
    unknown: dict[str, list[str]]  # missing modules of no known package, each with its files


class IngestReport(Struct, frozen=True):
    # The folder's whole state, unchanged files included.
    dags: list[str]
    errors: list[Problem]
    warnings: list[Problem]
    # What this call did, or in a rehearsal would do.
    added: list[str]  # new, or back from retirement
    changed: list[str]
    retired: list[str]
    paused: list[str]  # the new DAGs that start paused
    rolled_back: list[str]  # those that stay at an earlier version than their files define
    rollbacks_ended: list[str]
    parsed: int
    stored: bool
    # Absolute paths that matter to the DAG files, beyond the code that lies in the folder.
    used_paths: list[str]
    used_values: list[StoredName]  # the variables and connections that they read as they load
    files: dict[str, list[str]]  # the DAGs of each file that loads and defines any
    python: str | None  # the source's interpreter, unless that is dagbeat's own
    install: MissingPackages | None


class Rehearsal(NamedTuple):
    report: IngestReport
    source: str
    scan: Scan
    changes: CatalogChanges
    defined: dict[str, tuple[str, ParsedDag]]  # the live DAGs whose files load, with those files


def rehearse(
    database: Database | None,
    folder: Path,
    source: str | None,
    force: bool,
    reparse: Reparse,
    timeout: float,
    dialect: DialectName | None,
    python: str | None,
    *,
    fresh_interpreters: bool,
) -> Rehearsal:
    """An ingest up to the point of writing. With no database, it is a first one."""
    folder = absolute_folder(folder)
    source = _source(folder, source)
    if database is None:
        found = scan_folder(folder, (), force=force, is_known=False)
        survey = survey_of(
            found,
            {},
            "all",
            timeout,
            Outside(ValueSource(), {}).overridden(dialect, python),
            fresh_interpreters=fresh_interpreters,
        )
        changes = reconcile_checked(
            source, str(folder), survey.records, found.errors, {}, lambda: ({}, {})
        )
    else:
        with database.read() as conn:
            before = catalog.records_of(conn, source)
            written = catalog.written_files(conn, source)
            outside = _outside(conn, source, StoredValues(database))
        found = scan_folder(folder, written, force=force, is_known=bool(before))
        with database.read() as conn:
            reparse = reach(conn, source, before, found, "all" if force else reparse)
        outside = outside.overridden(dialect, python)
        survey = survey_of(
            found, before, reparse, timeout, outside, fresh_interpreters=fresh_interpreters
        )
        with database.read() as conn:
            changes = _settle(conn, source, survey, force)
    if not force:
        _refuse_if_empty(survey, changes)
    defined = defining_files(survey.records)
    live = {dag_id: defined[dag_id] for dag_id in changes.live if dag_id in defined}
    return Rehearsal(_report(survey, changes, stored=False), source, found, changes, live)


def is_deployed(database: Database, folder: Path, source: str | None) -> bool:
    """Whether what is stored of the source came from an ingest with --atomic or --label."""
    with database.read() as conn:
        made = deploys.of(conn, _source(absolute_folder(folder), source))
    return bool(made) and (made[-1].atomic or made[-1].label is not None)


def stored_interpreter(database: Database, folder: Path, source: str | None) -> str | None:
    with database.read() as conn:
        return catalog.interpreter_of(conn, _source(absolute_folder(folder), source))


def ingest(
    database: Database,
    clock: Clock,
    folder: Path,
    *,
    source: str | None = None,
    force: bool = False,
    reparse: Reparse = "failed",
    atomic: bool = False,
    label: str | None = None,
    timeout: float = 30,
    strict: bool = False,
    dialect: DialectName | None = None,
    python: str | None = None,
    fresh_interpreters: bool = FORKS_ARE_UNSAFE,
) -> IngestReport:
    folder = absolute_folder(folder)
    source = _source(folder, source)
    label = None if label is None else _name("label", "--label", label)
    with holding_source(database, source) as conn:
        with conn.begin():
            before = catalog.records_of(conn, source)
            snapshot = catalog.snapshot_of(conn, source)
            written = catalog.written_files(conn, source)
            outside = _outside(conn, source, WritableValues(database, clock))
        found = scan_folder(folder, written, force=force, is_known=bool(before))
        with conn.begin():
            reparse = reach(conn, source, before, found, "all" if force else reparse)
        outside = outside.overridden(dialect, python)
        survey = survey_of(
            found, before, reparse, timeout, outside, fresh_interpreters=fresh_interpreters
        )
        with writing_catalog(conn):
            changes = _settle(conn, source, survey, force)
            if not force:
                _refuse_if_empty(survey, changes)
            if atomic and (changes.errors or (strict and (changes.warnings or found.warnings))):
                undone = CatalogChanges(
                    changes.live, errors=changes.errors, warnings=changes.warnings
                )
                return _report(survey, undone, stored=False)
            now = clock.now()
            current = _save_code(conn, survey, snapshot)
            catalog.save_source(conn, source, str(folder), current, now, survey.python)
            gone = (before.keys() - survey.records.keys()) | survey.no_longer_written
            catalog.save_records(conn, source, survey.fresh, gone)
            catalog.save_changes(conn, source, str(folder), changes, label, now)
            if differs := changes.dag_ids or current != snapshot:
                inbox.post(database, conn, Reload(changes.dag_ids), now)
            if differs or label or atomic:
                deploys.add(conn, source, now, current, label, atomic=atomic)
    return _report(survey, changes, stored=True)


def _outside(conn: Connection, source: str, values: ValueSource) -> Outside:
    return Outside(values, catalog.airflow_dialects(conn), catalog.interpreter_of(conn, source))


def _settle(conn: Connection, source: str, survey: Survey, force: bool) -> CatalogChanges:
    found, records = survey.scan, survey.records
    stored = catalog.stored_dags(conn, source, defining_files(records).keys() | fired_by(records))
    return reconcile_checked(
        source,
        str(found.folder),
        records,
        found.errors,
        stored,
        lambda: catalog.live_dags_and_upstreams(conn),
        force=force,
    )


def _source(folder: Path, given: str | None) -> str:
    return _name("source's name", "--source", folder.name if given is None else given)


def _name(what: str, option: str, text: str) -> str:
    text = text.strip()
    if not (0 < len(text) <= MAX_ID_LENGTH and text.isprintable()):
        raise UserError(
            f"The {what} must be 1 to {MAX_ID_LENGTH} printable characters. Give one with {option}."
        )
    return text


def _refuse_if_empty(survey: Survey, changes: CatalogChanges) -> None:
    """An emptied folder is more often a failed deployment than a wish to retire everything."""
    if changes.live or changes.errors or (survey.records and not changes.retired):
        return
    remedy = (
        f"Nothing was retired: if its {len(changes.retired):,} DAG(s) should go, use --force."
        if changes.retired
        else "Add a .py file that defines one, or name another folder."
    )
    warnings = in_order([*survey.scan.warnings, *changes.warnings])
    said = f"The folder {survey.scan.folder} has no DAG file. {remedy}"
    raise UserError("\n".join([said, *map(str, warnings)]))


def _save_code(conn: Connection, survey: Survey, previous: str | None) -> str:
    """Store the folder's code, and return its snapshot's hash."""
    found = survey.scan
    manifest = msgspec.json.encode(survey.manifest, order="sorted")
    snapshot = fingerprints.blob_hash(manifest)
    catalog.save_blobs(conn, survey.blobs)
    if snapshot != previous:
        catalog.save_blobs(conn, {found.manifest[p]: c for p, c in found.contents.items()})
        catalog.save_snapshot(conn, snapshot, manifest)
    return snapshot


def _report(survey: Survey, changes: CatalogChanges, *, stored: bool) -> IngestReport:
    return IngestReport(
        dags=changes.live,
        errors=in_order(changes.errors),
        warnings=in_order([*survey.scan.warnings, *changes.warnings]),
        added=sorted([*(new.head.dag_id for new in changes.added), *changes.returned]),
        changed=sorted({new.head.dag_id for new in changes.changed} - {*changes.returned}),
        retired=sorted(changes.retired),
        paused=[new.head.dag_id for new in changes.added if new.head.starts_paused],
        rolled_back=changes.rolled_back,
        rollbacks_ended=changes.rollbacks_ended,
        parsed=len(survey.fresh),
        stored=stored,
        used_paths=used_paths(survey),
        used_values=sorted({name for r in survey.records.values() for name, _ in r.values}),
        files={
            file: [dag.head.dag_id for dag in record.dags]
            for file, record in sorted(survey.records.items())
            if record.dags
        },
        python=survey.python,
        install=_install(survey),
    )


def _install(survey: Survey) -> MissingPackages | None:
    lacking = {file: r.missing for file, r in sorted(survey.records.items()) if r.missing}
    packages = sorted({name for missing in lacking.values() for name in missing.names})
    if not packages:
        return None
    pip = [survey.python, "-m", "pip"] if survey.python else ["pip"]
    failed = {file: missing.unknown for file, missing in lacking.items() if missing.is_only_fault}
    files = [file for file, modules in failed.items() if not modules]
    unknown = {
        module: [file for file, modules in failed.items() if module in modules]
        for module in sorted({module for modules in failed.values() for module in modules})
    }
    return MissingPackages(shlex.join([*pip, "install", *packages]), packages, files, unknown)


def in_order(problems: list[Problem]) -> list[Problem]:
    # A warning about a shared module comes from every file that imports it.
    return sorted(set(problems), key=lambda p: (p.file, p.line or 0, p.message))
