"""Chooses the intervals that a repair runs, and their order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import count
from typing import NamedTuple

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.datasets import DatasetConditionSpec
from scheduler.errors import UserError
from scheduler.rules.intervals.periods import Coverage, needed_coverage
from scheduler.rules.intervals.records import RunRecord
from scheduler.rules.intervals.staleness import Assessment, IntervalState
from scheduler.rules.reasons import short_list
from scheduler.rules.runs.gate import BlockReason
from scheduler.rules.schedules.schedule import MICROSECOND, Tick
from scheduler.rules.spans import (
    FOREVER,
    Span,
    Spans,
    hull,
    merged,
    overlap,
    read_by,
    readers_of,
    without,
)

MAX_INTERVALS = 100_000  # of one repair

_READS_LEFT = "it reads an interval that is left alone"


class Interval(NamedTuple):
    """A data interval of a DAG: a run, or a tick that has none."""

    dag_id: str
    state: IntervalState
    source: RunRecord | Tick

    @property
    def spans(self) -> Spans:
        """The time whose data the run, or the missing tick's run, reads and writes."""
        return self.source.spans

    @property
    def logical_date(self) -> datetime:
        """The logical date of the run, or the one that the missing tick's run would have."""
        source = self.source
        return source.dates.logical_date if isinstance(source, Tick) else source.logical_date

    @property
    def key(self) -> object:
        """What identifies it within its DAG: the id of the run's row, or the tick's instant."""
        return self.source.at if isinstance(self.source, Tick) else self.source.id


class RepairPlan(NamedTuple):
    """What a repair would do."""

    # In running order, for each group of `Assessment.groups`. What it will make stale is `STALE`.
    groups: list[list[Interval]]
    left_alone: list[tuple[Interval, str]]  # each with the reason

    @property
    def intervals(self) -> list[Interval]:
        """The intervals of all groups, in running order."""
        return [interval for group in self.groups for interval in group]


# Given a DAG, a span, and whether the plan writes its inputs there
MissingTicks = Callable[[str, Span, bool], Iterable[Tick]]
Exemption = Callable[[Interval], str | None]  # why a repair may not run an interval, if so


def exemption_of(
    head: DagSettings, paused_at: datetime | None, retired_at: datetime | None
) -> str | None:
    """Return why a repair runs nothing of a DAG, if so."""
    if head.access and head.access.writeback:
        return "it is a writeback, which a repair never delivers again"
    return BlockReason.RETIRED if retired_at else BlockReason.PAUSED if paused_at else None


def plan_repair(
    assessment: Assessment,
    wanted: Mapping[str, Span],
    exemption: Exemption,
    missing: MissingTicks | None = None,
) -> RepairPlan:
    """Plan the repair of these spans of DAGs, with all that they read and all that reads them."""
    windows = dict(wanted)
    while True:
        assessment.examine(windows)
        planner = _Planner(assessment, exemption, missing)
        planner.make(wanted)
        # What lies downstream may itself read stale intervals, which have yet to be examined.
        hulls = (
            (name, hull(span for each in own.values() for span in each.spans))
            for name, own in planner.wanted.items()
            if own
        )
        windows = {name: span for name, span in hulls if not assessment.has_examined(name, span)}
        if not windows:
            return planner.plan()


class _Planner:
    """One attempt at a plan, from the states that have been examined so far."""

    def __init__(
        self, assessment: Assessment, exemption: Exemption, missing: MissingTicks | None
    ) -> None:
        self._assessment, self._graph = assessment, assessment.graph
        self._exemption, self._missing = exemption, missing
        self._rank = {name: n for n, group in enumerate(assessment.groups) for name in group}
        # By DAG and key: the intervals that should be fresh, and those of them that will run.
        self.wanted: defaultdict[str, dict[object, Interval]] = defaultdict(dict)
        self._taken: defaultdict[str, dict[object, int]] = defaultdict(dict)  # with a number
        self._numbers, self._count = count(), 0
        self._reasons: dict[tuple[str, object], str] = {}
        # By DAG, the spans whose producers and whose consumers have yet to be looked at.
        self._up: defaultdict[str, list[Span]] = defaultdict(list)
        self._down: defaultdict[str, list[Span]] = defaultdict(list)

    def make(self, wanted: Mapping[str, Span]) -> None:
        for name, span in wanted.items():
            self._want_unfresh(name, [span])
        while True:
            while self._down or self._up:
                if self._down:
                    self._follow_down(min(self._down, key=lambda name: self._rank.get(name, 0)))
                else:
                    self._follow_up(max(self._up, key=lambda name: self._rank.get(name, 0)))
            if not (self._missing and self._take_covered()):
                return

    def _want_unfresh(self, name: str, spans: Spans, *, only_stale: bool = False) -> None:
        """Take the intervals that have work of their own, and want those with stale producers."""
        assessment = self._assessment
        for run in assessment.unfresh(name, spans):
            interval = Interval(name, assessment.state(name, run), run)
            is_rewriting = assessment.is_rewriting(run)
            is_outdated = is_rewriting or assessment.cause(name, run)
            has_failed = interval.state == IntervalState.FAILED and not only_stale
            if has_failed or is_rewriting or assessment.has_new_input(name, run.id):
                self._take(interval)
            elif is_outdated:
                self._want(interval)
        if not only_stale:
            self._want_missing(name, spans)

    def _want_missing(self, name: str, spans: Spans, *, is_fed: bool = False) -> None:
        if not self._missing:
            return
        for span in spans:
            for tick in self._missing(name, span, is_fed):
                interval = Interval(name, IntervalState.MISSING, tick)
                (self._want if self._condition_of(name) else self._take)(interval)

    def _condition_of(self, name: str) -> DatasetConditionSpec | None:
        head = self._graph.heads.get(name)
        return needed_coverage(head) if head else None

    def _want(self, interval: Interval) -> None:
        """Note that an interval should be fresh. It runs only if it is then taken."""
        if (key := interval.key) not in (own := self.wanted[interval.dag_id]):
            own[key] = interval
            self._up[interval.dag_id] += interval.spans
            self._count += 1
            if self._count > MAX_INTERVALS:
                raise UserError(
                    f"That repair has more than {MAX_INTERVALS:,} intervals, which is the limit. "
                    "Narrow its range, or name fewer DAGs."
                )

    def _take(self, interval: Interval) -> None:
        """Put an interval in the plan, unless it is exempt."""
        name, key = interval.dag_id, interval.key
        if key in self._taken[name]:
            return
        self._want(interval)
        if reason := self._exemption(interval):
            self._reasons[name, key] = reason
        else:
            self._taken[name][key] = next(self._numbers)
            self._down[name] += interval.spans

    def _follow_up(self, name: str) -> None:
        """Want the intervals that the DAG's wanted ones read, where they are not fresh."""
        spans = merged(self._up.pop(name))
        for producer, lookback in self._graph.producers(name).items():
            self._want_unfresh(producer, merged(read_by(spans, lookback)))
        if self._assessment.is_sequential(name):
            self._want_unfresh(name, read_by(spans[-1:], FOREVER), only_stale=True)
            self._want_unfresh(name, read_by(spans, MICROSECOND))

    def _consumers(self, name: str) -> dict[str, timedelta]:
        """Return the DAGs that read this one, which with `depends_on_past` include itself."""
        own = {name: FOREVER} if self._assessment.is_sequential(name) else {}
        return self._graph.consumers(name) | own

    def _follow_down(self, name: str) -> None:
        """Take the intervals that read what the DAG is going to write again."""
        spans = merged(self._down.pop(name))
        for consumer, lookback in self._consumers(name).items():
            reached = merged(readers_of(spans, lookback))
            timeline = self._assessment.timeline(consumer)
            is_chain = consumer == name and lookback > timedelta()
            timeline.load(readers_of(reached[:1], FOREVER) if is_chain else reached)
            for run in timeline.deciding(reached):
                state = self._assessment.state(consumer, run)
                self._take(
                    Interval(consumer, IntervalState.STALE if run.has_succeeded else state, run)
                )
            self._want_missing(consumer, reached, is_fed=True)

    def _take_covered(self) -> bool:
        """Take the missing ticks of DAGs on datasets, where their inputs will cover them."""
        has_taken = False
        for name in sorted(self.wanted, key=lambda name: self._rank.get(name, 0)):
            ticks = [i for i in self._left(name) if i.state == IntervalState.MISSING]
            if not (ticks and (condition := self._condition_of(name))):
                continue
            window = hull(span for interval in ticks for span in interval.spans)
            coverage = Coverage(self._graph, self._assessment.records, window)
            for producer in self._graph.producers(name):
                own = (self.wanted[producer][key] for key in self._taken[producer])
                coverage.expect(self._graph.outlets(producer), [s for i in own for s in i.spans])
            for interval in ticks:
                if gaps := coverage.gaps(condition, interval.spans):
                    self._reasons[name, interval.key] = f"it waits for {short_list(gaps)}"
                else:
                    self._take(interval)
                    has_taken |= interval.key in self._taken[name]
        return has_taken

    def _left(self, name: str) -> list[Interval]:
        return [each for key, each in self.wanted[name].items() if key not in self._taken[name]]

    def plan(self) -> RepairPlan:
        groups, left = [], list[tuple[Interval, str]]()
        for group in self._assessment.groups:
            numbered = [pair for name in group for pair in self._to_run(name)]
            numbered.sort(key=lambda pair: (pair[0].spans[-1][1], pair[1]))
            if by_end := [interval for interval, _ in numbered]:
                groups.append(self._after_their_causes(by_end) if len(group) > 1 else by_end)
            for name in group:
                own = sorted(self._left(name), key=lambda each: each.spans[-1][1])
                left += ((i, self._reasons.get((name, i.key), _READS_LEFT)) for i in own)
        return RepairPlan(groups, left)

    def _after_their_causes(self, cycle: list[Interval]) -> list[Interval]:
        """Move each interval of a cycle that has no new input yet behind one that gives it some.

        It would otherwise be left as fresh at its turn, and be stale when the repair ends.
        """
        ordered: list[Interval] = []
        waiting: defaultdict[str, list[Interval]] = defaultdict(list)
        reached: defaultdict[str, list[Span]] = defaultdict(list)  # by what is in `ordered`
        for interval in cycle:
            name, _, run = interval
            has_cause = (
                isinstance(run, Tick)
                or not run.has_succeeded
                or self._assessment.has_new_input(name, run.id)
            )
            if not (has_cause or overlap(run.spans, reached[name])):
                waiting[name].append(interval)
                continue
            ready = [interval]
            for each in ready:
                for consumer, lookback in self._consumers(each.dag_id).items():
                    spans = merged(readers_of(each.spans, lookback))
                    reached[consumer] = merged([*reached[consumer], *spans])
                    own, waiting[consumer] = waiting[consumer], []
                    for other in own:
                        (ready if overlap(other.spans, spans) else waiting[consumer]).append(other)
            ordered += ready
        return [*ordered, *(interval for own in waiting.values() for interval in own)]

    def _to_run(self, name: str) -> Iterator[tuple[Interval, int]]:
        """Yield what is taken, except for a stale run that a failed one is going to replace."""
        taken = [(self.wanted[name][key], number) for key, number in self._taken[name].items()]
        failed = (each for each, _ in taken if each.state == IntervalState.FAILED)
        resumed, timeline = (
            merged(s for i in failed for s in i.spans),
            self._assessment.timeline(name),
        )
        for interval, number in taken:
            run = interval.source
            may_be = interval.state == IntervalState.STALE and overlap(run.spans, resumed)
            if not (may_be and isinstance(run, RunRecord)) or without(timeline.parts(run), resumed):
                yield interval, number
