"""The tasks of one DAG version, indexed for the questions that runs ask."""

from collections.abc import Iterable

from dag_parser.spec.dag import DagSpec
from dag_parser.spec.errors import did_you_mean
from scheduler.errors import Refusal


class Graph:
    def __init__(self, spec: DagSpec) -> None:
        self.head = spec.head
        self.tasks = {task.task_id: task for task in spec.tasks}
        self.downstream: dict[str, list[str]] = {task_id: [] for task_id in self.tasks}
        for task in spec.tasks:
            for parent in task.upstream:
                self.downstream[parent].append(task.task_id)
        self.leaves = [task_id for task_id, below in self.downstream.items() if not below]

    def with_downstream(self, task_ids: Iterable[str]) -> list[str]:
        found = dict.fromkeys(task_ids)
        queue = list(found)
        for task_id in queue:
            new = [child for child in self.downstream[task_id] if child not in found]
            found.update(dict.fromkeys(new))
            queue += new
        return queue

    def require(self, task_ids: Iterable[str]) -> None:
        for task_id in task_ids:
            if task_id not in self.tasks:
                hint = did_you_mean(task_id, self.tasks)
                raise Refusal(f"DAG {self.head.dag_id!r} has no task {task_id!r}.{hint}")
