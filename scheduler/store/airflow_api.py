"""Filters, orders and pages runs, task instances, XComs and events by Airflow's names for them."""

import json
import operator
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Connection,
    FromClause,
    Text,
    and_,
    case,
    cast,
    exists,
    extract,
    false,
    func,
    literal,
    null,
    or_,
    select,
    union_all,
)

from scheduler.rules.requests import NOTE
from scheduler.rules.states import TASK_FAILED, RunState, RunType, TaskState
from scheduler.store.datasets.deliveries import CARRIED_TO
from scheduler.store.db.batches import AnyRow, AnySelect, among, in_pages, narrowed
from scheduler.store.db.schema import (
    attempts,
    carried_events,
    consumed_events,
    dags,
    events,
    marks,
    runs,
    tasks,
    xcoms,
)
from scheduler.store.ingest.dags import load_versions

Comparison = Literal["in", "gte", "gt", "lte", "lt", "like", "prefix"]
Columns = Mapping[str, ColumnElement[Any]]

NO_STATE = "none"  # of a task instance that is pending
RUN_TYPES = {
    RunType.SCHEDULED: "scheduled",
    RunType.DEMAND: "scheduled",
    RunType.DATASET: "asset_triggered",
    RunType.BACKFILL: "backfill",
    RunType.MANUAL: "manual",
    RunType.TRIGGERED: "operator_triggered",
}

_BOUNDS = {"gte": operator.ge, "gt": operator.gt, "lte": operator.le, "lt": operator.lt}
_OF_ENDED_RUNS = {"success", "failed", "skipped", "upstream_failed"}
_NEVER_NULL = {"id", "dag_id", "run_id", "logical_date", "timestamp"}
_RUN_AFTER = func.coalesce(runs.c.tick, runs.c.created_at)
_VERSION = func.coalesce(runs.c.version_id, dags.c.version_id)  # a queued run has none yet
_RUNS_OF_DAGS = runs.join(dags, dags.c.dag_id == runs.c.dag_id)
_OF_RUN: Columns = {
    "run": runs.c.id,
    "dag_id": runs.c.dag_id,
    "run_id": runs.c.run_id,
    "logical_date": runs.c.logical_date,
    "run_after": _RUN_AFTER,
    "data_interval_start": runs.c.data_interval_start,
    "data_interval_end": runs.c.data_interval_end,
}
_TASK_STATE = case(
    (tasks.c.state == TaskState.PENDING, NO_STATE),
    (tasks.c.state == TaskState.RETRYING, "up_for_retry"),
    (tasks.c.state == TaskState.CANCELLED, "failed"),
    (tasks.c.state != TaskState.WAITING, tasks.c.state),
    # Within the text values of a wait, quotes are escaped.
    (tasks.c.wait.contains('"prompt":{'), "awaiting_input"),
    (tasks.c.wait.contains('"trigger":"'), "deferred"),
    else_="up_for_reschedule",
)


class Filter(NamedTuple):
    """A condition on a field. The value of `like` and `prefix` is a list of alternatives."""

    field: str
    comparison: Comparison
    value: Any


class Search(NamedTuple):
    """Which rows are wanted, and in what order. A field that begins with `-` descends."""

    filters: Sequence[Filter] = ()
    order: Sequence[str] = ()
    limit: int | None = None
    offset: int = 0


def _condition(conn: Connection, column: ColumnElement[Any], each: Filter) -> ColumnElement[bool]:
    if each.comparison == "in":
        is_one = len(each.value) == 1  # so that an index can give the order
        return column == next(iter(each.value)) if is_one else among(conn, column, each.value)
    if each.comparison == "like":
        patterns = ("%" + text.replace("\\", "\\\\") + "%" for text in each.value)
        return or_(false(), *(column.ilike(pattern, escape="\\") for pattern in patterns))
    if each.comparison == "prefix":
        return or_(false(), *(func.substr(column, 1, len(text)) == text for text in each.value))
    bound: ColumnElement[bool] = _BOUNDS[each.comparison](column, each.value)
    return bound


def _where(conn: Connection, columns: Columns, filters: Sequence[Filter]) -> list[Any]:
    return [_condition(conn, columns[each.field], each) for each in filters]


def _selecting(columns: Columns) -> AnySelect:
    return select(*(column.label(name) for name, column in columns.items()))


def _count(conn: Connection, query: AnySelect, most: int | None = None) -> int:
    ones = query.with_only_columns(literal(1), maintain_column_froms=True).limit(most)
    return conn.execute(select(func.count()).select_from(ones.subquery())).scalar_one()


def _page(
    conn: Connection, query: AnySelect, columns: Columns, search: Search, *ties: ColumnElement[Any]
) -> Sequence[AnyRow]:
    """Return a page. Nulls come last, and `ties` make the order the same for every page."""
    for name in search.order:
        column = columns[field := name.removeprefix("-")]
        key = column.desc() if name != field else column.asc()
        query = query.order_by(key if field in _NEVER_NULL else key.nulls_last())
    descends = bool(search.order) and search.order[0].startswith("-")
    query = query.order_by(*(tie.desc() if descends else tie for tie in ties))
    return conn.execute(query.limit(search.limit).offset(search.offset)).all()


def _duration(conn: Connection, table: FromClause) -> ColumnElement[Any]:
    start, end = table.c.started_at, table.c.ended_at
    if conn.dialect.name == "sqlite":
        return func.round((func.julianday(end) - func.julianday(start)) * 86_400.0, 3)
    return extract("epoch", end - start)


def _run_columns(conn: Connection) -> Columns:
    return {
        **_OF_RUN,
        "id": runs.c.id,
        "state": case((runs.c.state == RunState.CANCELLED, "failed"), else_=runs.c.state),
        "run_type": case(RUN_TYPES, value=runs.c.run_type),
        "start_date": runs.c.started_at,
        "end_date": runs.c.ended_at,
        "duration": _duration(conn, runs),
    }


def find_runs(conn: Connection, search: Search) -> tuple[Sequence[AnyRow], int]:
    """Return a page of runs, and how many there are in all."""
    columns = _run_columns(conn)
    query = _selecting(columns).add_columns(*runs.c["conf", "created_at", "principal"])
    query = query.add_columns(runs.c.version_id).where(*_where(conn, columns, search.filters))
    if any(e.field == "state" and {*e.value} <= {"queued", "running"} for e in search.filters):
        query = query.where(runs.c.ended_at.is_(None))  # so that an index finds them
    return _page(conn, query, columns, search, runs.c.id), _count(conn, query)


def run_ids(
    conn: Connection,
    search: Search,
    failed: tuple[Collection[str] | None, Collection[int] | None] | None = None,
) -> list[int]:
    """Return the ids of runs. With `failed`, one of those tasks, at one of those indexes, has."""
    columns = _run_columns(conn)
    query = select(runs.c.id).where(*_where(conn, columns, search.filters))
    if failed:
        own = select(tasks.c.run).where(tasks.c.run == runs.c.id, ~tasks.c.dormant)
        own = narrowed(conn, own, tasks.c.task_id, failed[0])
        own = narrowed(conn, own, tasks.c.map_index, failed[1])
        query = query.where(own.where(tasks.c.state.in_(TASK_FAILED)).exists())
    return [row.id for row in _page(conn, query, columns, search, runs.c.id)]


def notes(conn: Connection, ids: Collection[int]) -> dict[tuple[int, str | None, int | None], Any]:
    """Return the newest note, with its row's id, by run, task and map index."""
    is_note = (marks.c.action == NOTE) | marks.c.action.startswith("mark ")
    query = select(*marks.c["run", "task_id", "map_index", "id", "note"]).order_by(marks.c.id)
    query = query.where(among(conn, marks.c.run, ids), is_note, marks.c.note.is_not(None))
    return {(r.run, r.task_id, r.map_index): (r.id, r.note) for r in in_pages(conn, query)}


def _pairs(conn: Connection, pairs: Sequence[tuple[int, str]]) -> FromClause:
    """Return a table of versions and task ids, with few parameters however long it is."""
    if conn.dialect.name == "sqlite":
        each = func.json_each(json.dumps(pairs)).table_valued("value").c.value
        version, task = (func.json_extract(each, f"$[{n}]") for n in (0, 1))
        listed = select(version.label("version_id"), task.label("task_id"))
        return listed.cte("defined").prefix_with("MATERIALIZED")  # so that it gets an index
    ids = literal([pair[0] for pair in pairs], ARRAY(BigInteger))
    names = literal([pair[1] for pair in pairs], ARRAY(Text))
    return func.unnest(ids, names).table_valued("version_id", "task_id").render_derived()


def _instances(conn: Connection, filters: Sequence[Filter]) -> AnySelect:
    """Select the task instances that pass, with the pending ones that have no row yet."""
    of_run = _where(conn, _OF_RUN, [each for each in filters if each.field in _OF_RUN])
    states = next((set(each.value) for each in filters if each.field == "state"), None)
    of_task: Columns = {
        **{name: tasks.c[name] for name in ("task_id", "map_index", "try_number", "queued_at")},
        "state": _TASK_STATE,
        "start_date": tasks.c.started_at,
        "end_date": tasks.c.ended_at,
        "duration": _duration(conn, tasks),
    }
    shared = {**_OF_RUN, "version_id": _VERSION}
    stored = _selecting({**shared, **of_task}).where(*of_run, ~tasks.c.dormant)
    parts = [stored.select_from(_RUNS_OF_DAGS.join(tasks, tasks.c.run == runs.c.id))]
    is_unfinished = runs.c.ended_at.is_(None)
    # With only a join to their runs, either database may read every task.
    in_unfinished = tasks.c.run.in_(select(runs.c.id).where(is_unfinished, *of_run).correlate(None))
    if states and not states & _OF_ENDED_RUNS:
        parts[0] = parts[0].where(in_unfinished)
    if states is None or NO_STATE in states:
        used = select(_VERSION).select_from(_RUNS_OF_DAGS).where(*of_run, is_unfinished).distinct()
        versions = load_versions(conn, conn.scalars(used).all()).values()
        if pairs := [(each.id, task.task_id) for each in versions for task in each.spec.tasks]:
            defined = _pairs(conn, pairs)
            pending = {name: cast(null(), column.type) for name, column in of_task.items()} | {
                "task_id": defined.c.task_id,
                "map_index": literal(-1),
                "try_number": literal(0),
                "state": literal(NO_STATE),
                "duration": null(),
            }
            has_row = exists().where(
                tasks.c.run == runs.c.id, tasks.c.task_id == defined.c.task_id, ~tasks.c.dormant
            )
            if conn.dialect.name != "sqlite":  # which looks up each task by its key anyway
                has_row = has_row.where(in_unfinished)
            source = _RUNS_OF_DAGS.join(defined, defined.c.version_id == _VERSION)
            rowless = _selecting({**shared, **pending}).select_from(source)
            parts.append(rowless.where(*of_run, is_unfinished, ~has_row))
    both = union_all(*parts).subquery()
    others = [each for each in filters if each.field not in _OF_RUN]
    return select(both).where(*_where(conn, dict(both.c.items()), others))


def find_task_instances(
    conn: Connection, search: Search, most: int
) -> tuple[Sequence[AnyRow], int]:
    """Return a page of task instances and their number, or none if that is above `most`."""
    query = _instances(conn, search.filters)
    if (total := _count(conn, query, most + 1)) > most:
        return [], total
    columns = dict(query.selected_columns.items())
    ties = (columns[name] for name in ("run", "task_id", "map_index"))
    return _page(conn, query, columns | {"id": columns["run"]}, search, *ties), total


def hosts(conn: Connection, rows: Sequence[AnyRow]) -> dict[tuple[int, str, int, int], AnyRow]:
    """Return the tries of these task instances, and maybe others, by their keys."""
    key = attempts.c["run", "task_id", "map_index", "try_number"]
    query = select(*key, *attempts.c["host", "pid", "queued_at"])
    for column in list(key)[:3]:
        query = query.where(among(conn, column, {getattr(row, column.name) for row in rows}))
    return {(r.run, r.task_id, r.map_index, r.try_number): r for r in in_pages(conn, query)}


def find_xcoms(
    conn: Connection, search: Search, most: int, *, with_values: bool
) -> tuple[Sequence[AnyRow], int]:
    """Return a page of XComs and their number, or none if that is above `most`."""
    own = (tasks.c[name] == xcoms.c[name] for name in ("run", "task_id", "map_index"))
    columns = {
        **_OF_RUN,
        **{name: xcoms.c[name] for name in ("task_id", "map_index", "key")},
        "timestamp": func.coalesce(tasks.c.ended_at, tasks.c.started_at, runs.c.created_at),
    }
    source = runs.join(xcoms, xcoms.c.run == runs.c.id).outerjoin(tasks, and_(*own))
    query = _selecting(columns).select_from(source).where(tasks.c.dormant.is_not(True))
    query = query.where(*_where(conn, columns, search.filters))
    if (total := _count(conn, query, most + 1)) > most:
        return [], total
    query = query.add_columns(xcoms.c.value) if with_values else query
    ties = xcoms.c["run", "task_id", "map_index", "key"]
    return _page(conn, query, columns, search, *ties), total


def find_events(conn: Connection, search: Search) -> tuple[Sequence[AnyRow], int]:
    """Return a page of dataset events, and how many there are in all."""
    columns = {
        "id": events.c.id,
        "uri": events.c.uri,
        "timestamp": events.c.at,
        **{f"source_{name}": events.c[name] for name in ("dag_id", "run_id", "task_id")},
        "source_map_index": func.coalesce(events.c.map_index, -1),
    }
    query = _selecting(columns).add_columns(events.c.extra)
    query = query.where(*_where(conn, columns, search.filters))
    return _page(conn, query, columns, search, events.c.id), _count(conn, query)


def runs_given(conn: Connection, event_ids: Collection[int]) -> Sequence[AnyRow]:
    """Return each run that has one of these events, and whether it was the first to have it."""
    shown = _selecting(_run_columns(conn)).add_columns(runs.c.created_at)
    first = shown.add_columns(consumed_events.c.event_id, literal(True).label("is_first"))
    later = shown.add_columns(carried_events.c.event_id, literal(False).label("is_first"))
    first = first.where(consumed_events.c.run == runs.c.id)
    first = first.where(among(conn, consumed_events.c.event_id, event_ids))
    later = later.where(*CARRIED_TO, among(conn, carried_events.c.event_id, event_ids))
    return conn.execute(union_all(first, later)).all()


def first_and_last_events(
    conn: Connection, uris: Collection[str]
) -> dict[str, list[tuple[int, datetime]]]:
    """Return the id and the time of each dataset's first and last events, which may be one."""
    found: dict[str, list[tuple[int, datetime]]] = {}
    for end in (func.min, func.max):
        ids = select(end(events.c.id)).where(among(conn, events.c.uri, uris)).group_by(events.c.uri)
        for row in conn.execute(select(*events.c["uri", "id", "at"]).where(events.c.id.in_(ids))):
            found.setdefault(row.uri, []).append((row.id, row.at))
    return found
