"""Records the writes that can make an interval stale: those to a time that has a reader's run."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection

from scheduler.loop.backfills.unattended import UnattendedRepairs
from scheduler.loop.state import Dag, State, TaskInstance
from scheduler.loop.transaction import Transaction
from scheduler.rules.intervals.records import LateWrite
from scheduler.rules.intervals.staleness import PAST
from scheduler.rules.spans import BEGINNING, Spans
from scheduler.store import intervals
from scheduler.store.db import schema, span_index, stored_settings
from scheduler.store.db.stored_settings import StoredSetting


class LateWrites:
    """Numbers and stores late writes. Data that arrives in order costs it no statement."""

    def __init__(self, state: State, unattended: UnattendedRepairs) -> None:
        self._state, self._unattended = state, unattended

    def restore(self, conn: Connection) -> None:
        """Read the last number that was given out, and what aliases stand for, in a rebuild."""
        for dag_id, uri in intervals.aliased_outlets(conn):
            self._state.data.add_aliased(dag_id, uri)
        self._state.last_write = int(stored_settings.read(conn, StoredSetting.LAST_WRITE) or 0)

    def add_outside(self, tx: Transaction, uri: str, spans: Spans, at: datetime) -> None:
        """Take note of a write that no task has made."""
        if spans and (readers := self._late_for(tx, uri, spans, None)) is not None:
            self._store(tx, LateWrite(0, uri, spans, at), readers)

    def add(
        self, tx: Transaction, ti: TaskInstance, uris: Collection[str], repair: int | None
    ) -> None:
        """Take note of a task's success, and of what it wrote. `repair` is the one that ran it."""
        row = ti.run.row
        self._note_aliased(tx, row.dag_id, uris)
        if not (uris or ti.spec.depends_on_past) or not (spans := row.covered):
            return
        write = LateWrite(0, "", spans, tx.now, row.dag_id, row.run_id, ti.task.task_id, repair)
        for uri in uris:
            if (readers := self._late_for(tx, uri, spans, row.dag_id)) is not None:
                self._store(tx, write._replace(uri=uri), readers)
        if ti.spec.depends_on_past:
            self._add_past(tx, ti, write)

    def _note_aliased(self, tx: Transaction, dag_id: str, uris: Collection[str]) -> None:
        """Record that a DAG writes these through an alias, unless they have no readers."""
        graph = self._state.data
        for uri in uris if graph.has_alias(dag_id) else ():
            if graph.readers(uri) and dag_id not in graph.writers(uri):
                graph.add_aliased(dag_id, uri)
                tx.changes.append(schema.aliased_outlets, {"dag_id": dag_id, "uri": uri})

    def _add_past(self, tx: Transaction, ti: TaskInstance, write: LateWrite) -> None:
        """Record the success of a task with `depends_on_past`, if the next run has started."""
        dag, end = self._state.dag_of(ti.run.row), write.spans[-1][1]
        self._load_last_ends(tx, [dag])
        if dag.last_end and dag.last_end > end and not self._next_run_waits(dag, ti, end):
            tx.flush()
            if following := intervals.next_started(tx.conn, dag.dag_id, end):
                own = write._replace(uri=PAST + dag.dag_id, spans=following.spans)
                self._store(tx, own, [dag])

    def _next_run_waits(self, dag: Dag, ti: TaskInstance, start: datetime) -> bool:
        """Return whether the run from `start` has yet to begin this task, as in a catchup."""
        if ti.run.row.backfill_id or ti.task.try_number > 1:
            return False
        for row in (*dag.running.values(), *dag.blocked.values()):
            if row.data_interval_end > start and (spans := row.covered) and spans[0][0] == start:
                run = self._state.runs.get(row.id)
                own = run.progress.tasks.get(ti.task.task_id, {}) if run else {}
                return not any(task.started_at for task in own.values())
        return False

    def _late_for(
        self, tx: Transaction, uri: str, spans: Spans, writer: str | None
    ) -> list[Dag] | None:
        """Return the DAGs that may have read these spans, or None if the write is not late."""
        state = self._state
        readers = [state.dags[name] for name in state.data.readers(uri)]
        self._load_last_ends(tx, readers)
        start, end = spans[0]
        late = [
            dag
            for dag in readers  # for a DAG that reads its own outlet, only later times count
            if (dag.last_end or BEGINNING) > (end if dag.dag_id == writer else start)
        ]
        has_unknown_readers = any(owner.kind == "definition" for owner in state.set_aside)
        return late if late or has_unknown_readers else None

    def _load_last_ends(self, tx: Transaction, dags: Sequence[Dag]) -> None:
        if unknown := [dag.dag_id for dag in dags if dag.last_end is None]:
            tx.flush()
            for name, end in intervals.last_ends(tx.conn, unknown).items():
                self._state.dags[name].last_end = end or BEGINNING

    def _store(self, tx: Transaction, write: LateWrite, readers: Sequence[Dag]) -> None:
        self._state.last_write = number = self._state.last_write + 1
        end = write.spans[-1][1]
        index = {"span_scale": span_index.scale_of(write.spans, end), "span_end": end}
        own = {"id": number, "spans": span_index.as_text(write.spans)}
        tx.changes.append(schema.late_writes, write._asdict() | own | index)
        tx.changes.put(schema.facts, {"name": StoredSetting.LAST_WRITE, "value": str(number)})
        for dag in readers:
            self._unattended.check(dag, tx.now)
