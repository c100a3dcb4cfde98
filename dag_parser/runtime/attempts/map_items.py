"""Expands a mapped task: its first attempt works out an item for each of its instances.

Tasks are expanded at different times, and so from different imports of the DAG file. Those that
share a mapped group, or a list in the file, take its elements from whichever was expanded first.
"""

import math
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from dag_parser.runtime import log
from dag_parser.runtime.context.task_context import TaskContext
from dag_parser.sdk.graph.task_graph import reachable
from dag_parser.sdk.mapping.expansion import Columns, DagFileList, Expansion, check_size
from dag_parser.sdk.mapping.nesting import item_at, levels_of
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.xcom.xcom_arg import NotMappable
from dag_parser.spec.task import MAX_ITEMS_BYTES, NestedItem, nested_item, shared_depth
from dag_parser.spec.task_requests import ExpandedTask, FindExpanded

_TOP = NestedItem((), (), ())  # the one parent of the outermost level's instances


def expand_task(context: TaskContext) -> tuple[str, ...]:
    """Return the encoded item of each instance of the context's mapped task."""
    expander, items = _Expander(context), None
    while relatives := expander.relatives():
        request = FindExpanded(tuple(relatives), expander.independent(relatives), items)
        if expanded := context.supervisor.ask(request):
            expander.follow(expanded)
            items = None
        elif items is None:
            items = expander.items()
        else:
            return items
    return expander.items()


def expand_instance(item: str, context: TaskContext) -> tuple[str, ...]:
    """Expand an instance that had no element: return the items that its first empty level has now.

    Raise `NotMappable` if that level has no list.
    """
    levels = enumerate(levels_of(context.task).values())
    depth, expansion = next(level for level in levels if item_at(item, level[0]) is None)
    known: Columns = {}
    if any(isinstance(source, DagFileList) for source in expansion.sources.values()):
        if expansion.is_empty(context):
            return ()
        # A list of the file stays as the task's other instances have it.
        if own := context.supervisor.ask(FindExpanded((context.task.task_id,))):
            known = expansion.columns_in(filter(None, (item_at(each, depth) for each in own.items)))
    return expansion.items(context, known)


class _Expander:
    def __init__(self, context: TaskContext) -> None:
        self._context, self._task = context, context.task
        self._levels = levels_of(self._task)
        # What has been taken from other tasks: the instances of some outer levels, and lists.
        self._depth, self._outer = 0, [_TOP]
        self._columns: Columns = {}
        self._followed = {self._task.task_id}

    def relatives(self) -> list[str]:
        """Return the tasks that could supply more elements, those in the innermost group first."""
        inner = list(self._levels.values())[self._depth :]
        lists = _shared_lists(inner) - self._columns.keys()
        if not (inner and self._outer and (lists or self._task.mapped_group)):
            return []
        depths = {
            other.task_id: depth
            for other in self._context.dag.task_dict.values()
            if other.expansion and other.task_id not in self._followed
            for depth in [self._shared_depth(other)]
            if depth > self._depth or lists & _shared_lists(list(levels_of(other).values()))
        }
        return sorted(depths, key=lambda name: -depths[name])

    def independent(self, relatives: Sequence[str]) -> tuple[str, ...]:
        """Return the relatives that share only a list with the task, and are not upstream of it."""
        dag = self._context.dag
        apart = [name for name in relatives if not self._shared_depth(dag.task_dict[name])]
        above = reachable(dag.graph.upstream, [self._task.task_id]) if apart else set()
        return tuple(name for name in apart if name not in above)

    def _shared_depth(self, other: BaseOperator) -> int:
        return shared_depth(list(self._levels), list(levels_of(other)))

    def follow(self, expanded: ExpandedTask) -> None:
        other = self._context.dag.task_dict[expanded.task_id]
        self._followed.add(expanded.task_id)
        levels, depth = list(levels_of(other).values()), self._shared_depth(other)
        instances = [
            nested_item(item) or NestedItem((index,), (index,), (item,))
            for index, item in enumerate(expanded.items)
        ]
        if instances and len(instances[0].items) != len(levels):
            return  # it was expanded by other code
        before = self._depth, len(self._columns)
        if depth > self._depth:
            outer = {each.indexes[depth - 1]: each for each in instances}
            self._depth = depth
            self._outer = [
                NestedItem(each.path[:depth], each.indexes[:depth], each.items[:depth])
                for _, each in sorted(outer.items())
            ]
        wanted = _shared_lists(list(self._levels.values())[self._depth :])
        for level, expansion in enumerate(levels):
            if wanted & _shared_lists([expansion]):
                items = dict.fromkeys(each.items[level] for each in instances)
                columns = expansion.columns_in(filter(None, items))
                if not instances and level == 0 and len(expansion.sources) == 1:
                    columns = {name: [] for name in _shared_lists([expansion])}
                self._columns = {n: columns[n] for n in wanted & columns.keys()} | self._columns
        if before != (self._depth, len(self._columns)):
            log.write(f"Taking the elements that task {expanded.task_id!r} was expanded over.")

    def items(self) -> tuple[str, ...]:
        level, known = self._outer, dict(self._columns)
        for depth, (name, expansion) in list(enumerate(self._levels.items()))[self._depth :]:
            if depth:
                level = self._below(level, expansion, known, is_own=name == self._task.task_id)
                continue
            items = expansion.items(self._context, known)
            if len(self._levels) == 1:
                return items
            level = [NestedItem((index,), (index,), (item,)) for index, item in enumerate(items)]
        if len(self._levels) == 1:
            return tuple(each.items[0] or "" for each in level)
        return tuple(map(NestedItem.as_text, level))

    def _below(
        self, level: list[NestedItem], expansion: Expansion, known: Columns, *, is_own: bool
    ) -> list[NestedItem]:
        """Return the instances of the next level."""
        rows: list[Sequence[str | None]] = []
        count = size = 0
        for above in level:
            try:
                own = above.items[-1] and expansion.items(self._within(above), known, len(level))
            except NotMappable:  # which fails only this instance: see `expand_instance`
                own = ()
            # With no element there is still one instance, to pass on a skip or a failure.
            rows.append(own or [None])
            count += len(rows[-1])
            size += sum(map(len, own or ()))
            check_size(count, size)
        if size + _repeated_size(level, rows) > MAX_ITEMS_BYTES:
            level = list(map(self._shortened, level))
            check_size(count, size + _repeated_size(level, rows))
        order = _row_by_row(rows) if is_own else _as_in_airflow(rows)
        return [
            NestedItem((*above.path, n), (*above.indexes, index), (*above.items, rows[row][n]))
            for index, (row, n) in enumerate(order)
            for above in [level[row]]
        ]

    def _shortened(self, above: NestedItem) -> NestedItem:
        pairs = zip(above.items, self._levels.values(), strict=False)
        items = (item and expansion.shortened(item, self._context) for item, expansion in pairs)
        return replace(above, items=tuple(items))

    def _within(self, above: NestedItem) -> TaskContext:
        """Return the context in which an inner level sees its own instance of the outer ones."""
        context = self._context
        assignment = replace(context.assignment, item=above.as_text(), map_index=above.indexes[-1])
        return context.for_instance(assignment)


def _shared_lists(levels: Sequence[Expansion]) -> set[int]:
    sources = (source for expansion in levels for source in expansion.sources.values())
    return {id(each) for each in sources if isinstance(each, DagFileList) and each.is_shared}


def _repeated_size(level: Sequence[NestedItem], rows: Sequence[Sequence[object]]) -> int:
    """Return the bytes that the instances' items spend on repeating those of the levels above."""
    return sum(len(above.as_text()) * len(row) for above, row in zip(level, rows, strict=True))


def _row_by_row(rows: Sequence[Sequence[object]]) -> Iterator[tuple[int, int]]:
    return ((row, n) for row, own in enumerate(rows) for n in range(len(own)))


def _as_in_airflow(rows: Sequence[Sequence[object]]) -> Iterator[tuple[int, int]]:
    """Order the instances as Airflow does, by the map index modulo each level's length.

    If the lengths share a factor, that repeats some pairs and leaves others out. So the inner
    position moves on by one wherever the pairs would begin to repeat.
    """
    if len(lengths := set(map(len, rows))) != 1:
        return _row_by_row(rows)
    outer, inner = len(rows), lengths.pop()
    cycle = math.lcm(outer, inner)
    return ((index % outer, (index + index // cycle) % inner) for index in range(outer * inner))
