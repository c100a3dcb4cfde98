"""The part of a DAG that holds its tasks, and the stack of open `with DAG(...)` blocks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Self, cast

from dag_parser.sdk.definition.collector import record_incomplete_dag
from dag_parser.sdk.definition.descriptors import OverridableProperty
from dag_parser.sdk.graph.task_graph import Graph
from dag_parser.spec.errors import DefinitionError, did_you_mean

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG
    from dag_parser.sdk.tasks.base_operator import BaseOperator

_open: list[DAG] = []


def current_dag() -> DAG | None:
    """Return the DAG of the innermost `with` block, or None."""
    return _open[-1] if _open else None


class TaskContainer:
    """The base class of `DAG`. Tasks and groups need only this much of it."""

    _dag_id: str
    graph: Graph
    task_dict: dict[str, BaseOperator]

    @property
    def dag_id(self) -> str:
        """The DAG's unique name, which cannot be changed once the DAG is made."""
        return self._dag_id

    @OverridableProperty
    def task_count(self) -> int:
        """How many tasks the DAG has. A mapped task counts as one."""
        return len(self.task_dict)

    @property
    def tasks(self) -> list[BaseOperator]:
        """A new list of the DAG's tasks, in the order in which they were added."""
        return list(self.task_dict.values())

    @property
    def task_ids(self) -> list[str]:
        """The tasks' full ids, in the order in which the tasks were added."""
        return list(self.task_dict)

    @property
    def roots(self) -> list[BaseOperator]:
        """The tasks that have no upstream task."""
        return [task for name, task in self.task_dict.items() if not self.graph.upstream[name]]

    @property
    def leaves(self) -> list[BaseOperator]:
        """The tasks that have no downstream task."""
        return [task for name, task in self.task_dict.items() if not self.graph.downstream[name]]

    def has_task(self, task_id: str) -> bool:
        """Return whether a task has this full id, which includes its groups' prefixes."""
        return task_id in self.task_dict

    def get_task(self, task_id: str) -> BaseOperator:
        """Return the task with that id, or raise `DefinitionError`."""
        if task_id not in self.task_dict:
            raise DefinitionError(
                f"DAG {self.dag_id!r} has no task {task_id!r}."
                + did_you_mean(task_id, self.task_dict)
            )
        return self.task_dict[task_id]

    def add_task(self, task: BaseOperator) -> None:
        """Make the task part of this DAG. Raise if it is in another DAG, or its id is taken."""
        existing = self.task_dict.get(task.task_id)
        if existing is task:
            return
        if task.dag is not None:
            raise DefinitionError(
                f"Task {task.task_id!r} belongs to DAG {task.dag.dag_id!r}, and cannot also be in "
                f"{self.dag_id!r}. Link DAGs with a Dataset."
            )
        if existing is not None:
            raise DefinitionError(
                f"DAG {self.dag_id!r} already has a task {task.task_id!r}, made on line "
                f"{existing._location_.line}. Give each task its own task_id."
            )
        self.graph.add_task(task.task_id)
        self.task_dict[task.task_id] = task
        task._dag = cast("DAG", self)

    def add_tasks(self, tasks: Iterable[BaseOperator]) -> None:
        """Add each of the tasks in turn, as `add_task` does."""
        for task in tasks:
            self.add_task(task)

    def set_dependency(self, upstream_task_id: str, downstream_task_id: str) -> None:
        """Do the same as `upstream >> downstream`, for two tasks that are named by their ids."""
        self.get_task(upstream_task_id).set_downstream(self.get_task(downstream_task_id))

    def topological_sort(self) -> list[BaseOperator]:
        """Return the tasks, each after its upstream tasks."""
        return [self.task_dict[task_id] for task_id in self.graph.order()]

    def check_cycle(self) -> None:
        """Raise `DefinitionError` if the tasks form a cycle."""
        self.graph.order()

    def _identity_(self) -> Sequence[object]:
        return [self.dag_id]

    def __enter__(self) -> Self:
        _open.append(cast("DAG", self))
        return self

    def __exit__(self, *exception: object) -> None:
        _open.pop()
        if exception and exception[0]:
            record_incomplete_dag(cast("DAG", self))
