"""What becomes of a trigger's firing, given what its DAG is already doing."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from dag_parser.spec.dag import DagHead
from dag_parser.spec.limits import MAX_EVENT_BYTES_PER_RUN, MAX_EVENTS_PER_RUN
from dag_parser.spec.triggers import Overlap
from scheduler.rules.gate import Hold, Standing


class Move(Enum):
    JOIN = auto()  # a run is made, which starts when its turn comes
    FOLD = auto()  # its events go to the trigger's run that waits
    REPLACE = auto()  # the DAG's running runs are cancelled, and then as JOIN or FOLD
    SKIP = auto()
    FULL = auto()
    REFUSE = auto()
    IGNORE = auto()  # it did not fire after all

    @property
    def runs(self) -> bool:
        return self in (Move.JOIN, Move.FOLD, Move.REPLACE)


class Verdict(NamedTuple):
    move: Move
    reason: str | None = None


def verdict(overlap: Overlap, standing: Standing, queued: int, own: int, bound: int) -> Verdict:
    """`queued` counts the DAG's runs that wait for a place, and `own` the trigger's among them."""
    if standing.retired:
        return Verdict(Move.SKIP, Hold.RETIRED)
    if standing.paused and overlap in ("skip", "cancel"):
        return Verdict(Move.SKIP, Hold.PAUSED)
    if overlap == "skip" and (standing.occupied or queued):
        return Verdict(Move.SKIP, "the DAG was already running, and overlap is 'skip'")
    if own >= bound:
        return Verdict(Move.FULL, f"{own:,} of the trigger's runs already wait")
    if overlap == "cancel":
        return Verdict(Move.REPLACE)
    return Verdict(Move.FOLD if overlap == "queue" and own else Move.JOIN)


def outside_dates(head: DagHead, now: datetime) -> str | None:
    if head.start_date and now < head.start_date:
        return "its start_date has not come"
    return "its end_date has passed" if head.end_date and now > head.end_date else None


def portions(events: Iterable[str], count: int = 0, size: int = 0) -> Iterator[list[str]]:
    """The events for each run in turn. The first run already has `count` events of this `size`."""
    portion: list[str] = []
    for event in events:
        if count and (count >= MAX_EVENTS_PER_RUN or size + len(event) > MAX_EVENT_BYTES_PER_RUN):
            yield portion
            portion, count, size = [], 0, 0
        portion.append(event)
        count, size = count + 1, size + len(event)
    yield portion
