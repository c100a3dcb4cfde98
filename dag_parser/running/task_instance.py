"""The context's `ti`: who the attempt is, and its XComs."""

import json
from collections.abc import Iterable
from typing import Any, Literal

from dag_parser.dynamic import BaseOperator, checks
from dag_parser.spec.attempt import Assignment
from dag_parser.spec.limits import MAX_XCOM_BYTES
from dag_parser.spec.questions import PullXComs, Supervisor
from dag_parser.spec.values import to_json

RETURN_VALUE = "return_value"
_UNMAPPED = -1

MapIndexes = int | Iterable[int] | Literal["all"] | None


class TaskInstance:
    def __init__(
        self,
        assignment: Assignment,
        task: BaseOperator,
        supervisor: Supervisor,
        pushed: dict[str, str],
    ) -> None:
        self.dag_id = assignment.run.dag_id
        self.run_id = assignment.run.run_id
        self.task_id = assignment.task_id
        self.map_index = assignment.map_index
        self.try_number = assignment.try_number
        self.task = task
        self._supervisor = supervisor
        self._pushed = pushed

    def xcom_push(self, key: str, value: Any) -> None:
        """Other tasks see it once this attempt has ended."""
        key = checks.identifier("An XCom's key", key)
        self._pushed[key] = to_json(value, f"XCom {key!r}", MAX_XCOM_BYTES)

    def xcom_pull(
        self,
        task_ids: str | Iterable[str] | None = None,
        key: str = RETURN_VALUE,
        *,
        map_indexes: MapIndexes = None,
        default: Any = None,
    ) -> Any:
        """One value for one task id, and a list in the same order for several.

        Without `task_ids`, this task's own value if it has one, and otherwise another's.
        """
        key = checks.identifier("An XCom's key", key)
        listed = [task_ids] if isinstance(task_ids, str) else task_ids
        wanted = None if listed is None else tuple(checks.text("A task id", t) for t in listed)
        indexes = _checked(map_indexes)
        found: dict[str, dict[int, str]] = {}
        for xcom in self._supervisor.ask(PullXComs(key, wanted)):
            found.setdefault(xcom.task_id, {})[xcom.map_index] = xcom.value
        if key in self._pushed:
            found.setdefault(self.task_id, {})[self.map_index] = self._pushed[key]
        if wanted is None:
            source = self.task_id if self.task_id in found else next(reversed(found), "")
            return _chosen(found.get(source, {}), indexes, default)
        values = [_chosen(found.get(task_id, {}), indexes, default) for task_id in wanted]
        return values[0] if isinstance(task_ids, str) else values

    def __repr__(self) -> str:
        return f"<TaskInstance {self.dag_id}.{self.task_id} {self.run_id}>"


def _checked(indexes: MapIndexes) -> MapIndexes:
    if indexes is None or isinstance(indexes, int) or indexes == "all":
        return indexes
    if isinstance(indexes, str) or not isinstance(indexes, Iterable):
        raise checks.wrong("map_indexes", indexes, "an integer, a list of them or 'all'")
    return list(indexes)


def _chosen(by_index: dict[int, str], indexes: MapIndexes, default: Any) -> Any:
    def at(index: int) -> Any:
        return json.loads(by_index[index]) if index in by_index else default

    if indexes is None:
        indexes = "all" if by_index.keys() - {_UNMAPPED} else _UNMAPPED
    if isinstance(indexes, int):
        return at(indexes)
    return [at(index) for index in (sorted(by_index) if indexes == "all" else indexes)]
