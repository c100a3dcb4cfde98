"""Starts the runs of DAGs that run once for each period that their datasets cover."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection

from dag_parser.spec.dag import DagSettings
from scheduler.loop.state import Dag, State
from scheduler.loop.transaction import Transaction
from scheduler.rules.containment import DATASETS, Owner
from scheduler.rules.datasets.lineage import scheduled_on
from scheduler.rules.intervals import periods
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.intervals.periods import Coverage
from scheduler.rules.runs.gate import Firing, period_run_id
from scheduler.rules.schedules.schedule import MICROSECOND, Schedule, Tick
from scheduler.rules.spans import Span, Spans
from scheduler.rules.states import RunType
from scheduler.store import backfills
from scheduler.store.datasets import pending_periods
from scheduler.store.db import schema
from scheduler.store.intervals import StoredRecords

_PAGE = 500  # periods of one DAG that a pass looks at


class PeriodCheck(NamedTuple):
    """A period that a live write has touched, and whether it is to run."""

    tick: Tick
    is_due: bool


def check(
    conn: Connection, graph: DataGraph, head: DagSettings, ticks: list[Tick]
) -> Iterator[PeriodCheck]:
    """Find which of these consecutive periods are covered, and have never had a run."""
    assert head.period and head.datasets
    condition, records = head.datasets.condition, StoredRecords(conn)
    start, end = ticks[0].spans[0][0], ticks[-1].at
    # Writes mostly come in order, so a look at a period's end saves reading all of it each time.
    last = end - MICROSECOND, end
    if len(ticks) == 1 and Coverage(graph, records, last).gaps(condition, [last]):
        return iter([PeriodCheck(ticks[0], False)])
    done = backfills.existing(conn, head.dag_id, head.period, ticks)
    coverage = Coverage(graph, records, (start, end))
    return (
        PeriodCheck(tick, tick.at not in done and not coverage.gaps(condition, tick.spans))
        for tick in ticks
    )


def input_events(conn: Connection, head: DagSettings, spans: Spans) -> tuple[int, ...]:
    """Return the events that a run for these spans gets: those of its datasets that overlap."""
    records, uris = StoredRecords(conn), set(scheduled_on(head))
    ids = {id_ for uri in uris for span in spans for id_ in records.newest_events(uri, span)}
    return tuple(sorted(ids))


class Periods:
    """Keeps the periods that live writes have touched, and fires those that are then covered."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.schedules: dict[Dag, Schedule] = {}  # of the live DAGs that have periods

    def subscribe(self, tx: Transaction, dag: Dag) -> None:
        """Follow the DAG's current definition."""
        schedule = periods.schedule_of(dag.stored.head)
        if schedule and not dag.stored.retired_at:
            self.schedules[dag] = schedule
        else:
            self.schedules.pop(dag, None)
            _forget(tx, dag, list(dag.pending_periods))

    def restore(self, tx: Transaction) -> None:
        """Read every DAG's pending periods, during a rebuild."""
        owners = {dag.dag_id: Owner.trigger(dag.dag_id, DATASETS) for dag in self.schedules}
        load = partial(pending_periods.load, tx.conn)
        for name, own in tx.load(
            "loading its periods", self._state.without_set_aside(owners), load
        ):
            self._state.dags[name].pending_periods = own

    def note_writes(self, tx: Transaction, writes: Iterable[tuple[str, Spans]]) -> None:
        """Have the periods that these live writes of datasets touch looked at."""
        for uri, spans in writes if self.schedules else ():
            for dag in map(self._state.dags.__getitem__, self._state.data.readers(uri)):
                if spans and dag in self.schedules and uri in scheduled_on(dag.stored.head):
                    owner = Owner.trigger(dag.dag_id, DATASETS)
                    mark = partial(self.mark_pending, tx, dag, spans)
                    tx.step("delivering an event", owner, mark)

    def mark_pending(self, tx: Transaction, dag: Dag, spans: Spans) -> None:
        """Have one DAG's periods that overlap these spans looked at."""
        for span in {periods.widened(self.schedules[dag], span) for span in spans}:
            _remember(tx, dag, span)
        self._state.mark_dag_dirty(dag)

    def fire(self, tx: Transaction, dag: Dag, run_slots: int) -> list[Firing]:
        """Return a firing for each pending period that is covered, oldest first."""
        due: list[Tick] = []
        head, room = dag.stored.head, _PAGE
        while dag.pending_periods and len(due) < run_slots and room > 0:
            span = min(dag.pending_periods)
            ticks = list(islice(self.schedules[dag].ticks_over(span), room))
            done, is_whole = span[0], len(ticks) < room
            room -= len(ticks) or 1
            tx.flush()
            for tick, is_due in check(tx.conn, self._state.data, head, ticks) if ticks else ():
                if len(due) == run_slots:
                    is_whole = False
                    break
                done = tick.at
                due += [tick] if is_due and tick not in due else []
            _forget(tx, dag, [span])
            if not is_whole and done < span[1]:
                _remember(tx, dag, (done, span[1]))
        if dag.pending_periods and len(due) < run_slots:
            self._state.mark_dag_dirty(dag)
        return [_firing(tx.conn, head, tick) for tick in due]


def _firing(conn: Connection, head: DagSettings, tick: Tick) -> Firing:
    assert head.period
    name = head.dag_id, DATASETS, RunType.DATASET, period_run_id(head.period, tick)
    events, reason = input_events(conn, head, tick.spans), f"its datasets cover the {head.period}"
    return Firing(*name, tick.dates, head.period, tick.at, event_ids=events, reason=reason)


def _remember(tx: Transaction, dag: Dag, span: Span) -> None:
    if span not in dag.pending_periods:
        dag.pending_periods.add(span)
        tx.changes.append(schema.pending_periods, pending_periods.row_of(dag.dag_id, span))


def _forget(tx: Transaction, dag: Dag, spans: list[Span]) -> None:
    for span in spans:
        dag.pending_periods.remove(span)
        tx.changes.delete(schema.pending_periods, **pending_periods.row_of(dag.dag_id, span))
    if spans:
        tx.flush()  # since the buffer would delete a row that is added again in this pass
