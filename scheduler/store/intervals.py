"""Reads runs, events and late writes by the time that they cover, for `rules.intervals`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import TypeVar

import msgspec
from sqlalchemy import Connection, Table, bindparam, func, select, text, union_all

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.datasets import ALIAS_PREFIX
from dag_parser.spec.task import TaskSpec
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.intervals.records import LateWrite, Records, RunRecord, TaskRecord
from scheduler.rules.spans import END, Span, Spans, overlap
from scheduler.rules.states import RunState, TaskState
from scheduler.store.db import schema as s
from scheduler.store.db import span_index, tolerant_reads
from scheduler.store.db.batches import AnyRow, AnySelect, among, chunks
from scheduler.store.ingest import dags

T = TypeVar("T")

_SPANS = "spans", "data_interval_start", "data_interval_end"
_RUN = ("id", "run_id", "state", "logical_date", *_SPANS, *RunRecord._fields[5:])
_STATES = {state.value: state for state in RunState}


class _Tasks(msgspec.Struct):
    tasks: tuple[TaskSpec, ...] = ()


_heads, _tasks = msgspec.json.Decoder(DagSettings), msgspec.json.Decoder(_Tasks)


def data_graph(conn: Connection) -> DataGraph:
    """Return the graph of the live DAGs that read or write datasets."""
    rows = conn.execute(dags.live_with("outlets", "inlets", "datasets", "wait"))
    heads = list(tolerant_reads.each(_heads, [head for _, head in rows]))
    has_alias = any(uri.startswith(ALIAS_PREFIX) for head in heads for uri in head.outlets)
    return DataGraph(heads, aliased_outlets(conn) if has_alias else ())


def aliased_outlets(conn: Connection) -> list[tuple[str, str]]:
    """Return each DAG with each dataset that it has written through an alias, for some reader."""
    return [(dag_id, uri) for dag_id, uri in conn.execute(select(s.aliased_outlets))]


def _as_run(row: AnyRow) -> RunRecord:
    id_, run_id, state, date, spans, start, end, *rest = row
    covered = span_index.restored(spans, start, end)
    return RunRecord(id_, run_id, _STATES[state], date, covered, *rest)


def _as_write(row: AnyRow) -> LateWrite:
    id_, uri, spans, *rest = row
    return LateWrite(id_, uri, span_index.from_text(spans), *rest)


# Building a query takes far longer than running it, and most commands need none of these.


@cache
def _runs_query() -> AnySelect:
    return span_index.overlapping(s.runs, "dag_id", "data_interval_end", *_RUN)


@cache
def _events_query() -> AnySelect:
    columns = "id", *_SPANS, "dag_id", "run_id", "task_id"
    return span_index.overlapping(s.events, "uri", "data_interval_end", *columns)


@cache
def _writes_query() -> AnySelect:
    return span_index.overlapping(s.late_writes, "uri", "span_end", *LateWrite._fields)


@cache
def _unsuccessful_query() -> AnySelect:
    run = s.runs.c
    own = select(*run[*_RUN]).where(run.dag_id == bindparam("owner"))
    own = own.where(run.data_interval_end > bindparam("start"))
    failed = own.where(text(s.HAS_FAILED), run.ended_at.is_not(None))
    return select(union_all(failed, own.where(run.ended_at.is_(None))).subquery())


class StoredRecords(Records):
    """Reads a database's records. Damaged rows are left out, so that they stop no other DAG."""

    def __init__(
        self, conn: Connection, task_specs: Mapping[str, Sequence[TaskSpec]] | None = None
    ) -> None:
        self._conn, self._task_specs = conn, dict(task_specs or {})

    def _rows(
        self, query: AnySelect, owner: str, span: Span, as_: Callable[[AnyRow], T]
    ) -> list[T]:
        given, key = span_index.parameters(owner, span), query.selected_columns.id
        return tolerant_reads.rows(self._conn, query, key, as_, parameters=given)

    def runs(self, dag_id: str, span: Span) -> list[RunRecord]:
        return self._rows(_runs_query(), dag_id, span, _as_run)

    def unsuccessful_runs(self, dag_id: str, span: Span) -> list[RunRecord]:
        found = self._rows(_unsuccessful_query(), dag_id, span, _as_run)
        return [run for run in found if overlap(run.spans, [span])]

    def late_writes(self, uri: str, span: Span) -> list[LateWrite]:
        return self._rows(_writes_query(), uri, span, _as_write)

    def _events(self, uri: str, span: Span) -> list[tuple[AnyRow, Spans]]:
        return self._rows(_events_query(), uri, span, lambda r: (r, span_index.restored(*r[1:4])))

    def written(self, uri: str, span: Span) -> list[Span]:
        kept = (each for _, spans in self._events(uri, span) for each in spans)
        return [*kept, *self._stored_spans(s.pruned_spans, span, uri=uri)]

    def pruned_runs(self, dag_id: str, span: Span) -> list[Span]:
        return self._stored_spans(s.pruned_runs, span, dag_id=dag_id)

    def pruned_successes(self, dag_id: str, span: Span) -> list[Span]:
        return self._stored_spans(s.pruned_successes, span, dag_id=dag_id)

    def _stored_spans(self, table: Table, span: Span, **owner: str) -> list[Span]:
        start, end = table.c["span_start", "span_end"]
        query = select(start, end).filter_by(**owner).where(end > span[0], start < span[1])
        return [(start, end) for start, end in self._conn.execute(query)]

    def newest_events(self, uri: str, span: Span) -> list[int]:
        """Return the events that overlap a span, leaving out those that their task has repeated."""
        rows = sorted(row for row, spans in self._events(uri, span) if overlap(spans, [span]))
        return list({row[4:] if row.run_id else row.id: row.id for row in rows}.values())

    def pruned_ticks(self, dag_id: str, clock: str, span: Span) -> list[Span]:
        query = select(*s.pruned.c["first_tick", "last_tick"]).filter_by(dag_id=dag_id, clock=clock)
        rows = self._conn.execute(query.where(s.pruned.c.last_tick >= span[0]))
        return [(first, last) for first, last in rows]

    def tasks(self, runs: Collection[int]) -> dict[int, list[TaskRecord]]:
        def decode(row: AnyRow) -> tuple[int, TaskRecord]:
            return row[0], TaskRecord(row[1], TaskState(row[2]), *row[3:])

        found: dict[int, list[TaskRecord]] = {id_: [] for id_ in runs}
        for part in chunks(list(runs)):
            query = select(s.tasks.c.run, *s.tasks.c[*TaskRecord._fields]).where(
                among(self._conn, s.tasks.c.run, part), ~s.tasks.c.dormant
            )
            for run, task in tolerant_reads.rows(self._conn, query, s.tasks.c.run, decode):
                found[run].append(task)
        return found

    def emitted(self, dag_id: str, run_ids: Collection[str]) -> dict[str, set[tuple[str, str]]]:
        query = select(*s.events.c["run_id", "uri", "task_id"]).distinct().filter_by(dag_id=dag_id)
        found = defaultdict(set)
        for part in chunks(list(run_ids)):
            own = query.where(among(self._conn, s.events.c.run_id, part))
            for run_id, uri, task_id in self._conn.execute(own):
                found[run_id].add((uri, task_id))
        return found

    def have_succeeded(self, runs: Collection[int]) -> set[tuple[int, str]]:
        run, task_id = s.attempts.c["run", "task_id"]
        query = select(run, task_id).distinct().filter_by(state=TaskState.SUCCESS)
        parts = (query.where(among(self._conn, run, part)) for part in chunks(list(runs)))
        return {(id_, name) for part in parts for id_, name in self._conn.execute(part)}

    def task_specs(self, dag_ids: Collection[str]) -> Mapping[str, Sequence[TaskSpec]]:
        for part in chunks([name for name in dag_ids if name not in self._task_specs]):
            self._task_specs |= dict.fromkeys(part, ())
            query = select(s.dags.c.dag_id, s.versions.c.spec).where(
                s.versions.c.id == s.dags.c.version_id, among(self._conn, s.dags.c.dag_id, part)
            )
            for name, spec in self._conn.execute(query):
                self._task_specs[name] = (tolerant_reads.decoded(_tasks, spec) or _Tasks()).tasks
        return self._task_specs


@cache
def _last_ends_query() -> AnySelect:
    last = select(func.max(s.runs.c.data_interval_end)).where(s.runs.c.dag_id == s.dags.c.dag_id)
    scales = (span_index.at_scale(s.runs, n) for n in range(len(span_index.REACHES)))
    return select(s.dags.c.dag_id, *(last.where(each).scalar_subquery() for each in scales))


def last_ends(conn: Connection, dag_ids: Sequence[str]) -> dict[str, datetime | None]:
    """Return where the latest interval that has a run ends, for each of these DAGs."""

    def decode(row: AnyRow) -> tuple[str, datetime | None]:
        return row[0], max(filter(None, row[1:]), default=None)

    found: dict[str, datetime | None] = dict.fromkeys(dag_ids, END)  # if its rows are damaged
    for part in chunks(dag_ids):
        query = _last_ends_query().where(among(conn, s.dags.c.dag_id, part))
        found.update(tolerant_reads.rows(conn, query, s.dags.c.dag_id, decode))
    return found


def start_of_newest(conn: Connection, dag_id: str, count: int) -> datetime | None:
    """Return where the oldest of so many of a DAG's newest runs starts, if it has that many."""
    run = s.runs.c
    query = select(run.data_interval_start).filter_by(dag_id=dag_id).offset(count - 1).limit(1)
    query = query.order_by(run.logical_date.desc(), run.id.desc())
    return next(iter(tolerant_reads.rows(conn, query, run.id, lambda row: row[0])), None)


def date_beyond(conn: Connection, dag_ids: Sequence[str], after: datetime, count: int) -> datetime:
    """Return the logical date that follows so many of these DAGs' runs, or `END` if none does."""
    run = s.runs.c
    query = select(run.logical_date).where(
        among(conn, run.dag_id, dag_ids), run.logical_date > after
    )
    query = query.order_by(run.logical_date).offset(count).limit(1)
    return min([END, *tolerant_reads.rows(conn, query, run.id, lambda row: row[0])])


def next_started(conn: Connection, dag_id: str, after: datetime) -> RunRecord | None:
    """Return the DAG's first run of an interval after this instant, if that has ever started."""
    run = s.runs.c
    query = select(*run[*_RUN]).where(
        run.dag_id == dag_id, run.logical_date >= after, run.data_interval_end > after
    )
    query = query.where(run.span_scale.is_not(None)).order_by(run.logical_date, run.id).limit(1)
    found = tolerant_reads.rows(conn, query, run.id, _as_run)
    return found[0] if found and (found[0].started_at or found[0].ended_at) else None
