"""Decides the ticks of a `Cron` trigger, which never wait for a run slot as a schedule's do."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.schedule import PrecomputedTicks, TimetableSpec
from dag_parser.spec.trigger_base import TriggerSpec
from dag_parser.spec.triggers import CronSpec
from scheduler.rules.schedules import ticks
from scheduler.rules.schedules.dataset_waits import Arrival
from scheduler.rules.schedules.schedule import MICROSECOND, Schedule, anchor_of
from scheduler.rules.schedules.ticks import Cursor, CursorAdvance
from scheduler.rules.states import Outcome

_ALL = 2**31
SUPERSEDED = "a newer tick was due at the same moment"


def schedule_of(spec: TriggerSpec, head: DagSettings, created_at: datetime) -> Schedule | None:
    """Return a trigger's schedule, if it has a clock. It has no ticks from before it was made."""
    if (own := spec.clock_in(head.timezone)) is None:
        return None
    (clock, zone), anchor = own, anchor_of(head, created_at)
    start = max(anchor, created_at.replace(microsecond=0))
    if clock.timetable.kind == "once":
        anchor = start
    if stored := _precomputed(clock.timetable, head):
        clock = replace(clock, timetable=replace(clock.timetable, expansion=stored))
    return Schedule(clock, zone, anchor, start, head.end_date, head.dag_id)


def _precomputed(wanted: TimetableSpec, head: DagSettings) -> PrecomputedTicks | None:
    named = (each.expansion for each in head.timetables if each.label == wanted.label)
    return next(named, None) if wanted.kind == "own" else None


def timetable_problem(spec: TriggerSpec, head: DagSettings) -> str | None:
    """Return the problem of a trigger that names a custom timetable which its DAG lacks."""
    own = spec.clock_in(head.timezone)
    if not own or (timetable := own[0].timetable).kind != "own" or _precomputed(timetable, head):
        return None
    return (
        f"DAG {head.dag_id!r} offers no timetable {timetable.label!r}. Register it in the DAG's "
        f"file, give the DAG timetables=[{timetable.label!r}], and ingest."
    )


def advance(
    spec: CronSpec,
    schedule: Schedule,
    cursor: Cursor,
    now: datetime,
    paused_at: datetime | None,
    arrivals: Sequence[Arrival] = (),
    most: int = _ALL,
) -> CursorAdvance:
    """Decide the due ticks. A catchup stops after `most`, with no time to wake if more are due."""
    if paused_at:
        return ticks.advance(schedule, cursor, now, 0, paused_at)
    early, through = CursorAdvance(schedule, cursor), schedule.started_through(now)
    if (first := early.due(through)) and (oldest_kept := schedule.latest(through)):
        if spec.clock.catchup == "all":
            if schedule.count(first, oldest_kept) <= spec.max_catchup_runs:
                oldest_kept = first
            for _ in range(spec.max_catchup_runs - 1 if oldest_kept != first else 0):
                oldest_kept = schedule.latest(oldest_kept - MICROSECOND) or oldest_kept
            reason = f"only the newest {spec.max_catchup_runs:,} ticks are caught up"
            early.drop(oldest_kept - MICROSECOND, Outcome.MISSED, reason)
        elif spec.overlap not in ("wait", "parallel") and not spec.clock.wait:
            late = schedule.starts_at(first) < now - ticks.GRACE
            early.drop(
                oldest_kept - MICROSECOND, Outcome.MISSED, ticks.LATE if late else SUPERSEDED
            )
    run_slots = most if spec.clock.catchup == "all" else _ALL
    step = ticks.advance(schedule, early.cursor, now, run_slots, None, arrivals)
    step.dropped[:0] = early.dropped
    return step


def catches_up(spec: CronSpec, step: CursorAdvance, now: datetime, waiting: int) -> bool:
    """Return whether these ticks queue to run one at a time, whatever the overlap policy says.

    While `waiting` runs of a catchup are left, a tick that is on time goes behind them.
    """
    if not step.fire or spec.clock.catchup == "off":
        return False
    due_at = step.schedule.decided_by(step.fire[0].at)
    is_late = due_at < now - ticks.GRACE or len(step.fire) > 1 or bool(step.dropped)
    behind = spec.clock.catchup == "all" and spec.overlap == "skip"
    return is_late or (behind and 0 < waiting < spec.max_catchup_runs)
