"""Stores a DAG's edges by task id, orders the tasks, and reports cycles."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from dag_parser.sdk.definition.source_locations import LocatedError, SourceLocation
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_EDGES_PER_DAG, MAX_TASKS_PER_DAG

_LONGEST_PATH_SHOWN = 12


class Edge(NamedTuple):
    """An edge between two tasks, and where it was written."""

    number: int  # in order of writing
    location: SourceLocation
    label: str | None


def reachable(edges: Mapping[str, Iterable[str]], starts: Iterable[str]) -> set[str]:
    """Return the tasks that a path of one or more edges leads to from any of `starts`."""
    found: set[str] = set()
    waiting = list(starts)
    while waiting:
        new = set(edges[waiting.pop()]) - found
        found |= new
        waiting += new
    return found


class Graph:
    """The edges of one DAG, in both directions. It enforces the limits on tasks and edges."""

    def __init__(self, dag_id: str) -> None:
        self._dag_id = dag_id
        self.upstream: dict[str, dict[str, Edge]] = {}
        self.downstream: dict[str, list[str]] = {}
        self._edges = 0

    def add_task(self, task_id: str) -> None:
        """Add a task with no edges, or raise if the DAG already has the most tasks allowed."""
        if len(self.upstream) >= MAX_TASKS_PER_DAG:
            raise self._too_many(f"{MAX_TASKS_PER_DAG:,} tasks", "Split it into several DAGs.")
        self.upstream[task_id] = {}
        self.downstream[task_id] = []

    def add_edge(self, first: str, then: str, location: SourceLocation, label: str | None) -> None:
        """Make `then` follow `first`. Repeating an edge only gives it the new label, if any."""
        if first == then:
            raise DefinitionError(self._cycle_message([first, then]))
        if first in self.upstream[then]:
            if label is not None:
                self.upstream[then][first] = self.upstream[then][first]._replace(label=label)
            return
        if self._edges >= MAX_EDGES_PER_DAG:
            raise self._too_many(
                f"{MAX_EDGES_PER_DAG:,} edges", "Join wide layers through one EmptyOperator."
            )
        self._edges += 1
        self.upstream[then][first] = Edge(self._edges, location, label)
        self.downstream[first].append(then)

    def order(self) -> list[str]:
        """Return the task ids, each after its upstream tasks. Raise `LocatedError` for a cycle.

        Ties go by id, since a file that loops over a set makes its tasks in any order.
        """
        unmet = {task_id: len(edges) for task_id, edges in self.upstream.items()}
        ready = sorted(task_id for task_id, left in unmet.items() if not left)
        ordered = []
        while ready:
            task_id = heapq.heappop(ready)
            ordered.append(task_id)
            del unmet[task_id]
            for child in self.downstream[task_id]:
                unmet[child] -= 1
                if not unmet[child]:
                    heapq.heappush(ready, child)
        if unmet:
            raise self._cycle_among(unmet)
        return ordered

    def _cycle_among(self, unordered: dict[str, int]) -> LocatedError:
        # Each of these has a parent among them, so a walk upstream must come to a task twice.
        visited: dict[str, int] = {}
        task_id = next(iter(unordered))
        while task_id not in visited:
            visited[task_id] = len(visited)
            task_id = next(parent for parent in self.upstream[task_id] if parent in unordered)
        cycle = list(visited)[visited[task_id] :][::-1]
        edges = [self.upstream[then][first] for first, then in pairwise([cycle[-1], *cycle])]
        start = edges.index(max(edges))  # the edge written last closed the cycle
        path = cycle[start:] + cycle[: start + 1]
        return LocatedError(self._cycle_message(path), *edges[start].location)

    def _cycle_message(self, path: list[str]) -> str:
        if len(path) > _LONGEST_PATH_SHOWN:
            path = [*path[:5], f"({len(path) - 10:,} more)", *path[-5:]]
        return f"DAG {self._dag_id!r} has a cycle: {' -> '.join(path)}. Remove one of these edges."

    def _too_many(self, limit: str, remedy: str) -> DefinitionError:
        return DefinitionError(f"DAG {self._dag_id!r} is past the limit of {limit}. {remedy}")
