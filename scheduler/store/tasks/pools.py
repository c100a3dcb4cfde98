"""Stores pools, which limit how many tasks run at once. After a change, post `PoolsChanged`."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from dag_parser.spec.variables import check_text
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.concurrency import pool_of
from scheduler.store.db.batches import upsert
from scheduler.store.db.schema import pools, runs, tasks
from scheduler.store.ingest import dags


class PoolUsers(NamedTuple):
    """The running or the queued instances of one version of a task."""

    dag_id: str
    task_id: str
    version_id: int
    state: str
    instances: int
    pool: str
    slots: int  # that each takes
    priority: int


def sizes(conn: Connection) -> dict[str, int]:
    """Return each pool's number of slots."""
    return dict(conn.execute(select(pools.c.name, pools.c.slots)).all())


def descriptions(conn: Connection) -> dict[str, str | None]:
    """Return each pool's description."""
    return dict(conn.execute(select(pools.c.name, pools.c.description)).all())


def get_row(conn: Connection, name: str) -> tuple[int, str | None] | None:
    """Return a pool's slots and description, if it exists."""
    row = conn.execute(select(*pools.c["slots", "description"]).filter_by(name=name)).first()
    return (row.slots, row.description) if row else None


def put(conn: Connection, name: str, slots: int, description: str | None = None) -> None:
    """Make or resize a pool. With no description, it keeps the one that it has."""
    check_text(description, f"The description of the pool {name!r}")
    row = {"name": name, "slots": slots}
    upsert(conn, pools, [row if description is None else row | {"description": description}])


def remove(conn: Connection, name: str) -> bool:
    """Delete a pool, and return whether it existed."""
    return conn.execute(delete(pools).where(pools.c.name == name)).rowcount > 0


def users(conn: Connection) -> list[PoolUsers]:
    """Return the tasks that hold slots of a pool, and those that want some."""
    group = runs.c.version_id, tasks.c.task_id, tasks.c.state
    # As a plain condition on the join, this would have SQLite read every task.
    unfinished = select(runs.c.id).where(runs.c.ended_at.is_(None)).correlate(None)
    rows = conn.execute(
        select(*group, func.count())
        .join_from(runs, tasks, tasks.c.run == runs.c.id)
        .where(tasks.c.run.in_(unfinished), runs.c.version_id.is_not(None))
        .where(tasks.c.state.in_([TaskState.RUNNING, TaskState.QUEUED]))
        .group_by(*group)
    ).all()
    versions = dags.load_versions(conn, {row.version_id for row in rows})
    specs = {(id_, t.task_id): t for id_, version in versions.items() for t in version.spec.tasks}
    known = sizes(conn)
    found = []
    for version_id, task_id, state, count in rows:
        if task := specs.get((version_id, task_id)):
            name = versions[version_id].spec.head.dag_id, task_id, version_id
            claim = pool_of(task, known), task.pool_slots, task.priority
            found.append(PoolUsers(*name, state, count, *claim))
    return found
