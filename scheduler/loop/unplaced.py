"""Taking slots back from reservations that still wait for a process, for other DAGs.

They wait while their DAG's file is imported, which is for 30 seconds if that hangs.
"""

from collections import defaultdict
from functools import cached_property

from scheduler.loop.passes import Pass
from scheduler.loop.slots import Slot
from scheduler.loop.state import Job, Work


class UnplacedReservations:
    """Those that earlier passes have made."""

    def __init__(self, p: Pass) -> None:
        self._p = p
        self._earlier = iter(p.slots)

    @cached_property
    def _by_holder(self) -> dict[tuple[str, str | None], list[Slot]]:
        """By DAG and workers' queue, oldest first."""
        found = defaultdict(list)
        for slot in self._earlier:
            if not slot.place and isinstance(slot.duty, Work | Job):
                found[slot.dag_id, slot.queue].append(slot)
        return found

    def yielding_to(self, dag_id: str, queue: str | None = None) -> Slot | None:
        """Only one whose DAG would still hold as many slots, so that two never swap for ever."""
        held = self._p.state.queue.held
        for (holder, on), slots in self._by_holder.items():
            if slots and on == queue and held[holder] >= held[dag_id] + 2:
                return slots[-1]
        return None

    def give_up(self, slot: Slot) -> None:
        self._by_holder[slot.dag_id, slot.queue].remove(slot)
        self._p.vacate(slot)
        assert isinstance(slot.duty, Work | Job)
        self._p.enqueue(slot.duty)
