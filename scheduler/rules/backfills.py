"""Decides which ticks a backfill covers, and what it does about each.

A backfill has a lane for its DAG, and one for each consumer that `--downstream` adds. All lanes
walk the same ticks, and a consumer's lane follows those of its producers.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import Enum, auto
from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct

from dag_parser.spec.errors import Argument
from dag_parser.spec.schedule import ClockSpec
from scheduler.errors import UserError
from scheduler.rules.access.grants import ADMINISTRATOR
from scheduler.rules.schedules.schedule import MICROSECOND, Schedule, Tick
from scheduler.rules.states import RunState

BY_DATASETS = "backfill"  # the clock of a run that borrows its producers' ticks
MAX_TICKS = 5_000_000

Reprocess = Literal["none", "failed", "failed-only", "all"]
_REPROCESSED: dict[Reprocess, set[RunState]] = {
    "none": set(),
    "failed": {RunState.FAILED, RunState.CANCELLED},
    "failed-only": {RunState.FAILED},
    "all": {RunState.FAILED, RunState.CANCELLED, RunState.SUCCESS},
}


class Options(Struct, frozen=True):
    """What a person asked for. Asking for the same again resumes the backfill."""

    dag_id: str
    first: datetime
    last: datetime
    reverse: bool = False
    reprocess: Reprocess = "none"
    max_active_runs: int | None = None
    downstream: bool = False
    resume: bool = False  # a reprocessed run keeps the tasks that succeeded

    @property
    def can_resume(self) -> bool:
        return self.reprocess in ("failed", "failed-only")


class TickSource(Struct, frozen=True):
    """A schedule whose ticks a backfill runs: the DAG's own, or that of a DAG upstream."""

    clock: ClockSpec
    zone: str
    anchor: datetime


class LanePlan(Struct, frozen=True):
    """One DAG of a backfill, with the code that its runs use."""

    dag_id: str
    clock: str
    version_id: int
    snapshot: str
    producers: tuple[str, ...] = ()


class Plan(Struct, frozen=True):
    """All that is fixed when a backfill is made. It is stored as JSON."""

    options: Options
    made_at: datetime  # later ticks are not covered
    sources: tuple[TickSource, ...]
    lanes: tuple[LanePlan, ...]  # each after its producers
    by: str
    ticks: int = 0
    identity: str | None = None  # as in `StartRun`
    # False in plans of format 0001, whose range bounds ticks if intervals have a set length.
    by_logical_date: bool = False
    reopened: bool = False  # it had ended, and then one of its runs was cleared or marked

    @property
    def person(self) -> str:
        """The identity of whoever asked for the backfill."""
        return self.identity or f"{ADMINISTRATOR}{self.by}"

    def consumers_of(self, dag_id: str) -> list[str]:
        return [lane.dag_id for lane in self.lanes if dag_id in lane.producers]


class TickSeries:
    """The ticks of a plan, in the order in which it runs them."""

    def __init__(self, plan: Plan) -> None:
        self.schedules = [_schedule(plan, source) for source in plan.sources]
        self._until, self._reverse = plan.made_at, plan.options.reverse

    def after(self, position: datetime | None) -> Iterator[Tick]:
        while nexts := [(at, s) for s in self.schedules if (at := self._next(s, position))]:
            position, schedule = (max if self._reverse else min)(nexts, key=lambda pair: pair[0])
            yield schedule.tick(position)

    def page(self, position: datetime | None, size: int) -> list[Tick]:
        return list(islice(self.after(position), size))

    def tick_of(self, at: datetime | None, logical_date: datetime) -> Tick | None:
        """Return the tick that a run stands for. A run started by events has only a date."""
        for schedule in self.schedules:
            tick = at or schedule.ticks_dated(logical_date, logical_date)[0]
            if schedule.next_after(tick - MICROSECOND) == tick:
                return schedule.tick(tick)
        return None

    def has_passed(self, position: datetime | None, tick: datetime) -> bool:
        return position is not None and (position <= tick if self._reverse else position >= tick)

    def count(self) -> int:
        """Count the ticks, and raise a user error if there are more than `MAX_TICKS`."""
        spans = ((s, s.next_after(None), s.latest(self._until)) for s in self.schedules)
        at_most = sum(s.count(first, last) for s, first, last in spans if first and last)
        if at_most > MAX_TICKS:
            raise UserError(
                f"That range has {at_most:,} ticks, and a backfill may have {MAX_TICKS:,}. ",
                *("Narrow ", Argument("--from"), " and ", Argument("--to"), "."),
            )
        return at_most if len(self.schedules) == 1 else sum(1 for _ in self.after(None))

    def _next(self, schedule: Schedule, position: datetime | None) -> datetime | None:
        if self._reverse:
            return schedule.latest(position - MICROSECOND if position else self._until)
        at = schedule.next_after(position)
        return at if at and at <= self._until else None


def _schedule(plan: Plan, source: TickSource) -> Schedule:
    clock = source.clock, source.zone, source.anchor
    span = plan.options.first, min(plan.options.last, plan.made_at)
    schedule = Schedule(*clock, *span)
    if plan.by_logical_date and source.clock.interval_seconds:
        return Schedule(*clock, *schedule.ticks_dated(*span))
    return schedule


class ExistingRun(NamedTuple):
    """The run that a tick already has. A pruned run has no id, and counts as a success."""

    id: int | None
    run_id: str | None
    state: RunState  # `RUNNING` until it has ended, even if it was stopped
    backfill_id: int | None


class TickAction(Enum):
    """What a lane does about one tick."""

    START = auto()
    REPROCESS = auto()
    RESUME = auto()
    LEAVE = auto()
    WAIT = auto()
    BLOCKED = auto()

    @property
    def runs(self) -> bool:
        return self in (TickAction.START, TickAction.REPROCESS, TickAction.RESUME)


def decide_tick(
    options: Options,
    own: ExistingRun | None,
    producers: Sequence[ExistingRun | None],
    new_input: bool,
) -> TickAction:
    """Decide what a lane does about a tick that the lanes of its producers have passed.

    `new_input` is whether the backfill has made the tick's input anew, by running a producer.
    """
    if any(run and not run.state.finished for run in producers):
        return TickAction.WAIT
    if own and not own.state.finished:
        return TickAction.WAIT if new_input else TickAction.LEAVE
    if own:
        wanted = own.state in _REPROCESSED[options.reprocess]
    else:
        wanted = options.reprocess != "failed-only"
    if not (wanted or new_input):
        return TickAction.LEAVE
    if any(run is None or run.state != RunState.SUCCESS for run in producers):
        return TickAction.BLOCKED
    if not (own and own.id):
        return TickAction.START
    return TickAction.RESUME if options.resume and not new_input else TickAction.REPROCESS
