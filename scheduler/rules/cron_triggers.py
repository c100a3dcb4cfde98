"""The ticks of a `Cron` trigger. Unlike the DAG's own clock, it never waits for a place."""

from datetime import datetime

from dag_parser.spec.dag import DagHead
from dag_parser.spec.triggers import CronSpec
from scheduler.rules import ticks
from scheduler.rules.schedule import INSTANT, Schedule, anchor_of
from scheduler.rules.states import Outcome
from scheduler.rules.ticks import Advance, Cursor

_ALL = 2**31
SUPERSEDED = "a newer tick was due at the same moment"


def schedule_of(spec: CronSpec, head: DagHead, created_at: datetime) -> Schedule:
    """Ticks from before the trigger existed were never its own, so none is caught up."""
    anchor = anchor_of(head, created_at)
    start = max(anchor, created_at.replace(microsecond=0))
    if spec.clock.timetable.kind == "once":
        anchor = start
    return Schedule(spec.clock, spec.timezone or head.timezone, anchor, start, head.end_date)


def advance(
    spec: CronSpec, schedule: Schedule, cursor: Cursor, now: datetime, paused_at: datetime | None
) -> Advance:
    if paused_at:
        return ticks.advance(schedule, cursor, now, 0, paused_at)
    early = Advance(schedule, cursor)
    if (first := early.due(now)) and (oldest_kept := schedule.latest(now)):
        if spec.clock.catchup == "all":
            for _ in range(min(spec.max_catchup_runs, schedule.count(first, oldest_kept)) - 1):
                oldest_kept = schedule.latest(oldest_kept - INSTANT) or oldest_kept
            reason = f"only the newest {spec.max_catchup_runs:,} ticks are caught up"
            early.drop(oldest_kept - INSTANT, Outcome.MISSED, reason)
        elif spec.overlap not in ("wait", "parallel"):
            late = first < now - ticks.GRACE
            early.drop(oldest_kept - INSTANT, Outcome.MISSED, ticks.LATE if late else SUPERSEDED)
    step = ticks.advance(schedule, early.cursor, now, _ALL, None)
    step.dropped[:0] = early.dropped
    return step


def catches_up(spec: CronSpec, step: Advance, now: datetime, waiting: int) -> bool:
    """Whether these ticks line up to run one at a time, whatever the overlap policy says.

    While `waiting` runs of a catchup are left, a tick that is on time goes behind them.
    """
    if not step.fire or spec.clock.catchup == "off":
        return False
    is_late = step.fire[0].at < now - ticks.GRACE or len(step.fire) > 1 or bool(step.dropped)
    behind = spec.clock.catchup == "all" and spec.overlap == "skip"
    return is_late or (behind and 0 < waiting < spec.max_catchup_runs)
