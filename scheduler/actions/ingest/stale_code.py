"""Warns when a DAG's current version may differ from what its files say now."""

import os

from sqlalchemy import Connection

from dag_parser.parsing.fingerprints import fingerprint
from dag_parser.parsing.pinning.config_files import folder_entries
from dag_parser.parsing.records import Probe
from dag_parser.spec.code import entry_kind
from scheduler.actions.installation import Installation
from scheduler.rules.ingest.undo import with_files
from scheduler.rules.reasons import command, short_list
from scheduler.store.ingest import catalog, dags, versions
from scheduler.store.ingest.dags import StoredDag


def warnings(installation: Installation, dag: StoredDag, verb: str = "clear") -> list[str]:
    """Return the warnings for someone who is about to rerun the DAG, perhaps after mending it.

    `verb` is how they rerun it.
    """
    with installation.database.read() as conn:
        said = known_at_ingest(conn, dag)
        folder = dags.load_versions(conn, [dag.version_id])[dag.version_id].folder
        edited = _edited(conn, dag, folder)
    if edited:
        said.append(
            f"Version {dag.version_number} runs without the edits to {short_list(edited)}, "
            "which have not "
            f"been ingested. To use them, run `{command('ingest', folder)}` and {verb} again."
        )
    return said


def known_at_ingest(conn: Connection, dag: StoredDag) -> list[str]:
    """Return the warnings that can be given without reading any file."""
    runs, said = f"Version {dag.version_number} runs", []
    if versions.is_kept_retired(conn, dag.head.dag_id):
        return [f"{runs}, though the deploy that added the DAG has been undone."]
    if dag.retired_at:
        said.append(f"{runs}, though {dag.file} no longer defines the DAG.")
    if dag.load_error:
        said.append(f"{runs}, the last that loaded. The file fails now: {dag.load_error}")
    if dag.head.dag_id in versions.rolled_back(conn):
        said.append(f"{runs}, and not what {dag.file} defines: the DAG has been rolled back.")
    return said


def _edited(conn: Connection, dag: StoredDag, folder: str) -> list[str]:
    """Return the files that differ from the last ingest, except for other DAG files.

    What tasks write, and the entries of a folder that are not pinned, are data and no edits.
    """
    snapshot, records = catalog.snapshot_of(conn, dag.source), catalog.records_of(conn, dag.source)
    own = records.get(dag.file)
    if not (own and snapshot and os.path.isdir(folder)):  # the folder may be on another host
        return []
    undone = {path: file.undone for path, file in catalog.held_files(conn, dag.source).items()}
    ingested = with_files(dags.load_manifest(conn, snapshot), undone)
    # A snapshot also has an entry for each folder beside the DAG folder.
    stored = {p: h for p, h in ingested.items() if not p.endswith("/")}
    hashes = {p: h for p, h in stored.items() if not (p in records and records[p].dags)} | own.code
    probes = [p for p in own.probes if p.kind != "listing" and p.path not in own.outputs]
    probes += [Probe("content", f"{folder}/{p}", h) for p, h in hashes.items()]
    changed = [probe.path for probe in probes if fingerprint(probe.kind, probe.path) != probe.seen]
    for listed, pinned in (own.layout.listings if own.layout else {}).items():
        names = folder_entries(path := os.path.normpath(os.path.join(folder, listed)))
        if {name for name in names if entry_kind(name) in pinned.kinds} != set(pinned.names):
            changed.append(path)
    return sorted({os.path.relpath(path, folder) for path in changed})
