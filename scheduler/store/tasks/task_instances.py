"""Reads and resets the task instances of runs, and their attempts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, delete, select, update

from dag_parser.spec.attempt import Usage
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.approvals import answer_action
from scheduler.rules.tasks.progress import UNMAPPED, Task
from scheduler.store.db.batches import AnyRow, among, in_pages, in_parts
from scheduler.store.db.schema import attempts, marks, runs, tasks, xcoms


@dataclass(slots=True)
class AttemptRow:
    """One try of a task instance, with the process that ran it."""

    run: int
    task_id: str
    map_index: int
    try_number: int
    token: str
    state: str  # a task state, or "interrupted"
    host: str
    pid: int
    born: float
    started_at: datetime
    ended_at: datetime | None = None
    error: str | None = None
    worker: str | None = None
    supervisor: str | None = None
    version_id: int | None = None
    peak_memory: int | None = None
    cpu_seconds: float | None = None
    queued_at: datetime | None = None
    phases: str | None = None


_TASK_COLUMNS = [field.name for field in fields(Task)]


def load_tasks(conn: Connection, ids: Collection[int]) -> dict[int, list[Task]]:
    """Return each run's stored tasks. A task has no row until it first leaves `pending`."""
    found: dict[int, list[Task]] = {id_: [] for id_ in ids}
    query = select(tasks.c.run, *tasks.c[*_TASK_COLUMNS]).where(among(conn, tasks.c.run, ids))
    for run, *columns in in_pages(conn, query):
        task = Task(*columns)
        task.state = TaskState(task.state)
        found[run].append(task)
    return found


def load_attempts(
    conn: Connection, ids: Collection[int], *, live: bool = False
) -> list[AttemptRow]:
    """Return the attempts of these runs, or with `live` only those that are running."""
    query = select(attempts).where(among(conn, attempts.c.run, ids))
    if live:
        query = query.where(attempts.c.state == TaskState.RUNNING)
    return [AttemptRow(**row._asdict()) for row in in_pages(conn, query)]


def save_usage(conn: Connection, task: tuple[int, str, int], token: str, usage: Usage) -> None:
    """Add its usage to an attempt that has ended. `task` is its run, task id and map index."""
    run, task_id, map_index = task
    own = update(attempts).filter_by(run=run, task_id=task_id, map_index=map_index, token=token)
    conn.execute(own.values(peak_memory=usage.peak_memory, cpu_seconds=usage.cpu_seconds))


def start_of_try(conn: Connection, run: int, task: Task, try_number: int) -> datetime | None:
    """Return when a task's try started, if that is on record."""
    query = select(attempts.c.started_at).filter_by(
        run=run, task_id=task.task_id, map_index=task.map_index, try_number=try_number
    )
    return conn.scalars(query).first()


def reset_all_tasks(conn: Connection, ids: Collection[int]) -> None:
    """Make every task of these runs pending and unexpanded, and delete the runs' XComs."""
    fresh = Task("")
    kept = ("task_id", "map_index", "try_number")
    values = {name: getattr(fresh, name) for name in _TASK_COLUMNS if name not in kept}
    values["dormant"] = tasks.c.map_index != UNMAPPED
    for part in in_parts(conn, tasks, among(conn, tasks.c.run, ids)):
        conn.execute(update(tasks).where(part).values(values))
    for part in in_parts(conn, xcoms, among(conn, xcoms.c.run, ids)):
        conn.execute(delete(xcoms).where(part))


def answered_by(conn: Connection, run: int, task: Task) -> str | None:
    """Return who has answered the task's present try, if anyone has."""
    if task.started_at is None:
        return None
    query = select(marks.c.by).filter_by(run=run, task_id=task.task_id, action=answer_action(task))
    query = query.where(marks.c.at >= task.started_at).order_by(marks.c.id.desc())
    return conn.scalars(query.limit(1)).first()


def awaiting_approval(conn: Connection, dag_id: str | None, limit: int | None) -> Sequence[AnyRow]:
    """Return the tasks that wait for a person, those that have waited longest first."""
    own = tasks.c["task_id", "map_index", "state", "wait", "started_at", "due_at"]
    query = select(runs.c.dag_id, runs.c.run_id, *own).where(
        runs.c.ended_at.is_(None),
        tasks.c.run == runs.c.id,
        tasks.c.state == TaskState.WAITING,
        tasks.c.wait.contains(',"prompt":{', autoescape=True),  # within text, quotes are escaped
    )
    if dag_id is not None:
        query = query.where(runs.c.dag_id == dag_id)
    order = tasks.c["started_at", "run", "task_id", "map_index"]
    return conn.execute(query.order_by(*order).limit(limit)).all()


def attempts_of(conn: Connection, run: int, task_id: str, map_index: int) -> dict[int, AttemptRow]:
    """Return a task instance's attempts, by try number."""
    query = select(attempts).filter_by(run=run, task_id=task_id, map_index=map_index)
    return {row["try_number"]: AttemptRow(**row) for row in conn.execute(query).mappings()}


def ends_of_tries(
    conn: Connection, run: int, task_ids: Collection[str]
) -> dict[tuple[str, int, int], datetime | None]:
    """Return when each try of these tasks ended, by task id, map index and try number."""
    query = select(*attempts.c["task_id", "map_index", "try_number", "ended_at"])
    query = query.where(attempts.c.run == run, among(conn, attempts.c.task_id, task_ids))
    return {(id_, index, number): at for id_, index, number, at in in_pages(conn, query)}
