"""Shares task slots among DAGs: first the one that holds fewest, then the longest unserved."""

import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import Generic, TypeVar

T = TypeVar("T")
Rank = tuple[float, ...]


class FairQueue(Generic[T]):
    """A queue for each DAG, lowest rank first. Each operation takes logarithmic time."""

    def __init__(self) -> None:
        self.held: Counter[str] = Counter()
        self._queues: dict[str, list[tuple[Rank, int, T]]] = {}
        self._served: dict[str, int] = {}
        self._turns: list[tuple[int, int, str]] = []  # entries that are out of date are skipped
        self._numbers = count(1)

    def __bool__(self) -> bool:
        return bool(self._queues)

    def waiting(self, dag_id: str) -> bool:
        """Return whether the DAG has any item in the queue."""
        return dag_id in self._queues

    def put(self, dag_id: str, rank: Rank, item: T) -> None:
        """Add an item to its DAG's queue, behind any others of the same rank."""
        queue = self._queues.setdefault(dag_id, [])
        heapq.heappush(queue, (rank, next(self._numbers), item))
        if len(queue) == 1:
            self._line_up(dag_id)

    def peek(self) -> T:
        """Return the first item of the DAG whose turn it is. There must be one."""
        return self._queues[self._next_dag()][0][2]

    def first_items(self) -> Iterator[T]:
        """Yield each DAG's first item, beginning with the DAG that has been queued longest."""
        return (queue[0][2] for queue in self._queues.values())

    def pop(self, dag_id: str | None = None) -> T:
        """Remove and return the first item of this DAG, or of the DAG whose turn it is."""
        dag_id = dag_id or self._next_dag()
        queue = self._queues[dag_id]
        item = heapq.heappop(queue)[2]
        if not queue:
            del self._queues[dag_id]
        self._served[dag_id] = next(self._numbers)
        self._line_up(dag_id)
        return item

    def hold(self, dag_id: str, change: int) -> None:
        """Record that the DAG has taken a slot (+1), or given one back (-1)."""
        self.held[dag_id] += change
        self._line_up(dag_id)

    def _next_dag(self) -> str:
        while True:
            turn = self._turns[0]
            if (dag_id := turn[2]) in self._queues and turn == self._turn(dag_id):
                return dag_id
            heapq.heappop(self._turns)

    def _turn(self, dag_id: str) -> tuple[int, int, str]:
        return self.held[dag_id], self._served.get(dag_id, 0), dag_id

    def _line_up(self, dag_id: str) -> None:
        if len(self._turns) > 2 * len(self._queues) + 64:
            self._turns = sorted(map(self._turn, self._queues))
        elif dag_id in self._queues:
            heapq.heappush(self._turns, self._turn(dag_id))
