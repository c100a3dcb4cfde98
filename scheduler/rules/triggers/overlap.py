"""Decides what becomes of a trigger's firing, given what its DAG is already doing."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.limits import MAX_EVENT_BYTES_PER_RUN, MAX_EVENTS_PER_RUN
from dag_parser.spec.trigger_base import Overlap
from scheduler.rules.runs.gate import BlockReason, RunCounts


class FiringAction(Enum):
    """What to do with a firing."""

    JOIN = auto()  # a run is made, which starts when its turn comes
    FOLD = auto()  # its events go to the trigger's run that waits
    REPLACE = auto()  # the DAG's running runs are cancelled, and then as JOIN or FOLD
    SKIP = auto()
    FULL = auto()
    REFUSE = auto()
    IGNORE = auto()  # it did not fire after all

    @property
    def runs(self) -> bool:
        """Whether the firing gets a run, either its own or one that is already queued."""
        return self in (FiringAction.JOIN, FiringAction.FOLD, FiringAction.REPLACE)


class FiringDecision(NamedTuple):
    """An action, with the reason if the firing gets no run."""

    action: FiringAction
    reason: str | None = None


def decide(
    overlap: Overlap, counts: RunCounts, queued: int, own: int, max_waiting: int
) -> FiringDecision:
    """Apply a policy. `queued` counts the DAG's waiting runs, and `own` the trigger's."""
    if counts.retired:
        return FiringDecision(FiringAction.SKIP, BlockReason.RETIRED)
    if counts.paused and overlap in ("skip", "cancel"):
        return FiringDecision(FiringAction.SKIP, BlockReason.PAUSED)
    if overlap == "skip" and (counts.occupied or queued):
        return FiringDecision(
            FiringAction.SKIP, "the DAG was already running, and overlap is 'skip'"
        )
    if own >= max_waiting:
        return FiringDecision(FiringAction.FULL, f"{own:,} of the trigger's runs already wait")
    if overlap == "cancel":
        return FiringDecision(FiringAction.REPLACE)
    return FiringDecision(FiringAction.FOLD if overlap == "queue" and own else FiringAction.JOIN)


def outside_dates(head: DagSettings, now: datetime) -> str | None:
    """Return why the DAG's start or end date rules out a firing now, or None."""
    if head.start_date and now < head.start_date:
        return "its start_date has not come"
    return "its end_date has passed" if head.end_date and now > head.end_date else None


def split_events(events: Iterable[str], count: int = 0, size: int = 0) -> Iterator[list[str]]:
    """Yield the events for each run in turn. The first already has `count` of this total `size`."""
    portion: list[str] = []
    for event in events:
        if count and (count >= MAX_EVENTS_PER_RUN or size + len(event) > MAX_EVENT_BYTES_PER_RUN):
            yield portion
            portion, count, size = [], 0, 0
        portion.append(event)
        count, size = count + 1, size + len(event)
    yield portion
