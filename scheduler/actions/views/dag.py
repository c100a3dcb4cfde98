"""One DAG: its heading, and what each of its tabs shows."""

from datetime import date, timedelta
from importlib.util import decode_source
from itertools import islice

from dag_parser.spec.code import LAYOUT_FILE
from dag_parser.spec.task import TaskSpec
from scheduler.actions import backfills as backfill_actions
from scheduler.actions import dags as dag_actions
from scheduler.actions import set_aside, why, writebacks
from scheduler.actions import triggers as trigger_actions
from scheduler.actions.installation import Installation
from scheduler.actions.views.calendar import midnight
from scheduler.actions.views.overview import View, summaries
from scheduler.actions.views.tasks import Tally, tallied, task_page
from scheduler.errors import Refusal
from scheduler.rules.backfills import Options
from scheduler.store import backfills, browsing, dags, runs
from scheduler.store.dags import StoredDag

RUNS, FIRINGS, TRIGGERS, BACKFILLS, VERSIONS, REASONS = 30, 50, 25, 10, 15, 6
FILES, LINES, PREVIEWED, LISTED = 15, 1_000, 5_000, 10


def heading(found: Installation, dag: StoredDag, page: int) -> View:
    """`page` is that of the reasons."""
    dag_id, access = dag.head.dag_id, dag.head.access
    aside = set_aside.entries_of(found, dag)
    with found.database.read() as conn:
        summary = summaries(conn, [dag_id], found.clock.now())[dag_id]
        version = dag_actions.current_version(conn, dag, aside)
        writeback = writebacks.summary(conn, dag.head) if access and access.writeback else None
    reasons = browsing.page_of(why.explain(found, dag_id)["reasons"], page, REASONS)
    return {"dag": summary, "version": version, "writeback": writeback, "reasons": reasons}


def grid(
    found: Installation,
    dag: StoredDag,
    current: dags.Version,
    day: date | None,
    words: str,
    pages: tuple[int, int],
) -> View:
    """`pages` are those of the runs and of the tasks."""
    zone = dag_actions.zone_of(dag)
    within = (midnight(day, zone), midnight(day + timedelta(days=1), zone)) if day else None
    with found.database.read() as conn:
        page = browsing.run_ids(conn, dag.head.dag_id, within, pages[0], RUNS)
        shown = runs.readable_ones(conn, [row.id for row in page.rows])
        shown.sort(key=lambda run: (run.logical_date, run.id))
        tasks = task_page(current.spec, words, pages[1])
        rows = browsing.tallies(conn, [run.id for run in shown], [t.task_id for t in tasks.rows])
    tallies = tallied(rows)

    def cell(run: runs.RunRow, task: TaskSpec) -> Tally | None:
        """None where the run is of a version that may not have had the task."""
        is_current = run.version_id in (None, current.id)
        return tallies.get((run.id, task.task_id), Tally() if is_current else None)

    cells = [[cell(run, task) for run in shown] for task in tasks.rows]
    return {"runs": page._replace(rows=shown), "tasks": tasks, "cells": cells}


def triggers(found: Installation, dag: StoredDag, only: str, pages: tuple[int, int]) -> View:
    """`pages` are those of the history and of the triggers."""
    dag_id = dag.head.dag_id
    with found.database.read() as conn:
        firings = browsing.firings(conn, dag_id, only, pages[0], FIRINGS)
    listed = trigger_actions.listing(found, dag_id)
    idle, aside = dag.paused_at or dag.retired_at, set_aside.entries_of(found, dag)
    coming = [] if idle else dag_actions.upcoming(dag, (), found.clock.now(), 1, aside)
    return {
        "firings": firings,
        "triggers": browsing.page_of(listed, pages[1], TRIGGERS),
        "next_tick": coming[0].at if coming else None,
    }


def past_backfills(found: Installation, dag: StoredDag, number: int) -> View:
    with found.database.read() as conn:
        page = browsing.backfill_ids(conn, dag.head.dag_id, number, BACKFILLS)
        rows = [row for (id_,) in page.rows for row in backfills.load(conn, id_=id_)]
    return {"backfills": page._replace(rows=[backfill_actions.summary(row) for row in rows])}


def preview(found: Installation, dag: StoredDag, options: Options) -> View:
    plan, left_out = backfill_actions.propose(found, dag, options)
    steps = list(islice(backfill_actions.preview(found, plan), PREVIEWED))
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
    found: Installation,
    dag: StoredDag,
    version_id: int | None,
    path: str,
    pages: tuple[int, int, int],
) -> View:
    """`pages` are those of the lines, of the versions and of the files."""
    dag_id, version_id = dag.head.dag_id, version_id or dag.version_id
    with found.database.read() as conn:
        version = dags.load_versions(conn, [version_id]).get(version_id)
        if version is None or version.spec.head.dag_id != dag_id:
            raise Refusal(f"DAG {dag_id!r} has no version {version_id}. It may have been pruned.")
        path = path or version.file
        if (blob := version.files.get(path)) is None:
            raise Refusal(f"Version {version_id} of {dag_id!r} used no file {path!r}.")
        content = dags.load_blobs(conn, [blob])[blob]
        listed = browsing.versions(conn, dag_id, pages[1], VERSIONS)
    names = sorted(name for name in version.files if name != LAYOUT_FILE and name[-1] != "/")
    return {
        "shown": version,
        "path": path,
        "versions": listed,
        "files": browsing.page_of(names, pages[2], FILES),
        "lines": browsing.page_of(_text(content).removesuffix("\n").split("\n"), pages[0], LINES),
    }


def _text(content: bytes) -> str:
    """As Python reads it, if it is Python."""
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeError):
        return content.decode(errors="replace")
