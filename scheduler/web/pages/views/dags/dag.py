"""The page of one DAG: its heading, and its tabs of triggers and source."""

from datetime import UTC, date, datetime, time, tzinfo
from importlib.util import decode_source

from fastapi import APIRouter, HTTPException, Response
from sqlalchemy import select

from dag_parser.spec.code import LAYOUT_FILE
from scheduler.actions import dags as dag_actions
from scheduler.actions import why
from scheduler.actions.access import writebacks
from scheduler.actions.triggers import manage as trigger_actions
from scheduler.store.db import schema as s
from scheduler.store.ingest import dags
from scheduler.web.api.fields import Text
from scheduler.web.pages import markdown
from scheduler.web.pages.views import staleness
from scheduler.web.pages.views.dags import people
from scheduler.web.pages.views.dags.overview import summaries
from scheduler.web.pages.views.paging import page_of, query_page
from scheduler.web.pages.views.visit import Context, Dag, Number, Visit, VisitDep

router = APIRouter()

# How many of each a page shows.
FIRINGS, TRIGGERS, VERSIONS, REASONS = 50, 25, 15, 6
FILES, LINES = 15, 1_000


def heading(visit: Visit, dag: dags.StoredDag) -> Context:
    """Return what every tab shows at its top, including the DAG's current `version`."""
    dag_id, access = dag.head.dag_id, dag.head.access
    aside = dag_actions.set_aside_entries(visit.installation, dag)
    with visit.database.read() as conn:
        summary = summaries(conn, [dag_id], visit.now())[dag_id]
        unfresh = (intervals := visit.intervals(conn)).recent_unfresh(dag_id)
        summary["stale"] = staleness.summary(intervals, unfresh)
        failures = [] if dag.unreadable else intervals.failure_reasons(unfresh)
        summary["file_problems"] = [
            each
            for each in visit.cache.file_problems(conn)
            if each.dag_id == dag_id
            or (dag.load_error and (each.source, each.files) == (dag.source, (dag.file,)))
        ][:REASONS]
        version = dag_actions.current_version(conn, dag, aside)
        writeback = writebacks.summary(conn, dag.head) if access and access.writeback else None
    explained = why.explain(visit.installation, dag_id, with_intervals=False)["reasons"]
    reasons = page_of(
        [*explained, *(each._asdict() for each in failures)], visit.page("reasons"), REASONS
    )
    return {
        "dag": summary,
        "version": version,
        "doc": markdown.of_doc(version.spec),
        "writeback": writeback,
        "reasons": reasons,
    }


def midnight(day: date, zone: tzinfo) -> datetime:
    """Return the instant, in UTC, at which a day begins in a zone."""
    return datetime.combine(day, time(), zone).astimezone(UTC)


@router.get("/dag/triggers")
def triggers(visit: VisitDep, stored: Dag, trigger: Text = "") -> Response:
    """Show the DAG's triggers, and the history of all of them or of one."""
    top, dag_id = heading(visit, stored), stored.head.dag_id
    query = select(s.history).filter_by(dag_id=dag_id).order_by(s.history.c.id.desc())
    query = query.filter_by(trigger_id=trigger) if trigger else query
    with visit.database.read() as conn:
        firings = query_page(conn, query, visit.page(), FIRINGS)
        changes = people.changes(conn, dag_id, visit.page("changes"))
    listed = trigger_actions.listing(visit.installation, dag_id)
    aside = dag_actions.set_aside_entries(visit.installation, stored)
    is_idle = stored.paused_at or stored.retired_at
    coming = [] if is_idle else dag_actions.upcoming(stored, (), visit.now(), 1, aside)
    return visit.show(
        "dag_triggers",
        **top,
        changes=changes,
        firings=firings._replace(rows=[row._asdict() for row in firings.rows]),
        triggers=page_of(listed, visit.page("triggers"), TRIGGERS),
        next_tick=coming[0].at if coming else None,
    )


@router.get("/dag/source")
def source(visit: VisitDep, stored: Dag, version: Number = None, file: Text = "") -> Response:
    """Show one file of one version of the DAG."""
    top, dag_id, number = heading(visit, stored), stored.head.dag_id, version or stored.version_id
    query = select(*s.versions.c["id", "number", "label", "created_at"]).filter_by(dag_id=dag_id)
    with visit.database.read() as conn:
        shown = dags.load_versions(conn, [number]).get(number)
        if shown is None or shown.spec.head.dag_id != dag_id:
            missing = (
                f"DAG {dag_id!r} has no version with the id {number}. It may have been pruned."
            )
            raise HTTPException(404, missing)
        path = file or shown.file
        if (blob := shown.files.get(path)) is None:
            raise HTTPException(404, f"Version {shown.number} of {dag_id!r} used no file {path!r}.")
        content = dags.load_blobs(conn, [blob])[blob]
        newest_first = query.order_by(s.versions.c.id.desc())
        versions = query_page(conn, newest_first, visit.page("versions"), VERSIONS)
    names = sorted(name for name in shown.files if name != LAYOUT_FILE and name[-1] != "/")
    files = page_of(names, visit.page("files"), FILES)
    lines = page_of(lines_of(content), visit.page(), LINES)
    return visit.show(
        "dag_source", **top, shown=shown, path=path, versions=versions, files=files, lines=lines
    )


def lines_of(content: bytes) -> list[str]:
    """Return a file's lines, decoded as Python would if it is Python."""
    try:
        text = decode_source(content)
    except (SyntaxError, UnicodeError):
        text = content.decode(errors="replace")
    return text.removesuffix("\n").split("\n")
