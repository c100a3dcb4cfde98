"""Decides which ticks a backfill covers, and what it does about each.

A backfill has a lane for its DAG, and one for each consumer that `--downstream` adds. A consumer's
lane follows those of its producers, and walks their ticks unless it has periods of its own.

A repair is a backfill whose lanes walk lists of steps: see `intervals.repair_steps`.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import Enum, auto
from itertools import accumulate
from operator import attrgetter
from typing import Literal, NamedTuple

from msgspec import Struct, structs

from dag_parser.spec.errors import Argument
from dag_parser.spec.schedule import ClockSpec
from scheduler.errors import UserError
from scheduler.rules.access.grants import ADMINISTRATOR
from scheduler.rules.intervals.missing import coarsest
from scheduler.rules.intervals.periods import widened
from scheduler.rules.schedules.schedule import MICROSECOND, Schedule, Tick
from scheduler.rules.spans import END, Span, Spans, hull, overlap
from scheduler.rules.states import RunState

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
        """Whether `resume` is allowed, as it is when only unsuccessful runs are reprocessed."""
        return self.reprocess in ("failed", "failed-only")


class TickSource(Struct, frozen=True):
    """A schedule whose ticks a backfill runs: the DAG's own, or that of a DAG upstream."""

    clock: ClockSpec
    zone: str
    anchor: datetime


class OwnTicks(Struct, frozen=True):
    """The periods that a lane walks in place of the plan's ticks, by their logical dates."""

    source: TickSource
    first: datetime
    last: datetime
    count: int = 0


class Step(Struct, frozen=True, array_like=True):
    """An interval that a repair is to run: an existing run, or a tick that has none."""

    at: datetime  # its position: its end, or just after that of the step before it
    spans: tuple[Span, ...]
    run: int | None
    tick: Tick | None


class RepairOptions(Struct, frozen=True):
    """What a repair was asked for. A person who asks for the same again resumes it."""

    dag_ids: tuple[str, ...]
    typed_range: tuple[str | None, ...] = ()  # since `--since 7d` is never the same range twice
    missing: bool = False
    unattended: bool = False


class LanePlan(Struct, frozen=True, omit_defaults=True):
    """One DAG of a backfill, with the code that its runs use."""

    dag_id: str
    clock: str
    version_id: int
    snapshot: str
    producers: tuple[str, ...] = ()
    own_ticks: OwnTicks | None = None
    # Only in a repair:
    steps: tuple[Step, ...] = ()
    lookbacks: tuple[float, ...] = ()  # in seconds, for each producer
    group: int = 0  # shared by the lanes on a cycle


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
    repair: RepairOptions | None = None
    conf: str | None = None  # JSON for its runs. With None, a reprocessed run keeps its own

    @property
    def kind(self) -> Literal["backfill", "repair"]:
        """The word that messages and the API use for it."""
        return "repair" if self.repair else "backfill"

    @property
    def total(self) -> int:
        """The number of ticks or steps of all lanes."""
        return sum(
            len(e.steps) or (e.own_ticks.count if e.own_ticks else self.ticks) for e in self.lanes
        )

    @property
    def person(self) -> str:
        """The identity of whoever asked for the backfill."""
        return self.identity or f"{ADMINISTRATOR}{self.by}"

    def resumes(self, unfinished: "Plan") -> bool:
        """Return whether starting this plan would only go on with an unfinished one."""
        # One that has ended before has passed all of its ticks, and would reprocess nothing.
        if unfinished.reopened and self.options.reprocess != "none":
            return False
        is_same = bool(self.repair) or unfinished.options == self.options
        return is_same and (unfinished.repair, unfinished.conf) == (self.repair, self.conf)

    def consumers_of(self, dag_id: str) -> list[str]:
        """Return the lanes that run a blocked tick if this DAG's run succeeds after all."""
        lanes = () if self.repair else self.lanes
        return [lane.dag_id for lane in lanes if dag_id in lane.producers]


class TickSeries:
    """The ticks of a plan, or a lane's `own`, in the order in which they run."""

    def __init__(self, plan: Plan, own: OwnTicks | None = None) -> None:
        self.own, self.schedules = own, [_schedule(plan, source) for source in plan.sources]
        if own:
            clock = own.source.clock, own.source.zone, own.source.anchor
            self.schedules = [Schedule(*clock, own.first, own.last)]
        self._until, self._reverse = plan.made_at, plan.options.reverse

    def after(self, position: datetime | None) -> Iterator[Tick]:
        """Yield the ticks that follow a lane's position. None is the position before the first."""
        while nexts := [(at, s) for s in self.schedules if (at := self._next(s, position))]:
            position, schedule = (max if self._reverse else min)(nexts, key=lambda pair: pair[0])
            yield schedule.tick(position)

    def tick_of(self, at: datetime | None, logical_date: datetime) -> Tick | None:
        """Return the tick that a run stands for. A run started by events has only a date."""
        for schedule in self.schedules:
            tick = at or schedule.ticks_dated(logical_date, logical_date)[0]
            if schedule.next_after(tick - MICROSECOND) == tick:
                return schedule.tick(tick)
        return None

    def has_passed(self, position: datetime | None, tick: datetime) -> bool:
        """Return whether a lane at this position has already dealt with the tick."""
        return position is not None and (position <= tick if self._reverse else position >= tick)

    def feeding(self, consumer: "TickSeries", tick: Tick) -> list[Tick]:
        """Return the ticks whose runs write what a consumer's tick reads."""
        return [tick] if self.own == consumer.own else self.over(tick.spans)

    def has_fed(self, position: datetime | None, consumer: "TickSeries", tick: Tick) -> bool:
        """Return whether a lane at this position has passed every tick that `feeding` gives."""
        if self.own == consumer.own:
            return self.has_passed(position, tick.at)
        if (following := next(self.after(position), None)) is None:
            return True
        (start, end), (own_start, own_end) = _span_of(following), _span_of(tick)
        return end <= own_start if self._reverse else start >= own_end

    def over(self, spans: Spans) -> list[Tick]:
        """Return the ticks that overlap these spans, oldest first."""
        ticks = (t for each in self.schedules for span in spans for t in each.ticks_over(span))
        return sorted({tick.at: tick for tick in ticks if tick.at <= self._until}.values())

    def span(self) -> Span | None:
        """Return the time from the start of the oldest tick to the end of the newest."""
        ends = ((s, (s.next_after(None), s.latest(self._until))) for s in self.schedules)
        spans = [_span_of(s.tick(at)) for s, own in ends if all(own) for at in own if at]
        return hull(spans) if spans else None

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


def _span_of(tick: Tick) -> Span:
    return tick.spans[0] if tick.spans else (tick.at, tick.at)


def own_ticks(
    plan: Plan, periods: Schedule | None, above: Sequence[OwnTicks | None]
) -> OwnTicks | None:
    """Return a consumer's `periods` that its producers' lanes touch, or else their coarsest ticks.

    `above` has the `own_ticks` of those lanes.
    """
    if periods is None and len({*above}) == 1:
        return above[0]
    series = [TickSeries(plan, own) for own in dict.fromkeys(above)]
    spans = [span for each in series if (span := each.span())]
    schedule = periods or coarsest([s for each in series for s in each.schedules], plan.made_at)
    if periods is None:
        return next(each.own for each in series if schedule in each.schedules)
    first, end = widened(schedule, hull(spans)) if spans else (plan.made_at, plan.made_at)
    source = TickSource(schedule.clock, schedule.zone, schedule.anchor)
    own = OwnTicks(source, first, end - MICROSECOND)
    return structs.replace(own, count=TickSeries(plan, own).count())


class StepSeries:
    """The steps of a repair's lane, in order."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        starts = (step.spans[0][0] for step in reversed(steps))
        self._earliest = [*accumulate(starts, min, initial=END)][::-1]

    def after(self, position: datetime | None) -> Iterator[Step]:
        """Yield the steps that follow a lane's position. None is the position before the first."""
        return map(self._steps.__getitem__, range(self._index(position), len(self._steps)))

    def earliest_after(self, position: datetime | None) -> datetime:
        """Return the earliest time that the steps after a position cover, or `END`."""
        return self._earliest[self._index(position)]

    def overlaps_after(self, position: datetime, spans: Spans) -> bool:
        """Return whether a step after a position overlaps this merged list."""
        for index in range(self._index(position), len(self._steps)):
            if self._earliest[index] >= spans[-1][1]:
                break
            if overlap(self._steps[index].spans, spans):
                return True
        return False

    def _index(self, position: datetime | None) -> int:
        return bisect_right(self._steps, position, key=attrgetter("at")) if position else 0


def _schedule(plan: Plan, source: TickSource) -> Schedule:
    clock = source.clock, source.zone, source.anchor
    span = plan.options.first, min(plan.options.last, plan.made_at)
    schedule = Schedule(*clock, *span)
    if plan.by_logical_date and (source.clock.interval_seconds or source.clock.partitions):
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
        """Whether the tick's run is started, or is run again."""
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
