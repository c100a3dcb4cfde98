"""What a backfill covers, and what it does about each tick.

A backfill has a lane for its DAG, and one for each consumer that `--downstream` adds. All lanes
walk the same ticks, and a consumer's lane follows those of its producers.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import Enum, auto
from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct

from dag_parser.spec.clock import ClockSpec
from scheduler.errors import Refusal
from scheduler.rules.access import ADMINISTRATOR
from scheduler.rules.schedule import INSTANT, Schedule, Tick
from scheduler.rules.states import RunState

BY_DATASETS = "backfill"  # the clock of a run that borrows its producers' ticks
MAX_TICKS = 5_000_000

Reprocess = Literal["none", "failed", "all"]


class Options(Struct, frozen=True):
    """What a person asked for. Asking for the same again resumes the backfill."""

    dag_id: str
    first: datetime
    last: datetime
    reverse: bool = False
    reprocess: Reprocess = "none"
    max_active_runs: int | None = None
    downstream: bool = False


class TickSource(Struct, frozen=True):
    clock: ClockSpec
    zone: str
    anchor: datetime


class LanePlan(Struct, frozen=True):
    dag_id: str
    clock: str
    version_id: int
    snapshot: str
    producers: tuple[str, ...] = ()


class Plan(Struct, frozen=True):
    options: Options
    made_at: datetime  # later ticks are not covered
    sources: tuple[TickSource, ...]
    lanes: tuple[LanePlan, ...]  # each after its producers
    by: str
    ticks: int = 0
    identity: str | None = None  # as in `StartRun`

    @property
    def person(self) -> str:
        return self.identity or f"{ADMINISTRATOR}{self.by}"


class Series:
    """The ticks of a plan, in the order that it runs them."""

    def __init__(self, plan: Plan) -> None:
        first, last = plan.options.first, min(plan.options.last, plan.made_at)
        self._schedules = [Schedule(s.clock, s.zone, s.anchor, first, last) for s in plan.sources]
        self._until, self._reverse = plan.made_at, plan.options.reverse

    def after(self, position: datetime | None) -> Iterator[Tick]:
        while nexts := [(at, s) for s in self._schedules if (at := self._next(s, position))]:
            position, schedule = (max if self._reverse else min)(nexts, key=lambda pair: pair[0])
            yield schedule.tick(position)

    def page(self, position: datetime | None, size: int) -> list[Tick]:
        return list(islice(self.after(position), size))

    def has_passed(self, position: datetime | None, tick: datetime) -> bool:
        return position is not None and (position <= tick if self._reverse else position >= tick)

    def count(self) -> int:
        spans = ((s, s.next_after(None), s.latest(self._until)) for s in self._schedules)
        at_most = sum(s.count(first, last) for s, first, last in spans if first and last)
        if at_most > MAX_TICKS:
            raise Refusal(
                f"That range has {at_most:,} ticks, and a backfill may have {MAX_TICKS:,}. "
                "Narrow --from and --to."
            )
        return at_most if len(self._schedules) == 1 else sum(1 for _ in self.after(None))

    def _next(self, schedule: Schedule, position: datetime | None) -> datetime | None:
        if self._reverse:
            return schedule.latest(position - INSTANT if position else self._until)
        at = schedule.next_after(position)
        return at if at and at <= self._until else None


class Existing(NamedTuple):
    """The run that a tick has. One that was pruned has no id, and counts as a success."""

    id: int | None
    run_id: str | None
    state: RunState
    backfill_id: int | None


class Step(Enum):
    START = auto()
    REPROCESS = auto()
    LEAVE = auto()
    WAIT = auto()
    BLOCKED = auto()


def step(
    backfill_id: int,
    reprocess: Reprocess,
    own: Existing | None,
    producers: Sequence[Existing | None],
) -> Step:
    """What a lane does about a tick that the lanes of its producers have passed."""
    if any(run and not run.state.finished for run in producers):
        return Step.WAIT
    new_input = any(run and run.backfill_id == backfill_id for run in producers)
    if own is not None:
        again = reprocess == "all" or (reprocess == "failed" and own.state != RunState.SUCCESS)
        if not own.state.finished and new_input:
            return Step.WAIT
        if not own.state.finished or not (again or new_input):
            return Step.LEAVE
    if any(run is None or run.state != RunState.SUCCESS for run in producers):
        return Step.BLOCKED
    return Step.REPROCESS if own and own.id else Step.START
