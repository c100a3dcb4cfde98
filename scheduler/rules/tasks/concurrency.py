"""Applies pools, `max_active_tasks` and a task's own concurrency limits to queued tasks."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import count
from math import inf
from typing import Generic, NamedTuple, TypeVar

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.task import TaskSpec
from scheduler.rules.tasks.fair_queue import Rank

T = TypeVar("T")

DEFAULT_POOL = "default_pool"  # limits the tasks that name no pool, but only if it has been set


class Claim(NamedTuple):
    """The amount of a limited resource that a task holds while it runs."""

    resource: Hashable
    amount: int
    limit: int


class _Need(NamedTuple):
    rank: float  # the part of a rank that priority decides
    amount: int


def pool_resource(name: str) -> Hashable:
    """Return the key of a pool among the resources that tasks claim."""
    return "pool", name


def pool_of(task: TaskSpec, pools: Mapping[str, int]) -> str:
    """Return a task's pool. "default" means the default pool, unless a pool has that name."""
    if task.pool == "default" and task.pool not in pools:
        return DEFAULT_POOL
    return task.pool or DEFAULT_POOL


def claims(head: DagSettings, run: int, task: TaskSpec, pools: Mapping[str, int]) -> list[Claim]:
    """Return a claim for each limit that applies to the task."""
    pool = pool_of(task, pools)
    wanted = (
        (pool_resource(pool), task.pool_slots, pools.get(pool)),
        (("dag", head.dag_id), 1, head.max_active_tasks),
        (("task", head.dag_id, task.task_id), 1, task.max_active),
        (("task in run", run, task.task_id), 1, task.max_active_in_run),
    )
    return [Claim(resource, n, limit) for resource, n, limit in wanted if limit is not None]


def pool_problem(task: TaskSpec, pools: Mapping[str, int]) -> str | None:
    """Return why the task would wait for its pool for ever. One of 0 slots is only closed."""
    pool = pool_of(task, pools)
    remedy = f"Run `dagbeat pools set {pool} SLOTS`, and clear the task."
    if pool not in pools:
        return None if pool == DEFAULT_POOL else f"There is no pool {pool!r}. {remedy}"
    if 0 < pools[pool] < task.pool_slots:
        return f"It needs {task.pool_slots} slots of {pool!r}, which has {pools[pool]}. {remedy}"
    return None


class Capacity(Generic[T]):
    """Tracks how much of each resource is in use, and the items that wait, lowest rank first.

    A freed resource wakes one waiter, which wakes the next in its turn: if it has to wait again,
    the next that needs less. DAGs take turns at being admitted, so a pool keeps room for the
    queued items of higher priority.
    """

    def __init__(self) -> None:
        self._used: Counter[Hashable] = Counter()
        self._waiting: dict[Hashable, dict[int, list[tuple[Rank, int, T]]]] = {}  # by amount
        self._woken: dict[Hashable, tuple[Rank, int, T]] = {}
        self._numbers = count()
        # Queued for a pool and yet to be admitted: each item, and how many have each need.
        self._expected: dict[T, tuple[Hashable, _Need]] = {}
        self._needs: defaultdict[Hashable, Counter[_Need]] = defaultdict(Counter)

    @property
    def has_waiters(self) -> bool:
        """Whether any item waits for a resource."""
        return bool(self._waiting)

    def expect(self, item: T, rank: Rank, task: TaskSpec, pools: Mapping[str, int]) -> None:
        """Record that an item has been queued, and will be passed to `admit`."""
        if item not in self._expected:
            pool, need = pool_resource(pool_of(task, pools)), _Need(rank[0], task.pool_slots)
            self._expected[item] = pool, need
            self._needs[pool][need] += 1

    def take(self, claims: Iterable[Claim]) -> None:
        """Count the claims as in use, without checking their limits."""
        self._used.update({claim.resource: claim.amount for claim in claims})

    def give_back(self, claims: Iterable[Claim]) -> list[T]:
        """Release the claims, and return the waiters to queue again."""
        woken = []
        for resource, amount, _ in claims:
            self._used[resource] -= amount
            if not self._used[resource]:
                del self._used[resource]
            woken += self.wake(resource)
        return woken

    def wake(self, resource: Hashable, less_than: float = inf) -> list[T]:
        """Return the first waiter that needs `less_than` this, unless one is woken already."""
        waiting = self._waiting.get(resource)
        if not waiting or resource in self._woken:
            return []
        amounts = [amount for amount in waiting if amount < less_than]
        if not amounts:
            return []
        amount = min(amounts, key=lambda each: waiting[each][0])
        self._woken[resource] = entry = heapq.heappop(waiting[amount])
        if not waiting[amount]:
            del waiting[amount]
        if not waiting:
            del self._waiting[resource]
        return [entry[2]]

    def wake_out_of_turn(
        self, resource: Hashable, most: int, chosen: Callable[[T], bool]
    ) -> list[T]:
        """Return the first few `chosen` waiters for a resource of which each needs one unit."""
        waiting = self._waiting.get(resource, {}).get(1, [])
        woken = heapq.nsmallest(most, (entry for entry in waiting if chosen(entry[2])))
        if numbers := {entry[1] for entry in woken}:
            waiting[:] = [entry for entry in waiting if entry[1] not in numbers]
            heapq.heapify(waiting)
            if not waiting:
                del self._waiting[resource]
        return [entry[2] for entry in woken]

    def admit(
        self, item: T, rank: Rank, claims: list[Claim] | None, slots: int
    ) -> tuple[bool, list[T]]:
        """Take the claims or make the item wait; with None, the item no longer wants any.

        `slots` is how many more items could start now.
        Returns whether they were taken, and the waiters to queue again.
        """
        turns = {r: entry for r, entry in self._woken.items() if entry[2] is item}
        for resource in turns:
            del self._woken[resource]
        to_wake = dict.fromkeys(turns, inf)
        if expected := self._expected.pop(item, None):
            pool, need = expected
            self._needs[pool][need] -= 1
            if not self._needs[pool][need]:
                del self._needs[pool][need]
            to_wake[pool] = inf  # others may have left it room that it does not take
        blocking = (c for c in claims or () if self._blocks(c, rank, slots, was_woken=bool(turns)))
        if blocker := next(blocking, None):
            resource, amount, _ = blocker
            entry = turns.get(resource) or (rank, next(self._numbers), item)
            heapq.heappush(self._waiting.setdefault(resource, {}).setdefault(amount, []), entry)
            if resource in to_wake:
                to_wake[resource] = amount
        elif claims:
            self.take(claims)
        woken = [next_ for each in to_wake.items() for next_ in self.wake(*each)]
        return claims is not None and blocker is None, woken

    def exceeds(self, claim: Claim) -> bool:
        """Return whether taking the claim now would put its resource over the limit."""
        return self._used[claim.resource] + claim.amount > claim.limit

    def _blocks(self, claim: Claim, rank: Rank, slots: int, *, was_woken: bool) -> bool:
        ahead = self._woken.get(claim.resource)
        # A woken item does not yield to its equal, or two such would yield to each other for ever.
        overtakes = ahead is not None and (ahead[0] < rank if was_woken else ahead[0] <= rank)
        if overtakes or self.exceeds(claim):
            return True
        needs = self._needs.get(claim.resource) or Counter()
        higher = [(need.amount, n) for need, n in needs.items() if need.rank < rank[0]]
        # Room is kept for no more items than could start, so a large pool leaves turns fair.
        largest = max((amount for amount, _ in higher), default=0)
        kept = min(sum(amount * n for amount, n in higher), largest * slots)
        return self.exceeds(claim._replace(amount=claim.amount + kept))
