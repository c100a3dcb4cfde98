"""A task's position in its DAG: its group, its neighbours, and whether it is mapped."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from dag_parser.sdk.definition.descriptors import OverridableProperty
from dag_parser.sdk.graph.edges import Linkable
from dag_parser.sdk.graph.task_graph import reachable
from dag_parser.sdk.graph.task_groups import TaskGroup, root_of

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG
    from dag_parser.sdk.mapping.expansion import Expansion
    from dag_parser.sdk.tasks.base_operator import BaseOperator


class TaskNode(Linkable):
    """The part of `BaseOperator` that reads the DAG's graph. The names are Airflow's."""

    task_id: str
    _dag: DAG | None = None
    _group_: TaskGroup | None = None
    _expansion_: Expansion | None = None

    @OverridableProperty
    def label(self) -> str:
        """The task's id without its group's prefix."""
        prefix = self._group_.child_id("") if self._group_ else ""
        return self.task_id.removeprefix(prefix)

    node_id = OverridableProperty(lambda task: task.task_id, "Airflow's other name for `task_id`.")
    roots = leaves = OverridableProperty(lambda task: [task], "The task alone, in a list.")

    @OverridableProperty
    def is_mapped(self) -> bool:
        """Whether `expand` was called on the task itself, and not only on a group around it."""
        return self._expansion_ is not None

    def get_closest_mapped_task_group(self) -> TaskGroup | None:
        """Return the innermost mapped group around the task: Airflow's name for `mapped_group`."""
        return self.mapped_group

    def get_needs_expansion(self) -> bool:
        """Return whether the task is mapped, either itself or by a group around it."""
        return self.expansion is not None

    @property
    def dag(self) -> DAG | None:
        """The task's DAG, or None if it has none yet. Assigning a DAG adds the task to it."""
        return self._dag

    @dag.setter
    def dag(self, dag: DAG) -> None:
        dag.add_task(cast("BaseOperator", self))

    def has_dag(self) -> bool:
        """Return whether the task has been added to a DAG."""
        return self._dag is not None

    def get_dag(self) -> DAG | None:
        """Return the task's DAG or None: Airflow's method for what `dag` gives."""
        return self._dag

    @property
    def task_group(self) -> TaskGroup | None:
        """The group that directly holds the task, which may be the root. None without a DAG."""
        return self._group_ or (root_of(self._dag) if self._dag else None)

    @property
    def mapped_group(self) -> TaskGroup | None:
        """The innermost mapped group that the task is in, or None."""
        return self._group_.mapped_group if self._group_ else None

    @property
    def expansion(self) -> Expansion | None:
        """What the task's innermost mapped group, or else the task itself, is mapped over."""
        return self.mapped_group.expansion if self.mapped_group else self._expansion_

    @property
    def dag_id(self) -> str | None:
        """The id of the task's DAG, or None if it has none yet."""
        return self._dag.dag_id if self._dag else None

    @property
    def upstream_task_ids(self) -> set[str]:
        """The ids of the tasks directly before this one. Changing the set changes no edge."""
        return set(self._dag.graph.upstream[self.task_id]) if self._dag else set()

    @property
    def downstream_task_ids(self) -> set[str]:
        """The ids of the tasks directly after this one. Changing the set changes no edge."""
        return set(self._dag.graph.downstream[self.task_id]) if self._dag else set()

    @property
    def upstream_list(self) -> list[BaseOperator]:
        """The tasks directly before this one, sorted by id."""
        return self._tasks_(self.upstream_task_ids)

    @property
    def downstream_list(self) -> list[BaseOperator]:
        """The tasks directly after this one, sorted by id."""
        return self._tasks_(self.downstream_task_ids)

    def get_direct_relative_ids(self, upstream: bool = False) -> set[str]:
        """Return the ids of the tasks directly after this one or, with `upstream`, before it."""
        return self.upstream_task_ids if upstream else self.downstream_task_ids

    def get_direct_relatives(self, upstream: bool = False) -> list[BaseOperator]:
        """Return `downstream_list` or, with `upstream`, `upstream_list`."""
        return self._tasks_(self.get_direct_relative_ids(upstream))

    def get_flat_relative_ids(self, upstream: bool = False) -> set[str]:
        """Return the ids of all tasks below this one, or above it, however far away."""
        if self._dag is None:
            return set()
        graph = self._dag.graph
        return reachable(graph.upstream if upstream else graph.downstream, [self.task_id])

    def get_flat_relatives(self, upstream: bool = False) -> list[BaseOperator]:
        """Return all tasks below this one, or above it, however far away, sorted by id."""
        return self._tasks_(self.get_flat_relative_ids(upstream))

    def _tasks_(self, task_ids: set[str]) -> list[BaseOperator]:
        return [self._dag.task_dict[name] for name in sorted(task_ids)] if self._dag else []
