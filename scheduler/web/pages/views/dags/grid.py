"""The grid of a DAG's runs and tasks."""

from datetime import timedelta

from fastapi import APIRouter, Response
from sqlalchemy import select

from dag_parser.spec.task import TaskSpec
from scheduler.actions.dags import zone_of
from scheduler.store.db import schema as s
from scheduler.store.runs import dag_runs
from scheduler.web.api.fields import Text
from scheduler.web.pages.outline import in_groups
from scheduler.web.pages.views import staleness
from scheduler.web.pages.views.dags.dag import heading, midnight
from scheduler.web.pages.views.dags.graph import outline_of, stored_outline
from scheduler.web.pages.views.dags.overview import NEWEST_FIRST
from scheduler.web.pages.views.paging import query_page
from scheduler.web.pages.views.tasks.task_status import TaskStatus, load_statuses, task_page
from scheduler.web.pages.views.visit import Dag, Day, VisitDep

router = APIRouter()

RUNS = 30


@router.get("/dag")
def grid(visit: VisitDep, stored: Dag, q: Text = "", day: Day = None) -> Response:
    """Show the state of each task in each of a page of runs, including tasks since removed."""
    top, zone, dag_id = heading(visit, stored), zone_of(stored), stored.head.dag_id
    query = select(s.runs.c.id).filter_by(dag_id=dag_id).order_by(*NEWEST_FIRST)
    if day:
        begins, ends = midnight(day, zone), midnight(day + timedelta(days=1), zone)
        query = query.where(s.runs.c.logical_date >= begins, s.runs.c.logical_date < ends)
    with visit.database.read() as conn:
        page = query_page(conn, query, visit.page("runs"), RUNS)
        runs = dag_runs.load_readable(conn, [row.id for row in page.rows])
        runs.sort(key=lambda run: (run.logical_date, run.id))
        top["stale"] = staleness.of_runs(visit.intervals(conn), runs)
    current = outline_of(visit, top["version"])
    had: dict[int | None, dict[str, TaskSpec]] = {None: current.tasks}  # by version
    removed: dict[str, TaskSpec] = {}
    for version_id in {run.version_id: None for run in reversed(runs) if run.version_id}:
        outline = stored_outline(visit, dag_id, version_id)
        had[version_id] = outline.tasks if outline else {}
        removed = {k: t for k, t in had[version_id].items() if k not in current.tasks} | removed
    listed = in_groups([*current.ordered, *removed.values()]) if removed else current.ordered
    tasks = task_page(listed, q, visit.page())
    task_ids = [task.task_id for task in tasks.rows]
    with visit.database.read() as conn:
        statuses = load_statuses(conn, [run.id for run in runs], task_ids)
    pending = TaskStatus()  # a task has no row until it first leaves that state
    cells = [
        [
            statuses.get((run.id, id_), pending if id_ in had[run.version_id] else None)
            for run in runs
        ]
        for id_ in task_ids
    ]
    shown = page._replace(rows=runs)
    return visit.show("dag_grid", **top, runs=shown, tasks=tasks, cells=cells, removed=removed)
