"""Runs, their tasks and their attempts."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import (
    Connection,
    delete,
    func,
    literal,
    select,
    tuple_,
    update,
)

from dag_parser.spec.attempt import Usage
from scheduler.rules.approvals import action_on
from scheduler.rules.progress import UNMAPPED, Task
from scheduler.rules.schedule import Dates
from scheduler.rules.states import RunState, RunType, TaskState
from scheduler.store import readable
from scheduler.store.batches import (
    STATEMENT_ROWS,
    AnyRow,
    AnySelect,
    among,
    delete_keys,
    first_page,
    insert_new,
    size_of,
)
from scheduler.store.paging import in_pages, in_parts
from scheduler.store.schema import attempts, dags, marks, runs, tasks, xcoms


@dataclass(slots=True)
class RunRow:
    dag_id: str
    run_id: str
    run_type: RunType
    state: RunState
    clock: str | None
    tick: datetime | None
    logical_date: datetime
    data_interval_start: datetime
    data_interval_end: datetime
    conf: str
    backfill_id: int | None
    created_at: datetime
    version_id: int | None = None
    snapshot: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    error: str | None = None
    origin: str | None = None
    trigger_id: str | None = None
    overlap: str | None = None
    principal: str | None = None
    freshness: datetime | None = None
    window: float | None = None
    first_version_id: int | None = None
    first_snapshot: str | None = None
    timed_from: datetime | None = None
    live_again: bool = False
    remainder: str | None = None  # JSON: how the other tasks of a large, stopped run end
    blocked: bool = False  # it has given up its place, since only `depends_on_past` holds it
    id: int = 0  # until it is stored

    @property
    def is_backfill(self) -> bool:
        """Also a run that a backfill reprocesses. Neither disturbs live schedules."""
        is_reprocessed = self.backfill_id is not None and not self.live_again
        return is_reprocessed or self.run_type == RunType.BACKFILL

    @property
    def is_tearing_down(self) -> bool:
        """It has been stopped and has its final state, but ends only when its teardowns have."""
        return self.state.finished and self.ended_at is None

    @property
    def has_place(self) -> bool:
        return self.state == RunState.RUNNING or (self.is_tearing_down and not self.blocked)

    @property
    def last_started_at(self) -> datetime | None:
        """Later than `started_at` if it has gone on after an end."""
        return self.timed_from or self.started_at

    @property
    def dates(self) -> Dates:
        return Dates(self.logical_date, self.data_interval_start, self.data_interval_end)


@dataclass(slots=True)
class AttemptRow:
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


_RUN_COLUMNS = [field.name for field in fields(RunRow)]
_TASK_COLUMNS = [field.name for field in fields(Task)]
_RUNS = select(*runs.c[*_RUN_COLUMNS])


def as_run(row: AnyRow) -> RunRow:
    run = RunRow(*row)
    run.run_type, run.state = RunType(run.run_type), RunState(run.state)
    return run


def create(conn: Connection, new: Sequence[RunRow]) -> None:
    """Store the runs and give each its id. One whose key is taken keeps the id 0."""
    first = {(run.dag_id, run.run_id): run for run in reversed(new)}
    rows = [
        {name: getattr(run, name) for name in _RUN_COLUMNS if name != "id"}
        for run in new
        if first[run.dag_id, run.run_id] is run
    ]
    for stored in insert_new(conn, runs, rows, ("id", "dag_id", "run_id")):
        first[stored.dag_id, stored.run_id].id = stored.id


def reserved_ids(conn: Connection) -> Iterator[int]:
    """Ids that `create` will not give out, for this transaction. They come in growing batches."""
    count = 8
    while True:
        if conn.dialect.name == "sqlite":
            bump = "UPDATE sqlite_sequence SET seq = seq + ? WHERE name = 'runs' RETURNING seq"
            last = conn.exec_driver_sql(bump, (count,)).scalar_one()
            yield from range(last - count + 1, last + 1)
        else:
            each = func.nextval(func.pg_get_serial_sequence("runs", "id"))
            yield from sorted(
                conn.scalars(select(each).select_from(func.generate_series(1, count)))
            )
        count = min(8 * count, STATEMENT_ROWS)


def load(conn: Connection, ids: Collection[int]) -> list[RunRow]:
    query = _RUNS.where(among(conn, runs.c.id, ids)).order_by(runs.c.id)
    return [as_run(row) for row in conn.execute(query)]


def readable_ones(conn: Connection, ids: Collection[int]) -> list[RunRow]:
    return readable.rows(conn, _RUNS.where(among(conn, runs.c.id, ids)), runs.c.id, as_run)


def unfinished(conn: Connection, dag_ids: Collection[str] | None = None) -> list[RunRow]:
    query = _RUNS.where(runs.c.ended_at.is_(None))
    if dag_ids is not None:
        query = query.where(among(conn, runs.c.dag_id, dag_ids))
    return [as_run(row) for row in in_pages(conn, query)]


def load_tasks(conn: Connection, ids: Collection[int]) -> dict[int, list[Task]]:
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
    query = select(attempts).where(among(conn, attempts.c.run, ids))
    if live:
        query = query.where(attempts.c.state == TaskState.RUNNING)
    return [AttemptRow(**row._asdict()) for row in in_pages(conn, query)]


def save_usage(conn: Connection, task: tuple[int, str, int], token: str, usage: Usage) -> None:
    """Of an attempt that is on record as ended. `task` is its run, task id and map index."""
    run, task_id, map_index = task
    own = update(attempts).filter_by(run=run, task_id=task_id, map_index=map_index, token=token)
    conn.execute(own.values(peak_memory=usage.peak_memory, cpu_seconds=usage.cpu_seconds))


def start_of_try(conn: Connection, run: int, task: Task, try_number: int) -> datetime | None:
    query = select(attempts.c.started_at).filter_by(
        run=run, task_id=task.task_id, map_index=task.map_index, try_number=try_number
    )
    started_at: datetime | None = conn.scalar(query)
    return started_at


def previous(conn: Connection, run: RunRow) -> AnyRow | None:
    """The id and end of the run that `depends_on_past` looks at."""
    query = (
        select(runs.c.id, runs.c.ended_at)
        .where(runs.c.dag_id == run.dag_id, runs.c.logical_date <= run.logical_date)
        .where(tuple_(runs.c.logical_date, runs.c.id) < (run.logical_date, run.id))
        .order_by(runs.c.logical_date.desc(), runs.c.id.desc())
    )
    if run.clock:
        # A manual run takes no tick's place, so it does not stand between two ticks either.
        query = query.where(runs.c.clock.is_not(None))
    return conn.execute(query.limit(1)).first()


def reset_all_tasks(conn: Connection, ids: Collection[int]) -> None:
    fresh = Task("")
    kept = ("task_id", "map_index", "try_number")
    values = {name: getattr(fresh, name) for name in _TASK_COLUMNS if name not in kept}
    values["dormant"] = tasks.c.map_index != UNMAPPED
    for part in in_parts(conn, tasks, among(conn, tasks.c.run, ids)):
        conn.execute(update(tasks).where(part).values(values))
    for part in in_parts(conn, xcoms, among(conn, xcoms.c.run, ids)):
        conn.execute(delete(xcoms).where(part))


def forget_xcoms(conn: Connection, run: int, cleared: Collection[Task]) -> None:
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
    """A page of values, by task and map index from `after` on, and whether more may follow.

    A clear keeps a setup's XComs for its teardown, even of instances that do not return.
    """
    query = _xcoms(run, key, with_dormant=with_dormant)
    if task_ids is not None:
        query = query.where(among(conn, xcoms.c.task_id, task_ids))
    if map_indexes is not None:
        query = query.where(among(conn, xcoms.c.map_index, map_indexes))
    if after:
        query = query.where(tuple_(xcoms.c.task_id, xcoms.c.map_index) > after)
    return first_page(conn, query.order_by(xcoms.c.task_id, xcoms.c.map_index), "value")


def outputs(conn: Connection, run: int, room: int) -> tuple[list[AnyRow], list[str]]:
    """The return values of the tasks that fit so many bytes, and the ids of the tasks left out."""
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


def find(conn: Connection, dag_id: str, run_id: str) -> RunRow | None:
    row = conn.execute(_RUNS.where(runs.c.dag_id == dag_id, runs.c.run_id == run_id)).first()
    return as_run(row) if row else None


def newest(
    conn: Connection,
    dag_id: str | None,
    *,
    states: Collection[str] = (),
    dated: tuple[datetime, datetime] | None = None,
    limit: int | None = None,
) -> list[RunRow]:
    """The runs with the latest logical dates, oldest first."""
    query = _newest(dag_id, states, dated).limit(limit)
    return readable.rows(conn, query, runs.c.id, as_run)[::-1]


def size_of_newest(
    conn: Connection,
    dag_id: str,
    states: Collection[str],
    dated: tuple[datetime, datetime] | None,
    limit: int,
    with_tasks: bool,
) -> tuple[int, int]:
    """The bytes of those runs' confs and, if asked for, the number of their tasks."""
    own = select(func.count()).where(tasks.c.run == runs.c.id).scalar_subquery()
    columns = (
        size_of(conn, runs.c.conf).label("conf"),
        (own if with_tasks else literal(0)).label("tasks"),
    )
    each = _newest(dag_id, states, dated).with_only_columns(*columns).limit(limit).subquery()
    size, count = conn.execute(select(func.sum(each.c.conf), func.sum(each.c.tasks))).one()
    return size or 0, count or 0


def _newest(
    dag_id: str | None, states: Collection[str], dated: tuple[datetime, datetime] | None
) -> AnySelect:
    query = _RUNS.order_by(runs.c.logical_date.desc(), runs.c.id.desc())
    if dag_id is not None:
        query = query.where(runs.c.dag_id == dag_id)
    if states:
        query = query.where(runs.c.state.in_(states))
    return query.where(runs.c.logical_date.between(*dated)) if dated else query


def last_states(conn: Connection) -> dict[str, str | None]:
    """The state of each DAG's latest run."""
    latest = select(runs.c.state).where(runs.c.dag_id == dags.c.dag_id)
    latest = latest.order_by(runs.c.logical_date.desc(), runs.c.id.desc()).limit(1)
    query = select(dags.c.dag_id, latest.scalar_subquery())
    return dict(conn.execute(query).all())


def marks_on(conn: Connection, run: int) -> Sequence[AnyRow]:
    query = select(*marks.c["task_id", "map_index", "action", "by", "note", "at"])
    return conn.execute(query.where(marks.c.run == run).order_by(marks.c.id)).all()


def answered_by(conn: Connection, run: int, task: Task) -> str | None:
    """Who has answered the task's present try."""
    if task.started_at is None:
        return None
    query = select(marks.c.by).filter_by(run=run, task_id=task.task_id, action=action_on(task))
    query = query.where(marks.c.at >= task.started_at).order_by(marks.c.id.desc())
    by: str | None = conn.scalar(query.limit(1))
    return by


def asking(conn: Connection, dag_id: str | None, limit: int | None) -> Sequence[AnyRow]:
    """The tasks that wait for a person, those that have waited longest first."""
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
    query = select(attempts).filter_by(run=run, task_id=task_id, map_index=map_index)
    return {row["try_number"]: AttemptRow(**row) for row in conn.execute(query).mappings()}


def latest_ids(conn: Connection, dag_id: str) -> set[int]:
    """The runs that `depends_on_past` would look at for a new manual run, and for a new tick."""
    query = select(runs.c.id).where(runs.c.dag_id == dag_id)
    query = query.order_by(runs.c.logical_date.desc(), runs.c.id.desc()).limit(1)
    return {*conn.scalars(query), *conn.scalars(query.where(runs.c.clock.is_not(None)))}


def has_mark(conn: Connection, run: int, task_id: str | None, action: str) -> bool:
    query = select(marks.c.id).filter_by(run=run, task_id=task_id, action=action)
    return conn.execute(query.limit(1)).first() is not None


def with_origin(conn: Connection, dag_id: str, origin: str) -> RunRow | None:
    row = conn.execute(_RUNS.where(runs.c.dag_id == dag_id, runs.c.origin == origin)).first()
    return as_run(row) if row else None


def ends_of_tries(
    conn: Connection, run: int, task_ids: Collection[str]
) -> dict[tuple[str, int, int], datetime | None]:
    """By task, map index and try."""
    query = select(*attempts.c["task_id", "map_index", "try_number", "ended_at"])
    query = query.where(attempts.c.run == run, among(conn, attempts.c.task_id, task_ids))
    return {(id_, index, number): at for id_, index, number, at in in_pages(conn, query)}
