"""Implements `with setup >> teardown:`, which puts the block's tasks between the two."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from dag_parser.sdk.graph import edges
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from dag_parser.sdk.tasks.base_operator import BaseOperator


class SetupTeardownScope:
    """A `with` block whose tasks run after the given setups and before the given teardowns.

    `with teardown:` opens one. For several, write `with context_wrapper([first, second]):`.
    """

    def __init__(self, fixtures: Iterable[edges.Linkable]) -> None:
        named = [task for item in fixtures for task in item._entries_()]
        for task in named:
            if not (task.is_setup or task.is_teardown):
                raise DefinitionError(
                    f"Task {task.task_id!r} cannot open a `with` block, as it is neither a setup "
                    "nor a teardown. Call .as_setup() or .as_teardown() on it."
                )
        near = [t for task in named for t in (task, *task.upstream_list * task.is_teardown)]
        self._setups = [task for task in near if task.is_setup]
        near = [*named, *(task for setup in self._setups for task in setup.downstream_list)]
        self._teardowns = [task for task in near if task.is_teardown]
        self._members: dict[BaseOperator, None] = {}

    def add_task(self, task: edges.Linkable) -> None:
        """Include a task that was made outside the block."""
        self._members.update(dict.fromkeys(task._entries_()))

    def __enter__(self) -> Self:
        edges.open_scopes.append(self._members)
        return self

    def __exit__(self, *exception: object) -> None:
        edges.open_scopes.pop()
        inside = self._members.keys() - {*self._setups, *self._teardowns}
        first = [task for task in inside if inside.isdisjoint(task.upstream_list)]
        last = [task for task in inside if inside.isdisjoint(task.downstream_list)]
        edges.link(self._setups, first)
        edges.link(last, self._teardowns)
