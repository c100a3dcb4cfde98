"""The run, as a task sees it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, Any

from dag_parser.dynamic import DAG
from dag_parser.running.task_instance import log_command
from dag_parser.spec.attempt import RunInfo
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.questions import FindRuns, RunView, TaskView

if TYPE_CHECKING:
    from dag_parser.running.context import TaskContext

_DATES = {
    "logical_date": "logical_date",
    "execution_date": "logical_date",
    "data_interval_start": "data_interval_start",
    "data_interval_end": "data_interval_end",
    "start_date": "started_at",
}
_KEYS = ("conf", "dag_id", "run_id", "run_type", *_DATES)
_EARLIEST = datetime.fromisoformat("0001-01-02T00:00Z")

# Airflow's words for the types of runs and the states of tasks, where they are not ours.
_AIRFLOWS = {
    "triggered": "manual",
    "pending": None,
    "retrying": "up_for_retry",
    "waiting": "deferred",
    "cancelled": "failed",
}
_WORDS: dict[DialectName, Mapping[str, str | None]] = {
    "dagbeat": {},
    "airflow2": _AIRFLOWS | {"dataset": "dataset_triggered"},
    "airflow3": _AIRFLOWS | {"dataset": "asset_triggered"},
}


def as_pendulum(instant: datetime, zone: tzinfo) -> datetime:
    import pendulum

    return pendulum.instance(instant.astimezone(zone))


@dataclass(frozen=True, slots=True)
class TaskRecord:
    """Where one of a run's tasks stood when it was asked about."""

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
        return self.dag_run.logical_date

    execution_date = logical_date

    @property
    def log_url(self) -> str:
        return log_command(self.dag_id, self.run_id, self.task_id)

    def xcom_pull(self, *arguments: Any, **options: Any) -> Any:
        """From this task's run."""
        return self.dag_run._context["ti"].xcom_pull(
            *arguments, **{"run_id": self.run_id} | options
        )

    @property
    def duration(self) -> float | None:
        start, end = self.start_date, self.end_date
        return (end - start).total_seconds() if start and end else None

    def current_state(self) -> str | None:
        return self.state


class DagRun(Mapping[str, Any]):
    """Read by attribute or by key: `dag_run.conf`, `dag_run.get("conf")`."""

    def __init__(self, run: RunInfo | RunView, conf: dict[str, Any], context: TaskContext) -> None:
        self.conf = conf
        self.dag = context.dag
        self.dag_id = run.dag_id
        self.run_id = run.run_id
        self._run = run
        self._context = context
        self.run_type = self._word(run.run_type)
        self.external_trigger = run.run_type in ("manual", "triggered")

    def __getattr__(self, name: str) -> Any:
        if name in _DATES:
            return self._context.dated(getattr(self._run, _DATES[name]))
        known = ", ".join(sorted({*_KEYS, "state", "end_date", "run_after", "get_task_instances"}))
        raise AttributeError(f"dag_run has no {name!r}. It has {known}.")

    @property
    def id(self) -> int:
        return self._view().number

    @property
    def state(self) -> str | None:
        return self._word(self._view().state)

    @property
    def end_date(self) -> datetime | None:
        return self._context.dated(self._view().ended_at)

    @property
    def run_after(self) -> datetime | None:
        """When it became due."""
        run = self._run
        by_clock = run.run_type in ("scheduled", "backfill")
        return self._context.dated(
            self.dag._tick_of(run.logical_date, run.data_interval_end)
            if by_clock
            else run.started_at
        )

    @property
    def is_backfill(self) -> bool:
        return self._run.run_type == "backfill"

    @property
    def consumed_asset_events(self) -> list[Any]:
        by_uri = self._context["triggering_dataset_events"]
        return [event for events in by_uri.values() for event in events]

    consumed_dataset_events = consumed_asset_events

    def get_state(self) -> str | None:
        return self.state

    def get_dag(self) -> DAG:
        return self.dag

    def get_task_instances(
        self, state: str | Iterable[str | None] | None = None
    ) -> list[TaskRecord]:
        """All of the run's tasks, or those in the given states."""
        wanted = [state] if isinstance(state, str) else list(state or ())
        records = map(self._record, self._view(with_tasks=True).tasks)
        return [record for record in records if not wanted or record.state in wanted]

    def get_task_instance(self, task_id: str, *, map_index: int = -1) -> TaskRecord | None:
        key = task_id, map_index
        return next((t for t in self.get_task_instances() if (t.task_id, t.map_index) == key), None)

    def get_previous_dagrun(self, state: str | None = None) -> DagRun | None:
        """The run with the latest logical date before this one's."""
        dated = _EARLIEST, self._run.logical_date - timedelta(microseconds=1)
        question = FindRuns(dag_id=self.dag_id, dated=dated, states=(state,) if state else ())
        for view in self._context.supervisor.ask(question) or ():
            return DagRun(view, json.loads(view.conf), self._context)
        return None

    def _view(self, with_tasks: bool = False) -> RunView:
        if isinstance(self._run, RunView) and not with_tasks:
            return self._run
        question = FindRuns(dag_id=self.dag_id, run_id=self.run_id, with_tasks=with_tasks)
        for view in self._context.supervisor.ask(question) or ():
            return view
        raise LookupError(f"The run {self.run_id!r} has been pruned.")

    def _record(self, task: TaskView) -> TaskRecord:
        name = self.dag_id, self.run_id, task.task_id, task.map_index
        start, end = self._context.dated(task.started_at), self._context.dated(task.ended_at)
        return TaskRecord(*name, self._word(task.state), task.try_number, start, end, self)

    def _word(self, ours: str) -> str | None:
        return _WORDS[self.dag.dialect_name].get(ours, ours)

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
