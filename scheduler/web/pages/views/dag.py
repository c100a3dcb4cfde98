"""One DAG: its heading, and what each of its tabs shows."""

from datetime import date, timedelta
from importlib.util import decode_source
from itertools import islice

from dag_parser.spec.code import LAYOUT_FILE
from dag_parser.spec.task import TaskSpec
from scheduler.actions import backfills as backfill_actions
from scheduler.actions import dags as dag_actions
from scheduler.actions import set_aside, why
from scheduler.actions.access import writebacks
from scheduler.actions.installation import Installation
from scheduler.actions.triggers import manage as trigger_actions
from scheduler.errors import UserError
from scheduler.rules.backfills import Options
from scheduler.store import backfills
from scheduler.store.ingest import dags
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs import dag_runs
from scheduler.web.pages.views import queries
from scheduler.web.pages.views.calendar import midnight
from scheduler.web.pages.views.overview import View, summaries
from scheduler.web.pages.views.tasks import Tally, tallied, task_page

RUNS, FIRINGS, TRIGGERS, BACKFILLS, VERSIONS, REASONS = 30, 50, 25, 10, 15, 6
FILES, LINES, PREVIEWED, LISTED = 15, 1_000, 5_000, 10


def heading(installation: Installation, dag: StoredDag, page: int) -> View:
    """`page` is that of the reasons."""
    dag_id, access = dag.head.dag_id, dag.head.access
    aside = set_aside.entries_of(installation, dag)
    with installation.database.read() as conn:
        summary = summaries(conn, [dag_id], installation.clock.now())[dag_id]
        version = dag_actions.current_version(conn, dag, aside)
        writeback = writebacks.summary(conn, dag.head) if access and access.writeback else None
    reasons = queries.page_of(why.explain(installation, dag_id)["reasons"], page, REASONS)
    return {"dag": summary, "version": version, "writeback": writeback, "reasons": reasons}


def grid(
    installation: Installation,
    dag: StoredDag,
    current: dags.Version,
    day: date | None,
    words: str,
    pages: tuple[int, int],
) -> View:
    """`pages` are those of the runs and of the tasks."""
    zone = dag_actions.zone_of(dag)
    within = (midnight(day, zone), midnight(day + timedelta(days=1), zone)) if day else None
    with installation.database.read() as conn:
        page = queries.run_ids(conn, dag.head.dag_id, within, pages[0], RUNS)
        shown = dag_runs.load_readable(conn, [row.id for row in page.rows])
        shown.sort(key=lambda run: (run.logical_date, run.id))
        tasks = task_page(current.spec, words, pages[1])
        rows = queries.tallies(conn, [run.id for run in shown], [t.task_id for t in tasks.rows])
    tallies = tallied(rows)

    def cell(run: dag_runs.RunRow, task: TaskSpec) -> Tally | None:
        """None where the run is of a version that may not have had the task."""
        is_current = run.version_id in (None, current.id)
        return tallies.get((run.id, task.task_id), Tally() if is_current else None)

    cells = [[cell(run, task) for run in shown] for task in tasks.rows]
    return {"runs": page._replace(rows=shown), "tasks": tasks, "cells": cells}


def triggers(installation: Installation, dag: StoredDag, only: str, pages: tuple[int, int]) -> View:
    """`pages` are those of the history and of the triggers."""
    dag_id = dag.head.dag_id
    with installation.database.read() as conn:
        firings = queries.firings(conn, dag_id, only, pages[0], FIRINGS)
    listed = trigger_actions.listing(installation, dag_id)
    idle, aside = dag.paused_at or dag.retired_at, set_aside.entries_of(installation, dag)
    coming = [] if idle else dag_actions.upcoming(dag, (), installation.clock.now(), 1, aside)
    return {
        "firings": firings,
        "triggers": queries.page_of(listed, pages[1], TRIGGERS),
        "next_tick": coming[0].at if coming else None,
    }


def past_backfills(installation: Installation, dag: StoredDag, number: int) -> View:
    with installation.database.read() as conn:
        page = queries.backfill_ids(conn, dag.head.dag_id, number, BACKFILLS)
        rows = [row for (id_,) in page.rows for row in backfills.load(conn, id_=id_)]
    return {"backfills": page._replace(rows=[backfill_actions.summary(row) for row in rows])}


def preview(installation: Installation, dag: StoredDag, options: Options) -> View:
    plan, left_out = backfill_actions.propose(installation, dag, options)
    steps = list(islice(backfill_actions.preview(installation, plan), PREVIEWED))
    totals = backfill_actions.Totals.of(steps)
    return {
        "total": plan.ticks * len(plan.lanes),
        "examined": len(steps),
        "counts": {step.name.lower(): count for step, count in totals.steps.items()},
        "totals": totals,
        "steps": [(s.dag_id, s.tick.dates, s.step.name.lower(), s.repeats) for s in steps[:LISTED]],
        "left_out": left_out,
    }


def source(
    installation: Installation,
    dag: StoredDag,
    version_id: int | None,
    path: str,
    pages: tuple[int, int, int],
) -> View:
    """`pages` are those of the lines, of the versions and of the files."""
    dag_id, version_id = dag.head.dag_id, version_id or dag.version_id
    with installation.database.read() as conn:
        version = dags.load_versions(conn, [version_id]).get(version_id)
        if version is None or version.spec.head.dag_id != dag_id:
            raise UserError(f"DAG {dag_id!r} has no version {version_id}. It may have been pruned.")
        path = path or version.file
        if (blob := version.files.get(path)) is None:
            raise UserError(f"Version {version_id} of {dag_id!r} used no file {path!r}.")
        content = dags.load_blobs(conn, [blob])[blob]
        listed = queries.versions(conn, dag_id, pages[1], VERSIONS)
    names = sorted(name for name in version.files if name != LAYOUT_FILE and name[-1] != "/")
    return {
        "shown": version,
        "path": path,
        "versions": listed,
        "files": queries.page_of(names, pages[2], FILES),
        "lines": queries.page_of(_text(content).removesuffix("\n").split("\n"), pages[0], LINES),
    }


def _text(content: bytes) -> str:
    """As Python reads it, if it is Python."""
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeError):
        return content.decode(errors="replace")
