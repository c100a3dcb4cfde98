"""What the states of data intervals are derived from, filled in for the runs and events so far."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from itertools import accumulate, chain, count
from math import inf
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import op

from dag_parser.spec.dag import DagSettings, DagSpec
from dag_parser.spec.triggers import AnyTrigger
from dag_parser.timetables import build
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.reachability import reachable
from scheduler.rules.spans import Span, merged

revision = "0005"
down_revision = "0004"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_TIME = sa.DateTime(timezone=True)
_REACHES = [32**power for power in range(2, 9)]  # in seconds, by scale
_PAGE = 2_000
_BEFORE_ALL = -(2**62)  # as a run's `last_write`, this is below the id of every late write


def upgrade() -> None:
    _add_columns()
    _add_tables()
    conn = op.get_bind()
    _fill_scales(conn)
    graph = DataGraph(_heads(conn))
    _fill_spans(conn, graph)
    _fill_late_writes(conn, graph)
    _fill_aliased_outlets(conn, graph)
    op.create_index("runs_by_span", "runs", ["dag_id", "span_scale", "data_interval_end"])
    failed: Any = sa.text("state IN ('failed', 'cancelled')")
    columns = ["dag_id", "data_interval_end"]
    op.create_index("runs_failed", "runs", columns, postgresql_where=failed, sqlite_where=failed)
    op.create_index("events_by_span", "events", ["uri", "span_scale", "data_interval_end"])
    op.create_index("late_writes_by_span", "late_writes", ["uri", "span_scale", "span_end"])


def _add_columns() -> None:
    for table in ("runs", "events"):
        op.add_column(table, sa.Column("spans", sa.Text(), nullable=True))
        op.add_column(table, sa.Column("span_scale", sa.Integer(), nullable=True))
    for table in ("runs", "tasks"):
        op.add_column(table, sa.Column("last_write", sa.BigInteger(), nullable=True))
    op.add_column("lanes", sa.Column("blocked_spans", sa.Text(), nullable=True))


def _add_tables() -> None:
    op.create_table(
        "late_writes",
        sa.Column("id", _NUMBER, primary_key=True, autoincrement=False),
        sa.Column("uri", sa.Text(), nullable=False),
        sa.Column("spans", sa.Text(), nullable=False),
        sa.Column("at", _TIME, nullable=False),
        sa.Column("dag_id", sa.Text(), nullable=True),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.Column("task_id", sa.Text(), nullable=True),
        sa.Column("backfill_id", _NUMBER, nullable=True),
        sa.Column("span_scale", sa.Integer(), nullable=False),
        sa.Column("span_end", _TIME, nullable=False),
    )
    op.create_table(
        "aliased_outlets",
        sa.Column("dag_id", sa.Text(), primary_key=True),
        sa.Column("uri", sa.Text(), primary_key=True),
    )
    owners = dict.fromkeys(("pending_periods", "pruned_runs", "pruned_successes"), "dag_id")
    for table, owner in (owners | {"pruned_spans": "uri"}).items():
        op.create_table(
            table,
            sa.Column(owner, sa.Text(), primary_key=True),
            sa.Column("span_start", _TIME, primary_key=True),
            sa.Column("span_end", _TIME, primary_key=True),
        )


def _fill_scales(conn: sa.Connection) -> None:
    """Give each run and event whose data interval has a length the scale of that length."""
    seconds = "extract(epoch FROM data_interval_end) - extract(epoch FROM data_interval_start)"
    if conn.dialect.name == "sqlite":  # which is exact only to a millisecond
        seconds = "(julianday(data_interval_end) - julianday(data_interval_start)) * 86400 + 0.01"
    cases = " ".join(f"WHEN {seconds} <= {most} THEN {n}" for n, most in enumerate(_REACHES))
    for table in ("runs", "events"):
        op.execute(
            f"UPDATE {table} SET span_scale = CASE {cases} END "
            "WHERE data_interval_start < data_interval_end"
        )


def _fill_aliased_outlets(conn: sa.Connection, graph: DataGraph) -> None:
    """Record the datasets with readers that DAGs have written through aliases."""
    written = sa.text("SELECT DISTINCT uri FROM events WHERE dag_id = :name")
    for name in filter(graph.has_alias, graph.heads):
        for uri in conn.scalars(written, {"name": name}).all():
            if graph.readers(uri) and uri not in graph.outlets(name):
                row = {"dag_id": name, "uri": uri}
                conn.execute(sa.insert(_table("aliased_outlets", *row)), row)


# Reading rows, of which any may be damaged


def _table(name: str, *columns: str) -> sa.TableClause:
    def kind(column: str) -> sa.DateTime | None:
        is_time = column.endswith(("_at", "_start", "_end")) or column in ("at", "tick")
        return _TIME if is_time else None

    return sa.table(name, *(sa.column(column, kind(column)) for column in columns))


_DATES = "spans", "span_scale", "data_interval_start", "data_interval_end"
_runs = _table("runs", "id", "dag_id", "run_id", "run_type", "clock", "version_id", "tick", *_DATES)
_events = _table("events", "id", "uri", "at", "dag_id", "run_id", "task_id", "map_index", *_DATES)


def _pages(conn: sa.Connection, table: sa.TableClause, *where: Any) -> Iterator[list[Any]]:
    """Yield rows in order of id. A row that cannot be read is left out.

    The conditions have no part in choosing a page, or a planner might read the table for each.
    """
    after = 0
    ids = sa.select(table.c.id).order_by(table.c.id).limit(_PAGE)
    while page := conn.scalars(ids.where(table.c.id > after)).all():
        own = sa.select(table).where(*where).order_by(table.c.id)
        yield _readable(conn, page, lambda part, own=own: own.where(_between(table.c.id, part)))
        after = page[-1]


def _between(key: sa.ColumnElement[int], ids: Sequence[int]) -> sa.ColumnElement[bool]:
    return key.between(ids[0], ids[-1])


def _readable(conn: sa.Connection, ids: Sequence[int], query: Callable[..., Any]) -> list[Any]:
    """Return the rows of `query(ids)`. One bad value fails a fetch, so it is found by halving."""
    with conn.execute(query(ids)) as result, suppress(ValueError, TypeError, sa.exc.DBAPIError):
        return result.all()  # type: ignore[return-value]
    halves = (ids[: len(ids) // 2], ids[len(ids) // 2 :]) if len(ids) > 1 else ()
    return [row for half in halves for row in _readable(conn, half, query)]


def _in_parts(conn: sa.Connection, ids: Iterable[int], query: Callable[..., Any]) -> Iterator[Any]:
    ordered = sorted(ids)
    for at in range(0, len(ordered), _PAGE):
        yield from _readable(conn, ordered[at : at + _PAGE], query)


def _decoded(conn: sa.Connection, sql: str, key: object, kind: Any) -> Any:
    """Return the JSON value that a query finds, or None if it is missing or damaged."""
    with (
        conn.execute(sa.text(sql), {"key": key}) as result,
        suppress(ValueError, TypeError, RecursionError, sa.exc.DBAPIError),
    ):
        return msgspec.json.decode(result.scalar() or "", type=kind)
    return None


def _head(conn: sa.Connection, dag_id: str) -> Any:
    return _decoded(conn, "SELECT head FROM dags WHERE dag_id = :key", dag_id, DagSettings)


def _spec(conn: sa.Connection, version_id: int | None) -> Any:
    return _decoded(conn, "SELECT spec FROM versions WHERE id = :key", version_id, DagSpec)


def _heads(conn: sa.Connection) -> Iterator[DagSettings]:
    names = conn.scalars(sa.text("SELECT dag_id FROM dags")).all()
    return filter(None, (_head(conn, name) for name in names))


def _utc(at: datetime) -> datetime:
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)


def _spans_of(row: Any) -> list[Span]:
    if row.spans:
        return msgspec.json.decode(row.spans, type=list[Span])
    start, end = _utc(row.data_interval_start), _utc(row.data_interval_end)
    return [(start, end)] if start < end else []


def _stored(spans: list[Span], end: datetime) -> dict[str, Any]:
    scale = bisect_left(_REACHES, (end - spans[0][0]).total_seconds()) if spans else None
    return {"spans": msgspec.json.encode(spans).decode(), "span_scale": scale}


# Spans


def _fill_spans(conn: sa.Connection, graph: DataGraph) -> None:
    """Store the spans of the runs whose data interval is not what they cover, and of their events.

    A tick without an interval covers the time since the one before. A run that events started
    covers what they do, and is newer than the runs that emitted them.
    """
    is_point = _runs.c.data_interval_start == _runs.c.data_interval_end
    has_tick = _runs.c.tick.is_not(None) | (_runs.c.run_type == "manual")
    spans_by_ticks, given = _tick_finder(conn, graph), _GivenEvents(conn)
    for page in _pages(conn, _runs, (_runs.c.run_type == "dataset") | (is_point & has_tick)):
        given.load([run.id for run in page if run.run_type == "dataset"])
        rows = []
        for run in page:
            end = _utc(run.data_interval_end)
            if run.run_type != "dataset":
                spans = spans_by_ticks(run)
            elif (own := given.spans(run)) is not None:
                spans = [(start, min(stop, end)) for start, stop in own if start < end]
            else:
                continue
            if spans != _spans_of(run):
                given.changed[run.dag_id, run.run_id] = spans
                rows.append({"dag": run.dag_id, "run": run.run_id, **_stored(spans, end)})
        for table in (_runs, _events) if rows else ():
            same = table.c.dag_id == sa.bindparam("dag"), table.c.run_id == sa.bindparam("run")
            conn.execute(sa.update(table).where(*same), rows)


class _GivenEvents:
    """What the events of runs cover. Ask about runs in order of id, a loaded page at a time.

    A carried event belongs to a whole range of runs. It is read once, and not for each of them.
    """

    def __init__(self, conn: sa.Connection) -> None:
        self._conn = conn
        self.changed: dict[tuple[str, str], list[Span]] = {}  # by run, since the page was read
        self._consumed: defaultdict[int, list[int]] = defaultdict(list)
        self._events: dict[int, Any] = {}
        # By DAG: the carried events yet to begin, last first; those that go on, by their last run.
        self._ahead: defaultdict[str, list[tuple[int, float, int]]] = defaultdict(list)
        self._carried: defaultdict[str, dict[float, list[Span]]] = defaultdict(dict)
        query = "SELECT dag_id, first_run, last_run, event_id FROM carried_events"
        for name, first, last, event_id in conn.execute(sa.text(f"{query} ORDER BY 2 DESC")):
            if isinstance(first, int) and isinstance(last, int | None):
                self._ahead[name].append((first, inf if last is None else last, event_id))

    def load(self, run_ids: list[int]) -> None:
        self.changed, self._consumed, self._events = {}, defaultdict(list), {}
        if run_ids:
            pairs = _table("consumed_events", "run", "event_id").c
            query = sa.select(*pairs).where(_between(pairs.run, run_ids))
            for run, event_id in self._conn.execute(query):
                self._consumed[run] += [event_id] if isinstance(event_id, int) else []
            self._read({*chain.from_iterable(self._consumed.values())})

    def _read(self, ids: Iterable[int]) -> None:
        rows = _in_parts(self._conn, ids, lambda p: sa.select(_events).where(_events.c.id.in_(p)))
        self._events.update((row.id, row) for row in rows)

    def _covered(self, ids: Iterable[int]) -> Iterator[Span]:
        for event in filter(None, map(self._events.get, ids)):
            yield from self.changed.get((event.dag_id, event.run_id), _spans_of(event))

    def spans(self, run: Any) -> list[Span] | None:
        """Return None if the run has no events of its own, as when it was imported."""
        ahead, carried, begun = self._ahead[run.dag_id], self._carried[run.dag_id], []
        while ahead and ahead[-1][0] <= run.id:
            begun.append(ahead.pop())
        self._read(id_ for *_, id_ in begun if isinstance(id_, int) and id_ not in self._events)
        for _, last, event_id in begun:
            carried[last] = merged([*carried.get(last, ()), *self._covered([event_id])])
        for last in [last for last in carried if last < run.id]:
            del carried[last]
        if not any(id_ in self._events for id_ in self._consumed[run.id]):
            return None
        return merged(chain(self._covered(self._consumed[run.id]), *carried.values()))


def _tick_finder(conn: sa.Connection, graph: DataGraph) -> Callable[[Any], list[Span]]:
    """Return a function that gives the time from the tick before a run's to its own.

    A manual run has the last tick by its date. The schedule is the one that the run was under.
    """

    def own_clock(head: DagSettings | None) -> list[Any]:
        return (
            [(head.clock.timetable, head.timezone, head.start_date)] if head and head.clock else []
        )

    @cache
    def borrowed(dag_id: str) -> list[Any]:
        def above(name: str) -> Iterable[str]:
            return () if own_clock(graph.heads.get(name)) else graph.producers(name)

        return [c for name in reachable([dag_id], above) for c in own_clock(graph.heads.get(name))]

    @lru_cache(10_000)
    def clocks(dag_id: str, version_id: int | None, clock: str | None) -> list[Any]:
        if clock == "backfill":
            return borrowed(dag_id)
        spec = _spec(conn, version_id)
        head = spec.head if spec else _head(conn, dag_id)
        if head is None or clock in ("schedule", None):
            return own_clock(head)
        trigger = _decoded(conn, "SELECT spec FROM triggers WHERE id = :key", clock, AnyTrigger)
        own = trigger and trigger.clock_in(head.timezone)
        return [(own[0].timetable, own[1], None)] if own else []

    def spans(run: Any) -> list[Span]:
        at = _utc(run.tick or run.data_interval_end)
        for timetable, zone, start_date in clocks(run.dag_id, run.version_id, run.clock):
            with suppress(Exception):  # such as a zone or a calendar that this machine lacks
                ticks = build(timetable, zone, at if run.tick else start_date or at)
                last = ticks.previous_before(at + timedelta(microseconds=1))
                if last and (last == at or not run.tick):
                    return [(first, last)] if (first := ticks.previous_before(last)) else []
        # Its clock is gone or has changed, so the run before it tells where the last tick was.
        earlier = sa.select(_runs.c.tick).filter_by(dag_id=run.dag_id, clock=run.clock)
        newest = earlier.where(_runs.c.tick < at).order_by(_runs.c.tick.desc()).limit(1)
        rows = _readable(conn, [run.id], lambda _: newest) if run.tick else []
        return merged((_utc(row.tick), at) for row in rows)

    return spans


# Late writes

_writes = _table(
    "late_writes",
    "id",
    "uri",
    "at",
    "dag_id",
    "run_id",
    "task_id",
    "spans",
    "span_scale",
    "span_end",
)


def _fill_late_writes(conn: sa.Connection, graph: DataGraph) -> None:
    """Record the late writes so far. Their ids are negative, and an event's is its id negated."""
    rows = []
    for write in chain(_late_events(conn, graph), _reruns_of_the_past(conn)):
        rows.append(write)
        if len(rows) == _PAGE:
            conn.execute(sa.insert(_writes), rows)
            rows = []
    if rows:
        conn.execute(sa.insert(_writes), rows)
    # Clearing some tasks once gave a run a new start, so its start says nothing of the others.
    op.execute(
        f"UPDATE runs SET last_write = {_BEFORE_ALL} WHERE EXISTS "
        "(SELECT 1 FROM tasks WHERE run = runs.id AND tasks.started_at < runs.started_at)"
    )


def _write(id_: int, uri: str, at: datetime, by: Any, spans: list[Span]) -> dict[str, Any]:
    writer = {"dag_id": by.dag_id, "run_id": by.run_id, "task_id": by.task_id}
    end = spans[-1][1]
    return {"id": -id_, "uri": uri, "at": at, "span_end": end} | writer | _stored(spans, end)


def _late_events(conn: sa.Connection, graph: DataGraph) -> Iterator[dict[str, Any]]:
    """Yield the events for a time that a reader had reached, as the leader would have.

    Also yield those that a task wrote again or out of order, for readers that are declared later.
    """
    reached = _reach_finder(conn, graph)
    written: dict[tuple[Any, ...], datetime] = {}  # by task and dataset, the latest end
    for event in chain.from_iterable(_pages(conn, _events, _events.c.span_scale.is_not(None))):
        if not (spans := _spans_of(event)):
            continue
        start, end, at = spans[0][0], spans[-1][1], _utc(event.at)
        key = event.uri, event.dag_id, event.task_id, event.map_index
        before = written.get(key, start)
        written[key] = max(before, end)
        if start < before or any(
            reached(name, at) > (spans[0][1] if name == event.dag_id else start).timestamp()
            for name in graph.readers(event.uri)
        ):
            yield _write(event.id, event.uri, at, event, spans)


def _reach_finder(conn: sa.Connection, graph: DataGraph) -> Callable[[str, datetime], float]:
    """Return a function that gives the latest end of a reader's runs from before an instant."""
    runs = _table("runs", "id", "dag_id", "span_scale", "created_at", "data_interval_end")
    times = {name: (array("d"), array("d")) for name in graph.heads if graph.reads(name)}
    for page in _pages(conn, runs, runs.c.span_scale.is_not(None)) if times else ():
        for _, name, _, created_at, end in page:
            if name in times:
                times[name][0].append(_utc(created_at).timestamp())
                times[name][1].append(_utc(end).timestamp())
    for name, own in times.items():
        pairs = sorted(zip(*own, strict=True))
        latest = accumulate((end for _, end in pairs), max, initial=-inf)
        times[name] = array("d", (created for created, _ in pairs)), array("d", latest)

    def reached(name: str, at: datetime) -> float:
        created, ends = times[name]
        return ends[bisect_left(created, at.timestamp())]

    return reached


def _reruns_of_the_past(conn: sa.Connection) -> Iterator[dict[str, Any]]:
    """Yield a write for each task with `depends_on_past` that ended after the next run's began."""
    ids = count((conn.scalar(sa.select(sa.func.max(_events.c.id))) or 0) + 1)
    versions = sa.text(
        "SELECT d.dag_id, v.id FROM dags d JOIN versions v ON v.id = d.version_id "
        "WHERE v.spec LIKE '%depends_on_past%'"
    )
    for dag_id, version_id in conn.execute(versions).all():
        spec = _spec(conn, version_id)
        for task in spec.tasks if spec else ():
            ran = _runs_of_task(conn, dag_id, task.task_id) if task.depends_on_past else []
            for row in ran:
                index = bisect_right(ran, row.data_interval_end, key=lambda r: r.data_interval_end)
                if row.ended_at and index < len(ran) and row.ended_at > ran[index].started_at:
                    uri, at = f" past:{dag_id}", _utc(row.ended_at)
                    yield _write(next(ids), uri, at, row, _spans_of(ran[index]))


def _runs_of_task(conn: sa.Connection, dag_id: str, task_id: str) -> list[Any]:
    """Return the runs that have started a task, in order. `ended_at` is that of a late success."""
    run = _table("runs", "id", "dag_id", "run_id", "run_type", "backfill_id", *_DATES).c
    task = _table("tasks", "run", "task_id", "state", "try_number", "started_at", "ended_at").c
    is_in_order = run.run_type.in_(["scheduled", "dataset"]) & run.backfill_id.is_(None)
    is_late = (task.state == "success") & ~(is_in_order & (task.try_number == 1))
    started_at = sa.func.min(task.started_at).label("started_at")
    ended_at = sa.func.max(sa.case((is_late, task.ended_at))).label("ended_at")
    query = sa.select(*run, task.task_id, started_at, ended_at).group_by(*run, task.task_id)
    query = query.where(task.run == run.id, task.task_id == task_id, task.started_at.is_not(None))
    ids = conn.scalars(sa.select(run.id).where(run.dag_id == dag_id))
    rows = _in_parts(conn, ids, lambda part: query.where(run.id.in_(part)))
    return sorted(filter(_spans_of, rows), key=lambda row: row.data_interval_end)
