"""The breadth-first search that the rules share, for graphs of DAGs or of tasks."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def reachable(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> list[T]:
    """Return `starts` and every node that they lead to, each once, the nearest first."""
    nodes = list(dict.fromkeys(starts))
    seen = set(nodes)
    for node in nodes:
        for other in neighbours(node):
            if other not in seen:
                seen.add(other)
                nodes.append(other)
    return nodes
