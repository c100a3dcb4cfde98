"""The queue of tasks and callbacks that wait for a slot, and the limits that they wait under."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

import msgspec
from sqlalchemy import Connection

from dag_parser.spec.code import PinnedCode
from scheduler.loop.state import CallbackJob, State, TaskInstance
from scheduler.loop.tasks.slots import Slot, Slots
from scheduler.rules.states import TaskState
from scheduler.rules.tasks import concurrency
from scheduler.rules.tasks.concurrency import Capacity, Claim
from scheduler.rules.tasks.fair_queue import FairQueue
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store.ingest import dags
from scheduler.store.tasks import pools

Queued = TaskInstance | CallbackJob  # the workloads that take a slot

# A file whose reservations get no process for so long is stalled, and not just busy.
_STALLED_AFTER = timedelta(seconds=1)


class TaskQueue:
    """Orders workloads fairly among DAGs, and counts their use of pools and other limits."""

    def __init__(self, state: State, slots: Slots) -> None:
        self._state, self.slots = state, slots
        self.ready: FairQueue[Queued] = FairQueue()
        self.capacity: Capacity[Queued] = Capacity()  # which keeps those that wait under a limit
        self.pools: dict[str, int] = {}  # their sizes
        # Since when each file has had reservations, none of which has got a process.
        self.unplaced_since: dict[tuple[str, str], datetime] = {}
        # Whether the last pass has left reservations that a waiting DAG may soon be able to take.
        self.needs_another_pass = False

    def put(self, *workloads: Queued) -> None:
        """Queue these, except those that lie outside the scope of a command that leads."""
        for each in workloads:
            run = each.run.row if isinstance(each, TaskInstance) else each.run
            if self._state.covers(run) if run else self._state.scope is None:
                self.ready.put(each.code.dag_id, each.rank, each)
                if isinstance(each, TaskInstance):
                    self.capacity.expect(each, each.rank, each.spec, self.pools)

    def wake(self, ti: TaskInstance, now: datetime) -> None:
        """Queue a task whose wait or retry delay is over."""
        ti.run.progress.move(ti.task, TaskState.QUEUED, now)
        self.put(ti)
        self._state.mark_run_dirty(ti.run)

    def admit(
        self,
        workload: Queued,
        claims: list[Claim] | None,
        route: str,
        unplaced: "UnplacedReservations",
    ) -> None:
        """Reserve a process if the claims fit, or else leave the workload to wait for them.

        With no `claims`, the workload is dropped. `route` is the name of its Celery queue.
        """
        on_workers = self.slots.executor.claim_on(route)
        # If another DAG's reservation yields to it, it need not wait for room on the workers.
        yielding = unplaced.yielding_to(workload.code, route) if on_workers else None
        if on_workers and claims is not None and not yielding:
            claims.append(on_workers)
        admitted, woken = self.capacity.admit(workload, workload.rank, claims, self.slots.free)
        self.put(*woken)
        if admitted:
            if yielding and on_workers and claims is not None:
                if self.capacity.exceeds(on_workers):
                    unplaced.give_up(yielding)
                self.capacity.take([on_workers])
                claims.append(on_workers)
            self.slots.reserve(workload, claims or (), route if on_workers else None)
            if not on_workers:
                self.slots.log_ignored_queue(route)
            self.ready.hold(workload.code.dag_id, +1)
            unplaced.add(workload.code)

    def drop(self, workload: Queued) -> None:
        """Pass the turn of a workload that will not start on to those that wait behind it."""
        self.put(*self.capacity.admit(workload, workload.rank, None, self.slots.free)[1])

    def release_slot(self, slot: Slot) -> None:
        """Free the slot and its claims, and queue whatever waited for those."""
        self.slots.release(slot)
        if not slot.is_slotless:
            self.ready.hold(slot.dag_id, -1)
            self.put(*self.capacity.give_back(slot.claims))

    def take_back(self, slot: Slot) -> None:
        """Give up a reservation that has no process yet, and queue its workload again."""
        self.release_slot(slot)
        assert isinstance(slot.workload, Queued)
        self.put(slot.workload)

    def reload_pools(self, conn: Connection) -> None:
        """Read the pools' sizes again, and count what already runs against them."""
        before, self.pools = self.pools, pools.sizes(conn)
        for slot in self.slots:
            self.put(*self.capacity.give_back(slot.claims))
            if isinstance(slot.workload, TaskInstance) and slot.workload.code.key == slot.pin:
                slot.claims = slot.workload.claims(self.pools)
            elif slot.key.kind == "task":
                slot.claims = self._claims_as_started(conn, slot)
            if slot.queue and (new := self.slots.executor.claim_on(slot.queue)):
                slot.claims = [*(c for c in slot.claims if c.resource != new.resource), new]
            self.capacity.take(slot.claims)
        for name in before:
            self.put(*self.capacity.wake(concurrency.pool_resource(name)))

    def _claims_as_started(self, conn: Connection, slot: Slot) -> list[Claim]:
        """Return the claims of an attempt that is being stopped, or whose run has other code."""
        key, version_id = slot.key, slot.pin[0]
        # If no run uses the version any more, it may have been pruned or be unreadable.
        with suppress(msgspec.DecodeError):
            for version in dags.load_versions(conn, [version_id]).values():
                for task in version.spec.tasks:
                    if task.task_id == key.name and not (task.mapped and key.number == UNMAPPED):
                        return concurrency.claims(version.spec.head, key.run, task, self.pools)
        return []


class UnplacedReservations:
    """The reservations of earlier passes that still have no process, for other DAGs to take.

    A reservation waits while its DAG's file is imported, which lasts 30 seconds if that hangs.
    """

    def __init__(self, queue: TaskQueue, now: datetime) -> None:
        self._queue, self._now = queue, now
        # By DAG and Celery queue, oldest first.
        self._by_holder: dict[tuple[str, str | None], list[Slot]] = defaultdict(list)
        # These two count the present pass's reservations too.
        self._of_dag: Counter[str] = Counter()
        self._of_file: Counter[tuple[str, str]] = Counter()
        earlier = []
        for slot in queue.slots:
            if not slot.place and isinstance(slot.workload, Queued):
                self._by_holder[slot.dag_id, slot.queue].append(slot)
                self._count(slot.workload.code, +1)
                earlier.append(slot.workload.code)
        since = {file: queue.unplaced_since.get(file, now) for file in self._of_file}
        queue.unplaced_since = since
        self._stalled = {file for file, at in since.items() if now - at >= _STALLED_AFTER}
        self._recent = [code for code in earlier if code.location not in self._stalled]

    def add(self, code: PinnedCode) -> None:
        """Count a reservation that this pass has made."""
        self._queue.unplaced_since.setdefault(code.location, self._now)
        self._recent.append(code)
        self._count(code, +1)

    @property
    def may_yield_later(self) -> bool:
        """Whether a file's DAGs have reservations that are still too recent to count together."""
        return any(map(self._of_siblings, self._recent))

    def wake_takers_on_workers(self) -> None:
        """Queue again some workloads that wait for the workers which stalled files occupy."""
        queue, stalled = self._queue, self._stalled
        held = Counter(
            route
            for (_, route), slots in self._by_holder.items()
            for slot in slots
            if slot.workload
            and slot.workload.code.location in stalled
            and self._of_siblings(slot.workload.code)
        )
        for route, count in held.items():
            if route and (claim := queue.slots.executor.claim_on(route)):
                takers = queue.capacity.wake_out_of_turn(
                    claim.resource, count, lambda each: each.code.location not in stalled
                )
                queue.put(*takers)

    def free_a_slot(self) -> str | None:
        """Give up a reservation for a queued DAG that may take it, and return that DAG, if any."""
        for code in self._takers():
            if slot := self.yielding_to(code):
                self.give_up(slot)
                return code.dag_id
        return None

    def yielding_to(self, code: PinnedCode, route: str | None = None) -> Slot | None:
        """Return a reservation whose DAG holds at least two slots more than this code's DAG does.

        With a margin of one, two DAGs would take the slot from each other for ever. Between two
        files, the taker counts the reservations of its file's other DAGs as its own. So does the
        holder, once its file has stalled.
        """
        held = self._queue.ready.held
        for (holder, on), slots in self._by_holder.items():
            if not (slots and on == route and self._queue.slots.get(slots[-1].token)):
                continue
            assert slots[-1].workload
            margin, theirs = held[holder] - held[code.dag_id], slots[-1].workload.code
            if theirs.location != code.location:
                margin -= self._of_siblings(code)
                if theirs.location in self._stalled:
                    margin += self._of_siblings(theirs)
            if margin >= 2:
                return slots[-1]
        return None

    def give_up(self, slot: Slot) -> None:
        """Cancel a reservation that `yielding_to` returned, and queue its workload again."""
        assert slot.workload
        self._by_holder[slot.dag_id, slot.queue].remove(slot)
        self._count(slot.workload.code, -1)
        self._queue.take_back(slot)

    def _takers(self) -> Iterator[PinnedCode]:
        """Yield the code whose turn it is and, if its file is stalled, that of other files."""
        first = self._queue.ready.peek().code
        yield first
        if first.location in self._stalled and self._of_siblings(first):
            codes = (each.code for each in self._queue.ready.first_items())
            yield from (code for code in codes if not self._of_siblings(code))

    def _count(self, code: PinnedCode, change: int) -> None:
        self._of_dag[code.dag_id] += change
        self._of_file[code.location] += change

    def _of_siblings(self, code: PinnedCode) -> int:
        """Count the reservations of the other DAGs that the code's file makes."""
        return self._of_file[code.location] - self._of_dag[code.dag_id]
