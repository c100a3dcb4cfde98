"""Mapping at several levels: a mapped group, or a mapped task, inside a mapped group.

Such a task has an instance for each element in each instance of the level above. Its instances are
numbered in one sequence, and each one's item holds its position at every level.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from dag_parser.sdk.mapping.expansion import Expansion
from dag_parser.sdk.templates.fields import leaves_of
from dag_parser.sdk.xcom.xcom_arg import XComArg
from dag_parser.spec.task import nested_item

if TYPE_CHECKING:
    from dag_parser.sdk.graph.task_groups import TaskGroup
    from dag_parser.sdk.tasks.base_operator import BaseOperator


def group_levels(group: TaskGroup | None) -> dict[str, Expansion]:
    """Return what this group and those around it are mapped over, by id, outermost first."""
    if group is None or (mapped := group.mapped_group) is None:
        return {}
    assert mapped.expansion
    return group_levels(mapped.parent_group) | {mapped.group_id: mapped.expansion}


def levels_of(task: BaseOperator) -> dict[str, Expansion]:
    """Return what the task's groups and the task itself are mapped over, by id, outermost first."""
    own = {task.task_id: task._expansion_} if task._expansion_ else {}
    return group_levels(task.mapped_group) | own


def mapped_over(task: BaseOperator) -> tuple[str, ...]:
    """Return the ids of the tasks whose results any of the task's levels is mapped over."""
    leaves = leaves_of([expansion.sources for expansion in levels_of(task).values()])
    sources = (each for leaf in leaves if isinstance(leaf, XComArg) for each in leaf._entries_())
    return tuple(sorted({source.task_id for source in sources}))


def item_at(item: str, depth: int) -> str | None:
    """Return the part of an instance's item that belongs to one level."""
    nested = nested_item(item)
    return nested.items[depth] if nested else item
