"""The first half of an ingest: finding which files of a folder have changed, and parsing those."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection

from dag_parser import interpreter
from dag_parser.parsing import fingerprints
from dag_parser.parsing.discovery.candidates import candidates
from dag_parser.parsing.discovery.scanning import Scan, is_code, scan_source
from dag_parser.parsing.parse_files import ParserError, parse, read_used_templates
from dag_parser.parsing.parser.value_requests import ValueSource
from dag_parser.parsing.records import ParseRecord
from dag_parser.parsing.staleness import StalenessCheck
from dag_parser.project_paths import ProjectPaths
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.errors import DefinitionError
from scheduler.errors import UserError
from scheduler.rules.ingest.moving_dates import keep_first_dates
from scheduler.store.ingest import catalog, dags

Reparse = Literal["changed", "failed", "all"]

MAX_TIMEOUT_SECONDS = 86_400
LEAST_START_SECONDS = 5  # for an interpreter, however short the time for a file is


@dataclass(frozen=True, slots=True)
class Survey:
    scan: Scan
    records: dict[str, ParseRecord]  # of every candidate
    fresh: dict[str, ParseRecord]  # of those just parsed
    blobs: dict[str, bytes]  # what was used, and the scan lacks
    python: str | None

    @property
    def manifest(self) -> dict[str, str]:
        """The source's snapshot: its code, its templates, and the files that its DAGs pin."""
        records = (self.records[file] for file in sorted(self.records))
        return {p: blob for r in records for p, blob in r.pinned.items()} | self.scan.manifest

    @property
    def no_longer_written(self) -> set[str]:
        """The files that tasks wrote which are gone, and which no DAG file looks for.

        Also those that the list of live files says to pin.
        """
        folder = self.scan.folder
        gone = {path for path in self.scan.written if not os.path.exists(folder / path)}
        places = ProjectPaths(str(folder))
        records = self.records.values() if gone else ()
        sought = {places.in_project(p.path) for record in records for p in record.probes}
        return (gone - sought) | self.scan.pinned_again


@dataclass(frozen=True, slots=True)
class Outside:
    """What a parse depends on besides the disk."""

    values: ValueSource
    dialects: dict[str, DialectName]  # as `import_file` takes them
    python: str | None = None

    def overridden(self, dialect: DialectName | None, python: str | None) -> "Outside":
        dialects = self.dialects | {"*": dialect} if dialect else self.dialects
        return Outside(self.values, dialects, interpreter.chosen(python, self.python))


def absolute_folder(folder: Path) -> Path:
    # Links stay, so that a deployment which moves one changes neither name nor location.
    absolute = os.path.abspath(folder)
    if not absolute.isprintable():
        raise UserError(f"The folder's path, {absolute!r}, is not printable text. Rename it.")
    return Path(absolute)


def scan_folder(folder: Path, written: Collection[str], *, force: bool, is_known: bool) -> Scan:
    if os.path.isfile(folder):
        raise UserError(f"{folder} is a file. Name the folder that holds the DAG files.")
    if not os.path.exists(folder):
        if force:
            return Scan(folder)
        retire = ", or ingest with --force to retire all the DAGs that came from it" * is_known
        raise UserError(
            f"The folder {folder} does not exist. Name the folder that holds the DAG files{retire}."
        )
    try:
        return scan_source(folder, written)
    except DefinitionError as error:
        raise UserError(str(error)) from None


def reach(
    conn: Connection, source: str, before: Mapping[str, ParseRecord], found: Scan, asked: Reparse
) -> Reparse:
    """A file that came or went may be what a failed one lacked."""
    if asked == "changed" and any(record.has_errors for record in before.values()):
        snapshot = catalog.snapshot_of(conn, source)
        stored = _code(dags.load_manifest(conn, snapshot)) if snapshot else None
        if stored is not None and stored - found.unread.keys() != _code(found.manifest):
            return "failed"
    return asked


def _code(paths: Collection[str]) -> set[str]:
    return {path for path in paths if is_code(os.path.basename(path))}


def survey_of(
    found: Scan,
    before: Mapping[str, ParseRecord],
    reparse: Reparse,
    timeout: float,
    outside: Outside,
    *,
    fresh_interpreters: bool,
) -> Survey:
    if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
        raise UserError(f"The time allowed for loading a file is {timeout:g} s. Give up to a day.")
    # A DAG file whose factory module has gone must fail, not quietly cease to be a candidate.
    files = candidates(found) | {
        file
        for file, record in before.items()
        if (record.dags or record.has_errors)
        and record.code[file] == found.manifest.get(file)
        and file not in found.ignored
    }
    python = outside.python
    # With no files, as when a folder's DAGs are being retired, its interpreter may be gone too.
    identity = (python, _version_of(python, timeout)) if python and files else ()
    live = tuple(rule.text for rule in found.live_rules)
    setting = fingerprints.settings_hash(found.folder, outside.dialects.get("*"), identity + live)
    present = StalenessCheck(found, setting, outside.values)
    standing = {
        file: record
        for file, record in before.items()
        if reparse != "all"
        and file in files
        and not (record.has_errors and reparse == "failed")
        and present.matches(record)
    }
    for record in standing.values():
        read_used_templates(found, record)
    try:
        stale = sorted(files - standing.keys())
        given = outside.values, outside.dialects, python
        parsed = parse(
            found, stale, setting, timeout, *given, fresh_interpreters=fresh_interpreters
        )
    except ParserError as error:
        raise UserError(str(error)) from None
    fresh = {f: keep_first_dates(f, record, before.get(f)) for f, record in parsed.records.items()}
    return Survey(found, standing | fresh, fresh, parsed.blobs, python)


def _version_of(python: str, timeout: float) -> str:
    try:
        return interpreter.check(python, max(timeout, LEAST_START_SECONDS))
    except DefinitionError as error:
        raise UserError(str(error)) from None


def used_paths(survey: Survey) -> list[str]:
    found, records = survey.scan, survey.records.values()
    unscanned = {path for record in records for path in record.code} - found.manifest.keys()
    looked_at = {
        probe.path
        for record in records
        for probe in record.probes
        # That a folder exists does not make its contents matter.
        if probe.kind != "module" and probe.seen != fingerprints.FOLDER
    }
    # The watcher passes over ignored templates.
    ignored = found.ignored_templates.hidden_by.keys() & found.manifest.keys()
    searched = {path for record in records for path in record.searched} if ignored else ()
    paths = *unscanned, *found.links, *ignored, *searched
    code = {os.path.normpath(found.folder / path) for path in paths}
    return sorted(looked_at | code)
