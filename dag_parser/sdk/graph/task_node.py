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

    node_id = OverridableProperty(lambda task: task.task_id)
    roots = leaves = OverridableProperty(lambda task: [task])
    is_mapped = OverridableProperty(lambda task: task._expansion_ is not None)

    def get_closest_mapped_task_group(self) -> TaskGroup | None:
        return self.mapped_group

    def get_needs_expansion(self) -> bool:
        return self.expansion is not None

    @property
    def dag(self) -> DAG | None:
        return self._dag

    @dag.setter
    def dag(self, dag: DAG) -> None:
        dag.add_task(cast("BaseOperator", self))

    def has_dag(self) -> bool:
        return self._dag is not None

    def get_dag(self) -> DAG | None:
        return self._dag

    @property
    def task_group(self) -> TaskGroup | None:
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
        return self._dag.dag_id if self._dag else None

    @property
    def upstream_task_ids(self) -> set[str]:
        return set(self._dag.graph.upstream[self.task_id]) if self._dag else set()

    @property
    def downstream_task_ids(self) -> set[str]:
        return set(self._dag.graph.downstream[self.task_id]) if self._dag else set()

    @property
    def upstream_list(self) -> list[BaseOperator]:
        return self._tasks_(self.upstream_task_ids)

    @property
    def downstream_list(self) -> list[BaseOperator]:
        return self._tasks_(self.downstream_task_ids)

    def get_direct_relative_ids(self, upstream: bool = False) -> set[str]:
        return self.upstream_task_ids if upstream else self.downstream_task_ids

    def get_direct_relatives(self, upstream: bool = False) -> list[BaseOperator]:
        return self._tasks_(self.get_direct_relative_ids(upstream))

    def get_flat_relative_ids(self, upstream: bool = False) -> set[str]:
        """Return the ids of all tasks below this one, or above it, however far away."""
        if self._dag is None:
            return set()
        graph = self._dag.graph
        return reachable(graph.upstream if upstream else graph.downstream, [self.task_id])

    def get_flat_relatives(self, upstream: bool = False) -> list[BaseOperator]:
        return self._tasks_(self.get_flat_relative_ids(upstream))

    def _tasks_(self, task_ids: set[str]) -> list[BaseOperator]:
        return [self._dag.task_dict[name] for name in sorted(task_ids)] if self._dag else []
