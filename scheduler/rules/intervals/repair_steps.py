"""Turns the plan of a repair into a backfill's lanes, and decides each step when its turn comes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from dag_parser.spec.code import Pin
from scheduler.rules.backfills import LanePlan, Options, Plan, RepairOptions, Step, TickAction
from scheduler.rules.intervals.records import RunRecord
from scheduler.rules.intervals.repair_plan import Interval, RepairPlan
from scheduler.rules.intervals.staleness import Assessment, NewInput
from scheduler.rules.schedules.schedule import MICROSECOND, Tick
from scheduler.rules.spans import BEGINNING, FOREVER, hull


def as_backfill(
    plan: RepairPlan,
    assessment: Assessment,
    asked: RepairOptions,
    pins: Mapping[str, Pin],
    clock_of: Callable[[str], str],
    now: datetime,
) -> Plan:
    """Return the backfill, by nobody yet, that carries out a plan which is not empty.

    `clock_of` gives the `clock` of a DAG's missing runs.
    """
    planned = {interval.dag_id for interval in plan.intervals}
    lanes = []
    for number, group in enumerate(plan.groups):
        for name, steps in _steps(group).items():
            above = assessment.graph.producers(name)
            above |= {name: FOREVER} if assessment.is_sequential(name) else {}
            above = {other: lookback for other, lookback in above.items() if other in planned}
            lookbacks = tuple(lookback.total_seconds() for lookback in above.values())
            own = name, clock_of(name), *pins[name], tuple(above)
            lanes.append(LanePlan(*own, steps=tuple(steps), lookbacks=lookbacks, group=number))
    span = hull(span for interval in plan.intervals for span in interval.spans)
    options = Options(lanes[0].dag_id, *span, reprocess="failed", resume=True)
    return Plan(options, now, (), tuple(lanes), "", repair=asked)


def _steps(group: Iterable[Interval]) -> dict[str, list[Step]]:
    steps, at = defaultdict(list), BEGINNING
    for dag_id, _, source in group:
        at = max(source.spans[-1][1], at + MICROSECOND)
        own = (None, source) if isinstance(source, Tick) else (source.id, None)
        steps[dag_id].append(Step(at, tuple(source.spans), *own))
    return steps


class Rerun(NamedTuple):
    """What a repair does about an existing run."""

    action: TickAction
    readers: tuple[str, ...] = ()  # with `RESUME`, the tasks to clear besides those that failed


def decide_rerun(
    run: RunRecord, is_stale: bool, inputs: Sequence[NewInput], *, unattended: bool
) -> Rerun:
    """Decide about a run that still decides some interval, now that its producers are done.

    It may be fresh after all, as when a producer ran again and withheld its outlet.
    """
    if run.ended_at is None or not (is_stale if run.has_succeeded else not unattended):
        return Rerun(TickAction.LEAVE)
    if any(each.readers is None for each in inputs):
        return Rerun(TickAction.REPROCESS)
    readers = {name: None for each in inputs for name in each.readers or ()}
    return Rerun(TickAction.RESUME, tuple(readers))
