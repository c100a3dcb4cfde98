"""Indexes the tasks of one DAG version for the look-ups that its runs need."""

import re
from collections.abc import Iterable

from dag_parser.spec.dag import DagSpec
from dag_parser.spec.dialects import DIALECTS
from dag_parser.spec.errors import Argument, did_you_mean
from dag_parser.spec.task import TaskSpec, shared_depth
from scheduler.errors import UserError
from scheduler.rules.reasons import short_list


class Graph:
    """A DAG's tasks, with their edges, levels of mapping, setups, teardowns and leaves."""

    def __init__(self, spec: DagSpec) -> None:
        self.head, self.params = spec.head, spec.params
        self.dialect = DIALECTS[spec.head.dialect]
        self.tasks = {task.task_id: task for task in spec.tasks}
        self.downstream: dict[str, list[str]] = {task_id: [] for task_id in self.tasks}
        # The tasks whose start depends on each task, with the field of `UpstreamCounts` it is in.
        self.dependents: dict[str, list[tuple[str, int]]] = {task_id: [] for task_id in self.tasks}
        for task in spec.tasks:
            for parent in task.upstream:
                self.downstream[parent].append(task.task_id)
            depended_on = task.upstream, self.parent_setups(task), task.needs_setups, task.outlasts
            for field, task_ids in enumerate(depended_on):
                for task_id in task_ids:
                    self.dependents[task_id].append((task.task_id, field))
        self.levels = {
            task.task_id: task.mapped_levels or (task.mapped_group,)
            for task in spec.tasks
            if task.mapped_group
        }
        # A task's parents in its own mapped group.
        self.peers_above = {
            task.task_id: [
                parent
                for parent in task.upstream
                if self._have_same_instances(task.task_id, parent)
            ]
            for task in spec.tasks
            if task.mapped_group
        }
        # The setups that a task needs, a setup's teardowns, and the teardowns without edges that
        # follow a task.
        self.setups: dict[str, list[str]] = {}
        self.teardowns: dict[str, list[str]] = {}
        self.final_teardowns: dict[str, list[str]] = {}
        for task in spec.tasks:
            setups = self.parent_setups(task)
            if task.is_teardown:
                for setup in setups:
                    self.teardowns.setdefault(setup, []).append(task.task_id)
                for task_id in () if task.upstream else task.outlasts:
                    self.final_teardowns.setdefault(task_id, []).append(task.task_id)
            elif setups or task.needs_setups:
                self.setups[task.task_id] = [*setups, *task.needs_setups]
        self.leaves = self._leaves()
        self.looks_at_past = any(task.depends_on_past for task in spec.tasks)
        self.with_sla = [task for task in spec.tasks if task.sla is not None]

    def _have_same_instances(self, one: str, other: str) -> bool:
        """Return whether two tasks have the same instances, as those of one mapped group do."""
        return one in self.levels and self.levels[one] == self.levels.get(other)

    def shared_depth(self, one: str, other: str) -> int:
        """Count the levels of mapping that two tasks have in common."""
        return shared_depth(self.levels.get(one, ()), self.levels.get(other, ()))

    def parent_setups(self, task: TaskSpec) -> list[str]:
        """Return the ids of the setup tasks that are directly upstream of the task."""
        return [parent for parent in task.upstream if self.tasks[parent].is_setup]

    def _leaves(self) -> list[str]:
        """Return the tasks that decide a run's state: the last ones, teardowns aside."""
        counted = {n for n, t in self.tasks.items() if not t.is_teardown or t.teardown_fails_run}
        counted = counted or set(self.tasks)
        may_hide = self.dialect.counted_teardown == "instead_of_work"
        hiding = counted - {
            name
            for name, task in self.tasks.items()
            if task.is_teardown and (not may_hide or (task.mapped and not task.mapped_group))
        }
        return [
            n for n, below in self.downstream.items() if n in counted and hiding.isdisjoint(below)
        ]

    def require(self, task_ids: Iterable[str]) -> None:
        """Raise a user error, with a hint, unless the DAG has all of these tasks."""
        for task_id in task_ids:
            if task_id not in self.tasks:
                members = [name for name in self.tasks if name.startswith(f"{task_id}.")]
                hint = f" That is a group, of {short_list(members)}." if members else ""
                said = f"DAG {self.head.dag_id!r} has no task {task_id!r}."
                # Tables name an instance so. To suggest its task would be to suggest them all.
                if (label := re.fullmatch(r"(.+)\[(\d+)\]", task_id)) and label[1] in self.tasks:
                    instance = f" For that instance, give {label[1]!r} with "
                    raise UserError(said, instance, Argument("--map-index"), f" {label[2]}.")
                raise UserError(said, hint or did_you_mean(task_id, self.tasks))
