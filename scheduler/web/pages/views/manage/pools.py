"""The pages of all pools and of one, with the tasks that hold its slots and that wait for them."""

from typing import NamedTuple

from fastapi import APIRouter, Response
from sqlalchemy import Connection, select

from scheduler.actions import stored_values
from scheduler.actions.access import stored_edits
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.concurrency import DEFAULT_POOL
from scheduler.store.db import schema as s
from scheduler.store.db.batches import AnyRow
from scheduler.store.tasks import pools
from scheduler.store.tasks.pools import PoolUsers
from scheduler.web.api.dependencies import or_not_found
from scheduler.web.api.fields import Text
from scheduler.web.pages.views.dags.search import matches
from scheduler.web.pages.views.paging import Page, page_of
from scheduler.web.pages.views.visit import VisitDep

router = APIRouter()

POOLS, TASKS = 50, 25  # how many of each a page shows


class _Instance(NamedTuple):
    users: PoolUsers
    row: AnyRow


@router.get("/pools")
def all_pools(visit: VisitDep, q: Text = "") -> Response:
    """Show the pools that match a search, and their use."""
    every = stored_values.list_pools(visit.installation)
    found = [each for each in every if matches(q, f"{each['name']} {each['description'] or ''}")]
    has_default = any(each["name"] == DEFAULT_POOL for each in every)
    return visit.show(
        "manage/pools", pools=page_of(found, visit.page(), POOLS), has_default=has_default
    )


@router.get("/pool")
def one_pool(visit: VisitDep, pool: Text) -> Response:
    """Show a pool, with its running and its queued tasks."""
    revision = stored_edits.revision_of(visit.installation, "pool", pool)
    with visit.database.read() as conn:
        users = [each for each in pools.users(conn) if each.pool == pool]
        with or_not_found():
            shown = stored_values.pool_used_by(conn, pool, users)
        holding, waiting = (
            _instances(conn, [each for each in users if each.state == state], visit.page(state))
            for state in (TaskState.RUNNING, TaskState.QUEUED)
        )
    return visit.show(
        "manage/pool",
        pool=shown,
        is_default=pool == DEFAULT_POOL,
        revision=revision,
        holding=holding,
        waiting=waiting,
    )


def _instances(conn: Connection, users: list[PoolUsers], number: int) -> Page:
    """Return a page of these tasks' instances, reading only the tasks that are on it."""
    page = page_of(range(sum(each.instances for each in users)), number, TASKS)
    run, task = s.runs.c, s.tasks.c
    query = select(run.run_id, *task["map_index", "started_at"]).where(run.ended_at.is_(None))
    query = query.join_from(s.runs, s.tasks, task.run == run.id).order_by(run.id, task.map_index)
    rows, skip = list[_Instance](), page.offset
    for each in sorted(users):
        if skip < each.instances and len(rows) < TASKS:
            own = query.where(run.dag_id == each.dag_id, run.version_id == each.version_id)
            own = own.where(task.task_id == each.task_id, task.state == each.state)
            own = own.offset(skip).limit(TASKS - len(rows))
            rows += (_Instance(each, row) for row in conn.execute(own))
        skip = max(0, skip - each.instances)
    return page._replace(rows=rows)
