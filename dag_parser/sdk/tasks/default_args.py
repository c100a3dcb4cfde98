"""Merges the `default_args` of a DAG, its groups and a task."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.keywords import resolve_task_aliases
from dag_parser.sdk.graph.task_groups import TaskGroup, enclosing_group

if TYPE_CHECKING:
    from dag_parser.sdk.tasks.base_operator import BaseOperator

DATE_LIMITS = ("start_date", "end_date")

# Holds a task while an operator is made to run in its place, as for one instance of a mapped task.
# The new operator shares that task's DAG and group, and is not added to them.
replaced_tasks: list[BaseOperator] = []


def group_for(arguments: Mapping[str, Any]) -> TaskGroup | None:
    """Return the group that a task with these arguments belongs to, or None if it has no DAG."""
    if replaced_tasks:
        return replaced_tasks[-1].task_group
    return enclosing_group(arguments.get("dag"), arguments.get("task_group"))


class _MergedDefaults(dict[str, Any]):
    """The `default_args` of a DAG, its groups and a task, in one dict."""

    of_task: Mapping[str, Any]


def defaults_for(arguments: Mapping[str, Any]) -> _MergedDefaults:
    """Return the `default_args` for a task with these arguments. The innermost value wins."""
    if isinstance(given := arguments.get("default_args"), _MergedDefaults):
        return given
    merged = _MergedDefaults()
    own = resolve_task_aliases(checks.named_values("default_args", given))
    if (group := group_for(arguments)) is not None:
        # The dates in a DAG's `default_args` are the DAG's own.
        of_dag = {name: v for name, v in group.dag.default_args.items() if name not in DATE_LIMITS}
        merged.update(resolve_task_aliases(of_dag) | group.default_args)
    merged.update(own)
    merged.of_task = own
    return merged
