"""The page of one DAG: its heading, and all of its tabs but the calendar and the repair."""

from collections import Counter
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from importlib.util import decode_source
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from sqlalchemy import select

from dag_parser.spec.code import LAYOUT_FILE
from dag_parser.spec.errors import DefinitionError
from scheduler.actions import backfills as backfill_actions
from scheduler.actions import dags as dag_actions
from scheduler.actions import why
from scheduler.actions.access import writebacks
from scheduler.actions.triggers import manage as trigger_actions
from scheduler.errors import UserError
from scheduler.rules.backfills import Options, Reprocess
from scheduler.store import backfills
from scheduler.store.db import schema as s
from scheduler.store.ingest import dags
from scheduler.store.runs import dag_runs
from scheduler.web.api.backfills import remarks_on
from scheduler.web.api.fields import Count, Text
from scheduler.web.errors import message_of
from scheduler.web.pages.views import staleness
from scheduler.web.pages.views.overview import NEWEST_FIRST, summaries
from scheduler.web.pages.views.paging import page_of, query_page
from scheduler.web.pages.views.task_status import TaskStatus, load_statuses, task_page
from scheduler.web.pages.views.visit import Context, Dag, Day, Number, Visit, VisitDep

router = APIRouter()

# How many of each a page shows.
RUNS, FIRINGS, TRIGGERS, BACKFILLS, VERSIONS, REASONS = 30, 50, 25, 10, 15, 6
FILES, LINES, PREVIEWED, LISTED = 15, 1_000, 5_000, 10


def heading(visit: Visit, dag: dags.StoredDag) -> Context:
    """Return what every tab shows at its top, including the DAG's current `version`."""
    dag_id, access = dag.head.dag_id, dag.head.access
    aside = dag_actions.set_aside_entries(visit.installation, dag)
    with visit.database.read() as conn:
        summary = summaries(conn, [dag_id], visit.now())[dag_id]
        unfresh = (intervals := visit.intervals(conn)).recent_unfresh(dag_id)
        summary["stale"] = staleness.summary(intervals, unfresh)
        failures = [] if dag.unreadable else intervals.failure_reasons(unfresh)
        version = dag_actions.current_version(conn, dag, aside)
        writeback = writebacks.summary(conn, dag.head) if access and access.writeback else None
    explained = why.explain(visit.installation, dag_id, with_intervals=False)["reasons"]
    reasons = page_of(
        [*explained, *(each._asdict() for each in failures)], visit.page("reasons"), REASONS
    )
    return {"dag": summary, "version": version, "writeback": writeback, "reasons": reasons}


def midnight(day: date, zone: tzinfo) -> datetime:
    """Return the instant, in UTC, at which a day begins in a zone."""
    return datetime.combine(day, time(), zone).astimezone(UTC)


@router.get("/dag")
def grid(visit: VisitDep, stored: Dag, q: Text = "", day: Day = None) -> Response:
    """Show the state of each task in each of a page of runs."""
    top, zone = heading(visit, stored), dag_actions.zone_of(stored)
    query = select(s.runs.c.id).filter_by(dag_id=stored.head.dag_id).order_by(*NEWEST_FIRST)
    if day:
        begins, ends = midnight(day, zone), midnight(day + timedelta(days=1), zone)
        query = query.where(s.runs.c.logical_date >= begins, s.runs.c.logical_date < ends)
    tasks = task_page(top["version"].spec, q, visit.page())
    task_ids = [task.task_id for task in tasks.rows]
    with visit.database.read() as conn:
        page = query_page(conn, query, visit.page("runs"), RUNS)
        runs = dag_runs.load_readable(conn, [row.id for row in page.rows])
        runs.sort(key=lambda run: (run.logical_date, run.id))
        statuses = load_statuses(conn, [run.id for run in runs], task_ids)
        top["stale"] = staleness.of_runs(visit.intervals(conn), runs)
    # A run of another version may not have had the task, so a cell with no row stays empty.
    unset = {
        r.id: TaskStatus() if r.version_id in (None, top["version"].id) else None for r in runs
    }
    cells = [[statuses.get((run.id, id_), unset[run.id]) for run in runs] for id_ in task_ids]
    return visit.show("dag_grid", **top, runs=page._replace(rows=runs), tasks=tasks, cells=cells)


@router.get("/dag/graph")
def graph(visit: VisitDep, stored: Dag, q: Text = "") -> Response:
    """Show the graph of the current version's tasks."""
    top = heading(visit, stored)
    return visit.show("dag_graph", **top, tasks=task_page(top["version"].spec, q, visit.page()))


@router.get("/dag/triggers")
def triggers(visit: VisitDep, stored: Dag, trigger: Text = "") -> Response:
    """Show the DAG's triggers, and the history of all of them or of one."""
    top, dag_id = heading(visit, stored), stored.head.dag_id
    query = select(s.history).filter_by(dag_id=dag_id).order_by(s.history.c.id.desc())
    query = query.filter_by(trigger_id=trigger) if trigger else query
    with visit.database.read() as conn:
        firings = query_page(conn, query, visit.page(), FIRINGS)
    listed = trigger_actions.listing(visit.installation, dag_id)
    aside = dag_actions.set_aside_entries(visit.installation, stored)
    is_idle = stored.paused_at or stored.retired_at
    coming = [] if is_idle else dag_actions.upcoming(stored, (), visit.now(), 1, aside)
    return visit.show(
        "dag_triggers",
        **top,
        firings=firings._replace(rows=[row._asdict() for row in firings.rows]),
        triggers=page_of(listed, visit.page("triggers"), TRIGGERS),
        next_tick=coming[0].at if coming else None,
    )


@router.get("/dag/backfills")
def past_backfills(visit: VisitDep, stored: Dag) -> Response:
    """Show the backfills and repairs that the DAG is part of, newest first."""
    top, id_column = heading(visit, stored), s.lanes.c.backfill_id
    query = select(id_column).filter_by(dag_id=stored.head.dag_id).order_by(id_column.desc())
    with visit.database.read() as conn:
        page = query_page(conn, query, visit.page(), BACKFILLS)
        rows = [row for (id_,) in page.rows for row in backfills.load(conn, id_=id_)]
    shown = page._replace(rows=[backfill_actions.summary(row) for row in rows])
    return visit.show("dag_backfills", **top, backfills=shown)


@router.get("/dag/backfills/preview")
def preview(
    visit: VisitDep,
    stored: Dag,
    first: Annotated[Text, Query(alias="from")],
    last: Annotated[Text, Query(alias="to")],
    reprocess: Reprocess = "none",
    resume: bool = False,
    reverse: bool = False,
    downstream: bool = False,
    at_once: Count | None = None,
) -> Response:
    """Show what a backfill would run, or why it would be refused."""
    top, dag_id = heading(visit, stored), stored.head.dag_id
    try:
        span = backfill_actions.parse_range(stored, first, last)
        options = Options(dag_id, *span, reverse, reprocess, at_once, downstream, resume)
        plan, left_out = backfill_actions.propose(visit.installation, stored, options)
        steps = list(islice(backfill_actions.preview(visit.installation, plan), PREVIEWED))
    except (UserError, DefinitionError) as error:
        return visit.show("dag_preview", **top, refusal=message_of(error))
    totals = backfill_actions.Totals.of(steps)
    own_noun = "period" if stored.head.period else "tick"
    listed = [each._asdict() | {"step": _step(each)} for each in steps[:LISTED]]
    return visit.show(
        "dag_preview",
        **top,
        options=options,
        total=plan.total,
        noun="interval" if any(lane.own_ticks for lane in plan.lanes) else own_noun,
        examined=len(steps),
        counts=Counter(map(_step, steps)),
        totals=totals,
        steps=listed,
        zones=dag_actions.zones(visit.installation, listed),
        remarks=remarks_on(visit.installation, plan, totals, PREVIEWED),
        left_out=left_out,
    )


def _step(planned: backfill_actions.Planned) -> str:
    return "uncovered" if planned.is_uncovered else planned.step.name.lower()


@router.get("/dag/source")
def source(visit: VisitDep, stored: Dag, version: Number = None, file: Text = "") -> Response:
    """Show one file of one version of the DAG."""
    top, dag_id, number = heading(visit, stored), stored.head.dag_id, version or stored.version_id
    query = select(*s.versions.c["id", "label", "created_at"]).filter_by(dag_id=dag_id)
    with visit.database.read() as conn:
        shown = dags.load_versions(conn, [number]).get(number)
        if shown is None or shown.spec.head.dag_id != dag_id:
            missing = f"DAG {dag_id!r} has no version {number}. It may have been pruned."
            raise HTTPException(404, missing)
        path = file or shown.file
        if (blob := shown.files.get(path)) is None:
            raise HTTPException(404, f"Version {number} of {dag_id!r} used no file {path!r}.")
        text = _decode(dags.load_blobs(conn, [blob])[blob])
        newest_first = query.order_by(s.versions.c.id.desc())
        versions = query_page(conn, newest_first, visit.page("versions"), VERSIONS)
    names = sorted(name for name in shown.files if name != LAYOUT_FILE and name[-1] != "/")
    files = page_of(names, visit.page("files"), FILES)
    lines = page_of(text.removesuffix("\n").split("\n"), visit.page(), LINES)
    return visit.show(
        "dag_source", **top, shown=shown, path=path, versions=versions, files=files, lines=lines
    )


def _decode(content: bytes) -> str:
    """Decode a file as Python would, if it is Python."""
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeError):
        return content.decode(errors="replace")
