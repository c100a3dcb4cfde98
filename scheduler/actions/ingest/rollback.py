"""Lists a DAG's versions, and rolls back to one of them."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from itertools import pairwise
from typing import Annotated, NamedTuple, TypedDict

import msgspec
from sqlalchemy import Connection

from dag_parser.parsing.discovery.scanning import is_code
from dag_parser.parsing.records import ParseRecord
from dag_parser.spec.dag import DagSettings
from dag_parser.spec.errors import Argument, did_you_mean
from scheduler.actions import dags as dag_actions
from scheduler.actions.ingest.plan import interpreter_change, used_files
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Loose, Masked, Result, from_attributes
from scheduler.errors import UserError
from scheduler.rules.ingest.reconcile import Definition
from scheduler.rules.ingest.undo import Replaced
from scheduler.rules.ingest.version_diff import VersionContent, differences, listed
from scheduler.rules.requests import Reload
from scheduler.rules.schedules import tick_ranges
from scheduler.rules.triggers import cycles
from scheduler.store import triggers
from scheduler.store.ingest import catalog, dags, deploys, former_ids, versions
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.ingest.locks import writing_catalog
from scheduler.store.ingest.versions import Entry
from scheduler.store.leadership import inbox


class Change(Result):
    """One difference between two versions."""

    kind: str
    detail: Masked[str]


class Version(Result):
    """A version of a DAG, with how it differs from the one before and its runs by state."""

    version: Annotated[int, Doc("Its id, from one series for all DAGs.")]
    number: Annotated[int, Doc("Among the versions of its DAG, from 1.")]
    label: str | None
    created_at: datetime
    current: bool
    restores: int | None
    schedule: str | None
    changes: list[Change]
    runs: dict[str, int]


class _UndoneRun(Result):
    run_id: str
    state: str
    logical_date: datetime
    version: int


LostTicks = TypedDict("LostTicks", {"from": datetime, "to": datetime, "count": int})


class RolledBack(Result):
    """A rollback, with the runs that used the code it undid and the ticks that got no run."""

    dag_id: str
    from_version: int
    to_version: int
    from_number: int
    to_number: int
    label: str | None
    stored: bool
    rolled_back: bool
    changes: list[Change]
    runs: list[Loose[_UndoneRun]]
    lost_ticks: list[Loose[LostTicks]]
    next_tick: datetime | None


class _Target(NamedTuple):
    entry: Entry
    snapshot: str | None = None  # None means the last snapshot that the version ran with
    until: datetime | None = None  # when the next deploy replaced that snapshot


def listing(installation: Installation, dag: StoredDag) -> list[Version]:
    """Return the DAG's versions, oldest first."""
    with installation.database.read() as conn:
        entries = versions.of(conn, dag.head.dag_id)
        loaded = dags.load_versions(conn, [entry.id for entry in entries])
        counts: defaultdict[int, dict[str, int]] = defaultdict(dict)
        for version_id, state, count in versions.run_counts(conn, dag.head.dag_id):
            counts[version_id][state] = count
        changes = {
            new.id: _changes(loaded[old.id], loaded[new.id]) for old, new in pairwise(entries)
        }
        unexplained = [e.id for e in entries[1:] if not (changes[e.id] or e.restores)]
        changes |= _changed_templates(conn, dag, [loaded[id_] for id_ in unexplained])
    return [
        {
            "version": entry.id,
            "number": entry.number,
            "label": entry.label,
            "created_at": entry.created_at,
            "current": entry is entries[-1],
            "restores": entry.restores,
            "schedule": loaded[entry.id].spec.head.schedule,
            "changes": changes.get(entry.id, []),
            "runs": counts[entry.id],
        }
        for entry in entries
    ]


def _changed_templates(
    conn: Connection, dag: StoredDag, wanted: list[dags.Version]
) -> dict[int, list[Change]]:
    """Name the files behind versions, from their deploys, since a version pins no template."""
    if not wanted:
        return {}
    made = deploys.of(conn, dag.source)
    own = {v.id: next((d.id for d in made if d.last_version >= v.id), 0) for v in wanted}
    replaced = deploys.replaced_by(conn, own.values())
    record = catalog.records_of(conn, dag.source, [dag.file]).get(dag.file)
    used = used_files(record, wanted[-1].folder) if record else {}
    found: dict[int, list[Change]] = {}
    for version_id, deploy_id in own.items():
        before = replaced.get(deploy_id, Replaced())
        # If its own deploy has been pruned, this is a later one, which replaced a later version.
        is_own = (before.dags.get(dag.head.dag_id) or version_id) < version_id
        if is_own and (files := sorted(before.files.keys() & used)):
            found[version_id] = [{"kind": "code", "detail": listed(files)}]
    return found


def _changes(old: dags.Version, new: dags.Version) -> list[Change]:
    contents = (VersionContent(v.spec, v.folder, v.file, v.files) for v in (old, new))
    found = differences(*contents) + interpreter_change(old.python, new.python)
    return [from_attributes(Change, change) for change in found]


def roll_back(
    installation: Installation,
    dag: StoredDag,
    to: str | int | None,
    *,
    dry_run: bool = False,
    is_typed: bool = False,
) -> RolledBack:
    """Store an earlier version again as the newest. Its schedule counts as an edit made now.

    A `to` that is one version's id and another's number is the id, as programs expect. If it
    `is_typed` by a person, who has read numbers on the pages, it is refused.
    """
    database, dag_id = installation.database, dag.head.dag_id
    with database.engine.connect() as conn, writing_catalog(conn):
        dag, now = dags.load(conn, [dag_id])[dag_id], installation.clock.now()
        dag_actions.require_live(dag)
        entries = versions.of(conn, dag_id)
        target = _target(conn, dag, entries, to, is_typed)
        loaded = dags.load_versions(conn, [dag.version_id, target.entry.id])
        current, earlier = loaded[dag.version_id], loaded[target.entry.id]
        if cycle := closed_cycle(conn, [earlier.spec.head]):
            raise UserError(f"Version {earlier.number} no longer fits with the other DAGs. {cycle}")
        in_file = versions.rolled_back(conn).get(dag_id, entries[-1].digest)
        follows_file = target.entry.digest == in_file and _is_up_to_date(conn, dag, target)
        if follows_file:
            digest, code = in_file, earlier.files
        else:
            digest, code = target.entry.digest_of_copy, _code(conn, dag, entries, target, earlier)
        if digest == entries[-1].digest and code == current.files:
            raise UserError(f"DAG {dag_id!r} is at that version already. {_see(dag_id)}")
        spec = msgspec.json.encode(earlier.spec)
        copy = Definition(earlier.spec.head, earlier.file, spec, code, digest, earlier.python)
        undone_digest = None if follows_file else in_file
        label = target.entry.label
        catalog.restore(conn, [copy], current.folder, label, {dag_id: undone_digest}, now)
        restored = dags.load(conn, [dag_id])[dag_id]
        coming = dag_actions.upcoming(restored, triggers.load(conn, [dag_id]), now, 1)
        undone = [e for e in entries if e.id > target.entry.id and e.origin != target.entry.origin]
        record = catalog.records_of(conn, dag.source, [dag.file]).get(dag.file)
        snapshot = dags.load_manifest(conn, dags.current_snapshots(conn)[dag.source])
        done: RolledBack = {
            "dag_id": dag_id,
            "from_version": current.id,
            "to_version": target.entry.origin,
            "from_number": current.number,
            "to_number": next(
                (each.number for each in entries if each.id == target.entry.origin), earlier.number
            ),
            "label": target.entry.label,
            "stored": not dry_run,
            "rolled_back": not follows_file,
            "changes": undone_changes(current, earlier._replace(files=code), record, snapshot),
            "runs": _undone_runs(conn, dag_id, target, undone),
            "lost_ticks": lost_ticks(conn, restored, undone[0].created_at, now) if undone else [],
            "next_tick": coming[0].at if coming else None,
        }
        if dry_run:
            conn.rollback()
        else:
            inbox.post(database, conn, Reload((dag_id,)), now)
    return done


def undone_changes(
    current: dags.Version,
    restored: dags.Version,
    record: ParseRecord | None,
    snapshot: Mapping[str, str],
) -> list[Change]:
    """Return what a rollback changes, given the last parse of the DAG's file and its snapshot.

    Files that the DAG is not known to use are named only if nothing else changes.
    """
    restored = restored._replace(folder=current.folder)
    # A file that the current version does not pin comes from the snapshot.
    before = {path: snapshot.get(path, "") for path in restored.files} | current.files
    used = {*current.files, *(used_files(record, current.folder) if record else ())}
    own = {path: blob for path, blob in before.items() if path in used}
    return _changes(current._replace(files=own), restored) or _changes(
        current._replace(files=before), restored
    )


def _see(dag_id: str) -> str:
    return f"`dagbeat dags versions {dag_id}` lists its versions."


def _target(
    conn: Connection, dag: StoredDag, entries: list[Entry], to: str | int | None, is_typed: bool
) -> _Target:
    dag_id = dag.head.dag_id
    if to is None:
        # A second rollback goes further back, not to the version that the first one left.
        if earlier := [entry for entry in entries if entry.id < entries[-1].origin]:
            return _Target(earlier[-1])
        raise UserError(
            f"DAG {dag_id!r} has no earlier version. To undo a change to templates alone, name "
            "the deploy before it with ",
            Argument("--to"),
            " LABEL.",
        )
    name, made = str(to).strip(), deploys.of(conn, dag.source)
    labelled = [entry for entry in entries if entry.label == name and not entry.restores]
    # A label also stands for the DAGs that its deploy left as they were.
    for index, deploy in reversed(list(enumerate(made))):
        then = [entry for entry in entries if entry.id <= deploy.last_version]
        if deploy.label == name and then:
            later = (each.at for each in made[index:] if each.snapshot != deploy.snapshot)
            return _Target(then[-1], deploy.snapshot, next(later, None))
    if chosen := labelled or _numbered(entries, to, is_typed):
        return _Target(chosen[-1])
    hint = did_you_mean(name, {deploy.label for deploy in made if deploy.label} - {name})
    raise UserError(f"DAG {dag_id!r} has no version or label {name!r}.{hint} {_see(dag_id)}")


def _numbered(entries: list[Entry], to: str | int, is_typed: bool) -> list[Entry]:
    """Return the version with this number or id. `#2` is a number; `id:2` and an int are ids."""
    typed = f"id:{to}" if isinstance(to, int) else to.strip().lower().removeprefix("v")
    by_id = [entry for entry in entries if typed.removeprefix("id:") == str(entry.id)]
    by_number = [entry for entry in entries if typed.removeprefix("#") == str(entry.number)]
    if is_typed and by_id and by_number and by_id != by_number:
        raise UserError(
            f"{typed} is the number of one version, and the id of version {by_id[0].number}. "
            f"Write '#{typed}' for version {typed}, or id:{typed} for version {by_id[0].number}."
        )
    return by_id or by_number


def _code(
    conn: Connection, dag: StoredDag, entries: list[Entry], target: _Target, earlier: dags.Version
) -> dict[str, str]:
    """Return a version's files, with the templates and modules that it had, to pin them too."""
    if target.entry.restores:
        return earlier.files
    dag_id = dag.head.dag_id
    following = next((entry.id for entry in entries if entry.id > earlier.id), 0)
    in_force = [d for d in deploys.of(conn, dag.source) if earlier.id <= d.last_version < following]
    snapshot = target.snapshot or (
        in_force[-1].snapshot if in_force else versions.last_snapshot_run(conn, dag_id, earlier.id)
    )
    if snapshot is None:
        raise UserError(
            f"The templates of version {earlier.number} of {dag_id!r} have been pruned. Choose a "
            "later version, or ingest the old files again."
        )
    return _support_files(conn, dag, snapshot) | earlier.files


def _support_files(conn: Connection, dag: StoredDag, snapshot: str) -> dict[str, str]:
    """Return a snapshot without DAG files and their configuration, which tasks do not need."""
    dag_files = {other.file for other in catalog.stored_dags(conn, dag.source, ()).values()}
    manifest = dags.load_manifest(conn, snapshot)
    return {
        path: blob
        for path, blob in manifest.items()
        if path not in dag_files and (is_code(posixpath.basename(path)) or path.endswith("/"))
    }


def _is_up_to_date(conn: Connection, dag: StoredDag, target: _Target) -> bool:
    """Return whether the target's templates and modules are those that the source has now."""
    if catalog.held_files(conn, dag.source):
        return False  # an undo has put back older ones, which the DAG's file may not work with
    present = dags.current_snapshots(conn)[dag.source]
    return _support_files(conn, dag, target.snapshot or present) == _support_files(
        conn, dag, present
    )


def closed_cycle(
    conn: Connection, restored: list[DagSettings], retired: Collection[str] = ()
) -> str | None:
    """Describe a cycle that restoring these DAGs, and retiring those, would close."""
    (heads, added), ids = catalog.live_dags_and_upstreams(conn), former_ids.load(conn)
    gone = set(retired)
    after = {name: head for name, head in heads.items() if name not in gone}
    after |= {head.dag_id: head for head in restored}
    both = cycles.after_renames(heads, ids), cycles.after_renames(after, ids)
    return next(iter(cycles.dags_closing_cycles(*both, added).values()), None)


def _undone_runs(
    conn: Connection, dag_id: str, target: _Target, undone: list[Entry]
) -> list[_UndoneRun]:
    rows = versions.runs_on(conn, dag_id, [target.entry.id, *(entry.id for entry in undone)])
    return [
        {"run_id": run_id, "state": state, "logical_date": date, "version": version}
        for run_id, state, date, started_at, version in rows
        if version != target.entry.id
        or (target.until and started_at and started_at >= target.until)
    ]


def lost_ticks(conn: Connection, dag: StoredDag, since: datetime, now: datetime) -> list[LostTicks]:
    """Return the ranges of ticks since then that have no run, as far as the cursor has got."""
    lost: list[LostTicks] = []
    if (schedule := dag.schedule) and (settled := dag.cursor.settled):
        done = versions.ticks_done(conn, dag.head.dag_id, since)
        for gap in tick_ranges.gaps(schedule, since, min(now, settled), done):
            first, last = schedule.date_of(gap.first), schedule.date_of(gap.last)
            lost.append({"from": first, "to": last, "count": gap.ticks})
    return lost
