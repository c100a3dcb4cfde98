"""`ingest --dry-run`: works out what an ingest would do, without writing anything."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, structs

from dag_parser.parsing.records import ParseRecord, Problem
from dag_parser.project_paths import TEMPLATE_SUFFIXES, is_in_source
from dag_parser.spec.code import LAYOUT_FILE
from dag_parser.spec.dag import DagSettings, DagSpec
from dag_parser.spec.datasets import ALIAS_PREFIX
from dag_parser.spec.task import TaskSpec
from scheduler.actions import dags as dag_actions
from scheduler.actions.ingest.parse_folder import DEFAULTS, ParseOptions
from scheduler.actions.ingest.pipeline import DryRun, IngestReport, dry_run, in_order
from scheduler.rules.datasets import partitioning
from scheduler.rules.ingest import cross_dag_checks as checks
from scheduler.rules.ingest import renames
from scheduler.rules.ingest.version_diff import Difference, VersionContent, differences, listed
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.schedules import tick_ranges, ticks
from scheduler.rules.schedules.schedule import Schedule
from scheduler.rules.triggers import cron_ticks, cycles
from scheduler.store import triggers
from scheduler.store.db.database import Database
from scheduler.store.ingest import catalog, dags, former_ids
from scheduler.store.ingest.dags import StoredDag, Version
from scheduler.store.tasks import pools
from scheduler.store.triggers import TriggerRow

COMING = 3


class PlannedChange(Struct, frozen=True):
    """What would happen to one DAG, and to its next ticks."""

    dag_id: str
    action: Literal["add", "change", "retire", "rename"]
    changes: list[Difference]
    timezone: str
    ticks_before: list[datetime]
    ticks_after: list[datetime]
    catchup_runs: int  # beyond those that the DAG is behind by already
    renamed_from: str | None = None


class IngestPlan(IngestReport, frozen=True):
    """An ingest's report, with what would change and what is worth a second look."""

    against: str | None  # the database that it was compared with
    steps: list[PlannedChange]
    templates: list[str]  # those edited, which runs use without a new version
    notes: list[Problem]  # what may well be meant, or cannot be judged from here


@dataclass
class _Stored:
    dags: dict[str, StoredDag] = field(default_factory=dict)
    versions: dict[int, Version] = field(default_factory=dict)
    crons: dict[str, list[TriggerRow]] = field(default_factory=dict)
    pools: dict[str, int] | None = None
    emitted: set[str] = field(default_factory=set)  # the datasets that get events from outside
    manifest: dict[str, str] = field(default_factory=dict)
    records: dict[str, ParseRecord] = field(default_factory=dict)
    present_ids: dict[str, str] = field(default_factory=dict)  # by former id, after the ingest
    old_ids: dict[str, str] = field(default_factory=dict)  # of the DAGs that it would rename


def plan(
    database: Database | None,
    now: datetime,
    folder: Path,
    options: ParseOptions = DEFAULTS,
    *,
    max_catchup: int = 1_000,
    external: Collection[str] = (),
) -> IngestPlan:
    """Return what an ingest would change. `external` names what is provided elsewhere."""
    tried = dry_run(database, folder, options)
    stored, report = _read(database, tried) if database else _Stored(), tried.report
    contents = {
        new.head.dag_id: VersionContent(
            msgspec.json.decode(new.spec, type=DagSpec), str(tried.scan.folder), new.file, new.code
        )
        for new in (*tried.changes.added, *tried.changes.changed)
    }
    touched = sorted({*report.added, *report.changed, *report.retired, *report.renamed.values()})
    steps = [_step(name, tried, contents.get(name), stored, now) for name in touched]
    remarks = [
        *_catchups(tried, steps, max_catchup),
        *_cross_dag_problems(tried, contents, stored, {name.strip() for name in external}),
    ]
    warnings = in_order(
        [*report.warnings, *(problem for problem, is_warning in remarks if is_warning)]
    )
    manifest = tried.manifest
    return IngestPlan(
        **structs.asdict(structs.replace(report, warnings=warnings)),
        against=str(database) if database else None,
        steps=steps,
        templates=sorted(
            path
            for path, blob in stored.manifest.items()
            if manifest.get(path) != blob and path.lower().endswith(TEMPLATE_SUFFIXES)
            if is_in_source(path)
        ),
        notes=in_order([*tried.changes.notes, *(p for p, is_warning in remarks if not is_warning)]),
    )


def _read(database: Database, tried: DryRun) -> _Stored:
    with database.read() as conn:
        by_id, crons = dags.load(conn), triggers.load(conn, kinds=["cron"])
        new_ids = tried.changes.renamed
        for old, new in new_ids.items():
            dag = by_id.pop(old)
            by_id[new] = dag._replace(head=dag.head.under_id(new))
        for row in crons:
            row.dag_id = new_ids.get(row.dag_id, row.dag_id)
        edited = (by_id[new.head.dag_id].version_id for new in tried.changes.changed)
        snapshot = catalog.snapshot_of(conn, tried.source)
        return _Stored(
            by_id,
            dags.load_versions(conn, list(edited)),
            dag_actions.triggers_by_dag(crons),
            pools.sizes(conn),
            catalog.emitted_from_outside(conn),
            dags.load_manifest(conn, snapshot) if snapshot else {},
            catalog.records_of(conn, tried.source) if tried.changes.changed else {},
            renames.after(former_ids.load(conn), new_ids),
            {new: old for old, new in new_ids.items()},
        )


def _step(
    name: str, tried: DryRun, new: VersionContent | None, stored: _Stored, now: datetime
) -> PlannedChange:
    report, old, rows = tried.report, stored.dags.get(name), stored.crons.get(name, [])
    before, behind = [], 0
    if old and not old.retired_at:
        before = [tick.at for tick in dag_actions.upcoming(old, rows, now, COMING)]
        behind = tick_ranges.backlog(old.schedule, old.cursor, now)
    head = new.spec.head if new else stored.dags[name].head
    if name in report.retired:
        return PlannedChange(name, "retire", [], head.timezone, before, [], 0)
    schedule = Schedule.of(head, old.first_ingested_at if old else now)
    cursor, changes = old.cursor if old else ticks.Cursor(), []
    if old and new:
        cursor = ticks.rebase(old.schedule, schedule, cursor, now)
        version = stored.versions[old.version_id]
        was = VersionContent(version.spec, version.folder, version.file, version.files)
        changes = differences(was, new) + interpreter_change(version.python, report.python)
        if all(change.kind == "code" for change in changes):
            files = _changed_inputs(was, new, stored.records.get(new.file), tried.records[new.file])
            changes = [Difference("code", listed(files) or "a file that it uses")]
    coming = tick_ranges.upcoming(schedule, cursor, _crons(head, rows, now), now, COMING)
    return PlannedChange(
        name,
        "rename" if name in stored.old_ids else "change" if old and not old.retired_at else "add",
        changes,
        head.timezone,
        before,
        [tick.at for tick in coming],
        max(0, tick_ranges.backlog(schedule, cursor, now) - behind),
        stored.old_ids.get(name),
    )


def _changed_inputs(
    was: VersionContent, new: VersionContent, before: ParseRecord | None, after: ParseRecord
) -> list[str]:
    """Return the files behind a change of code: those edited, and those now used or not used."""
    edited = {path for path, blob in new.code.items() if was.code.get(path, blob) != blob}
    if before:
        old, now = (used_files(each, new.folder) for each in (before, after))
        edited |= {path for path in old.keys() & now.keys() if old[path] != now[path]}
        # A file that is only newly imported, or no longer, is named if nothing else is.
        edited = edited - {LAYOUT_FILE} or old.keys() ^ now.keys()
    return sorted(edited - {LAYOUT_FILE})


def used_files(record: ParseRecord, folder: str) -> dict[str, str]:
    """Return the fingerprints of what a file imported, read, listed or looked for, by path."""
    seen: dict[str, str] = {}
    for probe in record.probes:
        if probe.kind in ("content", "listing", "presence") and probe.path not in record.outputs:
            path = os.path.relpath(probe.path, folder)
            name = probe.path if path.startswith("../../") else path
            name += "/" * (probe.kind == "listing")
            seen[name] = seen.get(name, "") + probe.seen
    return seen | record.code


def interpreter_change(old: str | None, new: str | None) -> list[Difference]:
    """Return the change of interpreter between two versions, if there is one."""
    own = "dagbeat's own"
    return [Difference("settings", f"python {old or own} -> {new or own}")] if old != new else []


def _crons(head: DagSettings, rows: list[TriggerRow], now: datetime) -> Iterator[Schedule]:
    """Yield the schedules that the DAG's cron triggers, added and declared, would have."""
    yield from dag_actions.cron_schedules(head, [row for row in rows if not row.declared])
    kept = {row.spec.subject: row for row in rows if row.declared}
    for spec in head.triggers:
        row = kept.get(spec.subject)
        is_on = spec.enabled and not (row and row.state.off_reason)
        if is_on and (own := cron_ticks.schedule_of(spec, head, row.created_at if row else now)):
            yield own


def _catchups(
    tried: DryRun, steps: list[PlannedChange], most: int
) -> Iterator[tuple[Problem, bool]]:
    for step in steps:
        if step.catchup_runs > min(most, 1):
            file, dag = tried.defined[step.dag_id]
            message = f"For {step.dag_id!r}, catchup will create {step.catchup_runs:,} runs."
            if is_warning := step.catchup_runs > most:
                message += " Set catchup=False or a later start_date, or raise --max-catchup."
            yield Problem(file, dag.line, message), is_warning


def _cross_dag_problems(
    tried: DryRun, contents: Mapping[str, VersionContent], stored: _Stored, external: set[str]
) -> Iterator[tuple[Problem, bool]]:
    """Yield references to what does not exist, each with whether it is a warning or a note."""
    report = tried.report
    before = {name: dag.head for name, dag in stored.dags.items() if not dag.retired_at}
    after = {name: head for name, head in before.items() if name not in report.retired}
    after |= {
        n: contents[n].spec.head if n in contents else stored.dags[n].head for n in report.dags
    }
    had, has = (
        {uri for head in heads.values() for uri in checks.emitted_by(head)}
        | stored.emitted
        | external
        for heads in (before, after)
    )
    knew, knows = {*before, *external}, {*after, *external}
    for known_ids in (knew, knows):
        known_ids |= {old for old, dag_id in stored.present_ids.items() if dag_id in known_ids}
    # A task may send an event for any dataset through an alias.
    is_sure = not any(uri.startswith(ALIAS_PREFIX) for uri in has)
    was, graph = DataGraph(before.values()), DataGraph(after.values())
    for name, head in after.items():
        messages = dict.fromkeys(checks.unproduced_datasets(head, has), is_sure)
        messages |= dict.fromkeys(checks.unknown_upstreams(head, knows), True)
        messages |= dict.fromkeys(partitioning.mismatches(graph, head), True)
        if name in tried.defined:
            file, dag = tried.defined[name]
            line, tasks = dag.line, msgspec.json.decode(dag.tasks, type=list[TaskSpec])
            if head.demand and head.demand.standing:
                messages |= dict.fromkeys(checks.unreached_by_demand(head), False)
            unusable = checks.unusable_pools(name, tasks, stored.pools or {})
            messages |= dict.fromkeys(unusable, stored.pools is not None)
        else:
            # For another source's DAG, report only the problems that this change causes.
            file, line = stored.dags[name].file, None
            known = *checks.unproduced_datasets(head, had), *checks.unknown_upstreams(head, knew)
            for old in (*known, *partitioning.mismatches(was, head)):
                messages.pop(old, None)
        yield from (
            (Problem(file, line, message), is_warning) for message, is_warning in messages.items()
        )
    loop = cycles.dataset_loop(after) or []
    if ours := [name for name in loop if name in tried.defined]:
        file, dag = tried.defined[min(ours)]
        message = (
            f"The outlets of {', '.join(map(repr, sorted(loop)))} start the same DAGs again. "
            "Once begun, that goes on until a task fails, skips or withholds its event."
        )
        yield Problem(file, dag.line, message), False
    for file in () if report.errors else report.files:  # a file that fails may define the target
        for line, message in checks.unknown_targets(tried.scan.contents[file], knows):
            yield Problem(file, line, message), True
