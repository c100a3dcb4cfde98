"""What a task knows of its run. Each value is computed when first read: most are never."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, MutableMapping
from datetime import datetime
from typing import Any

from dag_parser.dynamic import DAG, BaseOperator
from dag_parser.running import macros
from dag_parser.running.dag_run import DagRun, as_pendulum
from dag_parser.running.events import OutletEvents, TriggeringEvents
from dag_parser.running.task_instance import TaskInstance
from dag_parser.spec.attempt import Assignment
from dag_parser.spec.questions import Supervisor


class TaskContext(MutableMapping[str, Any]):
    def __init__(
        self, dag: DAG, task: BaseOperator, assignment: Assignment, supervisor: Supervisor
    ) -> None:
        self.dag = dag
        self.task = task
        self.assignment = assignment
        self.run = assignment.run
        self.supervisor = supervisor
        self.xcoms: dict[str, str] = {}  # pushed by this attempt
        self._values: dict[str, Any] = {}
        self._makers = _MAKERS

    @property
    def local_date(self) -> datetime:
        """The logical date on the DAG's wall clock."""
        return self.run.logical_date.astimezone(self.dag.timezone)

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

    def __contains__(self, key: object) -> bool:
        return key in self._makers or key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers | self._values)

    def __len__(self) -> int:
        return len(self._makers | self._values)

    def __repr__(self) -> str:
        return repr(dict(self))

    def copy(self) -> dict[str, Any]:
        return dict(self)


_MAKERS: dict[str, Callable[[TaskContext], Any]] = {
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
    "logical_date": lambda c: as_pendulum(c.run.logical_date, c.dag.timezone),
    "execution_date": lambda c: c["logical_date"],
    "data_interval_start": lambda c: as_pendulum(c.run.data_interval_start, c.dag.timezone),
    "data_interval_end": lambda c: as_pendulum(c.run.data_interval_end, c.dag.timezone),
    "conf": lambda c: json.loads(c.run.conf),
    "params": lambda c: c.dag.params | c.task.params | c["conf"],
    "dag_run": lambda c: DagRun(c.run, c["conf"], c.dag.timezone),
    "ti": lambda c: TaskInstance(c.assignment, c.task, c.supervisor, c.xcoms),
    "task_instance": lambda c: c["ti"],
    "macros": lambda c: macros,
    "inlets": lambda c: c.task.inlets,
    "outlets": lambda c: c.task.outlets,
    "outlet_events": lambda c: OutletEvents(c.task),
    "triggering_dataset_events": lambda c: TriggeringEvents(c.supervisor, c.dag.timezone),
}
