"""The executor of a leader on Postgres, which joins the local executor and the remote one."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from dag_parser.spec.task import DEFAULT_QUEUE
from dag_parser.spec.variables import StoredName
from scheduler.executors.protocol import Executor, Orders, Placed, ProcessKey, Report, Running
from scheduler.executors.supervisor.protocol import PinnedCode
from scheduler.rules.tasks.concurrency import Claim


class CombinedExecutor(Executor):
    """Passes each call to a local and a remote executor.

    Only one of them gets new tasks, but either may have attempts that an earlier leader started.
    """

    def __init__(self, local: Executor, remote: Executor) -> None:
        self._local, self._remote = local, remote
        self._both = local, remote

    def seconds_to_next_poll(self) -> float | None:
        times = (each.seconds_to_next_poll() for each in self._both)
        return min((seconds for seconds in times if seconds is not None), default=None)

    def poll(self) -> bool:
        return self._local.poll() | self._remote.poll()

    @property
    def must_adopt(self) -> bool:
        return self._local.must_adopt or self._remote.must_adopt

    def adopt(self, conn: Connection, recorded: Sequence[Running]) -> list[Running]:
        # In this order, since the first leaves to the second the attempts that it cannot reach.
        return self._local.adopt(conn, recorded) + self._remote.adopt(conn, recorded)

    def collect(self, conn: Connection) -> list[Report]:
        return self._local.collect(conn) + self._remote.collect(conn)

    def claim_on(self, queue: str) -> Claim | None:
        return self._remote.claim_on(queue)

    def reserve(self, token: str, key: ProcessKey, code: PinnedCode, queue: str | None) -> None:
        (self._remote if queue else self._local).reserve(token, key, code, queue)

    def placements(self) -> list[Placed]:
        return self._local.placements() + self._remote.placements()

    def release(self, token: str) -> None:
        for each in self._both:
            each.release(token)

    def forget(self, names: Collection[StoredName]) -> None:
        for each in self._both:
            each.forget(names)

    def save(self, conn: Connection, orders: Orders) -> None:
        for each in self._both:
            each.save(conn, orders)

    def send(self, orders: Orders) -> None:
        here = [start for start in orders.starts if not start[0].queue]
        local = replace(orders, starts=here)
        if self._remote.claim_on(DEFAULT_QUEUE):
            local.warm, local.near_ticks = [], []
        self._local.send(local)
        self._remote.send(orders)

    def close(self) -> None:
        for each in self._both:
            each.close()
