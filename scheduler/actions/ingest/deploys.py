"""Lists deploys, and undoes a whole one."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal, NamedTuple

import msgspec
from sqlalchemy import Connection

from dag_parser.parsing.fingerprints import blob_hash
from dag_parser.parsing.records import ParseRecord
from dag_parser.spec.errors import Argument, did_you_mean
from scheduler.actions.access import identity
from scheduler.actions.ingest import rollback
from scheduler.actions.ingest.plan import used_files
from scheduler.actions.ingest.rollback import Change, LostTicks
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Loose, Result
from scheduler.errors import Conflict, UserError
from scheduler.rules.ingest import undo as rules
from scheduler.rules.ingest.reconcile import Definition
from scheduler.rules.ingest.undo import HeldFile, Replaced
from scheduler.rules.ingest.version_diff import listed
from scheduler.rules.reasons import command
from scheduler.rules.requests import Reload
from scheduler.store.ingest import catalog, dags, deploys, versions
from scheduler.store.ingest.deploys import Deploy
from scheduler.store.ingest.locks import holding_source, writing_catalog

MAX_RUNS = 1_000
_SEE = "`dagbeat deploys list` shows them."


class ListedDeploy(Result):
    """An ingest that changed a source or had a label, or the undoing of one."""

    id: int
    source: str
    label: str | None
    at: datetime
    added: Annotated[list[str], Doc("The DAGs that it added, or brought back from retirement.")]
    changed: list[str]
    retired: list[str]
    files: Annotated[list[str], Doc("The templates and modules that it changed.")]
    undoes: Annotated[int | None, Doc("If it is an undo, the deploy that it undid.")]
    undone_by: int | None


class _UndoneDag(Result):
    dag_id: str
    action: Literal["change", "retire", "return"]
    to_number: Annotated[int | None, Doc("The number of the version that is restored.")]
    id_in_code: Annotated[str | None, Doc("Its id in that code, if it has been renamed since.")]
    changes: list[Change]
    lost_ticks: list[Loose[LostTicks]]


class _UndoneRun(Result):
    dag_id: str
    run_id: str
    state: str
    logical_date: datetime
    certain: Annotated[bool, Doc("False if it only could have read one of the restored files.")]


class UndoneDeploy(Result):
    """What the undoing of a deploy changes, and the runs that used the code which is undone."""

    deploy: int
    source: str
    label: str | None
    stored: bool
    undo: Annotated[int | None, Doc("The undo's own id among the deploys. Null in a dry run.")]
    dags: list[_UndoneDag]
    files: Annotated[list[str], Doc("The templates and modules that go back.")]
    runs: Annotated[list[_UndoneRun], Doc("The newest 1,000, with the certain ones first.")]
    run_count: int


def listing(
    installation: Installation, source: str | None = None, limit: int | None = None
) -> list[ListedDeploy]:
    """Return the newest deploys of one source or of all, oldest first."""
    with installation.database.consistent_read() as conn:
        made = _of(conn, source)
        shown = made[-limit:] if limit else made
        replaced = deploys.replaced_by(conn, [each.id for each in shown])
    undone = rules.undone_by((each.id, each.undoes) for each in made)
    return [_listed(each, replaced.get(each.id, Replaced()), undone) for each in shown]


def _of(conn: Connection, source: str | None) -> list[Deploy]:
    source, known = source and source.strip(), dags.current_snapshots(conn)
    if source is not None and source not in known:
        raise UserError(f"There is no source {source!r}.{did_you_mean(source, known)}")
    return deploys.of(conn, source)


def _listed(deploy: Deploy, before: Replaced, undone: Mapping[int, int]) -> ListedDeploy:
    added = {dag_id for dag_id, version in before.dags.items() if version is None}
    return {
        "id": deploy.id,
        "source": deploy.source,
        "label": deploy.label,
        "at": deploy.at,
        "added": sorted(added),
        "changed": sorted(before.dags.keys() - added - {*before.retired}),
        "retired": sorted(before.retired),
        "files": sorted(path for path in before.files if not path.endswith("/")),
        "undoes": deploy.undoes,
        "undone_by": undone.get(deploy.id),
    }


def undo(
    installation: Installation, name: str, source: str | None = None, *, dry_run: bool = False
) -> UndoneDeploy:
    """Put back all that a deploy changed, in one transaction. `name` is its label, or `#ID`."""
    with installation.database.read() as conn:
        source = _named(_of(conn, source), name)[0].source
    with holding_source(installation.database, source) as conn, writing_catalog(conn):
        deploy, before = _chosen(conn, deploys.of(conn, source), name)
        done = _undo(installation, conn, deploy, before)
        if dry_run:
            conn.rollback()
            done["stored"], done["undo"] = False, None
    return done


def _title(deploy: Deploy) -> str:
    return f"#{deploy.id}" + (f" ({deploy.label})" if deploy.label else "")


def _named(made: list[Deploy], name: str) -> list[Deploy]:
    """Return the deploys with this label, or else the one with this id. All are of one source."""
    name = name.strip()
    found = [each for each in made if each.label == name]
    if not (found := found or [each for each in made if f"#{each.id}" == name]):
        hint = did_you_mean(name, {each.label for each in made if each.label})
        if any(str(each.id) == name for each in made):
            hint = f" For the one with that id, write '#{name}'."
        raise UserError(f"No deploy has the label {name!r}, or it has been pruned.{hint} {_SEE}")
    if len(sources := sorted({each.source for each in found})) > 1:
        raise UserError(
            f"The sources {listed(sources)} each have a deploy {name!r}. Choose one with ",
            Argument("--source"),
            ".",
        )
    return found


def _chosen(conn: Connection, made: list[Deploy], name: str) -> tuple[Deploy, Replaced]:
    """Return the newest deploy of this name that changed anything, unless it cannot be undone."""
    named = _named(made, name)
    replaced = deploys.replaced_by(conn, [each.id for each in made if each.id >= named[0].id])
    if not (effective := [each for each in named if replaced.get(each.id) != Replaced()]):
        raise UserError(
            f"Deploy {_title(named[-1])} changed nothing. If a watching `serve` had ingested its "
            f"files already, undo that deploy by its id. {_SEE}"
        )
    deploy, undone = effective[-1], rules.undone_by((each.id, each.undoes) for each in made)
    title = f"Deploy {_title(deploy)}"
    if (before := replaced.get(deploy.id)) is None:
        raise UserError(
            f"{title} was made by an older dagbeat, which did not record what it replaced. "
            "Use `dagbeat dags rollback` for each of its DAGs."
        )
    if before.is_first:
        raise UserError(
            f"{title} is the first of the source {deploy.source!r}, so there is nothing to go back "
            "to. To stop its DAGs, pause them."
        )
    if deploy.id in undone:
        again = command("deploys", "undo", f"#{undone[deploy.id]}")
        raise Conflict(f"{title} is undone already. To bring it back, run `{again}`.")
    for later in reversed(made):
        # An undo of a still later deploy has only cancelled that one.
        stands = (later.undoes or 0) < deploy.id < later.id and later.id not in undone
        if stands and (both := before.shared_with(replaced.get(later.id, Replaced()))):
            raise Conflict(
                f"{title} cannot be undone, as deploy {_title(later)} has changed {listed(both)} "
                f"since. Undo that first: `{command('deploys', 'undo', f'#{later.id}')}`."
            )
    return deploy, before


class _Stored(NamedTuple):
    """What is stored now of a source, and of the DAGs that a deploy changed."""

    dags: dict[str, dags.StoredDag]
    versions: dict[int, dags.Version]  # the current ones, and those that the deploy replaced
    entries: dict[int, versions.Entry]  # of the same
    records: dict[str, ParseRecord]
    manifest: dict[str, str]
    held: dict[str, HeldFile]
    folder: str


class _Reversal(NamedTuple):
    """What an undo stores."""

    copies: dict[str, Definition]
    holds: dict[str, str | None]  # each DAG's digest to stay rolled back from, if any
    files: dict[str, str | None]

    @property
    def retired(self) -> list[str]:
        """The DAGs that go."""
        return sorted(self.holds.keys() - self.copies.keys())

    @property
    def paths(self) -> list[str]:
        """The files that go back, without the entries of folders."""
        return sorted(path for path in self.files if not path.endswith("/"))


def _undo(
    installation: Installation, conn: Connection, deploy: Deploy, before: Replaced
) -> UndoneDeploy:
    now, stored = installation.clock.now(), _read(conn, deploy.source, before)
    _refuse_if_gone(conn, deploy, before, stored.dags, stored.versions)
    reversal = _reversal(deploy.source, before, stored, versions.rolled_back(conn))
    if not (before.dags or any(before.files.values()) or reversal.files):
        raise UserError(f"Deploy {_title(deploy)} only added files, which an undo leaves in place.")
    if not (reversal.holds or reversal.files):
        raise Conflict(f"All that deploy {_title(deploy)} changed has been rolled back already.")
    if cycle := rollback.closed_cycle(
        conn, [c.head for c in reversal.copies.values()], reversal.retired
    ):
        raise Conflict(
            f"Deploy {_title(deploy)} cannot be undone, as what it replaced no longer fits with "
            f"the other DAGs. {cycle}"
        )
    runs, run_count = _runs(conn, deploy, before, stored, reversal)
    own_id = _save(conn, deploy, before, stored, reversal, now)
    names = sorted(reversal.holds)
    installation.post(conn, Reload(tuple(names)))
    detail = f"{_title(deploy)}: {listed([*names, *reversal.paths])}"
    identity.record(installation, conn, "undo deploy", deploy.source, detail)
    steps = [_step(name, before.dags[name], stored, reversal) for name in names]
    rescheduled = {
        step["dag_id"]: step
        for step in steps
        if any(c["kind"] == "schedule" for c in step["changes"])
    }
    for name, dag in dags.load(conn, rescheduled).items():
        rescheduled[name]["lost_ticks"] = rollback.lost_ticks(conn, dag, deploy.at, now)
    return {
        "deploy": deploy.id,
        "source": deploy.source,
        "label": deploy.label,
        "stored": True,
        "undo": own_id,
        "dags": steps,
        "files": reversal.paths,
        "runs": runs,
        "run_count": run_count,
    }


def _read(conn: Connection, source: str, before: Replaced) -> _Stored:
    own = dags.load(conn, before.dags)
    ids = [*(dag.version_id for dag in own.values()), *filter(None, before.dags.values())]
    return _Stored(
        own,
        dags.load_versions(conn, ids),
        deploys.versions_by_id(conn, ids),
        catalog.records_of(conn, source),
        dags.load_manifest(conn, dags.current_snapshots(conn)[source]),
        catalog.held_files(conn, source),
        catalog.folder_of(conn, source),
    )


def _reversal(
    source: str, before: Replaced, stored: _Stored, rolled_back: Mapping[str, str]
) -> _Reversal:
    # A file that the deploy added stays, since a later one may have come to need it.
    files = {
        path: blob
        for path, blob in before.files.items()
        if blob != stored.manifest.get(path) and (blob or path in stored.held)
    }
    reversal, restored_files = _Reversal({}, {}, files), rules.with_files({}, files)
    for dag_id, dag in stored.dags.items():
        wanted, current = before.dags[dag_id], stored.entries[dag.version_id]
        is_retired = dag.retired_at is not None
        in_file = rules.digest_in_file(rolled_back.get(dag_id, current.digest), is_retired)
        if wanted is None:
            if not is_retired and dag.source == source:
                reversal.holds[dag_id] = in_file and rules.ADDED + in_file
            continue
        entry, earlier = stored.entries[wanted], stored.versions[wanted]
        if not is_retired and entry.origin == current.origin:
            continue  # it has been rolled back by itself
        if entry.digest == in_file:
            digest, code, hold = entry.digest, earlier.files, None
        else:
            digest, code = entry.digest_of_copy, restored_files | earlier.files
            hold = in_file or rules.removal_digest(stored.records.get(earlier.file))
        spec = msgspec.json.encode(earlier.spec)
        copy = Definition(earlier.spec.head, earlier.file, spec, code, digest, earlier.python)
        reversal.copies[dag_id], reversal.holds[dag_id] = copy, hold
    return reversal


def _save(
    conn: Connection,
    deploy: Deploy,
    before: Replaced,
    stored: _Stored,
    reversal: _Reversal,
    now: datetime,
) -> int:
    """Store the undo, as a deploy that can be undone in its turn, and return its id."""
    source, was, (copies, holds, files) = deploy.source, stored.manifest, reversal
    replaced = Replaced(
        deploys.live_versions(conn, holds),
        {path: was.get(path) for path in files},
        tuple(reversal.retired),
    )
    alike: defaultdict[tuple[str, str | None], list[Definition]] = defaultdict(list)
    for name, copy in copies.items():
        label = stored.entries[before.dags[name] or 0].label
        alike[stored.versions[stored.dags[name].version_id].folder, label].append(copy)
    for (folder, label), group in alike.items():
        catalog.restore(conn, group, folder, label, holds, now)
    catalog.set_retired(conn, source, reversal.retired, copies.keys(), now)
    catalog.set_rolled_back(conn, {name: holds[name] for name in reversal.retired})
    manifest = msgspec.json.encode(rules.with_files(was, files), order="sorted")
    catalog.save_snapshot(conn, snapshot := blob_hash(manifest), manifest)
    python, held = catalog.interpreter_of(conn, source), rules.holding(stored.held, was, files)
    catalog.save_source(conn, source, stored.folder, snapshot, now, python, held)
    atomic = deploys.of(conn, source)[-1].is_managed  # which a start without watching heeds
    return deploys.add(conn, source, now, snapshot, None, replaced, atomic=atomic, undoes=deploy.id)


def _step(name: str, wanted: int | None, stored: _Stored, reversal: _Reversal) -> _UndoneDag:
    step = _UndoneDag(
        dag_id=name, action="retire", to_number=None, id_in_code=None, changes=[], lost_ticks=[]
    )
    if wanted:
        dag, earlier = stored.dags[name], stored.versions[wanted]
        step["to_number"], step["id_in_code"] = earlier.number, earlier.spec.head.defined_as
        step["action"] = "return" if dag.retired_at else "change"
        if not dag.retired_at:
            earlier = earlier._replace(files=rules.with_files({}, reversal.files) | earlier.files)
            current, record = stored.versions[dag.version_id], stored.records.get(dag.file)
            step["changes"] = rollback.undone_changes(current, earlier, record, stored.manifest)
    return step


def _refuse_if_gone(
    conn: Connection,
    deploy: Deploy,
    before: Replaced,
    stored: Mapping[str, dags.StoredDag],
    loaded: Mapping[int, dags.Version],
) -> None:
    """Refuse unless all that is to be restored is still stored, and is still this source's."""
    cannot = f"Deploy {_title(deploy)} cannot be undone"
    wanted = {dag_id: version for dag_id, version in before.dags.items() if version}
    kept = catalog.stored_blobs(conn, [blob for blob in before.files.values() if blob])
    lost = [dag_id for dag_id, version in wanted.items() if version not in loaded]
    lost += [path for path, blob in before.files.items() if blob and blob not in kept]
    if lost:
        raise Conflict(
            f"{cannot}, as what it replaced of {listed(sorted(lost))} has been pruned or deleted. "
            "Ingest the old files again."
        )
    for dag_id in wanted:
        if (owner := stored[dag_id].source) != deploy.source:
            raise Conflict(f"{cannot}, as DAG {dag_id!r} now belongs to the source {owner!r}.")


def _runs(
    conn: Connection, deploy: Deploy, before: Replaced, stored: _Stored, reversal: _Reversal
) -> tuple[list[_UndoneRun], int]:
    """Return the newest runs that used the undone code or may have, and the number of all."""
    own = [stored.dags[name] for name in reversal.holds]
    undone = {d.head.dag_id: before.dags[d.head.dag_id] or 0 for d in own if not d.retired_at}
    records = filter(None, map(stored.records.get, {dag.file for dag in own}))
    named = {path for record in records for path in used_files(record, stored.folder)}
    # Any task may have read a file that none of these DAGs names, as through an include.
    of_others = not named.issuperset(reversal.paths)
    rows, count = deploys.runs_since(conn, deploy, undone, MAX_RUNS, of_others=of_others)
    return [
        {"dag_id": dag, "run_id": run, "state": state, "logical_date": date, "certain": bool(sure)}
        for dag, run, state, date, sure in rows
    ], count
