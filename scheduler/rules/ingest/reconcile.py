"""Compares a source's parsed files with the stored DAGs, to find what ingest has to change."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import msgspec
from msgspec.structs import replace

from dag_parser.parsing.fingerprints import FOLDER, blob_hash
from dag_parser.parsing.records import ParsedDag, ParseRecord, Problem
from dag_parser.spec.code import LAYOUT_FILE, DiskLayout
from dag_parser.spec.dag import DagSettings
from dag_parser.spec.params import only_shows_more
from dag_parser.spec.task import DISPLAY_FIELDS
from scheduler.rules.ingest import renames
from scheduler.rules.ingest.moving_dates import keep_first_start
from scheduler.rules.ingest.renames import RenameRecords
from scheduler.rules.ingest.undo import ADDED, removal_digest
from scheduler.rules.ingest.version_diff import listed
from scheduler.rules.triggers.cycles import Heads, Upstreams, after_renames, dags_closing_cycles
from scheduler.rules.triggers.thresholds import reject_invalid


class KnownDag(msgspec.Struct, frozen=True):
    """What ingest needs to know of a DAG that is already stored."""

    source: str
    file: str
    head: DagSettings
    digest: str  # of its current version
    retired: bool
    load_error: str | None
    folder: str
    rolled_back_from: str | None  # the digest that it was rolled back from
    undone_params: str | None = None  # those of the version with that digest


class Definition(msgspec.Struct, frozen=True):
    """A DAG as its file defines it, ready to be stored as a version."""

    head: DagSettings
    file: str
    spec: bytes
    code: dict[str, str]
    digest: str
    python: str | None = None
    layout: bytes | None = None  # the content of its `LAYOUT_FILE`, if that is not stored yet


class FileProblem(msgspec.Struct, frozen=True, omit_defaults=True):
    """A file's error or, with `dag_id`, that the file `used` defines that DAG in its place."""

    source: str
    problem: Problem
    dag_id: str | None = None
    used: str | None = None

    @property
    def files(self) -> tuple[str, ...]:
        """The files that it is about."""
        return (self.problem.file, self.used) if self.used else (self.problem.file,)


@dataclass(slots=True)
class CatalogChanges:
    """What an ingest would change, and the problems that it reports."""

    live: list[str] = field(default_factory=list)
    added: list[Definition] = field(default_factory=list)
    changed: list[Definition] = field(default_factory=list)  # each needs a new version
    # These keep their versions, and differ only in the libraries that they can share.
    libraries_changed: list[Definition] = field(default_factory=list)
    returned: list[str] = field(default_factory=list)  # retired, and defined again
    retired: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)  # by old id. The rest has the new ones
    rolled_back: list[str] = field(default_factory=list)  # these ignore their files' definitions
    rollbacks_ended: list[str] = field(default_factory=list)
    released: list[str] = field(default_factory=list)  # an undo no longer keeps these retired
    load_errors: dict[str, str | None] = field(default_factory=dict)  # only the changes
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)  # which only a plan shows
    duplicates: list[FileProblem] = field(default_factory=list)  # which are warnings too

    @property
    def dag_ids(self) -> tuple[str, ...]:
        """The DAGs that are added, changed, retired or renamed."""
        defined = (definition.head.dag_id for definition in (*self.added, *self.changed))
        return tuple(sorted({*defined, *self.returned, *self.retired, *self.renamed.values()}))


def defining_files(records: Mapping[str, ParseRecord]) -> dict[str, tuple[str, ParsedDag]]:
    """Map each DAG id to its file and its DAG. Of several files, the last in path order wins."""
    return {dag.head.dag_id: (file, dag) for file in sorted(records) for dag in records[file].dags}


def reconcile_checked(
    source: str,
    folder: str,
    records: Mapping[str, ParseRecord],
    unread: list[Problem],
    stored: Mapping[str, KnownDag],
    load_live: Callable[[], tuple[Heads, Upstreams]],
    past: RenameRecords,
    *,
    force: bool = False,
) -> CatalogChanges:
    """Make the renames, and then do as `reconcile`.

    A file fails if it closes a cycle, has an unsafe threshold, or asks for an impossible rename.
    `load_live` returns all live DAGs and their added triggers. It is called only after a change.
    """
    live = {dag_id: dag.head for dag_id, dag in stored.items() if not dag.retired}
    live |= {old: live[dag_id] for old, dag_id in past.present_ids.items() if dag_id in live}
    checked = dict(records)
    while True:
        checked = reject_invalid(checked, live)  # again, as a cycle may have failed a writeback
        defined, failing = defining_files(checked), _failing(source, checked, unread, stored)
        found = renames.find(source, defined, failing, stored, past)
        for file, problem in found.refused.items():
            checked[file] = replace(checked[file], dags=(), error=problem)
        if found.refused:
            continue
        known = _renamed(stored, found.new_ids)
        wanted = _wanted_by_rejected(records, checked, past)
        changes = reconcile(source, folder, checked, unread, known, force=force, wanted=wanted)
        changes.renamed = found.new_ids
        changes.warnings += found.warnings
        edits = {dag_id: known[dag_id].head for dag_id in changes.returned}
        edits |= {new.head.dag_id: new.head for new in (*changes.added, *changes.changed)}
        if not edits:
            return changes
        (before, added), gone = load_live(), {*changes.retired, *changes.renamed}
        ids = renames.after(past.present_ids, changes.renamed)
        before, edits = after_renames(before, ids), after_renames(edits, ids)
        added = {ids.get(id_, id_): [ids.get(up, up) for up in ups] for id_, ups in added.items()}
        after = {dag_id: head for dag_id, head in before.items() if dag_id not in gone} | edits
        if not (causes := dags_closing_cycles(before, after, added)):
            return changes
        for dag_id, cause in causes.items():
            file, dag = defined[dag_id]
            checked[file] = replace(checked[file], dags=(), error=Problem(file, dag.line, cause))


def _failing(
    source: str,
    records: Mapping[str, ParseRecord],
    unread: list[Problem],
    stored: Mapping[str, KnownDag],
) -> set[str]:
    """Return the source's live DAGs whose files do not load."""
    errors = [*unread, *(record.error for record in records.values() if record.error)]
    failures = {error.file: error for error in errors}
    own = (id_ for id_, dag in stored.items() if dag.source == source and not dag.retired)
    return {id_ for id_ in own if _failure_of(stored[id_].file, failures)}


def _renamed(stored: Mapping[str, KnownDag], new_ids: Mapping[str, str]) -> dict[str, KnownDag]:
    """Return the stored DAGs as they will be once they have these ids."""
    known = {dag_id: dag for dag_id, dag in stored.items() if dag_id not in new_ids}
    for old, new in new_ids.items():
        known[new] = replace(stored[old], head=stored[old].head.under_id(new))
    return known


def _wanted_by_rejected(
    parsed: Mapping[str, ParseRecord], checked: Mapping[str, ParseRecord], past: RenameRecords
) -> dict[str, Problem]:
    """Return the stored ids that files would have renamed, if a check had not failed them."""
    return {
        dag_id: error
        for file, record in checked.items()
        if (error := record.error)
        for dag in parsed[file].dags
        for dag_id in renames.ids_named([dag.head], past.present_ids) - {dag.head.dag_id}
    }


def reconcile(
    source: str,
    folder: str,
    records: Mapping[str, ParseRecord],
    unread: list[Problem],
    stored: Mapping[str, KnownDag],
    *,
    force: bool = False,
    wanted: Mapping[str, Problem] | None = None,
) -> CatalogChanges:
    """Decide which DAGs are added, changed, kept at their last good version, or retired.

    `stored` holds at least the source's own DAGs, and those whose ids its files define. A DAG
    that is missing from a file which logged an error is retired only with `force`. One that is
    `wanted` for a rename that was refused is kept, with that error.
    """
    changes = CatalogChanges(
        errors=[*unread, *(record.error for record in records.values() if record.error)],
        warnings=[warning for record in records.values() for warning in record.warnings],
    )
    failures = {error.file: error for error in changes.errors}
    # A failing file goes on claiming the DAGs whose last good version it gave.
    claims: dict[str, dict[str, ParsedDag | Problem]] = defaultdict(dict)
    for file, record in records.items():
        for dag in record.dags:
            claims[dag.head.dag_id][file] = dag
    kept: dict[str, list[str]] = defaultdict(list)  # by file
    for dag_id, own in stored.items():
        if own.source == source and not own.retired:
            if failure := _failure_of(own.file, failures):
                claims[dag_id][own.file] = failure
            elif wanted and dag_id in wanted and dag_id not in claims:
                claims[dag_id][own.file] = wanted[dag_id]
            elif dag_id not in claims:
                logged = records[own.file].logged if own.file in records else None
                if logged and not force:
                    claims[dag_id][own.file] = logged
                    kept[own.file].append(dag_id)
                elif own.rolled_back_from == removal_digest(records.get(own.file)) and records:
                    changes.live.append(dag_id)
                    changes.rolled_back.append(dag_id)
                else:
                    changes.retired.append(dag_id)
        elif own.source == source and _is_kept_retired(own) and dag_id not in claims:
            changes.released += [] if _failure_of(own.file, failures) else [dag_id]
    for file, record in records.items():
        if (
            record.logged
            and not record.error
            and (file in kept or record.unfinished or not record.dags)
        ):
            changes.warnings.append(
                _logged_error_warning(record.logged, sorted(kept[file]), record.unfinished)
            )
        elif record.logged:
            changes.notes.append(replace(record.logged, message=_logged_error_text(record.logged)))

    for dag_id, claimants in sorted(claims.items()):
        *losers, file = sorted(claimants)
        claim, before = claimants[file], stored.get(dag_id)
        if before and before.source != source and not before.retired:
            changes.errors += [_id_taken(f, claimants[f].line, dag_id, before) for f in claimants]
            continue
        if before and _is_kept_retired(before) and isinstance(claim, ParsedDag):
            digest = _define(before.folder, file, records[file], claim, before).digest
            if before.source == source and before.rolled_back_from == ADDED + digest:
                changes.rolled_back.append(dag_id)
                continue
            changes.released.append(dag_id)
        changes.live.append(dag_id)
        twice = [_duplicate_warning(f, claimants[f].line, dag_id, file) for f in losers]
        changes.warnings += twice
        changes.duplicates += [FileProblem(source, each, dag_id, file) for each in twice]
        load_error = str(claim) if isinstance(claim, Problem) else None
        if before and before.load_error != load_error:
            changes.load_errors[dag_id] = load_error
        if isinstance(claim, Problem):
            continue
        definition = _define(folder, file, records[file], claim, before)
        if before is None:
            changes.added.append(definition)
            continue
        if before.retired:
            changes.returned.append(dag_id)
        # A deployment that only moves the folder has not changed the file.
        # Nor has an upgrade, after a rollback by a release that pinned no configuration files, or
        # that stored less for the pages.
        if before.rolled_back_from and any(
            before.rolled_back_from == _define(before.folder, file, record, dag, before).digest
            for dag in (claim, _without_display_fields(claim, before.undone_params))
            for read in (records[file], _without_docs(records[file]))
            for record in (read, replace(read, layout=None, outputs=()))
        ):
            changes.rolled_back.append(dag_id)
        elif before.digest != definition.digest:
            changes.changed.append(definition)
            changes.rollbacks_ended += [dag_id] if before.rolled_back_from else []
        elif _libraries_of(before.head) != _libraries_of(definition.head):
            changes.libraries_changed.append(definition)
    changes.live.sort()
    changes.rolled_back.sort()
    return changes


def _is_kept_retired(dag: KnownDag) -> bool:
    """Return whether the undoing of the deploy that added the DAG has retired it."""
    return dag.retired and (dag.rolled_back_from or "").startswith(ADDED)


def _libraries_of(head: DagSettings) -> object:
    return head.libraries, head.unshared_libraries


def _failure_of(file: str, failures: Mapping[str, Problem]) -> Problem | None:
    """Return the file's own error, or that of a folder above it which could not be read."""
    paths = (file, *map(str, PurePosixPath(file).parents)) if failures else ()
    return next((failures[path] for path in paths if path in failures), None)


def _without_display_fields(dag: ParsedDag, params: str | None) -> ParsedDag:
    if params and dag.params and only_shows_more(dag.params, params):
        dag = replace(dag, params=params)
    tasks = msgspec.json.decode(dag.tasks, type=list[dict[str, msgspec.Raw]])
    kept = [{name: task[name] for name in task if name not in DISPLAY_FIELDS} for task in tasks]
    return replace(dag, tasks=msgspec.Raw(msgspec.json.encode(kept)), docs=())


def _without_docs(record: ParseRecord) -> ParseRecord:
    """Leave out the Markdown files that were read, as for a `doc_md` that names one."""
    probes = tuple(probe for probe in record.probes if not probe.path.endswith(".md"))
    pinned = {path: blob for path, blob in record.pinned.items() if not path.endswith(".md")}
    return replace(record, probes=probes, pinned=pinned)


def _define(
    folder: str, file: str, record: ParseRecord, dag: ParsedDag, before: KnownDag | None
) -> Definition:
    head = keep_first_start(dag.head, before.head if before else None)
    parts = {"head": head, "tasks": dag.tasks, "params": dag.params}
    parts |= {"docs": dag.docs} if dag.docs else {}
    spec = msgspec.json.encode(parts)
    # Libraries follow from what is installed, and change no result. So they make no new version.
    bare = replace(head, libraries=(), unshared_libraries=None)
    defined = spec if bare == head else msgspec.json.encode(parts | {"head": bare})
    # The paths of the files read are left out: they may go through a link that deployments move.
    inputs = (probe for probe in record.probes if probe.path not in record.outputs)
    read = sorted(probe.seen for probe in inputs if probe.kind == "content" and probe.seen)
    used = msgspec.json.encode((folder, file, record.code, read), order="sorted")
    used += (record.python or "").encode()
    if record.layout is None:
        return Definition(head, file, spec, record.code, blob_hash(defined + used), record.python)
    layout = msgspec.json.encode(record.layout)
    code = record.pinned | record.code | {LAYOUT_FILE: blob_hash(layout)}
    digest = blob_hash(defined + used + _pinned_inputs(record.pinned, record.layout))
    return Definition(head, file, spec, code, digest, record.python, layout)


def _pinned_inputs(pinned: Mapping[str, str], layout: DiskLayout) -> bytes:
    """Encode what the DAG file read. A folder or module that it only saw makes no version."""
    tested = {path: found for path, found in layout.presence.items() if found != FOLDER}
    listed = sorted(
        (folder, name)
        for folder, listing in layout.listings.items()
        for name in listing.names
        if not name.endswith(("/", ".py"))
    )
    return msgspec.json.encode((pinned, tested, listed), order="sorted")


def _logged_error_text(error: Problem) -> str:
    return f"It logged an error as it loaded: {error.message.rstrip('.')}."


def _logged_error_warning(error: Problem, kept: list[str], unfinished: tuple[str, ...]) -> Problem:
    outcome = (
        f"It no longer makes {listed(kept)}, whose last good version stays. Mend the error or, to "
        "retire what is missing, ingest with --force."
        if kept
        else f"It did not finish making {listed([*unfinished])}."
        if unfinished
        else "It made no DAG."
    )
    return replace(error, message=f"{_logged_error_text(error)} {outcome}")


def _id_taken(file: str, line: int | None, dag_id: str, owner: KnownDag) -> Problem:
    return Problem(
        file,
        line,
        f"The DAG id {dag_id!r} belongs to the source {owner.source!r} ({owner.file}). Rename one "
        f"of the two, or, if this is that source's folder, ingest it with --source {owner.source}.",
    )


def _duplicate_warning(file: str, line: int | None, dag_id: str, winner: str) -> Problem:
    return Problem(
        file,
        line,
        f"The DAG id {dag_id!r} is defined in both {file} and {winner}. {winner} is used, being "
        "later in path order. Rename or remove one of them.",
    )
