"""Expands an inner level of mapping again, in only some instances of its outer group.

The inner instances there are first replaced by a placeholder, which has no element. Its attempt
reads the new list, and new instances replace it. All others keep their map indexes and results.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import count

from dag_parser.spec.task import NestedItem, nested_item
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.progress import RunProgress, Task

Levels = tuple[str, ...]


def first_level_over(graph: Graph, task_id: str, source: str) -> int:
    """Return the position of the task's outermost level that is mapped over `source`."""
    levels = graph.levels[task_id]
    for depth in range(graph.shared_depth(task_id, source), len(levels) - 1):
        members = _members(graph, levels[: depth + 1])
        if all(source in graph.tasks[name].mapped_over for name in members):
            return depth
    return len(levels) - 1


def drop_elements(progress: RunProgress, tasks: dict[Task, int], now: datetime) -> None:
    """Replace instances with placeholders. Each is given with the level that is read again."""
    kept = set()
    progress.free_indexes.clear()
    for task, depth in sorted(tasks.items(), key=lambda pair: progress.path(pair[0])):
        item = nested_item(task.item)
        assert item
        progress.retire(task, now)
        if (outer := (task.task_id, item.path[:depth])) not in kept:
            kept.add(outer)
            rest = len(item.path) - depth
            path, items = (*item.path[:depth], *[0] * rest), (*item.items[:depth], *[None] * rest)
            _enter(progress, task.task_id, NestedItem(path, item.indexes, items), now)


def placeholders_like(progress: RunProgress, task: Task) -> list[Task]:
    """Return the placeholders, of any task, that wait for the same list as this one."""
    item = nested_item(task.item)
    if item is None or None not in item.items:
        return []
    depth = item.items.index(None)
    return [
        other
        for name in _members(progress.graph, progress.graph.levels[task.task_id][: depth + 1])
        for other in progress.within(name, item.path[:depth])
        if (own := nested_item(other.item)) and own.items[depth] is None
    ]


def expand_placeholders(
    progress: RunProgress, placeholders: list[Task], elements: Sequence[str], now: datetime
) -> None:
    """Replace each placeholder with an instance for each element."""
    numbers: dict[Levels, list[int]] = {}  # by level, the map index of each element
    for task in placeholders:
        item, levels = nested_item(task.item), progress.graph.levels[task.task_id]
        assert item
        depth = item.items.index(None)
        inner = [levels[: position + 1] for position in range(depth, len(levels))]
        for level in inner:
            if level not in numbers:
                free = _free_indexes(progress, level)
                numbers[level] = [item.indexes[len(level) - 1], *(next(free) for _ in elements[1:])]
        progress.retire(task, now)
        for n, element in enumerate(elements):
            indexes = (*item.indexes[:depth], *(numbers[level][n] for level in inner))
            rest = len(inner) - 1
            path = (*item.path[:depth], n, *[0] * rest)
            items = (*item.items[:depth], element, *[None] * rest)
            _enter(progress, task.task_id, NestedItem(path, indexes, items), now)


def _members(graph: Graph, level: Levels) -> list[str]:
    return [name for name, levels in graph.levels.items() if levels[: len(level)] == level]


def _free_indexes(progress: RunProgress, level: Levels) -> Iterator[int]:
    if level not in progress.free_indexes:
        taken = {
            item.indexes[len(level) - 1]
            for name in _members(progress.graph, level)
            for task in progress.tasks[name].values()
            if (item := nested_item(task.item))
        }
        progress.free_indexes[level] = (index for index in count() if index not in taken)
    return progress.free_indexes[level]


def _enter(progress: RunProgress, task_id: str, item: NestedItem, now: datetime) -> None:
    progress.revive(task_id, item.indexes[-1], now, item.as_text())
