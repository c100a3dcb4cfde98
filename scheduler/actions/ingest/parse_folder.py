"""The first half of an ingest: finds which files of a folder have changed, and parses those."""

import dataclasses
import os
from collections.abc import Collection
from dataclasses import dataclass, field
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
from scheduler.settings import FORKS_ARE_UNSAFE, ProcessSettings
from scheduler.store.ingest import catalog, dags

Reparse = Literal["changed", "failed", "all"]

MAX_TIMEOUT_SECONDS = 86_400
LEAST_START_SECONDS = 5  # for an interpreter, however short the time for a file is


@dataclass(frozen=True)
class ParseOptions:
    """How a folder is to be parsed. These are the options of `dagbeat ingest`."""

    source: str | None = None
    force: bool = False
    reparse: Reparse = "failed"
    timeout: float = 30
    dialect: DialectName | None = None
    python: str | None = None
    fresh_interpreters: bool = FORKS_ARE_UNSAFE
    share_libraries: bool = True

    def forking_as(self, processes: ProcessSettings) -> "ParseOptions":
        """Return these options with the settings for how processes are made."""
        fresh, share = processes.fresh_interpreters, processes.share_libraries
        return dataclasses.replace(self, fresh_interpreters=fresh, share_libraries=share)


DEFAULTS = ParseOptions()


@dataclass
class StoredSource:
    """What the database knows that a parse depends on. The defaults are for a first ingest."""

    records: dict[str, ParseRecord] = field(default_factory=dict)
    snapshot: str | None = None
    written: Collection[str] = ()  # the files that tasks wrote
    dialects: dict[str, DialectName] = field(default_factory=dict)
    python: str | None = None
    code: set[str] | None = None  # the snapshot's code files, if a failed file may depend on them


@dataclass(frozen=True, slots=True)
class ParsedFolder:
    """A folder after parsing, with the records of its unchanged files too."""

    scan: Scan
    records: dict[str, ParseRecord]  # of every file that may define DAGs
    fresh: dict[str, ParseRecord]  # of those just parsed
    blobs: dict[str, bytes]  # the contents of files that were used and that the scan lacks
    python: str | None

    @property
    def manifest(self) -> dict[str, str]:
        """The source's snapshot: its code, its templates, and the files that its DAGs pin."""
        records = (self.records[file] for file in sorted(self.records))
        return {p: blob for r in records for p, blob in r.pinned.items()} | self.scan.manifest

    @property
    def no_longer_written(self) -> set[str]:
        """The files to stop treating as written by tasks.

        They are gone and no DAG file looks for them, or the list of live files says to pin them.
        """
        folder = self.scan.folder
        gone = {path for path in self.scan.written if not os.path.exists(folder / path)}
        paths = ProjectPaths(str(folder))
        records = self.records.values() if gone else ()
        sought = {paths.in_project(p.path) for record in records for p in record.probes}
        return (gone - sought) | self.scan.pinned_again


def _scan(folder: Path, written: Collection[str], *, force: bool, is_known: bool) -> Scan:
    if os.path.isfile(folder):
        raise UserError(f"{folder} is a file. Name the folder that holds the DAG files.")
    if not os.path.exists(folder):
        if force:
            return Scan(folder)
        retire = ", or ingest with --force to retire all the DAGs that came from it" * is_known
        raise UserError(
            f"The folder {folder} does not exist. Name the folder that holds the DAG files{retire}."
        )
    return scan_source(folder, written)


def load_source(conn: Connection, source: str, options: ParseOptions) -> StoredSource:
    """Read what the source's last ingest stored."""
    records, snapshot = catalog.records_of(conn, source), catalog.snapshot_of(conn, source)
    code = None
    if snapshot and options.reparse == "changed" and any(r.has_errors for r in records.values()):
        code = _code(dags.load_manifest(conn, snapshot))
    written, python = catalog.written_files(conn, source), catalog.interpreter_of(conn, source)
    return StoredSource(records, snapshot, written, catalog.airflow_dialects(conn), python, code)


def _code(paths: Collection[str]) -> set[str]:
    return {path for path in paths if is_code(os.path.basename(path))}


def parse_folder(
    folder: Path, stored: StoredSource, values: ValueSource, options: ParseOptions
) -> ParsedFolder:
    """Parse the files whose stored records are missing or stale, or that `options` ask for."""
    try:
        scan = _scan(folder, stored.written, force=options.force, is_known=bool(stored.records))
        return _parse(scan, stored, values, options)
    except (DefinitionError, ParserError) as error:
        raise UserError(str(error)) from None


def _parse(
    scan: Scan, stored: StoredSource, values: ValueSource, options: ParseOptions
) -> ParsedFolder:
    before, timeout, reparse = stored.records, options.timeout, options.reparse
    if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
        raise UserError(f"The time allowed for loading a file is {timeout:g} s. Give up to a day.")
    if stored.code is not None and stored.code - scan.unread.keys() != _code(scan.manifest):
        reparse = "failed"  # a file that came or went may be what a failed one lacked
    # A DAG file whose factory module has gone must fail, not quietly cease to be a candidate.
    files = candidates(scan) | {
        file
        for file, record in before.items()
        if (record.dags or record.has_errors)
        and record.code[file] == scan.manifest.get(file)
        and file not in scan.ignored
    }
    python, version = interpreter.chosen(options.python, stored.python), tuple[str, ...]()
    # With no files, as when a folder's DAGs are being retired, its interpreter may be gone too.
    if python and files:
        version = python, interpreter.check(python, max(timeout, LEAST_START_SECONDS))
    dialects = stored.dialects | {"*": options.dialect} if options.dialect else stored.dialects
    live = tuple(rule.text for rule in scan.live_rules)
    settings = fingerprints.settings_hash(scan.folder, dialects.get("*"), version + live)
    check = StalenessCheck(scan, settings, values)
    kept = {
        file: record
        for file, record in before.items()
        if not (options.force or reparse == "all")
        if not (reparse == "failed" and (record.has_errors or record.missing))
        if file in files and check.matches(record)
    }
    for record in kept.values():
        read_used_templates(scan, record)
    given = sorted(files - kept.keys()), settings, timeout, values, dialects, python
    fresh_interpreters, share = options.fresh_interpreters, options.share_libraries
    parsed = parse(scan, *given, fresh_interpreters=fresh_interpreters, share_libraries=share)
    fresh = {f: keep_first_dates(f, record, before.get(f)) for f, record in parsed.records.items()}
    return ParsedFolder(scan, kept | fresh, fresh, parsed.blobs, python)


def used_paths(parsed: ParsedFolder) -> list[str]:
    """Return the paths that the DAG files depend on, beyond the code that lies in the folder."""
    scan, records = parsed.scan, parsed.records.values()
    unscanned = {path for record in records for path in record.code} - scan.manifest.keys()
    looked_at = {
        probe.path
        for record in records
        for probe in record.probes
        # That a folder exists does not make its contents matter.
        if probe.kind != "module" and probe.seen != fingerprints.FOLDER
    }
    # The watcher passes over ignored templates.
    ignored = scan.ignored_templates.hidden_by.keys() & scan.manifest.keys()
    searched = {path for record in records for path in record.searched} if ignored else ()
    paths = *unscanned, *scan.links, *ignored, *searched
    code = {os.path.normpath(scan.folder / path) for path in paths}
    return sorted(looked_at | code)
