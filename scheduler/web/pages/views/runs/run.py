"""The page of one run."""

from collections import Counter

from fastapi import APIRouter, Response
from sqlalchemy import Connection, select

from scheduler.actions import why
from scheduler.actions.dags import zone_of
from scheduler.actions.logs import LogReader
from scheduler.executors.log_paths import CALLBACKS, TRIGGERS
from scheduler.rules.reasons import command
from scheduler.rules.states import Outcome, TaskState
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store.datasets import deliveries
from scheduler.store.db import schema as s
from scheduler.store.db.batches import AnyRow, AnySelect
from scheduler.store.ingest import dags
from scheduler.store.runs.dag_runs import RunRow
from scheduler.web.pages import gantt
from scheduler.web.pages.views import staleness
from scheduler.web.pages.views.dags import people
from scheduler.web.pages.views.dags.dag import REASONS
from scheduler.web.pages.views.dags.graph import ChoiceDep, graph_context, outline_of
from scheduler.web.pages.views.paging import Page, page_of, query_page
from scheduler.web.pages.views.runs.gantt_lanes import load_lanes
from scheduler.web.pages.views.tasks.task_status import TaskStatus, load_statuses, task_page
from scheduler.web.pages.views.visit import Context, Dag, Run, Visit, VisitDep

router = APIRouter()

EVENTS, FAILURES = 10, 5  # how many of each a page shows
# `why` loads every task and edge of a run, so for a larger one the page offers the command instead.
MAX_EXPLAINED_TASKS, MAX_EXPLAINED_EDGES = 2_000, 30_000
TASK_COLUMNS = s.tasks.c[
    "task_id", "map_index", "state", "try_number", "started_at", "ended_at", "error"
]


def version_and_statuses(
    conn: Connection, dag: dags.StoredDag, run: RunRow
) -> tuple[dags.Version, dict[str, TaskStatus]]:
    """Return the version that a run uses, and the status of each of that version's tasks."""
    version_id = run.version_id or dag.version_id
    version = dags.load_versions(conn, [version_id])[version_id]
    stored, ids = load_statuses(conn, [run.id]), (task.task_id for task in version.spec.tasks)
    return version, {id_: stored.get((run.id, id_)) or TaskStatus() for id_ in ids}


def reasons_page(
    visit: Visit, run: RunRow, version: dags.Version, task_id: str | None, size: int
) -> Page:
    """Return what `dagbeat why` says of a run with `size` task instances, or of one task."""
    edges = sum(len(task.upstream) for task in version.spec.tasks)
    if size <= MAX_EXPLAINED_TASKS and edges <= MAX_EXPLAINED_EDGES:
        explained = why.explain(visit.installation, run.dag_id, run=run.run_id, task=task_id)
        return page_of(explained["reasons"], visit.page("reasons"), REASONS)
    narrower = ("--task", task_id) if task_id else ()
    remedy = command("why", run.dag_id, "--run", run.run_id, *narrower)
    message = f"With {size:,} tasks and {edges:,} edges, this run is too large to explain here."
    reason = {"code": "", "dag_id": run.dag_id, "message": message, "remedy": remedy}
    return page_of([reason], 1, REASONS)


@router.get("/run")
def one_run(
    visit: VisitDep, stored: Dag, row: Run, choice: ChoiceDep, critical: bool = False
) -> Response:
    """Show a run's tasks, its failures, what started it and the events that it used and sent."""
    with visit.database.read() as conn:
        version, statuses = version_and_statuses(conn, stored, row)
        outline = outline_of(visit, version)
        path = gantt.critical_path(outline.tasks, statuses, visit.now())
        listed = [outline.tasks[task_id] for task_id in path] if critical else outline.ordered
        tasks = task_page(listed, choice.words, visit.page())
        context: Context = {
            "version": version,
            "tasks": tasks,
            "statuses": statuses,
            "lanes": load_lanes(conn, row.id, tasks.rows, statuses, visit.now()),
            "critical": set(path),
            "firing": _firing(conn, row),
            "demand": people.demand_before(conn, row),
            "in_repair": _is_in_repair(conn, row),
            "stale": staleness.of_runs(visit.intervals(conn), [row]).get(row.id),
        }
        for name, (query, size) in _lists(conn, row).items():
            context[name] = query_page(conn, query, visit.page(name), size)
    context["graph"] = graph_context(visit, version, choice, statuses)
    counts: Counter[str] = Counter()
    for status in statuses.values():
        counts.update(status.states or {TaskState.PENDING: 1})
    if not row.ended_at:
        context["reasons"] = reasons_page(visit, row, version, None, counts.total())
    logs = {n: LogReader(visit.installation, row, n, UNMAPPED, 1) for n in (CALLBACKS, TRIGGERS)}
    context["own_logs"] = [name for name, log in logs.items() if log.exists]
    return visit.show("run", **context, counts=counts, run=row, zone=zone_of(stored))


def _lists(conn: Connection, run: RunRow) -> dict[str, tuple[AnySelect, int]]:
    """Return the query and the page size of each list, by its name in the template and the URL."""
    failed = select(*TASK_COLUMNS).filter_by(run=run.id, state="failed", dormant=False)
    emitted = select(s.events).filter_by(dag_id=run.dag_id, run_id=run.run_id)
    from_trigger = select(s.trigger_events.c.body).filter_by(run=run.id)
    return {
        "failures": (failed.order_by(*s.tasks.c["task_id", "map_index"]), FAILURES),
        "consumed": (deliveries.of_run(conn, run.id).with_only_columns(s.events), EVENTS),
        "emitted": (emitted.order_by(s.events.c.id), EVENTS),
        "handed": (from_trigger.order_by(s.trigger_events.c.number), EVENTS),
        "marks": (select(s.marks).filter_by(run=run.id).order_by(s.marks.c.id.desc()), EVENTS),
    }


def _firing(conn: Connection, run: RunRow) -> AnyRow | None:
    query = select(s.history).filter_by(dag_id=run.dag_id, run_id=run.run_id)
    query = query.where(s.history.c.outcome.in_((Outcome.STARTED, Outcome.QUEUED)))
    return conn.execute(query.order_by(s.history.c.id).limit(1)).first()


def _is_in_repair(conn: Connection, run: RunRow) -> bool:
    """Search the text of the plan, since a large repair's is slow to decode."""
    query = select(s.backfills.c.plan.contains('"repair":{')).filter_by(id=run.backfill_id)
    return bool(run.backfill_id and conn.scalar(query))
