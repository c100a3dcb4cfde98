"""Mapping at several levels: a mapped group, or a mapped task, inside a mapped group.

Such a task has an instance for each element of each instance of the level above. Its instances
are numbered through, and each one's item says where it stands at every level.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from dag_parser.dynamic.flow.expansion import Expansion, check_size
from dag_parser.dynamic.flow.xcom_arg import NotMappable, XComArg, leaves_of
from dag_parser.dynamic.task_arguments import Context
from dag_parser.spec.task import NestedItem, nested_item

if TYPE_CHECKING:
    from dag_parser.dynamic.base_operator import BaseOperator
    from dag_parser.dynamic.flow.groups import TaskGroup


def group_levels(group: TaskGroup | None) -> dict[str, Expansion]:
    """What this group and those around it are mapped over, by id, outermost first."""
    if group is None or (mapped := group.mapped_group) is None:
        return {}
    assert mapped.expansion
    return group_levels(mapped.parent_group) | {mapped.group_id: mapped.expansion}


def levels_of(task: BaseOperator) -> dict[str, Expansion]:
    own = {task.task_id: task._expansion_} if task._expansion_ else {}
    return group_levels(task.mapped_group) | own


def mapped_over(task: BaseOperator) -> tuple[str, ...]:
    """The tasks whose results any of its levels needs."""
    leaves = leaves_of([expansion.sources for expansion in levels_of(task).values()])
    sources = (each for leaf in leaves if isinstance(leaf, XComArg) for each in leaf._entries_())
    return tuple(sorted({source.task_id for source in sources}))


def item_at(item: str, depth: int) -> str | None:
    """An instance's item for one of its levels."""
    nested = nested_item(item)
    return nested.items[depth] if nested else item


def items_of(task: BaseOperator, context_of: Callable[[str | None], Context]) -> tuple[str, ...]:
    """One for each instance. `context_of` gives the context of an instance with that item."""
    (_, first), *deeper = levels_of(task).items()
    items = first.items(context_of(None))
    if not deeper:
        return items
    level = [NestedItem((index,), (index,), (item,)) for index, item in enumerate(items)]
    for name, expansion in deeper:
        rows: list[Sequence[str | None]] = []
        count = size = 0
        for above in level:
            try:
                own = expansion.items(context_of(_text(above))) if above.items[-1] else ()
            except NotMappable:  # which fails only this instance: see `check_empty_level`
                own = ()
            # With no element there is still one instance, to pass on a skip or a failure.
            rows.append(own or [None])
            count += len(rows[-1])
            size += sum(map(len, own)) + len(rows[-1]) * len(_text(above))
            check_size(count, size)
        order = _in_turn(rows) if name == task.task_id else _as_in_airflow(rows)
        level = [
            NestedItem((*above.path, n), (*above.indexes, index), (*above.items, rows[row][n]))
            for index, (row, n) in enumerate(order)
            for above in [level[row]]
        ]
    return tuple(map(_text, level))


def check_empty_level(task: BaseOperator, item: str, context: Context) -> None:
    """For an instance with no element: raises `NotMappable` unless its list was an empty one."""
    for depth, expansion in enumerate(levels_of(task).values()):
        if item_at(item, depth) is None:
            expansion.items(context)
            return


def _text(item: NestedItem) -> str:
    return msgspec.json.encode(item).decode()


def _in_turn(rows: Sequence[Sequence[object]]) -> Iterator[tuple[int, int]]:
    return ((row, n) for row, own in enumerate(rows) for n in range(len(own)))


def _as_in_airflow(rows: Sequence[Sequence[object]]) -> Iterator[tuple[int, int]]:
    """Airflow takes the map index modulo each level's length.

    If the lengths share a factor, that repeats some pairs and leaves others out. So the inner
    position moves on by one wherever the pairs would begin to repeat.
    """
    if len(lengths := set(map(len, rows))) != 1:
        return _in_turn(rows)
    outer, inner = len(rows), lengths.pop()
    cycle = math.lcm(outer, inner)
    return ((index % outer, (index + index // cycle) % inner) for index in range(outer * inner))
