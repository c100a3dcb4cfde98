"""The tasks of one version of a DAG, by their groups and by their edges."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from dag_parser.spec.task import TaskSpec

MAX_DEPTH = 12  # groups that are nested deeper are not shown, and their tasks are


def groups_of(task: TaskSpec) -> tuple[str, ...]:
    """Return the groups that a task is shown in, outermost first."""
    return task.groups[:MAX_DEPTH]


def short_name(full_id: str, groups: Sequence[str]) -> str:
    """Return the id of a task or a group, without the prefix that the group around it gave it."""
    return (full_id.removeprefix(f"{groups[-1]}.") if groups else "") or full_id


def in_groups(tasks: Iterable[TaskSpec]) -> list[TaskSpec]:
    """Order tasks as they are given, except that each group stays together."""
    first: dict[object, int] = {}

    def position(task: TaskSpec) -> list[int]:
        groups = groups_of(task)
        keys = [*(groups[: n + 1] for n in range(len(groups))), task.task_id]
        return [first.setdefault(key, len(first)) for key in keys]

    return sorted(tasks, key=position)


class Outline:
    """Looks up a version's tasks, the members of its groups, and what lies up and downstream."""

    def __init__(self, tasks: Sequence[TaskSpec]) -> None:
        self.tasks = {task.task_id: task for task in tasks}
        self.upstream = {task.task_id: task.upstream for task in tasks}
        self.size = len(tasks) + sum(map(len, self.upstream.values())) // 10  # for a cache

    @cached_property
    def downstream(self) -> dict[str, list[str]]:
        """The tasks directly after each task."""
        found: dict[str, list[str]] = {task_id: [] for task_id in self.tasks}
        for task_id, parents in self.upstream.items():
            for parent in parents:
                found[parent].append(task_id)
        return found

    @cached_property
    def members(self) -> dict[str, list[str]]:
        """The tasks of each group, including those of the groups inside it."""
        found = defaultdict(list)
        for task in self.tasks.values():
            for group in groups_of(task):
                found[group].append(task.task_id)
        return dict(found)

    @cached_property
    def ordered(self) -> list[TaskSpec]:
        """The tasks as lists show them: upstream ones first, but each group together."""
        return in_groups(self.tasks.values())

    def above(self, task_id: str) -> list[str]:
        """Return every task upstream of one, nearest first."""
        return _nearest_first(task_id, [self.upstream], len(self.tasks))[1:]

    def below(self, task_id: str) -> list[str]:
        """Return every task downstream of one, nearest first."""
        return _nearest_first(task_id, [self.downstream], len(self.tasks))[1:]

    def near(self, task_id: str, count: int) -> list[str]:
        """Return a task and those fewest edges away from it, either way, up to `count` in all."""
        return _nearest_first(task_id, [self.upstream, self.downstream], count)


def _nearest_first(
    start: str, ways: Sequence[Mapping[str, Collection[str]]], most: int
) -> list[str]:
    found, seen = [start], {start}
    for task_id in found:
        if len(found) >= most:
            break
        for way in ways:
            if not seen.issuperset(way[task_id]):
                found += (other for other in way[task_id] if other not in seen)
                seen.update(way[task_id])
    return found[:most]
