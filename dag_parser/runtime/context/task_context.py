"""The context that a task is given, and the tables that say how each of its keys is computed."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property
from typing import Any, NoReturn

from dag_parser.runtime.context.dag_run import DagRun, as_pendulum
from dag_parser.runtime.context.dataset_events import InletEvents, OutletEvents, TriggeringEvents
from dag_parser.runtime.context.task_instance import PushedXComs, TaskInstance
from dag_parser.sdk.context import BaseTaskContext
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.params import defaults_of
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.templates import macros
from dag_parser.sdk.templates.var_and_conn import CONNECTIONS, VARIABLES, NoSuchName
from dag_parser.spec.attempt import Assignment, memo_of
from dag_parser.spec.dag import partition_label
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.task_requests import DigestKey, FindRuns, Supervisor, TriggerEvents


class TaskContext(BaseTaskContext):
    """A task's context. Each value is computed when it is first read, since most never are."""

    def __init__(
        self, dag: DAG, task: BaseOperator, assignment: Assignment, supervisor: Supervisor
    ) -> None:
        self.dag = dag
        self.task = task
        self.assignment = assignment
        self.run = assignment.run
        self.supervisor = supervisor
        self.xcoms: PushedXComs = PushedXComs()
        self._values: dict[str, Any] = {}
        self._makers = _MAKERS
        self._parent: TaskContext | None = None
        self._listed = _LISTED[dag.dialect_name]
        self.zone: tzinfo = UTC if dag.dialect.context_zone == "utc" else dag.timezone

    @property
    def unknown_to_airflow(self) -> frozenset[str]:
        """Keys that must not replace a parameter's default, since in Airflow they would not."""
        return _UNKNOWN_TO_AIRFLOW[self.dag.dialect_name]

    @property
    def local_date(self) -> datetime:
        """The logical date in the context's zone."""
        return self.run.logical_date.astimezone(self.zone)

    @cached_property
    def last_success(self) -> DagRun | None:
        """The successful run with the latest logical date before this run's, or None."""
        run: DagRun = self["dag_run"]
        return run.get_previous_dagrun("success")

    @cached_property
    def last_successful_interval(self) -> DagRun | None:
        """The earlier successful run whose interval ends last; with no clock, `last_success`."""
        run: DagRun = self["dag_run"]
        return run._newest_successful_interval() if self.dag._clock() else self.last_success

    @cached_property
    def digest_key(self) -> bytes:
        """The key that signs mapped elements' digests, asked for once. Empty if there is none."""
        if self._parent is not None:
            return self._parent.digest_key
        return self.supervisor.ask(DigestKey()) or b""

    def find_run(self, dag_id: str, run_id: str | None, logical_date: Any) -> DagRun | None:
        return next(iter(DagRun.find(dag_id, run_id, logical_date)), None)

    def last_run(self, dag_id: str, include_externally_triggered: bool) -> DagRun | None:
        newest = self.supervisor.ask(FindRuns(dag_id=dag_id, limit=100)) or []
        runs = [DagRun(view, json.loads(view.conf), self) for view in newest]
        if runs and not include_externally_triggered:
            runs = [run for run in runs if not run.external_trigger]
            runs = runs or DagRun.find(dag_id, external_trigger=False)
        return runs[-1] if runs else None

    def for_instance(self, assignment: Assignment) -> TaskContext:
        """Return the context of one instance of an outer group, for expanding a task inside it."""
        context = TaskContext(self.dag, self.task, assignment, self.supervisor)
        context._parent = self
        return context

    def dated(self, instant: datetime | None) -> datetime | None:
        """Return an instant as a pendulum datetime in the context's zone. None stays None."""
        return instant and as_pendulum(instant, self.zone)

    def __getitem__(self, key: str) -> Any:
        if key not in self._values:
            self._values[key] = self._makers[key](self)
        return self._values[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._values[key] = value

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._values.pop(key, None)
        self._makers = {name: make for name, make in self._makers.items() if name != key}
        self._listed = {name: make for name, make in self._listed.items() if name != key}

    def __contains__(self, key: object) -> bool:
        return key in self._makers or key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed | self._values)

    def __len__(self) -> int:
        return len(self._listed | self._values)

    def __repr__(self) -> str:
        return repr(dict(self))

    def copy(self) -> dict[str, Any]:
        """Return a plain dict, which computes the value of every key that the context lists."""
        return dict(self)


_Maker = Callable[[TaskContext], Any]


def _adjacent_date(c: TaskContext, tick: Callable[[datetime], datetime | None]) -> datetime | None:
    """Return the previous or next logical date. As in Airflow 2, a manual run gives its own."""
    date = c.run.logical_date
    return c.dated(date if c["dag_run"].external_trigger else tick(date))


def _day(key: str, to_text: Callable[[datetime], str], days: int = 0) -> _Maker:
    return lambda c: c[key] and to_text(c[key] + timedelta(days=days))


def _of_last_success(name: str) -> _Maker:
    return lambda c: getattr(c.last_success, name, None)


def _of_last_interval(name: str) -> _Maker:
    return lambda c: getattr(c.last_successful_interval, name, None)


def _instance_count(c: TaskContext) -> int | None:
    if c.assignment.map_index < 0:
        return None
    tasks = c["dag_run"].get_task_instances()
    return sum(t.task_id == c.assignment.task_id and t.map_index >= 0 for t in tasks)


def _state_store(c: TaskContext) -> NoReturn:
    """Raise a `KeyError`, so that a provider's `context.get` finds that there is no store."""
    raise NoSuchName(
        "dagbeat does not support state stores. Keep state between tries in a Variable."
    )


def _partition(c: TaskContext) -> Any:
    if not (specs := [partition.spec() for partition in c.dag.partitions]):
        return c["dag_run"].partition_key if c.run.partitioning else None
    return partition_label(specs, c.run.logical_date.astimezone(c.dag.timezone), c["conf"])


_DAGBEAT_KEYS: dict[str, _Maker] = {
    "dag": lambda c: c.dag,
    "task": lambda c: c.task,
    "dag_id": lambda c: c.run.dag_id,
    "task_id": lambda c: c.assignment.task_id,
    "run_id": lambda c: c.run.run_id,
    "try_number": lambda c: c.assignment.try_number,
    "map_index": lambda c: c.assignment.map_index,
    "ds": lambda c: macros.ds(c.local_date),
    "ds_nodash": lambda c: macros.ds_nodash(c.local_date),
    "ts": lambda c: macros.ts(c.local_date),
    "ts_nodash": lambda c: macros.ts_nodash(c.local_date),
    "ts_nodash_with_tz": lambda c: macros.ts_nodash_with_tz(c.local_date),
    "logical_date": lambda c: c.dated(c.run.logical_date),
    "execution_date": lambda c: c["logical_date"],
    "data_interval_start": lambda c: c.dated(c.run.data_interval_start),
    "data_interval_end": lambda c: c.dated(c.run.data_interval_end),
    "partition_key": _partition,
    "conf": lambda c: json.loads(c.run.conf),
    "params": lambda c: defaults_of(c.dag.params) | defaults_of(c.task.params) | c["conf"],
    "dag_run": lambda c: DagRun(c.run, c["conf"], c),
    "ti": lambda c: TaskInstance(c.assignment, c.task, c.supervisor, c.xcoms),
    "task_instance": lambda c: c["ti"],
    "macros": lambda c: macros,
    "var": lambda c: VARIABLES,
    "conn": lambda c: CONNECTIONS,
    "trigger_events": lambda c: (
        [json.loads(e) for e in c.supervisor.ask(TriggerEvents())] if c.run.trigger_id else []
    ),
    "inlets": lambda c: c.task.inlets,
    "outlets": lambda c: c.task.outlets,
    "outlet_events": lambda c: OutletEvents(c.task),
    "inlet_events": lambda c: InletEvents(c.task, c.supervisor, c.zone),
    "triggering_dataset_events": lambda c: TriggeringEvents(
        c.supervisor, c.zone, keys_are_assets=False
    ),
}
_AIRFLOW_KEYS: dict[str, _Maker] = {
    "triggering_asset_events": lambda c: TriggeringEvents(
        c.supervisor, c.zone, keys_are_assets=True
    ),
    "partition_date": lambda c: c["dag_run"].partition_date,
    "task_instance_key_str": lambda c: f"{c['dag_id']}__{c['task_id']}__{c['ds_nodash']}",
    "test_mode": lambda c: False,  # true only under `airflow tasks test`
    "task_reschedule_count": lambda c: memo_of(c.assignment.waited).reschedules,
    "map_index_template": lambda c: c.task.map_index_template,
    "prev_data_interval_start_success": _of_last_interval("data_interval_start"),
    "prev_data_interval_end_success": _of_last_interval("data_interval_end"),
    "prev_start_date_success": _of_last_success("start_date"),
    "prev_end_date_success": _of_last_success("end_date"),
}
_AIRFLOW_2_KEYS: dict[str, _Maker] = {
    "prev_execution_date_success": _of_last_success("logical_date"),
    "prev_execution_date": lambda c: _adjacent_date(c, c.dag.previous_schedule),
    "next_execution_date": lambda c: _adjacent_date(c, c.dag.following_schedule),
    "prev_ds": _day("prev_execution_date", macros.ds),
    "prev_ds_nodash": _day("prev_execution_date", macros.ds_nodash),
    "next_ds": _day("next_execution_date", macros.ds),
    "next_ds_nodash": _day("next_execution_date", macros.ds_nodash),
    "yesterday_ds": _day("logical_date", macros.ds, -1),
    "yesterday_ds_nodash": _day("logical_date", macros.ds_nodash, -1),
    "tomorrow_ds": _day("logical_date", macros.ds, 1),
    "tomorrow_ds_nodash": _day("logical_date", macros.ds_nodash, 1),
}
# These are left out of `**kwargs`: counting instances in each would take quadratic time.
_ON_REQUEST: dict[str, _Maker] = {
    "expanded_ti_count": _instance_count,
    **dict.fromkeys(("asset_state_store", "task_state_store"), _state_store),
}

# Any key can be asked for by name. `**kwargs` computes all that are listed, so a dialect lists
# only its own.
_MAKERS = _DAGBEAT_KEYS | _AIRFLOW_KEYS | _AIRFLOW_2_KEYS | _ON_REQUEST
_LISTED: dict[DialectName, dict[str, _Maker]] = {
    "dagbeat": _DAGBEAT_KEYS,
    "airflow2": _DAGBEAT_KEYS | _AIRFLOW_KEYS | _AIRFLOW_2_KEYS,
    "airflow3": _DAGBEAT_KEYS | _AIRFLOW_KEYS,
}
_ONLY_DAGBEAT = frozenset({"dag_id", "task_id", "try_number", "map_index", "trigger_events"})
_UNKNOWN_TO_AIRFLOW: dict[DialectName, frozenset[str]] = {
    "dagbeat": frozenset(),
    "airflow2": _ONLY_DAGBEAT | {"partition_key", "partition_date"},
    "airflow3": _ONLY_DAGBEAT | {"conf"},
}
