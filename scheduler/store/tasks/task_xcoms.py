"""Reads and deletes XComs, the values that tasks pass to each other."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, func, select, tuple_

from scheduler.rules.tasks.progress import Task
from scheduler.store.db.batches import (
    AnyRow,
    AnySelect,
    among,
    delete_keys,
    first_page,
    in_pages,
    narrowed,
    size_of,
)
from scheduler.store.db.schema import tasks, xcoms


def forget_xcoms(conn: Connection, run: int, cleared: Collection[Task]) -> None:
    """Delete the XComs of these task instances."""
    keys = [{"run": run, "task_id": t.task_id, "map_index": t.map_index} for t in cleared]
    delete_keys(conn, xcoms, keys)


def pull_xcoms(
    conn: Connection,
    run: int,
    key: str,
    task_ids: Collection[str] | None,
    map_indexes: Collection[int] | None,
    *,
    with_dormant: bool = False,
    after: tuple[str, int] | None = None,
) -> tuple[Sequence[AnyRow], bool]:
    """Return a page of values, by task and map index past `after`, and whether more may follow.

    `with_dormant` is for teardowns: a clear keeps the XComs of setup instances that do not return.
    """
    query = _xcoms(run, key, with_dormant=with_dormant)
    query = narrowed(conn, query, xcoms.c.task_id, task_ids)
    query = narrowed(conn, query, xcoms.c.map_index, map_indexes)
    if after:
        query = query.where(tuple_(xcoms.c.task_id, xcoms.c.map_index) > after)
    return first_page(conn, query.order_by(xcoms.c.task_id, xcoms.c.map_index), "value")


def outputs(conn: Connection, run: int, room: int) -> tuple[list[AnyRow], list[str]]:
    """Return the tasks' return values that fit in `room` bytes, and the ids of those left out."""
    query = _xcoms(run, "return_value", with_dormant=False)
    sizes = query.with_only_columns(xcoms.c.task_id, func.sum(size_of(conn, xcoms.c.value)))
    kept: list[str] = []
    left_out: list[str] = []
    for task_id, size in conn.execute(sizes.group_by(xcoms.c.task_id).order_by(xcoms.c.task_id)):
        if size > room:
            left_out.append(task_id)
        else:
            kept.append(task_id)
            room -= size
    query = query.where(among(conn, xcoms.c.task_id, kept))
    return list(in_pages(conn, query.order_by(xcoms.c.task_id, xcoms.c.map_index))), left_out


def _xcoms(run: int, key: str, *, with_dormant: bool) -> AnySelect:
    query = select(*xcoms.c["task_id", "map_index", "value"])
    query = query.where(xcoms.c.run == run, xcoms.c.key == key)
    if with_dormant:
        return query
    own = (tasks.c[name] == xcoms.c[name] for name in ("run", "task_id", "map_index"))
    return query.where(select(tasks.c.dormant).where(*own).scalar_subquery().is_not(True))
