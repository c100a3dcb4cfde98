"""Copies one DAG's runs from Airflow, with their tasks and XComs, a page at a time."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from dag_parser.sdk.xcom import serialization
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.json_values import to_json
from dag_parser.spec.limits import MAX_CONF_BYTES
from dag_parser.timetables import bounded
from scheduler.rules.runs.airflow_import import (
    AirflowRun,
    HistoryImport,
    RunIdentity,
    run_state,
    task_state,
)
from scheduler.rules.schedules.schedule import SCHEDULE
from scheduler.rules.states import TASK_FINISHED, RunState, TaskState
from scheduler.rules.tasks.progress import UNMAPPED, Task
from scheduler.store import airflow_import, pruning
from scheduler.store.airflow_database import AirflowDatabase, decoded
from scheduler.store.db import schema
from scheduler.store.db.batches import AnyRow, insert_new
from scheduler.store.db.write_buffer import as_row
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow

_WAS_PAUSED = "It was unfinished in Airflow, where its DAG was paused."
# Airflow puts this key in the JSON of a Python object, which only Airflow can rebuild.
_SERIALIZED_OBJECT_KEY = '"__classname__":'


@dataclass(slots=True)
class DagReport:
    """What an import did with one DAG's history."""

    dag_id: str
    paused: bool = False
    added: int = 0
    updated: int = 0  # imported before, and changed in Airflow since
    kept: int = 0  # in dagbeat already, and left as they are
    queued: int = 0  # of those added or updated: unfinished, so dagbeat will finish them
    cancelled: int = 0  # unfinished, in a paused DAG
    tasks: int = 0
    xcoms: int = 0
    unreadable: int = 0  # confs and XComs that are not JSON data, or too large
    out_of_range: int = 0  # runs left out for their dates
    gaps: int = 0  # ticks between Airflow's runs that catchup will run
    next_tick: datetime | None = None


@dataclass
class RunCopier:
    """Copies the runs of `dag`, and adds what it did to `counts`."""

    airflow: AirflowDatabase
    conn: Connection
    dag: StoredDag
    counts: DagReport
    paused_there: bool
    now: datetime
    dry_run: bool

    def copy(self) -> HistoryImport:
        """Copy every run, and return what their ticks show of where the schedule goes on."""
        dag_id = self.counts.dag_id
        last = self.airflow.last_scheduled(dag_id)
        history = HistoryImport(self.dag.schedule, last, has_every_run=self.airflow.has_every_run)
        for page in self.airflow.runs(dag_id):
            usable = [run for run in page if _is_in_range(run)]
            self.counts.out_of_range += len(page) - len(usable)
            self._copy_page([(run, history.identify(run)) for run in usable])
        return history

    def _copy_page(self, page: list[tuple[AirflowRun, RunIdentity]]) -> None:
        counts = self.counts
        existing = airflow_import.existing(
            self.conn, counts.dag_id, [identity.run_id for _, identity in page]
        )
        new: dict[str, RunRow] = {}
        numbers, outdated = [], []
        for theirs, identity in page:
            state = run_state(theirs.state, paused=self.paused_there)
            if (before := existing.get(identity.run_id)) is None:
                counts.added += 1
            elif _is_outdated(before, theirs, state):
                counts.updated += 1
                outdated.append(before.id)
            else:
                counts.kept += 1
                continue
            counts.queued += state == RunState.QUEUED
            counts.cancelled += state == RunState.CANCELLED
            new[theirs.run_id] = self._row(theirs, identity, state)
            numbers.append(theirs.id)
        if not self.dry_run:
            pruning.delete_runs(self.conn, outdated)
            dag_runs.create(self.conn, list(new.values()))
            # A run gets no id if it was imported under another name, before its schedule changed.
            refused = sum(not run.id for run in new.values())
            counts.added, counts.kept = counts.added - refused, counts.kept + refused
            new = {name: run for name, run in new.items() if run.id}
        if new:
            again = self._tasks_to_redo(new)
            self._copy_tasks(new, again)
            self._copy_xcoms(new, numbers, again)

    def _row(self, theirs: AirflowRun, identity: RunIdentity, state: RunState) -> RunRow:
        conf = self._json(theirs.conf, partial(to_json, limit=MAX_CONF_BYTES)) or ""
        created_at = theirs.queued_at or theirs.start_date or theirs.logical_date
        run = RunRow(
            self.counts.dag_id,
            identity.run_id,
            identity.run_type,
            state,
            SCHEDULE if identity.tick else None,
            identity.tick,
            *identity.dates,
            conf if conf.startswith("{") else "{}",
            None,
            created_at,
            origin=airflow_import.ORIGIN + theirs.run_id,
        )
        schedule = self.dag.schedule if identity.tick else None
        run.cover(run.dates.spans or (schedule.spans_by(run.data_interval_end) if schedule else ()))
        # An unfinished run gets no start time, so that the wait counts against no timeout.
        if state.finished:
            run.started_at = theirs.start_date
            run.ended_at = theirs.end_date or theirs.start_date or created_at
        if state == RunState.CANCELLED:
            run.ended_at, run.error = self.now, _WAS_PAUSED
        return run

    def _tasks_to_redo(self, new: Mapping[str, RunRow]) -> set[tuple[str, str]]:
        """Return the run id and task id of each task that has an unfinished instance.

        Airflow does not store a mapped instance's arguments, so all of that task runs again.
        """
        unfinished = [name for name, run in new.items() if run.state == RunState.QUEUED]
        return {
            (row.run_id, row.task_id)
            for page in (self.airflow.tasks(self.counts.dag_id, unfinished) if unfinished else ())
            for row in page
            if task_state(row.state, RunState.QUEUED) == TaskState.PENDING
        }

    def _copy_tasks(self, new: Mapping[str, RunRow], again: set[tuple[str, str]]) -> None:
        for page in self.airflow.tasks(self.counts.dag_id, new):
            rows = []
            for name, task_id, map_index, theirs, tries, started_at, ended_at in page:
                task = Task(task_id, map_index, try_number=tries or 0)
                if (name, task_id) in again:
                    task.dormant = map_index != UNMAPPED
                elif (state := task_state(theirs, new[name].state)) in TASK_FINISHED:
                    task.state, task.started_at, task.ended_at = state, started_at, ended_at
                else:
                    continue
                rows.append(as_row(task, run=new[name].id))
            self.counts.tasks += len(rows)
            if not self.dry_run:
                insert_new(self.conn, schema.tasks, rows)

    def _copy_xcoms(
        self, new: Mapping[str, RunRow], numbers: list[int], again: set[tuple[str, str]]
    ) -> None:
        for page in self.airflow.xcoms(numbers):
            rows = [
                {"run": new[name].id, "task_id": task, "map_index": at, "key": key, "value": text}
                for name, task, at, key, stored in page
                if name in new and (name, task) not in again
                if (text := self._json(stored, serialization.encode))
            ]
            self.counts.xcoms += len(rows)
            if not self.dry_run:
                insert_new(self.conn, schema.xcoms, rows)

    def _json(self, stored: object, encode: Callable[[object, str], str]) -> str | None:
        with suppress(ValueError, DefinitionError):
            if _SERIALIZED_OBJECT_KEY not in (text := encode(decoded(stored), "It")):
                return text
        self.counts.unreadable += 1
        return None


def _is_in_range(run: AirflowRun) -> bool:
    return all(bounded(value) == value for value in run if isinstance(value, datetime))


def _is_outdated(before: AnyRow, theirs: AirflowRun, state: RunState) -> bool:
    """Return whether to replace an earlier import's copy. One that dagbeat changed stays."""
    if before.origin != airflow_import.ORIGIN + theirs.run_id or not before.untouched:
        return False
    if state in (RunState.SUCCESS, RunState.FAILED):
        return bool(before.state != state or theirs.end_date not in (None, before.ended_at))
    return True  # its tasks may have moved on
