"""The context's `dag_run`, and the records of task instances that it gives."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, cast

from msgspec.structs import replace

from dag_parser.runtime.context.task_key import BaseTaskInstance
from dag_parser.sdk.context import BaseTaskContext, running_context
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.orm_columns import HasColumns
from dag_parser.sdk.sensors.other_runs import (
    AIRFLOW_STATES,
    EARLIEST,
    LATEST,
    RUN_STATES,
    RUNS_PER_PAGE,
    all_runs,
)
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.spec.attempt import RunInfo
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import FindRuns, RunView, TaskView
from dag_parser.timetables import parse_instant
from dag_parser.timetables.partitions import partition_at

_DATES = {
    "logical_date": "logical_date",
    "execution_date": "logical_date",
    "data_interval_start": "data_interval_start",
    "data_interval_end": "data_interval_end",
    "start_date": "started_at",
}
_KEYS = ("conf", "dag_id", "run_id", "run_type", *_DATES)
# Airflow's words for the types of runs and the states of tasks, where they differ from dagbeat's.
_AIRFLOW_TERMS = AIRFLOW_STATES | {"triggered": "manual"}
_TERMS: dict[DialectName, Mapping[str, str | None]] = {
    "dagbeat": {},
    "airflow2": _AIRFLOW_TERMS | {"dataset": "dataset_triggered"},
    "airflow3": _AIRFLOW_TERMS | {"dataset": "asset_triggered"},
}


def as_pendulum(instant: datetime, zone: tzinfo) -> datetime:
    """Return an instant as a pendulum datetime in the zone, which is how Airflow gives dates."""
    import pendulum

    return pendulum.instance(instant.astimezone(zone))


@dataclass(frozen=True, slots=True)
class TaskRecord(BaseTaskInstance):
    """The state of one of a run's task instances, at the time when it was looked up."""

    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    state: str | None
    try_number: int
    start_date: datetime | None
    end_date: datetime | None
    dag_run: DagRun = field(repr=False, compare=False)

    @property
    def logical_date(self) -> Any:
        """The logical date of its run."""
        return self.dag_run.logical_date

    execution_date = logical_date

    @property
    def task(self) -> BaseOperator:
        """Its operator. This raises for a task of another DAG, whose file is not loaded."""
        return self.dag_run.get_dag().get_task(self.task_id)

    def xcom_pull(self, *arguments: Any, **options: Any) -> Any:
        """Pull an XCom from this record's run, with the arguments of `ti.xcom_pull`."""
        return self.dag_run._context["ti"].xcom_pull(
            *arguments, **{"dag_id": self.dag_id, "run_id": self.run_id} | options
        )


class DagRun(Mapping[str, Any], metaclass=HasColumns):
    """A run as a task sees it, read by attribute or by key: `dag_run.conf`, `dag_run["conf"]`."""

    def __init__(
        self, run: RunInfo | RunView, conf: dict[str, Any], context: BaseTaskContext
    ) -> None:
        self.conf = conf
        self.dag = context.dag if run.dag_id == context.dag.dag_id else None
        self.dag_id = run.dag_id
        self.run_id = run.run_id
        self._run = run
        self._context = context
        self.run_type = self._term(run.run_type)
        self.external_trigger = run.run_type in ("manual", "triggered")

    @classmethod
    def find(
        cls,
        dag_id: str | Iterable[str] | None = None,
        run_id: str | Iterable[str] | None = None,
        execution_date: datetime | Iterable[datetime] | None = None,
        state: str | None = None,
        external_trigger: bool | None = None,
        no_backfills: bool = False,
        run_type: str | None = None,
        session: object = None,
        execution_start_date: datetime | None = None,
        execution_end_date: datetime | None = None,
        *,
        logical_date: datetime | Iterable[datetime] | None = None,
        logical_start_date: datetime | None = None,
        logical_end_date: datetime | None = None,
    ) -> list[DagRun]:
        """Return the matching runs by logical date. It works only in a task, with no `session`."""
        context = running_context("DagRun.find")
        if not dag_id:
            raise DefinitionError("DagRun.find needs a dag_id, or a list of them.")
        first = parse_instant(execution_start_date or logical_start_date or EARLIEST, UTC)
        last = parse_instant(execution_end_date or logical_end_date or LATEST, UTC)
        dates = [parse_instant(date, UTC) for date in _listed(execution_date or logical_date)]
        spans = [(date, date) for date in dates if first <= date <= last]
        states = tuple(ours for ours in RUN_STATES if state in (ours, _AIRFLOW_TERMS.get(ours)))
        runs = [
            cls(view, json.loads(view.conf), context)
            for name in _listed(dag_id)
            for wanted in _listed(run_id) or [None]
            for span in (spans if dates else [(first, last)])
            if states or not state
            for view in all_runs(
                context.supervisor, FindRuns(dag_id=name, run_id=wanted, dated=span, states=states)
            )
        ]
        return [
            run
            for run in sorted(runs, key=lambda run: run._run.logical_date)
            if external_trigger in (None, run.external_trigger)
            and run_type in (None, run.run_type)
            and not (no_backfills and run.is_backfill)
        ]

    def __getattr__(self, name: str) -> Any:
        if name in _DATES:
            return self._dated(getattr(self._run, _DATES[name]))
        known = ", ".join(sorted({*_KEYS, "state", "end_date", "run_after", "get_task_instances"}))
        raise AttributeError(f"dag_run has no {name!r}. It has {known}.")

    @property
    def id(self) -> int:
        """The run's number in the database, which is not its `run_id`."""
        return self._view().number

    @property
    def state(self) -> str | None:
        """The current state of the task's own run, or another's state when it was looked up."""
        return self._term(self._view().state)

    @property
    def end_date(self) -> datetime | None:
        """The time at which the run ended, or None if it has not."""
        return self._dated(self._view().ended_at)

    @property
    def run_after(self) -> datetime | None:
        """The time at which the run became due."""
        run = self._run
        by_clock = run.run_type in ("scheduled", "backfill")
        end = run.data_interval_end
        tick = self.dag._tick_of(run.logical_date, end) if self.dag else end
        return self._dated(tick if by_clock else run.started_at)

    @property
    def partition_key(self) -> str | None:
        """The key of its partition, if its DAG is on one of Airflow's partition timetables."""
        return found[0] if (found := self._partition()) else None

    @property
    def partition_date(self) -> datetime | None:
        """The date of the partition that `partition_key` names, or None if there is none."""
        return self._dated(found[1]) if (found := self._partition()) else None

    def _partition(self) -> tuple[str, datetime] | None:
        if self.dag is None:
            raise DefinitionError(
                f"The partitions of another DAG's runs are not known here. Use the "
                f"data_interval_start of the run of {self.dag_id!r}."
            )
        own: RunInfo = self._context["dag_run"]._run
        run = self._run
        return partition_at(own.partitioning, run.data_interval_start, run.data_interval_end)

    @property
    def is_backfill(self) -> bool:
        """Whether a backfill created the run."""
        return self._run.run_type == "backfill"

    @property
    def consumed_asset_events(self) -> list[Any]:
        """The dataset events that started the running task's own run, as one list."""
        by_uri = self._context["triggering_dataset_events"]
        return [event for events in by_uri.values() for event in events]

    consumed_dataset_events = consumed_asset_events

    def get_state(self) -> str | None:
        """Return `state`, for code that calls Airflow's method."""
        return self.state

    def get_dag(self) -> DAG:
        """Return the run's DAG. Raise if it is not the running task's, since no other is loaded."""
        if self.dag is None:
            raise DefinitionError(f"DAG {self.dag_id!r} is not this task's, so it is not loaded.")
        return self.dag

    def get_task_instances(
        self, state: str | Iterable[str | None] | None = None, session: object = None
    ) -> list[TaskRecord]:
        """Return all of the run's task instances, or those in the given states."""
        wanted = [state] if isinstance(state, str) else list(state or ())
        records = map(self._record, self._view(with_tasks=True).tasks)
        return [record for record in records if not wanted or record.state in wanted]

    task_instances = property(get_task_instances)

    def get_task_instance(
        self, task_id: str, session: object = None, *, map_index: int = -1
    ) -> TaskRecord | None:
        """Return a task instance's current record, or None. A mapped one needs its `map_index`."""
        key = task_id, map_index
        return next((t for t in self.get_task_instances() if (t.task_id, t.map_index) == key), None)

    def get_previous_dagrun(self, state: str | None = None) -> DagRun | None:
        """Return the run with the latest logical date before this one's."""
        dated = EARLIEST, self._run.logical_date - timedelta(microseconds=1)
        request = FindRuns(dag_id=self.dag_id, dated=dated, states=(state,) if state else ())
        for view in self._context.supervisor.ask(request) or ():
            return DagRun(view, json.loads(view.conf), self._context)
        return None

    def _newest_successful_interval(self) -> DagRun | None:
        """Return the earlier successful run whose data interval ends last.

        A manual run covers the last complete interval, so it can be dated after a scheduled run and
        yet cover an earlier interval. No run before the last scheduled one can cover a later one.
        """
        dated = EARLIEST, self._run.logical_date - timedelta(microseconds=1)
        request = FindRuns(dag_id=self.dag_id, dated=dated, states=("success",))
        for limit in (1, 32, RUNS_PER_PAGE):
            views = self._context.supervisor.ask(replace(request, limit=limit)) or []
            if len(views) < limit or any(v.run_type in ("scheduled", "backfill") for v in views):
                break
        view = max(reversed(views), key=lambda view: view.data_interval_end, default=None)
        return DagRun(view, json.loads(view.conf), self._context) if view else None

    def _view(self, with_tasks: bool = False) -> RunView:
        if isinstance(self._run, RunView) and not with_tasks:
            return self._run
        request = FindRuns(dag_id=self.dag_id, run_id=self.run_id, with_tasks=with_tasks)
        for view in self._context.supervisor.ask(request) or ():
            return view
        raise LookupError(f"The run {self.run_id!r} has been pruned.")

    def _record(self, task: TaskView) -> TaskRecord:
        name = self.dag_id, self.run_id, task.task_id, task.map_index
        start, end = self._dated(task.started_at), self._dated(task.ended_at)
        return TaskRecord(*name, self._term(task.state), task.try_number, start, end, self)

    def _dated(self, instant: datetime | None) -> datetime | None:
        return instant and as_pendulum(instant, self._context.zone)

    def _term(self, ours: str) -> str | None:
        return _TERMS[self._context.dag.dialect_name].get(ours, ours)

    def __getitem__(self, key: str) -> Any:
        if key not in _KEYS:
            raise KeyError(key)
        return getattr(self, key)

    def __iter__(self) -> Iterator[str]:
        return iter(_KEYS)

    def __len__(self) -> int:
        return len(_KEYS)

    def __repr__(self) -> str:
        return f"<DagRun {self.dag_id} {self.run_id}>"


def look_up_task(
    task: BaseOperator,
    execution_date: datetime | None = None,
    run_id: str | None = None,
    *,
    map_index: int = -1,
) -> TaskRecord:
    """Return a task's record in the run with that date or id, or else a record with no state."""
    running_context("TaskInstance(...)")
    for run in DagRun.find(task.dag_id, run_id, execution_date) if execution_date or run_id else ():
        if record := run.get_task_instance(task.task_id, map_index=map_index):
            return record
    name = str(task.dag_id), run_id or "", task.task_id, map_index
    return TaskRecord(*name, None, 0, None, None, cast(DagRun, None))


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | datetime) else list(value or ())
