"""Task groups, which give their tasks a prefix for ids, shared defaults and shared edges."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, cast

from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.descriptors import OverridableProperty
from dag_parser.sdk.definition.keywords import resolve_task_aliases
from dag_parser.sdk.graph.edges import Linkable
from dag_parser.sdk.graph.task_container import TaskContainer, current_dag
from dag_parser.spec.errors import DefinitionError, did_you_mean

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG
    from dag_parser.sdk.mapping.expansion import Expansion
    from dag_parser.sdk.tasks.base_operator import BaseOperator

_open: list[TaskGroup] = []


class TaskGroup(Linkable):
    """A named set of tasks. An edge into it reaches its first tasks, and one out leaves its last.

        with TaskGroup("load") as load:
            BashOperator(task_id="copy", bash_command="copy.sh")  # its id is "load.copy"
        extract >> load

    Args:
        group_id: The group's name.
        prefix_group_id: Whether the ids of its tasks and groups begin with that name.
        parent_group, dag: Where it belongs, if it is not made in their `with` blocks.
        default_args: Arguments for its tasks. They win over the DAG's.
        add_suffix_on_collision: If the name is taken, use `name__1` and so on.

    The other arguments are only kept as attributes.
    """

    def __init__(
        self,
        group_id: str,
        prefix_group_id: bool = True,
        parent_group: TaskGroup | None = None,
        dag: DAG | None = None,
        default_args: Mapping[str, Any] | None = None,
        tooltip: str = "",
        ui_color: str = "CornflowerBlue",
        ui_fgcolor: str = "#000",
        add_suffix_on_collision: bool = False,
        group_display_name: str = "",
        doc_md: str | None = None,
    ) -> None:
        name = checks.identifier("group_id", group_id)
        parent = enclosing_group(dag, parent_group)
        if parent is None:
            raise DefinitionError(
                f"TaskGroup {name!r} belongs to no DAG. Make it inside `with DAG(...):`, "
                "or pass dag=."
            )
        self._begin(parent.dag, parent)
        self.label = parent.free_name(name) if add_suffix_on_collision else name
        self.group_id = parent.child_id(self.label)
        if parent.is_taken(self.group_id):
            raise DefinitionError(
                f"DAG {self.dag.dag_id!r} already has a task or group {self.group_id!r}. "
                "Give each its own id."
            )
        self.prefix_group_id = checks.flag("prefix_group_id", prefix_group_id)
        own = resolve_task_aliases(checks.named_values("default_args", default_args))
        self.default_args: dict[str, Any] = parent.default_args | own
        self.tooltip, self.ui_color, self.ui_fgcolor = tooltip, ui_color, ui_fgcolor
        self.group_display_name, self.doc_md = group_display_name, doc_md
        parent.add(self)

    def _begin(self, dag: DAG, parent: TaskGroup | None) -> None:
        self.dag, self.parent_group = dag, parent
        self.children: dict[str, BaseOperator | TaskGroup] = {}
        self.all_groups: dict[str, TaskGroup] = parent.all_groups if parent else {}
        self.mapped_group: TaskGroup | None = parent.mapped_group if parent else None
        self.expansion: Expansion | None = None
        self._suffixes: dict[str, int] = parent._suffixes if parent else {}
        self._before: list[BaseOperator] = []
        # What the group as a whole has been linked with. Edges of its single tasks do not count.
        self.upstream_task_ids: set[str] = set()
        self.downstream_task_ids: set[str] = set()
        self.upstream_group_ids: set[str] = set()
        self.downstream_group_ids: set[str] = set()

    @property
    def dag_id(self) -> str:
        """The id of the DAG that the group belongs to."""
        return self.dag.dag_id

    @property
    def is_root(self) -> bool:
        """Whether this is the DAG's unnamed outermost group, `dag.task_group`."""
        return self.parent_group is None

    node_id = OverridableProperty(lambda group: group.group_id, "Airflow's name for `group_id`.")
    task_group = OverridableProperty(lambda group: group.parent_group, "The group around this one.")

    def add(self, task: Any) -> Any:
        """Add a task or group. It is called for each one made in this group, and may be overridden.

        A task of another group moves here, and keeps its id.
        """
        if isinstance(task, TaskGroup):
            self.children[task.group_id] = self.all_groups[task.group_id] = task
            return task
        if task._group_ is not None:
            del task._group_.children[task.task_id]
        self.dag.add_task(task)
        task._group_, self.children[task.task_id] = self, task
        return task

    def child_id(self, label: str) -> str:
        """Return the full id of a task or group that has this name in the group."""
        return f"{self.group_id}.{label}" if self.prefix_group_id else label

    def is_taken(self, full_id: str) -> bool:
        """Return whether any task or group of the whole DAG has this id."""
        return full_id in self.all_groups or full_id in self.dag.task_dict

    def free_name(self, name: str) -> str:
        """Return `name`, or else the first of `name__1`, `name__2` and so on that is free here."""
        if not self.is_taken(self.child_id(name)):
            return name
        stem, _, number = name.rpartition("__")
        stem = stem if stem and number.isdecimal() else name
        full = self.child_id(stem)
        while self.is_taken(f"{full}__{self._suffixes.setdefault(full, 1)}"):
            self._suffixes[full] += 1
        return f"{stem}__{self._suffixes[full]}"

    def get_child_by_label(self, label: str) -> BaseOperator | TaskGroup:
        """Return the task or group directly in this one, by its id without the prefix, or raise."""
        if (full := self.child_id(label)) not in self.children:
            hint = did_you_mean(full, self.children)
            raise DefinitionError(f"Group {self.group_id!r} has no {label!r}.{hint}")
        return self.children[full]

    __getitem__ = get_child_by_label

    def iter_tasks(self) -> Iterator[BaseOperator]:
        """Yield the group's tasks, including those of the groups inside it."""
        for child in self.children.values():
            yield from child.iter_tasks() if isinstance(child, TaskGroup) else (child,)

    __iter__ = iter_tasks

    def has_task(self, task: BaseOperator) -> bool:
        """Return whether the task is in this group, or in a group inside it."""
        return task in self.iter_tasks()

    def get_roots(self) -> list[BaseOperator]:
        """Return the tasks that have no upstream task within the group."""
        tasks = {task.task_id: task for task in self}
        upstream = self.dag.graph.upstream
        return [task for name, task in tasks.items() if tasks.keys().isdisjoint(upstream[name])]

    def get_leaves(self) -> list[BaseOperator]:
        """Return the group's last tasks, passing over teardowns unless nothing else is left."""
        tasks = {task.task_id: task for task in self}
        graph = self.dag.graph
        ends = [name for name in tasks if tasks.keys().isdisjoint(graph.downstream[name])]
        seen = set(ends)

        def is_followed_by_work(name: str) -> bool:
            return any(not tasks[c].is_teardown for c in graph.downstream[name] if c in tasks)

        for name in ends:
            for parent in graph.upstream[name] if tasks[name].is_teardown else ():
                if parent in tasks and parent not in seen and not tasks[parent].is_setup:
                    seen.add(parent)
                    if tasks[parent].is_teardown or not is_followed_by_work(parent):
                        ends.append(parent)
        last = [tasks[name] for name in ends]
        return [task for task in last if not task.is_teardown] or last

    roots = property(get_roots)
    leaves = property(get_leaves)

    def _entries_(self) -> Sequence[BaseOperator]:
        return self.get_roots()

    def _exits_(self) -> Sequence[BaseOperator]:
        # An empty group must not cut `a >> group >> b` in two.
        return self.get_leaves() or self._before

    def _follow_(self, items: Sequence[Linkable], parents: Sequence[BaseOperator]) -> None:
        self._before += parents
        self.upstream_task_ids.update(task.task_id for task in parents)
        self.upstream_group_ids.update(g.group_id for g in items if isinstance(g, TaskGroup))

    def _precede_(self, items: Sequence[Linkable], children: Sequence[BaseOperator]) -> None:
        self.downstream_task_ids.update(task.task_id for task in children)
        self.downstream_group_ids.update(g.group_id for g in items if isinstance(g, TaskGroup))

    def _identity_(self) -> Sequence[object]:
        return [self.group_id]

    def __enter__(self) -> Self:
        _open.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _open.pop()

    def __repr__(self) -> str:
        return f"<TaskGroup {self.group_id}>"


class _Root(TaskGroup):
    def __init__(self, dag: DAG) -> None:
        self._begin(dag, None)
        self.group_id = self.label = ""
        self.prefix_group_id = False
        self.default_args = {}


def root_of(dag: DAG) -> TaskGroup:
    """Return the DAG's unnamed outermost group, which is made on first use."""
    if "_root_group" not in vars(dag):
        vars(dag)["_root_group"] = _Root(dag)
    root: TaskGroup = vars(dag)["_root_group"]
    return root


def enclosing_group(dag: object, group: object) -> TaskGroup | None:
    """Return the group of something that is made now with this `dag=` and `task_group=`, if any."""
    if group is not None and not isinstance(group, TaskGroup):
        raise checks.wrong("task_group", group, "a TaskGroup")
    if group is not None and dag is not None and group.dag is not dag:
        raise DefinitionError(f"Group {group.group_id!r} belongs to another DAG than {dag}.")
    if group is not None:
        return group
    if dag is not None and not isinstance(dag, TaskContainer):
        raise checks.wrong("dag", dag, "a DAG")
    found = cast("DAG | None", dag) or current_dag()
    if _open and found in (None, _open[-1].dag):
        return _open[-1]
    return None if found is None else root_of(found)
